package keyspace

// maxLoggedAccesses bounds a log, since one script can touch millions of keys.
const maxLoggedAccesses = 4096

// Access is a read or a write of one key, which need not exist.
type Access struct {
	// Source tells apart the keyspaces that share a log.
	Source, DB int
	Key        string
	IsWrite    bool
}

// AccessLog records what some commands did to keyspaces. They would do the same to any others in which the logged keys are equal.
type AccessLog struct {
	// Accesses are in order, and may repeat.
	Accesses []Access
	// ReadsAll says that they depended on other keys too, as DBSIZE and SCAN do.
	ReadsAll bool
	// HasUnloggedWrite says that Accesses was full.
	HasUnloggedWrite bool
	// SetsImminentDeadline says that they made something expire in the next millisecond.
	SetsImminentDeadline bool
}

// SetAccessLog starts recording, or with nil stops. A clone records nothing.
func (k *Keyspace) SetAccessLog(log *AccessLog, source int) { k.log, k.logSource = log, source }

// LogReadOfAll records a dependency on every key.
func (k *Keyspace) LogReadOfAll() {
	if k.log != nil {
		k.log.ReadsAll = true
	}
}

func (db DB) logAccess(key string, isWrite bool) {
	log := db.keyspace.log
	if count := len(log.Accesses); count > 0 {
		if last := &log.Accesses[count-1]; last.Key == key && last.DB == db.index && last.Source == db.keyspace.logSource {
			last.IsWrite = last.IsWrite || isWrite
			return
		}
	}
	if len(log.Accesses) == maxLoggedAccesses {
		log.ReadsAll, log.HasUnloggedWrite = true, log.HasUnloggedWrite || isWrite
		return
	}
	log.Accesses = append(log.Accesses, Access{db.keyspace.logSource, db.index, key, isWrite})
}

// logReplacement records a write, in each of the databases, of every key that one of them has.
func (k *Keyspace) logReplacement(indexes ...int) {
	if k.log == nil {
		return
	}
	for _, index := range indexes {
		for entry := range k.DB(index).EntriesFrom("") {
			for _, target := range indexes {
				k.DB(target).logAccess(entry.Key, true)
			}
			if k.log.HasUnloggedWrite {
				return
			}
		}
	}
}
