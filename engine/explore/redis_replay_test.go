//go:build redis

package explore

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/explain"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/resp"
	"txlab/engine/sim"
	"txlab/engine/transcript"
)

// controlConnection is the name of the test's own connection to a node.
const controlConnection = "<replay>"

// deployment is a real Redis server for each node of a lab.
type deployment struct {
	t        *testing.T
	settings lab.Settings
	nodes    []*transcript.Redis
	// replicaSet has server 1 and its replicas, in a lab that has any.
	replicaSet *transcript.ReplicaSet
}

func startDeployment(t *testing.T, settings lab.Settings) *deployment {
	d := &deployment{t: t, settings: settings}
	if settings.Replicas > 0 {
		d.replicaSet = transcript.StartReplicaSet(t, settings.Replicas)
	}
	for node := range settings.NodeCount() {
		switch {
		case settings.Replicas > 0 && (node == 0 || node >= settings.Servers):
			d.nodes = append(d.nodes, d.replicaSet.Nodes[d.getSetIndex(node)])
		case settings.Cluster:
			redis, err := transcript.LaunchClusterNode()
			require.NoError(t, err)
			t.Cleanup(redis.Stop)
			d.nodes = append(d.nodes, redis)
		default:
			d.nodes = append(d.nodes, transcript.StartRedis(t))
		}
		d.setConfig(node, "maxmemory-policy", settings.EvictionPolicy)
	}
	return d
}

func (d *deployment) getSetIndex(node int) int { return max(0, node-d.settings.Servers+1) }

func (d *deployment) request(node int, args ...string) string {
	d.nodes[node].Send(controlConnection, args)
	return d.nodes[node].Read(controlConnection)
}

func (d *deployment) setConfig(node int, parameters ...string) {
	require.Equal(d.t, "+OK\r\n", d.request(node, append([]string{"CONFIG", "SET"}, parameters...)...))
}

// replayOnRedis requires real servers to give every reply of a run.
func replayOnRedis(t *testing.T, run *history.Run) {
	l := run.Model().Lab
	d := startDeployment(t, l.Settings)
	// Setup leaves no trace, so it is run once more as a client.
	setup := &lab.Lab{Settings: l.Settings, Blocks: l.BlocksOfKind(lab.Script)}
	setup.Settings.Budgets = lab.Budgets{}
	for _, block := range l.BlocksOfKind(lab.Setup) {
		block.Kind, block.Name = lab.Client, strings.Repeat("_", len(setup.Blocks)+1)
		setup.Blocks = append(setup.Blocks, block)
	}
	setupRun := newRun(t, setup)
	for !setupRun.State().HasEnded() {
		require.NoError(t, setupRun.Do(setupRun.State().AppendEnabledActions(nil)[0]))
	}
	d.replay(setupRun)
	d.replay(run)
}

func getConnectionName(run *history.Run, client int) string {
	if shared := run.Model().Clients[client].Block.Connection; shared != "" {
		return "shared " + shared
	}
	return run.Label(client)
}

func (d *deployment) replay(run *history.Run) {
	waitsOn := map[int]*transcript.Redis{}
	var now int64
	for i := range run.Len() {
		step, description := run.Step(i), explain.DescribeStep(run, i)
		time.Sleep(time.Duration(step.Time-now) * time.Millisecond)
		now = step.Time
		if step.Kind != sim.Send {
			d.applyTopologyAction(run, i)
		} else if redis := d.nodes[step.Server]; !step.ConnectionLost {
			waitsOn[step.Client] = redis
			redis.Send(getConnectionName(run, step.Client), step.Args)
			if step.Replied {
				require.Equal(d.t, string(resp.Append(nil, step.Reply, step.Protocol)), redis.Read(getConnectionName(run, step.Client)), description)
			} else {
				redis.Synchronize()
			}
		}
		for _, event := range step.Events {
			if slices.Contains([]sim.EventKind{sim.Served, sim.Message}, event.Kind) {
				require.Equal(d.t, string(resp.Append(nil, event.Value, event.Protocol)), waitsOn[event.Client].Read(getConnectionName(run, event.Client)), description)
			}
		}
		// A lost write may show in no reply.
		if d.replicaSet != nil || step.Kind == sim.Evict {
			d.compareNodes(run.StateAt(i+1), description)
		}
	}
}

