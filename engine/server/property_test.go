package server_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/keyspace"
	"txlab/engine/server"
)

// These tests check the properties that the search's verdicts depend on. TXLAB_PROPERTY_ROUNDS runs more of each.

// operationTemplates are templates over a tiny domain, so that different histories often meet in one state.
// K is a key, V a value and T a time to live.
var operationTemplates = [][]string{
	{"SET K V", "SET K V PX T", "GET K", "INCR K", "APPEND K V", "GETDEL K", "SETRANGE K 300 V", "SETBIT K 3 1", "GETEX K PERSIST"},
	{"DEL K", "PEXPIRE K T", "PERSIST K", "PTTL K", "RENAME K K", "COPY K K REPLACE", "MOVE K 1", "OBJECT ENCODING K", "KEYS *", "SCAN 0 COUNT 1", "RANDOMKEY", "MEMORY USAGE K"},
	{"HSET K V V", "HDEL K V", "HGETALL K", "HPEXPIRE K T FIELDS 1 V", "HPTTL K FIELDS 1 V", "HPERSIST K FIELDS 1 V", "HRANDFIELD K", "HSCAN K 0 COUNT 1"},
	{"SADD K V", "SREM K V", "SMEMBERS K", "SPOP K", "SUNIONSTORE K K K", "SMOVE K K V"},
	{"RPUSH K V", "LPOP K", "LRANGE K 0 -1", "BLPOP K K 0", "BLPOP K 0.02", "BLMOVE K K LEFT RIGHT 0"},
	{"ZADD K 1 V", "ZINCRBY K 1 V", "ZREM K V", "ZRANGE K 0 -1 WITHSCORES", "BZPOPMIN K 0.01", "ZSCAN K 0"},
	{"XADD K 1-* f V", "XADD K * f V", "XRANGE K - +", "XGROUP CREATE K g 0 MKSTREAM", "XREADGROUP GROUP g V BLOCK 20 STREAMS K >", "XREAD BLOCK 0 STREAMS K $", "XPENDING K g - + 9", "XACK K g 1-0", "XINFO STREAM K FULL", "XINFO CONSUMERS K g"},
	{"XGROUP CREATE a g 0 MKSTREAM", "XADD a MAXLEN 2 1-* f V", "XADD a IDMP p V * f v", "XREADGROUP GROUP g V COUNT 1 BLOCK 0 CLAIM T STREAMS a >", "XNACK a g FAIL IDS 1 1-0", "XAUTOCLAIM a g V T 0", "XACKDEL a g ACKED IDS 1 1-1", "XTRIM a MAXLEN ~ 0", "XPENDING a g - + 9", "XINFO STREAM a"},
	{"WATCH K", "UNWATCH", "MULTI", "EXEC", "EXEC", "DISCARD", "NOPE", "RESET"},
	{"SELECT 0", "SELECT 1", "SWAPDB 0 1", "FLUSHDB", "FLUSHALL", "DBSIZE", "CLIENT SETNAME V", "CLIENT GETNAME", "WAIT 1 10"},
	{"SUBSCRIBE V", "PSUBSCRIBE *", "UNSUBSCRIBE", "PUBLISH V V", "PUBSUB CHANNELS", "CONFIG SET notify-keyspace-events KA"},
	{"TIME", "PEXPIRETIME K", "PEXPIREAT K 1800000000030", "INFO", "CLIENT ID", "CLIENT LIST", "OBJECT IDLETIME K", "HELLO 3", "CLIENT TRACKING on", "MONITOR", "LASTSAVE"},
	{"CLIENT PAUSE 20 WRITE", "CLIENT UNPAUSE", "CLIENT UNBLOCK 2", "CLIENT REPLY SKIP", "CLIENT NO-TOUCH on", "CONFIG SET maxmemory 1048700", "CONFIG SET requirepass V", "AUTH V"},
	{"CONFIG SET hash-max-listpack-entries 1", "CONFIG SET set-max-intset-entries 0", "CONFIG SET zset-max-listpack-entries 0", "CONFIG GET *-entries"},
	{`EVAL "return redis.call('INCR',KEYS[1])" 1 K`, `EVAL "return math.random(9)" 0`, `EVAL "return 1" 0`, "EVALSHA e0e1f9fabfc9d4800c877a703b823ac0578ff8db 0", "SCRIPT FLUSH"},
	{"tick 10", "tick 20", "tick 1000", "reconnect"},
}

type operation struct {
	id   server.ConnID
	line string
}

// operationGenerator draws from a few families of moves, and always from the last.
type operationGenerator struct {
	*rand.Rand
	lines []string
}

