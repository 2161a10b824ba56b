package sim

import (
	"slices"

	"txlab/engine/client"
	"txlab/engine/server"
)

// clientConn is a client's end of its connection to one server.
type clientConn struct {
	open bool
	// lost says that the server closed the connection, and its client has yet to find out.
	lost        bool
	awaitsReply bool
	// node is where it leads, while it is open.
	node uint8
	// writeAge is one more than the units of replication since its last write, or 0 once every replica has that.
	writeAge int32
	// syncDeadline is the time by which its last write is on disk, or 0 once it is.
	syncDeadline int64
	// watching and inMulti are kept only for the trace.
	watching, inMulti bool
	// inbox has the messages that no r:receive has taken yet. Clones share it.
	inbox []client.Input
}

// connectProgram opens the connection for a program's command, with the handshake of its library.
func (s *State) connectProgram(index int, op *client.Op) error {
	node, id := s.locate(index, op.Endpoint)
	c := s.conn(index, op.Endpoint)
	wasOpen := c.open
	err := s.connect(c, node, id)
	if err == nil && !wasOpen && len(op.Handshake) > 0 {
		s.collectFromServer(node, true)
		for _, args := range op.Handshake {
			s.servers[node].Do(id, args)
		}
		s.servers[node].DrainDependencies() // the client does not get these replies
	}
	return err
}

func (s *State) connect(c *clientConn, node int, id server.ConnID) error {
	if c.open {
		return nil
	}
	err := s.servers[node].Open(id)
	if err == nil {
		c.open, c.node = true, uint8(node)
	}
	return err
}

// closeConn closes one of a program's connections.
func (s *State) closeConn(index int, endpoint client.Endpoint) {
	c := s.conn(index, endpoint)
	if c.open {
		node, id := s.locate(index, endpoint)
		s.servers[node].Close(id)
	}
	*c = clientConn{}
}

// queueMessage appends to the inbox. Clones share its spare capacity, which goes to the first to need it.
func (c *clientConn) queueMessage(in client.Input) {
	if spare := c.inbox[len(c.inbox):cap(c.inbox)]; len(spare) > 0 && !spare[0].Reply.IsNull() && !spare[0].Equal(&in, false) {
		c.inbox = slices.Clip(c.inbox)
	}
	c.inbox = append(c.inbox, in)
}

// takeMessage gives an r:receive the oldest message, or else the loss of the connection.
func (c *clientConn) takeMessage() (in client.Input, found bool) {
	if len(c.inbox) > 0 {
		in, c.inbox = c.inbox[0], c.inbox[1:]
		return in, true
	}
	in.ConnectionLost, c.lost = c.lost, false
	return in, in.ConnectionLost
}

// dispatchDeliveries hands over what the servers have sent, until the programs that it wakes cause nothing more.
func (s *State) dispatchDeliveries(timedOut bool) {
	for serverIndex := 0; serverIndex < len(s.servers); serverIndex++ {
		deliveries := s.servers[serverIndex].DrainDeliveries()
		for _, delivery := range deliveries {
			if index, isConsole := s.findConsole(delivery.Conn); isConsole {
				s.deliverToConsole(index, delivery)
			} else if delivery.Conn < 0 {
				s.discardClosedRequests()
			} else {
				s.deliverToProgram(serverIndex, delivery, timedOut)
			}
		}
		if len(deliveries) > 0 {
			serverIndex = -1
		}
	}
}

func (s *State) deliverToProgram(node int, delivery server.Delivery, timedOut bool) {
	c := s.findConn(delivery.Conn, node)
	connection, serverIndex := s.findSlot(delivery.Conn, node)
	if c == nil {
		return
	}
	in := client.NewReplyInput(delivery.Value, delivery.Protocol)
	if s.deliverToMultiplexer(connection, c, delivery, in, timedOut) {
		return
	}
	switch delivery.Kind {
	case server.DeferredReply, server.DeferredNoReply:
		c.awaitsReply = false
		if waiters := s.findWaiters(connection, serverIndex, Blocked); len(waiters) > 0 {
			s.noteServed(waiters[0], timedOut)
			s.recordEvent(Event{Client: waiters[0], Kind: Served, Value: delivery.Value, Protocol: delivery.Protocol})
			s.resumeClient(waiters[0], &in)
		}
	case server.Message:
		if waiters := s.findWaiters(connection, serverIndex, Listening); len(waiters) > 0 {
			s.recordEvent(Event{Client: waiters[0], Kind: Message, Value: delivery.Value, Protocol: delivery.Protocol})
			s.resumeClient(waiters[0], &in)
		} else {
			c.queueMessage(in)
		}
	case server.Disconnect:
		s.servers[node].Close(delivery.Conn)
		s.dropFromServer(connection, serverIndex)
	}
}

// dropFromServer tells a connection's clients that the server has closed it: at once if they wait on it, and otherwise at
// their next step.
func (s *State) dropFromServer(connection, serverIndex int) {
	c := s.getSlot(connection, serverIndex)
	if !c.open {
		return
	}
	waiters := s.findWaiters(connection, serverIndex, Blocked, Listening)
	*c = clientConn{lost: len(waiters) == 0, inbox: c.inbox}
	s.failWaiters(waiters)
	if index, isMultiplexer := s.findMultiplexer(connection); isMultiplexer && c.lost {
		s.interruptClient(index)
	}
}

// dropConns tells the clients of a node that it has closed all of their connections.
func (s *State) dropConns(node int) {
	s.discardClosedRequests()
	for id := range s.listConns(node) {
		if index, isConsole := s.findConsole(id); isConsole {
			s.disconnectConsole(index)
		} else {
			s.dropFromServer(s.findSlot(id, node))
		}
	}
}

// noteServed records that a program's blocked command has its reply.
func (s *State) noteServed(index int, timedOut bool) {
	p := &s.programs[index]
	p.idle, p.hasWritten = timedOut, p.hasWritten || !timedOut && s.model.Lab.Settings.Serializable
}

func (s *State) findWaiters(connection, serverIndex int, statuses ...Status) (waiters []int) {
	for i := range s.programs {
		if p := &s.programs[i]; slices.Contains(statuses, p.status) && p.state.Server == serverIndex && s.getConnection(i, p.state.Endpoint) == connection {
			waiters = append(waiters, i)
		}
	}
	return waiters
}

func (s *State) failWaiters(waiters []int) {
	for _, index := range waiters {
		s.recordEvent(Event{Client: index, Kind: Disconnected})
		s.resumeClient(index, &client.Input{ConnectionLost: true})
	}
}
