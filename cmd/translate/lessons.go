package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/lua/syntax"
	"txlab/engine/message"
)

const (
	lessonDirectory = "web/lessons"
	phrasesOpener   = "```text phrases\n"
	phraseSeparator = " =>"
)

var (
	sourceComment    = regexp.MustCompile(`\A<!-- source: (\w+) -->\n`)
	codeSpanPattern  = regexp.MustCompile("`[^`]+`")
	codeBlockPattern = regexp.MustCompile("(?ms)^```(lua|python|redis).*?^```$")
	variantPattern   = regexp.MustCompile("(?ms)^````.*?^````$")
	commentPattern   = regexp.MustCompile(`(?m)(?:^|\s)(?:--|#) (.+)$`)
	// passageKindPattern matches what makes a passage other than a paragraph.
	passageKindPattern = regexp.MustCompile("\\A(#+ |[->|] |\\d+\\. |```text hint.*)")
)

func (b *builder) addLessons() error {
	paths, _ := filepath.Glob(filepath.Join(b.root, lessonDirectory, "*.md"))
	for _, englishPath := range paths {
		path := filepath.Join(b.root, lessonDirectory, language, filepath.Base(englishPath))
		source, readErr := os.ReadFile(englishPath)
		content, err := readOptionalFile(path)
		if err = cmp.Or(readErr, err); err != nil {
			return err
		}
		english, _ := lab.Parse(source) // the lessons' tests report its errors
		b.addLesson(path, english, content)
		b.addComments(english.Source)
	}
	translatedPaths, _ := filepath.Glob(filepath.Join(b.root, lessonDirectory, language, "*.md"))
	for _, path := range translatedPaths {
		if !slices.Contains(paths, filepath.Join(b.root, lessonDirectory, filepath.Base(path))) {
			b.reportProblem(path, "there is no English lesson of this name: rename or delete it")
		}
	}
	return nil
}

// addComments collects the comments in fenced code, apart from the hidden variants.
func (b *builder) addComments(source string) {
	for _, block := range codeBlockPattern.FindAllString(variantPattern.ReplaceAllString(source, ""), -1) {
		for _, match := range commentPattern.FindAllStringSubmatch(block, -1) {
			b.comments[match[1]] = match[1]
		}
	}
}

// addLesson reads a translation: the hash of the English passages, their translations in order, and the phrases.
func (b *builder) addLesson(path string, english *lab.Lab, content string) {
	passages, allText := lab.ListPassages(english.Source), ""
	for _, passage := range passages {
		allText += passage.Text + "\n"
	}
	prose, phraseLines, _ := strings.Cut(sourceComment.ReplaceAllString(content, ""), phrasesOpener)
	prose = strings.TrimSpace(prose) + "\n"
	translation := message.LabTranslation{Passages: map[string]string{}, Phrases: map[string]string{}}
	header := "<!-- source: " + lab.HashText(allText) + " -->\n"
	switch translated, recorded := lab.ListPassages(prose), sourceComment.FindString(content); {
	case recorded != "" && recorded != header:
		b.reportProblem(path, "the English prose or hints have changed: update the translation, and delete its first line")
		header = recorded
	case len(translated) != len(passages):
		b.reportProblem(path, "it needs one passage for each of the %d headings, paragraphs, lists, tables and hints, and has %d", len(passages), len(translated))
		header = recorded
	default:
		for i, passage := range passages {
			b.validatePassage(path, passage.Text, translated[i].Text)
			translation.Passages[lab.HashText(passage.Text)] = translated[i].Text
		}
		translation.Title = strings.TrimPrefix(translated[0].Text, "# ")
	}
	given := map[string]string{}
	for line := range strings.Lines(phraseLines) {
		phrase, text, _ := strings.Cut(line, phraseSeparator)
		given[phrase] = strings.TrimSpace(text)
	}
	normalized := header + prose + "\n" + phrasesOpener
	for _, phrase := range listPhrases(english) {
		if text := given[phrase]; text == "" || !haveSameMatches(placeholderPattern, phrase, text) {
			b.reportProblem(path, "the phrase %q needs a translation with the same arguments", phrase)
		} else {
			translation.Phrases[phrase] = text
		}
		normalized += strings.TrimRight(phrase+phraseSeparator+" "+given[phrase], " ") + "\n"
	}
	for _, passage := range passages {
		b.validateQuotedPhrases(path, passage.Text, translation)
	}
	if normalized += "```\n"; normalized != content {
		b.updatedFiles[path] = normalized
	}
	b.pack.Labs[english.Title] = translation
}

func (b *builder) validatePassage(path, english, translation string) {
	isHint := strings.HasPrefix(english, "```")
	if !isHint {
		english = strings.ReplaceAll(english, "\n", " ")
	}
	if !haveSameMatches(passageKindPattern, english, translation) || !isHint && !haveSameMatches(codeSpanPattern, english, translation) {
		b.reportProblem(path, "the translation of %q must be the same kind of passage, with the same `code`", english)
	}
}

// validateQuotedPhrases checks that a passage calls a check by the name under which it is displayed.
func (b *builder) validateQuotedPhrases(path, english string, translation message.LabTranslation) {
	passage, isTranslated := translation.Passages[lab.HashText(english)]
	for _, phrase := range slices.Sorted(maps.Keys(translation.Phrases)) {
		isQuoted := strings.Contains(strings.Join(strings.Fields(english), " "), "“"+phrase+"”")
		if expected := "“" + translation.Phrases[phrase] + "”"; isTranslated && isQuoted && !strings.Contains(passage, expected) {
			b.reportProblem(path, "the prose must quote %q as %s", phrase, expected)
		}
	}
}

// listPhrases returns the names of a lab's checks and schedules, and the messages of its assertions, variants included.
func listPhrases(l *lab.Lab) (phrases []string) {
	addPhrase := func(phrase string) {
		if strings.TrimSpace(placeholderPattern.ReplaceAllString(phrase, "")) != "" && !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	for _, variant := range append([]*lab.Lab{l}, l.Variants...) {
		addPhrase(variant.VariantName)
		for _, block := range variant.BlocksOfKind(lab.Check, lab.Always, lab.Rule, lab.Schedule) {
			if addPhrase(block.Name); block.Language != lab.Lua {
				continue
			}
			main, _ := syntax.Parse(block.Body, block.Line)
			for node := range syntax.Walk(main, nil) {
				if call, isCall := node.(*syntax.Call); isCall {
					addPhrase(formatAssertionPhrase(call))
				}
			}
		}
	}
	return phrases
}

// formatAssertionPhrase returns the message of a call of assert or error, with a placeholder for each computed part.
func formatAssertionPhrase(call *syntax.Call) (phrase string) {
	callee, isGlobal := call.Callee.(*syntax.Global)
	if !isGlobal {
		return ""
	}
	index, raises := map[string]int{"error": 0, "assert": 1}[callee.Name]
	if !raises || index >= len(call.Args) {
		return ""
	}
	operands, placeholderCount := call.Args[index:index+1], 0
	if concat, isConcat := operands[0].(*syntax.Concat); isConcat {
		operands = concat.Operands
	}
	for _, operand := range operands {
		if literal, isLiteral := operand.(syntax.String); isLiteral {
			phrase += string(literal)
		} else {
			placeholderCount++
			phrase += fmt.Sprintf("{%d}", placeholderCount)
		}
	}
	return phrase
}
