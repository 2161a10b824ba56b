package grade

import (
	"math"
	"slices"

	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/resp"
)

// maxLineLength bounds a line of feedback, in characters, since a student's program chooses its own error text.
const maxLineLength = 2000

// Status sums up a mark.
type Status string

// The statuses. A teacher should review Unknown and Ungraded.
const (
	Passed     Status = "passed"     // every check holds
	Failed     Status = "failed"     // a check is broken, and the mark is certain
	Unknown    Status = "unknown"    // a search reached a limit, so the mark may be too low
	Unreadable Status = "unreadable" // no program could be run, and the score is 0
	Ungraded   Status = "ungraded"   // no file could be read as an answer by anyone but a person, so there is no score
	Missing    Status = "missing"    // of one lab among several: the student handed in only others
)

var statusMessages = map[Status]string{
	Passed: "grade.statusPassed", Failed: "grade.statusFailed", Unknown: "grade.statusUnknown",
	Unreadable: "grade.statusUnreadable", Ungraded: "grade.statusUngraded", Missing: "grade.statusMissing",
}

// String is the status in the user's language. JSON and a conversion to string give the value itself.
func (s Status) String() string {
	if id, found := statusMessages[s]; found {
		return message.Format(id)
	}
	return string(s)
}

// notRun is the verdict of a test that no search has evaluated.
const notRun property.Verdict = ""

// Result is one student's marks.
type Result struct {
	Student         Student
	Status          Status
	Score, MaxScore float64
	// Notes are about the files, and reveal nothing of a hidden variant.
	Notes []string
	Marks []Mark
}

// Mark is a student's result in one exercise.
type Mark struct {
	Exercise *Exercise
	// Path is that of the file that was graded, or "".
	Path   string
	Status Status
	Score  float64
	Notes  []string
	// Tests is the same list for every student: each key's checks, in order.
	Tests []Test
	// IsAmbiguous says that several files answer the exercise, where only one may.
	IsAmbiguous bool

	answers answers
}

// Test is one check of one key, over all of that key's variants.
type Test struct {
	// Name is the check's as displayed, after the key's if there are several.
	Name            string
	Score, MaxScore float64
	// Outcome is the first violation, or else the first unknown verdict.
	Outcome
	// PublicOutcome is the same without the hidden variants. Its verdict is notRun if IsHidden.
	PublicOutcome Outcome
	// IsHidden says that the check exists only in a hidden variant or a hidden key.
	IsHidden bool
	// WithheldBy names the built-in check that keeps this one from earning its points, or is "".
	WithheldBy string

	checkName string
	// columnName is Name before translation, so that CSV has the same header in every language.
	columnName string
	// isGate says that nothing is earned under the key unless this test holds.
	isGate bool
	// hasVariants says that the score also depends on hidden variants.
	hasVariants bool
}

// Outcome is a check's verdict in one search.
type Outcome struct {
	Verdict     property.Verdict
	Message     string
	Schedule    []string
	Explanation []string

	scenario *scenario
}

// IsPassed reports whether the check holds, and the built-in checks under its key do too.
func (t Test) IsPassed() bool { return t.Verdict == property.Holds && t.WithheldBy == "" }

// combine returns the outcome that decides a test, given those of an earlier and a later scenario.
func (o Outcome) combine(later Outcome) Outcome {
	if o.Verdict == notRun || property.Combine(o.Verdict, later.Verdict) != o.Verdict {
		return later
	}
	return o
}

// statusPrecedence orders the statuses of a student's marks by which the row shows.
var statusPrecedence = []Status{Unknown, Failed, Missing, Unreadable, Ungraded, Passed}

func (r *Result) addMark(mark Mark) {
	r.Marks = append(r.Marks, mark)
	r.Score, r.MaxScore = addPoints(r.Score, mark.Score), addPoints(r.MaxScore, mark.Exercise.MaxScore)
	r.addNotes(mark.Notes...)
	if r.Status == "" || slices.Index(statusPrecedence, mark.Status) < slices.Index(statusPrecedence, r.Status) {
		r.Status = mark.Status
	}
	if r.Status == Missing {
		r.Status = Failed
	}
}

func (r *Result) addNotes(notes ...string) {
	for _, note := range notes {
		if note = formatLine(note); !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

// addPoints rounds, so that 0.1 and 0.2 make 0.3.
func addPoints(a, b float64) float64 { return math.Round((a+b)*1e9) / 1e9 }

// formatLine makes a student's text fit for one line of a terminal.
func formatLine(text string) string { return resp.EscapeControls(resp.Truncate(text, maxLineLength)) }
