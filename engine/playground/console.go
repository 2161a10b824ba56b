package playground

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// MaxLabelLength is the most characters of a console's name.
const MaxLabelLength = 40

// console is an interactive client's tab. The tab exists at every position; its connection opens with the next command.
type console struct {
	protocol.Console
	// pendingCommands holds the commands that wait for the previous reply, or for the next time slice.
	pendingCommands []lab.CommandLine
	notices         []localEntry
	// clearedCount is how many actions CLEAR has hidden, or 0.
	clearedCount int
}

// localEntry is a transcript entry that no action produced, such as the output of HELP. It follows the first position actions.
type localEntry struct {
	position int
	entry    protocol.Entry
}

func (c *console) truncateAfter(position int) {
	c.notices = slices.DeleteFunc(c.notices, func(n localEntry) bool { return n.position > position })
	c.clearedCount = min(c.clearedCount, position)
}

// getLane is a console's number among all clients, or -1 if no action opens it.
func (p *Playground) getLane(c *console) int {
	if c.Number == 0 {
		return -1
	}
	return len(p.run.Model().Clients) + c.Number - 1
}

// isConnected reports whether a console has been opened by the position.
func (p *Playground) isConnected(c *console) bool {
	return c.Number > 0 && p.getLane(c) < p.run.State().ClientCount()
}

func (p *Playground) findConsole(label string) (*console, error) {
	for _, c := range p.consoles {
		if c.Label == label {
			return c, nil
		}
	}
	return nil, message.New("playground.unknownConsole", "label", formatWord(label))
}

func validateConsole(tab protocol.Console, others []*console, model *sim.Model) error {
	switch {
	case len(others) >= sim.MaxConsoles:
		return message.New("playground.tooManyConsoles", "limit", sim.MaxConsoles)
	case tab.Server < 1 || tab.Server > model.Lab.Settings.NodeCount():
		return message.New("playground.unknownServer", "number", tab.Server, "total", model.Lab.Settings.NodeCount())
	case strings.TrimSpace(tab.Label) == "" || resp.EscapeControls(tab.Label) != tab.Label || utf8.RuneCountInString(tab.Label) > MaxLabelLength:
		return message.New("playground.invalidConsoleName", "limit", MaxLabelLength)
	case slices.ContainsFunc(others, func(c *console) bool { return c.Label == tab.Label }),
		slices.ContainsFunc(model.Clients, func(c sim.Client) bool { return c.Label == tab.Label }):
		return message.New("playground.duplicateClientName", "label", tab.Label)
	}
	return nil
}

// findUnusedLabel is the first of A to Z, then A2 to Z2 and so on, that no client has.
func (p *Playground) findUnusedLabel() string {
	for n := 0; ; n++ {
		label := string(rune('A' + n%26))
		if n >= 26 {
			label += strconv.Itoa(n/26 + 1)
		}
		if _, err := p.findConsole(label); err != nil && validateConsole(protocol.Console{Label: label, Server: 1}, nil, p.run.Model()) == nil {
			return label
		}
	}
}

// AddConsole implements protocol.Calls.
func (p *Playground) AddConsole(request protocol.AddConsoleRequest) (protocol.TabRef, error) {
	tab := protocol.Console{Label: cmp.Or(strings.TrimSpace(request.Label), p.findUnusedLabel()), Server: cmp.Or(request.Server, 1)}
	if err := cmp.Or(p.awaitReplay(), validateConsole(tab, p.consoles, p.run.Model())); err != nil {
		return protocol.TabRef{}, err
	}
	p.consoles = append(p.consoles, &console{Console: tab})
	return protocol.TabRef{Label: tab.Label}, nil
}

// CloseConsole implements protocol.Calls.
func (p *Playground) CloseConsole(tab protocol.TabRef) (protocol.None, error) {
	c, err := p.findConsole(tab.Label)
	if err = cmp.Or(err, p.awaitReplay()); err != nil {
		return protocol.None{}, err
	}
	p.consoles = slices.DeleteFunc(p.consoles, func(other *console) bool { return other == c })
	p.recordTabsAtEnd()
	return protocol.None{}, nil
}

// RenameConsole implements protocol.Calls.
func (p *Playground) RenameConsole(request protocol.RenameRequest) (protocol.None, error) {
	c, err := p.findConsole(request.Label)
	if err = cmp.Or(err, p.awaitReplay()); err != nil {
		return protocol.None{}, err
	}
	renamed := protocol.Console{Label: strings.TrimSpace(request.To), Server: c.Server, Number: c.Number}
	others := slices.DeleteFunc(slices.Clone(p.consoles), func(other *console) bool { return other == c })
	if err := validateConsole(renamed, others, p.run.Model()); err != nil {
		return protocol.None{}, err
	}
	c.Console = renamed
	p.recordTabsAtEnd()
	return protocol.None{}, nil
}

// recordTabsAtEnd keeps the steps that can be redone. Before the end, the next command records the change instead.
func (p *Playground) recordTabsAtEnd() {
	if p.isAtEnd() {
		p.recordTabs()
	}
}

// recordTabs records the close and rename actions that the tabs need. If one is rejected, as when two names were
// swapped at an earlier position, the tab is still correct, and the next command retries.
func (p *Playground) recordTabs() {
	for client := len(p.run.Model().Clients); client < p.run.State().ClientCount(); client++ {
		view := p.run.State().DescribeClient(client)
		i := slices.IndexFunc(p.consoles, func(c *console) bool { return p.getLane(c) == client })
		switch {
		case i < 0 && view.Status != sim.Closed:
			_ = p.run.Do(sim.Action{Kind: sim.CloseConsole, Client: client})
		case i >= 0 && view.Status == sim.Closed:
			p.consoles[i].Number = 0
		case i >= 0 && view.Label != p.consoles[i].Label:
			_ = p.run.Do(sim.Action{Kind: sim.RenameConsole, Client: client, Args: []string{p.consoles[i].Label}})
		}
	}
}

// branchRun discards the later steps and connects every console, before a console action.
func (p *Playground) branchRun() error {
	p.playback = nil
	p.run.Truncate()
	p.updateIndex()
	p.recordTabs()
	for _, c := range p.consoles {
		if c.Number == 0 {
			if err := p.run.Do(sim.Action{Kind: sim.OpenConsole, Server: c.Server - 1, Args: []string{c.Label}}); err != nil {
				return err
			}
			c.Number = p.run.State().ClientCount() - len(p.run.Model().Clients)
		}
	}
	return nil
}

// Reconnect implements protocol.Calls.
func (p *Playground) Reconnect(tab protocol.TabRef) (protocol.None, error) {
	c, err := p.findConsole(tab.Label)
	if err = cmp.Or(err, p.awaitReplay()); err != nil {
		return protocol.None{}, err
	}
	if p.isRunningScript(c) {
		return protocol.None{}, p.newScriptRunningError()
	}
	c.pendingCommands = nil
	if !p.isConnected(c) {
		return protocol.None{}, nil
	}
	if err := p.branchRun(); err != nil {
		return protocol.None{}, err
	}
	p.recordTime()
	return protocol.None{}, p.run.Do(sim.Action{Kind: sim.Reconnect, Client: p.getLane(c)})
}
