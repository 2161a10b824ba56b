package lua

import (
	"math"
	"strings"
)

// MaxIndexChain is how many __index or __newindex tables one access may pass.
const MaxIndexChain = 100

// event is the key of a metamethod, hashed once.
type event struct {
	key  Value
	hash uint32
}

func newEvent(name string) event { return event{String(name), hashString(name)} }

var (
	onIndex, onNewIndex   = newEvent("__index"), newEvent("__newindex")
	onCall, onConcat      = newEvent("__call"), newEvent("__concat")
	onEqual               = newEvent("__eq")
	onLess, onLessEqual   = newEvent("__lt"), newEvent("__le")
	onString, onMetatable = newEvent("__tostring"), newEvent("__metatable")
)

func (c *Call) getMetatable(v Value) *Table {
	switch v := v.(type) {
	case *Table:
		return v.metatable
	case String:
		return c.task.vm.stringMetatable
	}
	return nil
}

// findMetamethod returns a metamethod of v, or Go's nil.
func (c *Call) findMetamethod(v Value, e event) Value {
	if metatable := c.getMetatable(v); metatable != nil {
		return metatable.lookup(e.key, e.hash)
	}
	return nil
}

func (c *Call) findEitherMetamethod(a, b Value, e event) Value {
	if handler := c.findMetamethod(a, e); handler != nil {
		return handler
	}
	return c.findMetamethod(b, e)
}

func (c *Call) findCommonMetamethod(a, b Value, e event) Value {
	if handler := c.findMetamethod(a, e); handler == c.findMetamethod(b, e) {
		return handler
	}
	return nil
}

// resolveCallable returns the function that calling v runs.
func (c *Call) resolveCallable(v Value, operand int) *Function {
	f, ok := v.(*Function)
	if !ok {
		if f, ok = c.findMetamethod(v, onCall).(*Function); !ok {
			c.raiseTypeError("call", v, operand)
		}
	}
	return f
}

// installCallMetamethod prepares the call of a value that is no function. gopher-lua
// looks for __call in the one metatable that all values share.
func (c *Call) installCallMetamethod(v Value, operand int) {
	c.task.vm.operators.RawSetString("__call", c.resolveCallable(v, operand))
}

// index is object[key]. hash is 0 or the key's hash.
func (c *Call) index(object, key Value, hash uint32) Value {
	for depth := range MaxIndexChain {
		c.chargeRead(key)
		t, isTable := object.(*Table)
		if isTable {
			if v := t.lookup(key, hash); v != nil {
				return v
			}
		}
		switch handler := c.findMetamethod(object, onIndex).(type) {
		case nil:
			if !isTable {
				c.raiseTypeError("index", object, depth)
			}
			return Nil
		case *Function:
			return c.call1(handler, object, key)
		default:
			object = handler
			c.ChargeSteps(1)
		}
	}
	c.raiseRuntimeError("loop in gettable")
	return nil
}

// setIndex is object[key] = v. hash is 0 or the key's hash.
func (c *Call) setIndex(object, key Value, hash uint32, v Value) {
	if s, ok := key.(String); ok && hash == 0 {
		hash = hashString(string(s))
	}
	for depth := range MaxIndexChain {
		c.chargeRead(key)
		if t, ok := object.(*Table); ok {
			slot := c.findWritableSlot(t, key, hash)
			if slot != nil && *slot != nil || t.metatable == nil || c.findMetamethod(t, onNewIndex) == nil {
				c.write(t, slot, key, hash, v)
				return
			}
		}
		handler := c.findMetamethod(object, onNewIndex)
		switch handler.(type) {
		case nil:
			c.raiseTypeError("index", object, depth)
		case *Function:
			c.pushCall(handler, object, key, v)
			c.call(3, 0)
			return
		}
		object = handler
		c.ChargeSteps(1)
	}
	c.raiseRuntimeError("loop in settable")
}

