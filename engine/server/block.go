package server

import (
	"cmp"
	"slices"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// blockedCall is a blocked call. It is never changed once made.
type blockedCall struct {
	commands.Wait
	deadline   int64
	durability *durabilityWait // of WAIT and WAITAOF
}

func (c *callContext) CanBlock() bool { return c.origin == fromClient }

func (c *callContext) Block(w commands.Wait) resp.Value {
	if !c.CanBlock() {
		return w.TimeoutReply()
	}
	s := c.server
	if w.Args == nil {
		w.Args = c.Args
	}
	w.Args = slices.Clone(w.Args)
	w.Keys = deduplicate(w.Keys)
	s.enqueueWaiter(c.conn)
	c.conn.blocked = &blockedCall{Wait: w}
	if w.Timeout > 0 {
		c.conn.blocked.deadline = c.Now() + w.Timeout
	}
	s.registerWait(c.conn)
	c.status = Pending
	return resp.Null
}

func deduplicate(names []string) []string {
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		isDuplicate := seen[name]
		seen[name] = true
		return isDuplicate
	})
}

// visitTopics names what a blocked connection is in the index under.
func (w *blockedCall) visitTopics(c *conn, visit func(topicKind, topic, *conn)) {
	for _, key := range w.Keys {
		visit(waitTopic, topic{c.db, key}, c)
		if w.OnDelete {
			visit(deletionTopic, topic{c.db, key}, c)
		}
		if w.NextDueTime != nil {
			visit(dueTopic, topic{c.db, key}, c)
		}
	}
}

func (s *Server) registerWait(c *conn) {
	c.blocked.visitTopics(c, s.addMember)
	s.registerTimeout(c)
	if s.index != nil && c.blocked.NextDueTime != nil {
		s.markForRecheck(topic{c.db, c.blocked.Keys[0]})
	}
}

func (s *Server) endWait(c *conn) {
	if c.blocked != nil {
		c.blocked.visitTopics(c, s.removeMember)
		s.unregisterTimeout(c)
		c.blocked, c.waitSequence = nil, 0
	}
}

// enqueueWaiter numbers a connection that starts to wait: for a key, or behind a script or a pause.
func (s *Server) enqueueWaiter(c *conn) {
	s.lastWaitSequence++
	c.waitSequence = s.lastWaitSequence
}

// listWaitQueue lists, in order of arrival, the connections that are blocked or else those that are deferred.
func (s *Server) listWaitQueue(blocked bool) (queue []*conn) {
	for _, c := range s.conns {
		if c.waitSequence != 0 && blocked == (c.blocked != nil) {
			queue = append(queue, c)
		}
	}
	slices.SortFunc(queue, func(a, b *conn) int { return cmp.Compare(a.waitSequence, b.waitSequence) })
	return queue
}

func (s *Server) listBlockedConns() []*conn { return s.listWaitQueue(true) }
