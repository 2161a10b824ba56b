package client

import (
	"encoding/binary"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/message"
	"txlab/engine/server"
)

const (
	// MaxConnections is how many connections a learned program may use at once on each server.
	MaxConnections = 8
	// DefaultMaxRuns is how many times a Learner starts its program, unless it is given a limit.
	DefaultMaxRuns = 2000
	// maxIdleRuns is how many suspended runs are kept to save a replay.
	maxIdleRuns = 16
	// maxOperations bounds one run.
	maxOperations = 50_000
)

// Runner starts a program that is slow to run and cannot be inspected, such as a process.
type Runner interface {
	// Start creates a run, which does nothing until its first Resume. A fresh one shares no start-up with earlier runs.
	Start(environment Environment, fresh bool) Run
}

// Run is one execution of such a program.
type Run interface {
	// Resume is as for Execution. Output.UsedGenerator says that another copy could have given another output.
	// After an error the run can only be closed.
	Resume(*Input, *Observation) error
	Close()
}

// Observation is an output with what a Learner must know of how it came about.
type Observation struct {
	Output
	// Pause is how many milliseconds of real time the program was idle before the operation. It need not repeat.
	Pause int64
	// IsBlackBox says that the program's clock and random numbers are not under control.
	IsBlackBox bool
	// UsedSeed says that a random number that may decide something was taken from the seed, and not drawn.
	UsedSeed bool
	// HasOnlyNewTimers says that no timer of the previous operation is still pending.
	HasOnlyNewTimers bool
}

// Learner is a Program that runs a Runner once for each distinct sequence of inputs, and answers from a tree of those after that.
// The tree outlives every Cache. Copies share it up to the first output that depends on the copy.
type Learner struct {
	// MaxRuns bounds RunCount, which counts the starts of the program.
	MaxRuns, RunCount int
	// IsLive gives every execution a run of its own, for a program that cannot be replayed.
	IsLive bool
	// Err is why the program cannot be learned further. From then on an execution that leaves the tree waits for ever.
	Err error
	// HasClosedLoop, HasPause and IsBlackBox are what a verdict's scope must state.
	HasClosedLoop, HasPause, IsBlackBox bool

	runner   Runner
	root     *node
	nodes    []*node
	idleRuns []idleRun
	loops    map[string]*loop
	// hasFreshRun says that Verify has made a run that shared nothing with the others.
	hasFreshRun bool
}

// node is the program after a sequence of inputs.
type node struct {
	Observation
	input       Input
	parent      *node
	id, depth   int
	environment Environment
	edges       map[edgeKey]*node
	// cycles lead from the node back to it.
	cycles []cycle
	// isReplayed says that a second run gave the same output, and isConfirmed that Verify has been here.
	hasChild, isReplayed, isConfirmed bool
}

// edgeKey has a zero copyIndex and a zero now, unless the output depended on them.
type edgeKey struct {
	input     string
	copyIndex int
	now       int64
}

type idleRun struct {
	Run
	at        *node
	copyIndex int
}

// NewLearner needs Close.
func NewLearner(runner Runner) *Learner {
	return &Learner{MaxRuns: DefaultMaxRuns, runner: runner, root: &node{}, loops: map[string]*loop{}}
}

// Close ends the suspended runs.
func (l *Learner) Close() {
	for _, run := range l.idleRuns {
		run.Close()
	}
	l.idleRuns = nil
}

// Start implements Program.
func (l *Learner) Start(environment Environment) Execution {
	e := &learnedExecution{learner: l, environment: environment, at: l.root}
	if l.IsLive {
		e.liveRun = l.runner.Start(environment, true)
	}
	return e
}

// MayReadIdentity implements Program. Output.UsedGenerator reports a read when it happens.
func (*Learner) MayReadIdentity() bool { return false }

// MayDrawRandom implements Program.
func (*Learner) MayDrawRandom() bool { return true }

// MaxConnections implements Multiplexer.
func (*Learner) MaxConnections() int { return MaxConnections }

func (n *node) findChild(in *Input, copyIndex int) *node {
	input := string(in.AppendFingerprint(nil, false))
	for _, key := range [...]edgeKey{{input, 0, 0}, {input, copyIndex, 0}, {input, 0, in.Now}, {input, copyIndex, in.Now}} {
		if child := n.edges[key]; child != nil {
			return child
		}
	}
	return nil
}

func (n *node) makeEdgeKey() edgeKey {
	key := edgeKey{input: string(n.input.AppendFingerprint(nil, false))}
	if n.UsedGenerator {
		key.copyIndex = n.environment.Copy
	}
	if n.ReadClock {
		key.now = n.input.Now
	}
	return key
}

func (n *node) hasEnded() bool { return n.Kind == OpReturn || n.Kind == OpRaise }

