package explore

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/meter"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

const (
	// These bound the steps that one transition merges, since limits are checked only between transitions.
	maxMergedSteps, maxMergedCost = 63, 1 << 16
	// minChainDistance is where chains start to be merged. Nearer the start, memoizing their steps saves more.
	minChainDistance = 1000
	// commutingDependencies do not order two steps: the clock stands still between them, and channels are in their footprints.
	commutingDependencies = server.Clock | server.StreamIdleTimes | server.Subscribers
)

// transitionCache memoizes what actions do to the components of states.
type transitionCache struct {
	effects []effect
	// effectIDs finds an action's effect, and updates what an effect does to a client that is not its subject.
	effectIDs decisionCache
	updates   uint64Map
	// contexts numbers what an effect can depend on besides its subject and the keys: the global component, and the clients that
	// are blocked or subscribed.
	contexts vectorTable
	bytes    int64
}

// effect is what one variant of an action does to the global component, the keys and its subject. An action's effects are adjacent.
type effect struct {
	// choices belong to the last of its steps.
	choices []int64
	writes  []assignment
	// tests are what all of the variants depended on.
	tests []uint32
	// footprint is set under partial-order reduction.
	footprint       *footprint
	global, subject uint32
	// reach is the effects by which it can change other clients.
	reach             sim.Effect
	stepCount         uint8
	readClock, isLast bool
}

func newTransitionCache(width int) transitionCache {
	return transitionCache{effectIDs: newDecisionCache(), updates: newUint64Map(), contexts: newVectorTable(width)}
}

func (c *transitionCache) estimateSize() int64 {
	return 96*int64(cap(c.effects)) + c.bytes + c.effectIDs.estimateSize() + c.updates.estimateSize() + c.contexts.estimateSize()
}

func makeUpdateKey(effectID, localID uint32) uint64 { return uint64(effectID)<<32 | uint64(localID) }

// stepper finds the transitions of states. A read-only one uses only what is memoized, and otherwise notes a miss.
type stepper struct {
	*space
	editor keyEditor
	// isInChain says that the state is deep in a chain of states with one successor each, which are not worth storing.
	isInChain bool
	// isMemoized says that the state has a context, apart from which an action changes each component without regard to the others.
	isMemoized bool
	contextID  uint32

	scratchView sim.SchedulerView
	view        *sim.SchedulerView
	actions     []sim.Action
	// successors has the state vector of each variant of the last action.
	successors []uint32
}

func newStepper(s *space, isReadOnly bool) *stepper {
	return &stepper{
		space: s, editor: keyEditor{keyStore: s.keys, isReadOnly: isReadOnly},
		scratchView: sim.SchedulerView{Clients: make([]sim.ClientStatus, len(s.model.Clients))},
	}
}

// enter sets the view and the enabled actions of a state.
func (x *stepper) enter(vector []uint32, distance uint32) {
	global := x.globals[vector[globalIndex]].GlobalState
	x.view, x.isMemoized = &x.scratchView, x.memoize && global.Independent
	if x.view.GlobalStatus, x.view.TimeoutDelay = global.GlobalStatus, global.PauseDelay; x.splitKeys {
		x.view.ExpiryDelay = *x.keys.expiryDelays.At(vector[keysIndex])
	}
	hasDependent := false
	for i, id := range vector[firstLocal:] {
		local := x.locals[id].LocalState
		if x.view.Clients[i] = local.ClientStatus; !local.Independent {
			hasDependent, x.view.TimeoutDelay = true, sim.MinDelay(x.view.TimeoutDelay, local.TimeoutDelay)
		}
	}
	// When a blocked claim is due depends on the stream.
	x.isMemoized = x.isMemoized && (!hasDependent || x.tracked&server.StreamIdleTimes == 0)
	if x.contextID = vector[globalIndex] << 1; hasDependent && x.isMemoized {
		x.contextID = x.internContext(vector)<<1 | 1
	} else if !x.isMemoized && x.editor.allowsInsert() {
		x.view = x.join(vector).SchedulerView()
	}
	x.actions = x.model.AppendEnabledActions(x.actions[:0], x.view)
	x.isInChain = x.mergeSteps && x.verifier == nil && distance >= minChainDistance && len(x.actions) == 1 && x.actions[0].Kind.HasClient()
}

