package stdlib

import (
	"fmt"
	"math"
	"math/bits"

	"txlab/engine/lua"
)

func newBitLibrary() *lua.Table {
	return lua.NewLibrary("bit", map[string]lua.Func{
		"tobit":   newBitUnary(func(x uint32) uint32 { return x }),
		"bnot":    newBitUnary(func(x uint32) uint32 { return ^x }),
		"bswap":   newBitUnary(bits.ReverseBytes32),
		"band":    newBitReduction(func(x, y uint32) uint32 { return x & y }),
		"bor":     newBitReduction(func(x, y uint32) uint32 { return x | y }),
		"bxor":    newBitReduction(func(x, y uint32) uint32 { return x ^ y }),
		"lshift":  newBitShift(func(x uint32, n int) uint32 { return x << n }),
		"rshift":  newBitShift(func(x uint32, n int) uint32 { return x >> n }),
		"arshift": newBitShift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"rol":     newBitShift(bits.RotateLeft32),
		"ror":     newBitShift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"tohex":   bitToHex,
	})
}

// checkBits rounds to the nearest integer and keeps 32 bits: adding 2^52+2^51 leaves them at the mantissa's end.
func checkBits(c *lua.Call, i int) uint32 {
	if x := c.CheckNumber(i); !math.IsNaN(x) {
		return uint32(math.Float64bits(x + (1<<52 + 1<<51)))
	}
	return 0
}

func returnBits(c *lua.Call, x uint32) int { return c.Return(lua.Number(int32(x))) }

func newBitUnary(f func(uint32) uint32) lua.Func {
	return func(c *lua.Call) int { return returnBits(c, f(checkBits(c, 1))) }
}

func newBitReduction(f func(x, y uint32) uint32) lua.Func {
	return func(c *lua.Call) int {
		c.ChargeSteps(c.ArgCount() / 4)
		result := checkBits(c, 1)
		for i := c.ArgCount(); i > 1; i-- {
			result = f(result, checkBits(c, i))
		}
		return returnBits(c, result)
	}
}

func newBitShift(f func(x uint32, n int) uint32) lua.Func {
	return func(c *lua.Call) int { return returnBits(c, f(checkBits(c, 1), int(checkBits(c, 2)&31))) }
}

func bitToHex(c *lua.Call) int {
	const allDigits = 8
	x, digits, format := checkBits(c, 1), allDigits, "%08x"
	if c.ArgCount() > 1 {
		digits = int(int32(checkBits(c, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	c.ChargeBytes(allDigits)
	return c.Return(lua.String(fmt.Sprintf(format, x)[allDigits-min(digits, allDigits):]))
}