func (d *deployment) applyTopologyAction(run *history.Run, index int) {
	step := run.Step(index)
	setIndex := d.getSetIndex(step.Server)
	switch step.Kind {
	case sim.Replicate:
		wasUnit, err := d.replicaSet.Replicate(setIndex)
		require.NoError(d.t, err)
		require.True(d.t, wasUnit)
	case sim.Failover:
		require.NoError(d.t, d.replicaSet.Promote(setIndex))
	case sim.Demote:
		d.disconnectClients(run, run.StateAt(index), step.Server)
		fallthrough
	case sim.Repoint:
		require.NoError(d.t, d.replicaSet.Follow(setIndex, d.getSetIndex(step.SourceServer)))
	case sim.CutReplica, sim.HealReplica:
		require.NoError(d.t, d.replicaSet.SetCut(setIndex, step.Kind == sim.CutReplica))
	case sim.Cut:
		d.nodes[step.Server].Close(getConnectionName(run, step.Client))
	case sim.Evict:
		d.evictKey(run.StateAt(index), step.Server, step.Changes[0].Key)
	}
}

// disconnectClients requires that each client of the node loses its connection with no further reply.
func (d *deployment) disconnectClients(run *history.Run, before *sim.State, node int) {
	require.NoError(d.t, d.replicaSet.DisconnectClients(d.getSetIndex(node)))
	for client := range before.ClientCount() {
		name := getConnectionName(run, client)
		if slices.ContainsFunc(before.DescribeClient(client).Connections, func(c sim.Connection) bool { return c.Server == node }) {
			require.Equal(d.t, transcript.Disconnected, d.nodes[node].Read(name))
		}
		d.nodes[node].Close(name)
	}
	d.nodes[node].Close(controlConnection)
}

// evictKey has Redis evict a key under a volatile policy. The other keys have no TTL meanwhile, which leaves it no choice.
func (d *deployment) evictKey(before *sim.State, node int, key string) {
	var restoreCommands [][]string
	for _, other := range before.Server(node).ListEvictable() {
		if other.Key != key {
			deadline := strings.Trim(d.request(node, "PEXPIRETIME", other.Key), ":\r\n")
			require.Equal(d.t, ":1\r\n", d.request(node, "PERSIST", other.Key))
			restoreCommands = append(restoreCommands, []string{"PEXPIREAT", other.Key, deadline})
		}
	}
	d.request(node, "CONFIG", "RESETSTAT")
	d.setConfig(node, "maxmemory", "1")
	d.setConfig(node, "maxmemory", "0")
	require.Contains(d.t, d.request(node, "INFO", "stats"), "evicted_keys:1\r\n")
	for _, args := range restoreCommands {
		d.request(node, args...)
	}
}

// compareNodes requires the same role, lag and data on every node.
func (d *deployment) compareNodes(state *sim.State, description string) {
	for node := range d.nodes {
		view, server := state.DescribeNode(node), state.Server(node)
		require.Equal(d.t, view.IsReplica, strings.Contains(d.request(node, "INFO", "replication"), "role:slave"), description)
		if view.IsReplica && !view.NeedsSync {
			unitCount, err := d.replicaSet.CountHeldUnits(d.getSetIndex(node))
			require.NoError(d.t, err)
			require.Len(d.t, view.PendingSteps, unitCount, description)
		}
		keys := server.Query([]string{"KEYS", "*"}).Items
		require.Equal(d.t, ":"+strconv.Itoa(len(keys))+"\r\n", d.request(node, "DBSIZE"), description)
		for _, key := range keys {
			args := map[string][]string{
				"string": {"GET", key.Str}, "hash": {"HGETALL", key.Str}, "list": {"LRANGE", key.Str, "0", "-1"},
			}[server.Query([]string{"TYPE", key.Str}).Str]
			require.NotNil(d.t, args, "no read command for the type of %s", key.Str)
			require.Equal(d.t, string(resp.Append(nil, server.Query(args), 2)), d.request(node, args...), description)
		}
	}
}
