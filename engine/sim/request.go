package sim

import (
	"cmp"
	"slices"
	"strings"

	"txlab/engine/client"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// Traffic is what a client has asked of the network and the servers.
type Traffic struct {
	Commands, RoundTrips, Bytes, Aborts int64
}

func (t *Traffic) addCommand(args []string, pipelined bool) {
	t.Commands++
	if !pipelined {
		t.RoundTrips++
	}
	t.Bytes += measureHeader(len(args))
	for _, arg := range args {
		t.Bytes += measureHeader(len(arg)) + int64(len(arg)+len("\r\n"))
	}
}

// measureHeader is the size of a RESP length: a type byte, its digits and a line end.
func measureHeader(length int) int64 {
	size := int64(len("$0\r\n"))
	for ; length >= 10; length /= 10 {
		size++
	}
	return size
}

// send is the usual step: the request, its execution and its reply, fused into one action.
func (s *State) send(a *Action) {
	if !s.beginRequest(a.Client) {
		s.failRequest(a.Client)
	} else if in, status := s.executeRequest(a.Client); status == server.Pending && s.programs[a.Client].state.Asynchronous {
		s.resumeClient(a.Client, &client.Input{Kind: client.CommandBlocked})
	} else if status == server.Pending {
		s.programs[a.Client].status = Blocked
	} else {
		s.resumeClient(a.Client, &in)
	}
}

func (s *State) dropRequest(a *Action) {
	s.beginRequest(a.Client)
	s.failRequest(a.Client)
}

func (s *State) dropReply(a *Action) {
	if s.beginRequest(a.Client) {
		s.executeRequest(a.Client)
	}
	s.failRequest(a.Client)
}

func (s *State) crashAfter(a *Action) {
	if s.beginRequest(a.Client) {
		s.executeRequest(a.Client)
	}
	s.recordConnectionLost()
	s.endClient(a.Client, Crashed)
}

func (s *State) restartAfter(a *Action) {
	node, _ := s.locate(a.Client, s.programs[a.Client].state.Endpoint)
	if s.beginRequest(a.Client) {
		s.executeRequest(a.Client)
	}
	s.dispatchDeliveries(false)
	s.restartServer(node)
	s.failRequest(a.Client)
}

// disconnect breaks the connection on which a program waits.
func (s *State) disconnect(a *Action) {
	endpoint := s.programs[a.Client].state.Endpoint
	s.closeConn(a.Client, endpoint)
	s.failWaiters(s.findWaiters(s.getConnection(a.Client, endpoint), endpoint.Server, Blocked, Listening))
}

func (s *State) recordConnectionLost() {
	if step := s.trace; step != nil {
		step.ConnectionLost, step.Watching, step.InMulti = true, false, false
	}
}

// beginRequest records that a program sends its command, and reports whether the connection can carry it.
func (s *State) beginRequest(index int) bool {
	p := &s.programs[index]
	s.markStarted(index)
	p.traffic.addCommand(p.state.Args, p.state.Pipelined)
	p.rules = p.rules.addCommand(s.model.Clients[index].clauses, p.state.Args, !p.state.Pipelined)
	if step := s.trace; step != nil {
		step.Server, _ = s.locate(index, p.state.Endpoint)
		step.Args, step.Pipelined = p.state.Args, p.state.Pipelined
		step.File, step.Line = p.state.File, p.state.Line
	}
	return !s.conn(index, p.state.Endpoint).lost && !s.isCutOff(index)
}

func (s *State) executeRequest(index int) (client.Input, server.Status) {
	p := &s.programs[index]
	if len(p.state.Handshake) > 0 {
		_ = s.connectProgram(index, &p.state.Op) // execute meets the same error
	}
	node, id := s.locate(index, p.state.Endpoint)
	return s.executeOp(index, &p.state.Op, node, id, s.conn(index, p.state.Endpoint), &p.traffic)
}

// executeOp is execute for a program's command. It notes what the checks need to know of that.
func (s *State) executeOp(index int, op *client.Op, node int, id server.ConnID, c *clientConn, traffic *Traffic) (client.Input, server.Status) {
	p, srv := &s.programs[index], s.servers[node]
	defer s.watchScriptCalls(index, srv)()
	var dataBefore []byte
	tracksWrites := s.model.Lab.Settings.Serializable && !p.hasWritten
	if tracksWrites {
		dataBefore = s.snapshotOutcome(node)
	}
	var endFootprint func(reply *resp.Value)
	if s.footprint != nil {
		endFootprint = s.beginFootprint(op, id)
	}
	in, status := s.execute(node, id, c, op.Args, traffic)
	if endFootprint != nil {
		endFootprint(new(in.Reply))
	}
	if IsCommand(op.Args, "config", "exec") {
		s.refusal = cmp.Or(s.refusal, s.model.checkEvictionBudget(srv))
		s.model.Refusal = cmp.Or(s.model.Refusal, s.refusal)
	}
	if tracksWrites {
		p.hasWritten = !slices.Equal(dataBefore, s.snapshotOutcome(node))
	}
	if op.ReplyUnused && IsCommand(op.Args, "hello") {
		s.model.Meter.Dependencies |= srv.DrainDependencies() &^ server.ConnectionID
	}
	return in, status
}

// snapshotOutcome is for telling whether a command changed the data, which depends only on the keys that it accessed.
func (s *State) snapshotOutcome(node int) []byte {
	keys := s.servers[node].Keyspace()
	keys.SetAccessLog(nil, node)
	defer keys.SetAccessLog(s.accessLog, node)
	return keys.AppendOutcome(nil)
}

// failRequest closes a program's connection, and fails every call that is pending on it.
func (s *State) failRequest(index int) {
	s.recordConnectionLost()
	s.disconnect(&Action{Client: index})
	s.resumeClient(index, &client.Input{ConnectionLost: true})
}

// execute runs one command on a connection, opening that first if need be.
func (s *State) execute(node int, id server.ConnID, c *clientConn, args []string, traffic *Traffic) (client.Input, server.Status) {
	srv, step := s.servers[node], s.trace
	s.recordMissedWrites(node)
	var conflict *WatchConflict
	if step != nil && c.open && IsCommand(args, "exec") {
		conflict = findWatchConflict(srv.DescribeConn(id))
	}
	var reply resp.Value
	status := server.Replied
	if err := s.connect(c, node, id); err != nil {
		reply = resp.Error(err.Error())
	} else if _, isConsole := s.findConsole(id); isConsole {
		reply, status = srv.Submit(id, args)
	} else {
		reply, status = srv.Do(id, args)
	}
	if c.awaitsReply = status == server.Pending; s.hasRoleChange {
		s.applyRoleChanges()
	}
	protocol := srv.Protocol(id)
	if step != nil {
		step.Reply, step.Protocol, step.Replied = reply, protocol, status == server.Replied
		if conflict != nil && step.Replied && reply.IsNull() {
			step.Conflict = conflict
			traffic.Aborts++
		}
		if c.open && (c.inMulti || c.watching || IsCommand(args, "watch", "multi")) && !step.WasQueued() {
			c.watching, c.inMulti = srv.HasWatches(id), srv.InMulti(id)
		}
		step.Watching, step.InMulti = c.watching, c.inMulti
	}
	return client.NewReplyInput(reply, protocol), status
}

// IsCommand reports whether a command has one of the names.
func IsCommand(args []string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(args[0]) == len(name) && strings.EqualFold(args[0], name) })
}

