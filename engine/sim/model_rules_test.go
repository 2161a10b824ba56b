package sim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history/runtest"
	"txlab/engine/sim"
)

func TestAnUnstartedClientMayArriveAtAnyTime(t *testing.T) {
	const source = "@ redis setup\nSET k 1 PX 50\n@ lua client a\nreturn {r:pttl('k'), r:pttl('k')}"
	s := runtest.Start(t, source)
	assert.Equal(t, "a tick advance:49", s.FormatEnabled())
	assert.ErrorContains(t, s.TrySchedule("advance:50"), "short of the next deadline")
	assert.Equal(t, "a", s.PlaySchedule("advance:7 a").FormatEnabled())
	assert.Equal(t, []string{"{1, -2}"}, runtest.Start(t, source).PlaySchedule("advance:49 a tick a").ListResults())

	s = runtest.Start(t, "@ lua world\nstart_window = 20\n"+source)
	assert.Equal(t, "a advance:20", s.FormatEnabled())
	assert.ErrorContains(t, s.TrySchedule("tick"), "a would arrive after start_window (20 ms)")
}

func TestAWokenClientIsLateButNotPastAnExpiry(t *testing.T) {
	s := runtest.Start(t, "@ lua client a\nr:set('k', 1, 'PX', 50) sleep(10) r:ping()").PlaySchedule("a tick")
	assert.Equal(t, "a", s.FormatEnabled())
	assert.ErrorContains(t, s.TrySchedule("advance:5"), "only a stall can pause it")
}

func TestMaxStallBoundsEachStall(t *testing.T) {
	s := runtest.Start(t, "@ lua world\nstalls = 2\nmax_stall = 30\n@ lua client a\nr:set('k', 1, 'PX', 50) return r:get('k')").PlaySchedule("a stall:a")
	assert.Equal(t, "resume:a advance:30", s.FormatEnabled())
	assert.ErrorContains(t, s.TrySchedule("tick"), "more than max_stall (30 ms)")
	assert.Equal(t, []string{"false"}, s.PlaySchedule("advance:30 resume:a stall:a tick resume:a a").ListResults())
}

func TestALateClientReadsTheClockWhenItArrives(t *testing.T) {
	const source = "@ lua client a\nlocal started = now() r:ping() return now() - started"
	assert.Equal(t, []string{"0"}, runtest.Start(t, source).PlaySchedule("advance:5000 a").ListResults())
	assert.Equal(t, []string{"1"}, runtest.Start(t, source).PlaySchedule("advance:57599999 advance:1 a").ListResults())
}

func TestAnOversleptClientWakesAsAStepOfItsOwn(t *testing.T) {
	const source = "@ lua client a\nr:ping() local started = now() sleep(100) return now() - started\n@ lua client b\nsleep(300)"
	assert.Equal(t, "100", runtest.Start(t, source).PlaySchedule("a tick tick").ListResults()[0])
	assert.Equal(t, "300", runtest.Start(t, source).PlaySchedule("a tick@1 tick wake:a").ListResults()[0])
}

func TestALateRequestKeepsItsConnectionsWatchesAndQueue(t *testing.T) {
	const source = `
@ lua world
drops = 2
restarts = 1
@ lua client a
r:watch("k") r:multi() r:incr("n") r:pcall("EXEC")
@ redis client b
SET k 1`
	s := runtest.Start(t, source).PlaySchedule("b a a a timeout:a")
	assert.False(t, s.State().HasEnded())
	assert.Equal(t, "1", s.PlaySchedule("deliver:a").GetString("n"))
	assert.Empty(t, runtest.Start(t, source).PlaySchedule("a a a timeout:a b deliver:a").GetString("n"))
	assert.ErrorContains(t, runtest.Start(t, source).TrySchedule("a a a timeout:a restart:1 deliver:a"), "no request in flight")
}

func TestLateRequestsArriveInAnyOrder(t *testing.T) {
	const source = "@ lua world\ndrops = 2\n@ redis client a\nSET k 1\nSET k 2"
	assert.Equal(t, "2", runtest.Start(t, source).PlaySchedule("timeout:a timeout:a deliver:a deliver:a").GetString("k"))
	assert.Equal(t, "1", runtest.Start(t, source).PlaySchedule("timeout:a timeout:a deliver:a@1 deliver:a").GetString("k"))
}

func TestAWaitingClientCanLoseItsConnection(t *testing.T) {
	s := runtest.Start(t, "@ lua world\ndrops = 1\n@ lua client a\nreturn r:pcall('BLPOP', 'q', 0).err")
	assert.ErrorContains(t, s.TrySchedule("disconnect:a"), "not waiting")
	assert.Equal(t, []string{`"connection lost"`}, s.PlaySchedule("a disconnect:a").ListResults())
}

