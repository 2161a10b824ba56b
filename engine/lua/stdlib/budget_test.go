package stdlib

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lua"
)

func TestExpensiveCallsStopAtTheBudget(t *testing.T) {
	const prelude = `local big = ('x'):rep(1e6) local tree = {} for i = 1, 15 do tree = {tree, tree, tree, tree} end `
	vm := NewVM()
	for source, expected := range map[string]lua.ErrorKind{
		`string.rep('x', 2^31 - 1)`:                                           lua.OutOfMemory,
		`big:gsub('.', big)`:                                                  lua.OutOfMemory,
		`big:gsub('.*', ('%0'):rep(1000))`:                                    lua.OutOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end table.concat(t)`:      lua.OutOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end cjson.encode(t)`:      lua.OutOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end cmsgpack.pack(t)`:     lua.OutOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big:upper() end`:              lua.OutOfMemory,
		`local function f() return (big .. 'y'):gsub('y', f) end f()`:         lua.OutOfMemory,
		`cjson.decode('[' .. ('{},'):rep(3e5) .. '1]')`:                       lua.OutOfMemory,
		`cmsgpack.unpack('\221\0\15\66\64' .. ('\144'):rep(1e6))`:             lua.OutOfMemory,
		`cjson.encode(tree)`:                                                  lua.OutOfSteps,
		`cmsgpack.pack(tree)`:                                                 lua.OutOfSteps,
		`cjson.encode_sparse_array(nil, 0) cjson.encode({[2^31 - 1] = true})`: lua.OutOfMemory,
		`big:find('x*y')`:                                            lua.OutOfSteps,
		`big:match(('.-'):rep(20) .. 'y')`:                           lua.OutOfSteps,
		`while true do big:find('y', 1, true) end`:                   lua.OutOfSteps,
		`table.insert({}, -2^31, 1)`:                                 lua.OutOfSteps,
		`table.sort({1, 2, 3, 4}, function() while true do end end)`: lua.OutOfSteps,
	} {
		_, failure := run(vm, compile(t, prelude+"pcall(function() "+source+" end)"))
		if assert.NotNil(t, failure, source) {
			assert.Equal(t, expected, failure.Kind, source)
		}
	}
}

func TestNestingIsBoundedWhateverTheSettings(t *testing.T) {
	for source, expected := range map[string]string{
		`cjson.decode_max_depth(1e9) cjson.decode(('['):rep(1e5))`:          "too many nested data structures (2001)",
		`cjson.encode_max_depth(1e9) local t = {} t[1] = t cjson.encode(t)`: "excessive nesting (2001)",
		`cmsgpack.unpack(('\145'):rep(1e5))`:                                "stack overflow",
		`('a'):find(('a?'):rep(1e5))`:                                       "pattern too complex",
	} {
		_, failure := run(NewVM(), compile(t, source))
		require.NotNil(t, failure, source)
		assert.Contains(t, failure.Message, expected)
	}
}

func TestSettingsStayInTheirTask(t *testing.T) {
	vm := NewVM()
	third := compile(t, `if ... then cjson.encode_number_precision(...) end return cjson.encode(1/3)`)
	converted, _ := run(vm, third, lua.Number(2))
	fresh, _ := run(vm, third)
	assert.Equal(t, []lua.Value{lua.String("0.33")}, converted)
	assert.Equal(t, []lua.Value{lua.String("0.33333333333333")}, fresh)
}

func TestFingerprintsIncludeLibraryState(t *testing.T) {
	vm := NewVM()
	vm.SetGlobal("pause", lua.NewFunction("pause", func(c *lua.Call) int { c.Suspend(); return 0 }))
	for _, source := range []string{
		`for _ in ('aaa'):gmatch('a') do pause() end`,
		`while true do cjson.encode_max_depth(cjson.encode_max_depth() + 1) pause() end`,
		`local j = cjson.new() while true do j.encode_max_depth(j.encode_max_depth() + 1) pause() end`,
		`while true do math.random() pause() end`,
	} {
		function := compile(t, source)
		fingerprintAfterPauses := func(count int) string {
			task := vm.NewTask(lua.Options{})
			defer task.Close()
			require.Equal(t, lua.Suspended, task.Start(function))
			for range count - 1 {
				require.Equal(t, lua.Suspended, task.Resume())
			}
			fingerprint, ok := task.AppendFingerprint(nil)
			require.True(t, ok, source)
			return string(fingerprint)
		}
		assert.Equal(t, fingerprintAfterPauses(2), fingerprintAfterPauses(2), source)
		assert.NotEqual(t, fingerprintAfterPauses(1), fingerprintAfterPauses(2), source)
	}
}
