package playground

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

// Work that was saved in format 1 must open for ever, so this file is never rewritten.
func readFormat1Fixture(t *testing.T) (saved protocol.Saved) {
	encoded, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &saved))
	return saved
}

func TestFormat1OpensAtTheSameStep(t *testing.T) {
	pg := newTestPage(t, "")
	pg.openSaved(readFormat1Fixture(t))
	pg.runUntilIdle()
	assert.Empty(t, pg.views.Notice)
	assert.Nil(t, pg.views.Journal, "work that has only been opened is not written again")
	assert.Equal(t, []int{13, 14}, []int{pg.views.Race.Position, pg.views.Race.Length})
	assert.Equal(t, map[string]string{"stock": `"2"`, "库存": `"a\x00b"`}, pg.getKeys())
	assert.Equal(t, protocol.Crashed, pg.getTab("buyer.2").State)
	assert.Equal(t, "OK", pg.getEntryTexts("till")[1])
}

func TestWorkThatCannotBeReadChangesNothing(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "SET k 1")
	assert.Contains(t, pg.tryCall("open", protocol.Saved{Format: Format + 1}), "format 2")
	assert.Contains(t, pg.tryCall("open", map[string]any{"format": Format, "actions": 7}), "damaged")
	assert.Contains(t, pg.tryCall("open", protocol.Saved{Format: Format, Consoles: []protocol.Console{{Label: "A", Server: 9, Number: 0}}}), "no server 9")
	assert.Equal(t, `"1"`, pg.sendCommands("A", "GET k"))
}

func TestStepsThatNoLongerReplayLeaveTheLabOpen(t *testing.T) {
	pg := newTestPage(t, "")
	pg.openSaved(protocol.Saved{Format: Format, Source: readFlashSale(t), Actions: []string{"buyer.1", "tick", "buyer.2"}, Position: 3})
	assert.Contains(t, pg.views.Notice, "only 1 of its 3 actions")
	assert.Len(t, pg.saved.Actions, 3, "the copy is left as it is")
	pg.applyActions("buyer.3")
	assert.Equal(t, []string{"buyer.1", "buyer.3"}, pg.saved.Actions)
}

func TestALongReplayGoesInSlicesAndAMoveWaitsForIt(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "20000 INCR n")
	pg.runUntilIdle()
	originalClock := pg.engine.now
	pg.engine.now = func() time.Time {
		pg.time = pg.time.Add(time.Millisecond) // about what a batch takes
		return originalClock()
	}
	pg.openSaved(pg.saved)
	require.True(t, pg.views.Race.Replaying)
	assert.Equal(t, "(integer) 20001", pg.sendCommands("B", "INCR n"))
	assert.Len(t, pg.saved.Actions, pg.engine.run.Len())

	pg.openSaved(pg.saved)
	pg.call("reset", protocol.None{})
	assert.Empty(t, pg.saved.Actions)
}

func TestAnExportLeavesSolutionsOutUnlessAsked(t *testing.T) {
	pg := newTestPage(t, readFlashSale(t))
	pg.applyActions("buyer.1")
	var saved protocol.Saved
	pg.call("export", protocol.ExportRequest{}, &saved)
	assert.NotContains(t, saved.Source, "r:watch")
	assert.Equal(t, []string{"buyer.1"}, saved.Actions)

	pg.call("useSolution", protocol.Toggle{On: true})
	pg.applyActions("buyer.1")
	pg.call("export", protocol.ExportRequest{}, &saved)
	assert.Empty(t, saved.Actions)
	assert.Contains(t, pg.views.Notice, "taken by the solution")
	pg.call("export", protocol.ExportRequest{Solutions: true}, &saved)
	assert.Equal(t, pg.saved.Source, saved.Source)
	assert.True(t, saved.Solution)
}
