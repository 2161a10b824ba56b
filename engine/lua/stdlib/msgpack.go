package stdlib

import (
	"math"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
)

// maxPackDepth is where cmsgpack writes nil in place of a table, which is how it ends a cycle.
const maxPackDepth = 16

// MessagePack's type bytes. Those of one type in growing widths are consecutive.
const (
	packFixMap      = 0x80
	packFixArray    = 0x90
	packFixString   = 0xa0
	packNil         = 0xc0
	packFalse       = 0xc2
	packTrue        = 0xc3
	packFloat32     = 0xca
	packFloat64     = 0xcb
	packUint8       = 0xcc
	packInt8        = 0xd0
	packString8     = 0xd9
	packArray16     = 0xdc
	packMap16       = 0xde
	packNegativeInt = 0xe0
)

func newMessagePackLibrary() *lua.Table {
	library := lua.NewLibrary("cmsgpack", map[string]lua.Func{
		"pack":         messagePack,
		"unpack":       func(c *lua.Call) int { return messageUnpack(c, 0, 0) },
		"unpack_one":   func(c *lua.Call) int { return messageUnpack(c, 1, c.OptInt(2, 0)) },
		"unpack_limit": func(c *lua.Call) int { return messageUnpack(c, c.CheckInt(2), c.OptInt(3, 0)) },
	})
	library.SetString("_NAME", lua.String("cmsgpack"))
	library.SetString("_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return library
}

type packer struct{ buffer }

func messagePack(c *lua.Call) int {
	if c.ArgCount() == 0 {
		c.ArgError(0, "MessagePack pack needs input.")
	}
	p := packer{buffer{call: c}}
	for i := range c.ArgCount() {
		p.packValue(c.Arg(i+1), 0)
	}
	return c.Return(p.buildString())
}

// writeHeader writes a type byte, then size bytes of bits.
func (p *packer) writeHeader(kind int, bits uint64, size int) {
	p.tail = append(p.tail, byte(kind))
	for i := size - 1; i >= 0; i-- {
		p.tail = append(p.tail, byte(bits>>(8*i)))
	}
	p.flushIfFull()
}

// writeNarrowest writes bits in the first width, from size bytes up, that can hold magnitude.
func (p *packer) writeNarrowest(kind, size int, magnitude, bits uint64) {
	for ; magnitude>>(8*size) != 0; size *= 2 {
		kind++
	}
	p.writeHeader(kind, bits, size)
}

func (p *packer) writeLengthHeader(count, fixKind, fixLimit, kind, size int) {
	if count < fixLimit {
		p.writeHeader(fixKind+count, 0, 0)
	} else {
		p.writeNarrowest(kind, size, uint64(count), uint64(count))
	}
}

func (p *packer) packValue(value lua.Value, depth int) {
	p.call.ChargeSteps(1)
	switch value := value.(type) {
	case lua.String:
		p.writeLengthHeader(len(value), packFixString, 32, packString8, 1)
		p.write(string(value))
		return
	case lua.Number:
		p.packNumber(float64(value))
		return
	case *lua.Table:
		if depth < maxPackDepth {
			p.packTable(value, depth+1)
			return
		}
	}
	switch value {
	case lua.True:
		p.writeHeader(packTrue, 0, 0)
	case lua.False:
		p.writeHeader(packFalse, 0, 0)
	default:
		p.writeHeader(packNil, 0, 0)
	}
}

func (p *packer) packNumber(x float64) {
	n := libm.Int64(x)
	switch isInteger := float64(n) == x; {
	case !isInteger && float64(float32(x)) == x:
		p.writeHeader(packFloat32, encodeFloat32(x), 4)
	case !isInteger:
		p.writeHeader(packFloat64, encodeFloat64(x), 8)
	case n >= -32 && n < 128:
		p.writeHeader(int(n), 0, 0)
	case n > 0:
		p.writeNarrowest(packUint8, 1, uint64(n), uint64(n))
	default:
		p.writeNarrowest(packInt8, 1, uint64(^n)<<1, uint64(n))
	}
}

func (p *packer) packTable(t *lua.Table, depth int) {
	count, maxIndex, onlyIndexes := analyzeKeys(p.call, t)
	if onlyIndexes && maxIndex == float64(count) {
		p.writeLengthHeader(count, packFixArray, 16, packArray16, 2)
		for i := range count {
			p.packValue(t.GetInt(i+1), depth)
		}
		return
	}
	p.writeLengthHeader(count, packFixMap, 16, packMap16, 2)
	for key, value := range p.call.Task().Pairs(t) {
		p.packValue(key, depth)
		p.packValue(value, depth)
	}
}

// analyzeKeys counts a table's keys, and finds the greatest if all are positive integers.
func analyzeKeys(c *lua.Call, t *lua.Table) (count int, maxIndex float64, onlyIndexes bool) {
	onlyIndexes = true
	for key := range Pairs(c, t) {
		count++
		if n, ok := key.(lua.Number); ok && n >= 1 && float64(n) == math.Floor(float64(n)) {
			maxIndex = max(maxIndex, float64(n))
		} else {
			onlyIndexes = false
		}
	}
	return count, maxIndex, onlyIndexes
}

type unpacker struct {
	Builder
	data   string
	offset int
}

// messageUnpack returns every value when limit and offset are both 0.
// Otherwise it returns where the next value starts (-1 at the end), then up to limit values.
func messageUnpack(c *lua.Call, limit, offset int) int {
	u := unpacker{Builder{Call: c}, c.CheckString(1), offset}
	if offset < 0 || limit < 0 {
		c.Errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(u.data))
	}
	if offset > len(u.data) {
		c.Errorf("Start offset %d greater than input length %d.", offset, len(u.data))
	}
	all := limit == 0 && offset == 0
	values := []lua.Value{lua.Number(-1)}
	for u.offset < len(u.data) && (all || len(values) <= limit) {
		ensureStack(c, len(values), "too many return values at once; use unpack_one or unpack_limit instead.")
		values = append(values, u.readValue(0))
	}
	if all {
		values = values[1:]
	} else if u.offset < len(u.data) {
		values[0] = lua.Number(u.offset)
	}
	return c.Return(values...)
}

