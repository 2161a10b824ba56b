package commands

import (
	"iter"
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareSetAlgebraCommands() []Spec {
	const sources, stored = "key [key ...]", "destination key [key ...]"
	return []Spec{
		{Name: "sinter", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: handleSinter,
			Syntax: sources, Summary: "Lists the members that are in every set."},
		{Name: "sinterstore", Arity: -3, Flags: Write | DenyOOM, Keys: AllKeys, Run: makeSetStoreHandler(computeIntersection),
			Syntax: stored, Summary: "Stores the members that are in every set."},
		{Name: "sintercard", Arity: -3, Flags: ReadOnly, Keys: CountedKeys(1), Run: handleSintercard,
			Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts the members that are in every set."},
		{Name: "sunion", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: makeSetListHandler(computeUnion),
			Syntax: sources, Summary: "Lists the members that are in any of the sets."},
		{Name: "sunionstore", Arity: -3, Flags: Write | DenyOOM, Keys: AllKeys, Run: makeSetStoreHandler(computeUnion),
			Syntax: stored, Summary: "Stores the members that are in any of the sets."},
		{Name: "sdiff", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: makeSetListHandler(computeDifference),
			Syntax: sources, Summary: "Lists the members of the first set that are in none of the others."},
		{Name: "sdiffstore", Arity: -3, Flags: Write | DenyOOM, Keys: AllKeys, Run: makeSetStoreHandler(computeDifference),
			Syntax: stored, Summary: "Stores the members of the first set that are in none of the others."},
	}
}

// setOperation makes a new set, with the order and encoding that Redis's has.
type setOperation func(c *Call, sets []*keyspace.Set) *keyspace.Set

// readSourceSets has an empty set for each missing key.
func (c *Call) readSourceSets(keys []string) []*keyspace.Set {
	sets := make([]*keyspace.Set, len(keys))
	for i, key := range keys {
		if sets[i] = readSource[*keyspace.Set](c, key); sets[i] == nil {
			sets[i] = keyspace.NewSet(true)
		}
	}
	return sets
}

func makeSetListHandler(operation setOperation) func(*Call) resp.Value {
	return func(c *Call) resp.Value {
		sets := c.readSourceSets(c.Args[1:])
		return c.buildMembersReply(operation(c, sets), slices.ContainsFunc(sets, func(set *keyspace.Set) bool { return !set.IsIntset() }))
	}
}

func makeSetStoreHandler(operation setOperation) func(*Call) resp.Value {
	return func(c *Call) resp.Value {
		sets := c.readSourceSets(c.Args[2:])
		if c.Failed() {
			return c.Failure()
		}
		result := operation(c, sets)
		// A listpack keeps the order in which a hash table was iterated. SINTERSTORE has sorted that set to the front.
		if c.Name() != "sunionstore" {
			sets = sets[:1]
		}
		fromHashTable := slices.ContainsFunc(sets, func(set *keyspace.Set) bool { return !set.IsPacked() })
		if fromHashTable && result.Encoding() == "listpack" && c.isOrderReversed(result.Len()) {
			names := slices.Collect(result.All)
			slices.Reverse(names)
			result = c.addAll(keyspace.NewSet(false), slices.Values(names))
		}
		return c.storeResult(c.Args[1], result, c.Name())
	}
}

func (c *Call) addAll(set *keyspace.Set, names iter.Seq[string]) *keyspace.Set {
	limits := c.setLimits()
	for name := range names {
		c.ChargeLookups(1)
		set.Add(name, limits)
	}
	return set
}

func compareSizes(a, b *keyspace.Set) int { return a.Len() - b.Len() }

func computeUnion(c *Call, sets []*keyspace.Set) *keyspace.Set {
	result, base, limits := keyspace.NewSet(true), slices.MaxFunc(sets, compareSizes), c.setLimits()
	// A result too large to be packed has no order to keep, so it can share the largest set's tree.
	sharesTree := !base.IsPacked() && base.Len() > max(limits.Entries, limits.Integers)
	if sharesTree {
		result = base.Clone().(*keyspace.Set)
	}
	for _, set := range sets {
		if !sharesTree || set != base {
			c.addAll(result, set.All)
		}
	}
	return result
}

// computeDifference either tests each member of the first set against the others, or copies it and removes their members,
// whichever is less work.
func computeDifference(c *Call, sets []*keyspace.Set) *keyspace.Set {
	first, others := sets[0], sets[1:]
	lookupCount, removalCount := 0, 0
	for _, set := range sets {
		lookupCount, removalCount = lookupCount+first.Len()*min(set.Len(), 1), removalCount+set.Len()
	}
	if lookupCount/2 <= removalCount {
		return c.addAll(keyspace.NewSet(true), c.filterMembers(first, others, false))
	}
	c.ChargeLookups(removalCount)
	result := computeUnion(c, sets[:1])
	for _, set := range others {
		for name := range set.All {
			result.Remove(name)
		}
	}
	return result
}

// filterMembers yields the members of a set that all of the others have, or that none has.
func (c *Call) filterMembers(set *keyspace.Set, others []*keyspace.Set, mustBeMember bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range set.All {
			c.ChargeLookups(len(others))
			if !slices.ContainsFunc(others, func(other *keyspace.Set) bool { return other.Has(name) != mustBeMember }) && !yield(name) {
				return
			}
		}
	}
}

// iterateCommonMembers walks the smallest set, which it puts first.
func (c *Call) iterateCommonMembers(sets []*keyspace.Set) iter.Seq[string] {
	slices.SortStableFunc(sets, compareSizes)
	return c.filterMembers(sets[0], sets[1:], true)
}

func computeIntersection(c *Call, sets []*keyspace.Set) *keyspace.Set {
	names := slices.Collect(c.iterateCommonMembers(sets))
	hasNonInteger := slices.ContainsFunc(names, func(name string) bool {
		_, isInteger := resp.ParseInt(name)
		return !isInteger
	})
	ofIntegers := sets[0].IsIntset() || !hasNonInteger && len(names) <= c.Config.SetMaxIntsetEntries
	return c.addAll(keyspace.NewSet(ofIntegers), slices.Values(names))
}

func handleSinter(c *Call) resp.Value {
	sets := c.readSourceSets(c.Args[1:])
	names := slices.Collect(c.iterateCommonMembers(sets))
	return resp.Set(resp.Bulks(ApplyOrder(c, names, !sets[0].IsPacked())).Items...)
}

func handleSintercard(c *Call) resp.Value {
	keys := c.ParseIntOr(c.Args[1], 1, math.MaxInt64, resp.Error("ERR numkeys should be greater than 0"))
	if keys > int64(len(c.Args)-2) {
		return resp.Error("ERR Number of keys can't be greater than number of args")
	}
	var limit, count int64
	for o := c.ReadOptions(2 + int(keys)); o.HasMore(); {
		if !o.Accept("LIMIT", 1) {
			return ErrSyntax
		}
		limit = c.ParseIntOr(o.Next(), 0, math.MaxInt64, resp.Error("ERR LIMIT can't be negative"))
	}
	if c.Failed() {
		return c.Failure()
	}
	for range c.iterateCommonMembers(c.readSourceSets(c.Args[2:][:keys])) {
		if count++; count == limit {
			break
		}
	}
	return resp.Int(count)
}
