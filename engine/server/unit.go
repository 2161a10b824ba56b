package server

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/redislua"
)

// Unit is what a replica applies atomically: the effects of one command, EXEC or script, or one expiry or eviction.
// It holds the resulting values, not commands, so deadlines are absolute and random choices are already made. It never changes.
type Unit struct {
	segments []segment
	size     int64

	// hash caches the fingerprint, which depends on hashTime and hashTracked.
	hash        xxh3.Uint128
	hashTime    int64
	hashTracked Dependency
}

// segment is the part of a unit up to a flush or a swap, or up to its end.
type segment struct {
	keys      []keyspace.KeySnapshot
	events    []unitEvent
	libraries []libraryChange
	// databaseEvent is keyspace.EventFlush for the databases from firstDB to lastDB, keyspace.EventSwap for those two, or "".
	databaseEvent   string
	firstDB, lastDB int
}

// unitEvent is a change to a key, or else a published message.
type unitEvent struct {
	keyspace.Change
	subkeys []string
	message *publishedMessage
}

type publishedMessage struct {
	kind          topicKind
	channel, text string
}

// libraryChange replaces the library of a name. With no library it deletes that one, and with no name all.
type libraryChange struct {
	name    string
	library *redislua.Library
	heap    int64
}

// Size estimates the bytes that the unit holds. A replication offset advances by as much.
func (u *Unit) Size() int64 { return u.size }

// Changes lists the writes, as Observer.OnChange saw them on the primary.
func (u *Unit) Changes() (changes []keyspace.Change) {
	for _, part := range u.segments {
		for _, event := range part.events {
			if event.message == nil && event.Class < keyspace.ClassNew {
				changes = append(changes, event.Change)
			}
		}
		if part.databaseEvent != "" {
			changes = append(changes, keyspace.Change{DB: part.firstDB, Event: part.databaseEvent, Class: keyspace.ClassGeneric})
		}
	}
	return changes
}

// Channels lists the channel of each published message.
func (u *Unit) Channels() (channels []string) {
	for _, part := range u.segments {
		for _, event := range part.events {
			if event.message != nil {
				channels = append(channels, event.message.channel)
			}
		}
	}
	return channels
}

// AppendFingerprint adds a hash of the unit, with deadlines relative to now.
func (u *Unit) AppendFingerprint(b []byte, now int64, tracked Dependency) []byte {
	if tracked &= StreamIdleTimes | offsetDependencies; u.hash == (xxh3.Uint128{}) || u.hashTime != now || u.hashTracked != tracked {
		start := len(b)
		for i := range u.segments {
			b = u.segments[i].appendFingerprint(b, now, tracked)
		}
		if tracked&offsetDependencies != 0 {
			b = keyspace.AppendInt(b, u.size)
		}
		u.hash, u.hashTime, u.hashTracked, b = xxh3.Hash128(b[start:]), now, tracked, b[:start]
	}
	hash := u.hash.Bytes()
	return append(b, hash[:]...)
}

func (part *segment) appendFingerprint(b []byte, now int64, tracked Dependency) []byte {
	b = appendInts(b, int64(len(part.keys)), int64(len(part.events)), int64(len(part.libraries)), int64(part.firstDB), int64(part.lastDB))
	for i := range part.keys {
		b = part.keys[i].AppendFingerprint(b, now, tracked&StreamIdleTimes != 0)
	}
	for _, event := range part.events {
		if b = keyspace.AppendBool(b, event.message != nil); event.message != nil {
			b = keyspace.AppendStrings(append(b, byte(event.message.kind)), []string{event.message.channel, event.message.text})
		} else {
			b = keyspace.AppendBool(appendInts(b, int64(event.DB), int64(event.Class)), event.Quiet)
			b = keyspace.AppendStrings(keyspace.AppendString(keyspace.AppendString(b, event.Key), event.Event), event.subkeys)
		}
	}
	for _, change := range part.libraries {
		if b = keyspace.AppendBool(keyspace.AppendString(b, change.name), change.library != nil); change.library != nil {
			b = keyspace.AppendString(b, change.library.Code)
		}
	}
	return keyspace.AppendString(b, part.databaseEvent)
}

