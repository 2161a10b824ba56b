package explore

import (
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// These estimate what a report takes for one outcome, and for each action of its schedule.
const outcomeBytes, outcomeActionBytes, outcomeActionCost = 2000, 100, 2

// locator says where the state that is being checked is.
type locator interface {
	makeWitness(id uint32, p permutation) witness
	getDistance(id uint32) uint32
}

// checker evaluates the checks on states as they are visited, and keeps the first violation of each.
type checker struct {
	*stepper
	// violations has the state that breaks each check, and unknownReasons why a check could not be run to its end.
	violations     []witness
	unknownReasons []string
	traces         []property.Trace
	outcomes       []outcome
	outcomeKeys    map[xxh3.Uint128]bool
	reportBytes    int64

	// projections has what checks could see of each state so far, apart from the keys: the global component, the clients' results
	// sorted within each block, and whether the race has ended.
	projections vectorTable
	projection  []uint32
	blockSpans  []span
	// evaluated has the projections on which the checks have run, by the keys that they read. seen has them with their visible keys.
	evaluated   decisionCache
	seen        uint64Map
	visible     visibleKeys
	seenVersion int

	// A check need not be symmetric, so it runs on every image of a state that it could tell from the others.
	source  locator
	current checkedState
	images  []checkedState

	hasInvariant bool
	// readsConnections says that a check has looked at the clients' connections, which are in no projection.
	readsConnections bool
}

type checkedState struct {
	vector      []uint32
	permutation permutation
	id          uint32
	hasEnded    bool
}

// outcome is a distinct terminal state, represented by the nearest one.
type outcome struct {
	witness      witness
	summary      string
	brokenChecks []string
}

func newChecker(s *space, source locator) *checker {
	checks := s.model.Checks
	c := &checker{
		stepper: newStepper(s, false), source: source, violations: make([]witness, len(checks)), unknownReasons: make([]string, len(checks)),
		traces: make([]property.Trace, len(checks)), outcomeKeys: map[xxh3.Uint128]bool{},
		projections: newVectorTable(s.width), projection: make([]uint32, s.width), evaluated: newDecisionCache(), seen: newUint64Map(),
		visible:    visibleKeys{masks: newUint64Map()},
		blockSpans: findBlockSpans(s.model, func(int) bool { return true }),
	}
	for i, check := range checks {
		if check.Kind != sim.Invariant {
			continue
		}
		if c.hasInvariant = true; s.footprints != nil {
			c.traces[i].OnQuery = s.footprints.addQuery
		}
	}
	return c
}

func (c *checker) estimateSize() int64 {
	return c.projections.estimateSize() + c.evaluated.estimateSize() + c.seen.estimateSize() + c.visible.masks.estimateSize() + c.reportBytes + int64(len(c.images)*(64+5*c.width))
}

func (c *checker) recordViolation(checkIndex int) {
	if c.violations[checkIndex] == nil {
		c.violations[checkIndex] = c.source.makeWitness(c.current.id, c.current.permutation)
	}
}

func (c *checker) checkState(id uint32, vector []uint32, hasEnded, isDeadlock bool) {
	c.current.vector, c.current.permutation, c.current.id, c.current.hasEnded = vector, nil, id, hasEnded
	if isDeadlock {
		c.recordViolation(c.model.FinishesIndex())
	}
	if c.checkCurrent() && c.verifier != nil {
		c.images = append(c.images, checkedState{vector, makeIdentity(c.width), id, hasEnded})
	}
	c.model.Meter.Cost += c.drainCost()
}

// checkNextImages checks what each swap makes of the oldest pending image.
func (c *checker) checkNextImages() {
	source, version := c.images[0], c.visible.version
	c.images = c.images[1:]
	for i := range c.verifier.swaps {
		w, p := &c.verifier.swaps[i], slices.Clone(source.permutation)
		exchange(&w.swapCandidate, p)
		c.current = checkedState{slices.Clone(source.vector), p, source.id, source.hasEnded}
		if c.applySwap(w, c.current.vector); c.checkCurrent() {
			c.images = append(c.images, c.current)
		}
	}
	if c.visible.version != version {
		c.images = append(c.images, source) // its images were compared by too few keys
	}
	c.model.Meter.Cost += 3*int64(len(c.verifier.swaps)) + c.drainCost()
}

// checkCurrent reports whether the checks could not see the state in any earlier one.
func (c *checker) checkCurrent() (isNew bool) {
	vector, hasEnded, hasFailure := c.current.vector, c.current.hasEnded, false
	for _, id := range vector[firstLocal:] {
		hasFailure = hasFailure || c.locals[id].Status == sim.Failed || c.locals[id].BreaksRule
	}
	if !hasEnded && !c.hasInvariant && !hasFailure {
		return false
	}
	if c.readsConnections || c.tracked&server.Statistics != 0 {
		c.evaluate(nil)
		return false
	}
	query := decisionQuery{root: uint64(c.project(hasEnded || hasFailure || c.invariantReadsResults)), keysID: vector[keysIndex]}
	isRemembered := hasEnded || c.verifier != nil
	if isRemembered {
		key := c.makeSeenKey(&query)
		if _, isSeen := c.seen.get(key); isSeen {
			return false
		}
	}
	if _, known := c.evaluated.lookup(&c.editor, &query); !known {
		var log keyspace.AccessLog
		var tests []uint32
		if c.evaluate(&log); c.splitKeys {
			tests = c.keys.listTests(&log)
		}
		if c.visible.addTests(tests); !hasEnded {
			c.evaluated.store(&c.editor, &query, tests, 0)
		}
	}
	if isRemembered {
		key := c.makeSeenKey(&query)
		c.seen.put(key, 0)
	}
	return true
}

// makeSeenKey first forgets what was seen, if more keys have become visible since.
func (c *checker) makeSeenKey(query *decisionQuery) uint64 {
	if c.visible.update(c.verifier); c.seenVersion != c.visible.version {
		c.seen, c.seenVersion = newUint64Map(), c.visible.version
	}
	return query.root<<32 | uint64(c.visible.mask(&c.editor, query.keysID, c.current.hasEnded))
}

func (c *checker) project(withResults bool) (id uint32) {
	vector := c.current.vector
	clear(c.projection)
	if c.projection[globalIndex] = vector[globalIndex]; c.current.hasEnded {
		c.projection[keysIndex] = 1
	}
	if withResults {
		for i := firstLocal; i < len(vector); i++ {
			c.projection[i] = c.locals[vector[i]].resultID
		}
		sortSpans(c.projection, c.blockSpans)
	}
	id, _ = c.projections.intern(c.projection)
	return id
}

func (c *checker) evaluate(log *keyspace.AccessLog) {
	model, state, hasEnded := c.model, c.join(c.current.vector), c.current.hasEnded
	state.RecordAccesses(log)
	var brokenChecks []string
	for i := range model.Checks {
		if !hasEnded && (c.violations[i] != nil || c.unknownReasons[i] != "") {
			continue
		}
		switch result := property.EvaluateTraced(state, &model.Checks[i], &c.traces[i]); result.Verdict {
		case property.Broken:
			c.recordViolation(i)
			brokenChecks = append(brokenChecks, model.Checks[i].Name)
		case property.Unknown:
			c.unknownReasons[i] = result.Message
		}
	}
	if state.RecordAccesses(nil); c.drainDependencies(state)&server.OtherConnections != 0 {
		if c.readsConnections = true; c.verifier != nil {
			c.verifier.refuteAll()
		}
	}
	if !hasEnded {
		return
	}
	if key := state.OutcomeKey(); !c.outcomeKeys[key] {
		distance := int64(c.source.getDistance(c.current.id))
		c.outcomeKeys[key] = true
		c.reportBytes += outcomeBytes + outcomeActionBytes*distance
		model.Meter.Cost += outcomeActionCost * distance
		c.outcomes = append(c.outcomes, outcome{c.source.makeWitness(c.current.id, c.current.permutation), state.Summarize(), brokenChecks})
	}
}
