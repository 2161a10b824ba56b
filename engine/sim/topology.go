package sim

import (
	"cmp"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/server"
)

// maxEvictableKeys bounds the keys among which a search tries every eviction.
const maxEvictableKeys = 2000

// nodeCondition is a set of facts about a server or a replica. An action on a node may require one.
type nodeCondition uint8

const (
	isLagging nodeCondition = 1 << iota
	isReplica
	isDeposed
	isMisdirected
	isLinked
	isCut
	hasEvictableKey
	// isUnsynced keeps the race from ending, as do the first and those that await news of a failover.
	isUnsynced
)

var nodeConditionReasons = map[nodeCondition]string{
	isLagging: "sim.nothingToReplicate", isReplica: "sim.notReplica", isDeposed: "sim.notDeposed", isMisdirected: "sim.notMisdirected",
	isLinked: "sim.noLinkToCut", isCut: "sim.linkNotCut", hasEvictableKey: "sim.nothingToEvict",
}

// listNodeConditions is nil in a lab with no action that needs any.
func (s *State) listNodeConditions() []nodeCondition {
	if s.links == nil && s.budgets[lab.Evictions] == 0 {
		return nil
	}
	conditions := make([]nodeCondition, len(s.servers))
	for node, srv := range s.servers {
		if s.budgets[lab.Evictions] > 0 && !srv.IsReplica() && srv.CountEvictable() > 0 {
			conditions[node] = hasEvictableKey
		}
		if s.links != nil {
			conditions[node] |= s.listLinkConditions(node)
		}
	}
	return conditions
}

func (s *State) listLinkConditions(node int) (met nodeCondition) {
	l := &s.links[node]
	add := func(condition nodeCondition, isMet bool) {
		if isMet {
			met |= condition
		}
	}
	add(isCut, l.cutTime != 0)
	if !s.servers[node].IsReplica() {
		add(isDeposed|isUnsynced, l.isOutdated)
		return met
	}
	isBehind := l.needsSync || len(l.pending) > 0
	add(isReplica, true)
	add(isLinked, l.cutTime == 0)
	add(isMisdirected|isUnsynced, l.isOutdated)
	add(isUnsynced, isBehind)
	add(isLagging, isBehind && l.cutTime == 0 && !s.links[l.upstream].needsSync)
	return met
}

func isSettled(conditions []nodeCondition) bool {
	for _, met := range conditions {
		if met&isUnsynced != 0 {
			return false
		}
	}
	return true
}

// failOver promotes a replica, as Sentinel would. The other nodes are told later, each by an action of its own.
func (s *State) failOver(a *Action) {
	s.recordMissedWrites(a.Server)
	s.servers[a.Server].Promote()
	replication{s, a.Server}.OnPromote()
	s.primary = a.Server
	for node := range s.links {
		if s.model.IsReplicated(node) && node != a.Server {
			s.editLink(node).isOutdated = true
		}
	}
}

// demote makes an old primary a replica of the new one, and closes its connections.
func (s *State) demote(a *Action) {
	for id := range s.listConns(a.Server) {
		s.servers[a.Server].Close(id)
	}
	for i := range s.programs {
		for _, request := range s.programs[i].inFlight {
			if request.node == a.Server {
				s.servers[a.Server].Close(request.conn)
			}
		}
	}
	s.servers[a.Server].BecomeReplica()
	s.repoint(a)
	s.dropConns(a.Server)
}

func (s *State) repoint(a *Action) {
	if s.trace != nil {
		s.trace.SourceServer = s.primary
	}
	s.editLink(a.Server).isOutdated = false
	s.resync(a.Server, s.primary)
}

func (s *State) cutReplica(a *Action) {
	l := s.editLink(a.Server)
	l.cutTime = s.now
	// Only min-replicas-to-write makes much of whether the primary notices.
	if _, isEnforced := s.servers[l.upstream].MaxReplicaSilence(); isEnforced {
		l.isReset = s.chooser.choose(ResetChoice, -1, 2) == 1
	}
}

