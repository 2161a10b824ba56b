package client

import (
	"errors"
	"slices"
	"strconv"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// minBlackBoxReplays gives a black box several chances to show that it decides something at random.
const minBlackBoxReplays = 6

// A closed loop gets thresholdIterations more before each of its first maxVerifiedEndings endings.
const thresholdIterations, maxVerifiedEndings = 100, 4

// NotReplayableError says that a program gave two outputs for the same inputs, or does something that could.
type NotReplayableError struct{ error }

// NewNotReplayableError marks the cause as one that a live run does not mind.
func NewNotReplayableError(cause error) error { return NotReplayableError{cause} }

// NewDivergenceError shows the two outputs.
func NewDivergenceError(label string, recorded, replayed *Output) error {
	return NotReplayableError{message.New("client.outputsDiffer", "client", label, "recorded", describeOutput(recorded), "replayed", describeOutput(replayed))}
}

func describeOutput(out *Output) string {
	const maxLength = 200
	text := message.Format(map[OpKind]string{
		OpCommand: "client.opCommand", OpSleep: "client.opSleep", OpReceive: "client.opReceive", OpDraw: "client.opDraw",
		OpReturn: "client.opReturn", OpRaise: "client.opRaise",
	}[out.Kind], "command", resp.Truncate(resp.Join(out.Args), maxLength), "count", out.Duration, "text", resp.Truncate(out.Text, maxLength))
	if out.File == "" {
		return text
	}
	return message.Format("client.opAtLocation", "operation", text, "file", out.File, "line", strconv.Itoa(out.Line))
}

// matches leaves out the length of a wait that has random jitter.
func (o *Observation) matches(other *Observation) bool {
	op := other.Op
	if o.UsedGenerator && other.UsedGenerator {
		op.Duration = o.Duration
	}
	return o.equal(&op) && (o.Kind != OpReturn || o.Result.key == other.Result.key)
}

func replayPath(run Run, path []*node) error {
	for _, n := range path {
		var replayed Observation
		if err := run.Resume(&n.input, &replayed); err != nil {
			return err
		}
		if !n.matches(&replayed) {
			return NewDivergenceError(n.environment.Label, &n.Output, &replayed.Output)
		}
		n.isReplayed = true
	}
	return nil
}

// Verify tests what has been learned. It runs every path a second time, with more iterations of each closed loop on it.
// It sets Err if the program is not deterministic. If a loop has to be reopened, whatever was concluded from the tree is void.
func (l *Learner) Verify() (isValid bool) {
	for replayCount := 0; l.Err == nil && !l.IsLive; {
		for _, leaf := range slices.Backward(l.nodes) {
			if leaf.hasChild || leaf.isConfirmed && (!l.IsBlackBox || replayCount >= minBlackBoxReplays) {
				continue
			}
			if isValid, l.Err = l.verifyPath(leaf); !isValid || l.Err != nil {
				return l.Err != nil
			}
			replayCount++
		}
		if !l.IsBlackBox || replayCount >= minBlackBoxReplays {
			break
		}
	}
	return true
}

// countExtraIterations gives a loop many iterations once for each way in which a run goes on to end, since a program may compare
// its count with a threshold afterwards. A black box would sleep through them in real time.
func (lp *loop) countExtraIterations(leaf *node) int {
	ending := describeOutput(&leaf.Output)
	if leaf.IsBlackBox || len(lp.verifiedEndings) == maxVerifiedEndings || slices.Contains(lp.verifiedEndings, ending) {
		return 1
	}
	lp.verifiedEndings = append(lp.verifiedEndings, ending)
	return thresholdIterations
}

func (l *Learner) verifyPath(leaf *node) (isValid bool, _ error) {
	var path, unrolled []*node
	for n := leaf; n != l.root; n = n.parent {
		path = append(path, n)
	}
	slices.Reverse(path)
	for _, n := range path {
		unrolled = append(unrolled, n)
		for _, c := range n.cycles {
			if c.nodes[0].environment.Copy == leaf.environment.Copy || !slices.ContainsFunc(c.nodes, func(n *node) bool { return n.UsedGenerator }) {
				unrolled = append(unrolled, slices.Repeat(c.nodes, c.loop.countExtraIterations(leaf))...)
			}
		}
	}
	leaf.isConfirmed = true
	if leaf.isReplayed && len(unrolled) == len(path) && l.hasFreshRun && !l.IsBlackBox {
		return true, nil
	}
	err := l.replayInNewRun(leaf.environment, unrolled)
	if _, diverged := errors.AsType[NotReplayableError](err); !diverged || len(unrolled) == len(path) {
		return true, err
	}
	if err := l.replayInNewRun(leaf.environment, path); err != nil {
		return true, err
	}
	l.reopenLoops(path)
	return false, nil
}

func (l *Learner) replayInNewRun(environment Environment, path []*node) error {
	run := l.runner.Start(environment, !l.hasFreshRun)
	defer run.Close()
	l.RunCount, l.hasFreshRun = l.RunCount+1, true
	return replayPath(run, path)
}
