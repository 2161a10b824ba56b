package keyspace

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortedSetMatchesMapModel(t *testing.T) {
	type version struct {
		set   *SortedSet
		model map[string]float64
	}
	listInOrder := func(model map[string]float64) []ScoredMember {
		members := []ScoredMember{}
		for member, score := range model {
			members = append(members, ScoredMember{score, member})
		}
		slices.SortFunc(members, func(a, b ScoredMember) int {
			return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
		})
		return members
	}
	random, versions := rand.New(rand.NewPCG(1, 0)), []version{{NewSortedSet(), map[string]float64{}}}
	for step := range 20_000 {
		v, member := versions[random.IntN(len(versions))], strconv.Itoa(random.IntN(1500))
		switch choice := random.IntN(1000); {
		case choice < 2:
			versions = append(versions[max(len(versions)-3, 0):], version{v.set.Clone().(*SortedSet), maps.Clone(v.model)})
		case choice < 5:
			from := random.IntN(len(v.model) + 1)
			to := min(from+random.IntN(100), len(v.model))
			for _, removed := range listInOrder(v.model)[from:to] {
				delete(v.model, removed.Member)
			}
			v.set.RemoveRange(from, to)
		case choice < 200:
			_, present := v.model[member]
			require.Equal(t, present, v.set.Remove(member))
			delete(v.model, member)
		default:
			v.model[member] = float64(random.IntN(50))
			v.set.Put(member, v.model[member], PackLimits{})
		}
		if step%500 != 499 {
			continue
		}
		for _, v := range versions {
			members, rebuilt := listInOrder(v.model), NewSortedSet()
			require.Equal(t, members, collectItems(v.set.Range(0, v.set.Len(), false)))
			for rank, entry := range members {
				if score, _ := v.set.Score(entry.Member); score != entry.Score || v.set.Rank(entry) != rank {
					t.Fatalf("%v is not at rank %d", entry, rank)
				}
				rebuilt.Put(entry.Member, entry.Score, PackLimits{})
			}
			require.Equal(t, rebuilt.AppendFingerprint(nil, 0), v.set.AppendFingerprint(nil, 0), "history does not show")
			require.Equal(t, rebuilt.Size(), v.set.Size())
		}
	}
}
