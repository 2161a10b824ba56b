package history

import (
	"math"
	"math/rand/v2"

	"txlab/engine/sim"
)

const (
	// SliceCost is about a millisecond, in the units of meter.Meter.
	SliceCost = 10_000
	// faultOdds is one in how many actions is a fault, while any is enabled.
	faultOdds = 6
)

// Scheduler picks each next action at random.
type Scheduler struct {
	random        *rand.Rand
	injectsFaults bool
	enabled       []sim.Action
}

// NewScheduler gives the same race for the same seed and trial, in every build.
func NewScheduler(seed, trial uint64, injectsFaults bool) *Scheduler {
	return &Scheduler{random: rand.New(rand.NewPCG(seed, trial)), injectsFaults: injectsFaults}
}

// pickAction is nil where the run must stop. The action is valid until the next call.
func (s *Scheduler) pickAction(state *sim.State, monitor *monitor, position int) *sim.Action {
	if monitor.isStuckAt(position) {
		return nil
	}
	s.enabled = state.AppendEnabledActions(s.enabled[:0])
	// The fault-free actions come first, and the manual ones last among those.
	faultFreeCount, firstFault := 0, 0
	for ; firstFault < len(s.enabled) && !s.enabled[firstFault].Kind.IsFault(); firstFault++ {
		if !s.enabled[firstFault].Kind.IsManual() {
			faultFreeCount++
		}
	}
	candidates := s.enabled[:faultFreeCount]
	if firstFault < len(s.enabled) && s.injectsFaults && s.random.IntN(faultOdds) == 0 {
		candidates = s.enabled[firstFault:]
	}
	if len(candidates) == 0 {
		return nil
	}
	if !state.HasEnded() && monitor.repeats.detect(state, position) {
		if monitor.probeLiveness(state, position); monitor.isStuckAt(position) {
			return nil
		}
	}
	return &candidates[s.random.IntN(len(candidates))]
}

// RunRandom takes up to maxActions random actions. It is over when the race has ended, is stuck or is too long.
func (r *Run) RunRandom(scheduler *Scheduler, maxActions int) (over bool) {
	return r.runRandom(scheduler, maxActions, math.MaxInt64)
}

// RunSlice takes random actions that cost SliceCost, however many that is.
func (r *Run) RunSlice(scheduler *Scheduler) (over bool) {
	return r.runRandom(scheduler, sim.MaxActions, r.model.Meter.Cost+SliceCost)
}

func (r *Run) runRandom(scheduler *Scheduler, maxActions int, maxCost int64) (over bool) {
	if !r.state.HasEnded() && !r.IsStuck() {
		r.Truncate()
	}
	for ; maxActions > 0 && r.model.Meter.Cost < maxCost; maxActions-- {
		if r.CheckLimits() != nil {
			return true
		}
		action := scheduler.pickAction(r.state, &r.monitor, r.position)
		if action == nil {
			return true
		}
		r.record(action)
	}
	return r.state.HasEnded() || r.IsStuck()
}
