package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

func init() { benchmarks["tcp"] = benchmarkTCP }

const (
	tcpRounds  = 5
	tcpClients = 50
	tcpKeys    = 10_000
)

// tcpWorkloads is a command for redis-benchmark, which stops at any error reply, and a script that checks afterwards
// that the work was done. The script is given the number of requests.
var tcpWorkloads = []struct{ command, check string }{
	{"SET key:__rand_int__ value", "return redis.call('GET', redis.call('KEYS', 'key:*')[1]) == 'value'"},
	{"GET key:__rand_int__", "return #redis.call('KEYS', 'key:*') > 9000"},
	{"INCR counter", "return tonumber(redis.call('GET', 'counter')) >= tonumber(ARGV[1])"},
	{"RPUSH list value", "return redis.call('LLEN', 'list') >= tonumber(ARGV[1])"},
	{"SADD set member:__rand_int__", "return redis.call('SCARD', 'set') > 9000"},
	{"HSET hash field:__rand_int__ value", "return redis.call('HLEN', 'hash') > 9000"},
	{"ZADD zset __rand_int__ member:__rand_int__", "return redis.call('ZCARD', 'zset') > 9000"},
}

type tcpPeer struct {
	port     string
	stop     func()
	client   *redis.Client
	requests int // at a pipeline of 16; fewer for a slow peer, to keep its rounds as short as the others'
}

func benchmarkTCP(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "txlab-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	peers, stop, err := startTCPPeers(ctx, dir)
	defer stop()
	if err != nil {
		return err
	}
	fmt.Printf("\nRequests a second under redis-benchmark with %d clients: medians of %d rounds.\n\n", tcpClients, tcpRounds)
	printHeader("Command", "Pipeline", "txlab", "Redis", "miniredis", "To Redis", "To miniredis")
	for _, pipeline := range []int{1, 16} {
		for _, workload := range tcpWorkloads {
			rates := make([][]float64, len(peers))
			for range tcpRounds {
				for i, peer := range peers {
					rate, err := peer.measure(ctx, workload.command, workload.check, pipeline)
					if err != nil {
						return fmt.Errorf("%s on port %s: %w", workload.command, peer.port, err)
					}
					rates[i] = append(rates[i], rate)
				}
			}
			fmt.Printf("| %s | %d | %.0f | %.0f | %.0f | %.2fx | %.1fx |\n", strings.Fields(workload.command)[0], pipeline,
				computeMedian(rates[0]), computeMedian(rates[1]), computeMedian(rates[2]), computeMedianRatio(rates[0], rates[1]), computeMedianRatio(rates[0], rates[2]))
		}
	}
	return nil
}

// startTCPPeers starts txlab, Redis and miniredis, in that order. Call stop even after an error.
func startTCPPeers(ctx context.Context, dir string) (peers []tcpPeer, stop func(), err error) {
	stop = func() {
		for _, peer := range peers {
			peer.stop()
		}
	}
	txlab, err := buildProgram(ctx, dir, "txlab/cmd/txlab")
	if err != nil {
		return nil, stop, err
	}
	miniredis, err := buildProgram(ctx, dir, "txlab/cmd/bench/miniredis")
	if err != nil {
		return nil, stop, err
	}
	for _, line := range [][]string{{txlab, "server", "--port", "PORT"}, newRedisCommand(), {miniredis, "127.0.0.1:PORT"}} {
		peer := tcpPeer{requests: 640_000}
		if line[0] == miniredis {
			peer.requests = 160_000
		}
		if peer.port, peer.stop, err = startServer(ctx, line...); err != nil {
			return peers, stop, err
		}
		peer.client = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + peer.port})
		peers = append(peers, peer)
	}
	return peers, stop, nil
}

// newRedisCommand starts a Redis that neither loads nor saves a file.
func newRedisCommand() []string {
	program := cmp.Or(os.Getenv("REDIS_SERVER"), "redis-server")
	return []string{program, "--dbfilename", "txlab-bench-none.rdb", "--save", "", "--bind", "127.0.0.1", "--port", "PORT"}
}

// startServer runs a program whose last argument has PORT in it, and waits until it listens.
func startServer(ctx context.Context, line ...string) (port string, stop func(), err error) {
	if port, err = findFreePort(); err != nil {
		return "", nil, err
	}
	line[len(line)-1] = strings.Replace(line[len(line)-1], "PORT", port, 1)
	process := exec.CommandContext(ctx, line[0], line[1:]...)
	if err := process.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	if err := awaitPort("127.0.0.1:" + port); err != nil {
		stop()
		return "", nil, fmt.Errorf("%s did not start: %w", line[0], err)
	}
	return port, stop, nil
}

func findFreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

func awaitPort(address string) error {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		socket, err := net.Dial("tcp", address)
		if err == nil {
			return socket.Close()
		}
		if time.Since(start) > 10*time.Second {
			return err
		}
	}
}

func (p tcpPeer) measure(ctx context.Context, command, check string, pipeline int) (rate float64, err error) {
	requests := strconv.Itoa(p.requests)
	if pipeline == 1 {
		requests = "60000"
	}
	if !strings.HasPrefix(command, "GET") { // it reads what SET left
		if err := p.client.FlushAll(ctx).Err(); err != nil {
			return 0, err
		}
	}
	args := []string{"-p", p.port, "-c", strconv.Itoa(tcpClients), "-P", strconv.Itoa(pipeline), "-n", requests, "-r", strconv.Itoa(tcpKeys), "--csv"}
	output, err := exec.CommandContext(ctx, "redis-benchmark", append(args, strings.Fields(command)...)...).Output()
	if err != nil {
		return 0, fmt.Errorf("redis-benchmark: %w", err)
	}
	if done, err := p.client.Eval(ctx, check, nil, requests).Bool(); !done {
		return 0, fmt.Errorf("the work was not done: %w", err)
	}
	rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil || len(rows) != 2 {
		return 0, fmt.Errorf("redis-benchmark printed %q", output)
	}
	return strconv.ParseFloat(rows[1][1], 64)
}
