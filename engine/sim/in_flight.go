package sim

import (
	"slices"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/server"
)

// inFlightRequest is a command that its client has given up on. The old connection, with its watches and its MULTI queue,
// stays open on the server under a negative handle until the command arrives.
type inFlightRequest struct {
	// op is the client's state when it sent the command.
	op   *client.State
	node int
	conn server.ConnID
}

func (s *State) timeOut(a *Action) {
	op := s.programs[a.Client].state
	if s.beginRequest(a.Client) && s.connectProgram(a.Client, &op.Op) == nil {
		node, id := s.locate(a.Client, op.Endpoint)
		s.addInFlight(a.Client, inFlightRequest{op: op, node: node}, s.servers[node].Detach(id))
	}
	s.failRequest(a.Client)
}

func (s *State) addInFlight(index int, request inFlightRequest, conn *server.ConnState) {
	p := &s.programs[index]
	request.conn = server.ConnID(-1 - index*lab.MaxFaults)
	if count := len(p.inFlight); count > 0 {
		request.conn = p.inFlight[count-1].conn - 1
	}
	s.servers[request.node].Attach(request.conn, conn)
	p.inFlight = append(slices.Clip(p.inFlight), request)
}

func (s *State) deliver(a *Action) {
	p := &s.programs[a.Client]
	request := p.inFlight[max(0, s.chooser.choose(RequestChoice, a.Client, int64(len(p.inFlight))))]
	srv := s.servers[request.node]
	if step := s.trace; step != nil {
		step.Args, step.Server, step.File, step.Line = request.op.Args, request.node, request.op.File, request.op.Line
	}
	s.executeOp(a.Client, &request.op.Op, request.node, request.conn, &clientConn{open: true}, &Traffic{})
	s.recordConnectionLost()
	srv.Close(request.conn)
	s.discardClosedRequests()
}

// discardClosedRequests forgets the requests whose connections the server no longer has.
func (s *State) discardClosedRequests() {
	isClosed := func(r inFlightRequest) bool { return !s.servers[r.node].IsOpen(r.conn) }
	for i := range s.programs {
		if p := &s.programs[i]; slices.ContainsFunc(p.inFlight, isClosed) {
			p.inFlight = slices.DeleteFunc(slices.Clone(p.inFlight), isClosed)
		}
	}
}
