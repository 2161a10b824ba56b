//go:build redis

package tcp

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/transcript"
)

func extractPort(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// runTool runs someone else's program to its end, and returns what it printed.
func runTool(t *testing.T, input, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", program, output)
	return string(output)
}

func TestRedisMatchesRecordedProtocolErrors(t *testing.T) {
	checkMalformed(t, transcript.StartRedis(t).Address)
}

func TestTranscriptsPassOverTCP(t *testing.T) {
	transcript.Check(t, "../../../engine/server/testdata/*.jsonl", func(t *testing.T) transcript.Target {
		address, _ := startServer(t)
		return transcript.NewRemote(address)
	})
}

func startClusterNode(t *testing.T) (address string) {
	address, _ = startServerWithOptions(t, Options{Cluster: true})
	return address
}

func findPython() string {
	venvPython, _ := filepath.Abs("../../../.tools/venv/bin/python") // make test-redis installs redis-py there
	return cmp.Or(os.Getenv("PYTHON"), venvPython)
}

func runNode(t *testing.T, args ...string) string {
	modules, err := filepath.Abs("../../../web/node_modules")
	require.NoError(t, err)
	t.Setenv("NODE_PATH", modules)
	return runTool(t, "", "node", args...)
}

func TestRedisPyClusterClient(t *testing.T) {
	assert.Equal(t, "['a', 'b', '{a}n'] b'2' b'3'\n", runTool(t, "", findPython(), "testdata/cluster.py", extractPort(startClusterNode(t))))
}

func TestIoredisClusterClient(t *testing.T) {
	assert.Equal(t, "[[null,1],[null,1]] 2 CROSSSLOT Keys in request don't hash to the same slot\n", runNode(t, "testdata/cluster.cjs", extractPort(startClusterNode(t))))
}

func TestGoRedisClusterClient(t *testing.T) {
	client, ctx := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{startClusterNode(t)}, RouteRandomly: true}), t.Context()
	defer client.Close()
	require.NoError(t, client.Watch(ctx, func(tx *redis.Tx) error {
		_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.MSet(ctx, "a", 1, "{a}n", 2).Err() })
		return err
	}, "a"))
	assert.Equal(t, "2", client.Get(ctx, "{a}n").Val())
	assert.EqualValues(t, 2, client.DBSize(ctx).Val())
	assert.ErrorContains(t, client.Rename(ctx, "a", "b").Err(), "CROSSSLOT")
}

func TestRedisPyNeverOversells(t *testing.T) {
	address, inventory := initializeStock(t)
	runTool(t, "", findPython(), "testdata/flash_sale.py", extractPort(address), strconv.Itoa(buyerCount))
	assertSoldOut(t, inventory)
}

func TestIoredisNeverOversells(t *testing.T) {
	address, inventory := initializeStock(t)
	assert.Empty(t, runNode(t, "testdata/flash_sale.cjs", extractPort(address), strconv.Itoa(buyerCount)))
	assertSoldOut(t, inventory)
}

func TestRedisCLI(t *testing.T) {
	address, _ := startServer(t)
	runCLI := func(input string, args ...string) string {
		return runTool(t, input, "redis-cli", append([]string{"-p", extractPort(address)}, args...)...)
	}
	assert.Equal(t, "OK\nQUEUED\n1) (integer) 1\n", runCLI("MULTI\nINCR n\nEXEC\n", "--no-raw"))
	assert.Contains(t, runCLI("SET a 1\r\nHSET h f v\r\n", "--pipe"), "errors: 0, replies: 2")
	assert.Equal(t, "1# \"f\" => \"v\"\n", runCLI("", "-3", "--no-raw", "HGETALL", "h"))
	assert.ElementsMatch(t, []string{"a", "h", "n"}, strings.Fields(runCLI("", "--scan")))
	assert.Contains(t, runCLI("", "--bigkeys"), "Sampled 3 keys")
	assert.Contains(t, runCLI("", "--memkeys"), "Sampled 3 keys")
	assert.Contains(t, runCLI("HELP WATCH\n"), "key [key ...]")
}

func TestRedisBenchmark(t *testing.T) {
	address, _ := startServer(t)
	output := runTool(t, "", "redis-benchmark", "-p", extractPort(address), "-c", "50", "-n", "1000", "--csv")
	assert.NotContains(t, output, "WARNING")
	assert.Contains(t, output, `"MSET (10 keys)"`)
	assert.Equal(t, `"1000"`, dialServer(t, address).request("GET counter:__rand_int__"))
}
