package randomlua

import "strings"

// kindLetters stand for the kinds in templates: <n> is an expression that gives a
// number, and <N> a variable that holds one. <c> is a condition and <l> a list.
const kindLetters = "nsrofa"

var leaves = [kinds][]string{
	number:   {"1", "2", "7", "0.1", "2.5", "1e3", "0x10", "255", "1e15", "input()"},
	text:     {"'a'", `"b\n"`, "''", "'10'", "'010'", "[[0x1f]]", "'1e1'"},
	record:   {"{1, 2, x=3, y=4, m=method}"},
	object:   {"boxed(1)", "boxed(2)"},
	function: {"pass"},
	anyKind:  {"nil", "true", "false", "5", "'z'"},
}

var templates = [kinds][]string{
	number: {
		"<n> + <n>", "<n> - <n>", "(<n>) % 1000 * 3", "(<n>) / 3", "(<n>) % 7", "(<n>) % -0.3", "((<n>) % 5 - (<n>) % 1) * 2",
		"2 ^ 3 ^ 1", "(<n>) * 0", "- <n>", "(<n>)", "# <S>", "#{<n>, <n>, n=pass(1, 2)}", "'3' + <n>", "(<c> and <n> or <n>)",
		"<R>.x", "<R>[2]", "(<r>).y", "(<R>:m(<l>))", "(<F>(<n>, <l>))", "select('#', <l>)", "(<O>(<l>))",
		"(<O> + <n>)", "(<n> - <O>)", "(<O> * <O>)", "(1 / <O>)", "(<O> % 2)", "(<O> ^ <S>)", "(- <O>)", "<O>.w",
	},
	text: {"short(<s> .. <s>)", "short(<s> .. (<n>) .. <s>)", "spell(<n>)", "type(<a>)", "short(<s> .. <O> .. <s> .. <s>)", "(<c> and <s> or <s>)"},
	record: {
		"{<n>, <n>, x=<n>, y=<n>, m=method}", "{x=<n>; <n>, ['y']=<n>, m=method, <n>, <l>}",
		"setmetatable({x=<n>}, {__index=<R>})",
	},
	object:  {"boxed(<n>)"},
	anyKind: {"<n>", "<s>", "<R>", "(<c>)", "(<a> and <a>)", "(<a> or <a>)", "(<a> and <a> or <a>)", "(not <a>)", "(pass(<l>))"},
}

var conditions = []string{
	"<n> < <n>", "<n> >= <n>", "<s> <= <s>", "<s> > <s>", "<a> == <a>", "<a> ~= <a>", "<a>", "not (<c>)", "<c> and <c>",
	"<c> or <c>", "(<c> or <c>) and <c>", "(<c>) == (<c>)", "<O> < <o>", "<o> <= <O>", "<O> == <o>", "input() == 1",
}

var lists = []string{"<a>", "<a>, <l>", "pass(<l>)", "pass()", "<F>(<n>, <l>)", "unpack({<l>}, 1, 2)", "select(2, 0, <l>)", "<R>:m(<a>)"}

// expandTemplate replaces every placeholder of a template.
func (w *writer) expandTemplate(template string, depth int) string {
	var code strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] == '<' && i+2 < len(template) && template[i+2] == '>' {
			code.WriteString(w.expandPlaceholder(template[i+1], depth))
			i += 2
		} else {
			code.WriteByte(template[i])
		}
	}
	return code.String()
}

func (w *writer) expandPlaceholder(letter byte, depth int) string {
	switch {
	case letter == 'l' && w.varargs && w.isOneIn(3):
		return "..."
	case (letter == 'l' || letter == 'c') && depth <= 0:
		return w.generateExpression(anyKind, 0)
	case letter == 'l':
		return w.expandTemplate(w.choose(lists...), depth-1)
	case letter == 'c':
		return w.expandTemplate(w.choose(conditions...), depth-1)
	case letter >= 'a':
		return w.generateExpression(kind(strings.IndexByte(kindLetters, letter)), depth)
	}
	k := kind(strings.IndexByte(strings.ToUpper(kindLetters), letter))
	if name := w.pickVariable(k); name != "" {
		return name
	}
	return "({" + leaves[k][0] + "})[1]"
}

func (w *writer) generateExpression(k kind, depth int) string {
	switch name := w.pickVariable(k); {
	case k == function && depth > 0:
		return w.generateFunction(depth-1, true, false)
	case depth > 0 && !w.isOneIn(4):
		return w.expandTemplate(w.choose(templates[k]...), depth-1)
	case name != "" && !w.isOneIn(3):
		return name
	}
	return w.choose(leaves[k]...)
}
