package history

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/meter"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// maxCachedBytes is how many bytes of client states a sampler keeps for its next trials to reuse.
const maxCachedBytes = 64 << 20

// Sampler runs a race many times under the random scheduler, and counts how each ended.
type Sampler struct {
	// IsLive runs the clients anew for each trial, for programs that cannot be replayed.
	IsLive bool

	model                      *sim.Model
	seed                       uint64
	trialCount, completedCount int
	buckets                    []Bucket
	bucketIndexes              map[bucketKey]int

	// The current trial.
	state     *sim.State
	scheduler *Scheduler
	monitor   monitor
	position  int
}

// Bucket is the trials with one outcome and one set of verdicts.
type Bucket struct {
	Summary string `json:"summary"`
	Count   int    `json:"count"`
	// Trial, with the sampler's seed, makes a Scheduler that runs one such race.
	Trial uint64 `json:"trial"`
	// Broken and Unknown name the checks that did not hold.
	Broken  []string `json:"broken,omitempty"`
	Unknown []string `json:"unknown,omitempty"`
}

type bucketKey struct {
	outcome  xxh3.Uint128
	verdicts string
}

// NewSampler needs Close.
func NewSampler(model *sim.Model, seed uint64, trialCount int) *Sampler {
	return &Sampler{model: model.CloneForSearch(client.CacheOptions{}), seed: seed, trialCount: trialCount, bucketIndexes: map[bucketKey]int{}}
}

// Close frees the sampler's client executions.
func (s *Sampler) Close() { s.model.Close() }

// CompletedCount is how many trials have been counted.
func (s *Sampler) CompletedCount() int { return s.completedCount }

// Advance takes about actionCount actions, counting a costly one as several, and reports whether all the trials are done.
func (s *Sampler) Advance(actionCount int) bool {
	for ; actionCount > 0 && s.completedCount < s.trialCount; actionCount-- {
		if s.state == nil {
			s.beginTrial()
		}
		action := s.scheduler.pickAction(s.state, &s.monitor, s.position)
		if action == nil || checkLimits(s.position, s.model.Meter.Bytes) != nil {
			s.endTrial()
			continue
		}
		costBefore := s.model.Meter.Cost
		s.state.Apply(action)
		s.position++
		s.monitor.observe(s.state, action.Kind, s.position)
		actionCount -= int((s.model.Meter.Cost - costBefore + s.state.DrainScriptCost()) / meter.CommandCost)
	}
	return s.completedCount == s.trialCount
}

func (s *Sampler) beginTrial() {
	if s.IsLive || s.model.Meter.Bytes > maxCachedBytes {
		s.model.Close()
		s.model = s.model.CloneForSearch(client.CacheOptions{})
	}
	s.state, s.position = s.model.InitialState(), 0
	s.scheduler = NewScheduler(s.seed, uint64(s.completedCount), true)
	s.monitor = newMonitor(s.state)
}

func (s *Sampler) endTrial() {
	bucket, key := Bucket{Trial: uint64(s.completedCount)}, bucketKey{outcome: s.state.OutcomeKey()}
	for _, result := range s.monitor.listResults(s.position) {
		key.verdicts += string(result.Verdict)
		if result.Verdict == property.Broken {
			bucket.Broken = append(bucket.Broken, result.Name)
		} else if result.Verdict == property.Unknown || result.Verdict == property.Pending && result.Kind == sim.Finishes {
			bucket.Unknown = append(bucket.Unknown, result.Name)
		}
	}
	index, known := s.bucketIndexes[key]
	if !known {
		index, bucket.Summary = len(s.buckets), s.state.Summarize()
		s.bucketIndexes[key], s.buckets = index, append(s.buckets, bucket)
	}
	s.buckets[index].Count++
	s.completedCount++
	s.state = nil
}

// Buckets lists the buckets so far, the most frequent first.
func (s *Sampler) Buckets() []Bucket {
	return slices.SortedStableFunc(slices.Values(s.buckets), func(a, b Bucket) int { return cmp.Compare(b.Count, a.Count) })
}
