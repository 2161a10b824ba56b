package explore

import (
	"math/rand/v2"
	"slices"

	"txlab/engine/sim"
)

const (
	// maxChangePoints bounds the changes of priority in a run. Runs take each number up to it in turn.
	maxChangePoints = 4
	// minRunLimit is the number of transitions after which the first run is given up.
	minRunLimit = 1000
)

// thread is what has a priority: a client, or a kind of action on a node.
type thread struct {
	kind    sim.Kind
	subject int
}

func findThread(a *sim.Action) thread {
	if a.Kind.HasClient() {
		return thread{subject: a.Client}
	}
	return thread{a.Kind, a.Server}
}

// prioritySampler is probabilistic concurrency testing (PCT): the thread with the highest random priority runs, and at a few
// random points it gets the lowest.
type prioritySampler struct {
	*stepper
	checker *checker
	random  *rand.Rand
	// runCount counts the runs that have ended, and runLength estimates their transitions.
	runCount, runLength, runLimit int
	startedCount                  int

	vector     []uint32
	schedule   []sim.Action
	priorities map[thread]int64
	// hashes are those of the run's states.
	hashes map[uint64]bool
	length int
}

func newPrioritySampler(s *space, seed uint64) *prioritySampler {
	p := &prioritySampler{
		stepper: newStepper(s, false), random: rand.New(rand.NewPCG(seed, 0)), runLength: s.width, runLimit: minRunLimit,
		priorities: map[thread]int64{}, hashes: map[uint64]bool{},
	}
	p.checker = newChecker(s, p)
	p.beginRun()
	return p
}

func (p *prioritySampler) beginRun() {
	p.vector, p.schedule, p.length = slices.Clone(p.initial), p.schedule[:0], 0
	p.startedCount++
	clear(p.priorities)
	clear(p.hashes)
}

func (p *prioritySampler) makeWitness(uint32, permutation) witness {
	schedule := slices.Clone(p.schedule)
	return func() []sim.Action { return schedule }
}

func (p *prioritySampler) getDistance(uint32) uint32 { return uint32(len(p.schedule)) }

// advance takes one transition.
func (p *prioritySampler) advance() {
	p.enter(p.vector, 0)
	hasEnded := p.view.HasEnded()
	if !p.view.IsChoosing() {
		p.checker.checkState(0, p.vector, hasEnded, !hasEnded && isDeadlock(p.actions))
	}
	p.model.Meter.Cost += p.drainCost() + int64(4+len(p.actions))
	action := p.pickAction()
	if action == nil {
		p.runCount, p.runLength = p.runCount+1, max(p.length, 1)
		p.beginRun()
		return
	}
	if p.length++; p.length > p.runLimit {
		p.runLimit = min(2*p.runLimit, sim.MaxActions/maxMergedSteps)
		p.beginRun()
		return
	}
	effects := p.computeSuccessors(p.vector, action)
	index := p.random.IntN(len(effects))
	for range effects[index].stepCount {
		p.schedule = append(p.schedule, *action)
	}
	p.schedule[len(p.schedule)-1].Choices = effects[index].choices
	copy(p.vector, p.getSuccessor(index))
	// A thread that spins must let the others run, and so must one that a fault has stalled.
	hash := hashVector(p.vector)
	if p.hashes[hash] || action.Kind.IsFault() || p.random.IntN(p.runLength) < p.startedCount%(maxChangePoints+1) {
		p.priorities[findThread(action)] = -int64(p.length)
	}
	p.hashes[hash] = true
}

// pickAction is nil at the end of a run. About two faults fall in a run, while the budgets last.
func (p *prioritySampler) pickAction() (picked *sim.Action) {
	faultFree := p.actions
	if index := slices.IndexFunc(p.actions, func(a sim.Action) bool { return a.Kind.IsFault() }); index >= 0 {
		if faultFree = p.actions[:index]; p.random.IntN(p.runLength+2) < 2 {
			return &p.actions[index+p.random.IntN(len(p.actions)-index)]
		}
	}
	var highest int64
	for i := range faultFree {
		owner := findThread(&faultFree[i])
		if p.priorities[owner] == 0 {
			p.priorities[owner] = 1 + p.random.Int64N(1<<62)
		}
		if priority := p.priorities[owner]; picked == nil || priority > highest || priority == highest && p.random.IntN(2) == 0 {
			picked, highest = &faultFree[i], priority
		}
	}
	return picked
}