func (x *stepper) internContext(vector []uint32) uint32 {
	var buffer [maxWidth]uint32
	context := buffer[:len(vector)]
	context[globalIndex] = vector[globalIndex]
	for i := firstLocal; i < len(vector); i++ {
		if !x.locals[vector[i]].Independent {
			context[i] = vector[i] + 1
		}
	}
	x.editor.cost++
	id, found := x.cache.contexts.find(context, hashVector(context))
	if !found && x.editor.allowsInsert() {
		id, _ = x.cache.contexts.intern(context)
	}
	return id
}

func (x *stepper) getSuccessor(index int) []uint32 { return x.successors[index*x.width:][:x.width] }

func (x *stepper) addSuccessor() []uint32 {
	end := len(x.successors) + x.width
	x.successors = slices.Grow(x.successors, x.width)[:end]
	return x.successors[end-x.width:]
}

// computeSuccessors lists the variants of an action in the state that was entered. getSuccessor then has their states, in the
// same order of clients, until the next call.
func (x *stepper) computeSuccessors(from []uint32, a *sim.Action) []effect {
	const subjectBits, kindBits = 32, 5
	query, subject, subjectIndex := decisionQuery{keysID: from[keysIndex]}, int64(a.Server), globalIndex
	if a.Kind.HasClient() {
		subjectIndex = firstLocal + a.Client
		subject = int64(from[subjectIndex])
	} else if a.Kind.Has(sim.MovesClock) {
		query.elapsed = x.view.ClockMove(a)
		subject = query.elapsed
	}
	query.root = (uint64(x.contextID)<<kindBits|uint64(a.Kind))<<subjectBits | uint64(subject)
	firstID, known, isMemoized := uint32(0), false, x.isMemoized && !x.isInChain && subject < 1<<subjectBits
	if isMemoized {
		firstID, known = x.cache.effectIDs.lookup(&x.editor, &query)
	}
	x.successors = x.successors[:0]
	for id := firstID; known && x.lookupTransition(from, id, subjectIndex, query.elapsed); id++ {
		if x.cache.effects[id].isLast {
			return x.cache.effects[firstID : id+1]
		}
	}
	if !x.editor.allowsInsert() {
		return nil
	}
	effects, isLocal := x.executeVariants(from, a, subjectIndex, query.elapsed)
	if isMemoized = isMemoized && isLocal; x.verifier != nil {
		x.verifier.addTransition(from, a, isMemoized)
	}
	if isMemoized && !known {
		firstID, x.cache.effects = uint32(len(x.cache.effects)), append(x.cache.effects, effects...)
		x.cache.effectIDs.store(&x.editor, &query, effects[0].tests, firstID)
		x.cache.bytes += int64(len(effects)) * (32 + 12*int64(len(effects[0].tests)))
	}
	for i := 0; isMemoized && i < len(effects); i++ {
		x.storeUpdates(from, firstID+uint32(i), subjectIndex, x.getSuccessor(i))
	}
	return effects
}

