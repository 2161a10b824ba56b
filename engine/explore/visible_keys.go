package explore

import (
	"maps"
	"slices"
)

// visibleKeys are those that some check has read, and their images under the swaps. Two states that differ in no other key get the
// same verdicts, and so do their images.
type visibleKeys struct {
	slots map[uint32]bool
	isAll bool
	// version counts the changes, and closedVersion and closedPairCount are as of the last update.
	version, closedVersion, closedPairCount int
	masks                                   uint64Map
}

func (v *visibleKeys) add(test uint32) {
	if v.isAll || v.slots[test] {
		return
	}
	if v.slots == nil {
		v.slots = map[uint32]bool{}
	}
	v.slots[test], v.isAll = true, test == allKeysTest
	v.version++
}

func (v *visibleKeys) addTests(tests []uint32) {
	for _, test := range tests {
		v.add(test)
	}
}

// update adds the images that a verifier, which may be nil, has learned.
func (v *visibleKeys) update(m *swapVerifier) {
	for v.closedVersion != v.version || m != nil && v.closedPairCount != m.slotPairCount {
		if v.closedVersion != v.version {
			v.closedVersion, v.masks = v.version, newUint64Map()
		}
		if m == nil {
			return
		}
		v.closedPairCount = m.slotPairCount
		for _, slotID := range slices.Collect(maps.Keys(v.slots)) {
			for i := range m.swaps {
				if partner, known := m.swaps[i].slots.get(slotID); known {
					v.add(partner)
				}
			}
		}
	}
}

// mask is a trie with only the visible keys. An outcome also has the values of the others, but not their times to live.
func (v *visibleKeys) mask(e *keyEditor, keysID uint32, isOutcome bool) uint32 {
	if v.isAll || keysID == 0 || isOutcome && *e.expiryDelays.At(keysID) == 0 {
		return keysID
	}
	key := uint64(keysID) << 1
	if isOutcome {
		key++
	}
	masked, known := v.masks.get(key)
	if known {
		return masked
	}
	e.pending = e.pending[:0]
	e.compare(0, keysID, 0, 1, func(a assignment) {
		if v.slots[a.slotID] {
			e.pending = append(e.pending, a)
		} else if isOutcome {
			e.pending = append(e.pending, assignment{a.slotID, e.internCell(cell{valueID: e.cells[a.cellID].valueID})})
		}
		e.cost++
	})
	masked = e.assignPending(0, 0)
	v.masks.put(key, masked)
	return masked
}
