package history

import (
	"github.com/zeebo/xxh3"

	"txlab/engine/meter"
	"txlab/engine/property"
	"txlab/engine/sim"
)

const (
	// A run is sampled for repeats after each action between the first two positions, and then at sampleSpacing.
	firstSample, lastDenseSample, sampleSpacing = 24, 256, 61
	// maxProbeCost bounds one liveness probe.
	maxProbeCost = 1_000_000
)

// repeatDetector notices when the clients return to earlier states, which is when a probe is worth its cost.
type repeatDetector struct {
	seen map[xxh3.Uint128]bool
	// nextProbe is the position before which no further probe is made.
	nextProbe int
}

func (d *repeatDetector) detect(state *sim.State, position int) bool {
	if position < max(firstSample, d.nextProbe) || position > lastDenseSample && position%sampleSpacing != 0 {
		return false
	}
	var b []byte
	for i := range state.Model().Clients {
		identity := state.ClientState(i).Identity()
		// In a long race, one client in a new state spares looking at the rest.
		if position > lastDenseSample && d.add(identity) {
			return false
		}
		identityBytes := identity.Bytes()
		b = append(append(b, identityBytes[:]...), byte(state.Status(i)))
	}
	if d.add(xxh3.Hash128(b)) {
		return false
	}
	d.nextProbe = 2 * position
	return true
}

func (d *repeatDetector) add(key xxh3.Uint128) (isNew bool) {
	if d.seen == nil {
		d.seen = map[xxh3.Uint128]bool{}
	}
	isNew, d.seen[key] = !d.seen[key], true
	return isNew
}

// probeLiveness builds the graph of every fault-free schedule from a state, and decides Finishes if that has no end.
func (m *monitor) probeLiveness(from *sim.State, position int) {
	if _, _, running := from.RunningScript(); running || m.getLiveness(position) != property.Pending {
		return
	}
	from.DrainDependencies()
	tracked := m.model.Dependencies & sim.TrackableDependencies
	var graph property.Graph
	var unvisited []*sim.State
	var unvisitedIDs []uint32
	ids := map[xxh3.Uint128]uint32{}
	intern := func(state *sim.State) uint32 {
		m.model.Meter.Cost += meter.StateCost
		key := state.Fingerprint(tracked)
		if _, known := ids[key]; !known {
			ids[key] = uint32(len(ids))
			graph.AddState()
			unvisited, unvisitedIDs = append(unvisited, state), append(unvisitedIDs, ids[key])
		}
		return ids[key]
	}
	start := from.Clone()
	start.RemoveConsoles()
	start.CommitDraws()
	intern(start)
	for maxCost := m.model.Meter.Cost + maxProbeCost; len(unvisited) > 0; {
		last := len(unvisited) - 1
		state, id := unvisited[last], unvisitedIDs[last]
		unvisited, unvisitedIDs = unvisited[:last], unvisitedIDs[:last]
		view := state.SchedulerView()
		graph.Visit(id, view.HasEnded(), view.NextDeadline() != 0)
		for _, action := range state.AppendEnabledActions(nil) {
			if action.Kind.IsFault() {
				break
			}
			for _, next := range state.ListSuccessors(action) {
				next.State.DrainDependencies()
				if next.State.HasEnded() || m.model.Meter.Cost > maxCost || m.model.Dependencies&sim.TrackableDependencies != tracked {
					return
				}
				graph.AddTransition(id, intern(next.State), action.Kind)
			}
		}
	}
	switch liveness := graph.AnalyzeLiveness(func(id uint32) uint32 { return id }); {
	case graph.IsDeadlock(0):
		m.setLiveness(property.DescribeDeadlock(from), position)
	case liveness.Livelock.Found:
		m.setLiveness(property.DescribeLivelock(from), position)
	default:
		m.setLiveness(property.DescribeZenoCycle(from), position)
	}
}
