package grade

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/resp"
)

// maxIgnoredNotes keeps a file of countless blocks from flooding the feedback.
const maxIgnoredNotes = 3

// answers are the programs that are taken from a submission: the key's unlocked blocks, and any scripts of its own.
type answers []lab.Block

type answersKey [sha256.Size]byte

func getStarter(key *lab.Lab) answers {
	return slices.DeleteFunc(key.BlocksOfKind(lab.Client, lab.Script), func(b lab.Block) bool { return b.Locked })
}

// findProgram returns the index of the first block with the kind and the name of b, or -1.
func findProgram(blocks []lab.Block, b lab.Block) int {
	return slices.IndexFunc(blocks, func(other lab.Block) bool { return other.Kind == b.Kind && other.Name == b.Name })
}

func describeProgram(b lab.Block) string {
	return message.Format("grade.programName", "kind", b.Kind, "name", resp.Quote(resp.Truncate(b.Name, lab.MaxNameBytes)))
}

// computeKey includes the line numbers, since error messages quote them.
func (a answers) computeKey() answersKey {
	var text []byte
	for _, b := range a {
		text = fmt.Appendf(text, "%s %s %q %d %q\n", b.Language, b.Kind, b.Name, b.Line, b.Body)
	}
	return sha256.Sum256(text)
}

// getAlternatives returns the answers with each body replaced by the key's alternative to it, if there is one.
func (a answers) getAlternatives(key *lab.Lab) answers {
	replaced := slices.Clone(a)
	for i, b := range a {
		if index := key.FindBlock(lab.Alternative, b.Name); index >= 0 && b.Kind == lab.Client {
			replaced[i] = b.WithBodyOf(key.Blocks[index])
		}
	}
	return replaced
}

var pythonIndent = regexp.MustCompile(`(?m)^[ \t]+\S`)

// normalize is equal for answers that differ only in white space and in the order of their blocks. Python's indentation counts.
func (a answers) normalize() string {
	programs := make([]string, len(a))
	for i, b := range a {
		if b.Language == lab.Python {
			b.Body = pythonIndent.ReplaceAllStringFunc(b.Body, strings.NewReplacer(" ", "·", "\t", "→").Replace)
		}
		programs[i] = fmt.Sprintf("%s %q %q", b.Kind, b.Name, strings.Join(strings.Fields(b.Body), ""))
	}
	slices.Sort(programs)
	return strings.Join(programs, "\n")
}

func (a answers) formatMarkdown() (text string) {
	for _, b := range a {
		text += lab.Block{Language: b.Language, Kind: b.Kind, Name: b.Name, Body: b.Body}.Markdown()
	}
	return text
}

func (a answers) isBlank() bool {
	return !slices.ContainsFunc(a, func(b lab.Block) bool { return strings.TrimSpace(b.Body) != "" })
}

// mergeInto returns the key with these bodies in its unlocked blocks. One that has no answer is left empty, never as the key
// has it, since the key's may be correct.
func (a answers) mergeInto(key *lab.Lab) *lab.Lab {
	merged := *key
	merged.Blocks = slices.DeleteFunc(slices.Clone(key.Blocks), func(b lab.Block) bool { return b.Kind == lab.Solution })
	for i, b := range merged.Blocks {
		if index := findProgram(a, b); b.IsAnswer() && index >= 0 {
			merged.Blocks[i] = b.WithBodyOf(a[index])
		} else if b.IsAnswer() {
			merged.Blocks[i] = b.WithBodyOf(lab.Block{Language: lab.Lua, Line: b.Line})
		}
	}
	for _, b := range a {
		if b.Kind == lab.Script && findProgram(key.Blocks, b) < 0 {
			merged.Blocks = append(merged.Blocks, b)
		}
	}
	return &merged
}

// extractAnswers also notes what was missing or left out. An error outside the blocks that are taken costs nothing.
func extractAnswers(key *lab.Lab, u *upload) (a answers, notes []string, err error) {
	if u.err != nil {
		return nil, nil, u.err
	}
	slots, programs := getStarter(key), u.listPrograms(key)
	var missing []lab.Block
	for _, slot := range slots {
		index := findProgram(programs, slot)
		if index < 0 {
			missing = append(missing, slot)
			continue
		}
		if later := programs[index+1:]; findProgram(later, slot) >= 0 {
			return nil, nil, lab.Error{Line: later[findProgram(later, slot)].Line - 1, Message: message.Format("grade.programRepeated", "program", describeProgram(slot))}
		}
		if errs := programs[index].Errors; errs != nil {
			return nil, nil, errs[0]
		}
		a = append(a, programs[index])
	}
	if len(missing) > 0 {
		notes = append(notes, u.describeMissing(missing))
	}
	scripts, ignoredNotes := selectAddedScripts(key, programs)
	if notes = append(notes, ignoredNotes...); len(a) == 0 {
		return nil, nil, message.New("grade.noAnswer", "reasons", strings.Join(notes, "; "))
	}
	a = append(a, scripts...)
	if errs := a.mergeInto(key).ValidateResults(); errs != nil {
		return nil, nil, errs[0]
	}
	return a, notes, nil
}

// selectAddedScripts notes the other programs that the key does not have, which a mark may seem to have overlooked.
func selectAddedScripts(key *lab.Lab, programs []lab.Block) (scripts answers, notes []string) {
	isTaken := map[string]bool{}
	for _, b := range programs {
		switch {
		case b.Name == "" || findProgram(key.Blocks, b) >= 0:
		case b.Kind == lab.Script && b.Errors == nil && !isTaken[b.Name]:
			scripts, isTaken[b.Name] = append(scripts, b), true
		case len(notes) == maxIgnoredNotes:
		case b.Errors != nil && b.Kind == lab.Script:
			notes = append(notes, message.Format("grade.scriptInvalid", "program", describeProgram(b), "cause", b.Errors[0]))
		default:
			notes = append(notes, message.Format("grade.programIgnored", "program", describeProgram(b)))
		}
	}
	return scripts, notes
}

// Merge returns the lab that is searched when a file is graded under a key, or under one of the key's variants.
func Merge(key, variant *lab.Lab, file File) (merged *lab.Lab, notes []string, err error) {
	a, notes, err := extractAnswers(key, readUpload(file))
	return a.mergeInto(variant), notes, err
}
