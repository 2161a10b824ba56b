package client

import (
	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/meter"
)

// State is a client between two inputs, identified by the inputs that led there. States form a tree, so a snapshot is one
// pointer and a repeated step is a look-up. A State never changes, apart from its caches.
type State struct {
	Output
	tree   *stateTree
	parent *State
	input  Input
	depth  int

	// firstChild starts a list of the most recently visited children, in a cache that does not keep every transition.
	firstChild, nextSibling *State
	execution               *liveExecution
	identity                xxh3.Uint128
	hasIdentity             bool
}

// stateTree holds the states of one program. Symmetric copies may share one.
type stateTree struct {
	cache       *Cache
	program     Program
	environment Environment
	// index is that of the client whose label the program runs under.
	index int
	// extraCopies counts the other copies that share the tree.
	extraCopies int
	// root is the state before the program has run; its input is the start time.
	root         State
	deepest      *State
	isAsymmetric bool
}

// Parent is the state before the last input, or nil for a client's first state.
func (s *State) Parent() *State {
	if s.depth <= 1 {
		return nil
	}
	return s.parent
}

// TreeIndex is equal for two clients' states only when they run the same program under the same label.
func (s *State) TreeIndex() int { return s.tree.index }

func (s *State) estimateSize() int64 {
	const overheadBytes = 500
	size := overheadBytes + meter.EstimateReplySize(&s.input.Reply) + meter.EstimateArgsSize(s.Args)
	if s.Result != nil {
		size += int64(len(s.Result.key))
	}
	return size
}

// Identity is equal for two states of one tree only if they have equal futures.
func (s *State) Identity() xxh3.Uint128 {
	identity := s.IdentityWithoutGenerator()
	identity.Lo ^= s.Generator
	return identity
}

// IdentityWithoutGenerator is Identity, but for the position of the seeded generator.
func (s *State) IdentityWithoutGenerator() xxh3.Uint128 {
	if s.hasIdentity {
		return s.identity
	}
	cache := s.tree.cache
	b, visible := cache.buffer[:0], false
	switch {
	case s.Kind == OpReturn:
		b, visible = append(b, s.Result.key...), true
	case s.Kind == OpRaise:
		b, visible = append(b, s.Text...), true
	case (!cache.options.ByHistory || s.ErrorUnused) && !s.Pipelined && s.Kind != OpDraw:
		if fingerprinter, ok := cache.restoreExecution(s).Execution.(Fingerprinter); ok {
			b, visible = fingerprinter.AppendFingerprint(b)
			b = keyspace.AppendInt(keyspace.AppendInt(keyspace.AppendInt(b, int64(len(b))), int64(s.Server)), s.Duration)
			b = keyspace.AppendStrings(b, s.Args)
		}
	}
	if !visible {
		b = s.appendHistory(b[:0])
	}
	cache.buffer = append(keyspace.AppendBool(b, visible), byte(s.Kind))
	cache.meter.ChargeBytes(len(b))
	s.identity, s.hasIdentity = xxh3.Hash128(cache.buffer), true
	return s.identity
}

// appendHistory adds the inputs since the nearest ancestor that has an identity.
func (s *State) appendHistory(b []byte) []byte {
	for ; s != nil && !s.hasIdentity; s = s.Parent() {
		b = s.input.AppendFingerprint(append(b, 1), s.ReadClock)
	}
	if s == nil {
		return b
	}
	ancestor := s.Identity().Bytes()
	return append(append(b, 0), ancestor[:]...)
}
