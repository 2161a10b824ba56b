package message

import "cmp"

// English is the language of the embedded catalog and of the lessons.
const English = "en"

// Translation is the text of one other language. The build makes it with cmd/translate.
type Translation struct {
	// Language is a BCP 47 tag.
	Language string `json:"language"`
	// Messages has a template for each id. Chinese has no plural forms.
	Messages map[string]string `json:"messages"`
	// Labs has the lessons by their English titles.
	Labs map[string]LabTranslation `json:"labs"`
}

// LabTranslation is what is displayed in place of a lesson's English. The lab file itself is the same in every language.
type LabTranslation struct {
	Title string `json:"title"`
	// Passages has Markdown by the hash of the English passage.
	Passages map[string]string `json:"passages"`
	// Phrases has the names of checks and schedules, and the assertion messages, in which {1} and so on stand for values.
	Phrases map[string]string `json:"phrases"`
}

var activeTranslation Translation

// SetTranslation selects the language of the whole process; the zero value is English. No other goroutine may be rendering text.
func SetTranslation(translation Translation) { activeTranslation = translation }

// GetLanguage returns the tag of the selected language.
func GetLanguage() string { return cmp.Or(activeTranslation.Language, English) }

// Translate returns the translation of text whose English is not in the catalog, such as a command's summary.
func Translate(id, english string) string { return cmp.Or(activeTranslation.Messages[id], english) }

// FindLabTranslation returns the translation of the lesson with this English title, or the zero value.
func FindLabTranslation(title string) LabTranslation { return activeTranslation.Labs[title] }

// TranslateTitle returns a lab's title as it is displayed.
func TranslateTitle(title string) string { return cmp.Or(FindLabTranslation(title).Title, title) }
