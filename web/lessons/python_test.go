//go:build !js

package lessons_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/cmd/txlab/pyodide"
	"txlab/engine/explore"
	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/python"
	"txlab/engine/sim"
)

func init() { python.SendRequest = pyodide.SendRequest }

func listVerdicts(t *testing.T, l *lab.Lab) map[string]property.Verdict {
	t.Helper()
	report, err := explore.Check(l, explore.Options{Seed: sim.DefaultSeed, MaxCost: 5 * maxSearchCost})
	require.NoError(t, err)
	assert.Empty(t, report.Limit)
	verdicts := map[string]property.Verdict{}
	for _, check := range report.Checks {
		verdicts[check.Name] = check.Verdict
	}
	return verdicts
}

func TestExercisesHaveTheSameVerdictsInPython(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		switched := parseLab(t, l.SwitchLanguage(lab.Python))
		language, _ := switched.GetLanguages()
		require.Equal(t, lab.Python, language, "the exercise needs a python alternative")
		assert.Equal(t, l.Source, switched.SwitchLanguage(lab.Lua))
		for _, version := range []*lab.Lab{switched, switched.WithSolutions()} {
			assert.False(t, slices.ContainsFunc(version.Blocks, func(b lab.Block) bool { return isEditableClient(b) && b.Language != lab.Python }))
		}
		assert.Equal(t, listVerdicts(t, l), listVerdicts(t, switched), "as given")
		assert.Equal(t, listVerdicts(t, l.WithSolutions()), listVerdicts(t, switched.WithSolutions()), "solved")

		for _, schedule := range switched.BlocksOfKind(lab.Schedule) {
			run := startRun(t, switched)
			actions, err := run.Model().ParseSchedule(schedule.Body)
			require.NoError(t, err)
			require.NoError(t, run.Play(actions), schedule.Name)
			assert.True(t, isBroken(run), schedule.Name)
		}

		solved := gradePrograms(t, newGrader(t, l), switched.WithSolutions())
		assert.Equal(t, []any{grade.Passed, solved.MaxScore}, []any{solved.Status, solved.Score}, solved.SummarizeForTeacher())
	})
}
