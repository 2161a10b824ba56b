package keyspace

import "math"

// Databases is how many numbered databases there are.
const Databases = 16

// Owner marks what one holder may change in place. Whatever has another owner is shared, and is copied first.
type Owner struct{ _ byte }

// Keyspace is every database of one server. A keyspace and its clones belong to one goroutine at a time.
type Keyspace struct {
	tables           [Databases]*table // nil while empty
	owner            *Owner            // nil until the first write after a Clone
	listener         Listener
	now              int64
	size             int64
	earliestDeadline int64         // nothing expires before this time
	edited           []editedEntry // entries returned for editing and not yet accounted for
	log              *AccessLog
	logSource        int
}

type editedEntry struct {
	table *table
	entry *Entry
}

// New makes an empty keyspace.
func New(now int64) *Keyspace { return &Keyspace{now: now, earliestDeadline: math.MaxInt64} }

// Clone takes a snapshot in constant time. Both stay usable. The clone has no listener.
func (k *Keyspace) Clone() *Keyspace {
	k.FlushAccounting()
	k.LogReadOfAll()
	k.owner = nil
	clone := *k
	clone.listener, clone.edited, clone.log = nil, nil, nil
	return &clone
}

// SetListener sets the receiver of change events.
func (k *Keyspace) SetListener(listener Listener) { k.listener = listener }

// Now returns the time that Advance last gave.
func (k *Keyspace) Now() int64 { return k.now }

// Size estimates the bytes of all keys and values.
func (k *Keyspace) Size() int64 { return k.size }

// DB returns one database.
func (k *Keyspace) DB(index int) DB { return DB{k, index} }

// Swap exchanges the contents of two databases.
func (k *Keyspace) Swap(a, b int) {
	k.FlushAccounting()
	k.logReplacement(a, b)
	if k.listener != nil && a != b {
		existsInEither := func(key string) bool { return k.DB(a).Has(key) || k.DB(b).Has(key) }
		k.listener.OnReplace(a, EventSwap, existsInEither)
		k.listener.OnReplace(b, EventSwap, existsInEither)
	}
	k.tables[a], k.tables[b] = k.tables[b], k.tables[a]
}

// FlushAccounting brings sizes and deadlines up to date with the values that were edited.
// The dispatcher calls it after each command.
func (k *Keyspace) FlushAccounting() {
	if len(k.edited) > 0 {
		k.accountEdited()
	}
}

func (k *Keyspace) accountEdited() {
	for i, e := range k.edited {
		if e.entry.owner != nil {
			k.updateAccounting(e.table, e.entry)
		}
		k.edited[i] = editedEntry{}
	}
	k.edited = k.edited[:0]
}

// editTable returns a database's table, made private.
func (k *Keyspace) editTable(index int) *table {
	if k.owner == nil {
		k.owner = new(Owner)
	}
	t := k.tables[index]
	if t == nil {
		t = newTable(k.owner)
		k.tables[index] = t
	} else if t.owner != k.owner {
		t = t.cloneFor(k.owner)
		k.tables[index] = t
	}
	return t
}

// updateAccounting records an entry's current size and deadlines.
func (k *Keyspace) updateAccounting(t *table, e *Entry) {
	next := accounting{size: entryOverhead + int64(len(e.Key)) + e.Value.Size(), deadline: e.Deadline}
	if e.kind == TypeHash {
		if parts, ok := e.Value.(Expiring); ok {
			next.fieldDeadline = parts.NextDeadline()
		}
	}
	k.applyAccounting(t, e, next)
}

func (k *Keyspace) applyAccounting(t *table, e *Entry, next accounting) {
	growth := next.size - e.accounted.size
	k.size += growth
	t.size += growth
	if next.deadline != e.accounted.deadline || next.fieldDeadline != e.accounted.fieldDeadline {
		t.updateExpiryIndex(e.Key, e.accounted, next)
		if deadline := next.nextDeadline(); deadline != 0 {
			k.earliestDeadline = min(k.earliestDeadline, deadline)
			if k.log != nil && deadline == k.now+1 {
				k.log.SetsImminentDeadline = true
			}
		}
	}
	e.accounted = next
}
