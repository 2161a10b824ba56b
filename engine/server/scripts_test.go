package server_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server"
)

const (
	scriptClient server.ConnID = iota + 1
	otherClient
)

// scriptServer is a server with both connections open.
type scriptServer struct{ *server.Server }

func newScriptServer(t testing.TB, options server.Options) scriptServer {
	s := server.New(options)
	require.NoError(t, s.Open(scriptClient))
	require.NoError(t, s.Open(otherClient))
	t.Cleanup(s.AbortScript)
	return scriptServer{s}
}

func (s scriptServer) runCommand(args ...string) resp.Value {
	reply, _ := s.Do(scriptClient, args)
	return reply
}

func (s scriptServer) submit(id server.ConnID, args ...string) (resp.Value, server.Status) {
	return s.Submit(id, args)
}

func (s scriptServer) clone() scriptServer { return scriptServer{s.Clone()} }

func (s scriptServer) fingerprint() string { return string(s.AppendFingerprint(nil, 0)) }

// nextDeliveries runs slices until something is delivered.
func (s scriptServer) nextDeliveries(t *testing.T) []server.Delivery {
	for range 1000 {
		s.RunSlice()
		if deliveries := s.DrainDeliveries(); len(deliveries) > 0 {
			return deliveries
		}
	}
	require.Fail(t, "nothing was delivered")
	return nil
}

const counterLibrary = `#!lua name=lib
local n, seen = 0, {}
redis.register_function('next', function() n = n + 1 seen[n] = true return n + #seen end)
redis.register_function{function_name = 'peek', callback = function() n = n + 1 return n end, flags = {'no-writes'}}
redis.register_function('spin', function() while true do end end)`

func TestClonesDoNotShareScriptState(t *testing.T) {
	for name, c := range map[string]struct{ change, probe []string }{
		"upvalues":  {[]string{"FCALL", "next", "0"}, []string{"FCALL", "next", "0"}},
		"generator": {[]string{"EVAL", "return math.random(1e9)", "0"}, []string{"EVAL", "return math.random(1e9)", "0"}},
		"cjson":     {[]string{"EVAL", "cjson.encode_number_precision(2)", "0"}, []string{"EVAL", "return cjson.encode(1/3)", "0"}},
		"cache":     {[]string{"SCRIPT", "LOAD", "return 1"}, []string{"SCRIPT", "EXISTS", "e0e1f9fabfc9d4800c877a703b823ac0578ff8db"}},
		"libraries": {[]string{"FUNCTION", "DELETE", "lib"}, []string{"FUNCTION", "LIST"}},
	} {
		t.Run(name, func(t *testing.T) {
			original := newScriptServer(t, server.Options{})
			original.runCommand("FUNCTION", "LOAD", counterLibrary)
			original.runCommand("FCALL", "next", "0")
			original.runCommand("SCRIPT", "LOAD", "return 2")
			if c.change[0] == "EVAL" {
				original.runCommand("SCRIPT", "LOAD", c.change[1])
			}
			before, expected := original.fingerprint(), original.clone().runCommand(c.probe...)
			unmodified, duplicate := original.clone(), original.clone()

			require.False(t, original.runCommand(c.change...).IsError())
			duplicate.runCommand(c.change...)
			assert.NotEqual(t, before, original.fingerprint())
			assert.Equal(t, original.fingerprint(), duplicate.fingerprint())
			assert.NotEqual(t, expected, original.runCommand(c.probe...))
			assert.Equal(t, before, unmodified.fingerprint())
			assert.Equal(t, expected, unmodified.runCommand(c.probe...))
		})
	}
}

func TestQueryPreservesLibraryState(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	s.runCommand("FUNCTION", "LOAD", counterLibrary)
	s.runCommand("FCALL", "peek", "0")
	assert.Equal(t, resp.Int(2), s.Query([]string{"FCALL_RO", "peek", "0"}))
	assert.Equal(t, resp.Int(2), s.runCommand("FCALL", "peek", "0"))
}

