package property

import (
	"txlab/engine/chunked"
	"txlab/engine/sim"
)

// Graph is the fault-free transitions among numbered states, from which liveness is decided.
// The end is reachable from every state just when no terminal strongly connected component (SCC) lacks it.
type Graph struct {
	nodes chunked.Slice[node]
	// edges holds each node's targets together.
	edges     chunked.Slice[uint32]
	hasStalls bool
}

type node struct {
	firstEdge uint32
	edgeCount uint16
	flags     nodeFlags
}

type nodeFlags uint8

const (
	visited nodeFlags = 1 << iota
	ended
	hasDeadline
	movesClock
	// approximate marks a state whose transition stands for a repetition that might have gone otherwise.
	approximate
	// canEnd is set by the analysis, where an end or an unvisited state is reachable.
	canEnd
)

// endsStallEdge marks an edge on which a stalled client resumes.
const endsStallEdge = 1 << 31

// AddState gives the next number to an unvisited state.
func (g *Graph) AddState() { g.nodes.Append(node{}) }

// IsVisited reports whether Visit has been called for a state.
func (g *Graph) IsVisited(id uint32) bool { return g.nodes.At(id).flags&visited != 0 }

// Visit starts the transitions of a state, which AddTransition then lists. isTimed says that it has a deadline.
func (g *Graph) Visit(id uint32, hasEnded, isTimed bool) {
	n := g.nodes.At(id)
	n.flags, n.firstEdge = visited, g.edges.Len()
	if hasEnded {
		n.flags |= ended
	} else if isTimed {
		n.flags |= hasDeadline
	}
}

// AddTransition adds a transition from the state that was visited last. A fault is ignored.
func (g *Graph) AddTransition(from, to uint32, kind sim.Kind) {
	if kind.IsFault() {
		return
	}
	n := g.nodes.At(from)
	if kind.Has(sim.MovesClock) {
		n.flags |= movesClock
	}
	if kind.Has(sim.EndsStall) {
		to, g.hasStalls = to|endsStallEdge, true
	}
	g.edges.Append(to)
	n.edgeCount++
}

// AddRecurrence closes a cycle, in place of the transitions of the state that was visited last. Unless isExact, a terminal SCC
// that contains it is no proof of a livelock.
func (g *Graph) AddRecurrence(from, ancestor uint32, isExact bool) {
	if g.AddTransition(from, ancestor, sim.Send); !isExact {
		g.nodes.At(from).flags |= approximate
	}
}

// IsDeadlock reports whether a visited state has not ended, and has no transition.
func (g *Graph) IsDeadlock(id uint32) bool {
	n := g.nodes.At(id)
	return n.flags&ended == 0 && n.edgeCount == 0
}

// EstimateSize is the graph's memory in bytes.
func (g *Graph) EstimateSize() int64 {
	return 8*int64(g.nodes.Len()) + 4*int64(g.edges.Len())
}
