//go:build redis

package fuzz

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/server"
	"txlab/engine/transcript"
)

var (
	commandCount = flag.Int("commands", 40_000, "how many commands to compare on one server; a cluster node and a replica get a quarter as many")
	firstSeed    = flag.Uint64("seed", 0, "the seed of the first sequence")
	groups       = flag.String("groups", "", "the groups of commands to use, with commas between them; all by default")
	differences  = flag.Int("differences", 5, "stop after so many differences")
)

func startFuzzer(t *testing.T, groups []string, options ...string) *Fuzzer {
	clock := startClock(t)
	return connectFuzzer(t, transcript.StartRedis(t, append(options, frequentPasses...)...), clock, groups)
}

func connectFuzzer(t *testing.T, redis *transcript.Redis, clock clock, groups []string) *Fuzzer {
	f, err := newFuzzer(redis.Address, clock, groups)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	return f
}

func listGroups() []string { return strings.FieldsFunc(*groups, func(r rune) bool { return r == ',' }) }

// runSequences reports each difference, and returns whether it compared at least minCount commands and found none.
func runSequences(t *testing.T, f *Fuzzer, minCount int) bool {
	sent, found, seed := 0, 0, *firstSeed
	for ; sent < minCount && found < *differences; seed++ {
		difference, err := f.Run(seed)
		require.NoError(t, err, "seed %d", seed)
		if difference != nil {
			found++
			t.Errorf("%s differs:\n%s%s", difference.Command, difference.Lines, difference.Replies)
		}
		sent = 0
		for _, n := range f.Sent {
			sent += n
		}
		if seed%100 == 99 {
			t.Logf("%d commands so far", sent)
		}
	}
	t.Logf("%d commands of %d kinds from seeds %d to %d, %d normalized, and %d more skipped; %d expiries: %d differences",
		sent, len(f.Sent), *firstSeed, seed-1, f.Normalized, f.Skipped, f.Expired, found)
	return found == 0
}

func TestClusterNodeAgreesWithRedis(t *testing.T) {
	clock := startClock(t)
	require.NoError(t, clock.set(startTime-10_000)) // a node refuses keys for its first seconds
	redis := transcript.StartRedis(t, slices.Concat(transcript.ClusterOptions, frequentPasses)...)
	f := connectFuzzer(t, redis, clock, listGroups())
	f.isCluster = true
	require.NoError(t, f.redis.waitForCluster())
	runSequences(t, f, *commandCount/4)
}

func TestReplicaAgreesWithRedis(t *testing.T) {
	clock := startClock(t)
	set := transcript.StartReplicaSet(t, 1, frequentPasses...)
	f := connectFuzzer(t, set.Nodes[0], clock, listGroups())
	replica, err := dialOracle(set.Nodes[1].Address, clock)
	require.NoError(t, err)
	f.replica, f.links = replica, set
	runSequences(t, f, *commandCount/4)
}

func TestEngineAgreesWithRedis(t *testing.T) {
	f := startFuzzer(t, listGroups())
	if runSequences(t, f, *commandCount) && *groups == "" && *commandCount >= 40_000 {
		assert.Positive(t, f.Expired)
		for _, c := range server.ListCommands() {
			assert.Equal(t, NotSent[c.Name] == "", f.Sent[c.Name] > 0, "whether %s was sent", c.Name)
		}
	}
}

func TestADifferenceIsFoundAndShrunk(t *testing.T) {
	// No sequence sets this parameter, so Redis alone holds every list in the larger encoding.
	f := startFuzzer(t, []string{"list"}, "--list-max-listpack-size", "1")
	difference, err := f.Run(0)
	require.NoError(t, err)
	require.NotNil(t, difference)
	assert.Equal(t, "OBJECT ENCODING", difference.Command)
	cases, err := transcript.ParseLines(difference.Lines)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(cases[0].Steps), 4, difference.Lines)
}