// executeVariants also reports whether every variant left the other clients' components to themselves.
func (x *stepper) executeVariants(from []uint32, a *sim.Action, subjectIndex int, elapsed int64) (effects []effect, isLocal bool) {
	x.successors = x.successors[:0]
	var variants sim.Variants
	var allDependencies server.Dependency
	var tests []uint32
	for hasMore := true; hasMore; {
		state, log := x.join(from), &keyspace.AccessLog{}
		var touched *sim.Footprint
		if state.RecordAccesses(log); x.footprints != nil && a.Kind.HasClient() {
			touched = &sim.Footprint{IsGlobal: x.model.Clients[a.Client].SharesConnection()}
			state.RecordFootprint(touched)
		}
		stepCount, usable := x.applyMerged(state, a, &variants)
		state.RecordAccesses(nil)
		dependencies := x.drainDependencies(state)
		if allDependencies |= dependencies; x.splitKeys {
			tests = mergeTests(tests, x.keys.listTests(log))
		}
		if !usable {
			continue
		}
		e, to := effect{choices: variants.Choices(), reach: a.Kind.Effects(), stepCount: stepCount, readClock: dependencies&server.Clock != 0}, x.addSuccessor()
		hasWrite := slices.ContainsFunc(log.Accesses, func(access keyspace.Access) bool { return access.IsWrite })
		if hasWrite {
			e.reach |= sim.ChangesKeys // a command that was waiting may have run
		} else if x.splitKeys {
			e.reach &^= sim.ChangesKeys
		}
		if to[keysIndex] = 0; x.splitKeys {
			e.writes = x.editor.listWrites(state, log, from[keysIndex], elapsed)
			to[keysIndex] = x.editor.apply(from[keysIndex], elapsed, e.writes)
		}
		if x.split(state, to); touched != nil {
			touched.IsGlobal = touched.IsGlobal || dependencies&^commutingDependencies != 0
			e.footprint = x.footprints.addStep(x.locals[from[subjectIndex]].TreeIndex(), touched)
		}
		hasMore = variants.Next()
		e.global, e.subject, e.isLast = to[globalIndex], to[subjectIndex], !hasMore
		effects = append(effects, e)
	}
	effects[0].tests = tests
	return effects, allDependencies&server.OtherConnections == 0 && !variants.HasOtherClient
}

func mergeTests(tests, more []uint32) []uint32 {
	if len(tests) == 0 {
		return more
	}
	known := tests
	for _, test := range more {
		if !slices.Contains(known, test) {
			tests = append(tests, test)
		}
	}
	return tests
}

// applyMerged repeats an action for as long as the states in between can show nothing: it is invisible, or the next link of a
// chain. A step that makes a choice or reads the clock ends that.
func (x *stepper) applyMerged(state *sim.State, a *sim.Action, variants *sim.Variants) (stepCount uint8, usable bool) {
	m := x.model.Meter
	for maxCost := m.Cost + maxMergedCost; ; m.Cost += meter.CommandCost {
		invisible := x.mergeSteps && state.IsInvisible(a)
		stepCount, usable = stepCount+1, variants.Apply(state, a)
		if !invisible && !x.isInChain || stepCount == maxMergedSteps || variants.MetChoice() || m.Dependencies&server.Clock != 0 {
			return stepCount, usable
		}
		m.Cost += state.DrainScriptCost()
		m.ChargeBytes(int(meter.EstimateArgsSize(state.ClientState(a.Client).Args)))
		if m.Cost > maxCost || state.Status(a.Client) != sim.Ready || !invisible && !isForced(state, a) {
			return stepCount, usable
		}
	}
}

// isForced reports whether a state has no other action, and breaks no check.
func isForced(state *sim.State, a *sim.Action) bool {
	if enabled := state.AppendEnabledActions(nil); len(enabled) != 1 || !enabled[0].Equal(a) {
		return false
	}
	return !slices.ContainsFunc(state.Model().Checks, func(check sim.Check) bool {
		verdict := property.Evaluate(state, &check).Verdict
		return verdict == property.Broken || verdict == property.Unknown
	})
}

func (x *stepper) lookupTransition(from []uint32, effectID uint32, subjectIndex int, elapsed int64) (found bool) {
	to, e := x.addSuccessor(), &x.cache.effects[effectID]
	for i := firstLocal; i < len(from); i++ {
		if to[i] = from[i]; i != subjectIndex && e.reach&x.locals[from[i]].AffectedBy != 0 {
			if to[i], found = x.cache.updates.get(makeUpdateKey(effectID, from[i])); !found {
				return false
			}
		}
	}
	to[subjectIndex] = e.subject
	to[globalIndex], to[keysIndex] = e.global, x.editor.apply(from[keysIndex], elapsed, e.writes)
	return true
}

func (x *stepper) storeUpdates(from []uint32, effectID uint32, subjectIndex int, to []uint32) {
	for i := firstLocal; i < len(from); i++ {
		if i != subjectIndex && x.cache.effects[effectID].reach&x.locals[from[i]].AffectedBy != 0 {
			x.cache.updates.put(makeUpdateKey(effectID, from[i]), to[i])
		}
	}
}
