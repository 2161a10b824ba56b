package playground

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lab"
	"txlab/engine/playground/protocol"
)

func indexVerdicts(checks []protocol.CheckView) map[string]protocol.Verdict {
	byName := map[string]protocol.Verdict{}
	for _, check := range checks {
		byName[check.Name] = check.Verdict
	}
	return byName
}

const soldOnceCheck = "every item is sold once"

func TestEveryCallHasAHandler(t *testing.T) {
	calls := reflect.TypeFor[protocol.Calls]()
	assert.Len(t, handlers, calls.NumMethod())
	for method := range calls.Methods() {
		assert.Contains(t, handlers, strings.ToLower(method.Name[:1])+method.Name[1:])
	}
}

func TestSteppingBreaksACheckAndBranchingSatisfiesIt(t *testing.T) {
	pg := newTestPage(t, readFlashSale(t))
	pg.applyActions("buyer.1")
	program := pg.getTab("buyer.1").Detail.Program
	assert.Equal(t, protocol.ProgramView{Line: 12, Locals: []protocol.Variable{{Name: "left", Value: "2"}}}, *program)
	pg.applyActions("buyer.2")
	pg.applyActions(strings.Fields("buyer.1 buyer.1 buyer.1 buyer.2 buyer.2 buyer.2 buyer.3 buyer.3 buyer.3 buyer.3")...)
	assert.Equal(t, protocol.Broken, indexVerdicts(pg.views.Race.Checks)[soldOnceCheck])
	assert.Equal(t, `done: "bought"`, pg.getTab("buyer.3").Status)

	var detail protocol.StepDetail
	pg.call("inspectStep", protocol.StepRef{Step: 5}, &detail)
	assert.Equal(t, []protocol.InnerCommand{{Depth: 1, Command: "SET stock 1", Reply: "OK", Failed: false}}, detail.Inner)
	assert.Equal(t, []protocol.ChangeView{{Server: 1, DB: 0, Key: "stock", Event: "set", Before: `"2"`, After: `"1"`}}, detail.Changes)

	pg.call("seek", protocol.StepRef{Step: 1})
	assert.Equal(t, protocol.Pending, indexVerdicts(pg.views.Race.Checks)[soldOnceCheck])
	assert.Contains(t, pg.tryCall("applyAction", protocol.Text{Text: "crash:buyer.1"}), "crash")
	assert.Equal(t, 12, pg.views.Race.Length, "a rejected action changes nothing")
	pg.applyActions(strings.Fields("buyer.1 buyer.1 buyer.1 buyer.2 buyer.2 buyer.2 buyer.2 buyer.3")...)
	assert.Equal(t, protocol.Holds, indexVerdicts(pg.views.Race.Checks)[soldOnceCheck])

	var costs protocol.CostsView
	pg.call("getCosts", protocol.CostsRequest{RoundTripMs: 10}, &costs)
	assert.Equal(t, protocol.Cost{Label: "buyer.3", Lane: 2, RoundTrips: 1, BytesSent: 24, ModelledMs: 10}, costs.Clients[2])
}

func TestPlaybackKeepsItsRateAndItsWindowFollows(t *testing.T) {
	pg := newTestPage(t, "```redis client counter copies=2\n500 INCR n\n```\n")
	pg.call("play", protocol.PlayRequest{StepsPerSecond: 10})
	pg.advanceTime(950 * time.Millisecond)
	assert.Equal(t, 10, pg.views.Race.Position)
	pg.call("play", protocol.PlayRequest{})
	pg.runUntilIdle()
	assert.Equal(t, map[string]string{"n": `"1000"`}, pg.getKeys())
	assert.False(t, pg.views.Race.Playing)
	assert.Equal(t, 940, pg.views.Timeline.Offset)
	pg.call("seek", protocol.StepRef{Step: 500})
	assert.Equal(t, 496, pg.views.Timeline.Offset)
	assert.Len(t, pg.views.Timeline.Steps, 60)
}

