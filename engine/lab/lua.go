package lab

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"txlab/engine/lua"
	"txlab/engine/lua/stdlib"
	"txlab/engine/lua/syntax"
	"txlab/engine/message"
	"txlab/engine/resp"
)

// All of a lab's world blocks share these budgets. They are only meant to assign a few numbers.
const (
	MaxWorldInstructions = 100_000
	maxWorldBytes        = 1 << 20
)

const chunkName = "lab"

// readLua checks a block's syntax, and runs it if it is a world block.
func (r *reader) readLua(b *Block) {
	chunk, err := lua.Compile(b.Body, chunkName, b.Line)
	if err != nil && (b.Kind == Script || b.Kind == Solution) && strings.HasPrefix(b.Body, "#!") {
		// A script's first line may be Redis's own, as in "#!lua flags=no-writes", which the server validates.
		_, err = lua.Compile("--"+b.Body, chunkName, b.Line)
	} else if err == nil && b.Kind == World {
		r.readWorld(b, chunk)
	} else if err == nil && (b.Kind == Client || b.Kind == Solution) {
		main := parseBody(b)
		b.ambiguousReturnLine = findAmbiguousReturn(main)
		r.warnOfMistypedCalls(b, main)
	} else if err == nil && b.Kind == Script {
		r.warnOfMistypedCalls(b, parseBody(b))
	}
	if failure, ok := errors.AsType[*lua.SyntaxError](err); ok && b.Kind == Client && LooksLikePython(b.Body) {
		b.Errors.add(failure.Line, message.New("lab.pythonInLuaBlock"))
	} else if ok {
		b.Errors.add(failure.Line, ExplainSyntaxError(failure.Message))
	}
}

// parseBody returns the syntax tree of a block that compiles.
func parseBody(b *Block) *syntax.Function {
	main, _ := syntax.Parse(b.Body, b.Line)
	return main
}

// validateChecks runs when all blocks are known, because a check may precede the clients that it names.
func (r *reader) validateChecks() {
	var clientNames []string
	for _, client := range r.lab.BlocksOfKind(Client) {
		clientNames = append(clientNames, client.Name)
	}
	for i := range r.lab.Blocks {
		if b := &r.lab.Blocks[i]; b.IsCheck() && b.Language == Lua && b.Errors == nil && len(r.errors) < MaxErrors {
			r.validateCheck(b, parseBody(b), clientNames)
			r.errors = append(r.errors, b.Errors...)
		}
	}
	r.validateRules(clientNames)
	r.errors = append(r.errors, r.lab.ValidateResults()...)
}

// rejectIgnoredSettings reports a setting that a world block declares as a local or returns, which has no effect.
func (r *reader) rejectIgnoredSettings(b *Block) {
	main := parseBody(b)
	if line := findReturn(main, func(value syntax.Expr) bool { return value != syntax.Nil{} }); line != 0 {
		b.Errors.add(line, message.New("lab.worldReturns"))
	}
	for node := range syntax.Walk(main, nil) {
		statement, _ := node.(syntax.Stmt)
		declaration, ok := statement.Node.(*syntax.Declare)
		for i := 0; ok && i < len(declaration.Variables) && r.canReport(b.Errors); i++ {
			variable := declaration.Variables[i]
			if setting, found := FindClosest(variable.Name, settingNames); found && (setting == variable.Name || !variable.Used) {
				b.Errors.add(statement.Line, message.New("lab.localSetting", "name", variable.Name, "setting", setting))
			} else if i < len(declaration.Values) && !variable.Used {
				if _, isTable := declaration.Values[i].(*syntax.Table); isTable {
					b.Errors.add(statement.Line, message.New("lab.unusedSettingsTable", "name", variable.Name))
				}
			}
		}
	}
}

// ExplainSyntaxError adds advice where Lua quotes only the first byte of a character, which no editor would show.
func ExplainSyntaxError(text string) error {
	if !utf8.ValidString(text) {
		return message.New("lab.nonASCIISyntax", "cause", resp.EscapeControls(text))
	}
	return errors.New(text)
}

func (r *reader) readWorld(b *Block, chunk *lua.Chunk) {
	if r.worldFailed {
		return
	}
	r.rejectIgnoredSettings(b)
	typoCount := len(b.Errors)
	r.typoCount += typoCount
	defer func() { r.worldFailed = len(b.Errors) > typoCount }()
	if r.world == nil {
		r.world = stdlib.NewVM().NewTask(lua.Options{MaxSteps: MaxWorldInstructions, MaxBytes: maxWorldBytes})
	}
	_, err := r.world.Run(chunk.Function())
	if failure, ok := errors.AsType[*lua.Error](err); ok {
		b.Errors.add(cmp.Or(failure.Line, b.Line), message.New("lab.worldFailed", "cause", failure.Message))
		return
	}
	for _, global := range r.world.Globals() {
		if err := r.lab.Settings.assign(global.Name, global.Value); err != nil && len(b.Errors) < MaxErrors {
			b.Errors.add(b.findAssignmentLine(global.Name), err)
		}
	}
	// What is never set is nil: this is how persistence = none, without the quotes, would pass unseen.
	for _, name := range settingNames {
		if slices.Contains(chunk.Globals(), name) && lua.IsNil(r.world.Global(name)) {
			b.Errors.add(b.findAssignmentLine(name), r.lab.Settings.assign(name, lua.Nil))
		}
	}
}

// checkSettings rejects a fault budget that nothing could use, since its checks would hold in silence.
func (r *reader) checkSettings() {
	settings := &r.lab.Settings
	report := func(budget Budget, err error) {
		blocks := r.lab.BlocksOfKind(World)
		block := &blocks[max(0, slices.IndexFunc(blocks, func(b Block) bool { return strings.Contains(b.Body, budget.String()) }))]
		r.errors.add(block.findAssignmentLine(budget.String()), err)
	}
	if settings.Budgets[Failovers] > 0 && settings.Replicas == 0 {
		report(Failovers, message.New("lab.failoversWithoutReplicas"))
	}
	if settings.Budgets[Evictions] > 0 && settings.EvictionPolicy == "noeviction" {
		report(Evictions, message.New("lab.evictionsWithoutPolicy"))
	}
}

// findAssignmentLine is the last line on which the body assigns a name, or else its first line.
func (b *Block) findAssignmentLine(name string) int {
	matches := regexp.MustCompile(`(?m)^[^-\n]*\b`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`[\w, \t]*=`).FindAllStringIndex(b.Body, -1)
	if matches == nil {
		return b.Line
	}
	return b.Line + strings.Count(b.Body[:matches[len(matches)-1][0]], "\n")
}
