package server

import (
	"crypto/subtle"
	"math"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// RedisVersion is the release whose behaviour the server follows, and that it reports to clients.
const RedisVersion = "8.8.0"

func declareConnectionCommands() []commands.Spec {
	const handshakeFlags = commands.NoScript | commands.Loading | commands.Stale | commands.Fast | commands.NoAuth | commands.AllowBusy
	return []commands.Spec{
		{Name: "ping", Arity: -1, Flags: commands.Fast | commands.WhileSubscribed, Run: adapt(handlePing),
			Syntax: "[message]", Summary: "Returns PONG, or the message."},
		{Name: "echo", Arity: 2, Flags: commands.Loading | commands.Stale | commands.Fast, Run: adapt(handleEcho),
			Syntax: "message", Summary: "Returns the message."},
		{Name: "select", Arity: 2, Flags: commands.Loading | commands.Stale | commands.Fast, Run: adapt(handleSelectDB),
			Syntax: "index", Summary: "Moves this connection to another of the 16 databases."},
		{Name: "hello", Arity: -1, Flags: handshakeFlags, Run: adapt(handleHello),
			Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Summary: "Picks RESP2 or RESP3, and describes the server."},
		{Name: "auth", Arity: -2, Flags: handshakeFlags, Run: adapt(handleAuth),
			Syntax: "[username] password", Summary: "Authenticates with the password in requirepass."},
		{Name: "reset", Arity: 1, Flags: handshakeFlags | commands.Unqueued | commands.WhileSubscribed, Run: adapt(handleReset),
			Summary: "Resets this connection: no transaction, watches, subscriptions or name."},
		{Name: "quit", Arity: -1, Flags: handshakeFlags | commands.Unqueued | commands.WhileSubscribed, Run: adapt(handleQuit),
			Summary: "Closes this connection."},
	}
}

func handlePing(c *callContext) resp.Value {
	if len(c.Args) > 2 {
		return commands.ErrArity("ping")
	}
	message := ""
	if len(c.Args) == 2 {
		message = c.Args[1]
	}
	switch {
	case c.conn.protocol == 2 && c.conn.isSubscribed():
		return resp.Array(resp.Bulk("pong"), resp.Bulk(message))
	case len(c.Args) == 2:
		return resp.Bulk(message)
	}
	return resp.Status("PONG")
}

func handleEcho(c *callContext) resp.Value { return resp.Bulk(c.Args[1]) }

func handleSelectDB(c *callContext) resp.Value {
	index := c.ParseIntInRange(c.Args[1], math.MinInt32, math.MaxInt32)
	if index != 0 && c.Config.IsCluster {
		return resp.Error("ERR SELECT is not allowed in cluster mode")
	}
	if c.Failed() || index < 0 || index >= keyspace.Databases {
		return c.Fail(commands.ErrDBRange)
	}
	c.conn.db = int(index)
	return resp.OK
}

func handleHello(c *callContext) resp.Value {
	protocol := int64(c.conn.protocol)
	if len(c.Args) > 1 {
		protocol = c.ParseIntOr(c.Args[1], math.MinInt64, math.MaxInt64, resp.Error("ERR Protocol version is not an integer or out of range"))
		if protocol != 2 && protocol != 3 {
			return c.Fail(resp.Error("NOPROTO unsupported protocol version"))
		}
	}
	var credentials []string
	name := c.conn.name
	for o := c.ReadOptions(min(2, len(c.Args))); o.HasMore(); {
		switch {
		case o.Accept("AUTH", 2):
			credentials = []string{o.Next(), o.Next()}
		case o.Accept("SETNAME", 1):
			name = c.parseClientName(o.Next())
		default:
			c.Fail(commands.Errorf("ERR Syntax error in HELLO option '%s'", libm.CString(o.Next())))
		}
	}
	if credentials != nil && !c.Failed() {
		c.authenticate(credentials[0], credentials[1])
	}
	if !c.conn.authenticated && c.server.config.password != "" {
		c.Fail(resp.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time"))
	}
	if c.Failed() {
		return c.Failure()
	}
	c.conn.protocol, c.conn.name = int(protocol), name
	c.Observe(ConnectionID)
	role := "master"
	if c.server.IsReplica() {
		role = "replica"
	}
	return resp.Map(
		resp.Bulk("server"), resp.Bulk("redis"),
		resp.Bulk("version"), resp.Bulk(RedisVersion),
		resp.Bulk("proto"), resp.Int(protocol),
		resp.Bulk("id"), resp.Int(c.conn.clientID),
		resp.Bulk("mode"), resp.Bulk(c.server.getMode()),
		resp.Bulk("role"), resp.Bulk(role),
		resp.Bulk("modules"), resp.Array(),
	)
}

func handleAuth(c *callContext) resp.Value {
	switch {
	case len(c.Args) > 3:
		return commands.ErrSyntax
	case len(c.Args) == 3:
		c.authenticate(c.Args[1], c.Args[2])
	case c.server.config.password == "":
		return resp.Error("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	default:
		c.authenticate("default", c.Args[1])
	}
	return resp.OK
}

func (c *callContext) authenticate(user, password string) {
	expected := c.server.config.password
	if user != "default" || expected != "" && subtle.ConstantTimeCompare([]byte(password), []byte(expected)) == 0 {
		c.Fail(resp.Error("WRONGPASS invalid username-password pair or user is disabled."))
		return
	}
	c.conn.authenticated = true
}

func handleReset(c *callContext) resp.Value {
	c.server.resetConn(c.conn)
	return resp.Status("RESET")
}

func (s *Server) resetConn(c *conn) {
	s.discardTransaction(c)
	s.unsubscribeAll(c)
	s.stopTracking(c)
	s.removeMember(monitorTopic, topic{}, c)
	c.db, c.protocol, c.name = 0, 2, ""
	if c.replyMode != replySkipOne { // that skips the reply to RESET itself
		c.replyMode = replyOn
	}
	c.monitoring, c.noTouch, c.noEvict = false, false, false
	c.authenticated = s.config.password == ""
}

func handleQuit(c *callContext) resp.Value {
	c.conn.closing = true
	return resp.OK
}
