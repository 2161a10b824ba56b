package property

import (
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// maxSerialStates bounds the states of the serial orders, and maxExpiries the deadlines that are let pass after one has ended.
const maxSerialStates, maxExpiries = 200_000, 100

// serialOutcomes is what running the clients one at a time can give, with no fault: all of them, or only some.
type serialOutcomes struct {
	// tracked is what the states were told apart by.
	tracked server.Dependency
	byData  map[xxh3.Uint128][]resultCounts
	// complete has those in which every client ran, in the order that they were found.
	complete    []serialOutcome
	isTruncated bool
}

type serialOutcome struct {
	data    xxh3.Uint128
	results resultCounts
	summary string
}

// resultCounts counts the clients of each block that returned each value. It leaves out aborted ones.
type resultCounts map[blockResult]int

type blockResult struct{ block, result string }

func countResults(s *sim.State) resultCounts {
	counts := resultCounts{}
	for i, c := range s.Model().Clients {
		if s.Status(i) == sim.Done && !s.IsAborted(i) {
			counts[blockResult{c.Block.Name, s.ClientState(i).Result.String()}]++
		}
	}
	return counts
}

func hashData(s *sim.State) xxh3.Uint128 {
	b := s.AppendData(nil)
	s.Model().Meter.ChargeBytes(len(b))
	return xxh3.Hash128(b)
}

// evaluateSerializable takes a client that crashed or raised to have run either whole, with any result, or not at all.
func evaluateSerializable(s *sim.State) Result {
	serial, results := getSerialOutcomes(s.Model()), countResults(s)
	interrupted := map[string]int{}
	for _, group := range s.CollectResults() {
		if count := group.CrashedCount + group.FailedCount; count > 0 {
			interrupted[group.Name] = count
		}
	}
	isSerial := func(s *sim.State) bool {
		return slices.ContainsFunc(serial.byData[hashData(s)], func(candidate resultCounts) bool { return candidate.covers(results, interrupted) })
	}
	// What an interrupted client leaves to expire, such as its lock, is no part of the outcome.
	switch {
	case isSerial(s) || len(interrupted) > 0 && slices.ContainsFunc(listExpiredStates(s), isSerial):
		return Result{Verdict: Holds}
	case serial.isTruncated:
		return Result{Unknown, message.Format("property.serialLimit", "count", maxSerialStates, "outcome", s.Summarize())}
	case len(serial.complete) == 0:
		return Result{Broken, message.Format("property.noSerialOutcome", "outcome", s.Summarize())}
	}
	data := hashData(s)
	nearest := slices.MinFunc(serial.complete, func(a, b serialOutcome) int {
		return a.measureDistance(data, results) - b.measureDistance(data, results)
	})
	return Result{Broken, message.Format("property.notSerializable", "outcome", s.Summarize(), "nearest", nearest.summary)}
}

// covers reports whether c has the results, and at most extra[block] others for each block.
func (c resultCounts) covers(results resultCounts, extra map[string]int) bool {
	for key, count := range results {
		if c[key] < count {
			return false
		}
	}
	surplus := map[string]int{}
	for key, count := range c {
		if surplus[key.block] += count - results[key]; surplus[key.block] > extra[key.block] {
			return false
		}
	}
	return true
}

// measureDistance counts the results that differ, and half as much for the data.
func (o *serialOutcome) measureDistance(data xxh3.Uint128, results resultCounts) (distance int) {
	for key, count := range results {
		distance += 2 * max(0, count-o.results[key])
	}
	if data != o.data {
		distance++
	}
	return distance
}

// listExpiredStates has the state after each deadline that is left once the race has ended.
func listExpiredStates(s *sim.State) (states []*sim.State) {
	for range maxExpiries {
		if _, hasDeadline := s.NextDeadline(); !hasDeadline {
			break
		}
		s = s.Clone()
		s.Apply(&sim.Action{Kind: sim.Tick})
		states = append(states, s)
	}
	return states
}

func getSerialOutcomes(m *sim.Model) *serialOutcomes {
	for {
		tracked := m.Dependencies & sim.TrackableDependencies
		if serial, _ := m.SerialOutcomes.(*serialOutcomes); serial != nil && serial.tracked == tracked {
			return serial
		}
		m.SerialOutcomes = exploreSerialOrders(m, tracked)
	}
}

// exploreSerialOrders visits every fault-free state in which at most one client has started and not ended.
func exploreSerialOrders(m *sim.Model, tracked server.Dependency) *serialOutcomes {
	serial := &serialOutcomes{tracked: tracked, byData: map[xxh3.Uint128][]resultCounts{}}
	visited := map[xxh3.Uint128]bool{}
	for queue := []*sim.State{m.InitialStateForSearch()}; len(queue) > 0; queue[0], queue = nil, queue[1:] {
		if len(visited) > maxSerialStates || m.Dependencies&sim.TrackableDependencies != tracked {
			serial.isTruncated = true
			break
		}
		for _, action := range serial.visit(queue[0]) {
			for _, next := range queue[0].ListSuccessors(action) {
				m.Meter.Cost += meter.StateCost + next.State.DrainScriptCost()
				if key := next.State.Fingerprint(tracked); !visited[key] {
					visited[key], queue = true, append(queue, next.State)
				}
			}
		}
	}
	return serial
}

// visit records a state that is between two clients, and lists the actions that keep the order serial.
func (serial *serialOutcomes) visit(s *sim.State) []sim.Action {
	running := -1
	for i := range s.Model().Clients {
		if !s.IsUnstarted(i) && !s.Status(i).HasEnded() {
			running = i
		}
	}
	enabled := s.AppendEnabledActions(nil)
	// No replica lags in a serial order, so a stale read is not serializable.
	if index := slices.IndexFunc(enabled, func(a sim.Action) bool { return a.Kind.Has(sim.Replicates) }); index >= 0 {
		return enabled[index : index+1]
	}
	if running < 0 {
		serial.record(s)
	}
	return slices.DeleteFunc(enabled, func(a sim.Action) bool {
		switch {
		case a.Kind.IsFault():
			return true
		case !a.Kind.Has(sim.SendsCommand):
			return false
		case running >= 0:
			return a.Client != running
		default:
			// Of the symmetric copies that are in one state, only the first need go next.
			return a.Client > 0 && s.IsUnstarted(a.Client-1) && s.Status(a.Client-1) == sim.Ready && s.ClientState(a.Client-1) == s.ClientState(a.Client)
		}
	})
}

func (serial *serialOutcomes) record(s *sim.State) {
	results, states := countResults(s), []*sim.State{s}
	if s.HasEnded() {
		states = append(states, listExpiredStates(s)...)
	}
	for _, state := range states {
		data := hashData(state)
		if !slices.ContainsFunc(serial.byData[data], func(known resultCounts) bool { return maps.Equal(known, results) }) {
			serial.byData[data] = append(serial.byData[data], results)
		}
	}
	if s.HasEnded() {
		serial.complete = append(serial.complete, serialOutcome{hashData(s), results, s.Summarize()})
	}
}