func TestARestartKeepsLibrariesAsLoadedAndNoScripts(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	s.runCommand("FUNCTION", "LOAD", counterLibrary)
	s.runCommand("FCALL", "peek", "0")
	sha := s.runCommand("SCRIPT", "LOAD", "return 1").Str
	booted := scriptServer{s.Restart(0)}
	require.NoError(t, booted.Open(scriptClient))
	assert.Equal(t, resp.Int(1), booted.runCommand("FCALL", "peek", "0"))
	assert.Contains(t, booted.runCommand("EVALSHA", sha, "0").Str, "NOSCRIPT")
}

func TestEvalEvictsTheScriptLeastRecentlyUsed(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	computeSHA := func(n int) string { return s.clone().runCommand("SCRIPT", "LOAD", "return "+strconv.Itoa(n)).Str }
	s.runCommand("SCRIPT", "LOAD", "return 0")
	for n := range server.MaxEvalScripts + 1 {
		s.runCommand("EVAL", "return "+strconv.Itoa(n), "0")
	}
	s.runCommand("EVALSHA", computeSHA(1), "0")
	s.runCommand("EVAL", "return -1", "0")
	assert.Equal(t, resp.Array(resp.Int(1), resp.Int(1), resp.Int(0), resp.Int(1)), s.runCommand("SCRIPT", "EXISTS", computeSHA(0), computeSHA(1), computeSHA(2), computeSHA(3)))
}

func TestScriptsReportDependencies(t *testing.T) {
	for source, expected := range map[string]server.Dependency{
		"return redis.call('INCR', 'n')":           0,
		"return math.random()":                     server.ScriptRandom,
		"return os.clock()":                        server.Clock,
		"return redis.call('TIME')":                server.Clock,
		"pcall(function() while true do end end)":  server.OutOfBudget,
		"while true do redis.call('GET', 'k') end": server.OutOfBudget,
	} {
		s := newScriptServer(t, server.Options{ScriptBudget: 10_000})
		s.DrainDependencies()
		reply := s.runCommand("EVAL", source, "0")
		assert.Equal(t, expected, s.DrainDependencies(), source)
		assert.Equal(t, expected == server.OutOfBudget, reply.IsError(), source)
	}
}

func TestResourceExhaustionPreservesData(t *testing.T) {
	if testing.Short() {
		t.Skip("stress test: it allocates hundreds of megabytes")
	}
	for source, expected := range map[string]string{
		"local s = 'x' while true do s = s .. s end":                              "memory",
		"local t = {} for i = 1, 60 do t = {t, t} end return t":                   "reply is too large",
		"local t = {} t.map = {a = t, b = t} return t":                            "reply is too large",
		"local s, t = ('x'):rep(1e6), {} for i = 1, 999 do t[i] = s end return t": "reply is too large",
		"local function f() return 1 + f() end return f()":                        "stack overflow",
	} {
		s := newScriptServer(t, server.Options{})
		s.runCommand("SET", "k", "v")
		assert.Contains(t, s.runCommand("EVAL", source, "0").Str, expected, source)
		assert.Equal(t, resp.Bulk("v"), s.runCommand("EVAL", "return redis.call('GET', 'k')", "0"))
	}
}

func TestACyclicReplyEndsInAnError(t *testing.T) {
	reply := newScriptServer(t, server.Options{}).runCommand("EVAL", "local t = {} t[1] = t return t", "0")
	for reply.Kind == resp.KindArray {
		reply = reply.Items[0]
	}
	assert.Equal(t, resp.Error("ERR reached lua stack limit"), reply)
}

// startBusyScript submits the commands, the last of which must stay running, and waits until others receive BUSY.
func startBusyScript(t *testing.T, commands ...[]string) (s scriptServer, busy string) {
	s = newScriptServer(t, server.Options{})
	s.runCommand("CONFIG", "SET", "busy-reply-threshold", "30")
	for _, command := range commands {
		s.submit(scriptClient, command...)
	}
	_, status := s.submit(otherClient, "PING")
	require.Equal(t, server.Pending, status)
	reply := s.nextDeliveries(t)[0]
	require.Equal(t, otherClient, reply.Conn)
	return s, reply.Value.Str
}

