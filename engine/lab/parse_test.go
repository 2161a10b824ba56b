package lab

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

//go:embed testdata/every-kind.md
var everyKind string

// restoreBackticks lets a test write ”' where Go's raw strings cannot hold backticks.
func restoreBackticks(source string) string { return strings.ReplaceAll(source, "'''", "```") }

func mustParse(t testing.TB, source string) *Lab {
	t.Helper()
	l, err := Parse([]byte(source))
	require.NoError(t, err, source)
	return l
}

// normalizeBlocks is a lab's blocks without what only an editor sees.
func normalizeBlocks(l *Lab) []Block {
	var blocks []Block
	for _, b := range l.Blocks {
		b.RawBody, b.fence, b.Cases = "", fence{}, Cases{}
		blocks = append(blocks, b)
	}
	return blocks
}

func TestParseReadsEveryKindOfBlock(t *testing.T) {
	l := mustParse(t, everyKind)
	assert.Equal(t, "A flash sale", l.Title)
	assert.Equal(t, Settings{Servers: 1, Seed: 1, Budgets: Budgets{Crashes: 1}, Persistence: PersistNone, StartWindow: Unlimited, MaxStall: Unlimited, EvictionPolicy: "allkeys-lru"}, l.Settings)
	increment := Command{28, []string{"INCR", "stock"}}
	assert.Equal(t, []Block{
		{Language: Lua, Kind: World, Line: 6, Body: "crashes = 1 -- one may die\npersistence = \"none\""},
		{Language: Redis, Kind: Setup, Line: 11, Body: "# the shelf\nSET stock 2\n\nSET 名字 \"a b\\x00\"",
			Commands: []Command{{12, []string{"SET", "stock", "2"}}, {14, []string{"SET", "名字", "a b\x00"}}}},
		{Language: Lua, Kind: Script, Name: "buy", Locked: true, Line: 18, Body: `return redis.call("DECR", KEYS[1])`},
		{Language: Lua, Kind: Client, Name: "buyer", Copies: 3, Connection: "pool", Line: 22, Body: "local left = r:get(\"stock\")\n\nreturn left"},
		{Language: Redis, Kind: Client, Name: "night shift", Locked: true, Reliable: true, Line: 28, Body: "2 INCR stock",
			Commands: []Command{increment, increment}},
		{Language: Lua, Kind: Always, Name: "never negative", Points: 2.5, Line: 36, Body: `assert(tonumber(r:get("stock")) >= 0)`},
		{Language: Lua, Kind: Check, Name: "sold", Points: 1, Line: 40, Body: "assert(#results.buyer > 0)"},
		{Language: Text, Kind: Hint, Line: 44, Body: "Look before you leap."},
		{Language: Text, Kind: Schedule, Line: 48, Body: "buyer.1 buyer.2"},
		{Language: Redis, Kind: Solution, Name: "buyer", Line: 52, Body: "DECR stock", Commands: []Command{{52, []string{"DECR", "stock"}}}},
	}, normalizeBlocks(l))
	assert.Equal(t, []string{"buyer.1", "buyer.2", "buyer.3"}, l.Blocks[3].Labels())
}

func TestAnEmptyFileIsALabWithNoBlocks(t *testing.T) {
	assert.Equal(t, &Lab{Settings: DefaultSettings}, mustParse(t, ""))
}

func TestWithSolutionsKeepsTheClientsOptions(t *testing.T) {
	l := mustParse(t, everyKind)
	buyer := l.WithSolutions().Blocks[l.FindBlock(Client, "buyer")]
	assert.Equal(t, []any{Redis, "DECR stock", 52, 3}, []any{buyer.Language, buyer.Body, buyer.Line, buyer.Copies})
	assert.Len(t, buyer.Commands, 1)
	assert.Equal(t, Lua, l.Blocks[l.FindBlock(Client, "buyer")].Language, "the original is unchanged")
}

