package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const baseExercise = "# Old\n\n~~~lua client buyer copies=2\nreturn 'starter'\n~~~\n\n~~~lua check sold\nassert(#results.buyer == 3)\n~~~\n"

func parseVariant(t *testing.T, replacements ...string) *Lab {
	parsed, _ := Parse([]byte(strings.NewReplacer(replacements...).Replace(baseExercise)))
	require.NotEmpty(t, parsed.Blocks)
	return parsed
}

func TestMergeCombinesStudentAndTeacherChanges(t *testing.T) {
	const helper = "\n```lua script helper\nreturn 1\n```\n"
	for name, test := range map[string]struct {
		student, teacher, expected, conflicts []string
		unknownBase                           bool
	}{
		"corrected check":     {student: []string{"starter", "answer"}, teacher: []string{"== 3", "== 2", "Old", "New"}, expected: []string{"starter", "answer", "== 3", "== 2", "Old", "New"}},
		"corrected starter":   {teacher: []string{"starter", "better"}, expected: []string{"starter", "better"}},
		"both edit the code":  {student: []string{"starter", "answer"}, teacher: []string{"starter", "better", "=2", "=4"}, expected: []string{"starter", "answer", "=2", "=4"}},
		"both edit the check": {student: []string{"== 3", "== 9"}, teacher: []string{"== 3", "== 2"}, expected: []string{"== 3", "== 2"}},
		"student's options":   {student: []string{"=2", "=5"}, teacher: []string{"Old", "New"}, expected: []string{"=2", "=5", "Old", "New"}},
		"renamed client":      {student: []string{"starter", "answer"}, teacher: []string{"buyer", "fan"}, expected: []string{"starter", "answer", "buyer", "fan"}},
		"renamed check":       {student: []string{"== 3", "== 9"}, teacher: []string{"sold", "paid"}, expected: []string{"sold", "paid"}},
		"added script":        {student: []string{"3)\n~~~\n", "3)\n~~~\n" + helper}, teacher: []string{"Old", "New"}, expected: []string{"Old", "New", "3)\n~~~\n", "3)\n~~~\n" + helper}},
		"locked client":       {student: []string{"starter", "answer"}, teacher: []string{"=2", "=2 locked"}, expected: []string{"=2", "=2 locked"}, conflicts: []string{"buyer"}},
		"syntax error":        {student: []string{"'starter'", "((("}, teacher: []string{"Old", "New"}, expected: []string{"'starter'", "(((", "Old", "New"}},
		"unknown base":        {unknownBase: true, student: []string{"starter", "answer"}, teacher: []string{"sold", "paid"}, expected: []string{"starter", "answer", "sold", "paid"}},
	} {
		base := parseVariant(t)
		if test.unknownBase {
			base = nil
		}
		expected := MergeResult{parseVariant(t, test.expected...).Source, test.conflicts}
		assert.Equal(t, expected, Merge(base, parseVariant(t, test.student...), parseVariant(t, test.teacher...)), name)
	}
}

func TestExerciseHashIgnoresProseAndStudentCode(t *testing.T) {
	hash := parseVariant(t).ComputeExerciseHash()
	assert.Equal(t, hash, parseVariant(t, "Old", "New", "starter", "answer").ComputeExerciseHash())
	assert.NotEqual(t, hash, parseVariant(t, "== 3", "== 2").ComputeExerciseHash())
	assert.NotEqual(t, hash, parseVariant(t, "=2", "=3").ComputeExerciseHash())
}

func TestRenameReferences(t *testing.T) {
	const template = "~~~lua check c\nassert(#results@ + crashed@, 'n='..results@[1], results.ab, t.results.a, scripts.a)\n~~~\n" +
		"~~~text schedule\n%.1 crash:%.2 ab tick\n~~~\n"
	render := func(accessor, name string) string {
		return strings.NewReplacer("@", accessor, "%", name).Replace(template)
	}
	for name, accessor := range map[string]string{"b": ".b", "end": `["end"]`, "web-1": `["web-1"]`, "$1": `["$1"]`} {
		original, _ := Parse([]byte(render(".a", "a")))
		source, err := original.RenameReferences(Client, "a", name)
		require.NoError(t, err)
		assert.Equal(t, render(accessor, name), source)
		renamed, _ := Parse([]byte(source))
		source, err = renamed.RenameReferences(Client, name, "a")
		require.NoError(t, err)
		assert.Equal(t, original.Source, source)
	}
	original, _ := Parse([]byte(render(".a", "a")))
	source, err := original.RenameReferences(Script, "a", "b")
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(original.Source, "scripts.a", "scripts.b", 1), source)
}

func TestSetTitleRoundTrips(t *testing.T) {
	const title = "C# *and* <b> [x] a_b_ & `c` \\ #"
	for _, source := range []string{"", "text\n", "# Old #\n\ntext\n", "Old\nlines\n===\n\ntext\n", "~~~redis setup\n# comment\n~~~\n\n## Old"} {
		original, err := Parse([]byte(source))
		require.NoError(t, err)
		source, err = original.SetTitle(title)
		require.NoError(t, err)
		edited, err := Parse([]byte(source))
		require.NoError(t, err)
		assert.Equal(t, title, edited.Title)
		assert.NotContains(t, source, "Old")
		assert.Len(t, edited.Blocks, len(original.Blocks))
	}
}
