package keyspace

import (
	"iter"
	"slices"
)

const (
	// A node of a sequence splits when it has maxWidth items or children and needs one more.
	maxWidth = 32
	// A node that is down to minWidth joins a neighbour that has capacity for it.
	minWidth = maxWidth / 4
)

// sequence is a copy-on-write B-tree of items by position. Branches count their items, so a position or a rank
// is found without a walk. Copying the struct takes a snapshot, provided that neither side uses the old owner again.
// That holds for sequences inside items too, so one owner serves a whole value.
type sequence[T any] struct {
	root  *node[T]
	count int
}

// node is a leaf, or a branch with children. None is empty.
// A branch's items are copies of the first item under each child, so a search reads one slice at each level.
// The copies miss what edit changes, which therefore must not be what a search looks at.
type node[T any] struct {
	owner    *Owner
	items    []T
	children []sequence[T]
	digest   *digest // nil until it is asked for
}

// ownership returns a value the owner for its writes.
type ownership struct{ token *Owner }

func (o *ownership) owner() *Owner {
	if o.token == nil {
		o.token = new(Owner)
	}
	return o.token
}

// markShared must come before a value is copied.
func (o *ownership) markShared() { o.token = nil }

func (n *node[T]) width() int { return len(n.items) }

// locate finds the child of a branch that holds a position, and the position within it.
// It counts from the nearer end, so the ends cost one step a level.
func (s *sequence[T]) locate(index int) (child, offset int) {
	children := s.root.children
	if index < s.count/2 {
		for index >= children[child].count {
			index -= children[child].count
			child++
		}
		return child, index
	}
	child = len(children) - 1
	index -= s.count - children[child].count
	for index < 0 {
		child--
		index += children[child].count
	}
	return child, index
}

// at returns an item, which must not be changed.
func (s *sequence[T]) at(index int) *T {
	leaf, offset := s.leafAt(index)
	return &leaf[offset]
}

func (s *sequence[T]) leafAt(index int) (leaf []T, offset int) {
	for s.root.children != nil {
		var child int
		child, index = s.locate(index)
		s = &s.root.children[child]
	}
	return s.root.items, index
}

