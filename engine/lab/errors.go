package lab

import (
	"strings"
	"unicode/utf8"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// MaxErrors is how many of a file's errors are reported.
const MaxErrors = 20

// Error is an error at one line of a lab file.
type Error struct {
	Line    int
	Message string
}

func (e Error) Error() string {
	return message.Format("lab.errorAtLine", "line", e.Line, "message", e.Message)
}

// Errors are a file's errors, in the order of their lines.
type Errors []Error

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// add appends cause, unless it is nil.
func (list *Errors) add(line int, cause error) {
	if cause != nil {
		*list = append(*list, Error{line, cause.Error()})
	}
}

// quoteWord shows a word from the file in a message.
func quoteWord[S ~string](word S) string {
	const maxLength = 60
	return `"` + resp.EscapeControls(resp.Truncate(string(word), maxLength)) + `"`
}

// suggestWord returns a clause that names the candidate closest to an unknown word, or else lists them all.
func suggestWord[S ~string](word string, candidates []S) message.Message {
	if closest, ok := FindClosest(word, candidates); ok {
		return message.New("lab.didYouMean", "word", quoteWord(closest))
	}
	return message.New("lab.useOneOf", "words", joinAlternatives(candidates))
}

// joinAlternatives lists words as "a, b or c".
func joinAlternatives[S ~string](words []S) string {
	items := make([]string, len(words))
	for i, word := range words {
		items[i] = resp.Quote(string(word))
	}
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return message.Format("lab.listDisjunction", "items", strings.Join(items[:last], message.Format("common.listSeparator")), "last", items[last])
}

// FindClosest returns the candidate of which word is most likely a misspelling, if any is close.
func FindClosest[S ~string](word string, candidates []S) (closest S, ok bool) {
	if len(word) > MaxNameBytes {
		return "", false
	}
	runes := []rune(strings.ToLower(word))
	best := min(1+len(runes)/4, 3) + 1
	for _, candidate := range candidates {
		if utf8.RuneCountInString(string(candidate))-len(runes) >= best {
			continue
		}
		if d := computeEditDistance(runes, []rune(strings.ToLower(string(candidate)))); d < best {
			best, closest, ok = d, candidate, true
		}
	}
	return closest, ok
}

// computeEditDistance counts insertions, deletions, substitutions and transpositions of adjacent characters.
func computeEditDistance(a, b []rune) int {
	secondPrevious, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		secondPrevious, previous, row = previous, row, secondPrevious
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], secondPrevious[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
