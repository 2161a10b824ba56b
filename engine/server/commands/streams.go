package commands

import (
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

const (
	referencesSyntax = "[KEEPREF | DELREF | ACKED]"
	trimSyntax       = "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]"
	idsSyntax        = "IDS numids id [id ...]"
)

func declareStreamCommands() []Spec {
	return []Spec{
		{Name: "xadd", Arity: -5, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleXadd,
			Syntax:  "key [NOMKSTREAM] " + referencesSyntax + " [IDMPAUTO producer | IDMP producer message] [" + trimSyntax + "] <* | id> field value [field value ...]",
			Summary: "Appends an entry to a stream; with * the ID comes from the clock."},
		{Name: "xtrim", Arity: -4, Flags: Write, Keys: OneKey, Run: handleXtrim,
			Syntax: "key " + trimSyntax + " " + referencesSyntax, Summary: "Removes a stream's oldest entries."},
		{Name: "xlen", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.Stream],
			Syntax: "key", Summary: "Counts a stream's entries."},
		{Name: "xrange", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: handleXrange,
			Syntax: "key start end [COUNT count]", Summary: "Reads the entries between two IDs; - and + are the ends of the stream."},
		{Name: "xrevrange", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: handleXrange,
			Syntax: "key end start [COUNT count]", Summary: "Like XRANGE, from the newest entry."},
		{Name: "xdel", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: handleXdel,
			Syntax: "key id [id ...]", Summary: "Removes entries, and counts those that were there."},
		{Name: "xdelex", Arity: -5, Flags: Write | Fast, Keys: OneKey, Run: handleXdelex,
			Syntax: "key " + referencesSyntax + " " + idsSyntax, Summary: "Removes entries, with a choice of what to do if a group still needs them."},
		{Name: "xackdel", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: handleXackdel,
			Syntax: "key group " + referencesSyntax + " " + idsSyntax, Summary: "Acknowledges entries and removes them, in one step."},
		{Name: "xsetid", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleXsetid,
			Syntax: "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]", Summary: "Sets the ID that new entries must come after."},
		{Name: "xcfgset", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: handleXcfgset,
			Syntax: "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]", Summary: "Sets how long, and for how many messages, a stream detects a producer's duplicates."},
		{Name: "xidmprecord", Arity: 5, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleXidmprecord,
			Syntax: "key producer message id", Summary: "Records that a producer's message became an existing entry."},
	}
}

func (c *Call) newStream() *keyspace.Stream {
	return keyspace.NewStream(keyspace.Retention{Seconds: int64(c.Config.StreamIdmpDuration), Messages: int64(c.Config.StreamIdmpMaxSize)})
}

// editExistingStream returns a stream to change. A missing key fails the call.
func (c *Call) editExistingStream() *keyspace.Stream {
	stream := editValue[*keyspace.Stream](c, c.Args[1])
	if stream == nil {
		c.Fail(errNoSuchKey)
	}
	return stream
}

// referencesOption is KEEPREF, DELREF or ACKED, which may be given once.
type referencesOption struct {
	choice keyspace.References
	isSet  bool
}

func (r *referencesOption) parseOption(o *OptionReader) bool {
	for choice, word := range [...]string{"KEEPREF", "DELREF", "ACKED"} {
		if !r.isSet && o.Accept(word, 0) {
			r.choice, r.isSet = keyspace.References(choice), true
			return true
		}
	}
	return false
}

// trimOptions are the options that XADD and XTRIM share.
type trimOptions struct {
	keyspace.Trim
	references      referencesOption
	isSet, hasLimit bool
}