func (s *State) healReplica(a *Action) {
	l := s.editLink(a.Server)
	upstream := l.upstream
	if l.cutTime, l.isReset = 0, false; !s.servers[a.Server].IsReplica() {
		s.breakStream(a.Server)
	}
	s.servers[upstream].RecheckWaits()
}

// cut severs the link that a program's pending operation uses. A link that is cut earlier shows nothing until then.
func (s *State) cut(a *Action) {
	p := &s.programs[a.Client]
	endpoint := p.state.Endpoint
	node, _ := s.locate(a.Client, endpoint)
	if p.cutLinks |= 1 << node; s.trace != nil {
		s.trace.Server = node
	}
	if p.status == Ready {
		s.conn(a.Client, endpoint).lost = true
	}
	var severed []client.Endpoint
	for other := range s.listEndpoints(a.Client) {
		if otherNode, _ := s.locate(a.Client, other); otherNode == node && s.conn(a.Client, other).open {
			severed = append(severed, other)
		}
	}
	for _, other := range severed {
		_, id := s.locate(a.Client, other)
		s.servers[node].Close(id)
		s.dropFromServer(s.getConnection(a.Client, other), other.Server)
	}
}

// heal restores the link of a program's next command if that is cut, and otherwise the first that is.
func (s *State) heal(a *Action) {
	p := &s.programs[a.Client]
	node, _ := s.locate(a.Client, p.state.Endpoint)
	for i := 0; p.cutLinks>>node&1 == 0; i++ {
		node = i
	}
	if p.cutLinks &^= 1 << node; s.trace != nil {
		s.trace.Server = node
	}
}

// isCutOff reports whether a program's pending operation needs a link that is cut.
func (s *State) isCutOff(index int) bool {
	p := &s.programs[index]
	if p.cutLinks == 0 {
		return false
	}
	node, _ := s.locate(index, p.state.Endpoint)
	return p.cutLinks>>node&1 != 0
}

func (s *State) evict(a *Action) {
	keys := s.servers[a.Server].ListEvictable()
	s.model.Meter.Cost += int64(len(keys)) + meter.CommandCost
	if len(keys) > maxEvictableKeys && s.chooser.enumeration != nil {
		keys = keys[:1]
		s.model.Refusal = cmp.Or(s.model.Refusal, message.Format("sim.tooManyEvictableKeys", "count", maxEvictableKeys))
	}
	s.servers[a.Server].Evict(keys[max(0, s.chooser.choose(EvictionChoice, -1, int64(len(keys))))])
}

// checkEvictionBudget refuses a server that would evict in a lab that allows no eviction. txlab only estimates Redis's memory,
// so never reaching maxmemory would prove nothing.
func (m *Model) checkEvictionBudget(srv *server.Server) (refusal string) {
	if srv.HasEvictingMaxMemory() && len(m.Clients) > 0 && m.Lab.Settings.Budgets[lab.Evictions] == 0 {
		return message.Format("sim.evictionsNeeded")
	}
	return ""
}

// NodeView is a server or a replica, for a picture of the topology.
type NodeView struct {
	// IsPrimary marks the node that a new connection of r reaches.
	IsPrimary, IsReplica bool
	// IsOutdated says that it has not been told of a failover.
	IsOutdated bool
	// The rest is for a replica. PendingSteps has the index of the step behind each unit that it lacks, the oldest first.
	Upstream         int
	IsCut, NeedsSync bool
	PendingSteps     []int
}

// DescribeNode describes a server or a replica.
func (s *State) DescribeNode(node int) NodeView {
	view := NodeView{IsPrimary: node == s.primary, IsReplica: s.servers[node].IsReplica()}
	if s.links == nil {
		return view
	}
	l := &s.links[node]
	if view.IsOutdated = l.isOutdated; view.IsReplica {
		view.Upstream, view.IsCut, view.NeedsSync = l.upstream, l.cutTime != 0, l.needsSync
		for _, unit := range l.pending {
			view.PendingSteps = append(view.PendingSteps, unit.stepIndex)
		}
	}
	return view
}
