package lab

import (
	"slices"

	"txlab/engine/lua/syntax"
)

// Cases are what a check expects to meet. One that no outcome meets may make the check hold vacuously.
type Cases struct {
	// AssertLines are the lines that call assert.
	AssertLines []int
	// CountedValues are the literal strings and booleans that it counts, apart from those that it only requires to be absent.
	CountedValues []any
}

func findCases(main *syntax.Function) (cases Cases) {
	// A walk meets a call before its arguments.
	requiredAbsent := map[syntax.Expr]bool{}
	for node := range syntax.Walk(main, nil) {
		if statement, _ := node.(syntax.Stmt); statement.Node != nil {
			if returned, isReturn := statement.Node.(*syntax.Return); isReturn && len(returned.Values) > 0 {
				markRequiredZero(returned.Values[0], requiredAbsent)
			}
		}
		call, isCall := node.(*syntax.Call)
		switch {
		case !isCall:
		case callsGlobal(call, "assert", 1):
			cases.AssertLines = append(cases.AssertLines, call.Line)
			markRequiredZero(call.Args[0], requiredAbsent)
		case callsGlobal(call, "count", 2) && !requiredAbsent[call]:
			switch literal := call.Args[1].(type) {
			case syntax.String:
				cases.CountedValues = append(cases.CountedValues, string(literal))
			case syntax.Bool:
				cases.CountedValues = append(cases.CountedValues, bool(literal))
			}
		}
	}
	slices.Sort(cases.AssertLines)
	return cases
}

func callsGlobal(call *syntax.Call, name string, minArgCount int) bool {
	global, isGlobal := call.Callee.(*syntax.Global)
	return isGlobal && global.Name == name && call.Method == "" && len(call.Args) >= minArgCount
}

// markRequiredZero marks each x for which a condition implies x == 0.
func markRequiredZero(condition syntax.Expr, marked map[syntax.Expr]bool) {
	switch condition := condition.(type) {
	case *syntax.Parenthesized:
		markRequiredZero(condition.Inner, marked)
	case *syntax.Logical:
		for i := 0; condition.Op == syntax.And && i < len(condition.Operands); i++ {
			markRequiredZero(condition.Operands[i], marked)
		}
	case *syntax.Binary:
		if condition.Op == syntax.Equal && condition.Right == syntax.Number(0) {
			marked[condition.Left] = true
		}
	}
}
