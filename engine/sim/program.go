package sim

import (
	"txlab/engine/client"
	"txlab/engine/server"
)

// program is the state of a client that the lab defines.
type program struct {
	state  *client.State
	status Status
	// These are as in ClientStatus.
	idle, unstarted, canRedraw, stalledOverMidnight bool
	// restartsOnArrival says that it read the clock at its start, and has neither slept nor taken a step.
	restartsOnArrival bool
	// hasWritten says that one of its commands changed the data. It is kept only for the Serializable check.
	hasWritten bool
	// arrivesLate says that the clock has moved, while it was unstarted, in a way that start_window limits. It is only for the trace.
	arrivesLate bool
	// uniqueDrawCount counts its draws from ranges so large that no two draws may be equal.
	uniqueDrawCount int32
	// cutLinks has a bit for each node that it cannot reach.
	cutLinks uint32
	// wakeTime is when its sleep or its r:receive ends, or 0.
	wakeTime int64
	// stallDuration is how long its current stall has lasted. It is kept only under max_stall.
	stallDuration int64
	// timerElapsed is how much of its operation's TimerDelays has passed.
	timerElapsed int64
	// inFlight is replaced, never changed, so clones share it.
	inFlight []inFlightRequest
	traffic  Traffic
	rules    ruleState
}

// Status is what a program is doing.
func (s *State) Status(index int) Status { return s.programs[index].status }

// ClientState is a program's position, pending operation and result.
func (s *State) ClientState(index int) *client.State { return s.programs[index].state }

// IsAborted reports whether a program returned false and wrote nothing, in a lab that asks for Serializable.
func (s *State) IsAborted(index int) bool {
	p := &s.programs[index]
	return p.status == Done && !p.hasWritten && p.state.Result.String() == "false"
}

// IsUnstarted reports whether a program has yet to take its first step.
func (s *State) IsUnstarted(index int) bool { return s.programs[index].unstarted }

// Traffic is what a program has sent so far.
func (s *State) Traffic(index int) Traffic { return s.programs[index].traffic }

func (s *State) stall(a *Action) { s.programs[a.Client].status = Stalled }

func (s *State) resume(a *Action) {
	p := &s.programs[a.Client]
	if p.status, p.stallDuration, p.stalledOverMidnight = Ready, 0, false; p.state.Kind == client.OpSleep {
		p.status = Overdue
	} else {
		s.catchUpClient(a.Client)
	}
}

func (s *State) crash(a *Action) { s.endClient(a.Client, Crashed) }

func (s *State) wake(a *Action) { s.resumeClient(a.Client, &client.Input{}) }

func (s *State) redraw(a *Action) {
	p := &s.programs[a.Client]
	p.idle, p.unstarted, p.uniqueDrawCount = true, true, 0
	// A search gives each client its numbers once. A person may try again.
	p.canRedraw = p.status != Choosing
	s.startClient(a.Client)
}

// CommitDraws makes the random numbers that the clients drew at their start final.
func (s *State) CommitDraws() {
	for i := range s.programs {
		s.programs[i].canRedraw = false
	}
}

func (s *State) markStarted(index int) {
	p := &s.programs[index]
	if p.arrivesLate {
		s.recordEvent(Event{Client: index, Kind: ArrivedLate, Until: s.Now()})
	}
	p.idle, p.unstarted, p.restartsOnArrival, p.arrivesLate = false, false, false, false
}

// startClient runs a program from its start to its first operation.
func (s *State) startClient(index int) {
	state, readClock := s.resolveDraws(index, s.model.Cache.StartState(index, s.now))
	if readClock {
		s.model.Dependencies |= server.Clock
	}
	s.programs[index].restartsOnArrival = readClock && state.Kind == client.OpCommand
	s.setClientState(index, state)
}

// resumeClient supplies the result of a program's operation, and runs it to its next one.
func (s *State) resumeClient(index int, in *client.Input) {
	s.setClientState(index, s.stepClient(index, s.programs[index].state, in))
}

func (s *State) stepClient(index int, from *client.State, in *client.Input) *client.State {
	p := &s.programs[index]
	in.Now, in.Elapsed, p.timerElapsed = s.now, p.timerElapsed, 0
	state, readClock := s.resolveDraws(index, s.model.Cache.NextState(from, in))
	if readClock {
		s.model.Meter.Dependencies |= server.Clock
	}
	return state
}

// resolveDraws runs a program past the random numbers that it asks for.
func (s *State) resolveDraws(index int, state *client.State) (_ *client.State, readClock bool) {
	for {
		for _, endpoint := range state.Closed {
			s.closeConn(index, endpoint)
		}
		if readClock = readClock || state.ReadClock; state.Kind != client.OpDraw {
			return state, readClock
		}
		state = s.model.Cache.NextState(state, &client.Input{Now: s.now, Draw: 1 + s.chooser.draw(index, state.DrawCount)})
	}
}

func (s *State) setClientState(index int, state *client.State) {
	for state.Kind == client.OpReceive || state.Interruptible {
		in, found := s.takeInput(index, &state.Op)
		if !found {
			break
		}
		state = s.stepClient(index, state, &in)
	}
	p := &s.programs[index]
	p.state, p.wakeTime = state, 0
	if state.Duration > 0 {
		p.wakeTime = s.now + state.Duration
	}
	switch state.Kind {
	case client.OpCommand:
		p.status = Ready
	case client.OpSleep:
		p.status = Sleeping
		s.recordEvent(Event{Client: index, Kind: Sleeps, Until: p.wakeTime - Epoch})
	case client.OpReceive:
		p.status = Listening
		s.recordEvent(Event{Client: index, Kind: Listens})
	case client.OpReturn:
		s.recordEvent(Event{Client: index, Kind: Returned, Text: state.Text})
		s.endClient(index, Done)
	case client.OpRaise:
		s.recordEvent(Event{Client: index, Kind: Raised, Text: state.Text})
		s.endClient(index, Failed)
	}
}

func (s *State) endClient(index int, status Status) {
	p := &s.programs[index]
	*p = program{
		state: p.state, status: status, canRedraw: p.canRedraw, uniqueDrawCount: p.uniqueDrawCount, inFlight: p.inFlight, traffic: p.traffic,
		hasWritten: p.hasWritten, rules: ruleState{flags: p.rules.flags},
	}
	if s.model.Clients[index].SharesConnection() {
		return
	}
	for endpoint := range s.listEndpoints(index) {
		s.closeConn(index, endpoint)
	}
}
