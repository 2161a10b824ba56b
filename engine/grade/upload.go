package grade

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
)

// maxUnassignedNotes bounds the notes on a student's other files.
const maxUnassignedNotes = 5

// upload is a file, as far as it could be parsed.
type upload struct {
	File
	// lab is nil if err is set.
	lab      *lab.Lab
	programs []lab.Block
	errors   lab.Errors
	err      error
	// isOpaque says that err is no verdict on the content, which may be a PDF.
	isOpaque bool
	// candidates are the exercises of which the file could answer any, where that is more than one.
	candidates []*Exercise
}

func readUpload(file File) *upload {
	source, err := file.read(lab.MaxSourceBytes + 1)
	if err != nil {
		return &upload{File: file, err: err, isOpaque: true}
	}
	l, err := lab.Parse(source)
	if strings.TrimSpace(l.Source) == "" {
		return &upload{File: file, err: cmp.Or[error](err, errEmptyFile), isOpaque: err != nil}
	}
	errs, _ := errors.AsType[lab.Errors](err)
	return &upload{File: file, lab: l, programs: l.BlocksOfKind(lab.Client, lab.Script), errors: errs}
}

var errEmptyFile = message.New("grade.fileEmpty")

func (u *upload) hasExtension(extension string) bool {
	return strings.EqualFold(path.Ext(u.Path), extension)
}

// listPrograms returns the file's clients and scripts. If it has none and the key has one block to fill, a bare program or
// the only plain fence is that block.
func (u *upload) listPrograms(key *lab.Lab) []lab.Block {
	slots := getStarter(key)
	if u.err != nil || len(u.programs) > 0 || len(slots) != 1 {
		return u.programs
	}
	fences := slices.DeleteFunc(slices.Clone(u.lab.PlainFences), func(f lab.PlainFence) bool {
		return f.Language != "" && f.Language != lab.Lua && f.Language != lab.Redis
	})
	if len(fences) == 0 {
		fences = slices.DeleteFunc(slices.Clone(u.lab.PlainFences), func(f lab.PlainFence) bool { return f.Language != lab.Python && f.Language != "py" })
	}
	fence, isExplicit := lab.PlainFence{Body: u.lab.Source, Line: 1}, true
	switch {
	case u.hasExtension(".py"):
		fence.Language = lab.Python
	case len(fences) == 1:
		fence = fences[0]
	case u.hasExtension(".lua"):
		fence.Language = lab.Lua
	case len(fences) > 0 || len(u.lab.Blocks) > 0:
		return nil
	default:
		isExplicit = false
	}
	if fence.Language == "py" || fence.Language == "" && lab.LooksLikePython(fence.Body) {
		fence.Language = lab.Python
	}
	// Any text parses as Python here, so only an import says that it is.
	defaultLanguage := slots[0].Language
	if defaultLanguage == lab.Python {
		defaultLanguage = lab.Lua
	}
	program := lab.ParseProgram(slots[0], cmp.Or(fence.Language, defaultLanguage), fence.Body, fence.Line)
	if program.Errors != nil && fence.Language == "" && slots[0].Kind == lab.Client {
		for _, language := range []lab.Language{lab.Lua, lab.Redis} {
			if other := lab.ParseProgram(slots[0], language, fence.Body, fence.Line); other.Errors == nil {
				program = other
			}
		}
	}
	if !isExplicit && (program.Errors != nil || program.Language == lab.Redis && program.Commands == nil) {
		return nil // it is prose
	}
	if slots[0].Kind == lab.Script && program.Language != lab.Lua {
		return nil
	}
	return []lab.Block{program}
}

// describeMissing names the blocks that the file lacks, and the likeliest cause.
func (u *upload) describeMissing(missing []lab.Block) string {
	names := make([]string, len(missing))
	for i, b := range missing {
		names[i] = describeProgram(b)
	}
	programs := strings.Join(names, message.Format("grade.missingSeparator"))
	switch first := missing[0]; {
	case len(u.errors) > 0:
		return message.Format("grade.programsMissingAfterError", "programs", programs, "cause", u.errors[0])
	case len(u.programs) == 0:
		info := lab.Block{Language: first.Language, Kind: first.Kind, Name: first.Name}.InfoString()
		return message.Format("grade.programsMissingWithAdvice", "programs", programs, "info", info)
	default:
		return message.Format("grade.programsMissing", "programs", programs)
	}
}

