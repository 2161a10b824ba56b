package message

import (
	"embed"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/go-playground/locales/en"
)

// The page bundles the files under catalog/en/page, so the engine does not embed them.
//
//go:embed catalog/en/*.json
var catalogFiles embed.FS

// areas caches each file at its first use, which keeps parsing out of start-up.
var areas sync.Map

// locale has the CLDR plural rules. x/text would add the tables of every language to the page's download.
var locale = en.New()

// loadArea maps each name to a template, or to an object of templates by CLDR plural category.
func loadArea(area string) map[string]any {
	if cached, found := areas.Load(area); found {
		return cached.(map[string]any)
	}
	var entries map[string]any
	content, err := catalogFiles.ReadFile("catalog/en/" + area + ".json")
	if err == nil {
		err = json.Unmarshal(content, &entries)
	}
	if err != nil {
		panic(fmt.Sprintf("message: catalog area %q: %v", area, err))
	}
	areas.Store(area, entries)
	return entries
}

func lookupTemplate(id string, count any) string {
	if template, found := activeTranslation.Messages[id]; found {
		return template
	}
	area, name, _ := strings.Cut(id, ".")
	switch entry := loadArea(area)[name].(type) {
	case string:
		return entry
	case map[string]any:
		return entry[selectPluralCategory(count)].(string)
	default:
		panic(fmt.Sprintf("message: id %q is not in the catalog", id))
	}
}

func selectPluralCategory(count any) string {
	number := reflect.ValueOf(count).Convert(reflect.TypeFor[float64]()).Float()
	if number != float64(int(number)) || number < 0 {
		return "other"
	}
	return strings.ToLower(locale.CardinalPluralRule(number, 0).String())
}
