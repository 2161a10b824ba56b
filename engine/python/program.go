package python

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/session"
)

// fuelPerCostUnit converts to the units of meter.Meter.
const fuelPerCostUnit = 4

// Program is a compiled block.
type Program struct {
	// Learner has what searches have seen of the program. It closes endless loops, which a search must Verify.
	Learner *client.Learner
	// liveLearner follows a run that a person looks at, whose variables and output differ in each iteration of a loop.
	liveLearner *client.Learner
	// HasReadIdentity says that some run has read me or copy, or has made a token.
	HasReadIdentity bool

	source    string
	firstLine int
	ports     []int
	// compiled is the state in which the interpreter waits for the identity of a copy.
	compiled      *state
	reports       map[string]*report
	cachedBytes   int
	unchargedFuel int64
}

// InterpreterError says that a lab could not be compiled for want of an interpreter, and not because of its text.
type InterpreterError struct{ error }

func (e InterpreterError) Unwrap() error { return e.error }

// Compile compiles a block of a lab. Its error is of type lab.Errors or InterpreterError.
func Compile(l *lab.Lab, block *lab.Block) (*Program, error) {
	if block.Connection != "" { // a solution or a submission has taken the block's place
		return nil, lab.Errors{{Line: block.Line, Message: message.Format("lab.pythonSharesConnection")}}
	}
	p := &Program{source: block.Body, firstLine: block.Line, reports: map[string]*report{}}
	hosts, scripts := make([]string, l.Settings.NodeCount()), map[string]string{}
	for i := range hosts {
		hosts[i], p.ports = l.Settings.NodeHost(i), append(p.ports, i+1)
	}
	for _, script := range l.BlocksOfKind(lab.Script) {
		scripts[script.Name] = script.Body
	}
	p.compiled = new(state).createChild(map[string]any{
		"source": block.Body, "line": block.Line, "scripts": scripts, "servers": hosts[:l.Settings.Servers], "replicas": hosts[l.Settings.Servers:],
	})
	first, err := p.getReport(p.compiled)
	if err != nil {
		return nil, InterpreterError{err}
	}
	if first.Wait != session.WaitStart {
		return nil, lab.Errors{{Line: cmp.Or(first.Line, block.Line), Message: first.describeError()}}
	}
	if check, found := l.FindResultsReader(block.Name); found && first.AmbiguousLine != 0 {
		text := message.Format("python.ambiguousTrue", "name", strconv.Quote(block.Name), "check", strconv.Quote(check))
		return nil, lab.Errors{{Line: first.AmbiguousLine, Message: text}}
	}
	p.Learner, p.liveLearner = client.NewLearner((*runner)(p)), client.NewLearner((*runner)(p))
	p.Learner.MaxRuns, p.liveLearner.IsLive = math.MaxInt, true // the search's cost bounds the runs
	return p, nil
}

// GetFailure is why the program cannot be run further, or nil. It then seems to wait for ever.
func (p *Program) GetFailure() error { return cmp.Or(p.Learner.Err, p.liveLearner.Err) }

// Start implements client.Program.
func (p *Program) Start(environment client.Environment) client.Execution {
	learner := p.Learner
	if environment.RecordsDetail {
		learner = p.liveLearner
	}
	return &execution{learner.Start(environment).(fingerprintedExecution), p, environment}
}

// MayReadIdentity implements client.Program. Output.UsedGenerator reports a read when it happens.
func (*Program) MayReadIdentity() bool { return false }

// MayDrawRandom implements client.Program.
func (*Program) MayDrawRandom() bool { return true }

// MaxConnections implements client.Multiplexer.
func (*Program) MaxConnections() int { return client.MaxConnections }

type fingerprintedExecution interface {
	client.Execution
	client.Fingerprinter
}

// execution charges the meter for the interpreter's work.
type execution struct {
	fingerprintedExecution
	program     *Program
	environment client.Environment
}

func (e *execution) Resume(in *client.Input, out *client.Output) {
	p := e.program
	p.unchargedFuel = 0
	e.fingerprintedExecution.Resume(in, out)
	e.environment.Meter.Cost += p.unchargedFuel / fuelPerCostUnit
	p.unchargedFuel = 0
}

// describeError is the error of a last report that has no result, without its line.
func (r *report) describeError() string {
	switch {
	case r.status == outOfFuel:
		return message.Format("python.outOfFuel", "count", MaxFuel)
	case r.status == stackOverflow:
		return message.Format("python.stackOverflow")
	case r.IsOutOfMemory:
		return message.Format("client.outOfMemory")
	case r.IsResultTooDeep:
		return message.Format("client.resultTooDeep", "count", maxResultDepth)
	case r.InvalidResultType != "":
		return message.Format("client.resultNotData", "type", truncateText(r.InvalidResultType))
	case r.Wait == session.WaitThread:
		return message.Format("python.startsThread")
	case r.Error != "":
		return truncateText(strings.ReplaceAll(r.Error, "\n", " "))
	default:
		return message.Format("python.trapped")
	}
}
