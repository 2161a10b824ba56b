package commands

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

func declareSortedSetRangeCommands() []Spec {
	const limit = "[LIMIT offset count]"
	return []Spec{
		{Name: "zrange", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{acceptsRangeOptions: true}.handleRange,
			Syntax: "key start stop [BYSCORE | BYLEX] [REV] " + limit + " [WITHSCORES]", Summary: "Reads members by place, by score or by name."},
		{Name: "zrangestore", Arity: -5, Flags: Write | DenyOOM, Keys: twoKeys, Run: handleZrangestore,
			Syntax: "destination source start stop [BYSCORE | BYLEX] [REV] " + limit, Summary: "Stores what ZRANGE would read in another key."},
		{Name: "zrevrange", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{start: highest}.handleRange,
			Syntax: "key start stop [WITHSCORES]", Summary: "The older form of ZRANGE with REV."},
		{Name: "zrangebyscore", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{by: byScore}.handleRange,
			Syntax: "key min max [WITHSCORES] " + limit, Summary: "The older form of ZRANGE with BYSCORE."},
		{Name: "zrevrangebyscore", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{by: byScore, start: highest}.handleRange,
			Syntax: "key max min [WITHSCORES] " + limit, Summary: "The older form of ZRANGE with BYSCORE and REV."},
		{Name: "zrangebylex", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{by: byMember}.handleRange,
			Syntax: "key min max " + limit, Summary: "The older form of ZRANGE with BYLEX."},
		{Name: "zrevrangebylex", Arity: -4, Flags: ReadOnly, Keys: OneKey, Run: rangeQuery{by: byMember, start: highest}.handleRange,
			Syntax: "key max min " + limit, Summary: "The older form of ZRANGE with BYLEX and REV."},
		{Name: "zcount", Arity: 4, Flags: ReadOnly | Fast, Keys: OneKey, Run: byScore.handleCount,
			Syntax: "key min max", Summary: "Counts the members with scores in a range; a leading ( excludes that bound."},
		{Name: "zlexcount", Arity: 4, Flags: ReadOnly | Fast, Keys: OneKey, Run: byMember.handleCount,
			Syntax: "key min max", Summary: "Counts the members with names in a range, where all scores are equal."},
		{Name: "zremrangebyrank", Arity: 4, Flags: Write, Keys: OneKey, Run: byRank.handleRemove,
			Syntax: "key start stop", Summary: "Removes the members between two places."},
		{Name: "zremrangebyscore", Arity: 4, Flags: Write, Keys: OneKey, Run: byScore.handleRemove,
			Syntax: "key min max", Summary: "Removes the members with scores in a range."},
		{Name: "zremrangebylex", Arity: 4, Flags: Write, Keys: OneKey, Run: byMember.handleRemove,
			Syntax: "key min max", Summary: "Removes the members with names in a range, where all scores are equal."},
	}
}

// rangeKind is what the ends of a range measure.
type rangeKind uint8

const (
	byRank rangeKind = iota
	byScore
	byMember
)

// bound is one end of a range. The range's kind specifies which fields count.
type bound struct {
	rank      int64
	score     float64
	member    string
	infinite  int // -1 for "-", which is below every member, and 1 for "+"
	exclusive bool
}

func (c *Call) parseBound(kind rangeKind, arg string) (b bound) {
	if kind == byRank {
		return bound{rank: c.ParseInt(arg)}
	}
	text, exclusive := strings.CutPrefix(arg, "(")
	b.exclusive = exclusive
	switch {
	case kind == byScore:
		var ok bool
		if b.score, ok = parseScoreBound(text); !ok {
			c.Fail(resp.Error("ERR min or max is not a float"))
		}
	case exclusive || strings.HasPrefix(arg, "["):
		b.member = arg[1:]
	case TruncateCString(arg, 2) == "-":
		b.infinite = -1
	case TruncateCString(arg, 2) == "+":
		b.infinite = 1
	default:
		c.Fail(resp.Error("ERR min or max not valid string range item"))
	}
	return b
}

