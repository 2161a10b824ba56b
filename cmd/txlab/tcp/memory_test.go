//go:build !js

package tcp

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
)

const testRequestLimit = 1 << 20

func formatCommand(args ...string) string { return string(resp.AppendCommand(nil, args)) }

func TestLargestClientIsClosedAtTheSharedRequestLimit(t *testing.T) {
	for name, formatRequest := range map[string]func(name string) string{
		"incomplete": func(name string) string {
			return "*3\r\n$4\r\nECHO\r\n" + fmt.Sprintf("$%d\r\n%s\r\n", len(name), name)
		},
		"blocked": func(name string) string { return formatCommand("BLPOP", "q", "0") + formatCommand("ECHO", name) },
		"queued":  func(name string) string { return formatCommand("MULTI") + formatCommand("ECHO", name) },
		"watched": func(name string) string { return formatCommand("WATCH", name) },
	} {
		t.Run(name, func(t *testing.T) {
			address, _ := startServerWithOptions(t, Options{MaxRequestMemory: testRequestLimit})
			largest, observer := dialServer(t, address), dialServer(t, address)
			largest.send(formatRequest(strings.Repeat("x", testRequestLimit*4/10)))
			for range 7 {
				dialServer(t, address).send(formatRequest(strings.Repeat("x", testRequestLimit/10)))
			}
			_, err := io.Copy(io.Discard, largest.replies)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			observer.awaitInfo("connected_clients:8")
		})
	}
}

func TestAnsweredRequestsFreeTheirShareOfTheLimit(t *testing.T) {
	address, _ := startServerWithOptions(t, Options{MaxRequestMemory: testRequestLimit})
	value := strings.Repeat("x", testRequestLimit*9/10)
	for range 4 {
		client := dialServer(t, address)
		client.send(formatCommand("SET", "k", value))
		assert.Equal(t, "OK", client.readReply())
	}
	client := dialServer(t, address)
	client.send(formatCommand("MULTI") + formatCommand("SET", "k", value))
	assert.Equal(t, "OK", client.readReply())
	assert.Equal(t, "QUEUED", client.readReply())
	client.send(strings.Repeat("PING\r\n", 1500))
	assert.Contains(t, client.readUntilClose(), "all clients' requests together exceed txlab's limit of 1048576 bytes")
}

func TestMaxMemoryEvictsOrRefuses(t *testing.T) {
	address, _ := startServer(t, [2]string{"maxmemory", "2mb"})
	client, value := dialServer(t, address), strings.Repeat("x", 10_000)
	fill := func(prefix string) (lastReply string) {
		for i := range 300 {
			lastReply = client.request(fmt.Sprint("SET ", prefix, i, " ", value))
		}
		return lastReply
	}
	assert.Contains(t, fill("a"), "OOM command not allowed")
	client.request("CONFIG SET maxmemory-policy volatile-lru")
	assert.Contains(t, fill("b"), "OOM command not allowed", "no key has a TTL")
	client.request("CONFIG SET maxmemory-policy allkeys-lru")
	assert.Equal(t, "OK", fill("c"))
	assert.Regexp(t, `^\(integer\) 10\d$`, client.request("DBSIZE"))
}
