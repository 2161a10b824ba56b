package lua

import "txlab/engine/lua/syntax"

// executeOverride executes the instructions that gopher-lua sees as no-ops, except those that executeBatch has inline.
func (c *Call) executeOverride(f *frame, in *instruction) {
	reg, a := c.reg, f.LocalBase+int(in.a)
	switch in.op {
	case opSetUpvalue:
		*asUpvalue(f.Fn.Upvalues[in.b]).getSlot() = reg.array[a]
	case opSetGlobal:
		c.setGlobal(f.Fn.Proto.Constants[in.b], in.keyHash, reg.array[a])
	case opMethod:
		object, key := c.readOperand(f, in.b), c.readOperand(f, in.c)
		reg.set(a+1, object)
		reg.set(a, c.index(object, key, in.keyHash))
	case opNewTable:
		reg.set(a, c.NewTable(int(in.b), int(in.c)))
	case opSetList:
		end := a + 1 + int(in.b)
		if in.open {
			end = reg.top
		}
		c.setList(reg.array[a].(*Table), int(in.c), reg.array[a+1:end])
	case opLength:
		reg.set(a, c.getLength(c.readOperand(f, in.b)))
	case opConcat:
		reg.set(a, c.concat(f.LocalBase+int(in.b), f.LocalBase+int(in.c)))
	case opForPrepare:
		c.prepareLoop(reg.array[a : a+syntax.LoopSlots])
		f.Pc = int(in.b)
	case opNegate:
		reg.set(a, c.applyArithmetic(syntax.Negate, c.readOperand(f, in.b), c.readOperand(f, in.b)))
	case opPower:
		c.ChargeSteps(powerSteps)
		reg.set(a, c.applyArithmetic(syntax.Power, c.readOperand(f, in.b), c.readOperand(f, in.c)))
	case opIterate:
		if c.iterate(a, int(in.c)) {
			f.Pc = int(in.b)
		}
	case opChooseCall:
		if c.resolveCallable(reg.array[a], 0).IsG {
			f.Pc++
		}
	case opPackArgs:
		extra := f.extraArgs(reg)
		arg := c.NewTable(len(extra), 1)
		c.setList(arg, 0, extra)
		arg.SetString("n", boxInt(len(extra)))
		reg.set(a, arg)
	}
}

func (c *Call) setList(t *Table, stored int, items []Value) {
	if size := stored + len(items); size > len(t.array) {
		c.resize(t, size, cap(t.entries))
	}
	for i, item := range items {
		t.array[stored+i] = toSlot(item)
	}
}

// iterate takes one step of the generic for loop whose state is in register a.
func (c *Call) iterate(a, variables int) bool {
	reg := c.reg
	iterator, invariant, control := reg.array[a], reg.array[a+1], reg.array[a+2]
	first := a + syntax.LoopSlots
	c.setTop(first)
	if key, v, ok := c.iterateBuiltin(iterator, invariant, control); ok {
		reg.set(first, key)
		for i := 1; i < variables; i++ {
			reg.set(first+i, v)
			v = Nil
		}
	} else {
		c.pushCall(iterator, invariant, control)
		c.call(2, variables)
	}
	reg.array[a+2] = reg.array[first]
	return !IsNil(reg.array[first])
}

// iterateBuiltin avoids a call in each iteration of a loop over pairs or ipairs.
func (c *Call) iterateBuiltin(iterator, invariant, control Value) (key, v Value, ok bool) {
	t, isTable := invariant.(*Table)
	f, _ := iterator.(*Function)
	if isTable && f == c.task.vm.next {
		return c.next(t, control)
	}
	if n, isNumber := control.(Number); isTable && isNumber && f == c.task.vm.nextItem {
		key, v = findNextItem(t, n)
		return key, v, true
	}
	return nil, nil, false
}
