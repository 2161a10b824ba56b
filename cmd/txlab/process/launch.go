//go:build unix

package process

import (
	"cmp"
	"fmt"
	"slices"

	"txlab/engine/sim"
)

// templateKey has a zero now, unless the program read the clock as it started up.
type templateKey struct {
	label string
	now   int64
}

func (r *run) launch() error {
	p, label := r.program, r.environment.Label
	if template := cmp.Or(p.templates[templateKey{label, 0}], p.templates[templateKey{label, r.now}]); template != nil && !r.isFresh {
		return r.forkFrom(template)
	}
	if spare := p.spares[label]; spare != nil && r.now == spare.now {
		r.child, r.hasSentSettings = spare.child, true
		delete(p.spares, label)
	} else if err := r.startProcess(); err != nil {
		return err
	}
	if p.canStartAhead && len(p.templates) == 0 {
		r.startSpare()
	}
	return nil
}

// startSpare lets the next process start up on another core. With its settings already sent, it runs until its first wait.
func (r *run) startSpare() {
	p, label := r.program, r.environment.Label
	if p.isLive || r.now != sim.Epoch || p.spares[label] != nil {
		return
	}
	spare := newRun(p, r.environment, true)
	if spare.now = r.now; spare.startProcess() != nil {
		spare.Close() // the run that needs a process reports the error
		return
	}
	spare.sendSettings()
	p.spares[label] = spare
}

func (r *run) startProcess() error {
	p := r.program
	if err := r.createPipes(p.directory); err != nil {
		return err
	}
	for range p.ServerCount + p.ReplicaCount {
		if err := r.listen(); err != nil {
			return err
		}
	}
	return r.start(p.Command, p.buildVariables(r.environment, r.directory, r.ports))
}

func (r *run) handleStart(report *report) {
	// A wrapper script could pass on TXLAB_COPY where no preload sees it.
	command := r.program.Command
	isScript := slices.Equal(report.Argv[1:], command) || slices.Equal(report.Argv[1:], command[1:])
	r.isDirect, r.session.HasReadyCheck = r.startCount == 0 && report.PID == r.pid && isScript, report.Language == "node"
	if r.hasSentSettings && r.startCount == 0 {
		r.session.Waiting = nil
	} else {
		r.sendSettings()
	}
	r.startCount++
}

func (r *run) sendSettings() {
	const firstUnusedPID = 1 << 22
	r.response.Settings = &settings{
		Seed: fmt.Sprint(r.environment.Seed, "/", r.startCount+1), PID: firstUnusedPID + int(r.environment.Seed%firstUnusedPID),
		Ports: r.ports, RedirectedPort: r.program.RedirectedPort, IsLive: r.program.isLive,
	}
	r.respond()
}

// handleFork keeps the process as a template, and goes on in a fork of it.
func (r *run) handleFork() error {
	if !r.isDirect || r.isFresh || r.session.HasOperation || r.session.ConnCount > 0 {
		r.respond()
		return nil
	}
	template, key := *r, templateKey{label: r.environment.Label}
	if r.session.Observation.ReadClock {
		key.now = r.now
	}
	r.program.templates[key], r.child = &template, &child{}
	return r.forkFrom(&template)
}

func (r *run) forkFrom(template *run) error {
	if err := r.createPipes(r.program.directory); err != nil {
		return err
	}
	template.stdout.read()
	template.stderr.read()
	r.stdout.input, r.stderr.input = slices.Clone(template.stdout.input), slices.Clone(template.stderr.input)
	r.listeners, r.ports, r.pid, r.session.Observation = template.listeners, template.ports, template.pid, template.session.Observation
	r.isDirect, r.startCount, r.session.Waiting = true, template.startCount, nil
	template.response.Fork, template.now = r.directory, r.now
	template.respond()
	return nil
}
