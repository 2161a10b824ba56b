package server

import (
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// Dependency is a set of things that a command can depend on, beyond the data and its own connection.
type Dependency uint16

// The dependencies.
const (
	Clock              Dependency = 1 << iota // the absolute time; a relative time to live is not
	Random                                    // the seeded generator
	OtherConnections                          // another connection, other than by dirtying its watch or waking it
	Statistics                                // anything that the default fingerprints omit
	OutOfBudget                               // a script was stopped at a limit that Redis does not have
	ScriptRandom                              // a script's math.random, which no seed changes
	Unsupported                               // txlab refused or limited a command that Redis would run: DrainRefusal has the error
	ConnectionID                              // HELLO's reply included the connection's id, which clients rarely read
	Sync                                      // WAITAOF: whether the connection's writes are on disk
	StreamIdleTimes                           // the idle times of a stream's consumers and pending entries
	Acknowledgements                          // WAIT and WAITAOF: which replicas have the connection's writes
	ReplicaSilence                            // ReplicaInfo.SilenceMs
	ReplicationOffsets                        // the reply of ROLE or INFO included them, which clients rarely read
	Subscribers                               // the connections that are subscribed, to which a message goes
)

// offsetDependencies are those under which fingerprints include replication offsets.
const offsetDependencies = ReplicationOffsets | Statistics

// DrainDependencies drains what commands, and queries too, have depended on since the last call.
func (s *Server) DrainDependencies() Dependency {
	dependencies := s.dependencies
	s.dependencies = 0
	return dependencies
}

// AppendFingerprint adds everything but the connections, with deadlines relative to now.
// Equal fingerprints give equal futures, unless a command depends on Clock, Statistics, ConnectionID or StreamIdleTimes and tracked lacks it.
func (s *Server) AppendFingerprint(b []byte, tracked Dependency) []byte {
	return s.AppendFingerprintWithoutKeys(s.keys.AppendFingerprint(b, tracked&Statistics != 0), tracked)
}

// AppendFingerprintWithoutKeys is the part of AppendFingerprint that follows the keyspace's.
func (s *Server) AppendFingerprintWithoutKeys(b []byte, tracked Dependency) []byte {
	b = s.scripts.appendFingerprint(b, tracked)
	b = keyspace.AppendString(b, s.config.fingerprint)
	b, _ = s.random.AppendBinary(b)
	b = keyspace.AppendBool(keyspace.AppendDeadline(b, s.pause.deadline, s.clock), s.pause.includesReads)
	if b = keyspace.AppendString(b, s.savedConfig.fingerprint); tracked&Clock != 0 {
		b = appendInts(b, s.clock, max(s.microseconds-s.clock*1000, 0))
	}
	if tracked&StreamIdleTimes != 0 {
		b = s.keys.AppendStreamIdleTimes(b)
	}
	if b = keyspace.AppendBool(b, s.IsReplica()); s.IsReplica() {
		b = s.hiddenKeys.AppendOutcome(b)
	}
	if tracked&offsetDependencies != 0 {
		b = keyspace.AppendInt(b, s.replicationOffset)
	}
	if tracked&ConnectionID != 0 {
		b = keyspace.AppendInt(b, s.stats.lastClientID)
	}
	if tracked&Statistics != 0 {
		b = s.stats.appendFingerprint(b, s.clock)
	}
	return b
}

// AppendOutcome adds the keys and values alone.
func (s *Server) AppendOutcome(b []byte) []byte { return s.keys.AppendOutcome(b) }

func appendInts(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = keyspace.AppendInt(b, n)
	}
	return b
}

// ConnState is a connection apart from any server. It never changes.
type ConnState struct {
	conn conn  // its times are as they were on its server, and its arrival is its rank from 1
	now  int64 // that server's time
}

// Detach removes a connection with no side effects, and returns it; or nil if it is not open.
// A blocked one holds its rank among the blocked, as it was before any was detached from this server.
func (s *Server) Detach(id ConnID) *ConnState {
	c := s.getConn(id)
	if c == nil {
		return nil
	}
	state := &ConnState{conn: *c, now: s.clock}
	state.conn.id, state.conn.owner = NoConn, nil
	if c.waitSequence != 0 {
		state.conn.waitSequence = 1 + s.computeWaitRank(c.waitSequence)
		s.detached = append(s.detached, c.waitSequence)
	}
	s.removeConn(id)
	s.index = nil
	return state
}

func (s *Server) computeWaitRank(waitSequence int64) (rank int64) {
	for _, c := range s.conns {
		if c.waitSequence != 0 && c.waitSequence < waitSequence {
			rank++
		}
	}
	for _, other := range s.detached {
		if other < waitSequence {
			rank++
		}
	}
	return rank
}

