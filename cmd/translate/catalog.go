package main

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/server"
	"txlab/engine/sim"
)

const (
	catalogDirectory = "engine/message/catalog"
	// sharedArea is read by both the engine and the page.
	sharedArea = "course"
)

// entry is a translation with the hash of its English. In a file it is ["TEXT", "HASH"], or "TEXT" while it is new.
type entry struct{ text, sourceHash string }

func (e *entry) UnmarshalJSON(encoded []byte) error {
	var pair [2]string
	if encoded[0] == '"' {
		return json.Unmarshal(encoded, &e.text)
	}
	err := json.Unmarshal(encoded, &pair)
	*e = entry{pair[0], pair[1]}
	return err
}

func (b *builder) addCatalog() error {
	// The command table is the English source of the summaries, since COMMAND DOCS replies with them.
	summaries := map[string]string{}
	for _, command := range server.ListCommands() {
		summaries[command.Name] = command.Summary
	}
	kindNames := map[string]string{}
	for kind := range sim.Kinds() {
		kindNames[kind.String()] = kind.String()
	}
	statusNames := map[string]string{}
	for status := range sim.Closed + 1 {
		statusNames[status.String()] = status.String()
	}
	if err := cmp.Or(b.addArea("commands.json", summaries), b.addArea("kinds.json", kindNames), b.addArea("statuses.json", statusNames),
		b.addArea("page/comments.json", b.comments)); err != nil {
		return err
	}
	englishFiles := os.DirFS(filepath.Join(b.root, catalogDirectory, "en"))
	return fs.WalkDir(englishFiles, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		var entries map[string]any
		content, err := fs.ReadFile(englishFiles, name)
		if err = cmp.Or(err, json.Unmarshal(content, &entries)); err != nil {
			return fmt.Errorf("en/%s: %w", name, err)
		}
		sources := map[string]string{}
		for key, value := range entries {
			if forms, isPlural := value.(map[string]any); isPlural {
				value = forms["other"]
			}
			sources[key] = fmt.Sprint(value)
		}
		return b.addArea(name, sources)
	})
}

// addArea reads one file of the catalog. Its normal form has an entry on each line, sorted, so that edits merge.
func (b *builder) addArea(name string, sources map[string]string) error {
	path := filepath.Join(b.root, catalogDirectory, language, name)
	var entries map[string]entry
	content, err := readOptionalFile(path)
	if err = cmp.Or(err, json.Unmarshal([]byte(cmp.Or(content, "{}")), &entries)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	area, isPage := strings.CutPrefix(strings.TrimSuffix(name, ".json"), "page/")
	templates := b.pack.Messages
	if isPage {
		templates = b.pack.Page
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(sources)) {
		english, e := sources[key], entries[key]
		e.sourceHash = cmp.Or(e.sourceHash, lab.HashText(english))
		switch {
		case e.text == "":
			b.reportProblem(path, "%q is missing: add the translation of %q", key, english)
			continue
		case e.sourceHash != lab.HashText(english):
			b.reportProblem(path, "%q is stale: replace its [text, hash] with the translation of %q", key, english)
		case !haveSameMatches(placeholderPattern, english, e.text):
			b.reportProblem(path, "%q must have the same arguments as %q", key, english)
		default:
			templates[area+"."+key] = e.text
			if area == sharedArea {
				b.pack.Page[area+"."+key] = e.text
			}
		}
		quotedText, _ := jsontext.AppendQuote(nil, e.text) // it was read from JSON
		lines = append(lines, fmt.Sprintf("  %q: [%s, %q]", key, quotedText, e.sourceHash))
	}
	if normalized := "{\n" + strings.Join(lines, ",\n") + "\n}\n"; normalized != content {
		b.updatedFiles[path] = normalized
	}
	return nil
}