func TestEncodingAndLayoutDoNotAffectParsing(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKind)
	require.NoError(t, err)
	replace := func(old, replacement string) string { return strings.ReplaceAll(everyKind, old, replacement) }
	clean := mustParse(t, everyKind)
	for name, source := range map[string]string{
		"CRLF":                 replace("\n", "\r\n"),
		"CR":                   replace("\n", "\r"),
		"byte-order mark":      "\ufeff" + everyKind,
		"UTF-16":               utf16,
		"tildes":               replace("```", "~~~"),
		"long fences":          replace("```", "`````"),
		"trailing spaces":      replace("\n", " \t \n"),
		"no final newline":     strings.TrimSpace(everyKind),
		"capitals":             strings.NewReplacer("```lua", "```Lua", "redis s", "REDIS S", "client", "Client", "copies", "Copies").Replace(everyKind),
		"space after a fence":  replace("```lua", "``` lua"),
		"no-break spaces":      replace("lua client ", "lua\u00a0client\u00a0"),
		"indented":             "  " + replace("\n", "\n  "),
		"quoted":               "> " + replace("\n", "\n> "),
		"inside a list's item": "1. " + replace("\n", "\n   "),
	} {
		t.Run(name, func(t *testing.T) {
			l := mustParse(t, source)
			assert.Equal(t, normalizeBlocks(clean), normalizeBlocks(l))
			assert.Equal(t, clean.Settings, l.Settings)
			assert.Equal(t, clean.Title, l.Title)
		})
	}
}

func TestBlocksWithNoKindAreProse(t *testing.T) {
	for _, source := range []string{
		"'''\nx\n'''", "'''lua\n)(\n'''", "'''python it's\nx\n'''", "'''lua title=\"a.lua\"\n)(\n'''", "'''lua {1,3}\n)(\n'''",
		"`'''markdown\n'''lua client a\n'''\n`'''", "<!--\n'''lua client a\n'''\n-->", "'''lua client''' starts a client", "'''sh\nnever closed",
	} {
		assert.Empty(t, mustParse(t, restoreBackticks(source)).Blocks, source)
	}
}

