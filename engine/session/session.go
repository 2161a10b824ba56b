// Package session turns what a real client library sends on its connections into the operations of a client.Run, and inputs
// into the bytes that it receives. Processes and Python blocks share it.
package session

import (
	"cmp"
	"math"
	"slices"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// Session is one run's connections. A step is Begin, then HandleReport and TakeResponse for as long as there is a response,
// and then SelectOperation.
type Session struct {
	Label string
	// Ports has each server's port. Any other stands for the first server.
	Ports []int
	// IsLive says that the program is not replayed, so that concurrent requests run in the order of their connections.
	IsLive bool
	// HasReadyCheck makes INFO part of a handshake, as it is for ioredis.
	HasReadyCheck bool

	// Observation is the output that is being put together.
	Observation client.Observation
	// Waiting is the report that has no response yet, or nil.
	Waiting *Report
	// ConnCount counts the connections that were opened, and HasOperation says that the first step is over.
	ConnCount    int
	HasOperation bool

	conns           []*conn
	handshakeServer *server.Server
	response        Response
	hasResponse     bool

	pending client.Op
	// sender is the connection of the pending command, or the one that a draw has picked. candidates are what that picks from.
	sender     *conn
	candidates []*conn
	drawCount  int
}

// Begin supplies the result of the pending operation.
func (s *Session) Begin(in *client.Input) {
	s.response.Now, s.Observation = in.Now, client.Observation{}
	if s.HasOperation {
		s.applyInput(in)
	}
}

// HandleReport takes what the program has done.
func (s *Session) HandleReport(report Report) error {
	o := &s.Observation
	o.ReadClock, o.UsedGenerator, o.UsedSeed = o.ReadClock || report.ReadClock, o.UsedGenerator || report.ReadIdentity, o.UsedSeed || report.UsedSeed
	s.Waiting = &report
	for _, event := range report.Events {
		if err := s.handleEvent(event); err != nil {
			return err
		}
	}
	switch report.Wait {
	case WaitExit:
		for _, c := range s.conns {
			c.isAtEnd = c.isAtEnd || c.socket == nil
		}
	case WaitPoll:
		s.hasResponse = s.hasResponse || s.findConn(func(c *conn) bool {
			return slices.Contains(report.Conns, c.id) && (c.expectsInput() || len(c.requests) > 0)
		}) == nil
	case WaitDraw:
		s.hasResponse = s.drawCount >= client.MaxDraws
	}
	return nil
}

// PrepareResponse answers the requests that are no steps, and reports whether the last report has a response yet.
func (s *Session) PrepareResponse() bool {
	s.answerLocally()
	return s.Waiting != nil && s.hasResponse
}

// TakeResponse ends the program's wait.
func (s *Session) TakeResponse() Response {
	response := s.response
	s.response, s.hasResponse, s.Waiting = Response{Now: response.Now}, false, nil
	return response
}

// SelectOperation decides what a program that can do nothing more is waiting for, and puts that into Observation.
// One that has exited, and has no request left to send, has ended: its result is for the caller to set.
func (s *Session) SelectOperation(hasExited bool) (hasEnded bool, err error) {
	o, w, senders := &s.Observation, cmp.Or(s.Waiting, &Report{}), s.listSenders()
	s.setLocation(w.Location)
	switch {
	case w.Wait == WaitDraw:
		o.Kind, o.DrawCount = client.OpDraw, w.Count
	case len(senders) > 0:
		err = s.selectCommand(w, senders)
	case hasExited:
		return true, nil
	default:
		err = s.selectWait(w)
	}
	if s.drawCount++; o.Kind != client.OpDraw {
		s.drawCount = 0
		s.addTimers(w)
	}
	s.pending, s.HasOperation = o.Op, true
	return false, err
}

func (s *Session) setLocation(location Location) {
	o := &s.Observation
	o.File, o.Line, o.Variables = location.File, location.Line, client.NewVariables(location.Variables)
}

// FormatCommand shortens a command for a message.
func FormatCommand(args []string) string {
	const maxLength = 100
	return resp.Truncate(resp.Join(args), maxLength)
}

// selectCommand leaves the order of concurrent requests to a draw, so that a search tries each.
func (s *Session) selectCommand(w *Report, senders []*conn) error {
	o, c := &s.Observation, senders[0]
	for i := 1; i < len(senders) && !s.IsLive; i++ {
		if a, b := senders[i-1], senders[i]; a.Server == b.Server && (a.socket != nil || b.socket != nil) {
			return client.NewNotReplayableError(message.New("process.concurrentRequests", "client", s.Label,
				"first", FormatCommand(a.requests[0].args), "second", FormatCommand(b.requests[0].args)))
		}
	}
	if slices.Contains(senders, s.sender) {
		c = s.sender
	} else if len(senders) > 1 && !s.IsLive {
		o.Kind, o.DrawCount, s.candidates = client.OpDraw, int64(len(senders)), senders
		return nil
	}
	next := c.requests[0]
	if server.ResolveCommandName(next.args) == "CLIENT REPLY" {
		return message.New("process.unsupportedCommand", "client", s.Label, "command", FormatCommand(next.args))
	}
	err := s.assignEndpoint(c)
	hasListener := s.ExpectsInput()
	s.sender = c
	s.setLocation(next.Location)
	o.Op = client.Op{
		Kind: client.OpCommand, Endpoint: c.Endpoint, Args: next.args, Handshake: c.handshake, Pipelined: next.isPipelined,
		Interruptible: c.isListening || hasListener && w.Wait == WaitLoop,
		Asynchronous:  hasListener || len(senders) > 1 || w.Timeout != nil,
	}
	return err
}

func (s *Session) applyInput(in *client.Input) {
	c := s.findEndpoint(s.pending.Endpoint)
	if in.Kind == client.Pushed || in.Kind == client.DeferredReply {
		c = s.findEndpoint(in.Source)
	} else if s.pending.Kind != client.OpDraw {
		s.sender = nil
	}
	if in.Elapsed > 0 {
		s.response.Elapsed, s.hasResponse = in.Elapsed, true
	}
	switch {
	case in.Kind == client.TimersDue:
	case s.candidates != nil:
		s.sender, s.candidates = s.candidates[max(0, in.Draw-1)], nil
	case s.pending.Kind == client.OpDraw:
		s.response.Draw, s.hasResponse = in.Draw, true
	case in.Kind == client.OpResult && s.pending.Kind != client.OpCommand && !in.ConnectionLost:
		s.response.TimedOut, s.hasResponse = true, true
	case c == nil:
	case in.ConnectionLost:
		s.dropConn(c)
	case in.Kind == client.CommandBlocked:
		c.requests, c.isBlocked = c.requests[1:], true
	default:
		if in.Kind == client.OpResult {
			c.isListening, c.requests = c.isListening || startsListening(c.requests[0].args), c.requests[1:]
		}
		c.isBlocked = c.isBlocked && in.Kind == client.Pushed
		s.sendReply(c, in.Reply, in.Protocol())
	}
}

func (s *Session) selectWait(w *Report) error {
	o := &s.Observation
	if w.Timeout != nil {
		o.Duration = roundDelay(*w.Timeout)
	}
	listener := cmp.Or(s.findConn(func(c *conn) bool { return c.isBlocked }), s.findConn((*conn).expectsInput))
	switch {
	case listener != nil && w.Wait != WaitSleep:
		o.Kind, o.Endpoint, o.Interruptible = client.OpReceive, listener.Endpoint, true
	case w.Timeout != nil:
		o.Kind = client.OpSleep
	default:
		return message.New("process.neverExits", "client", s.Label)
	}
	return nil
}

func roundDelay(milliseconds float64) int64 {
	return int64(max(1, min(math.Ceil(milliseconds-1e-6), client.MaxWait)))
}

// addTimers puts an event loop's timers into the operation, so that a stall can outlast them.
func (s *Session) addTimers(w *Report) {
	o := &s.Observation
	for _, timer := range w.Timers {
		delay := roundDelay(timer)
		if o.Kind == client.OpSleep {
			delay -= o.Duration
		}
		if delay > 0 {
			o.TimerDelays = append(o.TimerDelays, delay)
		}
	}
	slices.Sort(o.TimerDelays)
	// One report can stand for several operations, and its timers are new only for the first.
	o.TimerDelays, o.HasOnlyNewTimers, w.HasOnlyNewTimers = slices.Compact(o.TimerDelays), w.HasOnlyNewTimers, false
}
