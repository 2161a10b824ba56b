//go:build redis

package transcript

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"txlab/engine/resp"
)

// replicationOptions keep the stream free of heartbeats, let a link be silent for long, and send a snapshot with its length.
var replicationOptions = strings.Fields("--repl-ping-replica-period 100000 --repl-timeout 200000 --repl-diskless-sync no --repl-rdb-channel no")

// ReplicaSet is real Redis servers, each replica behind a proxy that holds back its replication stream. It implements Links.
// Node 0 starts as the primary of the others.
type ReplicaSet struct {
	Nodes []*Redis
	links []redisLink // by replica
}

type redisLink struct {
	primary int
	proxy   *replicationProxy // nil if the node has never been a replica
}

// StartReplicaSet is LaunchReplicaSet for a test. The servers stop when the test ends.
func StartReplicaSet(t testing.TB, replicaCount int, options ...string) *ReplicaSet {
	t.Helper()
	set, err := LaunchReplicaSet(replicaCount, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Stop)
	return set
}

// LaunchReplicaSet starts a primary and its replicas, all with the same options.
func LaunchReplicaSet(replicaCount int, options ...string) (*ReplicaSet, error) {
	set := &ReplicaSet{links: make([]redisLink, 1+replicaCount)}
	for i := range set.links {
		node, err := LaunchRedis(slices.Concat(replicationOptions, options)...)
		if err == nil {
			if set.Nodes = append(set.Nodes, node); i > 0 {
				err = set.Follow(i, 0)
			}
		}
		if err != nil {
			set.Stop()
			return nil, err
		}
	}
	return set, nil
}

// LaunchReplicatedRedis starts a primary with two replicas, as one Target.
func LaunchReplicatedRedis() (*Router, error) {
	set, err := LaunchReplicaSet(len(replicaInitials))
	if err != nil {
		return nil, err
	}
	router := &Router{links: set, sleep: time.Sleep, stop: set.Stop}
	for _, node := range set.Nodes {
		router.nodes = append(router.nodes, node)
	}
	return router, nil
}

// Stop ends the servers. It may be called twice.
func (set *ReplicaSet) Stop() {
	for i, node := range set.Nodes {
		set.closeLink(i)
		node.Stop()
	}
}

func (set *ReplicaSet) closeLink(node int) {
	if proxy := set.links[node].proxy; proxy != nil {
		proxy.close()
	}
}

// Promote makes a replica a primary, with what it has applied. Its old primary accepts writes until Follow.
func (set *ReplicaSet) Promote(node int) error {
	defer set.closeLink(node)
	return set.Nodes[node].waitForReply("+OK", "REPLICAOF", "NO", "ONE")
}

// DisconnectClients closes a node's connections, as Sentinel does when it changes the node's role.
func (set *ReplicaSet) DisconnectClients(node int) error {
	for _, kind := range []string{"normal", "pubsub"} {
		if err := set.Nodes[node].waitForReply(":", "CLIENT", "KILL", "TYPE", kind); err != nil {
			return err
		}
	}
	return nil
}

// Follow implements Links.
func (set *ReplicaSet) Follow(node, primary int) error {
	set.closeLink(node)
	proxy, err := startReplicationProxy(set.Nodes[primary].Address)
	if err != nil {
		return err
	}
	set.links[node] = redisLink{primary, proxy}
	host, port, _ := net.SplitHostPort(proxy.listener.Addr().String())
	if err := set.Nodes[node].waitForReply("+OK", "REPLICAOF", host, port); err != nil {
		return err
	}
	if err := set.Nodes[node].waitForReply("master_link_status:up", "INFO", "replication"); err != nil {
		return err
	}
	return set.releaseUnits(node, 0)
}

// Replicate implements Links.
func (set *ReplicaSet) Replicate(node int) (bool, error) {
	count, err := set.CountHeldUnits(node)
	if count == 0 || set.links[node].proxy.isCut {
		return false, err
	}
	return true, set.releaseUnits(node, 1)
}

// CatchUp applies every unit that is held back from a replica.
func (set *ReplicaSet) CatchUp(node int) error {
	count, err := set.CountHeldUnits(node)
	if count == 0 {
		return err
	}
	return set.releaseUnits(node, count)
}

// CountHeldUnits implements Links.
func (set *ReplicaSet) CountHeldUnits(node int) (int, error) {
	units, err := set.ListHeldUnits(node)
	return len(units), err
}

// ListHeldUnits returns the commands of each unit that is held back from a node. A primary has none.
func (set *ReplicaSet) ListHeldUnits(node int) (units [][]resp.Value, err error) {
	link := set.links[node]
	if link.proxy == nil {
		return nil, nil
	}
	if !strings.Contains(set.Nodes[node].request("INFO", "replication"), "master_link_status:up") {
		return nil, waitUntil("the primary has lost its replica", func() bool { return set.readAcknowledgedOffset(node) < 0 })
	}
	offset := set.Nodes[link.primary].readOffset("master_repl_offset:")
	err = waitUntil("the proxy has received the stream", func() bool {
		link.proxy.mu.Lock()
		defer link.proxy.mu.Unlock()
		units = link.proxy.listHeldUnits()
		return link.proxy.isClosed || link.proxy.receivedOffset >= offset
	})
	return units, err
}

// SetCut implements Links.
func (set *ReplicaSet) SetCut(node int, isCut bool) error {
	proxy := set.links[node].proxy
	proxy.mu.Lock()
	proxy.isCut = isCut
	if proxy.mu.Unlock(); isCut {
		return nil
	}
	return set.releaseUnits(node, 0)
}

// releaseUnits returns once the replica has applied unitCount more units, and its primary knows that.
func (set *ReplicaSet) releaseUnits(node, unitCount int) error {
	link := set.links[node]
	var offset int64
	if err := waitUntil("the snapshot has been sent", func() bool {
		link.proxy.mu.Lock()
		defer link.proxy.mu.Unlock()
		link.proxy.release(unitCount)
		offset = link.proxy.releasedOffset
		return link.proxy.isStreaming
	}); err != nil {
		return err
	}
	if err := waitUntil("the replica has applied the stream", func() bool { return set.Nodes[node].readOffset("slave_repl_offset:") >= offset }); err != nil {
		return err
	}
	return waitUntil("the primary has the acknowledgement", func() bool {
		return link.proxy.sendAcknowledgement(offset) == nil && set.readAcknowledgedOffset(node) >= offset
	})
}

// readAcknowledgedOffset returns a replica's offset as its primary knows it, or -1 if it is not connected.
func (set *ReplicaSet) readAcknowledgedOffset(node int) int64 {
	_, port, _ := net.SplitHostPort(set.Nodes[node].Address)
	return set.Nodes[set.links[node].primary].readOffset("port=" + port + ",state=online,offset=")
}

// readOffset returns the number after a prefix in INFO replication, or -1.
func (r *Redis) readOffset(prefix string) int64 {
	_, rest, _ := strings.Cut(r.request("INFO", "replication"), prefix)
	if offset, ok := resp.ParseInt(leadingDigits.FindString(rest)); ok {
		return offset
	}
	return -1
}

var leadingDigits = regexp.MustCompile(`^\d+`)

func waitUntil(description string, condition func() bool) error {
	for start := time.Now(); !condition(); time.Sleep(100 * time.Microsecond) {
		if time.Since(start) > replyTimeout {
			return fmt.Errorf("timed out waiting until %s", description)
		}
	}
	return nil
}