var errorCases = map[string]string{
	"'''lua cleint a\n'''":                                  `line 1: unknown kind of block "cleint": did you mean "client"?`,
	"'''lua banana\n'''":                                    `line 1: unknown kind of block "banana": use setup, client, script, check, always, world, solution, hint, schedule, rule, variant or alternative`,
	"'''lua copies=2\n'''":                                  `line 1: unknown kind of block "copies=2"`,
	"'''lau check a\n'''":                                   `line 1: check blocks cannot be written in "lau": did you mean "lua"?`,
	"'''redis script a\n'''":                                `line 1: script blocks cannot be written in "redis": use lua`,
	"'''client a\n'''":                                      `line 1: the language is missing: write redis, lua or python before client`,
	"'''lua client copies=2\n'''":                           `line 1: this block needs a name`,
	"'''lua client a copeis=2\n'''":                         `line 1: unknown option "copeis": did you mean "copies"?`,
	"'''lua check all sold\n'''":                            `a name with spaces goes in quotes`,
	"'''lua check “all sold”\n'''":                          `line 1: the name is in curly quotes`,
	"'''lua check \"all sold\n'''":                          `line 1: a quote is never closed`,
	"'''lua check \"a\\x1b\"\n'''":                          `line 1: the name "a\x1b" has characters that cannot be shown`,
	"'''lua check a copies=2\n'''":                          `line 1: the option copies belongs on client blocks, not on check blocks`,
	"'''lua client a copies=0\n'''":                         `line 1: copies must be a whole number from 1 to 64`,
	"'''lua client a copies=65\n'''":                        `line 1: copies must be a whole number from 1 to 64`,
	"'''lua client a locked=false\n'''":                     `line 1: the option locked takes no value`,
	"'''lua client a locked locked\n'''":                    `line 1: the option locked is given twice`,
	"'''lua client a connection\n'''":                       `line 1: connection needs an ID`,
	"'''lua check a points=NaN\n'''":                        `line 1: points must be a number from 0 to 10000`,
	"'''lua check a points=-1\n'''":                         `line 1: points must be a number from 0 to 10000`,
	"'''lua check finishes\n'''":                            `line 1: every lab has a check named "finishes" already`,
	"'''lua client tick\n'''":                               `line 1: a schedule could not tell the client "tick" from the action tick`,
	"'''lua client crash:a\n'''":                            `line 1: a schedule could not tell the client "crash:a" from the action crash`,
	"'''redis setup\nPING\nSET a \"b\n'''":                  `line 3: a quote is never closed`,
	"'''redis setup\n100001 INCR a\n'''":                    `line 2: a count before a command`,
	"\n'''lua client a\nreturn 1":                           "line 2: this block is never closed: end it with ```",
	"> '''lua client a\n> return 1\n'''":                    "line 1: this block is never closed",
	"'''lua client a\nr:get(“k”)\n'''":                      "look for curly quotes",
	"'''lua client a\n~~~":                                  "line 1: this block is never closed",
	"- '''lua client a\nreturn 1\n'''":                      "line 1: this block is never closed",
	"'''lua client a\n\n'''lua check b\n'''":                "line 1: this block is not closed before the next one starts at line 3",
	"'''python\n\n'''lua check b\n'''":                      "line 1: this block is not closed before the next one starts at line 3",
	"a\n\n    '''lua check b\n    '''":                      "line 3: Markdown does not see a block here",
	"a\n\t'''lua check b\n\t'''":                            "line 2: Markdown does not see a block here",
	"``lua check b\n``":                                     "line 1: Markdown does not see a block here",
	"<details>\n'''lua check b\n'''":                        "line 2: Markdown does not see a block here, so it would not run: put a blank line",
	"%PDF-1.7\n\xff":                                        "line 1: this is not a lab, but a PDF",
	"{\\rtf1 a}":                                            "line 1: this is not a lab, but a rich text (RTF) file",
	"#\x00 \x00":                                            "line 1: this is not UTF-8 text",
	strings.Repeat("> ", 200):                               "line 1: lists and quotes are nested too deeply",
	"'''lua world\n\ncrashs = 1\n'''":                       `line 3: unknown setting "crashs": did you mean "crashes"?`,
	"'''lua world\nservers = 17\n'''":                       "line 2: servers must be a whole number from 1 to 16",
	"'''lua world\ndrops = 0.5\n'''":                        "line 2: drops must be a whole number from 0 to 1000",
	"'''lua world\npersistence = 'allwais'\n'''":            `line 2: unknown persistence "allwais": did you mean "always"?`,
	"'''lua world\npersistence = none\n'''":                 `line 2: persistence must be "always", "everysec" or "none", with the quotes`,
	"'''lua world\nstalls = '1'\n'''":                       "line 2: stalls must be a whole number",
	"'''lua world\nwhile true do end\n'''":                  "line 2: the settings cannot be evaluated",
	"'''lua client a\n\nif x = 1 then end\n'''":             "line 3: 'then' expected near '='",
	"'''lua script a\n#!lua flags=no-writes\nreturn )\n'''": "line 3: unexpected symbol near ')'",

	"'''lua client a\n'''\n'''redis client a\n'''":                         `line 3: there is already a client named "a", at line 1`,
	"'''lua check a\n'''\n'''lua always a\n'''":                            `line 3: there is already a check named "a", at line 1`,
	"'''lua client a copies=2\n'''\n'''lua client a.2\n'''":                `line 3: the label "a.2" is taken by the client at line 1`,
	"'''lua client a copies=64\n'''\n'''lua client b\n'''":                 `line 3: this makes 65 clients, and a lab may have 64`,
	"'''lua client buyer\n'''\n'''lua solution byuer\n'''":                 `line 3: there is no client or script named "byuer" for this solution to replace: did you mean "buyer"?`,
	"'''lua script a\n'''\n'''redis solution a\n'''":                       `line 3: "a" is a script, so its solution must be written in lua`,
	"'''lua script a\n'''\n'''lua client a\n'''\n'''lua solution a\n'''":   `line 5: "a" names both a client and a script`,
	"'''lua client a\n'''\n'''lua solution a\n'''\n'''lua solution a\n'''": `line 5: there is already a solution named "a", at line 3`,
}

func TestErrorsNameTheirLineAndCause(t *testing.T) {
	for source, expected := range errorCases {
		_, err := Parse([]byte(restoreBackticks(source)))
		var errs Errors
		require.ErrorAs(t, err, &errs, source)
		assert.Len(t, errs, 1, source)
		assert.ErrorContains(t, err, expected, source)
	}
}

func TestCheckThatCannotBeBrokenGetsAWarning(t *testing.T) {
	assert.Empty(t, mustParse(t, everyKind).Warnings)
	l := mustParse(t, formatBlock("lua check a", "error('no')")+formatBlock("lua always b", "local ok = r:get('a') -- assert")+
		formatBlock("lua check c", "return r:get('a') == '1'"))
	assert.Equal(t, Errors{{4, `the check "b" neither calls assert or error nor returns a value, so it cannot be broken`}}, l.Warnings)
}

