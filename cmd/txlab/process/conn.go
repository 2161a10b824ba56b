//go:build unix

package process

import (
	"slices"

	"golang.org/x/sys/unix"
)

// socket is a connection that did not go through a preload. It implements session.Socket.
type socket struct {
	stream
	run *run
}

func (s *socket) Send(data []byte) { s.write(data) }

func (s *socket) Receive() (data []byte, isAtEnd bool) {
	data, s.input = s.input, nil
	return data, s.isAtEnd
}

func (s *socket) Close() {
	s.run.sockets = slices.DeleteFunc(s.run.sockets, func(other *socket) bool { return other == s })
	_ = unix.Close(s.fd)
}

func (r *run) acceptConns() {
	for serverIndex, listener := range r.listeners {
		for {
			fd, err := openSocket(func() (int, error) {
				fd, _, err := unix.Accept(listener)
				return fd, err
			})
			if err != nil {
				break
			}
			accepted := &socket{stream{fd: fd}, r}
			r.sockets, r.usesSockets, r.program.hasConnected = append(r.sockets, accepted), true, true
			r.session.AddSocket(serverIndex, accepted)
		}
	}
}
