package sim

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/lab"
	"txlab/engine/server"
)

// A search splits a state into one global component and one local component for each program, so that it can intern the
// components and recombine them (collapse compression). Components never change, and their deadlines are relative.

// GlobalState is the servers, the disks, the fault budgets and the connections that programs share.
type GlobalState struct {
	GlobalStatus
	// Independent says that no shared connection is blocked or subscribed, or has input that a waking program could take.
	Independent bool
	// PauseDelay is the time to the end of a CLIENT PAUSE, or 0.
	PauseDelay int64

	state *State
	conns []detachedConn
}

// LocalState is one program with its own connections.
type LocalState struct {
	// ClientStatus is right as long as no shared connection is blocked.
	ClientStatus
	// Independent says that it is not blocked or subscribed, so that other clients can at most invalidate its watch.
	Independent bool
	// AffectedBy is the effects by which another subject's action can change it.
	AffectedBy Effect
	// TimeoutDelay is the time until its first blocked command times out, or 0.
	TimeoutDelay int64
	// BreaksRule says that it has sent a forbidden command, or made too many round trips.
	BreaksRule bool

	program program
	conns   []detachedConn
	// inFlightConns has the server's end of the connection of each of program.inFlight.
	inFlightConns []*server.ConnState
}

// detachedConn is both ends of a connection.
type detachedConn struct {
	clientEnd clientConn
	serverEnd *server.ConnState
}

// Split takes apart a state that has no consoles. The state cannot be used afterwards.
func (s *State) Split() (*GlobalState, []LocalState) {
	view := s.SchedulerView()
	global := &GlobalState{GlobalStatus: view.GlobalStatus, Independent: true, state: s}
	locals := make([]LocalState, len(s.programs))
	for i := range locals {
		locals[i].ClientStatus = view.Clients[i]
		if s.detachProgram(i, &locals[i]); !locals[i].Independent {
			locals[i].AffectedBy |= AnyAction
		}
	}
	for connection := range s.model.sharedConnectionCount {
		global.conns = s.detachConns(global.conns, connection, &global.Independent)
	}
	if slices.ContainsFunc(global.conns, func(d detachedConn) bool { return d.clientEnd.lost || len(d.clientEnd.inbox) > 0 }) {
		global.Independent = false
	}
	for _, srv := range s.servers {
		if deadline, ok := srv.NextTimeout(); ok {
			global.PauseDelay = MinDelay(global.PauseDelay, max(deadline-s.now, 1))
		}
	}
	s.programs, s.conns, s.view = nil, nil, SchedulerView{}
	return global, locals
}

func (s *State) detachProgram(index int, local *LocalState) {
	p, definition := &s.programs[index], &s.model.Clients[index]
	local.program, local.Independent = *p, p.status != Listening
	local.BreaksRule = p.rules.flags&definition.forbiddenFlags != 0
	// Queued is a fact about the shared connection, and the component is used again when that is free.
	local.program.wakeTime, local.Queued = local.WakeDelay, false
	if local.WakeDelay != 0 || p.status == Stalled || p.restartsOnArrival {
		local.AffectedBy |= MovesClock
	}
	for _, request := range p.inFlight {
		srv := s.servers[request.node]
		if local.AffectedBy |= ResetsServer | ChangesRoles; srv.HasCleanWatch(request.conn) {
			local.AffectedBy |= ChangesKeys
		}
		conn := srv.Detach(request.conn)
		local.inFlightConns, local.Independent = append(local.inFlightConns, conn), local.Independent && conn.IsIndependent()
	}
	if p.status.HasEnded() {
		return
	}
	local.AffectedBy |= ResetsServer | ChangesRoles
	if definition.SharesConnection() {
		return
	}
	for connection := definition.connection; connection < definition.connection+definition.connectionCount; connection++ {
		if s.isAffectedByWrites(connection) {
			local.AffectedBy |= ChangesKeys
		}
		local.conns = s.detachConns(local.conns, connection, &local.Independent)
	}
	for i := range local.conns {
		if serverEnd := local.conns[i].serverEnd; serverEnd != nil {
			local.TimeoutDelay = MinDelay(local.TimeoutDelay, serverEnd.TimeoutDelay())
		}
	}
}

