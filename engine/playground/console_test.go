package playground

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

func runAbortedTransaction(t *testing.T) *testPage {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "SET stock 1\nWATCH stock\nGET stock")
	pg.sendCommands("B", "DECR stock")
	pg.sendCommands("A", "MULTI\nSET stock 0\nEXEC")
	return pg
}

func TestAnAbortedExecNamesTheConflictingWrite(t *testing.T) {
	pg := runAbortedTransaction(t)
	assert.Equal(t, []string{"EXEC", "(nil)", "A's EXEC was aborted: B changed stock at step 4"}, pg.getEntryTexts("A")[10:])
	assert.Equal(t, 4, pg.getLastEntry("A").CauseStep)
	assert.Equal(t, []protocol.Arrow{{From: 4, FromLane: 1, To: 7, ToLane: 0, Key: "stock"}}, pg.views.Timeline.Arrows)
	assert.Equal(t, []protocol.Span{{Kind: protocol.WatchSpan, Lane: 0, From: 2, To: 7, Open: false}, {Kind: protocol.MultiSpan, Lane: 0, From: 5, To: 7, Open: false}}, pg.views.Timeline.Spans)

	pg.call("back", protocol.None{})
	a := pg.getTab("A")
	assert.True(t, a.Dirty)
	assert.Equal(t, "txlab(TX)>", a.Detail.Prompt)
	assert.Equal(t, []protocol.WatchView{{Key: "stock", Dirty: true, Cause: "B changed stock at step 4"}}, a.Detail.Connections[0].Watches)
	assert.Equal(t, []string{"SET stock 0"}, a.Detail.Connections[0].Queue)
	assert.Equal(t, []protocol.Watcher{{Label: "A", Lane: 0, Dirty: true}}, pg.views.Keys.Keys[0].Watchers)
}

func TestTypingAfterAnUndoDiscardsTheLaterSteps(t *testing.T) {
	pg := runAbortedTransaction(t)
	pg.call("seek", protocol.StepRef{Step: 3})
	assert.Equal(t, 7, pg.views.Race.Length)
	assert.Equal(t, "1) OK", pg.sendCommands("A", "MULTI\nSET stock 5\nEXEC"))
	assert.Equal(t, 6, pg.views.Race.Length)
	assert.Empty(t, pg.views.Timeline.Arrows)
	assert.Empty(t, pg.getEntryTexts("B"))
}

func TestRepliesAreFormattedForTheirProtocol(t *testing.T) {
	pg := newTestPage(t, "")
	assert.Equal(t, "1) \"库存\"\n2) \"\\xff\"", pg.sendCommands("A", "HSET h 库存 \"\\xff\"\nHGETALL h"))
	assert.Equal(t, `1# "库存" => "\xff"`, pg.sendCommands("B", "HELLO 3\nHGETALL h"))
	assert.Contains(t, pg.sendCommands("A", "INFO clients"), "\nconnected_clients:2\n")
	assert.Equal(t, "(integer) 9223372036854775807", pg.sendCommands("A", "INCRBY n 9223372036854775807"))
	pg.sendCommands("A", "SELECT 3\nPING")
	assert.Equal(t, "txlab[3]>", pg.getTab("A").Detail.Entries[len(pg.getEntryTexts("A"))-2].Prompt)
}

func TestABadQuoteOnAnyLineSendsNothing(t *testing.T) {
	pg := newTestPage(t, "")
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "A", Text: "SET a 1\nSET b \"2"}), "line 2: ")
	assert.Empty(t, pg.getKeys())
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "A", Text: strings.Repeat("x", MaxTypedBytes+1)}), "At most 16 MB")
}

func TestALongPasteContinuesInSlices(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "# a comment\r\n3000 INCR n\r\n\r\nGET n\r\n")
	assert.Less(t, pg.views.Race.Length, 3001)
	pg.runUntilIdle()
	assert.Equal(t, `"3000"`, pg.getLastEntry("A").Text)
	assert.Equal(t, 6002-60, pg.getTab("A").Detail.EarlierCount)
}

