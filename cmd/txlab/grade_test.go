//go:build !js

package main

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/grade"
	"txlab/engine/lab"
)

const correctCustomer = "```lua client customer\nreturn r:incr('ticket')\n```\n"

func TestGradeReadsDirectoriesAndReportsWhatItCannotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "class/ana/lab.md", correctCustomer)
	writeFile(t, "class/ben.docx", "PK\x03\x04\x00")
	writeFile(t, "class/huge.md", correctCustomer+strings.Repeat(" ", lab.MaxSourceBytes))
	writeFile(t, "class/.git/HEAD", "")
	writeFile(t, "class/__MACOSX/ana.md", "")
	writeFile(t, "class/dan/.DS_Store", "")
	require.NoError(t, os.Symlink("ana/lab.md", "class/link.md"))
	out, status := runCommandLine("grade", "--key", "lost-update", "class", "missing.md")
	assert.Zero(t, status)
	table, feedback, _ := strings.Cut(out, "\n\n")
	assert.Equal(t, `SCORE  STATUS    SUBMISSION
2/2    passed    class/ana/lab.md
-/2    ungraded  class/ben.docx
-/2    ungraded  class/dan
-/2    ungraded  class/huge.md
-/2    ungraded  class/link.md
-/2    ungraded  missing.md`, table)
	for _, reason := range []string{"a Word or zip file", "the limit is 1 MB", "has no files", "not a regular file", "no such file"} {
		assert.Contains(t, feedback, reason)
	}
}

func TestGradeTakesKeysInEveryForm(t *testing.T) {
	t.Chdir(t.TempDir())
	key, _ := runCommandLine("lessons", "lost-update", "--solutions")
	writeFile(t, "keys/two.md", key)
	writeFile(t, "keys/three.md", strings.Replace(key, "copies=2", "copies=3", 1))
	writeFile(t, "ana.md", correctCustomer)
	for _, keys := range []string{"keys", "keys/two.md --key keys/three.md", "keys/two.md keys/three.md --"} {
		out, _ := runCommandLine(strings.Fields("grade --key " + keys + " ana.md")...)
		assert.Equal(t, "SCORE  STATUS  SUBMISSION\n4/4    passed  ana.md\n", out, keys)
	}
}

func TestGradescopePicksTheLabOutOfAnUpload(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "upload/README.md", "Dear marker")
	writeFile(t, "upload/work.md", correctCustomer)
	args := strings.Fields("grade --key lost-update --format gradescope upload")
	out, _ := runCommandLine(args...)
	var report grade.GradescopeResults
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	assert.Equal(t, 2.0, report.Score)

	writeFile(t, "upload/again.md", correctCustomer)
	out, status := runCommandLine(args...)
	assert.Equal(t, exitBadInput, status)
	assert.Contains(t, out, "is for one submission")
	require.NoError(t, json.NewDecoder(strings.NewReader(out)).Decode(&report))
	assert.Zero(t, report.Score)
	assert.Contains(t, report.Output, "hand in only one")
}

func TestGradeRefusesBadOptionsAndKeys(t *testing.T) {
	for line, expected := range map[string]string{
		"ana.md":                             "grade takes --key LAB",
		"--key flash-sale":                   "at least one submission",
		"--key flash-sale --format xls a.md": `there is no format "xls"`,
		"--key flash-sael a.md":              "did you mean flash-sale?",
		"--key busy a.md":                    "busy: a key needs at least one client",
		"--key flash-sale nobody":            "there is no file or directory named nobody",
		"--key flash-sale --effort 0 a.md":   "it must be a whole number from 1 to 65535",
		"--key 5a --key 5a a.md":             "would both be called",
	} {
		out, status := runCommandLine(strings.Fields("grade " + line)...)
		assert.Equal(t, exitBadInput, status, line)
		assert.Contains(t, out, expected)
	}
}

func TestGradeWarnsOfKeysThatWereProbablyNotMeant(t *testing.T) {
	t.Chdir(t.TempDir())
	key, _ := runCommandLine("lessons", "lost-update")
	writeFile(t, "keys/a.md", key)
	writeFile(t, "keys/b.md", key)
	writeFile(t, "class/ana.md", correctCustomer)
	for line, expected := range map[string]string{
		"--key keys/a.md keys/b.md class":        "txlab: warning: keys/b.md is graded as a submission",
		"--key keys/a.md --key flash-sale class": "SCORE",
		"--key keys/a.md keys/b.md -- class":     "SCORE",
		"--key keys/a.md keys/b.md":              "SCORE",
	} {
		out, _ := runCommandLine(strings.Fields("grade " + line)...)
		assert.True(t, strings.HasPrefix(out, expected), "%s\n%s", line, out)
	}
}

