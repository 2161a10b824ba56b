package lab

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"

	"txlab/engine/message"
)

// inlineMarkup matches the characters that Markdown may interpret in a heading.
var inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<&#~]")

// SetTitle returns the file's text with title as its first heading, which is added if there is none.
func (l *Lab) SetTitle(title string) (string, error) {
	title = inlineMarkup.ReplaceAllString(strings.Join(strings.Fields(title), " "), `\$0`)
	if title == "" {
		return "", message.New("edit.emptyTitle")
	}
	var heading ast.Node
	newDocument(l.Source).walk(func(node ast.Node) {
		if heading == nil && node.Kind() == ast.KindHeading && len(getSegments(node)) > 0 {
			heading = node
		}
	})
	if heading == nil {
		return checkSize("# " + title + "\n\n" + l.Source)
	}
	lines := getSegments(heading)
	return checkSize(l.Source[:lines[0].Start] + title + l.Source[lines[len(lines)-1].Stop:])
}
