package lua

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lua/syntax"
)

func runForError(t *testing.T, options Options, source string) *Error {
	t.Helper()
	vm := NewVM()
	_, err := vm.NewTask(options).Run(mustCompile(t, source))
	var failure *Error
	require.ErrorAs(t, err, &failure, source)

	results, err := vm.NewTask(options).Run(mustCompile(t, `return coroutine.wrap(function() return pcall(type,1) end)()`))
	require.NoError(t, err, "the VM is still sound")
	require.Equal(t, "true number", formatValues(results))
	return failure
}

func runForResult(t *testing.T, options Options, source string) string {
	t.Helper()
	results, err := NewVM().NewTask(options).Run(mustCompile(t, source))
	require.NoError(t, err, source)
	return formatValues(results)
}

func TestEndlessLoopsRunOutOfSteps(t *testing.T) {
	for _, source := range []string{
		`while true do end`,
		`repeat until false`,
		`for i=1,1/0 do end`,
		`for i=1,0,0 do local a=i%3 end`,
		`for _ in type,1 do end`,
		`local function f() return f() end f()`,
		`local t=setmetatable({},{__call=function(self) return self() end}) t()`,
		`while true do pcall(function() while true do end end) end`,
		`xpcall(function() while true do end end,function() return 'caught' end)`,
		`xpcall(error,function() while true do end end)`,
		`coroutine.resume(coroutine.create(function() while true do end end))`,
		`return setmetatable({},{__index=function() while true do end end}).x`,
		`load(function() return ' ' end)`,
	} {
		failure := runForError(t, Options{MaxSteps: 20_000}, "\n"+source)
		assert.Equal(t, OutOfSteps, failure.Kind, source)
		assert.Equal(t, 2, failure.Line, source)
		assert.EqualError(t, failure, "still running after 20000 instructions")
	}
}

func TestLongOperationsCostSteps(t *testing.T) {
	const setup = `local a,b,t='x','x',{}
		for i=1,18 do a,b=a..a,b..b end
		for i=1,7000 do t[i]=1 end
		local empty={unpack({},1,7000)}
		local function pass(...) return 1,... end
		`
	countSteps := func(source string) int64 {
		task := NewVM().NewTask(Options{})
		_, err := task.Run(mustCompile(t, setup+source))
		require.NoError(t, err, source)
		return task.StepsUsed()
	}
	for _, source := range []string{
		`return a==b`, `return a<b`, `return t[a]`, `t[a]=1`, `rawget(t,a)`, `rawequal(a,b)`, `tonumber(a)`, `tonumber(a,36)`,
		`return a..'y'`, `loadstring(a)`, `unpack(t)`, `next(empty)`, `collectgarbage()`,
	} {
		assert.Greater(t, countSteps(source), countSteps("")+400, source)
	}
	assert.Greater(t, countSteps(`pass(unpack(t))`), countSteps(`unpack(t)`)+800)
}

func TestUnboundedAllocationRunsOutOfMemory(t *testing.T) {
	for _, source := range []string{
		`local s='x' while true do s=s..s end`,
		`local s='x' while true do pcall(function() s=s..s end) end`,
		`local t={} for i=1,1/0 do t[i]=i end`,
		`local t={} for i=1,1/0 do t[-i]=i end`,
		`local t={} for i=1,1/0 do rawset(t,'k'..i,true) end`,
		`local t while true do t={t} end`,
		`local t={} while true do t=setmetatable({},t) end`,
		`local f while true do local g=f f=function() return g end end`,
		`for i=1,1/0 do _G['g'..i]=1 end`,
		`local function f(...) return 1+f(1,2,3,4,5,6,7,8,...) end f()`,
		`local t={} while true do t[#t+1]=loadstring('return 1') end`,
		`local t={} while true do local f=coroutine.wrap(function() coroutine.yield() end) f() t[f]=1 end`,
		`local t={} for i=1,200 do t[i]=coroutine.wrap(function() unpack({},1,7000) coroutine.yield() end) t[i]() end`,
		`local t={} for i=1,200 do
			t[i]=coroutine.wrap(function(a) unpack({},1,7000) coroutine.yield(function() return a end) end)() end`,
	} {
		failure := runForError(t, Options{MaxBytes: 2 << 20}, source)
		assert.Equal(t, OutOfMemory, failure.Kind, source)
		assert.EqualError(t, failure, "not enough memory: Lua may use 2 MB here")
	}
	assert.Equal(t, OutOfMemory, runForError(t, Options{}, `local s='x' while true do s=s..s end`).Kind)
}

