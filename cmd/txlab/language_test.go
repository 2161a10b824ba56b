package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/message"
	"txlab/web/lessons"
)

// runInLocale selects the language as main does. A test that calls it cannot be parallel.
func runInLocale(t *testing.T, locale string, args ...string) string {
	t.Setenv("LC_ALL", "")
	t.Setenv("LC_MESSAGES", "")
	t.Setenv("LANG", locale)
	defer message.SetTranslation(message.Translation{})
	require.NoError(t, selectLanguage(args))
	output, _ := runCommandLine(args...)
	return output
}

func TestLanguageFollowsTheLocaleUnlessOverridden(t *testing.T) {
	for locale, expected := range map[string]string{
		"zh_CN.UTF-8": "每张票只卖出一次", "zh_SG": "每张票只卖出一次", "zh_TW.UTF-8": "每張票只賣出一次", "zh_HK": "每張票只賣出一次",
		"": "every ticket is sold once", "de_DE.UTF-8": "every ticket is sold once",
	} {
		assert.Contains(t, runInLocale(t, locale, "check", "flash-sale"), expected, locale)
	}
	assert.Contains(t, runInLocale(t, "zh_CN.UTF-8", "check", "flash-sale", "--lang", "en"), "every ticket is sold once")
	assert.Contains(t, runInLocale(t, "C", "--lang=zh-Hant", "chek"), "是不是想輸入 check")
	assert.Error(t, selectLanguage([]string{"--lang", "fr"}))
}

func TestJSONIsTheSameInEveryLanguage(t *testing.T) {
	submission := filepath.Join(t.TempDir(), "ana.md")
	writeFile(t, submission, runInLocale(t, "C", "lessons", "flash-sale"))
	for _, args := range [][]string{
		{"check", "flash-sale", "--json"}, {"run", "wrong-release", "--json"}, {"grade", "--key", "flash-sale", "--format", "gradescope", submission},
	} {
		assert.JSONEq(t, runInLocale(t, "C", args...), runInLocale(t, "zh_CN.UTF-8", args...))
	}
}

func TestLessonsAreFoundByChineseWords(t *testing.T) {
	for _, word := range []string{"秒杀", "秒殺"} {
		assert.Regexp(t, `(?s)^5a +flash-sale .*lua client buyer`, runInLocale(t, "C", "lessons", word))
	}
	assert.Regexp(t, `(?s)dead-holder.*redlock`, runInLocale(t, "C", "lessons", "分布式锁"))
	assert.Contains(t, runInLocale(t, "C", "lessons", "超卖"), "read-before-watch")
}

func TestLessonPrintedInChineseIsGradedUnderItsKey(t *testing.T) {
	submission := filepath.Join(t.TempDir(), "ana.md")
	lesson := runInLocale(t, "zh_CN.UTF-8", "lessons", "flash-sale")
	assert.Contains(t, lesson, "乐观锁")
	writeFile(t, submission, lesson)
	marks := runInLocale(t, "zh_CN.UTF-8", "grade", "--key", "flash-sale", "--key", "transfer", submission)
	assert.Contains(t, marks, "3 位买家为 2 张票付了款")
	assert.Regexp(t, `(?m)^分数  状态    作业\n0/\d   未合格  /`, marks, "the columns are aligned")
}

func TestNoLessonReportsInEnglish(t *testing.T) {
	quotedText := regexp.MustCompile(`"[^"\n]*"|(ERR|NOSCRIPT|WRONGTYPE|CROSSSLOT|WatchError).*`)
	englishSentence := regexp.MustCompile(`\b(the|an|is|was|were|has|of|not|and) [a-z]+ `)
	for _, lesson := range lessons.All() {
		if strings.Contains(lesson.Source, " solution ") {
			report := quotedText.ReplaceAllString(runInLocale(t, "zh_CN.UTF-8", "check", lesson.Name), "")
			assert.Contains(t, report, "不成立", lesson.Name)
			assert.Empty(t, englishSentence.FindAllString(report, -1), lesson.Name)
		}
	}
}
