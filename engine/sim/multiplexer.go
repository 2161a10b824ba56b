package sim

import (
	"slices"

	"txlab/engine/client"
	"txlab/engine/server"
)

// A client.Multiplexer, such as a process with an event loop, can wait on several connections at once. What arrives on them
// goes to their inboxes, from which an Interruptible operation takes it.

// findMultiplexer is the program that has the connection, if that is a Multiplexer.
func (s *State) findMultiplexer(connection int) (index int, found bool) {
	for i := range s.model.Clients {
		if c := &s.model.Clients[i]; c.connectionCount > 1 && c.connection <= connection && connection < c.connection+c.connectionCount {
			return i, true
		}
	}
	return 0, false
}

// deliverToMultiplexer reports whether the delivery was one that only a Multiplexer gets in this way.
func (s *State) deliverToMultiplexer(connection int, c *clientConn, delivery server.Delivery, in client.Input, timedOut bool) bool {
	index, isMultiplexer := s.findMultiplexer(connection)
	if !isMultiplexer {
		return false
	}
	event := Event{Client: index, Kind: Message, Value: delivery.Value, Protocol: delivery.Protocol}
	switch {
	case delivery.Kind == server.Message || delivery.Kind == server.ExtraReply:
		in.Kind = client.Pushed
	case delivery.Kind == server.DeferredReply && s.programs[index].status != Blocked:
		in.Kind, event.Kind, c.awaitsReply = client.DeferredReply, Served, false
		s.noteServed(index, timedOut && s.programs[index].status == Listening)
	default:
		return false
	}
	c.inbox = append(slices.Clip(c.inbox), in)
	s.recordEvent(event)
	s.interruptClient(index)
	return true
}

// interruptClient lets a program take what is in its inboxes, if it can now.
func (s *State) interruptClient(index int) {
	if p := &s.programs[index]; p.state.Interruptible && (p.status == Ready || p.status == Listening) {
		s.setClientState(index, p.state)
	}
}

// catchUpClient ends a stall: the timers that it has outlasted fire, and the program takes what has arrived meanwhile.
func (s *State) catchUpClient(index int) {
	if p := &s.programs[index]; len(p.state.TimerDelays) > 0 && p.state.TimerDelays[0] <= p.timerElapsed {
		s.recordEvent(Event{Client: index, Kind: Woke})
		s.resumeClient(index, &client.Input{Kind: client.TimersDue})
	} else {
		s.interruptClient(index)
	}
}

// advanceTimers counts the time of a stall or a wait against an event loop's timers. Time past the last one changes nothing.
func (p *program) advanceTimers(milliseconds int64) {
	if delays := p.state.TimerDelays; len(delays) > 0 && (p.status == Stalled || p.status == Listening) {
		p.timerElapsed = min(p.timerElapsed+milliseconds, delays[len(delays)-1])
	}
}

// getTimerDelay is how much longer a stall must last to make another timer due, or 0.
func (p *program) getTimerDelay() int64 {
	if p.status == Stalled {
		if index, _ := slices.BinarySearch(p.state.TimerDelays, p.timerElapsed+1); index < len(p.state.TimerDelays) {
			return p.state.TimerDelays[index] - p.timerElapsed
		}
	}
	return 0
}

// takeInput finds what a program's operation gets at once, if anything.
func (s *State) takeInput(index int, op *client.Op) (in client.Input, found bool) {
	if !op.Interruptible {
		return s.conn(index, op.Endpoint).takeMessage()
	}
	for endpoint := range s.listEndpoints(index) {
		if in, found = s.conn(index, endpoint).takeMessage(); found {
			if in.Source = endpoint; in.ConnectionLost {
				in.Kind = client.Pushed
			}
			break
		}
	}
	return in, found
}
