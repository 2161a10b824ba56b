//go:build unix

package process

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"txlab/engine/client"
	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/resp"
)

// maxErrorLines is how much of the end of its standard error a failed run keeps.
const maxErrorLines = 20

// exceptionLine finds an exception's message among the lines of its stack trace.
var exceptionLine = regexp.MustCompile(`^([\w.]*(Error|Exception)\b|panic:)`)

func splitLines(output []byte) []string {
	lines := strings.FieldsFunc(string(output), func(c rune) bool { return c == '\n' || c == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
}

func (r *run) getLastLine() string {
	lines := splitLines(r.stdout.input)
	if len(lines) == 0 {
		return "true"
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// finish turns the exit status and the output into the last operation.
func (r *run) finish() error {
	o, label := &r.session.Observation, r.environment.Label
	o.File, o.Line = "", 0
	if *r.exitCode == 0 && !r.program.hasConnected {
		return UsageError{message.New("process.neverConnected", "client", label)}
	}
	if *r.exitCode == 0 {
		setResult(&o.Output, r.getLastLine())
		return nil
	}
	o.Kind, o.Text = client.OpRaise, message.Format("process.exitStatus", "status", *r.exitCode)
	if *r.exitCode < 0 {
		o.Text = message.Format("process.exitSignal", "signal", syscall.Signal(-*r.exitCode))
	}
	lines := splitLines(r.stderr.input)
	tail := lines[max(0, len(lines)-maxErrorLines):]
	if !r.program.hasConnected {
		return UsageError{message.New("process.failedBeforeConnecting", "client", label, "status", o.Text, "stderr", strings.Join(tail, "\n"))}
	}
	for _, line := range tail {
		o.Printed = o.Printed.Append(line)
	}
	if len(lines) > 0 {
		const maxLength = 300
		slices.Reverse(lines)
		summary := lines[max(0, slices.IndexFunc(lines, exceptionLine.MatchString))]
		o.Text = message.Format("process.exitWithError", "status", o.Text, "error", resp.Truncate(strings.TrimSpace(summary), maxLength))
	}
	return nil
}

// setResult reads a line as JSON if it parses, and otherwise as a string.
func setResult(out *client.Output, line string) {
	var parsed any
	value := lua.Value(lua.String(line))
	if err := json.Unmarshal([]byte(line), &parsed); err == nil && parsed != nil {
		value = convertJSON(parsed)
	}
	if result, err := client.NewResult(value); err == nil {
		out.SetResult(result)
	} else {
		out.Kind, out.Text = client.OpRaise, err.Error()
	}
}

// convertJSON gives null as the string "null", since a Lua table cannot hold nil.
func convertJSON(value any) lua.Value {
	table := lua.NewTable(0, 0)
	switch value := value.(type) {
	case bool:
		return lua.Bool(value)
	case float64:
		return lua.Number(value)
	case string:
		return lua.String(value)
	case []any:
		for i, item := range value {
			table.SetInt(i+1, convertJSON(item))
		}
	case map[string]any:
		for key, item := range value {
			table.SetString(key, convertJSON(item))
		}
	default:
		return lua.String("null")
	}
	return table
}