// learnChild runs the program past the end of the tree.
func (l *Learner) learnChild(from *node, in *Input, environment Environment) (*node, error) {
	if from.depth == maxOperations {
		return nil, message.New("client.tooManyOperations", "client", environment.Label, "count", maxOperations)
	}
	run, err := l.restoreRun(from, environment)
	if err != nil {
		return nil, err
	}
	child := &node{input: *in, parent: from, id: len(l.nodes) + 1, depth: from.depth + 1, environment: environment}
	if err := run.Resume(in, &child.Observation); err != nil {
		run.Close()
		return nil, err
	}
	target, isRunUsable, err := l.closeLoop(child, run)
	if isRunUsable && !child.hasEnded() {
		l.suspendRun(idleRun{run, target, environment.Copy})
	} else {
		run.Close()
	}
	if err != nil {
		return nil, err
	}
	if from.edges == nil {
		from.edges = map[edgeKey]*node{}
	}
	if from.edges[child.makeEdgeKey()] = target; target == child {
		l.nodes, from.hasChild = append(l.nodes, child), true
	}
	return target, nil
}

func (l *Learner) suspendRun(run idleRun) {
	if l.idleRuns = append(l.idleRuns, run); len(l.idleRuns) > maxIdleRuns {
		l.idleRuns[0].Close()
		l.idleRuns = l.idleRuns[1:]
	}
}

// restoreRun brings a run to a node: one that is suspended on the way there, or else a new one.
func (l *Learner) restoreRun(target *node, environment Environment) (Run, error) {
	var run Run
	var path []*node
	for n := target; n != l.root; n = n.parent {
		if index := slices.IndexFunc(l.idleRuns, func(r idleRun) bool { return r.at == n && r.copyIndex == environment.Copy }); index >= 0 {
			run = l.idleRuns[index].Run
			l.idleRuns = slices.Delete(l.idleRuns, index, index+1)
			break
		}
		path = append(path, n)
	}
	if run == nil {
		if l.RunCount++; l.RunCount > l.MaxRuns {
			return nil, message.New("client.tooManyRuns", "client", environment.Label, "count", l.MaxRuns)
		}
		run = l.runner.Start(environment, false)
	}
	slices.Reverse(path)
	if err := replayPath(run, path); err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

// learnedExecution is a position in the tree.
type learnedExecution struct {
	learner     *Learner
	environment Environment
	// at is nil once the learner has failed.
	at *node
	// isPaused says that the execution sleeps for the node's Pause, and has yet to give its operation.
	isPaused bool
	liveRun  Run
}

func (e *learnedExecution) Resume(in *Input, out *Output) {
	if !e.isPaused && e.at != nil {
		e.at = e.findNext(in)
	}
	l, n := e.learner, e.at
	if n == nil {
		out.Kind = OpReceive
		return
	}
	if e.isPaused = !e.isPaused && n.Pause > 0; e.isPaused {
		*out = Output{Op: Op{Kind: OpSleep, Duration: n.Pause}, ReadClock: n.ReadClock, UsedGenerator: n.UsedGenerator, Closed: n.Closed}
	} else {
		*out = n.Output
	}
	l.HasPause, l.IsBlackBox = l.HasPause || e.isPaused, l.IsBlackBox || n.IsBlackBox
	if m := e.environment.Meter; m != nil && n.ReadClock {
		m.Dependencies |= server.Clock
	}
	if m := e.environment.Meter; m != nil && n.UsedSeed {
		m.Dependencies |= server.Random
	}
}

func (e *learnedExecution) findNext(in *Input) (next *node) {
	l := e.learner
	// A delay that fired no timer is not seen by a program that then cancels them all, as it does a command's timeout.
	if in.Elapsed > 0 && in.Kind != TimersDue && e.at.Kind != OpSleep && e.liveRun == nil {
		undelayed := *in
		undelayed.Elapsed = 0
		if next = e.findNext(&undelayed); next == nil || next.HasOnlyNewTimers || next.hasEnded() {
			return next
		}
	}
	if next = e.at.findChild(in, e.environment.Copy); next != nil && e.liveRun == nil {
		return next
	}
	switch {
	case l.Err != nil:
	case e.liveRun != nil:
		next = &node{id: e.at.id - 1}
		l.Err = e.liveRun.Resume(in, &next.Observation)
	default:
		next, l.Err = l.learnChild(e.at, in, e.environment)
	}
	if l.Err != nil {
		return nil
	}
	return next
}

// AppendFingerprint implements Fingerprinter.
func (e *learnedExecution) AppendFingerprint(b []byte) (_ []byte, visible bool) {
	if e.at == nil || e.liveRun != nil {
		return b, false
	}
	return keyspace.AppendBool(binary.AppendVarint(b, int64(e.at.id)), e.isPaused), true
}

func (*learnedExecution) Size() int64 { return 0 }

func (e *learnedExecution) Close() {
	if e.liveRun != nil {
		e.liveRun.Close()
	}
}
