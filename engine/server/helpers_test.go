package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
	"txlab/engine/server"
)

const startTime = 1_800_000_000_000

// testServer is a server with connections 1 to 3, spoken to in redis-cli's lines.
type testServer struct {
	*server.Server
	t testing.TB
}

func newTestServer(t testing.TB) testServer { return newTestServerWithOptions(t, server.Options{}) }

func newTestServerWithOptions(t testing.TB, options server.Options) testServer {
	options.Now = startTime
	w := testServer{server.New(options), t}
	for id := range server.ConnID(3) {
		require.NoError(t, w.Open(id+1))
	}
	return w
}

func (w testServer) clone() testServer { return testServer{w.Clone(), w.t} }

func (w testServer) splitLine(line string) []string {
	args, err := resp.Split(line)
	require.NoError(w.t, err)
	return args
}

func (w testServer) runLine(id server.ConnID, line string) string {
	return formatResult(w.Do(id, w.splitLine(line)))
}

func (w testServer) submitLine(id server.ConnID, line string) string {
	return formatResult(w.Submit(id, w.splitLine(line)))
}

func (w testServer) mustRun(id server.ConnID, lines ...string) {
	for _, line := range lines {
		require.NotContains(w.t, w.runLine(id, line), "(error)", line)
	}
}

func formatResult(reply resp.Value, status server.Status) string {
	return [...]string{resp.Format(resp.Downgrade(reply)), "pending", "silent"}[status]
}

// drainDeliveryLines drains the deliveries, each as its connection and its value.
func (w testServer) drainDeliveryLines() (lines []string) {
	for _, d := range w.DrainDeliveries() {
		text := resp.Format(resp.Downgrade(d.Value))
		if d.Kind == server.Disconnect {
			text = "disconnect"
		}
		lines = append(lines, fmt.Sprint(d.Conn, " ", text))
	}
	return lines
}
