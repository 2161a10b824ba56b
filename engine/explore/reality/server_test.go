//go:build redis

package reality

import (
	"bufio"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/lab"
	"txlab/engine/resp"
	"txlab/engine/transcript"
)

// realServer is a redis-server with an append-only file, which can lose power.
type realServer struct {
	t         *testing.T
	directory string
	hasLog    bool
	redis     *transcript.Redis
	admin     *connection
	// durableBytes is the length of the log that a power loss cannot touch.
	durableBytes int64
	hasLostPower bool
}

type connection struct {
	net.Conn
	reader *bufio.Reader
}

func (c *connection) execute(args ...string) (resp.Value, error) {
	if _, err := c.Write(resp.AppendCommand(nil, args)); err != nil {
		return resp.Null, err
	}
	return resp.ReadReply(c.reader)
}

func startServer(t *testing.T, hasLog bool) *realServer {
	s := &realServer{t: t, directory: t.TempDir(), hasLog: hasLog}
	s.launch()
	t.Cleanup(s.kill)
	return s
}

func (s *realServer) launch() {
	options := []string{"--dir", s.directory, "--hz", "500"}
	if s.hasLog {
		options = append(options, "--appendonly", "yes", "--appendfsync", "always")
	}
	var err error
	s.redis, err = transcript.LaunchRedis(options...)
	require.NoError(s.t, err)
	conn, err := net.Dial("tcp", s.redis.Address)
	require.NoError(s.t, err)
	s.admin = &connection{conn, bufio.NewReader(conn)}
}

func (s *realServer) kill() {
	s.admin.Close()
	s.redis.Stop()
}

func (s *realServer) query(args []string) resp.Value {
	reply, err := s.admin.execute(args...)
	require.NoError(s.t, err)
	return reply
}

func (s *realServer) statLog() (path string, size int64) {
	paths, err := filepath.Glob(filepath.Join(s.directory, "appendonlydir", "*.incr.aof"))
	require.NoError(s.t, err)
	require.Len(s.t, paths, 1)
	info, err := os.Stat(paths[0])
	require.NoError(s.t, err)
	return paths[0], info.Size()
}

// markDurable stands for an fsync. The real server syncs every write, so that the file's length is exact.
func (s *realServer) markDurable() {
	if s.hasLog {
		_, s.durableBytes = s.statLog()
	}
}

// reset empties the server. A log that has been cut is replaced, so that no trial depends on the damage done in another.
func (s *realServer) reset() {
	if s.hasLostPower {
		s.kill()
		s.directory, s.hasLostPower = s.t.TempDir(), false
		s.launch()
	}
	for _, args := range [][]string{{"FLUSHALL"}, {"SCRIPT", "FLUSH"}, {"FUNCTION", "FLUSH"}} {
		s.query(args)
	}
}

// losePower kills the server. SIGKILL leaves the page cache intact, so the log is also cut where a disk could have left it.
func (s *realServer) losePower(persistence lab.Persistence, random *rand.Rand) {
	s.kill()
	path, size := s.statLog()
	switch persistence {
	case lab.PersistEverySec:
		size = s.durableBytes + random.Int64N(size-s.durableBytes+1)
	case lab.PersistNone:
		size = s.durableBytes
	}
	require.NoError(s.t, os.Truncate(path, size))
	s.hasLostPower = true
	s.launch()
	s.markDurable()
}
