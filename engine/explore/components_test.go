package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/property"
)

func searchMarkdown(t *testing.T, source string) Report {
	t.Helper()
	report, err := Check(parseMarkdown(t, source), Options{})
	require.NoError(t, err)
	return report
}

func TestAProgramFirstSeenBehindABlockedConnectionRunsOnceItIsFree(t *testing.T) {
	report := searchMarkdown(t, "```lua client popper connection=pool\nr:set('go', 1)\nr:blpop('jobs', 1)\n```\n"+
		"```lua client writer connection=pool\nif r:get('go') then sleep(100) r:set('k', 1) end\n```\n")
	assert.Equal(t, property.Holds, report.Verdict)
}

func TestACheckThatCountsSubscribersRunsInEveryState(t *testing.T) {
	report := searchMarkdown(t, "```lua client listener\nr:subscribe('news')\nr:receive(10)\n```\n"+
		"```lua always unheard\nassert(r:pubsub('numsub', 'news')[2] == 0, 'heard')\n```\n")
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
	assert.Equal(t, []string{"listener"}, report.Checks[0].Schedule, report.Checks[0].Message)
}

func TestADropReachesAListenerOnTheSameConnection(t *testing.T) {
	report := searchMarkdown(t, "```lua world\ndrops = 1\n```\n"+
		"```lua client listener connection=pool reliable\nr:subscribe('news')\nreturn (pcall(r.receive, r, 10))\n```\n"+
		"```redis client pinger connection=pool\nPING\n```\n"+
		"```lua always connected\nassert(results.listener[1] ~= false)\n```\n")
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
	assert.Len(t, report.Checks[0].Schedule, 2)
}
