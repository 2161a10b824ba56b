package main

import (
	"bufio"
	"context"
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"

	"txlab/engine/resp"
)

// redisTimer times workloads on real Redis by its own statistics, which leave the network out.
type redisTimer struct {
	address string
	stop    func()
}

func startRedisTimer(ctx context.Context) (*redisTimer, error) {
	port, stop, err := startServer(ctx, newRedisCommand()...)
	return &redisTimer{"127.0.0.1:" + port, stop}, err
}

var microsecondsPattern = regexp.MustCompile(`cmdstat_([^:]*):calls=\d+,usec=(\d+)`)

// measure returns the nanoseconds of a round at the least size and the greatest.
func (r *redisTimer) measure(w *timedRound) (times [len(familySizes)]float64, err error) {
	for _, column := range []int{0, len(times) - 1} {
		rounds := w.buildRounds(familySizes[column])
		if w.linear {
			rounds = rounds[:2]
		}
		splitWords := func(args ...string) []request { return []request{{args: args}} }
		report, err := r.sendCommands(slices.Concat(
			splitWords("FLUSHALL"), splitWords("FUNCTION", "FLUSH"), splitWords("SCRIPT", "FLUSH"), w.fixture.setUp(familySizes[column]),
			splitWords("CONFIG", "RESETSTAT"), slices.Concat(rounds...), splitWords("RESET"), splitWords("INFO", "commandstats")))
		if err != nil {
			return times, err
		}
		for _, match := range microsecondsPattern.FindAllStringSubmatch(report, -1) {
			if elapsed, _ := strconv.ParseFloat(match[2], 64); match[1] != "reset" && match[1] != "config|resetstat" {
				times[column] += elapsed * 1000 / float64(len(rounds))
			}
		}
	}
	return times, nil
}

// sendCommands returns the reply to the last command, which must be INFO.
func (r *redisTimer) sendCommands(commands []request) (string, error) {
	socket, err := net.Dial("tcp", r.address)
	if err != nil {
		return "", err
	}
	defer socket.Close()
	var request []byte
	for _, command := range commands {
		request = resp.AppendCommand(request, command.args)
	}
	if _, err := socket.Write(resp.AppendCommand(request, []string{"QUIT"})); err != nil {
		return "", err
	}
	for replies := bufio.NewReader(socket); ; {
		switch reply, err := resp.ReadReply(replies); {
		case err != nil:
			return "", err
		case reply.IsError():
			return "", errors.New(reply.Str)
		case microsecondsPattern.MatchString(reply.Str):
			return reply.Str, nil
		}
	}
}
