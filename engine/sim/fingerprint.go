package sim

import (
	"encoding/binary"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/server"
)

// TrackableDependencies are those that fingerprints leave out until something depends on them.
const TrackableDependencies = server.Clock | server.Statistics | server.Sync | server.ConnectionID | server.StreamIdleTimes |
	server.Acknowledgements | server.ReplicaSilence | server.ReplicationOffsets

// Fingerprint is equal for two states without consoles only if they have equal futures, as long as nothing depends on a
// trackable dependency that tracked lacks.
func (s *State) Fingerprint(tracked server.Dependency) xxh3.Uint128 {
	global, locals := s.Clone().Split()
	b := global.AppendFingerprint(nil, tracked, true)
	for i := range locals {
		b = delimit(locals[i].AppendFingerprint(b, tracked))
	}
	return xxh3.Hash128(b)
}

// AppendFingerprint is the global component's share of State.Fingerprint.
func (g *GlobalState) AppendFingerprint(b []byte, tracked server.Dependency, withKeys bool) []byte {
	return g.state.appendLinkFingerprints(g.appendData(b, tracked, withKeys), tracked, true)
}

// AppendRecurrenceFingerprint is AppendFingerprint without the units that replicas have yet to apply.
func (g *GlobalState) AppendRecurrenceFingerprint(b []byte, tracked server.Dependency, withKeys bool) []byte {
	return g.state.appendLinkFingerprints(g.appendData(b, tracked, withKeys), tracked, false)
}

func (g *GlobalState) appendData(b []byte, tracked server.Dependency, withKeys bool) []byte {
	s := g.state
	for _, remaining := range s.budgets {
		b = appendInts(b, int64(remaining))
	}
	b = appendInts(b, int64(s.order), packFlags(s.refusal != "", s.reachedMidnight), g.StartAllowance)
	if tracked&server.Clock != 0 {
		b = appendInts(b, s.now)
	}
	for _, srv := range s.servers {
		if withKeys {
			b = delimit(srv.AppendFingerprint(b, tracked))
		} else {
			b = delimit(srv.AppendFingerprintWithoutKeys(b, tracked))
		}
	}
	return appendConns(s.appendDiskFingerprints(b, tracked), g.conns, tracked)
}

// AppendFingerprint is a local component's share of State.Fingerprint.
func (l *LocalState) AppendFingerprint(b []byte, tracked server.Dependency) []byte {
	p := &l.program
	if b = l.appendStatus(b, tracked); p.status == Crashed || p.status == Failed {
		return b
	}
	identity := p.state.Identity().Bytes()
	return appendInts(append(b, identity[:]...), int64(p.uniqueDrawCount))
}

// AppendRecurrenceFingerprint is AppendFingerprint without what only the absolute time and the random generators decide.
func (l *LocalState) AppendRecurrenceFingerprint(b []byte, tracked server.Dependency) []byte {
	p := &l.program
	if b = l.appendStatus(b, tracked); p.status == Crashed || p.status == Failed || p.restartsOnArrival && p.status == Ready {
		return b
	}
	identity := p.state.IdentityWithoutGenerator().Bytes()
	return append(b, identity[:]...)
}

// GeneratorPosition changes whenever the client takes a value from a sequence that never repeats.
func (l *LocalState) GeneratorPosition() uint64 {
	return l.program.state.Generator + uint64(l.program.uniqueDrawCount)
}

// appendStatus adds everything but the client's own state.
func (l *LocalState) appendStatus(b []byte, tracked server.Dependency) []byte {
	p := &l.program
	b = appendInts(b, int64(p.state.TreeIndex()), int64(p.status), p.wakeTime, p.stallDuration, p.timerElapsed, int64(len(p.inFlight)), int64(p.cutLinks),
		packFlags(p.hasWritten, p.idle, p.unstarted, p.restartsOnArrival, p.canRedraw, p.stalledOverMidnight, l.CutOff, p.rules != ruleState{}))
	if p.rules != (ruleState{}) {
		b = appendInts(b, int64(p.rules.flags), int64(p.rules.roundTrips))
	}
	for i, request := range p.inFlight {
		b = keyspace.AppendStrings(appendInts(b, int64(request.node)), request.op.Args)
		b = delimit(l.inFlightConns[i].AppendFingerprint(b, tracked))
	}
	return appendConns(b, l.conns, tracked)
}

// IgnoreIdle makes one component of two that differ only to the clock.
func (l *LocalState) IgnoreIdle() {
	l.program.idle, l.program.unstarted, l.Idle, l.Unstarted = false, false, false, false
}

// IgnoreFreshConnections closes those that are as they were when opened. Only a restart, or a read of the server's statistics,
// can tell the difference.
func (l *LocalState) IgnoreFreshConnections() {
	var scratch [64]byte
	for i, d := range l.conns {
		if d.serverEnd != nil && len(d.clientEnd.inbox) == 0 && string(d.serverEnd.AppendFingerprint(scratch[:0], 0)) == getFreshFingerprint() {
			l.conns[i] = detachedConn{}
		}
	}
}

var getFreshFingerprint = sync.OnceValue(func() string {
	srv := server.New(server.Options{Now: Epoch})
	_ = srv.Open(0) // an empty server refuses no connection
	return string(srv.Detach(0).AppendFingerprint(nil, 0))
})

// ResultKey is equal for two components just when checks cannot tell them apart.
func (l *LocalState) ResultKey() string {
	if flags := l.program.rules.flags; flags != 0 {
		return strconv.FormatUint(flags, 10) + ":" + l.formatResult()
	}
	return l.formatResult()
}

func (l *LocalState) formatResult() string {
	switch l.program.status {
	case Done:
		if l.program.hasWritten {
			return "w" + l.program.state.Result.String()
		}
		return "=" + l.program.state.Result.String()
	case Crashed, Failed:
		return l.program.status.String()
	default:
		return ""
	}
}

func appendConns(b []byte, conns []detachedConn, tracked server.Dependency) []byte {
	for i := range conns {
		c := &conns[i].clientEnd
		b = appendInts(b, packFlags(c.open, c.lost, c.awaitsReply), int64(c.node), int64(len(c.inbox)))
		if tracked&server.Acknowledgements != 0 {
			b = appendInts(b, int64(c.writeAge))
		}
		if tracked&server.Sync != 0 {
			b = appendInts(b, c.syncDeadline)
		}
		for j := range c.inbox {
			b = c.inbox[j].AppendFingerprint(b, false)
		}
		if serverEnd := conns[i].serverEnd; serverEnd != nil {
			b = delimit(serverEnd.AppendFingerprint(b, tracked))
		}
	}
	return b
}

func appendInts(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.AppendVarint(b, n)
	}
	return b
}

// delimit marks where one fingerprint ends, so that its tail cannot pass for the head of the next.
func delimit(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, uint32(len(b))) }

func packFlags(flags ...bool) (packed int64) {
	for _, flag := range flags {
		if packed <<= 1; flag {
			packed++
		}
	}
	return packed
}
