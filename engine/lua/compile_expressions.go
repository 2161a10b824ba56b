package lua

import (
	"slices"

	"txlab/engine/lua/syntax"
)

// listBatch is how many list items of a constructor wait in registers at once.
const listBatch = 50

// push evaluates e into a new register.
func (g *generator) push(e syntax.Expr) int {
	g.store(e, g.freeRegister)
	return g.reserve(1)
}

// toRegister evaluates e into a register. A local is used where it is.
func (g *generator) toRegister(e syntax.Expr) int {
	if local, ok := e.(*syntax.Local); ok {
		return local.Slot
	}
	return g.push(e)
}

// toOperand evaluates e into a register or a constant.
func (g *generator) toOperand(e syntax.Expr) int {
	if v := getConstant(e); v != nil {
		if index := g.addConstant(v); index < firstConstant {
			return firstConstant + index
		}
	}
	return g.toRegister(e)
}

func getConstant(e syntax.Expr) Value {
	switch e := e.(type) {
	case syntax.Nil:
		return Nil
	case syntax.Bool:
		return Bool(e)
	case syntax.Number:
		return Number(e)
	case syntax.String:
		return String(e)
	}
	return nil
}

// pushResults evaluates a call or `...` for n values, starting at the first
// free register, and reports false for any other expression.
func (g *generator) pushResults(e syntax.Expr, n int) bool {
	switch e.(type) {
	case *syntax.Call:
		g.compileChain(e, g.freeRegister, n)
	case syntax.Vararg:
		g.emit(opVararg, g.freeRegister, 0, n)
	default:
		return false
	}
	return true
}

// pushAll evaluates a list. If it is open, any number of values follow count.
func (g *generator) pushAll(list []syntax.Expr) (count int, open bool) {
	for i, e := range list {
		if i == len(list)-1 && g.pushResults(e, allResults) {
			return i, true
		}
		g.push(e)
	}
	return len(list), false
}

// pushExactly evaluates a list, cut or padded to n values.
func (g *generator) pushExactly(list []syntax.Expr, n int) {
	base := g.freeRegister
	for i, e := range list {
		if resultCount := max(n-i, 0); i == len(list)-1 && g.pushResults(e, resultCount) {
			g.reserve(resultCount)
		} else {
			g.push(e)
		}
	}
	if missing := base + n - g.freeRegister; missing > 0 {
		g.emit(opNil, g.reserve(missing), base+n-1, 0)
	}
	g.freeRegister = base + n
}

// store evaluates e into dest, which is a local or the first free register. A
// local is written last, so that e sees its old value throughout.
func (g *generator) store(e syntax.Expr, dest int) {
	base := g.freeRegister
	switch e := e.(type) {
	case syntax.Nil:
		g.emit(opNil, dest, dest, 0)
	case syntax.Bool:
		g.emit(opBool, dest, boolToInt(bool(e)), 0)
	case syntax.Number, syntax.String:
		g.emit(opConstant, dest, g.addConstant(getConstant(e)), 0)
	case *syntax.Local:
		g.emitMove(dest, e.Slot)
	case *syntax.Upvalue:
		g.emit(opGetUpvalue, dest, e.Index, 0)
	case *syntax.Global:
		g.line = e.Line
		g.emitGlobal(opGetGlobal, dest, e.Name)
	case *syntax.Parenthesized:
		g.store(e.Inner, dest)
	case *syntax.Function:
		g.compileClosure(e, dest)
	case *syntax.Binary, *syntax.Index, *syntax.Call:
		g.compileChain(e, dest, 1)
	case *syntax.Unary:
		operand := g.toRegister(e.Operand)
		g.line = e.Line
		g.emit(operatorOpcodes[e.Op], dest, operand, 0)
		g.recordOperandNames(e.Operand)
	case *syntax.Concat:
		for _, operand := range e.Operands {
			g.push(operand)
		}
		g.line = e.Line
		g.emit(opConcat, dest, base, g.freeRegister-1)
		g.recordOperandNames(e.Operands...)
	case syntax.Vararg:
		g.pushResults(e, 1)
		g.emitMove(dest, base)
	case *syntax.Logical:
		g.compileLogical(e)
		g.emitMove(dest, base)
	case *syntax.Table:
		g.compileTable(e)
		g.emitMove(dest, base)
	}
	g.freeRegister = base
}

