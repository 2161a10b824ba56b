package commands

import (
	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareStreamInfoCommands() []Spec {
	return []Spec{
		{Name: "xinfo", Arity: -2, Summary: "Describes streams and their groups."},
		{Name: "xinfo|stream", Arity: -3, Flags: ReadOnly, Keys: groupKey, Run: handleXinfoStream,
			Syntax: "key [FULL [COUNT count]]", Summary: "Describes a stream; FULL adds its entries, groups and consumers."},
		{Name: "xinfo|groups", Arity: 3, Flags: ReadOnly, Keys: groupKey, Run: handleXinfoGroups,
			Syntax: "key", Summary: "Lists a stream's groups, with the lag of each."},
		{Name: "xinfo|consumers", Arity: 4, Flags: ReadOnly, Keys: groupKey, Run: handleXinfoConsumers,
			Syntax: "key group", Summary: "Lists a group's consumers, with their pending counts."},
	}
}

func newNamedProperties(name string) Properties {
	return Properties{}.AddField("name", resp.Bulk(name))
}

// readRequiredStream returns the stream of an XINFO subcommand. A missing key fails the call.
func (c *Call) readRequiredStream() *keyspace.Stream {
	stream := readValue[*keyspace.Stream](c, c.Args[2])
	if stream == nil {
		c.Fail(errNoSuchKey)
	}
	return stream
}

func makeOptionalInt(n int64, isKnown bool) resp.Value {
	if !isKnown {
		return resp.Null
	}
	return resp.Int(n)
}

func (p Properties) addProgress(stream *keyspace.Stream, group *keyspace.Group) Properties {
	return p.AddField("last-delivered-id", makeIDReply(group.LastID)).
		AddField("entries-read", makeOptionalInt(group.EntriesRead, group.EntriesRead != keyspace.UnknownCount)).
		AddField("lag", makeOptionalInt(stream.Lag(group)))
}

func handleXinfoGroups(c *Call) resp.Value {
	stream := c.readRequiredStream()
	if c.Failed() {
		return c.Failure()
	}
	return CollectReplies(stream.Groups(), 0, func(group *keyspace.Group) resp.Value {
		return newNamedProperties(group.Name).
			AddField("consumers", resp.Int(group.ConsumerCount())).
			AddField("pending", resp.Int(group.PendingCount())).
			addProgress(stream, group).ToReply()
	})
}

func handleXinfoConsumers(c *Call) resp.Value {
	group := c.readRequiredStream().Group(c.Args[3])
	if group == nil {
		return errNoGroup(c.Args[2], c.Args[3])
	}
	return CollectReplies(group.Consumers(), 0, func(consumer *keyspace.Consumer) resp.Value {
		return newNamedProperties(consumer.Name).
			AddField("pending", resp.Int(consumer.PendingCount())).
			AddField("idle", c.makeElapsedReply(consumer.SeenTime)).
			AddField("inactive", c.makeElapsedReply(consumer.ActiveTime)).ToReply()
	})
}

func (c *Call) describeStream(stream *keyspace.Stream) Properties {
	if stream.HasIdempotencyRecords() {
		c.ObserveClock()
	}
	keys, nodes := stream.RadixTree()
	idempotencyCounts := stream.CountIdempotencyRecords(c.Now())
	return Properties{}.
		AddField("length", resp.Int(stream.Len())).
		AddField("radix-tree-keys", resp.Int(keys)).
		AddField("radix-tree-nodes", resp.Int(nodes)).
		AddField("last-generated-id", makeIDReply(stream.LastID)).
		AddField("max-deleted-entry-id", makeIDReply(stream.MaxDeleted)).
		AddField("entries-added", resp.Int(stream.EntriesAdded)).
		AddField("recorded-first-entry-id", makeIDReply(stream.FirstID())).
		AddField("idmp-duration", resp.Int(stream.Retention().Seconds)).
		AddField("idmp-maxsize", resp.Int(stream.Retention().Messages)).
		AddField("pids-tracked", resp.Int(idempotencyCounts.Producers)).
		AddField("iids-tracked", resp.Int(idempotencyCounts.Messages)).
		AddField("iids-added", resp.Int(idempotencyCounts.Added)).
		AddField("iids-duplicates", resp.Int(idempotencyCounts.Duplicates))
}

func handleXinfoStream(c *Call) resp.Value {
	const defaultCount = 10
	stream, o, count := c.readRequiredStream(), c.ReadOptions(3), int64(defaultCount)
	full := o.Accept("FULL", 0)
	if full && len(o.Rest) == 2 && o.Accept("COUNT", 1) {
		if count = c.ParseInt(o.Next()); count < 0 {
			count = defaultCount
		}
	}
	if c.Failed() || o.HasMore() {
		return c.ErrSubcommandSyntax()
	}
	p := c.describeStream(stream)
	if full {
		groups := CollectReplies(stream.Groups(), 0, func(group *keyspace.Group) resp.Value { return c.describeGroup(stream, group, count) })
		return p.AddField("entries", buildEntriesReply(stream, streamID{}, keyspace.LastStreamID, false, count)).AddField("groups", groups).ToReply()
	}
	first, last := resp.Null, resp.Null
	if n := stream.Len(); n > 0 {
		first, last = makeEntryReply(stream.At(0)), makeEntryReply(stream.At(n-1))
	}
	return p.AddField("groups", resp.Int(stream.GroupCount())).AddField("first-entry", first).AddField("last-entry", last).ToReply()
}

func (c *Call) describeGroup(stream *keyspace.Stream, group *keyspace.Group, count int64) resp.Value {
	c.ObserveStreamIdleTimes()
	pending := CollectReplies(group.PendingFrom(streamID{}, nil), count, func(p *keyspace.PendingEntry) resp.Value {
		return resp.Array(makeIDReply(p.ID), resp.Bulk(p.Consumer), resp.Int(max(p.Time, 0)), resp.Int(p.Deliveries))
	})
	consumers := CollectReplies(group.Consumers(), 0, func(consumer *keyspace.Consumer) resp.Value {
		consumerPending := CollectReplies(group.PendingFrom(streamID{}, consumer), count, func(p *keyspace.PendingEntry) resp.Value {
			return resp.Array(makeIDReply(p.ID), resp.Int(p.Time), resp.Int(p.Deliveries))
		})
		return newNamedProperties(consumer.Name).
			AddField("seen-time", resp.Int(consumer.SeenTime)).
			AddField("active-time", resp.Int(max(consumer.ActiveTime, -1))).
			AddField("pel-count", resp.Int(consumer.PendingCount())).
			AddField("pending", consumerPending).ToReply()
	})
	return newNamedProperties(group.Name).addProgress(stream, group).
		AddField("pel-count", resp.Int(group.PendingCount())).
		AddField("nacked-count", resp.Int(group.UnownedCount())).
		AddField("pending", pending).
		AddField("consumers", consumers).ToReply()
}
