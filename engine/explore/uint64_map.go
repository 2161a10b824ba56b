package explore

// uint64Map is an open-addressing hash map. It is several times quicker than a Go map under wasm, where maps hash in software.
type uint64Map struct {
	slots  []mapSlot
	length int
	shift  int
}

type mapSlot struct {
	key   uint64
	value uint32
	used  bool
}

func newUint64Map() uint64Map {
	const initialBits = 8
	return uint64Map{slots: make([]mapSlot, 1<<initialBits), shift: 64 - initialBits}
}

func (m *uint64Map) findSlot(key uint64) *mapSlot {
	i := key * hashMultiplier >> m.shift
	for m.slots[i].used && m.slots[i].key != key {
		i = (i + 1) & uint64(len(m.slots)-1)
	}
	return &m.slots[i]
}

func (m *uint64Map) get(key uint64) (value uint32, found bool) {
	slot := m.findSlot(key)
	return slot.value, slot.used
}

func (m *uint64Map) put(key uint64, value uint32) {
	slot := m.findSlot(key)
	if !slot.used {
		m.length++
	}
	*slot = mapSlot{key, value, true}
	if m.length > len(m.slots)/3 {
		oldSlots := m.slots
		m.slots, m.shift = make([]mapSlot, 2*len(oldSlots)), m.shift-1
		for _, slot := range oldSlots {
			if slot.used {
				*m.findSlot(slot.key) = slot
			}
		}
	}
}

func (m *uint64Map) estimateSize() int64 { return 16 * int64(len(m.slots)) }
