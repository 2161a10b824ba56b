package explore

import (
	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/meter"
	"txlab/engine/sim"
)

// A state holds its keys as the id of a trie from slots to cells. Each key that has been accessed has a slot, and a cell is a
// value with its time to live. Cell 0 is whatever setup left in the slot, so untouched keys cost nothing.

const (
	// maxVolatileSetupKeys bounds the keys with a deadline that setup may leave, since every move of the clock rewrites their cells.
	maxVolatileSetupKeys = 64
	// maxTestedKeys bounds the keys by which a transition is memoized. One that reads more is taken to read all.
	maxTestedKeys = 64
	// These estimate the memory of a slot, of a value besides its data, and of a cell, and the cost of copying a key.
	slotBytes, valueBytes, cellBytes, keyCost = 150, 200, 64, 5
)

type keyName struct {
	node, db int
	key      string
}

type slot struct {
	keyName
	initialValueID uint32
}

type cell struct {
	valueID uint32
	ttl     int64
}

// storedValue belongs to one slot, and may be the absence of the key.
type storedValue struct {
	snapshot keyspace.KeySnapshot
	slotID   uint32
}

type keyStore struct {
	keyTries
	model   *sim.Model
	initial *sim.State

	slots    []slot
	slotIDs  map[keyName]uint32
	values   []storedValue
	valueIDs map[xxh3.Uint128]uint32
	cells    []cell
	cellIDs  map[cell]uint32
	// isInexact is set once the state has something that cells cannot hold.
	isInexact bool
	bytes     int64
	buffer    []byte
}

func newKeyStore(model *sim.Model, initial *sim.State) *keyStore {
	return &keyStore{
		keyTries: newKeyTries(), model: model, initial: initial, slotIDs: map[keyName]uint32{}, valueIDs: map[xxh3.Uint128]uint32{},
		cells: []cell{{}}, cellIDs: map[cell]uint32{},
	}
}

func (k *keyStore) estimateSize() int64 {
	return k.bytes + cellBytes*int64(len(k.cells)) + k.keyTries.estimateSize()
}

// listInitialCells has the keys that setup gave a deadline. Their cell 0 is absence, so that no cell 0 ever expires.
func (e *keyEditor) listInitialCells() (cells []assignment) {
	for node := range e.model.Lab.Settings.NodeCount() {
		for _, snapshot := range e.initial.Server(node).Keyspace().ListVolatile(maxVolatileSetupKeys + 1) {
			slotID := e.addSlot(keyName{node, snapshot.DB, snapshot.Key}, keyspace.KeySnapshot{DB: snapshot.DB, Key: snapshot.Key})
			cells = append(cells, assignment{slotID, e.readCell(e.initial, slotID)})
		}
	}
	e.isInexact = e.isInexact || len(cells) > maxVolatileSetupKeys
	return cells
}

func (k *keyStore) addSlot(name keyName, initial keyspace.KeySnapshot) uint32 {
	id := uint32(len(k.slots))
	k.slotIDs[name], k.slots, k.bytes = id, append(k.slots, slot{keyName: name}), k.bytes+slotBytes+int64(len(name.key))
	k.slots[id].initialValueID = k.internValue(id, initial)
	return id
}

func (k *keyStore) findSlot(access *keyspace.Access) uint32 {
	name := keyName{access.Source, access.DB, access.Key}
	if id, known := k.slotIDs[name]; known {
		return id
	}
	return k.addSlot(name, k.initial.Server(name.node).Keyspace().DB(name.db).SnapshotKey(name.key))
}

func (k *keyStore) internValue(slotID uint32, snapshot keyspace.KeySnapshot) uint32 {
	k.isInexact = k.isInexact || snapshot.HasExpiringParts()
	snapshot = snapshot.WithDeadline(0)
	k.buffer = snapshot.AppendFingerprint(keyspace.AppendInt(k.buffer[:0], uint64(slotID)), 0, false)
	k.model.Meter.Cost += keyCost + int64(len(k.buffer)/meter.BytesPerUnit)
	id := assignID(k.valueIDs, xxh3.Hash128(k.buffer))
	if int(id) == len(k.values) {
		k.values = append(k.values, storedValue{snapshot, slotID})
		k.bytes, k.model.WrittenBytes = k.bytes+valueBytes+k.model.WrittenBytes, 0
	}
	return id
}

func (k *keyStore) getCell(a assignment) cell {
	if a.cellID == 0 {
		return cell{valueID: k.slots[a.slotID].initialValueID}
	}
	return k.cells[a.cellID]
}

func (e *keyEditor) internCell(c cell) uint32 {
	if c.ttl == 0 && e.slots[e.values[c.valueID].slotID].initialValueID == c.valueID {
		return 0
	}
	id, known := e.cellIDs[c]
	if !known && e.allowsInsert() {
		id = uint32(len(e.cells))
		e.cells, e.cellIDs[c] = append(e.cells, c), id
	}
	return id
}

func (e *keyEditor) readCell(state *sim.State, slotID uint32) uint32 {
	name := e.slots[slotID].keyName
	keys := state.Server(name.node).Keyspace()
	snapshot := keys.DB(name.db).SnapshotKey(name.key)
	return e.internCell(cell{e.internValue(slotID, snapshot), max(0, snapshot.Deadline()-keys.Now())})
}

// listWrites has the cells that differ between a trie and a state that some logged steps made of it, apart from their ageing.
func (e *keyEditor) listWrites(state *sim.State, log *keyspace.AccessLog, keysID uint32, elapsed int64) (writes []assignment) {
	e.isInexact = e.isInexact || log.HasUnloggedWrite
	isListed := map[uint32]bool{}
	for i := range log.Accesses {
		if !log.Accesses[i].IsWrite {
			continue
		}
		if slotID := e.findSlot(&log.Accesses[i]); !isListed[slotID] {
			if cellID := e.readCell(state, slotID); elapsed > 0 || cellID != e.get(keysID, slotID) {
				writes = append(writes, assignment{slotID, cellID})
			}
			isListed[slotID] = true
		}
	}
	return writes
}

// listTests has what the logged steps depended on: slots in the order of their first access, and then perhaps allKeysTest.
func (k *keyStore) listTests(log *keyspace.AccessLog) (tests []uint32) {
	readsAll, isListed := log.ReadsAll, map[uint32]bool{}
	for i := range log.Accesses {
		if len(tests) >= maxTestedKeys && !log.Accesses[i].IsWrite {
			readsAll = true
		} else if slotID := k.findSlot(&log.Accesses[i]); !isListed[slotID] {
			tests, isListed[slotID] = append(tests, slotID), true
		}
	}
	if readsAll || len(tests) > maxTestedKeys {
		tests = append(tests, allKeysTest)
	}
	return tests
}

// restore changes a state's keys from those of one trie to those of another.
func (k *keyStore) restore(state *sim.State, fromID, toID uint32) {
	k.compare(fromID, toID, 0, 1, func(a assignment) {
		c, keys := k.getCell(a), state.Server(k.slots[a.slotID].node).Keyspace()
		snapshot := k.values[c.valueID].snapshot
		if c.ttl != 0 {
			snapshot = snapshot.WithDeadline(keys.Now() + c.ttl)
		}
		keys.Restore(&snapshot)
		k.model.Meter.Cost += keyCost
	})
}
