package property

// findTerminalSCCs ignores the edges that have one of the skippedEdges bits.
func (g *Graph) findTerminalSCCs(skippedEdges uint32, getDistance func(uint32) uint32) Liveness {
	g.markCanEnd(skippedEdges)
	finder := sccFinder{Graph: g, skippedEdges: skippedEdges, getDistance: getDistance}
	for id := range g.nodes.Len() {
		if g.nodes.At(id).flags&canEnd == 0 && (finder.indexes == nil || finder.indexes[id] == 0) {
			finder.searchFrom(id)
		}
	}
	return finder.Liveness
}

// markCanEnd decides most states in a few cheap sweeps, since most edges lead away from the start.
func (g *Graph) markCanEnd(skippedEdges uint32) {
	const maxSweeps = 8
	undecided := uint32(0)
	for id := range g.nodes.Len() {
		n := g.nodes.At(id)
		if n.flags &^= canEnd; n.flags&visited == 0 || n.flags&ended != 0 {
			n.flags |= canEnd
		} else {
			undecided++
		}
	}
	for i := 0; i < maxSweeps && undecided > 0; i++ {
		marked := g.sweep(skippedEdges)
		if undecided -= marked; marked == 0 {
			break
		}
	}
}

// sweep marks each state that leads to a marked one, the farthest first, and counts them.
func (g *Graph) sweep(skippedEdges uint32) (marked uint32) {
	for i := g.nodes.Len(); i > 0; i-- {
		n := g.nodes.At(i - 1)
		for e := n.firstEdge; n.flags&canEnd == 0 && e < n.firstEdge+uint32(n.edgeCount); e++ {
			if edge := *g.edges.At(e); edge&skippedEdges == 0 && g.nodes.At(edge&^endsStallEdge).flags&canEnd != 0 {
				n.flags |= canEnd
				marked++
			}
		}
	}
	return marked
}

// sccFinder is Tarjan's algorithm, without recursion.
type sccFinder struct {
	*Graph
	Liveness
	skippedEdges uint32
	getDistance  func(uint32) uint32
	// indexes are 0 before a state is seen, and completed once its component is.
	indexes   []uint32
	lastIndex uint32
	stack     []uint32
}

const completed = ^uint32(0)

type sccFrame struct {
	state, lowLink uint32
	nextEdge       uint16
	// hasExit says that something in its component, seen from here, leads out of it.
	hasExit bool
}

func (f *sccFinder) enter(state uint32) sccFrame {
	f.lastIndex++
	f.indexes[state] = f.lastIndex
	f.stack = append(f.stack, state)
	return sccFrame{state: state, lowLink: f.lastIndex}
}

func (f *sccFinder) searchFrom(root uint32) {
	if f.indexes == nil {
		f.indexes = make([]uint32, f.nodes.Len())
	}
	for frames := []sccFrame{f.enter(root)}; len(frames) > 0; {
		top := &frames[len(frames)-1]
		if n := f.nodes.At(top.state); top.nextEdge < n.edgeCount {
			edge := *f.edges.At(n.firstEdge + uint32(top.nextEdge))
			top.nextEdge++
			switch target := edge &^ endsStallEdge; {
			case edge&f.skippedEdges != 0:
			case f.nodes.At(target).flags&canEnd != 0 || f.indexes[target] == completed:
				top.hasExit = true
			case f.indexes[target] == 0:
				frames = append(frames, f.enter(target))
			default:
				top.lowLink = min(top.lowLink, f.indexes[target])
			}
			continue
		}
		done := *top
		frames = frames[:len(frames)-1]
		isRoot := done.lowLink == f.indexes[done.state]
		if isRoot {
			f.completeComponent(done)
		}
		if len(frames) > 0 {
			caller := &frames[len(frames)-1]
			caller.lowLink, caller.hasExit = min(caller.lowLink, done.lowLink), caller.hasExit || done.hasExit || isRoot
		}
	}
}

// completeComponent pops a component off the stack, and records it if it is terminal.
func (f *sccFinder) completeComponent(root sccFrame) {
	var flags nodeFlags
	nearest := root.state
	for state := completed; state != root.state; {
		state, f.stack = f.stack[len(f.stack)-1], f.stack[:len(f.stack)-1]
		f.indexes[state] = completed
		flags |= f.nodes.At(state).flags
		if f.getDistance(state) < f.getDistance(nearest) {
			nearest = state
		}
	}
	if root.hasExit {
		return
	}
	witness := &f.Livelock
	f.HasLoop = f.HasLoop || f.hasEdge(nearest)
	switch {
	case !f.hasEdge(nearest):
	case flags&hasDeadline != 0 && flags&movesClock == 0:
		witness = &f.ZenoCycle
	case flags&approximate != 0:
		witness = &f.UndecidedLoop
	default:
		f.HasCycle = true
	}
	if !witness.Found || f.getDistance(nearest) < f.getDistance(witness.State) {
		*witness = Witness{nearest, true}
	}
}

func (f *sccFinder) hasEdge(state uint32) bool {
	n := f.nodes.At(state)
	for e := range uint32(n.edgeCount) {
		if *f.edges.At(n.firstEdge + e)&f.skippedEdges == 0 {
			return true
		}
	}
	return false
}
