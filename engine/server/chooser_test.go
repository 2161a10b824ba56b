package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
)

// scriptedChooser replays choices, then declines, and records how many alternatives each choice point had.
type scriptedChooser struct {
	choices, counts []int
	isReversed      bool
}

func (c *scriptedChooser) ChooseIndex(count int64) (index int64, isChosen bool) {
	if c.counts = append(c.counts, int(count)); len(c.counts) > len(c.choices) {
		return 0, false
	}
	return int64(c.choices[len(c.counts)-1]), true
}

func (c *scriptedChooser) ChooseVariant(count int) int {
	index, _ := c.ChooseIndex(int64(count))
	return int(index)
}

func (c *scriptedChooser) ChooseFraction() (float64, bool) { return 0, false }
func (c *scriptedChooser) IsOrderReversed() bool           { return c.isReversed }

// enumerateChoices calls run on a clone for every complete sequence of choices, and returns its results.
func enumerateChoices[T any](w testServer, isReversed bool, run func(testServer) T, choices ...int) (results []T) {
	clone, chooser := w.clone(), &scriptedChooser{choices: choices, isReversed: isReversed}
	clone.SetChooser(chooser)
	if result := run(clone); len(chooser.counts) == len(choices) {
		return []T{result}
	}
	for index := range chooser.counts[len(choices)] {
		results = append(results, enumerateChoices(w, isReversed, run, append(slices.Clip(choices), index)...)...)
	}
	return results
}

func flattenReply(reply resp.Value) (tokens []string) {
	for _, item := range reply.Items {
		tokens = append(tokens, flattenReply(item)...)
	}
	if reply.Str != "" {
		tokens = append(tokens, reply.Str)
	}
	return tokens
}

func (w testServer) runAndFlatten(line string) []string {
	reply, _ := w.Do(1, w.splitLine(line))
	require.False(w.t, reply.IsError(), reply.Str)
	return flattenReply(reply)
}

func TestChooserReachesEveryRandomPick(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SADD n 1 2 3", "SADD s a b c", "HSET h a 1 b 2 c 3", "ZADD z 1 a 2 b 3 c")
	for line, expected := range map[string]string{
		"SPOP s": "a b c", "SRANDMEMBER s": "a b c", "HRANDFIELD h": "a b c", "ZRANDMEMBER z": "a b c", "RANDOMKEY": "h n s z",
		"SPOP n 2": "12 13 21 23 31 32", "SPOP s 2": "ab ac ab bc ac bc", "HRANDFIELD h 2": "ab ac ab bc ac bc",
		"ZRANDMEMBER z -2": "aa ab ac ba bb bc ca cb cc", "SRANDMEMBER n 3": "123",
		`EVAL "return tostring(math.random(3))" 0`: "1 2 3",
	} {
		results := enumerateChoices(w, false, func(w testServer) string { return strings.Join(w.runAndFlatten(line), "") })
		assert.Equal(t, expected, strings.Join(results, " "), line)
	}
	before := w.fingerprint(0)
	w.SetChooser(&scriptedChooser{choices: []int{2, 2, 1}})
	assert.Equal(t, []string{"c"}, w.runAndFlatten("SRANDMEMBER s"))
	assert.Equal(t, "s", w.Query([]string{"RANDOMKEY"}).Str)
	assert.Equal(t, "n", w.Query(w.splitLine(`EVAL_RO "return redis.call('RANDOMKEY')" 0`)).Str)
	assert.Equal(t, before, w.fingerprint(0), "the generator must not advance")
	assert.Zero(t, w.DrainDependencies())
}

func TestGeneratorCompletesPartlyChosenPicks(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SADD n 0 1 2 3 4 5 6 7 8 9")
	for index := range 9 {
		w.SetChooser(&scriptedChooser{choices: []int{index, index}})
		picks := w.runAndFlatten("SRANDMEMBER n 9")
		assert.Equal(t, []string{fmt.Sprint(index), fmt.Sprint(index + 1)}, picks[:2])
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(picks))), 9)
	}
}

func TestDecliningChooserChangesNoReply(t *testing.T) {
	for seed := range getRoundCount(60) {
		reference, chosen, operations := newTestServer(t), newTestServer(t), newOperationGenerator(seed).generateOperations(80)
		chosen.SetChooser(new(scriptedChooser))
		require.Equal(t, reference.applyOperations(operations), chosen.applyOperations(operations), "seed %d", seed)
	}
}

