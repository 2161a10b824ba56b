// Package property evaluates a lab's checks and its liveness, in the same way for a single run and for a search.
package property

import (
	"cmp"
	"strings"

	"txlab/engine/client"
	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// Verdict is what is known of a check.
type Verdict string

// The verdicts. Unknown means that a limit kept the check from an answer. Only a single run has Pending ones.
const (
	Pending Verdict = "pending"
	Holds   Verdict = "holds"
	Broken  Verdict = "broken"
	Unknown Verdict = "unknown"
)

var verdictMessages = map[Verdict]string{
	Pending: "property.verdictPending", Holds: "property.verdictHolds", Broken: "property.verdictBroken", Unknown: "property.verdictUnknown",
}

// String is the verdict in the user's language. JSON and a conversion to string give the value itself.
func (v Verdict) String() string {
	if id, found := verdictMessages[v]; found {
		return message.Format(id)
	}
	return string(v)
}

// Combine is the verdict of two checks taken together.
func Combine(a, b Verdict) Verdict {
	if a == Holds || b == Broken {
		return b
	}
	return a
}

// Result is a verdict with its reason.
type Result struct {
	Verdict Verdict
	Message string
}

// Evaluate runs a check on one state, and has no effect on it. It is Pending for a check that does not apply there:
// a postcondition before the end, or Finishes, which Graph decides.
func Evaluate(s *sim.State, check *sim.Check) Result { return EvaluateTraced(s, check, &Trace{}) }

// EvaluateTraced is Evaluate, and adds what the check does to a trace.
func EvaluateTraced(s *sim.State, check *sim.Check, trace *Trace) Result {
	switch {
	case check.Kind == sim.Finishes || (check.Kind == sim.Postcondition || check.Kind == sim.Serializable) && !s.HasEnded():
		return Result{Verdict: Pending}
	case s.Refusal() != "":
		return DescribeRefusal(s.Refusal())
	case check.Kind == sim.NoErrors:
		return evaluateNoErrors(s)
	case check.Kind == sim.Rule:
		return evaluateRule(s, check)
	case check.Kind == sim.Serializable:
		return evaluateSerializable(s)
	default:
		return evaluateProgram(s, check, trace)
	}
}

// DescribeRefusal is the result of any check once txlab has refused a command that Redis would run.
func DescribeRefusal(refusal string) Result {
	return Result{Unknown, message.Format("property.unsupportedCommand", "error", refusal)}
}

func evaluateNoErrors(s *sim.State) Result {
	for i := range s.Model().Clients {
		if s.Status(i) == sim.Failed {
			return Result{Broken, message.Format("property.clientRaised", "client", s.Label(i), "error", s.ClientState(i).Text)}
		}
	}
	return Result{Verdict: Holds}
}

func evaluateProgram(s *sim.State, check *sim.Check, trace *Trace) Result {
	globals := trace.getFunctions(check)
	if check.ReadsResults {
		globals["results"], globals["crashed"] = buildResultTables(s)
	}
	var refusal string
	query := func(serverIndex int, args []string) client.Input {
		if serverIndex = s.ResolveNode(serverIndex); trace.OnQuery != nil {
			trace.OnQuery(serverIndex, args)
		}
		reply := s.Server(serverIndex).Query(args)
		refusal = cmp.Or(refusal, s.Server(serverIndex).DrainRefusal())
		return client.NewReplyInput(reply, 2)
	}
	values, raised := check.Program.RunInline(s.Model().InlineEnvironment("check"), sim.Epoch+s.Now(), globals, query)
	switch {
	case refusal != "":
		return DescribeRefusal(refusal)
	case raised == nil && len(values) > 0 && values[0] == lua.False:
		return Result{Broken, message.Format("property.returnedFalse")}
	case raised == nil:
		return Result{Verdict: Holds}
	}
	text := client.DescribeError(raised)
	if raised.Kind != lua.Raised {
		return Result{Unknown, message.Format("property.checkStopped", "line", raised.Line, "reason", text)}
	}
	// The author's own message needs no line; Lua's do.
	for _, prefix := range []string{"assertion failed", "attempt to", "bad argument"} {
		if strings.HasPrefix(text, prefix) {
			return Result{Broken, message.Format("property.errorWithLine", "error", text, "line", raised.Line)}
		}
	}
	return Result{Broken, s.Model().Lab.TranslateAssertion(text)}
}

func buildResultTables(s *sim.State) (results, crashed *lua.Table) {
	results, crashed = client.NewTableWithFallback("results", raiseUnknownClient), client.NewTableWithFallback("crashed", raiseUnknownClient)
	for _, group := range s.CollectResults() {
		values := make([]lua.Value, len(group.Results))
		for i, result := range group.Results {
			values[i] = result.ToLua()
		}
		results.SetString(group.Name, lua.NewList(values...))
		crashed.SetString(group.Name, lua.Number(group.CrashedCount))
	}
	return results, crashed
}

// raiseUnknownClient keeps a computed name with a typo from reading as nil. The parser finds the literal ones.
func raiseUnknownClient(c *lua.Call) int {
	if name, isString := c.Arg(2).(lua.String); isString {
		c.Errorf("%s", message.Format("property.unknownClient", "name", string(name)))
	}
	return 0
}

// countItems counts the items of a list that equal a value. Tables are compared by their contents.
func countItems(c *lua.Call) int {
	list, expected := c.CheckTable(1), serializeValue(c, c.CheckAny(2))
	count := 0
	for i := range list.Len() {
		item := list.GetInt(i + 1)
		c.ChargeSteps(1)
		if _, isTable := item.(*lua.Table); item == c.Arg(2) || isTable && serializeValue(c, item) == expected {
			count++
		}
	}
	return count
}

func serializeValue(c *lua.Call, value lua.Value) string {
	result, err := client.NewResult(value)
	if err != nil {
		c.Errorf("%s", message.Format("property.countNeedsData"))
	}
	c.ChargeSteps(len(result.String()) / 4)
	return result.String()
}
