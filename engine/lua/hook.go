package lua

import "time"

// hook implements context.Context for a thread. gopher-lua asks the context
// whether it is done before every instruction, which lets this package count the
// instruction, check it, or execute it where gopher-lua would be wrong.
type hook Call

func (*hook) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*hook) Err() error                  { return nil }
func (*hook) Value(any) any               { return nil }

// Done never reports the end: a task is stopped by a panic.
func (h *hook) Done() <-chan struct{} {
	c := (*Call)(h)
	if c.task.stepsUntilCheckpoint--; c.task.stepsUntilCheckpoint < 0 {
		c.checkpoint()
	}
	f := c.state.currentFrame
	switch in := f.instruction(); {
	case in.op >= firstOverridden:
		c.executeBatch(f)
	case in.op >= firstChecked:
		c.checkInstruction(f, in)
	}
	return nil
}

// readOperand reads RK(x).
func (c *Call) readOperand(f *frame, x int32) Value {
	if x >= firstConstant {
		return f.Fn.Proto.Constants[x-firstConstant]
	}
	return c.reg.array[f.LocalBase+int(x)]
}

// checkInstruction prepares an instruction that gopher-lua is about to run.
func (c *Call) checkInstruction(f *frame, in *instruction) {
	a := f.LocalBase + int(in.a)
	switch in.op {
	case opCall, opTailCall:
		if c.needsStackGrowth() {
			c.growStack()
		}
		if _, ok := c.reg.array[a].(*Function); !ok {
			c.installCallMetamethod(c.reg.array[a], 0)
		}
	case opClosure:
		upvalues := int(f.Fn.Proto.FunctionPrototypes[in.b].NumUpvalues)
		c.ChargeSteps(upvalues)
		c.ChargeBytes(closureBytes + upvalues*upvalueBytes)
	case opReturn:
		c.ChargeSteps(boolToInt(in.open) * (c.reg.top - a) / valuesPerStep)
	case opVararg:
		c.ChargeSteps(f.NArgs / valuesPerStep)
	case opEqual, opLess, opLessEqual:
		if steps := countReadSteps(c.readOperand(f, in.b)); steps > 0 {
			c.ChargeSteps(min(steps, countReadSteps(c.readOperand(f, in.c))))
		}
	}
}