// findWritableSlot checks a write, and returns the key's slot if it has one.
func (c *Call) findWritableSlot(t *Table, key Value, hash uint32) *Value {
	c.CheckWritable(t)
	slot := t.findSlot(key, hash)
	if slot == nil {
		if IsNil(key) {
			c.raiseRuntimeError("table index is nil")
		}
		if n, ok := key.(Number); ok && math.IsNaN(float64(n)) {
			c.raiseRuntimeError("table index is NaN")
		}
	}
	return slot
}

// write finishes what findWritableSlot began.
func (c *Call) write(t *Table, slot *Value, key Value, hash uint32, v Value) {
	if slot != nil {
		*slot = toSlot(v)
	} else if !IsNil(v) {
		if t.isFull() {
			arraySize, hashSize := t.computeSizesWith(key)
			c.resize(t, arraySize, hashSize)
		}
		t.insert(key, hash, v)
	}
}

// resize resizes a table and charges the task for it.
func (c *Call) resize(t *Table, arraySize, hashSize int) {
	bytes := hashSize * entryBytes
	if arraySize != len(t.array) {
		bytes += arraySize * slotBytes
	}
	c.ChargeBytes(bytes)
	t.resize(arraySize, hashSize)
}

// next returns the pair after a key, or two nils. It reports false for an unknown key.
func (c *Call) next(t *Table, previous Value) (key, v Value, ok bool) {
	reversed := c.task.isReversed(t)
	position := t.findNextPosition(previous, reversed)
	if position < 0 {
		return nil, nil, false
	}
	key, v, at := t.findPair(position, reversed)
	if steps := (at-position)/valuesPerStep + countReadSteps(previous); steps > 0 {
		c.ChargeSteps(steps)
	}
	return orNil(key), orNil(v), true
}

func (c *Call) getLength(v Value) Value {
	switch v := v.(type) {
	case String:
		return boxInt(len(v))
	case *Table:
		return boxInt(v.Len())
	}
	c.raiseTypeError("get length of", v, 0)
	return nil
}

func isStringOrNumber(v Value) bool {
	switch v.(type) {
	case String, Number:
		return true
	}
	return false
}

// concat joins the registers from first to last, from the right as Lua does.
func (c *Call) concat(first, last int) Value {
	for last > first {
		values := c.reg.array
		left, right := values[last-1], values[last]
		if isStringOrNumber(left) && isStringOrNumber(right) {
			start := last - 1
			for start > first && isStringOrNumber(values[start-1]) {
				start--
			}
			values[start] = c.join(values[start : last+1])
			last = start
			continue
		}
		handler := c.findEitherMetamethod(left, right, onConcat)
		switch {
		case handler == nil && isStringOrNumber(left):
			c.raiseTypeError("concatenate", right, last-first)
		case handler == nil:
			c.raiseTypeError("concatenate", left, last-1-first)
		}
		last--
		c.reg.set(last, c.Call1(handler, left, right))
	}
	return c.reg.array[first]
}

func (c *Call) join(values []Value) Value {
	var scratch [8]string
	parts, size := scratch[:0], 0
	for _, v := range values {
		part, _ := ToString(v)
		parts, size = append(parts, part), size+len(part)
	}
	c.ChargeBytes(stringBytes + size)
	return String(strings.Join(parts, ""))
}

// equal compares two distinct tables or userdata.
func (c *Call) equal(a, b Value) bool {
	handler := c.findCommonMetamethod(a, b, onEqual)
	return handler != nil && IsTruthy(c.call1(handler, a, b))
}

// less is a < b for values that are not both numbers or both strings.
func (c *Call) less(a, b Value) bool {
	handler := c.findCommonMetamethod(a, b, onLess)
	if handler == nil {
		c.raiseComparisonError(a, b)
	}
	return IsTruthy(c.call1(handler, a, b))
}

// lessEqual is like less, and falls back on not (b < a).
func (c *Call) lessEqual(a, b Value) bool {
	if handler := c.findCommonMetamethod(a, b, onLessEqual); handler != nil {
		return IsTruthy(c.call1(handler, a, b))
	}
	handler := c.findCommonMetamethod(a, b, onLess)
	if handler == nil {
		c.raiseComparisonError(a, b)
	}
	return !IsTruthy(c.Call1(handler, b, a))
}
