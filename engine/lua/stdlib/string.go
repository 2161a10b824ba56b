package stdlib

import (
	"slices"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
)

func newStringLibrary() *lua.Table {
	library := lua.NewLibrary("string", map[string]lua.Func{
		"byte": stringByte, "char": stringChar, "dump": stringDump, "format": stringFormat,
		"len": stringLen, "rep": stringRep, "sub": stringSub,
		"lower":   transform(func(text []byte) { shiftLetters(text, 'A', 'a') }),
		"upper":   transform(func(text []byte) { shiftLetters(text, 'a', 'A') }),
		"reverse": transform(slices.Reverse[[]byte]),
		"find":    stringFind, "match": stringMatch, "gmatch": stringGmatch, "gsub": stringGsub,
	})
	library.SetString("gfind", library.GetString("gmatch"))
	return library
}

// toAbsolutePosition turns a position that counts from the end, as -1 does, into one that counts from 1.
func toAbsolutePosition(position int64, text string) int64 {
	if position < 0 {
		position += int64(len(text)) + 1
	}
	return max(position, 0)
}

// toSliceBounds turns Lua's inclusive positions into bounds for a slice of text.
func toSliceBounds(text string, first, last int64) (start, end int) {
	end = int(min(toAbsolutePosition(last, text), int64(len(text))))
	return int(min(max(toAbsolutePosition(first, text), 1)-1, int64(end))), end
}

func stringLen(c *lua.Call) int { return c.Return(lua.Number(len(c.CheckString(1)))) }

func stringSub(c *lua.Call) int {
	text := c.CheckString(1)
	start, end := toSliceBounds(text, c.CheckInt64(2), c.OptInt64(3, -1))
	return c.Return(sliceString(c, text, start, end))
}

func stringByte(c *lua.Call) int {
	text := c.CheckString(1)
	first := toAbsolutePosition(c.OptInt64(2, 1), text)
	start, end := toSliceBounds(text, first, c.OptInt64(3, first))
	ensureStack(c, end-start, "string slice too long")
	c.ChargeSteps((end - start) / 2)
	for i := start; i < end; i++ {
		c.Push(lua.Number(text[i]))
	}
	return end - start
}

func stringChar(c *lua.Call) int {
	c.ChargeSteps(c.ArgCount() / 2)
	c.ChargeBytes(c.ArgCount())
	text := make([]byte, c.ArgCount())
	for i := range text {
		code := c.CheckInt(i + 1)
		if code < 0 || code > 255 {
			c.ArgError(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return c.Return(lua.String(text))
}

func stringRep(c *lua.Call) int {
	text, count := c.CheckString(1), max(c.CheckInt(2), 0)
	c.ChargeBytes(len(text) * count)
	return c.Return(lua.String(strings.Repeat(text, count)))
}

func transform(convert func([]byte)) lua.Func {
	return func(c *lua.Call) int {
		text := c.CheckString(1)
		c.ChargeBytes(2 * len(text))
		c.ChargeSteps(len(text) / BytesPerStep)
		converted := []byte(text)
		convert(converted)
		return c.Return(lua.String(converted))
	}
}

func shiftLetters(text []byte, from, to byte) {
	for i, b := range text {
		if letter := b - from; letter < 26 {
			text[i] = to + letter
		}
	}
}

// stringDump returns only the header of Lua's bytecode: functions here have another form, and Redis loads none anyway.
func stringDump(c *lua.Call) int {
	if c.CheckFunction(1).IsG {
		c.Errorf("unable to dump given function")
	}
	return c.Return(lua.String("\x1bLuaQ\x00\x01\x04\x08\x04\x08\x00"))
}

func stringFormat(c *lua.Call) int {
	format, out := c.CheckString(1), buffer{call: c}
	c.ChargeSteps(len(format) / BytesPerStep)
	for argument := 2; ; {
		literal, directive, found := strings.Cut(format, "%")
		out.write(literal)
		if !found {
			return c.Return(out.buildString())
		}
		c.ChargeSteps(2)
		if strings.HasPrefix(directive, "%") {
			out.write("%")
			format = directive[1:]
			continue
		}
		if argument > c.ArgCount() {
			c.ArgError(argument, "no value")
		}
		spec, rest, err := parseConversion(directive)
		if err != nil {
			c.Errorf("%s", err)
		}
		formatArgument(c, &out, spec, argument)
		format, argument = rest, argument+1
	}
}

func formatArgument(c *lua.Call, out *buffer, spec conversion, argument int) {
	// Lua copies a string this long by itself, and so past the zero bytes that would stop C.
	const minVerbatimLength = 100
	switch spec.verb {
	case 'c':
		out.tail = spec.appendChar(out.tail, c.CheckNumber(argument))
	case 'd', 'i', 'o', 'u', 'x', 'X':
		out.tail = spec.appendInteger(out.tail, c.CheckNumber(argument))
	case 'e', 'E', 'f', 'g', 'G':
		c.ChargeSteps(4 + spec.precision)
		out.tail = spec.appendFloat(out.tail, c.CheckNumber(argument))
	case 'q':
		out.write(`"`)
		out.writeEscaped(c.CheckString(argument), appendLuaEscaped)
		out.write(`"`)
	case 's':
		if text := c.CheckString(argument); spec.precision < 0 && len(text) >= minVerbatimLength {
			out.write(text)
		} else {
			out.tail = spec.appendString(out.tail, text)
		}
	default:
		c.Errorf("invalid option '%%%s' to 'format'", libm.CString(string([]byte{spec.verb})))
	}
	out.flushIfFull()
}
