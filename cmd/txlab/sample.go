package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

const barWidth = 30

// sampleReport is many races, as --json prints them.
type sampleReport struct {
	Verdict  property.Verdict `json:"verdict"`
	Seed     uint64           `json:"seed"`
	Times    int              `json:"times"`
	Outcomes []history.Bucket `json:"outcomes"`
}

func (f *runFlags) runSample(command *cobra.Command, r *race) error {
	sampler := f.sample(command, r)
	for !r.programs.verify() || r.programs.switchToLive(command) {
		sampler = f.sample(command, r)
	}
	if failure := r.programs.getFailure(); failure != nil {
		if r.programs.getUsageError() != nil {
			return failure
		}
		printLine(command.ErrOrStderr(), "txlab: %s", failure)
		sampler = history.NewSampler(r.model, *f.seed, 0) // the trials in which a program failed seem to be deadlocks
	}
	report := sampleReport{Verdict: property.Holds, Seed: *f.seed, Times: sampler.CompletedCount(), Outcomes: sampler.Buckets()}
	if report.Times < int(*f.times) {
		report.Verdict = property.Unknown
	}
	for _, bucket := range report.Outcomes {
		report.Verdict = property.Combine(report.Verdict, getBucketVerdict(bucket))
	}
	var err error
	if f.json {
		err = printJSON(command.OutOrStdout(), report)
	} else {
		printHistogram(command.OutOrStdout(), r.model.Lab, report)
	}
	return cmp.Or(err, writeJUnit(f.junitPath, r.name, listSampledChecks(r.model, report, int(*f.times))), toExitError(report.Verdict))
}

// sample gives a closed sampler.
func (f *runFlags) sample(command *cobra.Command, r *race) *history.Sampler {
	sampler, progressLine := history.NewSampler(r.model, *f.seed, int(*f.times)), newProgressLine(command)
	defer sampler.Close()
	defer progressLine.clear()
	sampler.IsLive = r.programs.isLive()
	r.programs.onActivity = func() {
		progressLine.update(func() string {
			return message.Format("race.sampleProgress", "count", sampler.CompletedCount(), "total", *f.times)
		})
	}
	for !sampler.Advance(sliceActionCount) && command.Context().Err() == nil && r.programs.getFailure() == nil {
	}
	return sampler
}

// listSampledChecks gives each check its worst verdict in any trial.
func listSampledChecks(model *sim.Model, report sampleReport, trialCount int) (checks []explore.CheckReport) {
	for _, check := range model.Checks {
		result := explore.CheckReport{Name: check.Name, Verdict: property.Holds}
		if report.Times < trialCount {
			result.Verdict = property.Unknown
		}
		for _, bucket := range report.Outcomes {
			if slices.Contains(bucket.Broken, check.Name) {
				result.Verdict, result.Message = property.Broken, bucket.Summary
			} else if slices.Contains(bucket.Unknown, check.Name) {
				result.Verdict = property.Combine(result.Verdict, property.Unknown)
			}
		}
		checks = append(checks, result)
	}
	return checks
}

func printHistogram(out io.Writer, l *lab.Lab, report sampleReport) {
	counts := map[property.Verdict]int{}
	for i, bucket := range report.Outcomes {
		counts[getBucketVerdict(bucket)] += bucket.Count
		if i < maxPrintedOutcomes {
			length := (bucket.Count*barWidth + report.Times - 1) / report.Times
			printLine(out, "%7d %-*s %s%s%s  (--trial %d)", bucket.Count, barWidth, strings.Repeat("█", length), bucket.Summary,
				formatCheckList(l, "race.brokenChecks", bucket.Broken), formatCheckList(l, "race.unknownChecks", bucket.Unknown), bucket.Trial)
		}
	}
	printOmittedOutcomes(out, len(report.Outcomes))
	printLine(out, "")
	if counts[report.Verdict] == 0 {
		printMessage(out, 0, message.New("race.samplingInterrupted", "verdict", report.Verdict, "count", report.Times, "seed", report.Seed))
		return
	}
	printMessage(out, 0, message.New("race.samplingComplete", "verdict", report.Verdict, "count", counts[report.Verdict], "total", report.Times, "seed", report.Seed))
}

func getBucketVerdict(bucket history.Bucket) property.Verdict {
	switch {
	case len(bucket.Broken) > 0:
		return property.Broken
	case len(bucket.Unknown) > 0:
		return property.Unknown
	default:
		return property.Holds
	}
}
