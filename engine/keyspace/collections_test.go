package keyspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var smallLimits = PackLimits{Entries: 8, Value: 10, Integers: 12}

// valueWithModel is a value with a plain model of what it should hold.
type valueWithModel[V Value, M any] struct {
	value V
	model M
}

// checkAgainstModel changes a value and its clones in turn, so that a write which leaks into a snapshot is seen.
func checkAgainstModel[V Value, M any](t *testing.T, createValue func() (V, M), cloneModel func(M) M,
	mutateValue func(random *rand.Rand, scale int, value V, model M) M, check func(V, M),
) {
	for seed, scale := range []int{3, 10, 14, 100, 3000} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		value, model := createValue()
		snapshots := []*valueWithModel[V, M]{{value, model}}
		for range 60 {
			snapshot := snapshots[random.IntN(len(snapshots))]
			for range 1 + scale/8 {
				snapshot.model = mutateValue(random, scale, snapshot.value, snapshot.model)
			}
			check(snapshot.value, snapshot.model)
			snapshots = append(snapshots[max(len(snapshots)-3, 0):], &valueWithModel[V, M]{snapshot.value.Clone().(V), cloneModel(snapshot.model)})
			require.Equal(t, snapshot.value.AppendFingerprint(nil, 0), snapshots[len(snapshots)-1].value.AppendFingerprint(nil, 0))
		}
		for _, snapshot := range snapshots {
			check(snapshot.value, snapshot.model)
		}
	}
}

func TestStringAgreesWithItsModel(t *testing.T) {
	createValue := func() (*String, []byte) { return NewString("k", "12"), []byte("12") }
	mutateValue := func(random *rand.Rand, scale int, s *String, model []byte) []byte {
		offset, bytes := random.IntN(scale*20), strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(min(scale*4, 600)))
		s.WriteAt(bytes, offset)
		model = append(model, make([]byte, max(offset+len(bytes)-len(model), 0))...)
		copy(model[offset:], bytes)
		first := random.IntN(len(model) + 1)
		end := min(first+random.IntN(3*pageSize), len(model))
		require.Equal(t, string(model[first:end]), s.Range(first, end))
		return model
	}
	checkAgainstModel(t, createValue, slices.Clone, mutateValue, func(s *String, model []byte) {
		require.Equal(t, string(model), s.Text())
		require.Equal(t, NewRawString(string(model)).AppendFingerprint(nil, 0), s.AppendFingerprint(nil, 0))
		require.EqualValues(t, len(model), s.Size())
	})
}

func TestHashAgreesWithItsModel(t *testing.T) {
	createValue := func() (*Hash, map[string]Field) { return NewHash(), map[string]Field{} }
	mutateValue := func(random *rand.Rand, scale int, h *Hash, model map[string]Field) map[string]Field {
		name := strconv.Itoa(random.IntN(scale))
		old, exists := model[name]
		switch action := random.IntN(100); {
		case action < 55:
			next := Field{Name: name, Value: strconv.Itoa(random.IntN(1000))}
			if action%2 == 0 {
				next.Deadline = old.Deadline
			}
			require.Equal(t, !exists, h.Set(name, next.Value, action%2 == 0, smallLimits))
			model[name] = next
		case action < 75:
			require.Equal(t, exists, h.Delete(name))
			delete(model, name)
		case action < 99 && exists:
			old.Deadline = random.Int64N(20)
			h.SetDeadline(name, old.Deadline)
			model[name] = old
		case action == 99:
			now, before := random.Int64N(20), len(model)
			maps.DeleteFunc(model, func(_ string, f Field) bool { return f.Deadline != 0 && f.Deadline <= now })
			require.Len(t, h.Expire(now), before-len(model))
		}
		return model
	}
	checkAgainstModel(t, createValue, maps.Clone, mutateValue, func(h *Hash, model map[string]Field) {
		var next, size int64
		for i, field := range slices.Collect(h.All) {
			if found, _ := h.Get(field.Name); field != model[field.Name] || field != found || field != h.At(i) {
				require.Fail(t, "wrong field", "All has %v, Get %v, At %v, the model %v", field, found, h.At(i), model[field.Name])
			}
			if field.Deadline != 0 && (next == 0 || field.Deadline < next) {
				next = field.Deadline
			}
			size += int64(len(field.Name) + len(field.Value) + itemOverhead)
		}
		require.Equal(t, len(model), h.Len())
		require.Equal(t, next, h.NextDeadline())
		require.Equal(t, size, h.Size())
		rebuilt := NewHash()
		for _, field := range slices.Backward(slices.Collect(h.All)) {
			rebuilt.Set(field.Name, field.Value, false, PackLimits{Entries: 200, Value: 10})
			rebuilt.SetDeadline(field.Name, field.Deadline)
		}
		require.Equal(t, rebuilt.AppendOutcome(nil), h.AppendOutcome(nil))
		if rebuilt.Unpack(); !h.IsPacked() {
			require.Equal(t, rebuilt.AppendFingerprint(nil, 0), h.AppendFingerprint(nil, 0))
		}
	})
}

