package playground

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/property"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// maxConversionSearchCost bounds each search in ruleOutLateArrival, which blocks the worker.
const maxConversionSearchCost = explore.MaxCost / 200

// conversion is a lab that was generated from the consoles, and how its replay differs from what was typed.
type conversion struct {
	source   string
	schedule []string
	// differingSteps are the numbers of the typed steps whose replies differ.
	differingSteps []string
	keysDiffer     bool
}

func (c conversion) countDifferences() int {
	if c.keysDiffer {
		return len(c.differingSteps) + 1
	}
	return len(c.differingSteps)
}

// ConvertConsoles implements protocol.Calls. It keeps the blocks of the open lab, and turns the time between commands into
// sleeps only if a reply or a key depends on it.
func (p *Playground) ConvertConsoles(protocol.None) (protocol.Text, error) {
	if err := p.awaitReplay(); err != nil {
		return protocol.Text{}, err
	}
	p.updateIndex()
	result, err := p.convertConsoles(false)
	if err != nil || result.countDifferences() > 0 {
		timed, timedErr := p.convertConsoles(true)
		if err != nil || timedErr == nil && timed.countDifferences() < result.countDifferences() {
			result, err = timed, timedErr
		}
	}
	if err != nil {
		return protocol.Text{}, err
	}
	if result.source, err = p.ruleOutLateArrival(result.source); err != nil {
		return protocol.Text{}, err
	}
	if steps := result.differingSteps; len(steps) > 0 {
		result.source += "\n" + message.Format("playground.convertedRepliesDiffer", "count", len(steps), "steps", message.JoinAll(truncateList(steps))) + "\n"
	}
	if result.keysDiffer {
		result.source += "\n" + message.Format("playground.convertedKeysDiffer") + "\n"
	}
	// A lab that has no check of its own gets the built-in one.
	if parsed, _ := lab.Parse([]byte(result.source)); len(parsed.BlocksOfKind(lab.Check, lab.Always)) == 0 {
		if result.source, err = parsed.SetSetting(lab.Serializable, "true"); err != nil {
			return protocol.Text{}, err
		}
	}
	source, err := addBlock(result.source, lab.Block{Language: lab.Text, Kind: lab.Schedule, Body: sim.FormatSchedule(result.schedule)})
	return protocol.Text{Text: source}, err
}

// ruleOutLateArrival sets start_window = 0 in a lab that is broken only because a client may start after a key has expired.
// The consoles' own delays are in the programs, as sleeps.
func (p *Playground) ruleOutLateArrival(source string) (string, error) {
	parsed, _ := lab.Parse([]byte(source))
	isBroken := func(startWindow int64) bool {
		limited := *p.input.selectRunnable(parsed)
		limited.Settings.StartWindow = startWindow
		report, _ := explore.Check(&limited, explore.Options{Seed: uint64(p.input.seed), MaxCost: maxConversionSearchCost, MaxMemory: p.MemoryCap / 2})
		return report.Verdict == property.Broken
	}
	if parsed.Settings.StartWindow != lab.Unlimited || !isBroken(lab.Unlimited) || isBroken(0) {
		return source, nil
	}
	source, err := parsed.SetSetting("start_window", "0")
	return source + "\n" + message.Format("playground.convertedStartWindow") + "\n", err
}

func addBlock(source string, block lab.Block) (string, error) {
	parsed, _ := lab.Parse([]byte(source)) // build reports its errors
	return parsed.AddBlock(block)
}

func (p *Playground) convertConsoles(keepsTime bool) (conversion, error) {
	recording, err := p.recordConsoles(keepsTime)
	if err != nil {
		return conversion{}, err
	}
	source := cmp.Or(strings.TrimSpace(p.input.source), message.Format("playground.convertedHandout")) + "\n"
	for _, client := range recording.clients {
		if len(client.commands) == 0 {
			continue
		}
		if source, err = addBlock(source, client.formatBlock(p.run.Model().Lab.Settings.Servers)); err != nil {
			return conversion{}, message.New("playground.consoleNotConvertible", "label", client.name, "cause", err)
		}
	}
	return p.replayRecording(source, recording)
}

// replayRecording derives the schedule by running the generated lab, and compares each reply with the typed one.
func (p *Playground) replayRecording(source string, recording *recording) (conversion, error) {
	compiled, err := p.compileLab(labInput{source, p.input.seed, p.input.solution})
	if err != nil {
		return conversion{}, err
	}
	defer compiled.model.Close()
	if len(compiled.problems) > 0 {
		return conversion{}, message.New("playground.labHasError", "cause", compiled.problems[0])
	}
	run, result := history.NewRun(compiled.model), conversion{source: source}
	defer run.Close()
	advanceTo := func(timeMs int64) (err error) {
		for err == nil && run.State().Now() < timeMs {
			err = run.Do(sim.Action{Kind: sim.Tick})
		}
		return err
	}
	// An action that the new lab does not allow is left out. If that matters, a reply or a key differs.
	applyNodeActions := func(commandCount int) {
		for _, action := range recording.nodeActions[commandCount] {
			_ = advanceTo(action.timeMs)
			_ = run.Do(action.Action)
		}
	}
	for i, command := range recording.commands {
		applyNodeActions(i)
		action, err := compiled.model.ParseAction(command.client.name)
		if err = cmp.Or(err, advanceTo(command.sentAtMs)); err == nil {
			err = run.Do(action)
		}
		if err != nil {
			return conversion{}, message.New("playground.stepNotConvertible", "step", command.stepNumber, "cause", err)
		}
		if typed := command.typed; typed != nil && !haveSameReply(typed, run.Step(run.Len()-1)) {
			result.differingSteps = append(result.differingSteps, strconv.Itoa(typed.Number))
		}
	}
	applyNodeActions(len(recording.commands))
	result.keysDiffer = advanceTo(recording.endMs) != nil
	for i := range compiled.model.Lab.Settings.NodeCount() {
		result.keysDiffer = result.keysDiffer || !bytes.Equal(run.State().Server(i).AppendOutcome(nil), p.run.State().Server(i).AppendOutcome(nil))
	}
	result.schedule = compiled.model.FormatActions(run.Actions())
	return result, nil
}

// haveSameReply also compares which blocked clients each step served.
func haveSameReply(typed, replayed *sim.Step) bool {
	formatReplies := func(step *sim.Step) []string {
		replies := []string{resp.FormatUpTo(step.Reply, maxEntryBytes)}
		for _, event := range step.Events {
			if event.Kind == sim.Served {
				replies = append(replies, resp.FormatUpTo(event.Value, maxEntryBytes))
			}
		}
		return replies
	}
	return typed.ScriptRunning || typed.Replied == replayed.Replied && slices.Equal(formatReplies(typed), formatReplies(replayed))
}
