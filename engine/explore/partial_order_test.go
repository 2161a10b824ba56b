package explore

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history/runtest"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// In these, KEY is usually the client's own.
var sparseStatements = []string{
	"x = tonumber(r:get(KEY)) or 0", "r:set(KEY, x + 1)", "r:incr(KEY)", "r:del(KEY)", "x = r:setnx(KEY, 1)", "r:ping()",
	"if r:get(KEY) then r:incr(KEY) end", "if x == 1 then return 'early' end", "assert(x ~= 2)", "r:pcall('RENAME', KEY, KEY)",
	"r:watch(KEY) r:multi() r:incr(KEY) x = r:exec() and 1 or 2", "r:multi() r:incr(KEY) r:get(KEY) x = tonumber(r:exec()[2]) or 0",
	"repeat r:watch(KEY) r:multi() r:incr(KEY) until r:exec()", "while not r:get(KEY) do end",
	"x = r:eval('return redis.call([[INCR]], ARGV[1])', 0, KEY)", "x = r:pcall('EVALSHA', '<SHA>', 0) == 1 and 1 or 0", "r:<eval('return 1', 0)|script('load', 'return 1')>",
	"r:rpush('q' .. KEY, 1)", "r:blpop('q' .. KEY, 0)", "x = math.random(2)",
	"<r:set(KEY, 1, 'PX', <1|100>)|r:pexpire(KEY, <1|100>)|sleep(<1|100>)|x = r:pttl(KEY)|x = r:blpop('q' .. KEY, <0.001|0.1>) and 1 or 2>",
	"<x = r:blmove('q' .. KEY, 'q' .. KEY, 'LEFT', 'LEFT', 0) and 1|r:rpush('q' .. KEY, 1)|x = r:llen('q' .. KEY)|while not r:get(KEY) do sleep(100) end>",
	"<x = r:publish(KEY, KEY)|r:publish(KEY, KEY)|r:subscribe(KEY, KEY) x = r:receive(<|100>) x = x and tonumber(x[3]:sub(2)) or 0 r:unsubscribe()>",
	"<x = now() % 2|r:xadd('s' .. KEY, '*', 'f', 1)|x = r:xread('BLOCK', 0, 'STREAMS', 's' .. KEY, 0) and 1|r:xadd('s' .. KEY, '1-*', 'f', 1)|r:incr(KEY)>",
	"<x = r:dbsize()|r:flushall()|x = #r:keys('*')|r:publish('news', 1)|r:subscribe('news') r:receive() r:unsubscribe()|r:config('SET', 'maxmemory', 1)>",
	"<x = #r:eval('return cjson.encode(1.234)', 0)|r:eval('cjson.encode_number_precision(2)', 0)|x = r:eval('return (next({p = 1, q = 1}))', 0) == 'p' and 1 or 0>",
}

func generateSparseLab(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 1))
	var source strings.Builder
	// A fault multiplies the states, so its lab has shorter programs.
	maxStatements := 3
	if random.IntN(2) == 0 {
		maxStatements = 2
		source.WriteString("@ lua world\n<crashes = 1|crashes = <1|2>|drops = 1|stalls = 1|partitions = 1|restarts = 1|evictions = 1>\n")
	}
	for i := range 3 {
		fmt.Fprintf(&source, "@ lua client c%d <|||||copies=2|reliable|reliable>\nlocal x = 0\n", i)
		for range 1 + random.IntN(maxStatements) {
			statement := sparseStatements[random.IntN(len(sparseStatements))]
			source.WriteString(strings.ReplaceAll(statement, "KEY", fmt.Sprintf("'<k%d|k%[1]d|k%[1]d|k0|k1>'", i)) + "\n")
		}
		source.WriteString("return x\n")
	}
	source.WriteString("@ lua <always|check> first\nreturn <r:get('k0') ~= '1' or r:get('k1') ~= '1'|not r:get('k2') or r:get('k1')|#results.c0 == 0 or #results.c1 ~= 0|r:dbsize() ~= 2|r:llen('qk1') == 0 or r:get('k2')>\n")
	source.WriteString("@ lua check second\nreturn results.c<0|1|2>[1] ~= <0|1|2>\n")
	return expand(random, source.String())
}

