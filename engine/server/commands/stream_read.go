package commands

import (
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareStreamReadCommands() []Spec {
	const options, streams = "[COUNT count] [BLOCK milliseconds]", " STREAMS key [key ...] id [id ...]"
	return []Spec{
		{Name: "xread", Arity: -4, Flags: ReadOnly | Blocking, Keys: KeySpec{Find: extractStreamKeys}, Run: handleXread,
			Syntax: options + streams, Summary: "Reads the entries after an ID from each stream, and can wait for some; $ is the newest ID."},
		{Name: "xreadgroup", Arity: -7, Flags: Write | Blocking, Keys: KeySpec{Find: extractStreamKeys}, Run: handleXreadgroup,
			Syntax:  "GROUP group consumer " + options + " [CLAIM min-idle-time] [NOACK]" + streams,
			Summary: "Reads a group's new entries with >, or with an ID reads again those that the consumer holds."},
	}
}

// extractStreamKeys returns the first half of what follows STREAMS.
func extractStreamKeys(args []string) []string {
	for i := 1; i < len(args); i++ {
		switch ToUpper(args[i]) {
		case "COUNT", "BLOCK", "CLAIM":
			i++
		case "GROUP":
			i += 2
		case "STREAMS":
			rest := args[i+1:]
			return rest[:len(rest)/2]
		}
	}
	return nil
}

// readRequest is a parsed XREAD or XREADGROUP.
type readRequest struct {
	keys, ids       []string
	count           int64 // 0 for no limit
	blocks          bool
	timeout         int64
	group, consumer string
	noAck           bool
	claims          bool
	minIdle         int64
	replySize       int64 // an estimate
}

func (r *readRequest) clampToCount(entries int) int64 {
	if r.isBelowCount(entries) {
		return int64(entries)
	}
	return r.count
}

// checkReplySize reports whether the reply may include more entries, since a command may name one stream many times.
func (r *readRequest) checkReplySize(c *Call, stream *keyspace.Stream, entries int) bool {
	r.replySize += stream.Size() / int64(max(stream.Len(), 1)) * r.clampToCount(min(entries, stream.Len()))
	return c.CheckReplySize(r.replySize)
}

func (c *Call) parseReadRequest(isGroupRead bool) (r readRequest) {
	acceptGroupOption := func(o *OptionReader, name string, values int) bool {
		isAccepted := o.Accept(name, values)
		if isAccepted && !isGroupRead {
			c.Fail(Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", name))
		}
		return isAccepted
	}
	hasGroup := false
	for o := c.ReadOptions(1); o.HasMore() && r.keys == nil; {
		switch {
		case o.Accept("COUNT", 1):
			r.count = max(c.ParseInt(o.Next()), 0)
		case o.Accept("BLOCK", 1):
			r.blocks, r.timeout = true, c.ParseTimeoutMillis(o.Next())
		case acceptGroupOption(&o, "GROUP", 2):
			hasGroup, r.group, r.consumer = true, o.Next(), o.Next()
		case acceptGroupOption(&o, "NOACK", 0):
			r.noAck = true
		case acceptGroupOption(&o, "CLAIM", 1):
			r.claims, r.minIdle = true, c.ParseIntOr(o.Next(), math.MinInt64, math.MaxInt64, resp.Error("ERR min-idle-time is not an integer or out of range"))
			if c.ObserveStreamIdleTimes(); r.minIdle < 0 {
				c.Fail(resp.Error("ERR min-idle-time must be a positive integer"))
			}
		case !o.Accept("STREAMS", 1):
			c.Fail(ErrSyntax)
		case len(o.Rest)%2 == 0:
			r.keys, r.ids = o.Rest[:len(o.Rest)/2], o.Rest[len(o.Rest)/2:]
		case isGroupRead:
			c.Fail(resp.Error("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."))
		default:
			c.Fail(resp.Error("ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."))
		}
	}
	if r.keys == nil {
		c.Fail(ErrSyntax)
	} else if isGroupRead && !hasGroup {
		c.Fail(resp.Error("ERR Missing GROUP option for XREADGROUP"))
	}
	return r
}

// buildStreamsReply takes keys and their entries, alternating.
func (c *Call) buildStreamsReply(found []resp.Value) resp.Value {
	switch {
	case found == nil:
		return resp.NullArray
	case c.Protocol() == 2:
		return groupPairs(found)
	}
	return resp.Map(found...)
}

// parseReadCursor parses what XREAD is to read after.
func (c *Call) parseReadCursor(stream *keyspace.Stream, arg string) streamID {
	switch {
	case arg == ">":
		c.Fail(resp.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."))
	case arg != "$" && arg != "+":
		return c.parseEntryID(arg)
	case stream != nil && arg == "$":
		return stream.LastID
	case stream != nil && stream.Len() > 0:
		return stream.LastEntryID().Previous()
	}
	return streamID{}
}

func handleXread(c *Call) resp.Value {
	r := c.parseReadRequest(false)
	after := make([]streamID, len(r.keys))
	for i, key := range r.keys {
		after[i] = c.parseReadCursor(readValue[*keyspace.Stream](c, key), r.ids[i])
	}
	var found []resp.Value
	for i, key := range r.keys {
		if stream := readValue[*keyspace.Stream](c, key); stream != nil && after[i].Before(stream.LastEntryID()) && r.checkReplySize(c, stream, stream.CountAfter(after[i])) {
			found = append(found, resp.Bulk(key), buildEntriesReply(stream, after[i].Next(), keyspace.LastStreamID, false, r.count))
		}
	}
	if c.Failed() || found != nil || !r.blocks {
		return c.buildStreamsReply(found)
	}
	resolvedArgs := slices.Clone(c.Args)
	for i, arg := range r.ids {
		if arg == "$" {
			resolvedArgs[len(resolvedArgs)-len(r.ids)+i] = after[i].String()
		}
	}
	return c.Block(Wait{Keys: r.keys, Type: keyspace.TypeStream, Timeout: r.timeout, Args: resolvedArgs})
}

// parseGroupReadCursor parses what XREADGROUP is to read after. The greatest ID stands for ">", as in Redis.
func (c *Call) parseGroupReadCursor(arg string) streamID {
	switch arg {
	case ">":
		return keyspace.LastStreamID
	case "$", "+":
		c.Fail(Errorf("ERR The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", arg))
	}
	return c.parseEntryID(arg)
}

func handleXreadgroup(c *Call) resp.Value {
	r := c.parseReadRequest(true)
	after := make([]streamID, len(r.keys))
	for i, key := range r.keys {
		if readSource[*keyspace.Stream](c, key).Group(r.group) == nil {
			c.Fail(errNoKeyOrGroup(key, r.group, " in XREADGROUP with GROUP option"))
		}
		after[i] = c.parseGroupReadCursor(r.ids[i])
	}
	if c.Failed() || !r.reserveMemory(c, after) {
		return c.Failure()
	}
	var found []resp.Value
	for i, key := range r.keys {
		group := c.editStreamGroups(key).EditGroup(r.group)
		c.touchConsumer(key, group, r.consumer)
		if after[i] != keyspace.LastStreamID {
			found = append(found, resp.Bulk(key), r.redeliverPending(c, group, after[i]))
			r.claims = false // for the streams that follow too, as in Redis
		} else if entries := r.deliverNew(c, group, r.claimIdle(c, group)); entries != nil {
			found = append(found, resp.Bulk(key), resp.Array(entries...))
			c.CountChanges(len(found) / 2)
		}
	}
	if found != nil || !r.blocks {
		return c.buildStreamsReply(found)
	}
	wait := Wait{Keys: r.keys, Type: keyspace.TypeStream, Timeout: r.timeout, OnDelete: true}
	if r.claims {
		wait.NextDueTime = makeClaimTimer(slices.Clone(r.keys), r.group, r.minIdle)
	}
	return c.Block(wait)
}

// makeClaimTimer reports when a pending entry of one of the streams will have been idle for long enough.
func makeClaimTimer(keys []string, groupName string, minIdle int64) func(keyspace.DB) (int64, bool) {
	return func(db keyspace.DB) (int64, bool) {
		earliest := int64(math.MaxInt64)
		for _, key := range keys {
			stream, _ := db.Get(key).(*keyspace.Stream)
			group := stream.Group(groupName)
			if group == nil {
				continue
			}
			for p := range group.PendingByIdleTime {
				if stream.Entry(p.ID) != nil {
					if p.Time < earliest-minIdle {
						earliest = p.Time + minIdle
					}
					break
				}
			}
		}
		return earliest, earliest != math.MaxInt64
	}
}

// reserveMemory reports whether the limits allow the reply and the entries that will become pending.
func (r *readRequest) reserveMemory(c *Call, after []streamID) bool {
	var growth int64
	for i, key := range r.keys {
		stream := c.DB.Get(key).(*keyspace.Stream)
		group := stream.Group(r.group)
		unreadCount, pendingCount := stream.CountAfter(group.LastID), group.PendingCount()
		if after[i] != keyspace.LastStreamID {
			unreadCount = 0
		} else if !r.claims {
			pendingCount = 0
		}
		if r.checkReplySize(c, stream, unreadCount+pendingCount) && !r.noAck {
			growth += r.clampToCount(unreadCount) * keyspace.PendingSize
		}
	}
	return !c.Failed() && (growth == 0 || c.ReserveBytes(growth))
}

func (r *readRequest) isBelowCount(n int) bool { return r.count == 0 || int64(n) < r.count }

// redeliverPending delivers again what the consumer holds. An entry that was deleted has no fields.
func (r *readRequest) redeliverPending(c *Call, group keyspace.GroupEditor, after streamID) resp.Value {
	var items []resp.Value
	var pending []keyspace.PendingEntry
	for p := range group.PendingFrom(after.Next(), group.Consumer(r.consumer)) {
		if pending = append(pending, *p); !r.isBelowCount(len(pending)) {
			break
		}
	}
	for _, p := range pending {
		if entry := group.Stream.Entry(p.ID); entry != nil {
			items = append(items, makeEntryReply(entry))
			group.Assign(p.ID, r.consumer, c.Now(), incrementSaturating(p.Deliveries))
		} else {
			items = append(items, resp.Array(makeIDReply(p.ID), resp.NullArray))
		}
	}
	return resp.Array(items...)
}

// incrementSaturating counts a delivery. The greatest count, which marks a message as poison, stays.
func incrementSaturating(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }

// claimIdle takes over the entries that have waited long enough.
func (r *readRequest) claimIdle(c *Call, group keyspace.GroupEditor) (items []resp.Value) {
	if !r.claims {
		return nil
	}
	var idle []keyspace.PendingEntry
	for p := range group.PendingByIdleTime {
		if !p.IsIdleFor(r.minIdle, c.Now()) {
			break
		}
		if group.Stream.Entry(p.ID) != nil {
			if idle = append(idle, *p); !r.isBelowCount(len(idle)) {
				break
			}
		}
	}
	for _, p := range idle {
		age := c.Now() - p.Time
		if !p.HasConsumer() {
			age = c.Clock() // Redis counts from time 0
		}
		items = append(items, makeEntryReply(group.Stream.Entry(p.ID), resp.Int(age), resp.Int(p.Deliveries)))
		c.deliverEntry(group, p.ID, r.consumer, c.Now(), incrementSaturating(p.Deliveries))
	}
	return items
}

// deliverNew adds the entries that the group has not read.
func (r *readRequest) deliverNew(c *Call, group keyspace.GroupEditor, items []resp.Value) []resp.Value {
	if !group.LastID.Before(group.Stream.LastEntryID()) {
		return items
	}
	for entry := range group.Stream.Range(group.LastID.Next(), keyspace.LastStreamID, false) {
		if !r.isBelowCount(len(items)) {
			break
		}
		if group.Advance(entry.ID); !r.noAck {
			c.deliverEntry(group, entry.ID, r.consumer, c.Now(), 1)
		}
		if r.claims {
			items = append(items, makeEntryReply(entry, resp.Int(0), resp.Int(0)))
		} else {
			items = append(items, makeEntryReply(entry))
		}
	}
	return items
}
