package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lab"
	"txlab/engine/property"
)

func checkSerializable(t *testing.T, settings, program string) CheckReport {
	t.Helper()
	l, err := lab.Parse([]byte("```lua world\nserializable = true\n" + settings + "\n```\n```lua client c copies=2\n" + program + "\n```\n"))
	require.NoError(t, err)
	report, err := Check(l, Options{})
	require.NoError(t, err)
	require.Equal(t, lab.Serializable, report.Checks[0].Name)
	return report.Checks[0]
}

func TestSerializable(t *testing.T) {
	const increment = "r:set('n', (r:get('n') or 0) + 1)"
	const locked = "if not r:set('lock', me, 'NX', 'PX', 100) then return false end " + increment + " r:del('lock')"
	for name, test := range map[string]struct {
		settings, program string
		expected          property.Verdict
	}{
		"lost update":               {"", increment, property.Broken},
		"atomic increment":          {"", "return r:incr('n')", property.Holds},
		"aborted transaction":       {"", "r:watch('n') local n = r:get('n') or 0 r:multi() r:set('n', n + 1) return r:exec() ~= false", property.Holds},
		"false after a write":       {"", "r:set('owner', copy) if r:get('owner') ~= tostring(copy) then return false end", property.Broken},
		"failure that is not false": {"", "r:watch('n') r:multi() r:incr('n') return r:exec() and 'done' or 'conflict'", property.Broken},
		"crash, all or nothing":     {"crashes = 1", "r:multi() r:incr('a') r:decr('b') r:exec()", property.Holds},
		"crash, half done":          {"crashes = 1", "r:incr('a') r:decr('b')", property.Broken},
		"crash, lock expires":       {"crashes = 1", "if not r:set('lock', me, 'NX', 'PX', 100) then return false end r:incr('n') r:del('lock')", property.Holds},
		"retry after a drop":        {"drops = 1", "while not pcall(r.incr, r, 'n') do end", property.Broken},
		"late arrival":              {"", "return r:set('once', 1, 'NX', 'PX', 100) and 'first' or 'second'", property.Holds},
		"lease outlasted":           {"stalls = 1", locked, property.Broken},
		"random choice":             {"", "return r:incrby('n', math.random(3))", property.Holds},
	} {
		t.Run(name, func(t *testing.T) {
			report := checkSerializable(t, test.settings, test.program)
			assert.Equal(t, test.expected, report.Verdict, report.Message)
		})
	}
}

func TestSerializableShowsTheNearestSerialOutcome(t *testing.T) {
	assert.Equal(t, "no serial order gives the outcome [c: true ×2; n = 1]; the nearest serial outcome is [c: true ×2; n = 2]",
		checkSerializable(t, "", "r:set('n', (r:get('n') or 0) + 1)").Message)
}
