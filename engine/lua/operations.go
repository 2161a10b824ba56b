package lua

// Lua's operations, for a Go function to use.

// Index is object[key], with metamethods.
func (c *Call) Index(object, key Value) Value {
	c.opaqueDepth++
	v := c.index(object, key, 0)
	c.opaqueDepth--
	return v
}

// Less is a < b, with metamethods.
func (c *Call) Less(a, b Value) bool {
	switch a := a.(type) {
	case Number:
		if b, ok := b.(Number); ok {
			return a < b
		}
	case String:
		if b, ok := b.(String); ok {
			c.ChargeSteps(min(len(a), len(b)) / bytesPerStep)
			return a < b
		}
	}
	c.opaqueDepth++
	less := c.less(a, b)
	c.opaqueDepth--
	return less
}

// ToString is Lua's tostring. A __tostring metamethod may give any value.
func (c *Call) ToString(v Value) Value {
	if handler := c.findMetamethod(v, onString); handler != nil {
		return c.Call1(handler, v)
	}
	switch v.(type) {
	case String:
		return v
	case *Table, *Function, *Coroutine:
		c.ChargeBytes(addressBytes)
	case Number:
		c.ChargeBytes(stringBytes)
	}
	return String(c.task.FormatValue(v))
}

// NewTable makes a table and charges the task for it.
func (c *Call) NewTable(arraySize, hashSize int) *Table {
	c.ChargeBytes(tableBytes + arraySize*slotBytes + hashSize*entryBytes)
	return NewTable(arraySize, hashSize)
}

// CheckWritable raises if a table is read-only.
func (c *Call) CheckWritable(t *Table) {
	if t.readOnly {
		c.raiseRuntimeError(readOnlyMessage)
	}
}

const readOnlyMessage = "Attempt to modify a readonly table"

// RawSet is Lua's rawset.
func (c *Call) RawSet(t *Table, key, v Value) {
	c.chargeRead(key)
	c.write(t, c.findWritableSlot(t, key, 0), key, 0, v)
}

// RawSetInt is RawSet for an integer key.
func (c *Call) RawSetInt(t *Table, key int, v Value) {
	if uint(key-1) < uint(len(t.array)) && !t.readOnly {
		t.array[key-1] = toSlot(v)
		return
	}
	c.RawSet(t, boxInt(key), v)
}
