package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server"
)

func TestWatchRecordsFirstCause(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SET lease x PX 10", "WATCH stock lease other stock", "MULTI", "INCR stock")
	w.SetStepIndex(7)
	w.mustRun(2, "SET stock 1")
	w.SetStepIndex(8)
	w.mustRun(2, "DEL stock")
	w.Advance(startTime + 10)

	info := w.DescribeConn(1)
	assert.Equal(t, []server.Watch{
		{Key: "stock", Dirty: true, Cause: server.Cause{StepIndex: 7, Event: "set"}},
		{Key: "lease", Dirty: true, Cause: server.Cause{StepIndex: 8, Event: "expired"}},
		{Key: "other"},
	}, info.Watches)
	assert.Equal(t, [][]string{{"INCR", "stock"}}, info.Queue)
	assert.Equal(t, "(nil)", w.runLine(1, "EXEC"))
	assert.Empty(t, w.DescribeConn(1).Watches)
}

func TestWatchesAreDirtiedIndependently(t *testing.T) {
	w := newTestServer(t)
	for round := range 2 {
		for i := range 100 {
			w.mustRun(1, fmt.Sprint("WATCH k", i+round))
			if i%40 == 39 {
				w.mustRun(2, fmt.Sprintf("SET k%d v", i))
			}
		}
		for _, watch := range w.DescribeConn(1).Watches {
			assert.Equal(t, watch.Key == "k39" || watch.Key == "k79", watch.Dirty, watch.Key)
		}
		w.mustRun(1, "UNWATCH")
	}
}

func TestMessageOverflowClosesSubscriber(t *testing.T) {
	w := newTestServer(t)
	for id := server.ConnID(4); id < 104; id++ {
		require.NoError(t, w.Open(id))
		w.mustRun(id, "SUBSCRIBE c")
	}
	w.mustRun(1, "SUBSCRIBE c")
	w.mustRun(2, `EVAL "for i = 1, 6000 do redis.call('PUBLISH', 'c', i) end" 0`)
	deliveries := w.DrainDeliveries()
	assert.Equal(t, server.Disconnect, deliveries[len(deliveries)-1].Kind)
	assert.False(t, w.IsOpen(1))
}

type recorder []string

func (r *recorder) OnCommand(depth int, args []string, reply resp.Value) {
	*r = append(*r, fmt.Sprint(depth, args, " ", resp.Format(reply)))
}

func (r *recorder) OnChange(change keyspace.Change) {
	*r = append(*r, fmt.Sprint(change.Event, " ", change.DB, change.Key))
}

func TestObserverReceivesQueuedCommands(t *testing.T) {
	w, seen := newTestServer(t), new(recorder)
	w.SetObserver(seen)
	w.mustRun(1, "MULTI", "SET k 1", "GET k", "FLUSHALL", "EXEC")
	assert.Equal(t, &recorder{"set 0k", "1 [SET k 1] OK", `1 [GET k] "1"`, "flushdb 0", "1 [FLUSHALL] OK"}, seen)
}

func TestTheCallerMayReuseItsArguments(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "MULTI")
	args := []string{"SET", "k", "1"}
	w.Do(1, args)
	clear(args)
	w.mustRun(1, "EXEC")
	assert.Equal(t, `"1"`, w.runLine(1, "GET k"))
}

func TestExpiryPrecedesTimeouts(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "CONFIG SET notify-keyspace-events Ex", "SET k v PX 20", "SUBSCRIBE __keyevent@0__:expired")
	assert.Equal(t, "pending", w.runLine(2, "WAIT 1 20"))
	assert.Equal(t, "pending", w.runLine(3, "WAIT 1 10"))
	expiry, _ := w.NextExpiry()
	timeout, _ := w.NextTimeout()
	assert.Equal(t, []int64{startTime + 20, startTime + 10}, []int64{expiry, timeout})

	w.Advance(startTime + 9)
	assert.Empty(t, w.drainDeliveryLines())
	w.Advance(startTime + 20)
	lines := w.drainDeliveryLines()
	require.Len(t, lines, 3)
	assert.Contains(t, lines[0], "expired")
	assert.Equal(t, []string{"3 (integer) 0", "2 (integer) 0"}, lines[1:])
}

func TestWatchesSurviveClone(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "WATCH b a 1 2 3 4 5 6 7 8 9")
	w = w.clone()
	w.mustRun(2, "SET other 1", "WATCH a c")
	w.mustRun(1, "WATCH d")
	assert.Contains(t, w.Query(w.splitLine("INFO clients")).Str, "total_watched_keys:13\r")
	w.mustRun(3, "SET d 1")
	assert.Equal(t, []bool{false, true, false}, []bool{w.HasCleanWatch(1), w.HasCleanWatch(2), w.HasCleanWatch(3)})
	w.mustRun(1, "UNWATCH", "WATCH c")
	w.mustRun(3, "SET a 1")
	assert.Equal(t, []bool{true, false}, []bool{w.HasCleanWatch(1), w.HasCleanWatch(2)})
	assert.Contains(t, w.Query(w.splitLine("INFO clients")).Str, "total_watched_keys:2\r")
}

