package commands

import (
	"math"
	"strconv"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareSortedSetCommands() []Spec {
	return []Spec{
		{Name: "zadd", Arity: -4, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleZadd,
			Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", Summary: "Adds members to a sorted set, or changes their scores."},
		{Name: "zincrby", Arity: 4, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handleZadd,
			Syntax: "key increment member", Summary: "Adds to a member's score, which starts at 0."},
		{Name: "zrem", Arity: -3, Flags: Write | Fast, Keys: OneKey, Run: handleZrem,
			Syntax: "key member [member ...]", Summary: "Removes members, and counts those that were there."},
		{Name: "zcard", Arity: 2, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleLength[*keyspace.SortedSet],
			Syntax: "key", Summary: "Counts a sorted set's members."},
		{Name: "zscore", Arity: 3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleZscore,
			Syntax: "key member", Summary: "Reads a member's score."},
		{Name: "zmscore", Arity: -3, Flags: ReadOnly | Fast, Keys: OneKey, Run: handleZmscore,
			Syntax: "key member [member ...]", Summary: "Reads the scores of several members."},
		{Name: "zrank", Arity: -3, Flags: ReadOnly | Fast, Keys: OneKey, Run: lowest.handleRank,
			Syntax: "key member [WITHSCORE]", Summary: "Returns a member's rank, counting from 0 at the lowest score."},
		{Name: "zrevrank", Arity: -3, Flags: ReadOnly | Fast, Keys: OneKey, Run: highest.handleRank,
			Syntax: "key member [WITHSCORE]", Summary: "Returns a member's rank, counting from 0 at the highest score."},
		{Name: "zrandmember", Arity: -2, Flags: ReadOnly, Keys: OneKey, Run: handleZrandmember,
			Syntax: "key [count [WITHSCORES]]", Summary: "Picks members at random; a negative count allows repeats."},
		{Name: "zscan", Arity: -3, Flags: ReadOnly, Keys: OneKey, Run: handleZscan,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Lists members with their scores, one page at a time."},
		{Name: "zpopmin", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: lowest.handlePop,
			Syntax: "key [count]", Summary: "Takes the members with the lowest scores."},
		{Name: "zpopmax", Arity: -2, Flags: Write | Fast, Keys: OneKey, Run: highest.handlePop,
			Syntax: "key [count]", Summary: "Takes the members with the highest scores."},
		{Name: "bzpopmin", Arity: -3, Flags: Write | Blocking | Fast, Keys: keysThenTimeout, Run: lowest.handleBlockingPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the lowest member of the first sorted set that has one, or blocks."},
		{Name: "bzpopmax", Arity: -3, Flags: Write | Blocking | Fast, Keys: keysThenTimeout, Run: highest.handleBlockingPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the highest member of the first sorted set that has one, or blocks."},
		{Name: "zmpop", Arity: -4, Flags: Write, Keys: CountedKeys(1), Run: handleZmpop,
			Syntax: "numkeys key [key ...] <MIN | MAX> [COUNT count]", Summary: "Pops members from the first sorted set that has any."},
		{Name: "bzmpop", Arity: -5, Flags: Write | Blocking, Keys: CountedKeys(2), Run: handleZmpop,
			Syntax: "timeout numkeys key [key ...] <MIN | MAX> [COUNT count]", Summary: "Like ZMPOP, but blocks if every sorted set is empty."},
	}
}

// scoreEnd is one end of a sorted set.
type scoreEnd bool

const (
	lowest  scoreEnd = false
	highest scoreEnd = true
)

func (c *Call) sortedSetLimits() keyspace.PackLimits {
	return keyspace.PackLimits{Entries: c.Config.ZsetMaxListpackEntries, Value: c.Config.ZsetMaxListpackValue}
}

type zaddOptions struct{ nx, xx, gt, lt, ch, incr bool }

// parseZaddOptions parses the options, and returns the scores and members after them.
func (c *Call) parseZaddOptions() (z zaddOptions, pairs []string) {
	z.incr = c.Name() == "zincrby"
	o := c.ReadOptions(2)
	for hasMore := o.Rest[0] >= "A"; hasMore; { // a score seldom starts with a letter
		switch {
		case o.Accept("NX", 0):
			z.nx = true
		case o.Accept("XX", 0):
			z.xx = true
		case o.Accept("GT", 0):
			z.gt = true
		case o.Accept("LT", 0):
			z.lt = true
		case o.Accept("CH", 0):
			z.ch = true
		case o.Accept("INCR", 0):
			z.incr = true
		default:
			hasMore = false
		}
	}
	switch {
	case len(o.Rest) == 0 || len(o.Rest)%2 != 0:
		c.Fail(ErrSyntax)
	case z.nx && z.xx:
		c.Fail(resp.Error("ERR XX and NX options at the same time are not compatible"))
	case z.nx && (z.gt || z.lt) || z.gt && z.lt:
		c.Fail(resp.Error("ERR GT, LT, and/or NX options at the same time are not compatible"))
	case z.incr && len(o.Rest) > 2:
		c.Fail(resp.Error("ERR INCR option supports a single increment-element pair"))
	}
	return z, o.Rest
}

func (z zaddOptions) needOldScore() bool { return z.nx || z.xx || z.gt || z.lt || z.incr }

// apply returns the score that a member is to have, if the conditions allow it.
func (z zaddOptions) apply(set *keyspace.SortedSet, member string, score float64) (next float64, allowed bool) {
	old, exists := set.Score(member)
	if !exists || z.nx {
		return score, !exists && !z.xx
	}
	if z.incr {
		score += old
	}
	return score, (!z.gt || score > old) && (!z.lt || score < old)
}

func handleZadd(c *Call) resp.Value {
	key, limits := c.Args[1], c.sortedSetLimits()
	options, pairs := c.parseZaddOptions()
	scores := make([]float64, 0, 8)
	for i := 0; i < len(pairs); i += 2 {
		scores = append(scores, c.parseFloat(pairs[i]))
	}
	var set *keyspace.SortedSet
	if options.xx {
		set = editValue[*keyspace.SortedSet](c, key)
	} else {
		set = editOrCreateValue(c, key, keyspace.NewSortedSet)
	}
	if c.Failed() {
		return c.Failure()
	}
	if set != nil && len(scores) > limits.Entries {
		set.Unpack()
	}
	added, changed, result := 0, 0, resp.Null
	for i, score := range scores {
		member := pairs[2*i+1]
		if options.needOldScore() {
			var allowed bool
			if score, allowed = options.apply(set, member, score); math.IsNaN(score) {
				return resp.Error("ERR resulting score is not a number (NaN)")
			} else if !allowed {
				continue
			}
			result = resp.Double(score)
		}
		isNew, isChanged := set.Put(member, score, limits)
		if isNew {
			added++
		}
		if isChanged {
			changed++
		}
	}
	if changed > 0 {
		event := "zadd"
		if options.incr {
			event = "zincr"
		}
		c.DB.NotifyChange(key, event)
		c.CountChanges(changed)
	}
	switch {
	case options.incr:
		return result
	case options.ch:
		return resp.Int(changed)
	}
	return resp.Int(added)
}

func handleZrem(c *Call) resp.Value {
	set, removed := editValue[*keyspace.SortedSet](c, c.Args[1]), 0
	for _, member := range c.Args[2:] {
		if set.Remove(member) {
			removed++
		}
	}
	return c.notifyRemoval(c.Args[1], "zrem", removed)
}

func makeScoreReply(set *keyspace.SortedSet, member string) resp.Value {
	if score, found := set.Score(member); found {
		return resp.Double(score)
	}
	return resp.Null
}

func handleZscore(c *Call) resp.Value {
	return makeScoreReply(readValue[*keyspace.SortedSet](c, c.Args[1]), c.Args[2])
}

func handleZmscore(c *Call) resp.Value {
	set := readValue[*keyspace.SortedSet](c, c.Args[1])
	return c.ReplyForEach(c.Args[2:], func(member string) resp.Value { return makeScoreReply(set, member) })
}

func (end scoreEnd) handleRank(c *Call) resp.Value {
	withScore := len(c.Args) == 4
	if len(c.Args) > 4 {
		return ErrArity(c.Name())
	}
	if withScore && !IsKeyword(c.Args[3], "WITHSCORE") {
		return ErrSyntax
	}
	set := readValue[*keyspace.SortedSet](c, c.Args[1])
	score, found := set.Score(c.Args[2])
	if !found && withScore {
		return resp.NullArray
	} else if !found {
		return resp.Null
	}
	rank := set.Rank(keyspace.ScoredMember{Score: score, Member: c.Args[2]})
	if end == highest {
		rank = set.Len() - 1 - rank
	}
	if withScore {
		return resp.Array(resp.Int(rank), resp.Double(score))
	}
	return resp.Int(rank)
}

func handleZrandmember(c *Call) resp.Value {
	count, withScores, hasCount := int64(1), false, len(c.Args) > 2
	if hasCount {
		count, withScores = c.parsePickCount("WITHSCORES")
	}
	set := readValue[*keyspace.SortedSet](c, c.Args[1])
	if set == nil {
		return makeOptionalCountReply(nil, hasCount)
	}
	isWholeSet := count >= int64(set.Len())
	return makeOptionalCountReply(c.buildPickReply(count, set, withScores, func(rank int) (string, resp.Value) {
		if isWholeSet {
			rank = set.Len() - 1 - rank // Redis lists a whole set from the top
		}
		picked := set.At(rank)
		return picked.Member, resp.Double(picked.Score)
	}).Items, hasCount)
}

func handleZscan(c *Call) resp.Value {
	cursor, set := c.parseScanCursor(c.Args[2]), readValue[*keyspace.SortedSet](c, c.Args[1])
	if set == nil {
		return buildScanReply(0, nil)
	}
	members, next := c.scanPage(set, cursor, c.parseScanOptions(3))
	var items []resp.Value
	for _, member := range members {
		score, _ := set.Score(member)
		digits := resp.FormatDouble(score)
		if !set.IsPacked() && !math.IsInf(score, 0) {
			digits = strconv.FormatFloat(score, 'g', 17, 64)
		}
		items = append(items, resp.Bulk(member), resp.Bulk(digits))
	}
	return buildScanReply(next, items)
}

// scoreLayout is how a reply lists members.
type scoreLayout uint8

const (
	membersOnly  scoreLayout = iota
	flatScores               // member, score, member, score
	pairedScores             // an array for each member
)

// scoreLayout returns the layout of WITHSCORES, which depends on the protocol.
func (c *Call) scoreLayout() scoreLayout {
	if c.Protocol() == 2 {
		return flatScores
	}
	return pairedScores
}

// newReply preallocates n members.
func (layout scoreLayout) newReply(n int) scoredReply {
	if layout != membersOnly {
		n *= 2
	}
	return scoredReply{layout, make([]resp.Value, 0, n)}
}

// scoredReply gathers members for a reply.
type scoredReply struct {
	layout scoreLayout
	items  []resp.Value
}

func (r *scoredReply) add(item *keyspace.ScoredMember) {
	if r.items = append(r.items, resp.Bulk(item.Member)); r.layout != membersOnly {
		r.items = append(r.items, resp.Double(item.Score))
	}
}

func (r *scoredReply) toReply() resp.Value {
	if r.layout != pairedScores {
		return resp.Array(r.items...)
	}
	return groupPairs(r.items)
}

// buildRangeReply lists the members from one rank up to but not including another.
func (layout scoreLayout) buildRangeReply(set *keyspace.SortedSet, from, to int, start scoreEnd) resp.Value {
	reply := layout.newReply(to - from)
	for item := range set.Range(from, to, start == highest) {
		reply.add(item)
	}
	return reply.toReply()
}

func (end scoreEnd) popMany(c *Call, key string, set *keyspace.SortedSet, count int64, layout scoreLayout) resp.Value {
	from, to := computeEndRange(set.Len(), count, end == highest)
	reply := layout.buildRangeReply(set, from, to, end)
	set.RemoveRange(from, to)
	event := "zpopmin"
	if end == highest {
		event = "zpopmax"
	}
	c.notifyRemoval(key, event, to-from)
	return reply
}

func (end scoreEnd) handlePop(c *Call) resp.Value {
	count, layout := int64(1), flatScores
	if len(c.Args) > 3 {
		return ErrSyntax
	} else if len(c.Args) == 3 {
		count, layout = c.ParseCount(c.Args[2]), c.scoreLayout()
	}
	if set := editValue[*keyspace.SortedSet](c, c.Args[1]); set != nil {
		return end.popMany(c, c.Args[1], set, count, layout)
	}
	return resp.Array()
}

func (end scoreEnd) handleBlockingPop(c *Call) resp.Value {
	return popFirst(c, c.parsePopWithTimeout(), func(key string, set *keyspace.SortedSet) resp.Value {
		popped := end.popMany(c, key, set, 1, flatScores).Items
		return resp.Array(resp.Bulk(key), popped[0], popped[1])
	})
}

func handleZmpop(c *Call) resp.Value {
	r := c.parsePopWithCount("MIN", "MAX")
	return popFirst(c, r, func(key string, set *keyspace.SortedSet) resp.Value {
		return resp.Array(resp.Bulk(key), scoreEnd(r.isTail).popMany(c, key, set, r.count, pairedScores))
	})
}
