package lua

import "txlab/engine/lua/syntax"

// recordOperandNames records where the operands of the last instruction came from.
func (g *generator) recordOperandNames(operands ...syntax.Expr) {
	names := make(operandNames, len(operands))
	for i, operand := range operands {
		names[i] = findOrigin(operand)
	}
	g.names[len(g.code)-1] = names
}

func findOrigin(e syntax.Expr) origin {
	switch e := e.(type) {
	case *syntax.Local:
		return origin{"local", e.Name}
	case *syntax.Upvalue:
		return origin{"upvalue", e.Name}
	case *syntax.Global:
		return origin{"global", e.Name}
	case *syntax.Parenthesized:
		return findOrigin(e.Inner)
	case *syntax.Logical:
		if last, _ := followJumps(e); last != nil {
			return findOrigin(last)
		}
	case *syntax.Index:
		if key, ok := e.Key.(syntax.String); ok {
			return origin{"field", string(key)}
		}
		return origin{"field", "?"}
	}
	return origin{}
}

// followJumps finds the operand that Lua names in an error for a value made with `and` and
// `or`. Lua assumes that each test jumps, so for `a and b or c` it always names
// c. If the jumps pass the end, there is no operand, only a truth value.
func followJumps(e syntax.Expr) (last syntax.Expr, truthValue bool) {
	switch e := e.(type) {
	case *syntax.Unary:
		if e.Op != syntax.Not {
			break
		}
		if last, truthValue = followJumps(e.Operand); last == nil {
			return nil, !truthValue
		}
		if v := getConstant(last); v != nil {
			return syntax.Bool(!IsTruthy(v)), false
		}
	case *syntax.Logical:
		shortCircuitValue := e.Op == syntax.Or
		for _, operand := range e.Operands[:len(e.Operands)-1] {
			last, truthValue = followJumps(operand)
			if v := getConstant(last); v != nil {
				last, truthValue = nil, IsTruthy(v)
			}
			if last != nil || truthValue == shortCircuitValue {
				return nil, shortCircuitValue
			}
		}
		return followJumps(e.Operands[len(e.Operands)-1])
	}
	return e, false
}
