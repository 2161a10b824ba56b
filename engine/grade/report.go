package grade

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/resp"
)

// RenderFeedbackFiles returns an HTML page for each student, by file name.
func (g Gradebook) RenderFeedbackFiles() map[string]string {
	files, isTaken := map[string]string{}, map[string]bool{}
	for _, r := range g.Results {
		stem := r.Student.formatFileStem()
		name := stem + "_feedback.html"
		for n := 2; isTaken[strings.ToLower(name)]; n++ { // a file system may ignore case
			name = fmt.Sprintf("%s_%d_feedback.html", stem, n)
		}
		isTaken[strings.ToLower(name)] = true
		summary := element("p", message.Format("grade.scoreSummary", "score", r.FormatScore(), "status", r.Status))
		files[name] = renderDocument(message.Format("grade.feedbackTitle", "student", r.Student.DisplayName()), append([]markup{summary}, g.renderFeedback(r, student)...))
	}
	return files
}

func (s Student) formatFileStem() string {
	const maxBytes = 150
	stem := s.Name
	if s.System == NoSystem {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	stem = strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '-' || r == ' ' {
			return r
		}
		return '_'
	}, strings.ToValidUTF8(stem[max(0, len(stem)-maxBytes):], "")), "_ ")
	switch s.System {
	case Canvas:
		return stem + "_" + resp.Truncate(s.ID, 20)
	case Moodle:
		return stem + "_" + resp.Truncate(s.ID, 20) + "_assignsubmission_file"
	default:
		return stem
	}
}

func (g Gradebook) renderFeedback(r Result, reader audience) []markup {
	body := []markup{renderList(r.Notes)}
	for _, mark := range r.Marks {
		if len(r.Marks) > 1 || reader == student {
			score := cmp.Or(formatScore(mark.Status, mark.Score), "-") + "/" + formatPoints(mark.Exercise.MaxScore)
			body = append(body, element("h2", message.Format("grade.labScore", "lab", message.TranslateTitle(mark.Exercise.Title), "score", score)))
		}
		if mark.Status == Passed {
			body = append(body, element("p", message.Format("grade.allChecksHold")))
		}
		for _, f := range mark.listFindings(reader) {
			body = append(append(body, element("h3", f.name)), wrapEach("p", f.listLines()...)...)
			if f.outcome.Verdict == property.Broken {
				link := renderLink(g.PageURL+mark.encodeReplayLink(f.outcome), message.Format("grade.replayLink"))
				body = append(body, renderList(f.outcome.Explanation), element("p", link))
			}
		}
	}
	return body
}

// RenderReport returns the teacher's HTML report. It has the details of hidden variants.
func (g Gradebook) RenderReport() string {
	var titles []string
	for _, e := range g.Exercises {
		titles = append(titles, message.TranslateTitle(e.Title))
	}
	var body []markup
	addSection := func(heading string, content ...markup) {
		if len(content) == 0 {
			content = []markup{element("p", message.Format("grade.sectionEmpty"))}
		}
		body = append(append(body, element("h2", heading)), content...)
	}
	for _, warning := range g.Warnings {
		body = append(body, element("p", element("strong", message.Format("grade.errorInFile", "file", warning.KeyName, "cause", warning.Message))),
			element("pre", warning.Program))
	}
	addSection(message.Format("grade.distributionHeading"), g.renderDistribution()...)
	addSection(message.Format("grade.reviewHeading"), g.renderStudents(Result.NeedsReview)...)
	addSection(message.Format("grade.failuresHeading"), g.renderCommonFailures()...)
	addSection(message.Format("grade.identicalHeading"), g.renderIdenticalSubmissions()...)
	addSection(message.Format("grade.studentsHeading"), g.renderStudents(func(r Result) bool { return !r.NeedsReview() })...)
	return renderDocument(message.Format("grade.reportTitle", "labs", message.JoinAll(titles)), body)
}

// NeedsReview reports whether a person should look at the submission.
func (r Result) NeedsReview() bool { return r.Status == Unknown || r.Status == Ungraded }

func (g Gradebook) renderBar(count int) markup {
	return element(fmt.Sprintf(`meter max="%d" value="%d"`, len(g.Results), count))
}

func (g Gradebook) renderDistribution() []markup {
	counts, total := map[float64]int{}, 0.0
	var scores []float64
	for _, r := range g.Results {
		if r.Status != Ungraded {
			counts[r.Score]++
			scores, total = append(scores, r.Score), total+r.Score
		}
	}
	if scores == nil {
		return nil
	}
	var rows []markup
	for _, score := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		rows = append(rows, renderRow(formatPoints(score), counts[score], g.renderBar(counts[score])))
	}
	slices.Sort(scores)
	median := addPoints(scores[(len(scores)-1)/2]/2, scores[len(scores)/2]/2)
	return []markup{
		element("p", message.Format("grade.distributionSummary", "count", len(scores), "mean", fmt.Sprintf("%.2f", total/float64(len(scores))), "median", formatPoints(median))),
		renderTable([]string{message.Format("grade.scoreColumn"), message.Format("grade.studentsColumn"), ""}, rows),
	}
}

func (g Gradebook) renderCommonFailures() []markup {
	counts, reasonCounts := map[string]int{}, map[string]map[string]int{}
	for _, r := range g.Results {
		for _, mark := range r.Marks {
			for _, test := range mark.Tests {
				if test.Verdict != property.Broken {
					continue
				}
				if counts[test.Name]++; reasonCounts[test.Name] == nil {
					reasonCounts[test.Name] = map[string]int{}
				}
				reasonCounts[test.Name][test.Message]++
			}
		}
	}
	var rows []markup
	for _, name := range sortByCount(counts) {
		rows = append(rows, renderRow(counts[name], name, sortByCount(reasonCounts[name])[0]))
	}
	if rows == nil {
		return nil
	}
	return []markup{renderTable([]string{message.Format("grade.studentsColumn"), message.Format("grade.checkColumn"), message.Format("grade.reasonColumn")}, rows)}
}

func sortByCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

func (g Gradebook) renderIdenticalSubmissions() (groups []markup) {
	for _, e := range g.Exercises {
		counts, names, examples := map[string]int{}, map[string][]string{}, map[string]answers{}
		for _, r := range g.Results {
			if a := r.findMark(e).answers; !a.isBlank() {
				text := a.normalize()
				counts[text]++
				names[text], examples[text] = append(names[text], r.Student.DisplayName()), a
			}
		}
		for _, text := range sortByCount(counts) {
			if counts[text] < 2 {
				break
			}
			summary := message.Format("grade.identicalGroup", "count", counts[text], "lab", message.TranslateTitle(e.Title))
			if text == answers(e.slots).normalize() {
				summary = message.Format("grade.unchangedGroup", "count", counts[text], "lab", message.TranslateTitle(e.Title))
			}
			groups = append(groups, element("details", element("summary", summary), element("p", strings.Join(names[text], message.Format("common.listSeparator"))),
				element("pre", examples[text].formatMarkdown())))
		}
	}
	return groups
}

func (g Gradebook) renderStudents(isIncluded func(Result) bool) []markup {
	var rows []markup
	for _, r := range g.Results {
		if isIncluded(r) {
			rows = append(rows, renderRow(r.FormatScore(), element(`span style="white-space:nowrap"`, r.Status),
				element("details", element("summary", r.Student.DisplayName()), g.renderFeedback(r, teacher))))
		}
	}
	if rows == nil {
		return nil
	}
	return []markup{renderTable([]string{message.Format("grade.scoreColumn"), message.Format("grade.statusColumn"), message.Format("grade.studentColumn")}, rows)}
}
