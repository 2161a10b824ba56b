package keyspace

import (
	"encoding/binary"
	"iter"

	"github.com/google/btree"

	"txlab/engine/resp"
)

const (
	// pageSize bounds what one small edit of a long string copies.
	pageSize = 256
	// maxEmbedded is the most bytes of key and value together that Redis keeps as "embstr".
	maxEmbedded = 41
	// PreviewBytes is as much of a string as a preview shows.
	PreviewBytes = 64 << 10
)

type stringEncoding uint8

const (
	rawString stringEncoding = iota
	embeddedString
	integerString
)

// String is a binary-safe string value.
type String struct {
	text     string
	paged    *pagedBytes // nil unless a long string has been changed in part
	encoding stringEncoding
}

// pagedBytes overlay a string's text. Bytes that neither has are zero, so a sparse bitmap uses little memory.
type pagedBytes struct {
	pages  *btree.BTreeG[page]
	length int
}

// page is the pageSize bytes from an offset on.
type page struct {
	offset int
	bytes  string
}

var pageFreeList = btree.NewFreeListG[page](0)

// NewString makes the value that SET stores at a key, whose length bears on the encoding.
func NewString(key, text string) *String {
	s := new(String)
	s.set(key, text)
	return s
}

func (s *String) set(key, text string) {
	s.SetText(key, text)
	if text != "" && text[0] <= '9' {
		if _, isInteger := resp.ParseInt(text); isInteger {
			s.encoding = integerString
		}
	}
}

// NewRawString makes a value in the encoding of one that has been edited.
func NewRawString(text string) *String { return &String{text: text} }

// SetInteger replaces the value with a number's digits.
func (s *String) SetInteger(digits string) { *s = String{text: digits, encoding: integerString} }

// SetText replaces the value, and keeps it as text even if it is a number.
func (s *String) SetText(key, text string) {
	*s = String{text: text, encoding: embeddedString}
	s.MoveTo(key)
}

// MoveTo switches the value to the encoding that it has under another key.
func (s *String) MoveTo(key string) {
	if s.encoding == embeddedString && len(key)+len(s.text) > maxEmbedded {
		s.encoding = rawString
	}
}

// Text returns the string's bytes.
func (s *String) Text() string {
	if s.paged == nil {
		return s.text
	}
	return s.Range(0, s.paged.length)
}

// Range returns the bytes from start up to end, which must lie within the string.
func (s *String) Range(start, end int) string {
	if s.paged == nil {
		return s.text[start:end]
	}
	bytes := make([]byte, end-start)
	s.ReadAt(bytes, start)
	return string(bytes)
}

// ReadAt fills a buffer with the bytes from an offset on, and with zeros past the string's end.
func (s *String) ReadAt(buffer []byte, offset int) {
	clear(buffer[copy(buffer, s.text[min(offset, len(s.text)):]):])
	if s.paged == nil {
		return
	}
	first := page{offset: offset - offset%pageSize}
	if offset+len(buffer) <= first.offset+pageSize {
		if p, ok := s.paged.pages.Get(first); ok {
			copy(buffer, p.bytes[offset-p.offset:])
		}
		return
	}
	s.paged.pages.AscendRange(first, page{offset: offset + len(buffer)}, func(p page) bool {
		copy(buffer[max(p.offset-offset, 0):], p.bytes[max(offset-p.offset, 0):])
		return true
	})
}

// Segments yields the stored bytes from start up to end, each run with its offset, in order and without copying. The bytes between runs are zero.
func (s *String) Segments(start, end int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		isActive := true
		// yieldClipped yields the part of a run from start up to limit, and moves start to limit.
		yieldClipped := func(offset int, bytes string, limit int) {
			if stop := min(limit, end, offset+len(bytes)); isActive && start < stop {
				isActive = yield(start, bytes[start-offset:stop-offset])
			}
			start = max(start, limit)
		}
		if s.paged != nil {
			s.paged.pages.AscendRange(page{offset: start - start%pageSize}, page{offset: end}, func(p page) bool {
				yieldClipped(0, s.text, p.offset)
				yieldClipped(p.offset, p.bytes, p.offset+pageSize)
				return isActive
			})
		}
		yieldClipped(0, s.text, end)
	}
}

// WriteAt replaces the bytes from an offset on, first padding the string with zeros to reach it.
func (s *String) WriteAt(bytes string, offset int) {
	s.encoding = rawString
	var buffer [pageSize]byte
	length := max(s.Len(), offset+len(bytes))
	if length <= pageSize {
		copy(buffer[:], s.text)
		copy(buffer[offset:], bytes)
		s.text = string(buffer[:length])
		return
	}
	if s.paged == nil {
		byOffset := func(a, b page) bool { return a.offset < b.offset }
		s.paged = &pagedBytes{pages: btree.NewWithFreeListG(treeDegree, byOffset, pageFreeList)}
	}
	s.paged.length = length
	for bytes != "" {
		start := offset - offset%pageSize
		s.ReadAt(buffer[:], start)
		written := copy(buffer[offset-start:], bytes)
		s.paged.pages.ReplaceOrInsert(page{start, string(buffer[:])})
		bytes, offset = bytes[written:], offset+written
	}
}

func (s *String) Type() Type       { return TypeString }
func (s *String) Encoding() string { return [...]string{"raw", "embstr", "int"}[s.encoding] }
func (s *String) Size() int64      { return int64(s.Len()) }

func (s *String) Len() int {
	if s.paged == nil {
		return len(s.text)
	}
	return s.paged.length
}

func (s *String) Clone() Value {
	clone := *s
	if s.paged != nil {
		clone.paged = &pagedBytes{s.paged.pages.Clone(), s.paged.length}
	}
	return &clone
}

func (s *String) AppendFingerprint(b []byte, _ int64) []byte {
	return s.AppendOutcome(append(b, byte(s.encoding)))
}

func (s *String) AppendOutcome(b []byte) []byte {
	if s.paged == nil {
		return AppendString(b, s.text)
	}
	b = append(binary.AppendUvarint(b, uint64(s.Len())), make([]byte, s.Len())...)
	s.ReadAt(b[len(b)-s.Len():], 0)
	return b
}

func (s *String) Preview(int) []Element {
	return []Element{{Value: s.Range(0, min(s.Len(), PreviewBytes))}}
}
