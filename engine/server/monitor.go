package server

import (
	"fmt"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareMonitorCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "monitor", Arity: 1, Flags: commands.Admin | commands.NoScript | commands.Loading | commands.Stale, Run: adapt(handleMonitor),
			Summary: "Shows every command that the server runs from now on."},
	}
}

func handleMonitor(c *callContext) resp.Value {
	c.Observe(OtherConnections | Statistics)
	switch {
	case !c.CanBlock():
		return resp.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	case c.conn.monitoring:
		c.status = NoReply
	default:
		c.conn.monitoring = true
		c.server.addMember(monitorTopic, topic{}, c.conn)
	}
	return resp.OK
}

func (s *Server) feedMonitors(c *callContext) {
	if c.command.Flags&commands.Admin != 0 {
		return
	}
	c.Observe(OtherConnections | Statistics)
	if s.undeliveredBytes > MaxUndeliveredBytes {
		s.markOverflowed(s.getMembers(monitorTopic, topic{})...)
		return
	}
	source := c.conn.address()
	if c.origin == fromScript {
		source = "lua"
	}
	line := fmt.Appendf(nil, "%d.%03d000 [%d %s]", c.Clock()/1000, c.Clock()%1000, c.conn.db, source)
	for i, arg := range c.Args {
		if isSecret(c, i) {
			arg = "(redacted)"
		}
		line = appendQuoted(append(line, ' '), arg)
	}
	for _, id := range s.getMembers(monitorTopic, topic{}) {
		s.deliver(s.getConn(id), Message, resp.Status(string(line)))
	}
}

func isSecret(c *callContext, i int) bool {
	if c.Name() == "hello" {
		return i > 2 && (commands.IsKeyword(c.Args[i-1], "AUTH") || commands.IsKeyword(c.Args[i-2], "AUTH"))
	}
	return c.Name() == "auth" && i > 0
}

// appendQuoted escapes every byte outside printable ASCII, as MONITOR does.
func appendQuoted(b []byte, arg string) []byte {
	b = append(b, '"')
	for _, char := range []byte(arg) {
		if i := strings.IndexByte("\\\"\n\r\t\a\b", char); i >= 0 {
			b = append(b, '\\', `\"nrtab`[i])
		} else if char < ' ' || char > '~' {
			b = fmt.Appendf(b, `\x%02x`, char)
		} else {
			b = append(b, char)
		}
	}
	return append(b, '"')
}
