package session

import (
	"fmt"

	"txlab/engine/client"
)

// A program writes one report, as a line of JSON, whenever it can do nothing more, and then waits for one response.

// WaitKind is what a report waits for.
type WaitKind string

// The kinds of wait.
const (
	// WaitStart and WaitExit are the first and the last report of a program.
	WaitStart WaitKind = "start"
	WaitExit  WaitKind = "exit"
	// WaitSleep ignores the connections. WaitRead waits for those in Conns, and WaitPoll looks at them without waiting.
	WaitSleep WaitKind = "sleep"
	WaitRead  WaitKind = "read"
	WaitPoll  WaitKind = "poll"
	// WaitLoop is an event loop, which reacts to any connection.
	WaitLoop WaitKind = "loop"
	WaitDraw WaitKind = "draw"
	// WaitThread cannot be modelled, and gets no response.
	WaitThread WaitKind = "thread"
)

// Location is a position in a program.
type Location struct {
	File      string            `json:"file"`
	Line      int               `json:"line"`
	Variables []client.Variable `json:"variables"`
}

func (l Location) String() string { return fmt.Sprint(l.File, ":", l.Line) }

// Report is what a program has done since the last response, and what it waits for.
type Report struct {
	Wait WaitKind `json:"wait"`
	Location
	Events []Event `json:"events"`
	// Timeout is in milliseconds, or nil for none.
	Timeout *float64 `json:"timeout"`
	// Timers has the delays of all of an event loop's timers. HasOnlyNewTimers says that none was in the last report.
	Timers           []float64 `json:"timers"`
	HasOnlyNewTimers bool      `json:"hasOnlyNewTimers"`
	Conns            []int     `json:"conns"`
	Count            int64     `json:"count"`
	// These say what the program has used since the last report.
	ReadClock    bool `json:"readClock"`
	ReadIdentity bool `json:"readIdentity"`
	UsedSeed     bool `json:"usedSeed"`
}

// Event is something that happened on a connection. Port is set when it opens.
type Event struct {
	Conn     int    `json:"conn"`
	Port     int    `json:"port,omitempty"`
	Data     []byte `json:"data,omitempty"`
	IsClosed bool   `json:"closed,omitempty"`
	Location `json:",omitzero"`
}

// Response lets a program go on.
type Response struct {
	Now      int64   `json:"now"`
	Events   []Event `json:"events,omitempty"`
	TimedOut bool    `json:"timedOut,omitempty"`
	// Elapsed and Draw are as in client.Input.
	Elapsed int64 `json:"elapsed,omitempty"`
	Draw    int64 `json:"draw,omitempty"`
}
