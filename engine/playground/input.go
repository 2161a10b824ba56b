package playground

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// MaxTypedBytes is the most that may be typed or pasted at once.
	MaxTypedBytes = 16 << 20
	// maxNotices is how many entries of HELP output a console keeps.
	maxNotices = 200
)

// SendCommands implements protocol.Calls.
func (p *Playground) SendCommands(request protocol.CommandsRequest) (protocol.CommandsResult, error) {
	if len(request.Text)+len(request.Rest) > MaxTypedBytes {
		return protocol.CommandsResult{}, errInputTooLarge
	}
	lines, unsent, err := splitPaste(request.Text, request.Rest)
	if err != nil {
		return protocol.CommandsResult{}, err
	}
	sources := make([]string, len(lines))
	for i, line := range lines {
		sources[i] = line.Source
	}
	return protocol.CommandsResult{Sent: strings.Join(sources, "\n"), Unsent: unsent}, p.enqueueCommands(request.Label, lines)
}

var errInputTooLarge = message.New("playground.inputTooLarge", "megabytes", MaxTypedBytes>>20)

// EvalScript implements protocol.Calls.
func (p *Playground) EvalScript(request protocol.EvalRequest) (protocol.None, error) {
	if len(request.Script)+len(request.Keys)+len(request.Args) > MaxTypedBytes {
		return protocol.None{}, errInputTooLarge
	}
	keys, err := resp.Split(request.Keys)
	if err != nil {
		return protocol.None{}, message.New("playground.invalidKeys", "cause", err)
	}
	values, err := resp.Split(request.Args)
	if err != nil {
		return protocol.None{}, message.New("playground.invalidArguments", "cause", err)
	}
	args := slices.Concat([]string{"EVAL", request.Script, strconv.Itoa(len(keys))}, keys, values)
	if isLibrary(request.Script) {
		args = []string{"FUNCTION", "LOAD", "REPLACE", request.Script}
	} else if request.Load {
		args = []string{"SCRIPT", "LOAD", request.Script}
	}
	return protocol.None{}, p.enqueueCommands(request.Label, []lab.CommandLine{{Args: args, Count: 1}})
}

// enqueueCommands sends as many commands as fit in one time slice. The rest follow in later slices.
func (p *Playground) enqueueCommands(label string, lines []lab.CommandLine) error {
	c, err := p.findConsole(label)
	if err = cmp.Or(err, p.awaitReplay()); err != nil {
		return err
	}
	if slices.ContainsFunc(lines, func(line lab.CommandLine) bool { return !isLocalCommand(line.Args) }) {
		if err := p.run.CheckLimits(); err != nil {
			return message.New("playground.runFull", "cause", err)
		}
		if p.isRunningScript(c) {
			return p.newScriptRunningError()
		}
		if err := p.checkNotBlocked(c); err != nil {
			return message.New("playground.consoleWaiting", "cause", err)
		}
		if err := p.branchRun(); err != nil {
			return err
		}
	}
	c.pendingCommands = append(c.pendingCommands, lines...)
	for deadline := p.now().Add(sliceDuration); p.findReadyConsole() != nil; {
		if p.sendPendingCommand(); p.now().After(deadline) {
			break
		}
	}
	return nil
}

// checkNotBlocked says why a console cannot send, or is nil.
func (p *Playground) checkNotBlocked(c *console) error {
	if !p.isConnected(c) {
		return nil
	}
	return p.run.State().ValidateAction(sim.Action{Kind: sim.ConsoleCommand, Client: p.getLane(c), Args: []string{"PING"}})
}

// findReadyConsole returns a console that has a pending command and is not blocked, or nil.
func (p *Playground) findReadyConsole() *console {
	for _, c := range p.consoles {
		if len(c.pendingCommands) > 0 && (isLocalCommand(c.pendingCommands[0].Args) || p.checkNotBlocked(c) == nil) {
			return c
		}
	}
	return nil
}

func (p *Playground) sendPendingCommand() {
	c := p.findReadyConsole()
	args := c.pendingCommands[0].Args
	if c.pendingCommands[0].Count--; c.pendingCommands[0].Count <= 0 || isLocalCommand(args) {
		c.pendingCommands = c.pendingCommands[1:]
	}
	if isLocalCommand(args) {
		p.runLocalCommand(c, args)
		return
	}
	p.recordTime()
	if err := p.run.Do(sim.Action{Kind: sim.ConsoleCommand, Client: p.getLane(c), Args: args}); err != nil {
		p.notice, c.pendingCommands = message.Format("playground.sendFailed", "label", c.Label, "cause", err), nil
	}
}

// isLocalCommand reports whether redis-cli handles the command without the server.
func isLocalCommand(args []string) bool {
	return strings.EqualFold(args[0], "help") || args[0] == "?" || len(args) == 1 && strings.EqualFold(args[0], "clear")
}

func (p *Playground) runLocalCommand(c *console, args []string) {
	p.updateIndex()
	position := p.run.Position()
	if strings.EqualFold(args[0], "clear") {
		c.notices, c.clearedCount = nil, position
		return
	}
	step := p.getStepPosition()
	command := protocol.Entry{Step: step, Kind: protocol.CommandEntry, Prompt: p.getConsoleTranscript(c).getCurrentPrompt(), Text: sim.FormatCommand(args)}
	insertIndex := len(c.notices)
	for insertIndex > 0 && c.notices[insertIndex-1].position > position {
		insertIndex--
	}
	c.notices = slices.Insert(c.notices, insertIndex, localEntry{position, command}, localEntry{position, protocol.Entry{Step: step, Kind: protocol.NoteEntry, Text: formatHelp(args[1:])}})
	c.notices = c.notices[max(len(c.notices)-maxNotices, 0):]
}
