package lab

import (
	"bytes"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// Some markup takes goldmark time that grows with the square of a paragraph, and a lab may come from a stranger's
// link. Markup in a longer paragraph than these is shown as it was typed.
const (
	MaxMarkupBytes = 4 << 10  // for emphasis, code and links
	MaxTableBytes  = 16 << 10 // for tables and link definitions
)

// proseParser reads CommonMark and tables.
var proseParser = parser.New(
	parser.WithDefaultParsers(false), blockParsers, parser.WithExtensions(extension.NewTableParser()),
	parser.WithParagraphTransformers(prioritize[parser.ParagraphTransformer](paragraphLimiter{}, parser.LinkReferenceParagraphTransformer)...),
	parser.WithInlineParsers(prioritize[parser.InlineParser](
		boundedInline{parser.NewCodeSpanParser()}, boundedInline{parser.NewLinkParser()}, boundedInline{parser.NewAutoLinkParser()},
		boundedInline{parser.NewRawHTMLParser()}, boundedInline{parser.NewEmphasisParser()})...))

func measureBlock(block ast.Node) int {
	lines := getSegments(block)
	if len(lines) == 0 {
		return 0
	}
	return lines[len(lines)-1].Stop - lines[0].Start
}

type boundedInline struct{ parser.InlineParser }

func (b boundedInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if measureBlock(parent) > MaxMarkupBytes {
		return nil
	}
	return b.InlineParser.Parse(parent, block, pc)
}

func (b boundedInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// paragraphLimiter replaces an oversized paragraph with a copy. goldmark runs no later transformer on a removed node.
type paragraphLimiter struct{}

func (paragraphLimiter) Transform(node *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines, size := node.Source(), measureBlock(node)
	// Short rows are padded to the widest, so a small table could otherwise have millions of cells.
	columnCount := 0
	for _, line := range lines {
		columnCount = max(columnCount, bytes.Count(line.Bytes(reader.Source()), []byte("|")))
	}
	if size > MaxTableBytes || columnCount*len(lines) > size {
		replacement := ast.NewParagraph()
		replacement.SetSource(lines)
		node.Parent().ReplaceChild(node, replacement)
	}
}
