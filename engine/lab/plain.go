package lab

import (
	"regexp"
	"strings"
)

// PlainFence is a fenced block that has no kind, so that it is part of the prose.
type PlainFence struct {
	// Language is the first word of the info string in lower case, or "".
	Language Language
	Body     string
	Line     int
}

var pythonImport = regexp.MustCompile(`(?m)^(import [\w.]+|from [\w.]+ import )`)

// LooksLikePython reports whether a text of unknown language has an import statement of Python's.
func LooksLikePython(text string) bool { return pythonImport.MatchString(text) }

// ParseProgram reads a body that stands outside any block as that of the client or script b. Line is that of its first line.
func ParseProgram(b Block, language Language, body string, line int) Block {
	parsed := Block{Language: language, Kind: b.Kind, Name: b.Name, Line: line}
	parsed.setBody(strings.TrimSuffix(body, "\n"))
	(&reader{lab: &Lab{}}).readBody(&parsed)
	return parsed
}
