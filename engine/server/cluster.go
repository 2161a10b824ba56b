package server

import (
	"cmp"
	"fmt"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// The identifiers of a cluster's only node and shard.
const (
	ClusterNodeID  = "74786c6162000000000000000000000000000001"
	ClusterShardID = "74786c6162000000000000000000000000000002"
)

const (
	noSlot = -1
	// mixedSlots stands for keys that are in more than one slot.
	mixedSlots     = -2
	crossSlotError = "CROSSSLOT Keys in request don't hash to the same slot"
)

var errClusterDisabled = resp.Error("ERR This instance has cluster support disabled")

// mergeSlot returns the slot that a command's keys share with the given one, or noSlot or mixedSlots.
func mergeSlot(slot int, command *Command, args []string) int {
	if command.Name == "sunsubscribe" { // Redis does not route it
		return slot
	}
	for _, key := range command.Keys.Extract(args) {
		if keySlot := commands.ComputeSlot(key); slot == noSlot {
			slot = keySlot
		} else if slot != keySlot {
			return mixedSlots
		}
	}
	return slot
}

// findSlot is mergeSlot for what a connection sends: for EXEC, that is its whole queue.
func (c *conn) findSlot(command *Command, args []string) int {
	if command.Name == "exec" && c.inMulti {
		return c.queueSlot
	}
	return mergeSlot(noSlot, command, args)
}

// checkSlot returns the error for a script's command that breaks the slot rules, or a null.
func (j *scriptJob) checkSlot(command *Command, args []string) resp.Value {
	slot, caller := mergeSlot(noSlot, command, args), j.call.conn
	switch {
	case slot == mixedSlots:
		return commands.Errorf("ERR Command '%s' in script attempted to access keys that don't hash to the same slot", command.Name)
	case slot == noSlot || j.allowsCrossSlotKeys:
	case caller.slot == noSlot: // it then holds for the rest of the transaction too
		caller.slot = slot
	case caller.slot != slot:
		return resp.Error("ERR Script attempted to access keys that do not hash to the same slot")
	}
	return resp.Null
}

func declareClusterCommands() []commands.Spec {
	const (
		anytime = commands.Loading | commands.Stale
		admin   = anytime | commands.Admin
	)
	replyOK := requireCluster(func(*callContext) resp.Value { return resp.OK })
	specs := []commands.Spec{
		{Name: "asking", Arity: 1, Flags: commands.Fast, Run: replyOK,
			Summary: "Does nothing, since no slot migrates."},
		{Name: "readonly", Arity: 1, Flags: anytime | commands.Fast, Run: replyOK,
			Summary: "Does nothing, since every connection may read."},
		{Name: "readwrite", Arity: 1, Flags: anytime | commands.Fast, Run: replyOK,
			Summary: "Undoes READONLY."},
		{Name: "cluster", Arity: -2, Summary: "Describes a cluster of one node."},
		{Name: "cluster|keyslot", Arity: 3, Flags: anytime, Run: requireCluster(func(c *callContext) resp.Value { return resp.Int(commands.ComputeSlot(c.Args[2])) }),
			Syntax: "key", Summary: "Returns the hash slot of a key."},
		{Name: "cluster|countkeysinslot", Arity: 3, Flags: commands.Stale, Run: requireCluster(handleCountKeysInSlot),
			Syntax: "slot", Summary: "Counts the keys in a slot."},
		{Name: "cluster|getkeysinslot", Arity: 4, Flags: commands.Stale, Run: requireCluster(handleGetKeysInSlot),
			Syntax: "slot count", Summary: "Lists keys in a slot."},
		{Name: "cluster|info", Arity: 2, Flags: anytime, Run: requireCluster(handleClusterInfo),
			Summary: "Reports the cluster's state, which is always ok."},
		{Name: "cluster|myid", Arity: 2, Flags: anytime, Run: requireCluster(func(*callContext) resp.Value { return resp.Bulk(ClusterNodeID) }),
			Summary: "Returns the node's ID."},
		{Name: "cluster|myshardid", Arity: 2, Flags: anytime, Run: requireCluster(func(*callContext) resp.Value { return resp.Bulk(ClusterShardID) }),
			Summary: "Returns the shard's ID."},
		{Name: "cluster|nodes", Arity: 2, Flags: anytime, Run: requireCluster(handleClusterNodes),
			Summary: "Describes the node in one line of text."},
		{Name: "cluster|slots", Arity: 2, Flags: anytime, Run: requireCluster(handleClusterSlots),
			Summary: "Maps all slots to the node's address."},
		{Name: "cluster|shards", Arity: 2, Flags: anytime, Run: requireCluster(handleClusterShards),
			Summary: "Describes the shard, with its slots and its node."},
		{Name: "cluster|links", Arity: 2, Flags: anytime, Run: requireCluster(func(*callContext) resp.Value { return resp.Array() }),
			Summary: "Lists the links to other nodes, of which there are none."},
		{Name: "cluster|replicas", Arity: 3, Flags: admin, Run: makeNodeHandler(resp.Array()),
			Syntax: "node-id", Summary: "Lists a node's replicas in the cluster, of which there are none."},
		{Name: "cluster|slaves", Arity: 3, Flags: admin, Run: makeNodeHandler(resp.Array()),
			Syntax: "node-id", Summary: "Is the older name of CLUSTER REPLICAS."},
		{Name: "cluster|count-failure-reports", Arity: 3, Flags: admin, Run: makeNodeHandler(resp.Int(0)),
			Syntax: "node-id", Summary: "Counts the reports that a node has failed, of which there are none."},
	}
	for name := range strings.FieldsSeq("addslots addslotsrange bumpepoch delslots delslotsrange failover flushslots forget meet migration " +
		"replicate reset saveconfig set-config-epoch setslot slot-stats syncslots") {
		specs = append(specs, commands.Spec{Name: "cluster|" + name, Arity: -2, Flags: commands.Unimplemented})
	}
	return specs
}

// requireCluster wraps a handler that fails on a standalone server.
func requireCluster(handle func(*callContext) resp.Value) func(*commands.Call) resp.Value {
	return adapt(func(c *callContext) resp.Value {
		if !c.Config.IsCluster {
			return errClusterDisabled
		}
		return handle(c)
	})
}

// makeNodeHandler makes a handler that gives a fixed reply for this node's ID.
func makeNodeHandler(reply resp.Value) func(*commands.Call) resp.Value {
	return requireCluster(func(c *callContext) resp.Value {
		if c.Args[2] != ClusterNodeID {
			return commands.Errorf("ERR Unknown node %s", commands.TruncateCString(c.Args[2], len(c.Args[2])))
		}
		return reply
	})
}

func (c *callContext) listKeysInSlot(slot int64) (keys []resp.Value) {
	for entry := range c.DB.EntriesFrom("") {
		if c.ChargeLookups(1); int64(commands.ComputeSlot(entry.Key)) == slot {
			keys = append(keys, resp.Bulk(entry.Key))
		}
	}
	return keys
}

func handleCountKeysInSlot(c *callContext) resp.Value {
	slot := c.ParseInt(c.Args[2])
	if c.Failed() || slot < 0 || slot >= commands.SlotCount {
		return c.Fail(resp.Error("ERR Invalid slot"))
	}
	return resp.Int(len(c.listKeysInSlot(slot)))
}

func handleGetKeysInSlot(c *callContext) resp.Value {
	slot, count := c.ParseInt(c.Args[2]), c.ParseInt(c.Args[3])
	if c.Failed() || slot < 0 || slot >= commands.SlotCount || count < 0 {
		return c.Fail(resp.Error("ERR Invalid slot or number of keys"))
	}
	keys := commands.ApplyOrder(&c.Call, c.listKeysInSlot(slot), true)
	return resp.Array(keys[:min(count, int64(len(keys)))]...)
}

func handleClusterInfo(*callContext) resp.Value {
	text := fmt.Sprintf("cluster_state:ok\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%[1]d\r\ncluster_slots_pfail:0\r\ncluster_slots_fail:0\r\n"+
		"cluster_known_nodes:1\r\ncluster_size:1\r\n", commands.SlotCount)
	for name := range strings.FieldsSeq(`cluster_current_epoch cluster_my_epoch cluster_stats_messages_sent cluster_stats_messages_received
		total_cluster_links_buffer_limit_exceeded cluster_slot_migration_active_tasks cluster_slot_migration_active_trim_running
		cluster_slot_migration_active_trim_current_job_keys cluster_slot_migration_active_trim_current_job_trimmed
		cluster_slot_migration_stats_active_trim_started cluster_slot_migration_stats_active_trim_completed
		cluster_slot_migration_stats_active_trim_cancelled`) {
		text += name + ":0\r\n"
	}
	return resp.Text(text)
}

// getAnnouncedAddress returns where cluster clients are told to connect. Unless it is configured, that is where this
// connection arrived, since a lone Redis node announces an empty host, which not every client accepts.
func (c *callContext) getAnnouncedAddress() (host string, port int64) {
	config, local := c.server.config, c.conn.metadata.localAddress
	localHost := strings.Trim(local[:max(strings.LastIndexByte(local, ':'), 0)], "[]")
	return cmp.Or(config.getValue("cluster-announce-ip"), localHost, "127.0.0.1"), cmp.Or(config.getInt("cluster-announce-port"), int64(c.server.getPort()))
}

func handleClusterNodes(c *callContext) resp.Value {
	const busPortOffset = 10_000
	host, port := c.getAnnouncedAddress()
	busPort := cmp.Or(c.server.config.getInt("cluster-announce-bus-port"), port+busPortOffset)
	return resp.Text(fmt.Sprintf("%s %s:%d@%d myself,master - 0 0 0 connected 0-%d\n", ClusterNodeID, host, port, busPort, commands.SlotCount-1))
}

func handleClusterSlots(c *callContext) resp.Value {
	host, port := c.getAnnouncedAddress()
	node := resp.Array(resp.Bulk(host), resp.Int(port), resp.Bulk(ClusterNodeID), resp.Map())
	return resp.Array(resp.Array(resp.Int(0), resp.Int(commands.SlotCount-1), node))
}

func handleClusterShards(c *callContext) resp.Value {
	host, port := c.getAnnouncedAddress()
	node := commands.Properties{}.AddField("id", resp.Bulk(ClusterNodeID)).AddField("port", resp.Int(port)).
		AddField("ip", resp.Bulk(host)).AddField("endpoint", resp.Bulk(host)).AddField("role", resp.Bulk("master")).
		AddField("replication-offset", resp.Int(0)).AddField("health", resp.Bulk("online"))
	return resp.Array(resp.Map(
		resp.Bulk("slots"), resp.Array(resp.Int(0), resp.Int(commands.SlotCount-1)),
		resp.Bulk("nodes"), resp.Array(node.ToReply()),
	))
}

// getMode is the server's mode, as HELLO and INFO name it.
func (s *Server) getMode() string {
	if s.options.Cluster {
		return "cluster"
	}
	return "standalone"
}
