//go:build redis

package server_test

import (
	"context"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/transcript"
)

// queryRedis sends one command to real Redis on a new connection.
func queryRedis(t *testing.T, target transcript.Target, args ...string) resp.Value {
	replies, ok := transcript.Parse(transcript.Play(target, [][]string{append([]string{"A"}, args...)})[0])
	require.True(t, ok)
	return replies[0]
}

func TestCommandTableAgreesWithRedis(t *testing.T) {
	redisServer, engine := transcript.StartRedis(t), newTestServer(t)
	request := []string{"COMMAND", "INFO"}
	for _, command := range server.ListCommands() {
		request = append(request, strings.ReplaceAll(command.Name, " ", "|"))
	}
	actual, _ := engine.Do(1, request)
	for i, expected := range queryRedis(t, redisServer, request...).Items {
		require.False(t, expected.IsNull(), "Redis has no %s", request[i+2])
		for j, spec := range expected.Items[8].Items {
			if spec.Items[0].Str == "notes" { // prose, which is not ours to copy
				expected.Items[8].Items[j].Items = spec.Items[2:]
			}
		}
		formatLine := func(info resp.Value) string {
			return resp.FormatBrief(resp.Downgrade(resp.Array(info.Items[:9]...)), 2000)
		}
		assert.Equal(t, formatLine(expected), formatLine(actual.Items[i]))
	}
}

func TestNoCommandOfRedisIsUnknown(t *testing.T) {
	engine := newTestServer(t)
	for _, name := range queryRedis(t, transcript.StartRedis(t), "COMMAND", "LIST").Items {
		assert.NotEmpty(t, server.ResolveCommandName(strings.Split(name.Str, "|")), "%s is neither in the table nor declared unimplemented", name.Str)
	}
	assert.Contains(t, engine.runLine(1, "VADD k"), "txlab does not have VADD")
}

func TestConfigDefaultsAgreeWithRedis(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: transcript.StartRedis(t).Address})
	defer client.Close()
	expected, err := client.ConfigGet(context.Background(), "*").Result()
	require.NoError(t, err)
	reply, _ := newTestServer(t).Do(1, []string{"CONFIG", "GET", "*"})
	actual := map[string]string{}
	for i := 0; i < len(reply.Items); i += 2 {
		actual[reply.Items[i].Str] = reply.Items[i+1].Str
	}
	for _, harnessParameter := range []string{"port", "dir", "save", "bind", "logfile", "enable-debug-command"} {
		expected[harnessParameter] = actual[harnessParameter]
	}
	assert.Equal(t, expected, actual)
}
