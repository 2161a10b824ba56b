package server

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// Replication is a simulator's model of the links between one server and the others.
// Its methods are called in the middle of a command, so they may only read the server.
type Replication interface {
	// Propagate receives each unit of a primary that has an effect. id is NoConn for an expiry, an eviction or a woken command.
	Propagate(id ConnID, unit *Unit)
	// CountAcknowledged counts the replicas that have every unit of a connection. For NoConn it counts all of ListReplicas.
	CountAcknowledged(id ConnID) int
	// CountSynced counts those of them that have the units in an append-only file on disk.
	CountSynced(id ConnID) int
	// ListReplicas lists the replicas that a primary believes to be connected.
	ListReplicas() []ReplicaInfo
	// Primary describes a replica's link.
	Primary() PrimaryInfo
	// ReplicaOf is asked by the command REPLICAOF, and reports whether the address is a server's. If so, this one is then demoted.
	ReplicaOf(host string, port int) bool
	// OnPromote reports that REPLICAOF NO ONE has promoted the server.
	OnPromote()
}

// ReplicaInfo is a replica as its primary sees it.
type ReplicaInfo struct {
	Host      string
	Port      int
	Offset    int64 // the ReplicationOffset that it has acknowledged
	SilenceMs int64 // since its last acknowledgement, which is 0 on a working link
}

// PrimaryInfo is a primary as its replica sees it.
type PrimaryInfo struct {
	Host     string
	Port     int
	IsLinkUp bool
}

// SetReplication sets the model of the server's links. With none, it has no replicas.
func (s *Server) SetReplication(replication Replication) { s.replication = replication }

// ReplicationOffset is the sum of the sizes of the units that the server has propagated or applied.
func (s *Server) ReplicationOffset() int64 { return s.replicationOffset }

func (s *Server) listReplicas() []ReplicaInfo {
	if s.replication == nil || s.IsReplica() {
		return nil
	}
	return s.replication.ListReplicas()
}

func (s *Server) getPrimary() PrimaryInfo {
	if s.replication == nil {
		return PrimaryInfo{}
	}
	return s.replication.Primary()
}

// MaxReplicaSilence returns the greatest SilenceMs at which a replica counts for min-replicas-to-write, and whether that is in effect.
func (s *Server) MaxReplicaSilence() (milliseconds int64, isEnforced bool) {
	return s.config.maxReplicaLag*1000 + 999, s.config.requiresReplicas() // Redis compares whole seconds
}

func (s *Server) countGoodReplicas() (count int) {
	maxSilence, _ := s.MaxReplicaSilence()
	for _, replica := range s.listReplicas() {
		if s.dependencies |= ReplicaSilence; replica.SilenceMs <= maxSilence {
			count++
		}
	}
	return count
}

const (
	readOnlyError   = "READONLY You can't write against a read only replica."
	noReplicasError = "NOREPLICAS Not enough good replicas to write."
	masterDownError = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
)

// checkWritable returns the text of the error for a write that the server's role or its replicas forbid, or "".
func (s *Server) checkWritable() string {
	switch {
	case s.IsReplica() && s.config.isReplicaWritable:
		return s.raiseUnsupported("ERR txlab does not have writable replicas: set replica-read-only to yes").Str
	case s.IsReplica():
		return readOnlyError
	case s.config.requiresReplicas() && s.countGoodReplicas() < s.config.minReplicas:
		return noReplicasError
	}
	return ""
}

// refusesStaleReads reports whether the server is a replica that has lost its primary, and may not serve its data then.
func (s *Server) refusesStaleReads() bool {
	return s.IsReplica() && s.config.refusesStaleData && !s.getPrimary().IsLinkUp
}

func declareReplicationCommands() []commands.Spec {
	const flags = commands.Admin | commands.NoScript | commands.Stale | commands.NoAsyncLoading
	return []commands.Spec{
		{Name: "role", Arity: 1, Flags: commands.NoScript | commands.Loading | commands.Stale | commands.Fast, Run: adapt(handleRole),
			Summary: "Reports whether this is a primary or a replica, with its replication offset and links."},
		{Name: "replicaof", Arity: 3, Flags: flags, Run: adapt(handleReplicaOf),
			Syntax: "<host port | NO ONE>", Summary: "Makes this server a replica of another server of the lab, or promotes it."},
		{Name: "slaveof", Arity: 3, Flags: flags, Run: adapt(handleReplicaOf),
			Syntax: "<host port | NO ONE>", Summary: "Is the older name of REPLICAOF."},
	}
}

