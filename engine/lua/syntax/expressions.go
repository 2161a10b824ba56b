package syntax

const unaryPrecedence = 7

// lookupBinaryOperator returns precedence 0 for a token that is not one.
func lookupBinaryOperator(kind string) (op Operator, precedence int) {
	switch kind {
	case "or":
		return Or, 1
	case "and":
		return And, 2
	case "==":
		return Equal, 3
	case "~=":
		return NotEqual, 3
	case "<":
		return Less, 3
	case "<=":
		return LessEqual, 3
	case ">":
		return Greater, 3
	case ">=":
		return GreaterEqual, 3
	case "..":
		return Concatenate, 4
	case "+":
		return Add, 5
	case "-":
		return Subtract, 5
	case "*":
		return Multiply, 6
	case "/":
		return Divide, 6
	case "%":
		return Modulo, 6
	case "^":
		return Power, unaryPrecedence + 1
	}
	return 0, 0
}

// assignReadLine sets the line of a read of a global or a field to that of the previous token. Lua
// reads such a value only once it has seen what the value is for, and reports
// that line if the read fails.
func (p *parser) assignReadLine(e Expr) {
	switch e := e.(type) {
	case *Global:
		e.Line = p.lastLine
	case *Index:
		e.Line = p.lastLine
	}
}

// reserveRegister counts one more value that waits in a register.
func (p *parser) reserveRegister() {
	if p.scope.temporaryCount++; len(p.scope.locals)+p.scope.temporaryCount >= MaxRegisters {
		p.reject(TooComplex)
	}
}

func (p *parser) parseExpressionList() []Expr {
	pending := p.scope.temporaryCount
	list := []Expr{p.parseExpression()}
	for p.accept(",") {
		p.assignReadLine(list[len(list)-1])
		p.reserveRegister()
		list = append(list, p.parseExpression())
	}
	p.scope.temporaryCount = pending
	return list
}

func (p *parser) parseExpression() Expr { return p.parseOperation(0) }

// parseOperation parses an expression whose operators bind tighter than floor.
func (p *parser) parseOperation(minPrecedence int) Expr {
	p.enterNesting()
	left := p.parseOperand()
	for {
		op, precedence := lookupBinaryOperator(p.token.kind)
		if precedence <= minPrecedence {
			p.depth--
			return left
		}
		p.next()
		p.assignReadLine(left)
		if op == Concatenate || op == Power {
			precedence-- // these group to the right
		}
		right := p.parseOperation(precedence)
		left = combine(op, left, right, p.lastLine)
	}
}

func combine(op Operator, left, right Expr, line int) Expr {
	switch {
	case op == And || op == Or:
		if sequence, ok := left.(*Logical); ok && sequence.Op == op {
			sequence.Operands = append(sequence.Operands, right)
			return sequence
		}
		return &Logical{op, []Expr{left, right}}
	case op == Concatenate:
		if sequence, ok := right.(*Concat); ok {
			return &Concat{append([]Expr{left}, sequence.Operands...), sequence.Line}
		}
		return &Concat{[]Expr{left, right}, line}
	case !op.IsComparison():
		if folded, ok := foldConstants(op, left, right); ok {
			return folded
		}
	}
	return &Binary{op, left, right, line}
}

func (p *parser) parseOperand() Expr {
	var e Expr
	switch p.token.kind {
	case "not":
		return p.parseUnary(Not)
	case "-":
		return p.parseUnary(Negate)
	case "#":
		return p.parseUnary(Length)
	case "{":
		return p.parseTable()
	case "function":
		p.next()
		return p.parseFunctionBody(false, p.line)
	case numberToken:
		e = Number(p.token.number)
	case stringToken:
		e = String(p.token.text)
	case "nil":
		e = Nil{}
	case "true", "false":
		e = Bool(p.token.kind == "true")
	case "...":
		if !p.scope.function.IsVararg {
			p.reject("cannot use '...' outside a vararg function")
		}
		p.scope.function.UsesVararg = true
		e = Vararg{}
	default:
		e, _ = p.parseSuffixed()
		return e
	}
	p.next()
	return e
}

func (p *parser) parseUnary(op Operator) Expr {
	p.next()
	operand := p.parseOperation(unaryPrecedence)
	if n, ok := operand.(Number); ok && op == Negate {
		return -n
	}
	return &Unary{op, operand, p.lastLine}
}

// parseSuffixed parses a name or a parenthesis, and the fields and calls after it.
func (p *parser) parseSuffixed() (e Expr, assignable bool) {
	switch p.token.kind {
	case nameToken:
		e, assignable = p.parseVariable(), true
	case "(":
		e = p.parseParenthesized()
	default:
		p.reject("unexpected symbol")
	}
	for {
		switch p.token.kind {
		case ".":
			e, assignable = p.parseField(e), true
		case "[":
			key := p.parseBracketedKey()
			e, assignable = &Index{e, key, p.lastLine}, true
		case ":":
			p.next()
			method := p.parseName()
			p.assignReadLine(e)
			e, assignable = p.parseArguments(&Call{Callee: e, Method: method, MethodLine: p.lastLine}), false
		case "(", "{", stringToken:
			e, assignable = p.parseArguments(&Call{Callee: e}), false
		default:
			return e, assignable
		}
	}
}

func (p *parser) parseParenthesized() Expr {
	line := p.line
	p.next()
	e := p.parseExpression()
	p.expectClosing(")", "(", line)
	switch e.(type) {
	case *Call, Vararg, *Global, *Index:
		p.assignReadLine(e)
		return &Parenthesized{e}
	}
	return e
}

// parseField parses a "." or ":" and the name after it.
func (p *parser) parseField(object Expr) Expr {
	p.next()
	key := String(p.parseName())
	return &Index{object, key, p.lastLine}
}

func (p *parser) parseBracketedKey() Expr {
	p.next()
	key := p.parseExpression()
	p.expect("]")
	return key
}

func (p *parser) parseArguments(call *Call) Expr {
	call.Line = p.line
	switch p.token.kind {
	case stringToken:
		call.Args = []Expr{String(p.token.text)}
		p.next()
	case "{":
		call.Args = []Expr{p.parseTable()}
	case "(":
		if call.Line != p.lastLine {
			p.reject("ambiguous syntax (function call x new statement)")
		}
		p.next()
		if p.accept(")") {
			break
		}
		p.reserveRegister()
		call.Args = p.parseExpressionList()
		p.scope.temporaryCount--
		p.expectClosing(")", "(", call.Line)
		p.assignReadLine(call.Args[len(call.Args)-1])
	default:
		p.reject("function arguments expected")
	}
	return call
}

func (p *parser) parseTable() Expr {
	line := p.line
	p.next()
	table := &Table{}
	var item Expr // the latest field, if it is a list item
	for hasMore := true; hasMore && p.token.kind != "}"; hasMore = p.accept(",") || p.accept(";") {
		p.assignReadLine(item)
		field := Field{Key: p.parseFieldKey()}
		if field.Key != nil {
			p.expect("=")
		}
		field.Value = p.parseExpression()
		field.Line = p.lastLine
		table.Fields = append(table.Fields, field)
		if item = nil; field.Key == nil {
			item = field.Value
		}
	}
	p.expectClosing("}", "{", line)
	p.assignReadLine(item)
	return table
}

// parseFieldKey parses the key of a constructor's field, and returns nil if it has none.
func (p *parser) parseFieldKey() Expr {
	switch p.token.kind {
	case "[":
		return p.parseBracketedKey()
	case nameToken:
		if p.lookahead = p.scan(); p.lookahead.kind == "=" {
			return String(p.parseName())
		}
	}
	return nil
}
