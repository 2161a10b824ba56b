package keyspace

// Class is a set of kinds of event, as notify-keyspace-events names them.
type Class uint16

// The classes of event. The first six follow the order of the types.
const (
	ClassString Class = 1 << iota
	ClassList
	ClassSet
	ClassSortedSet
	ClassHash
	ClassStream
	ClassGeneric
	ClassExpired
	ClassEvicted
	ClassNew
	ClassOverwritten
	ClassTypeChanged
	ClassKeyMiss
)

// Events of a whole database. Their Change has no key.
const (
	EventFlush = "flushdb"
	EventSwap  = "swapdb"
)

// Change is something that happened to a key. Event is the name of its keyspace notification.
type Change struct {
	DB    int
	Key   string
	Event string
	Class Class
	Quiet bool // it dirties no watch
}

// Listener receives every change as it happens.
type Listener interface {
	// OnChange takes a Change's parts, which in wasm are faster to pass than the whole. It also names the fields of
	// a hash that the change is to, which must not be kept.
	OnChange(db int, key, event string, class Class, isQuiet bool, subkeys []string)
	// NeedsOverwriteEvents reports whether the quiet event that comes with nearly every SET is worth making.
	NeedsOverwriteEvents() bool
	// OnReplace is called just before a whole database is emptied or swapped.
	// The keys that either the old or the new contents hold are the ones that change.
	OnReplace(db int, event string, isAffected func(key string) bool)
	// AfterExpiry is called when Advance has emitted the events of one key.
	AfterExpiry()
}

func classifyEvent(event string, t Type) Class {
	switch event {
	case "del", "expire", "persist", "rename_from", "rename_to", "move_from", "move_to", "copy_to":
		return ClassGeneric
	case "expired":
		return ClassExpired
	case "evicted":
		return ClassEvicted
	}
	return 1 << t
}

func (db DB) emitEvent(key, event string, class Class, isQuiet bool, subkeys ...string) {
	if db.keyspace.log != nil {
		db.logAccess(key, true)
	}
	if listener := db.keyspace.listener; listener != nil {
		listener.OnChange(db.index, key, event, class, isQuiet, subkeys)
	}
}
