package explore

import (
	"slices"

	"txlab/engine/lab"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// reductions are the ways in which a search does less than run every action in every state. A search starts
// with all of them, and starts again without one as soon as the lab does something that makes it unsound.
type reductions struct {
	// tracked is the dependencies that states are told apart by. Without Clock, states that differ only in the absolute
	// time are one. Without Statistics, so are those that differ only in the servers' counters.
	tracked server.Dependency
	// ignoreIdle leaves out which clients are idle, which matters only to the clock.
	ignoreIdle bool
	// ignoreFreshConnections makes no difference between a connection in its initial state and one that is not open yet.
	ignoreFreshConnections bool
	// mergeSteps takes invisible steps together with the step that follows them.
	mergeSteps bool
	// memoize looks up what an action does to each component of a state, in place of running it again.
	memoize bool
	// splitKeys takes the keys out of the global component, so that a transition is memoized by only those that it accesses.
	splitKeys bool
	// boundsRecurrences cuts off a loop that only the absolute time or a random generator keeps from closing.
	boundsRecurrences bool
	// recurrenceLevel is an index into recurrenceBounds.
	recurrenceLevel int
	// guessDiskVersion keeps one of the prefixes of the log that a restart may bring back, in place of all of them.
	guessDiskVersion bool
	// footprints is set under partial-order reduction, and outlives its passes.
	footprints *footprintTable
	// symmetric marks the clients that are interchangeable with the other copies of their block.
	symmetric []bool
	// swapCandidates are for the other copies, which may be interchangeable once their tokens are renamed. See swap_verifier.go.
	swapCandidates []swapCandidate
}

func newReductions(model *sim.Model) reductions {
	r := reductions{ignoreIdle: true, ignoreFreshConnections: true, mergeSteps: true, memoize: true, symmetric: make([]bool, len(model.Clients))}
	r.splitKeys = model.HasSeparableKeys()
	for kind := range sim.Kinds() {
		if kind.Has(sim.ResetsServer) && model.Lab.Settings.Budgets[kind.Budget()] > 0 {
			// One client's log has one order, so there the guess would only add states.
			r.ignoreFreshConnections, r.guessDiskVersion = false, len(model.Clients) > 1
		}
	}
	// A failover tells an open connection from a new one, and a loop that writes can add to a replica's lag for ever.
	if settings := &model.Lab.Settings; settings.Replicas > 0 || settings.Budgets[lab.Partitions] > 0 {
		r.ignoreFreshConnections, r.boundsRecurrences = false, settings.Replicas > 0
	}
	for i := range model.Clients {
		r.symmetric[i] = model.Clients[i].IsSymmetric()
	}
	return r
}

// restrictTo drops whatever is unsound for what the model has been seen to do, and reports whether that was anything.
func (r reductions) restrictTo(model *sim.Model) (sound reductions, changed bool) {
	sound = r
	sound.tracked |= model.Dependencies & sim.TrackableDependencies
	readsStatistics := sound.tracked&server.Statistics != 0
	if readsStatistics {
		sound.tracked |= server.Clock
		sound.mergeSteps, sound.memoize, sound.ignoreFreshConnections = false, false, false
	}
	if sound.tracked&(server.Statistics|server.StreamIdleTimes) != 0 {
		sound.splitKeys = false
	}
	if sound.tracked&server.Clock != 0 {
		sound.ignoreIdle = false
	}
	if sound.tracked&server.ConnectionID != 0 {
		sound.mergeSteps, sound.ignoreFreshConnections = false, false
	}
	if sound.tracked&server.Sync != 0 {
		sound.memoize, sound.ignoreFreshConnections = false, false
	}
	sound.boundsRecurrences = r.boundsRecurrences || (sound.tracked|model.Dependencies)&(server.Clock|server.Random) != 0 || model.Sampled&sim.SampledUniqueRange != 0
	changed = sound.tracked != r.tracked || sound.boundsRecurrences != r.boundsRecurrences
	for i, isSymmetric := range r.symmetric {
		if isSymmetric && (readsStatistics || model.Cache.IsAsymmetric(i)) {
			sound.symmetric = slices.Clone(sound.symmetric)
			sound.symmetric[i], changed = false, true
		}
	}
	return sound, changed
}
