package commands

import (
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

func declareBitfieldCommands() []Spec {
	return []Spec{
		{Name: "bitfield", Arity: -2, Flags: Write | DenyOOM, Keys: OneKey, Run: handleBitfield,
			Syntax:  "key [GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | OVERFLOW <WRAP | SAT | FAIL> ...]",
			Summary: "Reads, writes and adds to integers of any width inside a string."},
		{Name: "bitfield_ro", Arity: -2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleBitfield,
			Syntax: "key [GET encoding offset ...]", Summary: "Reads integers of any width inside a string."},
	}
}

// parseBitField is an integer inside a string, with its most significant bit first.
type bitField struct {
	offset, width int64
	signed        bool
}

// fieldBytes is the most bytes that a field can touch.
const fieldBytes = 9

func (f bitField) endByte() int64 { return (f.offset + f.width + 7) / 8 }

// wrap keeps as many bits of a number as the field has.
func (f bitField) wrap(n int64) int64 {
	unused := 64 - f.width
	if f.signed {
		return n << unused >> unused
	}
	return int64(uint64(n) << unused >> unused)
}

func (f bitField) read(value *keyspace.String) (n int64) {
	if value == nil {
		return 0
	}
	var bytes [fieldBytes]byte
	value.ReadAt(bytes[:f.endByte()-f.offset/8], int(f.offset/8))
	for i := range f.width {
		bit := f.offset%8 + i
		n = n<<1 | int64(bytes[bit/8]>>(7-bit%8)&1)
	}
	return f.wrap(n)
}

func (f bitField) write(value *keyspace.String, n int64) {
	var buffer [fieldBytes]byte
	bytes := buffer[:f.endByte()-f.offset/8]
	value.ReadAt(bytes, int(f.offset/8))
	for i := range f.width {
		bit := f.offset%8 + i
		bytes[bit/8] = bytes[bit/8]&^(0x80>>(bit%8)) | byte(n>>(f.width-1-i)&1)<<(7-bit%8)
	}
	value.WriteAt(string(bytes), int(f.offset/8))
}

// computeBound returns the highest or the lowest number that the field holds.
func (f bitField) computeBound(isUpper bool) int64 {
	switch {
	case f.signed && isUpper:
		return 1<<(f.width-1) - 1
	case f.signed:
		return -1 << (f.width - 1)
	case isUpper:
		return 1<<f.width - 1
	}
	return 0
}

// bitFieldOperation is one GET, SET or INCRBY.
type bitFieldOperation struct {
	bitField
	opcode, overflow string
	operand          int64
}

// computeValue returns the number that a write leaves in place of the old one. It is not ok if the write is to fail.
func (s bitFieldOperation) computeValue(old int64) (n int64, ok bool) {
	// To Redis's SET a negative number is too high if the field is unsigned, or if its distance to the top overflows.
	n, isInRange, isAboveMax := s.operand, true, !s.signed || s.computeBound(true)-s.operand < 0
	if s.opcode == "INCRBY" {
		n, isInRange = addInts(old, s.operand)
		isAboveMax = s.operand > 0
	}
	switch {
	case isInRange && s.wrap(n) == n, s.overflow == "WRAP":
		return s.wrap(n), true
	case s.overflow == "SAT":
		return s.computeBound(isAboveMax), true
	}
	return old, false
}

func (c *Call) parseBitField(encoding, offset string) (f bitField) {
	f.signed = strings.HasPrefix(encoding, "i")
	if f.signed || strings.HasPrefix(encoding, "u") {
		f.width, _ = resp.ParseInt(libm.CString(encoding[1:]))
	}
	if f.width < 1 || f.width > 64 || f.width == 64 && !f.signed {
		c.Fail(resp.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."))
	} else if index, isFieldIndex := strings.CutPrefix(offset, "#"); isFieldIndex {
		f.offset = c.parseBitOffset(index, f.width)
	} else {
		f.offset = c.parseBitOffset(offset, 1)
	}
	return f
}

// parseBitFieldOperations also returns the length that the writes need, which is 0 if there are none.
func (c *Call) parseBitFieldOperations() (operations []bitFieldOperation, length int64) {
	overflow := "WRAP"
	for o := c.ReadOptions(2); o.HasMore(); {
		switch opcode := ToUpper(o.Rest[0]); {
		case o.Accept("GET", 2):
			operations = append(operations, bitFieldOperation{bitField: c.parseBitField(o.Next(), o.Next()), opcode: opcode})
		case o.Accept("SET", 3), o.Accept("INCRBY", 3):
			operation := bitFieldOperation{c.parseBitField(o.Next(), o.Next()), opcode, overflow, c.ParseInt(o.Next())}
			operations, length = append(operations, operation), max(length, operation.endByte())
		case o.Accept("OVERFLOW", 1):
			if overflow = ToUpper(o.Next()); overflow != "WRAP" && overflow != "SAT" && overflow != "FAIL" {
				c.Fail(resp.Error("ERR Invalid OVERFLOW type specified"))
			}
		default:
			c.Fail(ErrSyntax)
		}
	}
	return operations, length
}

func handleBitfield(c *Call) resp.Value {
	operations, length := c.parseBitFieldOperations()
	var value *keyspace.String
	var hasGrown bool
	switch {
	case length == 0:
		value = readSource[*keyspace.String](c, c.Args[1])
	case c.Spec.Flags&Write == 0:
		return resp.Error("ERR BITFIELD_RO only supports the GET subcommand")
	default:
		value, hasGrown = c.editBitmap(length)
	}
	if c.Failed() {
		return c.Failure()
	}
	replies, changes := make([]resp.Value, len(operations)), 0
	for i, operation := range operations {
		old := operation.read(value)
		if replies[i] = resp.Int(old); operation.opcode == "GET" {
			continue
		}
		n, ok := operation.computeValue(old)
		if !ok {
			replies[i] = resp.Null
		} else if operation.opcode == "INCRBY" {
			replies[i] = resp.Int(n)
		}
		if ok && (n != old || hasGrown) {
			operation.write(value, n)
			changes++
		}
	}
	if changes > 0 {
		c.DB.NotifyChange(c.Args[1], "setbit")
		c.CountChanges(changes)
	}
	return resp.Array(replies...)
}
