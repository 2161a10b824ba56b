package commands

import (
	"math"

	"txlab/engine/resp"
)

func declareExpireCommands() []Spec {
	const conditions = " [NX | XX | GT | LT]"
	return []Spec{
		{Name: "expire", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: seconds.bindHandler(handleExpire),
			Syntax: "key seconds" + conditions, Summary: "Makes a key expire after some seconds."},
		{Name: "pexpire", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: millis.bindHandler(handleExpire),
			Syntax: "key milliseconds" + conditions, Summary: "Makes a key expire after some milliseconds."},
		{Name: "expireat", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: unixSeconds.bindHandler(handleExpire),
			Syntax: "key unix-time-seconds" + conditions, Summary: "Makes a key expire at a Unix time in seconds."},
		{Name: "pexpireat", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: unixMillis.bindHandler(handleExpire),
			Syntax: "key unix-time-milliseconds" + conditions, Summary: "Makes a key expire at a Unix time in milliseconds."},
		{Name: "ttl", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: seconds.bindHandler(handleTTL),
			Syntax: "key", Summary: "Returns the seconds that a key has left: -1 if it never expires, -2 if it is missing."},
		{Name: "pttl", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: millis.bindHandler(handleTTL),
			Syntax: "key", Summary: "Returns the milliseconds that a key has left: -1 if it never expires, -2 if it is missing."},
		{Name: "expiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: unixSeconds.bindHandler(handleTTL),
			Syntax: "key", Summary: "Returns when a key expires, as a Unix time in seconds."},
		{Name: "pexpiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: unixMillis.bindHandler(handleTTL),
			Syntax: "key", Summary: "Returns when a key expires, as a Unix time in milliseconds."},
		{Name: "persist", Arity: 2, Flags: Write | Fast, Keys: OneKey, Run: handlePersist,
			Syntax: "key", Summary: "Stops a key from expiring."},
	}
}

func handleExpire(c *Call, unit timeUnit) resp.Value {
	var conditions expiryConditions
	for _, word := range c.Args[3:] {
		condition := parseExpiryCondition(word)
		if condition == 0 {
			return errWithArgument("ERR Unsupported option ", word)
		}
		conditions |= condition
	}
	if conditions&ifNoDeadline != 0 && conditions != ifNoDeadline {
		return resp.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	}
	if conditions&ifLater != 0 && conditions&ifEarlier != 0 {
		return resp.Error("ERR GT and LT options at the same time are not compatible")
	}
	key, deadline := c.Args[1], c.computeDeadline(c.ParseInt(c.Args[2]), unit, math.MaxInt64)
	if c.Failed() || c.Lookup(key) == nil || !conditions.allowsChange(c.DB.Deadline(key), deadline) {
		return resp.Int(0)
	}
	c.expireKey(key, deadline)
	return resp.Int(1)
}

// expireKey sets an existing key's deadline, or deletes it if that has come.
func (c *Call) expireKey(key string, deadline int64) {
	if deadline <= c.Now() {
		c.DB.Delete(key)
		return
	}
	c.DB.SetDeadline(key, deadline)
	c.DB.NotifyChange(key, "expire")
}

// storeExpired stands for storing a key whose deadline has come already.
func (c *Call) storeExpired(key string) {
	c.DB.Delete(key)
	c.CountExpiredKey()
}

func handleTTL(c *Call, unit timeUnit) resp.Value {
	entry := c.peekEntry(c.Args[1])
	if entry == nil {
		return resp.Int(-2)
	}
	return c.makeDeadlineReply(entry.Deadline, unit, unit.millis/2)
}

func handlePersist(c *Call) resp.Value {
	return BoolToInt(c.Lookup(c.Args[1]) != nil && c.persistKey(c.Args[1]))
}

func (c *Call) persistKey(key string) bool {
	if c.DB.Deadline(key) == 0 {
		return false
	}
	c.DB.SetDeadline(key, 0)
	c.DB.NotifyChange(key, "persist")
	return true
}

// timeUnit is how a command counts time.
type timeUnit struct {
	millis     int64
	isAbsolute bool // since the epoch, and not from now
}

