package explore

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"txlab/engine/history/runtest"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
)

func parseMarkdown(t testing.TB, source string) *lab.Lab {
	t.Helper()
	l, err := lab.Parse([]byte(source))
	require.NoError(t, err, source)
	return l
}

func getEnvNumber(t *testing.T, name, fallback string) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 64)
	require.NoError(t, err, name)
	return n
}

// summarizeSearch searches with the reductions that are left after the change, and replays every outcome's schedule.
func summarizeSearch(t *testing.T, l *lab.Lab, change func(*Search, *reductions)) (summary, *Search) {
	search, err := New(l, Options{})
	require.NoError(t, err, l.Source)
	defer search.Close()
	chosen := newReductions(search.model)
	change(search, &chosen)
	search.beginAttempt(chosen)
	for !search.Advance(1000) {
	}
	report := search.Report()
	require.Equal(t, noLimit, search.limit, l.Source)
	result := summary{outcomes: map[xxh3.Uint128]bool{}}
	for _, check := range report.Checks {
		result.verdicts, result.lengths = append(result.verdicts, check.Verdict), append(result.lengths, len(check.Schedule))
	}
	for _, outcome := range report.Outcomes {
		actions, err := search.model.ParseActions(outcome.Schedule)
		require.NoError(t, err)
		w := applySchedule(search.model, actions)
		require.True(t, w != nil && w.HasEnded(), "%v does not end:\n%s", outcome.Schedule, l.Source)
		result.outcomes[w.OutcomeKey()] = true
	}
	require.Len(t, result.outcomes, len(report.Outcomes), l.Source)
	return result, search
}

func keepDefaults(*Search, *reductions) {}

var reductionOverrides = []func(*Search, *reductions){
	func(_ *Search, r *reductions) { r.ignoreIdle, r.ignoreFreshConnections = false, false },
	func(_ *Search, r *reductions) { r.mergeSteps = false },
	func(_ *Search, r *reductions) { r.memoize = false },
	func(_ *Search, r *reductions) { r.guessDiskVersion = false },
	func(_ *Search, r *reductions) { clear(r.symmetric) },
	func(_ *Search, r *reductions) { r.splitKeys = false },
	func(s *Search, _ *reductions) { s.minSwapStates = 0 },
}

// TXLAB_LABS is how many labs to compare, and TXLAB_FIRST_LAB the first seed.
func TestAgreesWithPlainSearchOnRandomLabs(t *testing.T) {
	compareWithPlainSearch(t, randomLab, map[mergeLevel]int{never: 1000, byHistory: 3000, byLiveState: 4000})
}

func TestAgreesWithPlainSearchOnRandomTopologies(t *testing.T) {
	compareWithPlainSearch(t, randomTopologyLab, map[mergeLevel]int{never: 100, byHistory: 500, byLiveState: 1500}, sim.Choose, sim.Fsync)
}

// compareWithPlainSearch takes the most states that the plain search may have at each level.
func compareWithPlainSearch(t *testing.T, generateLab func(seed uint64) string, budgets map[mergeLevel]int, unusedKinds ...sim.Kind) {
	count, first := getEnvNumber(t, "TXLAB_LABS", "100"), getEnvNumber(t, "TXLAB_FIRST_LAB", "1")
	compared, verdicts := map[mergeLevel]int{}, map[property.Verdict]int{}
	seed, kindCounts := first, map[sim.Kind]int{}
	allowedKinds := map[sim.Kind]bool{}
	for done := uint64(0); done < count; seed++ {
		l := parseMarkdown(t, generateLab(seed))
		model, err := sim.Compile(l, sim.Options{})
		require.NoError(t, err, l.Source)
		for _, kind := range model.Kinds() {
			allowedKinds[kind] = true
		}
		for level := never; level <= byLiveState; level++ {
			plain, complete := runPlainSearch(model, level, budgets[level])
			if !complete {
				continue
			}
			for kind, count := range plain.kindCounts {
				kindCounts[kind] += count
			}
			actual, _ := summarizeSearch(t, l, keepDefaults)
			assert.Equal(t, plain.getExpected(actual), actual, "seed %d:\n%s", seed, l.Source)
			actual, _ = summarizeSearch(t, l, reductionOverrides[int(seed)%len(reductionOverrides)])
			assert.Equal(t, plain.getExpected(actual), actual, "seed %d, switched:\n%s", seed, l.Source)
			compared[level]++
			for _, verdict := range plain.verdicts {
				verdicts[verdict]++
			}
			done++
			break
		}
		model.Close()
	}
	t.Logf("compared %d of %d labs, the rest being too large for the plain search; by level of merging %v; verdicts %v",
		count, seed-first, compared, verdicts)
	t.Logf("transitions by kind: %v", kindCounts)
	for kind := range allowedKinds {
		require.True(t, slices.Contains(unusedKinds, kind) || count < 100 || kindCounts[kind] > 0, "no lab takes the action %s", kind)
	}
	require.Less(t, seed-first, count*3/2+2, "the generator makes too many labs that cannot be compared")
}

// Each program learns whether a concurrent client came first, hides that somewhere across a command, and then shows it.
func TestHiddenLuaStateNeverMergesTwoStates(t *testing.T) {
	for _, program := range []string{
		`local t = {} if r:get("k") then tostring(t) else tostring({}) end r:ping() return tostring(t)`,
		`local f = r:get("k") and r.GET or r.get r:ping() return f == r.get`,
		`local a, b = {}, {} if r:get("k") then b = a end r:ping() a.x = 1 return b.x or 0`,
		`local j = cjson.new() if r:get("k") then j.encode_number_precision(2) end r:ping() return j.encode(1.234)`,
		`if r:get("k") then math.randomseed(1) end r:ping() return math.random(1000)`,
		`local x = r:get("k") local co = coroutine.wrap(function(...) coroutine.yield() return ... end) co(x) x = nil r:ping() return co()`,
		`local t = setmetatable({}, {__newindex = function(t, k, v) r:ping() rawset(t, k, v) end}) t.x, t.y = r:get("k"), 1 return t`,
		`local h = r:get("k") and type or tostring return select(2, xpcall(function() r:ping() error(1, 0) end, h))`,
		`return (pcall(r:get("k") and r.pcall or r.call, r, "NOSUCH"))`,
		`return {r:get("k"), r:ping()}`,
	} {
		l := runtest.ParseLab(t, "@ lua client a\n"+program+"\n@ redis client b\nSET k 1")
		model, err := sim.Compile(l, sim.Options{})
		require.NoError(t, err)
		plain, complete := runPlainSearch(model, never, 1000)
		model.Close()
		require.True(t, complete)
		require.GreaterOrEqual(t, len(plain.outcomes), 2, program)
		actual, _ := summarizeSearch(t, l, keepDefaults)
		require.Equal(t, plain.summary, actual, program)
	}
}
