package playground

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"txlab/engine/explain"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// defaultOpenTabs is how many tabs get their detail when the viewport names none.
const defaultOpenTabs = 4

func (p *Playground) buildActionView(action sim.Action) protocol.ActionView {
	view := protocol.ActionView{
		Kind: action.Kind.String(), Action: p.run.Model().FormatAction(action), Fault: action.Kind.IsFault(),
		Primary: action.Kind.HasClient() && !action.Kind.IsFault() && !action.Kind.IsManual() && action.Kind != sim.Deliver && action.Kind != sim.Heal,
		Title:   explain.FormatActionTitle(p.run.State(), action), Help: message.Format(action.Kind.Messages().Help),
	}
	if actsOnNode(action.Kind) {
		view.Server = action.Server + 1
	}
	return view
}

func (p *Playground) buildTabsView(clients []sim.ClientView) *protocol.TabsView {
	view := &protocol.TabsView{}
	addTab := func(label string, lane int, client sim.ClientView, log transcript) *protocol.TabView {
		tab := protocol.TabView{Label: label, Lane: lane, Console: client.Console, State: getClientState(client), Status: formatStatus(client)}
		tab.Dirty = slices.ContainsFunc(client.Connections, func(c sim.Connection) bool {
			return slices.ContainsFunc(c.Watches, func(w server.Watch) bool { return w.Dirty })
		})
		if len(client.Next) > 0 && !client.Console {
			tab.Next = p.run.Model().PrefixServer(client.Server, formatCommandLine(p.run.Model().ReplaceScriptBodies(client.Next)))
		}
		for node := range bits.Len32(client.CutLinks) {
			if client.CutLinks>>node&1 != 0 {
				tab.CutFrom = append(tab.CutFrom, p.run.Model().FormatNode(node))
			}
		}
		for _, args := range client.InFlight {
			tab.InFlight = append(tab.InFlight, formatCommandLine(p.run.Model().ReplaceScriptBodies(args)))
		}
		if slices.Contains(p.viewport.Tabs, label) || len(p.viewport.Tabs) == 0 && len(view.Tabs) < defaultOpenTabs {
			tab.Detail = p.buildTabDetail(client, log)
		}
		view.Tabs = append(view.Tabs, tab)
		return &view.Tabs[len(view.Tabs)-1]
	}
	for i, client := range p.run.Model().Clients {
		addTab(client.Label, i, clients[i], p.getProgramTranscript(i)).Block = p.findBlockAtLine(client.Block.Line)
	}
	for _, action := range p.run.State().AppendEnabledActions(nil) {
		if action.Kind.HasClient() && action.Kind != sim.Heal {
			tab := &view.Tabs[action.Client]
			tab.Actions = append(tab.Actions, p.buildActionView(action))
		}
	}
	// A scheduler is offered a heal only when the client next needs the link. A person may heal it at any time.
	for i := range view.Tabs {
		if heal := (sim.Action{Kind: sim.Heal, Client: i}); clients[i].CutLinks != 0 && p.run.State().ValidateAction(heal) == nil {
			view.Tabs[i].Actions = append(view.Tabs[i].Actions, p.buildActionView(heal))
		}
	}
	for i, lane := range p.assignConsoleLanes() {
		c, client := p.consoles[i], sim.ClientView{Console: true}
		if p.isConnected(c) {
			client = clients[lane]
		}
		tab := addTab(c.Label, lane, client, p.getConsoleTranscript(c))
		if p.isRunningScript(c) {
			tab.State = protocol.RunningScript
		}
		if len(c.pendingCommands) > 0 {
			tab.Status = message.Format("playground.statusWithPending", "status", tab.Status, "count", len(c.pendingCommands))
		}
	}
	return view
}

// assignConsoleLanes gives each tab its lane, or the one that it will get when it connects.
func (p *Playground) assignConsoleLanes() []int {
	lanes, next := make([]int, len(p.consoles)), len(p.index.lanes)
	for _, c := range p.consoles {
		next = max(next, p.getLane(c)+1)
	}
	for i, c := range p.consoles {
		if lanes[i] = p.getLane(c); lanes[i] < 0 {
			lanes[i], next = next, next+1
		}
	}
	return lanes
}