func TestSetAgreesWithItsModel(t *testing.T) {
	createValue := func() (*Set, map[string]bool) { return NewSet(true), map[string]bool{} }
	mutateValue := func(random *rand.Rand, scale int, s *Set, model map[string]bool) map[string]bool {
		name := strconv.Itoa(random.IntN(scale) - 2)
		if random.IntN(40) == 0 {
			name += "x"
		}
		require.Equal(t, model[name], s.Has(name))
		if random.IntN(3) > 0 {
			require.Equal(t, !model[name], s.Add(name, smallLimits))
			model[name] = true
		} else {
			require.Equal(t, model[name], s.Remove(name))
			delete(model, name)
		}
		return model
	}
	checkAgainstModel(t, createValue, maps.Clone, mutateValue, func(s *Set, model map[string]bool) {
		require.Equal(t, slices.Sorted(maps.Keys(model)), slices.Sorted(s.All))
		byPosition := make([]string, s.Len())
		for i := range byPosition {
			byPosition[i] = s.At(i)
		}
		require.Equal(t, slices.AppendSeq([]string{}, s.All), byPosition)
	})
}

func makeNumberedSet(from, to int) *Set {
	s := NewSet(false)
	for i := from; i < to; i++ {
		s.Add(fmt.Sprint("m", i), smallLimits)
	}
	return s
}

func TestLargeSetsWithEqualMembersHaveEqualFingerprints(t *testing.T) {
	for _, left := range []int{9, minBranchItems, maxLeafItems, 700} {
		shrunk := makeNumberedSet(0, 5000)
		for i := left; i < 5000; i++ {
			require.True(t, shrunk.Remove(fmt.Sprint("m", i)))
		}
		grown := makeNumberedSet(0, left)
		assert.Equal(t, grown.AppendFingerprint(nil, 0), shrunk.AppendFingerprint(nil, 0))
		assert.Equal(t, grown.Size(), shrunk.Size())
	}
}

func TestAnyChangeToALargeHashChangesItsFingerprint(t *testing.T) {
	h, seen := NewHash(), map[string]bool{}
	for i := range 500 {
		h.Set(strconv.Itoa(i), "v", false, smallLimits)
	}
	changes := []func(){
		func() {}, func() { h.Set("7", "w", false, smallLimits) }, func() { h.Set("7", "v", false, smallLimits); h.Set("8", "w", false, smallLimits) },
		func() { h.SetDeadline("1", 5) }, func() { h.SetDeadline("1", 6) }, func() { h.SetDeadline("1", 0); h.SetDeadline("2", 6) },
		func() { h.Delete("9"); h.Set("nine", "v", false, smallLimits) },
	}
	for _, change := range changes {
		change()
		seen[string(h.AppendFingerprint(nil, 0))] = true
	}
	assert.Len(t, seen, len(changes))
}

