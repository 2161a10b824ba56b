package playground

import (
	"slices"
	"sort"

	"txlab/engine/explain"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// followMargin is how many steps a window that follows the position keeps on either side of it.
	followMargin = 3
	// maxArrowLookahead is how many aborts, or replication steps, after a window are scanned for arrows that start in it.
	maxArrowLookahead = 128
	// maxInspectedChanges is how many of a step's changes are shown with their values.
	maxInspectedChanges = 200
)

// updateTimelineWindow moves a window that follows the position as little as it can.
func (p *Playground) updateTimelineWindow() protocol.Window {
	w := &p.viewport.Timeline
	if p.viewport.Follow {
		count, position := max(0, min(w.Count, protocol.MaxWindow)), p.getStepPosition()
		margin := min(followMargin, max(count-1, 0)/2)
		w.Offset = max(min(w.Offset, position-1-margin), position+margin-count)
		w.Offset = max(min(w.Offset, len(p.index.steps)-count), 0)
	}
	return *w
}

// GetTimeline implements protocol.Calls.
func (p *Playground) GetTimeline(window protocol.Window) (protocol.TimelineView, error) {
	p.updateIndex()
	return *p.buildTimelineView(window), nil
}

func (p *Playground) buildTimelineView(window protocol.Window) *protocol.TimelineView {
	h := &p.index
	from, to := window.Clamp(len(h.steps))
	view := &protocol.TimelineView{Offset: from, Length: len(h.steps), Steps: make([]protocol.StepView, 0, to-from)}
	for step := from + 1; step <= to; step++ {
		view.Steps = append(view.Steps, p.buildStepView(step))
	}
	first, _ := h.getActionRange(from + min(1, to-from))
	_, end := h.getActionRange(to)
	tabs := p.assignConsoleLanes()
	for lane, l := range h.lanes {
		if l.openIndex < 0 || len(l.entries) > 0 || slices.Contains(tabs, lane) {
			view.Lanes = append(view.Lanes, protocol.Lane{Lane: lane, Label: p.getLabel(lane)})
			view.Spans = h.appendSpans(view.Spans, lane, first, end)
		}
	}
	for i, lane := range tabs {
		if lane >= len(h.lanes) {
			view.Lanes = append(view.Lanes, protocol.Lane{Lane: lane, Label: p.consoles[i].Label})
		}
	}
	view.NodeLanes, view.Replications = p.listNodeLanes(), h.listReplicationArrows(first, end)
	for _, index := range sliceWithLookahead(h.aborts, first, end) {
		if exec := h.actions[index]; exec.Conflict.StepIndex < end {
			view.Arrows = append(view.Arrows, protocol.Arrow{
				From: h.getStepNumber(exec.Conflict.StepIndex), FromLane: h.findAuthorLane(exec.Conflict.StepIndex), To: exec.Number, ToLane: exec.Client,
				Key: formatWord(exec.Conflict.Key),
			})
		}
	}
	return view
}

// sliceWithLookahead has the indexes from first up to end, and maxArrowLookahead more.
func sliceWithLookahead(indexes []int32, first, end int) []int32 {
	return indexes[len(sliceBefore(indexes, first)):min(len(indexes), len(sliceBefore(indexes, end))+maxArrowLookahead)]
}

// appendSpans adds those of a lane that touch the actions from first up to end.
func (h *runIndex) appendSpans(spans []protocol.Span, lane, first, end int) []protocol.Span {
	for _, t := range h.lanes[lane].tracks {
		for _, s := range t.spans[sort.Search(len(t.spans), func(i int) bool { return int(t.spans[i].to) >= first }):] {
			if int(s.from) >= end {
				break
			}
			span := protocol.Span{Kind: t.kind, Lane: lane, From: h.getStepNumber(int(s.from)), To: len(h.steps), Open: s.to == openEnd}
			if !span.Open {
				span.To = h.getStepNumber(int(s.to))
			}
			spans = append(spans, span)
		}
	}
	return spans
}

// findAuthorLane returns the lane whose command ran in an action, or -1.
func (h *runIndex) findAuthorLane(index int) int {
	if script := h.findScriptAt(index); script != nil && h.actions[index].Kind == sim.RunScriptSlice {
		index = script.start
	}
	if a := h.actions[index]; a.Kind.HasClient() {
		return a.Client
	}
	return -1
}

// mergeStepActions merges a step's actions: its script's later slices, and its reply if that came before the next step.
func (h *runIndex) mergeStepActions(step int) sim.Step {
	from, to := h.getActionRange(step)
	merged := *h.actions[from]
	for _, a := range h.actions[from+1 : to] {
		merged.Inner, merged.Changes = slices.Concat(merged.Inner, a.Inner), slices.Concat(merged.Changes, a.Changes)
		merged.Omitted += a.Omitted
		for _, event := range a.Events {
			if event.Kind == sim.Served && event.Client == merged.Client && merged.Kind.Has(sim.SendsCommand) && !merged.Replied {
				merged.Reply, merged.Protocol, merged.Replied = event.Value, event.Protocol, true
			} else {
				merged.Events = append(slices.Clip(merged.Events), event)
			}
		}
	}
	return merged
}

