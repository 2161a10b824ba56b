package commands

import (
	"math"
	"math/big"
	"strconv"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareStringIncrCommands() []Spec {
	const flags = Write | DenyOOM | Fast
	return []Spec{
		{Name: "incr", Arity: 2, Flags: flags, Keys: OneKey, Run: func(c *Call) resp.Value { return c.addToCounter(1) },
			Syntax: "key", Summary: "Adds one to an integer. A missing key counts as 0."},
		{Name: "decr", Arity: 2, Flags: flags, Keys: OneKey, Run: func(c *Call) resp.Value { return c.addToCounter(-1) },
			Syntax: "key", Summary: "Subtracts one from an integer. A missing key counts as 0."},
		{Name: "incrby", Arity: 3, Flags: flags, Keys: OneKey, Run: handleIncrby,
			Syntax: "key increment", Summary: "Adds to an integer. A missing key counts as 0."},
		{Name: "decrby", Arity: 3, Flags: flags, Keys: OneKey, Run: handleDecrby,
			Syntax: "key decrement", Summary: "Subtracts from an integer. A missing key counts as 0."},
		{Name: "incrbyfloat", Arity: 3, Flags: flags, Keys: OneKey, Run: handleIncrbyfloat,
			Syntax: "key increment", Summary: "Adds to a decimal number. A missing key counts as 0."},
		{Name: "increx", Arity: -2, Flags: flags, Keys: OneKey, Run: handleIncrex,
			Syntax:  "key [BYFLOAT increment | BYINT increment] [SATURATE] [LBOUND low] [UBOUND high] [" + timeOptionsSyntax + " | PERSIST] [ENX]",
			Summary: "Adds to a number within bounds, sets its expiry, and returns the result and what was really added."},
	}
}

var (
	errOverflow       = resp.Error("ERR increment or decrement would overflow")
	errNotFinite      = resp.Error("ERR increment would produce NaN or Infinity")
	errInvertedBounds = resp.Error("ERR LBOUND can't be greater than UBOUND")
)

// addInts reports whether the sum fits.
func addInts(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// readNumberText returns the text of the number at a key, which is 0 if it is missing.
func (c *Call) readNumberText(key string) string {
	value := readValue[*keyspace.String](c, key)
	if value == nil {
		return "0"
	}
	return value.Range(0, min(value.Len(), longDoubleMaxText))
}

func (c *Call) storeInteger(key string, n int64) {
	c.editString(key, 0).SetInteger(strconv.FormatInt(n, 10))
	c.DB.NotifyChange(key, "incrby")
}

func (c *Call) storeDecimal(key, digits string) {
	c.editString(key, 0).SetText(key, digits)
	c.DB.NotifyChange(key, "incrbyfloat")
}

func handleIncrby(c *Call) resp.Value { return c.addToCounter(c.ParseInt(c.Args[2])) }

func handleDecrby(c *Call) resp.Value {
	decrement := c.ParseInt(c.Args[2])
	if decrement == math.MinInt64 {
		return resp.Error("ERR decrement would overflow")
	}
	return c.addToCounter(-decrement)
}

func (c *Call) addToCounter(increment int64) resp.Value {
	sum, isInRange := addInts(c.ParseInt(c.readNumberText(c.Args[1])), increment)
	if c.Failed() || !isInRange {
		return errOverflow
	}
	c.storeInteger(c.Args[1], sum)
	return resp.Int(sum)
}

func handleIncrbyfloat(c *Call) resp.Value {
	sum := addLongDoubles(c.parseLongDoubleOr(c.readNumberText(c.Args[1]), errNotFloat), c.parseLongDoubleOr(c.Args[2], errNotFloat))
	if c.Failed() || sum.IsInf() {
		return errNotFinite
	}
	digits := formatLongDouble(sum)
	c.storeDecimal(c.Args[1], digits)
	return resp.Bulk(digits)
}

// boundedIncrement is one call of INCREX.
type boundedIncrement struct {
	*Call
	expiryOption
	time                   string
	byInt                  int64
	byFloat                *big.Float // nil for an integer
	low, high              *string
	saturate, keepDeadline bool
	deadline               int64
}

func handleIncrex(c *Call) resp.Value {
	b := boundedIncrement{Call: c, byInt: 1}
	b.parse()
	if b.byFloat != nil {
		return b.addDecimal()
	}
	return b.addInteger()
}

func (b *boundedIncrement) parse() {
	hasIncrement := false
	for o := b.ReadOptions(2); o.HasMore(); {
		switch expiry := parseExpiryOption(o.Rest[0]); {
		case !hasIncrement && o.Accept("BYINT", 1):
			hasIncrement = true
			b.byInt = b.parseInteger(o.Next(), "Increment")
		case !hasIncrement && o.Accept("BYFLOAT", 1):
			hasIncrement = true
			if b.byFloat = b.parseDecimal(o.Next(), "Increment"); b.byFloat.IsInf() {
				b.Fail(resp.Error("ERR BYFLOAT increment cannot be Infinity"))
			}
		case b.low == nil && o.Accept("LBOUND", 1):
			b.low = new(o.Next())
		case b.high == nil && o.Accept("UBOUND", 1):
			b.high = new(o.Next())
		case !b.saturate && o.Accept("SATURATE", 0):
			b.saturate = true
		case !b.keepDeadline && !b.handlePersist && o.Accept("ENX", 0):
			b.keepDeadline = true
		case !b.isSet() && !b.keepDeadline && o.Accept("PERSIST", 0):
			b.handlePersist = true
		case !b.isSet() && expiry.hasTime():
			o.Next()
			b.expiryOption, b.time = expiry, o.Next()
		default:
			b.Fail(ErrSyntax)
		}
	}
}

func (b *boundedIncrement) parseInteger(text, argumentName string) int64 {
	n, ok := resp.ParseInt(text)
	if !ok {
		b.Fail(resp.Error("ERR " + argumentName + " is not an integer or out of range"))
	}
	return n
}

func (b *boundedIncrement) parseDecimal(text, argumentName string) *big.Float {
	return b.parseLongDoubleOr(text, resp.Error("ERR "+argumentName+" is not a valid float"))
}

// validateAndRead makes the checks that follow those of the bounds, and returns the key's current number.
func (b *boundedIncrement) validateAndRead(areBoundsInverted bool) string {
	if areBoundsInverted {
		b.Fail(errInvertedBounds)
	}
	if b.keepDeadline && !b.hasTime() {
		b.Fail(resp.Error("ERR ENX flag requires an expiration"))
	}
	b.deadline = b.parseOptionDeadline(b.expiryOption, b.time)
	return b.readNumberText(b.Args[1])
}

// storeResult stores the result, and changes the key's expiry.
func (b *boundedIncrement) storeResult(store func(key string)) {
	key := b.Args[1]
	if b.keepDeadline && b.DB.Deadline(key) != 0 {
		b.deadline = 0
	}
	if b.isPast(b.deadline) {
		b.storeExpired(key)
		return
	}
	store(key)
	if b.deadline != 0 {
		b.expireKey(key, b.deadline)
	} else if b.handlePersist {
		b.persistKey(key)
	}
	b.CountChanges(1)
}

func (b *boundedIncrement) addInteger() resp.Value {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	if b.low != nil {
		low = b.parseInteger(*b.low, "LBOUND")
	}
	if b.high != nil {
		high = b.parseInteger(*b.high, "UBOUND")
	}
	old := b.ParseInt(b.validateAndRead(low > high))
	sum, isInRange := addInts(old, b.byInt)
	if b.Failed() || !b.saturate && (!isInRange || sum < low || sum > high) {
		return resp.Array(resp.Int(old), resp.Int(0))
	}
	if !isInRange {
		sum = b.byInt>>63 ^ math.MaxInt64 // the limit on the increment's side
	}
	sum = min(max(sum, low), high)
	applied := sum - old
	if (applied > 0) != (sum > old) {
		return resp.Error("ERR applied increment would overflow")
	}
	b.storeResult(func(key string) { b.storeInteger(key, sum) })
	return resp.Array(resp.Int(sum), resp.Int(applied))
}

func (b *boundedIncrement) addDecimal() resp.Value {
	high := getMaxLongDouble()
	low := newLongDouble().Neg(high)
	if b.low != nil {
		low = b.parseDecimal(*b.low, "LBOUND")
	}
	if b.high != nil {
		high = b.parseDecimal(*b.high, "UBOUND")
	}
	old := b.parseLongDoubleOr(b.validateAndRead(low.Cmp(high) > 0), errNotFloat)
	if b.Failed() || old.IsInf() {
		return resp.Error("ERR value cannot be Infinity")
	}
	sum := addLongDoubles(old, b.byFloat)
	switch isBelow, isAbove := sum.Cmp(low) < 0, sum.Cmp(high) > 0; {
	case !b.saturate && (isBelow || isAbove || sum.IsInf()):
		return resp.Array(resp.Decimal(formatLongDouble(old)), resp.Decimal("0"))
	case isBelow:
		sum = low
	case isAbove:
		sum = high
	}
	applied := addLongDoubles(sum, newLongDouble().Neg(old))
	if applied.IsInf() {
		return resp.Error("ERR applied increment would be Infinity")
	}
	digits := formatLongDouble(sum)
	b.storeResult(func(key string) { b.storeDecimal(key, digits) })
	return resp.Array(resp.Decimal(digits), resp.Decimal(formatLongDouble(applied)))
}
