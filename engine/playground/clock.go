package playground

import (
	"cmp"
	"time"

	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

// The update intervals of a running clock: with a deadline to count down to, and without.
const countdownInterval, idleInterval = 100 * time.Millisecond, time.Second

// clock makes simulated time follow real time while consoles are in use. Elapsed time is recorded as an action
// only before a command, or at a deadline.
type clock struct {
	paused bool
	// started is set if RunClock started the clock before any command was typed.
	started bool
	// syncedAt is the real time that corresponds to the simulated time. It is zero while the clock is stopped.
	syncedAt time.Time
}

// usesRealTime reports whether no program is left to move the clock by ticks, and there is a console.
func (p *Playground) usesRealTime() bool {
	return p.run.State().HaveClientsEnded() && len(p.consoles) > 0
}

// isClockPaused is also true while there are steps to redo, which the passing of time would discard.
func (p *Playground) isClockPaused() bool {
	return p.clock.paused || !p.isAtEnd() || p.run.CheckLimits() != nil
}

func (p *Playground) isClockRunning() bool {
	if p.isClockPaused() || p.replay != nil || !p.usesRealTime() {
		return false
	}
	return p.clock.started || p.run.Len() > 0 && p.run.Step(p.run.Len()-1).Kind.IsConsoleAction()
}

// getUnrecordedMs is how far real time is ahead of simulated time.
func (p *Playground) getUnrecordedMs() int64 {
	if !p.isClockRunning() {
		p.clock.syncedAt = time.Time{}
		return 0
	}
	if p.clock.syncedAt.IsZero() {
		p.clock.syncedAt = p.now()
	}
	return max(p.now().Sub(p.clock.syncedAt).Milliseconds(), 0)
}

// getDisplayTime stays below a deadline that has not been processed.
func (p *Playground) getDisplayTime() int64 {
	unrecordedMs := p.getUnrecordedMs()
	if remainingMs, exists := p.run.State().NextDeadline(); exists {
		unrecordedMs = min(unrecordedMs, remainingMs-1)
	}
	return p.run.State().Now() + unrecordedMs
}

// recordTime advances simulated time to real time. It is deferred while a script runs, as expiry is in Redis.
func (p *Playground) recordTime() {
	if ms := p.getUnrecordedMs(); ms > 0 && !p.isScriptRunning() && p.run.Do(sim.Action{Kind: sim.ConsoleWait, Count: ms}) == nil {
		p.clock.syncedAt = p.clock.syncedAt.Add(time.Duration(ms) * time.Millisecond)
	}
}

func (p *Playground) processDeadlines() {
	if remainingMs, exists := p.run.State().NextDeadline(); exists && p.getUnrecordedMs() >= remainingMs {
		p.recordTime()
	}
}

func (p *Playground) getClockDelay() time.Duration {
	if p.isScriptRunning() {
		return scriptPollInterval
	}
	if !p.isClockRunning() {
		return noDeadline
	}
	remainingMs, exists := p.run.State().NextDeadline()
	if !exists {
		return idleInterval
	}
	return time.Duration(max(min(remainingMs-p.getUnrecordedMs(), countdownInterval.Milliseconds()), sliceDuration.Milliseconds())) * time.Millisecond
}

// RunClock implements protocol.Calls. Time is an action, so starting the clock before the end of the timeline branches.
func (p *Playground) RunClock(toggle protocol.Toggle) (protocol.None, error) {
	if toggle.On && p.usesRealTime() {
		if err := cmp.Or(p.awaitReplay(), p.run.CheckLimits()); err != nil {
			return protocol.None{}, err
		}
		p.run.Truncate()
	}
	p.recordTime()
	p.clock.paused, p.clock.started = !toggle.On, toggle.On
	return protocol.None{}, nil
}

// AdvanceClock implements protocol.Calls.
func (p *Playground) AdvanceClock(duration protocol.Duration) (protocol.None, error) {
	if err := p.awaitReplay(); err != nil {
		return protocol.None{}, err
	}
	wait := sim.Action{Kind: sim.ConsoleWait, Count: duration.Ms}
	if err := p.run.State().ValidateAction(wait); err != nil {
		return protocol.None{}, err
	}
	if _, _, running := p.run.State().RunningScript(); running {
		return protocol.None{}, message.New("playground.clockBlockedByScript")
	}
	p.recordTime()
	p.run.Truncate()
	return protocol.None{}, p.run.Do(wait)
}
