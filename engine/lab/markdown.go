package lab

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// MaxNesting is how many columns of quote marks, list markers and indentation may come before a list item or a quote.
// The parser's time grows with the square of the depth.
const MaxNesting = 100

// blockParsers are CommonMark's, with goldmark's default priorities.
var blockParsers = parser.WithBlockParsers(prioritize(
	parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
	parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(),
	parser.NewHTMLBlockParser(), parser.NewParagraphParser())...)

// structureParser finds the blocks, and does not parse their inline markup.
var structureParser = parser.New(parser.WithDefaultParsers(false), blockParsers)

func prioritize[T any](values ...T) (prioritized []util.PrioritizedValue[T]) {
	for i, value := range values {
		prioritized = append(prioritized, util.Prioritized(value, i))
	}
	return prioritized
}

// document is a lab's text with its lines numbered from 1.
type document struct {
	source      string
	bytes       []byte
	lineOffsets []int // the offset of each line
}

func newDocument(source string) *document {
	d := &document{source: source, bytes: []byte(source)}
	offset := 0
	for line := range strings.Lines(source) {
		d.lineOffsets = append(d.lineOffsets, offset)
		offset += len(line)
	}
	return d
}

func (d *document) findLineNumber(offset int) int {
	n, _ := slices.BinarySearch(d.lineOffsets, offset+1)
	return n
}

// getLineOffset is where a line starts, or the end of the text for a line past the last.
func (d *document) getLineOffset(line int) int {
	if line > len(d.lineOffsets) {
		return len(d.source)
	}
	return d.lineOffsets[line-1]
}

func (d *document) getLine(n int) string {
	return strings.TrimSuffix(d.source[d.getLineOffset(n):d.getLineOffset(n+1)], "\n")
}

// fence is where a fenced block stands in the source.
type fence struct {
	start, end int    // offsets of its first line, and of the line after its last
	prefix     string // what precedes the opening marker: indentation, quote marks, a list marker
	marker     string
	info       string
	line       int // of the opening marker
	lastLine   int
	closed     bool
}

func (d *document) locateFence(node *ast.CodeBlock) fence {
	f := fence{line: d.findLineNumber(node.Pos())}
	opening := d.getLine(f.line)
	f.prefix = opening[:strings.IndexAny(opening, "`~")]
	f.marker, f.info = cutMarker(opening[len(f.prefix):])
	f.lastLine = f.line + len(getSegments(node))
	// goldmark does not say whether it met a closing fence, or the end of the file or of a list item.
	marker, rest := cutMarker(strings.TrimLeft(d.getLine(f.lastLine+1), " \t>"))
	if f.closed = strings.HasPrefix(marker, f.marker) && rest == "" && !d.isFollowedAt(node, f.lastLine+1); f.closed {
		f.lastLine++
	}
	f.start, f.end = d.getLineOffset(f.line), d.getLineOffset(f.lastLine+1)
	return f
}

// isFollowedAt reports whether the Markdown block after a node starts at this line.
func (d *document) isFollowedAt(node ast.Node, line int) bool {
	for ; node != nil; node = node.Parent() {
		if next := node.NextSibling(); next != nil {
			return d.findLineNumber(next.Pos()) == line
		}
	}
	return false
}

// cutMarker splits a line after the run of backticks or tildes with which it starts, if it does.
func cutMarker(line string) (marker, rest string) {
	if line == "" || line[0] != '`' && line[0] != '~' {
		return "", line
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], strings.TrimSpace(rest)
}

// fencePrefixCharacters may stand before what its author took for a fence.
const fencePrefixCharacters = " \t>\u00a0\u3000\ufeff"

// findLabFenceMarker is the marker of a line that reads like the start of a lab's block, or "".
func findLabFenceMarker(line string) string {
	marker, info := cutMarker(strings.TrimLeft(line, fencePrefixCharacters))
	if len(marker) < 2 || strings.Contains(info, marker) || !isLabInfo(info) {
		return ""
	}
	return marker
}

// findOverlyNestedLine is the first line that is nested beyond MaxNesting, or 0.
func (d *document) findOverlyNestedLine() int {
	for n := 1; n <= len(d.lineOffsets); n++ {
		line := d.getLine(n)
		markers := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789"))]
		if len(markers) > MaxNesting && strings.Count(markers, ">")+len(strings.Fields(markers)) > MaxNesting/2 {
			return n
		}
	}
	return 0
}

// walk visits the document's Markdown blocks in order.
func (d *document) walk(visit func(ast.Node)) {
	_ = ast.Walk(structureParser.Parse(d.bytes), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// getSegments returns a block's own lines.
func getSegments(node ast.Node) []text.Segment {
	switch node := node.(type) {
	case *ast.CodeBlock:
		return node.Value.Segments()
	case *ast.HTMLBlock:
		return node.Value.Segments()
	case ast.BlockNode:
		return node.Source()
	}
	return nil
}

// getText returns a block's own lines, with no final newline.
func (d *document) getText(node ast.Node) string {
	return strings.TrimSuffix(text.NewLinesFromSegments(getSegments(node)).Str(d.bytes), "\n")
}
