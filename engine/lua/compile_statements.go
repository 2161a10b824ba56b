package lua

import (
	"slices"

	"txlab/engine/lua/syntax"
)

// loop is the innermost loop being compiled.
type loop struct {
	outer  *loop
	base   int // its first register
	breaks []int
}

func (g *generator) compileStatements(body []syntax.Stmt) {
	for _, statement := range body {
		g.line = statement.Line
		base := g.freeRegister
		switch s := statement.Node.(type) {
		case *syntax.Declare:
			g.pushExactly(s.Values, len(s.Variables))
			g.activate(s.Variables...)
			continue
		case *syntax.Assign:
			g.compileAssignment(s)
		case *syntax.Call:
			g.compileChain(s, base, 0)
		case *syntax.Do:
			g.compileBlock(s.Body)
		case *syntax.If:
			g.compileIf(s)
		case *syntax.Return:
			g.compileReturn(s.Values)
		case syntax.Break:
			g.closeUpvalues(g.loop.base)
			g.loop.breaks = append(g.loop.breaks, g.emitJump())
		default:
			g.compileLoop(statement)
		}
		g.freeRegister = base
	}
}

// compileBlock compiles a scope that starts with the given variables.
func (g *generator) compileBlock(body []syntax.Stmt, variables ...*syntax.Variable) {
	base := g.reserve(len(variables))
	g.activate(variables...)
	g.compileStatements(body)
	g.closeUpvalues(base)
	g.deactivate(base)
}

func (g *generator) compileIf(s *syntax.If) {
	var exits []int
	for i, branch := range s.Branches {
		skips := g.compileBranch(branch.Condition, false)
		g.compileBlock(branch.Body)
		if i < len(s.Branches)-1 || len(s.Else) > 0 {
			exits = append(exits, g.emitJump())
		}
		g.patchJumpsToHere(skips...)
	}
	g.compileBlock(s.Else)
	g.patchJumpsToHere(exits...)
}

func (g *generator) compileLoop(statement syntax.Stmt) {
	base, start := g.freeRegister, len(g.code)
	g.loop = &loop{outer: g.loop, base: base}
	switch s := statement.Node.(type) {
	case *syntax.While:
		g.loop.breaks = g.compileBranch(s.Condition, false)
		g.compileBlock(s.Body)
		g.patchJumps(start, g.emitJump())
	case *syntax.Repeat:
		g.compileStatements(s.Body)
		if g.isCaptured(base) {
			exits := g.compileBranch(s.Condition, true)
			g.closeUpvalues(base)
			g.patchJumps(start, g.emitJump())
			g.patchJumpsToHere(exits...)
			g.closeUpvalues(base)
		} else {
			g.patchJumps(start, g.compileBranch(s.Condition, false)...)
		}
		g.deactivate(base)
	case *syntax.NumericFor:
		g.push(s.Start)
		g.push(s.Limit)
		g.push(s.Step)
		g.line = s.Line
		entry := g.emit(opForPrepare, base, 0, 0)
		g.compileBlock(s.Body, s.Variable)
		g.patchJumpsToHere(entry)
		g.line = statement.Line
		g.patchJumps(entry+1, g.emit(opForLoop, base, 0, 0))
	case *syntax.GenericFor:
		g.pushExactly(s.Values, syntax.LoopSlots)
		entry := g.emitJump()
		g.compileBlock(s.Body, s.Variables...)
		g.patchJumpsToHere(entry)
		g.line = s.Line
		g.patchJumps(entry+1, g.emit(opIterate, base, 0, len(s.Variables)))
	}
	g.patchJumpsToHere(g.loop.breaks...)
	g.loop = g.loop.outer
}

func (g *generator) compileReturn(values []syntax.Expr) {
	if len(values) == 1 {
		if local, ok := values[0].(*syntax.Local); ok {
			g.emit(opReturn, local.Slot, 1, 0)
			return
		}
	}
	base := g.freeRegister
	count, open := g.pushAll(values)
	if count == 0 && open && g.lastInstruction().op == opCall {
		g.insertTailCall()
	}
	g.emit(opReturn, base, count, 0)
	g.lastInstruction().open = open
}

// insertTailCall puts a tail call before the last instruction, a call. Only a
// function written in Lua takes it: a Go function must find its caller on the
// stack, to name it in errors.
func (g *generator) insertTailCall() {
	pc := len(g.code) - 1
	call := g.code[pc]
	g.code[pc] = instruction{op: opChooseCall, a: call.a}
	for _, op := range []opcode{opTailCall, opCall} {
		g.names[g.emit(op, int(call.a), int(call.b), allResults)] = g.names[pc]
		g.lastInstruction().open = call.open
	}
}

// lvalue is an assignment's target, with a field's table and key evaluated.
type lvalue struct {
	target      syntax.Expr
	object, key int
}

func (g *generator) compileAssignment(s *syntax.Assign) {
	if local, ok := s.Targets[0].(*syntax.Local); ok && len(s.Targets) == 1 && len(s.Values) == 1 {
		g.store(s.Values[0], local.Slot)
		return
	}
	lvalues := make([]lvalue, len(s.Targets))
	for i, target := range s.Targets {
		lvalues[i].target = target
		switch target := target.(type) {
		case *syntax.Index:
			lvalues[i].object = g.toRegister(target.Object)
			lvalues[i].key = g.toOperand(target.Key)
		case *syntax.Local:
			g.copyAliasedLocal(lvalues[:i], target.Slot)
		}
	}
	// Lua stores from right to left, and the last value straight away.
	if last := len(lvalues) - 1; len(s.Values) == len(lvalues) {
		g.pushExactly(s.Values[:last], last)
		base := g.freeRegister
		g.assignLast(lvalues[last], s.Values[last], s.Line)
		g.freeRegister, lvalues = base, lvalues[:last]
	} else {
		g.pushExactly(s.Values, len(lvalues))
	}
	for _, p := range slices.Backward(lvalues) {
		g.freeRegister--
		g.emitStore(p, g.freeRegister, s.Line)
	}
}

func (g *generator) assignLast(p lvalue, value syntax.Expr, line int) {
	if _, isField := p.target.(*syntax.Index); isField {
		g.emitStore(p, g.toOperand(value), line)
	} else {
		g.emitStore(p, g.toRegister(value), line)
	}
}

// copyAliasedLocal returns earlier targets a copy of a local that is about to be assigned.
func (g *generator) copyAliasedLocal(lvalues []lvalue, register int) {
	copied := -1
	for i := range lvalues {
		if _, isField := lvalues[i].target.(*syntax.Index); !isField {
			continue
		}
		for _, operand := range []*int{&lvalues[i].object, &lvalues[i].key} {
			if *operand != register {
				continue
			}
			if copied < 0 {
				copied = g.reserve(1)
				g.emit(opMove, copied, register, 0)
			}
			*operand = copied
		}
	}
}

func (g *generator) emitStore(p lvalue, value, line int) {
	g.line = line
	switch target := p.target.(type) {
	case *syntax.Local:
		g.emit(opMove, target.Slot, value, 0)
	case *syntax.Upvalue:
		g.emit(opSetUpvalue, value, target.Index, 0)
	case *syntax.Global:
		g.emitGlobal(opSetGlobal, value, target.Name)
	case *syntax.Index:
		g.emit(opSetIndex, p.object, p.key, value)
		g.precomputeKeyHash(p.key)
		g.recordOperandNames(target.Object)
	}
}
