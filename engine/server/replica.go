package server

import (
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

var errRoleChanged = resp.Error("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")

// IsReplica reports the server's role.
func (s *Server) IsReplica() bool { return s.hiddenKeys != nil }

// BecomeReplica demotes the server, or points it at another primary. It keeps its data until ResyncFrom.
// Blocked connections get an error and are closed.
func (s *Server) BecomeReplica() {
	s.demote()
	s.processPending()
}

func (s *Server) demote() {
	if !s.IsReplica() {
		s.hiddenKeys = keyspace.New(0)
	}
	for _, c := range s.listBlockedConns() {
		s.editConn(c.id).closing = true
		s.unblock(c.id, errRoleChanged)
	}
}

// Promote makes a replica a primary, which then expires the keys that it was hiding. Connections and watches stay.
func (s *Server) Promote() {
	s.promote()
	s.propagateUnit(NoConn)
	s.processPending()
}

func (s *Server) promote() {
	hidden := s.hiddenKeys
	if hidden == nil {
		return
	}
	s.hiddenKeys = nil
	for db := range keyspace.Databases {
		for entry := range hidden.DB(db).EntriesFrom("") {
			s.stats.expiredKeys++
			s.emitChange(keyspace.Change{DB: db, Key: entry.Key, Event: "expired", Class: keyspace.ClassExpired, Quiet: true}, nil)
		}
	}
}

func (s *Server) emitChange(change keyspace.Change, subkeys []string) {
	(*listener)(s).OnChange(change.DB, change.Key, change.Event, change.Class, change.Quiet, subkeys)
}

// hideExpired is what an expiry does on a replica: reads no longer see the key or its fields, and nobody is notified.
func (s *Server) hideExpired(change keyspace.Change) {
	s.dirtyWatchers(topic{change.DB, change.Key}, change.Event)
	if !s.keys.DB(change.DB).Has(change.Key) {
		s.hiddenKeys.DB(change.DB).PutString(change.Key, "", 0)
	}
	if s.observer != nil {
		s.observer.OnChange(change)
	}
}

// countHiddenKeys counts the keys of a replica that are past their deadline, and that its primary has yet to delete.
func (s *Server) countHiddenKeys(db int) int {
	if s.hiddenKeys == nil {
		return 0
	}
	return s.hiddenKeys.DB(db).Len()
}

// ResyncFrom replaces a replica's data and functions with those of its primary. As in Redis, that dirties the watches
// on the keys that the replica had, and wakes no blocked connection.
func (s *Server) ResyncFrom(primary *Server) {
	s.flushDatabases(0, keyspace.Databases-1)
	s.readyKeys = nil
	s.attachKeyspace(primary.keys.Clone())
	s.scripts.functions, s.replicationOffset = primary.scripts.clonePersistent().functions, primary.replicationOffset
	s.Advance(s.clock)
	s.commitToStorage()
}

func (s *Server) commitToStorage() {
	if s.storage != nil {
		s.storage.Commit(NoConn)
	}
}

// ApplyUnit runs the next unit of its primary on a replica. No script may be running.
func (s *Server) ApplyUnit(unit *Unit) {
	for i := range unit.segments {
		s.applySegment(&unit.segments[i])
	}
	s.replicationOffset += unit.size
	s.stats.peakSize = max(s.stats.peakSize, s.keys.Size())
	s.commitToStorage()
	s.processPending()
}

func (s *Server) applySegment(part *segment) {
	var staysInvisible map[topic]bool
	for i := range part.keys {
		snapshot := &part.keys[i]
		hidden := s.hiddenKeys.DB(snapshot.DB)
		wasHidden, isVisible := hidden.Remove(snapshot.Key), s.keys.Restore(snapshot)
		if snapshot.Exists() && !isVisible {
			hidden.PutString(snapshot.Key, "", 0)
		} else if wasHidden && !isVisible {
			putInMap(&staysInvisible, topic{snapshot.DB, snapshot.Key}, true)
		}
	}
	for _, event := range part.events {
		if event.message != nil {
			s.publishMessage(event.message.kind, event.message.channel, event.message.text)
			continue
		}
		change := translateChange(event.Change)
		if staysInvisible[topic{change.DB, change.Key}] && !change.Quiet { // a watch that began after the deadline stays clean
			change.Quiet = true
			s.invalidate(change.Key)
		}
		s.emitChange(change, event.subkeys)
	}
	for _, change := range part.libraries {
		s.applyLibraryChange(change)
	}
	switch part.databaseEvent {
	case keyspace.EventFlush:
		s.flushDatabases(part.firstDB, part.lastDB)
	case keyspace.EventSwap:
		s.keys.Swap(part.firstDB, part.lastDB)
		s.hiddenKeys.Swap(part.firstDB, part.lastDB)
	}
}

// translateChange gives the event on a replica, where Redis runs a deterministic command in place of some others.
func translateChange(change keyspace.Change) keyspace.Change {
	switch change.Event {
	case "expired", "evicted":
		change.Event, change.Class, change.Quiet = "del", keyspace.ClassGeneric, false
	case "hexpired":
		change.Event = "hdel"
	case "incrbyfloat":
		change.Event = "set"
	case "hincrbyfloat":
		change.Event = "hset"
	case "spop":
		change.Event = "srem"
	}
	return change
}
