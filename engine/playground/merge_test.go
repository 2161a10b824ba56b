package playground

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
	"txlab/web/lessons"
)

// The fixture has runs by commit 5e7a108, for each lesson whose programs or settings have changed since the first release.
func TestRunsOfTheFirstReleaseReplayInRevisedLessons(t *testing.T) {
	var sources map[string]string
	require.NoError(t, json.Unmarshal(format1Lessons, &sources))
	encoded, err := os.ReadFile("testdata/first-release-runs.json")
	require.NoError(t, err)
	var runs map[string][][]string
	require.NoError(t, json.Unmarshal(encoded, &runs))
	p := newTestPage(t, "").engine
	for name, schedules := range runs {
		lesson, _ := lessons.Find(name)
		for _, actions := range schedules {
			request := protocol.MergeRequest{Lesson: name, Saved: sources[name], Published: lesson.Source, Actions: actions}
			merged, err := p.MergeLab(request)
			require.NoError(t, err)
			assert.True(t, merged.CanReplay, "%s %v", name, actions)

			request.Actions = append(actions, "nobody")
			merged, err = p.MergeLab(request)
			require.NoError(t, err)
			assert.False(t, merged.CanReplay, name)
		}
	}
}
