package commands

import (
	"cmp"
	"math"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareSortedSetAlgebraCommands() []Spec {
	const (
		inputs     = "numkeys key [key ...]"
		weighted   = inputs + " [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]"
		storeFlags = Write | DenyOOM
	)
	return []Spec{
		{Name: "zunion", Arity: -3, Flags: ReadOnly, Keys: CountedKeys(1), Run: handleZunion,
			Syntax: weighted + " [WITHSCORES]", Summary: "Lists the members that are in any of the sets, with their scores combined."},
		{Name: "zinter", Arity: -3, Flags: ReadOnly, Keys: CountedKeys(1), Run: handleZinter,
			Syntax: weighted + " [WITHSCORES]", Summary: "Lists the members that are in all of the sets, with their scores combined."},
		{Name: "zdiff", Arity: -3, Flags: ReadOnly, Keys: CountedKeys(1), Run: handleZdiff,
			Syntax: inputs + " [WITHSCORES]", Summary: "Lists the members of the first set that are in none of the others."},
		{Name: "zunionstore", Arity: -4, Flags: storeFlags, Keys: OneKey.withCountedKeys(2), Run: handleZunion,
			Syntax: "destination " + weighted, Summary: "Stores what ZUNION would list."},
		{Name: "zinterstore", Arity: -4, Flags: storeFlags, Keys: OneKey.withCountedKeys(2), Run: handleZinter,
			Syntax: "destination " + weighted, Summary: "Stores what ZINTER would list."},
		{Name: "zdiffstore", Arity: -4, Flags: storeFlags, Keys: OneKey.withCountedKeys(2), Run: handleZdiff,
			Syntax: "destination " + inputs, Summary: "Stores what ZDIFF would list."},
		{Name: "zintercard", Arity: -3, Flags: ReadOnly, Keys: CountedKeys(1), Run: handleZintercard,
			Syntax: inputs + " [LIMIT limit]", Summary: "Counts the members that are in all of the sets."},
	}
}

// operand is an input of ZUNION and related commands: a sorted set, a plain set whose scores are all 1, or a missing key.
type operand struct {
	call      *Call
	sortedSet *keyspace.SortedSet
	set       *keyspace.Set
	length    int
	weight    float64
}

func (input *operand) lookupScore(member string) (float64, bool) {
	if input.call.ChargeLookups(1); input.set != nil {
		return 1, input.set.Has(member)
	}
	return input.sortedSet.Score(member)
}

func (input *operand) all(yield func(keyspace.ScoredMember) bool) {
	visit := func(item keyspace.ScoredMember) bool {
		input.call.ChargeLookups(1)
		return yield(item)
	}
	if input.set != nil {
		input.set.All(func(member string) bool { return visit(keyspace.ScoredMember{Score: 1, Member: member}) })
	} else if input.sortedSet != nil {
		input.sortedSet.Range(0, input.length, false)(func(item *keyspace.ScoredMember) bool { return visit(*item) })
	}
}

// combination is a parsed call of ZUNION or a related command.
type combination struct {
	operands  []operand
	aggregate string
	layout    scoreLayout
	limit     int64
}

// parseOperands looks up the keys, which Redis does before it reads any option.
func (c *Call) parseOperands() ([]operand, OptionReader) {
	o := c.ReadOptions(1)
	if c.Spec.Flags&Write != 0 {
		o.Next()
	}
	count := c.ParseInt(o.Next())
	if count < 1 {
		c.Fail(Errorf("ERR at least 1 input key is needed for '%s' command", c.Name()))
	} else if count > int64(len(o.Rest)) {
		c.Fail(ErrSyntax)
	}
	var operands []operand
	for !c.Failed() && int64(len(operands)) < count {
		input := operand{call: c, weight: 1}
		switch value := c.lookupSource(o.Next()).(type) {
		case *keyspace.SortedSet:
			input.sortedSet, input.length = value, value.Len()
		case *keyspace.Set:
			input.set, input.length = value, value.Len()
		case nil:
		default:
			c.Fail(errWrongType)
		}
		operands = append(operands, input)
	}
	return operands, o
}

func (c *Call) parseCombination(weighted bool) combination {
	operands, o := c.parseOperands()
	k, isCardinality := combination{operands: operands, aggregate: "SUM"}, c.Name() == "zintercard"
	for o.HasMore() {
		switch {
		case weighted && o.Accept("WEIGHTS", len(operands)):
			for i := range operands {
				operands[i].weight = c.parseFloatOr(o.Next(), resp.Error("ERR weight value is not a float"))
			}
		case weighted && o.Accept("AGGREGATE", 1):
			if k.aggregate = ToUpper(o.Next()); !slices.Contains([]string{"SUM", "MIN", "MAX", "COUNT"}, k.aggregate) {
				c.Fail(ErrSyntax)
			}
		case !isCardinality && c.Spec.Flags&Write == 0 && o.Accept("WITHSCORES", 0):
			k.layout = c.scoreLayout()
		case isCardinality && o.Accept("LIMIT", 1):
			k.limit = c.ParseIntOr(o.Next(), 0, math.MaxInt64, resp.Error("ERR LIMIT can't be negative"))
		default:
			c.Fail(ErrSyntax)
		}
	}
	return k
}

// sortOperandsBySize orders the operands as Redis does, which shows in how sums round.
func (k *combination) sortOperandsBySize() {
	slices.SortStableFunc(k.operands, func(a, b operand) int { return cmp.Compare(a.length, b.length) })
}

func (k *combination) applyWeight(input *operand, score float64) float64 {
	if k.aggregate == "COUNT" {
		return input.weight
	}
	return float64(input.weight * score) // the conversion keeps a processor from fusing this with the sum
}

func (k *combination) aggregateScores(total, next float64) float64 {
	switch {
	case k.aggregate == "SUM" || k.aggregate == "COUNT":
		return zeroIfNaN(total + next)
	case k.aggregate == "MIN" && next < total, k.aggregate == "MAX" && next > total:
		return next
	}
	return total
}

func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

func (k *combination) computeUnion() (members []keyspace.ScoredMember) {
	k.sortOperandsBySize()
	indexByMember := map[string]int{}
	for i := range k.operands {
		input := &k.operands[i]
		for item := range input.all {
			item.Score = zeroIfNaN(k.applyWeight(input, item.Score))
			if index, seen := indexByMember[item.Member]; seen {
				members[index].Score = k.aggregateScores(members[index].Score, item.Score)
			} else {
				indexByMember[item.Member], members = len(members), append(members, item)
			}
		}
	}
	return members
}

func (k *combination) computeIntersection() (members []keyspace.ScoredMember) {
	k.sortOperandsBySize()
candidates:
	for item := range k.operands[0].all {
		item.Score = zeroIfNaN(k.applyWeight(&k.operands[0], item.Score))
		for i := 1; i < len(k.operands); i++ {
			score, found := k.operands[i].lookupScore(item.Member)
			if !found {
				continue candidates
			}
			item.Score = k.aggregateScores(item.Score, k.applyWeight(&k.operands[i], score))
		}
		if members = append(members, item); int64(len(members)) == k.limit {
			break
		}
	}
	return members
}

// computeDifference looks up in each further set, or iterates over it, whichever is less work.
func (k *combination) computeDifference() []keyspace.ScoredMember {
	members, excluded := slices.Collect(k.operands[0].all), map[string]bool{}
	for _, input := range k.operands[1:] {
		if input.length < len(members) {
			for item := range input.all {
				excluded[item.Member] = true
			}
			continue
		}
		members = slices.DeleteFunc(members, func(item keyspace.ScoredMember) bool {
			_, found := input.lookupScore(item.Member)
			return found
		})
	}
	return slices.DeleteFunc(members, func(item keyspace.ScoredMember) bool { return excluded[item.Member] })
}

func handleZunion(c *Call) resp.Value { return c.combineSorted(true, (*combination).computeUnion) }
func handleZinter(c *Call) resp.Value {
	return c.combineSorted(true, (*combination).computeIntersection)
}
func handleZdiff(c *Call) resp.Value { return c.combineSorted(false, (*combination).computeDifference) }

func handleZintercard(c *Call) resp.Value {
	k := c.parseCombination(false)
	if c.Failed() {
		return c.Failure()
	}
	return resp.Int(len(k.computeIntersection()))
}

func (c *Call) combineSorted(weighted bool, operation func(*combination) []keyspace.ScoredMember) resp.Value {
	k := c.parseCombination(weighted)
	if c.Failed() {
		return c.Failure()
	}
	members := operation(&k)
	slices.SortFunc(members, func(a, b keyspace.ScoredMember) int {
		if a.Before(&b) {
			return -1
		}
		return 1
	})
	if c.Spec.Flags&Write != 0 {
		return c.storeSorted(members)
	}
	reply := k.layout.newReply(len(members))
	for i := range members {
		reply.add(&members[i])
	}
	return reply.toReply()
}

// storeSorted replaces the command's first key with a sorted set, or deletes it if there are no members.
func (c *Call) storeSorted(members []keyspace.ScoredMember) resp.Value {
	set, limits := keyspace.NewSortedSet(), c.sortedSetLimits()
	if len(members) > limits.Entries || slices.ContainsFunc(members, func(item keyspace.ScoredMember) bool { return len(item.Member) > limits.Value }) {
		set.Unpack()
	}
	for _, item := range members {
		set.Put(item.Member, item.Score, limits)
	}
	return c.storeResult(c.Args[1], set, c.Name())
}
