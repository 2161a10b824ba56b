// Package lua is Lua 5.1 as Redis runs it, bounded and deterministic.
//
// gopher-lua's VM runs the code: its loop, frames, comparisons, calls, closures and
// varargs. This package compiles for it, and takes over what it gets wrong
// (tables, arithmetic, concatenation) from a hook that the VM
// calls before each instruction (hook.go).
package lua

import (
	"math"
	"strconv"

	glua "github.com/yuin/gopher-lua"

	"txlab/engine/lua/libm"
	"txlab/engine/lua/syntax"
)

// A Value is Nil, a Bool, Number or String, or a *Table, *Function, *Userdata
// or *Coroutine. It is never Go's nil.
type (
	Value    = glua.LValue
	Bool     = glua.LBool
	Number   = glua.LNumber
	String   = glua.LString
	Function = glua.LFunction
)

// Nil is Lua's nil.
var Nil = glua.LNil

// Lua's booleans.
const (
	True  = Bool(true)
	False = Bool(false)
)

// Userdata is a value with nothing but an identity, such as cjson.null.
type Userdata struct{ Name string }

// Type makes a *Userdata a Value.
func (*Userdata) Type() glua.LValueType { return glua.LTUserData }
func (u *Userdata) String() string      { return "userdata: " + u.Name }

// Variable is a named value, for display.
type Variable struct {
	Name  string
	Value Value
}

// IsNil reports whether v is Nil.
func IsNil(v Value) bool {
	_, isNil := v.(*glua.LNilType)
	return isNil
}

// IsTruthy reports whether v is neither nil nor false.
func IsTruthy(v Value) bool {
	if b, ok := v.(Bool); ok {
		return bool(b)
	}
	return !IsNil(v)
}

// TypeName is Lua's type(v).
func TypeName(v Value) string { return v.Type().String() }

// ToNumber converts a number, or a string that spells one.
func ToNumber(v Value) (float64, bool) {
	switch v := v.(type) {
	case Number:
		return float64(v), true
	case String:
		return ParseNumber(string(v))
	}
	return 0, false
}

// ToString converts a string or a number.
func ToString(v Value) (string, bool) {
	switch v := v.(type) {
	case String:
		return string(v), true
	case Number:
		return FormatNumber(float64(v)), true
	}
	return "", false
}

// ParseNumber is Lua's tonumber for a string.
func ParseNumber(text string) (float64, bool) { return syntax.ParseNumber(text) }

// FormatNumber is Lua's tostring for a number: C's %.14g.
func FormatNumber(f float64) string {
	switch {
	case f == math.Trunc(f) && f != 0 && math.Abs(f) < 1e14:
		return strconv.FormatInt(int64(f), 10)
	case math.IsNaN(f) && libm.IsNegative(f):
		return "-nan"
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(f, 'g', 14, 64)
}

// smallIntegers are boxed once, since making a Value of a number allocates.
var smallIntegers = func() (boxed [1024]Value) {
	for i := range boxed {
		boxed[i] = Number(i)
	}
	return boxed
}()

func boxInt(i int) Value {
	if uint(i) < uint(len(smallIntegers)) {
		return smallIntegers[i]
	}
	return Number(i)
}

func boxNumber(f float64) Value {
	if i, ok := toPositiveInt(Number(f)); ok || math.Float64bits(f) == 0 {
		return boxInt(i)
	}
	return Number(f)
}

// toPositiveInt converts a whole number from 1 to the largest C int, and returns 0
// for any other.
func toPositiveInt(n Number) (int, bool) {
	if n >= 1 && n <= math.MaxInt32 && Number(int(n)) == n {
		return int(n), true
	}
	return 0, false
}

// orNil turns an empty slot into Nil.
func orNil(slot Value) Value {
	if slot == nil {
		return Nil
	}
	return slot
}

// toSlot turns Nil into an empty slot.
func toSlot(v Value) Value {
	if IsNil(v) {
		return nil
	}
	return v
}