var (
	seconds     = timeUnit{1000, false}
	millis      = timeUnit{1, false}
	unixSeconds = timeUnit{1000, true}
	unixMillis  = timeUnit{1, true}
)

// bindHandler makes a handler of one that serves several commands, which differ in their unit alone.
func (u timeUnit) bindHandler(run func(*Call, timeUnit) resp.Value) func(*Call) resp.Value {
	return func(c *Call) resp.Value { return run(c, u) }
}

// expiryOption is one of the options EX, PX, EXAT, PXAT, KEEPTTL and PERSIST. The zero value is none of them.
type expiryOption struct {
	unit                   timeUnit
	keepTTL, handlePersist bool
}

func parseExpiryOption(word string) (option expiryOption) {
	switch {
	case IsKeyword(word, "EX"):
		option.unit = seconds
	case IsKeyword(word, "PX"):
		option.unit = millis
	case IsKeyword(word, "EXAT"):
		option.unit = unixSeconds
	case IsKeyword(word, "PXAT"):
		option.unit = unixMillis
	default:
		option.keepTTL, option.handlePersist = IsKeyword(word, "KEEPTTL"), IsKeyword(word, "PERSIST")
	}
	return option
}

func (l expiryOption) isSet() bool { return l != expiryOption{} }

// hasTime reports whether the option is followed by a time.
func (l expiryOption) hasTime() bool { return l.unit.millis != 0 }

func (c *Call) errExpireTime() resp.Value {
	return Errorf("ERR invalid expire time in '%s' command", c.Name())
}

// computeDeadline converts a time in some unit to a deadline, or fails the call if that would exceed maxDeadline.
func (c *Call) computeDeadline(time int64, unit timeUnit, maxDeadline int64) int64 {
	var base int64
	if !unit.isAbsolute {
		base = c.Now()
	}
	// Whether a huge time to live is refused depends on what time it is.
	if unit.isAbsolute || time > maxDeadline/2/unit.millis {
		c.ObserveClock()
	}
	if time < math.MinInt64/unit.millis || time > (maxDeadline-base)/unit.millis {
		c.Fail(c.errExpireTime())
		return 0
	}
	return base + time*unit.millis
}

// parseOptionDeadline returns the deadline that an option of SET and related commands gives, or 0 if it gives none.
func (c *Call) parseOptionDeadline(option expiryOption, time string) int64 {
	if !option.hasTime() || c.Failed() {
		return 0
	}
	n := c.ParseInt(time)
	if n <= 0 {
		c.Fail(c.errExpireTime())
	}
	return c.computeDeadline(n, option.unit, math.MaxInt64)
}

// isPast reports whether an option's deadline has come already.
func (c *Call) isPast(deadline int64) bool { return deadline != 0 && deadline <= c.Now() }

// makeDeadlineReply returns a deadline as TTL and related commands give it. Rounding is added before dividing by the unit.
func (c *Call) makeDeadlineReply(deadline int64, unit timeUnit, rounding int64) resp.Value {
	switch {
	case deadline == 0:
		return resp.Int(-1)
	case unit.isAbsolute:
		c.ObserveClock()
	default:
		deadline -= c.Now()
	}
	return resp.Int(int64(uint64(deadline+rounding) / uint64(unit.millis)))
}

// expiryConditions are the options NX, XX, GT and LT.
type expiryConditions uint8

const (
	ifNoDeadline expiryConditions = 1 << iota
	ifHasDeadline
	ifLater
	ifEarlier
)

func parseExpiryCondition(word string) expiryConditions {
	for i, name := range [...]string{"NX", "XX", "GT", "LT"} {
		if IsKeyword(word, name) {
			return 1 << i
		}
	}
	return 0
}

// allowsChange reports whether a deadline may replace the current one. Having none counts as the latest possible.
func (e expiryConditions) allowsChange(current, next int64) bool {
	satisfied := ifNoDeadline | ifEarlier
	if current != 0 {
		satisfied = ifHasDeadline
		if next > current {
			satisfied |= ifLater
		} else if next < current {
			satisfied |= ifEarlier
		}
	}
	return e&^satisfied == 0
}
