package explore

import (
	"txlab/engine/chunked"
	"txlab/engine/sim"
)

// trieFanout is how many cells a node holds, and how many children. The other slots are dealt out among the children in turn.
const trieFanout = 8

type trieNode = [2 * trieFanout]uint32

type assignment struct{ slotID, cellID uint32 }

// keyTries interns the nodes of tries, so equal tries have equal ids. Node 0 has cell 0 in every slot.
type keyTries struct {
	nodes vectorTable
	// expiryDelays has the least time to live under each node, or 0.
	expiryDelays chunked.Slice[int64]
}

func newKeyTries() keyTries {
	t := keyTries{nodes: newVectorTable(2 * trieFanout)}
	t.nodes.intern(new(trieNode)[:])
	t.expiryDelays.Append(0)
	return t
}

func (t *keyTries) estimateSize() int64 { return t.nodes.estimateSize() + 8*int64(t.nodes.length) }

func (t *keyTries) get(id, slotID uint32) (cellID uint32) {
	for ; slotID >= trieFanout; slotID = slotID/trieFanout - 1 {
		id = t.nodes.get(id)[trieFanout+slotID%trieFanout]
	}
	return t.nodes.get(id)[slotID]
}

// compare passes each cell of toID that fromID lacks. The nodes' slot i is firstSlot + i × stride.
func (t *keyTries) compare(fromID, toID, firstSlot, stride uint32, onDifference func(assignment)) {
	if fromID == toID {
		return
	}
	from, to := t.nodes.get(fromID), t.nodes.get(toID)
	for i := range uint32(2 * trieFanout) {
		if i >= trieFanout {
			t.compare(from[i], to[i], firstSlot+i*stride, stride*trieFanout, onDifference)
		} else if from[i] != to[i] {
			onDifference(assignment{firstSlot + i*stride, to[i]})
		}
	}
}

// keyEditor makes tries. Several may work at once if they are read-only: those note a miss in place of adding anything.
type keyEditor struct {
	*keyStore
	isReadOnly, hasMissed bool
	// cost is that of the look-ups since it was last drained.
	cost    int64
	pending []assignment
}

func (e *keyEditor) allowsInsert() bool {
	e.hasMissed = e.hasMissed || e.isReadOnly
	return !e.isReadOnly
}

// apply is a trie after some time has passed, and then some writes. They must include every key that expires in that time.
func (e *keyEditor) apply(id uint32, elapsed int64, writes []assignment) uint32 {
	if elapsed == 0 && len(writes) == 0 {
		return id
	}
	if e.pending = e.pending[:0]; elapsed > 0 {
		e.appendVolatile(id, 0, 1)
	}
	for i, a := range e.pending {
		c := e.cells[a.cellID]
		e.pending[i].cellID = e.internCell(cell{c.valueID, max(0, c.ttl-elapsed)})
	}
	e.pending = append(e.pending, writes...)
	return e.assignPending(id, 0)
}

// selectExpiring is a trie with only the cells that expire within some time.
func (e *keyEditor) selectExpiring(id uint32, elapsed int64) uint32 {
	e.pending = e.pending[:0]
	e.appendVolatile(id, 0, 1)
	for i, a := range e.pending {
		if e.cells[a.cellID].ttl > elapsed {
			e.pending[i].cellID = 0
		}
	}
	return e.assignPending(0, 0)
}

func (e *keyEditor) appendVolatile(id, firstSlot, stride uint32) {
	if *e.expiryDelays.At(id) == 0 {
		return
	}
	for i, item := range e.nodes.get(id) {
		if slotID := firstSlot + uint32(i)*stride; i >= trieFanout {
			e.appendVolatile(item, slotID, stride*trieFanout)
		} else if e.cells[item].ttl != 0 {
			e.pending, e.cost = append(e.pending, assignment{slotID, item}), e.cost+1
		}
	}
}

// assignPending makes the assignments from an index on, and drops them. Of two to one slot, the later counts.
func (e *keyEditor) assignPending(id uint32, start int) uint32 {
	var node trieNode
	var children uint32
	copy(node[:], e.nodes.get(id))
	end := len(e.pending)
	for _, a := range e.pending[start:] {
		if a.slotID < trieFanout {
			node[a.slotID] = a.cellID
		} else {
			children |= 1 << (a.slotID % trieFanout)
		}
	}
	for child := uint32(0); children>>child != 0; child++ {
		if children>>child&1 == 0 {
			continue
		}
		for _, a := range e.pending[start:end] {
			if a.slotID >= trieFanout && a.slotID%trieFanout == child {
				e.pending = append(e.pending, assignment{a.slotID/trieFanout - 1, a.cellID})
			}
		}
		node[trieFanout+child] = e.assignPending(node[trieFanout+child], end)
	}
	e.pending = e.pending[:start]
	return e.internNode(&node)
}

func (e *keyEditor) internNode(node *trieNode) uint32 {
	e.cost++
	hash := hashVector(node[:])
	if id, found := e.nodes.find(node[:], hash); found || !e.allowsInsert() {
		return id
	}
	var delay int64
	for i := range trieFanout {
		delay = sim.MinDelay(sim.MinDelay(delay, e.cells[node[i]].ttl), *e.expiryDelays.At(node[trieFanout+i]))
	}
	e.expiryDelays.Append(delay)
	id, _ := e.nodes.internHashed(node[:], hash)
	return id
}
