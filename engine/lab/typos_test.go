package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func formatBlock(info, body string) string { return "```" + info + "\n" + body + "\n```\n" }

// assertErrors parses the source that build makes of each key. An empty value means that it has no error.
func assertErrors(t *testing.T, build func(body string) string, cases map[string]string) {
	t.Helper()
	for body, expected := range cases {
		source := build(body)
		l, err := Parse([]byte(source))
		assert.Equal(t, source, l.Source)
		if expected == "" {
			assert.NoError(t, err, body)
		} else if assert.ErrorContains(t, err, expected, body) {
			assert.Len(t, err, 1, body)
		}
	}
}

func TestTyposInChecksAreErrors(t *testing.T) {
	assertErrors(t, func(body string) string {
		return formatBlock("lua always c", body) + formatBlock("lua client buyer copies=2", "")
	}, map[string]string{
		"local oversold = true\nassert(not oversld)":      `line 3: the variable "oversld" is not defined: did you mean "oversold"?`,
		"assert(function() return tonumbr(1) end)":        `did you mean "tonumber"?`,
		"assert(count(results.buyer, bought) == 0)":       `the variable "bought" is not defined in this check`,
		"do local sold = 1 end assert(not sold)":          `the variable "sold" is not defined here`,
		"assert(#(results.buyers or {}) == 0)":            `line 2: results.buyers names no client: did you mean "buyer"?`,
		"assert(crashed['worker'] ~= 1)":                  "crashed.worker names no client: use buyer",
		"assert(results['buyer.2'] ~= 2)":                 `"buyer.2" is the label of one copy: use "buyer"`,
		"assert(results.buyer ~= 2)":                      "results.buyer is a list",
		"assert('sold' ~= (results.buyer))":               "results.buyer is a list",
		"assert(r:gett('n'))":                             `unknown command "gett": did you mean "GET"?`,
		"assert(servers[1]:pcall('gett', 'n'))":           `unknown command "gett"`,
		"local s = r assert(s:call('object', 'encodng'))": `did you mean "OBJECT ENCODING"?`,
		"assert(r:pipeline(function(p) p:gett('n') end))": `unknown command "gett"`,

		"total = (total or 0) + 1 assert(total)":                            "",
		"function f() end assert(f)":                                        "",
		"_G.x = 1 assert(x)":                                                "",
		"local results, r = {}, 'a' assert(results.x ~= r:upper())":         "",
		"assert(#results.buyer == crashed.buyer or results.buyer[1] ~= 2)":  "",
		"local c = 'GET' assert(r:call(c, 'n'), r:vcard('v'), r:object(c))": "",
	})
}

func TestIgnoredSettingsAreErrors(t *testing.T) {
	assertErrors(t, func(body string) string { return formatBlock("lua world", body) }, map[string]string{
		"\nlocal crashes = 1":            "line 3: crashes is declared local",
		"local max_stall; max_stall = 1": "max_stall is declared local",
		"local crashs = 1":               "assign crashes without local",
		"local world = {crashes = 1}":    "the table world is never used",
		"return {crashes = 1}":           "what a world block returns is ignored",
		"local crash = 1 stalls = crash": "",
	})
}

func TestUnknownCommandsOutsideMultiAreErrors(t *testing.T) {
	assertErrors(t, func(body string) string { return formatBlock("redis client a", body) }, map[string]string{
		"PING\nDECRR stock":               `line 3: unknown command "DECRR": did you mean "DECR"?`,
		"multi\nNOPE\nexec\nfrobnicate x": `line 5: unknown command "frobnicate": Redis 8.8 has no such command`,
		"CLIENT LSIT":                     `did you mean "CLIENT LIST"?`,
		"VADD h VALUES 1 1 x\nACL WHOAMI": "",
		"> GET a\n(nil)\nSET a 1":         `line 4: "SET a 1" has no prompt`,
	})
}

