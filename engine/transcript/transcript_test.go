package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRulesNormalizeOnlyTheirOwnDifferences(t *testing.T) {
	for _, c := range []struct {
		rule                         Rule
		expected, accepted, rejected string
	}{
		{Exact, "$-1", "$-1", "*-1"},
		{Unordered, "*2 :1 :2", "*2 :2 :1", "~2 :2 :1"},
		{Unordered, "%2 +a :1 +b :2", "%2 +b :2 +a :1", "%2 +a :2 +b :1"},
		{Pairs, "*4 +a :1 +b :2", "*4 +b :2 +a :1", "*4 +a :2 +b :1"},
		{Scan, "*2 $1 0 *2 +a +b", "*2 $1 0 *2 +b +a", "*2 $1 5 *2 +a +b"},
		{Deep, "*2 +OK *2 :1 :2", "*2 *2 :2 :1 +OK", "*2 +OK *2 :1 :1"},
		{Timed, "*2 :1000 :-1", "*2 :950 :-1", "*2 :1000 :-2"},
		{Timed, ":1000", ":1100", ":1101"},
		{Digits, "$4 17-0", "$3 5-1", "$3 5:1"},
		{Shape, "*2 $1 a :1", "*2 $1 b :2", "*1 $1 a"},
		{Shape, "-ERR", "-ERR", "-OOM"},
		{Kind, "*1 :1", "*0", "%0"},
		{Kind, ":1", ":2", ":1 :1"},
	} {
		encodeWire := func(words string) string { return strings.ReplaceAll(words+" ", " ", "\r\n") }
		assert.True(t, c.rule.Matches(encodeWire(c.expected), encodeWire(c.accepted)), "%+v", c)
		assert.False(t, c.rule.Matches(encodeWire(c.expected), encodeWire(c.rejected)), "%+v", c)
		assert.False(t, c.rule.Matches(encodeWire(c.expected), NoReply), "%+v", c)
	}
}

func TestParseLinesProducesSteps(t *testing.T) {
	lines := []string{`SET k "\xff "`, "B: SMEMBERS s ~unordered", "B& BLPOP q 0", "B<", "B<<", "B!", "sleep 5", "B: PING"}
	cases, err := ParseLines("# one +resp3\n" + strings.Join(lines, "\n") + "\n\n# two\nSADD s m{1..2} {ab*2}")
	require.NoError(t, err)
	require.Len(t, cases, 3)
	for i, line := range lines {
		assert.Equal(t, line, cases[0].Line(i))
	}
	assert.Equal(t, "one-resp3", cases[1].Name)
	assert.Equal(t, map[int]Rule{0: Kind, 2: Kind, 3: Unordered, 9: Kind}, cases[1].Rules, "each new connection says HELLO 3")
	assert.Equal(t, [][]string{{"SADD", "s", "m1", "m2", "abab"}}, cases[2].Commands())

	for _, bad := range []string{"GET k", "# empty", "# a\nB< GET k", "# a\nB:", "# a\nGET \"k"} {
		_, err := ParseLines(bad)
		assert.Error(t, err, bad)
	}
}

func TestFilesKeepEveryByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	cases := []Case{{Name: "n", Steps: [][]string{{"A", "ECHO", "\x00\xff中"}}, Rules: map[int]Rule{0: Kind}, Replies: []string{"\x80"}}}
	require.NoError(t, Save(path, cases))
	loaded, err := Load(path)
	require.NoError(t, err)
	assert.Equal(t, cases, loaded)

	require.NoError(t, os.WriteFile(path, []byte(`{"name":"n","steps":[["A","PING"]],"replies":[]}`), 0o600))
	_, err = Load(path)
	assert.ErrorContains(t, err, "cases.jsonl:1: 1 steps and 0 replies")
}

func TestPlayReportsDifferencesAndEndsAtAMissingReply(t *testing.T) {
	cases, err := ParseLines("# a\nSET k v PX 5\nsleep 5\nGET k\nA<\nPING")
	require.NoError(t, err)
	c := cases[0]
	replies := Play(NewEngine(), c.Steps)
	assert.Equal(t, []string{"+OK\r\n", "", "$-1\r\n", NoReply}, replies)
	c.Replies = []string{"+OK\r\n", "", "$1\r\nv\r\n", "+PONG\r\n", "+PONG\r\n"}
	assert.Len(t, c.FindDifferences(replies), 2)
}
