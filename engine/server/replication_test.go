package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/keyspace"
	"txlab/engine/server"
)

// unitLog is a Replication with one replica that applies nothing by itself.
type unitLog struct {
	units             []*server.Unit
	writers           []server.ConnID
	acknowledgedCount int
	silenceMs         int64
}

func (l *unitLog) Propagate(id server.ConnID, unit *server.Unit) {
	l.units, l.writers = append(l.units, unit), append(l.writers, id)
}
func (l *unitLog) CountAcknowledged(server.ConnID) int { return l.acknowledgedCount }
func (l *unitLog) CountSynced(server.ConnID) int       { return 0 }
func (l *unitLog) ListReplicas() []server.ReplicaInfo {
	return []server.ReplicaInfo{{SilenceMs: l.silenceMs}}
}
func (l *unitLog) Primary() server.PrimaryInfo { return server.PrimaryInfo{IsLinkUp: true} }
func (l *unitLog) ReplicaOf(string, int) bool  { return false }
func (l *unitLog) OnPromote()                  {}

func newPrimary(t *testing.T) (testServer, *unitLog) {
	primary, log := newTestServer(t), new(unitLog)
	primary.SetReplication(log)
	return primary, log
}

func newReplica(t *testing.T) testServer {
	replica := newTestServer(t)
	replica.BecomeReplica()
	return replica
}

func TestUnitsNameTheirWriterAndChanges(t *testing.T) {
	primary, log := newPrimary(t)
	primary.mustRun(2, "BLPOP q 0")
	primary.mustRun(1, "GET a", "DEL a", "RPUSH q x", "MULTI", "SET a 1 PX 5", "SET b 1 PX 5", "EXEC", "PUBLISH c m", `SCRIPT LOAD "return 1"`)
	primary.Advance(startTime + 5)
	assert.Equal(t, []server.ConnID{1, server.NoConn, 1, 1, server.NoConn, server.NoConn}, log.writers)
	assert.Equal(t, []string{"c"}, log.units[3].Channels())
	assert.Equal(t, []keyspace.Change{{Key: "b", Event: "expired", Class: keyspace.ClassExpired}}, log.units[5].Changes())
}

func TestUnitIsUnchangedByLaterWritesOnEitherServer(t *testing.T) {
	primary, log := newPrimary(t)
	primary.mustRun(1, "MULTI", "SET s 1", "RPUSH l a", "EXEC", "SET s 2", "RPUSH l b")
	for range 2 {
		replica := newReplica(t)
		replica.ApplyUnit(log.units[0])
		replica.Promote()
		assert.Equal(t, "(integer) 2", replica.runLine(1, "INCR s"))
		assert.Equal(t, "(integer) 2", replica.runLine(1, "RPUSH l c"))
	}
}

func TestUnitFingerprintIsRelativeAndStopsChangingAtTheDeadline(t *testing.T) {
	primary, log := newPrimary(t)
	primary.mustRun(1, "SET a 1 PX 100")
	primary.Advance(startTime + 100)
	primary.mustRun(1, "SET a 1 PX 100")
	fingerprint := func(index int, elapsed int64) []byte {
		return log.units[index].AppendFingerprint(nil, startTime+elapsed, 0)
	}
	assert.Equal(t, fingerprint(0, 10), fingerprint(2, 110))
	assert.NotEqual(t, fingerprint(0, 10), fingerprint(0, 11))
	assert.Equal(t, fingerprint(0, 100), fingerprint(0, 5000))
}

func TestWaitCountsAcknowledgementsAtItsTimeout(t *testing.T) {
	primary, log := newPrimary(t)
	primary.mustRun(1, "SET a 1", "WAIT 1 0")
	primary.mustRun(2, "SET a 2", "WAIT 2 10")
	assert.Equal(t, server.Acknowledgements, primary.DrainDependencies())
	assert.True(t, primary.IsWaitingForReplicas(1))
	log.acknowledgedCount = 1
	primary.RecheckWaits()
	primary.Advance(startTime + 10)
	assert.Equal(t, []string{"1 (integer) 1", "2 (integer) 1"}, primary.drainDeliveryLines())
}

func TestWaitWithoutReplicasIsUnsupportedOnlyOnRequest(t *testing.T) {
	for _, isRequired := range []bool{false, true} {
		w := newTestServerWithOptions(t, server.Options{RequiresReplicas: isRequired})
		w.mustRun(1, "WAIT 0 0")
		assert.Zero(t, w.DrainDependencies())
		assert.Equal(t, "pending", w.runLine(1, "WAIT 1 10"))
		assert.Equal(t, isRequired, w.DrainDependencies() == server.Unsupported)
	}
}

func TestSilentReplicaStopsWritesAfterMaxLag(t *testing.T) {
	primary, log := newPrimary(t)
	log.silenceMs = 2999
	primary.mustRun(1, "CONFIG SET min-replicas-to-write 1 min-replicas-max-lag 2", "SET a 1")
	log.silenceMs++
	assert.Contains(t, primary.runLine(1, "SET a 2"), "NOREPLICAS")
}

func TestRoleIsFingerprintedAndSurvivesARestart(t *testing.T) {
	replica := newReplica(t)
	assert.NotEqual(t, newTestServer(t).AppendFingerprint(nil, 0), replica.AppendFingerprint(nil, 0))
	assert.True(t, replica.Restart(startTime).IsReplica())
}

func TestEvictDirtiesWatchesNotifiesAndReplicates(t *testing.T) {
	w, log := newTestServerWithOptions(t, server.Options{EvictionPolicy: "volatile-lru"}), new(unitLog)
	w.mustRun(1, "CONFIG SET notify-keyspace-events Ee", "SET a 1", "SET b 1 PX 100", "WATCH b", "MULTI")
	w.mustRun(2, "SUBSCRIBE __keyevent@0__:evicted")
	w.SetReplication(log)
	assert.Equal(t, []server.KeyRef{{Key: "b"}}, w.ListEvictable())
	w.Evict(w.ListEvictable()[0])
	assert.Equal(t, "(nil)", w.runLine(1, "EXEC"))
	assert.Len(t, w.drainDeliveryLines(), 1)
	assert.Equal(t, []server.ConnID{server.NoConn}, log.writers)
	assert.Zero(t, w.CountEvictable())
	w.SaveConfig()
	assert.Equal(t, "volatile-lru", w.Restart(startTime).Config().MaxMemoryPolicy)
}
