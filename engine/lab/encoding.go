package lab

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"txlab/engine/lua/syntax"
	"txlab/engine/message"
)

// replacementCharacter stands for bytes that are not UTF-8, both here and in what a browser has decoded.
const replacementCharacter = "\ufffd"

var errSourceTooLarge = message.New("lab.sourceTooLarge", "limit", MaxSourceBytes)

var newlineNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// formatsByMagicNumber maps the first bytes of formats that students submit by mistake to a message id.
var formatsByMagicNumber = map[string]string{"%PDF-": "lab.fileIsPDF", "PK\x03\x04": "lab.fileIsZip", `{\rtf`: "lab.fileIsRTF"}

// decode turns a file into the lab's source, and reports whether that can be read as Markdown.
func (r *reader) decode(source []byte) bool {
	for magicNumber, messageID := range formatsByMagicNumber {
		if bytes.HasPrefix(source, []byte(magicNumber)) {
			r.errors.add(1, message.New(messageID))
			return false
		}
	}
	if len(source) > MaxSourceBytes {
		r.errors.add(1, errSourceTooLarge)
		return false
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		r.errors.add(1, message.New("lab.decodingFailed", "cause", err))
		return false
	}
	r.doc = newDocument(newlineNormalizer.Replace(strings.ToValidUTF8(string(decoded), replacementCharacter)))
	if offset := strings.IndexByte(r.doc.source, 0); offset >= 0 {
		r.errors.add(r.doc.findLineNumber(offset), message.New("lab.nulByte"))
		return false
	}
	r.lab.Source = r.doc.source
	if n := r.doc.findOverlyNestedLine(); n != 0 {
		r.errors.add(n, message.New("lab.nestedTooDeeply", "limit", MaxNesting))
		return false
	}
	return true
}

// rejectInvalidBytes reports whether a string or a command had a byte that is not UTF-8, and adds the error.
// Elsewhere in Lua code such a byte is a syntax error, and in a comment it does not matter.
func (b *Block) rejectInvalidBytes() bool {
	if !strings.Contains(b.Body, replacementCharacter) {
		return false
	}
	line := 0
	switch b.Language {
	case Lua:
		line = syntax.FindInStrings(b.Body, replacementCharacter)
	case Python:
		line = 1 + slices.IndexFunc(strings.Split(b.Body, "\n"), func(text string) bool {
			code, _, _ := strings.Cut(" "+text, " #")
			return strings.Contains(code, replacementCharacter)
		})
	case Redis:
		commands, _ := ParseCommands(b.Body)
		if i := slices.IndexFunc(commands, func(c CommandLine) bool { return strings.Contains(c.Source, replacementCharacter) }); i >= 0 {
			before, _, _ := strings.Cut(commands[i].Source, replacementCharacter)
			line = commands[i].Line + strings.Count(before, "\n")
		}
	}
	if line != 0 {
		b.Errors.add(b.Line+line-1, newInvalidByteError(strings.Split(b.Body, "\n")[line-1]))
	}
	return line != 0
}

// newInvalidByteError quotes enough of what precedes a line's first replacementCharacter to find it by.
func newInvalidByteError(line string) error {
	const contextBytes = 20
	before, _, _ := strings.Cut(line, replacementCharacter)
	return message.New("lab.invalidByte", "excerpt", quoteWord(strings.ToValidUTF8(before[max(0, len(before)-contextBytes):], "")+replacementCharacter))
}
