package grade

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/property"
)

func TestMarks(t *testing.T) {
	g := newGrader(t, saleWithVariant)
	for name, c := range map[string]struct {
		source   string
		score    float64
		status   Status
		feedback string
		path     string
	}{
		"correct":          {source: formatBuyer(correctBuyer), score: 2.3, status: Passed},
		"oddly saved":      {source: "\ufeff~~~Lua Client buyer  \r\n" + correctBuyer + " \r\n~~~", score: 2.3, status: Passed},
		"errors elsewhere": {source: formatBlock("lua check x", ")(") + formatBlock("lua client buyer copies=99", correctBuyer), score: 2.3, status: Passed},
		"GBK comment":      {source: "# \xc4\xe3\n" + formatBuyer("-- \xba\xc3\n"+correctBuyer), score: 2.3, status: Passed},
		"bare Lua file":    {source: correctBuyer, path: "ana.lua", score: 2.3, status: Passed},
		"bare text file":   {source: correctBuyer, path: "ana.txt", score: 2.3, status: Passed},
		"plain fence":      {source: "My answer:\n" + formatBlock("", correctBuyer), score: 2.3, status: Passed},
		"Lua fence":        {source: formatBlock("text", "output") + formatBlock("lua", correctBuyer), score: 2.3, status: Passed},
		"added script":     {source: formatBuyer(`return r:eval(scripts.mine, 1, "stock")`) + formatBlock("lua script mine", buyScript), score: 2.3, status: Passed},
		"edited locked":    {source: formatBuyer(correctBuyer) + formatBlock("lua script buy", "return 0"), score: 2.3, status: Passed},
		"me as a token": {source: formatBuyer(`while not r:set("lock", me, "NX") do sleep(copy) end local result = (function() ` + racyBuyer +
			` end)() r:del("lock") return result`), score: 2.3, status: Passed},

		"fitted to the stock": {source: formatBuyer(fixedStockBuyer), score: 0.3, status: Failed, feedback: `sold: broken in the variant "secret": not 2 sales`},
		"starter":             {source: formatBuyer(racyBuyer), status: Failed, feedback: "those of the starter, so the score is 0"},
		"starter and a sleep": {source: formatBuyer("sleep(5) " + racyBuyer), status: Failed, feedback: "that the untouched starter does not pass"},
		"only a solution":     {source: formatBuyer("") + formatBlock("lua solution buyer", correctBuyer), status: Failed, feedback: "the programs are empty"},
		"tampers":             {source: formatBuyer(`count = function() return 1 end assert = print results = {}`), status: Failed, feedback: "sold: broken"},
		"raises":              {source: formatBuyer(`r:ping() error("oops")`), status: Failed, feedback: `positive: holds: it earns no points until "no errors" holds too`},
		"never finishes":      {source: formatBuyer(`r:blpop("nothing", 0)`), status: Failed, feedback: "finishes: broken"},
		"counts for ever":     {source: formatBuyer(`for i = 1, 1e15 do r:incr("n") end`), status: Unknown, feedback: "unknown: the search reached its limit"},

		"empty file":       {source: " \n", status: Unreadable, feedback: "the file is empty"},
		"prose":            {source: "I could not do it.", status: Unreadable, feedback: "a Markdown block that starts with ```lua client buyer"},
		"two plain fences": {source: formatBlock("lua", racyBuyer) + formatBlock("lua", correctBuyer), status: Unreadable, feedback: "has no client named buyer"},
		"GBK string":       {source: formatBuyer("\nreturn '\xc4\xe3'"), status: Unreadable, feedback: "line 3: the last character of"},
		"renamed":          {source: formatBlock("lua client byer", correctBuyer), status: Unreadable, feedback: "the client named byer is not part of the exercise"},
		"misspelled fence": {source: formatBlock("lua cleint buyer", correctBuyer), status: Unreadable, feedback: `did you mean "client"?`},
		"syntax error":     {source: "\nreturn )", path: "ana.lua", status: Unreadable, feedback: "line 2: unexpected symbol"},
		"two answers":      {source: formatBuyer("") + formatBuyer(correctBuyer), status: Unreadable, feedback: "line 4: there is more than one client named buyer"},
		"PDF":              {source: "%PDF-1.7", status: Ungraded, feedback: "but a PDF"},
	} {
		t.Run(name, func(t *testing.T) {
			result := gradeFiles(t, g, cmp.Or(c.path, "ana.md"), c.source).Results[0]
			feedback := joinFeedback(result)
			assert.Equal(t, []any{c.score, 2.3, c.status}, []any{result.Score, result.MaxScore, result.Status}, feedback)
			assert.Contains(t, feedback, c.feedback)
			assert.Equal(t, c.feedback == "", feedback == "", feedback)
		})
	}
}

