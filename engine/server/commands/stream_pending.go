package commands

import (
	"math"
	"strconv"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

func declareStreamPendingCommands() []Spec {
	return []Spec{
		{Name: "xack", Arity: -4, Flags: Write | Fast, Keys: OneKey, Run: handleXack,
			Syntax: "key group id [id ...]", Summary: "Acknowledges entries, so that they are no longer pending."},
		{Name: "xnack", Arity: -7, Flags: Write | Fast, Keys: OneKey, Run: handleXnack,
			Syntax:  "key group <SILENT | FAIL | FATAL> " + idsSyntax + " [RETRYCOUNT count] [FORCE]",
			Summary: "Releases pending entries, so that any consumer may claim them at once."},
		{Name: "xpending", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleXpending,
			Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Summary: "Summarizes or lists the entries that were delivered and not acknowledged."},
		{Name: "xclaim", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: handleXclaim,
			Syntax:  "key group consumer min-idle-time id [id ...] [IDLE milliseconds] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID last-id]",
			Summary: "Claims the named pending entries, if they have been idle for long enough."},
		{Name: "xautoclaim", Arity: -6, Flags: Write | Fast, Keys: OneKey, Run: handleXautoclaim,
			Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]", Summary: "Finds and claims idle pending entries, one page at a time."},
	}
}

// editNamedGroup returns the group that the second argument names, unless the call fails.
func (c *Call) editNamedGroup(stream *keyspace.Stream) (group keyspace.GroupEditor) {
	if stream.Group(c.Args[2]) == nil {
		c.Fail(errNoKeyOrGroup(c.Args[1], c.Args[2], ""))
		return group
	}
	return stream.EditGroup(c.Args[2])
}

func handleXack(c *Call) resp.Value {
	stream, acknowledged := c.editStreamGroups(c.Args[1]), 0
	if stream.Group(c.Args[2]) == nil {
		return resp.Int(0)
	}
	group := stream.EditGroup(c.Args[2])
	for _, id := range c.parseEntryIDs(c.Args[3:]) {
		if !c.Failed() && group.Acknowledge(id) {
			acknowledged++
		}
	}
	c.CountChanges(acknowledged)
	return resp.Int(acknowledged)
}

// deliveriesAfterNack is the delivery count of an entry that XNACK releases, by mode.
var deliveriesAfterNack = map[string]func(int64) int64{
	"SILENT": func(n int64) int64 { return max(n-1, 0) },
	"FAIL":   func(n int64) int64 { return n },
	"FATAL":  func(int64) int64 { return math.MaxInt64 },
}

func handleXnack(c *Call) resp.Value {
	group := c.editNamedGroup(editValue[*keyspace.Stream](c, c.Args[1]))
	updateDeliveryCount := deliveriesAfterNack[ToUpper(c.Args[3])]
	if updateDeliveryCount == nil {
		c.Fail(resp.Error("ERR mode must be SILENT, FAIL, or FATAL"))
	}
	var args []string
	force := false
	for o := c.ReadOptions(4); o.HasMore(); {
		switch {
		case o.Accept("IDS", 1):
			args = c.parseCountedIDs(&o, math.MaxInt32, "ERR numids must be a positive integer", "ERR number of IDs doesn't match numids")
		case o.Accept("FORCE", 0):
			force = true
		case o.Accept("RETRYCOUNT", 1):
			count := c.ParseInt(o.Next())
			if updateDeliveryCount = func(int64) int64 { return count }; count < 0 {
				c.Fail(resp.Error("ERR Invalid RETRYCOUNT value, must be >= 0"))
			}
		default:
			c.Fail(Errorf("ERR Unrecognized XNACK option '%s'", libm.CString(o.Next())))
		}
	}
	if args == nil {
		c.Fail(resp.Error("ERR syntax error, expected IDS keyword"))
	}
	ids, released := c.parseEntryIDs(args), 0
	if c.Failed() {
		return c.Failure()
	}
	for _, id := range ids {
		var deliveries int64
		if p := group.Pending(id); p != nil {
			deliveries = p.Deliveries
		} else if !force || group.Stream.Entry(id) == nil {
			continue
		}
		group.Assign(id, "", keyspace.Never, updateDeliveryCount(deliveries))
		released++
	}
	c.MarkForRecheck(c.Args[1])
	c.CountChanges(released)
	return resp.Int(released)
}

// readRequiredGroup returns the group that XPENDING names. A missing one fails the call.
func (c *Call) readRequiredGroup() *keyspace.Group {
	group := readValue[*keyspace.Stream](c, c.Args[1]).Group(c.Args[2])
	if group == nil {
		c.Fail(errNoKeyOrGroup(c.Args[1], c.Args[2], ""))
	}
	return group
}

func summarizePending(group *keyspace.Group) resp.Value {
	if group == nil || group.PendingCount() == 0 {
		return resp.Array(resp.Int(0), resp.Null, resp.Null, resp.NullArray)
	}
	var consumerCounts []resp.Value
	for consumer := range group.Consumers() {
		if n := consumer.PendingCount(); n > 0 {
			consumerCounts = append(consumerCounts, resp.Bulk(consumer.Name), resp.Bulk(strconv.Itoa(n)))
		}
	}
	n := group.PendingCount()
	return resp.Array(resp.Int(n), makeIDReply(group.PendingAt(0).ID), makeIDReply(group.PendingAt(n-1).ID), groupPairs(consumerCounts))
}

// makeElapsedReply returns the milliseconds since a time, or -1.
func (c *Call) makeElapsedReply(time int64) resp.Value {
	if time == keyspace.Never {
		return resp.Int(-1)
	}
	c.ObserveStreamIdleTimes()
	return resp.Int(c.Now() - time)
}

// isIdleFor depends on the time only for a positive minIdle.
func (c *Call) isIdleFor(p *keyspace.PendingEntry, minIdle int64) bool {
	if minIdle > 0 {
		c.ObserveStreamIdleTimes()
	}
	return p.IsIdleFor(minIdle, c.Now())
}

func handleXpending(c *Call) resp.Value {
	if len(c.Args) == 3 {
		return summarizePending(c.readRequiredGroup())
	}
	if len(c.Args) < 6 || len(c.Args) > 9 {
		return ErrSyntax
	}
	o, minIdle := c.ReadOptions(3), int64(0)
	if o.Accept("IDLE", 1) {
		if minIdle = c.ParseInt(o.Next()); len(o.Rest) < 3 {
			return ErrSyntax
		}
	}
	count, first, last := c.ParseInt(o.Rest[2]), c.parseRangeStart(o.Rest[0]), c.parseRangeEnd(o.Rest[1])
	group := c.readRequiredGroup()
	if c.Failed() {
		return c.Failure()
	}
	var consumer *keyspace.Consumer
	if len(o.Rest) > 3 {
		if consumer = group.Consumer(o.Rest[3]); consumer == nil {
			return resp.Array()
		}
	}
	var items []resp.Value
	for p := range group.PendingFrom(first, consumer) {
		if int64(len(items)) >= count || last.Before(p.ID) {
			break
		}
		if c.isIdleFor(p, minIdle) {
			items = append(items, resp.Array(makeIDReply(p.ID), resp.Bulk(p.Consumer), c.makeElapsedReply(p.Time), resp.Int(p.Deliveries)))
		}
	}
	return resp.Array(items...)
}

// claim is what XCLAIM and XAUTOCLAIM share.
type claim struct {
	group         keyspace.GroupEditor
	minIdle       int64
	time          int64 // of the new delivery
	deliveries    int64 // the new count, or negative to count this one
	justID, force bool

	claimed, deleted []resp.Value
}

func (c *Call) parseClaimInt(arg, name string) int64 {
	n, ok := resp.ParseInt(arg)
	if !ok {
		c.Fail(Errorf("ERR Invalid %s argument for %s", name, ToUpper(c.Name())))
	}
	return n
}

// claimEntry claims one entry. One that is gone from the stream stops being pending instead.
func (k *claim) claimEntry(c *Call, id streamID) {
	entry, p, deliveries := k.group.Stream.Entry(id), k.group.Pending(id), int64(1)
	switch {
	case entry == nil:
		if k.group.Acknowledge(id) {
			k.deleted = append(k.deleted, makeIDReply(id))
		}
		return
	case p == nil && !k.force, p != nil && !c.isIdleFor(p, k.minIdle):
		return
	case p != nil:
		deliveries = p.Deliveries
	}
	if k.deliveries >= 0 {
		deliveries = k.deliveries
	} else if !k.justID {
		deliveries = incrementSaturating(deliveries)
	}
	if c.deliverEntry(k.group, id, c.Args[3], k.time, deliveries); k.justID {
		k.claimed = append(k.claimed, makeIDReply(id))
	} else {
		k.claimed = append(k.claimed, makeEntryReply(entry))
	}
}

func (k *claim) countChanges() int { return len(k.claimed) + len(k.deleted) }

func handleXclaim(c *Call) resp.Value {
	k := claim{group: c.editNamedGroup(c.editStreamGroups(c.Args[1])), minIdle: c.parseClaimInt(c.Args[4], "min-idle-time"), time: c.Now(), deliveries: -1}
	var ids []streamID
	for _, arg := range c.Args[5:] {
		id, ok := parseStreamID(arg, 0)
		if !ok {
			break
		}
		ids = append(ids, id)
	}
	var lastID streamID
	for o := c.ReadOptions(5 + len(ids)); o.HasMore(); {
		switch {
		case o.Accept("FORCE", 0):
			k.force = true
		case o.Accept("JUSTID", 0):
			k.justID = true
		case o.Accept("IDLE", 1):
			k.time = c.Clock() - c.parseClaimInt(o.Next(), "IDLE option")
		case o.Accept("TIME", 1):
			c.ObserveClock()
			k.time = c.parseClaimInt(o.Next(), "TIME option")
		case o.Accept("RETRYCOUNT", 1):
			k.deliveries = c.parseClaimInt(o.Next(), "RETRYCOUNT option")
		case o.Accept("LASTID", 1):
			lastID = c.parseEntryID(o.Next())
		default:
			c.Fail(Errorf("ERR Unrecognized XCLAIM option '%s'", libm.CString(o.Next())))
		}
	}
	if c.Failed() || !k.justID && !c.CheckReplySize(k.group.Stream.EstimateEntriesSize(ids)) {
		return c.Failure()
	}
	if k.time < 0 || k.time > c.Now() {
		k.time = c.Now()
	}
	if k.group.LastID.Before(lastID) {
		k.group.LastID = lastID
	}
	c.touchConsumer(c.Args[1], k.group, c.Args[3])
	for _, id := range ids {
		k.claimEntry(c, id)
	}
	c.CountChanges(k.countChanges())
	return resp.Array(k.claimed...)
}

func handleXautoclaim(c *Call) resp.Value {
	const attemptsPerEntry = 10
	k := claim{minIdle: c.parseClaimInt(c.Args[4], "min-idle-time"), time: c.Now(), deliveries: -1}
	cursor, count := c.parseRangeStart(c.Args[5]), int64(100)
	for o := c.ReadOptions(6); o.HasMore(); {
		switch {
		case o.Accept("COUNT", 1):
			count = c.ParseIntOr(o.Next(), 1, math.MaxInt64/16, resp.Error("ERR COUNT must be > 0"))
		case o.Accept("JUSTID", 0):
			k.justID = true
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Failed() {
		c.lookupSource(c.Args[1]) // Redis looks the key up before it reads the arguments
	}
	if k.group = c.editNamedGroup(c.editStreamGroups(c.Args[1])); c.Failed() {
		return c.Failure()
	}
	c.touchConsumer(c.Args[1], k.group, c.Args[3])
	cursor = k.findNextPending(cursor)
	for attempts := count * attemptsPerEntry; attempts > 0 && int64(k.countChanges()) < count && !cursor.IsZero(); attempts-- {
		if k.claimEntry(c, cursor); cursor == keyspace.LastStreamID {
			cursor = streamID{}
		} else {
			cursor = k.findNextPending(cursor.Next())
		}
	}
	c.CountChanges(k.countChanges())
	return resp.Array(makeIDReply(cursor), resp.Array(k.claimed...), resp.Array(k.deleted...))
}

// findNextPending returns the first pending ID at or after the given one, or zero.
func (k *claim) findNextPending(id streamID) streamID {
	for p := range k.group.PendingFrom(id, nil) {
		return p.ID
	}
	return streamID{}
}
