package stdlib

import "txlab/engine/lua"

// movesPerStep is how many elements insert and remove may shift per charged instruction.
const movesPerStep = 128

func newTableLibrary() *lua.Table {
	return lua.NewLibrary("table", map[string]lua.Func{
		"concat": tableConcat, "foreach": tableForeach, "foreachi": tableForeachi, "getn": tableGetn,
		"insert": tableInsert, "maxn": tableMaxn, "remove": tableRemove, "setn": tableSetn, "sort": tableSort,
	})
}

func tableConcat(c *lua.Call) int {
	separator, t := c.OptString(2, ""), c.CheckTable(1)
	first, last := c.OptInt(3, 1), c.OptInt(4, t.Len())
	out := buffer{call: c}
	for i := first; i <= last; i++ {
		c.ChargeSteps(1)
		text, ok := lua.ToString(t.GetInt(i))
		if !ok {
			c.Errorf("invalid value (%s) at index %d in table for 'concat'", lua.TypeName(t.GetInt(i)), i)
		}
		out.write(text)
		if i < last {
			out.write(separator)
		}
	}
	return c.Return(out.buildString())
}

func tableInsert(c *lua.Call) int {
	t := c.CheckTable(1)
	end := t.Len() + 1
	switch c.ArgCount() {
	case 2:
		c.RawSetInt(t, end, c.Arg(2))
	case 3:
		position := c.CheckInt(2)
		if position < end {
			c.RawSetInt(t, end, t.GetInt(end-1))
			shift(c, t, position, end-2, +1)
		}
		c.RawSetInt(t, position, c.Arg(3))
	default:
		c.Errorf("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(c *lua.Call) int {
	t := c.CheckTable(1)
	last := t.Len()
	position := c.OptInt(2, last)
	if position < 1 || position > last {
		return 0
	}
	removed := t.GetInt(position)
	shift(c, t, position+1, last, -1)
	c.RawSetInt(t, last, lua.Nil)
	return c.Return(removed)
}

// shift moves the elements from first to last by one index, up or down.
func shift(c *lua.Call, t *lua.Table, first, last, by int) {
	c.CheckWritable(t)
	if t.MoveRange(first, last, first+by) {
		c.ChargeSteps((last - first + 1) / movesPerStep)
		return
	}
	for n := range last - first + 1 {
		c.ChargeSteps(1)
		i := first + n
		if by > 0 {
			i = last - n
		}
		c.RawSetInt(t, i+by, t.GetInt(i))
	}
}

func tableGetn(c *lua.Call) int { return c.Return(lua.Number(c.CheckTable(1).Len())) }

func tableSetn(c *lua.Call) int {
	c.CheckTable(1)
	c.Errorf("'setn' is obsolete")
	return 0
}

func tableMaxn(c *lua.Call) int {
	var maxIndex lua.Number
	for key := range Pairs(c, c.CheckTable(1)) {
		if n, ok := key.(lua.Number); ok {
			maxIndex = max(maxIndex, n)
		}
	}
	return c.Return(maxIndex)
}

func tableForeach(c *lua.Call) int {
	t, visit := c.CheckTable(1), c.CheckFunction(2)
	c.ChargeSteps(t.SlotCount() / 2)
	for key, value := range c.Task().Pairs(t) {
		c.ChargeSteps(1)
		if result := c.Call1(visit, key, value); !lua.IsNil(result) {
			return c.Return(result)
		}
	}
	return 0
}

func tableForeachi(c *lua.Call) int {
	t, visit := c.CheckTable(1), c.CheckFunction(2)
	for i := range t.Len() {
		c.ChargeSteps(1)
		if result := c.Call1(visit, lua.Number(i+1), t.GetInt(i+1)); !lua.IsNil(result) {
			return c.Return(result)
		}
	}
	return 0
}