func TestFingerprintsShowOrderAndEncodingButOutcomesDoNot(t *testing.T) {
	makeSet := func(isIntset, unpacked bool, names ...string) Value {
		s := NewSet(isIntset)
		for _, name := range names {
			s.Add(name, smallLimits)
		}
		if unpacked {
			s.Unpack()
		}
		return s
	}
	makeHash := func(first, second string, mutate func(*Hash)) Value {
		h := NewHash()
		h.Set(first, "v", false, smallLimits)
		h.Set(second, "v", false, smallLimits)
		mutate(h)
		return h
	}
	asText := new(String)
	asText.SetText("k", "1")
	for _, equivalent := range [][]Value{
		{NewString("k", "1"), NewRawString("1"), asText},
		{makeSet(true, false, "1", "2"), makeSet(false, false, "1", "2"), makeSet(false, false, "2", "1"), makeSet(true, true, "1", "2")},
		{
			makeHash("a", "b", func(*Hash) {}), makeHash("b", "a", func(*Hash) {}), makeHash("a", "b", (*Hash).AllowDeadlines), makeHash("a", "b", (*Hash).Unpack),
			makeHash("a", "b", func(h *Hash) { h.SetDeadline("a", 5) }), makeHash("a", "b", func(h *Hash) { h.SetDeadline("a", 6) }),
		},
	} {
		fingerprints := map[string]bool{}
		for _, value := range equivalent {
			fingerprints[string(value.AppendFingerprint(nil, 0))] = true
			assert.Equal(t, equivalent[0].AppendOutcome(nil), value.AppendOutcome(nil))
		}
		assert.Len(t, fingerprints, len(equivalent))
	}
	early, late := makeHash("a", "b", func(h *Hash) { h.SetDeadline("a", 5) }), makeHash("a", "b", func(h *Hash) { h.SetDeadline("a", 105) })
	assert.Equal(t, early.AppendFingerprint(nil, 0), late.AppendFingerprint(nil, 100), "deadlines count from now")
}

func TestScanVisitsStableMembersOnce(t *testing.T) {
	s, visits := makeNumberedSet(0, 3000), map[string]int{}
	for cursor, step := int64(0), 0; cursor != 0 || step == 0; step++ {
		var page []string
		page, cursor = ScanPage(s.ScanNames(cursor, false), 7)
		for _, name := range page {
			visits[name]++
		}
		for i := range 5 {
			s.Remove(fmt.Sprint("m", 1000+5*step+i))
			s.Add(fmt.Sprint("new", step, i), smallLimits)
		}
	}
	for i := range 1000 {
		require.Equal(t, 1, visits[fmt.Sprint("m", i)])
	}
}

func TestTrieHoldsNamesOfEqualRank(t *testing.T) {
	var d dictionary[struct{}]
	d.Unpack()
	const count = 3 * maxLeafItems
	for i := range count {
		d.put(&member{rank: 1 << rankBits, name: strconv.Itoa(i)})
	}
	assert.Len(t, slices.Collect(d.ScanNames(MaxScanRank, false)), count)
	assert.Len(t, slices.Collect(d.ScanNames(MaxScanRank, true)), count)
	page, _ := ScanPage(slices.Values([]string{"a", "a", "b"}), 1)
	assert.Len(t, page, 2, "a cursor cannot stop inside a rank")
	for i := range count {
		entry, _ := d.find(&member{rank: 1 << rankBits, name: strconv.Itoa(i)})
		require.NotNil(t, entry)
		d.remove(entry, 0)
	}
	assert.Zero(t, d.Len())
}

func TestPreviewsAreBounded(t *testing.T) {
	assert.Len(t, makeNumberedSet(0, 500).Preview(3), 3)
	h := NewHash()
	h.Set("a", "1", false, smallLimits)
	h.Set("b", "2", false, smallLimits)
	h.SetDeadline("b", 7)
	assert.Equal(t, []Element{{Name: "b", Value: "2", Deadline: 7}}, h.Preview(1))
	sparse := NewRawString("")
	sparse.WriteAt("x", 1<<28)
	assert.Len(t, sparse.Preview(1)[0].Value, PreviewBytes)
}
