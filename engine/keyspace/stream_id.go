package keyspace

import (
	"cmp"
	"math"
	"strconv"
)

// StreamID names a stream's entry: a time in milliseconds, and a number among the entries of that time.
type StreamID struct{ Time, Sequence uint64 }

// LastStreamID is the greatest ID. The least is the zero value, which no entry has.
var LastStreamID = StreamID{math.MaxUint64, math.MaxUint64}

// Compare is negative, zero or positive as the ID is before, at or after the other.
func (id StreamID) Compare(other StreamID) int {
	if id.Time != other.Time {
		return cmp.Compare(id.Time, other.Time)
	}
	return cmp.Compare(id.Sequence, other.Sequence)
}

// Before reports whether the ID is less than the other.
func (id StreamID) Before(other StreamID) bool { return id.Compare(other) < 0 }

// IsZero reports whether the ID is 0-0.
func (id StreamID) IsZero() bool { return id == StreamID{} }

// Next returns the following ID. After the greatest comes zero.
func (id StreamID) Next() StreamID {
	if id.Sequence++; id.Sequence == 0 {
		id.Time++
	}
	return id
}

// Previous undoes Next.
func (id StreamID) Previous() StreamID {
	if id.Sequence--; id.Sequence == math.MaxUint64 {
		id.Time--
	}
	return id
}

// MaxStreamIDLength is the length of LastStreamID's text.
const MaxStreamIDLength = 41

// AppendDigits adds the ID as replies give it.
func (id StreamID) AppendDigits(b []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(b, id.Time, 10), '-'), id.Sequence, 10)
}

func (id StreamID) String() string {
	return string(id.AppendDigits(make([]byte, 0, MaxStreamIDLength)))
}

func (id StreamID) appendTo(b []byte) []byte { return AppendInt(AppendInt(b, id.Time), id.Sequence) }
