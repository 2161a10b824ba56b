// Package runtest helps tests to write small labs and play schedules on them.
package runtest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/sim"
)

// ParseLab reads a lab in which "@ INFO" starts a block.
func ParseLab(t testing.TB, source string) *lab.Lab {
	t.Helper()
	var file strings.Builder
	for _, block := range strings.Split(source, "@ ")[1:] {
		file.WriteString("```" + strings.TrimSpace(block) + "\n```\n")
	}
	l, err := lab.Parse([]byte(file.String()))
	require.NoError(t, err, source)
	return l
}

// Fixture is a run that fails its test on an error.
type Fixture struct {
	*history.Run
	t testing.TB
}

// Start compiles a lab as ParseLab reads it.
func Start(t testing.TB, source string) Fixture {
	t.Helper()
	model, err := sim.Compile(ParseLab(t, source), sim.Options{Seed: sim.DefaultSeed})
	require.NoError(t, err)
	run := history.NewRun(model)
	t.Cleanup(model.Close)
	t.Cleanup(run.Close)
	return Fixture{run, t}
}

// TrySchedule plays a schedule from the position.
func (f Fixture) TrySchedule(schedule string) error {
	actions, err := f.Model().ParseSchedule(schedule)
	if err != nil {
		return err
	}
	return f.Play(actions)
}

// PlaySchedule is TrySchedule for a schedule that must be allowed.
func (f Fixture) PlaySchedule(schedule string) Fixture {
	f.t.Helper()
	require.NoError(f.t, f.TrySchedule(schedule))
	return f
}

// RunToEnd takes random fault-free actions.
func (f Fixture) RunToEnd() Fixture {
	f.RunRandom(history.NewScheduler(1, 0, false), sim.MaxActions)
	return f
}

// FormatEnabled lists the enabled actions as a schedule would.
func (f Fixture) FormatEnabled() string {
	return strings.Join(f.Model().FormatActions(f.State().AppendEnabledActions(nil)), " ")
}

// ListResults has each client's result, its error or else its status.
func (f Fixture) ListResults() (results []string) {
	for i := range f.State().ClientCount() {
		view := f.State().DescribeClient(i)
		results = append(results, cmp.Or(view.Result, view.Error, view.Status.String()))
	}
	return results
}

// GetString reads a key on the first server.
func (f Fixture) GetString(key string) string {
	return f.State().Server(0).Query([]string{"GET", key}).Str
}

// ListVerdicts has each check's verdict, with its message.
func (f Fixture) ListVerdicts() (verdicts []string) {
	for _, result := range f.Results() {
		verdicts = append(verdicts, strings.TrimSuffix(string(result.Verdict)+": "+result.Message, ": "))
	}
	return verdicts
}
