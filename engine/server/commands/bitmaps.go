package commands

import (
	"math/bits"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareBitmapCommands() []Spec {
	return []Spec{
		{Name: "getbit", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleGetbit,
			Syntax: "key offset", Summary: "Reads one bit of a string."},
		{Name: "setbit", Arity: 4, Flags: Write | DenyOOM, Keys: OneKey, Run: handleSetbit,
			Syntax: "key offset value", Summary: "Writes one bit of a string, and returns the bit that was there."},
		{Name: "bitcount", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: handleBitcount,
			Syntax: "key [start end [BYTE | BIT]]", Summary: "Counts the bits of a string that are 1."},
		{Name: "bitpos", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleBitpos,
			Syntax: "key bit [start [end [BYTE | BIT]]]", Summary: "Finds the first bit of a string that is 0, or that is 1."},
		{Name: "bitop", Arity: -4, Flags: Write | DenyOOM, Keys: KeyRange(2, -1, 1), Run: handleBitop,
			Syntax:  "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destination key [key ...]",
			Summary: "Combines strings bit by bit, and stores the result."},
	}
}

var errBitOffset = resp.Error("ERR bit offset is not an integer or out of range")

// parseBitOffset parses a bit offset, counted in units of step bits.
func (c *Call) parseBitOffset(arg string, step int64) int64 {
	maxLength := min(int64(c.Config.ProtoMaxBulkLen), 1<<59)
	return step * c.ParseIntOr(arg, 0, (maxLength*8-1)/step, errBitOffset)
}

func handleGetbit(c *Call) resp.Value {
	field := bitField{offset: c.parseBitOffset(c.Args[2], 1), width: 1}
	return resp.Int(field.read(readValue[*keyspace.String](c, c.Args[1])))
}

func handleSetbit(c *Call) resp.Value {
	field := bitField{offset: c.parseBitOffset(c.Args[2], 1), width: 1}
	bit := c.ParseIntOr(c.Args[3], 0, 1, resp.Error("ERR bit is not an integer or out of range"))
	value, hasGrown := c.editBitmap(field.endByte())
	if value == nil {
		return c.Failure()
	}
	old := field.read(value)
	if old != bit {
		field.write(value, bit)
	}
	if old != bit || hasGrown {
		c.DB.NotifyChange(c.Args[1], "setbit")
	}
	return resp.Int(old)
}

// editBitmap returns the call's string, padded to at least a length. It is nil if the call fails.
func (c *Call) editBitmap(length int64) (value *keyspace.String, hasGrown bool) {
	if value = c.editString(c.Args[1], length); value != nil {
		hasGrown = length > value.Size()
		value.WriteAt("", int(length))
	}
	return value, hasGrown
}

// parseIndexUnit parses BYTE or BIT, if the call has an argument at a position.
func (c *Call) parseIndexUnit(position int) int64 {
	if len(c.Args) <= position || IsKeyword(c.Args[position], "BYTE") {
		return 8
	}
	if !IsKeyword(c.Args[position], "BIT") {
		c.Fail(ErrSyntax)
	}
	return 1
}

func readBit(value *keyspace.String, index int64) int64 {
	return bitField{offset: index, width: 1}.read(value)
}

// countOnes counts in the bits from start up to end.
func (c *Call) countOnes(value *keyspace.String, start, end int64) (count int64) {
	for ; start < end && start%8 != 0; start++ {
		count += readBit(value, start)
	}
	for ; start < end && end%8 != 0; end-- {
		count += readBit(value, end-1)
	}
	c.ChargeLookups(int((end - start) / 8 / bitmapBytesPerLookup))
	for _, bytes := range value.Segments(int(start/8), int(end/8)) {
		count += int64(countOnesInText(bytes))
	}
	return count
}

func countOnesInText(text string) (count int) {
	for ; len(text) >= 32; text = text[32:] {
		count += bits.OnesCount64(readWord(text)) + bits.OnesCount64(readWord(text[8:])) + bits.OnesCount64(readWord(text[16:])) + bits.OnesCount64(readWord(text[24:]))
	}
	for i := range len(text) {
		count += bits.OnesCount8(text[i])
	}
	return count
}

// readWord reads the first eight bytes. The compiler makes one load of it.
func readWord(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

// findBit returns the index of the first bit from start up to end that equals bit, or -1.
func (c *Call) findBit(value *keyspace.String, start, end, bit int64) int64 {
	for index := start; index < end; index++ {
		if index%8 == 0 {
			next := 8 * int64(skipBytesWithout(value, int(index/8), int(end/8), bit))
			c.ChargeLookups(int((next - index) / 8 / bitmapBytesPerLookup))
			index = next
		}
		if index < end && readBit(value, index) == bit {
			return index
		}
	}
	return -1
}

// fillerBlocks has, for each bit, a block of bytes that lack it.
var fillerBlocks = [2]string{strings.Repeat("\xff", 256), strings.Repeat("\x00", 256)}

// skipBytesWithout returns the offset of the first byte from start up to end that has the bit, or end.
func skipBytesWithout(value *keyspace.String, start, end int, bit int64) int {
	filler := fillerBlocks[bit]
	for offset, bytes := range value.Segments(start, end) {
		if bit == 0 && offset > start {
			break
		}
		start = offset + len(bytes)
		for strings.HasPrefix(bytes, filler) {
			bytes = bytes[len(filler):]
		}
		for i := range len(bytes) {
			if bytes[i] != filler[0] {
				return start - len(bytes) + i
			}
		}
	}
	if bit == 0 {
		return start
	}
	return end
}

func handleBitcount(c *Call) resp.Value {
	first, last := int64(0), int64(-1)
	if len(c.Args) == 4 || len(c.Args) == 5 {
		first, last = c.ParseInt(c.Args[2]), c.ParseInt(c.Args[3])
	} else if len(c.Args) != 2 {
		return ErrSyntax
	}
	unit, value := c.parseIndexUnit(4), readValue[*keyspace.String](c, c.Args[1])
	if value == nil || first < 0 && first > last {
		return resp.Int(0)
	}
	start, end := clampRange(first, last, value.Size()*8/unit)
	return resp.Int(c.countOnes(value, start*unit, end*unit))
}

func handleBitpos(c *Call) resp.Value {
	bit, first, last := c.ParseInt(c.Args[2]), int64(0), int64(-1)
	if bit != 0 && bit != 1 {
		return resp.Error("ERR The bit argument must be 1 or 0.")
	}
	if len(c.Args) > 6 {
		return ErrSyntax
	}
	if len(c.Args) > 3 {
		first = c.ParseInt(c.Args[3])
	}
	unit, hasEnd := c.parseIndexUnit(5), len(c.Args) > 4
	if hasEnd {
		last = c.ParseInt(c.Args[4])
	}
	value := readValue[*keyspace.String](c, c.Args[1])
	if value == nil {
		return resp.Int(-bit)
	}
	start, end := clampRange(first, last, value.Size()*8/unit)
	found := c.findBit(value, start*unit, end*unit, bit)
	if found < 0 && bit == 0 && !hasEnd && start < end {
		found = end * unit // zeros follow the string
	}
	return resp.Int(found)
}
