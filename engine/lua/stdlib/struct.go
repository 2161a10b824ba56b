package stdlib

import (
	"math"
	"slices"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
)

const (
	maxIntegerSize   = 32
	defaultAlignment = 8
)

func newStructLibrary() *lua.Table {
	return lua.NewLibrary("struct", map[string]lua.Func{"pack": structPack, "unpack": structUnpack, "size": structSize})
}

// layout reads a struct format one field at a time.
type layout struct {
	call      *lua.Call
	rest      string
	bigEndian bool
	alignment int

	option byte
	size   int // 0 for a field whose size depends on its data
}

func newLayout(c *lua.Call) layout {
	c.ChargeSteps(len(c.CheckString(1)) / BytesPerStep)
	return layout{call: c, rest: libm.CString(c.CheckString(1)), alignment: 1}
}

// next moves to the next option, and reports whether there is one.
func (l *layout) next() bool {
	if l.rest == "" {
		return false
	}
	l.call.ChargeSteps(1)
	l.option, l.rest, l.size = l.rest[0], l.rest[1:], 0
	switch l.option {
	case 'b', 'B', 'x':
		l.size = 1
	case 'h', 'H':
		l.size = 2
	case 'f':
		l.size = 4
	case 'l', 'L', 'T', 'd':
		l.size = 8
	case 'c':
		l.size = l.parseNumber(1)
	case 'i', 'I':
		if l.size = l.parseNumber(4); l.size > maxIntegerSize {
			l.call.Errorf("integral size %d is larger than limit of %d", l.size, maxIntegerSize)
		}
	case '<', '>':
		l.bigEndian = l.option == '>'
	case '!':
		if l.alignment = l.parseNumber(defaultAlignment); l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
			l.call.Errorf("alignment %d is not a power of 2", l.alignment)
		}
	case 's', ' ':
	default:
		l.call.ArgError(1, "invalid format option '"+string([]byte{l.option})+"'")
	}
	return true
}

func (l *layout) parseNumber(defaultValue int) (n int) {
	if l.rest == "" || !isDigit(l.rest[0]) {
		return defaultValue
	}
	for ; l.rest != "" && isDigit(l.rest[0]); l.rest = l.rest[1:] {
		l.call.ChargeSteps(1)
		if n = n*10 + int(l.rest[0]-'0'); n > math.MaxInt32 {
			l.call.Errorf("integral size overflow")
		}
	}
	return n
}

// computePadding is the gap that the field needs when the data so far ends at offset.
func (l *layout) computePadding(offset int) int {
	if l.size == 0 || l.option == 'c' {
		return 0
	}
	unit := min(l.size, l.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func (l *layout) isNumber() bool { return strings.IndexByte("bBhHlLTiIfd", l.option) >= 0 }

func (l *layout) appendNumber(b []byte, x float64) []byte {
	var bits uint64
	switch l.option {
	case 'f':
		bits = encodeFloat32(x)
	case 'd':
		bits = encodeFloat64(x)
	default:
		bits = libm.Uint64(x)
	}
	for range l.size {
		b, bits = append(b, byte(bits)), bits>>8
	}
	if l.bigEndian {
		slices.Reverse(b[len(b)-l.size:])
	}
	return b
}

func (l *layout) readNumber(field string) float64 {
	var bits uint64
	for i := range len(field) {
		if !l.bigEndian {
			i = len(field) - 1 - i
		}
		bits = bits<<8 | uint64(field[i])
	}
	switch l.option {
	case 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case 'd':
		return math.Float64frombits(bits)
	case 'b', 'h', 'l', 'i':
		return float64(signExtend(bits, len(field)))
	}
	return float64(bits)
}

// signExtend wraps the sign bit's position at 64 bits, as Redis does on x86 for sizes past 8.
func signExtend(bits uint64, size int) int64 {
	if sign := ^uint64(0) << ((8*size - 1) & 63); bits&sign != 0 {
		bits |= sign
	}
	return int64(bits)
}

// A NaN is written with x86's payload, and with the sign that FixNaNSign gives it.

func encodeFloat64(x float64) uint64 {
	if math.IsNaN(x) {
		return math.Float64bits(libm.FixNaNSign(x)) & (0xfff8 << 48)
	}
	return math.Float64bits(x)
}

func encodeFloat32(x float64) uint64 {
	if math.IsNaN(x) {
		return encodeFloat64(x)>>32&(1<<31) | 0x7fc0<<16
	}
	return uint64(math.Float32bits(float32(x)))
}

func structPack(c *lua.Call) int {
	l, out := newLayout(c), buffer{call: c}
	for argument := 2; l.next(); out.flushIfFull() {
		out.tail = appendRepeated(out.tail, 0, l.computePadding(out.length()))
		takesText := l.option == 'c' || l.option == 's'
		if (takesText || l.isNumber()) && argument > c.ArgCount() {
			missing := "number"
			if takesText {
				missing = "string"
			}
			c.ArgError(argument, missing+" expected, got nil")
		}
		switch {
		case l.option == 'x':
			out.write("\x00")
		case l.isNumber():
			out.tail = l.appendNumber(out.tail, c.CheckNumber(argument))
			argument++
		case takesText:
			text := c.CheckString(argument)
			if argument++; len(text) < l.size {
				c.ArgError(argument, "string too short") // Redis names the argument after the invalid one
			}
			if l.size > 0 {
				text = text[:l.size]
			}
			if out.write(text); l.option == 's' {
				out.write("\x00")
			}
		}
	}
	return c.Return(out.buildString())
}

func structUnpack(c *lua.Call) int {
	l, data, start := newLayout(c), c.CheckString(2), c.OptInt64(3, 1)
	if start == 0 {
		c.ArgError(3, "offset must be 1 or greater")
	}
	offset, values := int(start-1), []lua.Value(nil)
	locateField := func(size int) (start, end int) {
		if offset < 0 || size < 0 || offset > len(data)-size {
			c.ArgError(2, "data string too short")
		}
		offset += size
		return offset - size, offset
	}
	builder := Builder{Call: c}
	for l.next() {
		offset += l.computePadding(offset)
		start, end := locateField(l.size)
		ensureStack(c, len(values)+2, "too many results")
		switch {
		case l.isNumber():
			values = append(values, lua.Number(l.readNumber(data[start:end])))
			continue
		case l.option == 's':
			length := strings.IndexByte(data[start:], 0)
			if length < 0 {
				c.Errorf("unfinished string in data")
			}
			end, offset = start+length, start+length+1
		case l.option != 'c':
			continue
		case l.size == 0:
			start, end = locateField(popPreviousSize(c, values))
			values = values[:len(values)-1]
		}
		builder.ChargeValue(end - start)
		values = append(values, sliceString(c, data, start, end))
	}
	return c.Return(append(values, lua.Number(offset+1))...)
}

// popPreviousSize is the length of a c0 field: the value that was read last.
func popPreviousSize(c *lua.Call, values []lua.Value) int {
	if len(values) > 0 {
		if size, ok := c.ToNumber(values[len(values)-1]); ok {
			return int(libm.Int64(size))
		}
	}
	c.Errorf("format 'c0' needs a previous size")
	return 0
}

func structSize(c *lua.Call) int {
	size := 0
	for l := newLayout(c); l.next(); size += l.computePadding(size) + l.size {
		if l.option == 's' {
			c.ArgError(1, "option 's' has no fixed size")
		}
		if l.option == 'c' && l.size == 0 {
			c.ArgError(1, "option 'c0' has no fixed size")
		}
	}
	return c.Return(lua.Number(size))
}
