package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// parseTildes reads a lab in which tildes stand for backticks.
func parseTildes(source string) (*Lab, error) {
	return Parse([]byte(strings.ReplaceAll(source, "~", "`")))
}

const variantBase = "~~~lua world\ndrops = 1\n~~~\n~~~redis setup\nSET n 1\n~~~\n~~~lua client c copies=2\nr:incr('n')\n~~~\n" +
	"~~~lua check sum points=3\nassert(r:get('n') == '3')\n~~~\n"

func TestVariantOverridesBlocksAndKeepsTheRest(t *testing.T) {
	l, err := parseTildes(variantBase + "~~~~text variant other\n~~~redis setup\nSET n 7\n~~~\n~~~lua world\ncrashes = 1\n~~~\n" +
		"~~~lua client c copies=3\n~~~\n~~~lua check sum\nassert(r:get('n') == '10')\n~~~\n~~~~\n")
	require.NoError(t, err)
	variant := l.Variants[0]
	assert.Equal(t, Budgets{Crashes: 1, Drops: 1}, variant.Settings.Budgets)
	assert.Equal(t, Budgets{Drops: 1}, l.Settings.Budgets)
	require.Len(t, variant.BlocksOfKind(Setup), 1)
	assert.Equal(t, []Command{{15, []string{"SET", "n", "7"}}}, variant.BlocksOfKind(Setup)[0].Commands)
	client, check := variant.BlocksOfKind(Client)[0], variant.BlocksOfKind(Check)[0]
	assert.Equal(t, []any{3, "r:incr('n')", false}, []any{client.Copies, client.Body, client.Locked})
	assert.Equal(t, []any{3.0, "assert(r:get('n') == '10')"}, []any{check.Points, check.Body})
}

func TestVariantAndRuleErrorsNameTheirLines(t *testing.T) {
	for tail, expected := range map[string]string{
		"~~~~text variant v\n~~~~":                                           "line 13: this variant changes nothing",
		"~~~~text variant v\n~~~lua client d\n~~~\n~~~~":                     "line 14: the lab has no client named \"d\"",
		"~~~~text variant v\n~~~lua client c\nr:ping()\n~~~\n~~~~":           "line 14: the client \"c\" is for students to write",
		"~~~~text variant v\n~~~text hint\n~~~\n~~~~":                        "line 14: a variant cannot contain hint blocks",
		"~~~~text variant v\n~~~lua check sum\nassert(results.d)\n~~~\n~~~~": "line 15: results.d names no client",
		"~~~text rule r\nforbid WACTH\n~~~":                                  `line 14: unknown command "WACTH": did you mean "WATCH"?`,
		"~~~text rule r\nforbids WATCH\n~~~":                                 `did you mean "forbid"?`,
		"~~~text rule r\nforbid \"GET key\"\n~~~":                            `line 14: unknown command "GET key"`,
		"~~~text rule r\nround-trips 0\n~~~":                                 "line 14: round-trips must be a whole number",
		"~~~text rule r\nclients d\nrequire GET\n~~~":                        `line 13: this rule lists "d"`,
		"~~~text rule r\n# nothing\n~~~":                                     "line 13: this rule has no clause",
		"~~~text rule r\nforbid" + strings.Repeat(" GET", 65) + "\n~~~":      "line 13: a lab's rules may have 64 clauses",
	} {
		_, err := parseTildes(variantBase + tail)
		assert.ErrorContains(t, err, expected)
	}
}

func TestVariantsAreStrippedEvenWhenMalformed(t *testing.T) {
	const nested = "~~~redis setup\nSET secret 1\n~~~\n~~~lua check secret\nassert(secret)\n~~~\n"
	for _, variant := range []string{
		"~~~~text variant v\n" + nested + "~~~~\n", "~~~text variant v\n" + nested + "~~~\n", "~~~~markdown variatn\n" + nested + "~~~~\n",
		"<!--\n~~~~text variant v\n" + nested + "~~~~\n-->\n",
	} {
		l, _ := parseTildes(variantBase + "\n" + variant + "\nThe end.\n")
		for _, keepsSolutions := range []bool{false, true} {
			assert.NotContains(t, l.FormatForStudents(keepsSolutions), "secret", variant)
			assert.Contains(t, l.FormatForStudents(keepsSolutions), "The end.", variant)
		}
	}
}

func TestBytesThatAreNotUTF8MatterOnlyInStringsAndNames(t *testing.T) {
	const gbk = "\xc4\xe3\xba\xc3"
	for source, expectedLine := range map[string]int{
		"# " + gbk + "\n~~~lua client c\n-- " + gbk + "\nr:get('a') --[[ " + gbk + " ]]\n~~~": 0,
		"~~~redis client c\n# " + gbk + "\nGET a\n~~~\n~~~text hint\n" + gbk + "\n~~~":        0,
		"~~~lua client c\n-- " + gbk + "\nr:get('" + gbk + "')\n~~~":                          3,
		"~~~lua client c\nlocal s = [[\n" + gbk + "\n]]\n~~~":                                 3,
		"~~~lua client c\nlocal " + gbk + "\n~~~":                                             2,
		"~~~redis client c\nGET a\nGET " + gbk + "\n~~~":                                      3,
		"\n~~~lua client " + gbk + "\n~~~":                                                    2,
	} {
		_, err := parseTildes(source)
		if expectedLine == 0 {
			assert.NoError(t, err, source)
			continue
		}
		var errs Errors
		require.ErrorAs(t, err, &errs, source)
		assert.Equal(t, expectedLine, errs[0].Line, source)
	}
}