func TestTheScheduleInFeedbackReplaysUnderItsKey(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "key.md", atomicCounterLab)
	writeFile(t, "ana.md", "```lua client c\nr:set('n', (r:get('n') or 0) + 1)\n```\n")
	out, _ := runCommandLine("grade", "--key", "key.md", "ana.md")
	_, schedule, found := strings.Cut(out, "schedule: ")
	require.True(t, found, out)
	out, status := runCommandLine("run", "key.md", "--submission", "ana.md", "--schedule", schedule)
	assert.Equal(t, exitBroken, status)
	assert.Contains(t, out, "an update was lost")
}

func TestSubmissionsAreCountedBeforeAnyIsRead(t *testing.T) {
	out, status := runCommandLine(append([]string{"grade", "--key", "lost-update"}, slices.Repeat([]string{"grade_test.go"}, grade.MaxStudents+1)...)...)
	assert.Equal(t, exitBadInput, status)
	assert.Contains(t, out, "more than 5000 submissions")
}

func encodeZip(t *testing.T, contents fstest.MapFS) string {
	t.Helper()
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	require.NoError(t, writer.AddFS(contents))
	require.NoError(t, writer.Close())
	return archive.String()
}

func TestGradeTakesCanvasZipToGradebookFeedbackAndReport(t *testing.T) {
	t.Chdir(t.TempDir())
	starter, _ := runCommandLine("lessons", "lost-update")
	writeFile(t, "downloads/submissions.zip", encodeZip(t, fstest.MapFS{
		"ana_11_90_lab.md":       {Data: []byte(starter)},
		"ben_LATE_12_91_lab.zip": {Data: []byte(encodeZip(t, fstest.MapFS{"lab.md": {Data: []byte(correctCustomer)}}))},
	}))
	for _, path := range []string{"downloads/submissions.zip", "downloads"} {
		out, status := runCommandLine("grade", "--key", "lost-update", "--format", "canvas", "--assignment", "Week 1", "--out-of", "10",
			"--feedback", "feedback", "--report", "report.html", "--site", "https://example.org/", path)
		assert.Zero(t, status)
		assert.Equal(t, "\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Week 1\nPoints Possible,,,,,10\nana,11,,,,0\nben,12,,,,10\n", out)
	}
	written, err := filepath.Glob("*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"downloads/submissions.zip", "feedback/.txlab-site", "feedback/ana_11_feedback.html", "feedback/ben_12_feedback.html"}, written)
	report, err := os.ReadFile("report.html")
	require.NoError(t, err)
	assert.Contains(t, string(report), `href="https://example.org/#lab=1.`)

	writeFile(t, "notes.html", "mine")
	out, status := runCommandLine("grade", "--key", "lost-update", "--report", "notes.html", "downloads")
	assert.Equal(t, exitBadInput, status)
	assert.Contains(t, out, "notes.html exists and is not a grading report")
}

const weakLab = "```lua client c copies=2\nr:set('n', (r:get('n') or 0) + 1)\n```\n```lua solution c\nr:incr('n')\n```\n" +
	"```lua check two\nassert(r:get('n') == '2')\n```\n"

func TestCheckAndGradeWarnOfWeakChecks(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "key.md", weakLab)
	for _, line := range []string{"check key.md", "grade --key key.md key.md"} {
		out, _ := runCommandLine(strings.Fields(line)...)
		assert.Contains(t, out, "txlab: warning: key.md: the checks are weak", line)
		assert.Contains(t, out, `r:mset("n", "2")`, line)
	}
}

func TestVariantsAreRunByNameAndNeverPublished(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "key.md", weakLab+"````text variant secret\n```lua client c copies=3\n```\n````\n")
	_, status := runCommandLine("check", "key.md", "--solution", "--variant", "secret")
	assert.Equal(t, exitBroken, status)
	out, _ := runCommandLine("run", "key.md", "--variant", "renumbered", "--schedule", "c.30 c.60")
	assert.Contains(t, out, "c.60")
	for _, withSolutions := range []bool{false, true} {
		command := newSiteCommand()
		var warnings strings.Builder
		command.SetErr(&warnings)
		command.SetContext(t.Context())
		site, err := buildSite(command, []string{"key.md"}, withSolutions)
		require.NoError(t, err)
		assert.NotContains(t, site.Labs[0].Source, "secret")
		assert.Contains(t, warnings.String(), `"two" is broken in the variant "secret"`)
	}
}
