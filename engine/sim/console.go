package sim

import (
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/server"
)

// MaxConsoles is how many consoles may be open at once.
const MaxConsoles = 64

// console is a client that someone types into.
type console struct {
	name    string
	server  int
	closed  bool
	conn    clientConn
	traffic Traffic
	// lastCommand is the one that conn awaits a reply to, if it does.
	lastCommand []string
}

func (s *State) console(index int) *console { return &s.consoles[index-len(s.programs)] }

// RunningScript finds the console whose long script is blocking a server.
func (s *State) RunningScript() (serverIndex, clientIndex int, running bool) {
	for i, srv := range s.servers {
		if id, running := srv.RunningScriptConn(); running {
			clientIndex, _ = s.findConsole(id)
			return i, clientIndex, true
		}
	}
	return 0, 0, false
}

// AbortScripts frees a state that is being discarded.
func (s *State) AbortScripts() {
	for _, srv := range s.servers {
		if _, running := srv.RunningScriptConn(); running {
			srv.AbortScript()
		}
	}
}

// RemoveConsoles leaves only the lab's own clients.
func (s *State) RemoveConsoles() {
	for i := range s.consoles {
		s.closeConsole(&Action{Client: len(s.programs) + i})
	}
	s.consoles = nil
}

func (s *State) validateConsole(a *Action) error {
	if a.Kind.HasClient() && (a.Client < len(s.programs) || a.Client >= s.ClientCount() || s.console(a.Client).closed) {
		return message.New("sim.consoleNotOpen")
	}
	return nil
}

func (s *State) validateConsoleName(a *Action) error {
	if err := s.validateConsole(a); err != nil {
		return err
	}
	if len(a.Args) != 1 || strings.TrimSpace(a.Args[0]) == "" {
		return message.New("sim.consoleNeedsName")
	}
	_, inUse := s.model.clientByLabel[a.Args[0]]
	openCount := 0
	for i, c := range s.consoles {
		if !c.closed && (a.Kind == OpenConsole || a.Client != len(s.programs)+i) {
			openCount++
			inUse = inUse || c.name == a.Args[0]
		}
	}
	if inUse {
		return message.New("sim.nameInUse", "name", a.Args[0])
	}
	if openCount >= MaxConsoles {
		return message.New("sim.tooManyConsoles", "count", MaxConsoles)
	}
	return nil
}

func (s *State) validateConsoleCommand(a *Action) error {
	if err := s.validateConsole(a); err != nil {
		return err
	}
	if len(a.Args) == 0 {
		return message.New("sim.emptyCommand")
	}
	if c := s.console(a.Client); c.conn.awaitsReply {
		return message.New("sim.consoleAwaitsReply", "client", c.name, "command", strings.ToUpper(c.lastCommand[0]))
	}
	return nil
}

func (s *State) validateConsoleWait(a *Action) error {
	if !s.HaveClientsEnded() {
		return message.New("sim.waitDuringRace")
	}
	if a.Count < 1 || a.Count > client.MaxWait {
		return message.New("sim.waitOutOfRange")
	}
	return nil
}

func (s *State) validateScriptSlice(a *Action) error {
	if _, running := s.servers[a.Server].RunningScriptConn(); !running || a.Count < 1 {
		return message.New("sim.noScriptRunning")
	}
	return nil
}

func (s *State) openConsole(a *Action) {
	s.consoles = append(s.consoles, console{name: a.Args[0], server: a.Server})
	index := s.ClientCount() - 1
	// A full server refuses the console's first command instead, which connects again.
	_ = s.connect(&s.console(index).conn, a.Server, s.connID(index))
	if s.trace != nil {
		s.trace.Client = index
	}
}

func (s *State) closeConsole(a *Action) {
	c := s.console(a.Client)
	s.servers[c.server].Close(s.connID(a.Client))
	c.closed, c.conn = true, clientConn{}
}

func (s *State) reconnectConsole(a *Action) { s.disconnectConsole(a.Client) }

func (s *State) renameConsole(a *Action) { s.console(a.Client).name = a.Args[0] }

func (s *State) sendConsoleCommand(a *Action) {
	c := s.console(a.Client)
	c.traffic.addCommand(a.Args, false)
	c.lastCommand = a.Args
	if s.trace != nil {
		s.trace.Server = c.server
	}
	s.execute(c.server, s.connID(a.Client), &c.conn, a.Args, &c.traffic)
}

func (s *State) runScriptSlices(a *Action) {
	srv := s.servers[a.Server]
	for range a.Count {
		if _, running := srv.RunningScriptConn(); !running {
			break
		}
		srv.RunSlice()
	}
}

func (s *State) deliverToConsole(index int, delivery server.Delivery) {
	switch delivery.Kind {
	case server.DeferredReply, server.DeferredNoReply:
		s.console(index).conn.awaitsReply = false
		s.recordEvent(Event{Client: index, Kind: Served, Value: delivery.Value, Protocol: delivery.Protocol})
	case server.Disconnect:
		s.disconnectConsole(index)
	default:
		s.recordEvent(Event{Client: index, Kind: Message, Value: delivery.Value, Protocol: delivery.Protocol})
	}
}

// disconnectConsole leaves a console to connect again with its next command, as redis-cli does.
func (s *State) disconnectConsole(index int) {
	if c := s.console(index); c.conn.open {
		s.servers[c.server].Close(s.connID(index))
		c.conn = clientConn{}
		s.recordEvent(Event{Client: index, Kind: Disconnected})
	}
}