func TestScriptKillBypassesPcall(t *testing.T) {
	for _, infiniteLoop := range []string{"while true do end", "('a'):rep(99):find(('a*'):rep(20) .. 'b')", "coroutine.wrap(function() while true do end end)()"} {
		s, busy := startBusyScript(t, []string{"EVAL", "\nwhile true do pcall(function() " + infiniteLoop + " end) end", "0"})
		assert.Equal(t, "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.", busy)
		for _, rejected := range []string{"KILL", "STATS"} {
			reply, _ := s.submit(otherClient, "FUNCTION", rejected)
			assert.Equal(t, busy, reply.Str)
		}
		reply, _ := s.submit(otherClient, "SCRIPT", "KILL")
		assert.Equal(t, resp.OK, reply)
		assert.Regexp(t, `^ERR Script killed by user with SCRIPT KILL\.\.\. script: \w{40}, on @user_script:2\.$`, s.nextDeliveries(t)[0].Value.Str)
		assert.Equal(t, resp.Int(1), s.runCommand("EVAL", "return 1", "0"))
	}
}

func TestFunctionKillStopsAFunction(t *testing.T) {
	s, busy := startBusyScript(t, []string{"FUNCTION", "LOAD", counterLibrary}, []string{"FCALL", "SPIN", "1", "k"})
	assert.Equal(t, "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.", busy)
	reply, _ := s.submit(otherClient, "SCRIPT", "KILL")
	assert.Equal(t, busy, reply.Str)
	reply, _ = s.submit(otherClient, "FUNCTION", "STATS")
	running := reply.Items[1].Items
	assert.Equal(t, resp.Bulk("spin"), running[1])
	assert.Equal(t, resp.Bulks([]string{"FCALL", "SPIN", "1", "k"}), running[3])
	assert.GreaterOrEqual(t, running[5].Int, int64(30))
	s.submit(otherClient, "FUNCTION", "KILL")
	assert.Equal(t, "ERR Script killed by user with SCRIPT KILL... script: spin, on @user_function:5.", s.nextDeliveries(t)[0].Value.Str)
}

func TestAScriptThatHasWrittenCannotBeKilled(t *testing.T) {
	s, _ := startBusyScript(t, []string{"EVAL", "redis.call('DEL', 'absent') while true do end", "0"})
	reply, _ := s.submit(otherClient, "SCRIPT", "KILL")
	assert.Contains(t, reply.Str, "UNKILLABLE ")
	s.RunSlice()
	_, running := s.RunningScriptConn()
	assert.True(t, running)
}

func TestExecContinuesAfterScriptKill(t *testing.T) {
	s, _ := startBusyScript(t, []string{"MULTI"}, []string{"INCR", "n"}, []string{"EVAL", "while true do end", "0"}, []string{"INCR", "n"}, []string{"EXEC"})
	s.submit(otherClient, "SCRIPT", "KILL")
	replies := s.nextDeliveries(t)[0].Value.Items
	require.Len(t, replies, 3)
	assert.Contains(t, replies[1].Str, "Script killed")
	assert.Equal(t, resp.Int(2), replies[2])
}

func TestSlicedScriptIsAtomic(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	_, status := s.submit(scriptClient, "EVAL", "for i = 1, 30000 do redis.call('INCR', KEYS[1]) end return ARGV[1]", "1", "n", "done")
	require.Equal(t, server.Pending, status)
	s.submit(otherClient, "GET", "n")
	deliveries := s.nextDeliveries(t)
	require.Len(t, deliveries, 2)
	assert.Equal(t, resp.Bulk("done"), deliveries[0].Value)
	assert.Equal(t, resp.Bulk("30000"), deliveries[1].Value)
}

func BenchmarkTransferByEval(b *testing.B) {
	const transfer = `if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
		redis.call('DECRBY', KEYS[1], ARGV[1]) redis.call('INCRBY', KEYS[2], ARGV[1]) return 1`
	s := newScriptServer(b, server.Options{})
	s.runCommand("SET", "from", "1000000000000")
	args := []string{"EVAL", transfer, "2", "from", "to", "1"}
	for name, run := range map[string]func(server.ConnID, []string) (resp.Value, server.Status){"Do": s.Do, "Submit": s.Submit} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if reply, _ := run(scriptClient, args); reply.Int != 1 {
					b.Fatal(reply)
				}
			}
		})
	}
}

