package playground

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// recording is a console session in terms that client programs can express: commands and sleeps.
type recording struct {
	clients  []*recordedClient
	commands []*recordedCommand
	// nodeActions are those on a server or a replica, by the number of commands before them.
	nodeActions map[int][]recordedAction
	// nowMs is the generated lab's clock. endMs is the time of the last expiry or timeout.
	nowMs, endMs int64
}

type recordedAction struct {
	sim.Action
	timeMs int64
}

type recordedClient struct {
	name     string
	server   int
	commands []*recordedCommand
	blocked  bool
	// hasDeadConnection says that a server has closed its connection, which a program finds out from its next command.
	hasDeadConnection bool
	// readyAtMs is when the client got its last reply.
	readyAtMs, finalSleepMs int64
}

type recordedCommand struct {
	client            *recordedClient
	args              []string
	sleepMs, sentAtMs int64
	stepNumber        int
	// typed is nil for a command that the conversion added.
	typed *sim.Step
}

// recordConsoles covers the actions up to the position. Unless keepsTime is set, only an interrupted wait takes time.
func (p *Playground) recordConsoles(keepsTime bool) (*recording, error) {
	r := &recording{clients: make([]*recordedClient, len(p.index.lanes)), nodeActions: map[int][]recordedAction{}}
	// A closed console may have had the name that an open one has now.
	usedNames := map[string]bool{}
	for lane := range slices.Backward(r.clients) {
		name := p.getLabel(lane)
		for usedNames[name] {
			name += "_"
		}
		r.clients[lane], usedNames[name] = &recordedClient{name: name}, true
	}
	interruptMs := int64(1000)
	if keepsTime {
		interruptMs = 1
	}
	for index, action := range p.index.actions[:p.run.Position()] {
		stepNumber := p.index.getStepNumber(index)
		if script := p.index.findScriptAt(index); script != nil && action.Kind == sim.ConsoleCommand || action.ScriptRunning && index == p.run.Position()-1 {
			return nil, message.New("playground.scriptNotConvertible", "step", stepNumber)
		}
		switch action.Kind {
		case sim.ConsoleCommand:
			client := r.clients[action.Client]
			if client.hasDeadConnection {
				r.addCommand(client, []string{"PING"}, stepNumber)
			}
			client.server, client.blocked = action.Server, !action.Replied && !action.ConnectionLost
			r.addCommand(client, action.Args, stepNumber).typed = action
		case sim.ConsoleWait:
			if keepsTime {
				r.nowMs += action.Count
			}
			if action.Number > 0 {
				r.endMs = r.nowMs
			}
		case sim.Reconnect, sim.CloseConsole:
			r.disconnect(r.clients[action.Client], interruptMs, stepNumber)
		default:
			if actsOnNode(action.Kind) && !action.Kind.IsConsoleAction() {
				r.nodeActions[len(r.commands)] = append(r.nodeActions[len(r.commands)], recordedAction{action.Action, r.nowMs})
			}
		}
		for _, event := range action.Events {
			if client := r.clients[event.Client]; event.Kind == sim.Served {
				client.blocked, client.readyAtMs = false, r.nowMs
			} else if event.Kind == sim.Disconnected && actsOnNode(action.Kind) {
				client.hasDeadConnection, client.blocked = len(client.commands) > 0 && !client.blocked, false
			}
		}
	}
	if len(r.commands) == 0 {
		return nil, message.New("playground.nothingTyped")
	}
	// A program's connection closes when it returns, so a subscriber needs a last step.
	for lane := range p.run.State().ClientCount() {
		if getClientState(p.run.State().DescribeClient(lane)) == protocol.Subscribed {
			r.disconnect(r.clients[lane], interruptMs, p.getStepPosition())
		}
	}
	// The clock stops when every program has returned, so one of them waits for the last expiry.
	if i := slices.IndexFunc(r.clients, func(c *recordedClient) bool { return len(c.commands) > 0 && !c.blocked }); i >= 0 &&
		r.endMs > r.commands[len(r.commands)-1].sentAtMs {
		r.clients[i].finalSleepMs = r.endMs - r.clients[i].readyAtMs
	}
	return r, nil
}

