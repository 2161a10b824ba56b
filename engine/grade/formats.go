package grade

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"html"
	"math"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// maxCellLength keeps a cell within what spreadsheets can hold.
const maxCellLength = 30_000

// Gradebook is the results of a class, with what its formats need.
type Gradebook struct {
	Exercises []*Exercise
	Results   []Result
	Warnings  []Warning
	// Assignment, unless empty, names the one Canvas column, which then has the total of all labs.
	Assignment string
	// OutOf, unless zero, is the maximum to which Canvas's and Moodle's scores are scaled.
	OutOf float64
	// GradedAt keeps Moodle from overwriting a grade that was changed later.
	GradedAt time.Time
	// PageURL is where links to counterexamples open.
	PageURL string
}

// DisplayName identifies the student in a list.
func (s Student) DisplayName() string {
	if s.System == NoSystem {
		return formatLine(s.Name)
	}
	return formatLine(s.Name + " (" + s.ID + ")")
}

// formatScore is empty where there is no score, which no gradebook takes for a zero.
func formatScore(status Status, score float64) string {
	if status == Ungraded || status == Missing {
		return ""
	}
	return formatPoints(score)
}

// FormatScore returns the score over the maximum.
func (r Result) FormatScore() string {
	return cmp.Or(formatScore(r.Status, r.Score), "-") + "/" + formatPoints(r.MaxScore)
}

func (r Result) findMark(e *Exercise) Mark {
	if i := slices.IndexFunc(r.Marks, func(m Mark) bool { return m.Exercise == e }); i >= 0 {
		return r.Marks[i]
	}
	return e.newEmptyMark(Missing)
}

// wideMarker follows each Chinese character while a table is laid out, since tabwriter counts runes and not columns.
const wideMarker = "\uffff"

func markWideCharacters(text string) (marked string) {
	for _, r := range text {
		if marked += string(r); unicode.Is(unicode.Han, r) {
			marked += wideMarker
		}
	}
	return marked
}

// FormatTable writes the marks for a terminal, and below them the feedback.
func (g Gradebook) FormatTable() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, markWideCharacters(message.Format("grade.tableHeader")))
	for _, r := range g.Results {
		name := r.Student.DisplayName()
		if r.Student.IsLate {
			name = message.Format("grade.lateStudent", "student", name)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", r.FormatScore(), markWideCharacters(r.Status.String()), name)
	}
	_ = table.Flush() // a builder takes all
	aligned := strings.ReplaceAll(text.String(), wideMarker, "")
	text.Reset()
	text.WriteString(aligned)
	for _, r := range g.Results {
		if lines := r.listFeedback(teacher); len(lines) > 0 {
			fmt.Fprintf(&text, "\n%s\n  %s\n", r.Student.DisplayName(), strings.Join(lines, "\n  "))
		}
	}
	return text.String()
}

// FormatCSV writes a row for each student, with a column for each check that carries points.
func (g Gradebook) FormatCSV() string {
	hasIDs := slices.ContainsFunc(g.Results, func(r Result) bool { return r.Student.System != NoSystem })
	header := []string{"submission", "score", "max_score", "status"}
	for _, e := range g.Exercises {
		for _, test := range e.newEmptyMark(Missing).listScoredTests() {
			header = append(header, escapeCell(test.columnName))
		}
	}
	if hasIDs {
		header = append(header, "id", "late", "file")
	}
	rows := [][]string{append(header, "feedback")}
	for _, r := range g.Results {
		row := []string{escapeCell(r.Student.Name), formatScore(r.Status, r.Score), formatPoints(r.MaxScore), string(r.Status)}
		var fileNames []string
		for _, e := range g.Exercises {
			mark := r.findMark(e)
			for _, test := range mark.listScoredTests() {
				row = append(row, formatScore(mark.Status, test.Score))
			}
			if mark.Path != "" {
				fileNames = append(fileNames, path.Base(mark.Path))
			}
		}
		if hasIDs {
			row = append(row, r.Student.ID, map[bool]string{true: "late"}[r.Student.IsLate], escapeCell(strings.Join(fileNames, " | ")))
		}
		rows = append(rows, append(row, escapeCell(strings.Join(r.listFeedback(teacher), " | "))))
	}
	return encodeCSV(rows)
}

