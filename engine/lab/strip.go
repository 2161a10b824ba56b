package lab

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
)

// span is a range of offsets in a lab's source.
type span struct {
	start, end int
	indent     string // of the lines around it, in a list item or a quote
}

// WithoutSolutions returns the file's text without its solutions, variants and HTML comments. It fails safe: it also
// removes such a block that Markdown or the parser does not recognise, and one that is not closed.
func (l *Lab) WithoutSolutions() string { return l.FormatForStudents(false) }

// FormatForStudents is WithoutSolutions, but may keep the solutions and the comments. It never keeps a variant.
func (l *Lab) FormatForStudents(keepsSolutions bool) string {
	d := newDocument(l.Source)
	fences := map[int]fence{} // the well-formed ones, by line
	if d.findOverlyNestedLine() == 0 {
		d.walk(func(node ast.Node) {
			if code, ok := node.(*ast.CodeBlock); ok && code.CodeBlockKind == ast.CodeBlockKindFenced {
				if f := d.locateFence(code); f.closed && f.checkClosed(strings.Split(d.getText(code), "\n")) == nil {
					fences[f.line] = f
				}
			}
		})
	}
	var spans, comments []span
	proseStart := 0
	for n := 1; n <= len(d.lineOffsets); n++ {
		f, isWellFormed := fences[n]
		if marker, kind := findSecretMarker(d.getLine(n)); kind == Variant || kind == Solution && !keepsSolutions {
			if !isWellFormed && kind == Variant {
				f.lastLine = d.findVariantEnd(n, marker)
			} else if !isWellFormed {
				f.lastLine = d.findSolutionEnd(n, marker)
			}
			spans, n = append(spans, span{d.getLineOffset(n), d.getLineOffset(f.lastLine + 1), f.buildIndent()}), f.lastLine
		} else if isWellFormed {
			comments = append(comments, d.findComments(proseStart, f.start)...)
			proseStart, n = f.end, f.lastLine
		}
	}
	if !keepsSolutions {
		spans = slices.Concat(spans, comments, d.findComments(proseStart, len(d.source)))
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return l.removeSpans(spans)
}

// findSecretMarker returns the marker and the kind of a line that may have been meant to open a solution or a variant.
func findSecretMarker(line string) (string, Kind) {
	line = strings.TrimLeft(line, fencePrefixCharacters+"-+*.)0123456789<!")
	info := strings.TrimLeft(line, "`~'‘’´")
	marker := line[:len(line)-len(info)]
	if utf8.RuneCountInString(marker) < 2 || strings.Contains(info, marker) {
		return "", ""
	}
	info, _, _ = strings.Cut(info, "=") // options and attributes
	words := strings.FieldsFunc(strings.ToLower(info), func(c rune) bool { return !unicode.IsLetter(c) })
	for _, word := range words[:min(len(words), 3)] {
		word = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(word, string(Python)), string(Lua)), string(Redis))
		if kind, found := FindClosest(word, kinds); found && (kind == Solution || kind == Variant || isLabInfo(info)) {
			return marker, kind
		}
	}
	if isLabInfo(line[len(marker):]) { // a kind that resembles none, as in "lua answer"
		return marker, Solution
	}
	return "", ""
}

// findVariantEnd returns the last line of a malformed variant: the closing marker that no nested block accounts for.
func (d *document) findVariantEnd(firstLine int, marker string) int {
	isInNestedBlock := false
	for n := firstLine + 1; n <= len(d.lineOffsets); n++ {
		closer, rest := cutMarker(strings.TrimLeft(d.getLine(n), fencePrefixCharacters))
		isCloser := len(closer) >= len("```") && strings.Trim(rest, " \t->") == ""
		if isCloser && !isInNestedBlock && strings.HasPrefix(closer, marker) {
			return n
		}
		isInNestedBlock = closer != "" && !isCloser || isInNestedBlock && !isCloser
	}
	return len(d.lineOffsets)
}

// findSolutionEnd returns the last line of a malformed solution: its closing marker, or the line before the next block.
func (d *document) findSolutionEnd(firstLine int, marker string) int {
	for n := firstLine + 1; n <= len(d.lineOffsets); n++ {
		line := strings.TrimLeft(d.getLine(n), fencePrefixCharacters)
		if findLabFenceMarker(line) != "" {
			return n - 1
		}
		if strings.HasPrefix(line, marker) && strings.Trim(line, marker+" \t->") == "" {
			return n
		}
	}
	return len(d.lineOffsets)
}

// findComments finds the HTML comments between two offsets, with the whole lines of those that stand alone.
func (d *document) findComments(start, end int) (comments []span) {
	lastCloser := start + strings.LastIndex(d.source[start:end], "-->")
	lineStart, backtickCount := start, 0
	for i := start; i < end; i++ {
		switch rest := d.source[i:end]; {
		case rest[0] == '\n':
			lineStart, backtickCount = i+1, 0
		case rest[0] == '`' && !strings.HasPrefix(rest, "``"):
			backtickCount++
		case strings.HasPrefix(rest, "<!--"):
			startsLine := strings.TrimRight(d.source[lineStart:i], fencePrefixCharacters) == ""
			if next := strings.IndexAny(rest, "`\n"); backtickCount%2 == 1 && next >= 0 && rest[next] == '`' || i > lastCloser && !startsLine {
				continue // Markdown shows it as text: it is in a code span, or it is never closed
			}
			comment := span{start: i, end: end}
			if i < lastCloser {
				comment.end = i + strings.Index(rest, "-->") + len("-->")
			}
			if after := strings.TrimLeft(d.source[comment.end:end], " \t"); startsLine && (after == "" || after[0] == '\n') {
				comment = span{lineStart, min(end-len(after)+1, end), d.source[lineStart:i]}
				lineStart = comment.end
			}
			comments, i = append(comments, comment), comment.end-1
		}
	}
	return comments
}

// removeSpans returns the source without spans, which are sorted by start and may overlap.
func (l *Lab) removeSpans(spans []span) string {
	var source []byte
	copiedEnd := 0
	for _, s := range spans {
		if s.end <= copiedEnd {
			continue
		}
		source = append(source, l.Source[copiedEnd:max(s.start, copiedEnd)]...)
		if copiedEnd = s.end; l.Source[s.end-1] != '\n' && s.end < len(l.Source) {
			continue
		}
		// Exactly one blank line stays, so that the adjacent blocks do not merge.
		blankBefore := len(source) == 0 || string(source[max(len(source)-2, 0):]) == "\n\n"
		blankAfter := strings.HasPrefix(l.Source[copiedEnd:], "\n")
		switch atEnd := copiedEnd == len(l.Source); {
		case blankBefore && blankAfter:
			copiedEnd++
		case blankBefore && atEnd && len(source) > 0:
			source = source[:len(source)-1]
		case !blankBefore && !blankAfter && !atEnd:
			source = append(source, strings.TrimRight(s.indent, " \t")+"\n"...)
		}
	}
	return string(source) + l.Source[copiedEnd:]
}