// Attach puts a detached connection into the server under a handle that is not in use.
// Blocked connections are served in the order of their ranks, and before any that blocks afterwards.
func (s *Server) Attach(id ConnID, state *ConnState) {
	c := state.conn.cloneFor(nil)
	c.id = id
	shift := s.clock - state.now
	c.openTime, c.lastActive = c.openTime+shift, c.lastActive+shift
	if c.blocked != nil {
		w := *c.blocked
		if w.deadline != 0 {
			w.deadline += shift
		}
		c.blocked = &w
	}
	s.lastWaitSequence = max(s.lastWaitSequence, c.waitSequence)
	s.insertConn(c)
	s.index, s.detached = nil, nil
}

// IsIndependent reports whether other connections can do nothing to this one but dirty its watch.
func (c *ConnState) IsIndependent() bool {
	return c.conn.blocked == nil && len(c.conn.backlog) == 0 && !c.conn.isSubscribed() && !c.conn.monitoring && c.conn.tracking == nil
}

// TimeoutDelay is the time until its blocked command times out, or 0.
func (c *ConnState) TimeoutDelay() int64 {
	if c.conn.blocked == nil || c.conn.blocked.deadline == 0 {
		return 0
	}
	return max(c.conn.blocked.deadline-c.now, 1)
}

// CountItems counts the commands and names that the connection holds.
func (c *ConnState) CountItems() int {
	items := c.conn.queue.Len() + len(c.conn.backlog) + c.conn.watches.Len()
	for _, names := range c.conn.subscriptions {
		items += names.len()
	}
	if c.conn.tracking != nil {
		items += c.conn.tracking.keys.len()
	}
	return items
}

// AppendFingerprint adds the connection, with times relative to when it was detached.
func (c *ConnState) AppendFingerprint(b []byte, tracked Dependency) []byte {
	conn, statistics := &c.conn, tracked&Statistics != 0
	b = append(b, byte(conn.db), byte(conn.protocol), byte(conn.replyMode))
	for _, flag := range [...]bool{conn.authenticated, conn.monitoring, conn.noTouch, conn.inMulti, conn.queueFailed, conn.dirty, conn.blocked != nil} {
		b = keyspace.AppendBool(b, flag)
	}
	b = keyspace.AppendString(b, conn.name)
	b = conn.queue.AppendFingerprint(b, func(b []byte, q *queuedCommand) []byte { return keyspace.AppendStrings(b, q.args) })
	b = appendInts(b, conn.waitSequence, int64(conn.ignoredCount), int64(len(conn.backlog)))
	for _, r := range conn.backlog {
		b = keyspace.AppendStrings(b, r.args)
	}
	if !conn.dirty || statistics {
		b = conn.watches.AppendFingerprint(b, func(b []byte, w *watchEntry) []byte { return keyspace.AppendString(append(b, byte(w.DB)), w.Key) })
	}
	if w := conn.blocked; w != nil {
		b = keyspace.AppendStrings(b, w.Args)
		b = keyspace.AppendDeadline(b, w.deadline, c.now)
		b = resp.Append(b, w.TimeoutReply(), 2)
	}
	for _, names := range conn.subscriptions {
		b = names.appendFingerprint(b)
	}
	b = conn.tracking.appendFingerprint(b)
	b = keyspace.AppendInt(b, len(conn.scans))
	for _, scan := range conn.scans {
		b = appendInts(keyspace.AppendString(b, scan.key), int64(scan.db), int64(scan.peakLength))
	}
	if tracked&ConnectionID != 0 {
		b = keyspace.AppendInt(b, conn.clientID)
	}
	if statistics {
		b = appendInts(b, conn.clientID, c.now-conn.openTime, c.now-conn.lastActive, conn.commandCount)
		b = keyspace.AppendStrings(keyspace.AppendBool(b, conn.noEvict), []string{conn.lastCommandName(), conn.metadata.libName, conn.metadata.libVersion})
	}
	return b
}

// HasCrossKeyState reports whether a command on one key can now affect, or depend on, more than that key and the script cache.
func (s *Server) HasCrossKeyState() bool {
	c := s.config
	return c.maxMemory != 0 || c.requiresReplicas() || c.notify.classes != 0 || c.password != "" || c.MaxClients < defaultConfig().MaxClients ||
		s.pause.deadline != 0 || s.scripts.cache.jsonSettings != ""
}

// CanRejectQueued reports whether the server's state, and not only the connection's, can now refuse a command inside MULTI.
func (s *Server) CanRejectQueued() bool {
	return s.IsReplica() || s.config.requiresReplicas() || s.config.maxMemory != 0 || s.config.password != ""
}
