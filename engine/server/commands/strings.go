package commands

import (
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareStringCommands() []Spec {
	return []Spec{
		{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleGet,
			Syntax: "key", Summary: "Reads a string."},
		{Name: "mget", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: handleMget,
			Syntax: "key [key ...]", Summary: "Reads several strings at once."},
		{Name: "getdel", Arity: 2, Flags: Write | Fast, Keys: OneKey, Run: handleGetdel,
			Syntax: "key", Summary: "Reads a string and deletes it."},
		{Name: "getex", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: handleGetex,
			Syntax: "key [" + timeOptionsSyntax + " | PERSIST]", Summary: "Reads a string and changes when it expires."},
		{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.String],
			Syntax: "key", Summary: "Counts the bytes of a string."},
		{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: OneKey, Run: handleGetrange,
			Syntax: "key start end", Summary: "Reads part of a string."},
		{Name: "substr", Arity: 4, Flags: ReadOnly, Keys: OneKey, Run: handleGetrange,
			Syntax: "key start end", Summary: "Reads part of a string: the old name of GETRANGE."},
		{Name: "setrange", Arity: 4, Flags: Write | DenyOOM, Keys: OneKey, Run: handleSetrange,
			Syntax: "key offset value", Summary: "Overwrites part of a string, padding it with zero bytes if needed."},
		{Name: "append", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleAppend,
			Syntax: "key value", Summary: "Adds bytes to the end of a string."},
	}
}

// makeStringReply returns the reply for a string that may be missing.
func makeStringReply(value *keyspace.String) (reply resp.Value) {
	if value != nil {
		reply.Kind, reply.Str = resp.KindBulk, value.Text()
	}
	return reply
}

func handleGet(c *Call) resp.Value { return makeStringReply(readValue[*keyspace.String](c, c.Args[1])) }

func handleMget(c *Call) resp.Value {
	replies := make([]resp.Value, len(c.Args)-1)
	var size int64
	for i, key := range c.Args[1:] {
		value, _ := c.Lookup(key).(*keyspace.String)
		replies[i] = makeStringReply(value)
		if size += int64(len(replies[i].Str)); !c.CheckReplySize(size) {
			break
		}
	}
	return resp.Array(replies...)
}

func handleGetdel(c *Call) resp.Value {
	value := readSource[*keyspace.String](c, c.Args[1])
	if value != nil {
		c.DB.Delete(c.Args[1])
	}
	return makeStringReply(value)
}

func handleGetex(c *Call) resp.Value {
	key, options := c.Args[1], c.parseSetOptions(2, acceptPersist)
	value := readSource[*keyspace.String](c, key)
	if value == nil {
		return resp.Null
	}
	switch deadline := c.parseOptionDeadline(options.expiryOption, options.time); {
	case c.Failed():
	case options.hasTime():
		c.expireKey(key, deadline)
	case options.handlePersist:
		c.persistKey(key)
	}
	return makeStringReply(value)
}

// clampRange converts the ends of a range of bytes or bits, which count from the end if negative, into
// a start and an end that is not included. Unlike a list's range, one wholly before the start has the first element.
func clampRange(first, last, length int64) (start, end int64) {
	if first < 0 {
		first = max(first+length, 0)
	}
	if last < 0 {
		last = max(last+length, 0)
	}
	end = min(last, length-1) + 1
	return min(first, end), end
}

func handleGetrange(c *Call) resp.Value {
	first, last, value := c.ParseInt(c.Args[2]), c.ParseInt(c.Args[3]), readValue[*keyspace.String](c, c.Args[1])
	if value == nil || first < 0 && first > last {
		return resp.Bulk("")
	}
	start, end := clampRange(first, last, int64(value.Len()))
	return resp.Bulk(value.Range(int(start), int(end)))
}

var errStringTooLong = resp.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")

// editString returns a key's string, made if it is missing, with memory reserved for length bytes. It is nil if the call fails.
func (c *Call) editString(key string, length int64) *keyspace.String {
	value := readValue[*keyspace.String](c, key)
	if value != nil {
		length -= value.Size()
	}
	switch {
	case !c.ReserveBytes(length):
		return nil
	case value != nil:
		return c.DB.Edit(key).(*keyspace.String)
	}
	value = keyspace.NewRawString("")
	c.DB.Put(key, value, 0)
	return value
}

func (c *Call) writeString(key, bytes string, offset int64, event string) resp.Value {
	if offset > int64(c.Config.ProtoMaxBulkLen-len(bytes)) {
		return errStringTooLong
	}
	value := c.editString(key, offset+int64(len(bytes)))
	if c.Failed() {
		return c.Failure()
	}
	value.WriteAt(bytes, int(offset))
	c.DB.NotifyChange(key, event)
	return resp.Int(value.Len())
}

func handleSetrange(c *Call) resp.Value {
	offset := c.ParseInt(c.Args[2])
	if offset < 0 {
		return resp.Error("ERR offset is out of range")
	}
	if length := handleLength[*keyspace.String](c); c.Failed() || c.Args[3] == "" {
		return length
	}
	return c.writeString(c.Args[1], c.Args[3], offset, "setrange")
}

func handleAppend(c *Call) resp.Value {
	key, bytes := c.Args[1], c.Args[2]
	if value := readValue[*keyspace.String](c, key); value != nil {
		return c.writeString(key, bytes, value.Size(), "append")
	}
	if !c.Failed() {
		c.DB.Put(key, keyspace.NewString(key, bytes), 0)
		c.DB.NotifyChange(key, "append")
	}
	return resp.Int(len(bytes))
}
