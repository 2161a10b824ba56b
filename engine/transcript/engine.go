package transcript

import (
	"strings"
	"time"

	"txlab/engine/resp"
	"txlab/engine/server"
)

// StartTime is when the simulated clock starts, in January 2027. A case that names an absolute time
// should pick one long before or long after.
const StartTime = 1_800_000_000_000

// Engine is a Target in this process, on a clock that moves only while a step sleeps or waits.
type Engine struct {
	Server  *server.Server
	handles map[string]server.ConnID
	inboxes [][]string // by handle
}

// NewEngine makes an empty server.
func NewEngine() *Engine { return newEngine(server.Options{}) }

// NewClusterEngine makes an empty cluster node that has every slot.
func NewClusterEngine() *Engine { return newEngine(server.Options{Cluster: true}) }

func newEngine(options server.Options) *Engine {
	options.Seed, options.Now, options.RealTime = 1, StartTime, true
	return &Engine{Server: server.New(options), handles: map[string]server.ConnID{}}
}

// Handle returns a client's connection, which is opened on first use.
func (e *Engine) Handle(client string) server.ConnID {
	id, known := e.handles[client]
	if !known {
		id = server.ConnID(len(e.inboxes))
		e.handles[client], e.inboxes = id, append(e.inboxes, nil)
		if err := e.Server.Open(id); err != nil {
			e.receive(id, resp.Error(err.Error()), 2)
			e.inboxes[id] = append(e.inboxes[id], Disconnected)
		}
	}
	return id
}

func (e *Engine) receive(id server.ConnID, value resp.Value, protocol int) {
	e.inboxes[id] = append(e.inboxes[id], string(resp.Append(nil, value, protocol)))
}

// Send runs or queues a command.
func (e *Engine) Send(client string, args []string) {
	id := e.Handle(client)
	if !e.Server.IsOpen(id) {
		return
	}
	if reply, status := e.Server.Submit(id, args); status == server.Replied {
		e.receive(id, reply, e.Server.Protocol(id))
	}
	e.Synchronize()
}

// Synchronize collects the server's deliveries.
func (e *Engine) Synchronize() {
	for _, d := range e.Server.DrainDeliveries() {
		switch d.Kind {
		case server.Disconnect:
			e.inboxes[d.Conn] = append(e.inboxes[d.Conn], Disconnected)
		case server.DeferredNoReply:
		default:
			e.receive(d.Conn, d.Value, d.Protocol)
		}
	}
}

// Read lets time pass until the client has a reply.
func (e *Engine) Read(client string) string {
	id := e.Handle(client)
	for elapsed := time.Duration(0); len(e.inboxes[id]) == 0; elapsed += time.Millisecond {
		if elapsed == replyTimeout {
			return NoReply
		}
		e.Sleep(time.Millisecond)
	}
	reply := e.inboxes[id][0]
	if reply != Disconnected {
		e.inboxes[id] = e.inboxes[id][1:]
	}
	return reply
}

// Drain empties the client's inbox.
func (e *Engine) Drain(client string) string {
	id := e.Handle(client)
	received := strings.Join(e.inboxes[id], "")
	if e.inboxes[id] = nil; !e.Server.IsOpen(id) {
		e.inboxes[id] = []string{Disconnected}
	}
	return received
}

// Close disconnects.
func (e *Engine) Close(client string) {
	e.Server.Close(e.Handle(client))
	delete(e.handles, client)
}

// Sleep moves the clock, and returns a running script one slice.
func (e *Engine) Sleep(d time.Duration) {
	if _, running := e.Server.RunningScriptConn(); running {
		e.Server.RunSlice()
	}
	e.Server.Advance(e.Server.Now() + d.Milliseconds())
	e.Synchronize()
}

// Stop frees a script that is still running.
func (e *Engine) Stop() { e.Server.AbortScript() }
