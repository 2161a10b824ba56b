package history

import (
	"slices"
	"sort"

	"txlab/engine/meter"
	"txlab/engine/sim"
)

const (
	// initialSpacing is how much replay a seek may cost, until the snapshots are thinned.
	initialSpacing = 128 * meter.CommandCost
	maxSnapshots   = 2048
)

// snapshots are the states that a run keeps, so that a seek replays only a few steps.
type snapshots struct {
	// list is in order of position, the first being the start.
	list                 []snapshot
	spacing, unsavedCost int64
}

type snapshot struct {
	position int
	state    *sim.State
}

func newSnapshots(initial *sim.State) snapshots {
	return snapshots{list: []snapshot{{state: initial.Clone()}}, spacing: initialSpacing}
}

func (s *snapshots) countUpTo(position int) int {
	return sort.Search(len(s.list), func(i int) bool { return s.list[i].position > position })
}

// findLatest is the last snapshot that is not after a position.
func (s *snapshots) findLatest(position int) snapshot { return s.list[s.countUpTo(position)-1] }

func (s *snapshots) invalidateFrom(position int) {
	s.list = slices.Delete(s.list, s.countUpTo(position-1), len(s.list))
}

func (s *snapshots) saveIfDue(state *sim.State, position int) {
	if s.unsavedCost < s.spacing {
		return
	}
	s.unsavedCost = 0
	s.list = append(s.list, snapshot{position, state.Clone()})
	if len(s.list) > maxSnapshots {
		for i := range maxSnapshots/2 + 1 {
			s.list[i] = s.list[2*i]
		}
		s.list = slices.Delete(s.list, maxSnapshots/2+1, len(s.list))
		s.spacing *= 2
	}
}