// parseScoreBound is laxer than parseFloat, as Redis is: leading spaces, no text at all, overflow and underflow pass.
func parseScoreBound(text string) (float64, bool) {
	if text = libm.CString(text); text == "" {
		return 0, true
	}
	text = strings.TrimLeft(text, " \t\n\v\f\r")
	if f, ok := parseFloat(text); ok {
		return f, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !math.IsNaN(f) && !strings.Contains(text, "_")
}

// rangeQuery selects members of a sorted set.
type rangeQuery struct {
	by                  rangeKind
	start               scoreEnd
	acceptsRangeOptions bool // options may set the two above
	low, high           bound
	offset, limit       int64 // a negative limit is none
	layout              scoreLayout
}

// compare reports on which side of a bound a member is.
func (q *rangeQuery) compare(item *keyspace.ScoredMember, b *bound) int {
	switch {
	case b.infinite != 0:
		return -b.infinite
	case q.by == byMember:
		return strings.Compare(item.Member, b.member)
	case item.Score < b.score:
		return -1
	case item.Score > b.score:
		return 1
	}
	return 0
}

func (q *rangeQuery) satisfiesLowBound(item *keyspace.ScoredMember) bool {
	side := q.compare(item, &q.low)
	return side > 0 || side == 0 && !q.low.exclusive
}

func (q *rangeQuery) exceedsHighBound(item *keyspace.ScoredMember) bool {
	side := q.compare(item, &q.high)
	return side > 0 || side == 0 && q.high.exclusive
}

// computeRanks finds the members, from one rank up to but not including another.
func (q *rangeQuery) computeRanks(set *keyspace.SortedSet) (from, to int) {
	length := set.Len()
	var skipped, n int // counted from the end where the query starts
	switch {
	case length == 0:
	case q.by == byRank:
		from, to = normalizeRange(q.low.rank, q.high.rank, length)
		skipped, n = from, to-from
	case q.offset < 0 || q.offset >= int64(length):
	case q.by == byMember && set.IsPacked():
		skipped, n = q.scanLinearly(set)
	default:
		from, to = set.Search(q.satisfiesLowBound), set.Search(q.exceedsHighBound)
		if skipped = from; q.start == highest {
			skipped = length - to
		}
		skipped, n = skipped+int(q.offset), to-from-int(q.offset)
	}
	if q.by != byRank && q.limit >= 0 {
		n = int(min(int64(n), q.limit))
	}
	switch {
	case n <= 0:
		return 0, 0
	case q.start == highest:
		return length - skipped - n, length - skipped
	}
	return skipped, skipped + n
}

// scanLinearly finds a range of names one member at a time, as Redis does in a small set.
// That returns its answer even where scores differ, and so names are out of order.
func (q *rangeQuery) scanLinearly(set *keyspace.SortedSet) (skipped, n int) {
	length := set.Len()
	if !q.satisfiesLowBound(set.At(length-1)) || q.exceedsHighBound(set.At(0)) {
		return 0, 0
	}
	started := false
	for item := range set.Range(0, length, q.start == highest) {
		isBeforeRange, isAfterRange := !q.satisfiesLowBound(item), q.exceedsHighBound(item)
		if q.start == highest {
			isBeforeRange, isAfterRange = isAfterRange, isBeforeRange
		}
		switch {
		case !started && isBeforeRange:
			skipped++
			continue
		case isAfterRange && (!started || q.offset == 0):
			return skipped, n
		case q.offset > 0:
			skipped, q.offset = skipped+1, q.offset-1
		default:
			n++
		}
		started = true
	}
	return skipped, n
}

// parse reads "key start stop [options]" from a position on, and looks up the key.
func (q *rangeQuery) parse(c *Call, position int) *keyspace.SortedSet {
	q.limit = -1
	for o := c.ReadOptions(position + 3); o.HasMore(); {
		switch {
		case position == 1 && o.Accept("WITHSCORES", 0):
			q.layout = c.scoreLayout()
		case o.Accept("LIMIT", 2):
			q.offset, q.limit = c.ParseInt(o.Next()), c.ParseInt(o.Next())
		case q.acceptsRangeOptions && q.start == lowest && o.Accept("REV", 0):
			q.start = highest
		case q.acceptsRangeOptions && q.by == byRank && o.Accept("BYSCORE", 0):
			q.by = byScore
		case q.acceptsRangeOptions && q.by == byRank && o.Accept("BYLEX", 0):
			q.by = byMember
		default:
			c.Fail(ErrSyntax)
		}
	}
	if q.by == byRank && q.limit != -1 {
		c.Fail(resp.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
	} else if q.by == byMember && q.layout != membersOnly {
		c.Fail(resp.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	}
	q.low, q.high = c.parseBound(q.by, c.Args[position+1]), c.parseBound(q.by, c.Args[position+2])
	if q.start == highest && q.by != byRank {
		q.low, q.high = q.high, q.low
	}
	return readSource[*keyspace.SortedSet](c, c.Args[position])
}

func (q rangeQuery) handleRange(c *Call) resp.Value {
	set := q.parse(c, 1)
	if set == nil {
		return resp.Array()
	}
	from, to := q.computeRanks(set)
	return q.layout.buildRangeReply(set, from, to, q.start)
}

func handleZrangestore(c *Call) resp.Value {
	q := rangeQuery{acceptsRangeOptions: true}
	var members []keyspace.ScoredMember
	if set := q.parse(c, 2); set != nil {
		from, to := q.computeRanks(set)
		for item := range set.Range(from, to, false) {
			members = append(members, *item)
		}
	}
	if c.Failed() {
		return c.Failure()
	}
	return c.storeSorted(members)
}

func (kind rangeKind) handleCount(c *Call) resp.Value {
	q := rangeQuery{by: kind}
	from, to := q.computeRanks(q.parse(c, 1))
	return resp.Int(to - from)
}

func (kind rangeKind) handleRemove(c *Call) resp.Value {
	q := rangeQuery{by: kind, low: c.parseBound(kind, c.Args[2]), high: c.parseBound(kind, c.Args[3]), limit: -1}
	set := editValue[*keyspace.SortedSet](c, c.Args[1])
	from, to := q.computeRanks(set)
	if from < to {
		set.RemoveRange(from, to)
	}
	return c.notifyRemoval(c.Args[1], c.Name(), to-from)
}
