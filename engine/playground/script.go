package playground

import (
	"time"

	"txlab/engine/message"
	"txlab/engine/server"
	"txlab/engine/sim"
)

const (
	// scriptPollInterval is how long a script that is ahead of real time stays suspended.
	scriptPollInterval = 50 * time.Millisecond
	// busyMarginMs exceeds the script time of one slice, so that no slice passes busy-reply-threshold early.
	busyMarginMs = 50
)

// scriptTimer relates a script's time, which counts instructions, to real time.
type scriptTimer struct {
	firstAction *sim.Step
	startedAt   time.Time
}

// isScriptRunning reports whether a console's script needs slices. Before the end of the timeline its slices are only replayed.
func (p *Playground) isScriptRunning() bool {
	_, _, running := p.run.State().RunningScript()
	return running && p.isAtEnd()
}

func (p *Playground) getScriptStatus() server.ScriptStatus {
	index, _, _ := p.run.State().RunningScript()
	return p.run.State().Server(index).ScriptStatus()
}

// getScriptRealMs is the real time for which the running script has blocked its server.
func (p *Playground) getScriptRealMs() int64 {
	p.updateIndex()
	if first := p.index.actions[p.index.findScriptAt(p.run.Position()).start]; first != p.scriptTimer.firstAction {
		p.scriptTimer = scriptTimer{first, p.now().Add(-time.Duration(p.getScriptStatus().ElapsedMs) * time.Millisecond)}
	}
	return p.now().Sub(p.scriptTimer.startedAt).Milliseconds()
}

// isScriptDue lets a script run ahead of real time only while nothing can observe that: it has not read its clock,
// and other clients do not yet get BUSY.
func (p *Playground) isScriptDue() bool {
	if !p.isScriptRunning() {
		return false
	}
	status := p.getScriptStatus()
	belowThreshold := status.BusyThresholdMs == 0 || status.ElapsedMs+busyMarginMs < status.BusyThresholdMs
	return status.ElapsedMs <= p.getScriptRealMs() || belowThreshold && !status.ReadsClock
}

func (p *Playground) runScript() (ended bool) {
	if !p.isScriptDue() {
		return false
	}
	index, _, _ := p.run.State().RunningScript()
	if err := p.run.Do(sim.Action{Kind: sim.RunScriptSlice, Server: index, Count: 1}); err != nil {
		p.run.Undo()
		p.notice = message.Format("playground.scriptUndone", "cause", err)
	}
	return !p.isScriptRunning()
}

func (p *Playground) isRunningScript(c *console) bool {
	_, client, running := p.run.State().RunningScript()
	return running && client == p.getLane(c)
}

// newScriptRunningError advises a kill command only if the server would accept it.
func (p *Playground) newScriptRunningError() error {
	if command := p.getScriptStatus().KillCommand; command != "" {
		return message.New("playground.scriptRunning", "command", command)
	}
	return message.New("playground.unkillableScriptRunning")
}
