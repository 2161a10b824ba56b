package sim

import (
	"slices"

	"github.com/zeebo/xxh3"

	"txlab/engine/lab"
	"txlab/engine/meter"
	"txlab/engine/server"
)

// maxDiskVersions bounds the prefixes of a log that are kept. Past it, those in the middle are left out.
const maxDiskVersions = 128

// syncDelays has the longest that a write can stay off the disk, in milliseconds. Redis postpones an everysec write for up
// to 2 s while an fsync is in progress, and Linux flushes by itself after 30 s.
var syncDelays = [...]int64{server.PersistEverySecond: 2000, server.PersistNoFsync: 30_000}

// disk is what a restart of one server may bring back.
type disk struct {
	mode server.Persistence
	// versions has each distinct prefix of the log that may be on disk, the oldest first. It is nil under PersistAlways.
	versions []diskVersion
	// flushed is what comes back when no prefix is chosen: the last version before the current second.
	flushed *diskContent
}

type diskVersion struct {
	*diskContent
	// expiryTime is when the next write is certainly on disk, or 0 for the latest version.
	expiryTime int64
}

type diskContent struct {
	data *server.Server
	// stepCount is how many of a traced run's steps it includes.
	stepCount int
	// hash caches the fingerprint, which depends on hashTime and hashTracked.
	hash        xxh3.Uint128
	hashTime    int64
	hashTracked server.Dependency
}

func (s *State) hashDisk(content *diskContent, tracked server.Dependency) xxh3.Uint128 {
	if tracked &= server.Statistics | server.StreamIdleTimes; content.hashTime != s.now || content.hashTracked != tracked {
		fingerprint := content.data.Restart(s.now).AppendFingerprint(nil, tracked)
		s.model.Meter.ChargeBytes(len(fingerprint))
		content.hash, content.hashTime, content.hashTracked = xxh3.Hash128(fingerprint), s.now, tracked
	}
	return content.hash
}

func (s *State) appendDiskFingerprints(b []byte, tracked server.Dependency) []byte {
	for _, d := range s.disks {
		b = appendInts(b, int64(len(d.versions)))
		for _, version := range d.versions {
			hash := s.hashDisk(version.diskContent, tracked).Bytes()
			b = appendInts(append(b, hash[:]...), max(0, version.expiryTime-s.now))
		}
	}
	return b
}

func (s *State) snapshotData(serverIndex int) *diskContent {
	const snapshotBytes = 1500
	s.model.WrittenBytes += snapshotBytes
	s.model.Meter.Cost += meter.StateCost
	return &diskContent{data: s.servers[serverIndex].Disk(), stepCount: s.stepCount}
}

func (s *State) initializeDisks() {
	if s.budgets[lab.Restarts] > 0 {
		s.disks = make([]disk, len(s.servers))
		for i := range s.disks {
			s.flushDisk(i)
		}
	}
}

func (s *State) setDisk(serverIndex int, d disk) {
	s.disks = slices.Clone(s.disks)
	s.disks[serverIndex] = d
}

// flushDisk puts all of a server's data on its disk.
func (s *State) flushDisk(serverIndex int) {
	d := disk{mode: s.servers[serverIndex].Persistence()}
	if d.mode != server.PersistAlways {
		d.flushed = s.snapshotData(serverIndex)
		d.versions = []diskVersion{{diskContent: d.flushed}}
	}
	s.setDisk(serverIndex, d)
}

// updateDisks follows each action. A change of appendonly or appendfsync rewrites or syncs the log.
func (s *State) updateDisks() {
	if s.budgets[lab.Restarts] == 0 {
		s.disks = nil
	}
	for i := range s.disks {
		if s.disks[i].mode != s.servers[i].Persistence() {
			s.flushDisk(i)
		}
	}
}

// storage is one server's view of its disk.
type storage struct {
	state       *State
	serverIndex int
}

// Commit implements server.Storage.
func (st storage) Commit(id server.ConnID) {
	s := st.state
	mode := s.servers[st.serverIndex].Persistence()
	delay := syncDelays[mode]
	if delay == 0 {
		return
	}
	if c := s.findConn(id, st.serverIndex); c != nil {
		c.syncDeadline = s.now + delay
	}
	if s.disks != nil && s.disks[st.serverIndex].mode == mode {
		s.appendVersion(st.serverIndex, delay)
	}
}

