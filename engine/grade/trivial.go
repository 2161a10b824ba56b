package grade

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"txlab/engine/history"
	"txlab/engine/keyspace"
	"txlab/engine/lab"
	"txlab/engine/lua/syntax"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// These bound the trivial programs that are derived from one key.
const maxConstants, maxWrittenKeys, sampledRunCount, maxSampledActions = 6, 16, 3, 2000

// generateTrivialPrograms yields answers that deserve no points, each with the warning to give if it passes.
func generateTrivialPrograms(key Key) iter.Seq2[string, answers] {
	return func(yield func(string, answers) bool) {
		starter, solution := getStarter(key.Lab), getStarter(key.Lab.WithSolutions())
		isSeen := map[string]bool{}
		offer := func(warning string, a answers) bool {
			if isSeen[a.normalize()] {
				return true
			}
			isSeen[a.normalize()] = true
			return yield(warning, a)
		}
		if !offer(message.Format("grade.weakEmpty"), starter.rewrite(func(lab.Block) string { return "" })) {
			return
		}
		if hasSolution(key.Lab) && (!offer(message.Format("grade.weakStarter"), starter) || !offer(message.Format("grade.weakSleep"), starter.addSleeps())) {
			return
		}
		isSeen[solution.normalize()] = true
		for _, constant := range listReturnedConstants(slices.Concat(solution, starter)) {
			if !offer(message.Format("grade.weakConstant"), starter.rewrite(func(lab.Block) string { return "return " + constant })) {
				return
			}
		}
		for _, a := range listBlindWrites(key) {
			if !offer(message.Format("grade.weakBlindWrite"), a) {
				return
			}
		}
	}
}

func (a answers) rewrite(getBody func(lab.Block) string) (rewritten answers) {
	for _, b := range a {
		rewritten = append(rewritten, lab.ParseProgram(b, lab.Lua, getBody(b), b.Line))
	}
	return rewritten
}

var sleepStatements = map[lab.Language]string{lab.Lua: "sleep(copy * 1000)\n", lab.Python: "import time; time.sleep(copy)\n"}

// pythonConstant matches only the literals that Lua reads in the same way.
var pythonConstant = regexp.MustCompile(`(?m)\breturn ("[^"\\\n]*"|'[^'\\\n]*'|\d+$|True|False)`)

func (a answers) addSleeps() answers {
	delayed := slices.Clone(a)
	for i, b := range a {
		if sleep := sleepStatements[b.Language]; b.Kind == lab.Client && sleep != "" {
			delayed[i] = lab.ParseProgram(b, b.Language, sleep+b.Body, b.Line)
		}
	}
	return delayed
}

// listReturnedConstants returns, as Lua source, the strings and numbers that the programs return.
func listReturnedConstants(programs answers) (constants []string) {
	addConstant := func(constant string) {
		if constant != "" && len(constants) < maxConstants && !slices.Contains(constants, constant) {
			constants = append(constants, constant)
		}
	}
	for _, b := range programs {
		if b.Language == lab.Python {
			for _, match := range pythonConstant.FindAllStringSubmatch(b.Body, -1) {
				addConstant(cmp.Or(map[string]string{"True": "true", "False": "false"}[match[1]], match[1]))
			}
		}
		main, err := syntax.Parse(b.Body, b.Line)
		if b.Language != lab.Lua || err != nil {
			continue
		}
		for node := range syntax.Walk(main, nil) {
			statement, isReturn := node.(*syntax.Return)
			if !isReturn || len(statement.Values) == 0 {
				continue
			}
			for operand := range syntax.Walk(statement.Values[0], func(node any) bool { _, isLogical := node.(*syntax.Logical); return !isLogical }) {
				addConstant(formatConstant(operand))
			}
		}
	}
	return constants
}

func formatConstant(node any) string {
	switch node := node.(type) {
	case syntax.String:
		return quoteLua(string(node))
	case syntax.Number, syntax.Bool:
		return fmt.Sprint(node)
	default:
		return ""
	}
}

func quoteLua(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03d`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// listBlindWrites returns clients that read nothing: they write the strings that a run of the key's programs ends with, and
// return what those returned.
func listBlindWrites(key Key) (candidates []answers) {
	model, err := sim.Compile(key.Lab.WithSolutions(), sim.Options{Seed: key.Seed})
	if err != nil {
		return nil
	}
	defer model.Close()
	initial := readStrings(model.InitialState())
	for trial := range uint64(sampledRunCount) {
		run := history.NewRun(model)
		run.RunRandom(history.NewScheduler(key.Seed, trial, false), maxSampledActions)
		if state := run.State(); state.HasEnded() {
			writes := formatWrites(initial, readStrings(state))
			candidates = append(candidates, getStarter(key.Lab).rewrite(func(b lab.Block) string {
				index := slices.IndexFunc(model.Clients, func(c sim.Client) bool { return c.Block.Name == b.Name })
				if b.Kind == lab.Script {
					return ""
				}
				return writes + "return " + state.DescribeClient(index).Result
			}))
		}
		run.Close()
	}
	return candidates
}

// readStrings returns the first short strings of server 1, quoted for Lua.
func readStrings(state *sim.State) map[string]string {
	values := map[string]string{}
	for entry := range state.Server(0).Keyspace().DB(0).EntriesFrom("") {
		if value, isString := entry.Value.(*keyspace.String); isString && value.Len() <= lab.MaxNameBytes {
			values[quoteLua(entry.Key)] = quoteLua(value.Text())
		}
		if len(values) == maxWrittenKeys {
			break
		}
	}
	return values
}

func formatWrites(initial, final map[string]string) (code string) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(final)) {
		if final[key] != initial[key] {
			pairs = append(pairs, key, final[key])
		}
	}
	if pairs != nil {
		code = "r:mset(" + strings.Join(pairs, ", ") + ")\n"
	}
	for _, key := range slices.Sorted(maps.Keys(initial)) {
		if final[key] == "" {
			code += "r:del(" + key + ")\n"
		}
	}
	return code
}
