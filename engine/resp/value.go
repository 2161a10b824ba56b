// Package resp holds Redis replies as values, their wire forms, and redis-cli's line syntax and printing.
package resp

import (
	"math"
	"strconv"
)

// Kind is a reply's RESP3 type. Under RESP2 the newer kinds are sent as Redis sends them to old clients.
type Kind uint8

// The kinds of reply.
const (
	KindNull      Kind = iota // $-1 under RESP2
	KindNullArray             // *-1 under RESP2
	KindStatus
	KindError
	KindInt
	KindBulk
	KindArray
	KindMap // Items alternate key and value
	KindSet
	KindPush
	KindDouble
	KindBool
	KindBigNumber
	KindVerbatim // Str starts with the format, as in "txt:"
)

// Value is one reply. It is never changed once made, so replies may share their parts.
type Value struct {
	Kind  Kind
	Int   int64 // an integer, a boolean as 0 or 1, or a double's bits
	Str   string
	Items []Value
}

// Replies that many commands give.
var (
	OK        = Status("OK")
	Null      = Value{Kind: KindNull}
	NullArray = Value{Kind: KindNullArray}
)

// Status returns a simple string such as OK.
func Status(text string) Value { return Value{Kind: KindStatus, Str: text} }

// Error returns an error reply. The text starts with its code, as in "ERR syntax error".
func Error(text string) Value { return Value{Kind: KindError, Str: text} }

// Int returns an integer reply.
func Int[N int | int64](n N) Value { return Value{Kind: KindInt, Int: int64(n)} }

// Bulk returns a binary-safe string.
func Bulk(bytes string) Value { return Value{Kind: KindBulk, Str: bytes} }

// Array returns a list of replies.
func Array(items ...Value) Value { return Value{Kind: KindArray, Items: items} }

// Map returns a list of alternating keys and values.
func Map(keysAndValues ...Value) Value { return Value{Kind: KindMap, Items: keysAndValues} }

// Set returns a list of distinct replies.
func Set(items ...Value) Value { return Value{Kind: KindSet, Items: items} }

// Push returns a message that no command asked for.
func Push(items ...Value) Value { return Value{Kind: KindPush, Items: items} }

// Double returns a floating-point reply.
func Double(f float64) Value { return Value{Kind: KindDouble, Int: int64(math.Float64bits(f))} }

// Decimal returns a floating-point reply that is sent as these digits, which may be more than a double holds.
func Decimal(digits string) Value {
	f, _ := strconv.ParseFloat(digits, 64)
	return Value{Kind: KindDouble, Int: Double(f).Int, Str: digits}
}

// Bool returns a boolean reply, an integer under RESP2.
func Bool(b bool) Value {
	if b {
		return Value{Kind: KindBool, Int: 1}
	}
	return Value{Kind: KindBool}
}

// Text is plain text for people, such as INFO's.
func Text(text string) Value { return Value{Kind: KindVerbatim, Str: "txt:" + text} }

// Bulks returns an array of binary-safe strings.
func Bulks(list []string) Value {
	items := make([]Value, len(list))
	for i, bytes := range list {
		items[i] = Bulk(bytes)
	}
	return Array(items...)
}

// Float returns the number in a double reply.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// Equal reports whether two replies are the same in every part.
func (v *Value) Equal(other *Value) bool {
	if v.Kind != other.Kind || v.Int != other.Int || v.Str != other.Str || len(v.Items) != len(other.Items) {
		return false
	}
	for i := range v.Items {
		if !v.Items[i].Equal(&other.Items[i]) {
			return false
		}
	}
	return true
}

// Size returns the length of the reply's text, with perItem bytes more for each item in it at any depth.
func (v *Value) Size(perItem int64) int64 {
	size := int64(len(v.Str)) + int64(len(v.Items))*perItem
	for i := range v.Items {
		size += v.Items[i].Size(perItem)
	}
	return size
}

// IsError reports whether the reply is an error.
func (v Value) IsError() bool { return v.Kind == KindError }

// IsNull reports whether the reply is either form of null.
func (v Value) IsNull() bool { return v.Kind <= KindNullArray }
