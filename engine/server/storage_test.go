package server_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/server"
)

// fakeStorage records a disk for each unit.
type fakeStorage struct {
	server            *server.Server
	writers, unsynced []server.ConnID
	disks             []*server.Server
}

func (f *fakeStorage) Commit(id server.ConnID) {
	f.writers, f.unsynced, f.disks = append(f.writers, id), append(f.unsynced, id), append(f.disks, f.server.Disk())
}

func (f *fakeStorage) IsSynced(id server.ConnID) bool { return !slices.Contains(f.unsynced, id) }

func newTestServerWithStorage(t *testing.T) (testServer, *fakeStorage) {
	w := newTestServerWithOptions(t, server.Options{Persistence: server.PersistEverySecond})
	storage := &fakeStorage{server: w.Server}
	w.SetStorage(storage)
	return w, storage
}

func TestEachUnitIsCommittedOnce(t *testing.T) {
	w, storage := newTestServerWithStorage(t)
	w.mustRun(2, "GET a", "DEL a", "SREM s x", "BLPOP jobs 0")
	assert.Empty(t, storage.writers)
	w.mustRun(1, "MULTI", "RPUSH jobs x y", "INCR n", "EXEC")
	w.mustRun(3, `FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() return 1 end)"`)
	require.Equal(t, "pending", w.submitLine(1, `EVAL "redis.call('INCR', 'n') for i = 1, 300000 do end redis.call('INCR', 'n')" 0`))
	for len(storage.writers) == 3 {
		_, isRunning := w.RunningScriptConn()
		require.True(t, isRunning)
		w.RunSlice()
	}
	assert.Equal(t, []server.ConnID{1, server.NoConn, 3, 1}, storage.writers)
	var states []string
	for _, disk := range storage.disks {
		booted := w.RestartFrom(disk, startTime)
		states = append(states, fmt.Sprint(booted.Query(w.splitLine("LLEN jobs")).Int, booted.Query(w.splitLine("GET n")).Str, len(booted.Query(w.splitLine("FUNCTION LIST")).Items)))
	}
	assert.Equal(t, []string{"210", "110", "111", "131"}, states)
}

func TestEveryDataChangeIsCommitted(t *testing.T) {
	for seed := range getRoundCount(60) {
		w, storage := newTestServerWithStorage(t)
		storage.Commit(0)
		for _, step := range newOperationGenerator(seed).generateOperations(80) {
			w.applyOperations([]operation{step})
			booted := w.RestartFrom(storage.disks[len(storage.disks)-1], w.Now())
			require.Equal(t, w.AppendOutcome(nil), booted.AppendOutcome(nil), "seed %d: %v", seed, step)
		}
	}
}

func TestWaitAOF(t *testing.T) {
	const synced, unsynced = "1) (integer) 1\n2) (integer) 0", "1) (integer) 0\n2) (integer) 0"
	w, storage := newTestServerWithStorage(t)
	w.mustRun(1, "SET a 1")
	assert.Equal(t, synced, w.runLine(2, "WAITAOF 1 0 0"))
	assert.Equal(t, server.Sync, w.DrainDependencies())
	assert.Equal(t, unsynced, w.runLine(1, "WAITAOF 0 0 0"))
	assert.Equal(t, synced, w.runLine(1, `EVAL "return redis.call('WAITAOF', 1, 0, 0)" 0`))
	w.mustRun(1, "MULTI", "WAITAOF 1 0 0")
	assert.Equal(t, "1) 1) (integer) 0\n   2) (integer) 0", w.runLine(1, "EXEC"))

	assert.Equal(t, "pending", w.runLine(1, "WAITAOF 1 0 10"))
	w.RecheckWaits()
	w.Advance(startTime + 10)
	assert.Equal(t, []string{"1 " + unsynced}, w.drainDeliveryLines())

	w.mustRun(1, "WAITAOF 1 0 0")
	w.mustRun(2, "SET b 1", "WAITAOF 1 1 10")
	assert.True(t, w.IsWaitingForSync(1) && w.IsWaitingForSync(2))
	storage.unsynced = nil
	w.RecheckWaits()
	assert.Equal(t, []string{"1 " + synced}, w.drainDeliveryLines())
	assert.False(t, w.IsWaitingForSync(2), "it waits only for a replica now")
	w.Advance(startTime + 20)
	assert.Equal(t, []string{"2 " + synced}, w.drainDeliveryLines())

	w.mustRun(1, "SET a 2", "WAITAOF 1 0 0")
	w.mustRun(2, "CONFIG SET appendonly no")
	assert.Equal(t, []string{"1 (error) ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."}, w.drainDeliveryLines())
}

func TestRestartKeepsOnlySavedPersistence(t *testing.T) {
	w := newTestServerWithOptions(t, server.Options{Persistence: server.PersistAlways})
	w.mustRun(1, "CONFIG SET appendfsync no maxclients 9")
	assert.Equal(t, server.PersistNoFsync, w.Persistence())
	assert.Equal(t, server.PersistAlways, w.Restart(startTime).Persistence())
	w.SaveConfig()
	w.mustRun(1, "CONFIG SET appendonly no")
	assert.Equal(t, server.PersistNone, w.Persistence())
	booted := w.Disk().Restart(startTime).Restart(startTime)
	assert.Equal(t, server.PersistNoFsync, booted.Persistence())
	assert.Equal(t, 10000, booted.Config().MaxClients)
}
