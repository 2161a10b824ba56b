package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/history/runtest"
)

func FuzzSchedule(f *testing.F) {
	model := runtest.Start(f, "@ lua world\ncrashes = 1\nrestarts = 1\n@ redis client 'a b' copies=2\nBLPOP q 1\n@ redis client c\nPING").Model()
	f.Add("a b.1 tick crash:c restart:1\n# a comment\n'a b.2'")
	f.Add(`"open:1 A" "type:1 SET k 'v w'" "rename:1 B" wait:5 "slice:1 2" reconnect:1 close:1`)
	f.Fuzz(func(t *testing.T, text string) {
		actions, err := model.ParseSchedule(text)
		if err != nil {
			return
		}
		words := model.FormatActions(actions)
		reparsed, err := model.ParseActions(words)
		require.NoError(t, err)
		require.Equal(t, words, model.FormatActions(reparsed))
		run := history.NewRun(model)
		defer run.Close()
		if run.Play(actions) == nil {
			require.LessOrEqual(t, run.Len(), len(actions))
		}
	})
}
