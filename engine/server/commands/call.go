// Package commands implements Redis's data commands, by family. A handler reaches its server only through Host.
package commands

import (
	"txlab/engine/choice"
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// Call is one run of a handler. It is reused afterwards, and Args may be too, so a handler retains neither.
//
// Its helpers record the first failure and return zero values, so a handler parses and looks up in Redis's
// order, and checks once before it writes:
//
//	count, list := c.ParseInt(c.Args[2]), readValue[*keyspace.List](c, c.Args[1])
//	if c.Failed() {
//		return c.Failure()
//	}
type Call struct {
	Host
	Args    []string // with the command's name first
	DB      keyspace.DB
	Config  *Config
	Spec    *Spec
	failure resp.Value
}

// Host is what a data command needs from the server and the connection.
type Host interface {
	Protocol() int // 2 or 3
	IsQuery() bool // a check sent the command, so it must have no side effect
	IsScripted() bool
	Keyspace() *keyspace.Keyspace
	// Lookup returns a key's value, which must not be changed, or nil. It counts as an access, and in a read as a hit or a miss.
	Lookup(key string) keyspace.Value

	CanBlock() bool // false inside EXEC and scripts
	// Block makes the connection wait; the handler returns its result. A call that cannot block times out at once.
	Block(Wait) resp.Value
	MarkForRecheck(key string) // the Wait.NextDueTime of its waiters may now be earlier

	// ReserveBytes and CheckReplySize report whether the data or the reply may have the bytes, and fail the call if not.
	// The dispatcher has already reserved the size of the arguments.
	ReserveBytes(bytes int64) bool
	CheckReplySize(bytes int64) bool
	// FailUnsupported fails the call at a limit that Redis does not have, unless it has failed already.
	FailUnsupported(format string, args ...any) resp.Value
	ChargeLookups(count int) // for work that neither the reply nor the changes show

	// These record that the result depends on state that fingerprints omit by default.
	ObserveClock()
	ObserveStatistics()
	ObserveStreamIdleTimes()
	Chooser() choice.Chooser  // may be nil
	DrawRandom(count int) int // from the seeded generator, in [0, count)
	// TrackScan calls offerRepeat, until that succeeds once, while length is less than on an earlier page: Redis repeats
	// elements when its table shrinks. A cursor that this connection did not get has an unknown history, so it qualifies too.
	TrackScan(length int, cursor, next uint64, offerRepeat func() bool)

	CountChanges(count int) // where that is not one for each event; 0 means that there is nothing to persist
	CountHit(isHit bool)
	CountRead(key string, isHit bool) // CountHit, and the keymiss notification
	CountExpiredKey()
	CountExpiredField()
}

// Config holds the parameters that data commands read.
type Config struct {
	HashMaxListpackEntries, HashMaxListpackValue int
	SetMaxIntsetEntries                          int
	SetMaxListpackEntries, SetMaxListpackValue   int
	ZsetMaxListpackEntries, ZsetMaxListpackValue int
	ListMaxListpackSize                          int
	StreamNodeMaxEntries, StreamNodeMaxBytes     int
	StreamIdmpDuration, StreamIdmpMaxSize        int
	ProtoMaxBulkLen, HLLSparseMaxBytes           int
	MaxMemoryPolicy                              string
	IsCluster                                    bool
}

// AppliesSlotRules reports whether keys must share a slot. A check may read any keys together.
func (c *Call) AppliesSlotRules() bool { return c.Config.IsCluster && !c.IsQuery() }

// Now returns the time, for converting between a time to live and a deadline. Any other use needs Clock.
func (c *Call) Now() int64 { return c.Keyspace().Now() }

// Clock returns the time, for a command whose reply or effect depends on the absolute time.
func (c *Call) Clock() int64 {
	c.ObserveClock()
	return c.Now()
}

// Fail records an error, unless there is one already, and returns the first. That is then the call's reply.
func (c *Call) Fail(failure resp.Value) resp.Value {
	if !c.Failed() {
		c.failure = failure
	}
	return c.failure
}

// Failed reports whether the call has an error.
func (c *Call) Failed() bool { return c.failure.Kind == resp.KindError }

// Failure returns the call's first error.
func (c *Call) Failure() resp.Value { return c.failure }

// Name returns the command's name in the table.
func (c *Call) Name() string { return c.Spec.Name }

// readValue returns a key's value, which must not be changed. It is nil if the key is missing or the call has failed,
// as it does when the key holds another type.
func readValue[T keyspace.Value](c *Call, key string) (value T) {
	if c.Failed() {
		return value
	}
	found := c.Lookup(key)
	value, ok := found.(T)
	if !ok && found != nil {
		c.Fail(errWrongType)
	}
	return value
}

// editValue is like readValue, but the value may be changed. Report the change with c.DB.NotifyChange.
func editValue[T keyspace.Value](c *Call, key string) T {
	value := readValue[T](c, key)
	if !c.Failed() {
		value, _ = c.DB.Edit(key).(T)
	}
	return value
}

// editOrCreateValue is like editValue, but gives a missing key a new value, which the handler must not leave empty.
func editOrCreateValue[T keyspace.Value](c *Call, key string, create func() T) T {
	if c.Failed() || c.DB.Has(key) {
		return editValue[T](c, key)
	}
	value := create()
	c.DB.Put(key, value, 0)
	return value
}

// peekEntry returns a key's entry, or nil. It counts as a hit or a miss, but leaves the key's idle time alone.
func (c *Call) peekEntry(key string) *keyspace.Entry {
	entry := c.DB.Entry(key)
	c.CountRead(key, entry != nil)
	return entry
}

// lookupSource is Lookup for a key that a command only reads. It counts as a hit or a miss even if the command writes.
func (c *Call) lookupSource(key string) keyspace.Value {
	if c.Spec.Flags&Write != 0 {
		c.peekEntry(key)
	}
	return c.Lookup(key)
}

// readSource is to lookupSource what readValue is to Lookup.
func readSource[T keyspace.Value](c *Call, key string) T {
	if c.Spec.Flags&Write != 0 && !c.Failed() {
		c.peekEntry(key)
	}
	return readValue[T](c, key)
}

// storeResult puts a command's result at a key, or deletes the key if the result is empty, and replies with its length.
func (c *Call) storeResult(key string, result keyspace.Value, event string) resp.Value {
	if result.Len() == 0 {
		c.DB.Delete(key)
	} else if c.ReserveBytes(result.Size()) {
		c.DB.Put(key, result, 0)
		c.DB.NotifyChange(key, event)
	}
	return resp.Int(result.Len())
}

// handleLength returns the length of a value of one type.
func handleLength[T keyspace.Value](c *Call) resp.Value {
	if value := readValue[T](c, c.Args[1]); !c.Failed() && c.DB.Has(c.Args[1]) {
		return resp.Int(value.Len())
	}
	return resp.Int(0)
}

// Wait specifies what a blocked command waits for. It is run again, from the start, when one of its keys has the type.
type Wait struct {
	Keys      []string
	Type      keyspace.Type
	Timeout   int64       // in milliseconds; 0 for ever
	Args      []string    // what to run then, if not the same arguments, as when XREAD has resolved "$"
	OnTimeout *resp.Value // the reply then, if not a null array
	OnDelete  bool        // also run it when a key is deleted or takes another type, as XREADGROUP needs
	// NextDueTime, if set, computes from the data alone when the command will have a result though no key grows.
	// Whatever can make that sooner, and does not run the command again, must call MarkForRecheck.
	NextDueTime func(keyspace.DB) (time int64, ok bool)
}

// TimeoutReply returns OnTimeout or its default.
func (w *Wait) TimeoutReply() resp.Value {
	if w.OnTimeout != nil {
		return *w.OnTimeout
	}
	return resp.NullArray
}

// Work that costs about as much as one lookup in a set, for ChargeLookups.
const (
	listElementsPerLookup = 16
	bitmapBytesPerLookup  = 128
	comparisonsPerLookup  = 32 // of two bytes
)