var clientStates = map[sim.Status]protocol.ClientState{
	sim.Ready: protocol.Ready, sim.Stalled: protocol.Stalled, sim.Sleeping: protocol.Sleeping, sim.Blocked: protocol.Blocked, sim.Listening: protocol.Blocked,
	sim.Done: protocol.Returned, sim.Failed: protocol.Raised, sim.Crashed: protocol.Crashed, sim.Closed: protocol.Ready,
	sim.Overdue: protocol.Sleeping,
}

func getClientState(client sim.ClientView) protocol.ClientState {
	isSubscribed := func(c sim.Connection) bool { return len(c.Subscriptions) > 0 || c.Monitoring }
	if client.Console && client.Status == sim.Ready && slices.ContainsFunc(client.Connections, isSubscribed) {
		return protocol.Subscribed
	}
	return clientStates[client.Status]
}

func formatStatus(client sim.ClientView) string {
	switch state := getClientState(client); {
	case client.Status == sim.Listening:
		return message.Format("playground.statusReceiving")
	case state == protocol.Blocked && len(client.Next) > 0:
		return message.Format("playground.statusBlocked", "command", formatCommandName(client.Next))
	case client.Status == sim.Overdue:
		return message.Format("playground.statusOversleeping")
	case state == protocol.Sleeping:
		return message.Format("playground.statusSleeping", "time", sim.FormatSeconds(client.Until))
	case state == protocol.Returned:
		return message.Format("playground.statusReturned", "result", resp.EscapeControls(resp.Truncate(client.Result, maxWordLength)))
	case state == protocol.Raised:
		return message.Format("playground.statusRaised")
	case state == protocol.Subscribed:
		return message.Format("playground.statusSubscribed")
	case state == protocol.Stalled:
		return message.Format("playground.statusStalled")
	case state == protocol.Crashed:
		return message.Format("playground.statusCrashed")
	case state == protocol.Ready:
		return message.Format("playground.statusReady")
	default:
		return message.Format("playground.statusWaiting")
	}
}

func formatCommandName(args []string) string {
	return cmp.Or(server.ResolveCommandName(args), strings.ToUpper(formatWord(args[0])))
}

func (p *Playground) buildTabDetail(client sim.ClientView, log transcript) *protocol.TabDetail {
	detail := &protocol.TabDetail{Prompt: log.getCurrentPrompt()}
	detail.Entries, detail.EarlierCount = log.listLatestEntries(p.viewport.Entries)
	for _, c := range client.Connections {
		detail.Connections = append(detail.Connections, p.buildConnectionView(c))
	}
	if client.Console {
		if len(client.Connections) > 0 {
			c := client.Connections[0]
			detail.Prompt = log.formatPrompt(promptState{uint8(c.DB), c.InMulti}, log.server)
		}
		return detail
	}
	program := &protocol.ProgramView{Line: client.Line, Result: formatLine(client.Result), Error: formatLine(client.Error)}
	if client.Status == sim.Done || client.Status == sim.Crashed {
		program.Line = 0
	}
	for _, local := range client.Locals {
		if local.Name != "_" && local.Value != "function" { // these carry no information
			program.Locals = append(program.Locals, protocol.Variable{Name: local.Name, Value: formatLine(local.Value)})
		}
	}
	for _, printed := range client.Output[max(len(client.Output)-p.viewport.Entries, 0):] {
		for line := range strings.SplitSeq(resp.Truncate(printed, maxEntryBytes), "\n") {
			program.Output = append(program.Output, resp.EscapeControls(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
	detail.Program = program
	return detail
}

func (p *Playground) buildConnectionView(c sim.Connection) protocol.ConnectionView {
	view := protocol.ConnectionView{
		Server: c.Server + 1, WatchCount: len(c.Watches), InMulti: c.InMulti,
		QueueLength: len(c.Queue), QueueFailed: c.QueueFailed, Subscriptions: len(c.Subscriptions),
	}
	for _, dirty := range []bool{true, false} {
		for _, w := range c.Watches {
			if w.Dirty != dirty || len(view.Watches) == maxListedItems {
				continue
			}
			watch := protocol.WatchView{Key: formatWord(w.Key), Dirty: dirty}
			if dirty {
				watch.Cause = explain.DescribeChange(p.run, w.Cause.StepIndex, w.Key, w.Cause.Event)
			}
			view.Watches = append(view.Watches, watch)
		}
	}
	for _, args := range truncateList(c.Queue) {
		view.Queue = append(view.Queue, formatCommandLine(p.run.Model().ReplaceScriptBodies(args)))
	}
	return view
}
