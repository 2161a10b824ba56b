package keyspace

// KeySnapshot is a key as it was at one moment. It never changes.
type KeySnapshot struct {
	DB       int
	Key      string
	value    Value // nil if the key was missing
	deadline int64
}

// SnapshotKey copies a key in constant time. No command may be editing it.
func (db DB) SnapshotKey(key string) KeySnapshot {
	snapshot := KeySnapshot{DB: db.index, Key: key}
	if e := db.Entry(key); e != nil {
		if e.owner == db.keyspace.owner {
			e.sharedValue = true
		}
		snapshot.value, snapshot.deadline = e.Value, e.Deadline
	}
	return snapshot
}

// Exists reports whether the key existed.
func (s *KeySnapshot) Exists() bool { return s.value != nil }

// Deadline is when the key expires, or 0.
func (s *KeySnapshot) Deadline() int64 { return s.deadline }

// WithDeadline is the same value with another deadline.
func (s *KeySnapshot) WithDeadline(deadline int64) KeySnapshot {
	return KeySnapshot{s.DB, s.Key, s.value, deadline}
}

// HasExpiringParts reports whether the value itself changes as time passes, as a hash with a field that expires does.
func (s *KeySnapshot) HasExpiringParts() bool {
	parts, ok := s.value.(Expiring)
	return ok && parts.NextDeadline() != 0
}

// ListVolatile has a snapshot of each key that has a deadline or a part with one, up to maxCount of them.
func (k *Keyspace) ListVolatile(maxCount int) (snapshots []KeySnapshot) {
	k.FlushAccounting()
	for index, t := range k.tables {
		if t != nil && t.expiryIndex != nil {
			t.expiryIndex.Ascend(func(r ranked) bool {
				snapshots = append(snapshots, k.DB(index).SnapshotKey(r.key))
				return len(snapshots) < maxCount
			})
		}
	}
	return snapshots
}

// Size estimates the bytes of the key and its value.
func (s *KeySnapshot) Size() int64 {
	if s.value == nil {
		return int64(len(s.Key))
	}
	return int64(len(s.Key)) + s.value.Size()
}

// getLiveValue returns the value without the parts that have expired by now, or nil if nothing is left.
func (s *KeySnapshot) getLiveValue(now int64) Value {
	if s.deadline != 0 && s.deadline <= now {
		return nil
	}
	if parts, ok := s.value.(Expiring); !ok || parts.NextDeadline() == 0 || parts.NextDeadline() > now {
		return s.value
	}
	value := s.value.Clone()
	if value.(Expiring).Expire(now); value.Len() == 0 {
		return nil
	}
	return value
}

// Restore makes a key what it was in a snapshot, less what has expired, and reports whether it now exists. It emits no event.
func (k *Keyspace) Restore(snapshot *KeySnapshot) bool {
	db, value := k.DB(snapshot.DB), snapshot.getLiveValue(k.now)
	if value == nil {
		db.Remove(snapshot.Key)
		return false
	}
	listener := k.listener
	k.listener = nil
	t, e := db.editEntry(snapshot.Key)
	t, e = db.storeEntry(t, e, snapshot.Key, value, value.Type(), snapshot.deadline)
	e.sharedValue, k.listener = true, listener
	k.updateAccounting(t, e)
	return true
}

// AppendFingerprint adds all that restoring the snapshot at now or later could show, with deadlines relative to now.
func (s *KeySnapshot) AppendFingerprint(b []byte, now int64, withStreamIdleTimes bool) []byte {
	value := s.getLiveValue(now)
	b = AppendBool(AppendBool(AppendString(append(b, byte(s.DB)), s.Key), s.Exists()), value != nil)
	if value == nil {
		return b
	}
	b = AppendDeadline(value.AppendFingerprint(append(b, byte(value.Type())), now), s.deadline, now)
	if stream, ok := value.(*Stream); ok && withStreamIdleTimes {
		b = stream.groupTimes.appendFingerprint(b, now)
	}
	return b
}
