// Package process runs a real program as a client. It turns what the program sends to Redis, and what a preload reports of its
// sleeps, clocks and random numbers, into the operations of a client.Runner.
package process

import (
	"strings"
	"time"

	"txlab/engine/client"
	"txlab/engine/message"
)

// DefaultRedisPort is the port that Redis libraries connect to when they are given none.
const DefaultRedisPort = 6379

// Options describe a program.
type Options struct {
	// Name is that of the lab's client block, and Command the program with its arguments.
	Name                      string
	Command                   []string
	ServerCount, ReplicaCount int
	// Timeout is how long the program may take between two operations.
	Timeout time.Duration
	// RedirectedPort is a loopback port whose connections the preloads send to the first server.
	RedirectedPort int
	// OnActivity is called regularly while the program runs. An error ends the run.
	OnActivity func() error
}

// Program is a client.Runner that holds processes and files until it is closed.
type Program interface {
	client.Runner
	// SetLive gives up control of time, random numbers and threads, for runs that are never replayed.
	SetLive()
	Close()
}

// UsageError says that the program cannot be run at all, or does not use txlab.
type UsageError struct{ error }

// SplitCommand splits a command line into words as a POSIX shell does, with no expansion.
func SplitCommand(line string) (words []string, _ error) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && isOneOf(line[i+1], "$`\"\\\n")):
			if i++; line[i] != '\n' {
				word, inWord = append(word, line[i]), true
			}
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case isOneOf(c, "|&;<>"):
			return nil, message.New("process.shellOperator", "operator", string(c))
		case !isOneOf(c, " \t\r\n"):
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	switch {
	case quote != 0:
		return nil, message.New("process.unclosedQuote")
	case len(words) == 0:
		return nil, message.New("process.emptyCommand")
	}
	return words, nil
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
