package lab

import (
	"slices"

	"txlab/engine/lua/syntax"
	"txlab/engine/message"
)

// ValidateResults reports each program whose results a check reads, and that can return both true and nothing.
// Both give the result true. Parse calls it; a caller that replaces bodies must call it again.
func (l *Lab) ValidateResults() (errs Errors) {
	isClient := map[string]bool{}
	for _, client := range l.BlocksOfKind(Client) {
		isClient[client.Name] = true
	}
	for _, b := range l.BlocksOfKind(Client, Solution) {
		if b.ambiguousReturnLine == 0 || !isClient[b.Name] || len(errs) == MaxErrors {
			continue
		}
		if check, found := l.FindResultsReader(b.Name); found {
			errs.add(b.ambiguousReturnLine, message.New("lab.ambiguousTrue", "name", quoteWord(b.Name), "check", quoteWord(check)))
		}
	}
	return errs
}

// FindResultsReader returns the name of the first check that reads the results of a client.
func (l *Lab) FindResultsReader(clientName string) (checkName string, found bool) {
	for _, b := range l.Blocks {
		if b.IsCheck() && (b.readsAllResults || slices.Contains(b.resultsRead, clientName)) {
			return b.Name, true
		}
	}
	return "", false
}

// findAmbiguousReturn returns the line of a return of true in a program that can also return nil or nothing, or else 0.
func findAmbiguousReturn(main *syntax.Function) int {
	if !canCompleteNormally(main.Body) && findReturn(main, canBeNil) == 0 {
		return 0
	}
	return findReturn(main, canBeTrue)
}

// findReturn returns the line of the first return statement of main itself whose first value matches, or 0.
func findReturn(main *syntax.Function, matches func(value syntax.Expr) bool) int {
	for node := range syntax.Walk(&syntax.Do{Body: main.Body}, isExpression) {
		statement, _ := node.(syntax.Stmt)
		if result, ok := statement.Node.(*syntax.Return); ok && matches(append(slices.Clip(result.Values), syntax.Nil{})[0]) {
			return statement.Line
		}
	}
	return 0
}

func isExpression(node any) bool {
	_, ok := node.(syntax.Expr)
	return ok
}

func canBeNil(value syntax.Expr) bool {
	if logical, ok := value.(*syntax.Logical); ok {
		return canBeNil(logical.Operands[len(logical.Operands)-1])
	}
	return value == syntax.Nil{}
}

func canBeTrue(value syntax.Expr) bool {
	switch value := value.(type) {
	case *syntax.Logical:
		if value.Op == syntax.Or {
			return slices.ContainsFunc(value.Operands, canBeTrue)
		}
		return canBeTrue(value.Operands[len(value.Operands)-1])
	case *syntax.Binary:
		return value.Op.IsComparison()
	case *syntax.Unary:
		return value.Op == syntax.Not
	}
	return value == syntax.Bool(true)
}

// canCompleteNormally reports whether control can reach the end of body.
func canCompleteNormally(body []syntax.Stmt) bool {
	return !slices.ContainsFunc(body, func(statement syntax.Stmt) bool {
		switch node := statement.Node.(type) {
		case *syntax.Return:
			return true
		case *syntax.Call:
			callee, _ := node.Callee.(*syntax.Global)
			return callee != nil && (callee.Name == "error" || callee.Name == "assert" && len(node.Args) > 0 && isFalsy(node.Args[0]))
		case *syntax.Do:
			return !canCompleteNormally(node.Body)
		case *syntax.If:
			return !canCompleteNormally(node.Else) &&
				!slices.ContainsFunc(node.Branches, func(branch syntax.Branch) bool { return canCompleteNormally(branch.Body) })
		case *syntax.While:
			_, isNumber := node.Condition.(syntax.Number)
			return (isNumber || node.Condition == syntax.Bool(true)) && !hasBreak(node.Body)
		case *syntax.Repeat:
			return !hasBreak(node.Body) && (isFalsy(node.Condition) || !canCompleteNormally(node.Body))
		}
		return false
	})
}

func isFalsy(value syntax.Expr) bool { return value == syntax.Bool(false) || value == syntax.Nil{} }

// hasBreak reports whether a loop's body has a break of that loop.
func hasBreak(body []syntax.Stmt) bool {
	isOpaque := func(node any) bool {
		switch node.(type) {
		case *syntax.While, *syntax.Repeat, *syntax.NumericFor, *syntax.GenericFor, syntax.Expr:
			return true
		}
		return false
	}
	for node := range syntax.Walk(&syntax.Do{Body: body}, isOpaque) {
		if _, isBreak := node.(syntax.Break); isBreak {
			return true
		}
	}
	return false
}
