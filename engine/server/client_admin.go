package server

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// listConns lists every connection, oldest first, for a command that looks at or acts on them.
func (c *callContext) listConns() []*conn {
	c.Observe(OtherConnections | Statistics)
	return slices.SortedFunc(slices.Values(c.server.conns), func(a, b *conn) int { return cmp.Compare(a.clientID, b.clientID) })
}

// address makes one up for a connection that has no socket.
func (c *conn) address() string {
	return cmp.Or(c.metadata.address, "127.0.0.1:"+strconv.FormatInt(50000+c.clientID, 10))
}

func (c *conn) localAddress() string { return cmp.Or(c.metadata.localAddress, "127.0.0.1:6379") }

func (c *conn) lastCommandName() string {
	if c.lastCommand == nil {
		return "NULL"
	}
	return c.lastCommand.Name
}

func (c *conn) formatFlags() string {
	var letters []byte
	tracked := c.tracking != nil
	for i, set := range [...]bool{
		c.monitoring, c.isSubscribed(), c.inMulti, c.blocked != nil || len(c.backlog) > 0, tracked, tracked && c.tracking.isRedirectBroken,
		tracked && c.tracking.broadcast, c.dirty, c.closing, c.noEvict, c.noTouch,
	} {
		if set {
			letters = append(letters, "OPxbtRBdceT"[i])
		}
	}
	return cmp.Or(string(letters), "N")
}

// formatConn writes a line of CLIENT LIST. The engine has no sockets or buffers, so their fields are zero.
func (s *Server) formatConn(c *conn) string {
	queuedCount := -1
	if c.inMulti {
		queuedCount = c.queue.Len()
	}
	return fmt.Sprintf("id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d watch=%d "+
		"qbuf=0 qbuf-free=0 argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=0 omem=0 omem-shared=0 omem-unshared=0 tot-mem=%d events=r "+
		"cmd=%s user=default redir=%d resp=%d lib-name=%s lib-ver=%s io-thread=0 tot-net-in=0 tot-net-out=0 tot-cmds=%d "+
		"read-events=0 avg-pipeline-len-sum=0 avg-pipeline-len-cnt=0\n",
		c.clientID, c.address(), c.localAddress(), c.clientID, c.name, (s.clock-c.openTime)/1000, (s.clock-c.lastActive)/1000, c.formatFlags(), c.db,
		c.subscriptions[channelTopic].len(), c.subscriptions[patternTopic].len(), c.subscriptions[shardTopic].len(), queuedCount, c.watches.Len(),
		c.queueSize, c.queueSize, c.lastCommandName(), c.tracking.getRedirectID(), c.protocol, c.metadata.libName, c.metadata.libVersion, c.commandCount)
}

func handleClientInfo(c *callContext) resp.Value {
	c.Observe(Statistics)
	return resp.Text(c.server.formatConn(c.conn))
}

// parseTypeFilter parses a type of client into a test.
func (c *callContext) parseTypeFilter(name string) func(*conn) bool {
	kind := commands.ToLower(name)
	if !slices.Contains([]string{"normal", "pubsub", "master", "replica", "slave"}, kind) {
		c.Fail(commands.Errorf("ERR Unknown client type '%s'", libm.CString(name)))
	}
	return func(other *conn) bool {
		return kind == "pubsub" && other.isSubscribed() || kind == "normal" && !other.isSubscribed()
	}
}

func handleClientList(c *callContext) resp.Value {
	var selected []*conn
	switch c.Observe(OtherConnections | Statistics); {
	case len(c.Args) == 2:
		selected = c.listConns()
	case len(c.Args) == 4 && commands.IsKeyword(c.Args[2], "TYPE"):
		isSelected := c.parseTypeFilter(c.Args[3])
		selected = slices.DeleteFunc(c.listConns(), func(other *conn) bool { return !isSelected(other) })
	case len(c.Args) > 3 && commands.IsKeyword(c.Args[2], "ID"):
		for _, arg := range c.Args[3:] {
			if other := c.server.findByClientID(c.ParseIntOr(arg, math.MinInt64, math.MaxInt64, resp.Error("ERR Invalid client ID"))); other != nil {
				selected = append(selected, other)
			}
		}
	default:
		return commands.ErrSyntax
	}
	var lines strings.Builder
	for _, other := range selected {
		if lines.WriteString(c.server.formatConn(other)); !c.CheckReplySize(int64(lines.Len())) {
			break
		}
	}
	return resp.Text(lines.String())
}

