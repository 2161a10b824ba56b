package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

const smallDataLimit = 1 << 20

func TestConnectionNameLimit(t *testing.T) {
	makeName := func(i int) string { return fmt.Sprintf("%0*d", 1024-nameOverhead, i) }
	for command, releaseCommand := range map[string]string{"WATCH": "UNWATCH", "SUBSCRIBE": "UNSUBSCRIBE", "PSUBSCRIBE": "RESET", "SSUBSCRIBE": "SUNSUBSCRIBE"} {
		v := newValueFixture(t, 0, Options{MaxMemory: smallDataLimit})
		for range 2 {
			for i := range smallDataLimit / 1024 {
				require.False(t, v.runCommand(command, makeName(i)).IsError(), command)
			}
			before := v.DescribeConn(0)
			assert.Contains(t, v.runCommand(command, "").Str, "OOM txlab holds at most 1.00M of watches, subscriptions", command)
			assert.Equal(t, before, v.DescribeConn(0), command)
			v.runCommand(releaseCommand)
		}
	}
}

func TestTrackedKeyOverLimitIsInvalidated(t *testing.T) {
	v := newValueFixture(t, 0, Options{MaxMemory: smallDataLimit})
	v.runLine("HELLO 3")
	v.runLine("CLIENT TRACKING ON")
	v.runCommand("GET", strings.Repeat("k", smallDataLimit-nameOverhead))
	assert.Empty(t, v.DrainDeliveries())
	v.runLine("GET more")
	assert.Equal(t, []Delivery{{0, resp.Push(resp.Bulk("invalidate"), resp.Bulks([]string{"more"})), Message, 3}}, v.DrainDeliveries())
}

func TestPrefixesAreTrackedUpToTheLimit(t *testing.T) {
	v, args := newValueFixture(t, 0, Options{}), strings.Fields("CLIENT TRACKING ON BCAST")
	for i := range MaxTrackingPrefixes {
		args = append(args, "PREFIX", strconv.Itoa(i)+":")
	}
	assert.Equal(t, resp.OK, v.runCommand(args...))
	assert.Contains(t, v.runLine("CLIENT TRACKING ON BCAST PREFIX more").Str, "at most 1000 prefixes")
}

func TestRepliesThatRepeatDataStopAtTheLimit(t *testing.T) {
	const maxRepeatCount = 10
	large := strings.Repeat("x", smallDataLimit/maxRepeatCount-1000)
	for _, command := range []struct{ prefix, repeated string }{
		{"MGET", "text"},
		{"HMGET hash", "f"},
		{"HGETEX hash EX @ FIELDS @", "f"},
		{"XCLAIM stream g c@ 0", "1"},
		{"CLIENT LIST ID", "1"},
		{"SORT_RO list BY nosort", "GET #"},
	} {
		v := newValueFixture(t, 0, Options{MaxMemory: smallDataLimit})
		for _, setup := range []string{"SET text @", "HSET hash f @", "RPUSH list @", "CLIENT SETNAME @", "XADD stream 1 f @", "XGROUP CREATE stream g 0", "XREADGROUP GROUP g c STREAMS stream >"} {
			require.False(t, v.runLine(strings.ReplaceAll(setup, "@", large)).IsError(), setup)
		}
		sendRepeated := func(repeatCount int) resp.Value {
			return v.runLine(strings.ReplaceAll(command.prefix, "@", strconv.Itoa(repeatCount)) + strings.Repeat(" "+command.repeated, repeatCount))
		}
		assert.False(t, sendRepeated(maxRepeatCount).IsError(), command.prefix)
		before := v.AppendFingerprint(nil, 0)
		assert.Contains(t, sendRepeated(maxRepeatCount+1).Str, "OOM txlab gives replies of at most 1.00M", command.prefix)
		assert.True(t, slices.Equal(before, v.AppendFingerprint(nil, 0)), "%s was refused, but changed the data", command.prefix)
	}
	v := newValueFixture(t, 0, Options{MaxMemory: smallDataLimit})
	for _, command := range []string{"COMMAND INFO", "COMMAND DOCS"} {
		assert.Contains(t, v.runLine(command+strings.Repeat(" client", 10_000)).Str, "OOM txlab gives replies", command)
	}
}

func TestTransactionCompletesPastReplyLimit(t *testing.T) {
	v, half := newValueFixture(t, 0, Options{MaxMemory: smallDataLimit}), strings.Repeat("x", smallDataLimit/2)
	v.runCommand("SET", "text", half)
	for _, command := range []string{"MULTI", "GET text", "GET text", "GET text", "INCR n"} {
		v.runLine(command)
	}
	replies := v.runLine("EXEC").Items
	assert.True(t, replies[0].Str == half && replies[1].Str == half)
	assert.Contains(t, replies[2].Str, "OOM txlab gives replies of at most 1.00M")
	assert.Equal(t, resp.Int(1), replies[3])
}

func TestRandomPickAndLCSLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("stress test: it allocates hundreds of megabytes")
	}
	v := newValueFixture(t, 3, Options{})
	assert.Equal(t, commands.MaxRandomPicks, len(v.runCommand("SRANDMEMBER", "set", strconv.Itoa(-commands.MaxRandomPicks)).Items))
	assert.Contains(t, v.runCommand("SRANDMEMBER", "set", strconv.Itoa(-commands.MaxRandomPicks-1)).Str, "at most 1000000 random elements")

	const shortLength = 1<<13 - 1
	v.runLine("CONFIG SET proto-max-bulk-len 4gb")
	v.runCommand("MSET", "a", strings.Repeat("x", shortLength), "b", strings.Repeat("x", commands.MaxLCSCells/(shortLength+1)-1))
	assert.Equal(t, resp.Int(shortLength), v.runLine("LCS a b LEN"))
	v.runLine("APPEND b x")
	assert.Contains(t, v.runLine("LCS a b LEN").Str, "multiply to at most 134217728")
}

func TestConnectionStateIsCopyOnWrite(t *testing.T) {
	const size = 20_000
	for first, template := range map[string]string{
		"MULTI": "INCR @", "UNWATCH": "WATCH @", "HELLO 3": "SUBSCRIBE @", "CLIENT TRACKING ON": "GET @", "SCRIPT FLUSH": "SCRIPT LOAD return(@)",
	} {
		v := newValueFixture(t, 0, Options{})
		v.runLine(first)
		send := func(i int) {
			require.False(t, v.runLine(strings.ReplaceAll(template, "@", strconv.Itoa(i))).IsError(), template)
		}
		for i := range size {
			send(i)
		}
		// The least of a few, since a map that is not shared may just then grow.
		var copied []uint64
		for i := range 3 {
			snapshot := v.Clone()
			before := snapshot.DescribeConn(0)
			copied = append(copied, measureAllocation(func() { send(size + i) }))
			require.True(t, assert.ObjectsAreEqual(before, snapshot.DescribeConn(0)), "%s changed the snapshot", template)
		}
		assert.Less(t, slices.Min(copied), uint64(32<<10), template)
	}
}

func TestFingerprintIsBoundedAndUniquePerWrite(t *testing.T) {
	for _, command := range []string{"RPUSH l @", "ZADD z @ @", "XADD x @-1 f v", "WATCH @"} {
		v, seen := newValueFixture(t, 0, Options{}), map[string]bool{}
		for i := range 2000 {
			v.runLine(strings.ReplaceAll(command, "@", strconv.Itoa(i)))
			fingerprint := v.Clone().Detach(0).AppendFingerprint(v.AppendFingerprint(nil, 0), 0)
			require.Less(t, len(fingerprint), 1000, command)
			seen[string(fingerprint)] = true
		}
		assert.Len(t, seen, 2000, command)
	}
}

func TestLargeKeyspaceFingerprintUsesRelativeTTLs(t *testing.T) {
	fingerprintAfter := func(wait int64, commands ...string) string {
		v := newValueFixture(t, 200, Options{})
		v.AppendFingerprint(nil, 0)
		for _, command := range commands {
			v.runLine(command)
			v.AppendFingerprint(nil, 0)
		}
		v.Advance(v.Now() + wait)
		return string(v.AppendFingerprint(nil, 0))
	}
	expected := fingerprintAfter(0, "PEXPIRE key:1 10", "PEXPIRE key:2 20")
	assert.Equal(t, expected, fingerprintAfter(90, "PEXPIRE key:2 5", "PEXPIRE key:1 100", "PEXPIRE key:2 110"))
	assert.NotEqual(t, expected, fingerprintAfter(1, "PEXPIRE key:1 10", "PEXPIRE key:2 20"))
	assert.NotEqual(t, expected, fingerprintAfter(0, "PEXPIRE key:1 20", "PEXPIRE key:2 10"))
	assert.Equal(t, fingerprintAfter(0), fingerprintAfter(7, "PEXPIRE key:1 10", "PERSIST key:1"))
}

func TestLinearCommandsChargeInstructions(t *testing.T) {
	const size = 2000
	v := newValueFixture(t, size, Options{})
	v.runLine("SORT numbers STORE list")
	v.runLine("SET short 0123456789abcdef")
	for command, minInstructions := range map[string]int64{
		"KEYS *x": size, "SORT list LIMIT 0 1": size, "SINTERCARD 2 set numbers": size, "SDIFF set set": size, "ZINTERCARD 2 set numbers": size,
		"LCS text short LEN": size, "LPOS list none": size / 10, "BITCOUNT text": size / 10, "BITOP AND out text text": size / 10,
	} {
		v.DrainInstructions()
		v.runLine(command)
		assert.GreaterOrEqual(t, v.DrainInstructions(), minInstructions, command)
	}
	for _, command := range []string{"KEYS text", "LPOS list 0", "SINTERCARD 2 set set LIMIT 1", "BITPOS text 1"} {
		v.runLine(command)
		assert.Less(t, v.DrainInstructions(), int64(100), command)
	}
}
