package keyspace

import (
	"encoding/binary"
	"maps"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// maxInlineBytes is the largest database, in bytes, whose fingerprint lists its entries.
// A larger one gives the sum of their 128-bit hashes, which is kept up to date at the cost of what changes.
const maxInlineBytes = 8 << 10

// view is one way to write an entry down.
type view uint8

const (
	fingerprintView view = iota
	outcomeView
	summedViewCount
	idleTimeView = summedViewCount // the fingerprint with idle times, which reads change, so it is never summed
)

// AppendFingerprint adds every key with all that a reply could show of it, with deadlines relative to now.
// Idle times are added only on request.
func (k *Keyspace) AppendFingerprint(b []byte, withIdleTimes bool) []byte {
	if withIdleTimes {
		return k.appendTables(b, idleTimeView)
	}
	return k.appendTables(b, fingerprintView)
}

// AppendStreamIdleTimes adds the idle times of streams' consumers and pending entries. AppendFingerprint omits them, since
// they would keep a polling loop from ever returning to the same state.
func (k *Keyspace) AppendStreamIdleTimes(b []byte) []byte {
	for index := range Databases {
		for entry := range k.DB(index).EntriesFrom("") {
			if stream, ok := entry.Value.(*Stream); ok {
				b = stream.groupTimes.appendFingerprint(b, k.now)
			}
		}
	}
	return b
}

// AppendOutcome adds the keys and their contents alone.
func (k *Keyspace) AppendOutcome(b []byte) []byte { return k.appendTables(b, outcomeView) }

func (k *Keyspace) appendTables(b []byte, v view) []byte {
	k.FlushAccounting()
	k.LogReadOfAll()
	for index, t := range k.tables {
		if t == nil || t.entries.Len() == 0 {
			continue
		}
		b = AppendInt(append(b, byte(index)), t.entries.Len())
		// Equal outcomes can differ in size, so there the number of keys decides.
		summed := v == fingerprintView && t.size > maxInlineBytes || v == outcomeView && t.entries.Len() > maxInlineBytes/entryOverhead
		if b = AppendBool(b, summed); summed {
			sum := t.sumHashes(v, k.now)
			b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, sum.Lo), sum.Hi)
			continue
		}
		t.entries.Ascend(func(e *Entry) bool {
			if b = e.appendView(b, v, k.now); v != outcomeView {
				b = AppendDeadline(b, e.Deadline, k.now)
			}
			return true
		})
	}
	return append(b, Databases)
}

// appendView omits the deadline of the key.
func (e *Entry) appendView(b []byte, v view, now int64) []byte {
	b = append(AppendString(b, e.Key), byte(e.kind))
	switch v {
	case outcomeView:
		return e.Value.AppendOutcome(b)
	case idleTimeView:
		b = AppendInt(AppendInt(b, now-e.AccessTime*1000), e.AccessCount)
	}
	return e.Value.AppendFingerprint(b, now)
}

// isTimeDependent reports whether a view of the entry may depend on the time.
func (e *Entry) isTimeDependent(v view) bool {
	return v != outcomeView && (e.accounted.fieldDeadline != 0 || e.kind == TypeStream)
}

type entryHash struct {
	isCached bool
	now      int64
	hash     xxh3.Uint128
}

func (e *Entry) hash(v view, now int64) xxh3.Uint128 {
	if e.hashes == nil {
		e.hashes = new([summedViewCount]entryHash)
	}
	h := &e.hashes[v]
	if !h.isCached || h.now != now && e.isTimeDependent(v) {
		*h = entryHash{true, now, xxh3.Hash128(e.appendView(nil, v, now))}
	}
	return h.hash
}

// summary is the sum of the hashes of a table's entries, but for those that have changed since it was last asked for.
// The hash of a key that expires counts once more for each millisecond that it has left, so that time can pass
// without each being hashed again.
type summary struct {
	isInitialized   bool
	sum             xxh3.Uint128 // at time 0
	expiring        xxh3.Uint128 // of the hashes of the keys that expire
	now             int64
	isTimeDependent bool // some hash in it depends on now
	stale           map[string]bool
}

func (s summary) clone() summary {
	s.stale = maps.Clone(s.stale)
	return s
}

// addEntry adds an entry to the sums, or with a sign of -1 takes it out.
func (s *summary) addEntry(e *Entry, v view, now, sign int64) {
	hash := e.hash(v, now)
	if s.sum = multiplyAdd(s.sum, hash, sign); e.Deadline != 0 && v != outcomeView {
		s.sum, s.expiring = multiplyAdd(s.sum, hash, sign*e.Deadline), multiplyAdd(s.expiring, hash, sign)
	}
}

// multiplyAdd is sum + hash × n, modulo 2^128.
func multiplyAdd(sum, hash xxh3.Uint128, n int64) xxh3.Uint128 {
	high, low := bits.Mul64(hash.Lo, uint64(n))
	low, carry := bits.Add64(sum.Lo, low, 0)
	return xxh3.Uint128{Lo: low, Hi: sum.Hi + high + carry + hash.Hi*uint64(n) + hash.Lo*uint64(n>>63)}
}

func (t *table) sumHashes(v view, now int64) xxh3.Uint128 {
	if t.summaries == nil {
		t.summaries = new([summedViewCount]summary)
	}
	s := &t.summaries[v]
	add := func(e *Entry) bool {
		s.addEntry(e, v, now, 1)
		s.isTimeDependent = s.isTimeDependent || e.isTimeDependent(v)
		return true
	}
	if !s.isInitialized || s.isTimeDependent && s.now != now {
		*s = summary{isInitialized: true}
		t.entries.Ascend(add)
	}
	for key := range s.stale {
		if e := t.find(key); e != nil {
			add(e)
		}
	}
	s.now, s.stale = now, nil
	return multiplyAdd(s.sum, s.expiring, -now)
}

// invalidateSums takes a key out of the sums before it changes. Its entry is nil if it is new.
func (t *table) invalidateSums(key string, e *Entry) {
	if t.summaries == nil {
		return
	}
	for v := range summedViewCount {
		s := &t.summaries[v]
		if !s.isInitialized || s.stale[key] {
			continue
		}
		if s.stale == nil {
			s.stale = map[string]bool{}
		}
		s.stale[key] = true
		if e != nil {
			s.addEntry(e, v, s.now, -1)
		}
	}
}

// timeSum is an incremental fingerprint of named times, relative to now: the sum of hash(name) × (time - now).
type timeSum struct{ weighted, weights xxh3.Uint128 }

// add includes a time, or with a sign of -1 removes it. The name must be unique within the sum.
func (s *timeSum) add(name []byte, time, sign int64) {
	if time != Never {
		hash := xxh3.Hash128(name)
		s.weighted, s.weights = multiplyAdd(s.weighted, hash, sign*time), multiplyAdd(s.weights, hash, sign)
	}
}

func (s *timeSum) appendFingerprint(b []byte, now int64) []byte {
	if s.weights == (xxh3.Uint128{}) {
		return append(b, 0)
	}
	// The weights show which names have a time, even when that time is now.
	sum, weights := multiplyAdd(s.weighted, s.weights, -now).Bytes(), s.weights.Bytes()
	return append(append(append(b, 1), sum[:]...), weights[:]...)
}
