package lab

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/zeebo/xxh3"

	"txlab/engine/message"
)

// Passage is a unit of translation: a hint, or a top-level heading, paragraph, list, quote or table.
type Passage struct {
	Text   string
	offset int
}

// HashText identifies English text, whatever its line breaks.
func HashText(text string) string {
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(strings.Join(strings.Fields(text), " "))))
}

// ListPassages returns all of a lab's text that is not code, in order.
func ListPassages(source string) (passages []Passage) {
	d := newDocument(source)
	if d.findOverlyNestedLine() != 0 {
		return nil
	}
	findLineStart := func(node ast.Node) int {
		if node == nil {
			return len(source)
		}
		offset := node.Pos()
		if lines := getSegments(node); offset < 0 && len(lines) > 0 { // goldmark gives a paragraph of one line no position
			offset = lines[0].Start
		}
		return d.getLineOffset(max(1, d.findLineNumber(offset)))
	}
	for node := structureParser.Parse(d.bytes).FirstChild(); node != nil; node = node.NextSibling() {
		start := findLineStart(node)
		text := strings.TrimRight(source[start:max(start, findLineStart(node.NextSibling()))], " \n")
		if node.Kind() != ast.KindCodeBlock && node.Kind() != ast.KindHTMLBlock || strings.HasPrefix(text, "```text hint") {
			passages = append(passages, Passage{text, start})
		}
	}
	return passages
}

// TranslateProse returns a lesson with its prose and hints in the selected language, and the same blocks in the same order.
// A passage that was edited stays as it is, and so does any other lab.
func (l *Lab) TranslateProse() *Lab {
	translations := message.FindLabTranslation(l.Title).Passages
	if translations == nil {
		return l
	}
	var source []byte
	copiedEnd := 0
	for _, passage := range ListPassages(l.Source) {
		if text, found := translations[HashText(passage.Text)]; found {
			source = append(append(source, l.Source[copiedEnd:passage.offset]...), text...)
			copiedEnd = passage.offset + len(passage.Text)
		}
	}
	translated, _ := Parse(append(source, l.Source[copiedEnd:]...)) // its errors are those of l
	if len(translated.Blocks) != len(l.Blocks) {
		return l
	}
	return translated
}

var builtInCheckMessages = map[string]string{NoErrors: "lab.noErrorsName", Finishes: "lab.finishesName", Serializable: "lab.serializableName"}

// TranslateName returns the name of a check or a schedule as it is displayed.
func (l *Lab) TranslateName(name string) string {
	if id, isBuiltIn := builtInCheckMessages[name]; isBuiltIn {
		return message.Format(id)
	}
	return cmp.Or(message.FindLabTranslation(l.Title).Phrases[name], name)
}

// TranslateNames is TranslateName for a list.
func (l *Lab) TranslateNames(names []string) (translated []string) {
	for _, name := range names {
		translated = append(translated, l.TranslateName(name))
	}
	return translated
}

// TranslateAssertion returns the message of a failed assertion as it is displayed. The longest phrase that matches is used.
func (l *Lab) TranslateAssertion(text string) string {
	phrases := message.FindLabTranslation(l.Title).Phrases
	if phrases == nil || phrases[text] != "" {
		return cmp.Or(phrases[text], text)
	}
	for _, phrase := range slices.SortedFunc(maps.Keys(phrases), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		if replacements, matches := matchPhrase(phrase, text); matches {
			return strings.NewReplacer(replacements...).Replace(phrases[phrase])
		}
	}
	return text
}

// matchPhrase returns each placeholder of the phrase, followed by the part of text that it stands for.
func matchPhrase(phrase, text string) (replacements []string, matches bool) {
	literal, phrase, hasPlaceholder := strings.Cut(phrase, "{1}")
	text, matches = strings.CutPrefix(text, literal)
	for number := 1; matches && hasPlaceholder; number++ {
		var value string
		if literal, phrase, hasPlaceholder = strings.Cut(phrase, fmt.Sprintf("{%d}", number+1)); hasPlaceholder {
			value, text, matches = strings.Cut(text, literal)
		} else {
			value, matches = strings.CutSuffix(text, literal)
		}
		replacements = append(replacements, fmt.Sprintf("{%d}", number), value)
	}
	return replacements, matches && replacements != nil
}
