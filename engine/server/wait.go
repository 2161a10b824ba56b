package server

import (
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareWaitCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "wait", Arity: 3, Flags: commands.Blocking, Run: adapt(handleWait),
			Syntax: "numreplicas timeout", Summary: "Waits until replicas have acknowledged this connection's writes, and counts them."},
		{Name: "waitaof", Arity: 4, Flags: commands.Blocking, Run: adapt(handleWaitAOF),
			Syntax: "numlocal numreplicas timeout", Summary: "Waits until this connection's writes are in the append-only file."},
	}
}

// durabilityWait is what a WAIT or a WAITAOF requires.
type durabilityWait struct {
	isAOF           bool
	local, replicas int64
}

func handleWait(c *callContext) resp.Value {
	if c.server.IsReplica() {
		return resp.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is configured to be writable " +
			"(which is not the default) writes to replicas are just local and are not propagated.")
	}
	replicas := c.ParseInt(c.Args[1])
	return c.awaitDurability(durabilityWait{replicas: replicas}, c.ParseTimeoutMillis(c.Args[2]))
}

func handleWaitAOF(c *callContext) resp.Value {
	local, replicas, timeout := c.ParseIntInRange(c.Args[1], 0, 1), c.ParseCount(c.Args[2]), c.ParseTimeoutMillis(c.Args[3])
	if c.server.IsReplica() {
		c.Fail(resp.Error("ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just local and are not propagated."))
	} else if local == 1 && c.server.config.persistence == PersistNone {
		c.Fail(resp.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."))
	}
	return c.awaitDurability(durabilityWait{true, local, replicas}, timeout)
}

func (c *callContext) awaitDurability(w durabilityWait, timeout int64) resp.Value {
	s := c.server
	if c.Failed() {
		return c.Failure()
	}
	if w.replicas > 0 && s.replication == nil && s.options.RequiresReplicas {
		s.raiseUnsupported("%s", message.Format("server.waitNeedsReplicas", "command", c.command.displayName()))
	}
	if w.replicas > 0 {
		w.replicas = int64(int32(w.replicas)) // once it waits, Redis keeps only 32 bits
	}
	reply, isMet := s.checkDurability(c.conn.id, w)
	if isMet || !c.CanBlock() {
		return reply
	}
	c.Block(commands.Wait{Timeout: timeout})
	c.conn.blocked.durability = &w
	return resp.Null
}

// checkDurability returns what a WAIT or a WAITAOF would reply now, and whether that is enough for it.
func (s *Server) checkDurability(id ConnID, w durabilityWait) (reply resp.Value, isMet bool) {
	replicas := 0
	if s.replication != nil {
		countReplicas := s.replication.CountAcknowledged
		if w.isAOF {
			countReplicas = s.replication.CountSynced
		}
		s.dependencies |= Acknowledgements
		replicas = countReplicas(id)
	}
	if isMet = int64(replicas) >= w.replicas; !w.isAOF {
		return resp.Int(replicas), isMet
	}
	s.dependencies |= Sync
	isSynced := s.config.persistence != PersistNone && s.isSynced(id)
	return resp.Array(commands.BoolToInt(isSynced), resp.Int(replicas)), isMet && (isSynced || w.local == 0)
}

// buildTimeoutReply is the reply of a blocked call that ends unserved.
func (s *Server) buildTimeoutReply(c *conn) resp.Value {
	if w := c.blocked.durability; w != nil {
		reply, _ := s.checkDurability(c.id, *w)
		return reply
	}
	return c.blocked.TimeoutReply()
}

func (s *Server) getDurabilityWait(id ConnID) *durabilityWait {
	if c := s.getConn(id); c != nil && c.blocked != nil {
		return c.blocked.durability
	}
	return nil
}

// IsWaitingForSync reports whether a connection is blocked in WAITAOF with writes that are not on disk.
func (s *Server) IsWaitingForSync(id ConnID) bool {
	w := s.getDurabilityWait(id)
	return w != nil && w.isAOF && s.config.persistence != PersistNone && !s.isSynced(id)
}

// IsWaitingForReplicas reports whether a connection is blocked in a WAIT or a WAITAOF that requires a replica.
func (s *Server) IsWaitingForReplicas(id ConnID) bool {
	w := s.getDurabilityWait(id)
	return w != nil && w.replicas > 0
}

// RecheckWaits serves the WAIT and WAITAOF calls that an fsync or an acknowledgement has satisfied. No script may be running.
func (s *Server) RecheckWaits() {
	s.serveDurabilityWaits()
	s.processPending()
}

func (s *Server) serveDurabilityWaits() {
	s.isLogDisabled = false
	for _, c := range s.listBlockedConns() {
		if w := c.blocked.durability; w != nil {
			if _, isMet := s.checkDurability(c.id, *w); isMet || w.local == 1 && s.config.persistence == PersistNone {
				s.retryBlocked(s.editConn(c.id))
			}
		}
	}
}
