package playground

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

// openConvertedLab converts the consoles, plays the lab's schedule, and checks that it reproduces the keys.
func openConvertedLab(t *testing.T, consoles *testPage) *testPage {
	t.Helper()
	var converted protocol.Text
	consoles.call("convertConsoles", protocol.None{}, &converted)
	pg := newTestPage(t, converted.Text)
	require.Empty(t, pg.views.Lab.Problems)
	assert.NotContains(t, converted.Text, "schedule below")
	blocks := pg.views.Lab.Blocks
	pg.call("loadSchedule", protocol.ScheduleRequest{Schedule: blocks[len(blocks)-1].Body})
	assert.True(t, pg.views.Race.Ended, converted.Text)
	assert.Equal(t, consoles.getKeys(), pg.getKeys())
	return pg
}

func TestConversionKeepsAbortedAndCommittedOutcomesApart(t *testing.T) {
	consoles := newTestPage(t, "")
	consoles.sendCommands("A", "WATCH k\nMULTI\nSET k 1")
	consoles.advanceTime(time.Second)
	consoles.sendCommands("B", "WATCH k\nMULTI\nSET k 1\nEXEC")
	consoles.sendCommands("A", "EXEC\nGET k")
	pg := openConvertedLab(t, consoles)
	assert.NotContains(t, pg.views.Lab.Source, "sleep")
	assert.Equal(t, `"aborted"`, pg.getTab("A").Detail.Program.Result)
	pg.call("startSearch", protocol.None{})
	pg.runUntilIdle()
	assert.Equal(t, 3, pg.views.Search.OutcomeCount)
}

func TestConversionKeepsAnInterruptedWait(t *testing.T) {
	for _, command := range []string{"BLPOP q 0", "BLMPOP 0 1 q LEFT", "XREAD BLOCK 0 STREAMS s $", "SUBSCRIBE news"} {
		for _, method := range []string{"reconnect", "closeConsole"} {
			consoles := newTestPage(t, "")
			consoles.sendCommands("A", command)
			consoles.sendCommands("B", "PUBLISH news 1")
			consoles.call(method, protocol.TabRef{Label: "A"})
			consoles.sendCommands("B", "RPUSH q 1\nPUBLISH news 2")
			pg := openConvertedLab(t, consoles)
			pg.call("startSearch", protocol.None{})
			pg.runUntilIdle()
			assert.Equal(t, protocol.Holds, pg.views.Search.Verdict, command)
		}
	}
}

func TestConversionKeepsAReconnectAndASubscriber(t *testing.T) {
	consoles := newTestPage(t, "")
	consoles.sendCommands("B", "SUBSCRIBE news")
	consoles.sendCommands("A", "MULTI\nSET a 1")
	consoles.call("reconnect", protocol.TabRef{Label: "A"})
	consoles.sendCommands("A", "SET b 1\nPUBLISH news 1")
	assert.Equal(t, map[string]string{"b": `"1"`}, openConvertedLab(t, consoles).getKeys())
}

func TestConversionKeepsExpiriesAndTimeouts(t *testing.T) {
	consoles := newTestPage(t, "")
	consoles.sendCommands("A", "SET lock a PX 500\nWATCH lock\nMULTI\nSET done a")
	consoles.sendCommands("B", "BLPOP q 0.2")
	consoles.advanceTime(time.Second)
	consoles.sendCommands("B", "SET lock b NX\nSET last 1 PX 100")
	consoles.sendCommands("A", "EXEC")
	consoles.advanceTime(time.Second)
	assert.Equal(t, map[string]string{"lock": `"b"`}, openConvertedLab(t, consoles).getKeys())
}

func TestConversionReportsWhatItCannotReproduce(t *testing.T) {
	consoles := newTestPage(t, "")
	consoles.sendCommands("B", "INFO clients")
	var converted protocol.Text
	consoles.call("convertConsoles", protocol.None{}, &converted)
	assert.Contains(t, converted.Text, "typed at step 1 gets another reply")

	consoles.sendCommands("A", `EVAL "while true do end" 0`)
	assert.Contains(t, consoles.tryCall("convertConsoles", protocol.None{}), "blocking the server at step 2")
}

func TestAConsoleOnAnotherServerBecomesALuaClient(t *testing.T) {
	consoles := newTestPage(t, "```lua world\nservers = 2\n```\n")
	consoles.call("addConsole", protocol.AddConsoleRequest{Label: "remote", Server: 2})
	consoles.sendCommands("remote", `SET "键\"" "\x001\xff"`)
	pg := openConvertedLab(t, consoles)
	assert.Equal(t, 2, pg.views.Keys.Keys[0].Server)
	assert.Contains(t, pg.views.Lab.Source, "键")
}
