package sim

import (
	"slices"

	"txlab/engine/meter"
	"txlab/engine/server"
)

// nodePort is the port of every node. Their host names tell them apart.
const nodePort = 6379

// link is the replication stream into one node. A state's links are replaced, never changed, so clones share them.
type link struct {
	// pending has the units that the upstream node has executed and this one has not, the oldest first.
	pending []pendingUnit
	// cutTime is when the link was cut, or 0.
	cutTime int64
	// upstream is the node that sends the stream, if isAttached.
	upstream   int
	isAttached bool
	// needsSync says that the stream has broken off, and starts again with all of the upstream node's data.
	needsSync bool
	// isReset says that the upstream node knows of the cut. Otherwise it hears only silence.
	isReset bool
	// isOutdated says that a failover has happened, and the node has not been told.
	isOutdated bool
}

type pendingUnit struct {
	*server.Unit
	// stepIndex is that of the step that made it, in a traced run.
	stepIndex int
}

// isConnectedTo reports whether a node takes the link for one of its replicas.
func (l *link) isConnectedTo(node int) bool {
	return l.isAttached && l.upstream == node && !l.needsSync && !l.isReset
}

// IsReplicated reports whether a node is server 1 or one of its replicas, in a lab that has any.
func (m *Model) IsReplicated(node int) bool {
	return m.Lab.Settings.Replicas > 0 && (node == 0 || node >= m.Lab.Settings.Servers)
}

func (s *State) initializeLinks() {
	if settings := &s.model.Lab.Settings; settings.Replicas > 0 {
		s.links = make([]link, len(s.servers))
		for node := settings.Servers; node < len(s.links); node++ {
			s.links[node].isAttached = true
		}
	}
}

// editLink is valid until the next call.
func (s *State) editLink(node int) *link {
	s.links = slices.Clone(s.links)
	return &s.links[node]
}

// replication is one node's view of its links.
type replication struct {
	state *State
	node  int
}

// Propagate implements server.Replication.
func (r replication) Propagate(id server.ConnID, unit *server.Unit) {
	s := r.state
	for node, l := range s.links {
		if l.isAttached && l.upstream == r.node && !l.needsSync {
			s.editLink(node).pending = append(slices.Clip(l.pending), pendingUnit{unit, s.stepCount - 1})
			s.model.WrittenBytes += unit.Size() + int64(16*len(l.pending))
			s.model.Meter.Cost += meter.CommandCost + int64(len(l.pending)/16)
		}
	}
	for connID, c := range s.listConns(r.node) {
		if connID == id {
			c.writeAge = 1
		} else if c.writeAge > 0 {
			c.writeAge++
		}
	}
	s.forgetReplicatedWrites(r.node)
}

// forgetReplicatedWrites clears the age of each write that all of a node's replicas have.
func (s *State) forgetReplicatedWrites(node int) {
	maxLag := 0
	for _, l := range s.links {
		if l.upstream == node {
			maxLag = max(maxLag, len(l.pending))
		}
	}
	for _, c := range s.listConns(node) {
		if int(c.writeAge) > maxLag {
			c.writeAge = 0
		}
	}
}

