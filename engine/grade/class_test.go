package grade

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/property"
	"txlab/engine/sim"
)

var counterLab = "# Counter\n" + formatBlock("lua client buyer", `r:get("n")`) + formatBlock("lua check counted", `assert(r:get("n") == "1")`)

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	text, hasByteOrderMark := strings.CutPrefix(text, "\ufeff")
	assert.True(t, hasByteOrderMark)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows
}

func TestCanvasFilesGiveOneRowForEachStudent(t *testing.T) {
	gradebook := gradeFiles(t, newGrader(t, formatSale(1, 2), counterLab),
		"z/王芳_7_100_sale-1.md", formatBuyer(correctBuyer)+"# Sale", "z/王芳_7_99_sale.md", formatSale(1, 2), "z/王芳_7_101_report.pdf", "%PDF-1.7",
		"z/王芳_7_102_key2.lua", `r:incr("n")`, "z/ben_LATE_8_103_lab.pdf", "%PDF-1.7", "z/cleo_9_104_a.md", "# Counter\n"+formatBuyer(`r:incr("n")`),
		"z/dan_10_105_a.lua", `r:incr("n")`)
	assert.Equal(t, [][]string{
		{"Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Sale", "Counter"}, {"Points Possible", "", "", "", "", "2.3", "1"},
		{"王芳", "7", "", "", "", "2.3", "1"}, {"ben", "8", "", "", "", "", ""}, {"cleo", "9", "", "", "", "", "1"}, {"dan", "10", "", "", "", "", ""},
	}, parseCSV(t, gradebook.FormatCanvas()))
	rows := parseCSV(t, gradebook.FormatCSV())
	assert.Contains(t, rows[1][11], "the later one, 王芳_7_100_sale-1.md, was graded")
	assert.Equal(t, []string{"ben", "", "3.3", "ungraded", "", "", "", "", "8", "late"}, rows[2][:10])
	assert.Contains(t, rows[4][11], "could answer any of Sale and Counter")
}

func TestMoodleWorksheet(t *testing.T) {
	gradebook := gradeFiles(t, newGrader(t, saleWithVariant),
		"Ana Diaz_41_assignsubmission_file/lab (1).md", formatBuyer(fixedStockBuyer), "Ana Diaz_41_assignsubmission_file/lab.md", formatBuyer(""),
		"Ana Diaz_41_assignsubmission_file/README.md", formatBlock("lua", correctBuyer), "Ben_42_assignsubmission_file_lab.md", formatBuyer(`error("<b>")`))
	gradebook.OutOf, gradebook.GradedAt = 100, time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	rows := parseCSV(t, gradebook.FormatMoodle())
	assert.Equal(t, []string{"Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)", "Feedback comments"}, rows[0])
	assert.Equal(t, []string{"Participant 41", "Ana Diaz", "13.04", "100", "2027-01-02T03:04:05Z"}, rows[1][:5])
	assert.NotContains(t, rows[1][5], "secret")
	assert.Contains(t, rows[2][5], "&lt;b&gt;")
}

func TestNamesThatOnlyResembleCanvasStayApart(t *testing.T) {
	students, err := GroupByStudent([]File{{Path: "hw_1_2_ana.md"}, {Path: "hw_1_2_ben.md"}, {Path: "cleo_2027_01_a.md"}, {Path: "dan_2027_02_a.md"}})
	require.NoError(t, err)
	assert.Len(t, students, 4)
}

