//go:build unix

package process

import (
	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/session"
)

// run is one execution of a program.
type run struct {
	*child
	program     *program
	environment client.Environment
	isFresh     bool
	now         int64

	session session.Session
	sockets []*socket
	// usesSockets says that some connection did not go through a preload.
	usesSockets bool

	response response
	// hasSentSettings says that the process was a spare, whose first report has its response already.
	hasSentSettings bool
	// isDirect says that the command itself is the one process with a preload.
	isDirect                 bool
	startCount, reportingPID int
	exitCode                 *int
}

func newRun(p *program, environment client.Environment, fresh bool) *run {
	return &run{child: &child{}, program: p, environment: environment, isFresh: fresh, session: session.Session{Label: environment.Label, IsLive: p.isLive}}
}

func (r *run) Close() {
	r.session.Close()
	r.kill()
}

func (r *run) Resume(in *client.Input, out *client.Observation) (err error) {
	isFirstStep, hasEnded := !r.session.HasOperation, false
	r.now = in.Now
	if r.session.Begin(in); isFirstStep {
		if err := r.launch(); err != nil {
			return UsageError{message.New("process.cannotStart", "client", r.program.Name, "cause", err)}
		}
		r.session.Ports = r.ports
	}
	if err = r.waitForOperation(); err == nil {
		hasEnded, err = r.session.SelectOperation(r.exitCode != nil)
	}
	if hasEnded {
		err = r.finish()
	}
	if p := r.program; err == nil && !p.canStartAhead && p.hasConnected && r.isDirect && !r.usesSockets {
		p.canStartAhead = true
		r.startSpare()
	}
	*out = r.session.Observation
	out.IsBlackBox = r.usesSockets
	out.UsedGenerator = out.UsedGenerator || r.usesSockets || !r.isDirect && isFirstStep
	return err
}
