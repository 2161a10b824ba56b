package lab

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"
)

// maxHandoutDepth keeps the tree shallow enough for any renderer's stack.
const maxHandoutDepth = 32

// Node is an element of the handout. It is data, never HTML: a page makes one element for each Tag and shows Text as text.
type Node struct {
	// Tag is "" for text; "block" for the position of a lab's block; or one of h1 to h6, p, blockquote, ul, ol, li, pre,
	// hr, br, code, em, strong, a, table, thead, tbody, tr, th and td.
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text,omitempty"`     // of text, code and pre
	Href     string `json:"href,omitempty"`     // of a: always http, https or mailto
	Language string `json:"language,omitempty"` // of pre
	Number   int    `json:"number,omitempty"`   // of block: its index in Blocks; of ol: its first number
	Children []Node `json:"children,omitempty"`
}

// Handout is the lab's prose. HTML in it is text, comments are left out, and an image is its description.
func (l *Lab) Handout() []Node {
	h := handoutBuilder{document: newDocument(l.Source), blockIndexByLine: map[int]int{}}
	if h.findOverlyNestedLine() != 0 {
		return []Node{{Tag: "pre", Text: l.Source}}
	}
	for i, b := range l.Blocks {
		h.blockIndexByLine[b.fence.line] = i
	}
	return h.convertChildren(proseParser.Parse(h.bytes), 0)
}

// stripMarkup is a heading's words without their markup.
func stripMarkup(markdown string) string {
	var collectText func(nodes []Node) string
	collectText = func(nodes []Node) (all string) {
		for _, n := range nodes {
			all += n.Text + collectText(n.Children)
		}
		return all
	}
	heading := Lab{Source: "# " + strings.Join(strings.Fields(markdown), " ")}
	return collectText(heading.Handout())
}

type handoutBuilder struct {
	*document
	blockIndexByLine map[int]int // from a fence's line to its block's index
}

func (h handoutBuilder) convertChildren(parent ast.Node, depth int) []Node {
	if depth > maxHandoutDepth {
		return []Node{{Text: "…"}}
	}
	var nodes []Node
	var pendingText strings.Builder // adjacent text nodes become one node
	flushText := func() {
		if pendingText.Len() > 0 {
			nodes = append(nodes, Node{Text: pendingText.String()})
			pendingText.Reset()
		}
	}
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		for _, n := range h.convert(child, depth+1) {
			if n.Tag == "" {
				pendingText.WriteString(n.Text)
			} else {
				flushText()
				nodes = append(nodes, n)
			}
		}
	}
	flushText()
	return nodes
}

var plainTags = map[ast.NodeKind]string{
	ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindListItem: "li", ast.KindThematicBreak: "hr",
	ast.KindEmphasis: "em", ast.KindStrong: "strong",
	tables.KindTable: "table", tables.KindTableBody: "tbody", tables.KindTableRow: "tr", tables.KindTableCell: "td",
}

func (h handoutBuilder) convert(node ast.Node, depth int) []Node {
	if leaves, ok := h.convertLeaf(node); ok {
		return leaves
	}
	n := Node{Tag: plainTags[node.Kind()], Children: h.convertChildren(node, depth)}
	switch node := node.(type) {
	case *ast.Heading:
		n.Tag = "h" + strconv.Itoa(node.Level)
	case *ast.List:
		if n.Tag = "ul"; node.IsOrdered() {
			n.Tag, n.Number = "ol", node.Start
		}
	case *ast.Paragraph:
		if list, ok := node.Parent().Parent().(*ast.List); ok && list.IsTight {
			n.Tag = ""
		}
	case *ast.Link:
		return newLink(node.Destination.Value(h.bytes), n.Children)
	case *tables.TableHeader:
		n.Tag, n.Children = "thead", []Node{{Tag: "tr", Children: n.Children}}
	case *tables.TableCell:
		if node.Parent().Kind() == tables.KindTableHeader {
			n.Tag = "th"
		}
	}
	if n.Tag == "" {
		return n.Children
	}
	return []Node{n}
}

func (h handoutBuilder) convertLeaf(node ast.Node) (leaves []Node, isLeaf bool) {
	switch node := node.(type) {
	case *ast.Text:
		leaves = []Node{{Text: node.Value.Value(h.bytes)}}
		if node.HardLineBreak() {
			leaves = append(leaves, Node{Tag: "br"})
		} else if node.SoftLineBreak() {
			leaves = append(leaves, Node{Text: " "})
		}
	case *ast.CodeSpan:
		leaves = []Node{{Tag: "code", Text: node.Value.Value(h.bytes)}}
	case *ast.AutoLink:
		leaves = newLink(node.Destination.Value(h.bytes), []Node{{Text: node.Label.Value(h.bytes)}})
	case *ast.RawHTML:
		if html := node.Value.Str(h.bytes); !strings.HasPrefix(html, "<!--") {
			leaves = []Node{{Text: html}}
		}
	case *ast.HTMLBlock:
		if node.HTMLBlockKind != ast.HTMLBlockKind2 {
			leaves = []Node{{Tag: "pre", Language: "html", Text: h.getText(node)}}
		}
	case *ast.CodeBlock:
		language, _ := node.Language(h.bytes)
		leaves = []Node{{Tag: "pre", Language: strings.ToLower(language), Text: h.getText(node)}}
		if index, ok := h.blockIndexByLine[h.findLineNumber(node.Pos())]; ok {
			leaves = []Node{{Tag: "block", Number: index}}
		}
	default:
		return nil, false
	}
	return leaves, true
}

// newLink keeps only the words of a link that could run a script or point into the page.
func newLink(destination string, children []Node) []Node {
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "mailto" && (u.Scheme != "http" && u.Scheme != "https" || u.Host == "") {
		return children
	}
	return []Node{{Tag: "a", Href: u.String(), Children: children}}
}
