// Package lessons holds the course. A lesson is a lab file here named NUMBER-NAME.md, such as 05a-flash-sale.md:
// its topic, a letter if the topic has several parts, and its name on the command line.
package lessons

import (
	"embed"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"txlab/engine/lab"
)

//go:embed *.md
var files embed.FS

// Lesson is one lab of the course.
type Lesson struct {
	Name   string // such as "flash-sale"
	Number string // such as "5a"
	Topic  int
	Track  Track
	Title  string
	Source string
}

// All lists the course in order.
var All = sync.OnceValue(func() []Lesson {
	// An embedded directory cannot fail to be read.
	entries, _ := fs.ReadDir(files, ".")
	course := make([]Lesson, len(entries))
	for i, entry := range entries {
		source, _ := files.ReadFile(entry.Name())
		number, name, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".md"), "-")
		topic, _ := strconv.Atoi(number[:2])
		heading, _, _ := strings.Cut(string(source), "\n")
		course[i] = Lesson{name, strings.TrimPrefix(number, "0"), topic, findTrack(name, topic), strings.TrimPrefix(heading, "# "), string(source)}
	}
	return course
})

// Find is the lesson with this name or number.
func Find(name string) (Lesson, bool) {
	i := slices.IndexFunc(All(), func(l Lesson) bool { return l.Name == name || l.Number == name })
	if i < 0 {
		return Lesson{}, false
	}
	return All()[i], true
}

// Names lists the lessons' names in order.
func Names() []string {
	var names []string
	for _, lesson := range All() {
		names = append(names, lesson.Name)
	}
	return names
}

// FindKey returns the whole file, variants included, of the lesson that a site publishes with this text, or else the text.
func FindKey(published string) string {
	for _, lesson := range All() {
		if !strings.HasPrefix(published, "# "+lesson.Title+"\n") {
			continue
		}
		if l, _ := lab.Parse([]byte(lesson.Source)); published == l.FormatForStudents(true) || published == l.FormatForStudents(false) {
			return lesson.Source
		}
	}
	return published
}
