package keyspace

import "slices"

// streamNode describes a run of entries that Redis would store together. An approximate trim takes only whole nodes.
type streamNode struct {
	first, last   StreamID // deleted entries count
	live, deleted int
	bytes         int      // of its listpack, but for the two counts above
	names         []string // the first entry's field names, which later entries need not repeat
}

// NodeLimits are the parameters stream-node-max-entries and stream-node-max-bytes. Zero is no limit.
type NodeLimits struct{ Entries, Bytes int }

func (n *streamNode) hasCapacityFor(entry *StreamEntry, limits NodeLimits) bool {
	bytes := n.bytes + computeListpackIntSize(int64(n.live)) + computeListpackIntSize(int64(n.deleted))
	for _, text := range entry.Fields {
		bytes += len(text)
	}
	return (limits.Bytes == 0 || bytes < limits.Bytes) && (limits.Entries == 0 || n.live+n.deleted < limits.Entries)
}

func newStreamNode(entry *StreamEntry) streamNode {
	n := streamNode{first: entry.ID, bytes: emptyListpackSize + computeListpackIntSize(int64(len(entry.Fields)/2)) + computeListpackIntSize(0)}
	for pair := range slices.Chunk(entry.Fields, 2) {
		n.names = append(n.names, pair[0])
		n.bytes += computeListpackStringSize(pair[0])
	}
	return n
}

func (s *Stream) addToNode(entry *StreamEntry, limits NodeLimits) {
	if s.nodes.count == 0 || !s.nodes.at(s.nodes.count-1).hasCapacityFor(entry, limits) {
		s.nodes.insert(s.owner(), s.nodes.count, newStreamNode(entry))
		s.radixNodes += s.countRadixNodesAddedBy(s.nodes.count - 1)
	}
	n, pairs := s.nodes.edit(s.owner(), s.nodes.count-1), len(entry.Fields)/2
	n.last, n.live = entry.ID, n.live+1

	// An entry is stored as flags, its ID less the node's, its contents, and a count of all those.
	sameNames, parts := pairs == len(n.names), 3+pairs
	for i := range pairs {
		n.bytes += computeListpackStringSize(entry.Fields[2*i+1])
		sameNames = sameNames && entry.Fields[2*i] == n.names[i]
	}
	if !sameNames {
		n.bytes, parts = n.bytes+computeListpackIntSize(int64(pairs)), parts+pairs+1
		for i := range pairs {
			n.bytes += computeListpackStringSize(entry.Fields[2*i])
		}
	}
	n.bytes += computeListpackIntSize(0) + computeListpackIntSize(int64(entry.ID.Time-n.first.Time)) + computeListpackIntSize(int64(entry.ID.Sequence-n.first.Sequence)) + computeListpackIntSize(int64(parts))
}

// removeFromNode records that some of a node's entries are gone, and reports whether the node went with them.
func (s *Stream) removeFromNode(index, removed int, dropIfEmpty bool) bool {
	if dropIfEmpty && s.nodes.at(index).live == removed {
		s.radixNodes -= s.countRadixNodesAddedBy(index)
		s.nodes.remove(s.owner(), index, index+1)
		return true
	}
	if removed > 0 {
		n := s.nodes.edit(s.owner(), index)
		n.live, n.deleted = n.live-removed, n.deleted+removed
	}
	return false
}

func appendNode(b []byte, n *streamNode) []byte {
	b = n.last.appendTo(n.first.appendTo(b))
	return AppendStrings(AppendInt(AppendInt(AppendInt(b, n.live), n.deleted), n.bytes), n.names)
}