var operatorOpcodes = [...]opcode{
	syntax.Add: opAdd, syntax.Subtract: opSubtract, syntax.Multiply: opMultiply, syntax.Divide: opDivide,
	syntax.Modulo: opModulo, syntax.Power: opPower,
	syntax.Equal: opEqual, syntax.NotEqual: opEqual, syntax.Less: opLess, syntax.LessEqual: opLessEqual,
	syntax.Greater: opLess, syntax.GreaterEqual: opLessEqual,
	syntax.Negate: opNegate, syntax.Not: opNot, syntax.Length: opLength,
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (g *generator) emitMove(dest, source int) {
	if dest != source {
		g.emit(opMove, dest, source, 0)
	}
}

func (g *generator) emitGlobal(op opcode, register int, name string) {
	g.chunk.globals[name] = struct{}{}
	index := g.addConstant(String(name))
	g.emit(op, register, index, 0)
	g.precomputeKeyHash(firstConstant + index)
}

// precomputeKeyHash stores the hash of a constant key in the last instruction.
func (g *generator) precomputeKeyHash(key int) {
	if key >= firstConstant {
		g.lastInstruction().keyHash = hashKey(g.Constants[key-firstConstant])
	}
}

func (g *generator) compileClosure(f *syntax.Function, dest int) {
	if len(g.FunctionPrototypes) >= maxOperand {
		g.fail("constant table overflow")
	}
	g.emit(opClosure, dest, len(g.FunctionPrototypes), 0)
	g.FunctionPrototypes = append(g.FunctionPrototypes, &generate(g.chunk, f, f.Line).FunctionProto)
	for _, capture := range f.Captures {
		switch capture := capture.(type) {
		case *syntax.Local:
			g.emit(opCaptureLocal, 0, capture.Slot, 0)
		case *syntax.Upvalue:
			g.emit(opCaptureUpvalue, 0, capture.Index, 0)
		}
	}
}

// getLeftOperand returns what an operator, index or call applies to, and otherwise nil.
func getLeftOperand(e syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.Binary:
		return e.Left
	case *syntax.Index:
		return e.Object
	case *syntax.Call:
		return e.Callee
	}
	return nil
}

// compileChain evaluates a run such as a.b(c)+d+e in a loop, since it may be of any
// length. If it ends in a call, that gives the number of results asked for.
func (g *generator) compileChain(e syntax.Expr, dest, results int) {
	var operations []syntax.Expr
	for ; getLeftOperand(e) != nil; e = getLeftOperand(e) {
		operations = append(operations, e)
	}
	base := g.freeRegister
	var left int
	if _, isOperator := operations[len(operations)-1].(*syntax.Binary); isOperator {
		left = g.toOperand(e)
	} else {
		left = g.toRegister(e)
	}
	for _, operation := range slices.Backward(operations[1:]) {
		g.compileChainStep(operation, left, base, base, 1)
		left = g.reserve(1)
	}
	g.compileChainStep(operations[0], left, base, dest, results)
}

// compileChainStep applies one step of a chain to left, with registers from base on as scratch.
func (g *generator) compileChainStep(e syntax.Expr, left, base, dest, results int) {
	switch e := e.(type) {
	case *syntax.Index:
		key := g.toOperand(e.Key)
		g.line = e.Line
		g.emit(opGetIndex, dest, left, key)
		g.precomputeKeyHash(key)
		g.recordOperandNames(e.Object)
	case *syntax.Call:
		g.compileCall(e, left, base, results)
		g.emitMove(dest, base)
	case *syntax.Binary:
		if e.Op.IsComparison() {
			ifTrue := g.compileComparison(e, left, true)
			g.emit(opBool, dest, 0, 1)
			g.patchJumps(g.emit(opBool, dest, 1, 0), ifTrue)
			break
		}
		right := g.toOperand(e.Right)
		g.line = e.Line
		g.emit(operatorOpcodes[e.Op], dest, left, right)
		g.recordOperandNames(e.Left, e.Right)
	}
	g.freeRegister = base
}

