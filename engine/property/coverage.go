package property

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// Trace records what a check does over any number of evaluations. Its zero value is ready for use.
type Trace struct {
	// OnQuery, unless nil, is passed each command that the check sends.
	OnQuery func(serverIndex int, args []string)

	assertLines map[int]bool
	// foundValues has each string and boolean that count has found in a list.
	foundValues map[any]bool
	functions   map[string]lua.Value
}

// getFunctions has the globals that stand in for assert and count.
func (t *Trace) getFunctions(check *sim.Check) map[string]lua.Value {
	if t.functions != nil {
		// Replacing a built-in makes a task copy all of its globals.
		if !slices.ContainsFunc(check.Block.Cases.AssertLines, func(line int) bool { return !t.assertLines[line] }) {
			delete(t.functions, "assert")
		}
		return t.functions
	}
	t.assertLines, t.foundValues = map[int]bool{}, map[any]bool{}
	t.functions = map[string]lua.Value{
		"assert": lua.NewFunction("assert", func(c *lua.Call) int {
			t.assertLines[c.Task().Line()] = true
			return lua.Assert(c)
		}),
		"count": lua.NewFunction("count", func(c *lua.Call) int {
			count := countItems(c)
			if text, isString := c.Arg(2).(lua.String); isString && count > 0 {
				t.foundValues[string(text)] = true
			} else if flag, isBool := c.Arg(2).(lua.Bool); isBool && count > 0 {
				t.foundValues[bool(flag)] = true
			}
			return c.Return(lua.Number(count))
		}),
	}
	return t.functions
}

// DescribeVacuity says which cases of a check no evaluation has met, or is empty.
func (t *Trace) DescribeVacuity(check *sim.Check) string {
	if t.functions == nil {
		return ""
	}
	const maxClauses = 3
	var clauses []string
	isListed := map[any]bool{}
	for _, line := range check.Block.Cases.AssertLines {
		if !t.assertLines[line] && !isListed[line] {
			isListed[line], clauses = true, append(clauses, message.Format("property.assertNeverRan", "line", line))
		}
	}
	for _, value := range check.Block.Cases.CountedValues {
		// A count that comes after an assert that never ran says nothing more.
		if !t.foundValues[value] && !isListed[value] && len(t.assertLines) >= min(1, len(check.Block.Cases.AssertLines)) {
			isListed[value], clauses = true, append(clauses, message.Format("property.valueNeverCounted", "value", formatLiteral(value)))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return message.Format("property.mayBeVacuous", "cases", strings.Join(clauses[:min(len(clauses), maxClauses)], "; "))
}

func formatLiteral(value any) string {
	if flag, isBool := value.(bool); isBool {
		return strconv.FormatBool(flag)
	}
	return strconv.Quote(value.(string))
}