func handleClientKill(c *callContext) resp.Value {
	if len(c.Args) == 3 {
		if c.killConns(func(other *conn) bool { return other.address() == c.Args[2] }) == 0 {
			return resp.Error("ERR No such client")
		}
		return resp.OK
	}
	filters := map[string]func(*conn) bool{} // the last of each kind counts
	skipMe := true
	for o := c.ReadOptions(2); o.HasMore(); {
		kind, value := commands.ToUpper(o.Next()), o.Next()
		switch kind {
		case "ID":
			clientID := c.ParseIntOr(value, 1, math.MaxInt64, resp.Error("ERR client-id should be greater than 0"))
			filters[kind] = func(other *conn) bool { return other.clientID == clientID }
		case "MAXAGE":
			age := c.ParseIntOr(value, math.MinInt64, math.MaxInt64, resp.Error("ERR maxage is not an integer or out of range"))
			if age <= 0 {
				c.Fail(resp.Error("ERR maxage should be greater than 0"))
			}
			filters[kind] = func(other *conn) bool { return (c.server.clock-other.openTime)/1000 >= age }
		case "TYPE":
			filters[kind] = c.parseTypeFilter(value)
		case "ADDR":
			filters[kind] = func(other *conn) bool { return other.address() == value }
		case "LADDR":
			filters[kind] = func(other *conn) bool { return other.localAddress() == value }
		case "USER":
			if value != "default" {
				c.Fail(commands.Errorf("ERR No such user '%s'", libm.CString(value)))
			}
		case "SKIPME":
			skipMe = c.ParseEither(value, "YES", "NO", skipMe)
		default:
			c.Fail(commands.ErrSyntax)
		}
	}
	if c.Failed() {
		return c.Failure()
	}
	return resp.Int(c.killConns(func(other *conn) bool {
		for _, matchesFilter := range filters {
			if !matchesFilter(other) {
				return false
			}
		}
		return !skipMe || other.id != c.conn.id
	}))
}

func (c *callContext) killConns(targets func(*conn) bool) (killed int) {
	for _, other := range c.listConns() {
		if !targets(other) {
			continue
		}
		if killed++; other.id == c.conn.id {
			c.conn.closing = true
		} else {
			c.server.disconnect(other)
		}
	}
	return killed
}

func handleClientUnblock(c *callContext) resp.Value {
	if len(c.Args) > 4 {
		return c.ErrSubcommandSyntax()
	}
	withError := len(c.Args) == 4 && commands.IsKeyword(c.Args[3], "ERROR")
	if len(c.Args) == 4 && !withError && !commands.IsKeyword(c.Args[3], "TIMEOUT") {
		return resp.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	other := c.server.findByClientID(c.ParseInt(c.Args[2]))
	if c.Failed() || other == nil || other.blocked == nil {
		return resp.Int(0)
	}
	reply := c.server.buildTimeoutReply(other)
	if withError {
		reply = resp.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
		c.server.stats.countFailure(lookupCommand(other.blocked.Args), reply)
	}
	c.server.unblock(other.id, reply)
	return resp.Int(1)
}

// pause is a CLIENT PAUSE in force.
type pause struct {
	deadline      int64 // 0 for none
	includesReads bool
}

// isPaused reports whether the pause keeps a command back. One that is unknown is refused at once.
func (s *Server) isPaused(c *conn, command *Command, args []string) bool {
	if command == nil {
		return false
	}
	return s.pause.includesReads || command.matchesArity(len(args)) && s.collectFlags(c, command, args)&(commands.Write|commands.MayReplicate) != 0
}

func handleClientPause(c *callContext) resp.Value {
	if len(c.Args) > 4 {
		return c.ErrSubcommandSyntax()
	}
	all := len(c.Args) == 3 || commands.IsKeyword(c.Args[3], "ALL")
	if !all && !commands.IsKeyword(c.Args[3], "WRITE") {
		return resp.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	c.Observe(OtherConnections | Statistics)
	if duration := c.ParseTimeoutMillis(c.Args[2]); duration > 0 && !c.Failed() {
		p := &c.server.pause
		p.deadline, p.includesReads = max(p.deadline, c.Now()+duration), p.includesReads || all
	}
	return resp.OK
}

func handleClientUnpause(c *callContext) resp.Value {
	c.Observe(OtherConnections | Statistics)
	c.server.endPause()
	return resp.OK
}

func (s *Server) endPause() {
	s.pause = pause{}
	s.resumeDeferred()
}
