package playground

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/playground/protocol"
)

func TestTheHintIsTheRemainingSyntax(t *testing.T) {
	for _, c := range []struct{ syntax, typed, expected string }{
		{"key value [NX | XX] [EX seconds | KEEPTTL]", "k", "value [NX | XX] [EX seconds | KEEPTTL]"},
		{"key value [NX | XX] [EX seconds | KEEPTTL]", "nx nx ex", "seconds [NX | XX]"},
		{"key value [NX | XX] [EX seconds | KEEPTTL]", "k v ex 1 xx", ""},
		{"key value [key value ...]", "a 1 b", "value [key value ...]"},
		{"key [NX | XX] score member", "k 1", "member"},
		{"source <LEFT | RIGHT> timeout", "k right", "timeout"},
		{"key [<MAXLEN | MINID> [= | ~] threshold] id", "k minid", "[= | ~] threshold id"},
		{"key", "a b c", ""},
	} {
		assert.Equal(t, c.expected, strings.Join(parseSyntax(c.syntax).consumeWords(strings.Fields(c.typed)), " "), c)
	}
}

func TestCompletionsComeFromTheTableAndTheKeys(t *testing.T) {
	pg := newTestPage(t, "")
	pg.sendCommands("A", "MSET stock 1 \"store front\" 2 other 3")
	for line, expected := range map[string][]string{
		"wat": {"WATCH"}, "client setn": {"SETNAME"}, "GET st": {"stock", `"store front"`}, "SET k v n": {"NX"},
		"help @trans": {"@transactions"}, "3 incrbyf": {"INCRBYFLOAT"}, `SET k "op`: nil, "nosuch ": nil, "SET k ": nil,
	} {
		var actual []string
		var a protocol.Assistance
		pg.call("assistInput", protocol.Text{Text: line}, &a)
		for _, completion := range a.Completions {
			actual = append(actual, completion.Text)
		}
		assert.Equal(t, expected, actual, line)
	}
	var a protocol.Assistance
	pg.call("assistInput", protocol.Text{Text: "incrby n"}, &a)
	assert.Equal(t, " increment", a.Hint)
}

func TestEveryCommandsSyntaxCanBeFollowed(t *testing.T) {
	for _, c := range listCommands() {
		s := parseSyntax(c.Syntax)
		assert.Equal(t, c.Syntax, strings.Join(s, " "), "its brackets must balance")
		for range 20 {
			keywords, _ := s.listNextTokens()
			s = s.consumeWord(append(keywords, "word")[0])
		}
	}
}

func TestALuaSyntaxErrorHasItsLine(t *testing.T) {
	pg := newTestPage(t, "")
	var found protocol.Problems
	pg.call("checkLua", protocol.Text{Text: "#!lua flags=no-writes\nlocal a = 1\nif a then else else end"}, &found)
	assert.Equal(t, 3, found.Problems[0].Line)
	pg.call("checkLua", protocol.Text{Text: "return 1"}, &found)
	assert.Empty(t, found.Problems)
}
