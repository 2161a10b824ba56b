package commands

import (
	"encoding/hex"
	"math"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

const (
	timeOptionsSyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"
	comparisonSyntax  = "IFEQ value | IFNE value | IFDEQ digest | IFDNE digest"
)

func declareStringSetCommands() []Spec {
	return []Spec{
		{Name: "set", Arity: -3, Flags: Write | DenyOOM, Keys: OneKey, Run: handleSet,
			Syntax:  "key value [NX | XX | " + comparisonSyntax + "] [GET] [" + timeOptionsSyntax + " | KEEPTTL]",
			Summary: "Stores a string, replacing any value of the key, always or on a condition."},
		{Name: "setnx", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleMsetnx,
			Syntax: "key value", Summary: "Stores a string if the key is missing."},
		{Name: "setex", Arity: 4, Flags: Write | DenyOOM, Keys: OneKey, Run: seconds.bindHandler(handleSetex),
			Syntax: "key seconds value", Summary: "Stores a string that expires after some seconds."},
		{Name: "psetex", Arity: 4, Flags: Write | DenyOOM, Keys: OneKey, Run: millis.bindHandler(handleSetex),
			Syntax: "key milliseconds value", Summary: "Stores a string that expires after some milliseconds."},
		{Name: "getset", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleGetset,
			Syntax: "key value", Summary: "Stores a string and returns the one that it replaced."},
		{Name: "mset", Arity: -3, Flags: Write | DenyOOM, Keys: KeyRange(1, -1, 2), Run: handleMset,
			Syntax: "key value [key value ...]", Summary: "Stores several strings at once."},
		{Name: "msetnx", Arity: -3, Flags: Write | DenyOOM, Keys: KeyRange(1, -1, 2), Run: handleMsetnx,
			Syntax: "key value [key value ...]", Summary: "Stores several strings at once if all their keys are missing."},
		{Name: "msetex", Arity: -4, Flags: Write | DenyOOM, Keys: KeySpec{Find: extractMsetexKeys}, Run: handleMsetex,
			Syntax:  "numkeys key value [key value ...] [NX | XX] [" + timeOptionsSyntax + " | KEEPTTL]",
			Summary: "Stores several strings at once, with one condition and one expiry for all."},
		{Name: "delex", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: handleDelex,
			Syntax: "key [" + comparisonSyntax + "]", Summary: "Deletes a key, always or if its string compares as given."},
		{Name: "digest", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleDigest,
			Syntax: "key", Summary: "Returns the hash of a string that IFDEQ and IFDNE compare with."},
	}
}

// comparison is one of the options IFEQ, IFNE, IFDEQ and IFDNE. The zero value is none of them.
type comparison struct{ isSet, equal, byDigest bool }

func parseComparison(word string) comparison {
	switch ToUpper(word) {
	case "IFEQ":
		return comparison{isSet: true, equal: true}
	case "IFNE":
		return comparison{isSet: true}
	case "IFDEQ":
		return comparison{isSet: true, equal: true, byDigest: true}
	case "IFDNE":
		return comparison{isSet: true, byDigest: true}
	}
	return comparison{}
}

// evaluate compares a string, which is unequal to anything if it is missing. It is false if the call fails.
func (condition comparison) evaluate(c *Call, value *keyspace.String, operand string) bool {
	switch {
	case c.Failed():
		return false
	case value == nil:
		return !condition.equal
	case !condition.byDigest:
		return condition.equal == (value.Len() == len(operand) && value.Text() == operand)
	}
	digest := computeDigest(value)
	if len(operand) != len(digest) {
		c.Fail(resp.Error("ERR must be exactly 16 hexadecimal characters"))
		return false
	}
	return condition.equal == IsKeyword(operand, digest)
}

func computeDigest(value *keyspace.String) string {
	sum := xxh3.Uint128{Lo: xxh3.HashString(value.Text())}.Bytes()
	return hex.EncodeToString(sum[8:])
}

// parseSetOptions are the options of SET, MSETEX and GETEX.
type setOptions struct {
	expiryOption
	time                string
	compare             comparison
	operand             string
	ifMissing, ifExists bool
	handleGet           bool
}

// acceptedOptions specifies which of them a command has, beyond EX, PX, EXAT and PXAT.
type acceptedOptions uint8

const (
	acceptPersist  acceptedOptions = iota // PERSIST
	acceptPresence                        // NX, XX and KEEPTTL
	acceptCompare                         // those three, GET, and the comparisons
)

// parseSetOptions lets an option be repeated, with the last one counting.
func (c *Call) parseSetOptions(position int, accepted acceptedOptions) (s setOptions) {
	isWrite := accepted != acceptPersist
	for o := c.ReadOptions(position); o.HasMore(); {
		word := o.Next()
		switch expiry := parseExpiryOption(word); {
		case expiry.isSet() && (!s.isSet() || s.expiryOption == expiry) && (expiry.hasTime() || expiry.keepTTL == isWrite):
			if s.expiryOption = expiry; expiry.hasTime() {
				s.time = o.Next()
			}
		case isWrite && IsKeyword(word, "NX") && !s.ifExists:
			s.ifMissing = true
		case isWrite && IsKeyword(word, "XX") && !s.ifMissing:
			s.ifExists = true
		case accepted == acceptCompare && IsKeyword(word, "GET"):
			s.handleGet = true
		default:
			condition := parseComparison(word)
			if accepted != acceptCompare || !condition.isSet || s.ifMissing || s.ifExists || s.compare.isSet && s.compare != condition {
				c.Fail(ErrSyntax)
			}
			s.compare, s.operand = condition, o.Next()
		}
	}
	return s
}

// allowsKey reports whether NX or XX lets a key be stored.
func (s *setOptions) allowsKey(c *Call, key string) bool {
	return s.ifMissing == s.ifExists || s.ifExists == (c.Lookup(key) != nil)
}

func (c *Call) putString(key, text string, deadline int64) {
	c.CountAccess(key)
	c.DB.PutString(key, text, deadline)
	c.DB.NotifyChange(key, "set")
}

func handleSet(c *Call) resp.Value {
	if len(c.Args) == 3 {
		c.putString(c.Args[1], c.Args[2], 0)
		return resp.OK
	}
	return c.setString(c.Args[1], c.Args[2], c.parseSetOptions(3, acceptCompare))
}

func handleSetex(c *Call, unit timeUnit) resp.Value {
	return c.setString(c.Args[1], c.Args[3], setOptions{expiryOption: expiryOption{unit: unit}, time: c.Args[2]})
}

func handleGetset(c *Call) resp.Value {
	return c.setString(c.Args[1], c.Args[2], setOptions{handleGet: true})
}

func (c *Call) setString(key, text string, options setOptions) resp.Value {
	deadline := c.parseOptionDeadline(options.expiryOption, options.time)
	storedReply, skippedReply := resp.OK, resp.Null
	if options.handleGet {
		storedReply = makeStringReply(readSource[*keyspace.String](c, key))
		skippedReply = storedReply
	}
	if c.Failed() || !options.allowsKey(c, key) {
		return skippedReply
	}
	if options.compare.isSet {
		var value *keyspace.String
		if c.DB.Has(key) {
			value = readSource[*keyspace.String](c, key)
		}
		if !options.compare.evaluate(c, value, options.operand) {
			return skippedReply
		}
	}
	switch {
	case options.keepTTL:
		c.putString(key, text, c.DB.Deadline(key))
	case c.isPast(deadline):
		c.storeExpired(key)
	default:
		if c.putString(key, text, deadline); deadline != 0 {
			c.DB.NotifyChange(key, "expire")
			c.CountChanges(1)
		}
	}
	return storedReply
}

func handleMset(c *Call) resp.Value {
	c.setStrings(c.Args[1:], setOptions{})
	return resp.OK
}

func handleMsetnx(c *Call) resp.Value {
	return BoolToInt(c.setStrings(c.Args[1:], setOptions{ifMissing: true}))
}

func handleMsetex(c *Call) resp.Value {
	end := 2 + 2*int(c.ParseIntOr(c.Args[1], 1, math.MaxInt32, resp.Error("ERR invalid numkeys value")))
	if end > len(c.Args) {
		return resp.Error("ERR wrong number of key-value pairs")
	}
	return BoolToInt(c.setStrings(c.Args[2:end], c.parseSetOptions(end, acceptPresence)))
}

func extractMsetexKeys(args []string) (keys []string) {
	if count, _ := resp.ParseInt(args[1]); count <= int64(len(args)-2)/2 {
		for i := range count {
			keys = append(keys, args[2+2*i])
		}
	}
	return keys
}

// setStrings stores all the pairs or none.
func (c *Call) setStrings(pairs []string, options setOptions) bool {
	if len(pairs)%2 != 0 {
		c.Fail(ErrArity(c.Name()))
	}
	deadline := c.parseOptionDeadline(options.expiryOption, options.time)
	for i := 0; i < len(pairs); i += 2 {
		if c.Failed() || !options.allowsKey(c, pairs[i]) {
			return false
		}
	}
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i]
		if options.keepTTL {
			deadline = c.DB.Deadline(key)
		}
		c.DB.PutString(key, pairs[i+1], deadline)
		if options.hasTime() {
			c.DB.NotifyChange(key, "expire")
		}
		c.DB.NotifyChange(key, "set")
		// Unlike SET, MSETEX stores a key whose time has passed, and lets it expire.
		if c.isPast(deadline) {
			c.DB.Remove(key)
			c.DB.NotifyChange(key, "expired")
			c.CountExpiredKey()
		}
	}
	c.CountChanges(len(pairs) / 2)
	return true
}

func handleDelex(c *Call) resp.Value {
	key := c.Args[1]
	switch len(c.Args) {
	case 2:
		return BoolToInt(c.DB.Delete(key))
	case 4:
	default:
		return ErrArity(c.Name())
	}
	found := c.lookupSource(key)
	value, isString := found.(*keyspace.String)
	condition := parseComparison(c.Args[2])
	switch {
	case found == nil:
		return resp.Int(0)
	case !isString:
		return resp.Error("ERR Key should be of string type if conditions are specified")
	case !condition.isSet:
		return resp.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	return BoolToInt(condition.evaluate(c, value, c.Args[3]) && c.DB.Delete(key))
}

func handleDigest(c *Call) resp.Value {
	if value := readValue[*keyspace.String](c, c.Args[1]); value != nil {
		return resp.Bulk(computeDigest(value))
	}
	return resp.Null
}
