package transcript

import (
	"bufio"
	"regexp"
	"slices"
	"strings"

	"txlab/engine/resp"
)

// Rule names a normalization for a reply that varies between runs of Redis.
type Rule string

// The rules.
const (
	Exact     Rule = ""
	Unordered Rule = "unordered" // the reply's items in any order
	Pairs     Rule = "pairs"     // the same, with the items of a flat array taken two by two
	Scan      Rule = "scan"      // the same cursor, and the items after it in any order
	Deep      Rule = "deep"      // the items in any order, at every depth
	Timed     Rule = "timed"     // positive integers may be a tenth, or 1, apart
	Digits    Rule = "digits"    // any number in place of another, inside strings too
	Shape     Rule = "shape"     // the same types and array lengths, with any strings and numbers
	Kind      Rule = "kind"      // the same outermost type
)

// normalizers give equal values for replies that a rule takes as the same.
var normalizers = map[Rule]func(resp.Value) resp.Value{
	Unordered: func(v resp.Value) resp.Value { return sortGroups(v, 1) },
	Pairs: func(v resp.Value) resp.Value {
		if len(v.Items) > 0 && v.Items[0].Kind == resp.KindArray {
			return sortGroups(v, 1)
		}
		return sortGroups(v, 2)
	},
	Scan: func(v resp.Value) resp.Value {
		if len(v.Items) == 2 {
			v.Items[1] = sortGroups(v.Items[1], 1)
		}
		return v
	},
	Deep:  transformRecursively(func(v resp.Value) resp.Value { return sortGroups(v, 1) }),
	Timed: func(v resp.Value) resp.Value { return v },
	Digits: transformRecursively(func(v resp.Value) resp.Value {
		return resp.Value{Kind: v.Kind, Str: digitRuns.ReplaceAllString(v.Str, "0"), Items: v.Items}
	}),
	Shape: transformRecursively(func(v resp.Value) resp.Value {
		if v.IsError() || v.Kind == resp.KindStatus {
			return v
		}
		return resp.Value{Kind: v.Kind, Items: v.Items}
	}),
	Kind: func(v resp.Value) resp.Value { return resp.Value{Kind: v.Kind} },
}

var digitRuns = regexp.MustCompile(`[0-9]+`)

// Matches compares two runs of raw replies.
func (r Rule) Matches(expected, actual string) bool {
	normal := normalizers[r]
	if expected == actual || normal == nil {
		return expected == actual
	}
	expectedValues, isExpectedValid := Parse(expected)
	actualValues, isActualValid := Parse(actual)
	return isExpectedValid && isActualValid && slices.EqualFunc(expectedValues, actualValues, func(a, b resp.Value) bool {
		return r.equal(normal(a), normal(b))
	})
}

func (r Rule) equal(a, b resp.Value) bool {
	if r == Timed && a.Kind == resp.KindInt && a.Int > 0 && b.Int > 0 && max(a.Int-b.Int, b.Int-a.Int) <= max(a.Int/10, 1) {
		b.Int = a.Int
	}
	return a.Kind == b.Kind && a.Int == b.Int && a.Str == b.Str && slices.EqualFunc(a.Items, b.Items, r.equal)
}

// Parse reads a run of raw replies. It is not ok if there is anything else in it.
func Parse(raw string) (values []resp.Value, ok bool) {
	reader := bufio.NewReader(strings.NewReader(raw))
	for {
		if _, err := reader.Peek(1); err != nil {
			return values, true
		}
		value, err := resp.ReadReply(reader)
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
}

func transformRecursively(change func(resp.Value) resp.Value) func(resp.Value) resp.Value {
	return func(v resp.Value) resp.Value {
		for i, item := range v.Items {
			v.Items[i] = transformRecursively(change)(item)
		}
		return change(v)
	}
}

// sortGroups orders the items in groups of the given width. A map's always go in pairs.
func sortGroups(v resp.Value, width int) resp.Value {
	if v.Kind == resp.KindMap {
		width = 2
	}
	encodeWire := func(group []resp.Value) string { return string(resp.Append(nil, resp.Array(group...), 3)) }
	v.Items = slices.Concat(slices.SortedFunc(slices.Chunk(v.Items, width), func(a, b []resp.Value) int {
		return strings.Compare(encodeWire(a), encodeWire(b))
	})...)
	return v
}
