package commands

import (
	"math"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareKeyCommands() []Spec {
	return []Spec{
		{Name: "del", Arity: -2, Flags: Write, Keys: AllKeys, Run: handleDel,
			Syntax: "key [key ...]", Summary: "Deletes keys, and counts those that were there."},
		{Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: AllKeys, Run: handleDel,
			Syntax: "key [key ...]", Summary: "Deletes keys, as DEL does."},
		{Name: "exists", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: handleExists,
			Syntax: "key [key ...]", Summary: "Counts the keys that exist."},
		{Name: "touch", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: handleTouch,
			Syntax: "key [key ...]", Summary: "Resets the idle time of keys, and counts those that exist."},
		{Name: "type", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleType,
			Syntax: "key", Summary: "Returns the type of value at a key."},
		{Name: "rename", Arity: 3, Flags: Write, Keys: twoKeys, Run: handleRename,
			Syntax: "key newkey", Summary: "Renames a key, replacing any key with the new name."},
		{Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: twoKeys, Run: handleRenamenx,
			Syntax: "key newkey", Summary: "Renames a key if the new name is free."},
		{Name: "copy", Arity: -3, Flags: Write | DenyOOM, Keys: twoKeys, Run: handleCopy,
			Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a key's value and expiry to another key."},
		{Name: "move", Arity: 3, Flags: Write | Fast, Keys: OneKey, Run: handleMove,
			Syntax: "key db", Summary: "Moves a key to another database if its name is free there."},
		{Name: "keys", Arity: 2, Flags: ReadOnly, Run: handleKeys,
			Syntax: "pattern", Summary: "Lists every key that matches a pattern."},
		{Name: "scan", Arity: -2, Flags: ReadOnly, Run: handleScan,
			Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Lists keys one page at a time, starting and ending at cursor 0."},
		{Name: "randomkey", Arity: 1, Flags: ReadOnly, Run: handleRandomKey,
			Summary: "Picks a key at random."},
	}
}

func countKeys(c *Call, predicate func(key string) bool) resp.Value {
	count := 0
	for _, key := range c.Args[1:] {
		if predicate(key) {
			count++
		}
	}
	return resp.Int(count)
}

func handleDel(c *Call) resp.Value { return countKeys(c, c.DB.Delete) }

func handleExists(c *Call) resp.Value {
	return countKeys(c, func(key string) bool { return c.peekEntry(key) != nil })
}

func handleTouch(c *Call) resp.Value {
	return countKeys(c, func(key string) bool { return c.Lookup(key) != nil })
}

func handleType(c *Call) resp.Value {
	if entry := c.peekEntry(c.Args[1]); entry != nil {
		return resp.Status(entry.Value.Type().String())
	}
	return resp.Status("none")
}

// transferKey moves an existing key. The events are the verb with "_from" and "_to".
func (c *Call) transferKey(key string, targetDB keyspace.DB, newKey, eventPrefix string) {
	value, deadline := c.DB.Edit(key), c.DB.Deadline(key)
	c.DB.Remove(key)
	targetDB.Transfer(newKey, value, deadline, func() {
		c.DB.NotifyChange(key, eventPrefix+"_from")
		targetDB.NotifyChange(newKey, eventPrefix+"_to")
	})
	c.CountChanges(1)
}

func handleRename(c *Call) resp.Value {
	if c.Lookup(c.Args[1]) == nil {
		return errNoSuchKey
	}
	if c.Args[1] != c.Args[2] {
		c.transferKey(c.Args[1], c.DB, c.Args[2], "rename")
	}
	return resp.OK
}

func handleRenamenx(c *Call) resp.Value {
	if c.Lookup(c.Args[1]) == nil {
		return errNoSuchKey
	}
	if c.Lookup(c.Args[2]) != nil {
		return resp.Int(0)
	}
	c.transferKey(c.Args[1], c.DB, c.Args[2], "rename")
	return resp.Int(1)
}

var errSameObject = resp.Error("ERR source and destination objects are the same")

// parseDBIndex returns the database that an argument numbers, or the call's own if it fails.
func (c *Call) parseDBIndex(arg string) keyspace.DB {
	index := c.ParseIntInRange(arg, math.MinInt32, math.MaxInt32)
	if index < 0 || index >= keyspace.Databases || index > 0 && c.Config.IsCluster {
		c.Fail(ErrDBRange)
		return c.DB
	}
	return c.Keyspace().DB(int(index))
}

// hasKeyInDB reports whether a database has a key, which counts as a use of it.
func (c *Call) hasKeyInDB(db keyspace.DB, key string) bool {
	originalDB := c.DB
	c.DB = db
	found := c.Lookup(key) != nil
	c.DB = originalDB
	return found
}

func handleMove(c *Call) resp.Value {
	if c.Config.IsCluster {
		return resp.Error("ERR MOVE is not allowed in cluster mode")
	}
	key, targetDB := c.Args[1], c.parseDBIndex(c.Args[2])
	if c.Failed() || targetDB == c.DB {
		return errSameObject
	}
	if c.Lookup(key) == nil || c.hasKeyInDB(targetDB, key) {
		return resp.Int(0)
	}
	c.transferKey(key, targetDB, key, "move")
	return resp.Int(1)
}

func handleCopy(c *Call) resp.Value {
	key, newKey, targetDB, replace := c.Args[1], c.Args[2], c.DB, false
	for o := c.ReadOptions(3); o.HasMore(); {
		switch {
		case o.Accept("REPLACE", 0):
			replace = true
		case o.Accept("DB", 1):
			targetDB = c.parseDBIndex(o.Next())
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Failed() || targetDB == c.DB && key == newKey {
		return errSameObject
	}
	value := c.lookupSource(key)
	if value == nil || c.hasKeyInDB(targetDB, newKey) && !replace || !c.ReserveBytes(value.Size()) {
		return resp.Int(0)
	}
	targetDB.Transfer(newKey, value.Clone(), c.DB.Deadline(key), func() { targetDB.NotifyChange(newKey, "copy_to") })
	return resp.Int(1)
}

func handleKeys(c *Call) resp.Value {
	pattern := c.Args[1]
	prefix := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	var keys []resp.Value
	for entry := range c.DB.EntriesFrom(prefix) {
		if !strings.HasPrefix(entry.Key, prefix) {
			break
		}
		c.ChargeLookups(1 + len(entry.Key)*(len(pattern)-len(prefix))/comparisonsPerLookup)
		if matchesName(pattern, entry.Key) {
			keys = append(keys, resp.Bulk(entry.Key))
		}
	}
	return resp.Array(ApplyOrder(c, keys, true)...)
}

func handleScan(c *Call) resp.Value {
	keys, next := c.scanPage(c.DB, c.parseScanCursor(c.Args[1]), c.parseScanOptions(2))
	return buildScanReply(next, resp.Bulks(keys).Items)
}

func handleRandomKey(c *Call) resp.Value {
	if c.DB.Len() == 0 {
		return resp.Null
	}
	index, isChosen := c.chooseIndex(c.DB.Len())
	if !isChosen {
		return resp.Bulk(c.DB.RandomKey(c.DrawRandom))
	}
	c.ChargeLookups(index / listElementsPerLookup)
	var key string
	for entry := range c.DB.EntriesFrom("") {
		if key, index = entry.Key, index-1; index < 0 {
			break
		}
	}
	return resp.Bulk(key)
}
