package explore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history/runtest"
	"txlab/engine/lab"
	"txlab/engine/property"
)

func loadSample(t testing.TB, name string) *lab.Lab {
	file, solved := strings.CutSuffix(name, " --solution")
	source, err := os.ReadFile(filepath.Join("testdata", file))
	require.NoError(t, err)
	if solved {
		return parseMarkdown(t, string(source)).WithSolutions()
	}
	return parseMarkdown(t, string(source))
}

func searchLab(t *testing.T, options Options, source string) Report {
	report, err := Check(runtest.ParseLab(t, source), options)
	require.NoError(t, err)
	return report
}

// The expected values come from a brute-force search that was written apart from this one.
func TestSampleLabs(t *testing.T) {
	checkSampleLabs(t, ".")
}

func TestModelLabs(t *testing.T) { checkSampleLabs(t, "model") }

func checkSampleLabs(t *testing.T, directory string) {
	var cases map[string]struct {
		Broken   map[string]*int
		Outcomes int
	}
	text, err := os.ReadFile(filepath.Join("testdata", directory, "expected.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for name, expected := range cases {
		report, err := Check(loadSample(t, filepath.Join(directory, name)), Options{})
		require.NoError(t, err)
		if expected.Outcomes > 0 {
			assert.Len(t, report.Outcomes, expected.Outcomes, name)
		}
		for _, check := range report.Checks {
			length, broken := expected.Broken[check.Name]
			assert.Equal(t, map[bool]property.Verdict{true: property.Broken, false: property.Holds}[broken], check.Verdict, "%s: %s", name, check.Name)
			if length != nil {
				assert.Len(t, check.Schedule, *length, name)
			}
		}
	}
}

func TestTheBreakingScheduleSwitchesClientsAsSeldomAsItCan(t *testing.T) {
	report := searchLab(t, Options{}, `
@ lua client a copies=3
r:ping() local n = r:get("n") or 0 r:ping() r:set("n", n + 1) r:ping()
@ lua check all
assert(r:get("n") == "3")`)
	schedule, switches := report.Checks[0].Schedule, 0
	for i := 1; i < len(schedule); i++ {
		if schedule[i] != schedule[i-1] {
			switches++
		}
	}
	assert.Equal(t, 3, switches, schedule)
}

func TestFinishesSaysWhoWaitsForWhat(t *testing.T) {
	report, err := Check(loadSample(t, "abandoned-lock.md"), Options{})
	require.NoError(t, err)
	assert.Equal(t, "the race can never end: worker.2 keeps sending SETNX lock worker.2 (line 10)", report.Checks[2].Message)
	assert.Equal(t, "At step 1, worker.1's SETNX lock worker.1 ran, and worker.1 crashed before it had the reply.", report.Checks[2].Explanation[0])
}

func TestALoopThatKeepsTheClockStillIsUnknown(t *testing.T) {
	for _, fault := range []string{"crashes", "stalls"} {
		report := searchLab(t, Options{}, "@ lua world\n"+fault+` = 1
@ lua client a copies=2
while not r:set("lock", 1, "NX", "PX", 100) do end
r:del("lock")`)
		assert.Equal(t, property.Unknown, report.Checks[0].Verdict, fault)
		assert.Equal(t, property.Unknown, report.Checks[1].Verdict, fault)
		assert.Contains(t, report.Limit, "add a sleep")
	}
}

func TestAGrowingCounterIsUnknownAndNamed(t *testing.T) {
	for loop, expected := range map[string]string{
		`local tries = 0 while not r:get("go") do tries = tries + 1 end return tries`: "variable tries in a",
		`tries = 0 while not r:get("go") do tries = tries + 1 end`:                    "variable tries in a",
		`while not r:get("go") do r:incr("spins") end`:                                "key spins",
	} {
		report := searchLab(t, Options{MaxCost: 300_000}, "@ lua client a\n"+loop+"\n@ redis client b\nSET go 1")
		assert.Equal(t, property.Unknown, report.Verdict, loop)
		assert.Contains(t, report.Limit, expected)
	}
}

func TestASearchCutShortNeverSaysHolds(t *testing.T) {
	for _, options := range []Options{{MaxCost: 1000}, {MaxMemory: 50_000}} {
		report, err := Check(loadSample(t, "flash-sale.md --solution"), options)
		require.NoError(t, err)
		for _, check := range report.Checks {
			assert.Equal(t, property.Unknown, check.Verdict)
			assert.Contains(t, check.Message, "fewer than 3 copies of buyer")
		}
	}
	search, err := New(loadSample(t, "flash-sale.md --solution"), Options{})
	require.NoError(t, err)
	defer search.Close()
	require.False(t, search.Advance(1))
	assert.Equal(t, property.Unknown, search.Report().Verdict)
}

func TestALimitOnLuaIsNeverTakenForHolds(t *testing.T) {
	for _, script := range []string{
		`while true do end`, `return ("x"):rep(2^28)`, `local s = ("x"):rep(2^25) return {s, s, s, s, s}`,
		`return pcall(string.find, "x", ("x?"):rep(9000))`, `cmsgpack.unpack(("\\145"):rep(2100) .. "1")`,
		`cjson.decode_max_depth(3000) cjson.decode(("["):rep(2100) .. ("]"):rep(2100))`,
	} {
		report := searchLab(t, Options{}, "@ lua client a\nr:pcall('EVAL', '"+script+"', 0)")
		assert.Equal(t, property.Unknown, report.Verdict, script)
	}
	assert.Equal(t, property.Unknown, searchLab(t, Options{}, `@ lua client a`+"\n"+`pcall(string.find, "x", ("x?"):rep(9000))`).Verdict)
	assert.Equal(t, property.Holds, searchLab(t, Options{}, `@ lua client a`+"\n"+`pcall(cjson.decode, ("["):rep(2100))`).Verdict, "Redis stops at 1,000 too")
	report := searchLab(t, Options{}, "@ lua client a\nr:eval('for i = 1, 2e7 do end redis.call([[SET]], 1, 1)', 0)\n@ lua check unset\nassert(not r:get(1))")
	assert.Equal(t, []property.Verdict{property.Unknown, property.Broken}, []property.Verdict{report.Checks[0].Verdict, report.Checks[1].Verdict})
	report = searchLab(t, Options{}, "@ redis client a\nPING\n@ lua check endless\nwhile true do end")
	assert.Equal(t, property.Unknown, report.Checks[0].Verdict)
}

func TestTheScopeNamesWhatWasSampled(t *testing.T) {
	report := searchLab(t, Options{Seed: 5}, "@ lua world\ncrashes = 2\n@ lua client a copies=2\nreturn math.random(8)")
	assert.Equal(t, "every schedule of 2 clients (2 a) on 1 server, with at most 2 crashes", report.Scope)
	assert.Len(t, report.Outcomes, 8*9/2)
	report = searchLab(t, Options{Seed: 5}, "@ lua client a copies=2\nreturn math.random(1e9)")
	assert.Contains(t, report.Scope, "never the same twice")
	for _, outcome := range report.Outcomes {
		assert.NotContains(t, outcome.Summary, "×2", "each copy has its own numbers")
	}
	report = searchLab(t, Options{Seed: 5}, "@ lua client a\nreturn r:eval('return math.random(1e6)', 0)")
	assert.Contains(t, report.Scope, "the lowest, the highest and seed 5's value")
	assert.Equal(t, "a: 396465; no keys", report.Outcomes[2].Summary, "as Redis 8.8 gives after every start")
	report = searchLab(t, Options{}, "@ lua world\nstalls = 1\nmax_stall = 5\nstart_window = 0\n@ lua client a\nr:ping()")
	assert.Contains(t, report.Scope, "where clients arrive within 0 ms and a stall lasts at most 5 ms")
}

func TestWhatAConnectionHoldsCountsAgainstTheLimits(t *testing.T) {
	for _, program := range []string{
		`r:multi() while true do r:incr("k") end`, `for i = 1, 1e9 do r:watch("k" .. i) end`, `for i = 1, 1e9 do r:subscribe("c" .. i) end`,
	} {
		for _, options := range []string{"", " connection=pool"} {
			report := searchLab(t, Options{MaxMemory: 8 << 20}, "@ lua client a"+options+"\n"+program)
			assert.Equal(t, property.Unknown, report.Verdict, program)
			assert.Less(t, report.States, 1000, "a state of %s takes about 8 KB", program)
		}
	}
}

func TestAMethodsAddressHoldsNoState(t *testing.T) {
	address := func(before string) string {
		return searchLab(t, Options{}, "@ lua client a\n"+before+" return tostring(r.set)").Outcomes[0].Summary
	}
	assert.Equal(t, address(""), address("tostring(r.del)"), "no fingerprint reaches a method that only r holds")
}

func TestACommandThatOnlyTxlabRefusesLeavesChecksUnknown(t *testing.T) {
	for _, client := range []string{
		"redis client a\nVADD h x", "redis client a\nSETRANGE s 300000000 x", "redis client a\nMULTI\nSETRANGE s 300000000 x\nEXEC",
		"lua client a\nr:setrange('s', 1e8, 'x') r:multi() r:get('s') r:get('s') r:get('s') r:del('s') r:exec()",
		"lua client a\nr:pcall('VADD', 'h', 'x')", "lua client a\nr:eval([[redis.pcall('VADD', 'h', 'x')]], 0)",
	} {
		report := searchLab(t, Options{}, "@ "+client+"\n@ lua check empty\nassert(r:dbsize() == 0)")
		assert.Equal(t, property.Unknown, report.Checks[0].Verdict, client)
		assert.Regexp(t, "Redis would run.*(have VADD|at most 256)", report.Limit, client)
	}
	assert.Equal(t, property.Holds, searchLab(t, Options{}, "@ lua client a\nr:pcall([[txlab]], 1)").Verdict, "Redis does not know it either")
}
