package explore

import (
	"math/bits"
	"slices"
)

const (
	vectorsPerChunk = 2048
	// hashMultiplier is 2^64 divided by the golden ratio, for Fibonacci hashing.
	hashMultiplier = 0x9E3779B97F4A7C15
)

// vectorTable interns vectors of one width, numbering them in order. It is flat, with no pointers for the garbage collector to
// follow, because a search holds millions.
type vectorTable struct {
	width  int
	chunks [][]uint32
	length uint32
	// slots hold the top half of a vector's hash, then its number plus one.
	slots []uint64
	shift int
}

func newVectorTable(width int) vectorTable {
	const initialBits = 8
	return vectorTable{width: width, slots: make([]uint64, 1<<initialBits), shift: 64 - initialBits}
}

func (t *vectorTable) get(id uint32) []uint32 {
	start := int(id%vectorsPerChunk) * t.width
	return t.chunks[id/vectorsPerChunk][start : start+t.width]
}

func hashVector(vector []uint32) (hash uint64) {
	for _, n := range vector {
		hash = (bits.RotateLeft64(hash, 27) ^ uint64(n)) * hashMultiplier
	}
	return (hash ^ hash>>32) * hashMultiplier
}

func (t *vectorTable) intern(vector []uint32) (id uint32, isNew bool) {
	return t.internHashed(vector, hashVector(vector))
}

// prefetch loads the slots that some transitions lead to, so that their cache misses overlap. The sum keeps the compiler from
// removing the loads.
func (t *vectorTable) prefetch(transitions []pendingTransition, sum *uint64) {
	for i := range transitions {
		if transitions[i].target == 0 {
			*sum += t.slots[transitions[i].hash>>t.shift]
		}
	}
}

// findSlot gives the slot that has a vector, or else the free one where it belongs.
func (t *vectorTable) findSlot(vector []uint32, hash uint64) *uint64 {
	mask := uint64(len(t.slots) - 1)
	for i := hash >> t.shift; ; i = (i + 1) & mask {
		if slot := t.slots[i]; slot == 0 || slot>>32 == hash>>32 && slices.Equal(t.get(uint32(slot)-1), vector) {
			return &t.slots[i]
		}
	}
}

// find gives 0 for a vector that is not there.
func (t *vectorTable) find(vector []uint32, hash uint64) (id uint32, found bool) {
	slot := uint32(*t.findSlot(vector, hash))
	return max(slot, 1) - 1, slot != 0
}

func (t *vectorTable) internHashed(vector []uint32, hash uint64) (id uint32, isNew bool) {
	slot := t.findSlot(vector, hash)
	if *slot != 0 {
		return uint32(*slot) - 1, false
	}
	id = t.length
	if id%vectorsPerChunk == 0 {
		t.chunks = append(t.chunks, make([]uint32, vectorsPerChunk*t.width))
	}
	copy(t.get(id), vector)
	t.length++
	*slot = hash>>32<<32 | uint64(t.length)
	if int(t.length) > len(t.slots)/2 {
		t.rehash()
	}
	return id, true
}

func (t *vectorTable) rehash() {
	oldSlots := t.slots
	t.slots, t.shift = make([]uint64, 2*len(oldSlots)), t.shift-1
	mask := uint64(len(t.slots) - 1)
	for _, slot := range oldSlots {
		if slot != 0 {
			i := slot >> t.shift
			for t.slots[i] != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = slot
		}
	}
}

func (t *vectorTable) estimateSize() int64 {
	return 4*int64(t.length)*int64(t.width) + 8*int64(len(t.slots))
}
