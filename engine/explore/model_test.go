package explore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/property"
)

// The reduced and the plain search share the rules, so these state spaces are counted from the manual alone.
func TestStateSpacesCountedByHand(t *testing.T) {
	for _, c := range []struct {
		derivation, source string
		states, outcomes   int
	}{
		{
			"each of two clients is at one of 4 positions",
			"@ redis client a\n3 INCR a\n@ redis client b\n3 INCR b", 4 * 4, 1,
		},
		{
			"multisets of 3 copies over 3 positions: C(5, 3)",
			"@ redis client a copies=3\n2 INCR n", 10, 1,
		},
		{
			"4 positions, and a crash after 0 to 3 commands",
			"@ lua world\ncrashes = 1\n@ redis client a\n3 INCR n", 4 + 4, 1 + 4,
		},
		{
			"the start; the end without a drop, with the request lost or with the reply lost; and in flight, which ends like the last",
			"@ lua world\ndrops = 1\n@ redis client a\nINCR n", 1 + 3 + 1, 2,
		},
		{
			"3 positions; a restart at the start leaves 3 more; later ones add (position, n) = (1, 0) and (1, 1), with the connection " +
				"lost or closed, which end at n = 0, 1 or 2, of which only 0 and 1 are new; the closed (1, 1) is as a fresh connection, not an open one",
			"@ lua world\nrestarts = 1\n@ redis client a\n2 INCR n", 3 + 3 + 4 + 2, 3,
		},
		{
			"unstarted with 50 ms left, 1 ms left or none; after one PING in each of these; and ended in each",
			"@ redis setup\nSET k 1 PX 50\n@ redis client a\n2 PING", 3 * 3, 2,
		},
		{
			"1 start, 3 after the first pop, and 3 × 2 orders of the results",
			"@ redis setup\nSADD s a b c\n@ lua client a\nreturn {r:spop('s'), r:spop('s')}", 1 + 3 + 6, 6,
		},
	} {
		report := searchLab(t, Options{}, c.source)
		assert.Equal(t, []int{c.states, c.outcomes}, []int{report.States, len(report.Outcomes)}, c.derivation)
	}
}

func TestOrdinaryLoopsGetAVerdict(t *testing.T) {
	for name, source := range map[string]string{
		"two consumers poll a group": `@ redis setup
XGROUP CREATE s g $ MKSTREAM
@ lua client producer copies=2
r:xadd("s", "*", "job", 1)
@ lua client worker copies=2
repeat until r:xreadgroup("GROUP", "g", me, "COUNT", 1, "BLOCK", 1000, "STREAMS", "s", ">")`,
		"jitter":                "@ lua client a\nwhile not r:get('go') do sleep(math.random(50, 150)) end\n@ redis client b\nSET go 1",
		"a heartbeat":           "@ lua client a\nwhile not r:get('go') do sleep(10) r:set('at', now() * 0) end\n@ redis client b\nSET go 1",
		"HELLO's reply is read": "@ lua client a\nassert(r:hello(3)) while not r:get('go') do sleep(10) end\n@ redis client b\nSET go 1",
		"writers and a restart": "@ lua world\nrestarts = 1\n@ lua client a copies=3\nfor i = 1, 2 do r:pcall('INCR', 'n') r:pcall('SET', me, i) end",
		"a long command list":   "@ redis client a\n100000 INCR n\n@ lua check all\nreturn r:get('n') == '100000'",
	} {
		assert.Equal(t, property.Holds, searchLab(t, Options{MaxCost: MaxCost / 10}, source).Verdict, name)
	}
}

func TestALoopWithATimeoutIsFollowedToItsEnd(t *testing.T) {
	report := searchLab(t, Options{}, `
@ lua world
start_window = 0
@ lua client waiter
local deadline = now() + 3000
repeat local time = r:time() sleep(10) until r:get("go") or time[1] * 1000 >= deadline
return r:get("go") and "started" or "timed out"
@ lua client starter
sleep(10000) r:set("go", 1)
@ lua check started
return results.waiter[1] == "started"`)
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
}

func TestALoopThatOnlyChanceCouldEndIsUnknown(t *testing.T) {
	report := searchLab(t, Options{}, "@ lua client a\nrepeat r:ping() until math.random(1000) == 500")
	assert.Equal(t, property.Unknown, report.Verdict)
	assert.Contains(t, report.Limit, "did not end in the repetitions that were tried")
}

func TestAClockThatIsFirstReadLateStillGetsItsMidnight(t *testing.T) {
	report := searchLab(t, Options{}, `
@ lua client a
r:ping() return r:time()[1] == r:time()[1]
@ lua check "same second"
return results.a[1]`)
	assert.Equal(t, []string{"advance:57599999", "a", "a", "advance:1", "a"}, report.Checks[0].Schedule)
}

func TestALongChainStillShowsEveryStateToAnInvariant(t *testing.T) {
	report := searchLab(t, Options{}, "@ redis client a\n2000 INCR n\n@ lua always other\nreturn r:get('n') ~= '1500'")
	assert.Len(t, report.Checks[0].Schedule, 1500)
}

func TestACheckThatCannotSayAnythingIsNotHolds(t *testing.T) {
	for source, expected := range map[string]string{
		"@ redis client a\nBLPOP q 0\n@ lua check c\nassert(false)":                         "unknown: no schedule ends",
		"@ lua client a\nr:call('VADD', 'h', 1)\n@ lua check c\nassert(r:exists('h') == 1)": "unknown: txlab refused",
		"@ redis client a\nPING\n@ lua check c\nassert(r:pcall('VCARD', 'h') == 0)":         "unknown: txlab refused",
		"@ redis client a\nPING\n@ lua check c\nlocal name = 'b' assert(not results[name])": "broken: there is no client named b",
	} {
		check := searchLab(t, Options{}, source).Checks[0]
		assert.Contains(t, fmt.Sprint(check.Verdict, ": ", check.Message), expected)
	}
}

func TestTheSchedulesOfOutcomesCountAgainstTheMemoryLimit(t *testing.T) {
	report := searchLab(t, Options{MaxMemory: 16 << 20}, "@ lua client a\nwhile not r:get('go') do r:incr('n') end\n@ redis client b\nSET go 1")
	actionCount := 0
	for _, outcome := range report.Outcomes {
		actionCount += len(outcome.Schedule)
	}
	assert.Less(t, actionCount*outcomeActionBytes, 16<<20)
	assert.NotEmpty(t, report.Outcomes)
}

func TestAStalledConsumersEntryCanBeClaimed(t *testing.T) {
	report := searchLab(t, Options{}, `
@ lua world
stalls = 1
@ redis setup
XADD s 1-1 job 1
XGROUP CREATE s g 0
@ lua client worker
if r:xreadgroup("GROUP", "g", me, "STREAMS", "s", ">") then r:incr("runs") r:xack("s", "g", "1-1") end
@ lua client reaper
if #r:xautoclaim("s", "g", me, 30000, 0)[2] > 0 then r:incr("runs") end
@ lua check once
return r:get("runs") == "1"`)
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
}

func TestARestartBeforeTheReplyCanLoseThatVeryWrite(t *testing.T) {
	report := searchLab(t, Options{}, "@ lua world\nrestarts = 1\n@ redis client a\nRPUSH q 1\nBLPOP q 0\n@ redis client b\nPING")
	assert.Contains(t, report.Checks[1].Schedule, "restart-after:a@0")
}
