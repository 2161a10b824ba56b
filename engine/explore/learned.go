package explore

import (
	"errors"
	"slices"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/python"
	"txlab/engine/sim"
)

// verifyLoops starts the search again if a loop of a Python block, which it took to be endless, counts its iterations.
func (s *Search) verifyLoops() {
	if !slices.ContainsFunc(s.model.PythonPrograms, func(p *python.Program) bool { return p.Learner.HasClosedLoop && !p.Learner.Verify() }) {
		return
	}
	s.restart()
}

// HasReadIdentity reports whether a Python block has been seen to tell its copies apart, which its source cannot show.
func (s *Search) HasReadIdentity() bool {
	return slices.ContainsFunc(s.model.PythonPrograms, func(p *python.Program) bool { return p.HasReadIdentity })
}

// qualifyReport adds what the verdicts assume of the Python blocks.
func (s *Search) qualifyReport(report Report) Report {
	if slices.ContainsFunc(s.model.PythonPrograms, func(p *python.Program) bool { return p.Learner.HasClosedLoop }) {
		report.Scope = message.Format("race.scopeWithAssumptions", "scope", report.Scope, "assumptions", message.Format("python.assumesEndlessLoop", "count", client.LoopIterations))
	}
	return report.WithFailure(s.model.GetPythonFailure())
}

// WithFailure withdraws every verdict that the failure of a Learner puts in doubt. The failure may be nil.
func (report Report) WithFailure(failure error) Report {
	if failure == nil {
		return report
	}
	_, isNotReplayable := errors.AsType[client.NotReplayableError](failure)
	report.Verdict, report.Limit, report.Outcomes, report.Checks = property.Unknown, failure.Error(), []OutcomeReport{}, slices.Clone(report.Checks)
	for i, check := range report.Checks {
		// A program that has failed seems to wait for ever, also in a serial order.
		if check.Verdict != property.Broken || isNotReplayable || check.Kind == sim.Finishes || check.Kind == sim.Serializable {
			report.Checks[i] = CheckReport{Name: check.Name, Kind: check.Kind, Verdict: property.Unknown, Message: report.Limit}
		}
		report.Verdict = property.Combine(report.Verdict, report.Checks[i].Verdict)
	}
	return report
}