func TestARestartKeepsAnyPrefixOfTheLastTwoSeconds(t *testing.T) {
	const source = `
@ lua world
restarts = 1
@ lua client a
r:append("log", "a") sleep(1) r:append("log", "b") sleep(1999)
r:multi() r:append("log", "c") r:append("log", "d") r:exec()
r:append("log", "e")`
	s := runtest.Start(t, source).PlaySchedule("a tick a tick a a a a a")
	var logs []string
	for _, next := range s.State().ListSuccessors(sim.Action{Kind: sim.Restart}) {
		logs = append(logs, next.State.Server(0).Query([]string{"GET", "log"}).Str)
	}
	assert.Equal(t, []string{"a", "ab", "abcd", "abcde"}, logs)
	assert.ErrorContains(t, s.TrySchedule("restart:1@4"), "choice 1 must be from 0 to 3, not 4")
}

func TestARestartAfterTheEndRunsTheChecksAgain(t *testing.T) {
	s := runtest.Start(t, "@ lua world\nrestarts = 1\n@ redis client a\nSET k 1\n@ lua check kept\nreturn r:get('k') == '1'").PlaySchedule("a restart:1")
	assert.Equal(t, []string{"broken: it returned false", "holds", "holds"}, s.ListVerdicts())
	s.Seek(1)
	assert.Equal(t, "holds", s.ListVerdicts()[0])
}

func TestWaitAOFWaitsForTheConnectionsOwnWrites(t *testing.T) {
	const source = "@ lua world\nrestarts = 1\n@ lua client a\nr:set('k', 1) return r:call('WAITAOF', 1, 0, 500)[1]\n@ redis client b\nWAITAOF 1 0 0"
	s := runtest.Start(t, source).PlaySchedule("a a b")
	assert.Equal(t, []string{"blocked", "true"}, s.ListResults())
	assert.Equal(t, "1", s.PlaySchedule("fsync:1 restart:1").GetString("k"))
	assert.Equal(t, "1", s.ListResults()[0])
	assert.Equal(t, "0", runtest.Start(t, source).PlaySchedule("a a b tick").ListResults()[0])
}

func TestConfigSetChangesWhatARestartKeeps(t *testing.T) {
	s := runtest.Start(t, "@ lua world\nrestarts = 1\n@ redis client a\nCONFIG SET appendfsync always\nSET k 1")
	assert.Equal(t, "1", s.PlaySchedule("a a restart:1").GetString("k"))
}

func TestChoicesReplayAndTheSeedDecidesTheRest(t *testing.T) {
	const source = "@ lua client a\nlocal first = math.random(100) r:ping() return {first, math.random(5), math.random(1000)}"
	seeded := runtest.Start(t, source).PlaySchedule("a").ListResults()[0]
	assert.Equal(t, seeded, runtest.Start(t, source).PlaySchedule("choose:a a@_,_").ListResults()[0])
	s := runtest.Start(t, source).PlaySchedule("choose:a@41 a@4,999")
	assert.Equal(t, []string{"{42, 5, 1000}"}, s.ListResults())
	assert.Equal(t, []string{"choose:a@41", "a@4,999"}, s.Model().FormatActions(s.Actions()))
	assert.ErrorContains(t, runtest.Start(t, source).TrySchedule("a@1,1,1"), "meets only 2 choices")
	assert.ErrorContains(t, s.TrySchedule("choose:a@1"), "the race has begun")
}

func TestALongScheduleIsFoldedAndReadsBack(t *testing.T) {
	model := runtest.Start(t, "@ redis client 'a b'\nPING\n@ redis client c\nPING").Model()
	words := strings.Split("c,"+strings.Repeat("tick,a b,", 100)+"c,c", ",")
	folded := sim.FormatSchedule(words)
	assert.Equal(t, `c 100*( tick "a b" ) c c`, folded)
	actions, err := model.ParseSchedule(folded)
	require.NoError(t, err)
	assert.Equal(t, words, model.FormatActions(actions))
	for text, expected := range map[string]string{"2*( c": "N*( ACTIONS )", "999999999*( c )": "at most 1000000 actions"} {
		_, err = model.ParseSchedule(text)
		assert.ErrorContains(t, err, expected)
	}
}

func TestSetupIsRefusedAtItsLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 200 million instructions")
	}
	_, err := sim.Compile(runtest.ParseLab(t, "@ lua setup\nfor i = 1, 1000 do r:pcall('EVAL', 'local s = (\"x\"):rep(1e6) for i = 1, 50 do s:upper() end', 0) end"), sim.Options{})
	assert.ErrorContains(t, err, "its scripts ran for more than")
}
