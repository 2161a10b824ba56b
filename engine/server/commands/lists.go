package commands

import (
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareListCommands() []Spec {
	const pushFlags = Write | DenyOOM
	return []Spec{
		{Name: "lpush", Arity: -3, Flags: pushFlags | Fast, Keys: OneKey, Run: left.handlePush,
			Syntax: "key element [element ...]", Summary: "Adds elements at the left end of a list, one after another."},
		{Name: "rpush", Arity: -3, Flags: pushFlags | Fast, Keys: OneKey, Run: right.handlePush,
			Syntax: "key element [element ...]", Summary: "Adds elements at the right end of a list."},
		{Name: "lpushx", Arity: -3, Flags: pushFlags | Fast, Keys: OneKey, Run: left.handlePushIfExists,
			Syntax: "key element [element ...]", Summary: "Like LPUSH, but never creates the list."},
		{Name: "rpushx", Arity: -3, Flags: pushFlags | Fast, Keys: OneKey, Run: right.handlePushIfExists,
			Syntax: "key element [element ...]", Summary: "Like RPUSH, but never creates the list."},
		{Name: "llen", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.List],
			Syntax: "key", Summary: "Counts a list's elements."},
		{Name: "lindex", Arity: 3, Flags: ReadOnly, Keys: OneKey, Run: handleLindex,
			Syntax: "key index", Summary: "Reads the element at a position; -1 is the last."},
		{Name: "lrange", Arity: 4, Flags: ReadOnly, Keys: OneKey, Run: handleLrange,
			Syntax: "key start stop", Summary: "Reads the elements between two positions, both included."},
		{Name: "lpos", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleLpos,
			Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Summary: "Finds where an element is in a list."},
		{Name: "lset", Arity: 4, Flags: pushFlags, Keys: OneKey, Run: handleLset,
			Syntax: "key index element", Summary: "Replaces the element at a position."},
		{Name: "linsert", Arity: 5, Flags: pushFlags, Keys: OneKey, Run: handleLinsert,
			Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Adds an element next to the first that equals the pivot."},
		{Name: "lrem", Arity: 4, Flags: Write, Keys: OneKey, Run: handleLrem,
			Syntax: "key count element", Summary: "Removes equal elements: so many from the left, from the right if negative, or all if 0."},
		{Name: "ltrim", Arity: 4, Flags: Write, Keys: OneKey, Run: handleLtrim,
			Syntax: "key start stop", Summary: "Keeps only the elements between two positions."},
	}
}

// listEnd is one end of a list.
type listEnd uint8

const (
	left listEnd = iota
	right
)

func selectListEnd(isTail bool) listEnd {
	if isTail {
		return right
	}
	return left
}

func (end listEnd) handlePush(c *Call) resp.Value {
	return resp.Int(end.pushAll(c, c.Args[1], c.Args[2:]...))
}

func (end listEnd) handlePushIfExists(c *Call) resp.Value {
	if !c.DB.Has(c.Args[1]) {
		return resp.Int(0)
	}
	return end.handlePush(c)
}

// pushAll returns the list's new length.
func (end listEnd) pushAll(c *Call, key string, elements ...string) int {
	list := editOrCreateValue(c, key, keyspace.NewList)
	if list == nil {
		return 0
	}
	list.PrepareInsert(c.Config.ListMaxListpackSize, elements...)
	for _, element := range elements {
		list.Insert(int(end)*list.Len(), element)
	}
	c.DB.NotifyChange(key, [...]string{"lpush", "rpush"}[end])
	c.CountChanges(len(elements))
	return list.Len()
}

// notifyListRemoval emits an event for a removal.
func (c *Call) notifyListRemoval(key string, list *keyspace.List, event string, removed int) {
	list.Compact(c.Config.ListMaxListpackSize)
	c.DB.NotifyChange(key, event)
	c.CountChanges(removed)
}

// normalizeRange converts a range whose ends are both included, and count from the back when negative,
// into positions from one up to but not including another.
func normalizeRange(start, stop int64, length int) (from, to int) {
	n := int64(length)
	if start < 0 {
		start = max(start+n, 0)
	}
	if stop < 0 {
		stop += n
	}
	if start > stop || start >= n {
		return 0, 0
	}
	return int(start), int(min(stop, n-1)) + 1
}

// normalizeIndex converts an index, which counts from the back when negative, into a position.
func normalizeIndex(index int64, length int) (position int, isInRange bool) {
	if index < 0 {
		index += int64(length)
	}
	return int(index), 0 <= index && index < int64(length)
}

func handleLindex(c *Call) resp.Value {
	if list := readValue[*keyspace.List](c, c.Args[1]); list != nil {
		if index, isInRange := normalizeIndex(c.ParseInt(c.Args[2]), list.Len()); isInRange {
			return resp.Bulk(list.At(index))
		}
	}
	return resp.Null
}

func handleLrange(c *Call) resp.Value {
	start, stop, list := c.ParseInt(c.Args[2]), c.ParseInt(c.Args[3]), readValue[*keyspace.List](c, c.Args[1])
	if list == nil {
		return resp.Array()
	}
	from, to := normalizeRange(start, stop, list.Len())
	return buildElementsReply(list, from, to, false)
}

func buildElementsReply(list *keyspace.List, from, to int, isReversed bool) resp.Value {
	items := make([]resp.Value, 0, to-from)
	for element := range list.Range(from, to, isReversed) {
		items = append(items, resp.Bulk(*element))
	}
	return resp.Array(items...)
}

// listSearch finds the positions of an element. It looks from the right end if backwards.
type listSearch struct {
	isReversed bool
	skip       int64 // matches to pass over
	count      int64 // maximum matches, or 0 for all
	maxLength  int64 // elements to look at, or 0 for all
}

func (s listSearch) findMatches(c *Call, list *keyspace.List, target string) (found []int) {
	if list == nil {
		return nil
	}
	scannedCount := 0
	for element := range list.Range(0, list.Len(), s.isReversed) {
		index := scannedCount
		if scannedCount++; s.isReversed {
			index = list.Len() - scannedCount
		}
		if *element == target {
			if s.skip--; s.skip < 0 {
				found = append(found, index)
			}
		}
		if int64(scannedCount) == s.maxLength || s.count > 0 && int64(len(found)) == s.count {
			break
		}
	}
	c.ChargeLookups(scannedCount / listElementsPerLookup)
	return found
}

func handleLpos(c *Call) resp.Value {
	search, hasCount := listSearch{count: 1}, false
	for o := c.ReadOptions(3); o.HasMore(); {
		switch {
		case o.Accept("RANK", 1):
			rank := c.ParseIntInRange(o.Next(), -math.MaxInt64, math.MaxInt64)
			if rank == 0 {
				c.Fail(resp.Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start from the end of the list"))
			}
			search.isReversed, search.skip = rank < 0, max(rank, -rank)-1
		case o.Accept("COUNT", 1):
			search.count, hasCount = c.ParseIntOr(o.Next(), 0, math.MaxInt64, resp.Error("ERR COUNT can't be negative")), true
		case o.Accept("MAXLEN", 1):
			search.maxLength = c.ParseIntOr(o.Next(), 0, math.MaxInt64, resp.Error("ERR MAXLEN can't be negative"))
		default:
			c.Fail(ErrSyntax)
		}
	}
	var items []resp.Value
	for _, index := range search.findMatches(c, readValue[*keyspace.List](c, c.Args[1]), c.Args[2]) {
		items = append(items, resp.Int(index))
	}
	return makeOptionalCountReply(items, hasCount)
}

func handleLset(c *Call) resp.Value {
	key, element := c.Args[1], c.Args[3]
	list := editValue[*keyspace.List](c, key)
	if list == nil {
		return errNoSuchKey
	}
	index, isInRange := normalizeIndex(int64(int32(c.ParseInt(c.Args[2]))), list.Len()) // Redis too keeps only 32 bits
	if c.Failed() {
		return c.Failure()
	}
	list.PrepareInsert(c.Config.ListMaxListpackSize, element)
	if !isInRange {
		return resp.Error("ERR index out of range")
	}
	list.Set(index, element)
	c.notifyListRemoval(key, list, "lset", 1)
	return resp.OK
}

func handleLinsert(c *Call) resp.Value {
	key, element := c.Args[1], c.Args[4]
	after, list := c.ParseEither(c.Args[2], "AFTER", "BEFORE", false), editValue[*keyspace.List](c, key)
	if list == nil {
		return resp.Int(0)
	}
	list.PrepareInsert(c.Config.ListMaxListpackSize, element)
	pivot := listSearch{count: 1}.findMatches(c, list, c.Args[3])
	if pivot == nil {
		return resp.Int(-1)
	}
	if after {
		pivot[0]++
	}
	list.Insert(pivot[0], element)
	c.DB.NotifyChange(key, "linsert")
	return resp.Int(list.Len())
}

func handleLrem(c *Call) resp.Value {
	key := c.Args[1]
	count, list := c.ParseIntInRange(c.Args[2], -math.MaxInt64, math.MaxInt64), editValue[*keyspace.List](c, key)
	found := listSearch{isReversed: count < 0, count: max(count, -count)}.findMatches(c, list, c.Args[3])
	if count >= 0 {
		slices.Reverse(found) // from the back, so that the other positions stay true
	}
	for _, index := range found {
		list.Remove(index, index+1)
	}
	if found != nil {
		c.notifyListRemoval(key, list, "lrem", len(found))
	}
	return resp.Int(len(found))
}

func handleLtrim(c *Call) resp.Value {
	key := c.Args[1]
	start, stop, list := c.ParseInt(c.Args[2]), c.ParseInt(c.Args[3]), editValue[*keyspace.List](c, key)
	if list != nil {
		length := list.Len()
		from, to := normalizeRange(start, stop, length)
		list.Remove(to, length)
		list.Remove(0, from)
		c.notifyListRemoval(key, list, "ltrim", length-list.Len())
	}
	return resp.OK
}
