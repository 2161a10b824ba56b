package tcp

import (
	"errors"
	"os"
	"slices"
	"time"

	"txlab/engine/resp"
	"txlab/engine/server"
)

const (
	// MaxReplyBytes bounds one reply.
	MaxReplyBytes = 1 << 30
	// MaxUnreadBytes is how far a client may fall behind, besides its largest reply, before it is disconnected.
	MaxUnreadBytes = 256 << 20
	// MaxUnreadMessageBytes is the same for a subscriber or a monitor, with every message counted.
	MaxUnreadMessageBytes = 32 << 20
	// MaxTotalUnreadBytes is how far all clients together may fall behind.
	MaxTotalUnreadBytes = 2 << 30

	// inlineWriteTimeout is how long a client's reader may wait on a write. After that the write continues in the background,
	// since a client may send all of a long pipeline before it reads anything.
	inlineWriteTimeout = 20 * time.Millisecond
	// closeTimeout is how long a client that is being closed has to take its last replies.
	closeTimeout = 5 * time.Second
)

// outbox holds what is to be written to a client.
type outbox struct {
	output, spareBuffer []byte
	unread              int  // the output, and what is being written
	maxReplySize        int  // reply since nothing was unread
	flushing            bool // one goroutine at a time writes
	writeTimeout        time.Time
}

func (c *client) receive(d server.Delivery) {
	switch d.Kind {
	case server.DeferredNoReply:
		c.pendingCount--
	case server.Disconnect:
		c.closeAfterFlush()
	case server.DeferredReply:
		c.pendingCount--
		c.send(d.Value, d.Protocol)
	case server.Message:
		if c.unread+estimateWireSize(&d.Value) > MaxUnreadMessageBytes {
			c.closeImmediately()
		}
		c.send(d.Value, d.Protocol)
	case server.ExtraReply:
		c.send(d.Value, d.Protocol)
	}
}

func (c *client) send(reply resp.Value, protocol int) {
	size := estimateWireSize(&reply)
	if size > MaxReplyBytes {
		reply, size = resp.Error("ERR the reply is larger than txlab's limit of 1 GB"), 0
	}
	if c.unread-c.maxReplySize > MaxUnreadBytes || c.unread+size > bufferSize && c.server.unread+int64(size) > MaxTotalUnreadBytes {
		c.closeImmediately()
	}
	if c.isClosing {
		return
	}
	before := len(c.output)
	c.output = resp.Append(slices.Grow(c.output, size), reply, protocol)
	c.maxReplySize = max(c.maxReplySize, len(c.output)-before)
	c.addUnread(len(c.output) - before)
}

func (c *client) addUnread(bytes int) {
	c.server.unread += int64(bytes)
	if c.unread += bytes; c.unread == 0 {
		c.maxReplySize = 0
	}
}

// estimateWireSize is near enough the bytes that a reply is sent as.
func estimateWireSize(v *resp.Value) int {
	const framing = 16
	return framing + int(v.Size(framing))
}

// closeAfterFlush closes the connection, and its socket once the output is written.
func (c *client) closeAfterFlush() {
	if !c.isClosing {
		c.isClosing = true
		c.server.engine.Close(c.id)
		c.setRequestMemory(0)
		c.parser = resp.RequestParser{}
		_ = c.socket.SetReadDeadline(time.Now())                    // so that the reader frees its buffer
		_ = c.socket.SetWriteDeadline(time.Now().Add(closeTimeout)) // fails only on a closed socket, as the write then will
		c.flushInBackground()
	}
}

// closeImmediately closes the connection with its output unsent.
func (c *client) closeImmediately() {
	c.addUnread(-len(c.output))
	c.output = nil
	c.socket.Close()
	c.closeAfterFlush()
}

// flushWithTimeout writes from the reader's goroutine, which saves waking another for each reply.
func (c *client) flushWithTimeout() {
	if c.flushing || len(c.output) == 0 {
		return
	}
	if now := time.Now(); c.writeTimeout.Sub(now) < inlineWriteTimeout/2 {
		c.writeTimeout = now.Add(inlineWriteTimeout)
		_ = c.socket.SetWriteDeadline(c.writeTimeout)
	}
	c.flushing = true
	if err := c.write(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.closeImmediately()
	}
	c.flushing = false
	if len(c.output) > 0 || c.isClosing {
		c.flushInBackground()
	}
}

func (c *client) flushInBackground() {
	if c.flushing {
		return
	}
	c.flushing = true
	if !c.isClosing {
		c.writeTimeout = time.Time{}
		_ = c.socket.SetWriteDeadline(c.writeTimeout)
	}
	s := c.server
	s.goroutines.Go(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for len(c.output) > 0 {
			if c.write() != nil {
				c.closeImmediately()
			}
		}
		c.flushing = false
		if c.isClosing {
			c.socket.Close()
			delete(s.clients, c.id)
		}
	})
}

// write sends the output, letting go of the server's lock meanwhile. What it could not send is kept.
func (c *client) write() error {
	sending := c.output
	c.output, c.spareBuffer = c.spareBuffer, nil
	c.server.mu.Unlock()
	n, err := c.socket.Write(sending)
	c.server.mu.Lock()
	c.server.engine.CountTraffic(0, n)
	c.addUnread(-n)
	if err != nil {
		c.output = append(sending[n:], c.output...)
	} else if cap(sending) <= 4*bufferSize {
		c.spareBuffer = sending[:0]
	}
	return err
}
