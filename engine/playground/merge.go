package playground

import (
	_ "embed" // for format1Lessons
	"encoding/json"
	"errors"
	"slices"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

// format1Lessons maps each lesson of the first release to its blocks. That release saved work without its merge base.
//
//go:embed format1_lessons.json
var format1Lessons []byte

// MergeLab implements protocol.Calls. Errors in any of the labs are ignored here, and shown when the result is opened.
func (p *Playground) MergeLab(request protocol.MergeRequest) (protocol.MergeResponse, error) {
	parseLab := func(source string) *lab.Lab {
		parsed, _ := lab.Parse([]byte(source))
		return parsed
	}
	if request.Base == "" {
		var lessons map[string]string
		if err := json.Unmarshal(format1Lessons, &lessons); err != nil {
			return protocol.MergeResponse{}, err
		}
		request.Base = lessons[request.Lesson]
	}
	var base *lab.Lab
	if request.Base != "" {
		base = parseLab(request.Base)
	}
	saved, published := parseLab(request.Saved), parseLab(request.Published)
	result := lab.Merge(base, saved, published)
	merged := parseLab(result.Source)
	blocksEqual := func(a, b *lab.Lab, kinds ...lab.Kind) bool {
		return slices.EqualFunc(a.BlocksOfKind(kinds...), b.BlocksOfKind(kinds...), lab.Block.Equal)
	}
	inputs := labInput{solution: request.Solution}
	before, after := inputs.selectRunnable(saved), inputs.selectRunnable(merged)
	canReplay := saved.Settings == merged.Settings && blocksEqual(before, after, lab.Setup, lab.Client, lab.Script)
	// A revised built-in lesson tells the same story, so a run that sends the same commands still means the same.
	if !canReplay && request.Lesson != "" {
		commands, err := listCommandNames(before, request.Actions)
		mergedCommands, mergedErr := listCommandNames(after, request.Actions)
		canReplay = err == nil && mergedErr == nil && slices.Equal(commands, mergedCommands)
	}
	return protocol.MergeResponse{
		Source: result.Source, Conflicts: result.Conflicts, CanReplay: canReplay,
		NeedsRecheck: saved.ComputeExerciseHash() != merged.ComputeExerciseHash() && !blocksEqual(merged, published.InLanguageOf(merged), lab.Client, lab.Script),
	}, nil
}

// maxComparisonCost bounds the replay in listCommandNames, which blocks the worker.
const maxComparisonCost = 100 * history.SliceCost

// listCommandNames replays the actions, and returns the name of each command that they send.
func listCommandNames(l *lab.Lab, words []string) (names []string, _ error) {
	model, err := sim.Compile(l, sim.Options{Seed: uint64(l.Settings.Seed), MaxMemory: MaxDataBytes})
	if err != nil {
		return nil, err
	}
	defer model.Close()
	actions, err := model.ParseActions(words)
	run := history.NewRun(model)
	defer run.Close()
	for i, action := range actions {
		if action.Kind == sim.RunScriptSlice || model.Meter.Cost > maxComparisonCost {
			return nil, errors.ErrUnsupported
		}
		if err := run.Do(action); err != nil {
			return nil, err
		}
		if args := run.Step(i).Args; action.Kind.Has(sim.SendsCommand) {
			names = append(names, args[0])
		}
	}
	return names, err
}
