package lua

import "txlab/engine/lua/syntax"

var onArithmetic = [...]event{
	syntax.Add: newEvent("__add"), syntax.Subtract: newEvent("__sub"), syntax.Multiply: newEvent("__mul"),
	syntax.Divide: newEvent("__div"), syntax.Modulo: newEvent("__mod"), syntax.Power: newEvent("__pow"),
	syntax.Negate: newEvent("__unm"),
}

// ToNumber is the function of that name, charged to the task.
func (c *Call) ToNumber(v Value) (float64, bool) {
	if s, ok := v.(String); ok {
		c.ChargeSteps(len(s) / valuesPerStep)
	}
	return ToNumber(v)
}

// applyArithmetic applies an operator to any values, with coercions and metamethods.
func (c *Call) applyArithmetic(op syntax.Operator, a, b Value) Value {
	x, aOK := c.ToNumber(a)
	y, bOK := c.ToNumber(b)
	if aOK && bOK {
		return boxNumber(op.Apply(x, y))
	}
	handler := c.findEitherMetamethod(a, b, onArithmetic[op])
	switch {
	case handler == nil && aOK:
		c.raiseTypeError("perform arithmetic on", b, 1)
	case handler == nil:
		c.raiseTypeError("perform arithmetic on", a, 0)
	}
	return c.call1(handler, a, b)
}

// prepareLoop makes numbers of a loop's start, limit and step, and backs the
// start off by one step.
func (c *Call) prepareLoop(state []Value) {
	var n [syntax.LoopSlots]float64
	for i, description := range [...]string{"initial value", "limit", "step"} {
		var ok bool
		if n[i], ok = c.ToNumber(state[i]); !ok {
			c.raiseRuntimeError("'for' " + description + " must be a number")
		}
	}
	n[0] -= n[2]
	for i := range state {
		state[i] = boxNumber(n[i])
	}
}