func (s *State) isAffectedByWrites(connection int) bool {
	for serverIndex := range s.servers {
		if c := s.getSlot(connection, serverIndex); c.open {
			if node, id := s.locateSlot(connection, serverIndex); c.writeAge != 0 || s.servers[node].HasCleanWatch(id) {
				return true
			}
		}
	}
	return false
}

func (s *State) detachConns(detached []detachedConn, connection int, independent *bool) []detachedConn {
	for serverIndex := range s.servers {
		d := detachedConn{clientEnd: *s.getSlot(connection, serverIndex)}
		if d.clientEnd.syncDeadline != 0 {
			d.clientEnd.syncDeadline -= s.now
		}
		if d.clientEnd.open {
			node, id := s.locateSlot(connection, serverIndex)
			d.serverEnd = s.servers[node].Detach(id)
			*independent = *independent && d.serverEnd.IsIndependent()
		}
		detached = append(detached, d)
	}
	return detached
}

// Join makes a state from components. Symmetric copies may take each other's local states.
func (g *GlobalState) Join(locals []*LocalState) *State {
	s := g.state.Clone()
	s.conns = make([]clientConn, s.model.connectionCount*len(s.servers))
	s.programs = make([]program, len(locals))
	for i, srv := range s.servers {
		srv.SetObserver(searchObserver{s, i})
	}
	s.attachConns(0, g.conns)
	for i, local := range locals {
		s.programs[i] = local.program
		if local.program.wakeTime != 0 {
			s.programs[i].wakeTime += s.now
		}
		s.attachConns(s.model.Clients[i].connection, local.conns)
		if len(local.inFlightConns) > 0 {
			s.programs[i].inFlight = nil
			for j, conn := range local.inFlightConns {
				s.addInFlight(i, local.program.inFlight[j], conn)
			}
		}
	}
	return s
}

func (s *State) attachConns(firstConnection int, detached []detachedConn) {
	for i, d := range detached {
		index := firstConnection*len(s.servers) + i
		if s.conns[index] = d.clientEnd; d.clientEnd.syncDeadline != 0 {
			s.conns[index].syncDeadline += s.now
		}
		if d.serverEnd != nil {
			node, id := s.locateSlot(index/len(s.servers), index%len(s.servers))
			s.servers[node].Attach(id, d.serverEnd)
		}
	}
}

// Keyspace has one node's keys. It must not be written.
func (g *GlobalState) Keyspace(node int) *keyspace.Keyspace { return g.state.servers[node].Keyspace() }

// Now is as for State.
func (g *GlobalState) Now() int64 { return g.state.Now() }

// HasSeparableKeys reports whether no part of a state but the keyspaces can hold or depend on their contents, as disks do.
func (m *Model) HasSeparableKeys() bool {
	settings := &m.Lab.Settings
	return settings.Replicas == 0 && settings.Budgets[lab.Restarts] == 0 && settings.Budgets[lab.Evictions] == 0
}

// TreeIndex is that of the client's state tree, which symmetric copies share.
func (l *LocalState) TreeIndex() int { return l.program.state.TreeIndex() }

// CountItems counts what the component's connections hold: queued commands, watches and subscriptions.
func (l *LocalState) CountItems() int64 { return countItems(l.conns) }

// CountItems is as for LocalState.
func (g *GlobalState) CountItems() int64 { return countItems(g.conns) }

func countItems(conns []detachedConn) (count int64) {
	for i := range conns {
		if serverEnd := conns[i].serverEnd; serverEnd != nil {
			count += int64(serverEnd.CountItems())
		}
	}
	return count
}