func TestABlockedConsoleWaitsAndCanBeInterrupted(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "BLPOP q 0\nECHO after")
	assert.Equal(t, "waiting in BLPOP, 1 line still to send", pg.getTab("A").Status)
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "A", Text: "PING"}), "still waiting")
	pg.sendCommands("B", "RPUSH q job")
	assert.Equal(t, []string{"BLPOP q 0", "1) \"q\"\n2) \"job\"", "ECHO after", `"after"`}, pg.getEntryTexts("A"))

	pg.sendCommands("A", "SUBSCRIBE news")
	pg.sendCommands("B", "PUBLISH news hello")
	assert.Equal(t, protocol.Subscribed, pg.getTab("A").State)
	assert.Equal(t, protocol.MessageEntry, pg.getLastEntry("A").Kind)
	pg.call("reconnect", protocol.TabRef{Label: "A"})
	assert.Equal(t, "(nil)", pg.sendCommands("A", "GET k"))
}

func TestALongReplyIsTruncatedAndPaged(t *testing.T) {
	pg := newTestPage(t, "")
	value := strings.Repeat("长", 50_000)
	pg.sendCommands("A", "SET k "+value+"\nGET k")
	entry := pg.getLastEntry("A")
	text, more := entry.Text, entry.NextOffset
	require.LessOrEqual(t, len(text), maxEntryBytes)
	for more > 0 {
		var next protocol.TextPage
		pg.call("readEntry", protocol.EntryRequest{Label: "A", Entry: entry.ID, Offset: more}, &next)
		text, more = text+next.Text, next.NextOffset
	}
	assert.Equal(t, `"`+value+`"`, text)

	text = ""
	for offset := 0; offset < len(value); offset += valuePageBytes {
		var page protocol.ValuePage
		pg.call("readKey", protocol.KeyRequest{Server: 1, Key: "k", Offset: offset}, &page)
		text += strings.Trim(page.Items[0].Value, `"`)
	}
	assert.Equal(t, value, text)
}

func TestHelpAndClearAreNotSteps(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "PING")
	assert.Contains(t, pg.sendCommands("A", "help watch"), "WATCH key [key ...]\n")
	assert.Contains(t, pg.sendCommands("A", "HELP @transactions"), "DISCARD")
	assert.Contains(t, pg.sendCommands("A", "HELP wacth"), "Did you mean WATCH?")
	assert.Equal(t, `"x"`, pg.sendCommands("A", "ECHO x"))
	assert.Equal(t, "help watch", pg.getEntryTexts("A")[2])
	assert.Equal(t, 2, pg.views.Race.Length)
	pg.sendCommands("A", "CLEAR\nPING")
	assert.Equal(t, []string{"PING", "PONG"}, pg.getEntryTexts("A"))
}

func TestTabsAreAddedRenamedAndClosed(t *testing.T) {
	pg := newTestPage(t, "")
	var added protocol.TabRef
	pg.call("addConsole", protocol.AddConsoleRequest{}, &added)
	assert.Equal(t, "C", added.Label)
	pg.sendCommands("C", "WATCH k")
	assert.Contains(t, pg.tryCall("renameConsole", protocol.RenameRequest{Label: "B", To: "C"}), "already a client named C")
	pg.call("renameConsole", protocol.RenameRequest{Label: "B", To: "买家"})
	pg.sendCommands("买家", "SET k 1")
	assert.Equal(t, "买家 changed k at step 2", pg.getTab("C").Detail.Connections[0].Watches[0].Cause)
	pg.call("closeConsole", protocol.TabRef{Label: "C"})
	assert.Empty(t, pg.views.Keys.Keys[0].Watchers)

	pg.call("reset", protocol.None{})
	assert.Equal(t, []protocol.Console{{Label: "A", Server: 1, Number: 0}, {Label: "买家", Server: 1, Number: 0}}, pg.saved.Consoles)
	assert.Empty(t, pg.getKeys())
}

func TestTheClockFollowsRealTimeUntilItIsPaused(t *testing.T) {
	pg := newTestPage(t, "")
	assert.Equal(t, -1, pg.engine.GetSliceDelay(), "nothing runs before a console is used")
	pg.sendCommands("A", "SET short 1 PX 500\nSET long 1 EX 60\nWATCH short")
	pg.advanceTime(300 * time.Millisecond)
	assert.InDelta(t, 200, *pg.views.Keys.Keys[1].TTLMs, 10)
	pg.advanceTime(300 * time.Millisecond)
	assert.NotContains(t, pg.getKeys(), "short")
	assert.Contains(t, pg.sendCommands("A", "MULTI\nEXEC"), "short expired at step 4")

	pg.call("runClock", protocol.Toggle{On: false})
	pg.advanceTime(time.Hour)
	assert.Equal(t, "(integer) 59", pg.sendCommands("A", "TTL long"))
	pg.call("advanceClock", protocol.Duration{Ms: 60_000})
	assert.Empty(t, pg.getKeys())
	pg.call("back", protocol.None{})
	assert.Contains(t, pg.getKeys(), "long")
}