func (g *generator) compileCall(e *syntax.Call, callee, base, results int) {
	name := findOrigin(e.Callee)
	g.freeRegister = base
	if e.Method == "" {
		g.emitMove(g.reserve(1), callee)
	} else {
		name = origin{"method", e.Method}
		g.reserve(2)
		key := g.toOperand(syntax.String(e.Method))
		g.line = e.MethodLine
		g.emit(opMethod, base, callee, key)
		g.precomputeKeyHash(key)
		g.recordOperandNames(e.Callee)
		g.freeRegister = base + 2
	}
	_, open := g.pushAll(e.Args)
	g.line = e.Line
	g.names[g.emit(opCall, base, g.freeRegister-base-1, results)] = operandNames{name}
	g.lastInstruction().open = open
}

// compileComparison emits a comparison and a jump taken if its result is when.
func (g *generator) compileComparison(e *syntax.Binary, left int, jumpIf bool) int {
	right := g.toOperand(e.Right)
	if e.Op == syntax.Greater || e.Op == syntax.GreaterEqual {
		left, right = right, left
	}
	g.line = e.Line
	g.emit(operatorOpcodes[e.Op], boolToInt(jumpIf != (e.Op == syntax.NotEqual)), left, right)
	return g.emitJump()
}

// compileBranch evaluates a condition, and returns the jumps taken if its truth is when.
func (g *generator) compileBranch(e syntax.Expr, jumpIf bool) []int {
	defer func(base int) { g.freeRegister = base }(g.freeRegister)
	if v := getConstant(e); v != nil {
		if IsTruthy(v) != jumpIf {
			return nil
		}
		return []int{g.emitJump()}
	}
	switch e := e.(type) {
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return g.compileBranch(e.Operand, !jumpIf)
		}
	case *syntax.Binary:
		if e.Op.IsComparison() {
			return []int{g.compileComparison(e, g.toOperand(e.Left), jumpIf)}
		}
	case *syntax.Logical:
		shortCircuitValue, last := e.Op == syntax.Or, len(e.Operands)-1
		var shortCircuitJumps []int
		for _, operand := range e.Operands[:last] {
			shortCircuitJumps = append(shortCircuitJumps, g.compileBranch(operand, shortCircuitValue)...)
		}
		jumps := g.compileBranch(e.Operands[last], jumpIf)
		if shortCircuitValue == jumpIf {
			return append(shortCircuitJumps, jumps...)
		}
		g.patchJumpsToHere(shortCircuitJumps...)
		return jumps
	}
	g.emit(opTest, g.toRegister(e), 0, boolToInt(jumpIf))
	return []int{g.emitJump()}
}

// compileLogical evaluates a run of `and` or of `or` into the first free register.
func (g *generator) compileLogical(e *syntax.Logical) {
	var shortCircuitJumps []int
	for i, operand := range e.Operands {
		g.store(operand, g.freeRegister)
		if i < len(e.Operands)-1 {
			g.emit(opTest, g.freeRegister, 0, boolToInt(e.Op == syntax.Or))
			shortCircuitJumps = append(shortCircuitJumps, g.emitJump())
		}
	}
	g.patchJumpsToHere(shortCircuitJumps...)
}

// compileTable evaluates a constructor into the first free register.
func (g *generator) compileTable(e *syntax.Table) {
	table := g.reserve(1)
	newTablePC := g.emit(opNewTable, table, 0, 0)
	stored, fields := 0, 0
	flush := func(open bool) {
		if pendingCount := g.freeRegister - table - 1; pendingCount > 0 || open {
			g.emit(opSetList, table, pendingCount, stored)
			g.lastInstruction().open = open
			g.freeRegister, stored = table+1, stored+pendingCount
		}
	}
	for i, field := range e.Fields {
		if g.freeRegister-table-1 == listBatch {
			flush(false)
		}
		switch {
		case field.Key != nil:
			base := g.freeRegister
			key, value := g.toOperand(field.Key), g.toOperand(field.Value)
			g.line = field.Line
			g.emit(opSetIndex, table, key, value)
			g.precomputeKeyHash(key)
			g.freeRegister = base
			fields++
		case i == len(e.Fields)-1 && g.pushResults(field.Value, allResults):
			flush(true)
		default:
			g.push(field.Value)
		}
	}
	flush(false)
	g.code[newTablePC].b, g.code[newTablePC].c = int32(stored), int32(fields)
}
