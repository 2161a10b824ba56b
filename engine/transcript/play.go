package transcript

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"txlab/engine/resp"
)

// replyTimeout is how long a step waits for its reply.
const replyTimeout = 10 * time.Second

// Target is a server with named clients, each of which connects when it is first used.
type Target interface {
	Send(client string, args []string)
	// Read is one raw reply, Disconnected or NoReply.
	Read(client string) string
	// Drain is the raw replies that have arrived, followed by Disconnected if the server has closed the connection.
	Drain(client string) string
	Close(client string)
	Sleep(time.Duration)
	// Synchronize lets the server see what was sent or closed before anything else happens.
	Synchronize()
	// Stop frees the server.
	Stop()
}

// Play takes the steps, and returns a reply for each. It ends early at a step that gets NoReply.
func Play(target Target, steps [][]string) []string {
	var replies []string
	for _, step := range steps {
		reply := runStep(target, step)
		if replies = append(replies, reply); reply == NoReply {
			break
		}
	}
	return replies
}

func runStep(target Target, step []string) string {
	switch step[0] {
	case Sleep:
		milliseconds, _ := resp.ParseInt(step[1])
		target.Sleep(time.Duration(milliseconds) * time.Millisecond)
	case Send:
		target.Send(step[1], step[2:])
		target.Synchronize()
	case Close:
		target.Close(step[1])
		target.Synchronize()
	case Read:
		return target.Read(step[1])
	case Drain:
		return target.Drain(step[1])
	default:
		target.Send(step[0], step[1:])
		return target.Read(step[0])
	}
	return ""
}

// Check plays every case of the files that match a pattern, each as a subtest on a target of its own.
func Check(t *testing.T, pattern string, start func(*testing.T) Target) {
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no transcripts match %s (%v)", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".jsonl"), func(t *testing.T) {
			cases, err := Load(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range cases {
				t.Run(c.Name, func(t *testing.T) {
					target := start(t)
					defer target.Stop()
					for _, difference := range c.FindDifferences(Play(target, c.Steps)) {
						t.Error(difference)
					}
				})
			}
		})
	}
}
