package playground

import (
	"slices"
	"time"

	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

const (
	// maxStepInterval is the longest time between two steps of a playback.
	maxStepInterval = time.Minute
	// maxRerunSlices is how many slices of a script are replayed to reach a step that was taken during it.
	// A longer script is skipped as a whole.
	maxRerunSlices = 200
)

// playback is the state of a run that advances automatically.
type playback struct {
	interval   time.Duration
	nextStepAt time.Time
}

// replaceRun replaces the current run.
func (p *Playground) replaceRun(run *history.Run) {
	if p.run != nil {
		p.run.Close()
	}
	p.run, p.index, p.replay = run, newRunIndex(run), nil
	p.scheduler = history.NewScheduler(uint64(p.input.seed), p.trialNumber, true)
	p.clock = clock{paused: p.clock.paused}
	p.journal.unchangedCount = 0
	p.viewCache.pages = nil
	p.stopStepping()
	for _, c := range p.consoles {
		*c = console{Console: protocol.Console{Label: c.Label, Server: c.Server}}
	}
	p.updateIndex()
}

// updateIndex must follow any change to the run's actions.
func (p *Playground) updateIndex() {
	found := len(p.index.actions)
	unchangedCount := p.index.syncWithRun(p.run)
	p.journal.unchangedCount = min(p.journal.unchangedCount, unchangedCount)
	if p.replay != nil {
		return
	}
	for _, c := range p.consoles {
		if p.getLane(c) >= len(p.index.lanes) {
			c.Number = 0
		}
		if unchangedCount < found {
			c.truncateAfter(unchangedCount + 1)
		}
	}
}

// stopStepping stops the playback and discards the consoles' pending commands.
func (p *Playground) stopStepping() {
	p.playback = nil
	for _, c := range p.consoles {
		c.pendingCommands = nil
	}
}

// prepareNavigation stops all automatic stepping, before the user changes the position.
func (p *Playground) prepareNavigation() error {
	if err := p.awaitReplay(); err != nil {
		return err
	}
	p.stopStepping()
	p.updateIndex()
	return nil
}

func (p *Playground) isAtEnd() bool { return p.run.Position() == p.run.Len() }

// getStepPosition is the number of steps taken.
func (p *Playground) getStepPosition() int { return p.index.countStepsBefore(p.run.Position()) }

// seekToStep sets the position after a step and its unnumbered actions.
func (p *Playground) seekToStep(step int) {
	step = max(0, min(step, len(p.index.steps)))
	_, target := p.index.getActionRange(step)
	if script := p.index.findScriptAt(target); script != nil && target != p.run.Position() && p.isTooLongToRerun(script, target) {
		if target < p.run.Position() || script.end == openEnd {
			p.seekToStep(p.index.getStepNumber(script.start) - 1)
		} else {
			p.seekToStep(p.index.getStepNumber(script.end))
		}
		return
	}
	p.run.Seek(target)
}

func (p *Playground) isTooLongToRerun(script *scriptRange, position int) bool {
	var sliceCount int64
	for _, a := range p.index.actions[script.start:position] {
		if a.Kind == sim.RunScriptSlice {
			sliceCount += a.Count
		}
	}
	return sliceCount > maxRerunSlices
}

// Seek implements protocol.Calls.
func (p *Playground) Seek(to protocol.StepRef) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	if p.isScriptRunning() && to.Step < p.getStepPosition() {
		return protocol.None{}, p.newScriptRunningError()
	}
	p.seekToStep(to.Step)
	return protocol.None{}, nil
}

// Back implements protocol.Calls.
func (p *Playground) Back(protocol.None) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	if p.isScriptRunning() {
		p.run.Undo()
	} else {
		p.seekToStep(p.getStepPosition() - 1)
	}
	return protocol.None{}, nil
}

// Step implements protocol.Calls.
func (p *Playground) Step(protocol.None) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	if !p.canStep() {
		return protocol.None{}, message.New("playground.noEnabledStep")
	}
	p.advanceSteps(1)
	return protocol.None{}, nil
}

func (p *Playground) canStep() bool {
	if !p.isAtEnd() {
		return true
	}
	isScheduled := func(action sim.Action) bool { return !action.Kind.IsFault() && !action.Kind.IsManual() }
	hasAction := slices.ContainsFunc(p.run.State().AppendEnabledActions(nil), isScheduled)
	return hasAction && !p.run.IsStuck() && p.run.CheckLimits() == nil
}

