package keyspace

import "github.com/google/btree"

// SampleKeys returns count keys, or all if there are fewer: those from startRank on in the order of ScanRank, which wraps around.
func (db DB) SampleKeys(startRank int64, count int, isVolatileOnly bool) (keys []string) {
	t := db.table()
	if t == nil {
		return nil
	}
	getIndex := t.getScanIndex
	if isVolatileOnly {
		getIndex = t.getVolatileIndex
	}
	index := getIndex()
	collect := func(r ranked) bool {
		keys = append(keys, r.key)
		return len(keys) < count
	}
	if index.AscendGreaterOrEqual(ranked{rank: startRank}, collect); len(keys) < count {
		index.AscendLessThan(ranked{rank: startRank}, collect)
	}
	return keys
}

func (t *table) getVolatileIndex() *btree.BTreeG[ranked] {
	if t.volatileIndex == nil {
		t.volatileIndex = newRankedTree()
		t.entries.Ascend(func(e *Entry) bool {
			if e.accounted.deadline != 0 {
				t.volatileIndex.ReplaceOrInsert(ranked{ScanRank(e.Key), e.Key})
			}
			return true
		})
	}
	return t.volatileIndex
}
