package commands

import (
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareSetCommands() []Spec {
	return []Spec{
		{Name: "sadd", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleSadd,
			Syntax: "key member [member ...]", Summary: "Adds members to a set, and counts the new ones."},
		{Name: "srem", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: handleSrem,
			Syntax: "key member [member ...]", Summary: "Removes members, and counts those that were there."},
		{Name: "smove", Arity: 4, Flags: Write | Fast, Keys: twoKeys, Run: handleSmove,
			Syntax: "source destination member", Summary: "Moves a member from one set to another."},
		{Name: "spop", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: handleSpop,
			Syntax: "key [count]", Summary: "Removes members picked at random, and returns them."},
		{Name: "srandmember", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: handleSrandmember,
			Syntax: "key [count]", Summary: "Picks members at random. A negative count allows repeats."},
		{Name: "sismember", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleSismember,
			Syntax: "key member", Summary: "Returns whether a set has a member."},
		{Name: "smismember", Arity: -3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleSmismember,
			Syntax: "key member [member ...]", Summary: "Returns, for each member, whether the set contains it."},
		{Name: "scard", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.Set],
			Syntax: "key", Summary: "Counts the members of a set."},
		{Name: "smembers", Arity: 2, Flags: ReadOnly, Keys: OneKey, Run: handleSmembers,
			Syntax: "key", Summary: "Lists the members of a set."},
		{Name: "sscan", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleSscan,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Lists the members of a set one page at a time."},
	}
}

func (c *Call) setLimits() keyspace.PackLimits {
	return keyspace.PackLimits{
		Entries: c.Config.SetMaxListpackEntries, Value: c.Config.SetMaxListpackValue, Integers: c.Config.SetMaxIntsetEntries,
	}
}

func (c *Call) readSet() *keyspace.Set { return readValue[*keyspace.Set](c, c.Args[1]) }

// addMembers counts the new ones. Redis picks the encoding beforehand, from the first member and how many are offered.
func (c *Call) addMembers(key string, names []string) (added int) {
	limits := c.setLimits()
	set := editOrCreateValue(c, key, func() *keyspace.Set {
		_, isInteger := resp.ParseInt(names[0])
		return keyspace.NewSet(isInteger && len(names) <= limits.Integers)
	})
	if set == nil {
		return 0
	}
	if set.IsIntset() && len(names) > limits.Integers || !set.IsIntset() && len(names) > limits.Entries {
		set.Unpack()
	}
	for _, name := range names {
		if set.Add(name, limits) {
			added++
		}
	}
	if added > 0 {
		c.DB.NotifyChange(key, "sadd")
	}
	return added
}

func handleSadd(c *Call) resp.Value {
	added := c.addMembers(c.Args[1], c.Args[2:])
	c.CountChanges(added)
	return resp.Int(added)
}

// removeMembers replies with how many were there.
func (c *Call) removeMembers(names []string, event string) resp.Value {
	set, removed := editValue[*keyspace.Set](c, c.Args[1]), 0
	for _, name := range names {
		if set != nil && set.Remove(name) {
			removed++
		}
	}
	return c.notifyRemoval(c.Args[1], event, removed)
}

func handleSrem(c *Call) resp.Value { return c.removeMembers(c.Args[2:], "srem") }

func handleSmove(c *Call) resp.Value {
	source, destination := c.readSet(), c.Lookup(c.Args[2])
	if source == nil {
		return resp.Int(0)
	}
	if destination != nil && destination.Type() != keyspace.TypeSet {
		return errWrongType
	}
	if !source.Has(c.Args[3]) {
		return resp.Int(0)
	}
	if c.Args[1] != c.Args[2] {
		c.removeMembers(c.Args[3:], "srem")
		c.addMembers(c.Args[2], c.Args[3:])
	}
	return resp.Int(1)
}

// pickMember returns the reply of SPOP and SRANDMEMBER when there is no count.
func (c *Call) pickMember() resp.Value {
	if len(c.Args) > 3 {
		return ErrSyntax
	}
	if set := c.readSet(); set != nil {
		return resp.Bulk(set.At(c.pickIndex(set.Len())))
	}
	return resp.Null
}

func handleSpop(c *Call) resp.Value {
	if len(c.Args) != 3 {
		member := c.pickMember()
		if member.Kind == resp.KindBulk {
			c.removeMembers([]string{member.Str}, "spop")
		}
		return member
	}
	count, set := c.ParseCount(c.Args[2]), c.readSet()
	if set == nil {
		return resp.Set()
	}
	if count >= int64(set.Len()) {
		c.peekEntry(c.Args[1]) // Redis lists the whole set as SUNION does, which counts a hit
	}
	var names []string
	for _, position := range c.pickIndexes(count, set) {
		names = append(names, set.At(position))
	}
	c.removeMembers(names, "spop")
	return resp.Set(resp.Bulks(names).Items...)
}

func handleSrandmember(c *Call) resp.Value {
	if len(c.Args) != 3 {
		return c.pickMember()
	}
	count, _ := c.parsePickCount("")
	set := c.readSet()
	if set == nil {
		return resp.Array()
	}
	return c.buildPickReply(count, set, false, func(position int) (string, resp.Value) { return set.At(position), resp.Null })
}

func handleSismember(c *Call) resp.Value { return BoolToInt(c.readSet().Has(c.Args[2])) }

func handleSmismember(c *Call) resp.Value {
	set := c.readSet()
	return c.ReplyForEach(c.Args[2:], func(name string) resp.Value { return BoolToInt(set.Has(name)) })
}

func handleSmembers(c *Call) resp.Value { return c.buildMembersReply(c.readSet(), false) }

// buildMembersReply lists a set, which Redis keeps as a hash table if it is not packed or if isHashTable.
func (c *Call) buildMembersReply(set *keyspace.Set, isHashTable bool) resp.Value {
	if set == nil {
		return resp.Set()
	}
	items := make([]resp.Value, 0, set.Len())
	for name := range set.All {
		items = append(items, resp.Bulk(name))
	}
	return resp.Set(ApplyOrder(c, items, isHashTable || !set.IsPacked())...)
}

func handleSscan(c *Call) resp.Value {
	cursor, set := c.parseScanCursor(c.Args[2]), c.readSet()
	if set == nil {
		return buildScanReply(0, nil)
	}
	names, next := c.scanPage(set, cursor, c.parseScanOptions(3))
	return buildScanReply(next, resp.Bulks(names).Items)
}
