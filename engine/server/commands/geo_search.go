package commands

import (
	"cmp"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

func declareGeoSearchCommands() []Spec {
	const (
		unit     = " <" + geoUnitSyntax + ">"
		order    = " [ASC | DESC] [COUNT count [ANY]]"
		details  = " [WITHCOORD] [WITHDIST] [WITHHASH]"
		store    = " [STORE key | STOREDIST key]"
		area     = " <FROMMEMBER member | FROMLONLAT longitude latitude> <BYRADIUS radius" + unit + " | BYBOX width height" + unit + ">"
		byPoint  = "key longitude latitude radius" + unit + order + details
		byMember = "key member radius" + unit + order + details
	)
	return []Spec{
		{Name: "geosearch", Arity: -7, Flags: ReadOnly, Keys: OneKey, Run: handleGeoSearch,
			Syntax: "key" + area + order + details, Summary: "Finds the members inside a circle or a box."},
		{Name: "geosearchstore", Arity: -8, Flags: Write | DenyOOM, Keys: twoKeys, Run: handleGeoSearch,
			Syntax: "destination source" + area + order + " [STOREDIST]", Summary: "Stores the members inside a circle or a box."},
		{Name: "georadius", Arity: -6, Flags: Write | DenyOOM, Keys: KeySpec{First: 1, Last: 1, Step: 1, Find: findGeoDestination}, Run: handleGeoSearch,
			Syntax: byPoint + store, Summary: "Finds or stores the members within a distance of a point."},
		{Name: "georadius_ro", Arity: -6, Flags: ReadOnly, Keys: OneKey, Run: handleGeoSearch,
			Syntax: byPoint, Summary: "Finds the members within a distance of a point."},
		{Name: "georadiusbymember", Arity: -5, Flags: Write | DenyOOM, Keys: KeySpec{First: 1, Last: 1, Step: 1, Find: findGeoDestination}, Run: handleGeoSearch,
			Syntax: byMember + store, Summary: "Finds or stores the members within a distance of a member."},
		{Name: "georadiusbymember_ro", Arity: -5, Flags: ReadOnly, Keys: OneKey, Run: handleGeoSearch,
			Syntax: byMember, Summary: "Finds the members within a distance of a member."},
	}
}

// findGeoDestination returns the key after the last STORE or STOREDIST.
func findGeoDestination(args []string) (keys []string) {
	for i := 5; i < len(args)-1; i++ {
		if IsKeyword(args[i], "STORE") || IsKeyword(args[i], "STOREDIST") {
			i++
			keys = args[i : i+1]
		}
	}
	return keys
}

// geoSearch is one call of GEOSEARCH, GEORADIUS or a variant of them.
type geoSearch struct {
	*Call
	geoShape
	set                               *keyspace.SortedSet
	withDistance, withHash, withPoint bool
	direction                         int // 1 for the nearest first, -1 for the farthest first, 0 for unsorted
	count                             int64
	acceptsAny                        bool // the search ends at the first count matches
	destination                       *string
	storesDistance                    bool
}

type geoMatch struct {
	keyspace.ScoredMember
	distance float64 // in metres
}

func (s *geoSearch) parseCenterMember(member string) {
	if score, found := s.set.Score(member); found {
		s.center = decodeScore(score)
	} else if s.set != nil {
		s.Fail(resp.Error("ERR could not decode requested zset member"))
	}
}

func (s *geoSearch) parseRadius(radius, unit string) {
	if s.halfWidth = s.parseFloatOr(radius, resp.Error("ERR need numeric radius")); s.halfWidth < 0 {
		s.Fail(resp.Error("ERR radius cannot be negative"))
	}
	s.halfHeight, s.metersPerUnit = s.halfWidth, s.parseDistanceUnit(unit)
}

func (s *geoSearch) parseBox(widthArg, heightArg, unit string) {
	width, height := s.parseFloatOr(widthArg, resp.Error("ERR need numeric width")), s.parseFloatOr(heightArg, resp.Error("ERR need numeric height"))
	if width < 0 || height < 0 {
		s.Fail(resp.Error("ERR height or width cannot be negative"))
	}
	s.isBox, s.halfWidth, s.halfHeight, s.metersPerUnit = true, width/2, height/2, s.parseDistanceUnit(unit)
}

// parsePositionalArgs looks the source up, and returns the options.
func (s *geoSearch) parsePositionalArgs() OptionReader {
	o := s.ReadOptions(1)
	if s.Name() == "geosearchstore" {
		s.destination = new(o.Next())
	}
	s.set = readSource[*keyspace.SortedSet](s.Call, o.Next())
	switch strings.TrimSuffix(s.Name(), "_ro") {
	case "georadius":
		s.center = s.parsePoint(o.Next(), o.Next())
		s.parseRadius(o.Next(), o.Next())
	case "georadiusbymember":
		if member, radius, unit := o.Next(), o.Next(), o.Next(); s.set != nil {
			s.parseCenterMember(member)
			s.parseRadius(radius, unit)
		}
	}
	return o
}

func (s *geoSearch) parse() {
	isSearch, isSearchStore := strings.HasPrefix(s.Name(), "geosearch"), s.Name() == "geosearchstore"
	acceptsStore := !isSearch && s.Spec.Flags&Write != 0
	var fromMember, fromPoint, byRadius bool
	for o := s.parsePositionalArgs(); o.HasMore(); {
		switch {
		case o.Accept("WITHDIST", 0):
			s.withDistance = true
		case o.Accept("WITHHASH", 0):
			s.withHash = true
		case o.Accept("WITHCOORD", 0):
			s.withPoint = true
		case o.Accept("ANY", 0):
			s.acceptsAny = true
		case o.Accept("ASC", 0):
			s.direction = 1
		case o.Accept("DESC", 0):
			s.direction = -1
		case o.Accept("COUNT", 1):
			if s.count = s.ParseInt(o.Next()); s.count <= 0 {
				s.Fail(resp.Error("ERR COUNT must be > 0"))
			}
		case acceptsStore && o.Accept("STORE", 1):
			s.destination, s.storesDistance = new(o.Next()), false
		case acceptsStore && o.Accept("STOREDIST", 1):
			s.destination, s.storesDistance = new(o.Next()), true
		case isSearchStore && o.Accept("STOREDIST", 0):
			s.storesDistance = true
		case isSearch && !fromPoint && o.Accept("FROMMEMBER", 1):
			fromMember = true
			s.parseCenterMember(o.Next())
		case isSearch && !fromMember && o.Accept("FROMLONLAT", 2):
			fromPoint, s.center = true, s.parsePoint(o.Next(), o.Next())
		case isSearch && !s.isBox && o.Accept("BYRADIUS", 2):
			byRadius = true
			s.parseRadius(o.Next(), o.Next())
		case isSearch && !byRadius && o.Accept("BYBOX", 3):
			s.parseBox(o.Next(), o.Next(), o.Next())
		default:
			s.Fail(ErrSyntax)
		}
	}
	const incompatible = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch {
	case s.hasDetails() && isSearchStore:
		s.Fail(resp.Error("ERR GEOSEARCHSTORE" + incompatible))
	case s.hasDetails() && s.destination != nil:
		s.Fail(resp.Error("ERR STORE option in GEORADIUS" + incompatible))
	case isSearch && !fromMember && !fromPoint:
		s.Fail(Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", s.Args[0]))
	case isSearch && !byRadius && !s.isBox:
		s.Fail(Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", s.Args[0]))
	case s.acceptsAny && s.count == 0:
		s.Fail(resp.Error("ERR the ANY argument requires COUNT argument"))
	case s.count > 0 && s.direction == 0 && !s.acceptsAny:
		s.direction = 1
	}
}

func (s *geoSearch) hasDetails() bool { return s.withDistance || s.withHash || s.withPoint }

func (s *geoSearch) findMatches() (matches []geoMatch) {
	const lookupsPerDistance = 8
	findRank := func(hash uint64, precision int) int {
		score := float64(hash << (2 * (geoPrecision - precision)))
		return s.set.Search(func(m *keyspace.ScoredMember) bool { return m.Score >= score })
	}
	for _, cell := range s.listCells() {
		hash := cell.interleave()
		for member := range s.set.Range(findRank(hash, cell.precision), findRank(hash+1, cell.precision), false) {
			s.ChargeLookups(lookupsPerDistance)
			if distance, isInside := s.measureIfInside(decodeScore(member.Score)); isInside {
				if matches = append(matches, geoMatch{*member, distance}); s.acceptsAny && int64(len(matches)) == s.count {
					return matches
				}
			}
		}
	}
	return matches
}

func (s *geoSearch) buildMatchReply(match geoMatch) resp.Value {
	items := []resp.Value{resp.Bulk(match.Member)}
	if !s.hasDetails() {
		return items[0]
	}
	if s.withDistance {
		items = append(items, buildDistanceReply(match.distance/s.metersPerUnit))
	}
	if s.withHash {
		items = append(items, resp.Int(libm.Int64(match.Score)))
	}
	if s.withPoint {
		items = append(items, buildPointReply(decodeScore(match.Score)))
	}
	return resp.Array(items...)
}

func handleGeoSearch(c *Call) resp.Value {
	s := geoSearch{Call: c}
	if s.parse(); c.Failed() {
		return c.Failure()
	}
	var matches []geoMatch
	if s.set != nil {
		matches = s.findMatches()
	}
	compare := func(a, b geoMatch) int { return s.direction * cmp.Compare(a.distance, b.distance) }
	if s.count > 0 && s.count < int64(len(matches)) {
		sortPrefix(matches, int(s.count), compare)
		matches = matches[:s.count]
	} else {
		slices.SortStableFunc(matches, compare)
	}
	if s.destination == nil {
		return CollectReplies(slices.Values(matches), 0, s.buildMatchReply)
	}
	result := keyspace.NewSortedSet()
	for _, match := range matches {
		if s.storesDistance {
			match.Score = match.distance / s.metersPerUnit
		}
		result.Put(match.Member, match.Score, c.sortedSetLimits())
	}
	event := "georadiusstore"
	if c.Name() == "geosearchstore" {
		event = c.Name()
	}
	return c.storeResult(*s.destination, result, event)
}
