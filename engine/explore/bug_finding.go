package explore

import (
	"slices"

	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// bugFindingCostDivisor gives the share of the limit on work that a search may add, once it has reached a limit.
const bugFindingCostDivisor = 4

// bugFinder looks for violations beyond the depth that a search has covered: first with few preemptions, and then at random.
type bugFinder struct {
	// Only one of these is set.
	preemptions *preemptionSearch
	sampler     *prioritySampler
	// samplingCost is when sampling takes over, and maxCost when that ends.
	samplingCost, maxCost int64
	// depth is what the search had covered.
	depth int
	// These are from the attempts that are over.
	coveredCount, runCount int
}

// beginBugFinding keeps the report, and frees the graph.
func (s *Search) beginBugFinding() {
	report := s.buildReport()
	isOpen := func(c CheckReport) bool { return c.Verdict != property.Broken }
	ownChecks := report.Checks[:len(report.Checks)-2]
	if len(ownChecks) > 0 && !slices.ContainsFunc(ownChecks, isOpen) {
		return
	}
	budget := min(s.options.MaxCost, 2*s.Cost()) / bugFindingCostDivisor
	s.completeReport, s.done = &report, false
	s.finder = &bugFinder{samplingCost: s.Cost() + budget/2, maxCost: s.Cost() + budget, depth: int(s.graph.depth)}
	s.discardSuspended()
	s.beginFinderAttempt()
}

func (s *Search) beginFinderAttempt() {
	f := s.finder
	if f.sampler != nil {
		f.runCount += f.sampler.runCount
	}
	if f.preemptions != nil || f.sampler != nil {
		*s.completeReport = s.addNewViolations(*s.completeReport)
	}
	r := s.graph.space.findSoundReductions()
	r.footprints = nil
	s.beginAttempt(r)
	if f.preemptions, f.sampler = nil, nil; s.Cost() < f.samplingCost {
		f.preemptions = newPreemptionSearch(s.graph.space)
		s.checker = f.preemptions.checker
	} else {
		f.sampler = newPrioritySampler(s.graph.space, s.options.Seed+uint64(f.runCount))
		s.checker = f.sampler.checker
	}
}

func (s *Search) advanceBugFinding() {
	f := s.finder
	switch {
	case s.Cost() >= f.maxCost:
		s.done = true
	case s.graph.space.unsound:
		f.coveredCount = 0
		s.beginFinderAttempt()
	case f.sampler != nil:
		if f.sampler.advance(); !s.isOutOfMemory(0) {
			return
		}
		if s.done = f.sampler.runCount == 0; !s.done {
			s.beginFinderAttempt()
		}
	case s.Cost() >= f.samplingCost || s.isOutOfMemory(f.preemptions.estimateSize()) || !f.preemptions.advance():
		f.coveredCount, f.samplingCost = f.preemptions.coveredCount, 0
		s.beginFinderAttempt()
	}
}

// addCoverage says, wherever a report gives its limit, what bug finding has covered.
func (f *bugFinder) addCoverage(report Report) Report {
	limit, runCount := report.Limit, f.runCount
	if f.sampler != nil {
		runCount += f.sampler.runCount
	}
	if f.coveredCount > 0 {
		report.Limit = message.Format("explore.limitWithPreemptions", "limit", report.Limit, "count", f.coveredCount-1)
	}
	if runCount > 0 {
		report.Limit = message.Format("explore.limitWithSamples", "limit", report.Limit, "count", runCount)
	}
	for i, check := range report.Checks {
		if check.Message == limit && check.Kind != sim.Finishes {
			report.Checks[i].Message = report.Limit
		}
	}
	return report
}