// IsSynced implements server.Storage.
func (st storage) IsSynced(id server.ConnID) bool {
	c := st.state.findConn(id, st.serverIndex)
	return c == nil || c.syncDeadline == 0 || syncDelays[st.state.servers[st.serverIndex].Persistence()] == 0
}

func (s *State) appendVersion(serverIndex int, syncDelay int64) {
	d, latest := s.disks[serverIndex], s.snapshotData(serverIndex)
	d.versions = slices.Clone(d.versions)
	if d.versions[len(d.versions)-1].expiryTime = s.now + syncDelay; s.model.GuessesDiskVersion && !s.guessVersionSurvives(d) {
		d.versions = d.versions[:len(d.versions)-1]
	}
	// An equal earlier version adds nothing, and would keep a loop that writes from ever returning to the same state.
	d.versions = slices.DeleteFunc(d.versions, func(v diskVersion) bool { return s.hashDisk(v.diskContent, 0) == s.hashDisk(latest, 0) })
	if len(d.versions) == maxDiskVersions {
		d.versions = slices.Delete(d.versions, maxDiskVersions/2, maxDiskVersions/2+1)
		s.model.Sampled |= SampledLog
	}
	d.versions = append(d.versions, diskVersion{diskContent: latest})
	s.model.WrittenBytes += int64(16 * len(d.versions))
	s.setDisk(serverIndex, d)
}

// ageDisks follows a move of the clock.
func (s *State) ageDisks(milliseconds int64) {
	for i, d := range s.disks {
		if d.versions == nil {
			continue
		}
		d.versions = d.versions[slices.IndexFunc(d.versions, func(v diskVersion) bool { return v.expiryTime == 0 || v.expiryTime > s.now }):]
		if s.now/1000 > (s.now-milliseconds)/1000 {
			d.flushed = d.versions[len(d.versions)-1].diskContent
		}
		s.setDisk(i, d)
	}
	for i := range s.servers {
		s.markSynced(i, s.now)
	}
}

func (s *State) fsync(a *Action) {
	if s.disks != nil {
		s.flushDisk(a.Server)
	}
	s.markSynced(a.Server, lab.Unlimited)
}

// markSynced completes the writes whose deadlines are no later than time.
func (s *State) markSynced(serverIndex int, time int64) {
	hasWaiter := false
	for _, c := range s.listConns(serverIndex) {
		if c.syncDeadline != 0 && c.syncDeadline <= time {
			c.syncDeadline, hasWaiter = 0, hasWaiter || c.awaitsReply
		}
	}
	if _, running := s.servers[serverIndex].RunningScriptConn(); hasWaiter && !running {
		s.servers[serverIndex].RecheckWaits()
	}
}

// addSyncDeadlines makes the latest moment of an awaited fsync a deadline, so that a WAITAOF cannot last longer.
func (s *State) addSyncDeadlines(v *SchedulerView, serverIndex int) {
	for id, c := range s.listConns(serverIndex) {
		if c.awaitsReply && s.servers[serverIndex].IsWaitingForSync(id) {
			v.AwaitedSyncs |= 1 << serverIndex
			v.TimeoutDelay = MinDelay(v.TimeoutDelay, max(c.syncDeadline-s.now, 1))
		}
	}
}

func (s *State) restart(a *Action) { s.restartServer(a.Server) }

func (s *State) restartServer(serverIndex int) {
	s.collectFromServer(serverIndex, true)
	s.model.Meter.Cost += s.DrainScriptCost()
	old, d := s.servers[serverIndex], s.disks[serverIndex]
	content := &diskContent{data: old, stepCount: s.stepCount}
	if d.versions != nil && d.mode == old.Persistence() {
		content = d.flushed
		if index := s.chooseVersion(d.versions); index != defaultChoice {
			content = d.versions[index].diskContent
		}
	}
	if s.trace != nil {
		s.trace.PersistedSteps = content.stepCount
	}
	s.servers[serverIndex] = old.RestartFrom(content.data, s.now)
	s.bindServers()
	s.flushDisk(serverIndex)
	if s.links != nil {
		s.breakStream(serverIndex)
		s.breakStreamsFrom(serverIndex)
	}
	s.dropConns(serverIndex)
}
