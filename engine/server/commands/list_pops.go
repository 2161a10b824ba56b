package commands

import (
	"math"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareListPopCommands() []Spec {
	const moveFlags = Write | DenyOOM
	return []Spec{
		{Name: "lpop", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: left.handlePop,
			Syntax: "key [count]", Summary: "Pops elements from the left end of a list."},
		{Name: "rpop", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: right.handlePop,
			Syntax: "key [count]", Summary: "Pops elements from the right end of a list."},
		{Name: "blpop", Arity: -3, Flags: Write | Blocking, Keys: keysThenTimeout, Run: left.handleBlockingPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the leftmost element of the first list that has one, or blocks."},
		{Name: "brpop", Arity: -3, Flags: Write | Blocking, Keys: keysThenTimeout, Run: right.handleBlockingPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the rightmost element of the first list that has one, or blocks."},
		{Name: "lmpop", Arity: -4, Flags: Write, Keys: CountedKeys(1), Run: handleLmpop,
			Syntax: "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Summary: "Pops elements from the first list that has any."},
		{Name: "blmpop", Arity: -5, Flags: Write | Blocking, Keys: CountedKeys(2), Run: handleLmpop,
			Syntax: "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Summary: "Like LMPOP, but blocks if every list is empty."},
		{Name: "lmove", Arity: 5, Flags: moveFlags, Keys: twoKeys, Run: handleLmove,
			Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT>", Summary: "Moves an element from an end of one list to an end of another, in one step."},
		{Name: "blmove", Arity: 6, Flags: moveFlags | Blocking, Keys: twoKeys, Run: handleLmove,
			Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout", Summary: "Like LMOVE, but blocks if the source is empty."},
		{Name: "rpoplpush", Arity: 3, Flags: moveFlags, Keys: twoKeys, Run: handleRpoplpush,
			Syntax: "source destination", Summary: "The older form of LMOVE with RIGHT LEFT."},
		{Name: "brpoplpush", Arity: 4, Flags: moveFlags | Blocking, Keys: twoKeys, Run: handleRpoplpush,
			Syntax: "source destination timeout", Summary: "The older form of BLMOVE with RIGHT LEFT."},
	}
}

var keysThenTimeout = KeyRange(1, -2, 1)

func (end listEnd) popEvent() string { return [...]string{"lpop", "rpop"}[end] }

// removeElement takes one element, and emits no event.
func (end listEnd) removeElement(list *keyspace.List) string {
	index := int(end) * (list.Len() - 1)
	element := list.At(index)
	list.Remove(index, index+1)
	return element
}

func (end listEnd) popOne(c *Call, key string, list *keyspace.List) resp.Value {
	element := end.removeElement(list)
	c.notifyListRemoval(key, list, end.popEvent(), 1)
	return resp.Bulk(element)
}

func (end listEnd) popMany(c *Call, key string, list *keyspace.List, count int64) resp.Value {
	from, to := computeEndRange(list.Len(), count, end == right)
	reply := buildElementsReply(list, from, to, end == right)
	if count > 0 {
		list.Remove(from, to)
		c.notifyListRemoval(key, list, end.popEvent(), to-from)
	}
	return reply
}

// computeEndRange returns the positions of up to count elements at the front or the back.
func computeEndRange(length int, count int64, isTail bool) (from, to int) {
	n := int(min(count, int64(length)))
	if isTail {
		return length - n, length
	}
	return 0, n
}

func (end listEnd) handlePop(c *Call) resp.Value {
	key := c.Args[1]
	switch len(c.Args) {
	case 2:
		if list := editValue[*keyspace.List](c, key); list != nil {
			return end.popOne(c, key, list)
		}
		return resp.Null
	case 3:
		if count, list := c.ParseCount(c.Args[2]), editValue[*keyspace.List](c, key); list != nil {
			return end.popMany(c, key, list, count)
		}
		return resp.NullArray
	}
	return ErrArity(c.Name())
}

// popRequest is what the commands that pop from the first of several lists or sorted sets have in common.
type popRequest struct {
	keys    []string
	timeout int64
	isTail  bool // from the right, or the highest scores
	count   int64
}

// parsePopWithTimeout parses "key [key ...] timeout".
func (c *Call) parsePopWithTimeout() popRequest {
	last := len(c.Args) - 1
	return popRequest{keys: c.Args[1:last], timeout: c.parseTimeoutSeconds(c.Args[last])}
}

// parsePopWithCount parses "[timeout] numkeys key [key ...] <front | back> [COUNT count]".
func (c *Call) parsePopWithCount(headKeyword, tailKeyword string) (r popRequest) {
	o := c.ReadOptions(1)
	if c.isBlocking() {
		o.Next()
	}
	keys := c.ParseIntOr(o.Next(), 1, math.MaxInt64, resp.Error("ERR numkeys should be greater than 0"))
	if keys >= int64(len(o.Rest)) {
		c.Fail(ErrSyntax)
		return r
	}
	r.keys, o.Rest = o.Rest[:keys], o.Rest[keys:]
	r.isTail, r.count = c.ParseEither(o.Next(), tailKeyword, headKeyword, false), 1
	if o.Accept("COUNT", 1) {
		r.count = c.ParseIntOr(o.Next(), 1, math.MaxInt64, resp.Error("ERR count should be greater than 0"))
	}
	if o.HasMore() {
		c.Fail(ErrSyntax)
	}
	if c.isBlocking() {
		r.timeout = c.parseTimeoutSeconds(c.Args[1])
	}
	return r
}

func (c *Call) isBlocking() bool { return c.Spec.Flags&Blocking != 0 }

// popFirst pops from the first of the keys that exists. If none does, a blocking command waits.
func popFirst[T keyspace.Value](c *Call, r popRequest, pop func(key string, value T) resp.Value) resp.Value {
	var value T
	for _, key := range r.keys {
		if value = editValue[T](c, key); !c.Failed() && c.DB.Has(key) {
			return pop(key, value)
		}
	}
	if c.Failed() || !c.isBlocking() {
		return resp.NullArray
	}
	return c.Block(Wait{Keys: r.keys, Type: value.Type(), Timeout: r.timeout})
}

func (end listEnd) handleBlockingPop(c *Call) resp.Value {
	return popFirst(c, c.parsePopWithTimeout(), func(key string, list *keyspace.List) resp.Value {
		return resp.Array(resp.Bulk(key), end.popOne(c, key, list))
	})
}

func handleLmpop(c *Call) resp.Value {
	r := c.parsePopWithCount("LEFT", "RIGHT")
	return popFirst(c, r, func(key string, list *keyspace.List) resp.Value {
		return resp.Array(resp.Bulk(key), selectListEnd(r.isTail).popMany(c, key, list, r.count))
	})
}

func handleLmove(c *Call) resp.Value {
	parseListEnd := func(arg string) listEnd { return selectListEnd(c.ParseEither(arg, "RIGHT", "LEFT", false)) }
	return moveElement(c, parseListEnd(c.Args[3]), parseListEnd(c.Args[4]))
}

func handleRpoplpush(c *Call) resp.Value { return moveElement(c, right, left) }

func moveElement(c *Call, from, to listEnd) resp.Value {
	var timeout int64
	if c.isBlocking() {
		timeout = c.parseTimeoutSeconds(c.Args[len(c.Args)-1])
	}
	source, destination := c.Args[1], c.Args[2]
	list := editValue[*keyspace.List](c, source)
	if list != nil {
		readValue[*keyspace.List](c, destination)
	}
	switch {
	case c.Failed():
		return c.Failure()
	case list == nil && c.isBlocking() && c.CanBlock():
		return c.Block(Wait{Keys: []string{source}, Type: keyspace.TypeList, Timeout: timeout})
	case list == nil:
		return resp.Null
	}
	element := from.removeElement(list)
	to.pushAll(c, destination, element)
	c.notifyListRemoval(source, list, from.popEvent(), 1)
	return resp.Bulk(element)
}