func TestArchiveLimits(t *testing.T) {
	listEntries := func(count int, declaredSize uint64) ([]File, error) {
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for i := range count {
			entry, err := writer.CreateRaw(&zip.FileHeader{Name: fmt.Sprint("../", i), CompressedSize64: 2, UncompressedSize64: declaredSize})
			require.NoError(t, err)
			_, _ = entry.Write([]byte("ab"))
		}
		require.NoError(t, writer.Close())
		return ListArchive("a.zip", bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	}
	_, err := listEntries(classLimits.maxEntries+1, 2)
	assert.ErrorContains(t, err, "20001 entries, and the limit is 20000")
	_, err = listEntries(2, 600<<20)
	assert.ErrorContains(t, err, "the limit of 1024 MB")
	files, err := listEntries(1, 1)
	require.NoError(t, err)
	assert.Equal(t, "a.zip/0", files[0].Path)
	assert.ErrorIs(t, readUpload(files[0]).err, zip.ErrFormat, "an entry may not be larger than it says")
}

func TestCSVIsSafeInASpreadsheet(t *testing.T) {
	text := gradeFiles(t, newGrader(t, formatSale(1, 2)), `=HYPERLINK("a","b").md`, formatBuyer(`error("x;=1+1\n\27[2J", 0)`)).FormatCSV()
	rows := parseCSV(t, text)
	assert.Equal(t, []string{"submission", "score", "max_score", "status", "sold", "positive", "counted", "feedback"}, rows[0])
	assert.Equal(t, []string{`'=HYPERLINK("a","b").md`, "0", "2.3", "failed"}, rows[1][:4])
	assert.Contains(t, rows[1][7], `x;'=1+1`)
	assert.NotContains(t, text, "\x1b")
	for cell, expected := range map[string]string{"+1": "'+1", " -1": " '-1", "@a": "'@a", "\t=1": `\t=1`, "＝1": "'＝1", "a-b": "a-b"} {
		assert.Equal(t, expected, escapeCell(cell))
	}
}

func TestGradescopeShowsStudentsNothingHidden(t *testing.T) {
	secondKey := formatSaleData(2, 3, "")
	for _, keys := range [][]string{{saleWithVariant}, {formatSale(1, 2), secondKey}, {secondKey, formatSale(1, 2)}} {
		results := gradeText(t, newGrader(t, keys...), strings.Replace(formatSale(1, 2), racyBuyer, fixedStockBuyer, 1)).ToGradescope()
		textByVisibility, total := map[string]string{}, 0.0
		for _, test := range results.Tests {
			textByVisibility[test.Visibility] += fmt.Sprintln(test.Name, test.Status, test.Output)
			total = addPoints(total, test.Score)
		}
		assert.Equal(t, results.Score, total)
		assert.Contains(t, textByVisibility[visible], "sold passed")
		assert.NotContains(t, textByVisibility[visible], "failed")
		assert.Contains(t, textByVisibility[afterPublished], "failed broken in a hidden variant")
		assert.NotContains(t, textByVisibility[afterPublished], "schedule")
		assert.Contains(t, textByVisibility[neverVisible], "not 2 sales\nschedule: buyer.")
	}
}

// replayFirstLink returns the lab in a page's first link, and the verdict of its first check after the link's actions.
func replayFirstLink(t *testing.T, page string) (string, property.Verdict) {
	t.Helper()
	match := regexp.MustCompile(`#lab=1\.([\w-]+)`).FindStringSubmatch(page)
	require.NotNil(t, match, page)
	reader, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(match[1])))
	require.NoError(t, err)
	var state savedState
	require.NoError(t, json.NewDecoder(reader).Decode(&state))
	model, err := sim.Compile(parseLab(t, state.Source), sim.Options{Seed: uint64(state.Seed)})
	require.NoError(t, err)
	defer model.Close()
	actions, err := model.ParseActions(state.Actions)
	require.NoError(t, err)
	run := history.NewRun(model)
	require.NoError(t, run.Play(actions))
	return state.Source, run.Results()[0].Verdict
}

func TestFeedbackReplaysPublicCounterexamplesAndHidesTheRest(t *testing.T) {
	gradebook := gradeFiles(t, newGrader(t, saleWithVariant), "a/lab.md", formatBuyer(racyBuyer), "a_lab.md", formatBuyer(fixedStockBuyer),
		"<c>.md", formatBuyer(`if copy > 1 then return "sold out" end `+racyBuyer), "d.md", formatBuyer(" "+fixedStockBuyer))
	files := gradebook.RenderFeedbackFiles()
	for _, name := range []string{"a_lab_feedback.html", "c_feedback.html"} {
		source, verdict := replayFirstLink(t, files[name])
		assert.Equal(t, property.Broken, verdict)
		assert.NotRegexp(t, "secret|solution", source)
	}
	assert.Contains(t, files["a_lab_2_feedback.html"], "broken in a hidden variant")
	assert.NotRegexp(t, "secret|2 sales|#lab=", files["a_lab_2_feedback.html"])

	report := gradebook.RenderReport()
	for _, expected := range []string{"not 2 sales", "2 students have the same programs", "a_lab.md, d.md", "<td>4</td><td>sold</td>", "&lt;c&gt;.md"} {
		assert.Contains(t, report, expected)
	}
}
