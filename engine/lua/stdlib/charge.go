package stdlib

import (
	"iter"
	"strings"

	"txlab/engine/lua"
)

const (
	// BytesPerStep is how many bytes a library may scan per charged instruction.
	BytesPerStep = 16
	// valueBytes is roughly what one value in a table takes.
	valueBytes = 32
	// tableBytes is roughly what an empty table takes.
	tableBytes = 96
	// partBytes is how much text a buffer holds without charging the memory budget.
	partBytes = 32 << 10
)

// Pairs iterates over a table where the order cannot show, and charges the task for every slot, empty ones too.
func Pairs(c *lua.Call, t *lua.Table) iter.Seq2[lua.Value, lua.Value] {
	c.ChargeSteps(t.SlotCount() / 2)
	return t.All()
}

// sliceString copies a short substring of a large string, which would otherwise keep all of it alive.
func sliceString(c *lua.Call, text string, start, end int) lua.String {
	chunk := text[start:end]
	c.ChargeBytes(len(chunk))
	if len(text) > 2*len(chunk)+valueBytes {
		chunk = strings.Clone(chunk)
	}
	return lua.String(chunk)
}

// Builder charges for values that are made before Lua can reach them.
type Builder struct {
	Call                        *lua.Call
	pendingBytes, reservedBytes int
}

func (b *Builder) reserveBytes(bytes int) {
	if b.pendingBytes += bytes; b.pendingBytes > b.reservedBytes+partBytes {
		b.Call.ReserveBytes(b.pendingBytes)
		b.reservedBytes = b.pendingBytes
	}
}

// ChargeValue charges for one value, and for the text that it holds.
func (b *Builder) ChargeValue(textBytes int) {
	b.reserveBytes(valueBytes + textBytes)
	b.Call.ChargeBytes(valueBytes + textBytes)
	b.Call.ChargeSteps(1)
}

// NewTable makes a table with the given capacity for elements and fields.
func (b *Builder) NewTable(elements, fields int) *lua.Table {
	b.reserveBytes(tableBytes + 2*valueBytes*fields)
	return b.Call.NewTable(elements, fields)
}

// buffer builds a string. Long text waits in parts on the Lua stack, where the memory budget counts it
// even while a callback runs.
type buffer struct {
	call  *lua.Call
	tail  []byte // short strings may be appended directly, followed by flushIfFull
	parts *lua.Table
	size  int // of the parts
}

func (b *buffer) write(text string) {
	if len(text) < partBytes {
		b.tail = append(b.tail, text...)
		b.flushIfFull()
		return
	}
	b.flush()
	b.addPart(text)
}

func (b *buffer) flushIfFull() {
	if len(b.tail) >= partBytes {
		b.flush()
	}
}

func (b *buffer) flush() {
	b.addPart(string(b.tail))
	b.tail = b.tail[:0]
}

func (b *buffer) addPart(text string) {
	if b.parts == nil {
		b.parts = b.call.NewTable(0, 0)
		b.call.Push(b.parts)
	}
	b.size += len(text)
	b.call.ReserveBytes(b.size)
	b.call.ChargeBytes(len(text))
	b.call.RawSetInt(b.parts, b.parts.Len()+1, lua.String(text))
}

func (b *buffer) length() int { return b.size + len(b.tail) }

func (b *buffer) buildString() lua.String {
	b.call.ChargeBytes(b.length())
	if b.parts == nil {
		return lua.String(b.tail)
	}
	var builder strings.Builder
	builder.Grow(b.length())
	for i := range b.parts.Len() {
		builder.WriteString(string(b.parts.GetInt(i + 1).(lua.String)))
	}
	builder.Write(b.tail)
	return lua.String(builder.String())
}

// writeEscaped passes text through escape in chunks, since escapes make it longer.
func (b *buffer) writeEscaped(text string, escape func([]byte, string) []byte) {
	for text != "" {
		chunk := text[:min(len(text), partBytes)]
		b.call.ChargeSteps(len(chunk) / BytesPerStep)
		b.tail, text = escape(b.tail, chunk), text[len(chunk):]
		b.flushIfFull()
	}
}
