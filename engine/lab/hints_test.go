package lab

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/resp"
)

// findHintForLine returns what a console shows for a line, if its reply is an error when hasFailed says so.
func findHintForLine(line string, hasFailed bool) string {
	commands, errs := ParseCommands(line)
	if errs != nil {
		return errs[0].Message
	}
	if hint := FindCommandHint(commands[0].Args, hasFailed); hint != nil {
		return hint.Error()
	}
	return ""
}

func TestPastedCommandGetsItsCorrection(t *testing.T) {
	for line, expected := range map[string]string{
		"SET\u3000stock\u30001":                  "(U+3000), which does not separate arguments: write SET stock 1",
		"\u3000\u3000set a 1":                    "write set a 1",
		"SET stock\u00a01":                       "(U+00A0), which does not separate arguments: write SET stock 1",
		"\u200bMULTI":                            "write MULTI",
		"SET k\u3000\"a b\"\u3000NX":             `write SET k "a b" NX`,
		"SET name “Ana Li”":                      `straight ones, write SET name "Ana Li"`,
		"SET name ‘Ana Li’":                      `write SET name 'Ana Li'`,
		`SET name “Ana"`:                         `write SET name "Ana"`,
		"ＳＥＴ a 1":                                "write SET a 1",
		"INCRBY a １０":                            "write INCRBY a 10",
		`watch("inventory:17")`:                  "no parentheses or commas: write WATCH inventory:17",
		"watch（“inventory:17”）":                  "write WATCH inventory:17",
		"multi()":                                "write MULTI",
		"pipe.execute()":                         "write EXEC",
		`pipe.zadd("market:", 97, "a, b") # 上架`:  `write ZADD market: 97 "a, b"`,
		`local n = redis.call('hincry', k, 'f')`: "write HINCRBY k f",
		"$redis->incrby(a, 1);":                  "write INCRBY a 1",
		"list_item(conn, 17)":                    "a line of a program",
		"inrc a":                                 `did you mean "INCR"?`,
		"hincry user funds 1":                    `did you mean "HINCRBY"?`,
		"sad inventory item":                     `did you mean "SADD"?`,
		"script laod x":                          `did you mean "SCRIPT LOAD"?`,
		"multi # 开启事务":                           "write multi",
		"get a //读取":                             "write get a",
		`EVAL "return redis.call(‘get’，1)" 0`:    "retype them in ASCII",
		`SET a "b`:                               "never closed",
	} {
		assert.Contains(t, findHintForLine(line, true), expected, line)
	}
	for _, line := range []string{"GET stock\u00a0", "WATCH a\u3000b", "SET name “Ana”"} {
		assert.NotEmpty(t, findHintForLine(line, false), "%s succeeds on the wrong key or value", line)
	}
}

func TestDeliberateTextGetsNoHint(t *testing.T) {
	for _, line := range []string{"SET 问候 你好，世界！", `SET a "他说 “好”"`, "SET a it’s", "SET tag #1", "SET a １", "ZCOUNT z (1 (2)", "xyzzy"} {
		assert.Empty(t, findHintForLine(line, false), line)
	}
	for _, line := range []string{"LPUSH text 你好，世界", `EVAL "return x.y .. '，'" 0`} {
		assert.Empty(t, findHintForLine(line, true), line)
	}
}

func TestSpecialSpaceMayFollowAPrompt(t *testing.T) {
	commands, errs := ParseCommands("\u3000127.0.0.1:6379>\u00a0multi\nOK\nredis>\u3000exec\n(empty array)")
	require.Empty(t, errs)
	assert.Equal(t, []string{"multi", "exec"}, []string{resp.Join(commands[0].Args), resp.Join(commands[1].Args)})
}

func TestPastedMistakeInALabIsReported(t *testing.T) {
	for _, c := range []struct{ info, body, expected string }{
		{"redis client a", `watch("inventory:17")`, "line 2: this is a function call"},
		{"redis client a", "SET\u3000a 1", "line 2: the line has a full-width"},
		{"redis client a", "SET a “1”", "line 2: curly"},
		{"lua client a", `r:hincry("h", "f", 1)`, `line 2: unknown command "hincry": did you mean "HINCRBY"?`},
		{"lua script s", `redis.call("inrc", KEYS[1])`, `did you mean "INCR"?`},
		{"lua client a", `watch("inventory:17")`, "write r:watch(...)"},
		{"lua script s", `return get(KEYS[1])`, `write redis.call("get", ...)`},
		{"lua client a", "function get(k) return type(r:get(k)) end\nget('a')\nr:pipeline(function(p) end)", ""},
	} {
		l, err := Parse([]byte("```" + c.info + "\n" + c.body + "\n```\n"))
		if c.expected == "" {
			assert.NoError(t, err)
			assert.Empty(t, l.Warnings)
		} else {
			assert.Contains(t, fmt.Sprint(err, l.Warnings), c.expected)
		}
	}
}