func (m Mark) listScoredTests() []Test {
	return slices.DeleteFunc(slices.Clone(m.Tests), func(t Test) bool { return t.MaxScore == 0 })
}

// scale rounds to two decimals, as the gradebooks do.
func (g Gradebook) scale(score, maxScore float64) float64 {
	if g.OutOf == 0 || maxScore == 0 {
		return score
	}
	return math.Round(score/maxScore*g.OutOf*100) / 100
}

func (g Gradebook) sumMaxScores() (total float64) {
	for _, e := range g.Exercises {
		total = addPoints(total, e.MaxScore)
	}
	return total
}

// listResultsFrom returns the students whom a course system can identify.
func (g Gradebook) listResultsFrom(system System) []Result {
	return slices.DeleteFunc(slices.Clone(g.Results), func(r Result) bool { return r.Student.System != system })
}

// FormatCanvas writes what Canvas's gradebook imports. It matches a student by ID, and a column by the assignment's title.
func (g Gradebook) FormatCanvas() string {
	header, pointsRow := []string{"Student", "ID", "SIS User ID", "SIS Login ID", "Section"}, []string{"Points Possible", "", "", "", ""}
	addColumn := func(title string, maxScore float64) {
		header, pointsRow = append(header, escapeCell(title)), append(pointsRow, formatPoints(g.scale(maxScore, maxScore)))
	}
	exercises := g.Exercises
	if g.Assignment != "" {
		addColumn(g.Assignment, g.sumMaxScores())
		exercises = nil
	}
	for _, e := range exercises {
		addColumn(e.Title, e.MaxScore)
	}
	rows := [][]string{header, pointsRow}
	for _, r := range g.Results {
		row := []string{escapeCell(r.Student.Name), "", "", "", ""}
		if r.Student.System == Canvas {
			row[1] = r.Student.ID
		}
		if g.Assignment != "" {
			row = append(row, formatScore(r.Status, g.scale(r.Score, g.sumMaxScores())))
		}
		for _, e := range exercises {
			mark := r.findMark(e)
			row = append(row, formatScore(mark.Status, g.scale(mark.Score, e.MaxScore)))
		}
		rows = append(rows, row)
	}
	return encodeCSV(rows)
}

// FormatMoodle writes the grading worksheet of a Moodle assignment, for the students who have a participant number.
// The importer looks for its columns by these English names.
func (g Gradebook) FormatMoodle() string {
	rows := [][]string{{"Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)", "Feedback comments"}}
	for _, r := range g.listResultsFrom(Moodle) {
		comments := html.EscapeString(resp.Truncate(strings.Join(r.listFeedback(student), " | "), maxLineLength))
		rows = append(rows, []string{
			"Participant " + r.Student.ID, escapeCell(r.Student.Name), formatScore(r.Status, g.scale(r.Score, r.MaxScore)),
			formatPoints(g.scale(r.MaxScore, r.MaxScore)), g.GradedAt.UTC().Format(time.RFC3339), escapeCell(comments),
		})
	}
	return encodeCSV(rows)
}

// encodeCSV starts with a byte-order mark, without which Excel reads the file in the system's code page. Canvas and Moodle
// both accept one.
func encodeCSV(rows [][]string) string {
	var text strings.Builder
	text.WriteString("\ufeff")
	_ = csv.NewWriter(&text).WriteAll(rows) // a builder takes all
	return text.String()
}

// escapeCell puts an apostrophe before whatever a spreadsheet could take for a formula: at the start, and after a
// semicolon, at which spreadsheets in many countries start a new cell.
func escapeCell(text string) string {
	var escaped strings.Builder
	isAtStart := true
	for _, r := range resp.EscapeControls(resp.Truncate(text, maxCellLength)) {
		if isAtStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			escaped.WriteByte('\'')
		}
		escaped.WriteRune(r)
		isAtStart = r == ';' || isAtStart && (r == '"' || unicode.IsSpace(r))
	}
	return escaped.String()
}
