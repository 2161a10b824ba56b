//go:build redis

package server_test

import (
	"bufio"
	"cmp"
	_ "embed"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/transcript"
)

//go:embed testdata/library-sweep.lua
var librarySweep string

// TXLAB_LIBRARY_SEEDS sets how many runs of the sweep are compared. Each makes 360 calls.
func TestLuaLibrariesAgreeWithRedisOnRandomCalls(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("TXLAB_LIBRARY_SEEDS"), "50"))
	require.NoError(t, err)
	redis, engine := transcript.StartRedis(t), transcript.NewEngine()
	for seed := range seeds {
		collectOutcomes := func(target transcript.Target) []resp.Value {
			target.Send("A", []string{"EVAL", librarySweep, "0", strconv.Itoa(seed)})
			reply, err := resp.ReadReply(bufio.NewReader(strings.NewReader(target.Read("A"))))
			require.NoError(t, err)
			require.Len(t, reply.Items, 360, reply.Str)
			return reply.Items
		}
		actual := collectOutcomes(engine)
		for i, expected := range collectOutcomes(redis) {
			require.Equal(t, expected.Str, actual[i].Str, "seed %d", seed)
		}
	}
}
