package playground

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/playground/protocol"
	"txlab/engine/property"
)

func formatLab(world, program string) string {
	return "```lua world\n" + world + "\n```\n```lua client a\n" + program + "\n```\n"
}

func (pg *testPage) inspectStep(step int) (detail protocol.StepDetail) {
	pg.t.Helper()
	pg.call("inspectStep", protocol.StepRef{Step: step}, &detail)
	return detail
}

func listResults(choice protocol.ChoiceView) (results []string) {
	for _, option := range choice.Options {
		results = append(results, option.Result)
	}
	return results
}

func TestEveryOptionOfEveryKindOfChoiceCanBeTakenAndSaved(t *testing.T) {
	for name, test := range map[string]struct {
		world, program string
		actions        []string
		// lastResult is that of the first choice's last option.
		lastResult string
	}{
		"member":    {"", `r:sadd("s", "x", "y", "z") return r:spop("s")`, []string{"a", "a"}, `"z"; done: "z"`},
		"range":     {"", `r:ping() r:set("k", math.random(1000))`, []string{"a"}, "PONG; next: SET k 1000"},
		"fraction":  {"", `r:ping() return math.random() > 0.5`, []string{"a"}, "PONG; done: true"},
		"start":     {"", `r:set("k", math.random(3))`, []string{"choose:a"}, "next: SET k 3"},
		"order":     {"", `r:mset("x", 1, "y", 1) r:keys("*")`, []string{"a", "a"}, `["y", "x"]`},
		"oversleep": {"", `sleep(5) return now()`, []string{"tick"}, ""},
		"disk":      {"restarts = 1", `r:set("x", 1) r:set("y", 1)`, []string{"a", "a", "restart:1"}, "the writes up to step 2"},
		"request":   {"drops = 2", `r:pcall("SET", "x", 1) r:pcall("SET", "x", 2)`, []string{"timeout:a", "timeout:a", "deliver:a"}, "SET x 2"},
	} {
		t.Run(name, func(t *testing.T) {
			pg, step := newTestPage(t, formatLab(test.world, test.program)), len(test.actions)
			pg.applyActions(test.actions...)
			require.True(t, pg.views.Race.HasChoices)
			choice := pg.inspectStep(step).Choices[0]
			assert.Equal(t, test.lastResult, choice.Options[len(choice.Options)-1].Result)
			for _, option := range choice.Options {
				pg.call("setChoice", protocol.SetChoiceRequest{Step: step, Index: choice.Index, Value: option.Value})
				reopened := newTestPage(t, "")
				reopened.openSaved(pg.saved)
				assert.Equal(t, option.Value, reopened.inspectStep(step).Choices[0].Value)
				assert.Equal(t, pg.views.Timeline.Steps, reopened.views.Timeline.Steps)
			}
			assert.Contains(t, pg.saved.Actions[step-1], "@")
			assert.Contains(t, pg.tryCall("setChoice", protocol.SetChoiceRequest{Step: step, Index: 9}), "no such choice")
		})
	}
}

func TestARestartBeforeTheReplyIsInTheTranscriptAndMayKeepItsWrite(t *testing.T) {
	pg := newTestPage(t, formatLab("restarts = 1", `r:set("x", 1) r:pcall("SET", "y", 1)`))
	pg.applyActions("a", "restart-after:a")
	assert.Equal(t, []string{"SET y 1", "(SET y 1 ran, and the server restarted before the reply)"}, pg.getEntryTexts("a")[2:])
	assert.Equal(t, []string{"no write of this race", "no write of this race", "the writes up to step 1", "the writes up to step 2"}, listResults(pg.inspectStep(2).Choices[0]))
}

