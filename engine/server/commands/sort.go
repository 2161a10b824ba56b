package commands

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

func declareSortCommands() []Spec {
	const syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"
	return []Spec{
		{Name: "sort", Arity: -2, Flags: Write | DenyOOM, Keys: KeySpec{First: 1, Last: 1, Step: 1, Find: findSortDestination}, Run: handleSort,
			Syntax: syntax + " [STORE destination]", Summary: "Sorts the elements of a list, set or sorted set, and returns or stores them."},
		{Name: "sort_ro", Arity: -2, Flags: ReadOnly, Keys: KeySpec{First: 1, Last: 1, Step: 1, Find: func([]string) []string { return nil }},
			Run: handleSort, Syntax: syntax, Summary: "Sorts the elements of a list, set or sorted set, and returns them."},
	}
}

// findSortDestination returns the key after the last STORE.
func findSortDestination(args []string) (keys []string) {
	for i := 2; i < len(args)-1; i++ {
		switch ToUpper(args[i]) {
		case "LIMIT":
			i += 2
		case "BY", "GET":
			i++
		case "STORE":
			keys = args[i+1 : i+2]
		}
	}
	return keys
}

// sorter is one call of SORT.
type sorter struct {
	*Call
	by                          *sortPattern
	gets                        []sortPattern
	offset, count               int64
	descending, alpha, unsorted bool
	destination                 *string
}

// sortPattern specifies where to find a value that goes with an element.
type sortPattern struct {
	isElement, hasStar    bool
	prefix, suffix, field string
}

func parseSortPattern(pattern string) sortPattern {
	cPattern := libm.CString(pattern)
	star := strings.IndexByte(cPattern, '*')
	if star < 0 {
		return sortPattern{isElement: cPattern == "#"}
	}
	p := sortPattern{hasStar: true, prefix: pattern[:star], suffix: pattern[star+1:]}
	if key, field, _ := strings.Cut(cPattern[star+1:], "->"); field != "" {
		p.suffix, p.field = key, p.suffix[len(key+"->"):]
	}
	return p
}

func (p sortPattern) lookupValue(c *Call, element string) resp.Value {
	if p.isElement {
		return resp.Bulk(element)
	}
	if !p.hasStar {
		return resp.Null
	}
	found := c.lookupSource(p.prefix + element + p.suffix)
	if p.field != "" {
		hash, _ := found.(*keyspace.Hash)
		return makeFieldReply(hash.Get(p.field))
	}
	text, _ := found.(*keyspace.String)
	return makeStringReply(text)
}

func (s *sorter) parse() {
	for o := s.ReadOptions(2); o.HasMore(); {
		switch {
		case o.Accept("ASC", 0):
			s.descending = false
		case o.Accept("DESC", 0):
			s.descending = true
		case o.Accept("ALPHA", 0):
			s.alpha = true
		case o.Accept("LIMIT", 2):
			s.offset, s.count = s.ParseInt(o.Next()), s.ParseInt(o.Next())
		case s.Spec.Flags&Write != 0 && o.Accept("STORE", 1):
			s.destination = new(o.Next())
		case o.Accept("BY", 1):
			pattern := o.Next()
			if s.by = new(parseSortPattern(pattern)); s.by.hasStar {
				s.checkPatternSlot("BY", pattern)
			}
			s.unsorted = s.unsorted || !s.by.hasStar
		case o.Accept("GET", 1):
			pattern := o.Next()
			if s.gets = append(s.gets, parseSortPattern(pattern)); !s.gets[len(s.gets)-1].isElement {
				s.checkPatternSlot("GET", pattern)
			}
		default:
			s.Fail(ErrSyntax)
		}
	}
	if s.gets == nil {
		s.gets = []sortPattern{{isElement: true}}
	}
}

func (s *sorter) checkPatternSlot(option, pattern string) {
	if s.AppliesSlotRules() && !matchesOnlySlot(pattern, ComputeSlot(s.Args[1])) {
		s.Fail(Errorf("ERR %s option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.", option))
	}
}

func handleSort(c *Call) resp.Value {
	s := sorter{Call: c, count: -1}
	if s.parse(); c.Failed() {
		return c.Failure()
	}
	var items []resp.Value
	var size int64
	for _, element := range s.listElements() {
		for _, get := range s.gets {
			items = append(items, get.lookupValue(c, element))
			if size += ArgumentOverhead + int64(len(items[len(items)-1].Str)); !c.CheckReplySize(size) {
				return c.Failure()
			}
		}
	}
	if c.Failed() || s.destination == nil {
		return resp.Array(items...)
	}
	return s.store(items)
}

