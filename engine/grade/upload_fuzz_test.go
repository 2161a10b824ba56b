package grade

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzUpload grades one file of any name and content. Whatever it is, the gradebook has one row, in which no cell is a formula.
func FuzzUpload(f *testing.F) {
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	entry, err := writer.CreateHeader(&zip.FileHeader{Name: `work\answer.md`, Method: zip.Store})
	require.NoError(f, err)
	_, err = io.WriteString(entry, formatBuyer("return 1"))
	require.NoError(f, err)
	require.NoError(f, writer.Close())
	f.Add("ana_LATE_12_34_work.zip", archive.String())
	f.Add("=Ben Wu_7_assignsubmission_file_/a.lua", "return r:get('stock')")
	f.Add("a;@b\n.md", "\xff\xfe#\x00")
	f.Fuzz(func(t *testing.T, name, content string) {
		gradebook := gradeFiles(t, newGrader(t, formatSale(1, 2)), name, content)
		rows := parseCSV(t, gradebook.FormatCSV())
		require.Len(t, rows, 2)
		for _, cell := range rows[1] {
			require.NotRegexp(t, `^\s*[=+@-]`, cell)
		}
		parseCSV(t, gradebook.FormatCanvas())
		parseCSV(t, gradebook.FormatMoodle())
		require.NotContains(t, gradebook.RenderReport(), "<script")
		for fileName := range gradebook.RenderFeedbackFiles() {
			require.NotRegexp(t, `[/\\]|^\.`, fileName)
		}
	})
}
