package keyspace

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func collectItems[T any](items func(func(*T) bool)) []T {
	list := []T{}
	for entry := range items {
		list = append(list, *entry)
	}
	return list
}

// checkTreeShape checks a tree's counts and widths, and returns its depth and number of leaves.
func checkTreeShape(t *testing.T, s sequence[int]) (depth, leaves int) {
	if s.root == nil {
		return 0, 0
	}
	count := len(s.root.items) - len(s.root.children)
	for i, child := range s.root.children {
		if first := child.root.items[0]; max(first, -first) != max(s.root.items[i], -s.root.items[i]) { // an edit changes the sign alone
			t.Fatalf("a branch has %d for a child that starts with %d", s.root.items[i], first)
		}
		childDepth, childLeaves := checkTreeShape(t, child)
		if i > 0 && childDepth != depth {
			t.Fatal("the leaves are at different depths")
		}
		count, depth, leaves = count+child.count, childDepth, leaves+childLeaves
	}
	if width := s.root.width(); count != s.count || width == 0 || width > maxWidth {
		t.Fatalf("a node of width %d holds %d items and counts %d", width, count, s.count)
	}
	return depth + 1, max(leaves, 1)
}

func makeSequence(items ...int) *sequence[int] {
	s, owner := new(sequence[int]), new(Owner)
	for i, item := range items {
		s.insert(owner, i, item)
	}
	return s
}

func computeFingerprint(s *sequence[int]) string {
	return string(s.appendItems(nil, func(b []byte, item *int) []byte { return AppendInt(b, *item) }))
}

func TestFingerprintDependsOnItemOrder(t *testing.T) {
	const n = 70
	seen := map[string]bool{}
	for i := range n {
		for j := range n {
			items := make([]int, n)
			items[i]++
			items[j] += 2
			seen[computeFingerprint(makeSequence(items...))] = true
		}
	}
	assert.Len(t, seen, n*n)
}

func TestSequenceMatchesSliceModel(t *testing.T) {
	type version struct {
		ownership
		tree  sequence[int]
		model []int
	}
	maxDepth := 0
	for seed := range uint64(4) {
		random, versions := rand.New(rand.NewPCG(seed, 0)), []*version{{model: []int{}}}
		for step := range 400 {
			v := versions[random.IntN(len(versions))]
			n := len(v.model)
			at := [...]int{0, n, random.IntN(n + 1)}[random.IntN(3)]
			switch choice := random.IntN(20); {
			case choice == 0 && len(versions) < 4:
				v.markShared()
				versions = append(versions, &version{tree: v.tree, model: slices.Clone(v.model)})
			case choice < 11:
				for i := range random.IntN(150) {
					v.tree.insert(v.owner(), at, step*1000+i)
					v.model = slices.Insert(v.model, at, step*1000+i)
					at += step % 2
				}
			case choice < 18:
				from := max(at-random.IntN([...]int{3, 60, 60, 900}[random.IntN(4)]), 0)
				to := min(at+random.IntN(3), n)
				v.tree.remove(v.owner(), from, to)
				v.model = slices.Delete(v.model, from, to)
			case at < n:
				*v.tree.edit(v.owner(), at), v.model[at] = -v.model[at], -v.model[at]
			}
			for _, v := range versions {
				if !slices.Equal(v.model, collectItems(v.tree.all())) {
					t.Fatalf("seed %d differs at step %d", seed, step)
				}
			}
			if step%8 == 0 {
				require.Equal(t, computeFingerprint(makeSequence(v.model...)), computeFingerprint(&v.tree), "history does not show")
			}
			depth, _ := checkTreeShape(t, v.tree)
			maxDepth = max(maxDepth, depth)
			to := random.IntN(len(v.model) + 1)
			from := max(to-70, 0)
			isReversed := collectItems(v.tree.iterateRange(from, to, true))
			slices.Reverse(isReversed)
			require.Equal(t, v.model[from:to], isReversed)
		}
	}
	assert.GreaterOrEqual(t, maxDepth, 3)
}

func TestSearchIsLogarithmic(t *testing.T) {
	const n = 50_000
	var s sequence[int]
	owner := new(Owner)
	for i := range n {
		s.insert(owner, i, 2*i)
	}
	for target := -1; target <= 2*n; target += 37 {
		probeCount := 0
		index, found := s.find(func(entry *int) int {
			probeCount++
			return *entry - target
		})
		require.Equal(t, (target+1)/2, index)
		require.Equal(t, target%2 == 0 && target < 2*n, found)
		require.Less(t, probeCount, 24)
	}
}

func TestSequenceMergesSparseNodes(t *testing.T) {
	var s sequence[int]
	owner, random := new(Owner), rand.New(rand.NewPCG(1, 0))
	for i := range 40_000 {
		s.insert(owner, i, i)
	}
	_, leaves := checkTreeShape(t, s)
	assert.Less(t, leaves, 40_000/(maxWidth-2), "appending fills the leaves")
	for s.count > 400 {
		at := random.IntN(s.count)
		s.remove(owner, at, at+1)
	}
	depth, leaves := checkTreeShape(t, s)
	assert.LessOrEqual(t, depth, 3)
	assert.Less(t, leaves, 400/4)
}