func handleRole(c *callContext) resp.Value {
	s := c.server
	if s.replication != nil {
		c.Observe(ReplicationOffsets)
	}
	if s.IsReplica() {
		primary, state, offset := s.getPrimary(), "connected", s.replicationOffset
		if !primary.IsLinkUp {
			state, offset = "connect", -1
		}
		return resp.Array(resp.Bulk("slave"), resp.Bulk(primary.Host), resp.Int(primary.Port), resp.Bulk(state), resp.Int(offset))
	}
	var replicas []resp.Value
	for _, replica := range s.listReplicas() {
		replicas = append(replicas, resp.Bulks([]string{replica.Host, strconv.Itoa(replica.Port), strconv.FormatInt(replica.Offset, 10)}))
	}
	return resp.Array(resp.Bulk("master"), resp.Int(s.replicationOffset), resp.Array(replicas...))
}

func handleReplicaOf(c *callContext) resp.Value {
	s, host := c.server, c.Args[1]
	if s.options.Cluster {
		return resp.Error("ERR REPLICAOF not allowed in cluster mode.")
	}
	if commands.IsKeyword(host, "NO") && commands.IsKeyword(c.Args[2], "ONE") {
		if s.IsReplica() {
			c.Observe(OtherConnections)
			if s.promote(); s.replication != nil {
				s.replication.OnPromote()
			}
		}
		return resp.OK
	}
	port := int(c.ParseIntOr(c.Args[2], 0, math.MaxUint16, resp.Error("ERR Invalid master port")))
	switch primary := s.getPrimary(); {
	case c.Failed():
		return c.Failure()
	case s.IsReplica() && commands.IsKeyword(host, primary.Host) && port == primary.Port:
		return resp.Status("OK Already connected to specified master")
	case s.replication == nil || !s.replication.ReplicaOf(host, port):
		return c.FailUnsupported("ERR txlab replicates only between the servers of a lab that sets replicas, and none is at %s:%d", commands.TruncateCString(host, 128), port)
	}
	c.Observe(OtherConnections)
	s.demote()
	return resp.OK
}

func (s *Server) buildReplicationInfo() []any {
	if s.replication != nil {
		s.dependencies |= ReplicationOffsets | ReplicaSilence
	}
	fields, replicas := []any{"role", "master"}, s.listReplicas()
	if s.IsReplica() {
		primary, status, idleSeconds := s.getPrimary(), "up", 0
		if !primary.IsLinkUp {
			status, idleSeconds = "down", -1
		}
		fields = []any{
			"role", "slave", "master_host", primary.Host, "master_port", primary.Port, "master_link_status", status,
			"master_last_io_seconds_ago", idleSeconds, "master_sync_in_progress", 0,
			"slave_read_repl_offset", s.replicationOffset, "slave_repl_offset", s.replicationOffset,
			"slave_priority", s.config.getValue("replica-priority"), "slave_read_only", commands.BoolToInt(!s.config.isReplicaWritable).Int,
		}
	}
	if fields = append(fields, "connected_slaves", len(replicas)); s.config.requiresReplicas() {
		fields = append(fields, "min_slaves_good_slaves", s.countGoodReplicas())
	}
	for i, replica := range replicas {
		fields = append(fields, fmt.Sprintf("slave%d", i),
			fmt.Sprintf("ip=%s,port=%d,state=online,offset=%d,lag=%d", replica.Host, replica.Port, replica.Offset, replica.SilenceMs/1000))
	}
	return append(fields, "master_failover_state", "no-failover", "master_repl_offset", s.replicationOffset)
}

// getPort is the port that the server reports as its own.
func (s *Server) getPort() int { return cmp.Or(s.options.Port, 6379) }
