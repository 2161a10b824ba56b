package client_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/history/runtest"
	"txlab/engine/sim"
)

func TestCopiesThatShareAStateTreeActAsCopiesThatDoNot(t *testing.T) {
	const program = `
@ lua world
drops = 2
@ lua client a copies=4
local seen = {}
for i = 1, 30 do
  r:pcall("INCR", "n")
  if i % 4 == 0 then sleep(5) print(now()) end
  if i % 9 == 0 then seen[#seen + 1] = r:pcall("GET", "n") end
  r:incr("m")
end
return seen`
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range uint64(10) {
		shared, separate := runtest.Start(t, program), runtest.Start(t, program+", copy") // reading copy keeps them apart
		for range 6 {
			steps, rewindCount := random.IntN(120), random.IntN(60)
			for _, s := range []runtest.Fixture{shared, separate} {
				s.RunRandom(history.NewScheduler(trial, uint64(steps), true), steps)
				s.Seek(s.Len() - rewindCount)
			}
			for client := range 4 {
				require.Equal(t, separate.State().DescribeClient(client), shared.State().DescribeClient(client))
			}
		}
	}
}

func TestOnlyAReplyThatIsUnusedIsIgnored(t *testing.T) {
	for _, use := range []string{
		"return r:incr('n')",
		"local function f() return r:incr('n') end return f()",
		"return select(2, pcall(r.incr, r, 'n'))",
		"return coroutine.wrap(function() return r:incr('n') end)()",
		"local n for v in r.incr, r, 'n' do n = v break end return n",
		"return r:pipeline(function(p) p:incr('n') end)[1]",
	} {
		assert.Equal(t, []string{"1", "2"}, runtest.Start(t, "@ lua client a copies=2\n"+use).PlaySchedule("a.1 a.2").ListResults(), use)
	}
	s := runtest.Start(t, "@ lua client a copies=2\nr:incr('n')\n@ redis client b\nSET n x").PlaySchedule("a.1 b a.2")
	assert.Equal(t, "true", s.ListResults()[0])
	assert.Contains(t, s.ListResults()[1], "not an integer")
}

func TestASliceOfARunOrASamplerEndsAfterACostlyStep(t *testing.T) {
	for _, step := range []string{"for i = 1, 1e5 do end r:ping()", "r:eval('for i = 1, 1e5 do end', 0)"} {
		s := runtest.Start(t, "@ lua client a\nfor _ = 1, 100 do "+step+" end")
		assert.False(t, s.RunSlice(history.NewScheduler(1, 0, false)))
		assert.Equal(t, 1, s.Len(), step)

		sampler := history.NewSampler(s.Model(), 1, 1)
		assert.False(t, sampler.Advance(200), step)
		sampler.Close()
	}
}

func TestBranchesKeepTheirOwnUnreadMessages(t *testing.T) {
	s := runtest.Start(t, `
@ lua client reader
r:subscribe("c")
sleep(10)
local received = ""
for _ = 1, 5 do received = received .. r:receive()[3] end
return received
@ lua client a
for i = 1, 4 do r:publish("c", i) end
@ redis client b
PUBLISH c b`).PlaySchedule("reader a a a")
	states := []*sim.State{s.State().Clone(), s.State().Clone()}
	for i, schedule := range []string{"a b", "b a"} {
		actions, err := s.Model().ParseSchedule(schedule)
		require.NoError(t, err)
		for _, action := range actions {
			states[i].Apply(&action)
		}
	}
	for i, received := range []string{`"1234b"`, `"123b4"`} {
		states[i].Apply(&sim.Action{Kind: sim.Tick})
		assert.Equal(t, received, states[i].DescribeClient(0).Result)
	}
}
