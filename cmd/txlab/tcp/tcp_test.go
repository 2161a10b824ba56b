//go:build !js

package tcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
)

// testTimeout is how long a test waits for what should happen at once.
const testTimeout = 60 * time.Second

// startServer starts a server on a free loopback port. Calling stop waits for it to end.
func startServer(t *testing.T, config ...[2]string) (address string, stop func()) {
	return startServerWithOptions(t, Options{MaxMemory: 1 << 30, Config: config})
}

func startServerWithOptions(t *testing.T, options Options) (address string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s, err := New(listener, options)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return listener.Addr().String(), stop
}

type testClient struct {
	net.Conn
	replies *bufio.Reader
	t       *testing.T
}

func dialServer(t *testing.T, address string) testClient {
	socket, err := net.Dial("tcp", address)
	require.NoError(t, err)
	require.NoError(t, socket.SetDeadline(time.Now().Add(testTimeout)))
	t.Cleanup(func() { socket.Close() })
	return testClient{socket, bufio.NewReader(socket), t}
}

func (p testClient) send(bytes string) {
	_, err := io.WriteString(p, bytes)
	require.NoError(p.t, err)
}

func (p testClient) readReply() string {
	value, err := resp.ReadReply(p.replies)
	require.NoError(p.t, err)
	return resp.Format(value)
}

func (p testClient) request(line string) string {
	p.send(line + "\r\n")
	return p.readReply()
}

// readUntilClose returns all that arrives until the server disconnects.
func (p testClient) readUntilClose() string {
	bytes, err := io.ReadAll(p.replies)
	require.NotErrorIs(p.t, err, os.ErrDeadlineExceeded, "the server did not disconnect")
	return string(bytes)
}

func (p testClient) readInfo() string {
	p.send("INFO clients\r\n")
	value, err := resp.ReadReply(p.replies)
	require.NoError(p.t, err)
	return value.Str
}

func (p testClient) awaitInfo(line string) {
	for !slices.Contains(strings.Fields(p.readInfo()), line) {
		time.Sleep(time.Millisecond)
	}
}

// malformedRequests requests, with what Redis replies before it disconnects.
var malformedRequests = map[string]string{
	"*x\r\n":                             "-ERR Protocol error: invalid multibulk length\r\n",
	"*2147483648\r\n":                    "-ERR Protocol error: invalid multibulk length\r\n",
	"PING\r\n*1\r\n:1\r\nPING\r\n":       "+PONG\r\n-ERR Protocol error: expected '$', got ':'\r\n",
	"*1\r\n\r\n":                         "-ERR Protocol error: expected '$', got ' '\r\n",
	"*1\r\n$-1\r\n":                      "-ERR Protocol error: invalid bulk length\r\n",
	"*1\r\n$536870913\r\n":               "-ERR Protocol error: invalid bulk length\r\n",
	"SET k \"v\r\n":                      "-ERR Protocol error: unbalanced quotes in request\r\n",
	strings.Repeat("x", 65537):           "-ERR Protocol error: too big inline request\r\n",
	"*" + strings.Repeat("1", 65536):     "-ERR Protocol error: too big mbulk count string\r\n",
	"POST / HTTP/1.1\r\n\r\nSET k v\r\n": "",
	"GET / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k v\r\n": "",
	"*1\r\n$4\r\nQUIT\r\nSET k v\r\n":                      "+OK\r\n",
}

func checkMalformed(t *testing.T, address string) {
	for request, expected := range malformedRequests {
		p := dialServer(t, address)
		p.send(request)
		assert.Equal(t, expected, p.readUntilClose(), "%.40q", request)
	}
	assert.Equal(t, "(integer) 0", dialServer(t, address).request("DBSIZE"))
}

func TestMalformedRequestsEndTheirConnectionOnly(t *testing.T) {
	address, _ := startServer(t)
	checkMalformed(t, address)
}

func TestPartialRequestDoesNotBlockOthers(t *testing.T) {
	address, _ := startServer(t)
	slow, other := dialServer(t, address), dialServer(t, address)
	for _, char := range "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n" {
		assert.Equal(t, "(nil)", other.request("GET k"))
		slow.send(string(char))
	}
	assert.Equal(t, "OK", slow.readReply())
}

