package sim

import (
	"iter"

	"txlab/engine/client"
	"txlab/engine/server"
)

// A program addresses a server by index, and index 0 means the current primary of server 1. A connection stays with the node
// that it was opened to. Where that is a promoted replica, the client may also hold a direct connection to it, so the node
// knows the routed one by a handle in a second range.

// ResolveNode is the node that a new connection to a server index reaches.
func (s *State) ResolveNode(serverIndex int) int {
	if serverIndex == 0 {
		return s.primary
	}
	return serverIndex
}

// getConnection numbers one of a program's connections among all the programs'.
func (s *State) getConnection(index int, endpoint client.Endpoint) int {
	return s.model.Clients[index].connection + endpoint.Connection
}

func (s *State) getSlot(connection, serverIndex int) *clientConn {
	return &s.conns[connection*len(s.servers)+serverIndex]
}

func (s *State) conn(index int, endpoint client.Endpoint) *clientConn {
	return s.getSlot(s.getConnection(index, endpoint), endpoint.Server)
}

// locate gives the node that a program's endpoint reaches, and the handle by which that knows it.
func (s *State) locate(index int, endpoint client.Endpoint) (node int, id server.ConnID) {
	return s.locateSlot(s.getConnection(index, endpoint), endpoint.Server)
}

func (s *State) locateSlot(connection, serverIndex int) (node int, id server.ConnID) {
	if node = s.ResolveNode(serverIndex); serverIndex == 0 && s.getSlot(connection, 0).open {
		node = int(s.getSlot(connection, 0).node)
	}
	if node != serverIndex {
		connection += s.model.connectionCount
	}
	return node, server.ConnID(connection)
}

// findSlot is the inverse of locateSlot.
func (s *State) findSlot(id server.ConnID, node int) (connection, serverIndex int) {
	if int(id) >= s.model.connectionCount {
		return int(id) - s.model.connectionCount, 0
	}
	return int(id), node
}

// listEndpoints yields every connection that a program can have.
func (s *State) listEndpoints(index int) iter.Seq[client.Endpoint] {
	return func(yield func(client.Endpoint) bool) {
		for i := range s.model.Clients[index].connectionCount * len(s.servers) {
			if !yield(client.Endpoint{Server: i % len(s.servers), Connection: i / len(s.servers)}) {
				return
			}
		}
	}
}

// connID is the handle by which servers know a console's connection.
func (s *State) connID(index int) server.ConnID {
	return server.ConnID(s.model.handleCount + index - len(s.programs))
}

// findConsole is the client that has the connection, if that is a console.
func (s *State) findConsole(id server.ConnID) (index int, isConsole bool) {
	return len(s.programs) + int(id) - s.model.handleCount, int(id) >= s.model.handleCount
}

// findConn is the client's end of a node's connection, or nil for one that no client holds.
func (s *State) findConn(id server.ConnID, node int) *clientConn {
	if id < 0 || s.conns == nil {
		return nil
	}
	var c *clientConn
	if index, isConsole := s.findConsole(id); isConsole {
		c = &s.console(index).conn
	} else if node != 0 || int(id) < s.model.connectionCount {
		c = s.getSlot(s.findSlot(id, node))
	}
	if c == nil || !c.open || int(c.node) != node {
		return nil
	}
	return c
}

// listConns yields every connection that a client holds to one node.
func (s *State) listConns(node int) iter.Seq2[server.ConnID, *clientConn] {
	return func(yield func(server.ConnID, *clientConn) bool) {
		for id := range server.ConnID(s.model.handleCount + len(s.consoles)) {
			if c := s.findConn(id, node); c != nil && !yield(id, c) {
				return
			}
		}
	}
}
