package keyspace

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mutateStream makes one change of any kind, the same for the same seed.
func mutateStream(s *Stream, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	id, name := StreamID{Time: s.LastID.Time - random.Uint64N(min(s.LastID.Time+1, 200))}, strconv.Itoa(random.IntN(3))
	consumer, now := strconv.Itoa(random.IntN(40)), random.Int64N(50)
	if s.Group(name) == nil {
		s.AddGroup(name, id, UnknownCount)
	}
	group := s.EditGroup(name)
	switch choice := random.IntN(400); {
	case choice == 0:
		s.RemoveGroup(name)
	case choice < 3:
		s.Trim(Trim{MaxLen: int64(s.Len() / 2), Approximate: choice == 1, References: References(random.IntN(3))})
	case choice < 10:
		group.AddConsumer(consumer, now)
		group.RemoveConsumer(consumer)
	case choice < 40:
		s.Delete(id)
	case choice < 70:
		group.Acknowledge(id)
	case choice < 80:
		group.Assign(id, "", Never, 1)
	case choice < 110:
		if _, known := s.FindIdempotencyRecord(name, consumer, now); !known {
			s.AddIdempotencyRecord(name, consumer, id)
		}
	case choice < 250:
		group.AddConsumer(consumer, now)
		group.Assign(id, consumer, now, 1)
	default:
		s.Append(StreamEntry{StreamID{Time: s.LastID.Time + 1}, []string{name, consumer}}, NodeLimits{Entries: 7})
	}
}

// checkIndexes holds a stream's several views of the same things together.
func checkIndexes(t *testing.T, s *Stream) {
	live := 0
	for block := range s.nodes.all() {
		require.Len(t, collectItems(s.Range(block.first, block.last, false)), block.live)
		live += block.live
	}
	require.Equal(t, s.Len(), live)
	for group := range s.Groups() {
		all, pendingCount := collectItems(group.PendingFrom(StreamID{}, nil)), group.UnownedCount()
		require.ElementsMatch(t, all, collectItems(group.PendingByIdleTime))
		for consumer := range group.Consumers() {
			for p := range group.PendingFrom(StreamID{}, consumer) {
				require.Equal(t, consumer.Name, p.Consumer)
				pendingCount++
			}
		}
		require.Len(t, all, pendingCount)
	}
}

func TestStreamSnapshotsAreIsolated(t *testing.T) {
	type version struct {
		stream  *Stream
		history []uint64
	}
	retention := Retention{Seconds: 100, Messages: 35}
	random, versions := rand.New(rand.NewPCG(1, 0)), []*version{{stream: NewStream(retention)}}
	for step := range uint64(12_000) {
		v := versions[max(len(versions)-1-random.IntN(3), 0)]
		if random.IntN(1000) == 0 {
			versions = append(versions, &version{v.stream.Clone().(*Stream), v.history[:len(v.history):len(v.history)]})
		}
		mutateStream(v.stream, step)
		v.history = append(v.history, step)
	}
	require.Greater(t, len(versions), 5)
	for _, v := range versions {
		unshared := NewStream(retention)
		for _, step := range v.history {
			mutateStream(unshared, step)
		}
		require.Equal(t, unshared.AppendFingerprint(nil, 50), v.stream.AppendFingerprint(nil, 50))
		checkIndexes(t, v.stream)

		unshared.Trim(Trim{})
		unshared.SetRetention(Retention{})
		for _, group := range collectItems(unshared.Groups()) {
			unshared.RemoveGroup(group.Name)
		}
		assert.Zero(t, unshared.Size(), "all that was counted is given back")
	}
}

// countRadixNodes lists every prefix that is a node, straight from the definition.
func countRadixNodes(s *Stream) int {
	nodes, branches := map[string]bool{"": true}, map[string]map[string]bool{}
	for block := range s.nodes.all() {
		key := block.radixKey()
		nodes[string(key[:])] = true
		for depth := range key {
			prefix := string(key[:depth])
			if branches[prefix] == nil {
				branches[prefix] = map[string]bool{}
			}
			branches[prefix][string(key[:depth+1])] = true
		}
	}
	for prefix, starts := range branches {
		if len(starts) > 1 {
			nodes[prefix] = true
			maps.Copy(nodes, starts)
		}
	}
	return len(nodes)
}

func TestRadixNodeCountTracksInsertsAndDeletes(t *testing.T) {
	for seed := range uint64(20) {
		random, s := rand.New(rand.NewPCG(seed, 0)), NewStream(Retention{})
		for range 80 {
			id, stride := s.LastID, uint64(1)<<(8*random.IntN(8))>>random.IntN(2)+1
			if random.IntN(3) == 0 {
				id.Time, id.Sequence = id.Time+stride, 0
			} else {
				id.Sequence += stride
			}
			if s.Len() > 0 && random.IntN(3) == 0 {
				s.Delete(s.At(random.IntN(s.Len())).ID)
			} else {
				s.Append(StreamEntry{ID: id}, NodeLimits{Entries: 1})
			}
			_, nodes := s.RadixTree()
			require.Equal(t, countRadixNodes(s), nodes, "seed %d", seed)
		}
	}
}