func TestALongPipelineMayBeSentBeforeAnythingIsRead(t *testing.T) {
	address, _ := startServer(t)
	p, word := dialServer(t, address), strings.Repeat("x", 50_000)
	const count = 600
	for i := range count {
		p.send(fmt.Sprintf("ECHO %d%s\r\n", i, word))
	}
	for i := range count {
		reply, err := resp.ReadReply(p.replies)
		require.NoError(t, err)
		require.True(t, reply.Str == fmt.Sprint(i, word), "reply %d", i)
	}
}

func TestSlowConsumersAreDisconnected(t *testing.T) {
	skipStressTest(t)
	address, _ := startServer(t)
	subscriber, nonReader, other := dialServer(t, address), dialServer(t, address), dialServer(t, address)
	megabyte := strings.Repeat("x", 1<<20)
	subscriber.request("SUBSCRIBE c")
	for delivered := true; delivered; delivered = other.readReply() == "(integer) 1" {
		other.send(string(resp.AppendCommand(nil, []string{"PUBLISH", "c", megabyte})))
	}
	other.send(string(resp.AppendCommand(nil, []string{"SET", "k", megabyte})))
	other.readReply()
	nonReader.send(strings.Repeat("GET k\r\n", 2*MaxUnreadBytes>>20))
	other.awaitInfo("connected_clients:1")
}

func TestSingleLargeReplyDoesNotDisconnect(t *testing.T) {
	skipStressTest(t)
	address, _ := startServer(t)
	p := dialServer(t, address)
	p.send(fmt.Sprintf("SETRANGE k %d x\r\nGET k\r\nQUIT\r\n", MaxUnreadBytes))
	received, err := io.Copy(io.Discard, p.replies)
	require.NoError(t, err)
	assert.Greater(t, received, int64(MaxUnreadBytes))
}

func TestAMessageOverTheLimitIsNotCopiedForItsSubscribers(t *testing.T) {
	address, _ := startServer(t)
	subscriber, publisher := dialServer(t, address), dialServer(t, address)
	subscriber.request("SUBSCRIBE c")
	publisher.send(string(resp.AppendCommand(nil, []string{"PUBLISH", "c", strings.Repeat("x", MaxUnreadMessageBytes)})))
	assert.Equal(t, "(integer) 1", publisher.readReply())
	assert.Empty(t, subscriber.readUntilClose())
}

func TestArgumentOverheadCountsAgainstRequestLimit(t *testing.T) {
	skipStressTest(t)
	address, _ := startServer(t)
	p, word := dialServer(t, address), "$0\r\n\r\n"
	words := MaxRequestBytes/(bufferedArgOverhead+len(word)) + 1
	p.send(fmt.Sprintf("*%d\r\n", words+1) + strings.Repeat(word, words))
	assert.Contains(t, p.readUntilClose(), "the request is larger than txlab's limit")
}

func TestDisconnectingDropsTheQueueAndTheWait(t *testing.T) {
	address, _ := startServer(t)
	queueing, blocked, other := dialServer(t, address), dialServer(t, address), dialServer(t, address)
	queueing.request("MULTI")
	queueing.request("SET k v")
	blocked.send("BLPOP jobs 0\r\nSET k v\r\n")
	other.awaitInfo("blocked_clients:1")
	queueing.Close()
	blocked.Close()
	other.awaitInfo("connected_clients:1")
	other.request("RPUSH jobs a")
	assert.Equal(t, `1) "jobs"`, other.request("KEYS *"))
}

func TestRepliesKeepTheirOrderAroundABlockedCall(t *testing.T) {
	address, _ := startServer(t)
	p := dialServer(t, address)
	p.send("ECHO a\r\nBLPOP jobs 0.01\r\nHELLO 3\r\nGET k\r\nQUIT\r\n")
	actual := p.readUntilClose()
	assert.True(t, strings.HasPrefix(actual, "$1\r\na\r\n*-1\r\n%7\r\n"), actual)
	assert.True(t, strings.HasSuffix(actual, "_\r\n+OK\r\n"), actual)
}

