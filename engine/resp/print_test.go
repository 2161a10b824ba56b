package resp

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

// The expected text is what redis-cli 8.8 printed for each reply.
func TestFormatPrintsAsRedisCliDoes(t *testing.T) {
	a, b, single, pair := Bulk("a"), Bulk("b"), Int(1), Array(Int(1), Int(2))
	for expected, v := range map[string]Value{
		`"\a\b\t\n\r\x00\x7f\\\"\xff'"`: Bulk("\a\b\t\n\r\x00\x7f\\\"\xff'"),
		"(nil)":                         NullArray,
		"(error) ERR bad":               Error("ERR bad"),
		"a\nb":                          Text("a\r\nb"),
		"1) (true)\n2) (false)":         Array(Bool(true), Bool(false)),
		"1) (empty hash)\n2) (empty set)\n3) (double) 1.5":                                      Array(Map(), Set(), Double(1.5)),
		`1# "a" => 1) (integer) 1`:                                                              Map(a, Array(single)),
		`1# "a" => (empty array)`:                                                               Map(a, Array()),
		`1# "a" => 1# "b" => (integer) 1`:                                                       Map(a, Map(b, single)),
		"1# \"a\" => \n   1) 1) (integer) 1\n      2) (integer) 2":                              Map(a, Array(pair)),
		"1# \"a\" => \n   1# \"b\" => \n      1) (integer) 1\n      2) (integer) 2":             Map(a, Map(b, pair)),
		"1) 1# 1) (integer) 1\n      2) (integer) 2 => \n      1~ \"a\"\n      2~ \"b\"\n2) OK": Array(Map(pair, Set(a, b)), OK),
		" 1) OK\n 2) OK\n 3) OK\n 4) OK\n 5) OK\n 6) OK\n 7) OK\n 8) OK\n 9) OK\n10) 1) (integer) 1\n    2) (integer) 2": Array(
			OK, OK, OK, OK, OK, OK, OK, OK, OK, pair),
	} {
		assert.Equal(t, expected, Format(v))
	}
}

func TestFormatShowsTextAndHidesControlCharacters(t *testing.T) {
	assert.Equal(t, `"余额"`, Format(Bulk("余额")))
	assert.Equal(t, `\x1b[2Jé`, Format(Status("\x1b[2Jé")))
	assert.Equal(t, "(big number) 123", Format(Value{Kind: KindBigNumber, Str: "123"}))
}

func TestFormatUpToIsAPrefix(t *testing.T) {
	reply := Array(Text(strings.Repeat("\r\n", 40)), Map(Bulk(strings.Repeat("甲", 40)), Array(OK, Double(0.25))))
	complete := Format(reply)
	for limit := range len(complete) + 2 {
		start := FormatUpTo(reply, limit)
		assert.True(t, strings.HasPrefix(complete, start) && utf8.ValidString(start), start)
		assert.InDelta(t, min(limit, len(complete))+1, len(start), 1)
	}
}

func TestFormatBriefIsOneBoundedLine(t *testing.T) {
	reply := Array(OK, Int(2), Null, Map(Bulk("甲"), Set(Double(0.5))), Error("ERR no"), Text("a\nb"))
	assert.Equal(t, `[OK, 2, (nil), {"甲": {0.5}}, (error) ERR no, "a\nb"]`, FormatBrief(reply, 80))
	assert.Equal(t, "[OK, 2, (…", FormatBrief(reply, 10))
	assert.Equal(t, `"甲甲甲…`, FormatBrief(Bulk(strings.Repeat("甲", 1000)), 5))
	assert.Equal(t, `"abc"`, FormatBrief(Bulk("abc"), 5))
	assert.Empty(t, FormatBrief(reply, 0))
}
