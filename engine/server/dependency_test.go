package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/server"
)

func TestRefusalsRaiseUnsupported(t *testing.T) {
	for lines, expected := range map[string]string{
		"VADD h VALUES 1 1 x": "does not have VADD", "JSON.GET k": "does not have JSON.GET", "MULTI; VCARD k; VDIM k; EXEC": "does not have VCARD",
		`EVAL "redis.pcall('VCARD', 'k') return 1" 0`: "does not have VCARD", "SETRANGE k 2000000 x": "of data",
		"SADD s a; MULTI; SRANDMEMBER s -2000000; EXEC": "random elements", "SCRIPT DEBUG YES": "debugger", "SHUTDOWN": "SHUTDOWN",
		"CONFIG SET maxmemory 1; SET k v": "", "NOPE": "", "SADD s a; SETRANGE s 2000000 x": "", `EVAL "return redis.error_reply('ERR txlab x')" 0`: "",
	} {
		w := newTestServerWithOptions(t, server.Options{MaxMemory: 1 << 20})
		for line := range strings.SplitSeq(lines, "; ") {
			w.runLine(1, line)
		}
		assert.Equal(t, expected != "", w.DrainDependencies()&server.Unsupported != 0, lines)
		assert.Contains(t, w.DrainRefusal(), expected, lines)
		assert.Empty(t, w.DrainRefusal())
	}
	for _, line := range []string{"VDIM k", `EVAL_RO "redis.pcall('VDIM', 'k')" 0`} {
		w := newTestServer(t)
		w.Query(w.splitLine(line))
		assert.Equal(t, server.Unsupported, w.DrainDependencies(), line)
		assert.Contains(t, w.DrainRefusal(), "VDIM", line)
	}
}

func TestSetReplRaisesUnsupportedWhereAReplicaWouldShowIt(t *testing.T) {
	for script, isUnsupported := range map[string]bool{
		"redis.set_repl(redis.REPL_AOF) redis.call('set', 'k', 1)":                              true,
		"redis.set_repl(redis.REPL_REPLICA) redis.call('set', 'k', 1)":                          false,
		"redis.set_repl(redis.REPL_NONE) redis.call('get', 'k') redis.set_repl(redis.REPL_ALL)": false,
	} {
		primary, _ := newPrimary(t)
		primary.mustRun(1, `EVAL "`+script+`" 0`)
		assert.Equal(t, isUnsupported, primary.DrainDependencies()&server.Unsupported != 0, script)
	}
}

func TestPfcountInACheckLeavesTheCacheAlone(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "PFADD h a b")
	before := w.AppendFingerprint(nil, 0)
	assert.EqualValues(t, 2, w.Query(w.splitLine("PFCOUNT h")).Int)
	assert.Equal(t, before, w.AppendFingerprint(nil, 0))
	_, mayWrite := server.ExtractKeys(w.splitLine("PFCOUNT h"))
	assert.True(t, mayWrite)
}

func TestKnownCommandsIncludeUnimplementedOnes(t *testing.T) {
	for line, expected := range map[string]bool{"get": true, "VADD": true, "function dump": true, "GTE k": false, "CLIENT LSIT": false, "": false} {
		assert.Equal(t, expected, server.IsKnownCommand(strings.Fields(line)), line)
	}
	assert.Subset(t, server.ListCommandNames(), []string{"GET", "VADD", "CLIENT LIST", "FUNCTION DUMP"})
}

func TestHandshakesDependOnlyOnConnectionID(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "HELLO 3 SETNAME a", "CLIENT SETINFO LIB-NAME redis-py", "CLIENT SETINFO LIB-VER 7", "CLIENT SETNAME b", "SELECT 1", "PING", "COMMAND DOCS GET")
	assert.Equal(t, server.ConnectionID, w.DrainDependencies())
}

func TestTimeIsUniqueAcrossUnits(t *testing.T) {
	w := newTestServer(t)
	before := w.fingerprint(server.Clock)
	assert.Equal(t, []string{"1800000000", "0"}, w.runAndFlatten("TIME"))
	assert.NotEqual(t, before, w.fingerprint(server.Clock))
	assert.Equal(t, []string{"1", "1"}, w.runAndFlatten(`EVAL "return {redis.call('TIME')[2], redis.call('TIME')[2]}" 0`))
	assert.Equal(t, "2", w.Restart(startTime).Query([]string{"TIME"}).Items[1].Str)
	w.Advance(startTime + 1)
	assert.Equal(t, "1000", w.runAndFlatten("TIME")[1])
	w.AdvanceMicroseconds(startTime*1000 + 1234)
	assert.Equal(t, "1234", w.runAndFlatten("TIME")[1])
}

func TestScriptsAndLibrariesCountAgainstTheDataLimit(t *testing.T) {
	for _, line := range []string{`SCRIPT LOAD "return @"`, `FUNCTION LOAD "#!lua name=l@\nredis.register_function('f@', function() return 1 end)"`} {
		w := newTestServerWithOptions(t, server.Options{MaxMemory: 1 << 20})
		for i := 0; w.DrainRefusal() == ""; i++ {
			require.Less(t, i, 1024)
			w.runLine(1, strings.ReplaceAll(line, "@", fmt.Sprint(i)))
			require.Less(t, len(w.AppendFingerprint(nil, 0)), 8000)
		}
		assert.InDelta(t, 1<<20, w.ScriptBytes(), 8192)
		assert.GreaterOrEqual(t, w.DrainScriptAllocations(), w.ScriptBytes())
		w.mustRun(1, "SCRIPT FLUSH", "FUNCTION FLUSH")
		assert.Zero(t, w.ScriptBytes())
	}
}

func TestFingerprintOfManyPendingEntriesTracksRelativeTimes(t *testing.T) {
	// Each line is run after a wait of its own.
	fingerprintAfter := func(waits ...int64) string {
		w := newTestServer(t)
		w.mustRun(1, "XGROUP CREATE s g $ MKSTREAM", "XGROUP CREATE s removed $")
		for i, wait := range waits {
			w.Advance(w.Now() + wait)
			for j := range 100 {
				w.mustRun(1, fmt.Sprintf("XADD s %d-%d f v", i+1, j), fmt.Sprintf("XREADGROUP GROUP g c%d-%d STREAMS s >", i, j), "XREADGROUP GROUP removed c STREAMS s >")
				w.AppendFingerprint(nil, 0)
			}
		}
		w.mustRun(1, "XGROUP DESTROY s removed", "XGROUP DELCONSUMER s g c0-0")
		assert.Less(t, len(w.Keyspace().DB(0).Get("s").AppendFingerprint(nil, w.Now())), 500)
		return w.fingerprint(server.StreamIdleTimes)
	}
	assert.Equal(t, fingerprintAfter(0, 5), fingerprintAfter(70, 5))
	assert.NotEqual(t, fingerprintAfter(0, 5), fingerprintAfter(0, 6))
}
