package lab

import (
	"errors"
	"slices"
	"strings"

	"txlab/engine/message"
)

// An edit returns the file's new text, in which all that it did not touch is as it was. Edits also work on a lab
// that has errors, as one does while somebody types. Blocks are given by their index in Blocks.

// AddBlock puts a new block after the last one of its kind, or at the end. The body is taken from b.Body.
func (l *Lab) AddBlock(b Block) (string, error) {
	if err := l.validateInfo(b, -1); err != nil {
		return "", err
	}
	offset := len(l.Source)
	for _, other := range l.Blocks {
		if !other.fence.closed {
			return "", message.New("lab.closeBlockFirst", "line", other.fence.line)
		}
		if other.Kind == b.Kind && other.fence.prefix == "" {
			offset = other.fence.end
		}
	}
	before, after := l.Source[:offset], l.Source[offset:]
	for before != "" && !strings.HasSuffix(before, "\n\n") {
		before += "\n"
	}
	source := before + b.Markdown() + after
	if added, _ := Parse([]byte(source)); len(source) <= MaxSourceBytes && len(added.Blocks) != len(l.Blocks)+1 {
		return "", message.New("lab.endsInsideFence")
	}
	return checkSize(source)
}

// Markdown is the block as it is written in a file, with b.Body as its body.
func (b Block) Markdown() string { return fence{marker: "```"}.formatBlock(b.InfoString(), b.Body) }

// RemoveBlock takes a block out, and its solutions and its alternative with it.
func (l *Lab) RemoveBlock(index int) (string, error) {
	if err := l.checkIndex(index); err != nil {
		return "", err
	}
	var spans []span
	for i, b := range l.Blocks {
		if i == index || b.belongsTo(l.Blocks[index]) {
			spans = append(spans, span{b.fence.start, b.fence.end, b.fence.buildIndent()})
		}
	}
	return l.removeSpans(spans), nil
}

// SetBody replaces a block's body. The fence grows if the body holds one.
func (l *Lab) SetBody(index int, body string) (string, error) {
	if err := l.checkIndex(index); err != nil {
		return "", err
	}
	f := l.Blocks[index].fence
	return checkSize(l.Source[:f.start] + f.formatBlock(f.info, body) + l.Source[f.end:])
}

// SetInfo gives a block the language, kind, name and options of b. A solution or an alternative follows its block's new name.
func (l *Lab) SetInfo(index int, b Block) (string, error) {
	if err := errors.Join(l.checkIndex(index), l.validateInfo(b, index)); err != nil {
		return "", err
	}
	source := l.Source
	for i, old := range slices.Backward(l.Blocks) {
		info := b.InfoString()
		if old.belongsTo(l.Blocks[index]) && old.Name != b.Name {
			old.Name = b.Name
			info = old.InfoString()
		} else if i != index {
			continue
		}
		source = source[:old.fence.start] + old.fence.formatBlock(info, old.RawBody) + source[old.fence.end:]
	}
	return checkSize(source)
}

func (l *Lab) checkIndex(index int) error {
	if index < 0 || index >= len(l.Blocks) {
		return message.New("lab.noSuchBlock", "number", index+1)
	}
	return nil
}

// belongsTo reports whether b is a solution or the alternative of target.
func (b Block) belongsTo(target Block) bool {
	return b.Name == target.Name && (b.Kind == Solution && b.canReplace(target) || b.Kind == Alternative && target.Kind == Client)
}

// validateInfo refuses a language, kind, name or options that would be a new error in the block at index (-1 for a new block).
func (l *Lab) validateInfo(b Block, index int) error {
	parsed, err := parseInfo(b.InfoString())
	if err != nil {
		return err
	}
	if parsed.Name != b.Name {
		return message.New("lab.nameIsOption", "name", quoteWord(b.Name))
	}
	others := slices.Clone(l.Blocks)
	if index >= 0 && index < len(others) {
		others = slices.Delete(others, index, index+1)
	}
	before, after := reader{lab: &Lab{Blocks: others}}, reader{lab: &Lab{Blocks: append(others, parsed)}}
	before.checkNames()
	after.checkNames()
	for _, e := range after.errors {
		if !slices.ContainsFunc(before.errors, func(old Error) bool { return old.Line == e.Line }) {
			return errors.New(e.Message)
		}
	}
	return nil
}

func checkSize(source string) (string, error) {
	if len(source) > MaxSourceBytes {
		return "", errSourceTooLarge
	}
	return source, nil
}

// buildIndent is what must precede each later line of the block, to keep it in its list item or quote.
func (f fence) buildIndent() string {
	var indent []byte
	for i, c := range []byte(f.prefix) {
		switch {
		case c == '>' && !strings.HasPrefix(f.prefix[i:], "> ") && !strings.HasPrefix(f.prefix[i:], ">\t"):
			indent = append(indent, "> "...) // a quote mark takes one space with it
		case c == '>' || c == '\t':
			indent = append(indent, c)
		default:
			indent = append(indent, ' ')
		}
	}
	return string(indent)
}

// formatBlock is the text of a block that stands where f does.
func (f fence) formatBlock(info, body string) string {
	marker, indent := f.marker, f.buildIndent()
	if strings.Contains(info, "`") {
		marker = strings.Repeat("~", len(marker))
	}
	var lines []string
	if body != "" {
		lines = strings.Split(newlineNormalizer.Replace(body), "\n")
	}
	var text strings.Builder
	for _, line := range lines {
		if inner, _ := cutMarker(strings.TrimLeft(line, fencePrefixCharacters)); strings.HasPrefix(inner, marker) {
			marker = inner + inner[:1]
		}
		if line == "" {
			text.WriteString(strings.TrimRight(indent, " \t"))
		} else {
			text.WriteString(indent + line)
		}
		text.WriteByte('\n')
	}
	return f.prefix + marker + info + "\n" + text.String() + indent + marker + "\n"
}