// assignUploads finds the exercise that each of a student's files answers.
func (g *Grader) assignUploads(student Student) (uploadsByExercise map[*Exercise][]*upload, unassigned []*upload) {
	uploadsByExercise = map[*Exercise][]*upload{}
	for _, file := range expandArchives(student.Files) {
		u := readUpload(file)
		if u.candidates = g.findExercises(u); len(u.candidates) == 1 {
			uploadsByExercise[u.candidates[0]] = append(uploadsByExercise[u.candidates[0]], u)
			continue
		}
		if len(u.candidates) == 0 && u.err == nil {
			_, _, u.err = extractAnswers(g.Exercises[0].keys[0].Lab, u)
			if len(g.Exercises) > 1 {
				u.err = message.New("grade.noLabAnswered")
			}
		}
		u.lab, u.programs, unassigned = nil, nil, append(unassigned, u)
	}
	return uploadsByExercise, unassigned
}

// findExercises narrows the exercises whose blocks a file has by its title, its checks and its name, in that order.
func (g *Grader) findExercises(u *upload) []*Exercise {
	candidates := slices.DeleteFunc(slices.Clone(g.Exercises), func(e *Exercise) bool {
		programs := u.listPrograms(e.keys[0].Lab)
		return !slices.ContainsFunc(e.slots, func(slot lab.Block) bool { return findProgram(programs, slot) >= 0 })
	})
	for _, matches := range []func(*answerKey) bool{
		func(key *answerKey) bool { return u.lab.Title != "" && key.Lab.Title == u.lab.Title },
		func(key *answerKey) bool { return containsKey(u.lab, key.Lab) },
		func(key *answerKey) bool {
			return strings.Contains(strings.ToLower(path.Base(u.Path)), strings.ToLower(key.Name))
		},
		func(key *answerKey) bool {
			return !slices.ContainsFunc(getStarter(key.Lab), func(slot lab.Block) bool { return findProgram(u.programs, slot) < 0 })
		},
	} {
		if narrowed := slices.DeleteFunc(slices.Clone(candidates), func(e *Exercise) bool { return !slices.ContainsFunc(e.keys, matches) }); len(narrowed) > 0 {
			candidates = narrowed
		}
	}
	return candidates
}

// getStatusWithoutAnswer gives no score where a person could find an answer in the files.
func getStatusWithoutAnswer(unassigned []*upload) Status {
	if slices.ContainsFunc(unassigned, func(u *upload) bool { return u.isOpaque || len(u.candidates) > 1 || u.hasExtension(".html") }) {
		return Ungraded
	}
	return Unreadable
}

// describeUnassigned says why files were not graded. Beside an answer, only those that might have been another need a note.
func (g *Grader) describeUnassigned(unassigned []*upload, namesFiles, hasAnswer bool) (notes []string) {
	for _, u := range unassigned {
		var titles []string
		for _, e := range u.candidates {
			titles = append(titles, e.Title)
		}
		reason := u.err
		if len(titles) > 0 {
			reason = message.New("grade.labAmbiguous", "labs", message.JoinAll(titles))
		}
		switch {
		case len(notes) == maxUnassignedNotes:
		case hasAnswer && len(titles) == 0:
			notes = append(notes, message.Format("grade.fileIgnored", "file", path.Base(u.Path)))
		case namesFiles || len(unassigned) > 1:
			notes = append(notes, message.Format("grade.errorInFile", "file", path.Base(u.Path), "cause", reason))
		default:
			notes = append(notes, reason.Error())
		}
	}
	return notes
}

// gradeUploads grades the last of the uploads, which are in order of time. A snippet in a text file, such as a README,
// counts only where there is nothing else.
func (e *Exercise) gradeUploads(ctx context.Context, uploads []*upload, allowsOneAnswer bool) Mark {
	isSnippet := func(u *upload) bool { return len(u.programs) == 0 && !u.hasExtension(".lua") && !u.hasExtension(".py") }
	if slices.ContainsFunc(uploads, func(u *upload) bool { return !isSnippet(u) }) {
		uploads = slices.DeleteFunc(uploads, isSnippet)
	}
	u := uploads[len(uploads)-1]
	if len(uploads) > 1 && allowsOneAnswer {
		mark := e.newEmptyMark(Unreadable, message.Format("grade.severalAnswers", "first", uploads[0].Path, "second", uploads[1].Path))
		mark.IsAmbiguous = true
		return mark
	}
	a, notes, err := extractAnswers(e.keys[0].Lab, u)
	var mark Mark
	if err != nil {
		mark = e.newEmptyMark(Unreadable, err.Error())
	} else {
		mark = e.gradeAnswers(ctx, a)
		e.hideKeys(&mark, u.lab)
	}
	if len(uploads) > 1 {
		notes = slices.Insert(notes, 0, message.Format("grade.laterUploadGraded", "count", len(uploads), "file", path.Base(u.Path),
			"earlier", path.Base(uploads[len(uploads)-2].Path)))
	}
	mark.Path, mark.Notes = u.Path, append(notes, mark.Notes...)
	return mark
}
