//go:build redis

package explore

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

func TestCounterExamplesReplayOnRedis(t *testing.T) {
	labs := map[string]*lab.Lab{}
	files, err := filepath.Glob("testdata/*.md")
	require.NoError(t, err)
	for _, file := range files {
		labs["sample "+filepath.Base(file)] = loadSample(t, filepath.Base(file))
	}
	for _, lesson := range lessons.All() {
		// A lesson with no solution is a demonstration, and may be too large to search.
		if l := parseMarkdown(t, lesson.Source); len(l.BlocksOfKind(lab.Solution)) > 0 {
			labs["lesson "+lesson.Name] = l
		}
	}
	replayed := 0
	for name, l := range labs {
		// Real time cannot be steered to a millisecond, so late arrivals are left to the tests in ./reality.
		l.Settings.StartWindow = 0
		for _, budget := range []lab.Budget{lab.Crashes, lab.Stalls, lab.Drops, lab.Restarts} {
			l.Settings.Budgets[budget] = 0
		}
		report, err := Check(l, Options{})
		require.NoError(t, err)
		for _, check := range report.Checks {
			if check.Verdict == property.Broken && !slices.ContainsFunc(check.Schedule, hasUncontrollableChoice) {
				replayed++
				t.Run(name+"/"+check.Name, func(t *testing.T) { replayOnRedis(t, playSchedule(t, l, sim.FormatSchedule(check.Schedule))) })
			}
		}
	}
	require.Greater(t, replayed, 28)
}

// hasUncontrollableChoice reports whether an action makes a choice that Redis cannot be told to make.
func hasUncontrollableChoice(word string) bool {
	return strings.Contains(word, "@") && !strings.HasPrefix(word, sim.Evict.String()+":")
}

// The search's counterexamples are above. These are the runs that a lesson offers, and runs of its solution with random faults.
func TestReplicaLessonsReplayOnRedis(t *testing.T) {
	const replicaTopic, lessonCount, trialCount = 17, 8, 6
	replicaLessons := slices.DeleteFunc(slices.Clone(lessons.All()), func(lesson lessons.Lesson) bool { return lesson.Topic != replicaTopic })
	require.Len(t, replicaLessons, lessonCount)
	for _, lesson := range replicaLessons {
		l := parseMarkdown(t, lesson.Source)
		for _, schedule := range l.BlocksOfKind(lab.Schedule) {
			t.Run(lesson.Name+"/"+schedule.Name, func(t *testing.T) { replayOnRedis(t, playSchedule(t, l, schedule.Body)) })
		}
		replayedSchedules := map[string]bool{}
		for trial := range uint64(trialCount) {
			run := newRun(t, l.WithSolutions())
			run.RunRandom(history.NewScheduler(sim.DefaultSeed, trial, true), sim.MaxActions)
			if schedule := strings.Join(run.Model().FormatActions(run.Actions()), " "); !replayedSchedules[schedule] {
				replayedSchedules[schedule] = true
				t.Run(lesson.Name+"/solution/"+schedule, func(t *testing.T) { replayOnRedis(t, run) })
			}
		}
	}
}

func playSchedule(t *testing.T, l *lab.Lab, schedule string) *history.Run {
	run := newRun(t, l)
	actions, err := run.Model().ParseSchedule(schedule)
	require.NoError(t, err)
	require.NoError(t, run.Play(actions))
	return run
}

func newRun(t *testing.T, l *lab.Lab) *history.Run {
	model, err := sim.Compile(l, sim.Options{})
	require.NoError(t, err)
	t.Cleanup(model.Close)
	return history.NewRun(model)
}
