package explore

import (
	"slices"
	"strings"

	"txlab/engine/client"
	"txlab/engine/explain"
	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// Report is what a search found.
type Report struct {
	// Verdict is broken if any check is, and otherwise unknown if any is.
	Verdict property.Verdict `json:"verdict"`
	States  int              `json:"states"`
	// Scope says in words which schedules the verdicts are about.
	Scope string `json:"bounds"`
	// Limit says why the search did not cover them all, and what to do about it.
	Limit    string          `json:"limit,omitempty"`
	Checks   []CheckReport   `json:"checks"`
	Outcomes []OutcomeReport `json:"outcomes"`
}

// CheckReport is one check's verdict. A broken one has a schedule of the fewest actions, which may be none. One that holds has a
// message if it may be vacuous.
type CheckReport struct {
	Name        string           `json:"name"`
	Kind        sim.CheckKind    `json:"-"`
	Verdict     property.Verdict `json:"verdict"`
	Message     string           `json:"message,omitempty"`
	Schedule    []string         `json:"schedule,omitzero"`
	Explanation []string         `json:"account,omitempty"`
	// Trace has the counterexample's steps, and ErrorOutput the end of a failed process's standard error. The command line adds them.
	Trace       []string `json:"trace,omitempty"`
	ErrorOutput []string `json:"stderr,omitempty"`
}

// OutcomeReport is one distinct terminal state, with a shortest schedule to it and the checks that fail there.
type OutcomeReport struct {
	Summary  string   `json:"summary"`
	Schedule []string `json:"schedule"`
	Broken   []string `json:"broken,omitempty"`
}

// Report may be asked for at any time. Until the search is over, what is not broken is unknown, and no outcomes are listed.
func (s *Search) Report() Report { return s.qualifyReport(s.buildReport()) }

func (s *Search) buildReport() Report {
	defer clear(s.replays)
	if s.finder != nil {
		return s.finder.addCoverage(s.addNewViolations(*s.completeReport))
	}
	if s.completeReport != nil && (!s.done || s.limit != noLimit) {
		return s.addNewViolations(*s.completeReport)
	}
	report := Report{
		Verdict: property.Holds, States: s.Progress().States, Scope: s.describeScope(), Limit: s.describeIncompleteness(), Outcomes: []OutcomeReport{},
	}
	for i := range s.model.Checks {
		check := s.reportCheck(i, report.Limit)
		report.Verdict, report.Checks = property.Combine(report.Verdict, check.Verdict), append(report.Checks, check)
	}
	if s.done {
		for _, o := range s.checker.outcomes {
			report.Outcomes = append(report.Outcomes, OutcomeReport{o.summary, s.model.FormatActions(s.buildSchedule(o.witness)), o.brokenChecks})
		}
	}
	return report
}

// addNewViolations updates a complete report with what an incomplete refinement has found.
func (s *Search) addNewViolations(report Report) Report {
	report.Checks = slices.Clone(report.Checks)
	for i, violation := range s.checker.violations {
		if violation != nil && report.Checks[i].Verdict != property.Broken {
			report.Checks[i] = s.reportCheck(i, "")
			report.Verdict = property.Combine(report.Verdict, report.Checks[i].Verdict)
		}
	}
	return report
}

func (s *Search) reportCheck(checkIndex int, incompleteness string) CheckReport {
	report := s.decideCheck(checkIndex, incompleteness)
	report.Name, report.Kind = s.model.Checks[checkIndex].Name, s.model.Checks[checkIndex].Kind
	return report
}

func (s *Search) decideCheck(checkIndex int, incompleteness string) CheckReport {
	switch {
	case s.suspended != nil && s.suspended.checker.violations[checkIndex] != nil:
		return s.suspended.counterexamples[checkIndex]
	case s.checker.violations[checkIndex] != nil:
		if _, known := s.counterexamples[checkIndex]; !known {
			s.counterexamples[checkIndex] = s.reportCounterexample(checkIndex)
		}
		return s.counterexamples[checkIndex]
	case s.checker.unknownReasons[checkIndex] != "":
		return CheckReport{Verdict: property.Unknown, Message: s.checker.unknownReasons[checkIndex]}
	case incompleteness != "":
		return CheckReport{Verdict: property.Unknown, Message: incompleteness}
	case (s.model.Checks[checkIndex].Kind == sim.Postcondition || s.model.Checks[checkIndex].Kind == sim.Serializable) && len(s.checker.outcomes) == 0:
		return CheckReport{Verdict: property.Unknown, Message: message.Format("explore.checkNeverRan")}
	default:
		return CheckReport{Verdict: property.Holds, Message: s.checker.traces[checkIndex].DescribeVacuity(&s.model.Checks[checkIndex])}
	}
}

// reportCounterexample writes up a violation from a replay with no reductions, so that what is shown is what a user will see.
func (s *Search) reportCounterexample(checkIndex int) CheckReport {
	check := &s.model.Checks[checkIndex]
	schedule := minimizeSwitches(s.model, s.buildSchedule(s.checker.violations[checkIndex]), check)
	report := CheckReport{Verdict: property.Broken, Schedule: s.model.FormatActions(schedule)}
	run, err := s.replaySchedule(schedule)
	if err == nil && check.Kind == sim.Finishes {
		run.DeclareLivelock()
	}
	switch result := run.Results()[checkIndex]; {
	case err == nil && result.Verdict == property.Broken:
		report.Message, report.Explanation = result.Message, explain.ExplainViolation(run, checkIndex).Sentences
		// The reduction keeps an equally long permutation of every complete schedule, but not of every prefix.
		if s.graph.reducedCount > 0 && check.Kind != sim.Postcondition {
			report.Explanation = append(report.Explanation, message.Format("explore.mayNotBeShortest"))
		} else if s.finder != nil {
			report.Explanation = append(report.Explanation, message.Format("explore.foundBeyondLimit"))
		}
	case err == nil && result.Verdict == property.Unknown:
		report = CheckReport{Verdict: property.Unknown, Message: result.Message}
	default:
		report.Verdict, report.Message = property.Unknown, message.Format("explore.replayFailed")
	}
	return report
}

// describeIncompleteness is why no check can be said to hold, or empty.
func (s *Search) describeIncompleteness() string {
	searched := s.graph.space.model
	coverage := message.Format("explore.coverageSoFar",
		"states", message.Format("explore.stateCount", "count", s.graph.paths.Len()), "count", s.graph.depth)
	switch {
	case !s.done:
		return message.Format("explore.notFinished", "coverage", coverage)
	case searched.Cache.Divergence != nil:
		return searched.Cache.Divergence.Error()
	case s.limit == memoryLimit:
		return message.Format("explore.memoryLimit", "megabytes", s.options.MaxMemory>>20, "coverage", coverage, "advice", s.formatAdvice())
	case s.limit == costLimit:
		return message.Format("explore.costLimit", "coverage", coverage, "advice", s.formatAdvice())
	case s.liveness.ZenoCycle.Found:
		return property.DescribeZenoCycle(s.replayWitness(s.liveness.ZenoCycle)).Message
	case s.liveness.UndecidedLoop.Found:
		return property.DescribeUndecidedLoop(s.replayWitness(s.liveness.UndecidedLoop)).Message
	case searched.Dependencies&server.OutOfBudget != 0:
		return message.Format("explore.scriptLimit", "count", client.MaxInstructions)
	case searched.Refusal != "":
		return property.DescribeRefusal(searched.Refusal).Message
	default:
		return ""
	}
}

// buildSchedule is the path to a state, as a user can replay it.
func (s *Search) buildSchedule(w witness) []sim.Action { return s.model.ResolveDiskVersions(w()) }

// replayWitness gives a state that is only described, so a prefix will do if the schedule is too long to replay.
func (s *Search) replayWitness(witness property.Witness) *sim.State {
	run, _ := s.replaySchedule(s.buildSchedule(s.graph.makeWitness(witness.State, nil)))
	return run.State()
}

// replaySchedule runs a schedule with no reductions. A run evaluates every check, so those that one schedule breaks share it.
func (s *Search) replaySchedule(schedule []sim.Action) (*history.Run, error) {
	const maxCachedRuns = 16
	key := strings.Join(s.model.FormatActions(schedule), " ")
	if run := s.replays[key]; run != nil {
		return run, nil
	}
	run := history.NewRun(s.model)
	err := run.Play(schedule)
	if err == nil && len(s.replays) < maxCachedRuns {
		s.replays[key] = run
	}
	return run, err
}
