package keyspace

import "iter"

// StreamEntry is one message of a stream. It is never changed once added.
type StreamEntry struct {
	ID     StreamID
	Fields []string // names and values, alternating
}

func (e *StreamEntry) size() int64 {
	size := int64(itemOverhead)
	for _, text := range e.Fields {
		size += int64(len(text)) + elementOverhead
	}
	return size
}

// Stream is a log of entries in the order of their IDs, with the groups that consume it.
type Stream struct {
	LastID       StreamID // the greatest ever added
	MaxDeleted   StreamID // the greatest ever deleted by name
	EntriesAdded int64    // how many entries there have ever been

	ownership
	entries            sequence[StreamEntry]
	nodes              sequence[streamNode]
	groups             sequence[Group] // by name
	groupTimes         timeSum         // of deliveries and consumers; only in Keyspace.AppendStreamIdleTimes
	idempotencyRecords idempotencyRecords
	bytes              int64
	radixNodes         int // but for the root
}

// NewStream makes an empty stream.
func NewStream(retention Retention) *Stream {
	return &Stream{idempotencyRecords: idempotencyRecords{Retention: retention}}
}

// Len returns the number of entries.
func (s *Stream) Len() int { return s.entries.count }

// At returns the entry at a position.
func (s *Stream) At(index int) *StreamEntry { return s.entries.at(index) }

// FirstID returns the first entry's ID, or zero if there is none.
func (s *Stream) FirstID() StreamID {
	if s.Len() == 0 {
		return StreamID{}
	}
	return s.At(0).ID
}

// LastEntryID returns the last entry's ID, or zero if there is none.
func (s *Stream) LastEntryID() StreamID {
	if s.Len() == 0 {
		return StreamID{}
	}
	return s.At(s.Len() - 1).ID
}

func (s *Stream) findIndex(id StreamID) (index int, found bool) {
	return s.entries.find(func(e *StreamEntry) int { return e.ID.Compare(id) })
}

// Entry returns the entry with an ID, or nil.
func (s *Stream) Entry(id StreamID) *StreamEntry {
	if index, found := s.findIndex(id); found {
		return s.At(index)
	}
	return nil
}

// EstimateEntriesSize estimates the bytes of the entries with some IDs, as often as each is named.
func (s *Stream) EstimateEntriesSize(ids []StreamID) (size int64) {
	for _, id := range ids {
		if entry := s.Entry(id); entry != nil {
			size += entry.size()
		}
	}
	return size
}

// Range yields the entries from one ID to another, both included, backwards on request.
func (s *Stream) Range(first, last StreamID, isReversed bool) iter.Seq[*StreamEntry] {
	from, _ := s.findIndex(first)
	return s.entries.iterateRange(from, s.Len()-s.CountAfter(last), isReversed)
}

// CountAfter counts the entries whose IDs are greater than the given one.
func (s *Stream) CountAfter(id StreamID) int {
	return s.Len() - s.entries.search(func(e *StreamEntry) bool { return id.Before(e.ID) })
}

// Append adds an entry whose ID is after LastID, and keeps its fields.
func (s *Stream) Append(entry StreamEntry, limits NodeLimits) {
	s.addToNode(&entry, limits)
	s.entries.insert(s.owner(), s.Len(), entry)
	s.bytes += entry.size()
	s.LastID = entry.ID
	s.EntriesAdded++
}

// Delete removes an entry, and reports whether it was there.
func (s *Stream) Delete(id StreamID) bool {
	index, found := s.findIndex(id)
	if !found {
		return false
	}
	block := s.nodes.search(func(n *streamNode) bool { return id.Before(n.first) }) - 1
	s.removeEntries(index, index+1)
	s.removeFromNode(block, 1, true)
	if s.MaxDeleted.Before(id) {
		s.MaxDeleted = id
	}
	return true
}

func (s *Stream) removeEntries(from, to int) {
	for entry := range s.entries.iterateRange(from, to, false) {
		s.bytes -= entry.size()
	}
	s.entries.remove(s.owner(), from, to)
}

func (s *Stream) Type() Type       { return TypeStream }
func (s *Stream) Encoding() string { return "stream" }
func (s *Stream) Size() int64      { return s.bytes + s.idempotencyRecords.bytes }

func (s *Stream) Clone() Value {
	s.markShared()
	return new(*s)
}

func (s *Stream) AppendFingerprint(b []byte, _ int64) []byte {
	b = AppendInt(s.MaxDeleted.appendTo(s.LastID.appendTo(s.AppendOutcome(b))), s.EntriesAdded)
	b = s.nodes.appendItems(b, appendNode)
	b = s.groups.appendItems(b, appendGroup)
	return s.idempotencyRecords.appendFingerprint(b)
}

func (s *Stream) AppendOutcome(b []byte) []byte {
	return s.entries.appendItems(b, func(b []byte, e *StreamEntry) []byte { return AppendStrings(e.ID.appendTo(b), e.Fields) })
}

func (s *Stream) Preview(limit int) (rows []Element) {
	for entry := range s.entries.iterateRange(0, min(limit, s.Len()), false) {
		rows = append(rows, Element{Name: entry.ID.String(), Fields: entry.Fields})
	}
	return rows
}