// advanceSteps takes recorded steps while there are any, and then random ones.
func (p *Playground) advanceSteps(steps int) (ended bool) {
	if !p.isAtEnd() {
		p.updateIndex()
		p.seekToStep(p.getStepPosition() + steps)
		return !p.canStep()
	}
	return p.run.RunRandom(p.scheduler, steps)
}

// ApplyAction implements protocol.Calls.
func (p *Playground) ApplyAction(request protocol.Text) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	action, err := p.run.Model().ParseAction(request.Text)
	if err == nil {
		err = p.run.State().ValidateAction(action)
	}
	if err == nil && action.Kind.IsConsoleAction() {
		err = message.New("playground.consoleActionRejected")
	}
	if err == nil {
		// The consoles' clock runs on through an action on a node.
		if p.isClockRunning() {
			p.recordTime()
			p.clock.started = true
		}
		err = p.applyAction(action)
	}
	return protocol.None{}, err
}

func (p *Playground) applyAction(action sim.Action) error {
	err := p.run.Do(action)
	if err == nil {
		p.updateIndex()
		p.seekToStep(p.getStepPosition())
	}
	return err
}

// Reset implements protocol.Calls.
func (p *Playground) Reset(protocol.None) (protocol.None, error) {
	if p.run.Len() > 0 {
		p.trialNumber++
	}
	p.replaceRun(history.NewRun(p.run.Model()))
	return protocol.None{}, nil
}

// Play implements protocol.Calls. After the end it starts another race.
func (p *Playground) Play(request protocol.PlayRequest) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	if p.isAtEnd() {
		if err := p.requirePrograms(); err != nil {
			return protocol.None{}, err
		}
		if !p.canStep() && !p.isScriptRunning() {
			p.trialNumber++
			p.replaceRun(history.NewRun(p.run.Model()))
		}
	}
	p.playback = &playback{nextStepAt: p.now()}
	if request.StepsPerSecond > 0 {
		p.playback.interval = time.Duration(min(float64(time.Second)/request.StepsPerSecond, float64(maxStepInterval)))
	}
	return protocol.None{}, nil
}

func (p *Playground) requirePrograms() error {
	if len(p.problems) > 0 {
		return message.New("playground.labHasError", "cause", p.problems[0])
	}
	if len(p.run.Model().Clients) == 0 {
		return message.New("playground.noPrograms")
	}
	return nil
}

// Pause implements protocol.Calls.
func (p *Playground) Pause(protocol.None) (protocol.None, error) {
	p.playback = nil
	return protocol.None{}, nil
}

func (p *Playground) advancePlayback() (stepped bool) {
	var ended bool
	interval := p.playback.interval
	switch {
	case interval > 0:
		delay := p.now().Sub(p.playback.nextStepAt)
		if delay < 0 {
			return false
		}
		p.playback.nextStepAt = p.now().Add(interval - delay%interval)
		// Timers are coarse, so a fast playback takes several steps at once. Time in a hidden tab is not caught up.
		ended = p.advanceSteps(1 + int(min(delay, progressInterval)/interval))
	case p.isAtEnd():
		ended = p.run.RunSlice(p.scheduler)
	default:
		ended = p.advanceSteps(p.run.Len())
	}
	if ended {
		p.playback = nil
	}
	return ended || interval > 0
}

// LoadSchedule implements protocol.Calls.
func (p *Playground) LoadSchedule(request protocol.ScheduleRequest) (protocol.None, error) {
	if err := p.requirePrograms(); err != nil {
		return protocol.None{}, err
	}
	actions, err := p.run.Model().ParseSchedule(request.Schedule)
	if err == nil {
		err = p.loadActions(actions)
	}
	if err == nil && request.AtStart {
		p.seekToStep(0)
	}
	return protocol.None{}, err
}

func (p *Playground) loadActions(actions []sim.Action) error {
	run := history.NewRun(p.run.Model())
	for i, action := range actions {
		if action.Kind.IsConsoleAction() {
			return message.New("playground.consoleActionInSchedule", "number", i+1)
		}
	}
	if err := run.Play(actions); err != nil {
		return err
	}
	p.replaceRun(run)
	return nil
}