// listAcknowledging has the replicas that have applied a connection's last write.
func (r replication) listAcknowledging(id server.ConnID) (nodes []int) {
	writeAge := 0
	if c := r.state.findConn(id, r.node); c != nil {
		writeAge = int(c.writeAge)
	}
	for node, l := range r.state.links {
		if l.isConnectedTo(r.node) && (writeAge == 0 || writeAge > len(l.pending)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// CountAcknowledged implements server.Replication.
func (r replication) CountAcknowledged(id server.ConnID) int { return len(r.listAcknowledging(id)) }

// CountSynced implements server.Replication. A replica's fsync is part of its lag, and is done once it has been counted.
func (r replication) CountSynced(id server.ConnID) (count int) {
	for _, node := range r.listAcknowledging(id) {
		if r.state.servers[node].Persistence() == server.PersistNone {
			continue
		}
		if count++; r.state.disks != nil {
			r.state.flushDisk(node)
		}
	}
	return count
}

// ListReplicas implements server.Replication.
func (r replication) ListReplicas() (replicas []server.ReplicaInfo) {
	s := r.state
	for node, l := range s.links {
		if l.isConnectedTo(r.node) {
			replicas = append(replicas, server.ReplicaInfo{
				Host: s.model.Lab.Settings.NodeHost(node), Port: nodePort, Offset: s.servers[node].ReplicationOffset(), SilenceMs: s.measureSilence(&l),
			})
		}
	}
	return replicas
}

func (s *State) measureSilence(l *link) int64 {
	if l.cutTime == 0 {
		return 0
	}
	return s.now - l.cutTime
}

// Primary implements server.Replication.
func (r replication) Primary() server.PrimaryInfo {
	l := &r.state.links[r.node]
	return server.PrimaryInfo{Host: r.state.model.Lab.Settings.NodeHost(l.upstream), Port: nodePort, IsLinkUp: l.isConnectedTo(l.upstream)}
}

// ReplicaOf implements server.Replication.
func (r replication) ReplicaOf(host string, port int) bool {
	s := r.state
	for upstream := range s.links {
		if s.model.IsReplicated(upstream) && host == s.model.Lab.Settings.NodeHost(upstream) && port == nodePort {
			s.replaceLink(r.node, link{upstream: upstream, isAttached: true, needsSync: true})
			s.hasRoleChange = true
			return true
		}
	}
	return false
}

// OnPromote implements server.Replication. Across a silent cut, the old primary goes on counting the node as its replica.
func (r replication) OnPromote() {
	if l := r.state.links[r.node]; l.cutTime == 0 || !l.isConnectedTo(l.upstream) {
		r.state.replaceLink(r.node, link{})
	}
	r.state.editLink(r.node).isOutdated = false
}

func (s *State) replaceLink(node int, l link) {
	oldUpstream := s.links[node].upstream
	*s.editLink(node) = l
	s.forgetReplicatedWrites(oldUpstream)
}

// applyRoleChanges follows a REPLICAOF, which cannot change its server from inside the command.
func (s *State) applyRoleChanges() {
	s.hasRoleChange = false
	for node, l := range s.links {
		if l.needsSync && !s.servers[node].IsReplica() {
			s.servers[node].BecomeReplica()
		}
	}
}

func (s *State) replicate(a *Action) {
	l := s.editLink(a.Server)
	upstream := l.upstream
	if s.trace != nil {
		s.trace.SourceServer, s.trace.SourceStep = upstream, -1
	}
	if l.needsSync {
		s.resync(a.Server, upstream)
		return
	}
	next := l.pending[0]
	if l.pending = l.pending[1:]; s.trace != nil {
		s.trace.SourceStep = next.stepIndex
	}
	s.servers[a.Server].ApplyUnit(next.Unit)
	replication{s, a.Server}.Propagate(server.NoConn, next.Unit)
	s.forgetReplicatedWrites(upstream)
	s.servers[upstream].RecheckWaits()
}

// resync replaces a node's data with that of its new upstream node.
func (s *State) resync(node, upstream int) {
	s.replaceLink(node, link{upstream: upstream, isAttached: true, isOutdated: s.links[node].isOutdated})
	s.servers[node].ResyncFrom(s.servers[upstream])
	s.model.Meter.Cost += meter.StateCost
	if s.disks != nil {
		s.flushDisk(node)
	}
	s.breakStreamsFrom(node)
	s.servers[upstream].RecheckWaits()
}

// breakStreamsFrom makes a node's replicas start again, since its history is no longer theirs.
func (s *State) breakStreamsFrom(upstream int) {
	for node, l := range s.links {
		if l.isAttached && l.upstream == upstream {
			s.breakStream(node)
		}
	}
}

func (s *State) breakStream(node int) {
	if l := s.links[node]; s.servers[node].IsReplica() {
		l.pending, l.needsSync = nil, true
		s.replaceLink(node, l)
	} else {
		s.replaceLink(node, link{isOutdated: l.isOutdated})
	}
}

// recordMissedWrites notes, in a traced step, which earlier steps' writes have yet to reach a node.
func (s *State) recordMissedWrites(node int) {
	if s.trace != nil && s.links != nil && s.servers[node].IsReplica() {
		pending := s.links[node].pending
		for _, unit := range pending[:min(len(pending), MaxStepDetails)] {
			s.trace.MissedSteps = append(s.trace.MissedSteps, unit.stepIndex)
		}
	}
}

// CountPendingUnits is the lag of all the replicas together.
func (g *GlobalState) CountPendingUnits() (count int) {
	for _, l := range g.state.links {
		count += len(l.pending)
	}
	return count
}

// appendLinkFingerprints has no offsets, so that equal lag gives equal states however much has been replicated.
func (s *State) appendLinkFingerprints(b []byte, tracked server.Dependency, withUnits bool) []byte {
	for _, l := range s.links {
		b = appendInts(b, int64(s.primary), int64(l.upstream), packFlags(l.isAttached, l.needsSync, l.isReset, l.isOutdated, l.cutTime != 0, len(l.pending) > 0))
		if limit, isEnforced := s.servers[l.upstream].MaxReplicaSilence(); isEnforced && tracked&server.ReplicaSilence != 0 {
			b = appendInts(b, min(s.measureSilence(&l), limit+1000))
		}
		if tracked&(server.ReplicationOffsets|server.Statistics) != 0 {
			b = appendInts(b, s.measureSilence(&l))
		}
		if withUnits {
			b = appendInts(b, int64(len(l.pending)))
			for _, unit := range l.pending {
				b = unit.AppendFingerprint(b, s.now, tracked)
			}
		}
	}
	return b
}
