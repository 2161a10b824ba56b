package playground

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

var stressLines = []string{
	"SET stock 3", "GET stock", "WATCH stock", "MULTI", "EXEC", "DISCARD", "DECR stock", "SET lease 1 PX 40", "WATCH lease",
	"BLPOP q 0.05", "BLPOP q 0", "RPUSH q 1", "SUBSCRIBE c d", "PUBLISH c m", "SELECT 2", "RESET", "QUIT", "FLUSHALL", "HELLO 3",
	"MULTI\nINCR n\nSELECT 1\nEXEC", "CLIENT KILL TYPE normal", "CLIENT REPLY SKIP", "MONITOR", "SWAPDB 0 1", "NOPE", `SET "`,
	"SCRIPT KILL", "CONFIG SET busy-reply-threshold 1", "CLIENT PAUSE 20", "SPOP s", "SADD s 1 2 3",
	`EVAL "for i=1,150000 do end return redis.call('INCR','n')" 0`, `EVAL "redis.call('DEL','stock') for i=1,150000 do end" 0`,
}

const stressLab = "```lua world\nservers = 2 crashes = 1 stalls = 1 drops = 1 restarts = 1\n```\n" +
	"```lua client worker copies=2\nsleep(10)\nr:watch('stock')\nlocal job = r:blpop('q', 0.1)\nservers[2]:incr('done')\n" +
	"r:multi() r:set('stock', 1, 'PX', 30)\nprint(job)\nreturn r:exec()\n```\n```redis client feeder\nRPUSH q 1\nDEL stock\n```\n"

// randomCall makes any call, often with a request that must be refused.
func (pg *testPage) randomCall(random *rand.Rand, sources []string) {
	tabs := append(pg.views.Tabs.Tabs[:len(pg.views.Tabs.Tabs):len(pg.views.Tabs.Tabs)], protocol.TabView{Label: "nobody"})
	tab, n := tabs[random.IntN(len(tabs))], random.IntN(pg.views.Race.Length+4)-1
	switch randomNumber := random.IntN(100); {
	case randomNumber < 35:
		pg.tryCall("sendCommands", protocol.CommandsRequest{Label: tab.Label, Text: stressLines[random.IntN(len(stressLines))]})
	case randomNumber < 50:
		choices := append(append([]protocol.ActionView{{Action: "tick"}}, tab.Actions...), pg.views.Race.Actions...)
		pg.tryCall("applyAction", protocol.Text{Text: choices[random.IntN(len(choices))].Action})
	case randomNumber < 58:
		pg.advanceTime(time.Duration(random.IntN(40)) * time.Millisecond)
	default:
		calls := []struct {
			method  string
			request any
		}{
			{"step", protocol.None{}}, {"step", protocol.None{}}, {"step", protocol.None{}}, {"back", protocol.None{}}, {"back", protocol.None{}}, {"back", protocol.None{}},
			{"seek", protocol.StepRef{Step: n}}, {"seek", protocol.StepRef{Step: n}}, {"inspectStep", protocol.StepRef{Step: n}}, {"getTimeline", protocol.Window{Offset: n, Count: n}}, {"getCosts", protocol.CostsRequest{RoundTripMs: 1}},
			{"addConsole", protocol.AddConsoleRequest{Server: random.IntN(3)}}, {"addConsole", protocol.AddConsoleRequest{}}, {"closeConsole", protocol.TabRef{Label: tab.Label}},
			{"renameConsole", protocol.RenameRequest{Label: tab.Label, To: string(rune('A' + random.IntN(5)))}}, {"reconnect", protocol.TabRef{Label: tab.Label}},
			{"reconnect", protocol.TabRef{Label: tab.Label}}, {"runClock", protocol.Toggle{On: n%3 > 0}}, {"advanceClock", protocol.Duration{Ms: int64(n)}},
			{"play", protocol.PlayRequest{StepsPerSecond: float64(n % 2 * 100)}}, {"pause", protocol.None{}}, {"startSample", protocol.SampleRequest{Runs: n}}, {"openBucket", protocol.Index{Index: n % 3}},
			{"startSearch", protocol.None{}}, {"cancelSearch", protocol.None{}}, {"openCounterexample", protocol.Index{Index: n % 4}}, {"openOutcome", protocol.Index{Index: n % 3}},
			{"readEntry", protocol.EntryRequest{Label: tab.Label, Entry: n, Offset: n}}, {"readKey", protocol.KeyRequest{Server: n % 3, Key: "stock", Offset: n}},
			{"convertConsoles", protocol.None{}}, {"export", protocol.ExportRequest{}}, {"reset", protocol.None{}}, {"useSolution", protocol.Toggle{On: n%2 == 0}},
			{"setSource", protocol.Text{Text: sources[random.IntN(len(sources))]}},
		}
		call := calls[random.IntN(len(calls))]
		pg.tryCall(call.method, call.request)
	}
}

// TXLAB_STRESS sets the number of seeds.
func TestAfterAnyCallsAReplayShowsWhatTheLiveStateDoes(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("TXLAB_STRESS"), "6"))
	require.NoError(t, err)
	sources := []string{"", readFlashSale(t), stressLab, stressLab + "```lua client broken\nif\n```\n"}
	fullViewport := protocol.Viewport{Entries: protocol.MaxWindow, Keys: protocol.Window{Count: protocol.MaxWindow}, Timeline: protocol.Window{Count: protocol.MaxWindow}}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			live, replayed := newTestPage(t, sources[seed%3]), newTestPage(t, "")
			live.call("setViewport", fullViewport)
			replayed.call("setViewport", fullViewport)
			for range 8 {
				for range 30 {
					live.randomCall(random, sources)
				}
				live.call("cancelSearch", protocol.None{})
				live.runUntilIdle()
				live.call("runClock", protocol.Toggle{On: false})
				live.call("seek", protocol.StepRef{Step: live.views.Race.Position}) // which drops the lines that wait to be sent

				var exported protocol.Saved
				live.call("export", protocol.ExportRequest{Solutions: true}, &exported)
				require.Equal(t, fmt.Sprint(exported), fmt.Sprint(live.saved), "the journal keeps the copy current")
				if len(exported.Consoles)+len(exported.Actions) == 0 {
					continue // it would be given consoles
				}
				replayed.openSaved(exported)
				replayed.call("runClock", protocol.Toggle{On: false})
				replayed.runUntilIdle()
				require.Empty(t, replayed.views.Notice)
				require.Equal(t, live.views.Tabs, replayed.views.Tabs)
				require.Equal(t, live.views.Keys, replayed.views.Keys)
				require.Equal(t, live.views.Timeline, replayed.views.Timeline)
				require.Equal(t, live.views.Race.Clock, replayed.views.Race.Clock)
				live.call("runClock", protocol.Toggle{On: true})
			}
		})
	}
}