func (part *segment) estimateSize() int64 {
	const overhead = 64
	size := overhead * int64(1+len(part.keys)+len(part.events))
	for i := range part.keys {
		size += part.keys[i].Size()
	}
	for _, event := range part.events {
		if event.message != nil {
			size += int64(len(event.message.channel) + len(event.message.text))
		}
	}
	for _, change := range part.libraries {
		if change.library != nil {
			size += int64(len(change.library.Code))
		}
	}
	return size
}

// unitRecorder collects the current unit of a primary that has a Replication.
type unitRecorder struct {
	unit        Unit
	current     segment
	changedKeys []topic // with duplicates
	// eventMark and keyMark are the lengths of current.events and changedKeys when the current command began.
	eventMark, keyMark int
}

// getRecorder returns nil if nothing is to be propagated.
func (s *Server) getRecorder() *unitRecorder {
	if s.replication == nil || s.IsReplica() {
		return nil
	}
	if s.recorder == nil {
		s.recorder = new(unitRecorder)
	}
	return s.recorder
}

func (s *Server) markRecorder() {
	if r := s.recorder; r != nil {
		r.eventMark, r.keyMark = len(r.current.events), len(r.changedKeys)
	}
}

// discardRecordedCommand is for a command that emits events but changes nothing, as LTRIM may. Redis does not propagate it.
func (s *Server) discardRecordedCommand() {
	if r := s.recorder; r != nil {
		r.current.events, r.changedKeys = r.current.events[:r.eventMark], r.changedKeys[:r.keyMark]
	}
}

func (s *Server) recordChange(change keyspace.Change, subkeys []string) {
	if r := s.getRecorder(); r != nil {
		r.current.events = append(r.current.events, unitEvent{Change: change, subkeys: slices.Clone(subkeys)})
		r.changedKeys = append(r.changedKeys, topic{change.DB, change.Key})
	}
}

// recordKeys is for a command that may write with no event, as XACK does.
func (s *Server) recordKeys(db int, keys []string) {
	if r := s.getRecorder(); r != nil {
		for _, key := range keys {
			r.changedKeys = append(r.changedKeys, topic{db, key})
		}
	}
}

func (s *Server) recordMessage(kind topicKind, channel, text string) {
	if r := s.getRecorder(); r != nil {
		r.current.events = append(r.current.events, unitEvent{message: &publishedMessage{kind, channel, text}})
	}
}

func (s *Server) recordLibraryChange(change libraryChange) {
	if r := s.getRecorder(); r != nil {
		r.current.libraries = append(r.current.libraries, change)
	}
}

// recordDatabaseEvent is called before the flush or the swap.
func (s *Server) recordDatabaseEvent(event string, firstDB, lastDB int) {
	if r := s.getRecorder(); r != nil {
		r.current.databaseEvent, r.current.firstDB, r.current.lastDB = event, firstDB, lastDB
		r.closeSegment(s.keys)
	}
}

func (r *unitRecorder) closeSegment(keys *keyspace.Keyspace) {
	slices.SortFunc(r.changedKeys, func(a, b topic) int { return cmp.Or(a.db-b.db, cmp.Compare(a.name, b.name)) })
	for _, key := range slices.Compact(r.changedKeys) {
		r.current.keys = append(r.current.keys, keys.DB(key.db).SnapshotKey(key.name))
	}
	r.unit.segments, r.unit.size = append(r.unit.segments, r.current), r.unit.size+r.current.estimateSize()
	r.current, r.changedKeys, r.eventMark, r.keyMark = segment{}, nil, 0, 0
}

// propagateUnit hands what has been recorded, if anything, to the Replication.
func (s *Server) propagateUnit(id ConnID) {
	r := s.recorder
	if r == nil {
		return
	}
	if s.recorder = nil; len(r.changedKeys)+len(r.current.events)+len(r.current.libraries) > 0 {
		r.closeSegment(s.keys)
	}
	if len(r.unit.segments) > 0 && !s.IsReplica() {
		s.replicationOffset += r.unit.size
		s.replication.Propagate(id, new(r.unit))
	}
}
