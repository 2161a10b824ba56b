package syntax

// parseBlock parses statements in a scope of their own.
func (p *parser) parseBlock() []Stmt {
	locals := len(p.scope.locals)
	body := p.parseStatements()
	p.scope.locals = p.scope.locals[:locals]
	return body
}

func (p *parser) isAtBlockEnd() bool {
	switch p.token.kind {
	case "else", "elseif", "end", "until", endToken:
		return true
	}
	return false
}

func (p *parser) parseStatements() []Stmt {
	p.enterNesting()
	var body []Stmt
	for last := false; !last && !p.isAtBlockEnd(); p.accept(";") {
		last = p.token.kind == "return" || p.token.kind == "break"
		line := p.line
		body = append(body, Stmt{p.parseStatement(line), line})
	}
	p.depth--
	return body
}

func (p *parser) parseStatement(line int) Node {
	switch {
	case p.accept("local"):
		return p.parseLocal()
	case p.accept("if"):
		return p.parseIf(line)
	case p.accept("for"):
		return p.parseFor(line)
	case p.accept("while"):
		condition := p.parseExpression()
		p.expect("do")
		return &While{condition, p.parseLoopBody(nil, "while", line)}
	case p.accept("repeat"):
		return p.parseRepeat(line)
	case p.accept("do"):
		body := p.parseBlock()
		p.expectClosing("end", "do", line)
		return &Do{body}
	case p.accept("function"):
		return p.parseFunctionStatement(line)
	case p.accept("return"):
		if p.isAtBlockEnd() || p.token.kind == ";" {
			return &Return{}
		}
		return &Return{p.parseExpressionList()}
	case p.accept("break"):
		if p.scope.loopDepth == 0 {
			p.reject("no loop to break")
		}
		return Break{}
	}
	return p.parseCallOrAssignment()
}

func (p *parser) parseLocal() Node {
	if p.accept("function") {
		variables := p.declare(nil, p.parseName())
		p.activate(variables)
		return &Declare{variables, []Expr{p.parseFunctionBody(false, p.line)}}
	}
	s := &Declare{Variables: p.declare(nil, p.parseName())}
	for p.accept(",") {
		s.Variables = p.declare(s.Variables, p.parseName())
	}
	if p.accept("=") {
		s.Values = p.parseExpressionList()
	}
	p.activate(s.Variables)
	return s
}

func (p *parser) parseIf(line int) Node {
	s := &If{}
	for hasMore := true; hasMore; hasMore = p.accept("elseif") {
		condition := p.parseExpression()
		p.expect("then")
		s.Branches = append(s.Branches, Branch{condition, p.parseBlock()})
	}
	if p.accept("else") {
		s.Else = p.parseBlock()
	}
	p.expectClosing("end", "if", line)
	return s
}

// parseLoopBody parses from after `do` to the closing `end`.
func (p *parser) parseLoopBody(variables []*Variable, opener string, line int) []Stmt {
	locals := len(p.scope.locals)
	p.activate(variables)
	p.scope.loopDepth++
	body := p.parseBlock()
	p.scope.loopDepth--
	p.scope.locals = p.scope.locals[:locals]
	p.expectClosing("end", opener, line)
	return body
}

func (p *parser) parseFor(line int) Node {
	first := p.parseName()
	if kind := p.token.kind; kind != "=" && kind != "," && kind != "in" {
		p.reject("'=' or 'in' expected")
	}
	var variables []*Variable
	for range LoopSlots {
		variables = p.declare(variables, "")
	}
	variables = p.declare(variables, first)

	if p.accept("=") {
		s := &NumericFor{Variable: variables[LoopSlots], Start: p.parseExpression(), Step: Number(1)}
		p.expect(",")
		s.Limit = p.parseExpression()
		if p.accept(",") {
			s.Step = p.parseExpression()
		}
		p.expect("do")
		s.Line = p.lastLine
		s.Body = p.parseLoopBody(variables, "for", line)
		return s
	}
	for p.accept(",") {
		variables = p.declare(variables, p.parseName())
	}
	p.expect("in")
	s := &GenericFor{Variables: variables[LoopSlots:], Line: p.line}
	s.Values = p.parseExpressionList()
	p.expect("do")
	s.Body = p.parseLoopBody(variables, "for", line)
	return s
}

// parseRepeat keeps the body's locals in scope for the condition.
func (p *parser) parseRepeat(line int) Node {
	locals := len(p.scope.locals)
	p.scope.loopDepth++
	s := &Repeat{Body: p.parseStatements()}
	p.scope.loopDepth--
	p.expectClosing("until", "repeat", line)
	s.Condition = p.parseExpression()
	p.scope.locals = p.scope.locals[:locals]
	return s
}

func (p *parser) parseFunctionStatement(line int) Node {
	target := p.parseVariable()
	isMethod := false
	for !isMethod && (p.token.kind == "." || p.token.kind == ":") {
		isMethod = p.token.kind == ":"
		target = p.parseField(target)
	}
	return &Assign{[]Expr{target}, []Expr{p.parseFunctionBody(isMethod, line)}, line}
}

func (p *parser) parseCallOrAssignment() Node {
	target, assignable := p.parseSuffixed()
	if call, ok := target.(*Call); ok {
		return call
	}
	s := &Assign{}
	for {
		if !assignable {
			p.reject("syntax error")
		}
		s.Targets = append(s.Targets, target)
		if !p.accept(",") {
			break
		}
		target, assignable = p.parseSuffixed()
		p.checkLimit(p.scope, len(s.Targets), MaxDepth-p.depth, "variables in assignment")
	}
	p.expect("=")
	s.Values = p.parseExpressionList()
	s.Line = p.lastLine
	return s
}
