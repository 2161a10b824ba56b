// Package grade marks submissions: it puts a student's programs into the teacher's answer keys, and searches every interleaving.
package grade

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"txlab/engine/lab"
	"txlab/engine/message"
)

// maxWorkers bounds the students that are graded at once, and so the memory.
const maxWorkers = 4

// Key is an answer key: the teacher's copy of a lab.
type Key struct {
	Name string
	Lab  *lab.Lab
	Seed uint64
	// IsUnordered says that it came from a directory, so that being first does not make it the published one.
	IsUnordered bool
}

// Options apply to every search of a Grader.
type Options struct {
	// Effort multiplies the limit on a search's cost. Zero counts as 1.
	Effort int64
	// Yield, unless nil, is called between two slices of a search.
	Yield func()
}

// Grader may be used from several goroutines. It caches searches, so it must be discarded once its context is cancelled.
type Grader struct {
	Exercises []*Exercise
	searcher  *searcher
}

// KeyError is a reason why a key cannot be used.
type KeyError struct {
	KeyName string
	Cause   error
}

func (e KeyError) Error() string { return e.Cause.Error() }
func (e KeyError) Unwrap() error { return e.Cause }

// New groups keys into exercises, and runs no search. Its error is a KeyError.
func New(keys []Key, options Options) (*Grader, error) {
	g := &Grader{searcher: newSearcher(options)}
	for _, key := range keys {
		if err := validateKey(key.Lab); err != nil {
			return nil, KeyError{key.Name, err}
		}
		index := slices.IndexFunc(g.Exercises, func(e *Exercise) bool { return isSameExercise(e.keys[0].Lab, key.Lab) })
		if index < 0 {
			index, g.Exercises = len(g.Exercises), append(g.Exercises, &Exercise{searcher: g.searcher})
		}
		g.Exercises[index].keys = append(g.Exercises[index].keys, &answerKey{Key: key})
	}
	for _, e := range g.Exercises {
		e.initialize(len(keys) > 1)
	}
	return g, nil
}

func validateKey(l *lab.Lab) error {
	switch {
	case len(l.BlocksOfKind(lab.Client)) == 0:
		return message.New("grade.keyWithoutClients")
	case !slices.ContainsFunc(l.Blocks, lab.Block.IsAnswer):
		return message.New("grade.keyFullyLocked")
	default:
		return nil
	}
}

// GradeClass returns the students' results in order. It calls onProgress, from one goroutine at a time, after each.
func (g *Grader) GradeClass(ctx context.Context, students []Student, onProgress func(gradedCount int)) ([]Result, error) {
	results := make([]Result, len(students))
	slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers))
	var workers sync.WaitGroup
	var progressMutex sync.Mutex
	gradedCount := 0
	for i := 0; i < len(students) && ctx.Err() == nil; i++ {
		slots <- struct{}{}
		workers.Go(func() {
			results[i] = g.Grade(ctx, students[i])
			<-slots
			progressMutex.Lock()
			defer progressMutex.Unlock()
			gradedCount++
			onProgress(gradedCount)
		})
	}
	workers.Wait()
	return results, ctx.Err()
}

// Grade marks one student. Whatever goes wrong shows in the result, and affects no other.
func (g *Grader) Grade(ctx context.Context, student Student) Result {
	result := Result{Student: student}
	uploadsByExercise, unassigned := g.assignUploads(student)
	for _, e := range g.Exercises {
		uploads := uploadsByExercise[e]
		switch {
		case len(uploads) > 0:
			result.addMark(e.gradeUploads(ctx, uploads, student.AllowsOneAnswer))
		case len(uploadsByExercise) == 0 && (len(g.Exercises) == 1 || student.System != NoSystem):
			result.addMark(e.newEmptyMark(getStatusWithoutAnswer(unassigned)))
		case student.System != NoSystem:
			result.addMark(e.newEmptyMark(Missing, message.Format("grade.labMissing", "lab", message.TranslateTitle(e.Title))))
		}
	}
	if len(result.Marks) == 0 {
		result.Status = getStatusWithoutAnswer(unassigned)
	}
	result.addNotes(g.describeUnassigned(unassigned, len(student.Files) > 1, len(uploadsByExercise) > 0)...)
	return result
}
