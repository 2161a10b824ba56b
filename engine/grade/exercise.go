package grade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/python"
)

// Exercise is the keys under which one file is graded.
type Exercise struct {
	Title    string
	MaxScore float64

	keys     []*answerKey
	searcher *searcher
	// slots are the blocks that students write.
	slots []lab.Block
}

type answerKey struct {
	Key
	// renumbered is nil if the key has no such variant.
	base, renumbered *scenario
	variants         []*scenario
	// tests have no outcomes yet.
	tests []Test
}

// isSameExercise tells another key for a lab from a different lab whose clients have the same names.
func isSameExercise(a, b *lab.Lab) bool {
	starterA, starterB := getStarter(a), getStarter(b)
	if len(starterA) != len(starterB) || slices.ContainsFunc(starterA, func(slot lab.Block) bool { return findProgram(starterB, slot) < 0 }) {
		return false
	}
	if a.Title == "" || b.Title == "" || a.Title == b.Title {
		return true
	}
	if starterA.isBlank() || starterB.isBlank() {
		return starterA.isBlank() != starterB.isBlank()
	}
	return starterA.normalize() == starterB.normalize()
}

func (e *Exercise) initialize(qualifiesNames bool) {
	var labs []*lab.Lab
	for _, key := range e.keys {
		e.Title, labs = cmp.Or(e.Title, key.Lab.Title), append(labs, key.Lab)
	}
	e.Title, e.slots = cmp.Or(e.Title, e.keys[0].Name), getStarter(labs[0])
	for _, key := range e.keys {
		key.base = &scenario{key: key, lab: key.Lab}
		if renumbered := renumber(key.Lab, labs); renumbered != nil {
			key.renumbered = &scenario{key: key, lab: renumbered}
		}
		key.addTests(key.Lab.Blocks, false)
		for _, variant := range key.Lab.Variants {
			key.variants = append(key.variants, &scenario{key: key, lab: variant})
			key.addTests(variant.Blocks, true)
		}
		if key.Lab.Settings.Serializable {
			key.tests = append(key.tests, Test{checkName: lab.Serializable, isGate: true})
		}
		key.tests = append(key.tests, Test{checkName: lab.NoErrors, isGate: true}, Test{checkName: lab.Finishes, isGate: true})
		for i := range key.tests {
			test := &key.tests[i]
			if test.Name, test.columnName = key.Lab.TranslateName(test.checkName), test.checkName; qualifiesNames {
				test.Name, test.columnName = key.Name+": "+test.Name, key.Name+": "+test.columnName
			}
			test.hasVariants = len(key.variants) > 0
			e.MaxScore = addPoints(e.MaxScore, test.MaxScore)
		}
	}
}

func (k *answerKey) addTests(blocks []lab.Block, isHidden bool) {
	for _, b := range blocks {
		if b.IsCheck() && !slices.ContainsFunc(k.tests, func(t Test) bool { return t.checkName == b.Name }) {
			k.tests = append(k.tests, Test{checkName: b.Name, MaxScore: b.Points, IsHidden: isHidden})
		}
	}
}

func (e *Exercise) newEmptyMark(status Status, notes ...string) Mark {
	mark := Mark{Exercise: e, Status: status, Notes: notes}
	for _, key := range e.keys {
		mark.Tests = append(mark.Tests, key.tests...)
	}
	e.hideKeys(&mark, nil)
	return mark
}

// gradeAnswers is the one function that decides a mark.
func (e *Exercise) gradeAnswers(ctx context.Context, a answers) (mark Mark) {
	defer func() {
		if failure := recover(); failure != nil {
			mark = e.newEmptyMark(Unknown, message.Format("grade.internalError", "error", failure))
		}
	}()
	mark = e.runTests(ctx, a)
	if note := e.checkProgress(ctx, mark); note != "" {
		mark.Score, mark.Notes = 0, append(mark.Notes, note)
		for i := range mark.Tests {
			mark.Tests[i].Score = 0
		}
		if mark.Status == Passed {
			mark.Status = Failed
		}
	}
	return mark
}

func (e *Exercise) runTests(ctx context.Context, a answers) Mark {
	mark, canEarnMore := Mark{Exercise: e, answers: a}, false
	for _, key := range e.keys {
		tests, err := e.runKey(ctx, key, a)
		if _, lacksInterpreter := errors.AsType[python.InterpreterError](err); lacksInterpreter {
			return e.newEmptyMark(Ungraded, err.Error())
		} else if err != nil {
			return e.newEmptyMark(Unreadable, message.Format("grade.cannotStart", "cause", err))
		}
		mark.Tests = append(mark.Tests, tests...)
		canEarnMore = canEarnMore || !hasGateWith(tests, property.Broken) && slices.ContainsFunc(tests, func(t Test) bool {
			return t.Score < t.MaxScore && t.Verdict != property.Broken
		})
	}
	for _, test := range mark.Tests {
		mark.Score = addPoints(mark.Score, test.Score)
	}
	switch {
	case !slices.ContainsFunc(mark.Tests, func(t Test) bool { return !t.IsPassed() }):
		mark.Status = Passed
	case !canEarnMore && slices.ContainsFunc(mark.Tests, func(t Test) bool { return t.Verdict == property.Broken }):
		mark.Status = Failed
	default:
		mark.Status = Unknown
	}
	return mark
}

