package keyspace

import "iter"

// DB is a handle on one database. It holds no expired keys, because Advance removes them at once.
//
// A write is Put, Edit, SetDeadline or Remove, which emit no event, and then NotifyChange with the event's name.
// That one call dirties watches, wakes blocked clients, publishes the notification and marks the timeline.
type DB struct {
	keyspace *Keyspace
	index    int
}

// table is for whatever looks at more than one key.
func (db DB) table() *table {
	db.keyspace.LogReadOfAll()
	return db.keyspace.tables[db.index]
}

// Index returns the database's number.
func (db DB) Index() int { return db.index }

// Len returns the number of keys.
func (db DB) Len() int {
	if t := db.table(); t != nil {
		return t.entries.Len()
	}
	return 0
}

// Entry returns a key's entry, or nil. It is valid until the next write.
func (db DB) Entry(key string) *Entry { return db.findEntry(key, false) }

func (db DB) findEntry(key string, isWrite bool) *Entry {
	if db.keyspace.log != nil {
		db.logAccess(key, isWrite)
	}
	return db.keyspace.tables[db.index].find(key)
}

// Has reports whether the key exists.
func (db DB) Has(key string) bool { return db.Entry(key) != nil }

// Get returns a key's value, or nil. It must not be changed.
func (db DB) Get(key string) Value {
	if e := db.Entry(key); e != nil {
		return e.Value
	}
	return nil
}

// Deadline returns when a key expires, or 0 if it never does or is missing.
func (db DB) Deadline(key string) int64 {
	if e := db.Entry(key); e != nil {
		return e.Deadline
	}
	return 0
}

// EntriesFrom yields the entries in key order, starting at the first key not below the given one.
// The database must not be written meanwhile.
func (db DB) EntriesFrom(key string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if t := db.table(); t != nil {
			t.entries.AscendGreaterOrEqual(&Entry{Key: key}, yield)
		}
	}
}

// editEntry returns a key's entry, made ready to change, or nil.
func (db DB) editEntry(key string) (*table, *Entry) {
	e := db.findEntry(key, true)
	if e == nil {
		return nil, nil
	}
	t := db.keyspace.tables[db.index]
	if e.owner != db.keyspace.owner {
		t, e = db.unshareEntry(e)
	}
	if t.summaries != nil {
		t.invalidateSums(key, e)
	}
	e.hashes = nil
	return t, e
}

func (db DB) unshareEntry(e *Entry) (*table, *Entry) {
	t := db.keyspace.editTable(db.index)
	if e.owner != t.owner {
		unshared := *e
		unshared.owner, unshared.sharedValue = t.owner, true
		e = &unshared
		t.insert(e)
	}
	return t, e
}

// Touch records that an entry was used now, for OBJECT IDLETIME.
func (db DB) Touch(e *Entry) {
	if e.AccessTime != db.keyspace.now/1000 {
		db.touch(e)
	}
}

func (db DB) touch(e *Entry) {
	_, e = db.unshareEntry(e)
	e.AccessTime = db.keyspace.now / 1000
}

// CountAccess records a use of a key, if it exists, for OBJECT FREQ.
func (db DB) CountAccess(key string) {
	if e := db.Entry(key); e != nil {
		_, e = db.unshareEntry(e)
		e.AccessCount++
	}
}

// Edit returns a key's value, which may be changed until the command ends; or nil.
func (db DB) Edit(key string) Value {
	t, e := db.editEntry(key)
	if e == nil {
		return nil
	}
	if e.sharedValue {
		e.Value, e.sharedValue = e.Value.Clone(), false
	}
	db.keyspace.edited = append(db.keyspace.edited, editedEntry{t, e})
	return e.Value
}

// Put sets a key's value and deadline (0 for none), in place of any that it had.
// No other key may hold the value, which may be changed until the command ends.
func (db DB) Put(key string, value Value, deadline int64) {
	t, e := db.editEntry(key)
	t, e = db.storeEntry(t, e, key, value, value.Type(), deadline)
	db.keyspace.edited = append(db.keyspace.edited, editedEntry{t, e})
}

