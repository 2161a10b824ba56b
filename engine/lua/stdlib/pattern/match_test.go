package pattern

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLongPatternsNeedNoStack(t *testing.T) {
	const length = 300_000
	var m Matcher
	m.Compile(strings.Repeat("a?", length), true)
	match, found, err := m.Find(strings.Repeat("a", length), 0, func(int) {})
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, Span{0, length}, match)
}

// findWithin stops a match that does more work than the limit.
func findWithin(m *Matcher, subject string, limit int) (match Span, found, stopped bool) {
	type stop struct{}
	defer func() {
		if cause := recover(); cause == (stop{}) {
			stopped = true
		} else if cause != nil {
			panic(cause)
		}
	}()
	match, found, _ = m.Find(subject, 0, func(cost int) {
		if limit -= cost; limit < 0 {
			panic(stop{})
		}
	})
	return match, found, false
}

func TestExponentialPatternsReportTheirCost(t *testing.T) {
	for _, exponential := range []string{"a*", "a-", "a?", "(.*)"} {
		var m Matcher
		m.Compile(strings.Repeat(exponential, 30)+"b", true)
		_, _, stopped := findWithin(&m, strings.Repeat("a", 60), 100_000)
		assert.True(t, stopped, exponential)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("user:42", "^(%w+):(%d*)$")
	f.Add("f(a(b))", "()%b()%f[%z]")
	f.Add("abab]", "(a.-)%1[]%a-z^]?")
	f.Fuzz(func(t *testing.T, subject, pattern string) {
		var m Matcher
		m.Compile(pattern, true)
		match, found, stopped := findWithin(&m, subject, 100_000)
		if stopped {
			return
		}
		if !strings.ContainsAny(pattern, "^$*+?.()[%-\x00") {
			require.Equal(t, strings.Contains(subject, pattern), found)
		}
		if !found {
			return
		}
		require.True(t, 0 <= match.Start && match.Start <= match.End && match.End <= len(subject))
		for i := range m.CaptureCount() {
			if span, _, err := m.Capture(i); err == nil {
				require.True(t, match.Start <= span.Start && span.Start <= span.End && span.End <= match.End)
			}
		}
	})
}
