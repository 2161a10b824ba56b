package transcript

import (
	"maps"
	"time"

	"txlab/engine/server"
)

// EngineReplicaSet is a primary and its replicas in this process. It implements Links.
type EngineReplicaSet struct {
	Nodes []*Engine
	links []*engineLink // by replica; nil for a primary
	// writeOffsets has, for each node, the replication offset after each connection's last write.
	writeOffsets []map[server.ConnID]int64
}

type engineLink struct {
	primary int
	held    []*server.Unit
	cutTime int64 // 0 while it works
}

// NewEngineReplicaSet makes the first engine the primary of the others.
func NewEngineReplicaSet(nodes ...*Engine) *EngineReplicaSet {
	set := &EngineReplicaSet{Nodes: nodes, links: make([]*engineLink, len(nodes))}
	for i, node := range nodes {
		set.writeOffsets = append(set.writeOffsets, map[server.ConnID]int64{})
		if node.Server.SetReplication(engineReplication{set, i}); i > 0 {
			_ = set.Follow(i, 0)
		}
	}
	return set
}

// NewReplicatedEngine makes an empty primary with two replicas.
func NewReplicatedEngine() *Router {
	set := NewEngineReplicaSet(NewEngine(), NewEngine(), NewEngine())
	router := &Router{links: set, stop: set.Nodes[0].Stop}
	for _, node := range set.Nodes {
		router.nodes = append(router.nodes, node)
	}
	router.sleep = func(d time.Duration) {
		var now int64 // a node's own clock also moves while one of its clients waits
		for _, node := range set.Nodes {
			now = max(now, node.Server.Now())
		}
		for _, node := range set.Nodes {
			node.Sleep(d + time.Duration(now-node.Server.Now())*time.Millisecond)
		}
	}
	return router
}

// SaveLinks returns a function that undoes what has been propagated since, after a node's server was replaced by an earlier clone.
func (set *EngineReplicaSet) SaveLinks() (restore func()) {
	saved := *set
	saved.links, saved.writeOffsets = nil, nil
	for i, link := range set.links {
		if link != nil {
			link = new(*link)
		}
		saved.links, saved.writeOffsets = append(saved.links, link), append(saved.writeOffsets, maps.Clone(set.writeOffsets[i]))
	}
	return func() {
		*set = saved
		for i, node := range set.Nodes {
			node.Server.SetReplication(engineReplication{set, i})
		}
	}
}

// Replicate implements Links.
func (set *EngineReplicaSet) Replicate(node int) (bool, error) {
	link := set.links[node]
	if link == nil || len(link.held) == 0 || link.cutTime != 0 {
		return false, nil
	}
	set.Nodes[node].Server.ApplyUnit(link.held[0])
	link.held = link.held[1:]
	set.acknowledge(node)
	return true, nil
}

func (set *EngineReplicaSet) acknowledge(node int) {
	primary := set.Nodes[set.links[node].primary]
	primary.Server.RecheckWaits()
	primary.Synchronize()
	set.Nodes[node].Synchronize()
}

// CountHeldUnits implements Links.
func (set *EngineReplicaSet) CountHeldUnits(node int) (int, error) {
	if set.links[node] == nil {
		return 0, nil
	}
	return len(set.links[node].held), nil
}

// SetCut implements Links.
func (set *EngineReplicaSet) SetCut(node int, isCut bool) error {
	if set.links[node].cutTime = 0; isCut {
		set.links[node].cutTime = set.Nodes[set.links[node].primary].Server.Now()
	}
	return nil
}

// Follow implements Links.
func (set *EngineReplicaSet) Follow(node, primary int) error {
	set.links[node] = &engineLink{primary: primary}
	set.Nodes[node].Server.BecomeReplica()
	set.Nodes[node].Server.ResyncFrom(set.Nodes[primary].Server)
	set.acknowledge(node)
	return nil
}

// engineReplication is one node's server.Replication.
type engineReplication struct {
	set  *EngineReplicaSet
	node int
}

func (r engineReplication) Propagate(id server.ConnID, unit *server.Unit) {
	if id != server.NoConn {
		r.set.writeOffsets[r.node][id] = r.set.Nodes[r.node].Server.ReplicationOffset()
	}
	for _, link := range r.set.links {
		if link != nil && link.primary == r.node {
			link.held = append(link.held, unit)
		}
	}
}

func (r engineReplication) CountAcknowledged(id server.ConnID) (count int) {
	for _, replica := range r.ListReplicas() {
		if replica.Offset >= r.set.writeOffsets[r.node][id] {
			count++
		}
	}
	return count
}

// CountSynced counts no replica once the connection has written, since none has an append-only file.
func (r engineReplication) CountSynced(id server.ConnID) int {
	if r.set.writeOffsets[r.node][id] > 0 {
		return 0
	}
	return len(r.ListReplicas())
}

func (r engineReplication) ListReplicas() (replicas []server.ReplicaInfo) {
	for i, link := range r.set.links {
		if link != nil && link.primary == r.node {
			replica := server.ReplicaInfo{Host: "127.0.0.1", Port: 6379 + i, Offset: r.set.Nodes[i].Server.ReplicationOffset()}
			if link.cutTime != 0 {
				replica.SilenceMs = r.set.Nodes[r.node].Server.Now() - link.cutTime
			}
			replicas = append(replicas, replica)
		}
	}
	return replicas
}

func (r engineReplication) Primary() server.PrimaryInfo {
	return server.PrimaryInfo{Host: "127.0.0.1", Port: 6379, IsLinkUp: true}
}

// ReplicaOf knows no address, since real ports differ on each run. Follow takes its place.
func (engineReplication) ReplicaOf(string, int) bool { return false }

func (r engineReplication) OnPromote() { r.set.links[r.node] = nil }
