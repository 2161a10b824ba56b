package playground

import (
	"fmt"
	"slices"
	"time"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

// Format is the version of the saved form that this build writes.
const Format = 1

const (
	// replayTimeout is how long a call waits for a replay to end before it is rejected.
	replayTimeout = 3 * time.Second
)

// replay tracks the progress of replaying saved actions.
type replay struct {
	actions       []sim.Action
	replayedCount int
	position      int
}

// Open implements protocol.Calls.
func (p *Playground) Open(saved protocol.Saved) (protocol.None, error) {
	if saved.Format != Format {
		return protocol.None{}, message.New("edit.unsupportedFormat", "format", saved.Format, "supported", Format)
	}
	compiled, err := p.compileLab(labInput{saved.Source, saved.Seed, saved.Solution})
	if err != nil {
		return protocol.None{}, err
	}
	actions, actionsErr := compiled.model.ParseActions(saved.Actions)
	consoles, err := restoreConsoles(saved.Consoles, actions, compiled.model)
	if err != nil {
		compiled.model.Close()
		return protocol.None{}, message.New("edit.damagedWork", "cause", err)
	}
	p.discardJobs()
	p.consoles, p.clock = nil, clock{}
	p.installLab(compiled)
	p.consoles = consoles
	if len(consoles) == 0 && len(saved.Actions) == 0 && len(p.lab.BlocksOfKind(lab.Client)) == 0 {
		p.consoles = []*console{{Console: protocol.Console{Label: "A", Server: 1}}, {Console: protocol.Console{Label: "B", Server: 1}}}
	}
	p.journal = journal{input: p.input, length: len(saved.Actions)}
	if actionsErr != nil {
		p.notice = message.Format("edit.unreadableActions", "cause", actionsErr)
	}
	// A script that was running at the end runs again from its start, without blocking the replay.
	for len(actions) > 0 && saved.Position >= len(actions) && actions[len(actions)-1].Kind == sim.RunScriptSlice {
		actions = actions[:len(actions)-1]
	}
	p.replay = &replay{actions: actions, position: saved.Position}
	p.replayFor(sliceDuration)
	return protocol.None{}, nil
}

// restoreConsoles validates the console tabs of a saved state.
func restoreConsoles(tabs []protocol.Console, actions []sim.Action, model *sim.Model) ([]*console, error) {
	var openActions []sim.Action
	for _, action := range actions {
		if action.Kind == sim.OpenConsole {
			openActions = append(openActions, action)
		}
	}
	var consoles []*console
	for _, tab := range tabs {
		if err := validateConsole(tab, consoles, model); err != nil {
			return nil, err
		}
		isDuplicate := slices.ContainsFunc(consoles, func(c *console) bool { return c.Number == tab.Number })
		if isDuplicate || tab.Number < 1 || tab.Number > len(openActions) || openActions[tab.Number-1].Server != tab.Server-1 {
			tab.Number = 0
		}
		consoles = append(consoles, &console{Console: tab})
	}
	return consoles, nil
}

func (p *Playground) replayFor(timeout time.Duration) {
	for deadline := p.now().Add(timeout); p.replay != nil && p.now().Before(deadline); {
		p.replayBatch()
	}
}

func (p *Playground) replayBatch() (finished bool) {
	r := p.replay
	model := p.run.Model()
	for deadline := model.Meter.Cost + history.SliceCost; r.replayedCount < len(r.actions); {
		if model.Meter.Cost >= deadline {
			return false
		}
		if err := p.replayAction(); err != nil {
			p.notice = message.Format("edit.partialReplay", "replayed", r.replayedCount, "total", len(r.actions), "cause", err)
			break
		}
		if p.isScriptRunning() { // its work is not counted until it ends
			deadline = model.Meter.Cost
		}
	}
	p.replay = nil
	p.updateIndex()
	p.seekToStep(p.index.countStepsBefore(max(r.position, 0)))
	p.journal.markSynchronized(p, r.replayedCount == p.run.Len())
	return true
}

func (p *Playground) replayAction() error {
	r := p.replay
	action := r.actions[r.replayedCount]
	if action.Kind == sim.RunScriptSlice && action.Count > 1 {
		r.actions[r.replayedCount].Count--
		action.Count = 1
		return p.run.Do(action)
	}
	var err error
	if r.replayedCount == len(r.actions)-1 && p.run.State().ValidateAction(action) == nil {
		err = p.run.Play([]sim.Action{action}) // which also checks for deadlock and livelock
	} else {
		err = p.run.Do(action)
	}
	if err == nil {
		r.replayedCount++
	}
	return err
}

// awaitReplay must precede any call that depends on the recorded steps.
func (p *Playground) awaitReplay() error {
	if p.replayFor(replayTimeout); p.replay != nil {
		return message.New("edit.replayInProgress")
	}
	return nil
}

// Export implements protocol.Calls.
func (p *Playground) Export(request protocol.ExportRequest) (protocol.Saved, error) {
	if err := p.awaitReplay(); err != nil {
		return protocol.Saved{}, err
	}
	saved := protocol.Saved{
		Format: Format, Source: p.input.source, Seed: p.input.seed, Solution: p.input.solution,
		Consoles: p.listConsoleTabs(), Actions: p.formatActionsFrom(0), Position: p.run.Position(),
	}
	if !request.Solutions {
		saved.Source = p.lab.WithoutSolutions()
		if saved.Solution {
			saved.Actions, saved.Position = nil, 0
			p.notice = message.Format("edit.solutionStepsOmitted")
		}
		saved.Solution = false
	} else if !request.Variants {
		saved.Source = p.lab.FormatForStudents(true)
	}
	// The first release kept the seed outside the file. If the file cannot take it, saved.Seed still has it.
	if saved.Source != "" && int64(saved.Seed) != p.lab.Settings.Seed {
		exported, _ := lab.Parse([]byte(saved.Source))
		if source, err := exported.SetSetting("seed", fmt.Sprint(saved.Seed)); err == nil {
			saved.Source = source
		}
	}
	return saved, nil
}

func (p *Playground) formatActionsFrom(index int) []string {
	words := make([]string, p.run.Len()-index)
	for i := range words {
		words[i] = p.run.Model().FormatAction(p.run.Step(index + i).Action)
	}
	return words
}

func (p *Playground) listConsoleTabs() []protocol.Console {
	tabs := make([]protocol.Console, len(p.consoles))
	for i, c := range p.consoles {
		tabs[i] = c.Console
	}
	return tabs
}

// journal is what the page's copy of the saved form is known to hold.
type journal struct {
	input            labInput
	consoles         []protocol.Console
	length, position int
	// unchangedCount counts the copy's actions that are still those of the run.
	unchangedCount int
	// needsFullRewrite says that the copy has the same steps split into different actions, so its next change replaces them all.
	needsFullRewrite bool
}

// markSynchronized records that the page's copy is current, so that work that has only been opened is not written again.
func (j *journal) markSynchronized(p *Playground, isAligned bool) {
	*j = journal{p.input, p.listConsoleTabs(), p.run.Len(), p.run.Position(), p.run.Len(), !isAligned}
}

// takeChanges is nil when the copy is current.
func (j *journal) takeChanges(p *Playground) *protocol.Journal {
	consoles := p.listConsoleTabs()
	if p.replay != nil || j.input == p.input && slices.Equal(j.consoles, consoles) &&
		j.unchangedCount == j.length && j.length == p.run.Len() && j.position == p.run.Position() {
		return nil
	}
	if j.needsFullRewrite {
		j.unchangedCount = 0
	}
	changes := &protocol.Journal{
		Seed: p.input.seed, Solution: p.input.solution, Consoles: consoles,
		KeptActionCount: j.unchangedCount, Actions: p.formatActionsFrom(j.unchangedCount), Position: p.run.Position(),
	}
	if j.input.source != p.input.source {
		changes.Source = new(p.input.source)
	}
	j.markSynchronized(p, true)
	return changes
}

// countSafeActions excludes a script that is still running, since it may yet crash the worker.
func (p *Playground) countSafeActions() int {
	safeCount := p.run.Len()
	if script := p.index.findScriptAt(safeCount); script != nil {
		safeCount = script.start
	}
	return safeCount
}