// skip returns where the skipped bytes start.
func (u *unpacker) skip(size int) int {
	if size > len(u.data)-u.offset {
		u.Call.Errorf("Missing bytes in input.")
	}
	u.offset += size
	return u.offset - size
}

func (u *unpacker) readBits(size int) (bits uint64) {
	for at := u.skip(size); at < u.offset; at++ {
		bits = bits<<8 | uint64(u.data[at])
	}
	return bits
}

func (u *unpacker) readValue(depth int) lua.Value {
	u.ChargeValue(0)
	switch kind := int(u.readBits(1)); {
	case kind < packFixMap || kind >= packNegativeInt:
		return lua.Number(int8(kind))
	case kind < packFixArray:
		return u.readMap(kind-packFixMap, depth+1)
	case kind < packFixString:
		return u.readArray(kind-packFixArray, depth+1)
	case kind < packNil:
		return u.readString(kind - packFixString)
	case kind == packNil:
		return lua.Nil
	case kind == packFalse || kind == packTrue:
		return lua.Bool(kind == packTrue)
	case kind == packFloat32:
		return lua.Number(math.Float32frombits(uint32(u.readBits(4))))
	case kind == packFloat64:
		return lua.Number(math.Float64frombits(u.readBits(8)))
	case kind >= packUint8 && kind < packInt8:
		return lua.Number(int64(u.readBits(1 << (kind - packUint8)))) // Redis reads the widest as signed
	case kind >= packInt8 && kind < packInt8+4:
		size := 1 << (kind - packInt8)
		return lua.Number(signExtend(u.readBits(size), size))
	case kind >= packMap16:
		return u.readMap(int(u.readBits(2<<(kind-packMap16))), depth+1)
	case kind >= packArray16:
		return u.readArray(int(u.readBits(2<<(kind-packArray16))), depth+1)
	case kind >= packString8:
		return u.readString(int(u.readBits(1 << (kind - packString8))))
	}
	u.Call.Errorf("Bad data format in input.")
	return lua.Nil
}

func (u *unpacker) readString(size int) lua.Value {
	start := u.skip(size)
	u.reserveBytes(size)
	return sliceString(u.Call, u.data, start, u.offset)
}

// readNestedTable starts empty, since the count in a header may be wrong.
func (u *unpacker) readNestedTable(depth int) *lua.Table {
	if u.Call.Task().ExceedsLimit(depth, MaxNesting) {
		u.Call.Errorf("stack overflow (in function mp_decode_to_lua_array)")
	}
	return u.NewTable(0, 0)
}

func (u *unpacker) readArray(count, depth int) lua.Value {
	t := u.readNestedTable(depth)
	for i := range count {
		u.Call.RawSetInt(t, i+1, u.readValue(depth))
	}
	return t
}

func (u *unpacker) readMap(count, depth int) lua.Value {
	t := u.readNestedTable(depth)
	for range count {
		key := u.readValue(depth)
		u.Call.RawSet(t, key, u.readValue(depth))
	}
	return t
}
