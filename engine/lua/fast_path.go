package lua

import (
	"unsafe"

	glua "github.com/yuin/gopher-lua"

	"txlab/engine/lua/syntax"
)

// executeBatch executes the current instruction and those that follow, until one is gopher-lua's or a checkpoint is
// due. It has the cheapest cases inline, because in wasm a call costs more than they do. docs/lua.md has the timings.
func (c *Call) executeBatch(f *frame) {
	p, task := getPrototype(f.Fn), c.task
	f.Pc, task.stepsUntilCheckpoint = f.Pc-1, task.stepsUntilCheckpoint+1 // undoes the hook's charge
	for task.stepsUntilCheckpoint > 0 {
		in := &p.code[f.Pc]
		a := f.LocalBase + int(in.a)
		f.Pc, task.stepsUntilCheckpoint = f.Pc+1, task.stepsUntilCheckpoint-1
		switch in.op {
		case opMove:
			c.reg.set(a, c.reg.array[f.LocalBase+int(in.b)])
		case opConstant:
			c.reg.set(a, p.Constants[in.b])
		case opBool:
			c.reg.set(a, Bool(in.b != 0))
			f.Pc += int(in.c)
		case opGetUpvalue:
			c.reg.set(a, *asUpvalue(f.Fn.Upvalues[in.b]).getSlot())
		case opGetGlobal:
			c.reg.set(a, c.getGlobal(p.Constants[in.b], in.keyHash))
		case opGetIndex:
			c.reg.set(a, c.index(c.readOperand(f, in.b), c.readOperand(f, in.c), in.keyHash))
		case opSetIndex:
			c.setIndex(c.reg.array[a], c.readOperand(f, in.b), in.keyHash, c.readOperand(f, in.c))
		case opAdd, opSubtract, opMultiply, opDivide, opModulo:
			op, left, right := syntax.Add+syntax.Operator(in.op-opAdd), c.readOperand(f, in.b), c.readOperand(f, in.c)
			if x, y, ok := asNumbers(left, right); ok {
				c.reg.set(a, task.vm.numbers.box(op.ApplySimple(x, y)))
			} else {
				c.reg.set(a, c.applyArithmetic(op, left, right))
			}
		case opTest:
			f.Pc += boolToInt(IsTruthy(c.reg.array[a])) ^ int(in.c)
		case opJump:
			f.Pc = int(in.b)
		case opForLoop:
			if c.advanceLoop(a) {
				f.Pc = int(in.b)
			}
		default:
			if in.op >= firstOverridden {
				c.executeOverride(f, in)
			} else if !c.tryFastPath(f, in) {
				f.Pc, task.stepsUntilCheckpoint = f.Pc-1, task.stepsUntilCheckpoint+1
				return
			}
		}
	}
}

func asNumbers(left, right Value) (x, y float64, ok bool) {
	leftNumber, leftOK := left.(Number)
	rightNumber, rightOK := right.(Number)
	return float64(leftNumber), float64(rightNumber), leftOK && rightOK
}

// advanceLoop steps the numeric for loop in register a, and reports whether it has another iteration.
func (c *Call) advanceLoop(a int) bool {
	state := c.reg.array[a : a+syntax.LoopSlots]
	limit, step := float64(state[1].(Number)), float64(state[2].(Number))
	index := float64(state[0].(Number)) + step
	state[0] = c.task.vm.numbers.box(index)
	continues := step > 0 && index <= limit || !(step > 0) && index >= limit
	if continues {
		c.reg.set(a+syntax.LoopSlots, state[0])
	}
	return continues
}

// tryFastPath executes one of gopher-lua's instructions if it compares two numbers or calls a Go function.
func (c *Call) tryFastPath(f *frame, in *instruction) bool {
	switch in.op {
	case opEqual, opLess, opLessEqual:
		if x, y, ok := asNumbers(c.readOperand(f, in.b), c.readOperand(f, in.c)); ok {
			f.Pc += boolToInt(x < y && in.op != opEqual || x == y && in.op != opLess) ^ int(in.a)
			return true
		}
	case opCall:
		a, argCount := f.LocalBase+int(in.a), int(in.b)
		if in.open {
			argCount = c.reg.top - a - 1
		}
		callee, ok := c.reg.array[a].(*Function)
		if ok && callee.IsG && !asBuiltin(callee).yields && c.frames.segSp < glua.FramesPerSegment && !c.needsStackGrowth() {
			c.callBuiltin(asBuiltin(callee), a, argCount, int(in.c))
			return true
		}
	}
	return false
}

// callBuiltin calls the Go function in register base, and leaves the stack as gopher-lua would.
func (c *Call) callBuiltin(b *builtin, base, argCount, resultCount int) {
	frames, caller, depth := c.frames, c.state.currentFrame, c.frames.depth()
	f := &frames.segments[frames.segIdx][frames.segSp]
	f.Idx, f.Fn, f.Parent, f.Pc, f.TailCall = depth, &b.Function, caller, 0, 0
	f.Base, f.LocalBase, f.ReturnBase, f.NArgs, f.NRet = base, base+1, base, argCount, resultCount
	frames.segSp++
	c.state.currentFrame = f
	c.setTop(base + 1 + argCount)

	returnedCount := b.run(c)

	if resultCount == allResults {
		resultCount = returnedCount
	}
	registers, firstResult := c.reg.array, c.reg.top-returnedCount
	for i := range resultCount {
		v := Nil
		if i < returnedCount {
			v = registers[firstResult+i]
		}
		registers[base+i] = v
	}
	c.setTop(base + resultCount)
	if frames.segSp > 0 {
		frames.segSp--
	} else {
		frames.truncate(depth)
	}
	c.state.currentFrame = caller
}

// numberBlock boxes several numbers with one allocation. A block is small, because any one number retains all of it.
type numberBlock struct {
	cells     *[16]float64
	freeCount int
}

func (b *numberBlock) box(f float64) Value {
	if b.freeCount == 0 {
		b.cells, b.freeCount = new([16]float64), 16
	}
	b.freeCount--
	b.cells[b.freeCount] = f
	v := Value(Number(0))
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(&b.cells[b.freeCount]) // the interface's data word
	return v
}
