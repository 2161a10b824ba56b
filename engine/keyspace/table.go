package keyspace

import "github.com/google/btree"

const (
	treeDegree = 16
	// entryOverhead is roughly what a key costs beyond its bytes.
	entryOverhead = 160
	// maxUnindexedKeys is the most keys for which the tree alone is fast enough.
	maxUnindexedKeys = 16
)

// Entry is a key with its value. Only the keyspace changes it.
type Entry struct {
	Key         string
	Value       Value
	Deadline    int64 // 0 for none
	AccessTime  int64 // in Unix seconds
	AccessCount int64 // counted only under an LFU policy

	owner       *Owner // nil once removed
	sharedValue bool   // the entry is a private copy, but its value is not
	kind        Type
	accounted   accounting
	hashes      *[summedViewCount]entryHash // remembered until it changes
}

// accounting is what the totals and the schedule of expiry now hold for an entry.
type accounting struct{ size, deadline, fieldDeadline int64 }

func (a accounting) nextDeadline() int64 {
	if a.deadline == 0 || a.fieldDeadline != 0 && a.fieldDeadline < a.deadline {
		return a.fieldDeadline
	}
	return a.deadline
}

// Size estimates the bytes of the key and its value.
func (e *Entry) Size() int64 { return e.accounted.size }

// ranked is a key in an order other than its own: by deadline, or by hash.
type ranked struct {
	rank int64
	key  string
}

// table holds one database's entries.
type table struct {
	owner         *Owner
	entries       *btree.BTreeG[*Entry]
	expiryIndex   *btree.BTreeG[ranked] // by the next deadline; nil until there is one
	scanIndex     *btree.BTreeG[ranked] // by hash; nil until SCAN or RANDOMKEY needs it
	volatileIndex *btree.BTreeG[ranked] // the keys that have a deadline, by hash; nil until eviction needs it

	size                     int64
	volatile, volatileHashes int
	summaries                *[summedViewCount]summary // nil until a large table is fingerprinted

	// A tree gives snapshots and order, but a map finds a key several times faster.
	// So a table that is searched often also keeps a map, which passes to the copy that is written next.
	lookupMap   map[string]*Entry
	searchCount int
	last        *Entry
	probe       *Entry
}

func newTable(owner *Owner) *table {
	byKey := func(a, b *Entry) bool { return a.Key < b.Key }
	return &table{owner: owner, entries: btree.NewWithFreeListG(treeDegree, byKey, entryFreeList), probe: new(Entry)}
}

// Nodes are not recycled, so every tree can share an empty free list and save allocating its own.
var (
	entryFreeList  = btree.NewFreeListG[*Entry](0)
	rankedFreeList = btree.NewFreeListG[ranked](0)
)

func newRankedTree() *btree.BTreeG[ranked] {
	byRank := func(a, b ranked) bool { return a.rank < b.rank || a.rank == b.rank && a.key < b.key }
	return btree.NewWithFreeListG(treeDegree, byRank, rankedFreeList)
}

func (t *table) cloneFor(owner *Owner) *table {
	clone := *t
	clone.owner = owner
	clone.entries = t.entries.Clone()
	if t.expiryIndex != nil {
		clone.expiryIndex = t.expiryIndex.Clone()
	}
	if t.scanIndex != nil {
		clone.scanIndex = t.scanIndex.Clone()
	}
	if t.volatileIndex != nil {
		clone.volatileIndex = t.volatileIndex.Clone()
	}
	if t.summaries != nil {
		clone.summaries = &[summedViewCount]summary{t.summaries[0].clone(), t.summaries[1].clone()}
	}
	t.lookupMap, t.searchCount = nil, 0
	return &clone
}

func (t *table) find(key string) *Entry {
	if t == nil {
		return nil
	}
	if t.last != nil && t.last.Key == key {
		return t.last
	}
	if t.lookupMap != nil {
		t.last = t.lookupMap[key]
		return t.last
	}
	t.probe.Key = key
	t.last, _ = t.entries.Get(t.probe)
	if n := t.entries.Len(); n > maxUnindexedKeys {
		if t.searchCount++; t.searchCount > n/2 {
			t.buildLookupMap()
		}
	}
	return t.last
}

func (t *table) buildLookupMap() {
	t.lookupMap = make(map[string]*Entry, t.entries.Len())
	t.entries.Ascend(func(e *Entry) bool {
		t.lookupMap[e.Key] = e
		return true
	})
}

func (t *table) insert(e *Entry) {
	if _, replaced := t.entries.ReplaceOrInsert(e); !replaced && t.scanIndex != nil {
		t.scanIndex.ReplaceOrInsert(ranked{ScanRank(e.Key), e.Key})
	}
	if t.lookupMap != nil {
		t.lookupMap[e.Key] = e
	}
	t.last = e
}

func (t *table) remove(e *Entry) {
	t.entries.Delete(e)
	if t.scanIndex != nil {
		t.scanIndex.Delete(ranked{ScanRank(e.Key), e.Key})
	}
	delete(t.lookupMap, e.Key)
	t.last = nil
}

func (t *table) updateExpiryIndex(key string, old, next accounting) {
	t.volatile += countIfNonzero(next.deadline) - countIfNonzero(old.deadline)
	t.volatileHashes += countIfNonzero(next.fieldDeadline) - countIfNonzero(old.fieldDeadline)
	if t.volatileIndex != nil && next.deadline != 0 {
		t.volatileIndex.ReplaceOrInsert(ranked{ScanRank(key), key})
	} else if t.volatileIndex != nil {
		t.volatileIndex.Delete(ranked{ScanRank(key), key})
	}
	if t.expiryIndex == nil {
		t.expiryIndex = newRankedTree()
	}
	if deadline := old.nextDeadline(); deadline != 0 {
		t.expiryIndex.Delete(ranked{deadline, key})
	}
	if deadline := next.nextDeadline(); deadline != 0 {
		t.expiryIndex.ReplaceOrInsert(ranked{deadline, key})
	}
}

func countIfNonzero(deadline int64) int {
	if deadline == 0 {
		return 0
	}
	return 1
}
