package explore

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history/runtest"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// Most of these treat me as a token. The last tell the copies apart, some only in rare states.
var tokenStatements = []string{
	"x = r:set('lock', me, 'NX'<||, 'PX', 100>) and 1 or 0", "if r:get('lock') == me then r:del('lock') end", "r:delex('lock', 'IFEQ', me)",
	"while not r:set('lock', me, 'NX', 'PX', 150) do sleep(100) end", "x = r:get('lock')", "x = r:set('lock', me, 'GET')", "r:set('a', x or 0)",
	"r:rpush('q', me)", "x = r:lpop('q')", "r:hset('h', me, 1)", "x = r:sadd('s', me) + r:scard('s')", "x = r:incr('n:' .. copy)", "r:incr('a')",
	"r:set(me, 1, 'PX', 200)", "x = r:exists(r:get('lock') or 'a')", "x = r:dbsize()", "sleep(100) r:ping()", "r:flushall()", "r:set('a', math.random(2e9))",
	"r:watch('lock') r:multi() r:set('lock', me) x = r:exec() and me",
	"<r:zadd('z', 1, me) x = r:zrange('z', 0, 0)[1] == me|r:incrby('a', copy)|if r:get('lock') == 'p.1' then r:del('a') end|x = r:get('n:1')>",
	"<if r:incr('b') == 3 and copy == 2 then x = 7 end|r:set('lock', 1, 'PX', 100 * copy)|r:blpop('q', 0.1)|x = r:keys('*')[1] == me>",
}

func generateTokenLab(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 3))
	writeProgram := func(most int) (program string) {
		for range 1 + random.IntN(most) {
			program += "pcall(function() " + tokenStatements[random.IntN(len(tokenStatements))] + " end)\n"
		}
		return "local x = me and 0\n" + program + "return <x|x|x|me|true|true|copy == 1>\n"
	}
	source := "@ lua world\n<||||crashes = 1|drops = 1|stalls = 1|restarts = 1|replicas = 1|start_window = 0>\n" +
		"@ redis setup\n<SET a 1|SET n:1 5|SET a 1 PX 300>\n"
	if shape := random.IntN(6); shape == 0 {
		source += "@ lua client p copies=4\n" + strings.ReplaceAll(writeProgram(1), "'lock'", "'lock' .. <copy % 2|math.ceil(copy / 2)>")
	} else if shape == 1 {
		source += strings.ReplaceAll("@ lua client p copies=2\n"+writeProgram(1)+"@ lua client other copies=2\n"+writeProgram(1), "'lock'", "'lock' .. copy")
	} else if shape < 4 {
		source += "@ lua client p copies=3\n" + writeProgram(2)
	} else {
		source += "@ lua client p copies=2<||||| connection=pool>\n" + writeProgram(3) + "<|@ lua client other <|copies=2>\nreturn r:get('lock')\n>"
	}
	return expand(random, source+"@ lua always first\nreturn <r:get('lock<||1>') ~= 'p.<2|2|3>'|r:lindex('q', 1) ~= 'p.1'|results.p[1] ~= 'p.2'|r:get('a') ~= '3'|not r:get('n:2')>\n"+
		"@ lua check second\nreturn <r:get('lock<||1>') ~= 'p.<2|2|3>'|count(results.p, 1) ~= 2|results.p[1] ~= 'p.2'|r:get('a') ~= 'p.1'>\n")
}

// TXLAB_LABS is how many labs to compare, and TXLAB_FIRST_LAB the first seed.
func TestSwapsAgreeWithPlainSearch(t *testing.T) {
	count, first := getEnvNumber(t, "TXLAB_LABS", "100"), getEnvNumber(t, "TXLAB_FIRST_LAB", "1")
	comparedCount, swappedCount := uint64(0), uint64(0)
	for seed := first; comparedCount < count; seed++ {
		l := runtest.ParseLab(t, generateTokenLab(seed))
		model, err := sim.Compile(l, sim.Options{})
		require.NoError(t, err, l.Source)
		plain, complete := runPlainSearch(model, byLiveState, 1000)
		if model.Close(); !complete {
			continue
		}
		actual, search := summarizeSearch(t, l, func(s *Search, _ *reductions) { s.minSwapStates = 0 })
		assert.Equal(t, plain.summary, actual, "seed %d:\n%s", seed, l.Source)
		if comparedCount++; search.graph.space.verifier != nil {
			swappedCount++
		}
	}
	t.Logf("compared %d labs, of which %d kept a swap", comparedCount, swappedCount)
	require.Greater(t, swappedCount, count/3)
}

const tokenLock = `@ lua client worker copies=8
while not r:set("lock", me, "NX") do end
r:set("n", (r:get("n") or 0) + 1)
if r:get("lock") == me then r:del("lock") end
r:set("last", me)
@ lua check count
return r:get("n") == "8"
`

func TestCopiesThatUseMeAsATokenAreSearchedAsOne(t *testing.T) {
	report := searchLab(t, Options{}, tokenLock+"@ lua check named\nreturn r:get('last') ~= 'worker.5'")
	assert.Less(t, report.States, 1000)
	assert.Len(t, report.Outcomes, 8)
	assert.Equal(t, property.Holds, report.Checks[0].Verdict)
	require.Equal(t, property.Broken, report.Checks[1].Verdict)
	assert.Equal(t, "worker.5", report.Checks[1].Schedule[8*6-1])
}

func TestGroupsOfCopiesAreSwappedWhole(t *testing.T) {
	source := strings.Replace(loadSample(t, "scale/separate-products.md").Source, "i, 1) end", "i, 1) end r:set('session', 1, 'EX', 60)", 1)
	report := searchMarkdown(t, source+"```lua always bounded\nreturn count(results.buyer, 'bought') <= 6\n```\n")
	assert.Equal(t, property.Holds, report.Verdict)
	assert.Len(t, report.Outcomes, 2)
}

func TestACopyThatDiffersOnlyAtTheEndIsNotSwapped(t *testing.T) {
	report := searchLab(t, Options{}, strings.Replace(tokenLock, `r:set("last", me)`, `if r:get("n") == "8" and copy == 3 then r:del("n") end`, 1))
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
}

func TestAReportDoesNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	redlock, ring := loadSample(t, "scale/redlock-five.md"), loadSample(t, "scale/transfer-ring.md")
	var reports [2][]Report
	for i, coreCount := range []int{1, 5} {
		runtime.GOMAXPROCS(coreCount)
		for _, l := range []*lab.Lab{redlock, ring} {
			report, err := Check(l, Options{MaxCost: 2_000_000})
			require.NoError(t, err)
			require.Greater(t, report.States, 4*maxBatchSize)
			reports[i] = append(reports[i], report)
		}
	}
	assert.Equal(t, reports[0], reports[1])
}
