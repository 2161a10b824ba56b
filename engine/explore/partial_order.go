package explore

import (
	"math/bits"

	"txlab/engine/lab"
	"txlab/engine/sim"
)

// Partial-order reduction expands only a stubborn set of clients in a state: one whose next steps commute with everything that
// the other clients can ever do. What a client can ever do is learned as the search goes, and a pass that learns of a new
// conflict is repeated.
//
// A client's faults count among its steps. They commute with the others' although they share a budget, since every order spends
// the same. Time is left out by having, in each set, a client that holds the clock.

// accessors is the state trees that have read, and that have written, a resource, as bit sets.
type accessors struct {
	readers, writers uint64
	// isVisible says that an invariant has read it.
	isVisible bool
}

// footprintTable is all that the clients and the invariants have been seen to touch.
type footprintTable struct {
	resources map[sim.Resource]*accessors
	// globalTrees have taken a step that commutes with nothing, and isAllVisible says that an invariant has done the like.
	globalTrees  uint64
	isAllVisible bool
	// symmetricTrees are shared by several clients, which can conflict with each other.
	symmetricTrees uint64
	// byTree has all that each tree has accessed.
	byTree [lab.MaxClients]footprint
	// version counts the changes.
	version int
	// hasNewConflict says that the current pass may have left out an interleaving that matters.
	hasNewConflict bool
	// needsProviso is set once a pass has found a cycle with no exit, which is the only place where a client can be ignored.
	needsProviso bool
}

// footprint is a sim.Footprint with its resources looked up.
type footprint struct {
	reads, writes []*accessors
	// additions are writes that commute with each other.
	additions []*accessors
	isGlobal  bool
}

func newFootprintTable() *footprintTable {
	return &footprintTable{resources: map[sim.Resource]*accessors{}}
}

func (t *footprintTable) getVersion() int {
	if t == nil {
		return 0
	}
	return t.version
}

func (t *footprintTable) lookup(resource sim.Resource) *accessors {
	if t.resources[resource] == nil {
		t.resources[resource] = &accessors{}
	}
	return t.resources[resource]
}

// addStep learns a step of one state tree.
func (t *footprintTable) addStep(treeIndex int, step *sim.Footprint) *footprint {
	tree, f := uint64(1)<<treeIndex, &footprint{isGlobal: step.IsGlobal}
	others, all := ^tree|t.symmetricTrees, &t.byTree[treeIndex]
	if step.IsGlobal && t.globalTrees&tree == 0 {
		t.globalTrees, t.hasNewConflict, all.isGlobal = t.globalTrees|tree, true, true
		t.version++
	}
	for _, access := range step.Accesses {
		a := t.lookup(access.Resource)
		if access.IsWrite && a.writers&tree == 0 {
			all.writes, t.version = append(all.writes, a), t.version+1
		} else if !access.IsWrite && a.readers&tree == 0 {
			all.reads, t.version = append(all.reads, a), t.version+1
		}
		if access.IsWrite {
			t.hasNewConflict = t.hasNewConflict || a.writers&tree == 0 && (a.readers|a.writers|tree&t.symmetricTrees)&others != 0
			a.writers |= tree
		} else {
			t.hasNewConflict = t.hasNewConflict || a.readers&tree == 0 && a.writers&others != 0
			a.readers |= tree
		}
		switch isCache := access.Kind == sim.ScriptCacheResource; {
		case access.IsWrite && !isCache:
			f.writes = append(f.writes, a)
		case access.IsWrite && step.AddsScript:
			f.additions = append(f.additions, a)
		case !access.IsWrite && (!isCache || step.MissesScript):
			f.reads = append(f.reads, a)
		}
	}
	return f
}

// addQuery learns a command that an invariant has sent.
func (t *footprintTable) addQuery(serverIndex int, args []string) {
	var query sim.Footprint
	if query.AddCommand(serverIndex, args); !t.isAllVisible && (query.IsGlobal || len(query.Accesses) > 0 && query.Accesses[0].Kind != sim.KeyResource) {
		t.isAllVisible, t.hasNewConflict, t.version = true, true, t.version+1
	}
	for _, access := range query.Accesses {
		if a := t.lookup(access.Resource); !a.isVisible {
			t.hasNewConflict, a.isVisible, t.version = t.hasNewConflict || a.writers != 0, true, t.version+1
		}
	}
}

const allClients = ^uint64(0)

// findConflicts gives the state trees that a step may not commute with. A step that an invariant can see conflicts with all.
func (t *footprintTable) findConflicts(f *footprint) (trees uint64) {
	if f.isGlobal || t.isAllVisible {
		return allClients
	}
	trees = t.globalTrees
	for _, a := range f.reads {
		trees |= a.writers
	}
	for _, a := range f.additions {
		trees |= a.readers
	}
	for _, a := range f.writes {
		if trees |= a.readers | a.writers; a.isVisible {
			return allClients
		}
	}
	return trees
}

// findStubbornSet gives the smallest set of clients whose actions suffice in the state that was entered.
func (x *stepper) findStubbornSet(vector []uint32) uint64 {
	var active, isComputed uint64
	for i := range x.view.Clients {
		if c := &x.view.Clients[i]; !c.Status.HasEnded() || c.InFlight {
			active |= 1 << i
		}
	}
	var enabled uint64
	for i := range x.actions {
		if !x.actions[i].Kind.HasClient() {
			return allClients
		}
		enabled |= 1 << x.actions[i].Client
	}
	var conflicts [lab.MaxClients]uint64
	best, bestCount := allClients, bits.OnesCount64(enabled)
	for seeds := x.model.FindClockHolders(x.view, !x.ignoreIdle); seeds != 0 && bestCount > 1; seeds &= seeds - 1 {
		set := seeds & -seeds
		for pending := set; pending != 0 && bits.OnesCount64(set&enabled) < bestCount; {
			index := bits.TrailingZeros64(pending)
			if isComputed>>index&1 == 0 {
				conflicts[index], isComputed = x.findConflictingClients(vector, index)&active, isComputed|1<<index
			}
			pending, set = pending&(pending-1)|conflicts[index]&^set, set|conflicts[index]
		}
		if count := bits.OnesCount64(set & enabled); count < bestCount {
			best, bestCount = set, count
		}
	}
	return best
}

// findConflictingClients gives those that could enable an action of a client, or not commute with one.
func (x *stepper) findConflictingClients(vector []uint32, clientIndex int) (clients uint64) {
	var trees uint64
	// Others act on a client that is blocked or subscribed, by way of anything that it has accessed.
	if local := &x.locals[vector[firstLocal+clientIndex]]; !local.Independent {
		trees = x.footprints.findConflicts(&x.footprints.byTree[local.TreeIndex()])
	}
	for i := 0; i < len(x.actions) && trees != allClients; i++ {
		if x.actions[i].Client != clientIndex {
			continue
		}
		effects := x.computeSuccessors(vector, &x.actions[i])
		for j := range effects {
			if trees |= x.footprints.findConflicts(effects[j].footprint); x.invariantReadsResults && x.changesResults(vector, x.getSuccessor(j)) {
				return allClients
			}
		}
		x.editor.cost++
	}
	for i, id := range vector[firstLocal:] {
		clients |= trees >> x.locals[id].TreeIndex() & 1 << i
	}
	return clients
}

func (s *space) changesResults(from, to []uint32) bool {
	for i := firstLocal; i < len(from); i++ {
		if s.locals[from[i]].resultID != s.locals[to[i]].resultID {
			return true
		}
	}
	return false
}
