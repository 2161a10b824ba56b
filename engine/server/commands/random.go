package commands

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// MaxRandomPicks bounds a negative count in SRANDMEMBER, HRANDFIELD and ZRANDMEMBER, which no size of value bounds.
const MaxRandomPicks = 1_000_000

// parsePickCount parses the count of a command that picks at random, and the keyword that may follow it to ask for pairs.
func (c *Call) parsePickCount(pairsOption string) (count int64, pairs bool) {
	count, pairs = c.ParseIntInRange(c.Args[2], -math.MaxInt64, math.MaxInt64), len(c.Args) > 3
	if len(c.Args) > 4 || pairs && !IsKeyword(c.Args[3], pairsOption) {
		c.Fail(ErrSyntax)
	}
	if pairs && max(count, -count) > math.MaxInt64/2 {
		c.Fail(resp.Error("ERR value is out of range"))
	}
	return count, pairs
}

// pickIndexes picks positions in a collection: count distinct ones, or if count is negative, -count with repeats.
func (c *Call) pickIndexes(count int64, collection keyspace.Value) []int {
	length, encoding := collection.Len(), collection.Encoding()
	if count < -MaxRandomPicks {
		c.FailUnsupported("ERR txlab picks at most %d random elements in one command", MaxRandomPicks)
		return nil
	}
	if count < 0 {
		indexes := make([]int, -count)
		for i := range indexes {
			indexes[i] = c.pickIndex(length)
		}
		return indexes
	}
	if count >= int64(length) {
		indexes := make([]int, length)
		for i := range indexes {
			indexes[i] = i
		}
		// SPOP lists a whole set as SUNION does.
		return ApplyOrder(c, indexes, encoding == "hashtable" || encoding == "listpack" && c.Name() == "spop")
	}
	indexes := c.pickDistinct(int(count), length)
	if strings.HasPrefix(encoding, "listpack") { // Redis samples a listpack in one pass
		slices.Sort(indexes)
	}
	return indexes
}

// pickDistinct asks the chooser for each position among those left. Once it declines, the generator picks the rest.
func (c *Call) pickDistinct(count, length int) (indexes []int) {
	var chosen []int // sorted
	// The position of the index-th element that is not chosen.
	toPosition := func(index int) int {
		return index + sort.Search(len(chosen), func(i int) bool { return chosen[i]-i > index })
	}
	for len(chosen) < count {
		index, isChosen := c.chooseIndex(length - len(chosen))
		if !isChosen {
			break
		}
		position := toPosition(index)
		indexes, chosen = append(indexes, position), slices.Insert(chosen, position-index, position)
	}
	// Floyd's sampling draws once for each pick.
	drawn := map[int]bool{}
	for top := length - count; top < length-len(chosen); top++ {
		index := c.DrawRandom(top + 1)
		if drawn[index] {
			index = top
		}
		drawn[index] = true
	}
	for _, index := range slices.Sorted(maps.Keys(drawn)) {
		indexes = append(indexes, toPosition(index))
	}
	return indexes
}

// buildPickReply lists elements that pickIndexes picks, each with its value if pairs is set.
func (c *Call) buildPickReply(count int64, collection keyspace.Value, pairs bool, getElement func(position int) (name string, value resp.Value)) resp.Value {
	var items []resp.Value
	var size int64
	for _, position := range c.pickIndexes(count, collection) {
		name, value := getElement(position)
		switch {
		case !pairs:
			items, value = append(items, resp.Bulk(name)), resp.Null
		case c.Protocol() == 2:
			items = append(items, resp.Bulk(name), value)
		default:
			items = append(items, resp.Array(resp.Bulk(name), value))
		}
		if size += int64(len(name) + len(value.Str)); !c.CheckReplySize(size) {
			break
		}
	}
	return resp.Array(items...)
}

// pickIndex picks a number in [0, count): the chooser's if it has one, and otherwise the seeded generator's.
func (c *Call) pickIndex(count int) int {
	if index, isChosen := c.chooseIndex(count); isChosen {
		return index
	}
	return c.DrawRandom(count)
}

func (c *Call) chooseIndex(count int) (index int, isChosen bool) {
	if count == 1 || c.Chooser() == nil {
		return 0, count == 1
	}
	chosen, isChosen := c.Chooser().ChooseIndex(int64(count))
	return int(chosen), isChosen
}

// isOrderReversed reports whether count elements that come from a hash table are listed in reverse.
func (c *Call) isOrderReversed(count int) bool {
	return count > 1 && c.Chooser() != nil && c.Chooser().IsOrderReversed()
}

// ApplyOrder reverses the items in place if they come from a hash table and the run reverses those.
func ApplyOrder[T any](c *Call, items []T, isHashTable bool) []T {
	if isHashTable && c.isOrderReversed(len(items)) {
		slices.Reverse(items)
	}
	return items
}

// chooseAlternative reports whether the chooser picks the second of two behaviours.
func (c *Call) chooseAlternative() bool {
	return c.Chooser() != nil && c.Chooser().ChooseVariant(2) == 1
}
