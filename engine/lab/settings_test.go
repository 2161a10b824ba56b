package lab

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDurationSettingsRoundTrip(t *testing.T) {
	l := mustParse(t, "```lua world\nstart_window = 0\n```\n")
	assert.Equal(t, [2]int64{0, Unlimited}, [2]int64{l.Settings.StartWindow, l.Settings.MaxStall})
	for _, expected := range []int64{86_400_000, Unlimited, 0} {
		source, err := l.SetSetting("max_stall", strconv.FormatInt(expected, 10))
		require.NoError(t, err)
		l = mustParse(t, source)
		assert.Equal(t, expected, l.Settings.MaxStall)
	}
	assert.Equal(t, "```lua world\nstart_window = 0\nmax_stall = 0\n```\n", l.Source)
	for _, value := range []string{"-1", "0.5", `"1s"`, "1e16", "0/0"} {
		_, err := Parse([]byte("```lua world\nstart_window = " + value + "\n```"))
		assert.ErrorContains(t, err, "line 2: start_window must be a whole number of milliseconds", value)
	}
}

func TestOnlyNamesThatLookLikeActionsAreReserved(t *testing.T) {
	for name, isReserved := range map[string]bool{"advance:5": true, "timeout:x": true, "timeout": false, "deliver": false, "app:1": false} {
		_, err := Parse([]byte("```lua client " + name + "\n```"))
		assert.Equal(t, isReserved, err != nil, name)
	}
}
