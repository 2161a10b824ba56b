package main

import (
	"errors"
	"io"
	"math"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"txlab/engine/explore"
	"txlab/engine/grade"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

const searchSliceCost = 100_000

func init() { subcommands = append(subcommands, newCheckCommand) }

type checkFlags struct {
	raceFlags
	megabytes, effort *uint64
	savePath          string
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:     "check [LAB]",
		Short:   message.Format("race.checkSummary"),
		Long:    message.Format("race.checkHelp"),
		Example: message.Format("race.checkExamples"),
		RunE:    flags.runCheck,
	}
	flags.addTo(command, message.Format("cli.seedFlag"))
	command.Flags().StringVar(&flags.savePath, "save", "", message.Format("race.saveFlag"))
	flags.megabytes = addIntegerFlag(command, "memory", explore.MaxMemory>>20, 1, math.MaxUint16, message.Format("cli.memoryFlag"))
	flags.effort = addEffortFlag(command)
	return command
}

func (f *checkFlags) runCheck(command *cobra.Command, args []string) error {
	r, err := f.open(command, args)
	if err != nil {
		return err
	}
	defer r.close()
	options := explore.Options{
		Seed: *f.seed, MaxMemory: int64(*f.megabytes) << 20, MaxCost: int64(*f.effort) * explore.MaxCost, Programs: r.programs.getPrograms(),
	}
	for _, learner := range r.programs.learners {
		learner.MaxRuns *= int(*f.effort)
	}
	defer setHeapLimit(max(options.MaxMemory, explore.MaxMemory))()
	if grade.IsExercise(f.key) && f.submission == "" && !f.json && !r.hasProcesses() {
		printWeakCheckWarnings(command, r.name, f.key, *f.seed)
	}
	report, err := r.search(command, options)
	if err != nil {
		return err
	}
	counterexample := r.replayCounterexamples(&report)
	out := command.OutOrStdout()
	if f.json {
		err = printJSON(out, report)
	} else {
		printReport(out, r.model.Lab, report, counterexample)
	}
	if counterexample != nil && f.savePath != "" {
		err = errors.Join(err, r.saveCounterexample(command, f.savePath, *f.seed, report))
	}
	if err = errors.Join(err, writeJUnit(f.junitPath, r.name, report.Checks)); err != nil {
		return err
	}
	return toExitError(report.Verdict)
}

// setHeapLimit has the garbage collector keep the whole program to about so many bytes, until restore is called.
func setHeapLimit(bytes int64) (restore func()) {
	before := debug.SetMemoryLimit(bytes / 8 * 7)
	return func() { debug.SetMemoryLimit(before) }
}

// search runs until the search is over or interrupted, and starts again if it rested on a wrong guess about a program's loop.
func (r *race) search(command *cobra.Command, options explore.Options) (explore.Report, error) {
	progressLine := newProgressLine(command)
	defer progressLine.clear()
	var progress explore.Progress
	r.programs.onActivity = func() {
		progressLine.update(func() string {
			id := "cli.searchProgress"
			if r.hasProcesses() {
				id = "race.searchProgressWithRuns"
			}
			return message.Format(id, "states", progress.States, "depth", progress.Depth, "broken", progress.Broken, "runs", r.programs.countRuns())
		})
	}
	sliceCost := int64(searchSliceCost)
	if r.hasProcesses() {
		sliceCost = 1 // a run of a process costs no units, and much time
	}
	for {
		search, err := explore.New(r.model.Lab, options)
		if err != nil {
			return explore.Report{}, err
		}
		for !search.Advance(sliceCost) && command.Context().Err() == nil && r.programs.getFailure() == nil {
			progress = search.Progress()
			r.programs.onActivity()
		}
		report := search.Report()
		search.Close()
		if r.programs.verify() {
			return r.applyProgramFailure(report), r.programs.getUsageError()
		}
	}
}

// applyProgramFailure withdraws every verdict that a program's failure puts in doubt.
func (r *race) applyProgramFailure(report explore.Report) explore.Report {
	report.Scope = r.programs.extendScope(report.Scope)
	return report.WithFailure(r.programs.getFailure())
}

func (r *race) replaySchedule(words []string) (*history.Run, error) {
	actions, err := r.model.ParseActions(words)
	if err != nil {
		return nil, err
	}
	run := history.NewRun(r.model)
	return run, run.Play(actions)
}

// replayCounterexamples adds their steps to the report, and gives the run of the first.
func (r *race) replayCounterexamples(report *explore.Report) (first *history.Run) {
	for i, check := range slices.Backward(report.Checks) {
		if check.Verdict != property.Broken {
			continue
		}
		if run, err := r.replaySchedule(check.Schedule); err == nil {
			if first = run; r.hasProcesses() {
				report.Checks[i].Trace, report.Checks[i].ErrorOutput = describeSteps(run), listErrorOutput(run, check.Kind)
			}
		}
	}
	return first
}

func printReport(out io.Writer, l *lab.Lab, report explore.Report, counterexample *history.Run) {
	for _, check := range report.Checks {
		printCheck(out, l, check, check.Message != report.Limit)
		if check.Verdict == property.Broken && len(check.Schedule) > 0 {
			printLine(out, "%-8s %s", "", message.Format("race.scheduleLine", "count", len(check.Schedule), "schedule", sim.FormatSchedule(check.Schedule)))
		}
	}
	// A lab can be stepped in the page, and a real program cannot.
	if slices.ContainsFunc(report.Checks, func(check explore.CheckReport) bool { return check.Trace != nil }) {
		printLine(out, "")
		printLanes(out, counterexample)
	}
	if len(report.Outcomes) > 0 {
		printLine(out, "")
		printMessage(out, 0, message.New("cli.outcomeCount", "count", len(report.Outcomes)))
	}
	for i, outcome := range report.Outcomes[:min(len(report.Outcomes), maxPrintedOutcomes)] {
		printLine(out, "%4d. %s%s", i+1, outcome.Summary, formatCheckList(l, "race.brokenChecks", outcome.Broken))
		if len(outcome.Schedule) > 0 {
			printLine(out, "      %s", sim.FormatSchedule(outcome.Schedule))
		}
	}
	printOmittedOutcomes(out, len(report.Outcomes))
	printLine(out, "")
	if report.Limit == "" {
		printMessage(out, 0, message.New("cli.searchComplete", "verdict", report.Verdict, "scope", report.Scope, "count", report.States))
	} else {
		printMessage(out, 0, message.New("cli.searchIncomplete", "verdict", report.Verdict, "scope", report.Scope, "limit", report.Limit))
	}
}
