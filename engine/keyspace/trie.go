package keyspace

import (
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	rankBits   = 52
	branchBits = 4
	// A leaf splits when it has more than maxLeafItems items, and a branch folds when it is down to minBranchItems.
	maxLeafItems   = 48
	minBranchItems = 16
)

// item is a set's member, or a hash's field with its value.
type item[V any] struct {
	value V
	rank  int64 // the name's ScanRank
	name  string
}

func newItem[V any](name string) item[V] { return item[V]{rank: ScanRank(name), name: name} }

// trie is a node of a copy-on-write tree that branches on the leading bits of ranks. Its order depends on the
// names alone, so equal contents give equal fingerprints, and a rank is a cursor. Counts find the nth item.
// Methods take shift, the number of bits of rank that the levels above have left unused.
type trie[V any] struct {
	owner    *Owner
	count    int
	items    []item[V]                  // a leaf's, by rank and then name
	children *[1 << branchBits]*trie[V] // a branch's; none is nil
	sum      *xxh3.Uint128              // of the hashes of all items below; nil until it is asked for
}

func getBranchIndex(rank int64, shift int) int {
	return int((rank-1)>>(shift-branchBits)) & (1<<branchBits - 1)
}

// search finds where an item is or would go in a leaf. Ranks are spread evenly, so it starts where the rank suggests.
func (t *trie[V]) search(rank int64, name string, shift int) (int, bool) {
	i := int((rank - 1) & (1<<shift - 1) * int64(len(t.items)) >> shift)
	for i > 0 && t.items[i-1].rank >= rank {
		i--
	}
	for ; i < len(t.items) && t.items[i].rank <= rank; i++ {
		if entry := &t.items[i]; entry.rank == rank && entry.name == name {
			return i, true
		} else if entry.rank == rank && entry.name > name {
			break
		}
	}
	return i, false
}

func (t *trie[V]) find(rank int64, name string) *item[V] {
	shift := rankBits
	for ; t.children != nil; shift -= branchBits {
		t = t.children[getBranchIndex(rank, shift)]
	}
	if i, found := t.search(rank, name, shift); found {
		return &t.items[i]
	}
	return nil
}

func (t *trie[V]) at(index int) *item[V] {
	for t.children != nil {
		for _, t = range t.children {
			if index < t.count {
				break
			}
			index -= t.count
		}
	}
	return &t.items[index]
}

// walk yields the items whose rank is at least from, in order. A from of 0 is the start.
func (t *trie[V]) walk(from int64, shift int, yield func(*item[V]) bool) bool {
	if t.children == nil {
		for i := range t.items {
			if t.items[i].rank >= from && !yield(&t.items[i]) {
				return false
			}
		}
		return true
	}
	first := 0
	if from > 0 {
		first = getBranchIndex(from, shift)
	}
	for _, child := range t.children[first:] {
		if !child.walk(from, shift-branchBits, yield) {
			return false
		}
		from = 0
	}
	return true
}

// walkBackward yields the items whose rank is at most from, in reverse order.
func (t *trie[V]) walkBackward(from int64, shift int, yield func(*item[V]) bool) bool {
	for i := len(t.items) - 1; i >= 0; i-- {
		if t.items[i].rank <= from && !yield(&t.items[i]) {
			return false
		}
	}
	if t.children != nil {
		for _, child := range slices.Backward(t.children[:getBranchIndex(from, shift)+1]) {
			if !child.walkBackward(from, shift-branchBits, yield) {
				return false
			}
			from = MaxScanRank
		}
	}
	return true
}

// itemWriter adds an item's contents to a fingerprint.
type itemWriter[V any] func([]byte, *item[V]) []byte

// sumHashes does not depend on the order of the items.
func sumHashes[V any](items []item[V], write itemWriter[V]) (sum xxh3.Uint128) {
	var b []byte
	for i := range items {
		b = write(b[:0], &items[i])
		hash := xxh3.Hash128(b)
		sum.Lo, sum.Hi = sum.Lo+hash.Lo, sum.Hi+hash.Hi
	}
	return sum
}

// sumHashes works again only through the nodes that have changed, so write must always be the same.
func (t *trie[V]) sumHashes(write itemWriter[V]) xxh3.Uint128 {
	if t.sum == nil {
		t.sum = new(sumHashes(t.items, write))
		for i := 0; t.children != nil && i < len(t.children); i++ {
			childSum := t.children[i].sumHashes(write)
			t.sum.Lo, t.sum.Hi = t.sum.Lo+childSum.Lo, t.sum.Hi+childSum.Hi
		}
	}
	return *t.sum
}

// editNode returns the node, ready to be changed.
func (t *trie[V]) editNode(owner *Owner) *trie[V] {
	if t.owner == owner {
		t.sum = nil
		return t
	}
	unshared := &trie[V]{owner: owner, count: t.count, items: slices.Clone(t.items)}
	if t.children != nil {
		unshared.children = new(*t.children)
	}
	return unshared
}

// put adds an item, or replaces the one of its name. It returns the node to keep in this one's place.
func (t *trie[V]) put(owner *Owner, entry *item[V], shift int) *trie[V] {
	t = t.editNode(owner)
	if t.children != nil {
		child := &t.children[getBranchIndex(entry.rank, shift)]
		t.count -= (*child).count
		*child = (*child).put(owner, entry, shift-branchBits)
		t.count += (*child).count
		return t
	}
	i, found := t.search(entry.rank, entry.name, shift)
	if found {
		t.items[i] = *entry
		return t
	}
	t.items = slices.Insert(t.items, i, *entry)
	if t.count++; t.count > maxLeafItems && shift > 0 {
		t.split(shift)
	}
	return t
}

func (t *trie[V]) split(shift int) {
	t.children = new([1 << branchBits]*trie[V])
	for branch := range t.children {
		n := 0
		for n < len(t.items) && getBranchIndex(t.items[n].rank, shift) == branch {
			n++
		}
		t.children[branch] = &trie[V]{owner: t.owner, count: n, items: slices.Clone(t.items[:n])}
		t.items = t.items[n:]
	}
	t.items = nil
}

// remove takes out an item that is there. It returns the node to keep in this one's place.
func (t *trie[V]) remove(owner *Owner, rank int64, name string, shift int) *trie[V] {
	t = t.editNode(owner)
	t.count--
	if t.children == nil {
		i, _ := t.search(rank, name, shift)
		t.items = slices.Delete(t.items, i, i+1)
		return t
	}
	child := &t.children[getBranchIndex(rank, shift)]
	*child = (*child).remove(owner, rank, name, shift-branchBits)
	if t.count > minBranchItems {
		return t
	}
	leaf := &trie[V]{owner: owner, count: t.count}
	t.walk(0, shift, func(entry *item[V]) bool {
		leaf.items = append(leaf.items, *entry)
		return true
	})
	return leaf
}
