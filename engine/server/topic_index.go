package server

import (
	"math"
	"slices"
)

// topicKind is a way for a connection to be registered for a name.
type topicKind uint8

const (
	channelTopic topicKind = iota
	patternTopic
	shardTopic
	watchTopic
	monitorTopic
	trackerTopic
	broadcasterTopic // trackers that go by prefixes
	trackedTopic     // keys that the other trackers have read, in any database
	waitTopic
	deletionTopic // blocked calls that a key's deletion wakes
	dueTopic      // blocked calls that time alone can satisfy
	topicKindCount

	subscriptionKindCount = watchTopic
)

// isFIFO is false of the kinds whose members are in the order of their handles.
func (kind topicKind) isFIFO() bool { return kind >= waitTopic }

// topic is a key or a channel.
type topic struct {
	db   int
	name string
}

// unindexedKeys stands for all the watches of a connection that had more than maxIndexedWatches when the index was built,
// until it has none. A search builds an index for each state, so a lookup at each write is faster than listing the keys.
var unindexedKeys = topic{db: -1}

const maxIndexedWatches = 8

// topicIndex finds the connections registered for a topic. It is derived from the connections:
// a clone starts without an index, and builds one when it first needs it.
type topicIndex struct {
	members [topicKindCount]map[topic][]ConnID
	// byClientID finds a connection by its CLIENT ID, up to lastClientID. It is filled on demand.
	byClientID   map[int64]ConnID
	lastClientID int64

	timeouts []timeout // earliest first
	isReady  map[topic]bool
	// earliestDueTime is at or before the time when any blocked call is due, but for those that wait for a key in recheckKeys.
	earliestDueTime int64
	recheckKeys     map[topic]bool
}

func (s *Server) getIndex() *topicIndex {
	if s.index == nil {
		s.buildIndex()
	}
	return s.index
}

func (s *Server) buildIndex() {
	s.index = &topicIndex{earliestDueTime: math.MaxInt64}
	for _, c := range s.conns {
		if c.watches.Len() > maxIndexedWatches {
			s.addMember(watchTopic, unindexedKeys, c)
		} else {
			for _, w := range c.watches.Slice() {
				s.addMember(watchTopic, topic{w.DB, w.Key}, c)
			}
		}
		for kind, names := range c.subscriptions {
			for name := range names.all {
				s.addMember(topicKind(kind), topic{name: name}, c)
			}
		}
		if c.monitoring {
			s.addMember(monitorTopic, topic{}, c)
		}
		c.tracking.visitTopics(c, s.addMember)
	}
	for _, c := range s.listBlockedConns() {
		s.registerWait(c)
	}
}

// hasTopics reports whether some connection has a topic of this kind.
func (s *Server) hasTopics(kind topicKind) bool { return len(s.getIndex().members[kind]) > 0 }

// getMembers must be copied by a caller that makes any of them join or leave.
func (s *Server) getMembers(kind topicKind, t topic) []ConnID {
	if !s.hasTopics(kind) {
		return nil
	}
	return s.index.members[kind][t]
}

// addMember keeps an existing index in step with a change to the connection.
func (s *Server) addMember(kind topicKind, t topic, c *conn) {
	if s.index == nil {
		return
	}
	ids := s.index.members[kind][t]
	i := len(ids)
	if !kind.isFIFO() {
		i, _ = slices.BinarySearch(ids, c.id)
	}
	putInMap(&s.index.members[kind], t, slices.Insert(ids, i, c.id))
}

func (s *Server) removeMember(kind topicKind, t topic, c *conn) {
	if s.index == nil {
		return
	}
	ids := s.index.members[kind][t]
	i, found := slices.BinarySearch(ids, c.id)
	if kind.isFIFO() {
		i = slices.Index(ids, c.id)
		found = i >= 0
	}
	if found && len(ids) == 1 {
		delete(s.index.members[kind], t)
	} else if found {
		s.index.members[kind][t] = removeItem(ids, i)
	}
}

// findByClientID returns the connection with a CLIENT ID, or nil.
func (s *Server) findByClientID(clientID int64) *conn {
	s.dependencies |= OtherConnections | Statistics
	x := s.getIndex()
	if x.byClientID == nil || x.lastClientID != s.stats.lastClientID {
		x.byClientID, x.lastClientID = make(map[int64]ConnID, len(s.conns)), s.stats.lastClientID
		for _, c := range slices.Backward(s.conns) {
			x.byClientID[c.clientID] = c.id
		}
	}
	if id, isKnown := x.byClientID[clientID]; isKnown {
		return s.getConn(id)
	}
	return nil
}

// putInMap makes the map if need be.
func putInMap[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// removeItem takes no time for the first item, which is the one that most often leaves a queue.
func removeItem[T any](items []T, index int) []T {
	if index == 0 {
		return items[1:]
	}
	return slices.Delete(items, index, index+1)
}
