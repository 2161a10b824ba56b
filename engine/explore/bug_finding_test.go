package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/property"
)

// No reduction applies to these clients, and no interleaving of them is short.
const busyClients = "@ lua client busy copies=4\nfor i = 1, 12 do r:incrby('noise', copy) end\n"

func TestABugBeyondTheLimitIsFoundWithFewPreemptions(t *testing.T) {
	report := searchLab(t, Options{MaxCost: 400_000}, busyClients+`@ lua client counter copies=2
r:get("noise") r:set("n", (r:get("n") or 0) + 1)
@ lua check both
return r:get("n") == "2"`)
	require.Equal(t, property.Broken, report.Checks[0].Verdict)
	assert.Contains(t, report.Checks[0].Explanation, "This counterexample was found after the search had reached its limit, so there may be a shorter one.")
	assert.Equal(t, property.Unknown, report.Checks[1].Verdict)
}

func TestSamplingFindsABugBehindMoreOrdersThanCanBeListed(t *testing.T) {
	report := searchLab(t, Options{MaxCost: 2_000_000}, `@ lua world
crashes = 1
@ lua client worker copies=14
r:append("log", copy) r:incr("open") r:decr("open")
@ lua check closed
return r:get("open") == "0" or r:get("log"):sub(1, 1) == "1"`)
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
}

func TestAnUnknownVerdictSaysWhatWasCovered(t *testing.T) {
	report := searchLab(t, Options{MaxCost: 3_000_000}, busyClients+"@ lua client more copies=2\nfor i = 1, 9 do r:incrby('noise', copy) end\n@ lua check sum\nreturn r:get('noise') == '147'")
	assert.Equal(t, property.Unknown, report.Verdict)
	assert.Regexp(t, `no violation with up to \d preemptions?\. No violation was found in \d+ schedules`, report.Checks[0].Message)
	assert.NotContains(t, report.Checks[2].Message, "preemption", "neither looks for a livelock")
}
