// Package client defines a client as a deterministic function from its inputs to its next operation, caches the states
// of such functions, and implements them for Lua programs and command lists.
package client

import (
	"encoding/binary"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/meter"
	"txlab/engine/resp"
)

// MaxDraws bounds the OpDraw operations between two others, since each is a cached state.
const MaxDraws = 6

// FractionSteps is how many values a drawn fraction can be given: value v stands for (v + 0.5) / FractionSteps.
const FractionSteps = 1_000_000

// MaxWait is the longest sleep or timeout in milliseconds, ten years, so that the clock cannot overflow.
const MaxWait = 10 * 365 * 24 * 60 * 60 * 1000

// Program is a client's code, in any language.
type Program interface {
	// Start creates an execution, which runs nothing until its first Resume.
	Start(Environment) Execution
	// MayReadIdentity reports whether copies can behave differently because of their labels.
	MayReadIdentity() bool
	// MayDrawRandom reports whether copies can behave differently because of their seeds.
	MayDrawRandom() bool
}

// Multiplexer is a Program that may hold several connections to each server, and gets every reply that Redis sends on them.
type Multiplexer interface {
	MaxConnections() int
}

// Endpoint is one of a client's connections. Connection is 0 unless the program is a Multiplexer.
type Endpoint struct{ Server, Connection int }

// Environment is all that distinguishes the executions of one program, besides their inputs.
type Environment struct {
	Label string
	// Copy counts from 1. CopyNumber is what the program is told, which differs under the stride option.
	Copy, CopyNumber int
	Seed             uint64
	// RecordsDetail asks for variables and printed output, which only people read.
	RecordsDetail bool
	Meter         *meter.Meter
}

// Execution is a live program, suspended on an operation. It need not be cloneable: Cache restores one by replay.
type Execution interface {
	// Resume supplies the result of the pending operation, and runs to the next one.
	Resume(*Input, *Output)
	// Size estimates the bytes that the execution holds.
	Size() int64
	Close()
}

// Fingerprinter is an Execution whose live state can be compared, so that its loops close into cycles.
type Fingerprinter interface {
	// AppendFingerprint gives equal bytes only for equal futures. Without visible, the state is identified by its inputs.
	AppendFingerprint(b []byte) (_ []byte, visible bool)
}

// OpKind is what a client is suspended on.
type OpKind uint8

// The kinds of operation.
const (
	OpCommand OpKind = iota
	OpSleep
	OpReceive
	// OpDraw asks for a random number. Within one step, only the first MaxDraws are operations; the generator decides the rest.
	OpDraw
	OpReturn
	OpRaise
)

// Op is a client's next operation.
type Op struct {
	Kind OpKind
	// Pipelined says that the command shares the round trip of the one before it.
	Pipelined bool
	// ReplyUnused says that the client discards a successful reply, and ErrorUnused that it discards a failure too.
	ReplyUnused, ErrorUnused bool
	// Interruptible says that whatever arrives on any of the client's connections is an input, in place of the operation's result.
	Interruptible bool
	// Asynchronous says that the client goes on while the command is blocked, and takes the reply as a DeferredReply.
	Asynchronous bool
	Endpoint
	Args []string
	// Handshake has the commands that set up the connection, if it is not open yet. They are no steps.
	Handshake [][]string
	// Duration is the length of a sleep or the timeout of a receive, in milliseconds.
	Duration int64
	// DrawCount is how many values an OpDraw can have, or 0 for a fraction.
	DrawCount int64
	// TimerDelays has the milliseconds until each timer of an event loop is due, in ascending order. For a sleep they count from its end.
	TimerDelays []int64
}

func (op *Op) equal(other *Op) bool {
	return op.Kind == other.Kind && op.Endpoint == other.Endpoint && op.Duration == other.Duration && op.DrawCount == other.DrawCount &&
		slices.Equal(op.Args, other.Args)
}

// Output is what a client does between two inputs.
type Output struct {
	Op
	// Line is the source line of the operation.
	Line int
	// File is the source file of a program from outside the lab.
	File string
	// Closed has the connections that the client closed before the operation.
	Closed []Endpoint
	// ReadClock says that the output depended on Input.Now.
	ReadClock bool
	// Generator is the state of the program's seeded generator, once that has been used. Fingerprints leave it out.
	Generator     uint64
	UsedGenerator bool
	// Result is the value of an OpReturn. Text is that value, or the error of an OpRaise, as shown to people.
	Result *Result
	Text   string
	// Variables and Printed are set only under Environment.RecordsDetail.
	Variables Variables
	Printed   *PrintedLine
}

// InputKind says what an input is the result of.
type InputKind uint8

// The kinds of input. Only a Multiplexer gets any but the first.
const (
	OpResult InputKind = iota
	// CommandBlocked says that an Asynchronous command has no reply yet.
	CommandBlocked
	// DeferredReply is the reply to such a command.
	DeferredReply
	// Pushed is a message, or the loss of a connection that had no command pending.
	Pushed
	// TimersDue ends a stall that has outlasted a timer. The command is still pending.
	TimersDue
)

// Input is the result of an operation.
type Input struct {
	Reply resp.Value
	Kind  InputKind
	// Source is the connection of a DeferredReply or a Pushed input.
	Source Endpoint
	// Now is the clock, as Unix time in milliseconds.
	Now int64
	// Elapsed is how many milliseconds a stall or an interrupted wait has taken off the operation's TimerDelays.
	Elapsed int64
	// Draw is one more than the value of an OpDraw, or 0 to leave it to the seeded generator.
	Draw           int64
	ConnectionLost bool
	resp3          bool
}

// NewReplyInput converts a reply to the form that a connection with this protocol receives.
func NewReplyInput(reply resp.Value, protocol int) Input {
	in := Input{Reply: reply, resp3: protocol == 3}
	if !in.resp3 && reply.Kind >= resp.KindArray {
		in.Reply = resp.Downgrade(reply)
	}
	return in
}

// Protocol is the RESP version of the reply.
func (in *Input) Protocol() int {
	if in.resp3 {
		return 3
	}
	return 2
}

// IsFailure reports whether the input is an error reply or a lost connection.
func (in *Input) IsFailure() bool { return in.ConnectionLost || in.Reply.Kind == resp.KindError }

// Equal compares Now only withClock.
func (in *Input) Equal(other *Input, withClock bool) bool {
	return in.ConnectionLost == other.ConnectionLost && in.resp3 == other.resp3 && in.Draw == other.Draw &&
		in.Kind == other.Kind && in.Source == other.Source && in.Elapsed == other.Elapsed &&
		(!withClock || in.Now == other.Now) && in.Reply.Equal(&other.Reply)
}

// AppendFingerprint includes Now only withClock.
func (in *Input) AppendFingerprint(b []byte, withClock bool) []byte {
	b = keyspace.AppendBool(keyspace.AppendBool(keyspace.AppendBool(b, in.ConnectionLost), in.resp3), withClock)
	b = binary.AppendVarint(resp.Append(b, in.Reply, 3), in.Draw)
	if in.Kind != OpResult || in.Elapsed != 0 {
		b = binary.AppendVarint(append(b, byte(in.Kind), byte(in.Source.Server), byte(in.Source.Connection)), in.Elapsed)
	}
	if withClock {
		b = binary.AppendVarint(b, in.Now)
	}
	return b
}

// ToFraction is the fraction that a value below FractionSteps stands for.
func ToFraction(value int64) float64 { return (float64(value) + 0.5) / FractionSteps }
