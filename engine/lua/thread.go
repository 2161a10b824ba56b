package lua

import (
	"math"
	"slices"

	glua "github.com/yuin/gopher-lua"
)

// Limits of the stacks, as in Redis.
const (
	MaxCallDepth   = 20_000 // calls in progress in one coroutine
	MaxNesting     = 200    // calls in progress from Go: pcall, metamethods, coroutines
	MaxStackValues = 8000   // arguments and results of one Go function
)

const (
	initialRegisters = 128
	initialFrames    = 32
	maxIdleThreads   = 64
)

// Call is the stack of a task or of a coroutine, as the Go function that is
// running on it sees it.
type Call struct {
	task   *Task
	thread *glua.LState
	state  *gopherState
	reg    *registers
	frames *frameStack

	coroutine   *Coroutine // nil on a task's own stack
	resumer     *Call      // while a coroutine runs
	goCallDepth int        // calls from Go in progress here; a coroutine cannot yield across them
	opaqueDepth int        // those whose callers hold state that a fingerprint cannot see

	chargedRegisters, chargedFrames int
}

var threadOptions = glua.Options{
	MinimizeStackMemory: true,
	CallStackSize:       initialFrames + glua.FramesPerSegment,
	RegistrySize:        initialRegisters,
	RegistryGrowStep:    initialRegisters,
	RegistryMaxSize:     math.MaxInt32,
}

func getCall(l *glua.LState) *Call { return (*Call)(l.Context().(*hook)) }

func (t *Task) acquireThread() *Call {
	vm := t.vm
	if last := len(vm.threadPool) - 1; last >= 0 {
		c := vm.threadPool[last]
		vm.threadPool[last], vm.threadPool = nil, vm.threadPool[:last]
		c.task = t
		return c
	}
	l, _ := vm.root.NewThread()
	state := asGopherState(l)
	c := &Call{
		task: t, thread: l, state: state, reg: state.reg, frames: (*frameStack)(state.stack.data),
		chargedRegisters: initialRegisters, chargedFrames: initialFrames,
	}
	l.SetContext((*hook)(c))
	// Only a comparison of unlike types raises inside gopher-lua, in Lua's words.
	l.Panic = func(l *glua.LState) { c.Raise(l.Get(-1)) }
	state.hasErrorFunc = true // or raising would close every open upvalue
	state.wrapped = true      // or yielding would push a status
	return c
}

// release empties a stack and returns it to the pool.
func (c *Call) release() {
	vm := c.task.vm
	c.unwind(stackMark{})
	c.task, c.coroutine, c.resumer = nil, nil, nil
	if len(c.reg.array) > initialRegisters {
		c.reg.array = make([]Value, initialRegisters)
	}
	clear(c.reg.array)
	c.chargedRegisters, c.reg.growBy, c.chargedFrames = initialRegisters, initialRegisters, initialFrames
	if len(vm.threadPool) < maxIdleThreads {
		vm.threadPool = append(vm.threadPool, c)
	}
}

func (c *Call) needsStackGrowth() bool {
	return len(c.reg.array) > c.chargedRegisters || c.frames.depth() >= c.chargedFrames
}

// growStack charges for a stack that has exceeded its charged size, and allocates
// more capacity.
func (c *Call) growStack() {
	if depth := c.frames.depth(); depth >= c.chargedFrames {
		if depth >= MaxCallDepth-1 {
			c.raiseRuntimeError("stack overflow")
		}
		c.ChargeBytes(c.chargedFrames * frameBytes)
		c.chargedFrames = min(2*c.chargedFrames, MaxCallDepth-1)
		segments := make([]*segment, c.chargedFrames/glua.FramesPerSegment+2)
		copy(segments, c.frames.segments)
		c.frames.segments = segments
	}
	if size := len(c.reg.array); size > c.chargedRegisters {
		grown := size - c.chargedRegisters
		c.chargedRegisters, c.reg.growBy = size, size/2
		c.ChargeBytes(grown * registerBytes)
	}
}

// setTop counts down, or Go would make a call of the loop, which is slower for so few.
func (c *Call) setTop(top int) {
	for i := c.reg.top - 1; i >= top; i-- {
		c.reg.array[i] = nil
	}
	c.reg.top = top
}

// popFrom takes the values from a register to the top.
func (c *Call) popFrom(base int) []Value {
	values := slices.Clone(c.reg.array[base:c.reg.top])
	c.setTop(base)
	return values
}

// stackMark is a point to which a stack can be unwound.
type stackMark struct {
	frame                    *frame
	depth, top               int
	goCallDepth, opaqueDepth int
}

func (c *Call) unwind(m stackMark) {
	c.state.closeUpvalues(m.top)
	c.frames.truncate(m.depth)
	c.setTop(m.top)
	c.state.currentFrame, c.goCallDepth, c.opaqueDepth = m.frame, m.goCallDepth, m.opaqueDepth
}

// protect runs f. If that raises, it unwinds the stack down to the register top.
func (c *Call) protect(top int, f func()) (failure *Error) {
	start := stackMark{c.state.currentFrame, c.frames.depth(), top, c.goCallDepth, c.opaqueDepth}
	nesting, returned := c.task.nesting, false
	defer func() {
		if !returned && !c.task.stopping {
			failure = asError(recover())
			c.unwind(start)
			c.task.nesting = nesting
		}
	}()
	f()
	returned = true
	return nil
}

// asError re-panics with anything but a Lua error: it is a bug, in Go code.
func asError(recovered any) *Error {
	failure, ok := recovered.(*Error)
	if !ok {
		panic(recovered)
	}
	return failure
}
