package keyspace

import (
	"slices"
	"sort"

	"txlab/engine/resp"
)

type member = item[struct{}]

// Set holds distinct strings. While it is packed they are in numeric order if it has only ever held integers,
// and otherwise in order of arrival, as in Redis.
type Set struct {
	dictionary[struct{}]
	integers bool // packed as Redis's "intset"
}

// NewSet makes an empty set, in the encoding for integers or the one for any text.
func NewSet(isIntset bool) *Set { return &Set{integers: isIntset} }

// IsIntset reports whether the encoding is "intset".
func (s *Set) IsIntset() bool { return s.integers && s.IsPacked() }

// Has reports whether a string is a member. A nil set has none.
func (s *Set) Has(name string) bool {
	if s == nil {
		return false
	}
	target := newItem[struct{}](name)
	entry, _ := s.find(&target)
	return entry != nil
}

// At returns the member at a position in the order of All.
func (s *Set) At(index int) string { return s.at(index).name }

// All yields the members. The set must not change meanwhile.
func (s *Set) All(yield func(string) bool) {
	s.each(func(entry *member) bool { return yield(entry.name) })
}

// Add reports whether the member is new.
func (s *Set) Add(name string, limits PackLimits) bool {
	next := newItem[struct{}](name)
	if entry, _ := s.find(&next); entry != nil {
		return false
	}
	s.bytes += int64(len(name))
	if s.IsPacked() {
		if position, fits := s.findInsertIndex(name, limits); fits {
			s.packed = slices.Insert(s.packed, position, next)
			return true
		}
		s.Unpack()
	}
	s.put(&next)
	return true
}

// findInsertIndex finds where a new member goes in a packed set, unless the set must be unpacked for it.
func (s *Set) findInsertIndex(name string, limits PackLimits) (position int, fits bool) {
	count, maxLength := len(s.packed), len(name)
	if s.integers {
		if n, isInteger := resp.ParseInt(name); isInteger {
			return sort.Search(count, func(i int) bool {
				other, _ := resp.ParseInt(s.packed[i].name)
				return other > n
			}), count < limits.Integers
		}
		s.integers = false
		if count > 0 {
			maxLength = max(maxLength, len(s.packed[0].name), len(s.packed[count-1].name))
		}
	}
	return count, count < limits.Entries && maxLength <= limits.Value
}

// Remove reports whether the member was there.
func (s *Set) Remove(name string) bool {
	target := newItem[struct{}](name)
	entry, position := s.find(&target)
	if entry != nil {
		s.bytes -= int64(len(name))
		s.remove(entry, position)
	}
	return entry != nil
}

func (s *Set) Type() Type   { return TypeSet }
func (s *Set) Clone() Value { return &Set{s.clone(), s.integers} }

func (s *Set) Encoding() string {
	switch {
	case !s.IsPacked():
		return "hashtable"
	case s.integers:
		return "intset"
	}
	return "listpack"
}

func appendMember(b []byte, entry *member) []byte { return AppendString(b, entry.name) }

func (s *Set) AppendFingerprint(b []byte, _ int64) []byte {
	return AppendBool(s.appendInOrder(b, appendMember), s.IsIntset())
}

func (s *Set) AppendOutcome(b []byte) []byte { return s.appendContents(b, appendMember) }

func (s *Set) Preview(limit int) []Element {
	return s.preview(limit, func(entry *member) Element { return Element{Value: entry.name} })
}
