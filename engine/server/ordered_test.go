package server

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// newOrderedFixture has size elements in each of a list, a sorted set and a stream, whose entries are all pending.
func newOrderedFixture(t testing.TB, size int) valueFixture {
	v := newValueFixture(t, 0, Options{})
	for i := range size {
		n := strconv.Itoa(i)
		v.runCommand("RPUSH", "list", n)
		v.runCommand("ZADD", "zset", strconv.Itoa(i*7919%size), "m"+n)
		v.runCommand("XADD", "stream", n+"-1", "f", n)
	}
	v.runLine("XGROUP CREATE stream g 0")
	v.runLine("XREADGROUP GROUP g c STREAMS stream >")
	return v
}

func TestOrderedCommandsReportDependencies(t *testing.T) {
	for dependency, commands := range map[Dependency][]string{
		0: {
			"BLPOP nothing 5", "ZRANDMEMBER zset 99", "ZSCAN zset 0", "XADD stream 9-* f v", "XPENDING stream g",
			"XINFO STREAM stream", "XCLAIM stream g d 0 1-1", "XAUTOCLAIM stream g d 0 0",
		},
		Clock: {
			"XADD stream * f v", "XADD stream IDMP p m * f v", "XIDMPRECORD stream p m 1-1", "XINFO STREAM other", "XCLAIM stream g d 0 1-1 TIME 5",
		},
		Clock | StreamIdleTimes: {
			"XPENDING stream g - + 9", "XINFO CONSUMERS stream g", "XINFO STREAM stream FULL", "XCLAIM stream g d 5 1-1", "XAUTOCLAIM stream g d 5 0",
			"XREADGROUP GROUP g d CLAIM 0 COUNT 1 STREAMS stream >", "XREADGROUP GROUP g d CLAIM 0 COUNT 1 STREAMS other >",
		},
		Random: {"ZRANDMEMBER zset", "ZRANDMEMBER zset -2 WITHSCORES"},
	} {
		for _, command := range commands {
			v := newOrderedFixture(t, 5)
			for _, setup := range []string{"COPY stream other", "XADD other IDMP p m * f v", "XNACK stream g FAIL IDS 1 2-1"} {
				v.runLine(setup)
			}
			v.DrainDependencies()
			assert.False(t, v.runLine(command).IsError(), command)
			assert.Equal(t, dependency, v.DrainDependencies(), command)
		}
	}
}

func TestOrderedValuesAreCopyOnWrite(t *testing.T) {
	v := newOrderedFixture(t, 20_000)
	for _, command := range []string{
		"LPUSH list x", "RPOP list", "LSET list 9000 x", "LINSERT list AFTER 5000 x", "LREM list 1 7000", "LTRIM list 5000 -1", "LMOVE list list LEFT RIGHT",
		"ZADD zset 5 new", "ZINCRBY zset 9000 m5", "ZREM zset m6", "ZPOPMAX zset", "COPY zset copy",
		"XADD stream * f v", "XDEL stream 9000-1", "XTRIM stream MINID 500", "XREADGROUP GROUP g d STREAMS stream >", "XACK stream g 7000-1",
		"XCLAIM stream g d 0 8000-1", "XNACK stream g FAIL IDS 1 8001-1", "XGROUP CREATE stream h 0",
	} {
		snapshot, before := valueFixture{v.Clone()}, v.AppendFingerprint(nil, 0)
		assert.Less(t, measureAllocation(func() { require.False(t, v.runLine(command).IsError(), command) }), uint64(32<<10), command)
		assert.False(t, string(before) == string(v.AppendFingerprint(nil, 0)), "%s does not show in the fingerprint", command)
		assert.True(t, string(before) == string(snapshot.AppendFingerprint(nil, 0)), "%s changed the snapshot", command)
	}
}

func TestStreamReadsStayWithinTheDataLimit(t *testing.T) {
	v := newValueFixture(t, 0, Options{MaxMemory: 200_000})
	for range 1000 {
		v.runLine("XADD s * f v")
	}
	v.runLine("XGROUP CREATE s g 0")
	before := v.AppendFingerprint(nil, 0)
	assert.Contains(t, v.runLine("XREAD STREAMS s s 0 0").Str, "OOM txlab gives replies of at most")
	assert.Contains(t, v.runLine("XREADGROUP GROUP g c STREAMS s >").Str, "OOM txlab holds at most")
	assert.True(t, string(before) == string(v.AppendFingerprint(nil, 0)), "a refused read changed the group")
	assert.Len(t, v.runLine("XREADGROUP GROUP g c COUNT 10 STREAMS s >").Items[0].Items[1].Items, 10)
	assert.Len(t, v.runLine("XREADGROUP GROUP g c NOACK STREAMS s >").Items[0].Items[1].Items, 990)
}

func TestScanningALargeSortedSetVisitsEachMemberOnce(t *testing.T) {
	const size = 1000
	v, scores, visits := newOrderedFixture(t, size), map[string]string{}, 0
	for cursor := ""; cursor != "0"; {
		reply := v.runCommand("ZSCAN", "zset", "0"+cursor)
		items := reply.Items[1].Items
		require.LessOrEqual(t, len(items), 2*commands.DefaultScanCount)
		for i := 0; i < len(items); i += 2 {
			scores[items[i].Str], visits = items[i+1].Str, visits+1
		}
		cursor = reply.Items[0].Str
	}
	assert.Equal(t, [2]int{size, size}, [2]int{len(scores), visits})
	assert.Equal(t, "919", scores["m1"])
}

func TestBlockedClaimWakesAtMinIdleTime(t *testing.T) {
	v := newOrderedFixture(t, 1)
	start := v.Now()
	_, status := v.Do(0, strings.Fields("XREADGROUP GROUP g d BLOCK 5000 CLAIM 300 STREAMS stream >"))
	require.Equal(t, Pending, status)

	otherServer := v.Clone()
	otherServer.Attach(7, otherServer.Detach(0))
	for _, s := range []*Server{v.Server, otherServer} {
		due, _ := s.NextTimeout()
		assert.Equal(t, start+300, due)
		s.Advance(due - 1)
		assert.Empty(t, s.DrainDeliveries())
		s.Advance(due)
		claimed := s.DrainDeliveries()[0].Value.Items[0].Items[1].Items[0]
		assert.Equal(t, []resp.Value{resp.Int(300), resp.Int(1)}, claimed.Items[2:])
	}
}

func TestPreviewsOfOrderedValuesShowTheFirstElements(t *testing.T) {
	db := newOrderedFixture(t, 50).Keyspace().DB(0)
	for key, rows := range map[string]string{
		"list":   "[{ 0 [] 0} { 1 [] 0}]",
		"zset":   "[{m0 0 [] 0} {m29 1 [] 0}]",
		"stream": "[{0-1  [f 0] 0} {1-1  [f 1] 0}]",
	} {
		assert.Equal(t, rows, fmt.Sprint(db.Get(key).Preview(2)))
		assert.Len(t, db.Get(key).Preview(99), 50)
	}
}
