package playground

import (
	"reflect"
	"sort"
	"time"

	"txlab/engine/client"
	"txlab/engine/explain"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// maxSummaryEvents is how many of a step's events its summary includes.
const maxSummaryEvents = 3

// viewCache holds the views that were last sent, so that an unchanged view is neither encoded nor rendered again.
type viewCache struct {
	sentAt time.Time
	hasLab bool
	last   protocol.Update
	pages  map[pageKey]protocol.TextPage
}

func replaceIfChanged[View any](last **View, view *View) *View {
	if reflect.DeepEqual(*last, view) {
		return nil
	}
	*last = view
	return view
}

// SetViewport implements protocol.Calls.
func (p *Playground) SetViewport(viewport protocol.Viewport) (protocol.None, error) {
	// A window that follows the position has moved since the page set it, and stays where it is.
	if viewport.Follow && p.viewport.Follow {
		viewport.Timeline.Offset = p.viewport.Timeline.Offset
	}
	viewport.Entries = max(0, min(viewport.Entries, protocol.MaxWindow))
	p.viewport = viewport
	return protocol.None{}, nil
}

func (p *Playground) buildUpdate() *protocol.Update {
	p.updateIndex()
	clients := make([]sim.ClientView, p.run.State().ClientCount())
	for i := range clients {
		clients[i] = p.run.State().DescribeClient(i)
	}
	now, last := p.getDisplayTime(), &p.viewCache.last
	update := &protocol.Update{
		Race:            replaceIfChanged(&last.Race, p.buildRaceView(now, clients)),
		Tabs:            replaceIfChanged(&last.Tabs, p.buildTabsView(clients)),
		Keys:            replaceIfChanged(&last.Keys, p.buildKeysView(now, clients)),
		Timeline:        replaceIfChanged(&last.Timeline, p.buildTimelineView(p.updateTimelineWindow())),
		Sample:          replaceIfChanged(&last.Sample, p.buildSampleView()),
		Search:          replaceIfChanged(&last.Search, p.buildSearchView()),
		Journal:         p.journal.takeChanges(p),
		SafeActionCount: p.countSafeActions(),
		Notice:          p.notice,
	}
	if !p.viewCache.hasLab {
		update.Lab = p.buildLabView()
	}
	p.viewCache.hasLab, p.viewCache.sentAt, p.notice = true, p.now(), ""
	return update
}

func (p *Playground) buildRaceView(now int64, clients []sim.ClientView) *protocol.RaceView {
	state, position := p.run.State(), p.getStepPosition()
	view := &protocol.RaceView{
		Position: position, Length: len(p.index.steps), HasPrograms: len(p.run.Model().Clients) > 0,
		Playing: p.playback != nil, Replaying: p.replay != nil, CanStep: p.canStep(),
		Clock:       protocol.ClockView{NowMs: now, RealTime: p.usesRealTime(), Paused: p.isClockPaused(), Running: p.isClockRunning()},
		StepSummary: p.summarizeStep(position), Nodes: p.buildNodeViews(clients),
	}
	for budget, count := range state.Budgets() {
		if count > 0 {
			view.FaultsLeft = append(view.FaultsLeft, message.Format(sim.BudgetMessage(lab.Budget(budget)), "count", count, "persistence", p.lab.Settings.Persistence))
		}
	}
	for kind := range sim.Kinds() {
		if kind.IsFault() {
			view.FaultKinds = append(view.FaultKinds, kind.String())
		}
	}
	for _, action := range state.AppendEnabledActions(nil) {
		if action.Kind == sim.Evict {
			view.Actions = append(view.Actions, p.listEvictionViews(action)...)
		} else if !action.Kind.HasClient() {
			view.Actions = append(view.Actions, p.buildActionView(action))
		}
	}
	view.HasChoices = position > 0 && hasChoices(p.index.actions[p.index.steps[position-1]])
	if view.HasPrograms {
		view.Ended = state.HasEnded()
		view.MaxAdvanceMs, view.AdvanceDisabledReason = findMaxAdvance(state)
		if err := state.ValidateAction(sim.Action{Kind: sim.Tick}); err != nil {
			view.TickDisabledReason = message.Format("playground.clockHeld", "cause", err)
		}
		for _, v := range p.run.Results() {
			check := protocol.CheckView{Name: p.lab.TranslateName(v.Name), Kind: checkKinds[v.Kind], Verdict: protocol.Verdict(v.Verdict), Message: formatParagraph(v.Message)}
			if v.Verdict == property.Broken {
				check.Steps = p.index.getStepNumber(v.StepIndex)
			}
			view.Checks = append(view.Checks, check)
		}
	}
	if server, client, running := state.RunningScript(); running {
		index := p.index.findScriptAt(p.run.Position()).start // the fallback if its console has been closed
		if client >= 0 {
			index = p.index.lanes[client].findLastCommand(p.run.Position())
		}
		sent := p.index.actions[index]
		status := p.getScriptStatus()
		if p.isScriptRunning() {
			status.ElapsedMs = p.getScriptRealMs()
		}
		view.Scripts = []protocol.BlockingScript{{
			Server: server + 1, Label: p.getLabel(sent.Client), Command: sim.FormatCommand(sent.Args),
			ElapsedMs: status.ElapsedMs, KillCommand: status.KillCommand,
		}}
	}
	return view
}

// findMaxAdvance returns the longest allowed advance, or 0 and the reason. Every shorter one is allowed too.
func findMaxAdvance(state *sim.State) (milliseconds int64, disabledReason string) {
	validate := func(duration int) error {
		return state.ValidateAction(sim.Action{Kind: sim.Advance, Count: int64(duration)})
	}
	if err := validate(1); err != nil {
		return 0, message.Format("playground.clockHeld", "cause", err)
	}
	return int64(sort.Search(client.MaxWait, func(duration int) bool { return validate(duration+1) != nil })), ""
}

// summarizeStep describes a step and its events.
func (p *Playground) summarizeStep(step int) string {
	if step == 0 {
		return ""
	}
	a := p.index.mergeStepActions(step)
	summary := explain.FormatBrief(p.run.Model(), &a)
	switch {
	case a.Conflict != nil:
		summary = explain.DescribeAbort(p.run, int(p.index.steps[step-1]))
	case a.Kind.Has(sim.SendsCommand) && p.run.Model().Lab.Settings.NodeCount() > 1:
		summary = message.Format("playground.stepOnServer", "client", p.getLabel(a.Client), "node", p.run.Model().FormatNode(a.Server), "action", summary)
	case a.Kind.HasClient():
		summary = message.Format("playground.stepByClient", "client", p.getLabel(a.Client), "action", summary)
	}
	for _, point := range a.ChoicePoints[:min(len(a.ChoicePoints), maxSummaryEvents)] {
		if clause := explain.DescribeChoice(point); clause != "" && point.Kind != sim.OversleepChoice && point.Kind != sim.EvictionChoice { // which the summary has
			summary = message.Format("playground.stepWithChoice", "summary", summary, "choice", clause)
		}
	}
	for _, event := range a.Events[:min(len(a.Events), maxSummaryEvents)] {
		summary = message.Format("playground.stepWithEvent", "summary", summary, "client", p.getLabel(event.Client), "event", formatEvent(event))
	}
	return summary
}

func formatEvent(event sim.Event) string {
	return formatLine(explain.FormatEvent(event))
}

// getLabel is a client's current name.
func (p *Playground) getLabel(client int) string {
	for _, c := range p.consoles {
		if p.getLane(c) == client {
			return c.Label
		}
	}
	return p.index.lanes[client].label
}

// GetCosts implements protocol.Calls.
func (p *Playground) GetCosts(request protocol.CostsRequest) (protocol.CostsView, error) {
	var view protocol.CostsView
	p.updateIndex()
	for client := range p.run.State().ClientCount() {
		traffic := p.run.State().DescribeClient(client).Traffic
		view.Clients = append(view.Clients, protocol.Cost{
			Label: p.getLabel(client), Lane: client, RoundTrips: int(traffic.RoundTrips), BytesSent: int(traffic.Bytes),
			Aborts: int(traffic.Aborts), ModelledMs: float64(traffic.RoundTrips) * max(request.RoundTripMs, 0),
		})
	}
	return view, nil
}
