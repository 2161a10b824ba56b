package grade

import (
	"context"
	"slices"
	"sync"

	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// A search's limits are counted and not timed, so a mark is the same on every machine.
const (
	// baseCost is what any search may cost.
	baseCost = explore.MaxCost / 20
	// costHeadroom is how many times the cost of the key's own programs a search may cost, when that is more.
	costHeadroom = 10
	// asymmetryHeadroom multiplies that for programs that lose the symmetry reduction which the key's programs get.
	asymmetryHeadroom = 10
	// pythonCost is what a search may cost at least if it runs Python, where each loop takes a thousand iterations to test.
	pythonCost = 5 * baseCost
	// baseMemory is the memory limit at baseCost. It grows in proportion to the cost, up to explore.MaxMemory.
	baseMemory = 128 << 20
	// feedbackCost is how long a search continues, for the sake of feedback, when it can no longer earn points.
	feedbackCost = baseCost / 5

	sliceCost = 20_000
)

// scenario is a key's lab or one of its variants.
type scenario struct {
	key *answerKey
	lab *lab.Lab
	// reference is the search of the key's own programs.
	reference memo[struct{}, searchResult]
	searches  memo[answersKey, searchResult]
}

type searchResult struct {
	checks     []explore.CheckReport
	cost       int64
	isComplete bool
	// hasReadIdentity says that the copies of a Python client have told themselves apart.
	hasReadIdentity  bool
	hasTokenSymmetry bool
	err              error
}

// memo computes the value for each key once, even when several goroutines ask for it at the same time.
type memo[K comparable, V any] struct{ entries sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	entry, _ := m.entries.LoadOrStore(key, sync.OnceValue(compute))
	return entry.(func() V)()
}

type searcher struct {
	Options
	// largeSearchMutex lets one search at a time have more than baseMemory.
	largeSearchMutex sync.Mutex
}

func newSearcher(options Options) *searcher {
	options.Effort = max(options.Effort, 1)
	return &searcher{Options: options}
}

// searchAnswers searches identical answers once. It measures the key's own cost only when baseCost is not enough.
func (s *searcher) searchAnswers(ctx context.Context, sc *scenario, a answers) searchResult {
	return sc.searches.get(a.computeKey(), func() searchResult {
		merged := a.mergeInto(sc.lab)
		result := s.search(ctx, merged, sc.key.Seed, baseCost, isHopeless)
		if result.err != nil || result.isComplete || hasBrokenGate(result.checks) {
			return result
		}
		limit := int64(baseCost)
		reference := s.searchReference(ctx, sc)
		if reference.isComplete || hasSolution(sc.lab) {
			limit = costHeadroom * reference.cost
		}
		isKeySymmetric := reference.hasTokenSymmetry || !breaksSymmetry(sc.lab.WithSolutions())
		if (result.hasReadIdentity || breaksSymmetry(merged)) && isKeySymmetric && limit != baseCost {
			limit *= asymmetryHeadroom
		}
		if slices.ContainsFunc(merged.BlocksOfKind(lab.Client), func(b lab.Block) bool { return b.Language == lab.Python }) {
			limit = max(limit, pythonCost)
		}
		if limit = s.Effort * min(max(limit, baseCost), explore.MaxCost); limit > baseCost {
			return s.search(ctx, merged, sc.key.Seed, limit, isHopeless)
		}
		return result
	})
}

// searchReference searches the key's solution, or else its programs as given, which may well be endless.
func (s *searcher) searchReference(ctx context.Context, sc *scenario) searchResult {
	return sc.reference.get(struct{}{}, func() searchResult {
		limit := int64(2 * baseCost)
		if hasSolution(sc.lab) {
			limit = explore.MaxCost
		}
		return s.search(ctx, sc.lab.WithSolutions(), sc.key.Seed, s.Effort*limit, nil)
	})
}

// search ends early when shouldStop, which is asked only after a violation, returns true.
func (s *searcher) search(ctx context.Context, l *lab.Lab, seed uint64, maxCost int64, shouldStop func(*explore.Search) bool) searchResult {
	if maxCost > baseCost {
		s.largeSearchMutex.Lock()
		defer s.largeSearchMutex.Unlock()
	}
	maxMemory := int64(explore.MaxMemory)
	if maxCost < explore.MaxMemory/baseMemory*baseCost {
		maxMemory = baseMemory * max(maxCost, baseCost) / baseCost
	}
	search, err := explore.New(l, explore.Options{Seed: seed, MaxCost: maxCost, MaxMemory: maxMemory})
	if err != nil {
		return searchResult{err: err}
	}
	defer search.Close()
	for isDone := false; !isDone; {
		isDone = search.Advance(sliceCost) || shouldStop != nil && search.Progress().Broken > 0 && shouldStop(search)
		if s.Yield != nil {
			s.Yield()
		}
		if err := ctx.Err(); err != nil {
			return searchResult{err: err}
		}
	}
	report := search.Report()
	return searchResult{checks: report.Checks, cost: search.Cost(), hasTokenSymmetry: search.HasTokenSymmetry(), isComplete: report.Limit == "", hasReadIdentity: search.HasReadIdentity()}
}

func isHopeless(search *explore.Search) bool {
	return search.Cost() > feedbackCost && hasBrokenGate(search.Report().Checks)
}

func hasBrokenGate(checks []explore.CheckReport) bool {
	return slices.ContainsFunc(checks, func(c explore.CheckReport) bool {
		return c.Verdict == property.Broken && (c.Kind == sim.NoErrors || c.Kind == sim.Finishes)
	})
}

func (r searchResult) findFailure() (failure explore.CheckReport, found bool) {
	for _, verdict := range []property.Verdict{property.Broken, property.Unknown} {
		if i := slices.IndexFunc(r.checks, func(c explore.CheckReport) bool { return c.Verdict == verdict }); i >= 0 {
			return r.checks[i], true
		}
	}
	return failure, false
}

func hasSolution(l *lab.Lab) bool { return len(l.BlocksOfKind(lab.Solution)) > 0 }
