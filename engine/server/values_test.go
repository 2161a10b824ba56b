package server

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// valueFixture is a server with one connection, for the tests of strings, keys, hashes and sets.
type valueFixture struct{ *Server }

// newValueFixture has size elements in each of a string, a hash and two sets, and as many more keys.
func newValueFixture(t testing.TB, size int, options Options) valueFixture {
	options.Now = 1_800_000_000_000
	v := valueFixture{New(options)}
	require.NoError(t, v.Open(0))
	for i := range size {
		n := strconv.Itoa(i)
		v.runCommand("SET", "key:"+n, n)
		v.runCommand("HSET", "hash", "f"+n, n)
		v.runCommand("SADD", "set", "m"+n)
		v.runCommand("SADD", "numbers", n)
	}
	v.runCommand("SET", "text", strings.Repeat("abcdefgh", size))
	return v
}

func (v valueFixture) runCommand(args ...string) resp.Value {
	reply, _ := v.Do(0, args)
	return reply
}

func (v valueFixture) runLine(command string) resp.Value {
	return v.runCommand(strings.Fields(command)...)
}

func measureAllocation(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestValueCommandsReportDependencies(t *testing.T) {
	for dependency, commands := range map[Dependency][]string{
		0: {
			"SET k v EX 10", "SETEX k 10 v", "GETEX key:1 PX 10", "MSETEX 1 k v EX 10", "INCREX k EX 10", "EXPIRE timed 5 LT", "EXPIRE timed -1",
			"TTL timed", "PTTL timed", "EXPIRETIME key:1", "HEXPIRE hash 10 FIELDS 1 f1", "HPTTL hash FIELDS 1 f0", "HSETEX hash EX 5 FIELDS 1 a b",
			"SPOP one", "SRANDMEMBER one -3", "SPOP set 99", "SRANDMEMBER set 0", "HRANDFIELD hash 99", "SCAN 0", "KEYS *", "OBJECT ENCODING hash",
		},
		Clock: {
			"SET k v EXAT 5", "GETEX key:1 PXAT 5", "MSETEX 1 k v PXAT 5", "INCREX k EXAT 5", "EXPIREAT timed 5", "PEXPIREAT timed 5000000000000",
			"EXPIRETIME timed", "PEXPIRETIME timed", "HEXPIREAT hash 5 FIELDS 1 f1", "HPEXPIREAT hash 5 FIELDS 1 f1", "HEXPIRETIME hash FIELDS 1 f0",
			"HPEXPIRETIME hash FIELDS 1 f0", "HGETEX hash EXAT 5 FIELDS 1 f1", "HSETEX hash PXAT 5 FIELDS 1 a b", "PEXPIRE timed 9223370000000000000",
		},
		Random:     {"SPOP set", "SPOP set 2", "SRANDMEMBER set", "SRANDMEMBER set -1", "HRANDFIELD hash", "HRANDFIELD hash 2", "RANDOMKEY"},
		Statistics: {"OBJECT IDLETIME hash"},
	} {
		for _, command := range commands {
			v := newValueFixture(t, 5, Options{})
			for _, setup := range []string{"SET timed v EX 100", "HEXPIRE hash 100 FIELDS 1 f0", "SADD one a"} {
				v.runLine(setup)
			}
			v.DrainDependencies()
			assert.False(t, v.runLine(command).IsError(), command)
			assert.Equal(t, dependency, v.DrainDependencies(), command)
		}
	}
}

func TestValuesAreCopyOnWrite(t *testing.T) {
	v := newValueFixture(t, 20_000, Options{})
	for _, command := range []string{
		"HSET hash f1 x", "HDEL hash f2", "HEXPIRE hash 10 FIELDS 1 f3", "HINCRBY hash f4 1", "SADD set x", "SREM set m1", "SPOP set", "SPOP set 3",
		"SMOVE set numbers m7", "APPEND text x", "SETBIT text 9 0", "SETRANGE text 5000 x", "BITFIELD text INCRBY u8 800 1",
		"SETBIT sparse 1000000000 1", "COPY hash copy", "RENAME numbers renamed", "EXPIRE text 10",
	} {
		snapshot, before := v.Clone(), v.AppendFingerprint(nil, 0)
		var reply resp.Value
		assert.Less(t, measureAllocation(func() { reply = v.runLine(command) }), uint64(32<<10), command)
		require.False(t, reply.IsError(), command)
		assert.True(t, string(before) == string(snapshot.AppendFingerprint(nil, 0)), "%s changed the snapshot", command)
		v.runLine("DEL sparse")
	}
}

func TestHugeRequestsAreRefusedBeforeAllocating(t *testing.T) {
	v := newValueFixture(t, 3, Options{MaxMemory: 1 << 20})
	v.runLine("SETRANGE half 600000 x")
	before := v.AppendOutcome(nil)
	for command, cause := range map[string]string{
		"SETRANGE k 2000000 x":                 "OOM txlab holds at most",
		"SETBIT k 4294967295 1":                "OOM txlab holds at most",
		"SETBIT text 4294967295 1":             "OOM txlab holds at most",
		"BITFIELD k SET u8 #500000000 1":       "OOM txlab holds at most",
		"BITOP NOT k half":                     "OOM txlab holds at most",
		"COPY half k":                          "OOM txlab holds at most",
		"SRANDMEMBER set -9223372036854775807": "at most 1000000 random elements",
		"HRANDFIELD hash -1000001 WITHVALUES":  "at most 1000000 random elements",
	} {
		assert.Less(t, measureAllocation(func() { assert.Contains(t, v.runLine(command).Str, cause, command) }), uint64(32<<10), command)
	}
	assert.Contains(t, v.runLine("MGET half half").Str, "OOM txlab gives replies of at most")
	assert.True(t, string(before) == string(v.AppendOutcome(nil)), "a refused command changed the data")
}

func TestRandomPicksAreUniform(t *testing.T) {
	const size, rounds = 200, 2000
	for _, command := range []string{"SRANDMEMBER set 20", "SRANDMEMBER numbers -20", "HRANDFIELD hash 20", "SPOP set 20"} {
		v, counts := newValueFixture(t, size, Options{Seed: 7}), map[string]int{}
		for range rounds {
			picked := map[string]bool{}
			for _, item := range v.runLine(command).Items {
				counts[item.Str]++
				picked[item.Str] = true
				if strings.HasPrefix(command, "SPOP") {
					require.Equal(t, resp.Int(1), v.runCommand("SADD", "set", item.Str))
				}
			}
			require.True(t, len(picked) == 20 || strings.Contains(command, "-"), "%s repeated an element", command)
		}
		require.Len(t, counts, size, command)
		for _, count := range counts {
			require.InDelta(t, rounds*20/size, count, 70, command)
		}
	}
}

func TestScansVisitAllElementsInPages(t *testing.T) {
	const size = 1000
	v := newValueFixture(t, size, Options{})
	for _, command := range []string{"SCAN @ MATCH key:*", "HSCAN hash @ NOVALUES", "SSCAN set @", "SSCAN numbers @"} {
		visited, visits := map[string]bool{}, 0
		for cursor := ""; cursor != "0"; {
			reply := v.runLine(strings.Replace(command, "@", "0"+cursor, 1))
			cursor = reply.Items[0].Str
			require.LessOrEqual(t, len(reply.Items[1].Items), commands.DefaultScanCount)
			for _, item := range reply.Items[1].Items {
				visited[item.Str], visits = true, visits+1
			}
		}
		assert.Equal(t, [2]int{size, size}, [2]int{len(visited), visits}, command)
	}
}

func TestIdleTimeIgnoresMetadataCommands(t *testing.T) {
	v := newValueFixture(t, 1, Options{})
	v.Advance(v.Now() + 5000)
	for _, command := range []string{"EXISTS text", "TYPE text", "TTL text", "OBJECT ENCODING text"} {
		v.runLine(command)
	}
	assert.Equal(t, resp.Int(5), v.runLine("OBJECT IDLETIME text"))
	v.runLine("TOUCH text")
	assert.Equal(t, resp.Int(0), v.runLine("OBJECT IDLETIME text"))
}

func TestAccessFrequencyRisesWithUseAndFallsWithTime(t *testing.T) {
	v := newValueFixture(t, 1, Options{})
	v.runLine("CONFIG SET maxmemory-policy allkeys-lfu")
	snapshot := valueFixture{v.Clone()}
	for range 1 + 11 + 21 {
		v.runLine("GET text")
	}
	assert.Equal(t, resp.Int(8), v.runLine("OBJECT FREQ text"))
	assert.Equal(t, resp.Int(5), snapshot.runLine("OBJECT FREQ text"))
	assert.NotZero(t, v.DrainDependencies()&Statistics)
	v.Advance(v.Now() + 120_000)
	assert.Equal(t, resp.Int(6), v.runLine("OBJECT FREQ text"))
}

func TestSortInQueryPreservesEncoding(t *testing.T) {
	v := newValueFixture(t, 0, Options{})
	v.runLine("ZADD z 1 b 2 a")
	assert.Equal(t, resp.Bulks([]string{"a", "b"}), v.Query([]string{"SORT_RO", "z", "ALPHA"}))
	assert.Equal(t, resp.Bulk("listpack"), v.runLine("OBJECT ENCODING z"))
}
