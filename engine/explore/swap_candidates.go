package explore

import (
	"fmt"
	"slices"

	"txlab/engine/sim"
)

// swapCandidate is a permutation of clients that may be a symmetry.
type swapCandidate struct {
	// pairs are the indexes, in a state vector, that it exchanges. They are in the order by which vectors are compared.
	pairs [][2]int
	// family is the same for candidates that are all symmetries or all not, given the others.
	family int
}

// listSwapCandidates groups the copies by what their first command accesses, such as the buyers of one product. It proposes
// exchanging neighbours within a group, and whole groups that have the same blocks.
func (s *space) listSwapCandidates() (candidates []swapCandidate) {
	families := map[string]uint32{}
	add := func(family string, pairs ...[2]int) {
		candidates = append(candidates, swapCandidate{pairs, int(assignID(families, family))})
	}
	lastByShape := map[string][]int{}
	for _, group := range s.groupCopies() {
		var blocks []string
		for _, index := range group {
			blocks = append(blocks, s.model.Clients[index-firstLocal].Block.Name)
		}
		shape := fmt.Sprintf("%q", blocks)
		for i := 1; i < len(group); i++ {
			if blocks[i] == blocks[i-1] {
				add(fmt.Sprint(shape, i), [2]int{group[i-1], group[i]})
			}
		}
		var pairs [][2]int
		for i, index := range lastByShape[shape] {
			pairs = append(pairs, [2]int{index, group[i]})
		}
		if lastByShape[shape] = group; pairs != nil {
			add(fmt.Sprint(group), pairs...)
		}
	}
	return candidates
}

// groupCopies leaves out the copies that are interchangeable as they are.
func (s *space) groupCopies() (groups [][]int) {
	groupIDs := map[string]uint32{}
	for _, block := range findBlockSpans(s.model, func(i int) bool { return s.memoize && !s.symmetric[i] }) {
		for index := block.start; index < block.end; index++ {
			var first sim.Footprint
			s.locals[s.initial[index]].AddPendingCommand(&first)
			var resources []sim.Resource
			for _, access := range first.Accesses {
				resources = append(resources, access.Resource)
			}
			id := assignID(groupIDs, fmt.Sprint(resources))
			if int(id) == len(groups) {
				groups = append(groups, nil)
			}
			groups[id] = append(groups[id], index)
		}
	}
	return groups
}

func (w *swapCandidate) mapIndex(index int) int {
	for _, pair := range w.pairs {
		if slices.Contains(pair[:], index) {
			return pair[0] + pair[1] - index
		}
	}
	return index
}

func exchange[T any](w *swapCandidate, items []T) {
	for _, pair := range w.pairs {
		items[pair[0]], items[pair[1]] = items[pair[1]], items[pair[0]]
	}
}
