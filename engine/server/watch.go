package server

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareWatchCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "watch", Arity: -2, Flags: transactionFlags | commands.Unqueued, Keys: commands.AllKeys, Run: adapt(handleWatch),
			Syntax: "key [key ...]", Summary: "Makes the next EXEC abort if any of these keys changes first."},
		{Name: "unwatch", Arity: 1, Flags: transactionFlags, Run: adapt(handleUnwatch),
			Summary: "Removes every watch."},
	}
}

// Watch is one key that a connection watches.
type Watch struct {
	DB    int
	Key   string
	Dirty bool
	Cause Cause // of the first change
}

// Cause is what dirtied a watch.
type Cause struct {
	StepIndex int
	Event     string
}

type watchEntry struct {
	Watch
	sequence int // how many the connection had before it
}

func (c *conn) findWatch(key topic) (index int, found bool) {
	return c.watches.Find(func(w *watchEntry) int { return cmp.Or(w.DB-key.db, strings.Compare(w.Key, key.name)) })
}

func (c *conn) listWatches() []Watch {
	watches := slices.Grow([]Watch(nil), c.watches.Len())[:c.watches.Len()]
	for _, w := range c.watches.Slice() {
		watches[w.sequence] = w.Watch
	}
	return watches
}

// HasWatches reports, cheaply, whether a connection has watches.
func (s *Server) HasWatches(id ConnID) bool {
	c := s.getConn(id)
	return c != nil && c.watches.Len() > 0
}

// HasCleanWatch reports, cheaply, whether a connection has watches and none is dirty.
func (s *Server) HasCleanWatch(id ConnID) bool { return s.HasWatches(id) && !s.getConn(id).dirty }

func handleWatch(c *callContext) resp.Value {
	if c.conn.inMulti {
		return resp.Error("ERR WATCH inside MULTI is not allowed")
	}
	if !c.reserveNames(c.Args[1:]) {
		return c.Failure()
	}
	s, watches := c.server, &c.conn.watches
	isIndexed := s.index != nil && !slices.Contains(s.getMembers(watchTopic, unindexedKeys), c.conn.id)
	for _, name := range c.Args[1:] {
		key := topic{c.conn.db, name}
		if index, isWatched := c.conn.findWatch(key); !isWatched {
			watches.Insert(index, watchEntry{Watch{DB: key.db, Key: name}, watches.Len()})
			if c.conn.watchesSize += estimateNamesSize(name); isIndexed {
				s.addMember(watchTopic, key, c.conn)
			}
		}
	}
	return resp.OK
}

func handleUnwatch(c *callContext) resp.Value {
	c.server.handleUnwatch(c.conn)
	return resp.OK
}

func (s *Server) handleUnwatch(c *conn) {
	if c.watches.Len() == 0 {
		return
	}
	if s.index != nil {
		for _, w := range c.watches.Slice() {
			s.removeMember(watchTopic, topic{w.DB, w.Key}, c)
		}
		s.removeMember(watchTopic, unindexedKeys, c)
	}
	c.watches.Remove(0, c.watches.Len())
	c.watchesSize, c.dirty = 0, false
}

func (s *Server) dirtyWatchers(key topic, event string) {
	for _, id := range s.getMembers(watchTopic, key) {
		s.dirtyWatch(id, key, event)
	}
	for _, id := range s.getMembers(watchTopic, unindexedKeys) {
		s.dirtyWatch(id, key, event)
	}
}

func (s *Server) dirtyWatch(id ConnID, key topic, event string) {
	c := s.getConn(id)
	if index, found := c.findWatch(key); found && !c.watches.At(index).Dirty {
		c = s.editConn(id)
		w := c.watches.Edit(index)
		c.dirty, w.Dirty, w.Cause = true, true, Cause{s.stepIndex, event}
	}
}

func (s *Server) countWatchedKeys() int {
	keys := s.getIndex().members[watchTopic]
	if keys[unindexedKeys] == nil {
		return len(keys)
	}
	keys = maps.Clone(keys)
	for _, id := range keys[unindexedKeys] {
		for _, w := range s.getConn(id).watches.Slice() {
			keys[topic{w.DB, w.Key}] = nil
		}
	}
	delete(keys, unindexedKeys)
	return len(keys)
}
