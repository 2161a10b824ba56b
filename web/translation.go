package web

import (
	"encoding/json/v2"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"txlab/engine/message"
	"txlab/web/lessons"
)

// languagePackPrefix starts the name of a language pack, as in language-zh-Hans.HASH.json.
const languagePackPrefix = "language-"

func isLanguagePack(name string) bool { return strings.HasPrefix(name, languagePackPrefix) }

// LoadTranslation reads the language pack that the page's build made for a BCP 47 tag.
func LoadTranslation(language string) (translation message.Translation, _ error) {
	paths, _ := fs.Glob(builtAssets, "built/"+languagePackPrefix+language+".*.json")
	if len(paths) == 0 {
		return translation, ErrNotBuilt
	}
	content, err := builtAssets.ReadFile(paths[0])
	if err == nil {
		err = json.Unmarshal(content, &translation)
	}
	return translation, err
}

// SearchLessons returns the lessons whose title, in any language, contains query; or else those whose text does.
func SearchLessons(query string) []lessons.Lesson {
	// A binary that was built without its page searches only the English.
	simplified, _ := LoadTranslation("zh-Hans")
	traditional, _ := LoadTranslation("zh-Hant")
	containsQuery := func(text string) bool {
		return strings.Contains(strings.ToLower(strings.Join(strings.Fields(text), " ")), strings.ToLower(query))
	}
	var titleMatches, textMatches []lessons.Lesson
	for _, lesson := range lessons.All() {
		titles, texts := []string{lesson.Title}, []string{lesson.Source}
		for _, translation := range []message.LabTranslation{simplified.Labs[lesson.Title], traditional.Labs[lesson.Title]} {
			titles, texts = append(titles, translation.Title), slices.AppendSeq(texts, maps.Values(translation.Passages))
		}
		if slices.ContainsFunc(titles, containsQuery) {
			titleMatches = append(titleMatches, lesson)
		} else if slices.ContainsFunc(texts, containsQuery) {
			textMatches = append(textMatches, lesson)
		}
	}
	if titleMatches != nil {
		return titleMatches
	}
	return textMatches
}
