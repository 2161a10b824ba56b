package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/history/runtest"
)

func TestAReadyClientHoldsTheClock(t *testing.T) {
	s := runtest.Start(t, `
@ lua client early
r:set("k", 1, "PX", 50) r:ping()
@ lua client late
sleep(100) r:ping()`)
	assert.Equal(t, "early tick", s.FormatEnabled())
	s.PlaySchedule("early")
	assert.Equal(t, "early", s.FormatEnabled())
	assert.EqualError(t, s.TrySchedule("tick"),
		"action 1 (tick) is not allowed: early has a command to send, and commands take no time; step or stall it first")
	s.PlaySchedule("early tick")
	assert.Equal(t, int64(50), s.State().Now())
	assert.Empty(t, s.GetString("k"))
}

func TestAScheduleThatIsNotAllowedSaysWhy(t *testing.T) {
	const source = `
@ lua world
crashes = 1
stalls = 1
@ redis client a
PING
@ redis client b reliable
BLPOP q 0`
	for schedule, expected := range map[string]string{
		"a a":             "action 2 (a) is not allowed: a has returned",
		"b b":             "b is blocked",
		"crash:b":         "b is marked reliable",
		"crash:a crash:b": "the lab's budget of crashes (1) is used up",
		"drop-reply:a":    "the lab allows no drops",
		"stall:a a":       "a is stalled",
		"resume:a":        "a is not stalled",
		"tick":            "nothing is waiting for the clock",
		"restart:2":       "there is no server 2",
		"restart:x":       `restart needs a number from 1 up, not "x"`,
		"a c":             `action 2 (c): there is no client "c"; the clients are a, b`,
		"kill:a":          `there is no action "kill"`,
		"wait:5":          "only a tick moves the clock",
	} {
		assert.ErrorContains(t, runtest.Start(t, source).TrySchedule(schedule), expected, schedule)
	}
}

func TestADropBreaksTheConnectionBeforeOrAfterTheCommand(t *testing.T) {
	const source = `
@ lua world
drops = 1
@ lua client a
r:multi()
local first = r:pcall("EXEC")
return {first.err, r:pcall("INCR", "n"), r:get("n")}`
	assert.Equal(t, []string{`{"connection lost", 1, "1"}`}, runtest.Start(t, source).PlaySchedule("a drop-request:a a a").ListResults())
	assert.Equal(t, []string{`{[2] = {err = "connection lost"}, [3] = false}`}, runtest.Start(t, source).PlaySchedule("a a drop-request:a a").ListResults())
	assert.Equal(t, []string{`{[2] = {err = "connection lost"}, [3] = "1"}`}, runtest.Start(t, source).PlaySchedule("a a drop-reply:a a").ListResults())
}

func TestARestartKeepsWhatWasOnDisk(t *testing.T) {
	const clients = `
@ redis setup
SET base 1
@ lua client a
r:set("first", 1) sleep(999) r:set("second", 1) sleep(1) r:set("third", 1) sleep(5)`
	for persistence, expected := range map[string]string{"always": "1111", "everysec": "111", "none": "1"} {
		s := runtest.Start(t, "@ lua world\nrestarts = 1\npersistence = '"+persistence+"'"+clients).PlaySchedule("a tick a tick a restart:1")
		assert.Equal(t, expected, s.GetString("base")+s.GetString("first")+s.GetString("second")+s.GetString("third"), persistence)
	}
}

func TestARestartFailsABlockedCallAtOnceAndOthersAtTheirNextStep(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
restarts = 1
@ lua client blocked
return r:pcall("BLPOP", "q", 0).err
@ lua client between
local sha = r:script("load", "return 1")
return {r:pcall("PING").err, r:pcall("EVALSHA", sha, 0).err:sub(1, 8)}
@ lua client unconnected
return r:ping().ok`).PlaySchedule("blocked between restart:1")
	assert.Equal(t, []string{`"connection lost"`, "ready", "ready"}, s.ListResults())
	assert.Equal(t, []string{`"connection lost"`, `{"connection lost", "NOSCRIPT"}`, `"PONG"`}, s.RunToEnd().ListResults())
}

func TestBlockedClientsAreServedInOrderAndTimeOutIdle(t *testing.T) {
	s := runtest.Start(t, `
@ lua client pop copies=2
local got = r:blpop("q", 1)
r:ping()
return got and got[2]
@ lua client push
r:rpush("q", "job") sleep(5000)`).PlaySchedule("pop.2 pop.1 push pop.2 tick")
	assert.Equal(t, "pop.1 tick", s.FormatEnabled())
	assert.Equal(t, []string{"false", `"job"`, "true"}, s.RunToEnd().ListResults())
}

func TestClientsOnOneConnectionShareItsStateAndItsBlocking(t *testing.T) {
	s := runtest.Start(t, `
@ lua client a connection=pool
r:multi()
@ lua client b connection=pool
local queued = r:get("k").ok
r:exec()
r:blpop("q", 1)
return queued
@ redis client c connection=pool
PING`).PlaySchedule("a b b b")
	assert.ErrorContains(t, s.TrySchedule("c"), "shares a connection on which another client is blocked")
	assert.Equal(t, []string{"true", `"QUEUED"`, "true"}, s.PlaySchedule("tick c").ListResults())
}

func TestMessagesWaitForReceive(t *testing.T) {
	s := runtest.Start(t, `
@ lua client listener
r:subscribe("news", "sport")
sleep(10)
return {r:receive()[3], r:receive()[3], r:receive(50)}
@ redis client speaker
PUBLISH news one
@ redis client other
PUBLISH sport two`).PlaySchedule("listener speaker tick")
	assert.Equal(t, "listening", s.ListResults()[0])
	assert.Equal(t, `{"one", "two", false}`, s.PlaySchedule("other tick").ListResults()[0])
}

func TestARunStopsWhereItCannotEnd(t *testing.T) {
	for source, expected := range map[string]string{
		"@ redis client a\nBLPOP q 0":                                    "broken: deadlock: a is blocked in BLPOP q 0 (line 2)",
		"@ lua client a\nwhile not r:get('k') do sleep(10) end":          "broken: the race can never end: a keeps sending GET k (line 2)",
		"@ lua client a\nr:set('k', 1, 'PX', 9) while r:get('k') do end": "unknown: a loop that never sleeps",
	} {
		s := runtest.Start(t, source).RunToEnd()
		assert.True(t, s.IsStuck())
		assert.Contains(t, s.ListVerdicts()[1], expected)
		assert.Less(t, s.Len(), 40)
	}
}

func TestALabelWithSpacesNeedsNoQuotesInASchedule(t *testing.T) {
	s := runtest.Start(t, "@ lua world\ncrashes = 1\n@ redis client 'night shift' copies=3\nPING")
	s.PlaySchedule(`night shift.1 "night shift.2" crash:night shift.3`)
	assert.Equal(t, []string{"true", "true", "crashed"}, s.ListResults())
}