func hasGateWith(tests []Test, verdict property.Verdict) bool {
	return slices.ContainsFunc(tests, func(t Test) bool { return t.isGate && t.Verdict == verdict })
}

func (e *Exercise) runKey(ctx context.Context, key *answerKey, a answers) ([]Test, error) {
	tests, scenarios := slices.Clone(key.tests), []*scenario{key.base}
	if key.renumbered != nil && (breaksSymmetry(a.mergeInto(key.Lab)) || e.searcher.searchAnswers(ctx, key.base, a).hasReadIdentity) {
		scenarios = append(scenarios, key.renumbered)
	}
	for _, sc := range append(scenarios, key.variants...) {
		result := e.searcher.searchAnswers(ctx, sc, a)
		if result.err != nil {
			return nil, result.err
		}
		if _, fails := result.findFailure(); fails && sc == key.renumbered && !e.isRenumberingFair(ctx, key) {
			continue
		}
		for _, check := range result.checks {
			test := &tests[slices.IndexFunc(tests, func(t Test) bool { return t.checkName == check.Name })]
			if test.Outcome = test.combine(newOutcome(check, sc)); sc == key.base || sc == key.renumbered {
				test.PublicOutcome = test.Outcome
			}
		}
		if hasGateWith(tests, property.Broken) || hasGateWith(tests, property.Unknown) {
			break // no variant can change the score now
		}
	}
	awardPoints(tests)
	return tests, nil
}

func newOutcome(check explore.CheckReport, sc *scenario) Outcome {
	outcome := Outcome{Verdict: check.Verdict, Message: formatLine(check.Message), Schedule: check.Schedule, scenario: sc}
	for _, sentence := range check.Explanation {
		outcome.Explanation = append(outcome.Explanation, formatLine(sentence))
	}
	return outcome
}

func awardPoints(tests []Test) {
	gateIndex := slices.IndexFunc(tests, func(t Test) bool { return t.isGate && t.Verdict == property.Broken })
	if gateIndex < 0 {
		gateIndex = slices.IndexFunc(tests, func(t Test) bool { return t.isGate && t.Verdict != property.Holds })
	}
	for i := range tests {
		switch test := &tests[i]; {
		case test.Verdict != property.Holds || test.isGate:
		case gateIndex >= 0:
			test.WithheldBy = tests[gateIndex].checkName
		default:
			test.Score = test.MaxScore
		}
	}
}

// checkProgress says why a mark earns nothing: it passes no check beyond those of an empty program or of a starter.
func (e *Exercise) checkProgress(ctx context.Context, mark Mark) (note string) {
	if mark.Score == 0 {
		return ""
	}
	if mark.answers.isBlank() {
		return message.Format("grade.programsEmpty")
	}
	for _, key := range e.keys {
		starter := getStarter(key.Lab)
		if hasSolution(key.Lab) && slices.Contains([]string{starter.normalize(), starter.getAlternatives(key.Lab).normalize()}, mark.answers.normalize()) {
			return message.Format("grade.programsUnchanged")
		}
		if !starter.isBlank() && e.isCoveredBy(ctx, mark, starter) {
			return message.Format("grade.nothingBeyondStarter")
		}
	}
	if e.isCoveredBy(ctx, mark, nil) {
		return message.Format("grade.nothingBeyondEmpty")
	}
	return ""
}

// isCoveredBy reports whether a baseline passes all that a mark does. One that passes everything covers nothing: it is a
// correct answer, or a sign of weak checks for which no student is to blame.
func (e *Exercise) isCoveredBy(ctx context.Context, mark Mark, baseline answers) bool {
	if mark.Status == Passed {
		return false
	}
	baselineMark := e.runTests(ctx, baseline)
	for i, test := range mark.Tests {
		if !test.isGate && test.IsPassed() && !baselineMark.Tests[i].IsPassed() {
			return false
		}
	}
	return baselineMark.Status != Passed
}

// hideKeys marks the tests of the keys that the student has not seen. Those whose setup and checks are in the submitted
// file have been seen. If that is none of them, the first key is taken to be the published one.
func (e *Exercise) hideKeys(mark *Mark, submitted *lab.Lab) {
	isSeen := func(key *answerKey) bool { return submitted != nil && containsKey(submitted, key.Lab) }
	anySeen, tests := slices.ContainsFunc(e.keys, isSeen), mark.Tests
	for i, key := range e.keys {
		if len(e.keys) > 1 && !isSeen(key) && (anySeen || i > 0 || key.IsUnordered) {
			for j := range key.tests {
				tests[j].IsHidden, tests[j].PublicOutcome = true, Outcome{}
			}
		}
		tests = tests[len(key.tests):]
	}
}

func containsKey(submitted, key *lab.Lab) bool {
	key = key.InLanguageOf(submitted)
	return submitted.Settings == key.Settings && !slices.ContainsFunc(key.Blocks, func(b lab.Block) bool {
		return (b.Kind == lab.Setup || b.IsProgram() || b.IsCheck()) && !slices.ContainsFunc(submitted.Blocks, func(other lab.Block) bool {
			return b.Kind == other.Kind && b.Name == other.Name && b.Copies == other.Copies &&
				(b.IsAnswer() || strings.TrimSpace(b.Body) == strings.TrimSpace(other.Body))
		})
	})
}
