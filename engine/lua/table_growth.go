package lua

import (
	"math/bits"
	"slices"
)

// maxUnindexedEntries is the largest hash part that is searched without an index.
const maxUnindexedEntries = 8

func (t *Table) isFull() bool { return len(t.entries) == cap(t.entries) }

// toArrayIndex returns a key as a positive integer, or 0.
func toArrayIndex(key Value) int {
	n, _ := key.(Number)
	i, _ := toPositiveInt(n)
	return i
}

// insert adds a new key, for which there is capacity. hash is 0 or the key's hash.
func (t *Table) insert(key Value, hash uint32, v Value) {
	if i := toArrayIndex(key); i > 0 && i <= len(t.array) {
		t.array[i-1] = v
		return
	}
	if hash == 0 {
		hash = hashKey(key)
	}
	t.entries = append(t.entries, entry{key, v, hash})
	if t.index != nil {
		mask := uint32(len(t.index) - 1)
		probe := hash & mask
		for t.index[probe] != 0 {
			probe = (probe + 1) & mask
		}
		t.index[probe] = int32(len(t.entries))
	}
}

// computeSizesWith chooses the sizes of both parts for the present keys and one more.
// The array gets the largest power of two that would be over half full.
func (t *Table) computeSizesWith(key Value) (arraySize, hashSize int) {
	var countByBitLength [32]int // integer keys k, by the bit length of k-1
	integers, live := 0, 0
	count := func(key Value) {
		live++
		if i := toArrayIndex(key); i > 0 {
			countByBitLength[bits.Len(uint(i-1))]++
			integers++
		}
	}
	count(key)
	for _, e := range t.entries {
		if e.value != nil {
			count(e.key)
		}
	}
	// Slack keeps a table whose keys come and go from being rebuilt each time.
	slack := 0
	if live <= len(t.entries) {
		slack = live/4 + len(t.array)/16
	}
	if integers == 0 {
		return len(t.array), live + slack
	}
	for i, v := range t.array {
		if v != nil {
			countByBitLength[bits.Len(uint(i))]++
			live++
		}
	}
	hashSize = live
	for magnitude, cumulativeCount := 0, 0; 1<<magnitude/2 < live; magnitude++ {
		if cumulativeCount += countByBitLength[magnitude]; cumulativeCount > 1<<magnitude/2 {
			arraySize, hashSize = 1<<magnitude, live-cumulativeCount
		}
	}
	if hashSize > 0 {
		hashSize += slack
	}
	return arraySize, hashSize
}

func (t *Table) makeHash(size int) {
	t.entries, t.index = nil, nil
	if size == 0 {
		return
	}
	size = 1 << bits.Len(uint(size-1))
	t.entries = make([]entry, 0, size)
	if size > maxUnindexedEntries {
		t.index = make([]int32, 2*size)
	}
}

// resize moves the keys into parts of new sizes, and drops removed ones.
func (t *Table) resize(arraySize, hashSize int) {
	const minCapacity = 4 // avoids two reallocations of a short list
	entries := t.entries
	t.makeHash(hashSize)
	switch array := t.array; {
	case arraySize > cap(array):
		t.array = make([]Value, arraySize, max(arraySize, minCapacity))
		copy(t.array, array)
	case arraySize >= len(array):
		t.array = array[:arraySize]
	default:
		t.array = slices.Clone(array[:arraySize])
		for i := arraySize; i < len(array); i++ {
			if array[i] != nil {
				t.insert(boxInt(i+1), 0, array[i])
			}
		}
	}
	for _, e := range entries {
		if e.value != nil {
			t.insert(e.key, e.hash, e.value)
		}
	}
}
