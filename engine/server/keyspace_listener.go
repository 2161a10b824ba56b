package server

import (
	"txlab/engine/keyspace"
)

// listener is the server as the keyspace sees it. Every consequence of a write starts here.
type listener Server

func (l *listener) OnChange(db int, key, event string, class keyspace.Class, isQuiet bool, subkeys []string) {
	s := (*Server)(l)
	makeChange := func() keyspace.Change {
		return keyspace.Change{DB: db, Key: key, Event: event, Class: class, Quiet: isQuiet}
	}
	if s.isExpiring && s.IsReplica() {
		s.hideExpired(makeChange())
		return
	}
	if s.replication != nil {
		s.recordChange(makeChange(), subkeys)
	}
	if !isQuiet && s.config.evictsByModification {
		if entry := s.keys.DB(db).Entry(key); entry != nil {
			s.keys.DB(db).Touch(entry)
		}
	}
	if !isQuiet && s.hasTopics(watchTopic) {
		s.dirtyWatchers(topic{db, key}, event)
	}
	if !isQuiet && s.hasTopics(trackerTopic) {
		s.invalidate(key)
	}
	if s.hasTopics(waitTopic) {
		s.markReady(topic{db, key}, event)
	}
	if s.config.notify.classes&class != 0 {
		s.notify(makeChange())
		s.notifySubkeys(makeChange(), subkeys)
	}
	if class < keyspace.ClassNew {
		if class&(keyspace.ClassExpired|keyspace.ClassEvicted) == 0 {
			s.stats.changes++
		}
		if s.observer != nil {
			s.observer.OnChange(makeChange())
		}
	}
}

func (l *listener) NeedsOverwriteEvents() bool {
	return l.config.notify.classes != 0 || l.replication != nil || (*Server)(l).hasTopics(waitTopic)
}

func (l *listener) AfterExpiry() { (*Server)(l).propagateUnit(NoConn) }

func (l *listener) OnReplace(db int, event string, isAffected func(key string) bool) {
	s := (*Server)(l)
	for _, c := range s.conns {
		for _, w := range c.watches.Slice() {
			if w.DB == db && !w.Dirty && isAffected(w.Key) {
				s.dirtyWatchers(topic{db, w.Key}, event)
			}
		}
	}
	for _, c := range s.listBlockedConns() {
		for _, key := range c.blocked.Keys {
			if c.db == db && isAffected(key) {
				s.readyKeys = append(s.readyKeys, topic{db, key})
			}
		}
	}
	if s.observer != nil {
		s.observer.OnChange(keyspace.Change{DB: db, Event: event, Class: keyspace.ClassGeneric})
	}
}