func TestWaitsAndFaultsAreSpans(t *testing.T) {
	pg := newTestPage(t, "```lua world\nstalls = 1\n```\n```lua client a\nsleep(5) r:blpop('q', 0)\n```\n```redis client b\nRPUSH q 1\n```\n")
	pg.applyActions("stall:b", "tick", "a", "resume:b", "b")
	assert.Equal(t, []protocol.Span{{Kind: protocol.SleepSpan, Lane: 0, From: 0, To: 2, Open: false}, {Kind: protocol.BlockedSpan, Lane: 0, From: 3, To: 5, Open: false}, {Kind: protocol.StallSpan, Lane: 1, From: 1, To: 4, Open: false}}, pg.views.Timeline.Spans)
	assert.Contains(t, pg.views.Timeline.Steps[4].Markers, protocol.EventMarker{Lane: 0, Text: `gets ["q", "1"]`, Status: protocol.NormalStep})
}

func TestASearchGivesPlayableSchedulesUntilTheLabChanges(t *testing.T) {
	pg := newTestPage(t, readFlashSale(t))
	pg.call("startSearch", protocol.None{})
	assert.Equal(t, protocol.Pending, pg.views.Search.Verdict)
	pg.runUntilIdle()
	assert.Equal(t, protocol.Broken, pg.views.Search.Verdict)
	pg.call("openCounterexample", protocol.Index{Index: 1})
	assert.Equal(t, protocol.Broken, indexVerdicts(pg.views.Race.Checks)[soldOnceCheck])
	assert.Equal(t, pg.views.Search.Checks[1].Steps, pg.views.Race.Position)
	var outcomePage protocol.OutcomePage
	pg.call("listOutcomes", protocol.Window{Count: maxListedItems}, &outcomePage)
	require.NotEmpty(t, outcomePage.Outcomes)
	for _, outcome := range outcomePage.Outcomes {
		pg.call("openOutcome", protocol.Index{Index: outcome.Index})
		assert.Contains(t, outcome.Summary, "stock = "+strings.Trim(pg.getKeys()["stock"], `"`))
	}

	pg.call("useSolution", protocol.Toggle{On: true})
	assert.True(t, pg.views.Search.Stale)
	assert.Equal(t, errStale.Error(), pg.tryCall("openCounterexample", protocol.Index{Index: 1}))
	pg.call("startSearch", protocol.None{})
	pg.call("cancelSearch", protocol.None{})
	assert.Equal(t, protocol.Unknown, pg.views.Search.Verdict, "a search that was cut short never holds")
	pg.call("startSearch", protocol.None{})
	pg.runUntilIdle()
	assert.Equal(t, protocol.Holds, pg.views.Search.Verdict)
}

func TestEachBucketOpensARunWithItsOutcome(t *testing.T) {
	pg := newTestPage(t, readFlashSale(t))
	pg.call("startSample", protocol.SampleRequest{Runs: 200})
	pg.runUntilIdle()
	require.Equal(t, 200, pg.views.Sample.Runs)
	require.Greater(t, len(pg.views.Sample.Buckets), 1)
	for _, bucket := range pg.views.Sample.Buckets {
		pg.call("openBucket", protocol.Index{Index: bucket.Outcome.Index})
		pg.runUntilIdle()
		assert.Equal(t, bucket.Outcome.Summary, pg.engine.run.State().Summarize())
	}
	assert.Contains(t, pg.tryCall("startSample", protocol.SampleRequest{Runs: MaxRuns + 1}), "from 1 to")
}