func TestAnEndlessScriptCanBeKilledOrUndone(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "CONFIG SET busy-reply-threshold 1")
	safe := pg.views.SafeActionCount
	pg.call("evalScript", protocol.EvalRequest{Label: "A", Script: "while true do end"})
	assert.Equal(t, "A", pg.views.Race.Scripts[0].Label)
	assert.InDelta(t, safe, pg.views.SafeActionCount, 1, "a restart must stop short of the script")
	for pg.sendCommands("B", "PING"); pg.getTab("B").State == protocol.Blocked; {
		pg.runSlice()
	}
	assert.Contains(t, pg.getLastEntry("B").Text, "BUSY")
	pg.sendCommands("B", "SCRIPT KILL")
	pg.advanceTime(time.Second)
	assert.Contains(t, pg.getLastEntry("A").Text, "Script killed")

	pg.call("evalScript", protocol.EvalRequest{Label: "A", Script: "redis.call('SET', KEYS[1], ARGV[1]) while true do end", Keys: "k", Args: `"a b"`})
	assert.Equal(t, map[string]string{"k": `"a b"`}, pg.getKeys())
	pg.call("back", protocol.None{})
	assert.Empty(t, pg.views.Race.Scripts)
	assert.Equal(t, "(nil)", pg.sendCommands("A", "GET k"))
}

func TestTheKeysPanelShowsEveryTypeByWindow(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "RPUSH l a b\nSADD s a\nZADD z 1.5 a\nHSET h f v\nXADD x 1-1 f v\nSET \"a b\" \"<i>\\n\"\nRPUSH n 0 1 2 3 4 5 6 7 8 9 10")
	assert.Equal(t, map[string]string{
		"l": `["a", "b"]`, "s": `{"a"}`, "z": `{"a": 1.5}`, "h": `{"f": "v"}`, "x": `{1-1: ["f", "v"]}`, `"a b"`: `"<i>\n"`,
		"n": `["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", …]`,
	}, pg.getKeys())
	pg.call("setViewport", protocol.Viewport{Keys: protocol.Window{Offset: 3, Count: 2}})
	assert.Equal(t, 7, pg.views.Keys.Total)
	assert.Equal(t, []bool{true, false}, []bool{pg.views.Keys.Keys[0].Changed, pg.views.Keys.Keys[1].Changed})
	pg.call("setViewport", protocol.Viewport{Filter: "z", Keys: protocol.Window{Offset: 3, Count: 2}})
	assert.Equal(t, map[string]string{"z": `{"a": 1.5}`}, pg.getKeys())
}

func TestATranscriptCanBePasted(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "\n127.0.0.1:6379> MULTI\nOK\n127.0.0.1:6379(TX)> SET k \"a > b\"\nQUEUED\nredis> EXEC\n1) OK\n")
	assert.Equal(t, []string{"MULTI", "OK", `SET k "a > b"`, "QUEUED", "EXEC", "1) OK"}, pg.getEntryTexts("A"))
	pg.sendCommands("B", "EVAL \"-- read it\r\nlocal v = redis.call('GET', KEYS[1])\r\nreturn #v\" 1 k\r\nPING")
	assert.Equal(t, []string{"(integer) 5", "PING", "PONG"}, pg.getEntryTexts("B")[1:])
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "B", Text: "EVAL \"return 1\nPING"}), "line 1: ")
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "B", Text: "SET a \"1\nSET b 2\""}), "line 1: ")
}

func TestTypeReturnsTheCommandsOfAPaste(t *testing.T) {
	const script = "EVAL \"local a = 1\nreturn a\" 0"
	for _, paste := range []struct {
		text, rest string
		expected   protocol.CommandsResult
	}{
		{"redis> SET a 1\nOK\nredis> GET a", `"1"`, protocol.CommandsResult{Sent: "SET a 1\nGET a"}},
		{"redis> SET a 1\nOK", "redis> GET a", protocol.CommandsResult{Sent: "SET a 1", Unsent: "GET a"}},
		{"PING\n" + script, "", protocol.CommandsResult{Sent: "PING\n" + script}},
		{"PING\nEVAL \"local a = 1", `return a" 0`, protocol.CommandsResult{Sent: "PING", Unsent: script}},
		{"PING", `SET a "open`, protocol.CommandsResult{Sent: "PING", Unsent: `SET a "open`}},
	} {
		var actual protocol.CommandsResult
		newTestPage(t, "").call("sendCommands", protocol.CommandsRequest{Label: "A", Text: paste.text, Rest: paste.rest}, &actual)
		assert.Equal(t, paste.expected, actual)
	}
}

