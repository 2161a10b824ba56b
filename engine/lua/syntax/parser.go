package syntax

import (
	"fmt"
	"slices"
)

// Limits of a chunk. All but MaxTokens are those of Lua 5.1.
const (
	MaxDepth     = 200 // nested blocks and expressions
	MaxLocals    = 200
	MaxUpvalues  = 60
	MaxRegisters = 250 // locals and intermediate values
	MaxTokens    = 2_000_000
)

// TooComplex is the message for a function that exceeds MaxRegisters.
const TooComplex = "function or expression too complex"

// Error is a syntax error.
type Error struct {
	Chunk   string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Chunk, e.Line, e.Message) }

// Catch, when deferred, turns a panic with an *Error into that error.
func RecoverError(err **Error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

// Parse parses a chunk whose first line has the given number.
func Parse(source string, firstLine int) (chunk *Function, err *Error) {
	defer RecoverError(&err)
	p := parser{source: source, line: firstLine}
	main := &Function{IsVararg: true}
	p.scope = &scope{function: main}
	p.next()
	main.Body = p.parseBlock()
	p.expect(endToken)
	return main, nil
}

type parser struct {
	lexer
	token      token
	lookahead  token // the token after, if its kind is not empty
	lastLine   int   // where the previous token ended
	tokenCount int
	depth      int
	scope      *scope
}

// scope is what is known of the function being parsed.
type scope struct {
	function       *Function
	outer          *scope
	locals         []*Variable
	resolved       map[string]resolution // names already looked up in the outer functions
	loopDepth      int
	temporaryCount int // values that unfinished calls and lists hold
}

func (p *parser) next() {
	p.lastLine = p.line
	if p.tokenCount++; p.tokenCount > MaxTokens {
		p.fail(fmt.Sprintf("chunk has more than %d tokens", MaxTokens), "")
	}
	if p.lookahead.kind != "" {
		p.token, p.lookahead = p.lookahead, token{}
		return
	}
	p.token = p.scan()
}

func (p *parser) reject(message string) { p.fail(message, p.token.formatNear()) }

func (p *parser) accept(kind string) bool {
	if p.token.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.reject("'" + kind + "' expected")
	}
}

// expectClosing names the opener if it is on another line.
func (p *parser) expectClosing(kind, opener string, line int) {
	if p.token.kind != kind && line != p.line {
		p.reject(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opener, line))
	}
	p.expect(kind)
}

func (p *parser) parseName() string {
	text := p.token.text
	p.expect(nameToken)
	return text
}

func (p *parser) enterNesting() {
	if p.depth++; p.depth > MaxDepth {
		p.fail("chunk has too many syntax levels", "")
	}
}

func (p *parser) checkLimit(s *scope, count, limit int, description string) {
	if count <= limit {
		return
	}
	owner := "main function"
	if s.outer != nil {
		owner = fmt.Sprintf("function at line %d", s.function.Line)
	}
	p.fail(fmt.Sprintf("%s has more than %d %s", owner, limit, description), "")
}

// declare adds a variable to a list of those that are not yet in scope.
func (p *parser) declare(list []*Variable, name string) []*Variable {
	slot := len(p.scope.locals) + len(list)
	p.checkLimit(p.scope, slot+1, MaxLocals, "local variables")
	return append(list, &Variable{Name: name, Slot: slot})
}

func (p *parser) activate(list []*Variable) { p.scope.locals = append(p.scope.locals, list...) }

// resolution is what a name means in a function. It is empty for a global.
type resolution struct {
	reference Expr
	variable  *Variable
}

// parseVariable parses a name as a local, an upvalue or a global.
func (p *parser) parseVariable() Expr {
	name := p.parseName()
	if found := p.resolve(p.scope, name); found.variable != nil {
		found.variable.Used = true
		return found.reference
	}
	return &Global{Name: name, Line: p.lastLine}
}

func (p *parser) resolve(s *scope, name string) resolution {
	for _, variable := range slices.Backward(s.locals) {
		if variable.Name == name {
			return resolution{&Local{variable}, variable}
		}
	}
	found, isCached := s.resolved[name]
	if isCached || s.outer == nil {
		return found
	}
	if found = p.resolve(s.outer, name); found.variable != nil {
		index := len(s.function.Captures)
		p.checkLimit(s, index+1, MaxUpvalues, "upvalues")
		s.function.Captures = append(s.function.Captures, found.reference)
		found.variable.Captured, found.reference = true, &Upvalue{Name: name, Index: index}
	}
	s.resolved[name] = found
	return found
}

// parseFunctionBody parses from the parameters to the closing `end`.
func (p *parser) parseFunctionBody(isMethod bool, line int) *Function {
	f := &Function{Line: line}
	p.scope = &scope{function: f, outer: p.scope, resolved: map[string]resolution{}}
	p.expect("(")
	if isMethod {
		f.Params = p.declare(nil, "self")
	}
	for hasMore := p.token.kind != ")"; hasMore; hasMore = !f.IsVararg && p.accept(",") {
		switch {
		case p.token.kind == nameToken:
			f.Params = p.declare(f.Params, p.parseName())
		case p.accept("..."):
			f.IsVararg = true
		default:
			p.reject("<name> or '...' expected")
		}
	}
	p.activate(f.Params)
	if f.IsVararg {
		arg := p.declare(nil, "arg")
		p.activate(arg)
		f.Arg = arg[0]
	}
	p.expect(")")
	f.Body = p.parseBlock()
	p.expectClosing("end", "function", line)
	p.scope = p.scope.outer
	return f
}
