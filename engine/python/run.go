package python

import (
	"cmp"
	"errors"
	"fmt"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/session"
)

// maxLoopTestFuel bounds what a Learner runs for one step of a search, which may be a thousand iterations of a loop.
const maxLoopTestFuel = 20 * MaxFuel

// runner is a Program as its Learners use it.
type runner Program

func (p *runner) Start(environment client.Environment, _ bool) client.Run {
	return &run{program: (*Program)(p), environment: environment, session: session.Session{Label: environment.Label, Ports: p.ports}}
}

// run is a path through the interpreter's states, so it holds nothing that needs closing.
type run struct {
	program     *Program
	environment client.Environment
	session     session.Session
	// state and report are nil before the first Resume.
	state   *state
	report  *report
	printed *client.PrintedLine
}

type response struct {
	session.Response
	IsIdle bool `json:"idle,omitempty"`
}

// programError ends the client, as an exception would.
type programError struct{ error }

func (*run) Close() {}

func (r *run) Resume(in *client.Input, out *client.Observation) error {
	if r.program.unchargedFuel > maxLoopTestFuel {
		return message.New("python.loopTooCostly", "client", r.environment.Label)
	}
	r.session.Begin(in)
	err := r.runToOperation(in.Now)
	*out = r.session.Observation
	if raised, ok := errors.AsType[programError](err); ok {
		line := cmp.Or(r.report.Line, r.program.firstLine)
		out.Op, out.Line, out.Text = client.Op{Kind: client.OpRaise}, line, message.Format("client.errorAtLine", "line", line, "error", raised)
		err = nil
	}
	out.Printed = r.printed
	return err
}

func (r *run) runToOperation(now int64) error {
	for fuel := int64(0); ; fuel += r.report.fuel {
		if r.state == nil {
			r.state = r.program.compiled.createChild(r.buildIdentity(now))
		} else if r.session.PrepareResponse() && r.report.Wait != session.WaitExit {
			r.state = r.state.createChild(response{r.session.TakeResponse(), r.session.IsIdle()})
		} else {
			break
		}
		if fuel > MaxFuel {
			return programError{message.New("python.outOfFuel", "count", MaxFuel)}
		}
		if err := r.takeReport(); err != nil {
			return err
		}
	}
	hasEnded, err := r.session.SelectOperation(r.report.Wait == session.WaitExit)
	if hasEnded {
		err = r.setResult()
	}
	if err != nil {
		return programError{err}
	}
	return nil
}

func (r *run) buildIdentity(now int64) map[string]any {
	const firstUnusedPID = 1 << 22
	e := r.environment
	settings := map[string]any{"me": e.Label, "copy": e.CopyNumber, "seed": fmt.Sprint(e.Seed), "pid": firstUnusedPID + e.Seed%firstUnusedPID, "recordsDetail": e.RecordsDetail}
	return map[string]any{"now": now, "settings": settings}
}

func (r *run) takeReport() (err error) {
	if r.report, err = r.program.getReport(r.state); err != nil {
		return err
	}
	r.program.HasReadIdentity = r.program.HasReadIdentity || r.report.ReadIdentity
	for _, line := range r.report.Printed {
		r.printed = r.printed.Append(line)
	}
	if err := r.session.HandleReport(r.report.Report); err != nil {
		return programError{err}
	}
	if r.report.Wait == session.WaitThread {
		return programError{errors.New(r.report.describeError())}
	}
	return nil
}

func (r *run) setResult() error {
	if r.report.Result == nil {
		return errors.New(r.report.describeError())
	}
	result, err := client.NewResult(r.report.Result.toLua())
	if err == nil {
		r.session.Observation.SetResult(result)
	}
	return err
}

func truncateText(text string) string {
	const maxLength = 1000
	return resp.Truncate(text, maxLength)
}
