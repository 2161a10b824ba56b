package explore

import (
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/meter"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// A state vector has the ids of its global component and of its keys, and from firstLocal on that of each client's local component.
const (
	globalIndex, keysIndex, firstLocal = 0, 1, 2
	maxWidth                           = firstLocal + lab.MaxClients
)

const (
	// These estimate the memory that a component keeps alive, besides its data.
	serverBytes, localBytes = 2500, 600
	// A component's connections hold items, such as watches. It copies at most maxCopiedItems, but hashes them all.
	itemBytes, itemCost, maxCopiedItems = 128, 4, 32
	// A local component's fingerprint is mostly copied, and so costs less than a global one's.
	localBytesPerUnit = 64
)

// space interns the components of states, and memoizes the transitions between state vectors.
type space struct {
	model *sim.Model
	reductions
	width                 int
	initial               []uint32
	symmetricSpans        []span
	invariantReadsResults bool

	globals   []globalComponent
	locals    []localComponent
	globalIDs map[xxh3.Uint128]uint32
	localIDs  map[xxh3.Uint128]uint32
	resultIDs map[string]uint32
	// recurrenceIDs numbers the components without the absolute time and the generators.
	recurrenceIDs map[xxh3.Uint128]uint32
	keys          *keyStore
	cache         transitionCache
	// verifier is set while there are swaps.
	verifier *swapVerifier

	// unsound is set when the reductions no longer hold, and the search must start again.
	unsound        bool
	componentBytes int64

	// The rest is scratch space.
	joinedLocals []*sim.LocalState
	buffer       []byte
}

// globalComponent stands, under splitKeys, for the same state with any keys.
type globalComponent struct {
	*sim.GlobalState
	// keysID is the keys that GlobalState happens to have.
	keysID       uint32
	recurrenceID uint32
}

type localComponent struct {
	*sim.LocalState
	// resultID numbers what checks can see of it.
	resultID     uint32
	recurrenceID uint32
}

func newSpace(model *sim.Model, r reductions) *space {
	model = model.CloneForSearch(client.CacheOptions{MergeStates: true, Symmetric: r.symmetric})
	model.Dependencies, model.GuessesDiskVersion = model.Dependencies|r.tracked, r.guessDiskVersion
	if r.footprints != nil {
		for _, span := range findBlockSpans(model, func(i int) bool { return r.symmetric[i] }) {
			r.footprints.symmetricTrees |= 1 << (span.start - firstLocal)
		}
	}
	s := &space{
		invariantReadsResults: slices.ContainsFunc(model.Checks, func(c sim.Check) bool { return c.Kind == sim.Invariant && c.ReadsResults }),
		model:                 model, reductions: r, symmetricSpans: findBlockSpans(model, func(i int) bool { return r.symmetric[i] }),
		globalIDs: map[xxh3.Uint128]uint32{}, localIDs: map[xxh3.Uint128]uint32{}, resultIDs: map[string]uint32{},
		recurrenceIDs: map[xxh3.Uint128]uint32{}, cache: newTransitionCache(firstLocal + len(model.Clients)), joinedLocals: make([]*sim.LocalState, len(model.Clients)),
		width: firstLocal + len(model.Clients),
	}
	state := model.InitialStateForSearch()
	s.drainDependencies(state)
	s.keys, s.initial = newKeyStore(model, state.Clone()), make([]uint32, s.width)
	if editor := (keyEditor{keyStore: s.keys}); r.splitKeys {
		s.initial[keysIndex] = editor.apply(0, 0, editor.listInitialCells())
	}
	if s.split(state, s.initial); len(r.swapCandidates) > 0 {
		s.verifier = newSwapVerifier(s)
	}
	return s
}

func (s *space) estimateSize() int64 {
	size := s.componentBytes + s.model.Meter.Bytes + s.keys.estimateSize() + s.cache.estimateSize() + 2*int64(cap(s.buffer))
	if s.verifier != nil {
		size += s.verifier.estimateSize()
	}
	return size
}

// findSoundReductions is for the next attempt, once this one is unsound.
func (s *space) findSoundReductions() reductions {
	r, _ := s.restrictTo(s.model)
	r.splitKeys, r.swapCandidates = r.splitKeys && !s.keys.isInexact, nil
	return r
}

// drainDependencies must follow anything that runs in a state.
func (s *space) drainDependencies(state *sim.State) server.Dependency {
	drained := state.DrainDependencies()
	if _, changed := s.restrictTo(s.model); changed {
		s.unsound = true
	}
	return drained
}

func (s *space) join(vector []uint32) *sim.State {
	s.model.Meter.Cost += meter.StateCost
	for i, id := range vector[firstLocal:] {
		s.joinedLocals[i] = s.locals[id].LocalState
	}
	global := &s.globals[vector[globalIndex]]
	state := global.Join(s.joinedLocals)
	s.keys.restore(state, global.keysID, vector[keysIndex])
	return state
}

// split fills in a vector that has its keys already.
func (s *space) split(state *sim.State, vector []uint32) {
	if view := state.SchedulerView(); s.ignoreIdle && (view.NextDeadline() != 0 || view.NextTimerDelay() != 0) {
		s.unsound, s.ignoreIdle = true, false
	}
	s.unsound = s.unsound || s.keys.isInexact
	global, locals := state.Split()
	vector[globalIndex] = s.internGlobal(global, vector[keysIndex])
	for i := range locals {
		vector[firstLocal+i] = s.internLocal(&locals[i])
	}
}

func (s *space) internGlobal(global *sim.GlobalState, keysID uint32) uint32 {
	if s.splitKeys {
		global.ExpiryDelay = 0
	}
	s.buffer = global.AppendFingerprint(s.buffer[:0], s.tracked, !s.splitKeys)
	s.model.Meter.Cost += int64(len(s.buffer)/meter.BytesPerUnit) + itemCost*global.CountItems()
	id := assignID(s.globalIDs, xxh3.Hash128(s.buffer))
	if int(id) == len(s.globals) {
		recurrenceID := s.assignRecurrenceID(func(b []byte, tracked server.Dependency) []byte {
			return global.AppendRecurrenceFingerprint(b, tracked, !s.splitKeys)
		})
		s.globals = append(s.globals, globalComponent{global, keysID, recurrenceID})
		s.componentBytes += serverBytes*int64(s.model.Lab.Settings.NodeCount()) + s.model.WrittenBytes + itemBytes*min(global.CountItems(), maxCopiedItems)
	} else if known := &s.globals[id]; s.splitKeys && known.Now() == global.Now() {
		// The next state to be joined is likely to have keys like these.
		known.GlobalState, known.keysID = global, keysID
	}
	s.model.WrittenBytes = 0
	return id
}

func (s *space) internLocal(local *sim.LocalState) uint32 {
	const baseCost = 8
	if s.ignoreIdle {
		local.IgnoreIdle()
	}
	if s.ignoreFreshConnections {
		local.IgnoreFreshConnections()
	}
	s.buffer = local.AppendFingerprint(s.buffer[:0], s.tracked)
	s.model.Meter.Cost += baseCost + int64(len(s.buffer)/localBytesPerUnit) + itemCost*local.CountItems()
	id := assignID(s.localIDs, xxh3.Hash128(s.buffer))
	if int(id) == len(s.locals) {
		s.componentBytes += localBytes + int64(len(s.buffer)) + itemBytes*min(local.CountItems(), maxCopiedItems)
		s.locals = append(s.locals, localComponent{new(*local), assignID(s.resultIDs, local.ResultKey()), s.assignRecurrenceID(local.AppendRecurrenceFingerprint)})
	}
	return id
}

func (s *space) assignRecurrenceID(appendFingerprint func([]byte, server.Dependency) []byte) uint32 {
	if !s.boundsRecurrences {
		return 0
	}
	s.buffer = appendFingerprint(s.buffer[:0], s.tracked&^server.Clock)
	return assignID(s.recurrenceIDs, xxh3.Hash128(s.buffer))
}

// assignID gives each distinct key the next number from 0.
func assignID[K comparable](ids map[K]uint32, key K) uint32 {
	id, known := ids[key]
	if !known {
		id = uint32(len(ids))
		ids[key] = id
	}
	return id
}