func (s *sorter) store(items []resp.Value) resp.Value {
	list, texts := keyspace.NewList(), make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Str
	}
	list.PrepareInsert(s.Config.ListMaxListpackSize, texts...)
	for i, text := range texts {
		list.Insert(i, text)
	}
	reply := s.storeResult(*s.destination, list, "sortstore")
	if !s.Failed() && len(items) > 0 {
		s.CountChanges(len(items))
	}
	return reply
}

// computeRange returns the part of n elements that LIMIT keeps.
func (s *sorter) computeRange(n int) (from, to int) {
	from = int(min(max(s.offset, 0), int64(n)))
	if s.count < 0 || s.count > int64(n-from) {
		return from, n
	}
	return from, from + int(s.count)
}

// listElements are those of the key, in order and within the limit.
func (s *sorter) listElements() []string {
	switch value := s.lookupSource(s.Args[1]).(type) {
	case nil:
	case *keyspace.List:
		return s.sortElements(value.Len(), value.At)
	case *keyspace.SortedSet:
		if value.IsPacked() && !s.IsQuery() {
			s.DB.Edit(s.Args[1]).(*keyspace.SortedSet).Unpack() // even SORT_RO does so in Redis
		}
		return s.sortElements(value.Len(), func(rank int) string { return value.At(rank).Member })
	case *keyspace.Set:
		// A set has no order of its own to keep or reverse, and a store or a script must not depend on chance.
		if s.unsorted && (s.destination != nil || s.IsScripted()) {
			s.unsorted, s.alpha, s.by = false, true, nil
		}
		s.descending = s.descending && !s.unsorted
		// The set's order also shows among equal weights under BY with ALPHA.
		if (s.unsorted || s.alpha && s.by != nil) && !value.IsPacked() && s.isOrderReversed(value.Len()) {
			return s.sortElements(value.Len(), func(position int) string { return value.At(value.Len() - 1 - position) })
		}
		return s.sortElements(value.Len(), value.At)
	default:
		s.Fail(errWrongType)
	}
	return nil
}

// sortItem is an element with what it is sorted by.
type sortItem struct {
	element   string
	position  int
	hasWeight bool
	text      string
	number    float64
}

func (s *sorter) sortElements(n int, getElement func(position int) string) []string {
	from, to := s.computeRange(n)
	element := getElement
	if !s.unsorted {
		all := s.computeWeights(n, getElement)
		if s.Failed() {
			return nil
		}
		slices.SortFunc(all, s.compare)
		element = func(position int) string { return all[position].element }
	} else if s.descending {
		element = func(position int) string { return getElement(n - 1 - position) }
	}
	selected := make([]string, to-from)
	for i := range selected {
		selected[i] = element(from + i)
	}
	return selected
}

func (s *sorter) computeWeights(n int, getElement func(position int) string) []*sortItem {
	all, order := make([]sortItem, n), make([]*sortItem, n)
	s.ChargeLookups(n * bits.Len(uint(n)) / 4)
	by := cmp.Or(s.by, &sortPattern{isElement: true})
	for i := range all {
		w := &all[i]
		w.element, w.position, order[i] = getElement(i), i, w
		weight := by.lookupValue(s.Call, w.element)
		w.text, w.hasWeight = weight.Str, !weight.IsNull()
		if !s.alpha && w.hasWeight {
			w.number = s.parseFloatOr(w.text, resp.Error("ERR One or more scores can't be converted into double"))
		} else if s.destination == nil {
			w.text = libm.CString(w.text) // a reply is sorted as C strings are, and a store by bytes
		}
	}
	return order
}

// compare leaves elements that tie in the order that they came in, even under DESC.
func (s *sorter) compare(a, b *sortItem) (order int) {
	switch {
	case !s.alpha:
		if order = cmp.Compare(a.number, b.number); order == 0 {
			order = strings.Compare(a.element, b.element)
		}
	case a.hasWeight == b.hasWeight:
		order = strings.Compare(a.text, b.text)
	case a.hasWeight:
		order = 1
	default:
		order = -1
	}
	if s.descending {
		order = -order
	}
	return cmp.Or(order, a.position-b.position)
}
