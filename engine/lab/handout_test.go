package lab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// formatTree writes a tree as tag(children), with text in quotes.
func formatTree(nodes []Node) string {
	var parts []string
	for _, n := range nodes {
		part := n.Tag + n.Href + n.Language
		if n.Number != 0 {
			part += fmt.Sprint(n.Number)
		}
		if n.Text != "" {
			part += "'" + n.Text + "'"
		}
		if len(n.Children) > 0 {
			part += "(" + formatTree(n.Children) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestHandoutIsATreeOfProse(t *testing.T) {
	for source, expected := range map[string]string{
		"## A &amp; \\*B\n\none\n*two*  \n**`x<y`**": "h2('A & *B') p('one ' em('two') br strong(code'x<y'))",
		"3. a\n4. b\n\n> c\n\n---":                   "ol3(li('a') li('b')) blockquote(p('c')) hr",
		"| a |\n|-|\n| `b\\|c` |":                    "table(thead(tr(th('a'))) tbody(tr(td(code'b|c'))))",
		"[a][b] <c@d.org>\n\n[b]: https://e.org/f":   "p(ahttps://e.org/f('a') ' ' amailto:c@d.org('c@d.org'))",

		"'''text hint\n'''\n'''Python\nx\n'''\n'''text hint\nsecret\n'''": "block prepython'x' block1",
	} {
		assert.Equal(t, expected, formatTree(mustParse(t, restoreBackticks(source)).Handout()))
	}
}

func TestHandoutNeverRunsOrFetchesAnything(t *testing.T) {
	for source, expected := range map[string]string{
		"<script>alert(1)</script>":                          "prehtml'<script>alert(1)</script>'",
		"a <img src=x onerror=alert(1)> <!-- note -->b":      "p('a <img src=x onerror=alert(1)> b')",
		"<!-- for teachers -->":                              "",
		"![a cat](https://e.org/cat.png)":                    "p('a cat')",
		"[a](javascript:alert(1)) [b](JaVa&#83;cript:x)":     "p('a b')",
		"[a](data:text/html,x) [b](//e.org) [c](#d) [e](/f)": "p('a b c e')",
		"<javascript:alert(1)> [a](http:b)":                  "p('javascript:alert(1) a')",
	} {
		assert.Equal(t, expected, formatTree(mustParse(t, source).Handout()))
	}
}

func TestHandoutLimitsDepthAndMarkupSize(t *testing.T) {
	long := strings.Repeat("*a* ", MaxMarkupBytes) + "b"
	assert.Equal(t, "p('"+long+"')", formatTree(mustParse(t, long).Handout()))
	deep := strings.Repeat("*", 1000) + "a" + strings.Repeat("*", 1000)
	assert.LessOrEqual(t, strings.Count(formatTree(mustParse(t, deep).Handout()), "("), maxHandoutDepth+1)
}
