package server

import (
	"strings"

	"txlab/engine/lua/libm"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareClientCommands() []commands.Spec {
	const (
		connectionFlags = commands.NoScript | commands.Loading | commands.Stale
		admin           = commands.Admin | connectionFlags
	)
	return []commands.Spec{
		{Name: "client", Arity: -2, Summary: "Shows and controls connections."},
		{Name: "client|id", Arity: 2, Flags: connectionFlags, Run: adapt(handleClientID),
			Summary: "Returns this connection's number."},
		{Name: "client|getname", Arity: 2, Flags: connectionFlags, Run: adapt(handleClientGetName),
			Summary: "Returns this connection's name."},
		{Name: "client|setname", Arity: 3, Flags: connectionFlags, Run: adapt(handleClientSetName),
			Syntax: "name", Summary: "Names this connection."},
		{Name: "client|setinfo", Arity: 4, Flags: connectionFlags, Run: adapt(handleClientSetInfo),
			Syntax: "<LIB-NAME name | LIB-VER version>", Summary: "Records which library this connection uses."},
		{Name: "client|info", Arity: 2, Flags: connectionFlags, Run: adapt(handleClientInfo),
			Summary: "Describes this connection."},
		{Name: "client|list", Arity: -2, Flags: admin, Run: adapt(handleClientList),
			Syntax: "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | ID id [id ...]]", Summary: "Describes the connections, one a line."},
		{Name: "client|kill", Arity: -3, Flags: admin, Run: adapt(handleClientKill),
			Syntax:  "[address] [ID id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER username] [ADDR address] [LADDR address] [SKIPME <YES | NO>] [MAXAGE seconds]",
			Summary: "Closes the connections that match."},
		{Name: "client|unblock", Arity: -3, Flags: admin, Run: adapt(handleClientUnblock),
			Syntax: "id [TIMEOUT | ERROR]", Summary: "Ends another connection's blocking call."},
		{Name: "client|pause", Arity: -3, Flags: admin, Run: adapt(handleClientPause),
			Syntax: "milliseconds [WRITE | ALL]", Summary: "Defers every command, or every write, for a time."},
		{Name: "client|unpause", Arity: 2, Flags: admin, Run: adapt(handleClientUnpause),
			Summary: "Ends a pause early."},
		{Name: "client|reply", Arity: 3, Flags: connectionFlags, Run: adapt(handleClientReply),
			Syntax: "<ON | OFF | SKIP>", Summary: "Turns this connection's replies on or off, or drops the next one."},
		{Name: "client|no-evict", Arity: 3, Flags: admin, Run: adapt(handleClientNoEvict),
			Syntax: "<ON | OFF>", Summary: "Marks this connection as never to be closed by client eviction."},
		{Name: "client|no-touch", Arity: 3, Flags: connectionFlags, Run: adapt(handleClientNoTouch),
			Syntax: "<ON | OFF>", Summary: "Stops this connection's commands from resetting the idle time of keys."},
		{Name: "client|tracking", Arity: -3, Flags: connectionFlags, Run: adapt(handleClientTracking),
			Syntax:  "<ON | OFF> [REDIRECT id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			Summary: "Enables invalidation messages for the keys that this connection reads."},
		{Name: "client|caching", Arity: 3, Flags: connectionFlags, Run: adapt(handleClientCaching),
			Syntax: "<YES | NO>", Summary: "Sets whether the next command's keys are tracked, under OPTIN or OPTOUT."},
		{Name: "client|getredir", Arity: 2, Flags: connectionFlags, Run: adapt(handleClientGetRedir),
			Summary: "Returns the connection that receives this one's invalidations."},
		{Name: "client|trackinginfo", Arity: 2, Flags: connectionFlags, Run: adapt(handleClientTrackingInfo),
			Summary: "Describes this connection's tracking."},
	}
}

func handleClientID(c *callContext) resp.Value {
	c.Observe(Statistics)
	return resp.Int(c.conn.clientID)
}

func handleClientGetName(c *callContext) resp.Value {
	if c.conn.name == "" {
		return resp.Null
	}
	return resp.Bulk(c.conn.name)
}

func isPrintableToken(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}

func (c *callContext) parseClientName(name string) string {
	if !isPrintableToken(name) {
		c.Fail(resp.Error("ERR Client names cannot contain spaces, newlines or special characters."))
		return c.conn.name
	}
	return name
}

func handleClientSetName(c *callContext) resp.Value {
	c.conn.name = c.parseClientName(c.Args[2])
	return resp.OK
}

func handleClientSetInfo(c *callContext) resp.Value {
	metadata := *c.conn.metadata
	switch attribute := c.Args[2]; {
	case commands.IsKeyword(attribute, "LIB-NAME"):
		metadata.libName = c.Args[3]
	case commands.IsKeyword(attribute, "LIB-VER"):
		metadata.libVersion = c.Args[3]
	default:
		return commands.Errorf("ERR Unrecognized option '%s'", libm.CString(attribute))
	}
	if !isPrintableToken(c.Args[3]) {
		return commands.Errorf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[2])
	}
	c.conn.metadata = &metadata
	return resp.OK
}

func handleClientNoEvict(c *callContext) resp.Value {
	c.conn.noEvict = c.ParseEither(c.Args[2], "ON", "OFF", c.conn.noEvict)
	return resp.OK
}

func handleClientNoTouch(c *callContext) resp.Value {
	c.conn.noTouch = c.ParseEither(c.Args[2], "ON", "OFF", c.conn.noTouch)
	return resp.OK
}

type replyMode uint8

const (
	replyOn replyMode = iota
	replyOff
	replySkipTwo // that of CLIENT REPLY SKIP itself, and the next
	replySkipOne
)

func handleClientReply(c *callContext) resp.Value {
	c.Observe(Statistics)
	switch commands.ToUpper(c.Args[2]) {
	case "ON":
		c.conn.replyMode = replyOn
	case "OFF":
		c.conn.replyMode = replyOff
	case "SKIP":
		if c.conn.replyMode != replyOff {
			c.conn.replyMode = replySkipTwo
		}
	default:
		return commands.ErrSyntax
	}
	return resp.OK
}

// applyReplyMode is called once for each command that ends. Confirmations of subscriptions are never dropped.
func (c *conn) applyReplyMode(reply resp.Value, status Status) Status {
	switch c.replyMode {
	case replyOn:
		return status
	case replySkipTwo:
		c.replyMode = replySkipOne
	case replySkipOne:
		c.replyMode = replyOn
	}
	if reply.Kind == resp.KindPush {
		return status
	}
	return NoReply
}