func TestBlockedClaimIsRescheduledWhenIdleTimeChanges(t *testing.T) {
	for _, agingCommand := range []string{"XNACK x g FAIL IDS 1 1", "XCLAIM x g first 0 1 IDLE 5000"} {
		w := newTestServer(t)
		w.mustRun(1, "XADD x 1 f v", "XGROUP CREATE x g 0", "XREADGROUP GROUP g first STREAMS x >")
		assert.Equal(t, "pending", w.runLine(2, "XREADGROUP GROUP g second BLOCK 0 CLAIM 1000 STREAMS x >"))
		w.Advance(startTime + 999)
		assert.Empty(t, w.drainDeliveryLines())
		w.mustRun(1, agingCommand)
		assert.Len(t, w.drainDeliveryLines(), 1, agingCommand)
	}
}

func TestPipelinedCommandsQueueBehindBlockedCall(t *testing.T) {
	w := newTestServer(t)
	for _, line := range []string{"WAIT 1 0", "ECHO a", "WAIT 1 0", "ECHO b"} {
		assert.Equal(t, "pending", w.runLine(1, line))
	}
	assert.Equal(t, "(integer) 1", w.runLine(2, "CLIENT UNBLOCK 1"))
	assert.Equal(t, []string{"1 (integer) 0", `1 "a"`}, w.drainDeliveryLines())
	w.mustRun(2, "CLIENT UNBLOCK 1 ERROR")
	assert.Equal(t, []string{"1 (error) UNBLOCKED client unblocked via CLIENT UNBLOCK", `1 "b"`}, w.drainDeliveryLines())
}

func TestQueryPreservesSuspendedScript(t *testing.T) {
	w := newTestServer(t)
	assert.Equal(t, "pending", w.submitLine(1, `EVAL "for i = 1, 500000 do end return 7" 0`))
	assert.Equal(t, resp.Int(1), w.Query(w.splitLine(`EVAL_RO "return 1" 0`)))
	assert.Equal(t, "pending", w.submitLine(1, "ECHO a"))
	assert.Equal(t, "pending", w.submitLine(2, "ECHO b"))
	for _, running := w.RunningScriptConn(); running; _, running = w.RunningScriptConn() {
		w.RunSlice()
	}
	assert.Equal(t, []string{"1 (integer) 7", `1 "a"`, `2 "b"`}, w.drainDeliveryLines())
}

func TestInvalidationsCanBeRedirected(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(2, "SUBSCRIBE __redis__:invalidate")
	w.mustRun(1, "HELLO 3", "CLIENT TRACKING on REDIRECT 2", "MGET a b", "SET a 1")
	assert.Equal(t, []string{"2 1) \"message\"\n2) \"__redis__:invalidate\"\n3) 1) \"a\""}, w.drainDeliveryLines())
	w.Close(2)
	w.mustRun(3, "SET b 1")
	assert.Equal(t, []string{"1 1) \"tracking-redir-broken\"\n2) (integer) 2"}, w.drainDeliveryLines())
}

func TestARestartKeepsOnlyTheData(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SET kept 1", "SET brief 1 PX 5", "CONFIG SET hz 20")
	disk := w.Disk()
	w.mustRun(1, "SET late 1")
	for range 2 {
		booted := testServer{disk.Restart(startTime + 5), t}
		assert.False(t, booted.IsOpen(1))
		require.NoError(t, booted.Open(1))
		assert.Equal(t, `1) "kept"`, booted.runLine(1, "KEYS *"))
		assert.Contains(t, booted.runLine(1, "CONFIG GET hz"), `"10"`)
		booted.mustRun(1, "DEL kept")
	}
}

func TestTheDataLimitRefusesAndChangesNothing(t *testing.T) {
	w := newTestServerWithOptions(t, server.Options{MaxMemory: 10 << 10})
	big := strings.Repeat("x", 6<<10)
	w.mustRun(1, "SET a "+big)
	before := w.AppendOutcome(nil)
	const rejection = "(error) OOM txlab holds at most 10.00K of data, and this command would need more"
	for _, line := range []string{"SET b " + big, "APPEND a " + big, "SETRANGE b 100000 x", "COPY a b", "SADD s " + big} {
		assert.Equal(t, rejection, w.runLine(1, line), line[:8])
	}
	w.mustRun(1, "MULTI", "ECHO "+big)
	assert.Equal(t, rejection, w.runLine(1, "ECHO "+big))
	w.mustRun(1, "DISCARD")
	assert.Equal(t, before, w.AppendOutcome(nil))
	w.mustRun(1, "DEL a", "SET b "+big, "FLUSHALL")
	assert.Zero(t, w.Keyspace().Size())
}