func (r *recording) addCommand(client *recordedClient, args []string, stepNumber int) *recordedCommand {
	command := &recordedCommand{client: client, args: args, sleepMs: r.nowMs - client.readyAtMs, sentAtMs: r.nowMs, stepNumber: stepNumber}
	r.commands, client.commands, client.readyAtMs = append(r.commands, command), append(client.commands, command), r.nowMs
	client.hasDeadConnection = false
	return command
}

// disconnect becomes a timeout for the command that was blocked, if any, and a RESET for the connection's state.
func (r *recording) disconnect(client *recordedClient, interruptMs int64, stepNumber int) {
	if len(client.commands) == 0 {
		return
	}
	if last := client.commands[len(client.commands)-1]; client.blocked {
		r.nowMs += interruptMs
		last.args = setTimeout(last.args, r.nowMs-last.sentAtMs)
		client.blocked, client.readyAtMs = false, r.nowMs
	}
	r.addCommand(client, []string{"RESET"}, stepNumber)
}

// setTimeout copies a blocking command with another timeout.
func setTimeout(args []string, timeoutMs int64) []string {
	index, timeout := len(args)-1, strconv.FormatFloat(float64(timeoutMs)/1000, 'f', -1, 64)
	switch strings.ToUpper(args[0]) {
	case "BLMPOP", "BZMPOP":
		index = 1
	case "XREAD", "XREADGROUP":
		index = 1 + slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "BLOCK") })
		fallthrough
	case "WAIT", "WAITAOF":
		timeout = strconv.FormatInt(timeoutMs, 10)
	}
	return slices.Concat(args[:index], []string{timeout}, args[index+1:])
}

// execHelper makes each EXEC's result part of the client's, so that outcomes with equal keys stay distinct.
const execHelper = `local results = {}
local function record(reply)
  table.insert(results, not reply and "aborted" or reply.err and "rejected" or "committed")
end`

// formatBlock writes a redis block if it can. Sleeps, results and any server but the first need Lua.
func (c *recordedClient) formatBlock(serverCount int) lab.Block {
	connection := "r"
	if c.server >= serverCount {
		connection = fmt.Sprintf("replicas[%d]", c.server-serverCount+1)
	} else if c.server > 0 {
		connection = fmt.Sprintf("servers[%d]", c.server+1)
	}
	var redisLines, luaLines []string
	hasExec := false
	addSleep := func(durationMs int64) {
		if durationMs > 0 {
			luaLines = append(luaLines, fmt.Sprintf("sleep(%d)", durationMs))
		}
	}
	for _, command := range c.commands {
		addSleep(command.sleepMs)
		call := connection + ":pcall(" + formatLuaArguments(command.args) + ")"
		if strings.EqualFold(command.args[0], "EXEC") {
			call, hasExec = "record("+call+")", true
		}
		redisLines, luaLines = append(redisLines, resp.Join(command.args)), append(luaLines, call)
	}
	addSleep(c.finalSleepMs)
	if hasExec {
		luaLines = slices.Concat([]string{execHelper}, luaLines, []string{`return table.concat(results, ", ")`})
	}
	if c.server == 0 && len(luaLines) == len(redisLines) {
		return lab.Block{Language: lab.Redis, Kind: lab.Client, Name: c.name, Body: strings.Join(redisLines, "\n")}
	}
	return lab.Block{Language: lab.Lua, Kind: lab.Client, Name: c.name, Body: strings.Join(luaLines, "\n")}
}

func formatLuaArguments(args []string) string {
	literals := make([]string, len(args))
	for i, arg := range args {
		isPrintable := resp.EscapeControls(arg) == arg
		var literal strings.Builder
		for _, c := range []byte(arg) {
			switch {
			case c == '"' || c == '\\':
				literal.Write([]byte{'\\', c})
			case c < ' ' || c > '~' && !isPrintable:
				fmt.Fprintf(&literal, `\%03d`, c)
			default:
				literal.WriteByte(c)
			}
		}
		literals[i] = `"` + literal.String() + `"`
	}
	return strings.Join(literals, ", ")
}
