package lua

// CallTransparent calls a value. Unlike Call it leaves the task open to
// fingerprints, so all that the Go function will do afterwards must follow from
// its arguments, its state, what it has pushed, and what the host appends.
func (c *Call) CallTransparent(f Value, args ...Value) []Value {
	base := c.reg.top
	c.pushCall(f, args...)
	c.call(len(args), allResults)
	return c.popFrom(base)
}

// Call calls a value and returns its results.
func (c *Call) Call(f Value, args ...Value) []Value {
	c.opaqueDepth++
	results := c.CallTransparent(f, args...)
	c.opaqueDepth--
	return results
}

// Call1 calls a value and returns its first result.
func (c *Call) Call1(f Value, args ...Value) Value {
	c.opaqueDepth++
	result := c.call1(f, args...)
	c.opaqueDepth--
	return result
}

func (c *Call) pushCall(f Value, args ...Value) {
	c.Push(f)
	c.Return(args...)
}

// call calls the value under the top nargs, and leaves the results in its place.
func (c *Call) call(nargs, results int) {
	if c.needsStackGrowth() {
		c.growStack()
	}
	base := c.reg.top - nargs - 1
	callee := c.reg.array[base]
	if _, ok := callee.(*Function); !ok {
		c.installCallMetamethod(callee, noOperand)
	}
	if c.task.nesting+1 >= MaxNesting {
		c.raiseRuntimeError("C stack overflow")
	}
	c.task.nesting++
	c.goCallDepth++
	c.thread.Call(nargs, results)
	c.goCallDepth--
	c.task.nesting--
}

func (c *Call) call1(f Value, args ...Value) Value {
	c.pushCall(f, args...)
	c.call(len(args), 1)
	c.reg.top--
	return c.reg.array[c.reg.top]
}
