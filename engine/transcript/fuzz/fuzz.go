//go:build redis

// Package fuzz compares the engine with real Redis on seeded sequences of commands, made from the command table.
package fuzz

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"txlab/engine/server"
	"txlab/engine/transcript"
)

const (
	// sequenceLength is about how many commands one seed gives.
	sequenceLength = 400
	// maxShrinksPerKind is how many differences with the same last two commands are shrunk. More are likely to be the same, and shrinking is slow.
	maxShrinksPerKind = 2
)

// Fuzzer runs sequences against one Redis, which it empties for each.
type Fuzzer struct {
	// Sent counts the commands whose replies were compared, by name.
	Sent map[string]int
	// Normalized counts those of them that had a normalization rule, and Skipped the commands that cannot be compared.
	Normalized, Skipped int
	// Expired counts the keys and fields that time took away.
	Expired int

	redis        *oracle
	isCluster    bool
	replica      *oracle // nil unless there is a replica
	links        *transcript.ReplicaSet
	table        map[string][]command
	groups       []string
	shrinkCounts map[string]int
}

// newFuzzer makes a fuzzer for the given groups of commands, or for all if there are none.
func newFuzzer(address string, clock clock, groups []string) (*Fuzzer, error) {
	f := &Fuzzer{Sent: map[string]int{}, table: groupCommands(), groups: groups, shrinkCounts: map[string]int{}}
	all := slices.Sorted(maps.Keys(f.table))
	for _, group := range groups {
		if f.table[group] == nil {
			return nil, fmt.Errorf("there is no group %q; the groups are %s", group, strings.Join(all, ", "))
		}
	}
	if len(groups) == 0 {
		f.groups = all
	}
	var err error
	f.redis, err = dialOracle(address, clock)
	return f, err
}

// Close disconnects.
func (f *Fuzzer) Close() {
	if f.redis.close(); f.replica != nil {
		f.replica.close()
	}
}

// startSession empties the servers.
func (f *Fuzzer) startSession() *session {
	s := newSession(f.redis, server.Options{Cluster: f.isCluster})
	if f.replica != nil {
		s.attachReplica(f.replica, f.links)
	}
	return s
}

// getError returns the first failure in talking to Redis.
func (f *Fuzzer) getError() error {
	if f.replica != nil {
		return cmp.Or(f.redis.err, f.replica.err)
	}
	return f.redis.err
}

// Difference is a short conversation that ends with the engine and Redis disagreeing.
type Difference struct {
	Lines   string // as the recorder reads them
	Command string // the name of the last command
	Replies string
}

// newGenerator favours one group, and mixes in up to two more.
func (f *Fuzzer) newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), session: f.startSession()}
	g.focus = []string{f.groups[seed%uint64(len(f.groups))]}
	for range g.IntN(3) {
		g.focus = append(g.focus, pick(g.Rand, f.groups))
	}
	allCommands := slices.Concat(slices.Collect(maps.Values(f.table))...)
	for _, group := range g.focus {
		g.commands = append(g.commands, f.table[group]...)
		for _, name := range slices.Repeat(initialData[group], 1+len(f.table[group])/12) {
			g.commands = append(g.commands, allCommands[slices.IndexFunc(allCommands, func(c command) bool { return c.Name == name })])
		}
	}
	return g
}

// Run runs the sequence of a seed. It returns nil if the two agree throughout.
func (f *Fuzzer) Run(seed uint64) (*Difference, error) {
	g := f.newGenerator(seed)
	s := g.session
	setup, generateSteps := g.generateSetup(), g.generateSteps
	if s.replica != nil {
		setup, generateSteps = append(setup, moveToReplica(setup)...), g.generateReplicatedSteps
	}
	differs := s.runSteps(setup) != ""
	for iteration := 0; iteration < sequenceLength && !differs; iteration++ {
		differs = s.runSteps(generateSteps()) != "" || g.drawOneIn(20) && s.runSteps(g.generateInspection(g.pickKey(g.focus[0]))) != ""
	}
	for _, key := range allKeys {
		differs = differs || s.runSteps(g.generateInspection(key)) != ""
	}
	f.Normalized, f.Skipped, f.Expired = f.Normalized+s.normalized, f.Skipped+s.skipped, f.Expired+s.expired
	for _, st := range s.executedSteps {
		if st.args != nil && st.client != transcript.LinkClient {
			f.Sent[server.ResolveCommandName(st.args)]++
		}
	}
	if !differs || f.getError() != nil {
		return nil, f.getError()
	}
	last, kind := s.getCommandName(1), s.getCommandName(2)+s.getCommandName(1)
	if f.shrinkCounts[kind]++; f.shrinkCounts[kind] > maxShrinksPerKind {
		return &Difference{Command: last, Replies: fmt.Sprint("again, with seed ", seed)}, nil
	}
	return f.shrink(s, seed), f.getError()
}

// getCommandName names a step, counting back from 1 for the last.
func (s *session) getCommandName(offset int) string {
	return cmp.Or(server.ResolveCommandName(s.executedSteps[max(len(s.executedSteps)-offset, 0)].args), "a tick")
}

// runSteps stops at the first difference, and describes it.
func (s *session) runSteps(steps []step) string {
	for _, st := range steps {
		switch {
		case st.client == transcript.LinkClient:
			s.difference = s.runLinkStep(st)
		case st.isOnReplica:
			s.difference = s.replica.runStep(st)
			s.executedSteps, s.replica.executedSteps = append(s.executedSteps, s.replica.executedSteps...), nil
		default:
			s.difference = s.runStep(st)
		}
		if s.difference != "" {
			break
		}
	}
	return s.difference
}

// shrink drops runs of steps, and then of arguments, for as long as some difference remains.
func (f *Fuzzer) shrink(s *session, seed uint64) *Difference {
	tryCandidate := func(steps []step) bool {
		candidate := f.startSession()
		if candidate.runSteps(steps) == "" {
			return false
		}
		s = candidate
		return true
	}
	for size := len(s.executedSteps) / 2; size > 0; size /= 2 {
		for end := len(s.executedSteps) - 1; end > 0; end = min(end-size, len(s.executedSteps)-1) {
			tryCandidate(slices.Concat(s.executedSteps[:max(end-size, 0)], s.executedSteps[end:]))
		}
	}
	for i := 0; i < len(s.executedSteps); i++ {
		for _, size := range [...]int{2, 1} {
			for j := len(s.executedSteps[min(i, len(s.executedSteps)-1)].args) - size; j > 0; j-- {
				if steps := slices.Clone(s.executedSteps); i < len(steps) && steps[i].client != transcript.LinkClient && j+size <= len(steps[i].args) {
					steps[i].args = slices.Concat(steps[i].args[:j], steps[i].args[j+size:])
					tryCandidate(steps)
				}
			}
		}
	}
	lines := fmt.Sprintf("# fuzzed-%d\n", seed)
	for i := range s.transcript.Steps {
		lines += s.transcript.Line(i) + "\n"
	}
	return &Difference{Lines: lines, Command: s.getCommandName(1), Replies: s.difference}
}
