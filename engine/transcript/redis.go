//go:build redis

package transcript

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"txlab/engine/server"
)

// oracleVersion starts the version of the only Redis whose replies count.
const oracleVersion = "8.8."

var errPortInUse = errors.New("the port was taken")

// Redis is a real redis-server of our own, and a Target.
type Redis struct {
	*Remote
	process *exec.Cmd
	dir     string
}

// StartRedis is LaunchRedis for a test, which it fails if there is no Redis. The server stops when the test ends.
func StartRedis(t testing.TB, options ...string) *Redis {
	t.Helper()
	redis, err := LaunchRedis(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(redis.Stop)
	return redis
}

// LaunchRedis starts the program that REDIS_SERVER names, or redis-server from PATH, on a free loopback port.
func LaunchRedis(options ...string) (*Redis, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("REDIS_SERVER"), "redis-server"))
	if err != nil {
		return nil, fmt.Errorf("this needs redis-server %sx, on PATH or in REDIS_SERVER: %w", oracleVersion, err)
	}
	// Another process can take a port between our finding it free and Redis binding it.
	for attempt := 0; ; attempt++ {
		redis, err := launch(program, options)
		if !errors.Is(err, errPortInUse) || attempt == 5 {
			return redis, err
		}
	}
}

func findFreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// ClusterOptions make LaunchRedis start a cluster node that has every slot, and announces the engine's identifiers and address.
// It refuses keys until its clock has moved two seconds.
var ClusterOptions = strings.Fields("--cluster-enabled yes --cluster-announce-ip 127.0.0.1 --cluster-announce-port 6379 --cluster-announce-bus-port 16379")

func configureClusterNode(dir string, options []string) ([]string, error) {
	busAddress, err := findFreeAddress()
	if err != nil {
		return nil, err
	}
	_, busPort, _ := net.SplitHostPort(busAddress)
	nodes := fmt.Sprintf("%s :0@0,,tls-port=0,shard-id=%s myself,master - 0 0 0 connected 0-16383\nvars currentEpoch 0 lastVoteEpoch 0\n", server.ClusterNodeID, server.ClusterShardID)
	return slices.Concat(options, []string{"--cluster-port", busPort}), os.WriteFile(filepath.Join(dir, "nodes.conf"), []byte(nodes), 0o600)
}

// LaunchClusterNode is LaunchRedis with ClusterOptions. It returns once the node serves keys.
func LaunchClusterNode() (*Redis, error) {
	redis, err := LaunchRedis(ClusterOptions...)
	if err != nil {
		return nil, err
	}
	defer redis.Close(controlClient)
	if err := redis.waitForReply("cluster_state:ok", "CLUSTER", "INFO"); err != nil {
		redis.Stop()
		return nil, err
	}
	return redis, nil
}

// controlClient is the name of the harness's own connection.
const controlClient = "<control>"

// request sends a command on the harness's own connection, and returns the raw reply.
func (r *Redis) request(args ...string) string {
	r.Send(controlClient, args)
	return r.Read(controlClient)
}

// waitForReply repeats a command until its reply contains the expected text.
func (r *Redis) waitForReply(expected string, args ...string) error {
	return waitUntil(fmt.Sprintf("the reply to %q contains %q", args, expected), func() bool { return strings.Contains(r.request(args...), expected) })
}

func launch(program string, options []string) (*Redis, error) {
	address, err := findFreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	dir, err := os.MkdirTemp("", "txlab-redis")
	if err != nil {
		return nil, err
	}
	if slices.Contains(options, "--cluster-enabled") {
		if options, err = configureClusterNode(dir, options); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	redis := &Redis{Remote: NewRemote(address), dir: dir}
	redis.process = exec.Command(program, append([]string{"--bind", host, "--port", port, "--save", "", "--dir", dir}, options...)...)
	log, err := redis.process.StdoutPipe()
	if err == nil {
		redis.process.Stderr = redis.process.Stdout
		err = redis.process.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	startupTimer := time.AfterFunc(replyTimeout, func() { _ = redis.process.Process.Kill() })
	defer startupTimer.Stop()
	if err := awaitReady(log); err != nil {
		redis.Stop()
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return redis, nil
}

// awaitReady reads the log, because a probing connection would use up a client ID and show in the statistics.
func awaitReady(log io.Reader) error {
	var output string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if output += lines.Text() + "\n"; !strings.Contains(lines.Text(), "Ready to accept connections") {
			continue
		}
		if !strings.Contains(output, "Redis version="+oracleVersion) {
			return fmt.Errorf("it is not Redis %sx:\n%s", oracleVersion, output)
		}
		go func() { _, _ = io.Copy(io.Discard, log) }()
		return nil
	}
	if strings.Contains(output, "Address already in use") {
		return errPortInUse
	}
	return fmt.Errorf("it did not start:\n%s", output)
}

// Stop ends the server. It may be called twice.
func (r *Redis) Stop() {
	r.Remote.Stop()
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
	_ = os.RemoveAll(r.dir)
}
