package keyspace

import (
	"iter"
	"math"
)

// elementOverhead is roughly what a list's element costs beyond its bytes.
const elementOverhead = 24

// List holds strings in order. Methods that take a limit take the parameter list-max-listpack-size.
type List struct {
	ownership
	elements  sequence[string]
	packed    int // the bytes of the elements in a listpack
	quicklist bool
}

// NewList makes an empty list.
func NewList() *List { return &List{} }

// Len returns the number of elements. A nil list has none.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	return l.elements.count
}

// At returns the element at a position.
func (l *List) At(index int) string { return *l.elements.at(index) }

// Range yields the elements from one position up to but not including another, backwards on request.
// They must not be changed.
func (l *List) Range(from, to int, isReversed bool) iter.Seq[*string] {
	return l.elements.iterateRange(from, to, isReversed)
}

// Insert puts an element at a position, from 0 to Len.
func (l *List) Insert(index int, element string) {
	l.elements.insert(l.owner(), index, element)
	l.packed += computeListpackStringSize(element)
}

// Set replaces the element at a position.
func (l *List) Set(index int, element string) {
	l.Insert(index, element) // an edit in place would leave the old element held by a branch
	l.Remove(index+1, index+2)
}

// Remove takes out the elements from one position up to but not including another.
func (l *List) Remove(from, to int) {
	for element := range l.Range(from, to, false) {
		l.packed -= computeListpackStringSize(*element)
	}
	l.elements.remove(l.owner(), from, to)
}

// getListpackBounds returns the most that a list may hold in the compact encoding.
func getListpackBounds(limit int) (bytes, count int) {
	if limit >= 0 {
		return 8192, max(limit, 1)
	}
	return 4096 << min(-limit-1, 4), math.MaxInt
}

// PrepareInsert leaves the compact encoding if these further elements would not fit in it.
func (l *List) PrepareInsert(limit int, elements ...string) {
	size := emptyListpackSize + l.packed
	for _, element := range elements {
		size += len(element)
	}
	if bytes, count := getListpackBounds(limit); size > bytes || l.Len()+len(elements) > count {
		l.quicklist = true
	}
}

// Compact returns to the compact encoding if the list has shrunk to half of what fits in it.
func (l *List) Compact(limit int) {
	bytes, count := getListpackBounds(limit)
	if limit < 0 && emptyListpackSize+l.packed <= bytes/2 || limit >= 0 && l.Len() <= count/2 && emptyListpackSize+l.packed <= bytes {
		l.quicklist = false
	}
}

func (l *List) Type() Type  { return TypeList }
func (l *List) Size() int64 { return int64(l.packed) + int64(l.Len())*elementOverhead }

func (l *List) Encoding() string {
	if l.quicklist {
		return "quicklist"
	}
	return "listpack"
}

func (l *List) Clone() Value {
	l.markShared()
	return new(*l)
}

func (l *List) AppendFingerprint(b []byte, _ int64) []byte {
	return l.AppendOutcome(AppendBool(b, l.quicklist))
}

func (l *List) AppendOutcome(b []byte) []byte {
	return l.elements.appendItems(b, func(b []byte, element *string) []byte { return AppendString(b, *element) })
}

func (l *List) Preview(limit int) (rows []Element) {
	for element := range l.Range(0, min(limit, l.Len()), false) {
		rows = append(rows, Element{Value: *element})
	}
	return rows
}
