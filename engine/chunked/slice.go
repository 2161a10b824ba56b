// Package chunked has a slice for millions of items, which grows without copying.
package chunked

const (
	chunkBits = 11
	chunkSize = 1 << chunkBits
)

// Slice is empty as a zero value.
type Slice[T any] struct {
	chunks []*[chunkSize]T
	length uint32
}

// Len counts the items.
func (s *Slice[T]) Len() uint32 { return s.length }

// At points to the item with this index. The pointer stays valid as the slice grows.
func (s *Slice[T]) At(index uint32) *T { return &s.chunks[index>>chunkBits][index%chunkSize] }

// Append adds an item.
func (s *Slice[T]) Append(item T) {
	if s.length%chunkSize == 0 {
		s.chunks = append(s.chunks, new([chunkSize]T))
	}
	*s.At(s.length) = item
	s.length++
}
