// Package randomlua writes seeded random Lua programs for tests. A program always
// ends, and does nothing that Lua leaves unspecified. It needs the base and
// coroutine libraries and two functions: emit(...) for its output, and input(),
// which returns a small number.
package randomlua

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is what a variable or an expression usually holds.
type kind int

const (
	number kind = iota
	text
	record // a table with the numbers x, y, [1] and [2], and the method m
	object // a table with every metamethod
	function
	anyKind
	kinds
)

const prelude = `local function short(s) return #s>30 and 'long' or s end
local function spell(n) return type(n)=='number' and tostring(n) or type(n) end
local function pass(...) return ... end
local function method(self,n) return self.x,n end
local meta={__lt=function(a,b) return a.v<b.v+input() end,__eq=function(a,b) return a.v+input()==b.v end,
__call=function(self,...) return self.v,... end,__index=function(self,k) emit('get',k) return input() end,
__newindex=function(self,k,v) emit('set',k,v,input()) end,__unm=function(a) return input()-a.v end,
__concat=function(a,b) return type(a)..input()..type(b) end,__len=function() return 99 end}
for _,e in ipairs{'add','sub','mul','div','mod','pow'} do
meta['__'..e]=function(a,b) emit(e,a,b) return input() end end
local function boxed(v) return setmetatable({v=v},meta) end
`

type variable struct {
	name string
	kind kind
}

type writer struct {
	random              *rand.Rand
	variables           []variable
	names               int
	remainingStatements int // statements still to write
	globals             bool
	inLoop              bool
	varargs             bool
	yields              bool
}

// Program writes the program of a seed. With globals, it also assigns some.
func Program(seed uint64, globals bool) string {
	w := &writer{random: rand.New(rand.NewPCG(seed, 0)), remainingStatements: 30, globals: globals}
	var body strings.Builder
	for k := range kinds {
		body.WriteString(w.generateDeclaration(k) + ";\n")
	}
	for w.remainingStatements > 0 {
		body.WriteString(w.generateStatement(3) + ";\n")
	}
	return prelude + w.breakLines(body.String()+w.emitVariables())
}

// breakLines spreads code over lines, to test which line an error reports.
func (w *writer) breakLines(code string) string {
	wrapped := []byte(code)
	for i := range len(wrapped) - 1 {
		if wrapped[i] == ' ' && wrapped[i+1] != '(' && w.isOneIn(6) {
			wrapped[i] = '\n'
		}
	}
	return string(wrapped)
}

func (w *writer) isOneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *writer) choose(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w *writer) declare(k kind) string {
	w.names++
	name := fmt.Sprint("v", w.names)
	w.variables = append(w.variables, variable{name, k})
	return name
}

// pickVariable picks one in scope, and returns "" if there is none of that kind.
func (w *writer) pickVariable(k kind) string {
	names := []string{""}
	for _, v := range w.variables {
		if v.kind == k {
			names = append(names, v.name)
		}
	}
	return w.choose(names[min(1, len(names)-1):]...)
}

func (w *writer) emitVariables() string {
	return "emit(" + w.pickVariable(number) + "," + w.pickVariable(text) + "," + w.pickVariable(anyKind) + ")"
}

func (w *writer) generateDeclaration(k kind) string {
	value := w.generateExpression(k, 2)
	if w.globals && w.isOneIn(4) {
		return w.declare(k) + " = " + value
	}
	return "local " + w.declare(k) + " = " + value
}

// generateBlock writes statements with new variables in scope. In the template, @ is
// the statements, and $ the next of those variables.
func (w *writer) generateBlock(depth int, template string, declared ...kind) string {
	outer := len(w.variables)
	for _, k := range declared {
		template = strings.Replace(template, "$", w.declare(k), 1)
	}
	var body strings.Builder
	for range 1 + w.random.IntN(3) {
		body.WriteString(w.generateStatement(depth-1) + "; ")
	}
	before, after, _ := strings.Cut(template, "@")
	code := before + body.String() + w.expandTemplate(after, min(depth, 2))
	w.variables = slices.Clip(w.variables[:outer])
	return code
}

func (w *writer) generateLoop(depth int, template string, declared ...kind) string {
	defer func(previous bool) { w.inLoop = previous }(w.inLoop)
	w.inLoop = true
	return w.generateBlock(depth, template, declared...)
}

// generateFunction writes a function. One that a variable may hold calls no other
// variable's, so that nothing recurses.
func (w *writer) generateFunction(depth int, stored, yields bool) string {
	outer := *w
	w.inLoop, w.varargs, w.yields = false, w.isOneIn(2), yields
	if stored {
		w.variables = slices.DeleteFunc(slices.Clone(w.variables), func(v variable) bool { return v.kind == function })
	}
	header := "function($,$) "
	if w.varargs {
		header = "function($,$,...) "
	}
	code := w.generateBlock(depth, header+"@"+w.choose("return <n>, <l> end", "return <n> end", "return pass(<n>, <l>) end"), number, anyKind)
	w.variables, w.inLoop, w.varargs, w.yields = outer.variables, outer.inLoop, outer.varargs, outer.yields
	return code
}