func (p *Playground) buildStepView(step int) protocol.StepView {
	a := p.index.mergeStepActions(step)
	kindName := message.Translate("kinds."+a.Kind.String(), a.Kind.String())
	view := protocol.StepView{
		Step: step, SendsCommand: a.Kind.Has(sim.SendsCommand), Lane: -1, Name: kindName, Status: classifyStep(&a),
		InnerCount: len(a.Inner) + a.Omitted, ResetsServer: a.Kind.Has(sim.ResetsServer), HasChoices: hasChoices(&a),
	}
	if a.Kind.HasClient() {
		view.Lane = a.Client
	}
	if a.Kind.IsFault() || a.Kind == sim.Deliver {
		view.Tag = kindName
	}
	switch {
	case view.SendsCommand:
		view.Server, view.Name = a.Server+1, formatCommandName(a.Args)
	case actsOnNode(a.Kind):
		view.Server, view.InNodeLane = a.Server+1, a.Kind.Subject() == sim.ReplicaSubject
		// A unit is named for the command that made it.
		if a.Kind == sim.Replicate && a.SourceStep >= 0 && p.index.actions[a.SourceStep].Kind.Has(sim.SendsCommand) {
			view.Name = formatCommandName(p.index.actions[a.SourceStep].Args)
		}
	case a.Kind.Has(sim.MovesClock) && !a.Kind.HasClient():
		view.Name = sim.FormatSeconds(a.Time)
	}
	if view.Server > 0 {
		view.ServerTag = formatNodeTag(&p.run.Model().Lab.Settings, a.Server)
	}
	if a.Kind.Messages().Brief != "" {
		view.Text = explain.FormatBrief(p.run.Model(), &a)
	} else if view.Text = sim.FormatCommand(p.run.Model().SourceCommand(&a)); a.ConnectionLost {
		view.Reply = message.Format("playground.connectionLost")
	} else if a.Replied {
		view.Reply = resp.FormatBrief(convertReply(a.Reply, a.Protocol), maxWordLength)
	}
	for _, event := range truncateList(a.Events) {
		marker := protocol.EventMarker{Lane: event.Client, Text: formatEvent(event), Status: protocol.NormalStep}
		if event.Kind == sim.Raised || event.Value.IsError() {
			marker.Status = protocol.FailedStep
		} else if event.Kind == sim.Disconnected {
			marker.Status = protocol.FaultStep
		}
		view.Markers = append(view.Markers, marker)
	}
	return view
}

func classifyStep(a *sim.Step) protocol.StepStatus {
	switch {
	case a.Kind.IsFault() || a.ConnectionLost && a.Kind != sim.Deliver:
		return protocol.FaultStep
	case a.Conflict != nil:
		return protocol.AbortedStep
	case a.Reply.IsError():
		return protocol.FailedStep
	case a.Kind.Has(sim.SendsCommand) && !a.Replied && !a.ConnectionLost:
		return protocol.WaitingStep
	case len(a.Changes) > 0:
		return protocol.WriteStep
	case a.WasQueued():
		return protocol.QueuedStep
	}
	return protocol.NormalStep
}

// InspectStep implements protocol.Calls.
func (p *Playground) InspectStep(ref protocol.StepRef) (protocol.StepDetail, error) {
	p.updateIndex()
	if ref.Step < 1 || ref.Step > len(p.index.steps) {
		return protocol.StepDetail{}, message.New("playground.unknownStep", "number", ref.Step)
	}
	a := p.index.mergeStepActions(ref.Step)
	detail := protocol.StepDetail{Step: p.buildStepView(ref.Step), ChangeCount: len(a.Changes), ReplyUnread: a.Replied && a.ConnectionLost}
	detail.Choices = p.buildChoiceViews(int(p.index.steps[ref.Step-1]))
	for _, index := range a.MissedSteps[:min(len(a.MissedSteps), maxPendingViews)] {
		detail.MissedWrites = append(detail.MissedWrites, p.describeWrite(index))
	}
	addEllipsis := func(page protocol.TextPage) string {
		if page.NextOffset > 0 {
			return page.Text + "…"
		}
		return page.Text
	}
	if a.Kind.Has(sim.SendsCommand) {
		detail.Command = addEllipsis(p.formatPage(&a, commandPart, 0, 1))
	}
	if detail.ReplyUnread {
		detail.Reply = addEllipsis(p.formatPage(&a, serverReplyPart, 0, 1))
	} else if a.Replied || a.ConnectionLost {
		detail.Reply = addEllipsis(p.formatPage(&a, replyPart, 0, 1))
	}
	for _, call := range a.Inner[:min(len(a.Inner), protocol.MaxWindow)] {
		reply := resp.FormatBrief(convertReply(call.Reply, a.Protocol), maxLineLength)
		detail.Inner = append(detail.Inner, protocol.InnerCommand{Depth: call.Depth, Command: formatCommandLine(p.run.Model().ReplaceScriptBodies(call.Args)), Reply: reply, Failed: call.Reply.IsError()})
	}
	changes := a.Changes[:min(len(a.Changes), maxInspectedChanges)]
	detail.Changes = buildChangeViews(changes)
	// A state during a long script is not available without running the script again.
	if from, to := p.index.getActionRange(ref.Step); len(changes) > 0 && p.index.findScriptAt(to) == nil {
		if script := p.index.findScriptAt(from); script != nil {
			from = script.start
		}
		stateBefore, stateAfter := p.run.StateAt(from), p.run.StateAt(to)
		for i, change := range changes {
			detail.Changes[i].Before = formatPreview(stateBefore.Server(change.Server).Keyspace().DB(change.DB).Get(change.Key))
			detail.Changes[i].After = formatPreview(stateAfter.Server(change.Server).Keyspace().DB(change.DB).Get(change.Key))
		}
	}
	return detail, nil
}
