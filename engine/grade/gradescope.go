package grade

import (
	"slices"
	"strings"

	"txlab/engine/message"
	"txlab/engine/property"
)

// Gradescope's values of visibility. While any test is not visible, it shows students no total either.
const (
	visible        = "visible"
	afterPublished = "after_published"
	neverVisible   = "hidden"
)

// GradescopeResults is the results.json that Gradescope's autograder reads.
type GradescopeResults struct {
	Score            float64          `json:"score"`
	Output           string           `json:"output,omitempty"`
	OutputFormat     string           `json:"output_format"`
	TestOutputFormat string           `json:"test_output_format"`
	Visibility       string           `json:"visibility"`
	StdoutVisibility string           `json:"stdout_visibility"`
	Tests            []GradescopeTest `json:"tests"`
}

// GradescopeTest is one check under one key.
type GradescopeTest struct {
	Name       string  `json:"name"`
	Score      float64 `json:"score"`
	MaxScore   float64 `json:"max_score"`
	Status     Status  `json:"status"`
	Output     string  `json:"output"`
	Visibility string  `json:"visibility"`
}

// ToGradescope shows students at once only what the published lab decides. A score that a hidden variant or key can change
// appears when the grades are published, and the details of a failure there are for the teacher alone.
func (r Result) ToGradescope() GradescopeResults {
	notes := r.Notes
	if r.NeedsReview() {
		notes = append([]string{message.Format("grade.needsReview")}, notes...)
	}
	results := GradescopeResults{
		Score: r.Score, Output: strings.Join(notes, "\n"), OutputFormat: "text", TestOutputFormat: "text",
		Visibility: visible, StdoutVisibility: neverVisible, Tests: []GradescopeTest{},
	}
	for _, mark := range r.Marks {
		for _, test := range mark.Tests {
			results.Tests = append(results.Tests, test.toGradescope(r.Notes)...)
		}
	}
	return results
}

func (t Test) toGradescope(notes []string) (entries []GradescopeTest) {
	newEntry := func(f finding, isPassed bool, visibility string) GradescopeTest {
		entry := GradescopeTest{Name: f.name, Status: Failed, Visibility: visibility}
		if entry.Output = strings.Join(slices.Concat(f.listLines(), f.outcome.Explanation), "\n"); isPassed {
			entry.Status = Passed
		}
		return entry
	}
	studentFinding := t.describe(student)
	scored := newEntry(studentFinding, t.IsPassed() && t.Score == t.MaxScore, visible)
	if scored.Score, scored.MaxScore = t.Score, t.MaxScore; t.Verdict == notRun || t.IsPassed() && t.Score < t.MaxScore {
		scored.Output = strings.Join(append([]string{scored.Output}, notes...), "\n")
	}
	if t.IsHidden || t.hasVariants {
		scored.Visibility = afterPublished
	}
	if !t.IsHidden && t.hasVariants {
		public := Test{Name: t.Name, Outcome: t.PublicOutcome, PublicOutcome: t.PublicOutcome}
		entries = append(entries, newEntry(public.describe(student), public.IsPassed(), visible))
		scored.Name = message.Format("grade.checkWithVariants", "check", scored.Name)
	}
	entries = append(entries, scored)
	if f := t.describe(teacher); f.summary != studentFinding.summary && t.Verdict != property.Holds {
		entries = append(entries, newEntry(f, false, neverVisible))
	}
	return entries
}
