package history_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explain"
	"txlab/engine/history"
	"txlab/engine/history/runtest"
	"txlab/engine/property"
	"txlab/engine/sim"
)

const oversold = `
@ redis setup
SET stock 1
@ lua client buyer copies=2
local left = tonumber(r:get("stock"))
if left == 0 then return "sold out" end
r:set("stock", left - 1)
return "bought"
@ lua check once
assert(count(results.buyer, "bought") == 1, "sold twice")`

func TestGoingBackAndBranchingChangesTheVerdict(t *testing.T) {
	s := runtest.Start(t, oversold).PlaySchedule("buyer.1 buyer.2 buyer.2 buyer.1")
	assert.Equal(t, []string{
		"buyer.2 wrote stock at step 3, after buyer.1 read it at step 1; buyer.1 then wrote stock at step 4, based on that stale read.",
		"After step 4, “once” fails: sold twice.",
	}, explain.ExplainViolation(s.Run, 0).Sentences)
	s.Seek(1)
	assert.Equal(t, "pending", s.ListVerdicts()[0])
	s.PlaySchedule("buyer.2")
	assert.Equal(t, 4, s.Len(), "the same action keeps the future")
	s.Seek(1)
	s.PlaySchedule("buyer.1 buyer.2")
	assert.Equal(t, 3, s.Len())
	assert.Equal(t, []string{"holds", "holds", "holds"}, s.ListVerdicts())
	assert.Equal(t, `buyer: "bought", "sold out"; stock = 0`, s.State().Summarize())
}

func TestAnAbortedExecNamesItsCause(t *testing.T) {
	s := runtest.Start(t, "").PlaySchedule(`"open:1 A" "open:1 B" "type:1 WATCH k" wait:5 "type:2 SET k 1 PX 10" "type:1 MULTI" "type:1 EXEC"`)
	assert.Equal(t, "A's EXEC was aborted: B changed k at step 2", explain.DescribeAbort(s.Run, s.Len()-1))
	s.PlaySchedule(`"type:1 WATCH k" wait:4 wait:6 "type:1 MULTI" "type:1 EXEC"`)
	assert.Equal(t, "A's EXEC was aborted: k expired at step 6 (0.015 s)", explain.DescribeAbort(s.Run, s.Len()-1))
	assert.Equal(t, int64(2), s.State().DescribeClient(0).Traffic.Aborts)
}

func TestAConsoleCanFreeADeadlock(t *testing.T) {
	s := runtest.Start(t, "@ redis client a\nBLPOP q 0").PlaySchedule(`a "open:1 me"`)
	assert.True(t, s.IsStuck())
	s.PlaySchedule(`"type:1 RPUSH q 1"`)
	assert.Equal(t, []string{"holds", "holds"}, s.ListVerdicts())
}

func TestUndoTakesALongScriptBackWhole(t *testing.T) {
	s := runtest.Start(t, "").PlaySchedule(`"open:1 A" "open:1 B" "type:1 SET k 1" "type:1 EVAL 'redis.call(\"DEL\", \"k\") while true do end' 0"`)
	s.PlaySchedule(`"slice:1 2" "type:2 PING" "slice:1 1"`)
	_, client, running := s.State().RunningScript()
	assert.True(t, running)
	assert.Equal(t, 0, client)
	require.True(t, s.Undo())
	assert.Equal(t, 3, s.Len())
	assert.Equal(t, "1", s.GetString("k"))
}

func TestSeekingAnywhereEqualsAFreshReplay(t *testing.T) {
	const source = `
@ lua world
crashes = 1
drops = 2
stalls = 2
restarts = 1
@ lua client a copies=3
local log = {}
for i = 1, 60 do
  log[i % 5] = r:pcall("INCRBY", "n", math.random(9))
  if i % 7 == 0 then r:pcall("SET", "t", i, "PX", 30) sleep(20) end
end
return log`
	random := rand.New(rand.NewPCG(1, 2))
	s := runtest.Start(t, source)
	for trial := range uint64(20) {
		s.RunRandom(history.NewScheduler(1, trial, true), random.IntN(200))
		s.Seek(random.IntN(s.Len() + 1))
		fresh := runtest.Start(t, source)
		actions, err := fresh.Model().ParseActions(s.Model().FormatActions(s.Actions()[:s.Position()]))
		require.NoError(t, err)
		require.NoError(t, fresh.Play(actions))
		require.Equal(t, fresh.State().Summarize(), s.State().Summarize())
		require.Equal(t, fresh.Results(), s.Results())
		for client := range 3 {
			require.Equal(t, fresh.State().DescribeClient(client), s.State().DescribeClient(client))
		}
	}
}

func TestEachBucketHasATrialWithItsOutcome(t *testing.T) {
	s := runtest.Start(t, oversold)
	sampler := history.NewSampler(s.Model(), 7, 200)
	defer sampler.Close()
	for !sampler.Advance(50) {
	}
	buckets := sampler.Buckets()
	require.Len(t, buckets, 2)
	assert.Equal(t, 200, buckets[0].Count+buckets[1].Count)
	for _, bucket := range buckets {
		s.Seek(0)
		s.RunRandom(history.NewScheduler(7, bucket.Trial, true), sim.MaxActions)
		assert.Equal(t, bucket.Summary, s.State().Summarize())
		assert.Equal(t, len(bucket.Broken) > 0, s.Results()[0].Verdict == property.Broken)
	}
}

const eightyThousand = "@ lua client a copies=8\nfor i = 1, 10000 do r:incr('n') end"

func TestEightClientsReachEightyThousand(t *testing.T) {
	assert.Equal(t, "80000", runtest.Start(t, eightyThousand).RunToEnd().GetString("n"))
}

func BenchmarkEightyThousand(b *testing.B) {
	for b.Loop() {
		runtest.Start(b, eightyThousand).RunToEnd()
	}
}

func TestARaceOfHugeCommandsStopsAtTheLimitOnHistory(t *testing.T) {
	s := runtest.Start(t, "@ lua client a\nlocal big = string.rep('x', 2^23) for i = 1, 200 do r:set('k', big) end").RunToEnd()
	assert.Equal(t, history.MaxHistoryBytes>>23, s.Len())
	assert.ErrorContains(t, s.TrySchedule("a"), "at most 768 MB of commands and replies")
	s.Seek(1)
	assert.NoError(t, s.CheckLimits())
}