func TestOnlyHashTableOrderIsReversed(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "SADD ints 1 2 3", "SADD packed a b c", "HSET small a 1 b 2", "CONFIG SET set-max-listpack-entries 3 hash-max-listpack-entries 2",
		"SADD set a b c d", "HSET hash a 1 b 2 c 3", "SADD other a x y z")
	for line, isReversed := range map[string]bool{
		"KEYS *": true, "SMEMBERS set": true, "HKEYS hash": true, "HVALS hash": true, "SUNION packed ints": true, "SDIFF packed ints": true,
		"SINTER set set": true, "SORT set BY nosort": true, "SRANDMEMBER set 9": true, "SPOP packed 3": true,
		`EVAL "redis.call('SDIFFSTORE', 'out', 'set', 'other') return redis.call('SMEMBERS', 'out')" 0`: true,
		"SMEMBERS packed": false, "SMEMBERS ints": false, "HGETALL small": false, "SUNION ints": false, "SINTER set packed": false,
		"SORT set ALPHA": false, "SSCAN packed 0": false,
	} {
		expected, reversed := w.clone().runAndFlatten(line), w.clone()
		if reversed.SetChooser(&scriptedChooser{isReversed: true}); isReversed {
			slices.Reverse(expected)
		}
		assert.Equal(t, expected, reversed.runAndFlatten(line), line)
	}
	pairs := slices.Collect(slices.Chunk(w.runAndFlatten("HGETALL hash"), 2))
	slices.Reverse(pairs)
	w.SetChooser(&scriptedChooser{isReversed: true})
	assert.Equal(t, slices.Concat(pairs...), w.runAndFlatten("HGETALL hash"))
}

func TestScanVariantsKeepRedisGuarantees(t *testing.T) {
	const size, keptCount = 120, 12
	for _, family := range []struct{ add, remove, scan string }{
		{"SET %s 1", "DEL %s", "SCAN %s"}, {"SADD k %s", "SREM k %s", "SSCAN k %s"},
		{"HSET k %s 1", "HDEL k %s", "HSCAN k %s"}, {"ZADD k 1 %s", "ZREM k %s", "ZSCAN k %s"},
	} {
		w := newTestServer(t)
		w.mustRun(1, "CONFIG SET set-max-listpack-entries 0 hash-max-listpack-entries 0 zset-max-listpack-entries 0")
		var kept, removals []string
		for i := range size {
			name := fmt.Sprint("keep", i)
			if i < keptCount {
				kept = append(kept, name)
			} else {
				name = fmt.Sprint("temporary", i)
				removals = append(removals, fmt.Sprintf(family.remove, name))
			}
			w.mustRun(1, fmt.Sprintf(family.add, name))
		}
		scanAll := func(removals []string) func(testServer) []string {
			return func(w testServer) (names []string) {
				for cursor, page := "0", 0; cursor != "0" || page == 0; page++ {
					require.Less(t, page, size, "the scan does not terminate")
					if page == 3 {
						w.mustRun(2, removals...)
					}
					tokens := w.runAndFlatten(fmt.Sprintf(family.scan, cursor) + " MATCH keep* COUNT 20")
					cursor, names = tokens[0], append(names, tokens[1:]...)
				}
				return slices.DeleteFunc(names, func(word string) bool { return word == "1" })
			}
		}
		forward, backward := enumerateChoices(w, false, scanAll(nil)), enumerateChoices(w, true, scanAll(nil))
		require.Len(t, forward, 2, "with and without an empty first page")
		assert.ElementsMatch(t, kept, forward[0])
		assert.Equal(t, forward[0], forward[1])
		slices.Reverse(backward[1])
		assert.Equal(t, forward[0], backward[1])
		for _, isReversed := range []bool{false, true} {
			lengths := map[int]bool{}
			for _, names := range enumerateChoices(w, isReversed, scanAll(removals)) {
				lengths[len(names)] = true
				assert.ElementsMatch(t, kept, slices.Compact(slices.Sorted(slices.Values(names))))
			}
			assert.Equal(t, map[int]bool{keptCount: true, keptCount + 1: true}, lengths, family.scan)
		}
	}
}

func TestOpenScanIsFingerprinted(t *testing.T) {
	w := newTestServer(t)
	w.mustRun(1, "MSET a 1 b 1 c 1")
	w.SetChooser(new(scriptedChooser))
	before, cursor := w.fingerprint(0), w.runAndFlatten("SCAN 0 COUNT 1")[0]
	assert.NotEqual(t, before, w.fingerprint(0))
	w.mustRun(1, "SCAN "+cursor)
	assert.Equal(t, before, w.fingerprint(0))
}
