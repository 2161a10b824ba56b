package client

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/resp"
)

// recordingPrelude takes the error for a reply that was not recorded.
const recordingPrelude = `local function send(server, ...) return cjson.encode((server:pcall(...))) end
local function receive(server, timeout) return cjson.encode(select(2, pcall(server.receive, server, timeout)) or false) end
local function expect(reply, recorded) if reply ~= recorded then error(%s, 2) end end
`

// Recording is some runs of a client block's copies, from which it writes a Lua program that does the same on the same replies.
type Recording struct {
	encoder *LuaProgram
	roots   map[int]*recordedStep
}

type recordedStep struct {
	*State
	// result is the Lua for what the operation before gave, or "" where any result leads here.
	result string
	next   []*recordedStep
	// lateDelay is how long a stall before the command's reply has to be to fire a timer, or 0.
	lateDelay int64
}

// NewRecording makes an empty recording.
func NewRecording(library *Library) *Recording {
	encoder, _ := library.Compile(&lab.Block{Body: `return cjson.encode((r:pcall("PING")))`}) // a constant that compiles
	return &Recording{encoder: encoder, roots: map[int]*recordedStep{}}
}

// Add records the run that led to a state of a cache that does not merge states.
func (r *Recording) Add(copyNumber int, last *State) {
	var path []recordedStep
	for state := last; state != nil; state = state.Parent() {
		switch next := len(path) - 1; {
		case state.input.Kind == CommandBlocked && state != last: // in Lua a blocked command is one operation
		case next >= 0 && path[next].input.Kind == TimersDue: // and so is one that a stall makes late
			path[next] = recordedStep{State: &State{Output: path[next].Output, input: state.input}, lateDelay: path[next].input.Elapsed}
		default:
			path = append(path, recordedStep{State: state})
		}
	}
	slices.Reverse(path)
	if r.roots[copyNumber] == nil {
		r.roots[copyNumber] = &recordedStep{State: path[0].State}
	}
	step := r.roots[copyNumber]
	for i, current := range path[1:] {
		previous := path[i]
		if current.input.Kind == CommandBlocked || !step.equal(&previous.Op) {
			return
		}
		result := r.formatResult(step.Kind, &current.input)
		if previous.lateDelay > 0 && step.Kind == OpCommand {
			step.lateDelay, result = previous.lateDelay, `"late " .. `+result
		}
		index := slices.IndexFunc(step.next, func(next *recordedStep) bool { return next.result == result })
		if index < 0 {
			index, step.next = len(step.next), append(step.next, &recordedStep{State: current.State, result: result})
		}
		step = step.next[index]
	}
}

func (r *Recording) formatResult(kind OpKind, in *Input) string {
	switch {
	case kind == OpDraw && in.Draw > 0:
		return fmt.Sprint(in.Draw)
	case kind == OpDraw || kind == OpSleep:
		return ""
	}
	downgraded := Input{Reply: resp.Downgrade(in.Reply), ConnectionLost: in.ConnectionLost}
	values, _ := r.encoder.RunInline(Environment{Meter: &meter.Meter{}}, 0, nil, func(int, []string) Input { return downgraded })
	text, _ := lua.ToString(append(values, lua.String(""))[0])
	return quoteLua(text)
}

// FormatLua writes the program.
func (r *Recording) FormatLua() string {
	var code strings.Builder
	fmt.Fprintf(&code, recordingPrelude, quoteLua(message.Format("client.replyNotRecorded")))
	for _, copyNumber := range slices.Sorted(maps.Keys(r.roots)) {
		fmt.Fprintf(&code, "if copy == %d then\n", copyNumber)
		writeSteps(&code, r.roots[copyNumber], "  ")
		code.WriteString("end\n")
	}
	code.WriteString("return false")
	return code.String()
}

func writeSteps(code *strings.Builder, step *recordedStep, indent string) {
	for {
		writeLine := func(format string, args ...any) {
			if fmt.Fprintf(code, indent+format, args...); step.File != "" {
				fmt.Fprintf(code, " -- %s:%d", resp.EscapeControls(step.File), step.Line)
			}
			code.WriteString("\n")
		}
		if step.ReadClock {
			writeLine("now()")
		}
		call := formatCall(&step.Output)
		if step.lateDelay > 0 {
			writeLine("deadline = now() + %d", step.lateDelay)
			writeLine("reply = %s", call)
			call = `(now() >= deadline and "late " or "") .. reply`
		}
		switch {
		case step.Kind == OpReturn || step.Kind == OpRaise:
			writeLine("%s", call)
			return
		case len(step.next) == 0:
			writeLine("while true do %s end", call)
			return
		case len(step.next) == 1 && step.next[0].result == "":
			writeLine("%s", call)
		case len(step.next) == 1:
			writeLine("expect(%s, %s)", call, step.next[0].result)
		default:
			writeLine("reply = %s", call)
			for _, next := range step.next {
				if next.result != "" {
					fmt.Fprintf(code, "%sif reply == %s then\n", indent, next.result)
					writeSteps(code, next, indent+"  ")
					code.WriteString(indent + "end\n")
				}
			}
			index := slices.IndexFunc(step.next, func(next *recordedStep) bool { return next.result == "" })
			if index < 0 {
				code.WriteString(indent + "expect(reply, nil)\n")
				return
			}
			step = step.next[index]
			continue
		}
		step = step.next[0]
	}
}

func formatCall(out *Output) string {
	server := "r"
	if out.Server > 0 {
		server = fmt.Sprintf("servers[%d]", out.Server+1)
	}
	switch out.Kind {
	case OpCommand:
		words := []string{server}
		for _, arg := range out.Args {
			words = append(words, quoteLua(arg))
		}
		return "send(" + strings.Join(words, ", ") + ")"
	case OpSleep:
		return fmt.Sprintf("sleep(%d)", out.Duration)
	case OpReceive:
		return fmt.Sprintf("receive(%s, %d)", server, out.Duration)
	case OpDraw:
		return fmt.Sprintf("math.random(%d)", out.DrawCount)
	case OpReturn:
		return "return " + formatLiteral(out.Result)
	default:
		return "error(" + quoteLua(out.Text) + ", 0)"
	}
}

func formatLiteral(result *Result) string {
	if text, isString := result.scalar.(lua.String); isString {
		return quoteLua(string(text))
	}
	if result.scalar != nil {
		return result.key
	}
	fields := make([]string, len(result.keys))
	for i, key := range result.keys {
		fields[i] = formatField(i, nil, formatLiteral(key), formatLiteral(result.values[i]))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// quoteLua writes any bytes as a Lua 5.1 string in ASCII.
func quoteLua(text string) string {
	quote := byte('"')
	if strings.Contains(text, `"`) {
		quote = '\''
	}
	quoted := []byte{quote}
	for _, c := range []byte(text) {
		switch {
		case c == quote || c == '\\':
			quoted = append(quoted, '\\', c)
		case c == '\n':
			quoted = append(quoted, `\n`...)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03d`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, quote))
}