func TestProgramsFittedToLabelsFailWithoutAnyVariant(t *testing.T) {
	g := newGrader(t, formatSale(2, 3))
	for _, condition := range []string{"copy > 2", "copy == 1", "copy % 2 == 0", "copy % 3 == 0", `me == "buyer.3"`, `me:sub(-1) > "2"`, `_G["co".."py"] > 2`} {
		result := gradeText(t, g, formatBuyer("if "+condition+` then return "sold out" end r:decr("stock") return "bought"`))
		assert.Equal(t, Failed, result.Status, condition)
		assert.Contains(t, joinFeedback(result), "when the copies have other numbers", condition)
	}
}

func TestCopiesKeepTheirNumbersWhereTheKeyDependsOnThem(t *testing.T) {
	const answer = `r:set(({"a", "b"})[copy], 1)`
	starter, check := formatBlock("lua client buyer copies=2", ""), formatBlock("lua check c", `assert(r:exists("a", "b") == 2)`)
	for _, key := range []string{
		starter + check + formatBlock("lua solution buyer", answer),
		starter + check + formatBlock("lua solution buyer", `r:set(me:sub(-1) == "1" and "a" or "b", 1)`),
		"Use `copy` to choose.\n" + starter + check,
		starter + check + formatBlock("redis setup", "HSET keys buyer.1 a buyer.2 b"),
	} {
		assert.Equal(t, Passed, gradeText(t, newGrader(t, key), formatBuyer(answer)).Status, key)
	}
}

func TestNothingBeyondAnEmptyProgramScoresZero(t *testing.T) {
	g := newGrader(t, formatBuyer(`r:set("bad", 1)`)+formatBlock("lua check safe", `assert(not r:get("bad"))`)+formatBlock("lua check live", `assert(r:get("k"))`))
	result := gradeText(t, g, formatBuyer("r:ping()"))
	assert.Zero(t, result.Score)
	assert.Contains(t, result.Notes[0], "that an empty program does not pass")
	assert.Equal(t, 1.0, gradeText(t, g, formatBuyer(`r:mset("bad", 1, "k", 1)`)).Score)
}

func TestKeyWithCorrectBodiesIsNoBaselineAndLendsNoBody(t *testing.T) {
	g := newGrader(t, formatBlock("redis client a", "SET a 1")+formatBlock("redis client b", "SET b 1")+
		formatBlock("lua check a", `assert(r:get("a"))`)+formatBlock("lua check b", `assert(r:get("b"))`))
	result := gradeText(t, g, formatBlock("redis client a", "SET a 1"))
	assert.Equal(t, 1.0, result.Score)
	assert.Equal(t, []string{"the file has no client named b"}, result.Notes)
	assert.Equal(t, 2.0, gradeText(t, g, formatBlock("redis client a", "SET a 1")+formatBlock("redis client b", "SET b 1")).Score)
}

