//go:build !js

package transcript

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"txlab/engine/resp"
)

// idleTimeout is how long a server must be idle before its output counts as complete.
const idleTimeout = 40 * time.Millisecond

// Remote is a Target over TCP, on the real clock.
type Remote struct {
	Address string
	clients map[string]*remoteClient
}

type remoteClient struct {
	net.Conn
	input *bufio.Reader
}

// NewRemote makes a target of the server at an address.
func NewRemote(address string) *Remote {
	return &Remote{Address: address, clients: map[string]*remoteClient{}}
}

// client is nil if the server is gone.
func (r *Remote) client(name string) *remoteClient {
	if r.clients[name] == nil {
		conn, err := net.DialTimeout("tcp", r.Address, replyTimeout)
		if err != nil {
			return nil
		}
		r.clients[name] = &remoteClient{conn, bufio.NewReader(conn)}
	}
	return r.clients[name]
}

// Send writes a command. If that fails, the next Read reports it.
func (r *Remote) Send(client string, args []string) {
	if c := r.client(client); c != nil {
		_, _ = c.Write(resp.AppendCommand(nil, args))
	}
}

// Read waits for one reply.
func (r *Remote) Read(client string) string { return r.readWithTimeout(client, replyTimeout) }

func (r *Remote) readWithTimeout(client string, timeout time.Duration) string {
	c := r.client(client)
	if c == nil {
		return Disconnected
	}
	_ = c.SetReadDeadline(time.Now().Add(timeout))
	var reply strings.Builder
	switch err := copyReply(&reply, c.input); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return NoReply
	case err != nil:
		return Disconnected
	}
	return reply.String()
}

// copyReply follows the framing alone, so that the bytes are compared as they were sent.
func copyReply(to *strings.Builder, from *bufio.Reader) error {
	for remainingCount := int64(1); remainingCount > 0; remainingCount-- {
		line, err := from.ReadString('\n')
		if err != nil {
			return err
		}
		to.WriteString(line)
		n, ok := resp.ParseInt(strings.TrimSpace(line[1:]))
		if !ok || n < 0 {
			continue
		}
		switch line[0] {
		case '$', '=', '!':
			if _, err := io.CopyN(to, from, n+2); err != nil {
				return err
			}
		case '*', '~', '>':
			remainingCount += n
		case '%':
			remainingCount += 2 * n
		case '|':
			remainingCount += 2*n + 1
		}
	}
	return nil
}

// Drain reads until the server is idle.
func (r *Remote) Drain(client string) string {
	var received strings.Builder
	for {
		reply := r.readWithTimeout(client, idleTimeout)
		if reply == NoReply {
			// On a busy machine the deadline can pass before this process has run at all.
			reply = r.readWithTimeout(client, idleTimeout/4)
		}
		if reply != NoReply {
			received.WriteString(reply)
		}
		if reply == NoReply || reply == Disconnected {
			return received.String()
		}
	}
}

// Close disconnects.
func (r *Remote) Close(client string) {
	if c := r.client(client); c != nil {
		c.Close()
	}
	delete(r.clients, client)
}

// Sleep waits.
func (r *Remote) Sleep(d time.Duration) { time.Sleep(d) }

// Synchronize waits for idleTimeout. Asking the server instead would show in MONITOR and the statistics.
func (r *Remote) Synchronize() { time.Sleep(idleTimeout) }

// Stop closes every connection.
func (r *Remote) Stop() {
	for name := range r.clients {
		r.Close(name)
	}
}
