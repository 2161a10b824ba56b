//go:build redis

package lua_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lua/randomlua"
	"txlab/engine/transcript"
)

// assertAgreesWithRedis runs the command of each seed on the engine and on Redis.
func assertAgreesWithRedis(t *testing.T, command func(seed uint64) []string) {
	redis := transcript.NewRemote(transcript.StartRedis(t).Address)
	defer redis.Stop()
	engine := transcript.NewEngine()
	for seed := range randomlua.Seeds(500) {
		args := command(seed)
		redis.Send("A", args)
		engine.Send("A", args)
		expected, actual := redis.Read("A"), engine.Read("A")
		if expected != actual {
			assert.Equal(t, strings.Split(expected, "\r\n"), strings.Split(actual, "\r\n"), "seed %d:\n%s", seed, strings.Join(args, "\n"))
		}
		require.NotContains(t, expected, "Error compiling", "seed %d", seed)
	}
}

func TestRandomProgramsAgreeWithRedis(t *testing.T) {
	const host = `local out, turn = {}, 0
local function input() turn = turn+1 return turn%3 end
local function emit(...)
  local line = {}
  for i = 1, select('#', ...) do
    local v = select(i, ...)
    line[i] = (type(v) == 'table' or type(v) == 'function') and type(v) or tostring(v)
  end
  out[#out+1] = table.concat(line, ' ')
end
`
	assertAgreesWithRedis(t, func(seed uint64) []string {
		return []string{"EVAL", host + "emit(pcall(function(...) " + randomlua.Program(seed, false) + " end)) return out", "0"}
	})
}

func TestNumericLoopsAgreeWithRedis(t *testing.T) {
	assertAgreesWithRedis(t, func(seed uint64) []string {
		// The sign of a NaN may differ.
		const show = `local function show(...) local t={...} for i=1,select('#',...) do
			t[i]=t[i]~=t[i] and 'nan' or type(t[i])=='number' and ('%.17g'):format(t[i]) or tostring(t[i]) end return t end `
		return []string{"EVAL", show + "return show(pcall(function() " + randomlua.NumericLoop(seed) + " end))", "0"}
	})
}

func TestSyntaxErrorsAgreeWithRedis(t *testing.T) {
	fragments := strings.Split(`end|(|)|{|}|[|]|[[|]]|[=|=|==|~|,|;|:|.|..|...|'|"|\|--|--[[|1|0x|e|x|#|@|local|function|break|return|until|else|in|do|goto|`+"\n|\r| \x00|\x01|\xe2", "|")
	assertAgreesWithRedis(t, func(seed uint64) []string {
		random, source := rand.New(rand.NewPCG(seed, 1)), randomlua.Program(seed, true)
		at := random.IntN(len(source))
		end := min(at+random.IntN(3)*random.IntN(8), len(source))
		if random.IntN(10) == 0 {
			end = len(source)
		}
		mutated := source[:at] + fragments[random.IntN(len(fragments))] + source[end:]
		return []string{"EVAL", "local _, problem = loadstring(ARGV[1], '=x') return problem", "0", mutated}
	})
}

// Lua leaves # unspecified around holes, but scripts meet these simple ones.
func TestLengthWithHolesAgreesWithRedis(t *testing.T) {
	assertAgreesWithRedis(t, func(seed uint64) []string {
		random := rand.New(rand.NewPCG(seed, 2))
		source := "local t={"
		for range random.IntN(12) {
			source += []string{"1,", "1,", "nil,"}[random.IntN(3)]
		}
		source += "} local lengths={#t} "
		for range random.IntN(12) {
			source += fmt.Sprintf("t[%d]=1 lengths[#lengths+1]=#t ", 1+random.IntN(16))
		}
		return []string{"EVAL", source + "return lengths", "0"}
	})
}