func newOperationGenerator(seed uint64) operationGenerator {
	m := operationGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), lines: slices.Clone(operationTemplates[len(operationTemplates)-1])}
	for range 3 {
		m.lines = append(m.lines, operationTemplates[m.IntN(len(operationTemplates)-1)]...)
	}
	return m
}

func (m operationGenerator) generateOperations(count int) (list []operation) {
	domains := map[string][]string{"K": {"a", "b"}, "V": {"1", "x", strings.Repeat("y", 70)}, "T": {"10", "30"}}
	for range count {
		tokens := strings.Fields(m.lines[m.IntN(len(m.lines))])
		for i, word := range tokens {
			if domain := domains[word]; domain != nil {
				tokens[i] = domain[m.IntN(len(domain))]
			}
		}
		list = append(list, operation{server.ConnID(1 + m.IntN(3)), strings.Join(tokens, " ")})
	}
	return list
}

// applyOperations makes the moves, and lists all that the clients see. A blocked client sends nothing.
func (w testServer) applyOperations(list []operation) (seen []string) {
	for _, m := range list {
		if ms, ok := strings.CutPrefix(m.line, "tick "); ok {
			n, _ := strconv.ParseInt(ms, 10, 64)
			w.Advance(w.Now() + n)
		} else if m.line == "reconnect" {
			w.Close(m.id)
			require.NoError(w.t, w.Open(m.id))
		} else if !w.DescribeConn(m.id).Blocked {
			seen = append(seen, fmt.Sprint(m.id, " ", m.line, ": ", w.runLine(m.id, m.line)))
		}
		seen = append(seen, w.drainDeliveryLines()...)
	}
	return seen
}

func (w testServer) detachAll() (states []*server.ConnState) {
	for id := range server.ConnID(3) {
		states = append(states, w.Detach(id+1))
	}
	return states
}

func (w testServer) fingerprint(tracked server.Dependency) string {
	shared := w.clone()
	states := shared.detachAll()
	b := shared.AppendFingerprint(nil, tracked)
	for _, state := range states {
		b = state.AppendFingerprint(b, tracked)
	}
	return string(b)
}

const allDependencies = server.Clock | server.Statistics | server.ConnectionID

func getRoundCount(defaultCount uint64) uint64 {
	if n, err := strconv.ParseUint(os.Getenv("TXLAB_PROPERTY_ROUNDS"), 10, 64); err == nil {
		return n
	}
	return defaultCount
}

func TestEqualFingerprintsImplyEqualBehavior(t *testing.T) {
	type visit struct {
		testServer
		history []operation
	}
	compared := 0
	for seed := range getRoundCount(42) {
		m, tracked := newOperationGenerator(seed), [...]server.Dependency{0, 0, server.Clock, server.Statistics, server.ConnectionID, allDependencies}[seed%6]
		first := map[string]visit{}
		visits := []visit{{testServer: newTestServer(t)}}
		for range 150 {
			from, step := visits[m.IntN(len(visits))], m.generateOperations(1+m.IntN(3))
			visited := visit{from.clone(), slices.Concat(from.history, step)}
			visited.applyOperations(step)
			// What a history has already observed must be in the fingerprint from then on.
			if visited.DrainDependencies()&allDependencies&^tracked != 0 {
				continue
			}
			duplicate, isSeen := first[visited.fingerprint(tracked)]
			if !isSeen {
				first[visited.fingerprint(tracked)], visits = visited, append(visits, visited)
				continue
			}
			a, b := duplicate.clone(), visited.clone()
			continuation := m.generateOperations(10)
			for i := range continuation {
				outputA, outputB := a.applyOperations(continuation[i:i+1]), b.applyOperations(continuation[i:i+1])
				if a.DrainDependencies()&allDependencies&^tracked != 0 {
					break
				}
				const context = "seed %d: after %v and after %v, then %v"
				require.Equal(t, outputA, outputB, context, seed, duplicate.history, visited.history, continuation[:i+1])
				require.Equal(t, a.fingerprint(tracked), b.fingerprint(tracked), context, seed, duplicate.history, visited.history, continuation[:i+1])
				compared++
			}
		}
	}
	require.Greater(t, compared, 1000)
}

