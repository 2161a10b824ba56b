package server

import (
	"cmp"
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// markReady follows Redis, which looks at a key again when it is added, and when a stream grows or loses a group.
// A key that is removed or overwritten wakes only those who asked for that.
func (s *Server) markReady(key topic, event string) {
	var value keyspace.Value
	switch event {
	case "new", "xadd", "xgroup-destroy":
		value = s.keys.DB(key.db).Get(key.name)
	case "overwritten", "del", "expired", "evicted", "rename_from", "move_from":
	default:
		return
	}
	if !s.index.isReady[key] && s.findNextWaiter(key, value, 0) >= 0 {
		putInMap(&s.index.isReady, key, true)
		s.readyKeys = append(s.readyKeys, key)
	}
}

// findNextWaiter returns the first index in a key's wait queue, from a given one on, whose call should run for a value; or -1.
func (s *Server) findNextWaiter(key topic, value keyspace.Value, from int) int {
	if value == nil && s.getMembers(deletionTopic, key) == nil {
		return -1
	}
	for queue := s.getMembers(waitTopic, key); from < len(queue); from++ {
		if w := s.getConn(queue[from]).blocked; w.OnDelete || value != nil && value.Type() == w.Type {
			return from
		}
	}
	return -1
}

// serveReady runs blocked commands again: keys in the order that they became ready, and for each its waiters
// in order of arrival. It runs after a whole command, EXEC or script, never inside one.
func (s *Server) serveReady() {
	for len(s.readyKeys) > 0 {
		key := s.readyKeys[0]
		s.readyKeys = s.readyKeys[1:]
		delete(s.getIndex().isReady, key)
		// One that blocks again moves to the tail of the queue, beyond the end.
		for index, end := 0, len(s.getMembers(waitTopic, key)); ; end-- {
			if index = s.findNextWaiter(key, s.keys.DB(key.db).Get(key.name), index); index < 0 || index >= end {
				break
			}
			s.retryBlocked(s.editConn(s.getMembers(waitTopic, key)[index]))
		}
	}
	if s.hasTopics(dueTopic) {
		s.serveDue()
	}
}

// markForRecheck notes that the calls which wait for a key may have become due sooner.
func (s *Server) markForRecheck(key topic) {
	if s.getMembers(dueTopic, key) != nil {
		putInMap(&s.index.recheckKeys, key, true)
	}
}

func (s *Server) serveDue() {
	x := s.index
	updateDueTime := func(c *conn) (isDue bool) {
		time, ok := s.getDueTime(c)
		if ok {
			x.earliestDueTime = min(x.earliestDueTime, time)
		}
		return ok && time <= s.clock
	}
	for key := range x.recheckKeys {
		for _, id := range s.getMembers(dueTopic, key) {
			updateDueTime(s.getConn(id))
		}
	}
	if x.recheckKeys = nil; x.earliestDueTime > s.clock {
		return
	}
	x.earliestDueTime = math.MaxInt64
	for _, c := range s.listBlockedConns() {
		if updateDueTime(c) {
			s.retryBlocked(s.editConn(c.id))
		}
	}
}

// getDueTime returns when a blocked call should run again, if that is before it times out.
func (s *Server) getDueTime(c *conn) (time int64, ok bool) {
	if c.blocked == nil || c.blocked.NextDueTime == nil {
		return 0, false
	}
	time, ok = c.blocked.NextDueTime(s.keys.DB(c.db))
	return time, ok && (c.blocked.deadline == 0 || time <= c.blocked.deadline)
}

func (s *Server) retryBlocked(c *conn) {
	previous := c.blocked
	s.endWait(c)
	command := lookupCommand(previous.Args)
	if rejection := s.checkServerState(c, command, previous.Args); rejection != "" {
		s.sendDeferredReply(c, s.rejectCommand(c, command, resp.Error(rejection)), Replied)
		return
	}
	s.beginUnit(c)
	first := len(s.deliveries)
	reply, status := s.runCommand(c, command, previous.Args, fromClient, 0, true)
	s.endUnit(NoConn) // in Redis, a later WAIT or WAITAOF does not wait for what a woken command wrote
	if status == Pending {
		s.unregisterTimeout(c)
		c.blocked.deadline = previous.deadline
		s.registerTimeout(c)
		return
	}
	s.insertDeferredReply(first, c, reply, status)
}

// unblock ends a wait without running its command.
func (s *Server) unblock(id ConnID, reply resp.Value) {
	c := s.editConn(id)
	s.endWait(c)
	s.sendDeferredReply(c, reply, Replied)
}

// timeout is a blocked call that has a deadline.
type timeout struct {
	deadline, waitSequence int64
	id                     ConnID
}

func (x *topicIndex) findTimeout(c *conn) (t timeout, index int) {
	t = timeout{c.blocked.deadline, c.waitSequence, c.id}
	index, _ = slices.BinarySearchFunc(x.timeouts, t, func(a, b timeout) int {
		return cmp.Or(cmp.Compare(a.deadline, b.deadline), cmp.Compare(a.waitSequence, b.waitSequence), cmp.Compare(a.id, b.id))
	})
	return t, index
}

func (s *Server) registerTimeout(c *conn) {
	if s.index != nil && c.blocked.deadline != 0 {
		t, index := s.index.findTimeout(c)
		s.index.timeouts = slices.Insert(s.index.timeouts, index, t)
	}
}

func (s *Server) unregisterTimeout(c *conn) {
	if s.index != nil && c.blocked.deadline != 0 {
		_, index := s.index.findTimeout(c)
		s.index.timeouts = removeItem(s.index.timeouts, index)
	}
}

func (s *Server) timeOutWaits() {
	for x := s.getIndex(); len(x.timeouts) > 0 && x.timeouts[0].deadline <= s.clock; {
		id := x.timeouts[0].id
		s.unblock(id, s.buildTimeoutReply(s.getConn(id)))
	}
}

// NextTimeout returns the earliest time at which a blocked call ends by itself, or the end of a CLIENT PAUSE.
func (s *Server) NextTimeout() (int64, bool) {
	next := s.pause.deadline
	for _, c := range s.conns {
		if c.blocked != nil && c.blocked.deadline != 0 && (next == 0 || c.blocked.deadline < next) {
			next = c.blocked.deadline
		}
		if time, ok := s.getDueTime(c); ok && (next == 0 || time < next) {
			next = time
		}
	}
	return next, next != 0
}
