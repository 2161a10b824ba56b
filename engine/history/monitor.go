package history

import (
	"slices"

	"txlab/engine/property"
	"txlab/engine/sim"
)

// CheckResult is one check's result in one run.
type CheckResult struct {
	*sim.Check
	property.Result
	// StepIndex is that of the step that decided it, or -1.
	StepIndex int
}

// monitor evaluates the checks along one run.
type monitor struct {
	model *sim.Model
	// decisions has each check's results in order of position. A Pending one withdraws the result before it.
	decisions [][]decision
	repeats   repeatDetector
}

type decision struct {
	property.Result
	position int
}

var pendingResult = property.Result{Verdict: property.Pending}

func newMonitor(initial *sim.State) monitor {
	m := monitor{model: initial.Model(), decisions: make([][]decision, len(initial.Model().Checks))}
	m.evaluate(initial, 0)
	return m
}

func (m *monitor) getDecision(checkIndex, position int) decision {
	for _, d := range slices.Backward(m.decisions[checkIndex]) {
		if d.position <= position {
			return d
		}
	}
	return decision{Result: pendingResult}
}

func (m *monitor) getVerdict(checkIndex, position int) property.Verdict {
	if len(m.decisions[checkIndex]) == 0 {
		return property.Pending
	}
	return m.getDecision(checkIndex, position).Verdict
}

// decide inserts a result, which may be for an earlier position than the last.
func (m *monitor) decide(checkIndex int, result property.Result, position int) {
	later := slices.IndexFunc(m.decisions[checkIndex], func(d decision) bool { return d.position > position })
	if later < 0 {
		later = len(m.decisions[checkIndex])
	}
	m.decisions[checkIndex] = slices.Insert(m.decisions[checkIndex], later, decision{result, position})
}

func (m *monitor) getLiveness(position int) property.Verdict {
	return m.getVerdict(m.model.FinishesIndex(), position)
}

func (m *monitor) setLiveness(result property.Result, position int) {
	m.decide(m.model.FinishesIndex(), result, position)
}

// observe follows each action.
func (m *monitor) observe(state *sim.State, kind sim.Kind, position int) {
	if kind.IsConsoleAction() && m.getLiveness(position) == property.Holds {
		return // what consoles do after the end changes no verdict
	}
	if kind.IsFault() || kind.Has(sim.RestartsClient) || kind == sim.ConsoleCommand {
		m.reopen(kind, position)
	}
	if _, _, running := state.RunningScript(); !running {
		m.evaluate(state, position)
	}
}

// reopen withdraws what an action from outside the fault-free schedules can change: it may free a race that was stuck, or
// come after the end.
func (m *monitor) reopen(kind sim.Kind, position int) {
	for i, check := range m.model.Checks {
		verdict := m.getVerdict(i, position)
		if verdict == property.Holds || verdict != property.Pending && (check.Kind == sim.Finishes || kind.Has(sim.RestartsClient)) {
			m.decide(i, pendingResult, position)
		}
	}
}

func (m *monitor) evaluate(state *sim.State, position int) {
	hasEnded := state.HasEnded()
	for i := range m.decisions {
		if m.getVerdict(i, position) != property.Pending {
			continue
		}
		result := property.Evaluate(state, &m.model.Checks[i])
		if result.Verdict != property.Pending && (result.Verdict != property.Holds || hasEnded) {
			m.decide(i, result, position)
		}
	}
	if hasEnded {
		m.setLiveness(property.Result{Verdict: property.Holds}, position)
	} else if !state.CanProgress() {
		m.probeLiveness(state, position)
	}
}

func (m *monitor) invalidateFrom(position int) {
	for i := range m.decisions {
		m.decisions[i] = slices.DeleteFunc(m.decisions[i], func(d decision) bool { return d.position >= position })
	}
	m.repeats = repeatDetector{}
}

func (m *monitor) isStuckAt(position int) bool {
	liveness := m.getLiveness(position)
	return liveness == property.Broken || liveness == property.Unknown
}

func (m *monitor) listResults(position int) []CheckResult {
	results := make([]CheckResult, len(m.decisions))
	for i := range results {
		d := m.getDecision(i, position)
		if results[i] = (CheckResult{&m.model.Checks[i], d.Result, d.position - 1}); d.Verdict == property.Pending {
			results[i].StepIndex = -1
		}
	}
	return results
}

// Results has one entry for each of the model's checks, as of the position.
func (r *Run) Results() []CheckResult { return r.monitor.listResults(r.position) }

// IsStuck reports whether the race is known to be unable to end from here without a further fault.
func (r *Run) IsStuck() bool { return r.monitor.isStuckAt(r.position) }

// DeclareLivelock takes a search's proof that the race cannot end from here, where the run's own probe is too short.
func (r *Run) DeclareLivelock() {
	if r.monitor.getLiveness(r.position) == property.Pending {
		r.monitor.setLiveness(property.DescribeLivelock(r.state), r.position)
	}
}
