package lua

import glua "github.com/yuin/gopher-lua"

// Coroutine is a Lua thread. It has a stack but no goroutine: yielding leaves
// gopher-lua's loop with the frames in place, and resuming enters it again.
type Coroutine struct {
	body    Value // until it starts, and then Nil
	stack   *Call // from its start to its end
	active  bool  // it is running, or has resumed another
	yielded []Value
}

// Type makes a *Coroutine a Value.
func (*Coroutine) Type() glua.LValueType { return glua.LTThread }
func (*Coroutine) String() string        { return "thread" }

func newCoroutineLibrary() *Table {
	library := NewLibrary("coroutine", map[string]Func{
		"create": func(c *Call) int { return c.Return(newCoroutine(c)) },
		"wrap":   func(c *Call) int { return c.Return(NewFunction("coroutine.wrapped", callWrapped, newCoroutine(c))) },
		"status": func(c *Call) int { return c.Return(String(c.getStatus(checkCoroutine(c)))) },
		"resume": func(c *Call) int {
			results, failure := c.resume(checkCoroutine(c), c.Args()[1:])
			if failure != nil {
				return c.Return(False, failure)
			}
			return c.Return(True) + c.Return(results...)
		},
		"running": func(c *Call) int {
			if c.coroutine == nil {
				return c.Return(Nil)
			}
			return c.Return(c.coroutine)
		},
		"yield": yield,
	})
	asBuiltin(library.GetString("yield").(*Function)).yields = true
	return library
}

func newCoroutine(c *Call) *Coroutine {
	body, ok := c.Arg(1).(*Function)
	if !ok || body.IsG {
		c.ArgError(1, "Lua function expected")
	}
	c.ChargeBytes(2 * closureBytes)
	return &Coroutine{body: body}
}

func checkCoroutine(c *Call) *Coroutine {
	co, ok := c.Arg(1).(*Coroutine)
	if !ok {
		c.ArgError(1, "coroutine expected")
	}
	return co
}

func callWrapped(c *Call) int {
	results, failure := c.resume(c.State()[0].(*Coroutine), c.Args())
	if failure == nil {
		return c.Return(results...)
	}
	if text, ok := ToString(failure); ok {
		c.raiseText(c.Where(1), text)
	}
	c.Raise(failure)
	return 0
}

func (c *Call) getStatus(co *Coroutine) string {
	switch {
	case co == c.coroutine:
		return "running"
	case co.active:
		return "normal"
	case co.stack == nil && IsNil(co.body):
		return "dead"
	}
	return "suspended"
}

// resume runs a coroutine until it yields, returns or raises. The failure is
// Go's nil unless it raised.
func (c *Call) resume(co *Coroutine, args []Value) (results []Value, failure Value) {
	t := c.task
	if status := c.getStatus(co); status != "suspended" {
		return nil, String("cannot resume " + status + " coroutine")
	}
	if t.nesting+1 >= MaxNesting {
		return nil, String("C stack overflow")
	}
	if co.stack == nil {
		c.ChargeSteps(threadSteps)
		c.ChargeBytes(threadBytes)
		co.stack = t.acquireThread()
	}
	stack := co.stack
	stack.task, stack.coroutine, stack.resumer = t, co, c
	co.active, t.current = true, stack
	t.nesting++
	err := stack.protect(0, func() { stack.enter(args) })
	t.nesting--
	co.active, t.current, stack.resumer = false, c, nil

	switch {
	case err != nil:
		failure = err.Value
	case stack.frames.depth() > 0:
		results, co.yielded = co.yielded, nil
		return results, nil
	default:
		results = stack.popFrom(0)
	}
	stack.finish()
	return results, failure
}

// enter starts a coroutine's body, or makes its yield return args.
func (c *Call) enter(args []Value) {
	co := c.coroutine
	if body := co.body; !IsNil(body) {
		co.body = Nil
		c.pushCall(body, args...)
		c.thread.Call(len(args), allResults)
		return
	}
	resultCount := int(c.state.currentFrame.instruction().c)
	if resultCount == allResults {
		resultCount = len(args)
	}
	c.Return(args[:min(resultCount, len(args))]...)
	for range resultCount - len(args) {
		c.Push(Nil)
	}
	c.state.mainLoop(c.thread, nil)
}

// finish returns up a stack. Its coroutine, if any, is dead.
func (c *Call) finish() {
	if co := c.coroutine; co != nil {
		*co = Coroutine{body: Nil}
	}
	c.release()
}

func yield(c *Call) int {
	if c.coroutine == nil || c.goCallDepth > 0 {
		c.raiseRuntimeError("attempt to yield across metamethod/C-call boundary")
	}
	c.coroutine.yielded = c.popFrom(c.state.currentFrame.LocalBase)
	// gopher-lua requires a parent thread to receive the values, which are already popped.
	c.thread.Parent = c.thread
	return c.thread.Yield()
}
