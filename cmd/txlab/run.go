package main

import (
	"cmp"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"txlab/engine/client"
	"txlab/engine/explain"
	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

const sliceActionCount = 10_000

func init() { subcommands = append(subcommands, newRunCommand) }

type runFlags struct {
	raceFlags
	schedule     string
	times, trial *uint64
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:     "run [LAB]",
		Short:   message.Format("cli.runShort"),
		Long:    message.Format("race.runHelp"),
		Example: message.Format("race.runExamples"),
		RunE: func(command *cobra.Command, args []string) error {
			r, err := flags.open(command, args)
			if err != nil {
				return err
			}
			defer r.close()
			r.programs.switchToLive(command)
			if command.Flags().Changed("times") {
				return flags.runSample(command, r)
			}
			return flags.runOnce(command, r)
		},
	}
	flags.addTo(command, message.Format("cli.runSeedFlag"))
	command.Flags().StringVar(&flags.schedule, "schedule", "", message.Format("race.scheduleFlag"))
	flags.times = addIntegerFlag(command, "times", 1, 1, math.MaxInt32, message.Format("cli.timesFlag"))
	flags.trial = addIntegerFlag(command, "trial", 0, 0, math.MaxInt32, message.Format("cli.trialFlag"))
	markFlagsExclusive(command, "schedule", "times", "trial")
	return command
}

// runReport is one race, as --json prints it.
type runReport struct {
	Verdict  property.Verdict      `json:"verdict"`
	Seed     uint64                `json:"seed"`
	Checks   []explore.CheckReport `json:"checks"`
	Outcome  string                `json:"outcome"`
	Clients  []clientReport        `json:"clients"`
	Schedule []string              `json:"schedule"`
	Trace    []string              `json:"trace"`
}

type clientReport struct {
	Label      string   `json:"label"`
	Status     string   `json:"status"`
	Result     string   `json:"result,omitempty"`
	Error      string   `json:"error,omitempty"`
	Output     []string `json:"output,omitempty"`
	Commands   int64    `json:"commands"`
	RoundTrips int64    `json:"roundTrips"`
	Bytes      int64    `json:"bytes"`
	Aborts     int64    `json:"aborts"`
}

func (f *runFlags) runOnce(command *cobra.Command, r *race) error {
	actions, err := parseScheduleFlag(r.model, f.schedule)
	if err != nil {
		return err
	}
	run, err := f.play(command, r, actions)
	if r.programs.switchToLive(command) {
		r.model.Close()
		r.model = r.model.CloneForSearch(client.CacheOptions{Interactive: true})
		run, err = f.play(command, r, actions)
	}
	defer run.Close()
	if err = cmp.Or(r.programs.getUsageError(), err); err != nil {
		return err
	}
	report := reportRun(run, *f.seed)
	if failure := r.programs.getFailure(); failure != nil {
		report.Verdict = property.Unknown
		for i, check := range report.Checks {
			report.Checks[i] = explore.CheckReport{Name: check.Name, Verdict: property.Unknown, Message: failure.Error()}
		}
	}
	if out := command.OutOrStdout(); f.json {
		report.Schedule, report.Trace = r.model.FormatActions(run.Actions()), describeSteps(run)
		err = printJSON(out, report)
	} else {
		printLanes(out, run)
		printRun(out, r.model.Lab, report)
	}
	return cmp.Or(err, writeJUnit(f.junitPath, r.name, report.Checks), toExitError(report.Verdict))
}

// play takes the actions, and then finishes the race. A real program may have been fixed since its schedule was saved, so there it
// skips the actions that no longer apply.
func (f *runFlags) play(command *cobra.Command, r *race, actions []sim.Action) (*history.Run, error) {
	run := history.NewRun(r.model)
	if r.hasProcesses() {
		skippedCount := 0
		for _, action := range actions {
			if run.Do(action) != nil {
				skippedCount++
			}
		}
		if skippedCount > 0 && r.programs.getFailure() == nil {
			printFormattedWarning(command, "%s", message.Format("race.actionsSkipped", "count", skippedCount))
		}
	} else if err := run.Play(actions); err != nil {
		return run, err
	}
	scheduler := history.NewScheduler(*f.seed, *f.trial, !command.Flags().Changed("schedule"))
	for !run.RunRandom(scheduler, sliceActionCount) && command.Context().Err() == nil && r.programs.getFailure() == nil {
	}
	return run, nil
}

// parseScheduleFlag reads a schedule or, failing that, the lab's schedule block of that name, or the first one in that file.
func parseScheduleFlag(model *sim.Model, schedule string) ([]sim.Action, error) {
	actions, err := model.ParseSchedule(schedule)
	if err == nil {
		return actions, nil
	}
	var names []string
	for _, block := range model.Lab.BlocksOfKind(lab.Schedule) {
		if block.Name == schedule {
			return model.ParseSchedule(block.Body)
		}
		names = append(names, block.Name)
	}
	if source, readErr := readSource(schedule); readErr == nil {
		saved, _ := lab.Parse(source) // only its schedule matters
		if blocks := saved.BlocksOfKind(lab.Schedule); len(blocks) > 0 {
			return model.ParseSchedule(blocks[0].Body)
		}
		return nil, message.New("race.noScheduleInFile", "path", schedule)
	}
	if closest, ok := lab.FindClosest(schedule, names); ok && closest != "" {
		return nil, message.New("race.scheduleMisspelled", "cause", err, "name", strconv.Quote(closest))
	}
	return nil, err
}

func reportRun(run *history.Run, seed uint64) runReport {
	state := run.State()
	report := runReport{Verdict: property.Holds, Seed: seed, Outcome: state.Summarize()}
	for i, result := range run.Results() {
		check := explore.CheckReport{Name: result.Name, Verdict: result.Verdict, Message: result.Message, Explanation: explain.ExplainViolation(run, i).Sentences}
		if result.Verdict == property.Pending {
			check.Verdict, check.Message = property.Unknown, message.Format("race.notEnded", "count", run.Len())
			if err := run.CheckLimits(); err != nil {
				check.Message = message.Format("race.notEndedAtLimit", "count", run.Len(), "cause", err)
			}
		}
		report.Verdict = property.Combine(report.Verdict, check.Verdict)
		report.Checks = append(report.Checks, check)
	}
	for i := range state.ClientCount() {
		view := state.DescribeClient(i)
		report.Clients = append(report.Clients, clientReport{
			Label: view.Label, Status: view.Status.String(), Result: view.Result, Error: view.Error, Output: view.Output,
			Commands: view.Traffic.Commands, RoundTrips: view.Traffic.RoundTrips, Bytes: view.Traffic.Bytes, Aborts: view.Traffic.Aborts,
		})
	}
	return report
}

func printRun(out io.Writer, l *lab.Lab, report runReport) {
	printLine(out, "")
	for _, c := range report.Clients {
		printMessage(out, 0, message.New("cli.clientSummary", "client", c.Label, "status", strings.TrimSpace(message.Translate("statuses."+c.Status, c.Status)+" "+c.Result+c.Error),
			"roundTrips", c.RoundTrips, "bytes", c.Bytes, "aborts", c.Aborts))
		for _, line := range c.Output {
			printMessage(out, 2, message.New("cli.clientOutput", "line", line))
		}
	}
	printMessage(out, 0, message.New("race.outcomeLine", "outcome", report.Outcome))
	printLine(out, "")
	for _, check := range report.Checks {
		printCheck(out, l, check, true)
	}
	if report.Verdict == property.Holds {
		printLine(out, "")
		printMessage(out, 0, message.New("cli.singleSchedule"))
	}
}
