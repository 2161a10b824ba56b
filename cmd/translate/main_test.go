package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTranslationsAreCompleteAndCurrent(t *testing.T) {
	b, err := buildPack("../..")
	require.NoError(t, err)
	assert.Empty(t, strings.Join(b.problems, "\n"), "see docs/languages.md")
	assert.Empty(t, slices.Sorted(maps.Keys(b.updatedFiles)), "run: go run ./cmd/translate")
}

func TestChangeToEitherLanguageIsReported(t *testing.T) {
	const messages, lesson = catalogDirectory + "/en/cli.json", lessonDirectory + "/05a-flash-sale.md"
	const translatedLesson = lessonDirectory + "/zh-Hans/05a-flash-sale.md"
	root := t.TempDir()
	for _, directory := range []string{catalogDirectory, lessonDirectory} {
		require.NoError(t, os.CopyFS(filepath.Join(root, directory), os.DirFS(filepath.Join("../..", directory))))
	}
	baseline, err := buildPack(root)
	require.NoError(t, err)
	for _, c := range []struct{ name, path, before, after, expected string }{
		{"new message", messages, "{", `{"newMessage": "new",`, `"newMessage" is missing`},
		{"changed message", messages, "print JSON", "print YAML", `"jsonFlag" is stale`},
		{"lost argument", catalogDirectory + "/zh-Hans/cli.json", "{key}", "key", "the same arguments"},
		{"changed prose", lesson, "three fans", "four fans", "have changed"},
		{"changed hint", lesson, "somebody was faster", "somebody won", "have changed"},
		{"changed assertion", lesson, "a buyer got no answer", "no answer", `the phrase "no answer" needs a translation`},
		{"lost passage", translatedLesson, "## 动手修复\n", "", "one passage for each"},
		{"lost code span", translatedLesson, "`buyer.3`", "buyer.3", "the same `code`"},
		{"misquoted check", translatedLesson, "“每张票只卖出一次”", "“每张票卖一次”", "must quote"},
		{"changed code", lesson, `r:incr("orders")`, `r:incrby("orders", 1)`, ""},
		{"rewrapped prose", lesson, "programmer\nhas heard", "programmer has\nheard", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(root, c.path)
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Contains(t, string(content), c.before)
			require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(content), c.before, c.after, 1)), 0o644))
			t.Cleanup(func() { require.NoError(t, os.WriteFile(path, content, 0o644)) })
			b, err := buildPack(root)
			require.NoError(t, err)
			if c.expected == "" {
				assert.Equal(t, baseline.problems, b.problems)
			} else {
				assert.Contains(t, strings.Join(b.problems, "\n"), c.expected)
			}
		})
	}
}
