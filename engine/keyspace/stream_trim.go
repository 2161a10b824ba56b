package keyspace

// References specifies what removing an entry does about the groups that reference it.
type References uint8

// The ways to treat references.
const (
	KeepReferences   References = iota // it stays pending
	DeleteReferences                   // it stops being pending
	OnlyAcknowledged                   // it is removed only once every group has read and acknowledged it
)

// Trim specifies which of the oldest entries to remove: those beyond MaxLen that are before MinID.
type Trim struct {
	MaxLen      int64
	MinID       *StreamID // nil when trimming by length
	Approximate bool
	Limit       int64 // stop before a node that would take the count past this; 0 for no limit
	References  References
}

// Trim removes old entries, and counts them.
func (s *Stream) Trim(t Trim) (removed int) {
	// retainedCount counts the entries that were passed over, which is the position of the next one to consider.
	for index, retainedCount := 0, 0; index < s.nodes.count; {
		block := *s.nodes.at(index)
		if t.MinID == nil && int64(s.Len()) <= t.MaxLen || t.Limit > 0 && int64(removed+block.live) > t.Limit {
			break
		}
		isWholeNode := int64(s.Len()-block.live) >= t.MaxLen && (t.MinID == nil || block.last.Before(*t.MinID))
		removedCount := 0
		switch {
		case t.References == KeepReferences && isWholeNode:
			s.removeEntries(0, block.live)
			removedCount = block.live
		case t.References == KeepReferences && t.Approximate:
		default:
			for range block.live {
				id := s.At(retainedCount).ID
				if int64(s.Len()) <= t.MaxLen || t.MinID != nil && !id.Before(*t.MinID) {
					break
				}
				if s.Release(id, t.References) {
					s.removeEntries(retainedCount, retainedCount+1)
					removedCount++
				} else {
					retainedCount++
				}
			}
		}
		if removed += removedCount; !s.removeFromNode(index, removedCount, isWholeNode) {
			index++
		}
		if !isWholeNode {
			break
		}
	}
	return removed
}

// Release prepares for an entry's removal, and reports whether it may go.
func (s *Stream) Release(id StreamID, references References) bool {
	if references == KeepReferences {
		return true
	}
	for index := range s.groups.count {
		group := s.groups.at(index)
		pending := group.Pending(id) != nil
		if references == OnlyAcknowledged && (pending || group.LastID.Before(id)) {
			return false
		}
		if pending {
			s.EditGroup(group.Name).Acknowledge(id)
		}
	}
	return true
}
