package server

import (
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/server/commands"
)

// EvictionPolicies lists the values of maxmemory-policy.
var EvictionPolicies = []string{
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm",
	"allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", noEviction,
}

const noEviction = "noeviction"

// KeyRef names a key of one database.
type KeyRef struct {
	DB  int
	Key string
}

// HasEvictingMaxMemory reports whether maxmemory is set together with a policy that evicts.
func (s *Server) HasEvictingMaxMemory() bool {
	return s.config.maxMemory != 0 && s.config.MaxMemoryPolicy != noEviction
}

func (s *Server) evictsVolatileOnly() bool {
	return strings.HasPrefix(s.config.MaxMemoryPolicy, "volatile-")
}

func (s *Server) countEvictableIn(db int) int {
	switch {
	case s.IsReplica() || s.config.MaxMemoryPolicy == noEviction:
		return 0
	case s.evictsVolatileOnly():
		count, _ := s.keys.DB(db).CountVolatile()
		return count
	}
	return s.keys.DB(db).Len()
}

// CountEvictable is the length of ListEvictable, in constant time.
func (s *Server) CountEvictable() (count int) {
	for db := range keyspace.Databases {
		count += s.countEvictableIn(db)
	}
	return count
}

// ListEvictable lists the keys that maxmemory-policy allows to be evicted, by database and name. A replica has none.
func (s *Server) ListEvictable() (keys []KeyRef) {
	isVolatileOnly := s.evictsVolatileOnly()
	for db := range keyspace.Databases {
		if s.countEvictableIn(db) == 0 {
			continue
		}
		for entry := range s.keys.DB(db).EntriesFrom("") {
			if entry.Deadline != 0 || !isVolatileOnly {
				keys = append(keys, KeyRef{db, entry.Key})
			}
		}
	}
	return keys
}

// Evict removes a key of ListEvictable, as memory pressure would. No script may be running.
func (s *Server) Evict(key KeyRef) {
	s.evictKey(key)
	s.processPending()
}

func (s *Server) evictKey(key KeyRef) {
	if db := s.keys.DB(key.DB); db.Remove(key.Key) {
		s.stats.evictedKeys++
		db.NotifyChange(key.Key, "evicted")
		s.commitToStorage()
		s.propagateUnit(NoConn)
	}
}

// evictToMaxMemory runs before each command that a client sends, so never inside EXEC or a script.
func (s *Server) evictToMaxMemory() {
	for s.suspended == nil && s.pause.deadline == 0 && s.exceedsMaxMemory() && s.CountEvictable() > 0 {
		s.dependencies |= OtherConnections
		s.evictKey(s.chooseVictim())
	}
}

func (s *Server) chooseVictim() KeyRef {
	if s.chooser != nil {
		if index, isChosen := s.chooser.ChooseIndex(int64(s.CountEvictable())); isChosen {
			s.instructions += int64(s.CountEvictable()) * instructionsPerLookup
			return s.ListEvictable()[index]
		}
	}
	return s.sampleVictim()
}

// sampleVictim approximates the policy as Redis does, by the best of a random sample from each database.
func (s *Server) sampleVictim() (victim KeyRef) {
	const poolSize = 16 // Redis also keeps this many candidates from earlier samples
	s.dependencies |= Random | Statistics
	var best int64
	isFound := false
	for index := range keyspace.Databases {
		if s.countEvictableIn(index) == 0 {
			continue
		}
		db, startRank := s.keys.DB(index), int64(s.random.Uint64()%keyspace.MaxScanRank)
		for _, key := range db.SampleKeys(startRank, s.config.evictionSamples+poolSize, s.evictsVolatileOnly()) {
			if score := s.scoreRetention(db.Entry(key)); !isFound || score < best {
				victim, best, isFound = KeyRef{index, key}, score, true
			}
		}
	}
	return victim
}

// scoreRetention is lowest for the key that the policy evicts first.
func (s *Server) scoreRetention(entry *keyspace.Entry) int64 {
	switch _, order, _ := strings.Cut(s.config.MaxMemoryPolicy, "-"); order {
	case "lru", "lrm":
		return entry.AccessTime
	case "lfu":
		return commands.EstimateFrequency(entry, s.clock)
	case "ttl":
		return entry.Deadline
	}
	return int64(s.random.Uint64() >> 1)
}
