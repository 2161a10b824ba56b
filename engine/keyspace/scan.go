package keyspace

import (
	"iter"

	"github.com/google/btree"
)

// ScanRank returns a name's position in the order of SCAN and related commands, from 1 to 2^52.
// A rank serves as a cursor whatever is added or removed meanwhile, and survives being held in a double.
func ScanRank(name string) int64 {
	hash := uint64(14695981039346656037)
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * 1099511628211
	}
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	return int64(hash>>12) + 1
}

func (t *table) getScanIndex() *btree.BTreeG[ranked] {
	if t.scanIndex == nil {
		t.scanIndex = newRankedTree()
		t.entries.Ascend(func(e *Entry) bool {
			t.scanIndex.ReplaceOrInsert(ranked{ScanRank(e.Key), e.Key})
			return true
		})
	}
	return t.scanIndex
}

// MaxScanRank is the greatest ScanRank.
const MaxScanRank = 1 << rankBits

// Scannable is a database or a collection that SCAN, HSCAN, SSCAN or ZSCAN can iterate.
type Scannable interface {
	Len() int
	// IsPacked reports whether Redis returns it whole, whatever the cursor and the count.
	IsPacked() bool
	// ScanNames yields names by ScanRank, from startRank up, or down if isReversed. A packed value yields all in its own order.
	ScanNames(startRank int64, isReversed bool) iter.Seq[string]
}

// IsPacked is false: a database is always a hash table.
func (db DB) IsPacked() bool { return false }

// ScanNames implements Scannable.
func (db DB) ScanNames(startRank int64, isReversed bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		visit := func(r ranked) bool { return isReversed && r.rank > startRank || yield(r.key) }
		if t := db.table(); t != nil && isReversed {
			t.getScanIndex().DescendLessOrEqual(ranked{rank: startRank + 1}, visit)
		} else if t != nil {
			t.getScanIndex().AscendGreaterOrEqual(ranked{rank: startRank}, visit)
		}
	}
}

// ScanPage collects count names, and any more of the last one's rank. nextRank starts the next page, and is 0 at the end.
func ScanPage(names iter.Seq[string], count int) (page []string, nextRank int64) {
	for name := range names {
		if len(page) >= count && ScanRank(name) != ScanRank(page[len(page)-1]) {
			return page, ScanRank(name)
		}
		page = append(page, name)
	}
	return page, 0
}

// RandomKey picks a key, given a source of numbers from 0 to n-1. The database must not be empty.
func (db DB) RandomKey(randomIndex func(n int) int) string {
	// Picking among a run of keys evens out the gaps between their ranks.
	const sampleSize = 32
	keys := db.SampleKeys(int64(randomIndex(1<<30))<<22, sampleSize, false)
	return keys[randomIndex(len(keys))]
}
