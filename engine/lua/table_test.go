package lua

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := []Value{True, False, Number(0), Number(-1), Number(0.5), Number(1 << 40), &Table{}, &Table{}}
		for i := range 1 + random.IntN(200) {
			keys = append(keys, Number(i+1))
			if i%3 == 0 {
				keys = append(keys, String(strconv.Itoa(i)))
			}
		}
		table, model := NewTable(random.IntN(9), random.IntN(9)), map[Value]Value{}
		for step := range 2000 {
			key := keys[random.IntN(len(keys))]
			// The table fills and empties by turns.
			if (random.IntN(5) == 0) == (step/500%2 == 0) {
				table.Set(key, Nil)
				delete(model, key)
			} else {
				model[key] = Number(step)
				table.Set(key, model[key])
			}
			n := table.Len()
			if n > 0 && model[Number(n)] == nil || model[Number(n+1)] != nil {
				require.Failf(t, "not a border", "seed %d, step %d: %d", seed, step, n)
			}
			if step%100 != 0 {
				continue
			}
			pairs := 0
			for key, v := range table.All() {
				pairs++
				require.True(t, model[key] == v && table.Get(key) == v, "seed %d, step %d", seed, step)
			}
			require.Len(t, model, pairs)
		}
	}
}

func TestPairsGivesTheListAndThenInsertionOrder(t *testing.T) {
	assert.Equal(t, "1 2 3 z a 20240101 m ", runForResult(t, Options{}, `
		local t,order={1,2,3},''
		t.z=1 t.a=1 t[20240101]=1 t.m=1
		for k in pairs(t) do t[k]=nil order=order..k..' ' end
		return order`))
}

func TestLengthOfPowersOfTwo(t *testing.T) {
	table := NewTable(0, 64)
	for shift := range 50 {
		table.Set(Number(int64(1)<<shift), True)
	}
	assert.Equal(t, 2, table.Len())
}

func TestMoveStaysInsideTheArray(t *testing.T) {
	table := NewList(Number(1), Number(2), Number(3))
	assert.False(t, table.MoveRange(1, 3, 2))
	assert.False(t, table.MoveRange(2, 3, 0))
	assert.True(t, table.MoveRange(1, 2, 2))
	assert.Equal(t, "1 1 2", formatValues(table.array))
}
