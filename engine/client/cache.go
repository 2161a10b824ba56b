package client

import (
	"github.com/zeebo/xxh3"

	"txlab/engine/meter"
)

// CacheOptions say how a cache recognizes a state that it has seen.
type CacheOptions struct {
	// Interactive records variables and output, and keeps only recent transitions. Otherwise every transition is kept.
	Interactive bool
	// MergeStates makes one state of all those with the same live variables.
	MergeStates bool
	// ByHistory identifies a state by the inputs that led to it, whatever its variables.
	ByHistory bool
	// Symmetric marks the clients that run as the first copy of their block. It may be nil.
	Symmetric []bool
}

// Definition is a program with the identity that one client runs it under.
type Definition struct {
	Program Program
	Environment
}

// Cache memoizes the transitions of a lab's clients, so that a program runs once for each distinct sequence of inputs.
type Cache struct {
	// Divergence is the first replay that gave another operation than the recorded one, or nil.
	Divergence error

	options     CacheOptions
	meter       *meter.Meter
	trees       []*stateTree
	transitions map[transitionKey]*State
	canonical   map[stateKey]*State
	// readsClock puts the time into transition keys, once any program has read it.
	readsClock bool
	pool       executionPool
	buffer     []byte
}

type transitionKey struct {
	from  *State
	input xxh3.Uint128
}

type stateKey struct {
	tree     *stateTree
	identity xxh3.Uint128
}

// NewCache needs Close.
func NewCache(clients []Definition, options CacheOptions, m *meter.Meter) *Cache {
	c := &Cache{options: options, meter: m, transitions: map[transitionKey]*State{}, canonical: map[stateKey]*State{}}
	c.pool.capacity = searchPoolCapacity
	if options.Interactive {
		c.pool.capacity = 2 * len(clients)
	}
	for i, client := range clients {
		if client.Copy > 1 && options.Symmetric != nil && options.Symmetric[i] {
			c.trees = append(c.trees, c.trees[i-1])
			c.trees[i].extraCopies++
			continue
		}
		tree := &stateTree{cache: c, program: client.Program, environment: client.Environment, index: i}
		tree.environment.Meter, tree.environment.RecordsDetail, tree.root.tree = m, options.Interactive, tree
		c.trees = append(c.trees, tree)
	}
	return c
}

// Close frees the live executions.
func (c *Cache) Close() { c.pool.closeAll() }

// IsAsymmetric reports whether a client has been seen to get a random value that its copies would not.
func (c *Cache) IsAsymmetric(client int) bool { return c.trees[client].isAsymmetric }

// MarkAsymmetric records such a value, where the client's own generator did not give it.
func (c *Cache) MarkAsymmetric(client int) { c.trees[client].isAsymmetric = true }

// StartState is a client's first state when it starts at the time now.
func (c *Cache) StartState(client int, now int64) *State {
	return c.NextState(&c.trees[client].root, &Input{Now: now})
}

// NextState is the state that an input leads to. It may overwrite the input.
func (c *Cache) NextState(from *State, in *Input) *State {
	if from.ErrorUnused || from.ReplyUnused && !in.IsFailure() && !c.options.ByHistory {
		*in = Input{Now: in.Now}
	}
	if c.options.Interactive {
		return c.findRecentState(from, in)
	}
	to := c.transitions[c.makeTransitionKey(from, in)]
	if to == nil {
		to = c.computeState(from, in)
		c.transitions[c.makeTransitionKey(from, in)] = to // computing may have set readsClock
	}
	return to
}

func (c *Cache) makeTransitionKey(from *State, in *Input) transitionKey {
	c.buffer = in.AppendFingerprint(c.buffer[:0], c.readsClock)
	c.meter.ChargeBytes(len(c.buffer))
	return transitionKey{from, xxh3.Hash128(c.buffer)}
}

// findRecentState keeps one child of each state for each copy that shares the tree.
func (c *Cache) findRecentState(from *State, in *Input) *State {
	for child := from.firstChild; child != nil; child = child.nextSibling {
		if in.Equal(&child.input, child.ReadClock) {
			return child
		}
	}
	child := c.computeState(from, in)
	from.firstChild, child.nextSibling = child, from.firstChild
	last := child
	for i := 0; i < from.tree.extraCopies && last.nextSibling != nil; i++ {
		last = last.nextSibling
	}
	last.nextSibling = nil
	return child
}

// computeState runs the program, and returns the new state or an equivalent one that is known already.
func (c *Cache) computeState(from *State, in *Input) *State {
	tree, state := from.tree, new(State)
	state.tree, state.parent, state.input, state.depth = tree, from, *in, from.depth+1
	execution := c.restoreExecution(from)
	c.resumeExecution(execution, state, &state.Output)
	c.readsClock = c.readsClock || state.ReadClock
	tree.isAsymmetric = tree.isAsymmetric || state.UsedGenerator
	if state.Kind == OpReturn || state.Kind == OpRaise {
		c.pool.close(execution)
	}
	if c.options.MergeStates {
		key := stateKey{tree, state.Identity()}
		if canonical := c.canonical[key]; canonical != nil {
			c.pool.transfer(state, canonical)
			return canonical
		}
		c.canonical[key] = state
		if state.execution != nil && (tree.deepest == nil || state.depth > tree.deepest.depth) {
			tree.deepest = state
		}
	}
	c.meter.Bytes += state.estimateSize()
	return state
}
