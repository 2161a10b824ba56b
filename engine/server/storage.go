package server

import "maps"

// Persistence is what the parameters appendonly and appendfsync select together.
type Persistence uint8

// The persistence modes.
const (
	PersistNone Persistence = iota // appendonly no
	PersistAlways
	PersistEverySecond
	PersistNoFsync // appendfsync no: the operating system decides when to flush
)

// fsyncPolicies has the value of appendfsync for each Persistence.
var fsyncPolicies = []string{PersistAlways: "always", PersistEverySecond: "everysec", PersistNoFsync: "no"}

// makeConfig returns what a configuration file would hold for the options.
func (o *Options) makeConfig() *Config {
	changed := map[string]string{}
	if o.Persistence != PersistNone {
		changed["appendonly"] = "yes"
	}
	if o.Persistence != PersistNone && o.Persistence != PersistEverySecond { // the default of appendfsync
		changed["appendfsync"] = fsyncPolicies[o.Persistence]
	}
	if o.EvictionPolicy != "" && o.EvictionPolicy != noEviction {
		changed["maxmemory-policy"] = o.EvictionPolicy
	}
	if o.Cluster {
		changed["cluster-enabled"], changed["databases"] = "yes", "1"
	}
	if len(changed) == 0 {
		return defaultConfig()
	}
	return newConfig(changed)
}

// Storage is a simulator's model of the append-only file.
type Storage interface {
	// Commit is called after each unit that changed the data or the function libraries: a command, a whole EXEC or
	// script, or a blocked command that was served. It may call Server.Disk. id is the connection whose WAITAOF must wait for it, or NoConn.
	Commit(id ConnID)
	// IsSynced reports whether every unit of a connection is on disk.
	IsSynced(id ConnID) bool
}

// SetStorage sets the model of the append-only file. With none, every write counts as synced.
func (s *Server) SetStorage(storage Storage) { s.storage = storage }

// Persistence returns the mode of the current configuration.
func (s *Server) Persistence() Persistence { return s.config.persistence }

// SaveConfig makes the current appendonly and appendfsync survive a restart, as if they were in the configuration file.
func (s *Server) SaveConfig() {
	saved := maps.Clone(s.savedConfig.changed)
	for _, name := range [...]string{"appendonly", "appendfsync"} {
		if delete(saved, name); s.config.changed[name] != "" {
			saved[name] = s.config.changed[name]
		}
	}
	s.savedConfig = newConfig(saved)
}

// Disk returns, in constant time, a server that holds only what persists: the data, the functions and the saved configuration.
func (s *Server) Disk() *Server {
	return bootServer(*s.options, s.savedConfig, s.keys.Clone(), s.scripts.clonePersistent())
}

// Restart boots a new server from what persists of this one, which is unchanged.
func (s *Server) Restart(now int64) *Server { return s.RestartFrom(s, now) }

// RestartFrom boots this server's successor, in the same role, from the data and functions of disk. Neither of the two is changed.
func (s *Server) RestartFrom(disk *Server, now int64) *Server {
	booted := bootServer(*s.options, s.savedConfig, disk.keys.Clone(), disk.scripts.clonePersistent())
	if booted.Advance(now); s.IsReplica() {
		booted.demote()
	}
	booted.stats, booted.microseconds = stats{startTime: now}, s.microseconds
	return booted
}

// beginUnit starts an atomic unit of execution. A command that is allowed while a script is suspended starts none.
func (s *Server) beginUnit(c *conn) {
	if s.currentConn = c; s.suspended == nil {
		s.changesBeforeUnit = s.stats.changes
	}
}

// endUnit commits the unit, unless its script is suspended. writer is the connection whose WAIT and WAITAOF then wait for it.
func (s *Server) endUnit(writer ConnID) {
	if s.currentConn = nil; s.suspended != nil {
		return
	}
	if s.hasReadTime {
		s.microseconds, s.hasReadTime = s.microseconds+1, false
	}
	if s.storage != nil && s.stats.changes != s.changesBeforeUnit {
		s.storage.Commit(writer)
	}
	s.propagateUnit(writer)
}

// isSynced is true inside a script, whose internal connection has no replication offset in Redis either.
func (s *Server) isSynced(id ConnID) bool {
	return s.storage == nil || id == NoConn || s.storage.IsSynced(id)
}
