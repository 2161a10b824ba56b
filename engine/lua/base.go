package lua

import (
	"math"
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
	"txlab/engine/lua/syntax"
)

// installBase sets the globals of Lua's base library that Redis keeps.
func (vm *VM) installBase() {
	vm.next = NewFunction("next", baseNext)
	vm.nextItem = NewFunction("ipairs.next", baseNextItem)
	vm.Share(vm.next)
	vm.Share(vm.nextItem)
	vm.SetGlobal("_VERSION", String("Lua 5.1"))
	for name, f := range NewLibrary("base", map[string]Func{
		"assert":         Assert,
		"collectgarbage": baseCollectGarbage,
		"error":          baseError,
		"gcinfo":         func(c *Call) int { return c.Return(Number(math.Floor(c.measureKilobytes()))) },
		"getmetatable":   baseGetMetatable,
		"ipairs":         func(c *Call) int { return c.Return(vm.nextItem, c.CheckTable(1), boxInt(0)) },
		"load":           baseLoad,
		"loadstring":     func(c *Call) int { return c.load(c.CheckString(1), c.OptString(2, c.CheckString(1))) },
		"next":           baseNext,
		"pairs":          func(c *Call) int { return c.Return(vm.next, c.CheckTable(1), Nil) },
		"pcall":          basePcall,
		"rawequal":       baseRawEqual,
		"rawget":         baseRawGet,
		"rawset":         baseRawSet,
		"select":         baseSelect,
		"setmetatable":   baseSetMetatable,
		"tonumber":       baseToNumber,
		"tostring":       func(c *Call) int { return c.Return(c.ToString(c.CheckAny(1))) },
		"type":           func(c *Call) int { return c.Return(typeNames[c.CheckAny(1).Type()]) },
		"unpack":         baseUnpack,
		"xpcall":         baseXpcall,
	}).All() {
		vm.SetGlobal(name.String(), f)
	}
}

var typeNames = func() (names [8]Value) {
	for _, sample := range listTypeSamples() {
		names[sample.Type()] = String(TypeName(sample))
	}
	return names
}()

// Assert is the global assert.
func Assert(c *Call) int {
	if !IsTruthy(c.CheckAny(1)) {
		c.Errorf("%s", libm.CString(c.OptString(2, "assertion failed!")))
	}
	return c.ArgCount()
}

func baseError(c *Call) int {
	level := c.OptInt(2, 1)
	if text, ok := ToString(c.Arg(1)); ok && level > 0 {
		c.raiseText(c.Where(level), text)
	}
	c.Raise(c.Arg(1))
	return 0
}

// basePcall is Redis's pcall, which gives the text of an error reply, and
// after any other table its field err.
func basePcall(c *Call) int {
	if c.ArgCount() == 0 {
		return c.Return(False, String("attempt to call a boolean value"))
	}
	base, nargs := c.state.currentFrame.LocalBase, c.ArgCount()-1
	if failure := c.protect(base, func() { c.call(nargs, allResults) }); failure != nil {
		reply, isTable := failure.Value.(*Table)
		if !isTable {
			return c.Return(False, failure.Value)
		}
		text := c.Index(reply, String("err"))
		if isStringOrNumber(text) {
			return c.Return(False, text)
		}
		return c.Return(False, reply, text)
	}
	c.thread.Insert(True, 1)
	return c.reg.top - base
}

func baseXpcall(c *Call) int {
	handler, isFunction := c.CheckAny(2).(*Function)
	base := c.state.currentFrame.LocalBase + 2
	c.setTop(base)
	c.Push(c.Arg(1))
	failure := c.protect(base, func() { c.call(0, allResults) })
	if failure == nil {
		c.reg.array[base-1] = True
		return c.reg.top - base + 1
	}
	// An error in the handler goes to the handler in turn.
	for depth := c.task.nesting; isFunction && depth < MaxNesting; depth++ {
		var result Value
		if failure = c.protect(base, func() { result = c.Call1(handler, failure.Value) }); failure == nil {
			return c.Return(False, result)
		}
	}
	return c.Return(False, String("error in error handling"))
}

func baseGetMetatable(c *Call) int {
	if displayed := c.findMetamethod(c.CheckAny(1), onMetatable); displayed != nil {
		return c.Return(displayed)
	}
	if metatable := c.getMetatable(c.Arg(1)); metatable != nil {
		return c.Return(metatable)
	}
	return c.Return(Nil)
}

