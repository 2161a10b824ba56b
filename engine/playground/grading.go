package playground

import (
	"context"
	"iter"
	"runtime"

	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/engine/playground/protocol"
)

// slicedJob runs a function as a coroutine, one time slice for each call of the page.
type slicedJob[Result any] struct {
	// input identifies what the job was started for.
	input  [2]string
	resume func() (struct{}, bool)
	stop   func()
	isDone bool
	result Result
	err    error
}

// advance starts the job again if its input has changed. The function must call yield often, and return once ctx is cancelled.
func (j *slicedJob[Result]) advance(p *Playground, input [2]string, run func(ctx context.Context, yield func()) (Result, error)) {
	if j.resume == nil || j.input != input {
		j.discard()
		ctx, cancel := context.WithCancel(context.Background())
		j.input = input
		j.resume, j.stop = iter.Pull(func(yield func(struct{}) bool) {
			defer cancel()
			j.result, j.err = run(ctx, func() {
				if !yield(struct{}{}) {
					cancel()
				}
			})
			j.isDone = true
		})
	}
	runtime.Gosched() // wasm has no preemption, so the collector runs only when asked
	deadline := p.now().Add(sliceDuration)
	for hasMore := true; hasMore; hasMore = hasMore && p.now().Before(deadline) {
		if _, hasMore = j.resume(); p.IsPythonLoading() {
			j.discard()
			return
		}
	}
}

func (j *slicedJob[Result]) discard() {
	if j.stop != nil {
		j.stop()
	}
	*j = slicedJob[Result]{}
}

// parseKey reads the whole of a built-in lesson in place of its published text.
func (p *Playground) parseKey(name, source string) (grade.Key, error) {
	if p.FindBuiltInKey != nil {
		source = p.FindBuiltInKey(source)
	}
	l, err := lab.Parse([]byte(source))
	return grade.Key{Name: name, Lab: l, Seed: uint64(l.Settings.Seed)}, err
}

// GradeWork implements protocol.Calls.
func (p *Playground) GradeWork(exercise protocol.Text) (protocol.WorkGrade, error) {
	file := grade.NewFile("lab.md", []byte(p.input.source))
	p.workGrading.advance(p, [2]string{exercise.Text, p.input.source}, func(ctx context.Context, yield func()) (protocol.WorkGrade, error) {
		key, err := p.parseKey("", exercise.Text)
		if err != nil {
			return protocol.WorkGrade{}, err
		}
		grader, err := grade.New([]grade.Key{key}, grade.Options{Yield: yield})
		if err != nil {
			return protocol.WorkGrade{}, err
		}
		result := grader.Grade(ctx, grade.Student{Files: []grade.File{file}})
		return protocol.WorkGrade{Done: true, Passed: result.Status == grade.Passed, Reason: formatParagraph(result.SummarizeForStudent())}, nil
	})
	return p.workGrading.result, p.workGrading.err
}

// FindWeakChecks implements protocol.Calls.
func (p *Playground) FindWeakChecks(protocol.None) (protocol.WeakChecks, error) {
	if len(p.problems) > 0 || !grade.IsExercise(p.lab) {
		return protocol.WeakChecks{Done: true}, nil
	}
	key := grade.Key{Lab: p.lab, Seed: uint64(p.lab.Settings.Seed)}
	p.weakCheckSearch.advance(p, [2]string{p.input.source}, func(ctx context.Context, yield func()) (protocol.WeakChecks, error) {
		warnings, err := grade.FindWeakChecks(ctx, key, grade.Options{Yield: yield})
		if err != nil { // a variant's setup has failed, which nothing else in the page runs
			warnings = []grade.Warning{{Message: err.Error()}}
		}
		return protocol.WeakChecks{Done: true, Warnings: convertWarnings(warnings)}, nil
	})
	return p.weakCheckSearch.result, nil
}

func convertWarnings(warnings []grade.Warning) (views []protocol.KeyWarning) {
	for _, warning := range warnings {
		views = append(views, protocol.KeyWarning{Key: warning.KeyName, Message: warning.Message, Program: warning.Program})
	}
	return views
}
