package session

import (
	"cmp"
	"slices"
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// maxQueuedRequests and maxRequestBytes bound what a program sends without waiting for a reply.
const maxQueuedRequests, maxRequestBytes = 100_000, 64 << 20

// Socket is txlab's end of a connection that no report tells of.
type Socket interface {
	Send(data []byte)
	// Receive removes what has arrived. isAtEnd says that the program has closed its end.
	Receive() (data []byte, isAtEnd bool)
	Close()
}

// conn is one of a program's connections. It has either an id, which its events name, or a socket.
type conn struct {
	id     int
	socket Socket
	// Endpoint.Connection is assigned at the first request after the handshake.
	client.Endpoint
	hasEndpoint bool
	handshakeID server.ConnID
	handshake   [][]string
	parser      resp.RequestParser
	input       []byte
	requests    []request
	// isListening says that the server may send on it unasked, isBlocked that it owes a reply, and isAtEnd that the program has closed it.
	isListening, isBlocked, isAtEnd bool
	// lastOpenedID is the handshakeID of the newest connection when an event last brought data on this one, or 0.
	lastOpenedID server.ConnID
}

type request struct {
	args []string
	Location
	isPipelined bool
}

func (s *Session) addConn(serverIndex, id int, socket Socket) {
	s.ConnCount++
	s.conns = append(s.conns, &conn{
		id: id, socket: socket, Server: serverIndex, handshakeID: server.ConnID(s.ConnCount), parser: resp.RequestParser{MaxBulk: maxRequestBytes},
	})
}

// AddSocket adds a connection to a server. The session closes it.
func (s *Session) AddSocket(serverIndex int, socket Socket) { s.addConn(serverIndex, 0, socket) }

// ReadSockets takes the requests that have arrived on sockets.
func (s *Session) ReadSockets() error {
	for _, c := range s.conns {
		if c.socket == nil {
			continue
		}
		data, isAtEnd := c.socket.Receive()
		c.input, c.isAtEnd = append(c.input, data...), isAtEnd
		if err := s.parseRequests(c, Location{}); err != nil {
			return err
		}
	}
	return nil
}

// HasSocketRequest reports whether a socket has a request to send.
func (s *Session) HasSocketRequest() bool {
	return slices.ContainsFunc(s.listSenders(), func(c *conn) bool { return c.socket != nil })
}

// HasReportedConn reports whether a connection that an event opened is still open.
func (s *Session) HasReportedConn() bool {
	return s.findConn(func(c *conn) bool { return c.socket == nil && !c.isAtEnd }) != nil
}

// ExpectsInput reports whether some connection is subscribed or blocked.
func (s *Session) ExpectsInput() bool { return s.findConn((*conn).expectsInput) != nil }

// IsIdle reports whether nothing can arrive before the program's next request, so that it need not ask.
func (s *Session) IsIdle() bool {
	return s.findConn(func(c *conn) bool { return c.expectsInput() || len(c.requests) > 0 }) == nil
}

// Close closes every connection.
func (s *Session) Close() {
	for len(s.conns) > 0 {
		s.dropConn(s.conns[0])
	}
}

func (s *Session) handleEvent(e Event) error {
	if e.Port != 0 {
		s.addConn(max(0, slices.Index(s.Ports, e.Port)), e.Conn, nil)
	}
	c := s.findConn(func(c *conn) bool { return c.id == e.Conn && !c.isAtEnd })
	if c == nil {
		return nil
	}
	if c.input, c.isAtEnd = append(c.input, e.Data...), e.IsClosed; len(e.Data) > 0 {
		c.lastOpenedID = server.ConnID(s.ConnCount)
	}
	return s.parseRequests(c, e.Location)
}

// isHandshake reports whether a request only sets up a connection that is not in use yet.
func (s *Session) isHandshake(c *conn, args []string) bool {
	switch server.ResolveCommandName(args) {
	case "HELLO", "AUTH", "SELECT", "PING", "CLIENT SETINFO", "CLIENT SETNAME":
		return true
	case "INFO":
		return len(args) == 1 && c.socket == nil && s.HasReadyCheck
	default:
		return isCommand(args, "command") || len(args) > 1 && isCommand(args, "client") && strings.EqualFold(args[1], "maint_notifications")
	}
}

func isCommand(args []string, names ...string) bool {
	return slices.Contains(names, strings.ToLower(args[0]))
}

func (s *Session) sendReply(c *conn, reply resp.Value, protocol int) {
	if data := resp.Append(nil, reply, protocol); c.socket != nil {
		c.socket.Send(data)
	} else {
		s.sendEvent(c, Event{Conn: c.id, Data: data})
	}
}

func (s *Session) sendEvent(c *conn, e Event) {
	if !c.isAtEnd {
		s.response.Events, s.hasResponse = append(s.response.Events, e), true
	}
}

// dropConn closes a connection, with whatever it has yet to send.
func (s *Session) dropConn(c *conn) {
	index := slices.Index(s.conns, c)
	if index < 0 {
		return
	}
	s.conns, c.requests = slices.Delete(s.conns, index, index+1), nil
	if c.hasEndpoint {
		s.Observation.Closed = append(s.Observation.Closed, c.Endpoint)
	}
	if s.handshakeServer != nil && s.handshakeServer.IsOpen(c.handshakeID) {
		s.handshakeServer.Close(c.handshakeID)
	}
	if c.socket != nil {
		c.socket.Close()
	} else {
		s.sendEvent(c, Event{Conn: c.id, IsClosed: true})
	}
}

func (s *Session) parseRequests(c *conn, origin Location) error {
	for {
		args, consumed, err := c.parser.Next(c.input)
		c.input = c.input[consumed:]
		switch {
		case err != nil:
			return message.New("process.protocolError", "client", s.Label, "cause", err)
		case len(c.requests) > maxQueuedRequests:
			return message.New("process.requestFlood", "client", s.Label, "count", maxQueuedRequests)
		case len(args) > 0:
			c.requests = append(c.requests, request{slices.Clone(args), origin, len(c.requests) > 0})
		case consumed == 0:
			return nil
		}
	}
}

// answerLocally replies to the requests that no other client can see, which are then no steps, and drops closed connections.
func (s *Session) answerLocally() {
	for _, c := range slices.Clone(s.conns) {
		for len(c.requests) > 0 && !c.isBlocked {
			args := c.requests[0].args
			if isCommand(args, "quit") {
				s.sendReply(c, resp.OK, 2)
				s.dropConn(c)
			} else if !c.hasEndpoint && s.isHandshake(c, args) {
				c.requests = c.requests[1:]
				s.answerHandshake(c, args)
			} else {
				break
			}
		}
		if c.isAtEnd && (len(c.requests) == 0 || c.isBlocked) {
			s.dropConn(c)
		}
	}
}

func (s *Session) answerHandshake(c *conn, args []string) {
	if isCommand(args, "auth") {
		s.sendReply(c, resp.OK, 2)
		return
	}
	if s.handshakeServer == nil {
		s.handshakeServer = server.New(server.Options{})
	}
	if !s.handshakeServer.IsOpen(c.handshakeID) {
		_ = s.handshakeServer.Open(c.handshakeID) // each is closed with its connection
	}
	reply, _ := s.handshakeServer.Do(c.handshakeID, args)
	if !reply.IsError() && slices.Contains([]string{"HELLO", "SELECT", "CLIENT SETNAME"}, server.ResolveCommandName(args)) {
		c.handshake = append(c.handshake, args)
	}
	if len(c.requests) > 0 {
		c.requests[0].isPipelined = false
	}
	s.sendReply(c, reply, s.handshakeServer.Protocol(c.handshakeID))
}

func (s *Session) findConn(matches func(*conn) bool) *conn {
	if index := slices.IndexFunc(s.conns, matches); index >= 0 {
		return s.conns[index]
	}
	return nil
}

func (s *Session) findEndpoint(endpoint client.Endpoint) *conn {
	return s.findConn(func(c *conn) bool { return c.hasEndpoint && c.Endpoint == endpoint })
}

func (s *Session) assignEndpoint(c *conn) error {
	for !c.hasEndpoint && s.findEndpoint(c.Endpoint) != nil {
		if c.Connection++; c.Connection == client.MaxConnections {
			return message.New("process.tooManyConnections", "client", s.Label, "count", client.MaxConnections)
		}
	}
	c.hasEndpoint = true
	return nil
}

// listSenders has the connections with a request to send, in an order that does not depend on timing.
func (s *Session) listSenders() []*conn {
	senders := slices.DeleteFunc(slices.Clone(s.conns), func(c *conn) bool { return len(c.requests) == 0 || c.isBlocked })
	// What a connection sent before it was closed arrives before anything on its replacement. Only the timeout fault reverses that.
	if index := slices.IndexFunc(senders, func(c *conn) bool { return c.isAtEnd && c.lastOpenedID != 0 }); index >= 0 {
		closed := senders[index]
		senders = slices.DeleteFunc(senders, func(c *conn) bool { return c.Server == closed.Server && c.handshakeID > closed.lastOpenedID })
	}
	slices.SortStableFunc(senders, func(a, b *conn) int { return cmp.Compare(a.Server, b.Server) })
	return senders
}

func (c *conn) expectsInput() bool { return c.isListening || c.isBlocked }

func startsListening(args []string) bool {
	return isCommand(args, "subscribe", "psubscribe", "ssubscribe", "monitor") || server.ResolveCommandName(args) == "CLIENT TRACKING"
}
