package resp

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The expected words are what redis-cli 8.8 sent for each line.
var splitCases = map[string][]string{
	"":                                    nil,
	" \t ":                                nil,
	"SET  k\tv ":                          {"SET", "k", "v"},
	`echo ""`:                             {"echo", ""},
	`echo a"b c"`:                         {"echo", "ab c"},
	`echo 'a\'b\\c\n'`:                    {"echo", `a'b\\c\n`},
	`"\a\b\t\n\r\x00\x7f\\\"\xff'\q\xZ1"`: {"\a\b\t\n\r\x00\x7f\\\"\xff'qxZ1"},
	`a\nb`:                                {`a\nb`},
	"a\vb \va \"a\"\vb":                   {"a\vb", "a", "a", "b"},
	"SET 余额:甲 100":                        {"SET", "余额:甲", "100"},
}

func TestSplitReadsWordsAsRedisCliDoes(t *testing.T) {
	for line, expected := range splitCases {
		actual, err := Split(line)
		require.NoError(t, err, line)
		assert.Equal(t, expected, actual, line)
	}
}

func TestSplitReportsQuoteErrors(t *testing.T) {
	for line, expected := range map[string]error{
		`echo "abc`: ErrUnclosedQuote, `echo "a\`: ErrUnclosedQuote, `echo it's`: ErrUnclosedQuote,
		`echo a"b"c`: ErrTextAfterQuote, `echo 'a'b`: ErrTextAfterQuote,
	} {
		_, err := Split(line)
		assert.ErrorIs(t, err, expected, line)
	}
}

func TestQuoteOnlyWhenNeeded(t *testing.T) {
	for word, expected := range map[string]string{
		"stock": "stock", "余额": "余额", `a\b`: `a\b`, "": `""`, "a b": `"a b"`, "it's": `"it's"`, `a "\`: `"a \"\\"`,
		"\xff\x1b[2J": `"\xff\x1b[2J"`, "a\u202eb": `"a\xe2\x80\xaeb"`, "甲\u3000乙": "\"甲\u3000乙\"",
	} {
		assert.Equal(t, expected, Quote(word))
	}
}

func FuzzSplit(f *testing.F) {
	for line := range splitCases {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words, err := Split(line)
		if err != nil {
			require.Nil(t, words)
		}
		words = append(words, line)
		joined := Join(words)
		require.True(t, utf8.ValidString(joined))
		require.Equal(t, joined, EscapeControls(joined))
		reparsed, err := Split(joined)
		require.NoError(t, err)
		require.Equal(t, words, reparsed)
	})
}
