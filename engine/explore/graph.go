package explore

import (
	"txlab/engine/property"
	"txlab/engine/sim"
)

// graph is the states found so far, visited in order of their distance from the start, in actions.
type graph struct {
	property.Graph
	stateTable
	// queues is a ring of the states that wait at each of the next distances.
	queues      [maxMergedSteps + 1][]uint32
	queuedCount int
	// depth is the distance being visited, and queueIndex the next index in its queue.
	depth          uint32
	queueIndex     int
	hasMergedSteps bool
	// reducedCount is how many of the visited states had only a stubborn set expanded.
	visitedCount, reducedCount int

	recurrences recurrenceCounter
	batch       batch
}

func newGraph(s *space) *graph {
	g := &graph{stateTable: newStateTable(s), recurrences: newRecurrenceCounter(s.width), batch: newBatch(s)}
	g.registerState(s.initial)
	g.enqueue(0, 0)
	return g
}

func (g *graph) estimateSize() int64 {
	return g.EstimateSize() + g.stateTable.estimateSize() + g.recurrences.estimateSize() + 8*int64(g.queuedCount)
}

func (g *graph) registerState(vector []uint32) {
	if g.AddState(); g.space.boundsRecurrences {
		g.recurrences.add(g.space, vector)
	}
}

func (g *graph) getQueue(distance uint32) []uint32 { return g.queues[distance%uint32(len(g.queues))] }

func (g *graph) enqueue(id, distance uint32) {
	g.queues[distance%uint32(len(g.queues))] = append(g.getQueue(distance), id)
	g.queuedCount++
}

// peek is the nearest state that has not been visited.
func (g *graph) peek() (id uint32, found bool) {
	for g.queuedCount > 0 {
		if queue := g.getQueue(g.depth); g.queueIndex == len(queue) {
			g.queues[g.depth%uint32(len(g.queues))], g.queueIndex = nil, 0
			g.depth++
		} else if id = queue[g.queueIndex]; !g.IsVisited(id) {
			return id, true
		} else {
			g.queueIndex++
			g.queuedCount--
		}
	}
	return 0, false
}

// visit follows the actions from the state that peek gave. Unless the expansion is complete, the state stays unvisited.
func (g *graph) visit(id uint32) expansion {
	s, x, vector := g.space, g.expander, g.vectors.get(id)
	clients, ancestor, recurs := allClients, recurrence{}, false
	if s.boundsRecurrences {
		if ancestor, recurs = g.findRecurrence(id); recurs {
			clients = 0
		}
	}
	var e expansion
	if early := g.findEarlyExpansion(); early != nil && !recurs {
		e, x = early.expansion, early.owner
	} else {
		x.reset()
		e = x.expand(vector, g.depth, clients)
	}
	if s.model.Meter.Cost += e.cost; !e.isComplete {
		return e
	}
	if g.Visit(id, e.hasEnded, e.isTimed); recurs {
		g.AddRecurrence(id, ancestor.id, ancestor.isExact)
		return e
	}
	g.visitedCount++
	// The cycle proviso: a reduced state needs a successor that has yet to be visited, so that no client is ignored for ever.
	if hasOpenSuccessor := g.addTransitions(id, x, &e); e.clients != allClients && (hasOpenSuccessor || !s.footprints.needsProviso) {
		g.reducedCount++
	} else if e.clients != allClients {
		g.expander.reset()
		rest := g.expander.expand(vector, g.depth, ^e.clients)
		s.model.Meter.Cost += rest.cost
		g.addTransitions(id, g.expander, &rest)
	}
	return e
}

// addTransitions reports whether a fault-free command leads to a state that has not been visited.
func (g *graph) addTransitions(id uint32, x *expander, e *expansion) (hasOpenSuccessor bool) {
	g.vectors.prefetch(x.transitions[e.first:e.end], &g.expander.prefetchSum)
	for i := e.first; i < e.end; i++ {
		t := &x.transitions[i]
		target, isNew := t.target-1, false
		if t.target == 0 {
			target, isNew = g.addState(x.getVector(i), t.hash)
		}
		if isNew {
			g.registerState(x.getVector(i))
		}
		g.hasMergedSteps = g.hasMergedSteps || t.stepCount > 1
		if distance := g.depth + uint32(t.stepCount); isNew || g.hasMergedSteps && distance < g.getDistance(target) {
			g.setLink(target, id, distance, t)
			g.enqueue(target, distance)
		}
		g.AddTransition(id, target, t.kind)
		hasOpenSuccessor = hasOpenSuccessor || e.clients != allClients && t.kind == sim.Send && !g.IsVisited(target)
	}
	return hasOpenSuccessor
}
