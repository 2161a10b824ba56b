package server

import (
	"slices"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declarePubSubCommands() []commands.Spec {
	const (
		unsubscribeFlags = commands.PubSub | commands.NoScript | commands.Loading | commands.Stale | commands.WhileSubscribed
		subscribeFlags   = unsubscribeFlags | commands.DenyOOM
		publishFlags     = commands.PubSub | commands.Loading | commands.Stale | commands.Fast | commands.MayReplicate
		inspectFlags     = commands.PubSub | commands.Loading | commands.Stale
	)
	return []commands.Spec{
		{Name: "subscribe", Arity: -2, Flags: subscribeFlags, Run: adapt(makeSubscribeHandler(channelTopic)),
			Syntax: "channel [channel ...]", Summary: "Subscribes to channels."},
		{Name: "psubscribe", Arity: -2, Flags: subscribeFlags, Run: adapt(makeSubscribeHandler(patternTopic)),
			Syntax: "pattern [pattern ...]", Summary: "Subscribes to every channel whose name matches."},
		{Name: "ssubscribe", Arity: -2, Flags: subscribeFlags, Keys: commands.AllKeys, Run: adapt(makeSubscribeHandler(shardTopic)),
			Syntax: "shardchannel [shardchannel ...]", Summary: "Subscribes to shard channels."},
		{Name: "unsubscribe", Arity: -1, Flags: unsubscribeFlags, Run: adapt(makeUnsubscribeHandler(channelTopic)),
			Syntax: "[channel [channel ...]]", Summary: "Unsubscribes from some channels, or to all."},
		{Name: "punsubscribe", Arity: -1, Flags: unsubscribeFlags, Run: adapt(makeUnsubscribeHandler(patternTopic)),
			Syntax: "[pattern [pattern ...]]", Summary: "Unsubscribes from some patterns, or to all."},
		{Name: "sunsubscribe", Arity: -1, Flags: unsubscribeFlags, Keys: commands.AllKeys, Run: adapt(makeUnsubscribeHandler(shardTopic)),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Unsubscribes from some shard channels, or to all."},
		{Name: "publish", Arity: 3, Flags: publishFlags, Run: adapt(handlePublish),
			Syntax: "channel message", Summary: "Sends a message to the current subscribers, and counts them."},
		{Name: "spublish", Arity: 3, Flags: publishFlags, Keys: commands.OneKey, Run: adapt(handleSpublish),
			Syntax: "shardchannel message", Summary: "Sends a message on a shard channel."},
		{Name: "pubsub", Arity: -2, Summary: "Shows who listens to what."},
		{Name: "pubsub|channels", Arity: -2, Flags: inspectFlags, Run: adapt(makeChannelsHandler(channelTopic)),
			Syntax: "[pattern]", Summary: "Lists the channels that have a subscriber."},
		{Name: "pubsub|shardchannels", Arity: -2, Flags: inspectFlags, Run: adapt(makeChannelsHandler(shardTopic)),
			Syntax: "[pattern]", Summary: "Lists the shard channels that have a subscriber."},
		{Name: "pubsub|numsub", Arity: -2, Flags: inspectFlags, Run: adapt(makeNumSubHandler(channelTopic)),
			Syntax: "[channel [channel ...]]", Summary: "Counts each channel's subscribers."},
		{Name: "pubsub|shardnumsub", Arity: -2, Flags: inspectFlags, Run: adapt(makeNumSubHandler(shardTopic)),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts each shard channel's subscribers."},
		{Name: "pubsub|numpat", Arity: 2, Flags: inspectFlags, Run: adapt(handlePubsubNumPat),
			Summary: "Counts the distinct patterns that have a subscriber."},
	}
}

func (c *conn) isSubscribed() bool { return c.subscriptions != [subscriptionKindCount]nameSet{} }

// buildConfirmation counts shard channels apart from channels and patterns.
func (c *callContext) buildConfirmation(kind topicKind, name resp.Value) resp.Value {
	lists := &c.conn.subscriptions
	count := lists[channelTopic].len() + lists[patternTopic].len()
	if kind == shardTopic {
		count = lists[shardTopic].len()
	}
	return resp.Push(resp.Bulk(c.Name()), name, resp.Int(count))
}

// replyEach returns the first of several replies, and arranges for the rest to follow.
func (c *callContext) replyEach(replies []resp.Value) resp.Value {
	if c.origin == fromExec {
		c.server.extraReplies = replies[1:]
		return replies[0]
	}
	for _, reply := range replies[1:] {
		c.server.deliver(c.conn, ExtraReply, reply)
	}
	return replies[0]
}

func makeSubscribeHandler(kind topicKind) func(*callContext) resp.Value {
	return func(c *callContext) resp.Value {
		if kind == shardTopic && !c.CanBlock() {
			return resp.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		if !c.reserveNames(c.Args[1:]) {
			return c.Failure()
		}
		var replies []resp.Value
		for _, name := range c.Args[1:] {
			if c.conn.subscriptions[kind].add(name) {
				c.server.addMember(kind, topic{name: name}, c.conn)
			}
			replies = append(replies, c.buildConfirmation(kind, resp.Bulk(name)))
		}
		return c.replyEach(replies)
	}
}

func makeUnsubscribeHandler(kind topicKind) func(*callContext) resp.Value {
	return func(c *callContext) resp.Value {
		names, unsubscribeFlags := &c.conn.subscriptions[kind], c.Args[1:]
		if len(unsubscribeFlags) == 0 {
			unsubscribeFlags = names.listSorted()
		}
		if len(unsubscribeFlags) == 0 {
			return c.buildConfirmation(kind, resp.Null)
		}
		var replies []resp.Value
		for _, name := range unsubscribeFlags {
			if names.remove(name) {
				c.server.removeMember(kind, topic{name: name}, c.conn)
			}
			replies = append(replies, c.buildConfirmation(kind, resp.Bulk(name)))
		}
		return c.replyEach(replies)
	}
}

func (s *Server) unsubscribeAll(c *conn) {
	for kind, names := range c.subscriptions {
		for name := range names.all {
			s.removeMember(topicKind(kind), topic{name: name}, c)
		}
		c.subscriptions[kind] = nameSet{}
	}
}

func handlePublish(c *callContext) resp.Value {
	return resp.Int(c.server.publishMessage(channelTopic, c.Args[1], c.Args[2]))
}

func handleSpublish(c *callContext) resp.Value {
	return resp.Int(c.server.publishMessage(shardTopic, c.Args[1], c.Args[2]))
}

// publishMessage sends a client's message, which replicas get too, unlike a keyspace notification.
func (s *Server) publishMessage(kind topicKind, channel, message string) (receivers int) {
	if s.recordMessage(kind, channel, message); kind == shardTopic {
		return s.sendMessage(shardTopic, channel, "smessage", channel, message)
	}
	return s.handlePublish(channel, message)
}

func (s *Server) handlePublish(channel, message string) (receivers int) {
	receivers = s.sendMessage(channelTopic, channel, "message", channel, message)
	for _, pattern := range s.listTopics(patternTopic, func(pattern string) bool { return commands.MatchGlob(pattern, channel) }) {
		receivers += s.sendMessage(patternTopic, pattern, "pmessage", pattern, channel, message)
	}
	return receivers
}

func (s *Server) sendMessage(kind topicKind, name string, fields ...string) (receivers int) {
	s.dependencies |= Subscribers
	subscribers := s.getMembers(kind, topic{name: name})
	if len(subscribers) > 0 {
		message := resp.Push(resp.Bulks(fields).Items...)
		for _, id := range subscribers {
			s.deliver(s.getConn(id), Message, message)
		}
	}
	return len(subscribers)
}

// listTopics lists, in order, the selected names that have a subscriber.
func (s *Server) listTopics(kind topicKind, isSelected func(string) bool) []string {
	var names []string
	for t := range s.getIndex().members[kind] {
		if isSelected(t.name) {
			names = append(names, t.name)
		}
	}
	slices.Sort(names)
	return names
}

func makeChannelsHandler(kind topicKind) func(*callContext) resp.Value {
	return func(c *callContext) resp.Value {
		if len(c.Args) > 3 {
			return c.ErrSubcommandSyntax()
		}
		c.Observe(OtherConnections)
		names := c.server.listTopics(kind, func(name string) bool { return len(c.Args) == 2 || commands.MatchGlob(c.Args[2], name) })
		return resp.Bulks(commands.ApplyOrder(&c.Call, names, true))
	}
}

func makeNumSubHandler(kind topicKind) func(*callContext) resp.Value {
	return func(c *callContext) resp.Value {
		c.Observe(OtherConnections)
		var counts []resp.Value
		for _, name := range c.Args[2:] {
			counts = append(counts, resp.Bulk(name), resp.Int(len(c.server.getMembers(kind, topic{name: name}))))
		}
		return resp.Array(counts...)
	}
}

func handlePubsubNumPat(c *callContext) resp.Value {
	c.Observe(OtherConnections)
	return resp.Int(len(c.server.getIndex().members[patternTopic]))
}
