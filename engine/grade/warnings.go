package grade

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
)

// probeCost bounds each search that only looks for a warning.
const probeCost = baseCost / 5

// Warning says why marks under a key may not mean what they seem to.
type Warning struct {
	KeyName string
	Message string
	// Program is the Markdown of trivial programs that pass every check, or "".
	Program string
}

// IsExercise reports whether a lab is evidently written for students to fix.
func IsExercise(l *lab.Lab) bool {
	return slices.ContainsFunc(l.Blocks, func(b lab.Block) bool {
		return b.Kind == lab.Solution || b.Kind == lab.Hint || b.Kind == lab.Variant || b.Locked || b.IsCheck() && b.Points != 1
	})
}

// FindWeakChecks returns the warnings for one lab, from short searches. A lab that cannot be a key has none.
func FindWeakChecks(ctx context.Context, key Key, options Options) ([]Warning, error) {
	g, err := New([]Key{key}, options)
	if err != nil || !slices.ContainsFunc(key.Lab.Blocks, lab.Block.IsCheck) {
		return nil, nil //nolint:nilerr // it is a demonstration
	}
	e := g.Exercises[0]
	return e.findWarnings(ctx, func(sc *scenario) searchResult { return e.probe(ctx, sc, sc.lab.WithSolutions()) }, property.Broken)
}

// ValidateKeys searches each key's own programs in full. Its error is a KeyError.
func (g *Grader) ValidateKeys(ctx context.Context) (warnings []Warning, _ error) {
	for _, e := range g.Exercises {
		for _, key := range e.keys {
			if !slices.ContainsFunc(key.tests, func(t Test) bool { return t.MaxScore > 0 }) {
				return nil, KeyError{key.Name, message.New("grade.keyWithoutPoints")}
			}
		}
		found, err := e.findWarnings(ctx, func(sc *scenario) searchResult { return e.searcher.searchReference(ctx, sc) }, property.Broken, property.Unknown)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, found...)
	}
	return warnings, nil
}

// findWarnings reports a solution's check that has one of the verdicts, and the first trivial programs that pass.
func (e *Exercise) findWarnings(ctx context.Context, searchSolution func(*scenario) searchResult, verdicts ...property.Verdict) (warnings []Warning, _ error) {
	for _, key := range e.keys {
		for _, sc := range key.listScenarios() {
			result := searchSolution(sc)
			if result.err != nil {
				return nil, KeyError{key.Name, result.err}
			}
			if failure, found := result.findFailure(); found && hasSolution(key.Lab) && slices.Contains(verdicts, failure.Verdict) {
				warnings = append(warnings, Warning{KeyName: key.Name, Message: describeSolutionFailure(sc, failure)})
				break
			}
		}
		for i, b := range key.Lab.WithSolutions().Blocks {
			if b.Locked && b.Line != key.Lab.Blocks[i].Line {
				warnings = append(warnings, Warning{KeyName: key.Name, Message: message.Format("grade.solutionChangesLocked", "program", describeProgram(b))})
			}
		}
	}
	key := e.keys[0]
	for description, programs := range generateTrivialPrograms(key.Key) {
		if e.passesProbes(ctx, programs) {
			return append(warnings, Warning{key.Name, description, programs.formatMarkdown()}), nil
		}
	}
	return warnings, ctx.Err()
}

func (k *answerKey) listScenarios() []*scenario { return append([]*scenario{k.base}, k.variants...) }

func describeSolutionFailure(sc *scenario, failure explore.CheckReport) string {
	args := []any{"check", strconv.Quote(failure.Name), "verdict", failure.Verdict, "reason", strings.TrimSpace(formatLine(failure.Message))}
	if sc.lab.VariantName == "" {
		return message.New("grade.solutionFails", args...).String()
	}
	return message.New("grade.solutionFailsInVariant", append(args, "variant", strconv.Quote(sc.lab.VariantName))...).String()
}

func (e *Exercise) probe(ctx context.Context, sc *scenario, l *lab.Lab) searchResult {
	return e.searcher.search(ctx, l, sc.key.Seed, probeCost, func(*explore.Search) bool { return true })
}

func (e *Exercise) passesProbes(ctx context.Context, a answers) bool {
	for _, key := range e.keys {
		scenarios := key.listScenarios()
		if breaksSymmetry(a.mergeInto(key.Lab)) {
			scenarios = append(scenarios, cmp.Or(key.renumbered, key.base))
		}
		for _, sc := range scenarios {
			result := e.probe(ctx, sc, a.mergeInto(sc.lab))
			if _, fails := result.findFailure(); fails || result.err != nil {
				return false
			}
		}
	}
	return true
}