func baseSetMetatable(c *Call) int {
	t := c.CheckTable(1)
	metatable, ok := c.Arg(2).(*Table)
	if c.ArgCount() < 2 || !ok && !IsNil(c.Arg(2)) {
		c.ArgError(2, "nil or table expected")
	}
	if c.findMetamethod(t, onMetatable) != nil {
		c.Errorf("cannot change a protected metatable")
	}
	c.CheckWritable(t)
	t.metatable = metatable
	return c.Return(t)
}

func baseNext(c *Call) int {
	key, v, ok := c.next(c.CheckTable(1), c.Arg(2))
	if !ok {
		c.raiseRuntimeError("invalid key to 'next'")
	}
	if IsNil(key) {
		return c.Return(Nil)
	}
	return c.Return(key, v)
}

func baseNextItem(c *Call) int {
	previous := c.CheckNumber(2)
	if key, v := findNextItem(c.CheckTable(1), Number(previous)); !IsNil(key) {
		return c.Return(key, v)
	}
	return 0
}

// findNextItem is the step of ipairs. At the end it returns two nils.
func findNextItem(t *Table, previous Number) (key, v Value) {
	i := int(libm.Int32(float64(previous)) + 1)
	if v = t.GetInt(i); IsNil(v) {
		return Nil, Nil
	}
	return boxInt(i), v
}

func baseRawEqual(c *Call) int {
	c.chargeRead(c.CheckAny(1))
	return c.Return(Bool(c.Arg(1) == c.CheckAny(2)))
}

func baseRawGet(c *Call) int {
	t, key := c.CheckTable(1), c.CheckAny(2)
	c.chargeRead(key)
	return c.Return(t.Get(key))
}

func baseRawSet(c *Call) int {
	c.RawSet(c.CheckTable(1), c.CheckAny(2), c.CheckAny(3))
	return c.Return(c.Arg(1))
}

func baseSelect(c *Call) int {
	count := c.ArgCount() - 1
	if s, ok := c.Arg(1).(String); ok && strings.HasPrefix(string(s), "#") {
		return c.Return(boxInt(count))
	}
	i := c.CheckInt(1)
	if i == 0 || i < -count {
		c.ArgError(1, "index out of range")
	}
	if i < 0 {
		return -i
	}
	return max(count-i+1, 0)
}

func baseUnpack(c *Call) int {
	t := c.CheckTable(1)
	first, last := c.OptInt(2, 1), c.OptInt(3, t.Len())
	count := max(last-first+1, 0)
	if !c.CheckStack(count) {
		c.Errorf("too many results to unpack")
	}
	c.ChargeSteps(count / 4)
	for i := range count {
		c.Push(t.GetInt(first + i))
	}
	return count
}

func baseToNumber(c *Call) int {
	var n float64
	var ok bool
	if base := c.OptInt(2, 10); base == 10 {
		n, ok = c.ToNumber(c.CheckAny(1))
	} else {
		text := c.CheckString(1)
		if base < 2 || base > 36 {
			c.ArgError(2, "base out of range")
		}
		c.ChargeSteps(len(text) / valuesPerStep)
		n, ok = parseUnsigned(text, base)
	}
	if !ok {
		return c.Return(Nil)
	}
	return c.Return(boxNumber(n))
}

// parseUnsigned follows C's strtoul: too much saturates, and a minus wraps around.
func parseUnsigned(text string, base int) (float64, bool) {
	text = strings.ToLower(strings.Trim(libm.CString(text), syntax.Spaces))
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	if digits == "" || strings.Trim(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]) != "" {
		return 0, false
	}
	n, rangeErr := strconv.ParseUint(digits, base, 64)
	if negative && rangeErr == nil {
		n = -n
	}
	return float64(n), true
}

// baseCollectGarbage only counts, and empties weak tables. Go frees the memory.
func baseCollectGarbage(c *Call) int {
	const defaultSetting = 200
	option := c.OptString(1, "collect")
	c.OptInt(2, 0)
	switch option {
	case "count":
		return c.Return(Number(c.measureKilobytes()))
	case "step":
		return c.Return(False)
	case "setpause", "setstepmul":
		return c.Return(Number(defaultSetting))
	case "collect":
		c.rescanHeap(c.task.strict) // a fingerprint does not see all that keeps a weak entry
	case "stop", "restart":
	default:
		c.ArgError(1, "invalid option '"+option+"'")
	}
	return c.Return(Number(0))
}

// measureKilobytes is constant unless the task is strict: garbage is in no
// fingerprint, so a client program must not be able to measure it.
func (c *Call) measureKilobytes() float64 {
	const libraryKilobytes = 64
	if !c.task.strict {
		return libraryKilobytes
	}
	return libraryKilobytes + float64(c.task.allocatedBytes)/1024
}