// search returns the position of the first item that has reached some point, or the count if none has.
func (s *sequence[T]) search(predicate func(*T) bool) (index int) {
	for n := s.root; n != nil; {
		low, high := 0, len(n.items)
		for low < high {
			if middle := (low + high) >> 1; predicate(&n.items[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		index, n = n.descend(index, low)
	}
	return index
}

// descend takes a search one level down, given how many of a node's items come before the point that it looks for.
// It adds the items passed over to the position. The next node is nil at the end.
func (n *node[T]) descend(position, before int) (int, *node[T]) {
	if n.children == nil || before == 0 {
		return position + before, nil
	}
	for _, child := range n.children[:before-1] {
		position += child.count
	}
	return position, n.children[before-1].root
}

// find is for sorted items. Given how an item compares with the target, it returns the index or the insertion point.
func (s *sequence[T]) find(compare func(*T) int) (index int, found bool) {
	index = s.search(func(entry *T) bool { return compare(entry) >= 0 })
	return index, index < s.count && compare(s.at(index)) == 0
}

// iterateRange yields the items at the positions from up to but not including to, backwards on request.
func (s *sequence[T]) iterateRange(from, to int, isReversed bool) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		index, step := from, 1
		if isReversed {
			index, step = to-1, -1
		}
		for from <= index && index < to {
			leaf, i := s.leafAt(index)
			for ; 0 <= i && i < len(leaf) && from <= index && index < to; i, index = i+step, index+step {
				if !yield(&leaf[i]) {
					return
				}
			}
		}
	}
}

func (s *sequence[T]) all() iter.Seq[*T] { return s.iterateRange(0, s.count, false) }

// editRoot makes the root ready to be changed.
func (s *sequence[T]) editRoot(owner *Owner) *node[T] {
	if n := s.root; n.owner != owner {
		s.root = &node[T]{owner: owner, items: cloneWithCapacity(n.items), children: cloneWithCapacity(n.children)}
	} else if n.digest != nil {
		n.digest = nil
	}
	return s.root
}

// cloneWithCapacity copies a node's contents, with capacity for the insertion that often follows.
func cloneWithCapacity[T any](items []T) []T {
	if items == nil {
		return nil
	}
	return append(make([]T, 0, min(len(items)+1, maxWidth)), items...)
}

// edit returns an item, which may be changed until the next write to the sequence.
func (s *sequence[T]) edit(owner *Owner, index int) *T {
	for s.editRoot(owner).children != nil {
		var child int
		child, index = s.locate(index)
		s = &s.root.children[child]
	}
	return &s.root.items[index]
}

func (s *sequence[T]) insert(owner *Owner, index int, item T) {
	if s.root == nil {
		s.root = &node[T]{owner: owner}
	}
	if s.root.width() == maxWidth {
		s.root = &node[T]{owner: owner, items: []T{s.root.items[0]}, children: []sequence[T]{*s}}
	}
	for {
		n := s.editRoot(owner)
		if n.children == nil {
			n.items = slices.Insert(n.items, index, item)
			s.count++
			return
		}
		child, offset := s.locate(index)
		if n.children[child].root.width() == maxWidth {
			right := n.children[child].split(owner, offset)
			n.items, n.children = slices.Insert(n.items, child+1, right.root.items[0]), slices.Insert(n.children, child+1, right)
			if left := n.children[child].count; offset > left {
				child, offset = child+1, offset-left
			}
		}
		if offset == 0 {
			n.items[child] = item
		}
		s.count++
		s, index = &n.children[child], offset
	}
}

// split moves the later part of a full node to a new one. An insertion at the very end leaves
// the node nearly full, since queues, streams and rising scores never come back to it.
func (s *sequence[T]) split(owner *Owner, insertion int) sequence[T] {
	n, kept := s.editRoot(owner), maxWidth/2
	if insertion == s.count {
		kept = maxWidth - 1
	}
	right := sequence[T]{root: &node[T]{owner: owner}}
	if n.items, right.root.items = splitAt(n.items, kept); n.children == nil {
		right.count = maxWidth - kept
	} else {
		n.children, right.root.children = splitAt(n.children, kept)
		for _, child := range right.root.children {
			right.count += child.count
		}
	}
	s.count -= right.count
	return right
}

func splitAt[T any](items []T, index int) (before, after []T) {
	after = append(make([]T, 0, maxWidth), items[index:]...)
	clear(items[index:])
	return items[:index], after
}

// remove takes out the items at the positions from up to but not including to.
func (s *sequence[T]) remove(owner *Owner, from, to int) {
	if from >= to {
		return
	}
	if to-from == s.count {
		*s = sequence[T]{}
		return
	}
	s.removeSubrange(owner, from, to)
	for len(s.root.children) == 1 {
		s.root = s.root.children[0].root
	}
}

// removeSubrange leaves at least one item.
func (s *sequence[T]) removeSubrange(owner *Owner, from, to int) {
	n, left := s.editRoot(owner), to-from
	if n.children == nil {
		n.items = slices.Delete(n.items, from, to)
		s.count -= left
		return
	}
	first, offset := s.locate(from)
	isSingleChild := offset+left < n.children[first].count
	s.count -= left
	for i := first; left > 0; offset = 0 {
		child := &n.children[i]
		removedCount := min(left, child.count-offset)
		if left -= removedCount; removedCount == child.count {
			n.removeChild(i)
		} else {
			if child.removeSubrange(owner, offset, offset+removedCount); offset == 0 {
				n.items[i] = child.root.items[0]
			}
			i++
		}
	}
	if isSingleChild && n.children[first].root.width() > minWidth {
		return // its neighbours need not be read
	}
	n.mergeIfSparse(owner, first)
	n.mergeIfSparse(owner, first-1)
}

// mergeIfSparse joins a child with the next, if either is nearly empty and the two fit in one.
func (n *node[T]) mergeIfSparse(owner *Owner, index int) {
	if index < 0 || index+1 >= len(n.children) {
		return
	}
	left, right := &n.children[index], n.children[index+1]
	if a, b := left.root.width(), right.root.width(); min(a, b) > minWidth || a+b > maxWidth-minWidth {
		return
	}
	joined := left.editRoot(owner)
	joined.items = append(joined.items, right.root.items...)
	joined.children = append(joined.children, right.root.children...)
	left.count += right.count
	n.removeChild(index + 1)
}

func (n *node[T]) removeChild(index int) {
	n.items, n.children = slices.Delete(n.items, index, index+1), slices.Delete(n.children, index, index+1)
}