func TestMaxClients(t *testing.T) {
	address, _ := startServer(t, [2]string{"maxclients", "1"})
	first := dialServer(t, address)
	first.request("PING")
	assert.Equal(t, "-ERR max number of clients reached\r\n", dialServer(t, address).readUntilClose())
	first.request("QUIT")
	assert.Equal(t, "PONG", dialServer(t, address).request("PING"))
}

func TestALongScriptIsBusyUntilKilled(t *testing.T) {
	address, _ := startServer(t, [2]string{"busy-reply-threshold", "20"})
	looping, other := dialServer(t, address), dialServer(t, address)
	looping.send("EVAL \"while true do end\" 0\r\nECHO next\r\n")
	for !strings.Contains(other.request("PING"), "BUSY") {
		time.Sleep(time.Millisecond)
	}
	assert.Equal(t, "OK", other.request("SCRIPT KILL"))
	assert.Contains(t, looping.readReply(), "Script killed by user")
	assert.Equal(t, `"next"`, looping.readReply())
}

func TestStoppingClosesEveryConnection(t *testing.T) {
	address, stop := startServer(t)
	blocked, looping := dialServer(t, address), dialServer(t, address)
	blocked.send("BLPOP jobs 0\r\n")
	looping.awaitInfo("blocked_clients:1")
	looping.request("PING\r\nEVAL \"while true do end\" 0")
	stop()
	assert.Empty(t, blocked.readUntilClose()+looping.readUntilClose())
}

func TestShutdownStopsTheServer(t *testing.T) {
	address, _ := startServer(t)
	other, p := dialServer(t, address), dialServer(t, address)
	p.send("SHUTDOWN NOSAVE\r\n")
	assert.Empty(t, p.readUntilClose()+other.readUntilClose())
}

// The flash sale that each client library runs, with its own idiom for retrying.
const (
	buyerCount   = 50
	initialStock = 20
)

func initializeStock(t *testing.T) (address string, inventory testClient) {
	address, _ = startServer(t)
	inventory = dialServer(t, address)
	inventory.request(fmt.Sprint("SET stock ", initialStock))
	return address, inventory
}

func assertSoldOut(t *testing.T, inventory testClient) {
	assert.Equal(t, `"0"`, inventory.request("GET stock"))
	assert.Equal(t, fmt.Sprint("(integer) ", initialStock), inventory.request("LLEN sold"))
}

func TestGoRedisNeverOversells(t *testing.T) {
	address, inventory := initializeStock(t)
	client, ctx := redis.NewClient(&redis.Options{Addr: address, PoolSize: buyerCount}), t.Context()
	defer client.Close()
	// Everyone reads before anyone buys, so the first round is sure to conflict.
	var buying, reading sync.WaitGroup
	reading.Add(buyerCount)
	for buyer := range buyerCount {
		barrier := sync.OnceFunc(func() { reading.Done(); reading.Wait() })
		buyTicket := func(tx *redis.Tx) error {
			remaining, err := tx.Get(ctx, "stock").Int()
			if barrier(); err != nil || remaining == 0 {
				return err
			}
			_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
				pipe.Set(ctx, "stock", remaining-1, 0)
				return pipe.RPush(ctx, "sold", buyer).Err()
			})
			return err
		}
		buying.Go(func() {
			err := error(redis.TxFailedErr)
			for errors.Is(err, redis.TxFailedErr) {
				err = client.Watch(ctx, buyTicket, "stock")
			}
			assert.NoError(t, err)
		})
	}
	buying.Wait()
	assertSoldOut(t, inventory)
}

// skipStressTest skips, under -short, a test that fills a limit of hundreds of megabytes.
func skipStressTest(t *testing.T) {
	if testing.Short() {
		t.Skip("stress test")
	}
}

func TestTimeHasRealMicroseconds(t *testing.T) {
	address, _ := startServer(t)
	client := dialServer(t, address)
	for range 20 {
		before := time.Now().UnixMicro()
		var seconds, microseconds int64
		_, err := fmt.Sscanf(client.request("TIME"), "1) \"%d\"\n2) \"%d\"", &seconds, &microseconds)
		require.NoError(t, err)
		require.GreaterOrEqual(t, seconds*1e6+microseconds, before, "TIME was rounded down to the millisecond")
	}
}
