// Package tcp serves the engine to real Redis clients, on the real clock.
package tcp

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"txlab/engine/resp"
	"txlab/engine/server"
)

// tickInterval is how late a timeout or an expiry can be on a server that gets no commands.
const tickInterval = 10 * time.Millisecond

// Options are fixed for a server's life.
type Options struct {
	MaxMemory        int64       // the data limit in bytes
	MaxRequestMemory int64       // for all clients together; DefaultMaxRequestMemory if 0
	Cluster          bool        // it is a cluster's only node
	Config           [][2]string // parameters and their values, as for CONFIG SET
}

// Server is one engine with its sockets.
type Server struct {
	listener   net.Listener
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu               sync.Mutex // guards the engine, what follows, and each client's output
	engine           *server.Server
	clients          map[server.ConnID]*client
	lastID           server.ConnID
	unread           int64 // by all clients
	requestMemory    int64 // held for all clients
	maxRequestMemory int64
	isRunningScript  bool // a goroutine is running a long script
	stopped          bool
}

// New makes a server on a TCP listener. It fails if a parameter is wrong.
func New(listener net.Listener, options Options) (*Server, error) {
	engine := server.New(server.Options{
		Seed: rand.Uint64(), Now: time.Now().UnixMilli(), MaxMemory: options.MaxMemory, RealTime: true, Cluster: options.Cluster,
		Port: listener.Addr().(*net.TCPAddr).Port, ProcessID: os.Getpid(),
	})
	if err := engine.Configure(options.Config); err != nil {
		return nil, err
	}
	return &Server{listener: listener, engine: engine, clients: map[server.ConnID]*client{}, maxRequestMemory: cmp.Or(options.MaxRequestMemory, DefaultMaxRequestMemory)}, nil
}

// Serve answers clients until the context ends or one of them sends SHUTDOWN. It then closes every socket.
func (s *Server) Serve(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	s.goroutines.Go(s.acceptLoop)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			s.mu.Lock()
			s.advanceClock(nil)
			s.mu.Unlock()
		}
	}
	s.listener.Close()
	s.mu.Lock()
	s.stopped = true
	s.engine.AbortScript()
	for _, c := range s.clients {
		c.socket.Close()
	}
	s.mu.Unlock()
	s.goroutines.Wait()
}

func (s *Server) acceptLoop() {
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as having no file descriptor available, which is transient
			time.Sleep(tickInterval)
			continue
		}
		s.addClient(socket)
	}
}

func (s *Server) addClient(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		socket.Close()
		return
	}
	s.lastID++
	c := &client{server: s, id: s.lastID, socket: socket}
	s.clients[c.id] = c
	s.advanceClock(nil)
	if err := s.engine.Open(c.id); err != nil {
		c.send(resp.Error(err.Error()), 2)
		c.closeAfterFlush()
		return
	}
	s.engine.SetAddresses(c.id, socket.RemoteAddr().String(), socket.LocalAddr().String())
	s.goroutines.Go(c.readRequests)
}

func (s *Server) advanceClock(caller *client) {
	s.engine.AdvanceMicroseconds(time.Now().UnixMicro())
	s.routeDeliveries(caller)
}

// routeDeliveries passes on what the engine has to deliver. The caller, if any, flushes its own output.
func (s *Server) routeDeliveries(caller *client) {
	for _, d := range s.engine.DrainDeliveries() {
		c := s.clients[d.Conn]
		if c == nil {
			continue
		}
		c.receive(d)
		if c != caller {
			c.flushInBackground()
		}
	}
	if _, running := s.engine.RunningScriptConn(); running && !s.isRunningScript {
		s.isRunningScript = true
		s.goroutines.Go(s.runScripts)
	}
	if s.engine.IsShutDown() {
		s.stop()
	}
}

// runScripts unlocks the engine between slices, so that others can receive BUSY and can kill the script.
func (s *Server) runScripts() {
	for running := true; running; runtime.Gosched() {
		s.mu.Lock()
		s.engine.RunSlice()
		s.advanceClock(nil)
		_, running = s.engine.RunningScriptConn()
		s.isRunningScript = running
		s.mu.Unlock()
	}
}
