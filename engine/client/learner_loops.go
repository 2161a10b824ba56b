package client

import (
	"fmt"
	"slices"
	"strings"

	"txlab/engine/message"
)

// A retry loop never repeats its sequence of inputs, so its tree has no end. When the last operations repeat the ones before,
// the Learner feeds the program that cycle of inputs alone. If it never deviates, the cycle is closed.

const (
	// LoopIterations is how many iterations make a loop endless. A black box sleeps in real time, and gets fewer.
	LoopIterations, BlackBoxLoopIterations = 1000, 100
	// knownLoopIterations is enough for a loop that was endless in another state.
	knownLoopIterations = 3
	maxCycleLength      = 64
	// maxCountingIterations is how often a loop is followed once it is known to be endless and to count its iterations.
	maxCountingIterations = 32
)

type loopKind uint8

const (
	untestedLoop loopKind = iota
	endlessLoop
	boundedLoop
	// countingLoop is endless, but what follows it depends on the number of iterations.
	countingLoop
)

// loop is what is known of the cycles that have the same commands at the same source lines.
type loop struct {
	kind           loopKind
	iterationCount int
	// verifiedEndings are the last outputs of the runs in which Verify has repeated it many times.
	verifiedEndings []string
}

// cycle is one iteration. Its last node is not in the tree, and stands for the one that it starts from.
type cycle struct {
	nodes []*node
	loop  *loop
}

func haveSameStep(a, b *node) bool {
	return a.input.Equal(&b.input, false) && a.matches(&b.Observation) && a.File == b.File && a.Line == b.Line &&
		a.ReadClock == b.ReadClock && a.UsedGenerator == b.UsedGenerator && slices.Equal(a.Closed, b.Closed)
}

// findCycle finds the shortest sequence of steps that ends at a node, and has occurred count times in succession.
func findCycle(last *node, count int) []*node {
	var recent []*node
	for n := last; n.depth > 1 && len(recent) < count*maxCycleLength; n = n.parent {
		recent = append(recent, n)
	}
	for length := 1; count*length <= len(recent); length++ {
		if slices.EqualFunc(recent[:(count-1)*length], recent[length:count*length], haveSameStep) {
			slices.Reverse(recent[:length])
			return recent[:length]
		}
	}
	return nil
}

func (l *Learner) findLoop(nodes []*node) *loop {
	steps := make([]string, len(nodes))
	for i, n := range nodes {
		steps[i] = fmt.Sprint(n.File, n.Line, n.Kind, n.Args[:min(1, len(n.Args))], n.input.Reply.Kind, n.input.ConnectionLost)
	}
	slices.Sort(steps) // a loop is the same from wherever it is entered
	key := strings.Join(steps, "\n")
	if l.loops[key] == nil {
		l.loops[key] = &loop{}
	}
	return l.loops[key]
}

// closeLoop gives the node that stands for a new one: an ancestor if it ends an iteration of an endless loop, or else itself.
// isRunUsable says that the run is still there.
func (l *Learner) closeLoop(last *node, run Run) (target *node, isRunUsable bool, err error) {
	nodes := findCycle(last, 2)
	if nodes == nil {
		return last, true, nil
	}
	head, loop := nodes[0].parent, l.findLoop(nodes)
	switch {
	case slices.ContainsFunc(head.cycles, func(c cycle) bool { return slices.EqualFunc(c.nodes, nodes, haveSameStep) }):
		return head, true, nil
	case loop.kind == boundedLoop, loop.kind == untestedLoop && findCycle(last, 3) == nil: // two equal retries are common, and a test is slow
		return last, true, nil
	case loop.kind == countingLoop:
		if loop.iterationCount++; loop.iterationCount > maxCountingIterations*len(nodes) {
			return nil, false, message.New("client.countingLoop", "client", last.environment.Label, "operation", describeOutput(&last.Output))
		}
		return last, true, nil
	}
	iterationCount := LoopIterations
	if loop.kind == endlessLoop {
		iterationCount = knownLoopIterations
	} else if last.IsBlackBox {
		iterationCount = BlackBoxLoopIterations
	}
	if isEndless, err := repeatCycle(run, nodes, iterationCount); !isEndless {
		loop.kind = boundedLoop
		return last, false, err
	}
	loop.kind, l.HasClosedLoop, head.cycles = endlessLoop, true, append(head.cycles, cycle{nodes, loop})
	for _, n := range l.nodes {
		n.isConfirmed = false
	}
	return head, false, nil
}

// repeatCycle lets ten years pass before each of the last two iterations, and every timer fire, so that any deadline shows.
func repeatCycle(run Run, nodes []*node, iterationCount int) (isEndless bool, _ error) {
	previous := nodes[len(nodes)-1]
	now, timerDelays := previous.input.Now, previous.TimerDelays
	for iteration := range iterationCount {
		if iteration >= iterationCount-2 {
			now += MaxWait
		}
		for _, expected := range nodes {
			now += previous.Duration
			in, actual := expected.input, Observation{}
			if iteration >= iterationCount-2 && previous.Kind == OpSleep && len(timerDelays) > 0 {
				in.Elapsed = slices.Max(timerDelays)
			}
			in.Now, previous = now, expected
			if err := run.Resume(&in, &actual); err != nil || !expected.matches(&actual) {
				return false, err
			}
			timerDelays = actual.TimerDelays
		}
	}
	return true, nil
}

// reopenLoops undoes every cycle of the loops that start on a path.
func (l *Learner) reopenLoops(path []*node) {
	reopened := map[*node]bool{}
	for _, n := range path {
		for _, c := range n.cycles {
			c.loop.kind = countingLoop
		}
	}
	for _, n := range l.nodes {
		if slices.ContainsFunc(n.cycles, func(c cycle) bool { return c.loop.kind == countingLoop }) {
			n.cycles, reopened[n] = nil, true
		}
	}
	for _, n := range l.nodes {
		for key, target := range n.edges {
			if target.parent != n && reopened[target] {
				delete(n.edges, key)
			}
		}
	}
	l.Close()
}
