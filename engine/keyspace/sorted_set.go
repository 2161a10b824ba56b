package keyspace

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"

	"txlab/engine/resp"
)

// ScoredMember is a member of a sorted set.
type ScoredMember struct {
	Score  float64
	Member string
}

// Before reports whether one member sorts before another: by score, and then by bytes.
func (a *ScoredMember) Before(b *ScoredMember) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member
}

// SortedSet holds distinct strings in the order of their scores.
type SortedSet struct {
	scores   dictionary[float64]    // never packed
	order    sequence[ScoredMember] // shares the owner of scores
	skiplist bool
}

// NewSortedSet makes an empty sorted set in the compact encoding.
func NewSortedSet() *SortedSet {
	z := &SortedSet{}
	z.scores.Unpack()
	return z
}

// Len returns the number of members. A nil set has none.
func (z *SortedSet) Len() int {
	if z == nil {
		return 0
	}
	return z.order.count
}

// IsPacked reports whether the encoding is "listpack".
func (z *SortedSet) IsPacked() bool { return !z.skiplist }

// Unpack changes to the encoding "skiplist", permanently.
func (z *SortedSet) Unpack() { z.skiplist = true }

// Score returns a member's score. A nil set has no members.
func (z *SortedSet) Score(member string) (score float64, found bool) {
	if z == nil {
		return 0, false
	}
	target := newItem[float64](member)
	if entry, _ := z.scores.find(&target); entry != nil {
		return entry.value, true
	}
	return 0, false
}

// Rank counts the members that sort before the given one.
// It reads each node from the start, which beats Search's halving: the processor can fetch ahead, and makes no calls.
func (z *SortedSet) Rank(member ScoredMember) (rank int) {
	for n := z.order.root; n != nil; {
		before := 0
		for before < len(n.items) && n.items[before].Before(&member) {
			before++
		}
		rank, n = n.descend(rank, before)
	}
	return rank
}

// Search returns the rank of the first member that has reached some point in the order, or Len if none has.
func (z *SortedSet) Search(predicate func(*ScoredMember) bool) int { return z.order.search(predicate) }

// At returns the member with a rank. It must not be changed.
func (z *SortedSet) At(rank int) *ScoredMember { return z.order.at(rank) }

// Range yields the members from one rank up to but not including another, backwards on request.
// They must not be changed.
func (z *SortedSet) Range(from, to int, isReversed bool) iter.Seq[*ScoredMember] {
	return z.order.iterateRange(from, to, isReversed)
}

// ScanNames implements Scannable.
func (z *SortedSet) ScanNames(startRank int64, isReversed bool) iter.Seq[string] {
	if z.skiplist {
		return z.scores.ScanNames(startRank, isReversed)
	}
	return func(yield func(string) bool) {
		z.order.all()(func(entry *ScoredMember) bool { return yield(entry.Member) })
	}
}

// Put adds a member or changes its score. It reports whether the member is new, and whether the set has changed.
func (z *SortedSet) Put(member string, score float64, limits PackLimits) (added, changed bool) {
	next, owner := newItem[float64](member), z.scores.ownerForWrite()
	old, _ := z.scores.find(&next)
	switch {
	case old == nil:
		z.scores.bytes += int64(len(member))
		z.skiplist = z.skiplist || z.Len() >= limits.Entries || len(member) > limits.Value
	case old.value == score:
		return false, false
	default:
		next.name = old.name // both trees then share one copy
		rank := z.Rank(ScoredMember{old.value, old.name})
		z.order.remove(owner, rank, rank+1)
	}
	if score == 0 && !z.skiplist {
		score = 0 // a listpack stores whole numbers as integers, which loses the sign of -0
	}
	next.value = score
	z.scores.put(&next)
	scored := ScoredMember{score, next.name}
	z.order.insert(owner, z.Rank(scored), scored)
	return old == nil, true
}

// Remove reports whether the member was there.
func (z *SortedSet) Remove(member string) bool {
	score, found := z.Score(member)
	if found {
		rank := z.Rank(ScoredMember{score, member})
		z.RemoveRange(rank, rank+1)
	}
	return found
}

// RemoveRange takes out the members from one rank up to but not including another.
func (z *SortedSet) RemoveRange(from, to int) {
	for removed := range z.Range(from, to, false) {
		entry := newItem[float64](removed.Member)
		z.scores.remove(&entry, 0)
		z.scores.bytes -= int64(len(removed.Member))
	}
	z.order.remove(z.scores.ownerForWrite(), from, to)
}

func (z *SortedSet) Type() Type   { return TypeSortedSet }
func (z *SortedSet) Size() int64  { return z.scores.Size() + int64(z.Len())*elementOverhead }
func (z *SortedSet) Clone() Value { return &SortedSet{z.scores.clone(), z.order, z.skiplist} }

func (z *SortedSet) Encoding() string {
	if z.skiplist {
		return "skiplist"
	}
	return "listpack"
}

func (z *SortedSet) AppendFingerprint(b []byte, _ int64) []byte {
	return z.AppendOutcome(AppendBool(b, z.skiplist))
}

func (z *SortedSet) AppendOutcome(b []byte) []byte {
	return z.order.appendItems(b, func(b []byte, entry *ScoredMember) []byte {
		// A round score ends in zero bytes, which cost nothing once they lead.
		return binary.AppendUvarint(AppendString(b, entry.Member), bits.ReverseBytes64(math.Float64bits(entry.Score)))
	})
}

func (z *SortedSet) Preview(limit int) (rows []Element) {
	for entry := range z.Range(0, min(limit, z.Len()), false) {
		rows = append(rows, Element{Name: entry.Member, Value: resp.FormatDouble(entry.Score)})
	}
	return rows
}