func TestUnclosedCommentOverBlocksGetsAWarning(t *testing.T) {
	const check = "\n\n'''lua check b\nassert(true)\n'''\n"
	assert.Equal(t, Errors{{2, "this comment is never closed, so the blocks after it do not run: end it with -->"}},
		mustParse(t, restoreBackticks("\n<!-- later"+check)).Warnings)
	for _, source := range []string{"<!-- later" + check + "-->", "<!-- later -->" + check, "<!-- only prose"} {
		assert.Empty(t, mustParse(t, restoreBackticks(source)).Warnings, source)
	}
}

func TestLabWithErrorsStillHasItsBlocks(t *testing.T) {
	l, err := Parse([]byte(restoreBackticks("'''redis client a lockd\nPING\n'''\n'''redis client b\nECHO \"\n'''")))
	require.Error(t, err)
	require.Len(t, l.Blocks, 2)
	assert.Empty(t, l.Blocks[0].Errors)
	assert.Equal(t, Errors{{5, "a quote is never closed"}}, l.Blocks[1].Errors)
}

func TestLimitBoundaries(t *testing.T) {
	mustParse(t, restoreBackticks("'''lua world\nservers = 16\n'''\n'''redis client a copies=64\n100000 INCR n\n'''"))
	mustParse(t, strings.Repeat("a", MaxSourceBytes))
	_, err := Parse(make([]byte, MaxSourceBytes+1))
	assert.ErrorContains(t, err, "the limit is 1 MB")
	_, err = Parse([]byte(strings.Repeat(restoreBackticks("'''lua oops\n'''\n"), 100)))
	assert.Len(t, err, MaxErrors)
}

func FuzzParse(f *testing.F) {
	f.Add(everyKind)
	f.Add(restoreBackticks("> - '''lua client a\n>   return 1\n>   '''\n\n| a | b |\n|-|-|\n| `c\\|` | [d](http://e) |"))
	for source := range errorCases {
		f.Add(restoreBackticks(source))
	}
	f.Fuzz(func(t *testing.T, source string) {
		l, err := Parse([]byte(source))
		l.Handout()
		if err != nil {
			for _, e := range err.(Errors) { //nolint:errorlint // Parse promises this very type
				require.True(t, e.Line >= 1 && e.Line <= len(source)+1, e)
			}
			return
		}
		stripped, _ := Parse([]byte(l.WithoutSolutions()))
		require.Empty(t, stripped.BlocksOfKind(Solution))
		for i, b := range l.Blocks {
			edited, err := l.SetBody(i, b.RawBody)
			require.NoError(t, err)
			reparsed := mustParse(t, edited)
			require.Len(t, reparsed.Blocks, len(l.Blocks))
			require.Equal(t, b.InfoString(), reparsed.Blocks[i].InfoString())
			require.Equal(t, strings.Fields(b.Body), strings.Fields(reparsed.Blocks[i].Body))
		}
	})
}

// BenchmarkLargestFiles reads a megabyte of each shape that could make a Markdown parser slow.
func BenchmarkLargestFiles(b *testing.B) {
	for name, fragment := range map[string]string{
		"prose": "Some *words* and `code`.\n\n", "blocks": restoreBackticks("'''lua check c%d\nassert(true)\n'''\n"), "worlds": restoreBackticks("'''lua world\nfor i = 1, 900 do end\n'''\n"),
		"solutions": restoreBackticks("'''lua script s%[1]d\n'''\n'''lua solution x%[1]d\n'''\n"), "lines": "a\n", "items": "- a\n", "references": "[a%d]: b\n",
		"links": strings.Repeat("[a](", 1000) + "\n\n", "emphasis": strings.Repeat("*a_ ", 1000) + "\n\n", "rows": "|a|`\\|`|\n|-|-|\n",
		"nested": strings.Repeat("> ", 50) + "a\n\n", "columns": strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + strings.Repeat("\na", 2000) + "\n\n",
	} {
		var source strings.Builder
		for i := 0; source.Len() < MaxSourceBytes-10_000; i++ {
			if strings.Contains(fragment, "%") {
				fmt.Fprintf(&source, fragment, i)
			} else {
				source.WriteString(fragment)
			}
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				l, _ := Parse([]byte(source.String()))
				l.Handout()
			}
		})
	}
}