func TestReconnectResetsAConnectionThatIsNotBlocked(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "SELECT 2\nWATCH k\nMULTI\nSET k 1")
	pg.call("reconnect", protocol.TabRef{Label: "A"})
	assert.Equal(t, "txlab>", pg.getTab("A").Detail.Prompt)
	assert.Empty(t, pg.getTab("A").Detail.Connections)
	assert.Contains(t, pg.sendCommands("A", "EXEC"), "EXEC without MULTI")
}

func TestTheClockIsPausedWhileThereAreStepsToRedo(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "SET a 1 PX 500\nSET b 1")
	pg.call("back", protocol.None{})
	assert.True(t, pg.views.Race.Clock.Paused)
	pg.call("runClock", protocol.Toggle{On: true})
	assert.True(t, pg.views.Race.Clock.Running)
	pg.advanceTime(time.Second)
	assert.Empty(t, pg.getKeys())
}

func TestScriptTimeFollowsRealTime(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "CONFIG SET busy-reply-threshold 300\nEVAL \"while true do end\" 0")
	pg.sendCommands("B", "PING")
	pg.advanceTime(250 * time.Millisecond)
	assert.Equal(t, protocol.Blocked, pg.getTab("B").State)
	assert.InDelta(t, 250, pg.views.Race.Scripts[0].ElapsedMs, 30)
	pg.advanceTime(150 * time.Millisecond)
	assert.Contains(t, pg.getLastEntry("B").Text, "BUSY")

	pg = newTestPage(t, "")
	pg.sendCommands("A", `EVAL "local t = os.clock() while os.clock() - t < 0.2 do end" 0`)
	pg.advanceTime(150 * time.Millisecond)
	assert.Equal(t, protocol.RunningScript, pg.getTab("A").State)
	pg.advanceTime(150 * time.Millisecond)
	assert.Equal(t, protocol.Ready, pg.getTab("A").State)
}

func TestAKillCommandIsAdvisedOnlyWhereItWorks(t *testing.T) {
	for commands, expected := range map[string]string{
		`EVAL "while true do end" 0`:                                    "SCRIPT KILL",
		`EVAL "redis.call('DEL', 'k') while true do end" 0`:             "",
		"CONFIG SET busy-reply-threshold 0\nEVAL 'while true do end' 0": "",
		`FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() while true do end end)"` + "\nMULTI\nFCALL f 0\nEXEC": "FUNCTION KILL",
	} {
		pg := newTestPage(t, "")
		pg.sendCommands("A", commands)
		assert.Equal(t, expected, pg.views.Race.Scripts[0].KillCommand)
		for _, text := range []string{pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "A", Text: "PING"}), pg.tryCall("reconnect", protocol.TabRef{Label: "A"}), pg.tryCall("seek", protocol.StepRef{Step: 0})} {
			assert.NotContains(t, text, "Ctrl")
			assert.Contains(t, text, cmp.Or(expected, "cannot be killed"))
		}
	}
}

func TestLongKeysWithEqualNamesHaveTheirOwnValues(t *testing.T) {
	pg, prefix := newTestPage(t, ""), strings.Repeat("k", 2*maxLineLength)
	pg.sendCommands("A", "MSET "+prefix+"a 1 "+prefix+"b 2")
	require.Len(t, pg.views.Keys.Keys, 2)
	for _, key := range pg.views.Keys.Keys {
		var page protocol.ValuePage
		pg.call("readKey", protocol.KeyRequest{Server: 1, Key: key.Name, Digest: key.Digest}, &page)
		assert.Equal(t, []protocol.ValueItem{{Value: key.Value}}, page.Items)
	}
}

func TestAMistypedCommandIsSentAndGetsAHint(t *testing.T) {
	pg := newTestPage(t, "")
	assert.Contains(t, pg.sendCommands("A", "MULTI\ninrc a"), "ERR unknown command 'inrc'")
	assert.Equal(t, `Hint: unknown command "inrc": did you mean "INCR"?`, pg.getLastEntry("A").Hint)
	assert.Contains(t, pg.sendCommands("A", "EXEC"), "EXECABORT")
	assert.Empty(t, pg.getLastEntry("A").Hint)
	assert.Contains(t, pg.tryCall("sendCommands", protocol.CommandsRequest{Label: "A", Text: `watch("inventory:17")`}), "write WATCH inventory:17")
}
