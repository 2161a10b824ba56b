package explore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnExplanationNamesTheServerAndDoesNotBlameARetry(t *testing.T) {
	report := searchMarkdown(t, "```lua world\nservers = 2\n```\n```redis setup\nSET lock old PX 50\n```\n"+
		"```lua client taker\nwhile not r:set('lock', 'new', 'NX') do sleep(100) end\n```\n"+
		"```lua check kept\nassert(r:get('lock') == 'old')\n```\n")
	explanation := strings.Join(report.Checks[0].Explanation, "\n")
	assert.Contains(t, explanation, "On server 1, lock expired")
	assert.NotContains(t, explanation, "stale read")
}

func TestAnExplanationNamesTheWriteToTheKeyThatWentStale(t *testing.T) {
	for _, writes := range []string{`r:set(me, 1) r:set("n", n + 1)`, `r:multi() r:set(me, 1) r:set("n", n + 1) r:exec()`} {
		report := searchLab(t, Options{}, "@ lua client a copies=2\nlocal n = r:get('n') or 0 "+writes+"\n@ lua check both\nassert(r:get('n') == '2')")
		assert.Regexp(t, `wrote n at step \d+, after a.\d read it at step \d+; a.\d then wrote n at`, report.Checks[0].Explanation[0])
	}
}
