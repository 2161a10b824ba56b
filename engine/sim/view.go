package sim

import (
	"txlab/engine/client"
	"txlab/engine/server"
)

// maxOutputLines is how many of a program's last printed lines a view has.
const maxOutputLines = 200

// ClientView is what a client's tab shows.
type ClientView struct {
	Label   string
	Console bool
	Status  Status
	Idle    bool
	// Line is where in the lab file the program is.
	Line int
	// Server is the node that its pending operation goes to, and CutLinks has a bit for each that it cannot reach.
	Server   int
	CutLinks uint32
	// Next is the command that it will send, or is blocked in.
	Next []string
	// Until is when its sleep or its r:receive ends, in milliseconds since Epoch, or 0.
	Until       int64
	Locals      []client.Variable
	Output      []string
	Result      string
	Error       string
	Connections []Connection
	// InFlight has the commands that timed out and have yet to arrive.
	InFlight [][]string
	Traffic  Traffic
}

// Connection is an open connection, as its server sees it.
type Connection struct {
	Server int
	server.ConnInfo
}

// ClientCount counts the programs, and the consoles that have ever been opened.
func (s *State) ClientCount() int { return len(s.programs) + len(s.consoles) }

// Label is the name of a program or a console.
func (s *State) Label(index int) string {
	if index < len(s.programs) {
		return s.model.Clients[index].Label
	}
	return s.console(index).name
}

// DescribeClient describes a program or a console.
func (s *State) DescribeClient(index int) ClientView {
	if index >= len(s.programs) {
		return s.describeConsole(index)
	}
	p := &s.programs[index]
	view := ClientView{
		Label: s.Label(index), Status: p.status, Idle: p.idle, Line: p.state.Line, CutLinks: p.cutLinks,
		Locals: p.state.Variables.Format(), Output: p.state.Printed.Tail(maxOutputLines), Traffic: p.traffic,
	}
	view.Server, _ = s.locate(index, p.state.Endpoint)
	switch p.status {
	case Done:
		view.Result = p.state.Text
	case Failed:
		view.Error = p.state.Text
	case Ready, Stalled, Blocked:
		view.Next = p.state.Args
	}
	for _, request := range p.inFlight {
		view.InFlight = append(view.InFlight, request.op.Args)
	}
	if p.wakeTime != 0 {
		view.Until = p.wakeTime - Epoch
	}
	for endpoint := range s.listEndpoints(index) {
		if s.conn(index, endpoint).open {
			node, id := s.locate(index, endpoint)
			view.Connections = append(view.Connections, Connection{node, s.servers[node].DescribeConn(id)})
		}
	}
	return view
}

func (s *State) describeConsole(index int) ClientView {
	c := s.console(index)
	view := ClientView{Label: c.name, Console: true, Server: c.server, Traffic: c.traffic}
	if c.closed {
		view.Status = Closed
	} else if c.conn.awaitsReply {
		view.Status, view.Next = Blocked, c.lastCommand
	}
	if c.conn.open {
		view.Connections = []Connection{{c.server, s.servers[c.server].DescribeConn(s.connID(index))}}
	}
	return view
}