func TestALabIsWrittenWithoutMarkdown(t *testing.T) {
	pg := newTestPage(t, "")
	for kind := range starterBodies {
		if kind.language != lab.Python { // the browser tests have its interpreter
			pg.call("addBlock", protocol.AddBlockRequest{Kind: protocol.BlockKind(kind.kind), Language: protocol.Language(kind.language)})
		}
	}
	require.Empty(t, pg.views.Lab.Problems)
	var added protocol.BlockRef
	pg.call("addBlock", protocol.AddBlockRequest{Kind: protocol.ClientBlock, Language: protocol.Lua}, &added)
	pg.call("setBlock", protocol.SetBlockRequest{Block: added.Block, Name: new("twin"), Copies: new(2)})
	pg.call("setSetting", protocol.SetSettingRequest{Name: "crashes", Value: "1"})
	assert.Equal(t, []string{"1 crash"}, pg.views.Race.FaultsLeft)
	assert.Equal(t, protocol.Ready, pg.getTab("twin.2").State)
	assert.Equal(t, pg.views.Lab.Source, pg.saved.Source)

	pg.call("setBody", protocol.SetBodyRequest{Block: added.Block, Body: "local a\nlocal = 1"})
	assert.Equal(t, pg.views.Lab.Blocks[added.Block].Line+1, pg.views.Lab.Problems[0].Line)
	assert.Equal(t, added.Block, *pg.views.Lab.Problems[0].Block)
	assert.Contains(t, pg.tryCall("startSearch", protocol.None{}), "Fix the lab's error first")
	assert.Equal(t, "PONG", pg.sendCommands("A", "PING"))
	pg.call("removeBlock", added)
	assert.Empty(t, pg.views.Lab.Problems)

	before := pg.saved.Source
	assert.Contains(t, pg.tryCall("setSource", protocol.Text{Text: strings.Repeat("x", lab.MaxSourceBytes+1)}), "too large")
	assert.Equal(t, before, pg.views.Lab.Source)
}

func TestAProgramsCommandNamesItsScriptAndItsServer(t *testing.T) {
	pg := newTestPage(t, "```lua world\nservers = 2\n```\n```lua script one\nreturn 1\n```\n```lua client a\nservers[2]:eval(scripts.one, 0)\n```\n")
	assert.Equal(t, "server 2: EVAL scripts.one 0", pg.getTab("a").Next)
	pg.applyActions("a")
	assert.Equal(t, "a to server 2: EVAL scripts.one 0 → 1; a returns true", pg.views.Race.StepSummary)
	assert.Equal(t, []string{"server 2: EVAL scripts.one 0", "(integer) 1"}, pg.getEntryTexts("a"))
}

func TestADroppedRequestAndADroppedReplyReadDifferently(t *testing.T) {
	pg := newTestPage(t, "```lua world\ndrops = 2\n```\n```lua client a\nr:pcall('INCR', 'n') r:pcall('INCR', 'n')\n```\n")
	pg.applyActions("drop-request:a", "drop-reply:a")
	assert.Equal(t, "INCR n was lost on the way", pg.views.Timeline.Steps[0].Text)
	assert.Equal(t, "INCR n ran, but its reply was lost", pg.views.Timeline.Steps[1].Text)
	assert.NotEqual(t, pg.getEntryTexts("a")[1], pg.getEntryTexts("a")[3])
}

func TestRemovingASolutionBlockSwitchesTheSolutionOff(t *testing.T) {
	const clientA, clientB = "```redis client a\nPING\n```\n```redis solution a\nECHO a\n```\n", "```redis client b\nPING\n```\n```redis solution b\nECHO b\n```\n"
	for _, source := range []string{clientA, clientA + clientB} {
		pg := newTestPage(t, source)
		pg.call("useSolution", protocol.Toggle{On: true})
		pg.call("removeBlock", protocol.BlockRef{Block: 1})
		assert.False(t, pg.views.Lab.Solution)
		assert.False(t, pg.saved.Solution)
	}
}

func TestEveryFaultInTheActionTableHasAMenuEntry(t *testing.T) {
	state := "replicas = 1\n"
	for budget := range lab.BudgetCount {
		state += budget.String() + " = 1\n"
	}
	pg := newTestPage(t, "```lua world\n"+state+"```\n```redis client a\nINCR n\nINCR n\n```\n")
	assert.Len(t, pg.views.Race.FaultsLeft, int(lab.BudgetCount))
	choices := append(pg.getTab("a").Actions, pg.views.Race.Actions...)
	require.Len(t, choices, len(pg.engine.run.State().AppendEnabledActions(nil)))
	for _, choice := range choices {
		assert.NotEmpty(t, choice.Title)
		assert.NotEmpty(t, choice.Help)
		pg.call("reset", protocol.None{})
		pg.applyActions(choice.Action)
		assert.Equal(t, choice.Fault, pg.views.Timeline.Steps[0].Tag == choice.Kind, choice.Kind)
	}
}
