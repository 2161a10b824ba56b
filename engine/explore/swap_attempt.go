package explore

import "slices"

const (
	// minSwapStates is how many states a search visits before it tries swaps. A smaller one is quick anyway.
	minSwapStates = 2000
	// maxRetryCost is the most that an attempt may have cost for the swaps that it did not refute to be tried again.
	maxRetryCost = 200_000
)

// updateSwaps starts, verifies or drops the swaps, and reports whether it did any of those.
func (s *Search) updateSwaps() bool {
	g := s.graph
	r, m := &g.space.reductions, g.space.verifier
	switch {
	case m == nil:
		if s.hasTriedSwaps || g.visitedCount < s.minSwapStates || r.footprints != nil {
			return false
		}
		s.hasTriedSwaps = true
		return s.restartWithSwaps(g.space.listSwapCandidates())
	case len(m.refuted) > 0:
		isExpensive := g.space.model.Meter.Cost > maxRetryCost
		return s.restartWithSwaps(slices.DeleteFunc(slices.Clone(r.swapCandidates), func(w swapCandidate) bool {
			return isExpensive || slices.Contains(m.refuted, w.family)
		}))
	case len(m.unverified) > 0:
		m.verifyNext()
	case len(s.checker.images) > 0:
		s.checker.checkNextImages()
	default:
		return false
	}
	return true
}

func (s *Search) restartWithSwaps(candidates []swapCandidate) bool {
	r := s.graph.space.reductions
	if len(candidates)+len(r.swapCandidates) == 0 {
		return false
	}
	r.swapCandidates = candidates
	s.beginAttempt(r)
	return true
}

// HasTokenSymmetry reports whether the search swaps copies that use their identity.
func (s *Search) HasTokenSymmetry() bool { return s.graph.space.verifier != nil }
