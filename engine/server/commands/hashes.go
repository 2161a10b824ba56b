package commands

import (
	"math"
	"slices"
	"strconv"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareHashCommands() []Spec {
	const addFlags = Write | DenyOOM | Fast
	return []Spec{
		{Name: "hset", Arity: -4, Flags: addFlags, Keys: OneKey, Run: handleHset,
			Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash, and counts the new ones."},
		{Name: "hmset", Arity: -4, Flags: addFlags, Keys: OneKey, Run: handleHmset,
			Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash, as HSET does, and replies OK."},
		{Name: "hsetnx", Arity: 4, Flags: addFlags, Keys: OneKey, Run: handleHsetnx,
			Syntax: "key field value", Summary: "Stores a field if the hash lacks it."},
		{Name: "hincrby", Arity: 4, Flags: addFlags, Keys: OneKey, Run: handleHincrby,
			Syntax: "key field increment", Summary: "Adds to an integer in a hash. A missing field counts as 0."},
		{Name: "hincrbyfloat", Arity: 4, Flags: addFlags, Keys: OneKey, Run: handleHincrbyfloat,
			Syntax: "key field increment", Summary: "Adds to a decimal number in a hash. A missing field counts as 0."},
		{Name: "hdel", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: handleHdel,
			Syntax: "key field [field ...]", Summary: "Deletes fields, and counts those that were there."},
		{Name: "hget", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleHget,
			Syntax: "key field", Summary: "Reads one field of a hash."},
		{Name: "hmget", Arity: -3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleHmget,
			Syntax: "key field [field ...]", Summary: "Reads several fields of a hash."},
		{Name: "hexists", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleHexists,
			Syntax: "key field", Summary: "Returns whether a hash has a field."},
		{Name: "hstrlen", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleHstrlen,
			Syntax: "key field", Summary: "Counts the bytes of a field's value."},
		{Name: "hlen", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.Hash],
			Syntax: "key", Summary: "Counts the fields of a hash."},
		{Name: "hgetall", Arity: 2, Flags: ReadOnly, Keys: OneKey, Run: handleHgetall,
			Syntax: "key", Summary: "Reads every field of a hash with its value."},
		{Name: "hkeys", Arity: 2, Flags: ReadOnly, Keys: OneKey, Run: handleHkeys,
			Syntax: "key", Summary: "Lists the fields of a hash."},
		{Name: "hvals", Arity: 2, Flags: ReadOnly, Keys: OneKey, Run: handleHvals,
			Syntax: "key", Summary: "Lists the values of a hash."},
		{Name: "hrandfield", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: handleHrandfield,
			Syntax: "key [count [WITHVALUES]]", Summary: "Picks fields at random. A negative count allows repeats."},
		{Name: "hscan", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleHscan,
			Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Lists the fields of a hash one page at a time."},
	}
}

func (c *Call) hashLimits() keyspace.PackLimits {
	return keyspace.PackLimits{Entries: c.Config.HashMaxListpackEntries, Value: c.Config.HashMaxListpackValue}
}

func (c *Call) readHash() *keyspace.Hash { return readValue[*keyspace.Hash](c, c.Args[1]) }

// prepareHash returns the call's hash, made if it is missing, in the encoding that Redis picks before it stores
// the pairs. It is nil if the call fails.
func (c *Call) prepareHash(pairs []string) *keyspace.Hash {
	hash := editOrCreateValue(c, c.Args[1], keyspace.NewHash)
	if hash != nil && len(pairs)/2 > c.Config.HashMaxListpackEntries {
		hash.Unpack()
	}
	return hash
}

// notifyFieldsChanged emits an event for a write to some fields of the call's hash, if there are any.
func (c *Call) notifyFieldsChanged(event string, names []string) {
	if len(names) > 0 {
		c.DB.NotifyChange(c.Args[1], event, names...)
		c.CountChanges(len(names))
	}
}

// extractFieldNames returns the first of each pair.
func extractFieldNames(pairs []string) []string {
	if len(pairs) == 2 {
		return pairs[:1]
	}
	names := make([]string, len(pairs)/2)
	for i := range names {
		names[i] = pairs[2*i]
	}
	return names
}

func handleHset(c *Call) resp.Value {
	pairs := c.Args[2:]
	if len(pairs)%2 != 0 {
		return c.Fail(ErrArity(c.Name()))
	}
	hash, added := c.prepareHash(pairs), 0
	if hash == nil {
		return c.Failure()
	}
	for i := 0; i < len(pairs); i += 2 {
		if hash.Set(pairs[i], pairs[i+1], false, c.hashLimits()) {
			added++
		}
	}
	c.notifyFieldsChanged("hset", extractFieldNames(pairs))
	return resp.Int(added)
}

func handleHmset(c *Call) resp.Value {
	handleHset(c)
	return resp.OK
}

func handleHsetnx(c *Call) resp.Value {
	if _, found := c.readHash().Get(c.Args[2]); found {
		return resp.Int(0)
	}
	return handleHset(c)
}

// readFieldNumber returns the text of the call's field, which is 0 if it is missing.
func (c *Call) readFieldNumber() string {
	if field, found := c.readHash().Get(c.Args[2]); found {
		return field.Value
	}
	return "0"
}

func (c *Call) storeFieldNumber(digits string) {
	c.prepareHash(nil).Set(c.Args[2], digits, true, c.hashLimits())
	c.notifyFieldsChanged(c.Name(), c.Args[2:3])
}

func handleHincrby(c *Call) resp.Value {
	increment := c.ParseInt(c.Args[3])
	old := c.ParseIntOr(c.readFieldNumber(), math.MinInt64, math.MaxInt64, resp.Error("ERR hash value is not an integer"))
	sum, isInRange := addInts(old, increment)
	if c.Failed() || !isInRange {
		return errOverflow
	}
	c.storeFieldNumber(strconv.FormatInt(sum, 10))
	return resp.Int(sum)
}

func handleHincrbyfloat(c *Call) resp.Value {
	increment := c.parseLongDoubleOr(c.Args[3], errNotFloat)
	if increment.IsInf() {
		return resp.Error("ERR value is NaN or Infinity")
	}
	sum := addLongDoubles(c.parseLongDoubleOr(c.readFieldNumber(), resp.Error("ERR hash value is not a float")), increment)
	if c.Failed() || sum.IsInf() {
		return errNotFinite
	}
	digits := formatLongDouble(sum)
	c.storeFieldNumber(digits)
	return resp.Bulk(digits)
}

func handleHdel(c *Call) resp.Value {
	hash := editValue[*keyspace.Hash](c, c.Args[1])
	var deleted []string
	for _, name := range c.Args[2:] {
		if hash != nil && hash.Delete(name) {
			deleted = append(deleted, name)
		}
	}
	c.notifyFieldsChanged("hdel", deleted)
	return resp.Int(len(deleted))
}

func makeFieldReply(field keyspace.Field, found bool) resp.Value {
	if !found {
		return resp.Null
	}
	return resp.Bulk(field.Value)
}

func handleHget(c *Call) resp.Value { return makeFieldReply(c.readHash().Get(c.Args[2])) }

func (c *Call) listFieldValues(hash *keyspace.Hash, names []string) resp.Value {
	return c.ReplyForEach(names, func(name string) resp.Value { return makeFieldReply(hash.Get(name)) })
}

func handleHmget(c *Call) resp.Value {
	return c.listFieldValues(c.readHash(), c.Args[2:])
}

func handleHexists(c *Call) resp.Value {
	_, found := c.readHash().Get(c.Args[2])
	return BoolToInt(found)
}

func handleHstrlen(c *Call) resp.Value {
	field, _ := c.readHash().Get(c.Args[2])
	return resp.Int(len(field.Value))
}

func handleHgetall(c *Call) resp.Value { return resp.Map(c.listFields(true, true)...) }
func handleHkeys(c *Call) resp.Value   { return resp.Array(c.listFields(true, false)...) }
func handleHvals(c *Call) resp.Value   { return resp.Array(c.listFields(false, true)...) }

func (c *Call) listFields(names, values bool) []resp.Value {
	hash := c.readHash()
	if hash == nil {
		return nil
	}
	size := hash.Len()
	if names && values {
		size *= 2
	}
	items := make([]resp.Value, 0, size)
	isReversed := !hash.IsPacked() && c.isOrderReversed(hash.Len())
	for field := range hash.All {
		if isReversed { // each value comes first, until the whole list is reversed
			items = appendField(appendField(items, field, false, values), field, names, false)
		} else {
			items = appendField(items, field, names, values)
		}
	}
	if isReversed {
		slices.Reverse(items)
	}
	return items
}

func appendField(items []resp.Value, field keyspace.Field, name, value bool) []resp.Value {
	if name {
		items = append(items, resp.Bulk(field.Name))
	}
	if value {
		items = append(items, resp.Bulk(field.Value))
	}
	return items
}

func handleHrandfield(c *Call) resp.Value {
	if len(c.Args) == 2 {
		if hash := c.readHash(); hash != nil {
			return resp.Bulk(hash.At(c.pickIndex(hash.Len())).Name)
		}
		return resp.Null
	}
	count, withValues := c.parsePickCount("WITHVALUES")
	hash := c.readHash()
	if hash == nil {
		return resp.Array()
	}
	return c.buildPickReply(count, hash, withValues, func(position int) (string, resp.Value) {
		field := hash.At(position)
		return field.Name, resp.Bulk(field.Value)
	})
}

func handleHscan(c *Call) resp.Value {
	cursor, hash := c.parseScanCursor(c.Args[2]), c.readHash()
	if hash == nil {
		return buildScanReply(0, nil)
	}
	options := c.parseScanOptions(3)
	names, next := c.scanPage(hash, cursor, options)
	var items []resp.Value
	for _, name := range names {
		field, _ := hash.Get(name)
		items = appendField(items, field, true, !options.noValues)
	}
	return buildScanReply(next, items)
}
