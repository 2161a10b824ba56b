package playground

import (
	"strings"
	"unicode/utf8"

	"txlab/engine/resp"
)

const (
	// maxWordLength is the most characters of a word or a reply in a narrow cell.
	maxWordLength = 60
	// maxLineLength is the most characters of a text that has a line to itself.
	maxLineLength = 300
	// maxListedItems is the most items of a list that is not paged.
	maxListedItems = 50
)

func truncateList[T any](list []T) []T { return list[:min(len(list), maxListedItems)] }

func formatWord(word string) string { return resp.Quote(resp.Truncate(word, maxWordLength)) }

// formatLine truncates a program's text and escapes its control characters.
func formatLine(text string) string { return resp.EscapeControls(resp.Truncate(text, maxLineLength)) }

// joinArguments is the start of a command's line: at least limit bytes, unless that is all.
func joinArguments(args []string, limit int) string {
	var line strings.Builder
	for i, arg := range args {
		if line.Len() >= limit {
			break
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(resp.Quote(arg[:findRuneStart(arg, min(len(arg), limit+utf8.UTFMax))]))
	}
	return line.String()
}

func formatCommandLine(args []string) string {
	return resp.Truncate(joinArguments(args, (maxLineLength+1)*utf8.UTFMax), maxLineLength)
}

// findRuneStart moves an offset back, so that cutting there does not split a character.
func findRuneStart(text string, offset int) int {
	for distance := range min(utf8.UTFMax, offset+1) {
		if offset >= len(text) || utf8.RuneStart(text[offset-distance]) {
			return min(offset-distance, len(text))
		}
	}
	return offset
}

// formatParagraph is like formatLine, with a larger limit.
func formatParagraph(text string) string {
	return resp.EscapeControls(resp.Truncate(text, maxEntryBytes))
}
