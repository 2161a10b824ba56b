package lua

import (
	"hash/maphash"
	"iter"
	"math"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// Table is a Lua table. It divides its keys between an array and a hash part by
// Lua's own rule, so that # nearly always agrees with Redis even around holes.
// It iterates over the array, and then over the rest in order of insertion.
//
// Its methods are raw, and neither charge a task nor respect IsReadOnly: a Go
// function that changes a script's table uses Call.RawSet.
type Table struct {
	array      []Value // keys 1 to len; Go's nil marks an empty slot
	entries    []entry // the capacity is 0 or a power of two
	index      []int32 // open addressing into entries, counting from 1; nil for a few entries
	metatable  *Table
	sharedID   int32 // its ID in a VM, or 0
	readOnly   bool
	lastScanID uint64 // the last heap scan that saw it
}

// entry keeps its key when its value is removed, so that a traversal can continue.
type entry struct {
	key, value Value
	hash       uint32
}

// Type makes a *Table a Value.
func (*Table) Type() glua.LValueType { return glua.LTTable }
func (*Table) String() string        { return "table" }

// NewTable makes a table with capacity for the keys 1 to arraySize and hashSize others.
func NewTable(arraySize, hashSize int) *Table {
	t := &Table{}
	if arraySize > 0 {
		t.array = make([]Value, arraySize)
	}
	if hashSize > 0 {
		t.makeHash(hashSize)
	}
	return t
}

// NewList makes a table of values, and keeps the slice.
func NewList(values ...Value) *Table {
	for i, v := range values {
		values[i] = toSlot(v)
	}
	return &Table{array: values[:len(values):len(values)]}
}

// Metatable returns the table's metatable, or nil.
func (t *Table) Metatable() *Table { return t.metatable }

// SetMetatable sets the metatable, or with nil removes it.
func (t *Table) SetMetatable(metatable *Table) { t.metatable = metatable }

// IsReadOnly reports whether Lua code is kept from changing the table.
func (t *Table) IsReadOnly() bool { return t.readOnly }

// hashSeed differs from run to run. Nothing can see that: order is by insertion.
var hashSeed = maphash.MakeSeed()

// hashKey never returns 0, which stands for "not computed yet".
func hashKey(key Value) uint32 {
	switch key := key.(type) {
	case String:
		return hashString(string(key))
	case Number:
		return hashNumber(key)
	}
	return uint32(maphash.Comparable(hashSeed, key)) | 1<<31
}

func hashString(s string) uint32 { return uint32(maphash.String(hashSeed, s)) | 1<<31 }

func hashNumber(n Number) uint32 {
	const mixer = 0x9e3779b97f4a7c15
	if n == 0 {
		n = 0 // -0 is the same key
	}
	h := math.Float64bits(float64(n))
	h = (h ^ h>>32) * mixer
	return uint32((h^h>>29)*mixer>>32) | 1<<31
}

// find returns the position of a key in entries, or -1.
func (t *Table) find(key Value, hash uint32) int {
	if t.index == nil {
		for i := range t.entries {
			if e := &t.entries[i]; e.hash == hash && isRawEqual(e.key, key) {
				return i
			}
		}
		return -1
	}
	mask := uint32(len(t.index) - 1)
	for probe := hash & mask; t.index[probe] != 0; probe = (probe + 1) & mask {
		i := int(t.index[probe] - 1)
		if e := &t.entries[i]; e.hash == hash && isRawEqual(e.key, key) {
			return i
		}
	}
	return -1
}

// isRawEqual is a == b, without the chain of calls that Go takes to compare two strings in interfaces.
func isRawEqual(a, b Value) bool {
	if a, ok := a.(String); ok {
		b, ok := b.(String)
		return ok && len(a) == len(b) && (unsafe.StringData(string(a)) == unsafe.StringData(string(b)) || a == b)
	}
	return a == b
}

// findSlot returns where a key's value is kept, or nil. hash is 0 or the key's hash.
func (t *Table) findSlot(key Value, hash uint32) *Value {
	if n, ok := key.(Number); ok {
		if i, ok := toPositiveInt(n); ok && i <= len(t.array) {
			return &t.array[i-1]
		}
	}
	if len(t.entries) == 0 {
		return nil
	}
	if hash == 0 {
		hash = hashKey(key)
	}
	return t.findFieldSlot(key, hash)
}

// findFieldSlot is findSlot for a key that is not in the array, and whose hash is known.
func (t *Table) findFieldSlot(key Value, hash uint32) *Value {
	if i := t.find(key, hash); i >= 0 {
		return &t.entries[i].value
	}
	return nil
}

// lookup returns a key's value, or Go's nil.
func (t *Table) lookup(key Value, hash uint32) Value {
	if slot := t.findSlot(key, hash); slot != nil {
		return *slot
	}
	return nil
}

func (t *Table) valueAt(position int) Value {
	if position < 0 {
		return Nil
	}
	return orNil(t.entries[position].value)
}

// Get is rawget.
func (t *Table) Get(key Value) Value { return orNil(t.lookup(key, 0)) }

// GetString is Get for a string key.
func (t *Table) GetString(key string) Value { return t.valueAt(t.find(String(key), hashString(key))) }

// GetInt is Get for an integer key.
func (t *Table) GetInt(key int) Value {
	if uint(key-1) < uint(len(t.array)) {
		return orNil(t.array[key-1])
	}
	return t.valueAt(t.find(Number(key), hashNumber(Number(key))))
}

// Set is rawset. The key is neither nil nor NaN.
func (t *Table) Set(key, v Value) { t.set(key, 0, v) }

// set is Set, where hash is 0 or the key's hash.
func (t *Table) set(key Value, hash uint32, v Value) {
	if slot := t.findSlot(key, hash); slot != nil {
		*slot = toSlot(v)
	} else if !IsNil(v) {
		if t.isFull() {
			t.resize(t.computeSizesWith(key))
		}
		t.insert(key, hash, v)
	}
}

// SetString is Set for a string key.
func (t *Table) SetString(key string, v Value) { t.set(String(key), hashString(key), v) }

// SetInt is Set for an integer key.
func (t *Table) SetInt(key int, v Value) {
	if uint(key-1) < uint(len(t.array)) {
		t.array[key-1] = toSlot(v)
		return
	}
	t.Set(boxInt(key), v)
}

// SlotCount returns the number of slots that All visits, empty ones included.
func (t *Table) SlotCount() int { return len(t.array) + len(t.entries) }

// MoveRange copies the values of the keys first to last so that they start at the key
// to. It does nothing, and reports false, unless all lie in the array part.
func (t *Table) MoveRange(first, last, to int) bool {
	if min(first, to) < 1 || first > last+1 || max(last, to+last-first) > len(t.array) {
		return false
	}
	copy(t.array[to-1:], t.array[first-1:last])
	return true
}

// Len is Lua's #: an index whose value is not nil while the next one's is.
func (t *Table) Len() int {
	nonNilIndex, nilIndex := 0, len(t.array)
	if nilIndex == 0 || t.array[nilIndex-1] != nil {
		if len(t.entries) == 0 {
			return nilIndex
		}
		for nonNilIndex, nilIndex = nilIndex, nilIndex+1; !IsNil(t.GetInt(nilIndex)); nonNilIndex, nilIndex = nilIndex, nilIndex*2 {
			if nilIndex > math.MaxInt32/2 {
				return t.findFirstNilIndex() - 1
			}
		}
	}
	for nilIndex-nonNilIndex > 1 {
		middle := (nonNilIndex + nilIndex) / 2
		if middle <= len(t.array) && t.array[middle-1] != nil || middle > len(t.array) && !IsNil(t.GetInt(middle)) {
			nonNilIndex = middle
		} else {
			nilIndex = middle
		}
	}
	return nonNilIndex
}

func (t *Table) findFirstNilIndex() int {
	i := len(t.array) + 1
	for !IsNil(t.GetInt(i)) {
		i++
	}
	return i
}

// All iterates over the array part, and then over the other keys in order of insertion.
func (t *Table) All() iter.Seq2[Value, Value] { return t.iterate(false) }

func (t *Table) iterate(reversed bool) iter.Seq2[Value, Value] {
	return func(yield func(key, v Value) bool) {
		for key, v, position := t.findPair(0, reversed); key != nil && yield(key, v); {
			key, v, position = t.findPair(position+1, reversed)
		}
	}
}

// mapEntryIndex converts between an index of entries and its rank in the order of iteration, in either direction.
func (t *Table) mapEntryIndex(i int, reversed bool) int {
	if reversed {
		return len(t.entries) - 1 - i
	}
	return i
}

// findPair returns the first pair at or after position start in the order of iteration. Past the end, key is Go's nil.
func (t *Table) findPair(start int, reversed bool) (key, v Value, position int) {
	for position = start; position < len(t.array); position++ {
		if v := t.array[position]; v != nil {
			return boxInt(position + 1), v, position
		}
	}
	for ; position < t.SlotCount(); position++ {
		if e := &t.entries[t.mapEntryIndex(position-len(t.array), reversed)]; e.value != nil {
			return e.key, e.value, position
		}
	}
	return nil, nil, position
}

// findNextPosition returns the position that follows key, or -1 if the key is unknown.
func (t *Table) findNextPosition(key Value, reversed bool) int {
	if IsNil(key) {
		return 0
	}
	if i := toArrayIndex(key); i > 0 && i <= len(t.array) {
		return i
	}
	if i := t.find(key, hashKey(key)); i >= 0 {
		return len(t.array) + t.mapEntryIndex(i, reversed) + 1
	}
	return -1
}
