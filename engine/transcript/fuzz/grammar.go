//go:build redis

package fuzz

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// syntax is a parsed syntax string of the command table: a word, or a choice among runs of further parts.
type syntax struct {
	word               string
	choices            [][]syntax
	optional, repeated bool
}

var syntaxTokens = regexp.MustCompile(`[\[\]<>]|[^\[\]<> ]+`)

func parseSyntax(text string) syntax {
	tokens := syntaxTokens.FindAllString(text, -1)
	return parseGroup(&tokens)
}

func parseGroup(tokens *[]string) syntax {
	group := syntax{choices: make([][]syntax, 1)}
	for len(*tokens) > 0 {
		token, run := (*tokens)[0], &group.choices[len(group.choices)-1]
		*tokens = (*tokens)[1:]
		switch token {
		case "]", ">":
			return group
		case "[", "<":
			inner := parseGroup(tokens)
			inner.optional = token == "["
			*run = append(*run, inner)
		case "|":
			group.choices = append(group.choices, nil)
		case "...":
			group.repeated = true
		default:
			*run = append(*run, syntax{word: token})
		}
	}
	return group
}

// isKeyword distinguishes a literal keyword from one that names a kind of argument.
func isKeyword(word string) bool { return word == strings.ToUpper(word) }

// listKeywords lists the literal keywords.
func (s syntax) listKeywords() (words []string) {
	if s.word != "" && isKeyword(s.word) {
		return []string{s.word}
	}
	for _, part := range slices.Concat(s.choices...) {
		words = append(words, part.listKeywords()...)
	}
	return words
}

// expand picks one way through the syntax. Every list gets the same length, so that counts, keys and weights agree.
func (s syntax) expand(random *rand.Rand, length int) (words []string) {
	if s.word != "" {
		return []string{s.word}
	}
	times := 1
	if s.repeated {
		times = length - 1
	} else if s.optional && random.IntN(5) >= 2 {
		times = 0
	}
	for range times {
		for _, part := range pick(random, s.choices) {
			words = append(words, part.expand(random, length)...)
		}
	}
	return words
}

func pick[T any](random *rand.Rand, candidates []T) T {
	return candidates[random.IntN(len(candidates))]
}
