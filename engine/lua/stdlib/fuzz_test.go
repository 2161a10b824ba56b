package stdlib

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/lua"
)

// assertProperty runs a script that asserts a property. Running out of budget is allowed; an error is not.
func assertProperty(f *testing.F, source string) func(*testing.T, ...lua.Value) []lua.Value {
	vm, property := NewVM(), compile(f, `
		local function same(a, b)
			if type(a) ~= 'table' or type(b) ~= 'table' then return a == b or a ~= a and b ~= b end
			for k, v in pairs(a) do if type(k) ~= 'table' and not same(v, b[k]) then return false end end
			return true
		end
	`+source)
	return func(t *testing.T, args ...lua.Value) []lua.Value {
		values, failure := run(vm, property, args...)
		require.False(t, failure != nil && failure.Kind == lua.Raised, "%v", failure)
		return values
	}
}

func FuzzFormat(f *testing.F) {
	check := assertProperty(f, `
		local format, x = ...
		local ok, text = pcall(string.format, format, x, x, x)
		assert(ok or text:find('format') or text:find('bad argument'), text)
		assert(format:find('%', 1, true) or text == format)
		assert(loadstring('return ' .. ('%q'):format(format))() == format)
		assert(x ~= x or tonumber(('%.17g'):format(x)) == x and ('%.14g'):format(x) == tostring(x))`)
	f.Add("%-+5d|%#08.3x|%5.2s", 12.5)
	f.Add("%#.0g %E %q %c%%", 1e-7)
	f.Fuzz(func(t *testing.T, format string, x float64) { check(t, lua.String(format), lua.Number(x)) })
}

func FuzzSubstitution(f *testing.F) {
	check := assertProperty(f, `
		local subject, pattern, template = ...
		pcall(string.gsub, subject, pattern, template)
		local ok, text, count = pcall(string.gsub, subject, pattern, function() end)
		if not ok or pattern:sub(1, 1) == '^' then return end
		assert(text == subject)
		for _ in subject:gmatch(pattern) do count = count - 1 end
		assert(count == 0)`)
	f.Add("a=1, b=2", "(%w+)=()", "%2%1%%")
	f.Fuzz(func(t *testing.T, subject, pattern, template string) {
		check(t, lua.String(subject), lua.String(pattern), lua.String(template))
	})
}

func FuzzJSON(f *testing.F) {
	check := assertProperty(f, `
		cjson.encode_invalid_numbers('null')
		local ok, value = pcall(cjson.decode, (...))
		if not ok then return value end
		local text = cjson.encode(value)
		assert(#cjson.encode(cjson.decode(text)) <= #text)
		return true, text`)
	f.Add(`{"a":[1,-2.5e3,true,null],"\u00e9\ud83d\ude00\n":{}}`)
	f.Add(`[0x1p4,+inf,nan]`)
	f.Fuzz(func(t *testing.T, text string) {
		switch results := check(t, lua.String(text)); {
		case len(results) == 2:
			require.True(t, json.Valid([]byte(results[1].(lua.String))))
		case len(results) == 1 && json.Valid([]byte(text)):
			require.Regexp(t, "invalid unicode|too many nested", results[0])
		}
	})
}

func FuzzMessagePack(f *testing.F) {
	check := assertProperty(f, `
		local data, x = ...
		assert(same({cmsgpack.unpack(cmsgpack.pack(data, x))}, {data, x}))
		local ok, offset, value = pcall(cmsgpack.unpack_one, data)
		if not ok then return end
		assert(offset == -1 or offset > 0 and offset < #data)
		local packed = cmsgpack.pack(value)
		if #packed < 16 then assert(same(value, cmsgpack.unpack(packed))) end`)
	f.Add("\x82\xa1a\x93\x01\xd1\xff\x00\xc3\x02\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a", -129.0)
	f.Add("\xdd\xff\xff\xff\xff", math.Inf(1))
	f.Fuzz(func(t *testing.T, data string, x float64) { check(t, lua.String(data), lua.Number(x)) })
}

func FuzzStruct(f *testing.F) {
	check := assertProperty(f, `
		local format, data, start = ...
		pcall(struct.unpack, format, data, start)
		local read = {pcall(struct.unpack, format, data)}
		local fixed, size = pcall(struct.size, format)
		if not fixed then return end
		assert(read[1] == (size <= #data))
		if read[1] then
			assert(table.remove(read) == size + 1)
			assert(#struct.pack(format, unpack(read, 2)) == size)
		end`)
	f.Add(">!4bi3 <Hc2dx", strings.Repeat("\xfe", 32), 1.0)
	f.Add("Bc0s", "\x02abc\x00", -1.0)
	f.Fuzz(func(t *testing.T, format, data string, start float64) {
		check(t, lua.String(format[:min(len(format), 1000)]), lua.String(data), lua.Number(start))
	})
}
