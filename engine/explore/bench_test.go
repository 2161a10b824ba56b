package explore

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/property"
)

func BenchmarkSearch(b *testing.B) {
	files, err := filepath.Glob("../../web/bench/labs/*.md")
	require.NoError(b, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(b, err)
		b.Run(filepath.Base(file), func(b *testing.B) {
			for b.Loop() {
				report, err := Check(parseMarkdown(b, string(source)), Options{})
				require.NoError(b, err)
				require.Equal(b, property.Holds, report.Verdict)
				b.ReportMetric(float64(report.States), "states")
			}
		})
	}
}

// BenchmarkUnreducedSearch measures what one state costs, by visiting a million of them in a lab that would need a few thousand.
func BenchmarkUnreducedSearch(b *testing.B) {
	for b.Loop() {
		search, err := New(loadSample(b, "scale/separate-users.md"), Options{})
		require.NoError(b, err)
		search.hasTriedSwaps, search.hasTriedPartialOrder = true, true
		start := time.Now()
		for search.Progress().States < 1_000_000 {
			require.False(b, search.Advance(100_000))
		}
		stateCount := float64(search.Progress().States)
		b.ReportMetric(float64(time.Since(start).Microseconds())/stateCount, "µs/state")
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/stateCount, "B/state")
		search.Close()
	}
}
