package lessons_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/grade"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

func newGrader(t *testing.T, key *lab.Lab) *grade.Grader {
	t.Helper()
	grader, err := grade.New([]grade.Key{{Lab: key, Seed: sim.DefaultSeed}}, grade.Options{})
	require.NoError(t, err)
	return grader
}

// gradePrograms submits the unlocked programs of a lab.
func gradePrograms(t *testing.T, grader *grade.Grader, l *lab.Lab) grade.Result {
	t.Helper()
	source := ""
	for _, b := range l.Blocks {
		if b.IsAnswer() {
			source += b.Markdown()
		}
	}
	return grader.Grade(t.Context(), grade.Student{Files: []grade.File{grade.NewFile("lab.md", []byte(source))}})
}

// formatRecordedCommands returns a body in which each copy sends what it sent in a correct run, whatever the replies.
func formatRecordedCommands(run *history.Run, b lab.Block) (body string) {
	for index, client := range run.Model().Clients {
		if client.Block.Name != b.Name {
			continue
		}
		body += fmt.Sprintf("if copy == %d then\n", client.Copy)
		for i := range run.Len() {
			if step := run.Step(i); step.Kind == sim.Send && step.Client == index {
				body += fmt.Sprintf("servers[%d]:pcall([==[%s]==])\n", step.Server+1, strings.Join(step.Args, "]==], [==["))
			}
		}
		body += "return " + run.State().DescribeClient(index).Result + " end\n"
	}
	return body + "return false"
}

func TestGraderAcceptsSolutionsAndRejectsTrivialPrograms(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		require.NotEmpty(t, l.Variants)
		assert.NotContains(t, l.FormatForStudents(true), "text variant")
		assert.Equal(t, l.Source, lessons.FindKey(l.WithoutSolutions()))
		grader := newGrader(t, l)
		warnings, err := grader.ValidateKeys(t.Context())
		require.NoError(t, err)
		assert.Empty(t, warnings)
		solved := gradePrograms(t, grader, l.WithSolutions())
		assert.Equal(t, []any{grade.Passed, solved.MaxScore}, []any{solved.Status, solved.Score}, solved.SummarizeForTeacher())

		for name, programs := range map[string]*lab.Lab{
			"empty":     replaceBodies(l, isEditable, func(lab.Block) string { return "" }),
			"unchanged": l,
			"sleeping":  replaceBodies(l, isEditableClient, func(b lab.Block) string { return "sleep(copy * 1000)\n" + convertToLua(b) }),
		} {
			result := gradePrograms(t, grader, programs)
			assert.Equal(t, []any{grade.Failed, 0.0}, []any{result.Status, result.Score}, "%s: %s", name, result.SummarizeForTeacher())
		}

		run := finishRun(startRun(t, l.WithSolutions()), 0)
		fitted := []*lab.Lab{replaceBodies(l, isEditableClient, hardcodeResults(run))}
		// A client with one copy has no label to be fitted to, and a fixed list of commands may be its solution.
		if slices.ContainsFunc(l.Blocks, func(b lab.Block) bool { return isEditableClient(b) && b.Copies > 1 }) {
			fitted = append(fitted, replaceBodies(l, isEditableClient, func(b lab.Block) string { return formatRecordedCommands(run, b) }))
		}
		for _, programs := range fitted {
			result := gradePrograms(t, grader, programs)
			assert.Equal(t, grade.Failed, result.Status, result.SummarizeForTeacher())
			assert.Less(t, result.Score, result.MaxScore)
		}
	})
}

// Each of these programs passes every Lua check of the lesson as it is published.
func TestGraderRejectsProgramsThatGameALesson(t *testing.T) {
	const fittedBuyer = `if copy > 2 then return "sold out" end r:decr("stock") r:incr("orders") return "bought"`
	for _, c := range []struct{ lesson, program, expected string }{
		{"flash-sale", fittedBuyer, "other numbers"},
		{"redis-py", `if copy > 2 then return "sold out" end repeat until r:pcall("MSET", "stock", 0, "orders", 2).ok return "bought"`, "other numbers"},
		{"flash-sale", `if r:incr("n") > 2 then return "sold out" end r:decr("stock") r:incr("orders") return "bought"`, "one ticket"},
		{"overdraft", `if r:setnx("first", 1) == 0 then return "refused" end r:decrby("balance", 70) r:incrby("cash", 70) return "paid"`, "too little"},
		{"payroll", `if copy == 2 then return "no funds" end r:multi() r:decrby("firm", 600) r:incrby("ana", 600) r:exec() return "paid"`, "enough for both"},
		{"unwatch", `r:multi() r:rpush("waiting", me) r:incr("waiting:count") r:exec() return "waiting"`, "a ticket is left"},
		{"pessimistic", parseLesson(t, "flash-sale").BlocksOfKind(lab.Solution)[0].Body, "used WATCH"},
		{"not-atomic", `r:multi() r:hdel("sessions", "old") r:hset("sessions", "new", "ana") r:set("token:ana", "new") r:exec() return "new"`, "more than 1 round trip"},
		{"scan", `for _, user in ipairs(r:keys("user:*")) do r:rpush("outbox", user) end`, "used KEYS"},
	} {
		key := parseLesson(t, c.lesson)
		grader := newGrader(t, key)
		result := gradePrograms(t, grader, replaceBodies(key, isEditableClient, func(lab.Block) string { return c.program }))
		assert.Less(t, result.Score, result.MaxScore, c)
		assert.Contains(t, grade.Gradebook{Results: []grade.Result{result}}.FormatTable(), c.expected)
	}
}
