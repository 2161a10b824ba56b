package sim

import (
	"cmp"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/lab"
	"txlab/engine/server"
)

// State is the clients, the servers and the clock at one moment.
type State struct {
	model   *Model
	now     int64
	budgets Budgets
	servers []*server.Server
	// disks is nil once no restart can follow. It is replaced, never changed, so clones share it.
	disks []disk
	// links is nil in a lab without replicas. primary is the node that a new connection to server 1 reaches.
	links   []link
	primary int
	// hasRoleChange is set during a REPLICAOF.
	hasRoleChange bool
	programs      []program
	// conns has one entry for each of the model's connections on each server.
	conns           []clientConn
	consoles        []console
	order           elementOrder
	reachedMidnight bool
	refusal         string

	// trace, if any, records what the current action does, and stepCount is then its number of steps from the start.
	trace     *Step
	stepCount int
	chooser   chooser
	// footprint and accessLog, if any, record what the actions touch.
	footprint *Footprint
	accessLog *keyspace.AccessLog
	// view and recorders are scratch space.
	view      SchedulerView
	recorders []stepRecorder
}

// Clone copies the state cheaply. No console's script may be running.
func (s *State) Clone() *State {
	clone := &State{
		model: s.model, now: s.now, budgets: s.budgets, disks: s.disks, order: s.order, reachedMidnight: s.reachedMidnight, refusal: s.refusal,
		links: s.links, primary: s.primary,
		servers:  make([]*server.Server, len(s.servers)),
		programs: slices.Clone(s.programs),
		conns:    slices.Clone(s.conns),
		consoles: slices.Clone(s.consoles),
	}
	for i, srv := range s.servers {
		clone.servers[i] = srv.Clone()
	}
	clone.bindServers()
	return clone
}

// bindServers routes the servers' choices and writes to this state.
func (s *State) bindServers() {
	s.chooser.state = s
	for i, srv := range s.servers {
		srv.SetChooser(&s.chooser)
		srv.SetStorage(storage{s, i})
		if s.model.IsReplicated(i) {
			srv.SetReplication(replication{s, i})
		}
	}
}

// Model is the lab that the state belongs to.
func (s *State) Model() *Model { return s.model }

// Now is the clock, in milliseconds since Epoch.
func (s *State) Now() int64 { return s.now - Epoch }

// Budgets is what is left of the fault budgets.
func (s *State) Budgets() Budgets { return s.budgets }

// Server is for inspection, not for sending commands to.
func (s *State) Server(index int) *server.Server { return s.servers[index] }

// Refusal is the first error that a program got from txlab where Redis would have run its command, or "".
// From then on the state says nothing about Redis.
func (s *State) Refusal() string { return s.refusal }

// HasEnded reports whether the clients have ended, and the replicas have caught up with their primary.
func (s *State) HasEnded() bool {
	return s.HaveClientsEnded() && (s.links == nil || isSettled(s.listNodeConditions()))
}

// HaveClientsEnded reports whether every program has returned, crashed or raised, and no request is in flight.
func (s *State) HaveClientsEnded() bool {
	for i := range s.programs {
		if p := &s.programs[i]; !p.status.HasEnded() || len(p.inFlight) > 0 {
			return false
		}
	}
	return true
}

// CanProgress is a cheap test that some fault-free action is enabled. It may miss one.
func (s *State) CanProgress() bool {
	for i := range s.programs {
		if p := &s.programs[i]; p.status == Stalled || p.status == Ready && !s.conn(i, p.state.Endpoint).awaitsReply {
			return true
		}
	}
	view := s.SchedulerView()
	return view.NextDeadline() != 0 && !s.HaveClientsEnded() || slices.ContainsFunc(view.nodes, func(met nodeCondition) bool { return met&isLagging != 0 })
}

// SchedulerView is valid until the next call on the state.
func (s *State) SchedulerView() *SchedulerView {
	v, settings := &s.view, &s.model.Lab.Settings
	v.Budgets, v.ReachedMidnight, v.StartAllowance = s.budgets, s.reachedMidnight, lab.Unlimited
	v.ExpiryDelay, v.TimeoutDelay, v.MidnightDelay, v.AwaitedSyncs = 0, 0, 0, 0
	v.nodes = s.listNodeConditions()
	if settings.StartWindow != lab.Unlimited {
		v.StartAllowance = max(0, settings.StartWindow-s.Now())
	}
	if s.model.readsClock() {
		v.MidnightDelay = s.getMidnightDelay()
	}
	v.Clients = slices.Grow(v.Clients[:0], len(s.programs))[:len(s.programs)]
	for i := range s.programs {
		p, c := &s.programs[i], &v.Clients[i]
		c.Status, c.Idle, c.Unstarted, c.CanRedraw, c.InFlight = p.status, p.idle, p.unstarted, p.canRedraw, len(p.inFlight) > 0
		c.Queued, c.StalledOverMidnight = p.status == Ready && s.conn(i, p.state.Endpoint).awaitsReply, p.stalledOverMidnight
		c.TimerDelay = p.getTimerDelay()
		c.HasCutLink, c.CutOff = p.cutLinks != 0, s.isCutOff(i)
		if c.WakeDelay, c.StallAllowance = 0, settings.MaxStall-p.stallDuration; p.wakeTime != 0 {
			c.WakeDelay = p.wakeTime - s.now
		}
	}
	for i, srv := range s.servers {
		if deadline, ok := srv.NextExpiry(); ok {
			v.ExpiryDelay = MinDelay(v.ExpiryDelay, max(deadline-s.now, 1))
		}
		if deadline, ok := srv.NextTimeout(); ok {
			v.TimeoutDelay = MinDelay(v.TimeoutDelay, max(deadline-s.now, 1))
		}
		if s.model.Dependencies&server.Sync != 0 {
			s.addSyncDeadlines(v, i)
		}
	}
	return v
}

// Apply does an action, which must be allowed.
func (s *State) Apply(a *Action) {
	row, m := &actionTable[a.Kind], s.model
	if row.budget != nil {
		s.budgets[*row.budget]--
	}
	if a.Kind != Choose {
		s.CommitDraws()
	}
	s.chooser.begin(a)
	row.apply(s, a)
	s.dispatchDeliveries(false)
	s.chooser.action = nil
	for i := range s.servers {
		s.collectFromServer(i, row.validate == nil)
	}
	s.updateDisks()
	m.Dependencies |= m.Meter.Dependencies
}

// collectFromServer takes over what a server has noted. What a console is refused changes no verdict.
func (s *State) collectFromServer(serverIndex int, keepsRefusal bool) {
	srv, m := s.servers[serverIndex], s.model
	dependencies := srv.DrainDependencies()
	m.Meter.Dependencies |= dependencies
	var refusal string
	if dependencies&server.Unsupported != 0 {
		refusal = srv.DrainRefusal()
	}
	if keepsRefusal {
		s.refusal, m.Refusal = cmp.Or(s.refusal, refusal), cmp.Or(m.Refusal, refusal)
	}
}

// DrainDependencies reports what has been depended on since the last call, besides the data, and charges for scripts.
func (s *State) DrainDependencies() server.Dependency {
	m := s.model
	for i, srv := range s.servers {
		s.collectFromServer(i, false)
		m.WrittenBytes += srv.DrainScriptAllocations()
	}
	drained := m.Meter.Dependencies
	m.Meter.Cost += s.DrainScriptCost()
	m.Meter.Dependencies = 0
	m.Dependencies |= drained
	return drained
}