func (t *trimOptions) parseOption(c *Call, o *OptionReader) bool {
	switch byLength := o.Accept("MAXLEN", 1); {
	case byLength || o.Accept("MINID", 1):
		if t.isSet {
			c.Fail(resp.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
		}
		if t.isSet, t.Approximate = true, o.Accept("~", 1); !t.Approximate {
			o.Accept("=", 1)
		}
		if !byLength {
			t.MinID = new(c.parseEntryID(o.Next()))
		} else if t.MaxLen = c.ParseInt(o.Next()); t.MaxLen < 0 {
			c.Fail(resp.Error("ERR The MAXLEN argument must be >= 0."))
		}
	case o.Accept("LIMIT", 1):
		if t.Limit, t.hasLimit = c.ParseInt(o.Next()), true; t.Limit < 0 {
			c.Fail(resp.Error("ERR The LIMIT argument must be >= 0."))
		}
	default:
		return t.references.parseOption(o)
	}
	return true
}

func (t *trimOptions) validate(c *Call) {
	t.References = t.references.choice
	switch {
	case t.Limit != 0 && !t.isSet:
		c.Fail(resp.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"))
	case !t.isSet && c.Name() == "xtrim":
		c.Fail(resp.Error("ERR syntax error, XTRIM must be called with a trimming strategy"))
	case t.hasLimit && !t.Approximate:
		c.Fail(resp.Error("ERR syntax error, LIMIT cannot be used without the special ~ option"))
	case t.Approximate && !t.hasLimit:
		// By default one command takes at most a hundred nodes.
		if t.Limit = 100 * min(int64(c.Config.StreamNodeMaxEntries), 10_000); t.Limit == 0 {
			t.Limit = 10_000
		}
	}
}

func handleXtrim(c *Call) resp.Value {
	var trim trimOptions
	for o := c.ReadOptions(2); o.HasMore(); {
		if !trim.parseOption(c, &o) {
			c.Fail(ErrSyntax)
		}
	}
	trim.validate(c)
	if stream := editValue[*keyspace.Stream](c, c.Args[1]); stream != nil {
		return c.notifyRemoval(c.Args[1], "xtrim", stream.Trim(trim.Trim))
	}
	return resp.Int(0)
}

func handleXrange(c *Call) resp.Value {
	start, end, isReversed := c.Args[2], c.Args[3], c.Name() == "xrevrange"
	if isReversed {
		start, end = end, start
	}
	first, last, count := c.parseRangeStart(start), c.parseRangeEnd(end), int64(math.MaxInt64)
	for o := c.ReadOptions(4); o.HasMore(); {
		if !o.Accept("COUNT", 1) {
			return ErrSyntax
		}
		count = c.ParseInt(o.Next())
	}
	switch stream := readValue[*keyspace.Stream](c, c.Args[1]); {
	case stream == nil:
		return resp.Array()
	case count <= 0:
		return resp.NullArray
	default:
		return buildEntriesReply(stream, first, last, isReversed, count)
	}
}

func handleXdel(c *Call) resp.Value {
	stream, removed := editValue[*keyspace.Stream](c, c.Args[1]), 0
	if stream == nil {
		return resp.Int(0)
	}
	for _, id := range c.parseEntryIDs(c.Args[2:]) {
		if !c.Failed() && stream.Delete(id) {
			removed++
		}
	}
	return c.notifyRemoval(c.Args[1], "xdel", removed)
}

// What XDELEX and XACKDEL reply for each ID.
var (
	replyNoSuchEntry     = resp.Int(-1)
	replyEntryDeleted    = resp.Int(1)
	replyEntryReferenced = resp.Int(2)
)

// parseCountedIDs reads "numids id [id ...]", and leaves the IDs unparsed.
func (c *Call) parseCountedIDs(o *OptionReader, maximum int64, errCount, errTooFew string) []string {
	count := c.ParseIntOr(o.Next(), 1, maximum, resp.Error(errCount))
	if count > int64(len(o.Rest)) {
		c.Fail(resp.Error(errTooFew))
		return nil
	}
	ids := o.Rest[:count]
	o.Rest = o.Rest[count:]
	return ids
}

// parseDeletionOptions parses the options of XDELEX and XACKDEL.
func (c *Call) parseDeletionOptions(position int) (keyspace.References, []string) {
	var references referencesOption
	var ids []string
	for o := c.ReadOptions(position); o.HasMore(); {
		if o.Accept("IDS", 1) {
			ids = c.parseCountedIDs(&o, math.MaxInt64, "ERR Number of IDs must be a positive integer", "ERR The `numids` parameter must match the number of arguments")
		} else if !references.parseOption(&o) {
			c.Fail(ErrSyntax)
		}
	}
	if ids == nil {
		c.Fail(resp.Error("ERR IDS option is required"))
	}
	return references.choice, ids
}

// deleteEach has a reply for each ID. If the stream is nil, none of them exists.
func (c *Call) deleteEach(stream *keyspace.Stream, args []string, remove func(streamID) resp.Value) resp.Value {
	items := slices.Repeat([]resp.Value{replyNoSuchEntry}, len(args))
	if stream == nil {
		return resp.Array(items...)
	}
	length, ids := stream.Len(), c.parseEntryIDs(args)
	if c.Failed() {
		return c.Failure()
	}
	for i, id := range ids {
		items[i] = remove(id)
	}
	c.notifyRemoval(c.Args[1], "xdel", length-stream.Len())
	return resp.Array(items...)
}

func handleXdelex(c *Call) resp.Value {
	stream := editValue[*keyspace.Stream](c, c.Args[1])
	references, ids := c.parseDeletionOptions(2)
	return c.deleteEach(stream, ids, func(id streamID) resp.Value {
		switch {
		case !stream.Release(id, references):
			return replyEntryReferenced
		case stream.Delete(id):
			return replyEntryDeleted
		}
		return replyNoSuchEntry
	})
}

func handleXackdel(c *Call) resp.Value {
	stream, group := c.editStreamGroups(c.Args[1]), c.Args[2]
	references, ids := c.parseDeletionOptions(3)
	if stream.Group(group) == nil {
		stream = nil
	}
	return c.deleteEach(stream, ids, func(id streamID) resp.Value {
		switch {
		case !stream.EditGroup(group).Acknowledge(id):
			return replyNoSuchEntry
		case !stream.Release(id, references):
			return replyEntryReferenced
		}
		stream.Delete(id)
		return replyEntryDeleted
	})
}

func handleXsetid(c *Call) resp.Value {
	id, added, maxDeleted := c.parseEntryID(c.Args[2]), int64(-1), streamID{}
	for o := c.ReadOptions(3); o.HasMore(); {
		switch {
		case o.Accept("ENTRIESADDED", 1):
			if added = c.ParseInt(o.Next()); added < 0 {
				c.Fail(resp.Error("ERR entries_added must be positive"))
			}
		case o.Accept("MAXDELETEDID", 1):
			if maxDeleted = c.parseEntryID(o.Next()); id.Before(maxDeleted) {
				c.Fail(resp.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"))
			}
		default:
			c.Fail(ErrSyntax)
		}
	}
	stream := c.editExistingStream()
	switch {
	case c.Failed():
		return c.Failure()
	case id.Before(stream.MaxDeleted):
		return resp.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case id.Before(stream.LastEntryID()):
		return resp.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case added >= 0 && added < int64(stream.Len()):
		return resp.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	stream.LastID = id
	if added >= 0 {
		stream.EntriesAdded = added
	}
	if !maxDeleted.IsZero() {
		stream.MaxDeleted = maxDeleted
	}
	c.DB.NotifyQuietly(c.Args[1], "xsetid")
	return resp.OK
}
