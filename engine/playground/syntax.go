package playground

import (
	"slices"
	"strings"
)

// syntax is a command's arguments as the table writes them. Each item is a KEYWORD, a placeholder,
// an [optional group] or a <group>, and a group's alternatives are parted by "|".
type syntax []string

func parseSyntax(text string) (items syntax) {
	depth, start := 0, 0
	for i, c := range text + " " {
		switch {
		case c == '[' || c == '<':
			depth++
		case c == ']' || c == '>':
			depth--
		case c == ' ' && depth == 0:
			if i > start {
				items = append(items, text[start:i])
			}
			start = i + 1
		}
	}
	return items
}

func isGroup(item string) bool    { return item[0] == '[' || item[0] == '<' }
func isOptional(item string) bool { return item[0] == '[' || item == "..." }
func isKeyword(item string) bool {
	return !isGroup(item) && item == strings.ToUpper(item) && item != "..."
}

// expandAlternatives are the ways in which an item can go on, each beginning with a keyword or a placeholder.
// A group that may come again follows itself.
func expandAlternatives(item string) (alternatives []syntax) {
	if !isGroup(item) {
		return []syntax{{item}}
	}
	innerItems := parseSyntax(item[1 : len(item)-1])
	for len(innerItems) > 0 {
		end := slices.Index(innerItems, "|")
		if end < 0 {
			end = len(innerItems)
		}
		alternative := slices.Clone(innerItems[:end])
		innerItems = innerItems[min(end+1, len(innerItems)):]
		if last := len(alternative) - 1; last > 0 && alternative[last] == "..." {
			alternative[last] = item
		}
		if len(alternative) > 0 {
			for _, first := range expandAlternatives(alternative[0]) {
				alternatives = append(alternatives, slices.Concat(first, alternative[1:]))
			}
		}
	}
	return alternatives
}

// countCandidateItems is how many items could take the next word: the optional ones and the first that is not.
func (s syntax) countCandidateItems() int {
	if i := slices.IndexFunc(s, func(item string) bool { return !isOptional(item) }); i >= 0 {
		return i + 1
	}
	return len(s)
}

// consumeWords is what may still be typed after some arguments.
func (s syntax) consumeWords(words []string) syntax {
	for _, word := range words {
		s = s.consumeWord(word)
	}
	return s
}

func (s syntax) consumeWord(word string) syntax {
	// Options come in any order, so those before the one that was typed stay on offer.
	for i, item := range s[:s.countCandidateItems()] {
		for _, alternative := range expandAlternatives(item) {
			if isKeyword(alternative[0]) && strings.EqualFold(alternative[0], word) {
				if isOptional(item) {
					return slices.Concat(alternative[1:], s[:i], s[i+1:])
				}
				return slices.Concat(alternative[1:], s[i+1:])
			}
		}
	}
	for i, item := range s[:s.countCandidateItems()] {
		for _, alternative := range expandAlternatives(item) {
			if !isKeyword(alternative[0]) {
				return slices.Concat(alternative[1:], s[i+1:])
			}
		}
	}
	return s
}

// listNextTokens lists the keywords that may come next, and says whether a key may.
func (s syntax) listNextTokens() (keywords []string, key bool) {
	for _, item := range s[:s.countCandidateItems()] {
		for _, alternative := range expandAlternatives(item) {
			if isKeyword(alternative[0]) {
				keywords = append(keywords, alternative[0])
			} else if alternative[0] != "numkeys" {
				key = key || strings.Contains(alternative[0], "key") || alternative[0] == "source" || alternative[0] == "destination"
			}
		}
	}
	return keywords, key
}
