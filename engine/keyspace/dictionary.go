package keyspace

import (
	"iter"
	"slices"
	"strings"
)

const (
	// itemOverhead is roughly what a field or a member costs beyond its bytes.
	itemOverhead = 64
	// maxInlineItems is the most items that a fingerprint lists, and does not hash.
	maxInlineItems = 32
)

// PackLimits are the thresholds past which a hash or a set leaves its compact encoding permanently.
type PackLimits struct {
	Entries  int
	Value    int // the length of any one field, value or member
	Integers int // the entries of a set that holds only integers
}

// dictionary holds the items of a hash or a set: packed in Redis's order while they are few, and then in a trie.
type dictionary[V any] struct {
	packed []item[V]
	root   *trie[V] // nil while packed
	owner  *Owner   // nil until the first write after a clone
	bytes  int64
}

// Len returns the number of items.
func (d *dictionary[V]) Len() int {
	if d.root != nil {
		return d.root.count
	}
	return len(d.packed)
}

// Size estimates the bytes held.
func (d *dictionary[V]) Size() int64 { return d.bytes + int64(d.Len())*itemOverhead }

// TextBytes returns the length of all names and values together.
func (d *dictionary[V]) TextBytes() int64 { return d.bytes }

// IsPacked reports whether the value has a compact encoding, in which its order is Redis's.
func (d *dictionary[V]) IsPacked() bool { return d.root == nil }

// Unpack changes to the encoding "hashtable".
func (d *dictionary[V]) Unpack() {
	if d.root == nil {
		d.root = &trie[V]{owner: d.ownerForWrite()}
		for i := range d.packed {
			d.put(&d.packed[i])
		}
		d.packed = nil
	}
}

func (d *dictionary[V]) ownerForWrite() *Owner {
	if d.owner == nil {
		d.owner = new(Owner)
	}
	return d.owner
}

func (d *dictionary[V]) clone() dictionary[V] {
	d.owner = nil
	return dictionary[V]{packed: slices.Clone(d.packed), root: d.root, bytes: d.bytes}
}

// find returns the item with the target's name, or nil. The position is for a packed one.
func (d *dictionary[V]) find(target *item[V]) (found *item[V], position int) {
	if d.root != nil {
		return d.root.find(target.rank, target.name), 0
	}
	for i := range d.packed {
		if entry := &d.packed[i]; entry.rank == target.rank && entry.name == target.name {
			return entry, i
		}
	}
	return nil, 0
}

func (d *dictionary[V]) at(index int) *item[V] {
	if d.root != nil {
		return d.root.at(index)
	}
	return &d.packed[index]
}

// put adds an item to the trie, or replaces the one of its name.
func (d *dictionary[V]) put(entry *item[V]) { d.root = d.root.put(d.ownerForWrite(), entry, rankBits) }

// remove takes out an item that find has found.
func (d *dictionary[V]) remove(entry *item[V], position int) {
	if d.root != nil {
		d.root = d.root.remove(d.ownerForWrite(), entry.rank, entry.name, rankBits)
	} else {
		d.packed = slices.Delete(d.packed, position, position+1)
	}
}

func (d *dictionary[V]) each(yield func(*item[V]) bool) {
	if d.root != nil {
		d.root.walk(0, rankBits, yield)
	}
	for i := range d.packed {
		if !yield(&d.packed[i]) {
			return
		}
	}
}

// ScanNames implements Scannable.
func (d *dictionary[V]) ScanNames(startRank int64, isReversed bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		visit := func(entry *item[V]) bool { return yield(entry.name) }
		switch {
		case d.root == nil:
			d.each(visit)
		case isReversed:
			d.root.walkBackward(startRank, rankBits, visit)
		default:
			d.root.walk(startRank, rankBits, visit)
		}
	}
}

// appendInOrder adds the encoding and the items, in a way that shows any order of their own that they have.
func (d *dictionary[V]) appendInOrder(b []byte, write itemWriter[V]) []byte {
	if b = AppendBool(b, d.IsPacked()); !d.IsPacked() {
		return d.appendContents(b, write)
	}
	b = AppendInt(b, len(d.packed))
	for i := range d.packed {
		b = write(b, &d.packed[i])
	}
	return b
}

// appendContents adds the items whatever their order and encoding: a few by name, and many as the sum of their hashes.
func (d *dictionary[V]) appendContents(b []byte, write itemWriter[V]) []byte {
	b = AppendInt(b, d.Len())
	if d.Len() <= maxInlineItems {
		for _, entry := range slices.SortedFunc(d.each, func(a, b *item[V]) int { return strings.Compare(a.name, b.name) }) {
			b = write(b, entry)
		}
		return b
	}
	sum := sumHashes(d.packed, write)
	if d.root != nil {
		sum = d.root.sumHashes(write)
	}
	bytes := sum.Bytes()
	return append(b, bytes[:]...)
}

func (d *dictionary[V]) preview(limit int, row func(*item[V]) Element) (rows []Element) {
	for entry := range d.each {
		if len(rows) >= limit {
			break
		}
		rows = append(rows, row(entry))
	}
	return rows
}
