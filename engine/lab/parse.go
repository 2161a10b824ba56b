package lab

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"

	"txlab/engine/lua"
	"txlab/engine/message"
)

// Parse reads a lab file. The error is of type Errors. The lab is never nil: after an error it holds the blocks
// that could be read, so that it can be shown and edited, but it must not be run.
func Parse(source []byte) (*Lab, error) {
	r := reader{lab: &Lab{Settings: DefaultSettings}}
	if r.decode(source) {
		r.doc.walk(r.readNode)
		r.checkNames()
		r.checkSettings()
		isRunnable := len(r.errors) == r.typoCount
		r.validateChecks()
		r.lab.hasOnlyTypos = isRunnable && len(r.errors) > 0
		if len(r.errors) == 0 {
			r.readVariants()
			r.lab.hasOnlyTypos = len(r.errors) > 0
		}
	}
	if len(r.errors) == 0 {
		return r.lab, nil
	}
	slices.SortStableFunc(r.errors, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	return r.lab, r.errors[:min(len(r.errors), MaxErrors)]
}

type reader struct {
	lab         *Lab
	doc         *document
	errors      Errors
	repeatCount int
	typoCount   int // of the errors, those that do not keep a client from running
	hintCount   int // of the misspelt commands in Lua for which a suggestion was sought
	// world runs every world block in turn. After an error the rest are skipped, since they would repeat it.
	world       *lua.Task
	worldFailed bool
}

func (r *reader) warn(line int, cause error) {
	if len(r.lab.Warnings) < MaxErrors {
		r.lab.Warnings.add(line, cause)
	}
}

// canReport bounds the search for suggestions: past MaxErrors a block needs only one error.
func (r *reader) canReport(blockErrors Errors) bool {
	return len(blockErrors) == 0 || len(r.errors)+len(blockErrors) < MaxErrors
}

func (r *reader) readNode(node ast.Node) {
	switch node := node.(type) {
	case *ast.CodeBlock:
		if node.CodeBlockKind == ast.CodeBlockKindFenced {
			r.readFence(node)
		} else {
			r.rejectUnparsedFences(node, "lab.fenceNotParsed")
		}
	case *ast.Heading:
		if r.lab.Title == "" {
			r.lab.Title = stripMarkup(r.doc.getText(node))
		}
		r.rejectUnparsedFences(node, "lab.fenceNotParsed")
	case *ast.HTMLBlock:
		if node.HTMLBlockKind != ast.HTMLBlockKind2 { // a comment is the documented way to disable a block
			r.rejectUnparsedFences(node, "lab.fenceInsideHTML")
		} else if text := r.doc.getText(node); !strings.Contains(text, "-->") &&
			slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return findLabFenceMarker(line) != "" }) {
			r.warn(r.doc.findLineNumber(node.Pos()), message.New("lab.commentUnclosed"))
		}
	case *ast.Paragraph:
		r.rejectUnparsedFences(node, "lab.fenceNotParsed")
	}
}

// rejectUnparsedFences reports blocks that Markdown reads as prose: a check that silently never ran would seem to hold.
func (r *reader) rejectUnparsedFences(node ast.Node, messageID string) {
	for _, segment := range getSegments(node) {
		if findLabFenceMarker(r.doc.source[segment.Start:segment.Stop]) != "" {
			r.errors.add(r.doc.findLineNumber(segment.Start), message.New(messageID))
		}
	}
}

func (r *reader) readFence(node *ast.CodeBlock) {
	f := r.doc.locateFence(node)
	rawBody := r.doc.getText(node)
	lines := strings.Split(rawBody, "\n")
	unclosed := f.checkClosed(lines)
	r.errors = append(r.errors, unclosed...)
	if !isLabInfo(f.info) {
		language, _, _ := strings.Cut(strings.ToLower(f.info), " ")
		r.lab.PlainFences = append(r.lab.PlainFences, PlainFence{Language(language), rawBody, f.line + 1})
		return
	}
	b, err := parseInfo(f.info)
	if err != nil {
		r.errors.add(f.line, err)
	}
	if b.Kind == "" {
		return
	}
	b.Line, b.fence = f.line+1, f
	b.setBody(rawBody)
	if b.Errors = unclosed; unclosed == nil {
		r.readBody(&b)
		r.errors = append(r.errors, b.Errors...)
	}
	r.lab.Blocks = append(r.lab.Blocks, b)
}

func (b *Block) setBody(rawBody string) {
	lines := strings.Split(rawBody, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	b.RawBody, b.Body = rawBody, strings.Join(lines, "\n")
}

func (r *reader) readBody(b *Block) {
	switch {
	case b.Kind == Alternative, b.rejectInvalidBytes():
	case b.Language == Redis:
		r.readRedis(b)
	case b.Language == Lua:
		r.readLua(b)
	case b.Kind == Rule:
		r.readRule(b)
	}
}

func (f fence) checkClosed(lines []string) (errs Errors) {
	for i, line := range lines {
		if strings.HasPrefix(findLabFenceMarker(line), f.marker) {
			errs.add(f.line, message.New("lab.blockOverlapsNext", "line", f.line+1+i, "marker", f.marker))
			return errs
		}
	}
	if !f.closed && isLabInfo(f.info) {
		errs.add(f.line, message.New("lab.blockUnclosed", "marker", f.marker))
	}
	return errs
}
