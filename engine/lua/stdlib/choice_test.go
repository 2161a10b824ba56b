package stdlib_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lua"
	"txlab/engine/lua/stdlib"
)

// lastChooser picks the highest index and the reverse order, and counts the questions.
type lastChooser struct {
	declines  bool
	callCount int
}

func (c *lastChooser) ChooseIndex(count int64) (int64, bool) {
	c.callCount++
	return count - 1, !c.declines
}
func (c *lastChooser) ChooseFraction() (float64, bool) { c.callCount++; return 0.25, !c.declines }
func (c *lastChooser) ChooseVariant(int) int           { c.callCount++; return 0 }
func (c *lastChooser) IsOrderReversed() bool           { c.callCount++; return !c.declines }

func runWithOptions(t *testing.T, source string, options lua.Options) (result string, task *lua.Task) {
	chunk, err := lua.Compile(source, "test", 1)
	require.NoError(t, err)
	task = stdlib.NewVM().NewTask(options)
	results, err := task.Run(chunk.Function())
	require.NoError(t, err)
	return task.FormatValue(results[0]), task
}

func TestChooserDecidesRandomNumbersAndOrder(t *testing.T) {
	const table = "local t, s = {1, 2, a = 3, b = 4, c = 5}, '' "
	for _, test := range []struct{ source, inScript, inClient string }{
		{"return math.random(6) .. math.random('-3', -2) .. math.random()", "6-20.25", "6-20.25"},
		{"math.randomseed(7) return math.random(1000)", "267", "1000"},
		{"return select(2, pcall(math.random, 0))", "bad argument #1 to '?' (interval is empty)", "bad argument #1 to '?' (interval is empty)"},
		{table + "for k in pairs(t) do s = s .. k end return s", "12cba", "12abc"},
		{table + "for k in next, t do s = s .. k t[k] = nil end return s .. tostring(next(t))", "12cbanil", "12abcnil"},
		{table + "table.foreach(t, function(k) s = s .. k end) return s", "12cba", "12abc"},
		{"return cjson.encode{a = 1, b = 2}", `{"b":2,"a":1}`, `{"a":1,"b":2}`},
		{"return cmsgpack.pack{a = 1, b = 2}", "\x82\xa1b\x02\xa1a\x01", "\x82\xa1a\x01\xa1b\x02"},
	} {
		for strict, expected := range map[bool]string{true: test.inScript, false: test.inClient} {
			actual, _ := runWithOptions(t, test.source, lua.Options{Strict: strict, Chooser: &lastChooser{}})
			assert.Equal(t, expected, actual, test.source)
			seeded, _ := runWithOptions(t, test.source, lua.Options{Strict: strict})
			declined, _ := runWithOptions(t, test.source, lua.Options{Strict: strict, Chooser: &lastChooser{declines: true}})
			assert.Equal(t, seeded, declined, test.source)
		}
	}
}

func TestChosenNumberLeavesGeneratorUnused(t *testing.T) {
	chooser := &lastChooser{}
	_, task := runWithOptions(t, "for _ in pairs{1, 2, a = 3} do end return math.random(9)", lua.Options{Strict: true, Chooser: chooser})
	assert.False(t, task.UsedRandom())
	assert.Equal(t, 1, chooser.callCount, "a table with one field has one order")
}