func TestOrdinaryCodeFitsInLittleMemory(t *testing.T) {
	for source, expected := range map[string]string{
		`local t={} t[20240101]=1 t[2^31]=2 t[2^53]=3 return t[20240101],#t`:                              "1 0",
		`local t for i=1,30000 do t={i,'k'..i,function() return i end} end return t[3]()`:                 "30000",
		`local s='' for i=1,5000 do s=s..'xy' end return #s`:                                              "10000",
		`local q={} for i=1,50000 do q[i]=i q[i-10]=nil end return q[50000]`:                              "50000",
		`local q={} for i=1,50000 do q['k'..i]=i q['k'..(i-7)]=nil end return q.k50000`:                   "50000",
		`local s,t='x',{} for i=1,16 do s=s..s end for i=1,1000 do t[i]=s end collectgarbage() return #t`: "1000",
		`for i=1,20000 do tostring({}) end return 1`:                                                      "1",
		`for i=1,1000 do coroutine.wrap(function() coroutine.yield() end)() end return 1`:                 "1",
	} {
		assert.Equal(t, expected, runForResult(t, Options{MaxBytes: 256 << 10}, source), source)
	}
}

func TestDeepRecursionRaises(t *testing.T) {
	for source, expected := range map[string]string{
		`local function f() return 1+f() end f()`:                                                  "user_script:1: stack overflow",
		`local t=setmetatable({},{__call=function(t) return 1+t() end}) t()`:                       "user_script:1: stack overflow",
		`local function f() assert(pcall(f)) end f()`:                                              "C stack overflow",
		`local function f() coroutine.wrap(f)() end f()`:                                           "C stack overflow",
		`local function f() for _ in f do end end f()`:                                             "user_script:1: C stack overflow",
		`return setmetatable({},{__index=function(t) return t.x end}).x`:                           "user_script:1: C stack overflow",
		`local t=setmetatable({},{__lt=function(a,b) return a<b end}) return t<t`:                  "user_script:1: C stack overflow",
		`return -setmetatable({},{__unm=function(t) return -t end})`:                               "user_script:1: C stack overflow",
		`tostring(setmetatable({},{__tostring=tostring}))`:                                         "C stack overflow",
		`local t={} t.__newindex=t setmetatable(t,t).x=1`:                                          "user_script:1: loop in settable",
		`local function f() f() end local function g() error(select(2,xpcall(f,error)),0) end g()`: "error in error handling",
	} {
		failure := runForError(t, Options{}, source)
		assert.Equal(t, Raised, failure.Kind, source)
		assert.True(t, strings.HasSuffix(failure.Message, expected), "%s: %s", source, failure.Message)
	}
	assert.Equal(t, "19000", runForResult(t, Options{}, `local function f(n) return n>0 and 1+f(n-1) or 0 end return f(19000)`))
}

// The parser and the generator recurse, here on top of the deepest run.
func TestDeepestSourceCompilesInTheDeepestCall(t *testing.T) {
	const levels = syntax.MaxDepth - 4
	source := "return " + strings.Repeat("{", levels) + strings.Repeat("}", levels)
	assert.Equal(t, "table", runForResult(t, Options{}, `
		local m={}
		m.__lt=function(a,b) a.n=a.n+1 if a.n<190 then return a<b end a.made=loadstring([[`+source+`]])() end
		local t=setmetatable({n=0},m)
		local _=t<t
		return t.made`))
}

func TestLongChainsAndDeepValuesNeedNoRecursion(t *testing.T) {
	const n = 30_000
	for source, expected := range map[string]string{
		"local a=1 return a" + strings.Repeat("+a", n):                                   "30001",
		"local t={} t.t=t return t" + strings.Repeat(".t", n):                            "table",
		"local function f() return f end return f" + strings.Repeat("()", n):             "function",
		"local a return a" + strings.Repeat(" or a", n) + " or 7":                        "7",
		"local a if a then " + strings.Repeat("elseif a then ", n) + "else return 1 end": "1",
		"return #{" + strings.Repeat("1,", n) + "unpack({1,2})}":                         "30002",
	} {
		assert.Equal(t, expected, runForResult(t, Options{}, source), source[:40])
	}

	list, err := NewVM().NewTask(Options{}).Run(mustCompile(t, `local t for i=1,50000 do t={t} end return t`))
	require.NoError(t, err)
	copied, _ := CopyValues(list)
	assert.Equal(t, int64(50_000*(tableBytes+slotBytes)), SizeOf(copied...))
	_, ok := AppendValues(nil, copied...)
	assert.True(t, ok)
}

func TestOversizedFingerprintIsOpaque(t *testing.T) {
	state, ok := fingerprintAfter(t, `local s,t='x',{} for i=1,7 do s=s..s end for i=1,300000 do t[i]=s end wait() return t`)
	assert.False(t, ok)
	assert.Less(t, len(state), 2*MaxFingerprintBytes)
}

func TestLongStringsAreFingerprintedByHash(t *testing.T) {
	fingerprintWithSuffix := func(last float64) string {
		state, ok := fingerprintAfter(t, `local s,t='x',{} for i=1,22 do s=s..s end s=s..wait() for i=1,100 do t[i]=s end wait() return t`, last)
		require.True(t, ok)
		return state
	}
	assert.Less(t, len(fingerprintWithSuffix(1)), 4096)
	assert.Equal(t, fingerprintWithSuffix(1), fingerprintWithSuffix(1))
	assert.NotEqual(t, fingerprintWithSuffix(1), fingerprintWithSuffix(2))
}
