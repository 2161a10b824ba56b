// Package explore checks every schedule of a lab. It searches states breadth first, so that each check gets a shortest
// counterexample, or is shown to hold, or is left unknown by a limit. It knows no kind of fault and no Redis command.
package explore

import (
	"cmp"

	"txlab/engine/client"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// The default limits of a search.
const (
	MaxMemory = 512 << 20
	// MaxCost is in the units of meter.Meter.
	MaxCost = 100_000_000
)

// liveHeapPercent is how much of the memory limit the search's own data may take. The garbage collector needs the rest.
const liveHeapPercent = 60

// refinementCostDivisor keeps a search that has a verdict from spending all of its limit on following loops further.
const refinementCostDivisor = 10

// Options have limits that may be left zero for the defaults.
type Options struct {
	Seed      uint64
	MaxMemory int64
	MaxCost   int64
	// Programs is as in sim.Options.
	Programs map[string]client.Program
}

// Search is a search in progress.
type Search struct {
	options Options
	// model replays schedules as a user would. The search itself runs on a clone.
	model   *sim.Model
	graph   *graph
	checker *checker
	// abandonedCost is that of the attempts before the current one.
	abandonedCost int64
	maxCost       int64
	done          bool
	limit         limit
	liveness      property.Liveness
	// completeReport is kept while the search is repeated only to refine it: to shorten a schedule, to follow loops further,
	// or to find bugs beyond a limit.
	completeReport *Report
	// These are for partial-order reduction.
	suspended            *suspendedAttempt
	hasTriedPartialOrder bool
	repeatAfterStates    int
	// These are for swaps.
	hasTriedSwaps bool
	minSwapStates int
	// finder is set once a limit has been reached.
	finder *bugFinder
	// counterexamples are the violations that have been written up, by check.
	counterexamples map[int]CheckReport
	// replays are the runs of the report that is being written, by schedule.
	replays map[string]*history.Run
}

type limit uint8

const (
	noLimit limit = iota
	memoryLimit
	costLimit
)

// Progress is how far a search has got.
type Progress struct {
	States int
	// Depth is the number of actions within which every schedule has been covered.
	Depth  int
	Broken int
}

// New prepares a search, which needs Close.
func New(l *lab.Lab, options Options) (*Search, error) {
	model, err := sim.Compile(l, sim.Options{Seed: options.Seed, Programs: options.Programs})
	if err != nil {
		return nil, err
	}
	options.MaxMemory, options.MaxCost = cmp.Or(options.MaxMemory, MaxMemory), cmp.Or(options.MaxCost, MaxCost)
	s := &Search{options: options, model: model}
	s.restart()
	return s, nil
}

// restart forgets everything but the cost so far.
func (s *Search) restart() {
	s.discardSuspended()
	*s = Search{
		options: s.options, model: s.model, graph: s.graph, abandonedCost: s.abandonedCost, maxCost: s.options.MaxCost,
		minSwapStates: minSwapStates, replays: map[string]*history.Run{},
	}
	s.beginAttempt(newReductions(s.model))
}

// Check runs a whole search.
func Check(l *lab.Lab, options Options) (Report, error) {
	s, err := New(l, options)
	if err != nil {
		return Report{}, err
	}
	defer s.Close()
	for !s.Advance(MaxCost) {
	}
	return s.Report(), nil
}

// Close frees the search's client executions.
func (s *Search) Close() {
	s.discardSuspended()
	s.graph.space.model.Close()
	s.model.Close()
}

func (s *Search) beginAttempt(r reductions) {
	if s.graph != nil {
		s.abandonedCost = s.Cost()
		s.graph.space.model.Close()
	}
	s.beginPass(newSpace(s.model, r))
}

func (s *Search) beginPass(space *space) {
	s.graph = newGraph(space)
	s.checker, s.counterexamples = newChecker(space, s.graph), map[int]CheckReport{}
}

// Cost is how much has been done, in the units of MaxCost.
func (s *Search) Cost() int64 { return s.abandonedCost + s.graph.space.model.Meter.Cost }

func (s *Search) estimateSize() int64 {
	return s.graph.estimateSize() + s.graph.space.estimateSize() + s.checker.estimateSize()
}

func (s *Search) isOutOfMemory(extraBytes int64) bool {
	return s.estimateSize()+extraBytes > s.options.MaxMemory/100*liveHeapPercent
}

// Advance spends about so much cost, and reports whether the search is over.
func (s *Search) Advance(cost int64) bool {
	for maxCost := s.Cost() + cost; !s.done && s.Cost() < maxCost; {
		switch g := s.graph; {
		case s.model.GetPythonFailure() != nil:
			s.done, s.limit = true, costLimit
			return true
		case s.finder != nil:
			s.advanceBugFinding()
		case g.space.unsound:
			s.hasTriedSwaps = false // other copies may now be candidates
			s.beginAttempt(g.space.findSoundReductions())
		case s.updatePartialOrder():
		case g.visitedCount > 0 && s.Cost() > s.maxCost && g.queuedCount+len(s.checker.images) > 0:
			s.finish(costLimit)
		case s.isOutOfMemory(0):
			s.finish(memoryLimit)
		case !s.updateSwaps():
			s.visitNext()
		}
		if s.done {
			s.verifyLoops()
		}
	}
	return s.done
}

func (s *Search) visitNext() {
	g := s.graph
	id, found := g.peek()
	if !found {
		if g.space.footprints == nil || !g.space.footprints.hasNewConflict {
			s.finish(noLimit)
		}
	} else if e := g.visit(id); e.isComplete && !e.isChoosing {
		s.checker.checkState(id, g.vectors.get(id), e.hasEnded, g.IsDeadlock(id))
	}
}

func (s *Search) finish(cause limit) {
	g, finishes := s.graph, s.model.FinishesIndex()
	s.done, s.limit, s.liveness = true, cause, g.AnalyzeLiveness(g.getDistance)
	if cause != noLimit && g.reducedCount > 0 {
		s.liveness = property.Liveness{} // a conflict that is still unknown may be the way out of a cycle
	}
	if s.checker.violations[finishes] = nil; s.liveness.Livelock.Found {
		s.checker.violations[finishes] = g.makeWitness(s.liveness.Livelock.State, nil)
	}
	delete(s.counterexamples, finishes)
	r := g.space.reductions
	switch {
	case cause == noLimit && g.reducedCount > 0 && s.liveness.HasLoop && !r.footprints.needsProviso:
		r.footprints.needsProviso, s.done = true, false
		s.beginPass(g.space)
		return
	case cause != noLimit && s.completeReport == nil:
		s.beginBugFinding()
		return
	case cause != noLimit || g.reducedCount > 0:
		return
	case g.canDeepen():
		r.recurrenceLevel++
		if s.maxCost = s.options.MaxCost; !s.liveness.UndecidedLoop.Found {
			s.maxCost /= refinementCostDivisor
		}
	case s.liveness.HasCycle && (g.hasMergedSteps || r.ignoreIdle || r.ignoreFreshConnections || r.guessDiskVersion):
		// These reductions blur where a cycle starts, so its shortest schedule is found without them.
		r.mergeSteps, r.ignoreIdle, r.ignoreFreshConnections, r.guessDiskVersion = false, false, false, false
	default:
		return
	}
	s.completeReport = new(s.buildReport())
	s.done, s.liveness = false, property.Liveness{}
	s.beginAttempt(r)
}

// Progress is cheap to ask for.
func (s *Search) Progress() Progress {
	progress := Progress{States: int(s.graph.paths.Len()), Depth: int(s.graph.depth)}
	if s.finder != nil {
		progress.States, progress.Depth = s.completeReport.States, s.finder.depth
	}
	for i, violation := range s.checker.violations {
		if violation != nil || s.completeReport != nil && s.completeReport.Checks[i].Verdict == property.Broken {
			progress.Broken++
		}
	}
	return progress
}
