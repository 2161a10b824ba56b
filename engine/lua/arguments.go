package lua

import "txlab/engine/lua/libm"

// ArgCount returns the number of arguments.
func (c *Call) ArgCount() int { return c.state.currentFrame.NArgs }

// Args returns the arguments. The slice is valid until the function returns.
func (c *Call) Args() []Value {
	f := c.state.currentFrame
	return c.reg.array[f.LocalBase : f.LocalBase+f.NArgs : f.LocalBase+f.NArgs]
}

// Arg returns argument i, counting from 1, or Nil if there is none.
func (c *Call) Arg(i int) Value {
	if f := c.state.currentFrame; i <= f.NArgs {
		return c.reg.array[f.LocalBase+i-1]
	}
	return Nil
}

// CheckAny returns an argument that must be present.
func (c *Call) CheckAny(i int) Value {
	if i > c.ArgCount() {
		c.ArgError(i, "value expected")
	}
	return c.Arg(i)
}

// CheckNumber returns an argument that must be a number or spell one.
func (c *Call) CheckNumber(i int) float64 {
	n, ok := c.ToNumber(c.Arg(i))
	if !ok {
		c.TypeError(i, "number")
	}
	return n
}

// CheckInt returns a number argument cast to a C int.
func (c *Call) CheckInt(i int) int { return int(libm.Int32(c.CheckNumber(i))) }

// CheckInt64 returns a number argument cast to a C long.
func (c *Call) CheckInt64(i int) int64 { return libm.Int64(c.CheckNumber(i)) }

// CheckString returns an argument that must be a string or a number.
func (c *Call) CheckString(i int) string {
	s, ok := ToString(c.Arg(i))
	if !ok {
		c.TypeError(i, "string")
	}
	return s
}

// CheckTable returns an argument that must be a table.
func (c *Call) CheckTable(i int) *Table { return checkTypedArg[*Table](c, i, "table") }

// CheckFunction returns an argument that must be a function.
func (c *Call) CheckFunction(i int) *Function { return checkTypedArg[*Function](c, i, "function") }

func checkTypedArg[T Value](c *Call, i int, expectedType string) T {
	v, ok := c.Arg(i).(T)
	if !ok {
		c.TypeError(i, expectedType)
	}
	return v
}

// OptNumber is CheckNumber with a default for nil or no argument.
func (c *Call) OptNumber(i int, defaultValue float64) float64 {
	return readOptional(c, i, defaultValue, c.CheckNumber)
}

// OptInt is CheckInt with a default.
func (c *Call) OptInt(i, defaultValue int) int { return readOptional(c, i, defaultValue, c.CheckInt) }

// OptInt64 is CheckInt64 with a default.
func (c *Call) OptInt64(i int, defaultValue int64) int64 {
	return readOptional(c, i, defaultValue, c.CheckInt64)
}

// OptString is CheckString with a default.
func (c *Call) OptString(i int, defaultValue string) string {
	return readOptional(c, i, defaultValue, c.CheckString)
}

func readOptional[T any](c *Call, i int, defaultValue T, read func(int) T) T {
	if IsNil(c.Arg(i)) {
		return defaultValue
	}
	return read(i)
}

// Push adds a result.
func (c *Call) Push(v Value) { c.Return(v) }

// Return pushes results and returns their number.
func (c *Call) Return(results ...Value) int {
	reg := c.reg
	for _, v := range results {
		if reg.top < len(reg.array) {
			reg.array[reg.top] = v
			reg.top++
		} else {
			c.thread.Push(v)
		}
	}
	return len(results)
}

// CheckStack reports whether the running function may push n more values.
func (c *Call) CheckStack(n int) bool {
	return n <= MaxStackValues && c.reg.top-c.state.currentFrame.LocalBase+n <= MaxStackValues
}

// AreResultsUnused reports whether the call is a statement, so that whatever it returns is thrown away.
func (c *Call) AreResultsUnused() bool { return c.state.currentFrame.NRet == 0 }
