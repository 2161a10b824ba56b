package tcp

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server"
)

const (
	// MaxRequestBytes bounds what a client has sent that has not been run: one command, or those behind a blocked one.
	MaxRequestBytes = 1 << 30
	// DefaultMaxRequestMemory bounds the requests, queues, watches and subscriptions of all clients together.
	DefaultMaxRequestMemory = 2 << 30

	bufferSize = 16 << 10
	// bufferedArgOverhead is roughly what buffering an argument of a command takes, beyond its bytes.
	bufferedArgOverhead = 64
)

type client struct {
	server *Server
	id     server.ConnID
	socket net.Conn
	parser resp.RequestParser
	outbox

	isClosing     bool  // the socket closes once the output is written
	pendingCount  int   // commands that the engine has yet to answer
	bufferedBytes int   // bytes taken in since the client was last wholly answered
	requestMemory int64 // its share of Server.requestMemory
}

func (c *client) readRequests() {
	s := c.server
	input := make([]byte, 0, bufferSize)
	for open, nextCapacity := true, 0; open; {
		if len(input) == cap(input) {
			input = append(make([]byte, 0, nextCapacity), input...)
		}
		n, err := c.socket.Read(input[len(input):cap(input)])
		input = input[:len(input)+n]

		s.mu.Lock()
		s.engine.CountTraffic(n, 0)
		if consumed := c.runCommands(input); consumed == len(input) && cap(input) > bufferSize {
			input = make([]byte, 0, bufferSize)
		} else if consumed > 0 {
			input = input[:copy(input, input[consumed:])]
		}
		parsedBytes := c.bufferedBytes + bufferedArgOverhead*c.parser.PendingArgCount()
		if parsedBytes+len(input) > MaxRequestBytes {
			c.sendProtocolError(resp.ProtocolError("the request is larger than txlab's limit of 1 GB"))
		}
		if err != nil {
			c.closeAfterFlush()
		}
		if nextCapacity = c.computeNextCapacity(input); !c.isClosing {
			c.setRequestMemory(int64(parsedBytes+nextCapacity-bufferSize) + s.engine.EstimateConnSize(c.id))
			s.evictClients()
		}
		open = !c.isClosing
		c.flushWithTimeout()
		s.mu.Unlock()
	}
}

// computeNextCapacity returns the size of the buffer for the next read, so that it is counted before it is allocated.
// A full one doubles, but not past the end of a long argument.
func (c *client) computeNextCapacity(input []byte) int {
	if len(input) < cap(input) {
		return cap(input)
	}
	if size := c.parser.AwaitedSize(); size > len(input) {
		return min(2*len(input), size+bufferSize)
	}
	return 2 * len(input)
}

func (c *client) setRequestMemory(bytes int64) {
	c.server.requestMemory += bytes - c.requestMemory
	c.requestMemory = bytes
}

// evictClients closes the connections that hold the most, so that one client cannot deny the others their requests.
func (s *Server) evictClients() {
	for s.requestMemory > s.maxRequestMemory {
		largest := slices.MaxFunc(slices.Collect(maps.Values(s.clients)), func(a, b *client) int { return cmp.Compare(a.requestMemory, b.requestMemory) })
		largest.sendProtocolError(fmt.Errorf("all clients' requests together exceed txlab's limit of %d bytes (--request-limit), and this connection's are the largest", s.maxRequestMemory))
	}
}

// runCommands submits the complete commands in the input, and returns the bytes consumed.
func (c *client) runCommands(input []byte) (consumed int) {
	s := c.server
	s.advanceClock(c)
	for !c.isClosing && !s.stopped && consumed < len(input) {
		c.parser.MaxBulk = s.engine.Config().ProtoMaxBulkLen
		args, size, err := c.parser.Next(input[consumed:])
		consumed, c.bufferedBytes = consumed+size, c.bufferedBytes+size
		if err != nil {
			c.sendProtocolError(err)
		}
		if args == nil {
			break
		}
		if isHTTP(args[0]) {
			c.closeImmediately()
			break
		}
		protocol := s.engine.Protocol(c.id)
		switch reply, status := s.engine.Submit(c.id, args); status {
		case server.Replied:
			if s.engine.IsOpen(c.id) {
				protocol = s.engine.Protocol(c.id) // HELLO answers in the protocol that it picks
			}
			c.send(reply, protocol)
		case server.Pending:
			c.pendingCount++
			c.bufferedBytes += bufferedArgOverhead * len(args)
		}
		s.routeDeliveries(c)
		if c.bufferedBytes > bufferSize {
			c.parser = resp.RequestParser{} // it would keep the long command's arguments
		}
		if c.pendingCount == 0 {
			c.bufferedBytes = 0
		}
	}
	return consumed
}

// isHTTP spots a browser's request, by which any web page could otherwise send commands to a local port.
func isHTTP(name string) bool {
	return len(name) == 4 && strings.EqualFold(name, "POST") || len(name) == 5 && strings.EqualFold(name, "Host:")
}

func (c *client) sendProtocolError(err error) {
	c.send(resp.Error("ERR "+err.Error()), 2)
	c.closeAfterFlush()
}
