package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/client"
	"txlab/engine/history/runtest"
	"txlab/engine/sim"
)

func TestWhatAProgramEndsWith(t *testing.T) {
	for program, expected := range map[string]string{
		``:                                          "true",
		`return nil`:                                "true",
		`return false`:                              "false",
		`return {me, copy, now() % 1000}`:           `{"a", 1, 0}`,
		`return {b = 1, a = {2.5}, "x"}`:            `{"x", a = {2.5}, b = 1}`,
		`return r:get("none")`:                      "false",
		`return r:SET("k", 0.1)`:                    `{ok = "OK"}`,
		`r:set("k", 3) return r:get("k")`:           `"3"`,
		`return r:pcall("INCR")`:                    `{err = "ERR wrong number of arguments for 'incr' command"}`,
		`r:hset("h", "f", 1) r:incr("h")`:           "line 2: WRONGTYPE Operation against a key holding the wrong kind of value",
		`return select(2, pcall(r.get, r))`:         `"ERR wrong number of arguments for 'get' command"`,
		`r:set("k", {})`:                            "line 2: ERR Lua redis lib command arguments must be strings or integers",
		`r.get("k")`:                                "line 2: write r:get(...) with a colon, not r.get(...)",
		`redis.call("PING")`:                        "line 2: redis.call is for scripts on the server; a client program writes r:call(...)",
		`return print`:                              "line 2: a result must be plain data, and this one holds a function",
		`local t = {} t.t = t return t`:             "line 2: a result may be nested at most 100 deep, and cannot contain itself",
		`sleep("soon")`:                             "line 2: bad argument #1 to 'sleep' (number expected, got string)",
		`sleep(-1)`:                                 "line 2: a wait must be from 0 ms to ten years",
		`string.x = 1`:                              "line 2: Attempt to modify a readonly table",
		`r.x = 1`:                                   "line 2: Attempt to modify a readonly table",
		`error({code = 1})`:                         "line 2: {code = 1}",
		"r:ping()\nwhile true do end":               "line 3: stopped after 10000000 instructions without sending a command; is there an endless loop?",
		`r:hello(3) return r:zscore("z", 1) ~= nil`: "false",
		`return r:pipeline(function(p) end)`:        "{}",
		`return r:pipeline(function(p) p:set("k", "v") p:incr("k") p:call("GET", "k") end)`: `{{ok = "OK"}, {err = "ERR value is not an integer or out of range"}, "v"}`,
	} {
		assert.Equal(t, []string{expected}, runtest.Start(t, "@ lua client a\n"+program).RunToEnd().ListResults(), program)
	}
}

func TestGlobalsArePrivate(t *testing.T) {
	s := runtest.Start(t, "@ lua client a copies=2\nn = (n or 0) + 1 r:ping() n = n + 1 return n")
	assert.Equal(t, []string{"2", "2"}, s.RunToEnd().ListResults())
}

func TestAPipelineIsOneRoundTripOfSeveralSteps(t *testing.T) {
	const source = `
@ lua world
drops = 1
@ lua client a
return (pcall(r.pipeline, r, function(p) p:incr("n") p:incr("n") p:incr("n") end))`
	s := runtest.Start(t, source).PlaySchedule("a a a")
	assert.Equal(t, sim.Traffic{Commands: 3, RoundTrips: 1, Bytes: int64(3 * len("*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n"))}, s.State().DescribeClient(0).Traffic)
	s = runtest.Start(t, source).PlaySchedule("a drop-request:a")
	assert.Equal(t, []string{"false"}, s.ListResults())
	assert.Equal(t, "1", s.GetString("n"))
}

func TestAProgramShowsItsLineLocalsAndOutputAtEveryPosition(t *testing.T) {
	s := runtest.Start(t, `
@ lua client a
local seen = {}
for i = 1, 2 do
  print("turn", i)
  seen[i] = r:incr("n")
end`).RunToEnd()
	s.Seek(1)
	view := s.State().DescribeClient(0)
	assert.Equal(t, 5, view.Line)
	assert.Equal(t, []client.Variable{{Name: "seen", Value: "{1}"}, {Name: "i", Value: "2"}}, view.Locals)
	assert.Equal(t, []string{"turn 1", "turn 2"}, view.Output)
	assert.Equal(t, []string{"INCR", "n"}, view.Next)
}

func TestChecksSeeSortedResultsAndCannotWrite(t *testing.T) {
	s := runtest.Start(t, `
@ lua world
crashes = 1
@ lua client a copies=4
r:ping()
return 10 - copy * 4
@ lua check sorted
error(table.concat(results.a, " ") .. " " .. crashed.a .. " " .. count(results.a, 2), 0)
@ lua check writes
r:set("k", 1)
@ lua always early
assert(#results.a < 2, "two have returned")`).PlaySchedule("a.1 a.2")
	assert.Equal(t, []string{"pending", "pending", "broken: two have returned", "pending", "pending"}, s.ListVerdicts())
	s.PlaySchedule("crash:a.3 a.4")
	assert.Equal(t, "broken: -6 2 6 1 1", s.ListVerdicts()[0])
	assert.Contains(t, s.ListVerdicts()[1], "broken: ERR")
	assert.Empty(t, s.GetString("k"))
}

func TestSetupFailsAtItsLine(t *testing.T) {
	for source, expected := range map[string]string{
		"@ redis setup\nSET k v\nINCR k": "line 3: setup failed: ERR value is not an integer or out of range",
		"@ redis setup\nBLPOP q 0":       "line 2: setup failed: ERR this command would wait, and nothing else runs yet",
		"@ lua setup\n\nerror('no')":     "line 3: setup failed: no",
	} {
		_, err := sim.Compile(runtest.ParseLab(t, source), sim.Options{})
		require.EqualError(t, err, expected)
	}
}
