package keyspace

// Vector is a list that is cloned in constant time, for what a server keeps outside its keys. The zero value is empty.
type Vector[T any] struct {
	ownership
	items sequence[T]
}

// Clone makes a copy. Either one may change afterwards, unseen by the other.
func (v *Vector[T]) Clone() Vector[T] {
	v.markShared()
	return *v
}

// Len returns the number of items.
func (v *Vector[T]) Len() int { return v.items.count }

// At returns an item, which must not be changed.
func (v *Vector[T]) At(index int) *T { return v.items.at(index) }

// Edit returns an item, which may be changed until the next write, but not in what Find compares.
func (v *Vector[T]) Edit(index int) *T { return v.items.edit(v.owner(), index) }

// Insert puts an item at a position, from 0 to Len.
func (v *Vector[T]) Insert(index int, item T) { v.items.insert(v.owner(), index, item) }

// Remove takes out the items from one position up to but not including another.
func (v *Vector[T]) Remove(from, to int) { v.items.remove(v.owner(), from, to) }

// Find is for sorted items. Given how an item compares with the target, it returns the index or the insertion point.
func (v *Vector[T]) Find(compare func(*T) int) (index int, found bool) { return v.items.find(compare) }

// AppendFingerprint adds the items in order, at the cost of those that have changed. Write must always be the same.
func (v *Vector[T]) AppendFingerprint(b []byte, write func([]byte, *T) []byte) []byte {
	return v.items.appendItems(b, write)
}

// Slice returns all the items, which must not be changed. It is valid until the next write, and a few cost nothing.
func (v *Vector[T]) Slice() []T {
	switch root := v.items.root; {
	case root == nil:
		return nil
	case root.children == nil:
		return root.items
	}
	items := make([]T, 0, v.Len())
	for item := range v.items.all() {
		items = append(items, *item)
	}
	return items
}
