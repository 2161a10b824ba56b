package keyspace

import "strings"

// Retention is for how long, and for how many messages of each producer, a stream recognises a repeat.
type Retention struct{ Seconds, Messages int64 }

// idempotencyRecords store which entry each message of an idempotent producer became.
// Those that are too old are ignored, and dropped when their producer next sends a message.
type idempotencyRecords struct {
	Retention
	producers         sequence[producer] // by name
	added, duplicates int64
	bytes             int64
}

type producer struct {
	name      string
	inOrder   sequence[idempotencyRecord]
	byMessage sequence[idempotencyRecord]
}

type idempotencyRecord struct {
	message string
	entry   StreamID
}

// IdempotencyCounts are the figures that XINFO reports.
type IdempotencyCounts struct{ Producers, Messages, Added, Duplicates int64 }

// Retention returns the stream's current setting.
func (s *Stream) Retention() Retention { return s.idempotencyRecords.Retention }

// SetRetention deletes every idempotency record, unless the setting stays the same.
func (s *Stream) SetRetention(retention Retention) {
	if r := &s.idempotencyRecords; retention != r.Retention {
		*r = idempotencyRecords{Retention: retention, added: r.added, duplicates: r.duplicates}
	}
}

// HasIdempotencyRecords reports whether there are any, and so whether the time matters to IdempotencyCounts.
func (s *Stream) HasIdempotencyRecords() bool { return s.idempotencyRecords.producers.count > 0 }

func (r *idempotencyRecords) findProducerIndex(name string) (int, bool) {
	return r.producers.find(func(p *producer) int { return strings.Compare(p.name, name) })
}

func (p *producer) findMessageIndex(message string) (int, bool) {
	return p.byMessage.find(func(r *idempotencyRecord) int { return strings.Compare(r.message, message) })
}

// countExpired counts a producer's first idempotency records that are too old, going by the time in their entries' IDs.
func (r *idempotencyRecords) countExpired(p *producer, now int64) (n int) {
	oldest := now - r.Seconds*1000
	for entry := range p.inOrder.all() {
		if oldest < 0 || entry.entry.Time > uint64(oldest) {
			break
		}
		n++
	}
	return n
}

// FindIdempotencyRecord returns the entry that a producer's message became, if its record has not expired.
func (s *Stream) FindIdempotencyRecord(name, message string, now int64) (StreamID, bool) {
	index, found := s.idempotencyRecords.findProducerIndex(name)
	if !found {
		return StreamID{}, false
	}
	p := s.idempotencyRecords.producers.edit(s.owner(), index)
	s.evictRecords(p, s.idempotencyRecords.countExpired(p, now))
	if index, found = p.findMessageIndex(message); !found {
		return StreamID{}, false
	}
	return p.byMessage.at(index).entry, true
}

// evictRecords drops a producer's first n idempotency records.
func (s *Stream) evictRecords(p *producer, n int) {
	for entry := range p.inOrder.iterateRange(0, n, false) {
		index, _ := p.findMessageIndex(entry.message)
		p.byMessage.remove(s.owner(), index, index+1)
		s.idempotencyRecords.bytes -= PendingSize + int64(len(entry.message))
	}
	p.inOrder.remove(s.owner(), 0, n)
}

// CountDuplicate records that a message was recognised and not added.
func (s *Stream) CountDuplicate() { s.idempotencyRecords.duplicates++ }

// AddIdempotencyRecord records a message that has no record yet.
func (s *Stream) AddIdempotencyRecord(name, message string, entry StreamID) {
	r := &s.idempotencyRecords
	index, found := r.findProducerIndex(name)
	if !found {
		r.producers.insert(s.owner(), index, producer{name: name})
		r.bytes += itemOverhead + int64(len(name))
	}
	p := r.producers.edit(s.owner(), index)
	index, _ = p.findMessageIndex(message)
	p.byMessage.insert(s.owner(), index, idempotencyRecord{message, entry})
	p.inOrder.insert(s.owner(), p.inOrder.count, idempotencyRecord{message, entry})
	r.added, r.bytes = r.added+1, r.bytes+PendingSize+int64(len(message))
	s.evictRecords(p, p.inOrder.count-int(r.Messages))
}

// CountIdempotencyRecords omits the idempotency records that are too old.
func (s *Stream) CountIdempotencyRecords(now int64) IdempotencyCounts {
	counts := IdempotencyCounts{Added: s.idempotencyRecords.added, Duplicates: s.idempotencyRecords.duplicates}
	for p := range s.idempotencyRecords.producers.all() {
		if live := p.inOrder.count - s.idempotencyRecords.countExpired(p, now); live > 0 {
			counts.Producers++
			counts.Messages += int64(live)
		}
	}
	return counts
}

func (r *idempotencyRecords) appendFingerprint(b []byte) []byte {
	for _, n := range [...]int64{r.Seconds, r.Messages, r.added, r.duplicates} {
		b = AppendInt(b, n)
	}
	return r.producers.appendItems(b, func(b []byte, p *producer) []byte {
		return p.inOrder.appendItems(AppendString(b, p.name), func(b []byte, entry *idempotencyRecord) []byte {
			return entry.entry.appendTo(AppendString(b, entry.message))
		})
	})
}
