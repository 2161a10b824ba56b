package explore

const (
	// partialOrderCost is what a search spends before it tries partial-order reduction. A smaller one is quick anyway, and keeps
	// its shortest counterexamples.
	partialOrderCost = 1_000_000
	// symmetricPartialOrderCost is the same for one that has swaps, and so is more likely to end soon.
	symmetricPartialOrderCost = 2_500_000
	// The reduction is abandoned if, after minTrialStates, it has applied in fewer than one in minReducedOdds of the states.
	minTrialStates, minReducedOdds = 2000, 4
	// symmetricShareDivisor gives the share of the limit on work that it may take from a search that has swaps, which it cannot use.
	symmetricShareDivisor = 8
)

// suspendedAttempt is the full search, which goes on if the reduction does not help.
type suspendedAttempt struct {
	graph           *graph
	checker         *checker
	counterexamples map[int]CheckReport
}

func (g *graph) getPartialOrderCost() int64 {
	if g.space.verifier != nil {
		return symmetricPartialOrderCost
	}
	return partialOrderCost
}

func (g *graph) allowsPartialOrder() bool {
	return g.space.memoize && g.space.model.Lab.Settings.Replicas == 0 && !g.recurrences.hasCutLoop && !g.recurrences.hasCutClockLoop
}

// updatePartialOrder starts, repeats or abandons the reduced attempt, and reports whether it did any of those.
func (s *Search) updatePartialOrder() bool {
	g := s.graph
	switch footprints := g.space.footprints; {
	case footprints == nil:
		if s.hasTriedPartialOrder || s.Cost() < g.getPartialOrderCost() || s.completeReport != nil || !g.allowsPartialOrder() {
			return false
		}
		s.beginPartialOrder()
	case !g.allowsPartialOrder() || s.suspended != nil && s.isPartialOrderIneffective():
		s.abandonPartialOrder()
	case footprints.hasNewConflict && (g.queuedCount == 0 || g.visitedCount >= s.repeatAfterStates):
		// Each pass may run twice as long as the last before it is repeated, which bounds the waste.
		s.repeatAfterStates, footprints.hasNewConflict = min(2*max(g.visitedCount, 32), minTrialStates), false
		s.beginPass(g.space)
	default:
		return false
	}
	return true
}

func (s *Search) isPartialOrderIneffective() bool {
	g := s.graph
	if s.suspended.graph.space.verifier != nil && (s.Cost() > s.maxCost/symmetricShareDivisor || s.isOutOfMemory(s.estimateSize())) {
		return true
	}
	return g.visitedCount >= minTrialStates && g.reducedCount*minReducedOdds < g.visitedCount
}

func (s *Search) beginPartialOrder() {
	for i, violation := range s.checker.violations {
		if violation != nil {
			s.reportCheck(i, "") // caches the counterexample, which is a shortest one
		}
	}
	r := s.graph.space.reductions
	r.footprints, r.swapCandidates = newFootprintTable(), nil
	s.hasTriedPartialOrder, s.suspended = true, &suspendedAttempt{s.graph, s.checker, s.counterexamples}
	s.abandonedCost, s.graph = s.Cost(), nil
	s.beginAttempt(r)
}

func (s *Search) abandonPartialOrder() {
	if s.suspended == nil {
		r := s.graph.space.reductions
		r.footprints, s.hasTriedPartialOrder = nil, true
		s.beginAttempt(r)
		return
	}
	totalCost := s.Cost()
	s.graph.space.model.Close()
	s.graph, s.checker, s.counterexamples = s.suspended.graph, s.suspended.checker, s.suspended.counterexamples
	s.abandonedCost, s.suspended = totalCost-s.graph.space.model.Meter.Cost, nil
}

func (s *Search) discardSuspended() {
	if s.suspended != nil {
		s.suspended.graph.space.model.Close()
		s.suspended = nil
	}
}
