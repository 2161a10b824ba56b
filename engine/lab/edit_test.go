package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditsChangeNothingElse(t *testing.T) {
	l := mustParse(t, everyKind)
	buyer := l.FindBlock(Client, "buyer")
	renamed := l.Blocks[buyer]
	renamed.Name, renamed.Copies, renamed.Locked = "a fan", 2, true
	const solution = "\n```redis solution buyer\nDECR stock\n```\n"
	assertReplaced := func(pairs ...string) func(string, error) {
		return func(actual string, err error) {
			t.Helper()
			require.NoError(t, err)
			assert.Equal(t, strings.NewReplacer(pairs...).Replace(everyKind), actual)
		}
	}
	assertReplaced("local left = r:get(\"stock\")\n\nreturn left", "return 1 \n")(l.SetBody(buyer, "return 1 \r\n"))
	assertReplaced("buyer copies=3", `"a fan" copies=2 locked`, "solution buyer", `solution "a fan"`)(l.SetInfo(buyer, renamed))
	assertReplaced("```lua client buyer copies=3 connection=pool\nlocal left = r:get(\"stock\")\n\nreturn left\n```\n\n", "", solution, "")(l.RemoveBlock(buyer))
	assertReplaced(solution, "")(l.WithoutSolutions(), nil)
	assertReplaced("leap.\n```\n", "leap.\n```\n\n```text hint\nAgain.\n```\n")(l.AddBlock(Block{Language: Text, Kind: Hint, Body: "Again."}))
	assertReplaced("crashes = 1", "crashes = 12")(l.SetSetting("crashes", "12"))
	assertReplaced(`"none"`, `"always"`)(l.SetSetting("persistence", "always"))
	assertReplaced("\"none\"\n", "\"none\"\nservers = 3\n")(l.SetSetting("servers", "3"))
}

func TestSetBodyRoundTripsInAnyContainer(t *testing.T) {
	for _, source := range []string{
		"'''text hint\n'''", "~~~text hint\nold\n~~~\nafter", "  '''text hint\n  old\n  '''\n", "> '''text hint\n> '''\n",
		">'''text hint\n>'''\n", "10. '''text hint\n    old\n    '''\n11. next\n", "> - '''text hint\n>   '''\n", ">* '''text hint\n>   '''\n",
	} {
		for _, body := range []string{"", "a", "a\n", "\n\n  a\n\n\tb  ", "```", "````lua check a\n````", "~~~\n  ~~~~~", "> ```"} {
			edited, err := mustParse(t, restoreBackticks(source)).SetBody(0, body)
			require.NoError(t, err)
			blocks := mustParse(t, edited).Blocks
			require.Len(t, blocks, 1, edited)
			assert.Equal(t, body, blocks[0].RawBody, edited)
		}
	}
}

func TestANameWithABacktickGetsATildeFence(t *testing.T) {
	source, err := mustParse(t, "Text").AddBlock(Block{Language: Lua, Kind: Check, Name: "`stock` is 0", Points: 1})
	require.NoError(t, err)
	assert.Equal(t, "Text\n\n~~~lua check \"`stock` is 0\"\n~~~\n", source)
}

func TestSetSettingAddsAWorldBlockWhenThereIsNone(t *testing.T) {
	source, err := mustParse(t, "").SetSetting("stalls", "2")
	require.NoError(t, err)
	assert.Equal(t, restoreBackticks("'''lua world\nstalls = 2\n'''\n"), source)
}

func TestRemoveBlockKeepsAdjacentBlocksSeparate(t *testing.T) {
	source, err := mustParse(t, restoreBackticks("above\n'''text hint\n'''\n---\n")).RemoveBlock(0)
	require.NoError(t, err)
	assert.Equal(t, "above\n\n---\n", source)
}

func TestInvalidEditsAreRejected(t *testing.T) {
	l := mustParse(t, everyKind)
	assertRejected := func(expected string) func(string, error) {
		return func(_ string, err error) {
			t.Helper()
			assert.ErrorContains(t, err, expected)
		}
	}
	assertRejected(`there is already a client named "buyer"`)(l.AddBlock(Block{Language: Lua, Kind: Client, Name: "buyer"}))
	assertRejected("needs a name")(l.AddBlock(Block{Language: Lua, Kind: Client}))
	assertRejected("this makes 68 clients")(l.AddBlock(Block{Language: Lua, Kind: Client, Name: "crowd", Copies: 64}))
	assertRejected("cannot be shown")(l.SetInfo(3, Block{Language: Lua, Kind: Client, Name: "a\n```"}))
	assertRejected("no block number 100")(l.RemoveBlock(99))
	assertRejected("the limit is 1 MB")(l.SetBody(0, strings.Repeat("a", MaxSourceBytes)))
	assertRejected("from 1 to 16")(l.SetSetting("servers", "17"))
	assertRejected(`did you mean "drops"`)(l.SetSetting("drop", "1"))
	assertRejected("ends inside a fence")(mustParse(t, restoreBackticks("'''sh\nls")).AddBlock(Block{Language: Text, Kind: Hint}))
}

func TestEditsWorkWhileTheLabHasErrors(t *testing.T) {
	l, err := Parse([]byte(restoreBackticks("'''redis client a\nECHO \"\n'''\n'''lua oops\n'''\n")))
	require.Error(t, err)
	source, err := l.SetBody(0, "PING")
	require.NoError(t, err)
	assert.Equal(t, restoreBackticks("'''redis client a\nPING\n'''\n'''lua oops\n'''\n"), source)
}

func TestSetSettingOverridesAComputedValue(t *testing.T) {
	l := mustParse(t, restoreBackticks("'''lua world\nlocal n = 2\ncrashes = 1 + n\nstalls, drops = n, n\n'''\n"))
	assert.Equal(t, Settings{Servers: 1, Seed: 1, Budgets: Budgets{Crashes: 3, Stalls: 2, Drops: 2}, Persistence: PersistEverySec, StartWindow: Unlimited, MaxStall: Unlimited, EvictionPolicy: "allkeys-lru"}, l.Settings)
	source, err := l.SetSetting("crashes", "0")
	require.NoError(t, err)
	assert.Equal(t, Settings{Servers: 1, Seed: 1, Budgets: Budgets{Stalls: 2, Drops: 2}, Persistence: PersistEverySec, StartWindow: Unlimited, MaxStall: Unlimited, EvictionPolicy: "allkeys-lru"}, mustParse(t, source).Settings)
}