func TestQueriesOnlyRead(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SET k v", "SELECT 1")
	assert.Equal(t, resp.Bulk("v"), w.Query(w.splitLine("GET k")))
	for _, line := range []string{"SET k w", "PUBLISH c m", "CONFIG SET hz 1", "MULTI", "SELECT 1", "CLIENT KILL ID 1"} {
		assert.Contains(t, w.Query(w.splitLine(line)).Str, "a check may only read", line)
	}
}

func TestUnimplementedCommandErrors(t *testing.T) {
	w := newTestServer(t)
	assert.Equal(t, "(error) ERR txlab does not have VADD: it does not implement vector sets", w.runLine(1, "vadd k VALUES 1 1 m"))
	for _, line := range []string{"PFDEBUG", "ACL WHOAMI", "SFLUSH 0 1", "DUMP k", "JSON.GET k", "VADD", "MEMORY DOCTOR", "SHUTDOWN"} {
		assert.Contains(t, w.runLine(1, line), "ERR txlab does not have ", line)
	}
}

func TestInfoCounts(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "MSET a 1 b 2", "SET e 1 PX 5", "SET f 1 PX 105", "GET a", "GET none", "WATCH a b")
	w.runLine(1, "SADD a x")
	w.runLine(1, "GET")
	w.runLine(2, "WAIT 1 0")
	w.Advance(startTime + 5)
	report := w.Query(w.splitLine("INFO all")).Str
	for _, line := range []string{
		"connected_clients:3", "blocked_clients:1", "watching_clients:1", "total_watched_keys:2", "expired_keys:1",
		"rdb_changes_since_last_save:4", "keyspace_hits:1", "keyspace_misses:1", "total_error_replies:2", "total_commands_processed:8",
		"cmdstat_get:calls=2,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0", "errorstat_WRONGTYPE:count=1",
		"db0:keys=3,expires=1,avg_ttl=100,subexpiry=0",
	} {
		assert.Contains(t, report, "\r\n"+line+"\r\n")
	}
}

func TestCommandDocsParseSyntaxIntoArguments(t *testing.T) {
	w := newTestServer(t)
	buildArguments := func(name string) string {
		return resp.FormatBrief(w.Query([]string{"COMMAND", "DOCS", name}).Items[1].Items[5], 1000)
	}
	assert.Equal(t, `[{"name": "key", "type": "key", "display_text": "key", "flags": {multiple}}]`, buildArguments("watch"))
	assert.Contains(t, buildArguments("client|pause"), `"type": "oneof", "flags": {optional}, "arguments": [{"name": "write", "type": "pure-token"`)
	assert.Contains(t, buildArguments("mset"), `"type": "block", "flags": {multiple}, "arguments": [{"name": "key"`)
}

func BenchmarkSetAndGet(b *testing.B) {
	w := newTestServer(b)
	keys := make([]string, 10_000)
	for i := range keys {
		keys[i] = fmt.Sprint("key:", i)
	}
	set, get := []string{"SET", "", "value"}, []string{"GET", ""}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		set[1], get[1] = keys[i%len(keys)], keys[i*7%len(keys)]
		w.Do(1, set)
		w.Do(1, get)
	}
}

func BenchmarkTransaction(b *testing.B) {
	w := newTestServer(b)
	commands := [][]string{{"WATCH", "k"}, {"GET", "k"}, {"MULTI"}, {"SET", "k", "1"}, {"EXEC"}}
	b.ReportAllocs()
	for b.Loop() {
		for _, args := range commands {
			w.Do(1, args)
		}
	}
}

func BenchmarkCloneWriteAndFingerprint(b *testing.B) {
	for _, size := range []int{2, 100_000} {
		b.Run(fmt.Sprint(size, " keys"), func(b *testing.B) {
			w := newTestServer(b)
			for i := range size {
				w.Do(1, []string{"SET", fmt.Sprint(i), "1"})
			}
			states := w.detachAll()
			fingerprint, incr := w.AppendFingerprint(nil, 0), []string{"INCR", "1"}
			b.ReportAllocs()
			for b.Loop() {
				next := w.Clone()
				next.Attach(1, states[0])
				next.Do(1, incr)
				fingerprint = next.AppendFingerprint(next.Detach(1).AppendFingerprint(fingerprint[:0], 0), 0)
			}
		})
	}
}
