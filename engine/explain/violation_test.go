package explain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/explain"
	"txlab/engine/history/runtest"
)

func TestWithSeveralServersEachKeyAndCommandSaysWhichItIsOn(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
servers = 2
@ lua client filler
r:set("price", servers[2]:get("price") or 10)
@ lua client changer
servers[2]:set("price", 12)
@ lua check fresh
assert(r:get("price") == "12", "stale")`).PlaySchedule("filler changer filler")
	assert.Equal(t, "filler: server 2: GET price → (nil)", explain.DescribeStep(s.Run, 0))
	assert.Equal(t, "changer wrote price on server 2 at step 2, after filler read it at step 1; "+
		"filler then wrote price on server 1 at step 3, based on that stale read.", explain.ExplainViolation(s.Run, 0).Sentences[0])
}

func TestNegativeZeroIsTheSameResultAsZero(t *testing.T) {
	s := runtest.Start(t, "@ lua client c copies=2\nlocal sign = copy == 1 and -1 or 1 return {sign * tonumber('0')}")
	assert.Equal(t, "c: {0} ×2; no keys", s.State().Summarize())
}

func TestOneExpiryOnSeveralServersIsExplainedOnceAndNoFailedWriteIsBlamed(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
servers = 3
@ lua setup
for i = 1, 3 do servers[i]:set("lock", "old", "PX", 50) end
@ lua client taker
r:delex("lock", "IFEQ", me) sleep(50) r:set("lock", me, "NX")
@ lua check free
assert(not r:get("lock"), "taken")`).PlaySchedule("taker tick taker")
	assert.Equal(t, []string{"On servers 1, 2 and 3, lock expired at step 2 (0.050 s).", "After step 3, “free” fails: taken."}, explain.ExplainViolation(s.Run, 0).Sentences)
}

func TestAScriptIsReferredToByName(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
drops = 1
@ lua script add
return redis.call("INCR", "n")
@ lua client c
repeat until r:pcall("EVAL", scripts.add, 0) == r:incr("m") or r:get("n") == "2"
@ lua always once
assert(r:get("n") ~= "2", "added twice")`).PlaySchedule("drop-reply:c c c c")
	assert.Equal(t, []string{
		"At step 1, c's EVAL scripts.add 0 ran, but its reply was lost.",
		"After step 4 (c: EVAL scripts.add 0 → 2), “once” fails: added twice.",
	}, explain.ExplainViolation(s.Run, 0).Sentences)
}

func TestAnExplanationNamesOnlyWhatTheViolationDependsOn(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
crashes = 1
@ lua client unrelated copies=2
r:set("other", (r:get("other") or 0) + 1)
@ lua client payer copies=3
local name = copy == 1 and "ana" or "ben"
r:hset("paid", name, (r:hget("paid", name) or 0) + 1)
@ lua client idle
r:ping()
@ lua check total
assert(r:hget("paid", "ben") == "2", "lost")`)
	s.PlaySchedule("unrelated.1 unrelated.2 unrelated.1 unrelated.2 payer.1 payer.2 payer.3 payer.2 crash:idle payer.1 payer.3")
	assert.Equal(t, explain.Explanation{FirstStep: 7, Sentences: []string{
		"payer.2 wrote paid at step 8, after payer.3 read it at step 7; payer.3 then wrote paid at step 11, based on that stale read.",
		"After step 11, “total” fails: lost.",
	}}, explain.ExplainViolation(s.Run, 0))
}

func TestAnExplanationSaysHowLate(t *testing.T) {
	s := runtest.Start(t, `
@ lua client request copies=2
r:set("hits", 0, "EX", 60, "NX") r:incr("hits")
@ lua check expires
return r:pttl("hits") ~= -1`).PlaySchedule("request.1 request.1 advance:59999 request.2 tick request.2")
	assert.Equal(t, []string{
		"request.2 arrived 59.999 s after the start; start_window sets how late a client may arrive.",
		"At step 5, the clock moved on by 1 ms between two commands of request.2.",
		"hits expired at step 5 (60.000 s).",
	}, explain.ExplainViolation(s.Run, 0).Sentences[:3])

	s = runtest.Start(t, `
@ lua world
stalls = 1
@ lua client a
r:set("lock", 1, "PX", 1000) return r:get("lock")
@ lua check held
return results.a[1]`).PlaySchedule("a stall:a tick resume:a a")
	assert.Contains(t, explain.ExplainViolation(s.Run, 0).Sentences, "The stall of a lasted 1.000 s; max_stall sets how long one may last.")
}

func TestAnExplanationSaysWhichWritesARestartKept(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
restarts = 1
@ redis client bank
DECRBY a 30
INCRBY b 30
@ lua check total
return (r:get("a") or 0) + (r:get("b") or 0) == 0`).PlaySchedule("bank bank restart:1@1")
	assert.Equal(t, []string{
		"At step 3, server 1 restarted, keeping only what was on disk.",
		"bank's write to a at step 1 had reached the disk.",
		"bank's write to b at step 2 was lost.",
	}, explain.ExplainViolation(s.Run, 0).Sentences[:3])
}
