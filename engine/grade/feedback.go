package grade

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// maxScheduleLength bounds a schedule in feedback, in characters.
const maxScheduleLength = 30_000

// audience is who reads a text. A student is told nothing of a hidden variant or key but that a check fails there.
type audience uint8

const (
	teacher audience = iota
	student
)

// finding is why one test did not pass.
type finding struct {
	name, summary string
	// outcome is the zero value where it is hidden from the audience.
	outcome Outcome
}

func formatPoints(points float64) string { return strconv.FormatFloat(points, 'f', -1, 64) }

// Summarize gives the verdict with its reason, and the variant in which it was found.
func (o Outcome) Summarize() string {
	switch name := o.scenario.lab.VariantName; {
	case o.Verdict == property.Holds:
		return o.Verdict.String()
	case name == lab.Renumbered:
		return message.Format("grade.verdictRenumbered", "verdict", o.Verdict, "reason", o.Message)
	case name != "":
		return message.Format("grade.verdictInVariant", "verdict", o.Verdict, "variant", strconv.Quote(o.scenario.lab.TranslateName(name)), "reason", o.Message)
	default:
		return message.Format("grade.verdictWithReason", "verdict", o.Verdict, "reason", o.Message)
	}
}

// listLines returns the summary, and then the counterexample if there is one.
func (f finding) listLines() []string {
	switch {
	case f.outcome.Verdict != property.Broken:
		return []string{f.summary}
	case len(f.outcome.Schedule) == 0:
		return []string{f.summary, message.Format("grade.scheduleEmpty")}
	default:
		return []string{f.summary, message.Format("grade.scheduleLine", "schedule", resp.Truncate(sim.FormatSchedule(f.outcome.Schedule), maxScheduleLength))}
	}
}

func (t Test) describe(reader audience) finding {
	name := formatLine(t.Name)
	if reader == student && t.IsHidden {
		name = message.Format("grade.hiddenCheckName")
	}
	switch {
	case t.Verdict == notRun:
		return finding{name: name, summary: message.Format("grade.notRun")}
	case t.Verdict == property.Holds && t.WithheldBy != "":
		return finding{name: name, summary: message.Format("grade.pointsWithheld", "check", strconv.Quote(t.scenario.lab.TranslateName(t.WithheldBy)))}
	case reader == student && t.Verdict != property.Holds && t.PublicOutcome.Verdict != t.Verdict:
		return finding{name: name, summary: message.Format("grade.verdictInHiddenVariant", "verdict", t.Verdict)}
	default:
		return finding{name, t.Summarize(), t.Outcome}
	}
}

// listFindings leaves out the tests that passed or were not run, and gives the same reason for an unknown verdict only once.
func (m Mark) listFindings(reader audience) (findings []finding) {
	for _, test := range m.Tests {
		if test.IsPassed() || test.Verdict == notRun || test.Verdict == property.Holds && test.MaxScore == 0 {
			continue
		}
		f := test.describe(reader)
		if !slices.ContainsFunc(findings, func(old finding) bool {
			return old.summary == f.summary && (test.Verdict == property.Unknown || old.name == f.name)
		}) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (r Result) listFeedback(reader audience) []string {
	lines := slices.Clone(r.Notes)
	for _, mark := range r.Marks {
		for _, f := range mark.listFindings(reader) {
			f.summary = message.Format("grade.findingLine", "check", f.name, "summary", f.summary)
			lines = append(lines, f.listLines()...)
		}
	}
	return lines
}

// SummarizeForStudent returns one reason for lost points, or "". It prefers one that is not hidden from students.
func (r Result) SummarizeForStudent() string {
	for _, mark := range r.Marks {
		if findings := mark.listFindings(student); len(findings) > 0 {
			f := findings[max(0, slices.IndexFunc(findings, func(f finding) bool { return f.outcome.Verdict == property.Broken }))]
			return message.Format("grade.findingLine", "check", f.name, "summary", f.summary)
		}
	}
	return append(r.listFeedback(student), "")[0]
}

// SummarizeForTeacher returns the first note or reason for lost points, or "".
func (r Result) SummarizeForTeacher() string { return append(r.listFeedback(teacher), "")[0] }

// savedState is format 1 of what a link to the page holds.
type savedState struct {
	Format   int        `json:"format"`
	Source   string     `json:"source"`
	Seed     uint32     `json:"seed"`
	Solution bool       `json:"solution"`
	Consoles []struct{} `json:"consoles"`
	Actions  []string   `json:"actions"`
	Position int        `json:"position"`
}

// encodeReplayLink returns the fragment of a URL that opens the student's programs at the end of a counterexample.
func (m Mark) encodeReplayLink(outcome Outcome) string {
	sc := outcome.scenario
	state := savedState{
		Format: 1, Source: m.answers.formatReplayLab(sc.lab), Seed: uint32(sc.key.Seed),
		Consoles: []struct{}{}, Actions: append([]string{}, outcome.Schedule...), Position: len(outcome.Schedule),
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_ = json.NewEncoder(writer).Encode(state) // plain data always encodes, and a buffer takes all
	_ = writer.Close()
	return "#lab=1." + base64.RawURLEncoding.EncodeToString(compressed.Bytes())
}

// formatReplayLab writes out the blocks that ran. It takes no prose from the key, where a teacher may keep notes.
func (a answers) formatReplayLab(key *lab.Lab) string {
	source := ""
	if key.Title != "" {
		source = "# " + key.Title + "\n"
	}
	for _, b := range a.mergeInto(key).BlocksOfKind(lab.World, lab.Setup, lab.Script, lab.Client, lab.Always, lab.Check, lab.Rule) {
		source += "\n" + b.Markdown()
	}
	return source
}
