package main

import (
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"txlab/engine/client"
	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// maxSerialSteps bounds a serial run, in which a client may wait for ever.
const maxSerialSteps = 1000

// saveCounterexample writes the lab with a schedule block for each broken check, and Lua clients that do as the real programs did.
func (r *race) saveCounterexample(command *cobra.Command, path string, seed uint64, report explore.Report) error {
	if isSameFile(path, r.name) {
		return message.New("race.saveOverLab", "path", path)
	}
	broken := slices.DeleteFunc(slices.Clone(report.Checks), func(c explore.CheckReport) bool { return c.Verdict != property.Broken })
	var finalStates []*sim.State
	for _, check := range broken {
		run, err := r.replaySchedule(check.Schedule)
		if err != nil {
			return err
		}
		finalStates = append(finalStates, run.State())
	}
	if r.model.Lab.Settings.Serializable {
		finalStates = append(finalStates, runSerially(r.model, false), runSerially(r.model, true))
	}
	saved, err := r.buildRecordedLab(finalStates, broken, seed)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(saved.Source), 0o666); err != nil {
		return err
	}
	if !isReproduced(saved, seed, broken[0]) {
		printFormattedWarning(command, "%s", message.Format("race.recordingDiffers", "path", path))
	}
	printMessage(command.ErrOrStderr(), 0, message.New("race.counterexampleSaved", "path", path))
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// runSerially runs each client to its end in turn, so that the recording has outcomes to compare with.
func runSerially(model *sim.Model, isReversed bool) *sim.State {
	state := model.InitialState()
	for position := range model.Clients {
		index := position
		if isReversed {
			index = len(model.Clients) - 1 - position
		}
		for step := 0; step < maxSerialSteps && !state.Status(index).HasEnded(); step++ {
			actions := state.AppendEnabledActions(nil)
			next := slices.IndexFunc(actions, func(a sim.Action) bool { return a.Kind == sim.Send && a.Client == index || a.Kind == sim.Tick })
			if next < 0 {
				return state
			}
			state.Apply(&actions[next])
		}
	}
	return state
}

func (r *race) buildRecordedLab(finalStates []*sim.State, broken []explore.CheckReport, seed uint64) (*lab.Lab, error) {
	original := r.model.Lab
	saved, err := lab.Parse([]byte(message.Format("race.recordingHandout", "check", broken[0].Name) + "\n"))
	var blocks []lab.Block
	for _, check := range broken {
		blocks = append(blocks, lab.Block{Language: lab.Text, Kind: lab.Schedule, Name: check.Name, Body: sim.FormatSchedule(check.Schedule)})
	}
	for _, block := range original.BlocksOfKind(lab.World, lab.Setup, lab.Script, lab.Client, lab.Check, lab.Always, lab.Rule) {
		if block.Kind == lab.Client && r.programs.learners[block.Name] != nil {
			recording := client.NewRecording(client.NewLibrary(original))
			for _, state := range finalStates {
				for i, c := range r.model.Clients {
					if c.Block.Name == block.Name {
						recording.Add(c.CopyNumber, state.ClientState(i))
					}
				}
			}
			block.Language, block.Body = lab.Lua, recording.FormatLua()
		}
		blocks = append(blocks, block)
	}
	for i := 0; err == nil && i < len(blocks); i++ {
		var source string
		source, err = saved.AddBlock(blocks[i])
		saved, _ = lab.Parse([]byte(source)) // a check may come before the client that it names
	}
	if err == nil && seed != uint64(saved.Settings.Seed) {
		return reparse(saved.SetSetting("seed", strconv.FormatUint(seed, 10)))
	}
	return reparse(saved.Source, err)
}

func isReproduced(saved *lab.Lab, seed uint64, check explore.CheckReport) bool {
	model, err := sim.Compile(saved, sim.Options{Seed: seed})
	if err != nil {
		return false
	}
	defer model.Close()
	run, err := (&race{model: model}).replaySchedule(check.Schedule)
	return err == nil && slices.ContainsFunc(run.Results(), func(result history.CheckResult) bool {
		return result.Name == check.Name && result.Verdict == property.Broken
	})
}
