package sim

import (
	"slices"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/server"
)

// A client may arrive at any time, and a command takes a little time; neither costs a fault. A long pause in the middle of a
// program costs a stall. So the clock moves freely past unstarted clients, up to the next expiry past clients that have just
// woken, and by 1 ms past any client where that millisecond matters: at a server's deadline, and at midnight.

const dayMilliseconds = 24 * 60 * 60 * 1000

// MinDelay is the smaller of two delays, where 0 means none.
func MinDelay(a, b int64) int64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// readsClock counts statistics too, since they include the uptime and idle times.
func (m *Model) readsClock() bool { return m.Dependencies&(server.Clock|server.Statistics) != 0 }

func (s *State) getMidnightDelay() int64 { return dayMilliseconds - s.now%dayMilliseconds }

func (v *SchedulerView) nextServerDeadline() int64 { return MinDelay(v.ExpiryDelay, v.TimeoutDelay) }

// NextDeadline is how far a tick would move the clock, or 0 when there is no deadline.
func (v *SchedulerView) NextDeadline() int64 {
	next := v.nextServerDeadline()
	for i := range v.Clients {
		next = MinDelay(next, v.Clients[i].WakeDelay)
	}
	return next
}

// NextDeadline is the time to the first end of a sleep, timeout or expiry.
func (s *State) NextDeadline() (milliseconds int64, exists bool) {
	next := s.SchedulerView().NextDeadline()
	return next, next != 0
}

// NextTimerDelay is the time until a timer of a stalled client is due, or 0.
func (v *SchedulerView) NextTimerDelay() (next int64) {
	for i := range v.Clients {
		next = MinDelay(next, v.Clients[i].TimerDelay)
	}
	return next
}

// ClockMove is how far an action moves the clock.
func (v *SchedulerView) ClockMove(a *Action) int64 {
	if a.Kind == Tick {
		return v.NextDeadline()
	}
	return a.Count
}

func checkTick(v *SchedulerView, a *Action) string {
	next := v.NextDeadline()
	if next == 0 {
		return "sim.noDeadline"
	}
	return v.checkClockMove(a, next, v.ExpiryDelay == next)
}

func checkAdvance(v *SchedulerView, a *Action) string {
	if a.Count > client.MaxWait {
		return "sim.waitOutOfRange"
	}
	if next := v.NextDeadline(); next != 0 && a.Count >= next {
		return "sim.advancePastDeadline"
	}
	return v.checkClockMove(a, a.Count, true)
}

// checkClockMove finds a client that holds the clock. needsLateArrival says that only unstarted clients may be passed.
func (v *SchedulerView) checkClockMove(a *Action, milliseconds int64, needsLateArrival bool) (reasonID string) {
	crossesBoundary := milliseconds == 1 && (v.nextServerDeadline() == 1 || v.MidnightDelay == 1)
	for i := range v.Clients {
		switch c := &v.Clients[i]; {
		case c.Status == Stalled && milliseconds > c.StallAllowance:
			reasonID = "sim.stallTooLong"
		case crossesBoundary:
		case c.InFlight && needsLateArrival:
			reasonID = "sim.requestHoldsClock"
		case !c.isRunnable():
		case !c.Idle:
			reasonID = "sim.clientHoldsClock"
		case needsLateArrival && !c.Unstarted:
			reasonID = "sim.clientMayNotBeLate"
		case needsLateArrival && milliseconds > v.StartAllowance:
			reasonID = "sim.pastStartWindow"
		}
		if reasonID != "" {
			a.Client = i
			break
		}
	}
	return reasonID
}

// appendAdvances lists the moves that end at a boundary: just before a server's deadline or midnight, at a stalled client's timer,
// or as late as start_window or max_stall allows.
func (v *SchedulerView) appendAdvances(durations []int64) []int64 {
	if v.MidnightDelay == 1 {
		return append(durations, 1)
	}
	if delay := v.NextTimerDelay(); delay != 0 {
		durations = append(durations, delay)
	} else if v.MidnightDelay == 0 && v.nextServerDeadline() == 0 {
		return durations
	}
	// One midnight ends every second, minute, hour and day, so more are needed only to make each stall long.
	needsMidnight, hasLateClient, allowance := !v.ReachedMidnight, false, lab.Unlimited
	for i := range v.Clients {
		if c := &v.Clients[i]; c.Status == Stalled {
			needsMidnight, hasLateClient, allowance = needsMidnight || !c.StalledOverMidnight, true, min(allowance, c.StallAllowance)
		} else if c.Unstarted && c.isRunnable() {
			hasLateClient, allowance = true, min(allowance, v.StartAllowance)
		}
	}
	candidates := [...]int64{v.nextServerDeadline() - 1, allowance, 0}
	if needsMidnight {
		candidates[2] = v.MidnightDelay - 1
	}
	for _, milliseconds := range candidates {
		if hasLateClient && milliseconds > 0 && milliseconds <= client.MaxWait && !slices.Contains(durations, milliseconds) {
			durations = append(durations, milliseconds)
		}
	}
	return durations
}

func (s *State) tick(*Action) {
	view := s.SchedulerView()
	next := view.NextDeadline()
	s.moveClock(next, view.ExpiryDelay == next)
}

func (s *State) advance(a *Action) {
	if s.model.readsClock() && s.getMidnightDelay() == a.Count+1 {
		s.reachedMidnight = true
		for i := range s.programs {
			s.programs[i].stalledOverMidnight = s.programs[i].status == Stalled
		}
	}
	s.moveClock(a.Count, true)
}

// moveClock lets everything that is due at the new time happen.
func (s *State) moveClock(milliseconds int64, isLateArrival bool) {
	s.now += milliseconds
	s.ageDisks(milliseconds)
	for _, srv := range s.servers {
		srv.Advance(s.now)
	}
	for i := range s.programs {
		s.passTime(i, milliseconds, isLateArrival)
	}
	s.dispatchDeliveries(true)
}

// passTime is what a move of the clock does to one program.
func (s *State) passTime(index int, milliseconds int64, isLateArrival bool) {
	p := &s.programs[index]
	p.advanceTimers(milliseconds)
	switch {
	case p.status == Stalled && s.model.Lab.Settings.MaxStall != lab.Unlimited:
		p.stallDuration += milliseconds
	case p.wakeTime != 0 && p.wakeTime <= s.now:
		s.endSleep(index)
	case p.status == Ready && !p.idle && !s.conn(index, p.state.Endpoint).awaitsReply:
		s.recordEvent(Event{Client: index, Kind: Delayed})
	case p.unstarted && (p.status == Ready || p.status == Overdue):
		p.arrivesLate = p.arrivesLate || isLateArrival
		if p.restartsOnArrival && milliseconds > 1 {
			s.startClient(index)
		}
	}
}

// endSleep wakes a program. One whose next operation is a command can be late by sending that late; any other is offered
// the choice of oversleeping.
func (s *State) endSleep(index int) {
	p := &s.programs[index]
	p.idle, p.timerElapsed = true, 0
	if p.status == Sleeping {
		next := s.model.Cache.NextState(p.state, &client.Input{Now: s.now})
		if (next.Kind != client.OpCommand || next.ReadClock) && s.chooser.choose(OversleepChoice, index, 2) == 1 {
			p.status, p.wakeTime = Overdue, 0
			s.recordEvent(Event{Client: index, Kind: Oversleeps})
			return
		}
	}
	s.recordEvent(Event{Client: index, Kind: Woke})
	s.resumeClient(index, &client.Input{})
}
