// Package keyspace holds typed values in numbered databases, with expiry, change events,
// cheap snapshots and fingerprints.
package keyspace

import "encoding/binary"

// Type is the kind of value that a key holds.
type Type uint8

// The types of value.
const (
	TypeString Type = iota
	TypeList
	TypeSet
	TypeSortedSet
	TypeHash
	TypeStream
)

// String returns the name that the TYPE command reports.
func (t Type) String() string {
	return [...]string{"string", "list", "set", "zset", "hash", "stream"}[t]
}

// Value is what a key holds. Implementations are pointers and change in place: the keyspace
// calls Clone before it lets a handler change a value that a snapshot shares.
type Value interface {
	Type() Type
	// Encoding is what OBJECT ENCODING answers.
	Encoding() string
	// Len is the number of elements, or of a string's bytes.
	Len() int
	// Size estimates the bytes held, in constant time. Equal fingerprints must give equal sizes.
	Size() int64
	// Clone makes a copy. Either one may change afterwards, unseen by the other.
	// A large value shares its parts, since a race takes a snapshot at almost every step.
	Clone() Value
	// AppendFingerprint adds all that any later reply could show, with deadlines relative to now.
	// The bytes must show where they end.
	AppendFingerprint(b []byte, now int64) []byte
	// AppendOutcome adds the contents alone: no deadlines or encoding, and hashes and sets sorted.
	// The bytes must show where they end.
	AppendOutcome(b []byte) []byte
	// Preview lists the first elements, at most limit of them, at a cost bounded by limit.
	Preview(limit int) []Element
}

// Expiring is a Value whose parts have deadlines of their own.
type Expiring interface {
	// NextDeadline is the earliest deadline of any part, or 0.
	NextDeadline() int64
	// Expire removes the parts whose deadline is at or before now, and names them.
	Expire(now int64) []string
}

// Element is one row of a preview.
type Element struct {
	Name     string   // a hash's field, a sorted set's member, a stream entry's ID; otherwise empty
	Value    string   // a string, a list's or set's element, a field's value, a score
	Fields   []string // a stream entry's fields and values
	Deadline int64    // a hash field's, or 0
}

// AppendString adds bytes to a fingerprint, with their length.
func AppendString(b []byte, bytes string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(bytes))), bytes...)
}

// AppendStrings adds a list to a fingerprint, with its length.
func AppendStrings(b []byte, list []string) []byte {
	b = AppendInt(b, len(list))
	for _, bytes := range list {
		b = AppendString(b, bytes)
	}
	return b
}

// AppendInt adds a number to a fingerprint.
func AppendInt[N ~int | ~int64 | ~uint64](b []byte, n N) []byte {
	return binary.AppendVarint(b, int64(n))
}

// AppendBool adds a flag to a fingerprint.
func AppendBool(b []byte, flag bool) []byte {
	if flag {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendDeadline adds a deadline to a fingerprint as the time left. A deadline of 0 is none.
func AppendDeadline(b []byte, deadline, now int64) []byte {
	if deadline == 0 {
		return append(b, 0)
	}
	return AppendInt(append(b, 1), deadline-now)
}
