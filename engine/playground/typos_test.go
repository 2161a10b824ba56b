package playground

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/playground/protocol"
)

func TestSavedWorkWithTyposKeepsItsSteps(t *testing.T) {
	const source = "```lua world\nlocal stalls = 1\ncrashes = 1\n```\n```redis client a\nDECRR n\nPING\n```\n```lua always c\nassert(not oversld)\n```\n"
	saved := protocol.Saved{Format: Format, Seed: 1, Source: source, Actions: []string{"a", "crash:a"}, Position: 2}
	pg := newTestPage(t, "")
	pg.openSaved(saved)
	assert.Len(t, pg.views.Lab.Problems, 3)
	var exported protocol.Saved
	pg.call("export", protocol.ExportRequest{Solutions: true}, &exported)
	assert.Equal(t, []any{source, saved.Actions, 2}, []any{exported.Source, exported.Actions, exported.Position})
	assert.Contains(t, pg.tryCall("startSearch", struct{}{}), "stalls is declared local")
}