// PutString is Put with NewString, but reuses the value that it replaces if it can.
func (db DB) PutString(key, text string, deadline int64) {
	t, e := db.editEntry(key)
	var value *String
	if e != nil && e.kind == TypeString && !e.sharedValue {
		value = e.Value.(*String)
	} else {
		value = new(String)
	}
	value.set(key, text)
	t, e = db.storeEntry(t, e, key, value, TypeString, deadline)
	db.keyspace.applyAccounting(t, e, accounting{size: entryOverhead + int64(len(key)+len(text)), deadline: deadline})
}

func (db DB) storeEntry(t *table, e *Entry, key string, value Value, kind Type, deadline int64) (*table, *Entry) {
	if e == nil {
		t = db.keyspace.editTable(db.index)
		e = &Entry{Key: key, Value: value, owner: t.owner, kind: kind}
		t.invalidateSums(key, nil)
		t.insert(e)
		db.emitEvent(key, "new", ClassNew, true)
	} else if listener := db.keyspace.listener; listener != nil && listener.NeedsOverwriteEvents() {
		db.emitEvent(key, "overwritten", ClassOverwritten, true)
		if e.kind != kind {
			db.emitEvent(key, "type_changed", ClassTypeChanged, true)
		}
	}
	e.Value, e.kind, e.sharedValue = value, kind, false
	e.Deadline, e.AccessTime = deadline, db.keyspace.now/1000
	return t, e
}

// SetDeadline sets when an existing key expires: a time after now, or 0 for never.
func (db DB) SetDeadline(key string, deadline int64) {
	t, e := db.editEntry(key)
	e.Deadline = deadline
	db.keyspace.updateAccounting(t, e)
}

// Remove takes a key out, and reports whether it was there.
func (db DB) Remove(key string) bool {
	e := db.findEntry(key, true)
	if e == nil {
		return false
	}
	t := db.keyspace.editTable(db.index)
	t.invalidateSums(key, e)
	t.remove(e)
	if e.owner != t.owner {
		shared := *e
		e = &shared
	}
	db.keyspace.applyAccounting(t, e, accounting{})
	e.owner = nil
	return true
}

// Delete removes a key and emits "del", if it is there.
func (db DB) Delete(key string) bool {
	removed := db.Remove(key)
	if removed {
		db.NotifyChange(key, "del")
	}
	return removed
}

// NotifyChange emits an event for a write by the name of its keyspace notification, with the fields of a hash that it was to.
// A list, set, sorted set or hash that was left empty is then deleted.
func (db DB) NotifyChange(key, event string, subkeys ...string) {
	e := db.emitForKey(key, event, false, subkeys)
	if e != nil && e.kind != TypeString && e.kind != TypeStream && e.Value.Len() == 0 {
		db.Delete(key)
	}
}

// NotifyQuietly emits an event for a write that does not dirty watches in Redis, such as one to a consumer group.
// It never deletes the key.
func (db DB) NotifyQuietly(key, event string) { db.emitForKey(key, event, true, nil) }

// NotifyWatchers reports a write that has no keyspace notification in Redis, such as PFCOUNT's to its cache.
func (db DB) NotifyWatchers(key, event string) { db.emitEvent(key, event, 0, false) }

func (db DB) emitForKey(key, event string, isQuiet bool, subkeys []string) *Entry {
	e := db.Entry(key)
	kind := TypeString
	if e != nil {
		kind = e.kind
	}
	db.emitEvent(key, event, classifyEvent(event, kind), isQuiet, subkeys...)
	return e
}

// Flush removes every key.
func (db DB) Flush() {
	k, t := db.keyspace, db.table()
	if t == nil {
		return
	}
	k.FlushAccounting()
	k.logReplacement(db.index)
	if k.listener != nil {
		k.listener.OnReplace(db.index, EventFlush, db.Has)
	}
	k.size -= t.size
	k.tables[db.index] = nil
}

// Transfer puts a value that came from another key in the place of whatever a key holds, and calls notify
// for the command's own events. Unlike Put, it reports an overwritten value last, as RENAME and COPY do.
func (db DB) Transfer(key string, value Value, deadline int64, notify func()) {
	if text, ok := value.(*String); ok {
		text.MoveTo(key)
	}
	old := db.Get(key)
	db.Remove(key)
	db.Put(key, value, deadline)
	notify()
	if old != nil {
		db.emitEvent(key, "overwritten", ClassOverwritten, true)
		if old.Type() != value.Type() {
			db.emitEvent(key, "type_changed", ClassTypeChanged, true)
		}
	}
}