func TestLibraryHeapIsBounded(t *testing.T) {
	const growingLibrary = `#!lua name=hoard
		local kept = {}
		redis.register_function('keep', function() kept[#kept + 1] = ('x'):rep(5e6) return #kept end)
		redis.register_function('waste', function() return #('x'):rep(2e7) end)`
	s := newScriptServer(t, server.Options{})
	s.runCommand("FUNCTION", "LOAD", growingLibrary)
	for n := range 4 {
		assert.Equal(t, resp.Int(20_000_000), s.runCommand("FCALL", "waste", "0"))
		assert.Equal(t, resp.Int(n+1), s.runCommand("FCALL", "keep", "0"))
	}
	assert.Contains(t, s.runCommand("FCALL", "keep", "0").Str, "OOM txlab lets function libraries")
	s.runCommand("FUNCTION", "LOAD", "REPLACE", growingLibrary)
	assert.Equal(t, resp.Int(1), s.runCommand("FCALL", "keep", "0"))
	assert.Contains(t, s.runCommand("FUNCTION", "LOAD", "#!lua name=big\nlocal s = ('x'):rep(2e7) redis.register_function('f', function() return s end)").Str, "OOM")
}

func TestRetainedCoroutineIsAlwaysRejected(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	s.runCommand("FUNCTION", "LOAD", `#!lua name=lib
		local f redis.register_function('f', function() f = f or coroutine.wrap(function() coroutine.yield(1) end) return f() end)`)
	assert.Equal(t, resp.Int(1), s.runCommand("FCALL", "f", "0"))
	expectedError := s.runCommand("FCALL", "f", "0")
	assert.Contains(t, expectedError.Str, "keeps a coroutine")
	assert.Equal(t, expectedError, s.clone().runCommand("FCALL", "f", "0"))
}

func TestScanningCommandsConsumeScriptBudget(t *testing.T) {
	s := newScriptServer(t, server.Options{ScriptBudget: 200_000})
	s.runCommand("EVAL", "for i = 1, 4000 do redis.call('RPUSH', 'list', i) end", "0")
	assert.Equal(t, resp.Null, s.runCommand("EVAL", "for i = 1, 500 do redis.call('LRANGE', 'list', 0, 0) end", "0"))
	assert.Contains(t, s.runCommand("EVAL", "for i = 1, 500 do redis.call('LPOS', 'list', 'absent') end", "0").Str, "Script stopped")
}

func TestOversizedLibraryStatesHaveDistinctFingerprints(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	s.runCommand("FUNCTION", "LOAD", `#!lua name=lib
		local big, kept = ('x'):rep(1e6), {}
		for i = 1, 30 do kept[i] = big end
		redis.register_function('set', function(_, args) kept[30] = big .. args[1] return 1 end)`)
	other := s.clone()
	require.Equal(t, resp.Int(1), s.runCommand("FCALL", "set", "0", "a"))
	other.runCommand("FCALL", "set", "0", "b")
	assert.False(t, s.fingerprint() == other.fingerprint())
}

func TestLoadAtTheLibraryHeapLimitDoesNotMeasureEveryLibrary(t *testing.T) {
	s := newScriptServer(t, server.Options{})
	load := func(index int) resp.Value {
		const source = "#!lua name=l%d\nlocal t = {} for i = 1, 200 do t[i] = {} end redis.register_function('f%[1]d', function() return #t end)"
		return s.runCommand("FUNCTION", "LOAD", fmt.Sprintf(source, index))
	}
	count := 0
	for ; !load(count).IsError(); count++ {
		require.Less(t, count, 10_000)
	}
	rejectedAllocations := testing.AllocsPerRun(2, func() { assert.Contains(t, load(count).Str, "in their variables") })
	s.runCommand("FUNCTION", "DELETE", "l100")
	assert.False(t, load(100).IsError(), "the deleted library's heap is free again")
	s.runCommand("FUNCTION", "FLUSH")
	assert.Less(t, rejectedAllocations, 2*testing.AllocsPerRun(2, func() { count++; load(count) }))
}
