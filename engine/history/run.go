// Package history is a single run of a race: its steps, a position that can be rewound, and its verdicts. It also samples runs at random.
package history

import (
	"slices"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// MaxHistoryBytes bounds the commands and replies that a run keeps.
const MaxHistoryBytes = 768 << 20

var errHistoryTooLarge = message.New("history.tooLarge", "megabytes", MaxHistoryBytes>>20)

// Run is a race's history, and a position in it.
type Run struct {
	model *sim.Model
	steps []*sim.Step
	// cumulativeBytes has the size of the steps before each position.
	cumulativeBytes []int64
	// state is the state after the first position steps.
	state     *sim.State
	position  int
	snapshots snapshots
	monitor   monitor
}

// NewRun starts a race.
func NewRun(model *sim.Model) *Run {
	state := model.InitialState()
	return &Run{model: model, cumulativeBytes: []int64{0}, state: state, snapshots: newSnapshots(state), monitor: newMonitor(state)}
}

// Model is the lab that is being run.
func (r *Run) Model() *sim.Model { return r.model }

// State is the state at the position, for inspection.
func (r *Run) State() *sim.State { return r.state }

// Position is how many of the steps have been taken.
func (r *Run) Position() int { return r.position }

// Len counts the steps, those after the position too.
func (r *Run) Len() int { return len(r.steps) }

// Step is the step with this index, from 0.
func (r *Run) Step(index int) *sim.Step { return r.steps[index] }

// Actions lists every step's action.
func (r *Run) Actions() []sim.Action {
	actions := make([]sim.Action, len(r.steps))
	for i, step := range r.steps {
		actions[i] = step.Action
	}
	return actions
}

// Label is a client's name at the position or, for a console that opens later, its first name.
func (r *Run) Label(clientIndex int) string {
	if clientIndex < r.state.ClientCount() {
		return r.state.Label(clientIndex)
	}
	for _, step := range r.steps[r.position:] {
		if step.Kind == sim.OpenConsole && step.Client == clientIndex {
			return step.Args[0]
		}
	}
	return ""
}

// Close frees a script that is still running.
func (r *Run) Close() { r.state.AbortScripts() }

// Do takes an action at the position. Unless that is the recorded next one, the later steps are dropped.
func (r *Run) Do(a sim.Action) error {
	if r.position < len(r.steps) && r.steps[r.position].Equal(&a) {
		r.Seek(r.position + 1)
		return nil
	}
	if err := r.state.ValidateAction(a); err != nil {
		return err
	}
	if err := r.CheckLimits(); err != nil {
		return err
	}
	r.record(&a)
	return nil
}

// CheckLimits says which limit keeps the race from going on from the position, or is nil.
func (r *Run) CheckLimits() error { return checkLimits(r.position, r.cumulativeBytes[r.position]) }

func checkLimits(actionCount int, keptBytes int64) error {
	switch {
	case actionCount >= sim.MaxActions:
		return sim.ErrTooManyActions
	case keptBytes > MaxHistoryBytes:
		return errHistoryTooLarge
	default:
		return nil
	}
}

// Play takes each action in turn, and stops at one that is not allowed.
func (r *Run) Play(actions []sim.Action) error {
	for i, action := range actions {
		if err := r.Do(action); err != nil {
			return message.New("history.actionNotAllowed", "number", i+1, "action", r.model.FormatAction(action), "cause", err)
		}
	}
	if len(actions) > 0 {
		r.monitor.probeLiveness(r.state, r.position)
	}
	return nil
}

// record does an allowed action and makes it the last step.
func (r *Run) record(a *sim.Action) {
	r.Truncate()
	var step *sim.Step
	if last := len(r.steps) - 1; last >= 0 && canExtend(r.steps[last], a) {
		step = r.steps[last]
		step.Count += a.Count
		r.invalidateFrom(r.position)
	} else {
		step = new(sim.Step)
		step.Action = *a
		r.steps = append(r.steps, step)
		r.position++
	}
	r.state.ApplyTraced(a, step, r.position-1)
	r.cumulativeBytes = append(r.cumulativeBytes[:r.position], r.cumulativeBytes[r.position-1]+step.EstimateSize())
	if isNumbered(step) {
		step.Number = r.StepNumber(r.position-2) + 1
	}
	r.monitor.observe(r.state, a.Kind, r.position)
	cost := step.EstimateCost() + r.state.DrainScriptCost()
	r.model.Meter.Cost += cost
	if r.snapshots.unsavedCost += cost; !step.ScriptRunning {
		r.snapshots.saveIfDue(r.state, r.position)
	}
}

// canExtend reports whether an action only prolongs the step before it.
func canExtend(last *sim.Step, a *sim.Action) bool {
	if last.Kind != a.Kind || last.Server != a.Server || len(last.Events) > 0 {
		return false
	}
	return a.Kind == sim.RunScriptSlice || a.Kind == sim.ConsoleWait && last.Number == 0 && last.Count+a.Count <= client.MaxWait
}

func isNumbered(s *sim.Step) bool {
	return !s.Kind.IsConsoleAction() || s.Kind == sim.ConsoleCommand || s.Kind == sim.ConsoleWait && len(s.Events)+len(s.Changes) > 0
}

// StepNumber is the number of the last numbered step up to an index, or 0.
func (r *Run) StepNumber(index int) int {
	for ; index >= 0; index-- {
		if number := r.steps[index].Number; number > 0 {
			return number
		}
	}
	return 0
}

// Truncate drops the steps after the position.
func (r *Run) Truncate() {
	if r.position < len(r.steps) {
		r.steps = slices.Delete(r.steps, r.position, len(r.steps))
		r.invalidateFrom(r.position + 1)
	}
}

// invalidateFrom drops what is known of a position and all later ones.
func (r *Run) invalidateFrom(position int) {
	r.snapshots.invalidateFrom(position)
	r.monitor.invalidateFrom(position)
}

// Seek moves to the state after the given number of steps.
func (r *Run) Seek(position int) {
	position = max(0, min(position, len(r.steps)))
	if saved := r.snapshots.findLatest(position); position < r.position || saved.position > r.position {
		r.state.AbortScripts()
		r.state, r.position = saved.state.Clone(), saved.position
	}
	r.replay(r.state, r.position, position)
	r.position = position
}

// StateAt is a copy of the state after the given number of steps or, if a console's script was running then, from
// just before that script. The position stays where it is.
func (r *Run) StateAt(position int) *sim.State {
	position = r.FindScriptStart(max(0, min(position, len(r.steps))))
	saved := r.snapshots.findLatest(position)
	state := saved.state.Clone()
	r.replay(state, saved.position, position)
	return state
}

func (r *Run) replay(state *sim.State, from, to int) {
	for index := from; index < to; index++ {
		state.ApplyTraced(&r.steps[index].Action, &sim.Step{}, index)
	}
	state.DrainScriptCost() // so that it is not charged to the next step
}

// FindScriptStart is the last position, up to the given one, at which no script is running.
func (r *Run) FindScriptStart(position int) int {
	for position > 0 && r.steps[position-1].ScriptRunning {
		position--
	}
	return position
}

// Undo drops the last numbered step before the position and all that follows it. A long script goes whole,
// with whatever was typed while it ran.
func (r *Run) Undo() bool {
	index := r.position - 1
	for index >= 0 && r.steps[index].Number == 0 {
		index--
	}
	if index < 0 {
		return false
	}
	r.Seek(r.FindScriptStart(index))
	r.Truncate()
	return true
}