func TestTrueAndNothingCannotBothBeResults(t *testing.T) {
	const ambiguous = `"a" can return true here and nothing elsewhere`
	assertErrors(t, func(body string) string {
		return formatBlock("lua client a", body) + formatBlock("lua check c", "assert(results.a[1])")
	}, map[string]string{
		"if x then\nreturn true end":                              "line 3: " + ambiguous,
		"if x then return end return true":                        ambiguous,
		"return x and true or nil":                                ambiguous,
		"for i = 1, 3 do if x then return x == 1 end end":         ambiguous,
		"while true do if x then break end return true end":       ambiguous,
		"if x then return true end return false":                  "",
		"if x then return 'done' end":                             "",
		"if x then return true else error('no') end":              "",
		"local function f() return true end f()":                  "",
		"while true do for i = 1, 2 do break end return true end": "",
		"repeat if x then return true end until false":            "",
	})
	assertErrors(t, func(body string) string {
		return formatBlock("redis client a", "") + formatBlock("redis client b", "") +
			formatBlock("lua solution a", "if x then return true end") + formatBlock("lua check c", body)
	}, map[string]string{
		"assert(count(results.a, true))":   ambiguous,
		"assert(next(results))":            ambiguous,
		"assert(#results.a, results.b[1])": "",
	})
}

func TestRedisBlockReadsATranscript(t *testing.T) {
	l := mustParse(t, formatBlock("redis setup", `# from the manual
$ redis-cli -p 6380
127.0.0.1:6380> MULTI
OK
127.0.0.1:6380(TX)> EVAL "local a = 1
return a" 0
QUEUED
redis 127.0.0.1:6380> EXEC
1) (integer) 1
127.0.0.1:6380>`))
	assert.Equal(t, []Command{{4, []string{"MULTI"}}, {6, []string{"EVAL", "local a = 1\nreturn a", "0"}}, {9, []string{"EXEC"}}}, l.Blocks[0].Commands)
}

func TestWithoutSolutionsFailsSafe(t *testing.T) {
	before := "# Title\n\nWrite `<!--` and `-->`.\n\n" + formatBlock("lua client a", `return "<!-- kept -->"`) + "\n"
	after := "\n" + formatBlock("lua check c", "assert(true)")
	secrets := []string{
		"<!-- SECRET -->", "Text <!-- SECRET\nSECRET --> more <!--SECRET-->", "<details>\n<!-- SECRET -->\n</details>", "> <!-- SECRET -->",
		"<!--\n'''lua solution a\nSECRET\n'''\n\nSECRET\n-->", "<!-- '''lua solution a\nx = 1 --> 1\nSECRET\n''' -->",
		"'''lua solution a\nSECRET", "'''lua solution a\nSECRET\n~~~", "``lua solution a\nSECRET\n``", "    '''lua solution a\n    SECRET\n    '''",
		"<details>\n'''lua solution a\nSECRET\n'''", "- '''lua solution a\nSECRET\n'''", "'''lua client b\n\n'''lua solution a\nSECRET\n'''",
		"‘‘‘lua solution a\nSECRET\n‘‘‘",
	}
	for _, info := range []string{
		"lua soluton a", "lua solutions a", "lua solution", "lua solution b", "python solution a", "python soluton a", "solution a", "solution",
		"luasolution a", "lua a solution", "lua-solution a", "Lua Solution a", "lua answer a", `lua solution "a`,
	} {
		secrets = append(secrets, "'''"+info+"\nSECRET\n'''")
	}
	for _, secret := range secrets {
		l, _ := Parse([]byte(before + restoreBackticks(secret) + "\n" + after))
		stripped := l.WithoutSolutions()
		assert.NotContains(t, stripped, "SECRET", secret)
		assert.True(t, strings.HasPrefix(stripped, before) && strings.HasSuffix(stripped, after), stripped)
	}
	l, _ := Parse([]byte(before + "<!-- never closed\n\nSECRET"))
	assert.Equal(t, strings.TrimSuffix(before, "\n"), l.WithoutSolutions())
	for _, kept := range []string{
		"'''lua cleint b\nx\n'''\n", "'''lua client solution\n'''\n", "`'''\n'''lua solution a\nx\n'''\n`'''\n", "A <!-- starts a comment.\n",
		"`solution` blocks\nare hidden\n", "'Solutions vary,\nhe said.\n", "'''lua title=\"solution.lua\"\nx\n'''\n",
	} {
		l, _ := Parse([]byte(restoreBackticks(kept)))
		require.Equal(t, l.Source, l.WithoutSolutions())
	}
}
