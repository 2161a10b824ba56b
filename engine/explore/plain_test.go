package explore

import (
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// The plain search is the reference for the real one. It runs every action in every state on whole simStates, and
// shares none of the real one's code.

// mergeLevel is how the plain search knows a state again. Each level trusts more, and can finish more labs.
type mergeLevel int

const (
	never       mergeLevel = iota // every schedule is followed to its end
	byHistory                     // a program is known by the replies that it has had
	byLiveState                   // a program is known by its variables, and time is relative, so loops close
)

type plainState struct {
	distance int
	// next has the fault-free successors, and nextWithoutResume those in which no stall ends.
	next, nextWithoutResume           []int
	hasEnded, movesClock, hasDeadline bool
}

// summary is what two searches must agree on. A broken check has its shortest length.
type summary struct {
	verdicts []property.Verdict
	lengths  []int
	outcomes map[xxh3.Uint128]bool
}

type plainSearch struct {
	summary
	model   *sim.Model
	level   mergeLevel
	tracked server.Dependency
	states  []*plainState
	// kindCounts has how many transitions of each kind were taken.
	kindCounts map[sim.Kind]int
}

func runPlainSearch(model *sim.Model, level mergeLevel, maxStates int) (_ *plainSearch, complete bool) {
	model = model.CloneForSearch(client.CacheOptions{ByHistory: level != byLiveState})
	defer model.Close()
	for {
		dependencies := model.Dependencies & sim.TrackableDependencies
		search := &plainSearch{model: model, level: level, tracked: dependencies, kindCounts: map[sim.Kind]int{}}
		if level != byLiveState || dependencies&server.Statistics != 0 {
			search.tracked |= server.Clock
		}
		if complete := search.explore(maxStates); model.Dependencies&sim.TrackableDependencies == dependencies {
			if complete {
				search.decideLiveness()
			}
			return search, complete
		}
	}
}

// getExpected allows for a deadlock that follows a refused command, which proves nothing.
func (p *plainSearch) getExpected(actual summary) summary {
	expected, finishes := summary{slices.Clone(p.verdicts), slices.Clone(p.lengths), p.outcomes}, p.model.FinishesIndex()
	if p.model.Refusal != "" && actual.verdicts[finishes] == property.Unknown {
		expected.verdicts[finishes], expected.lengths[finishes] = property.Unknown, 0
	}
	return expected
}

func (p *plainSearch) explore(maxStates int) (complete bool) {
	checkCount := len(p.model.Checks)
	p.summary = summary{slices.Repeat([]property.Verdict{property.Holds}, checkCount), make([]int, checkCount), map[xxh3.Uint128]bool{}}
	queue := []*sim.State{p.model.InitialStateForSearch()}
	p.states = []*plainState{{}}
	ids := map[xxh3.Uint128]int{queue[0].Fingerprint(p.tracked): 0}
	for id := 0; id < len(queue); id++ {
		if len(queue) > maxStates {
			return false
		}
		state, node := queue[id], p.states[id]
		queue[id] = nil
		p.evaluateChecks(state, node)
		for _, action := range state.AppendEnabledActions(nil) {
			for _, successor := range state.ListSuccessors(action) {
				successor.State.DrainDependencies()
				target, known := len(queue), false
				if p.level != never {
					key := successor.State.Fingerprint(p.tracked)
					if _, known = ids[key]; !known {
						ids[key] = target
					}
					target = ids[key]
				}
				if !known {
					queue, p.states = append(queue, successor.State), append(p.states, &plainState{distance: node.distance + 1})
				}
				p.addEdge(node, action.Kind, target)
			}
		}
	}
	return true
}

func (p *plainSearch) evaluateChecks(state *sim.State, node *plainState) {
	_, node.hasDeadline = state.NextDeadline()
	if state.SchedulerView().IsChoosing() {
		return
	}
	for i := range p.model.Checks {
		if p.verdicts[i] != property.Broken && property.Evaluate(state, &p.model.Checks[i]).Verdict == property.Broken {
			p.verdicts[i], p.lengths[i] = property.Broken, node.distance
		}
	}
	state.DrainDependencies()
	if node.hasEnded = state.HasEnded(); node.hasEnded {
		p.outcomes[state.OutcomeKey()] = true
	}
}

func (p *plainSearch) addEdge(from *plainState, kind sim.Kind, target int) {
	p.kindCounts[kind]++
	from.movesClock = from.movesClock || kind == sim.Tick || kind == sim.Advance
	if !kind.IsFault() {
		from.next = append(from.next, target)
	}
	if !kind.IsFault() && kind != sim.Resume {
		from.nextWithoutResume = append(from.nextWithoutResume, target)
	}
}

func (p *plainSearch) decideLiveness() {
	livelockDistance, hasZenoCycle := findPlainTerminalSCCs(p.states, func(s *plainState) []int { return s.next })
	_, hasZenoCycleInStall := findPlainTerminalSCCs(p.states, func(s *plainState) []int { return s.nextWithoutResume })
	if finishes := p.model.FinishesIndex(); livelockDistance >= 0 {
		p.verdicts[finishes], p.lengths[finishes] = property.Broken, livelockDistance
	}
	for i, verdict := range p.verdicts {
		neverRan := p.model.Checks[i].Kind == sim.Postcondition && len(p.outcomes) == 0
		if verdict == property.Holds && (hasZenoCycle || hasZenoCycleInStall || neverRan || p.model.Refusal != "") {
			p.verdicts[i] = property.Unknown
		}
	}
}

// findPlainTerminalSCCs finds the nearest state that is no end, and that everything it leads to leads back to.
func findPlainTerminalSCCs(states []*plainState, getNext func(*plainState) []int) (livelockDistance int, hasZenoCycle bool) {
	predecessors := make([][]int, len(states))
	var ends []int
	for id, state := range states {
		for _, target := range getNext(state) {
			predecessors[target] = append(predecessors[target], id)
		}
		if state.hasEnded {
			ends = append(ends, id)
		}
	}
	canEnd := findReachable(ends, func(id int) []int { return predecessors[id] })
	livelockDistance = -1
	for id, state := range states {
		if canEnd[id] {
			continue
		}
		forward := findReachable([]int{id}, func(id int) []int { return getNext(states[id]) })
		backward := findReachable([]int{id}, func(id int) []int {
			return slices.DeleteFunc(slices.Clone(predecessors[id]), func(from int) bool { return !forward[from] })
		})
		if len(backward) < len(forward) {
			continue
		}
		movesClock, hasDeadline := false, false
		for member := range forward {
			movesClock, hasDeadline = movesClock || states[member].movesClock, hasDeadline || states[member].hasDeadline
		}
		if hasDeadline && !movesClock && len(getNext(state)) > 0 {
			hasZenoCycle = true
		} else if livelockDistance < 0 {
			livelockDistance = state.distance
		}
	}
	return livelockDistance, hasZenoCycle
}

func findReachable(stack []int, getNext func(int) []int) map[int]bool {
	reached := map[int]bool{}
	for len(stack) > 0 {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !reached[id] {
			reached[id] = true
			stack = append(stack, getNext(id)...)
		}
	}
	return reached
}
