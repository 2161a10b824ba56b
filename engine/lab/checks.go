package lab

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"txlab/engine/lua/stdlib"
	"txlab/engine/lua/syntax"
	"txlab/engine/message"
)

// checkGlobals lists the globals that a check can read: the simulator's, then Lua's.
var checkGlobals = sync.OnceValue(func() []string {
	return append([]string{"r", "servers", "replicas", "results", "crashed", "count", "scripts", "now", "sleep", "print", "redis", "_G"},
		stdlib.NewVM().GlobalNames()...)
})

// checkValidator finds the typos in a check that Lua would evaluate to nil or false, so that the check could hold.
type checkValidator struct {
	*reader
	block       *Block
	clientNames []string
	assigned    map[string]bool           // globals
	localNames  map[string]bool           // for suggestions
	handles     map[*syntax.Variable]bool // locals that hold a connection or a pipeline
	// accounted has the uses of results that are known to read one client's list, or only a list's length.
	accounted map[syntax.Expr]bool
}

func (r *reader) validateCheck(b *Block, main *syntax.Function, clientNames []string) {
	v := checkValidator{r, b, clientNames, map[string]bool{}, map[string]bool{}, map[*syntax.Variable]bool{}, map[syntax.Expr]bool{}}
	for node := range syntax.Walk(main, nil) {
		v.collectNames(node)
	}
	b.Cases = findCases(main)
	canRaise := false
	for node := range syntax.Walk(main, nil) {
		switch node := node.(type) {
		case *syntax.Global:
			canRaise = canRaise || node.Name == "assert" || node.Name == "error"
			v.validateGlobal(node)
		case *syntax.Index:
			v.validateClientName(node)
		case *syntax.Call:
			v.validateCall(node)
		case *syntax.Unary:
			if _, isList := v.getClientName(node.Operand, "results"); isList && node.Op == syntax.Length {
				v.accounted[node.Operand] = true
			}
		case *syntax.Binary:
			for _, operand := range []syntax.Expr{node.Left, node.Right} {
				if name, isList := v.getClientName(operand, "results"); isList && node.Op.IsComparison() && slices.Contains(clientNames, name) {
					v.report(node.Line, message.New("lab.listCompared", "name", name))
				}
			}
		}
	}
	if !canRaise && findReturn(main, func(value syntax.Expr) bool { return value != syntax.Nil{} }) == 0 {
		r.warn(b.fence.line, message.New("lab.vacuousCheck", "name", quoteWord(b.Name)))
	}
}

func (v *checkValidator) report(line int, err error) {
	if err != nil && !slices.Contains(v.block.Errors, Error{line, err.Error()}) && v.canReport(v.block.Errors) {
		v.block.Errors.add(line, err)
	}
}

func (v *checkValidator) collectNames(node any) {
	var variables []*syntax.Variable
	switch node := node.(type) {
	case *syntax.Assign:
		for _, target := range node.Targets {
			if global, isGlobal := target.(*syntax.Global); isGlobal {
				v.assigned[global.Name] = true
			}
		}
	case *syntax.Global:
		// Through _G or loaded code a check can assign any global.
		v.assigned["_G"] = v.assigned["_G"] || node.Name == "_G" || node.Name == "load" || node.Name == "loadstring"
	case *syntax.Declare:
		variables = node.Variables
		for i, value := range node.Values[:min(len(node.Values), len(variables))] {
			v.handles[variables[i]] = v.isHandle(value)
		}
	case *syntax.GenericFor:
		variables = node.Variables
	case *syntax.NumericFor:
		variables = []*syntax.Variable{node.Variable}
	case *syntax.Function:
		variables = node.Params
	}
	for _, variable := range variables {
		v.localNames[variable.Name] = true
	}
}

func (v *checkValidator) validateGlobal(global *syntax.Global) {
	if v.isBuiltin(global, "results") && !v.accounted[global] {
		v.block.readsAllResults = true
	}
	if v.assigned[global.Name] || v.assigned["_G"] || slices.Contains(checkGlobals(), global.Name) || !v.canReport(v.block.Errors) {
		return
	}
	candidates := slices.Concat(slices.Sorted(maps.Keys(v.localNames)), slices.Sorted(maps.Keys(v.assigned)), checkGlobals())
	var err error = message.New("lab.undefinedGlobal", "name", quoteWord(global.Name))
	if v.localNames[global.Name] {
		err = message.New("lab.localOutOfScope", "name", quoteWord(global.Name))
	} else if closest, found := FindClosest(global.Name, candidates); found {
		err = message.New("lab.globalMisspelled", "name", quoteWord(global.Name), "closest", quoteWord(closest))
	}
	v.block.Errors.add(global.Line, err)
}

// isBuiltin reports whether expr is the global called name, and the check does not assign that.
func (v *checkValidator) isBuiltin(expr syntax.Expr, name string) bool {
	global, isGlobal := expr.(*syntax.Global)
	return isGlobal && global.Name == name && !v.assigned[name]
}

// getClientName matches TABLE.name and TABLE["name"].
func (v *checkValidator) getClientName(expr syntax.Expr, table string) (name string, found bool) {
	if parenthesized, ok := expr.(*syntax.Parenthesized); ok {
		expr = parenthesized.Inner
	}
	index, isIndex := expr.(*syntax.Index)
	if !isIndex || !v.isBuiltin(index.Object, table) {
		return "", false
	}
	key, isString := index.Key.(syntax.String)
	return string(key), isString
}

func (v *checkValidator) validateClientName(index *syntax.Index) {
	for _, table := range []string{"results", "crashed"} {
		name, found := v.getClientName(index, table)
		if !found {
			continue
		}
		v.accounted[index.Object] = true
		blockName, _, isLabel := strings.CutLast(name, ".")
		switch {
		case slices.Contains(v.clientNames, name):
			if table == "results" && !v.accounted[index] && !slices.Contains(v.block.resultsRead, name) {
				v.block.resultsRead = append(v.block.resultsRead, name)
			}
		case isLabel && slices.Contains(v.clientNames, blockName):
			v.report(index.Line, message.New("lab.labelAsClientName", "table", table, "label", quoteWord(name), "name", quoteWord(blockName)))
		case len(v.clientNames) == 0:
			v.report(index.Line, message.New("lab.noClients", "table", table, "name", name))
		case v.canReport(v.block.Errors):
			v.report(index.Line, message.New("lab.unknownClient", "table", table, "name", name, "suggestion", suggestWord(name, v.clientNames)))
		}
	}
}

func (v *checkValidator) isHandle(expr syntax.Expr) bool {
	switch expr := expr.(type) {
	case *syntax.Local:
		return v.handles[expr.Variable]
	case *syntax.Index:
		return v.isBuiltin(expr.Object, "servers") || v.isBuiltin(expr.Object, "replicas")
	}
	return v.isBuiltin(expr, "r")
}

func (v *checkValidator) validateCall(call *syntax.Call) {
	if call.Method == "" || call.Method == "receive" || !v.isHandle(call.Callee) || !v.canReport(v.block.Errors) {
		return
	}
	var args []string
	if call.Method != "call" && call.Method != "pcall" {
		args = append(args, call.Method)
	}
	for _, arg := range call.Args {
		if callback, ok := arg.(*syntax.Function); ok && len(callback.Params) > 0 {
			v.handles[callback.Params[0]] = call.Method == "pipeline"
		}
		literal, isString := arg.(syntax.String)
		if !isString {
			break
		}
		args = append(args, string(literal))
	}
	if len(args) > 0 && call.Method != "pipeline" {
		v.report(call.Line, validateCommandName(args))
	}
}