func TestALateRequestIsInFlightUntilItArrivesAndLeavesTheNewConnectionAlone(t *testing.T) {
	pg := newTestPage(t, formatLab("drops = 1", `r:pcall("INCR", "n") r:multi() r:ping() r:exec()`))
	pg.applyActions("timeout:a", "a")
	assert.Equal(t, []string{"INCR n"}, pg.getTab("a").InFlight)
	pg.applyActions("deliver:a", "a", "a")
	assert.ElementsMatch(t, []protocol.Span{{Kind: protocol.InFlightSpan, From: 1, To: 3}, {Kind: protocol.MultiSpan, From: 2, To: 5}}, pg.views.Timeline.Spans)
	entries := pg.getTab("a").Detail.Entries
	assert.Equal(t, protocol.NoteEntry, entries[4].Kind)
	assert.Equal(t, "txlab(TX)>", entries[5].Prompt)
	detail := pg.inspectStep(3)
	assert.Equal(t, []any{true, "(integer) 1", protocol.WriteStep}, []any{detail.ReplyUnread, detail.Reply, detail.Step.Status})
}

func TestARestartEndsARequestInFlight(t *testing.T) {
	pg := newTestPage(t, formatLab("drops = 1 restarts = 1", `r:pcall("INCR", "n")`))
	pg.applyActions("timeout:a")
	assert.Equal(t, []protocol.Span{{Kind: protocol.InFlightSpan, From: 1, To: 1, Open: true}}, pg.views.Timeline.Spans)
	pg.applyActions("restart:1")
	assert.Equal(t, []protocol.Span{{Kind: protocol.InFlightSpan, From: 1, To: 2}}, pg.views.Timeline.Spans)
}

func TestAnOversleepingClientSleepsUntilItIsWoken(t *testing.T) {
	pg := newTestPage(t, formatLab("", `sleep(5) local time = now() r:ping() return time`))
	pg.applyActions("tick@1")
	assert.Equal(t, "oversleeping", pg.getTab("a").Status)
	pg.applyActions("wake:a")
	assert.Equal(t, []protocol.Span{{Kind: protocol.SleepSpan, To: 2}}, pg.views.Timeline.Spans)
}

func TestTheLongestAdvanceFollowsDeadlinesAndSettings(t *testing.T) {
	pg := newTestPage(t, formatLab("stalls = 1", `r:ping() r:ping()`)+"```redis setup\nSET k 1 PX 500\n```\n")
	assert.EqualValues(t, 499, pg.views.Race.MaxAdvanceMs)
	pg.call("setSetting", protocol.SetSettingRequest{Name: "start_window", Value: "20"})
	pg.call("setSetting", protocol.SetSettingRequest{Name: "max_stall", Value: "70"})
	assert.EqualValues(t, 20, pg.views.Race.MaxAdvanceMs)
	pg.applyActions("a")
	assert.Contains(t, pg.views.Race.AdvanceDisabledReason, "a has a command to send")
	pg.applyActions("stall:a")
	assert.EqualValues(t, 70, pg.views.Race.MaxAdvanceMs)
	pg.call("setSetting", protocol.SetSettingRequest{Name: "max_stall"})
	assert.Equal(t, protocol.Settings{Servers: 1, Stalls: 1, EvictionPolicy: "allkeys-lru", EvictionPolicies: lab.EvictionPolicies, Persistence: "everysec", StartWindow: new(int64(20))}, pg.views.Lab.Settings)
}

func TestAConvertedLabIsNotBrokenByLateArrivalAlone(t *testing.T) {
	for commands, expected := range map[string]int64{"RPUSH q job\nEXPIRE q 60": 0, "RPUSH q job\nSET k 1 EX 60": lab.Unlimited} {
		pg := newTestPage(t, "")
		pg.sendCommands("A", commands)
		pg.sendCommands("B", "BLPOP q 0")
		var converted protocol.Text
		pg.call("convertConsoles", protocol.None{}, &converted)
		parsed, err := lab.Parse([]byte(converted.Text))
		require.NoError(t, err)
		report, err := explore.Check(parsed, explore.Options{})
		require.NoError(t, err)
		assert.Equal(t, []any{property.Holds, expected}, []any{report.Verdict, parsed.Settings.StartWindow}, commands)
	}
}