func TestClonesAreIsolated(t *testing.T) {
	for seed := range getRoundCount(50) {
		m := newOperationGenerator(seed)
		cloned, reference := newTestServer(t), newTestServer(t)
		snapshots := map[string]testServer{}
		for _, step := range m.generateOperations(60) {
			snapshot := cloned.clone()
			if m.IntN(2) == 0 {
				cloned, snapshot = snapshot, cloned
			}
			snapshot.clone().applyOperations(m.generateOperations(3))
			snapshots[snapshot.fingerprint(allDependencies)] = snapshot
			require.Equal(t, reference.applyOperations([]operation{step}), cloned.applyOperations([]operation{step}), "seed %d", seed)
		}
		require.Equal(t, reference.fingerprint(allDependencies), cloned.fingerprint(allDependencies), "seed %d", seed)
		for fingerprint, snapshot := range snapshots {
			require.Equal(t, fingerprint, snapshot.fingerprint(allDependencies), "seed %d", seed)
		}
	}
}

func TestConnectionsReattachUnderOtherIDs(t *testing.T) {
	for seed := range getRoundCount(50) {
		m := newOperationGenerator(seed)
		reference, shuffled := newTestServer(t), newTestServer(t)
		handles := []int{0, 1, 2} // of each of plain's connections in shuffled, less one
		for _, step := range m.generateOperations(60) {
			states, next := shuffled.detachAll(), m.Perm(3)
			shuffled = shuffled.clone()
			for _, i := range m.Perm(3) {
				shuffled.Attach(server.ConnID(next[i]+1), states[handles[i]])
			}
			handles = next
			actual := shuffled.applyOperations([]operation{{server.ConnID(handles[step.id-1] + 1), step.line}})
			for i, line := range actual {
				actual[i] = fmt.Sprint(slices.Index(handles, int(line[0]-'1'))+1, line[1:])
			}
			expected := reference.applyOperations([]operation{step})
			compareConnections := func(a, b string) int { return int(a[0]) - int(b[0]) }
			slices.SortStableFunc(expected, compareConnections)
			slices.SortStableFunc(actual, compareConnections)
			require.Equal(t, expected, actual, "seed %d", seed)
		}
	}
}

func TestAnUnobservedSeedChangesNothing(t *testing.T) {
	for seed := range getRoundCount(50) {
		a, b := newTestServerWithOptions(t, server.Options{Seed: 1}), newTestServerWithOptions(t, server.Options{Seed: 2})
		for _, step := range newOperationGenerator(seed).generateOperations(60) {
			outputA, outputB := a.applyOperations([]operation{step}), b.applyOperations([]operation{step})
			if a.DrainDependencies()&(server.Random|server.ScriptRandom|server.Statistics) != 0 {
				break
			}
			require.Equal(t, outputA, outputB, "seed %d", seed)
		}
	}
}

func TestQueriesHaveNoSideEffects(t *testing.T) {
	for seed := range getRoundCount(50) {
		m, w := newOperationGenerator(seed), newTestServer(t)
		for _, step := range m.generateOperations(40) {
			w.applyOperations([]operation{step})
			before := w.fingerprint(allDependencies)
			w.Query(w.splitLine(m.generateOperations(1)[0].line))
			w.Query(w.splitLine(`EVAL_RO "return redis.call('RANDOMKEY')" 0`))
			require.Equal(t, before, w.fingerprint(allDependencies), "seed %d", seed)
			require.Empty(t, w.DrainDeliveries())
		}
	}
}

func TestIncrementalFingerprintEqualsRecomputed(t *testing.T) {
	for seed := range getRoundCount(50) {
		m, incremental := newOperationGenerator(seed), newTestServer(t)
		for i := range 60 {
			incremental.mustRun(1, fmt.Sprintf("SET filler:%d x", i))
		}
		fromScratch := incremental.clone()
		fromScratch.mustRun(1, "SET filler:0 x") // so that the two share no table
		incremental.mustRun(1, "SET filler:0 x")
		history := m.generateOperations(40)
		for _, step := range history {
			if m.IntN(3) > 0 {
				incremental.AppendOutcome(incremental.AppendFingerprint(nil, 0))
			}
			incremental = incremental.clone()
			incremental.applyOperations([]operation{step})
		}
		fromScratch.applyOperations(history)
		require.Equal(t, fromScratch.fingerprint(0), incremental.fingerprint(0), "seed %d", seed)
		require.Equal(t, fromScratch.AppendOutcome(nil), incremental.AppendOutcome(nil), "seed %d", seed)

		data := incremental.Keyspace().Clone()
		before, outcome := data.AppendFingerprint(nil, false), data.AppendOutcome(nil)
		data.DB(0).Put("filler:0", keyspace.NewRawString("y"), 0)
		require.NotEqual(t, before, data.AppendFingerprint(nil, false))
		require.NotEqual(t, outcome, data.AppendOutcome(nil))
	}
}