// findWatchConflict finds the first change that invalidated one of the connection's watches.
func findWatchConflict(info server.ConnInfo) (first *WatchConflict) {
	for _, watch := range info.Watches {
		if watch.Dirty && (first == nil || watch.Cause.StepIndex < first.StepIndex) {
			first = &WatchConflict{DB: watch.DB, Key: watch.Key, Event: watch.Cause.Event, StepIndex: watch.Cause.StepIndex}
		}
	}
	return first
}

// IsInvisible reports whether an action can be seen by no other client, neither its effect nor its timing: it opens a MULTI or
// adds to one, on a connection of its own that no fault can reach. The same action can then follow at once.
func (s *State) IsInvisible(a *Action) bool {
	if a.Kind != Send {
		return false
	}
	definition, op := &s.model.Clients[a.Client], &s.programs[a.Client].state.Op
	c := s.conn(a.Client, op.Endpoint)
	if definition.SharesConnection() || op.Interruptible || c.lost || s.isExposedToFault(a.Client) || s.isAboutToBreakRule(a.Client) {
		return false
	}
	// Replication can close the connection, or make a server refuse a queued command, at no cost in faults.
	if s.links != nil || s.programs[a.Client].cutLinks != 0 {
		return false
	}
	// In a cluster, EXEC ignores the slots of the commands that were queued after a watch was dirtied.
	if c.watching && s.model.Lab.Settings.Cluster {
		return false
	}
	if node, id := s.locate(a.Client, op.Endpoint); !c.open || !s.servers[node].InMulti(id) {
		return IsCommand(op.Args, "multi")
	}
	return !IsCommand(op.Args, "exec", "discard", "reset", "quit", "watch", "multi")
}

func (s *State) isExposedToFault(index int) bool {
	if s.budgets == (Budgets{}) {
		return false
	}
	for kind := range Kinds() {
		if kind.IsFault() && s.budgets[kind.Budget()] > 0 && (!actionTable[kind].sparesReliable() || !s.model.Clients[index].Block.Reliable) {
			return true
		}
	}
	return false
}
