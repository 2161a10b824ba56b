package commands

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// globElement is a star, or the bytes that one position accepts.
type globElement struct {
	star    bool
	accepts [256]bool
}

func parseGlobClass(rest string) (element globElement, after string) {
	rest, negated := strings.CutPrefix(rest, "^")
	for rest != "" && rest[0] != ']' {
		from, to, width := rest[0], rest[0], 1
		if from == '\\' && len(rest) > 1 {
			from, to, width = rest[1], rest[1], 2
		} else if len(rest) > 2 && rest[1] == '-' {
			to, width = rest[2], 3
		}
		for b := int(min(int8(from), int8(to))); b <= int(max(int8(from), int8(to))); b++ {
			element.accepts[byte(b)] = true
		}
		rest = rest[width:]
	}
	for b, accepted := range element.accepts {
		element.accepts[b] = accepted != negated
	}
	return element, strings.TrimPrefix(rest, "]")
}

func parseGlobElement(pattern string) (element globElement, after string) {
	switch {
	case pattern[0] == '*':
		element.star = true
	case pattern[0] == '?':
		element, _ = parseGlobClass("^]")
	case pattern[0] == '[':
		return parseGlobClass(pattern[1:])
	case pattern[0] == '\\' && len(pattern) > 1:
		pattern = pattern[1:]
		fallthrough
	default:
		element.accepts[pattern[0]] = true
	}
	return element, pattern[1:]
}

// matchByDynamicProgramming keeps every length of text that the pattern so far can match, so it never backtracks.
func matchByDynamicProgramming(pattern, text string) bool {
	if text == "" {
		return pattern == ""
	}
	reached := make([]bool, len(text)+1)
	reached[0] = true
	for pattern != "" {
		var element globElement
		element, pattern = parseGlobElement(pattern)
		next := make([]bool, len(reached))
		for n := range next {
			if element.star {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && reached[n-1] && element.accepts[text[n-1]]
			}
		}
		reached = next
	}
	return reached[len(text)]
}

func FuzzGlobMatchesReference(f *testing.F) {
	for _, pattern := range []string{"", "*", "h?l*o", "h[^a-e]llo", `h[\]e]*`, `*\`, "h[", "[a-", "[a-\xff]*", "*l*l*?", "[]*"} {
		f.Add(pattern, "hello")
	}
	f.Add(strings.Repeat("a*", 60)+"b", strings.Repeat("a", 200)) // takes years if each star backtracks
	f.Fuzz(func(t *testing.T, pattern, text string) {
		require.Equal(t, matchByDynamicProgramming(pattern, text), MatchGlob(pattern, text))
	})
}