func forcePartialOrder(_ *Search, r *reductions) { r.footprints = newFootprintTable() }

// TXLAB_LABS is how many labs to compare, and TXLAB_FIRST_LAB the first seed.
func TestPartialOrderReductionAgreesWithPlainSearch(t *testing.T) {
	count, first := getEnvNumber(t, "TXLAB_LABS", "150"), getEnvNumber(t, "TXLAB_FIRST_LAB", "1")
	comparedCount, reducedCount, seed := uint64(0), uint64(0), first
	for ; comparedCount < count; seed++ {
		l := runtest.ParseLab(t, generateSparseLab(seed))
		model, err := sim.Compile(l, sim.Options{})
		require.NoError(t, err)
		plain, complete := runPlainSearch(model, byLiveState, 1000)
		if model.Close(); !complete {
			continue
		}
		actual, search := summarizeSearch(t, l, forcePartialOrder)
		// Only a postcondition's counterexample is sure to be a shortest one.
		for i, check := range model.Checks {
			if check.Kind != sim.Postcondition {
				actual.lengths[i] = plain.lengths[i]
			}
		}
		assert.Equal(t, plain.summary, actual, "seed %d:\n%s", seed, l.Source)
		if comparedCount++; search.graph.reducedCount > 0 {
			reducedCount++
		}
	}
	t.Logf("compared %d of %d labs, of which %d were reduced", comparedCount, seed-first, reducedCount)
	require.Greater(t, reducedCount, count/3)
}

// Random labs seldom need these dependencies.
func TestPartialOrderReductionKeepsIndirectConflicts(t *testing.T) {
	const awaitGo = "repeat until r:get('go') "
	for name, source := range map[string]string{
		"two channels of one subscriber": "@ lua client a\nr:subscribe('x', 'y') servers[2]:set('go', 1) return r:receive()[2]\n@ lua world\nservers = 2\n" +
			"@ lua client b\nrepeat until servers[2]:get('go') r:publish('x', 1)\n@ lua client c\nrepeat until servers[2]:get('go') r:publish('y', 1)",
		"a deadline in the next millisecond": "@ lua client a\nr:set('go', 1, 'PX', 100) local ttl = r:pttl('go') r:persist('go') return ttl\n" +
			"@ lua client b\n" + awaitGo + "r:set('k', 1, 'PX', 1)",
		"a script that is missing":   "@ lua client a\nreturn r:pcall('EVALSHA', '" + templates["SHA"][0] + "', 0) == 1\n@ lua client b\nr:script('load', 'return 1')",
		"a client that arrives late": "@ redis setup\nSET k 1 PX 100\n@ lua client a\nr:ping() return r:exists('k')\n@ redis client b\nPING",
	} {
		l := runtest.ParseLab(t, source)
		expected, _ := summarizeSearch(t, l, keepDefaults)
		actual, _ := summarizeSearch(t, l, forcePartialOrder)
		require.Greater(t, len(expected.outcomes), 1, name)
		assert.Equal(t, expected, actual, name)
	}
}

func TestLabsWithIndependentClientsAreDecided(t *testing.T) {
	for _, name := range []string{"scale/separate-users.md", "scale/separate-products.md"} {
		report, err := Check(loadSample(t, name), Options{})
		require.NoError(t, err)
		assert.Equal(t, property.Holds, report.Verdict, name)
	}
}

func TestALostUpdateIsFoundBesideUnrelatedClients(t *testing.T) {
	report := searchLab(t, Options{}, `
@ lua client unrelated copies=9
for i = 1, 5 do r:set(me, i) end
@ lua client counter copies=2
r:set("n", (r:get("n") or 0) + 1)
@ lua check both
return r:get("n") == "2"`)
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
	assert.Len(t, report.Checks[0].Schedule, 9*5+2*2)
	assert.Len(t, report.Outcomes, 2)
}
