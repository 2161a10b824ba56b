package explore

import (
	"slices"

	"txlab/engine/sim"
)

// preemptionSearch covers the schedules with no preemption, then those with one, and so on. A preemption is an action of
// anything else while the client that acted last could send a command.
type preemptionSearch struct {
	stateTable
	checker *checker
	// stack has what is left of the current bound, and preempted the states from which the next one starts.
	stack     []scheduledState
	preempted []uint32
	visited   uint64Map
	// coveredCount is the number of bounds that are complete.
	coveredCount int
}

type scheduledState struct {
	id uint32
	// running is one more than the local component of the client that must act next, or 0 if anything may.
	running uint32
}

func newPreemptionSearch(s *space) *preemptionSearch {
	p := &preemptionSearch{stateTable: newStateTable(s), visited: newUint64Map()}
	p.checker = newChecker(s, p)
	p.push(scheduledState{})
	return p
}

func (p *preemptionSearch) estimateSize() int64 {
	return p.stateTable.estimateSize() + p.visited.estimateSize() + int64(8*cap(p.stack)+4*cap(p.preempted))
}

func (p *preemptionSearch) push(state scheduledState) {
	key := uint64(state.id)<<32 | uint64(state.running)
	if _, known := p.visited.get(key); !known {
		p.visited.put(key, 0)
		p.stack = append(p.stack, state)
	}
}

// advance visits one state, and reports whether any is left.
func (p *preemptionSearch) advance() bool {
	if len(p.stack) == 0 {
		for _, id := range p.preempted {
			p.push(scheduledState{id: id})
		}
		p.preempted = p.preempted[:0]
		p.coveredCount++
		return len(p.stack) > 0
	}
	state := p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]
	x, vector, clients := p.expander, p.vectors.get(state.id), allClients
	if state.running != 0 {
		p.preempted = append(p.preempted, state.id)
		clients = 1 << slices.Index(vector[firstLocal:], state.running-1)
	}
	x.reset()
	e := x.expand(vector, p.getDistance(state.id), clients)
	if p.space.model.Meter.Cost += e.cost + int64(e.end); !e.isChoosing {
		p.checker.checkState(state.id, vector, e.hasEnded, !e.hasEnded && isDeadlock(x.actions))
	}
	for i := e.end - 1; i >= 0; i-- {
		t := &x.transitions[i]
		target, isNew := p.addState(x.getVector(i), t.hash)
		if isNew {
			p.setLink(target, state.id, p.getDistance(state.id)+uint32(t.stepCount), t)
		}
		if t.kind.Has(sim.SendsCommand) && p.space.locals[t.subjectID].IsReady() {
			p.push(scheduledState{target, t.subjectID + 1})
		} else {
			p.push(scheduledState{id: target})
		}
	}
	return true
}

// isDeadlock takes the enabled actions of a state that has not ended, in which the faults are last.
func isDeadlock(enabled []sim.Action) bool { return len(enabled) == 0 || enabled[0].Kind.IsFault() }