func (w *writer) generateStatement(depth int) string {
	w.remainingStatements--
	if depth <= 0 || w.remainingStatements < 0 || w.isOneIn(2) {
		return w.generateSimpleStatement()
	}
	generateHead := func(template string) string { return w.expandTemplate(template, 2) }
	switch w.random.IntN(12) {
	case 0:
		return generateHead("if <c> then ") + w.generateBlock(depth, "@end")
	case 1:
		return generateHead("if <c> then ") + w.generateBlock(depth, "@") + generateHead("elseif <c> then ") + w.generateBlock(depth, "@else ") + w.generateBlock(depth, "@end")
	case 2:
		return w.generateLoop(depth, "for $ = "+w.choose("1,2", "3,1,-2", "'1',input()", "0,0.5,0.25", "1,0")+" do @end", number)
	case 3:
		walk := generateHead(w.choose("ipairs({<n>, <n>})", "pairs({<n>, <n>})", "next, {<n>}", "pairs({[7]=<n>})",
			"function(last, i) if i < last then return i+1, input() end end, 2, 0"))
		return strings.Replace(w.generateLoop(depth, "for $,$ in ? do @end", number, number), "?", walk, 1)
	case 4:
		return generateHead("do local n = 0 while n < 2 and (<c>) do n = n+1 ") + w.generateLoop(depth, "@end end")
	case 5:
		return "do local n = 0 repeat n = n+1 " + w.generateLoop(depth, "@until n > 1 or (<c>) end")
	case 6:
		return w.generateBlock(depth, "do @end")
	case 7:
		return "emit(xpcall(function() return (" + w.generateFunction(depth, false, false) + ")(1) end, function(e) return type(e) == 'string' and e..input() end))"
	case 8:
		return "do local co = coroutine.create(" + w.generateFunction(depth, false, true) +
			generateHead(") for i = 1,3 do emit(coroutine.resume(co, <n>, <l>)) emit(coroutine.status(co)) end end")
	case 9:
		defer func(previous bool) { w.varargs = previous }(w.varargs)
		w.varargs = false
		return "do local kept = {} " + w.generateLoop(depth, "for $ = 1,3 do @kept[#kept+1] = function() <N> = <n> return <n>, <a> end if <c> then break end end", number) +
			" for _,f in ipairs(kept) do emit(f()) end end"
	}
	return "emit(pcall(" + w.generateFunction(depth, false, w.yields && w.isOneIn(4)) + generateHead(", <n>, <l>))")
}

func (w *writer) generateSimpleStatement() string {
	switch {
	case w.isOneIn(5) && len(w.variables) < 30:
		return w.generateDeclaration(kind(w.random.IntN(int(kinds))))
	case w.inLoop && w.isOneIn(8):
		return w.expandTemplate("if <c> then break end", 2)
	case w.yields && w.isOneIn(3):
		return w.expandTemplate(w.choose("<A>, <A> = coroutine.yield(<l>)", "emit(coroutine.yield(<l>))", "coroutine.yield()"), 2)
	case w.isOneIn(6):
		return "emit(pcall(function() " + w.generateFaultyStatement() + " end))"
	}
	return w.expandTemplate(w.choose(
		"emit(<l>)", "emit(<n>, <s>, <c>)", "<N> = <n>", "<S> = <s>", "<A> = <a>", "<R> = <r>", "<F> = <f>",
		"<N>, <N> = <n>, <n>", "<N>, <N>, <A> = <N>, <N>, <N>", "<A>, <A>, <A> = <l>", "<N>, <A> = <n>, <l>",
		"<R>.x = <n>", "<R>[1], <R>.y, <R> = <n>, <n>, <r>", "<R>[<N>], <N> = <n>, <n>", "<O>.z = <a>",
		"<A> = <R>.z and <R>.z.z", "<A> = <A> and <A> or <a>", "<R>:m(<l>)", "pass(<l>)", "<N> = input()",
		"do local a, b, c = <l> emit(c, b, a) end", "do local a, b emit(b) a, b = <a> emit(a, b) end",
	), 3)
}

// generateFaultyStatement returns a statement that often raises.
func (w *writer) generateFaultyStatement() string {
	defer func(previous bool) { w.varargs = previous }(w.varargs)
	w.varargs = false
	return w.expandTemplate(w.choose(
		"return <a> + <a>", "return <A> % <a>", "return - <A>", "return # <A>", "return <a> .. <A> .. <a>", "return <a> < <a>",
		"return <A> >= <a>", "return <A>.q.q", "<R>.q.q = 1", "<R>[<A>] = <R>.q.q", "<R>.q(<l>)", "<R>:q(<l>)", "return <N>(<l>)",
		"<N>:q()", "error(<a>)", "error(<s>, 2)", "error(<s>, 0)", "assert(<c>, <s>)", "for i = 1, <A> and {} do end",
		"for k in <N> do end", "return pass( <R>.q.q , <R>.x )", "return { <R>.x , <R>.q.q , }", "return select(<a>, 1, 2)",
		"return rawget(<a>)", "return ( <R>[<n>] ).q", "return tonumber(<s>, 16)", "local a = <R>.q local b = a ^ 2",
	), 1)
}
