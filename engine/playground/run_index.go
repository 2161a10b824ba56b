package playground

import (
	"slices"
	"sort"

	"txlab/engine/history"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

// runIndex indexes a run's actions, so that any window of any view is found without walking them. An index is an
// action's offset in the run. Only some actions are numbered steps; the rest belong to the step before them.
type runIndex struct {
	actions []*sim.Step
	// lastCount detects that the last wait or slice action has been extended.
	lastCount int64
	// These are lists of indexes.
	steps, writes, aborts, replications []int32
	scripts                             []scriptRange
	lanes                               []*lane
}

// scriptRange is the actions from the one that started a script to the one that ended it.
type scriptRange struct {
	start, end int // end is openEnd while it runs
}

const openEnd = 1<<31 - 1

func newRunIndex(run *history.Run) runIndex {
	var h runIndex
	start := run.StateAt(0)
	for i, client := range run.Model().Clients {
		l := &lane{label: client.Label, openIndex: -1}
		status := start.DescribeClient(i).Status
		l.setSpanOpen(protocol.SleepSpan, 0, -1, status == sim.Sleeping)
		l.setSpanOpen(protocol.BlockedSpan, 0, -1, status == sim.Listening)
		h.lanes = append(h.lanes, l)
	}
	return h
}

// syncWithRun indexes the run's new actions, and returns the length of the unchanged prefix.
func (h *runIndex) syncWithRun(run *history.Run) (unchangedCount int) {
	unchangedCount = sort.Search(min(len(h.actions), run.Len()), func(i int) bool { return h.actions[i] != run.Step(i) })
	// Only a wait or a slice is ever extended, and only after all later actions are discarded.
	if last := unchangedCount - 1; last >= 0 && h.actions[last].Count > 0 &&
		(unchangedCount < len(h.actions) || h.actions[last].Count != h.lastCount) {
		unchangedCount--
	}
	h.truncateFrom(unchangedCount)
	for i := unchangedCount; i < run.Len(); i++ {
		h.addAction(run.Step(i))
	}
	return unchangedCount
}

func (h *runIndex) truncateFrom(index int) {
	if index == len(h.actions) {
		return
	}
	h.actions = slices.Delete(h.actions, index, len(h.actions))
	if index > 0 {
		h.lastCount = h.actions[index-1].Count
	}
	h.steps, h.writes, h.aborts = sliceBefore(h.steps, index), sliceBefore(h.writes, index), sliceBefore(h.aborts, index)
	h.replications = sliceBefore(h.replications, index)
	h.scripts = slices.DeleteFunc(h.scripts, func(s scriptRange) bool { return s.start >= index })
	if script := h.findScriptAt(index); script != nil {
		script.end = openEnd
	}
	h.lanes = slices.DeleteFunc(h.lanes, func(l *lane) bool { return l.openIndex >= index })
	for _, l := range h.lanes {
		l.entries = l.entries[:l.countEntriesBefore(index)]
		for i := range l.tracks {
			t := &l.tracks[i]
			t.spans = t.spans[:sort.Search(len(t.spans), func(i int) bool { return int(t.spans[i].from) >= index })]
			if last := len(t.spans) - 1; last >= 0 && int(t.spans[last].to) >= index {
				t.spans[last].to = openEnd
			}
		}
		l.tracks = slices.DeleteFunc(l.tracks, func(t track) bool { return len(t.spans) == 0 })
	}
}

func sliceBefore(indexes []int32, index int) []int32 {
	return indexes[:sort.Search(len(indexes), func(i int) bool { return int(indexes[i]) >= index })]
}

// countStepsBefore counts the steps among the first actions.
func (h *runIndex) countStepsBefore(index int) int { return len(sliceBefore(h.steps, index)) }

// getStepNumber is the number of the step that an action belongs to.
func (h *runIndex) getStepNumber(index int) int { return h.countStepsBefore(index + 1) }

// getActionRange is the indexes of a step's actions. Step 0 is those before the first.
func (h *runIndex) getActionRange(step int) (from, to int) {
	to = len(h.actions)
	if step < len(h.steps) {
		to = int(h.steps[step])
	}
	if step > 0 {
		from = int(h.steps[step-1])
	}
	return from, to
}

// findScriptAt returns the script that is running at position, or nil.
func (h *runIndex) findScriptAt(position int) *scriptRange {
	i := sort.Search(len(h.scripts), func(i int) bool { return h.scripts[i].start >= position }) - 1
	if i < 0 || h.scripts[i].end < position {
		return nil
	}
	return &h.scripts[i]
}

func (h *runIndex) addAction(a *sim.Step) {
	index := int32(len(h.actions))
	if script := h.findScriptAt(int(index)); script == nil && a.ScriptRunning {
		h.scripts = append(h.scripts, scriptRange{int(index), openEnd})
	} else if script != nil && !a.ScriptRunning {
		script.end = int(index)
	}
	h.actions, h.lastCount = append(h.actions, a), a.Count
	if a.Number > 0 {
		h.steps = append(h.steps, index)
	}
	if len(a.Changes) > 0 {
		h.writes = append(h.writes, index)
	}
	if a.Conflict != nil {
		h.aborts = append(h.aborts, index)
	}
	if hasSourceServer(a.Kind) {
		h.replications = append(h.replications, index)
	}
	switch {
	case a.Kind == sim.OpenConsole:
		h.lanes = append(h.lanes, &lane{label: a.Args[0], openIndex: int(index)})
	case a.Kind.HasClient():
		h.lanes[a.Client].addAction(a, index)
	}
	for i, l := range h.lanes {
		if a.Kind.Has(sim.ResetsServer) || a.Kind == sim.Demote || a.Kind == sim.Cut && a.Client == i {
			l.setSpanOpen(protocol.WatchSpan, a.Server, index, false)
			l.setSpanOpen(protocol.MultiSpan, a.Server, index, false)
		}
	}
	if a.InFlightClients != 0 || index > 0 && h.actions[index-1].InFlightClients != 0 {
		for i, l := range h.lanes {
			l.setSpanOpen(protocol.InFlightSpan, 0, index, a.InFlightClients>>i&1 != 0)
		}
	}
	for i, event := range a.Events {
		h.lanes[event.Client].addEvent(event, index, i)
	}
}
