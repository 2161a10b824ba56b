package playground

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

const exercise = `~~~lua world
crashes = 1
~~~

~~~redis setup
SET n 0
~~~

~~~lua client adder copies=2
r:set("n", r:get("n") + 1)
~~~

~~~redis client other locked
INCR n
~~~

~~~lua always sane
assert(r:get("n") ~= "9")
~~~
`

func compareWithExercise(t *testing.T, source string) (comparison protocol.Comparison) {
	newTestPage(t, source).call("compareLab", protocol.Text{Text: exercise}, &comparison)
	return comparison
}

func TestStudentCodeIsNotAnExerciseChange(t *testing.T) {
	require.Equal(t, protocol.Comparison{}, compareWithExercise(t, "# Notes\n\n"+exercise+"\n~~~lua check mine\nassert(true)\n~~~\n"))
	inCommands := strings.NewReplacer("lua client adder", "redis client adder", `r:set("n", r:get("n") + 1)`, "INCR n")
	require.Equal(t, protocol.Comparison{CodeChanged: true}, compareWithExercise(t, inCommands.Replace(exercise)))
}

func TestExerciseChangesAreListedAndReverted(t *testing.T) {
	answered := strings.Replace(exercise, `r:set("n", r:get("n") + 1)`, "r:eval(scripts.add, 0)", 1) +
		"\n```lua script add\nredis.call('INCR', 'n')\n```\n"
	for _, c := range []struct{ old, new, expectedChanges string }{
		{"crashes = 1", "crashes = 0", "the world’s settings"},
		{"SET n 0", "SET n 1", "the setup"},
		{"copies=2", "copies=1", "the copies or options of the client “adder”"},
		{"copies=2", "copies=2 reliable", "the copies or options of the client “adder”"},
		{"INCR n", "PING", "the client “other”"},
		{`~= "9"`, "", "the check “sane”"},
		{"always sane", "check sane", "the check “sane”"},
		{"~~~lua always", "~~~redis client fixer\nPING\n~~~\n\n~~~lua always", "the client “fixer”"},
	} {
		expected := protocol.Comparison{CodeChanged: true, Changes: []string{c.expectedChanges}, RestoredSource: answered}
		require.Equal(t, expected, compareWithExercise(t, strings.Replace(answered, c.old, c.new, 1)), "%s to %s", c.old, c.new)
	}
}
