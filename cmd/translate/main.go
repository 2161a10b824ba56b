// Command translate checks the Simplified Chinese catalog and lessons against the English, and prints them as the
// language pack from which the build derives the others. Run it in the repository's root.
//
//	go run ./cmd/translate          records the English source of new translations, and lists what is missing or stale
//	go run ./cmd/translate -pack    prints the pack, without what is missing
package main

import (
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"

	"txlab/engine/message"
)

const language = "zh-Hans"

// pack is the file that the page downloads and the command line embeds.
type pack struct {
	message.Translation
	// Page has the templates of the page's catalog by id.
	Page map[string]string `json:"page"`
}

// builder reads the translations under root.
type builder struct {
	root     string
	pack     pack
	problems []string
	// comments has each comment in the lessons' code, as both key and value.
	comments map[string]string
	// updatedFiles has the normalized content, with sources recorded, of each file that differs from it.
	updatedFiles map[string]string
}

func buildPack(root string) (*builder, error) {
	b := &builder{root: root, comments: map[string]string{}, updatedFiles: map[string]string{}, pack: pack{
		message.Translation{Language: language, Messages: map[string]string{}, Labs: map[string]message.LabTranslation{}}, map[string]string{},
	}}
	return b, errors.Join(b.addLessons(), b.addCatalog())
}

func (b *builder) reportProblem(path, format string, args ...any) {
	b.problems = append(b.problems, path+": "+fmt.Sprintf(format, args...))
}

// readOptionalFile returns "" for a file that does not exist.
func readOptionalFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return string(content), err
}

var placeholderPattern = regexp.MustCompile(`\{\w+\}`)

// haveSameMatches reports whether pattern finds the same set of strings in both texts.
func haveSameMatches(pattern *regexp.Regexp, english, translation string) bool {
	listMatches := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(pattern.FindAllString(text, -1))))
	}
	return slices.Equal(listMatches(english), listMatches(translation))
}

func main() {
	log.SetFlags(0)
	printsPack := flag.Bool("pack", false, "print the language pack")
	flag.Parse()
	b, err := buildPack(".")
	if err == nil && *printsPack {
		err = json.MarshalWrite(os.Stdout, b.pack, json.Deterministic(true))
	} else if err == nil {
		for _, path := range slices.Sorted(maps.Keys(b.updatedFiles)) {
			err = errors.Join(err, os.WriteFile(path, []byte(b.updatedFiles[path]), 0o644))
		}
		for _, problem := range b.problems {
			err = errors.Join(err, errors.New(problem))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