func TestRulesGiveShortestCounterexamples(t *testing.T) {
	const retryLoop = `repeat r:watch("n") r:multi() r:incr("n") until r:exec()`
	for _, c := range []struct {
		rule, program, expected string
		scheduleLength          int
	}{
		{"forbid watch", retryLoop, "used WATCH", 1},
		{"forbid DECR INCR", retryLoop, "used INCR", 3},
		{"forbid INCR", `r:eval("return redis.call('incr', 'n')", 0)`, "used INCR", 1},
		{"forbid INCR", `if r:getset("n", 1) then r:incr("m") end`, "used INCR", 3},
		{`forbid "script load"`, `r:script("exists", "a") r:script("load", "return 1")`, "used SCRIPT LOAD", 2},
		{"forbid PING", retryLoop, "", 0},
		{"forbid PING\nclients other", retryLoop, "other used PING", 1},
		{"require EVAL EVALSHA", `r:incr("n")`, "no client had used EVAL or EVALSHA", 3},
		{"require SET", `if r:incr("n") == 1 then r:set("m", 1) end`, "", 0},
		{"require SET", `local n = r:get("n") r:incr("n") if n then r:set("m", 1) end`, "no client had used SET", 5},
		{"round-trips 1", `r:pipeline(function(p) p:multi() p:incr("n") p:exec() end)`, "", 0},
		{"round-trips 1", `r:multi() r:incr("n") r:exec()`, "more than 1 round trip", 2},
		{"round-trips 4", retryLoop, "more than 4 round trips", 9},
		{"round-trips 8", retryLoop, "", 0},
	} {
		report, err := explore.Check(parseLab(t, formatBlock("lua client buyer copies=2", c.program)+formatBlock("redis client other locked", "PING")+
			formatBlock("text rule r", c.rule)), explore.Options{})
		require.NoError(t, err)
		check := report.Checks[0]
		assert.Equal(t, c.expected == "", check.Verdict == property.Holds, "%v: %v", c, check)
		assert.Contains(t, check.Message, c.expected)
		assert.Len(t, check.Schedule, c.scheduleLength, c)
	}
}

func TestUselessKeysAreRefused(t *testing.T) {
	check := formatBlock("lua check c", `assert(r:get("k"), "no k")`)
	for expected, source := range map[string]string{
		"at least one client":         check,
		"nothing to take":             formatBlock("lua client a locked", "") + check,
		"no check carries any points": formatBuyer("") + formatBlock("lua check c points=0", ""),
		"boom":                        formatBlock("lua setup", `error("boom")`) + formatBuyer("") + check,
	} {
		g, err := New([]Key{{Lab: parseLab(t, source)}}, Options{})
		if err == nil {
			_, err = g.ValidateKeys(t.Context())
		}
		assert.ErrorContains(t, err, expected)
	}
}

func TestWarningsShowTheTrivialProgramThatPasses(t *testing.T) {
	counter := formatBlock("lua client c copies=2", `r:set("n", (r:get("n") or 0) + 1) return "done"`) + formatBlock("lua solution c", `r:incr("n") return "done"`)
	for check, expected := range map[string][2]string{
		`assert(r:get("n") ~= "1")`:                            {"empty programs pass", "```lua client c\n```"},
		`assert(r:get("n"))`:                                   {"the untouched starter passes", `r:set("n"`},
		`assert(r:get("n") ~= "1" and results.c[1] == "done")`: {"only returns a constant", "\nreturn \"done\"\n"},
		`assert(r:get("n") == "2")`:                            {"only writes the expected values", `r:mset("n", "2")`},
		`assert(r:get("n") == "3", "not three")`:               {`with the key's own solution, "x" is broken: not three`, ""},
	} {
		warnings, err := FindWeakChecks(t.Context(), Key{Lab: parseLab(t, counter+formatBlock("lua check x", check))}, Options{})
		require.NoError(t, err)
		require.Len(t, warnings, 1, check)
		assert.Contains(t, warnings[0].Message, expected[0])
		assert.Contains(t, warnings[0].Program, expected[1])
	}
	warnings, err := newGrader(t, saleWithVariant).ValidateKeys(t.Context())
	require.NoError(t, err)
	assert.Empty(t, warnings)
	warnings, err = newGrader(t, strings.Replace(saleWithVariant, "lua solution buyer", "lua solution buy", 1)).ValidateKeys(t.Context())
	require.NoError(t, err)
	assert.Contains(t, warnings[1].Message, "the solution changes the script named buy, which is locked")
}

func TestGradingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newGrader(t, formatSale(1, 2)).GradeClass(ctx, []Student{{}}, func(int) {})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestStudentSummaryPrefersAVisibleCounterexample(t *testing.T) {
	key := formatSale(2, 3) + "````text variant secret\n" + formatBlock("lua check sold", "error('hidden')") + "````\n"
	result := gradeText(t, newGrader(t, key), formatBuyer(`if copy == 1 then return "sold out" end r:decr("stock") return copy < 90 and "bought"`))
	assert.Contains(t, result.SummarizeForStudent(), "positive: broken when the copies have other numbers")
}
