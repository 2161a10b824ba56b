package lua

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/lua/randomlua"
)

// fingerprintAfter returns the fingerprint of a program that has had these inputs.
func fingerprintAfter(t *testing.T, source string, inputs ...float64) (string, bool) {
	t.Helper()
	task := newSuspendingVM().NewTask(Options{})
	defer task.Close()
	status := task.Start(mustCompile(t, source))
	for _, input := range inputs {
		task.Host = Number(input)
		status = task.Resume()
	}
	_, err := task.Result()
	require.NoError(t, err)
	require.Equal(t, Suspended, status)
	state, ok := task.AppendFingerprint(nil)
	return string(state), ok
}

// haveSameState reports whether a first input of 1 and one of 2 lead to one state.
func haveSameState(t *testing.T, source string) bool {
	t.Helper()
	one, ok := fingerprintAfter(t, source, 1)
	require.True(t, ok)
	two, _ := fingerprintAfter(t, source, 2)
	repeated, _ := fingerprintAfter(t, source, 1)
	require.Equal(t, one, repeated)
	return one == two
}

func TestFingerprintIncludesLiveState(t *testing.T) {
	for name, source := range map[string]string{
		"a local":                  `local a=wait() wait() return a`,
		"a local of a later turn":  `local a=wait() for i=1,2 do if i==2 then return a end wait() end`,
		"a local kept on one path": `local a=wait() if wait() then a=0 end return a`,
		"a pending operand":        `return wait()+wait()`,
		"a pending argument":       `return select(wait(),wait())`,
		"a pending list item":      `return {wait(),wait()}`,
		"a pending target":         `local t={} t[wait()]=wait()`,
		"the position":             `if wait()==1 then wait() else wait() end`,
		"the caller's position":    `local function f() wait() end if wait()==1 then f() else f() end`,
		"the pending command":      `wait(wait())`,
		"a global":                 `g=wait() wait()`,
		"a removed library":        `if wait()==1 then next=nil else pairs=nil end wait()`,
		"the globals' metatable":   `setmetatable(_G,{__index={g=wait()}}) wait()`,
		"a closed upvalue":         `local f do local a=wait() f=function() return a end end wait() return f()`,
		"an open upvalue":          `local a=wait() local function f() return a end wait() return f()`,
		"a later capture":          `local a=wait() wait() return function() return a end`,
		"a write by a closure":     `local a local function set() a=wait() end set() wait() return a`,
		"the identity of closures": `local a,b=0,0 local function over() return function() a=1 end end local f,g=over(),over() local h=wait()==1 and f or g wait() return h==f`,
		"shared upvalues":          `local function mk() local n=0 return function() n=n+1 end,function() return n end end local a,b=mk() local _,c=mk() if wait()==1 then b=c end wait() a() return b()`,
		"which function":           `local f=wait()==1 and function() end or function() end wait() f()`,
		"which library function":   `local f=wait()==1 and next or pairs wait() f()`,
		"loaded code":              `local f=loadstring('return '..wait()) wait() f()`,
		"a deep field":             `local t={{{wait()}}} wait() return t`,
		"a key":                    `local t={[{wait()}]=1} wait() return t`,
		"aliasing":                 `local a={} local b=wait()==1 and a or {} wait() return a==b`,
		"aliasing among many":      `local t={} for i=1,40 do t[i]={} end t[41]=t[38+wait()] wait() return t`,
		"the order of keys":        `local t=wait()==1 and {a=1,b=1} or {b=1,a=1} wait() return t`,
		"a hole's effect on #":     `local t=wait()==1 and {nil,2} or {[2]=2} wait() return #t`,
		"a removed key":            `local t={a=1,b=1,c=1} if wait()==1 then t={b=1,a=1,c=1} end t.a=nil wait() return next(t,'a')`,
		"a metatable":              `local t=setmetatable({},{__index={x=wait()}}) wait() return t.x`,
		"a number or its text":     `local a=wait()==1 and 1 or '1' wait() return a`,
		"the sign of zero":         `local a=(wait()-1.5)*0 wait() return 1/a`,
		"where strings part":       `local a,b='x','yz' if wait()==1 then a,b='xy','z' end wait() return a,b`,
		"a loop's limit":           `for i=1,wait() do wait() end`,
		"a loop's counter":         `for i=wait(),9 do wait() end`,
		"an iterator's control":    `for k in next,{1,2,3},wait() do wait() end`,
		"an iterator's state":      `for _ in function(s) wait() end,wait() do end`,
		"varargs":                  `local function f(...) wait() return ... end f(wait())`,
		"the number of varargs":    `local function f(...) wait() return ... end f(unpack({},1,wait()))`,
		"arg":                      `local function f(...) wait() return arg[1] end f(wait())`,
		"a frame under pcall":      `local a=wait() pcall(wait) return a`,
		"pcall or a plain call":    `local function id(f) return (f()) end local by=wait()==1 and pcall or id by(wait)`,
		"xpcall's handler":         `local a=wait() xpcall(wait,function() return a end)`,
		"a frame under __index":    `local a=wait() local b=setmetatable({},{__index=function() wait() end}).x return a`,
		"the object of a method":   `local m={__index=function() wait() return type end} setmetatable({wait()},m):go()`,
		"a frame under __add":      `local a=wait() a=a+(setmetatable({},{__add=function() wait() return 1 end})+1)`,
		"a waiting coroutine":      `local f=coroutine.wrap(function(a) coroutine.yield() return a end) f(wait()) wait() return f()`,
		"a running coroutine":      `coroutine.wrap(function() local a=wait() wait() return a end)()`,
		"a coroutine's resumer":    `local a=wait() coroutine.wrap(function() wait() end)() return a`,
		"a coroutine's status":     `local c=coroutine.create(function() end) if wait()==1 then coroutine.resume(c) end wait() return c`,
		"a dropped coroutine's":    `local f=coroutine.wrap(function(a) coroutine.yield(function() return a end) end)(wait()) wait() return f()`,
		"addresses shown":          `local a,b={},{} tostring(wait()==1 and a or b) wait() return a,b`,
		"the next address":         `for i=1,wait() do tostring({}) end wait()`,
		"a lost level":             `local function f() wait() end local function g() return f() end local h=wait()==1 and f or g h()`,
	} {
		t.Run(name, func(t *testing.T) { assert.False(t, haveSameState(t, source)) })
	}
}

func TestFingerprintExcludesDeadState(t *testing.T) {
	for name, source := range map[string]string{
		"a local":                `local left=wait() if left>0 then wait() end`,
		"an overwritten local":   `local a=wait() a=wait() return a`,
		"a temporary":            `local t={0,0,0,wait()} wait()`,
		"a parameter":            `local function f(a) wait() end f(wait())`,
		"an argument of pcall":   `pcall(function(a) wait() end,wait())`,
		"varargs":                `local function f(...) local a=... wait() end f(wait())`,
		"an unreachable upvalue": `local a=wait() local function f() return a end f() wait()`,
		"a loop's variable":      `for _,v in function() return 0,wait() end do wait() end`,
		"garbage":                `for i=1,wait()*100 do local t={i} end wait()`,
		"the order of creation":  `local a,b if wait()==1 then a={} b={} else b={} a={} end wait() return a,b`,
		"a coroutine's local":    `local f=coroutine.wrap(function(a) coroutine.yield() end) f(wait()) wait() f()`,
		"a caught error":         `pcall(error,wait()) wait()`,
	} {
		t.Run(name, func(t *testing.T) { assert.True(t, haveSameState(t, source)) })
	}
}

func TestRetryLoopsRepeatTheirState(t *testing.T) {
	for _, source := range []string{
		`while true do local reply={wait()} if reply[1]==0 then break end end`,
		`repeat local ok,reply=pcall(wait) until reply==0`,
		`local function try() if wait()~=0 then return try() end end try()`,
		`local held={} while true do held.lock=true wait() held.lock=nil end`,
	} {
		afterOneInput, _ := fingerprintAfter(t, source, 1)
		afterThreeInputs, _ := fingerprintAfter(t, source, 1, 2, 3)
		assert.Equal(t, afterOneInput, afterThreeInputs, source)
	}
}

func TestStateInGoFramesIsOpaque(t *testing.T) {
	for _, source := range []string{
		`opaquely(wait)`,
		`opaquely(coroutine.wrap(function() wait() end))`,
		`coroutine.wrap(function() opaquely(wait) end)()`,
		`tostring(setmetatable({},{__tostring=wait}))`,
		`return 'a'..setmetatable({},{__concat=wait})..'b'`,
		`local m={__lt=wait} return setmetatable({},m)<=setmetatable({},m)`,
		`xpcall(error,wait)`,
		`load(wait)`,
	} {
		_, ok := fingerprintAfter(t, source)
		assert.False(t, ok, source)
	}
	_, ok := fingerprintAfter(t, `pcall(opaquely,error) wait()`)
	assert.True(t, ok, "once the Go function is gone")
}

func TestFingerprintIncludesTheGeneratorOnceUsed(t *testing.T) {
	vm := NewVM()
	getFingerprint := func(seed uint64, draw bool, settings string) []byte {
		task := vm.NewTask(Options{RandomState: seed})
		if task.LibrarySettings = settings; draw {
			task.RandomState()
		}
		require.Equal(t, draw, task.UsedRandom())
		b, _ := task.AppendFingerprint(nil)
		return b
	}
	assert.Equal(t, getFingerprint(1, false, ""), getFingerprint(2, false, ""))
	assert.NotEqual(t, getFingerprint(1, true, ""), getFingerprint(2, true, ""))
	assert.NotEqual(t, getFingerprint(1, false, "a"), getFingerprint(1, false, "b"))
}

// inputInterval is what a random program does between two inputs.
type inputInterval struct {
	before, after string // fingerprints, or "" if opaque
	input         int
	output        string
}

// runRandomProgram runs a program on the inputs that the bits of choices pick.
func runRandomProgram(vm *VM, program *Function, choices uint64, atInput func(*Task)) (intervals []inputInterval) {
	const maxInputs = 64
	var output strings.Builder
	task := vm.NewTask(Options{})
	defer task.Close()
	task.SetGlobal("input", vm.Global("wait"))
	task.SetGlobal("emit", NewFunction("emit", func(c *Call) int {
		fmt.Fprintln(&output, formatValues(c.Args()))
		return 0
	}))
	next := inputInterval{}
	for status := task.Start(program); ; status = task.Resume() {
		if status == Finished {
			results, err := task.Result()
			fmt.Fprint(&output, formatValues(results), err)
		} else if state, ok := task.AppendFingerprint(nil); ok {
			next.after = string(state)
		}
		next.output = output.String()
		output.Reset()
		if intervals = append(intervals, next); status == Finished || len(intervals) > maxInputs {
			return intervals
		}
		atInput(task)
		next = inputInterval{before: next.after, input: int(choices >> (len(intervals) - 1) & 1)}
		task.Host = Number(next.input)
	}
}

func TestEqualFingerprintsImplyEqualBehavior(t *testing.T) {
	type cause struct {
		state string
		input int
	}
	vm, merges := newSuspendingVM(), 0
	for seed := range randomlua.Seeds(30) {
		program := mustCompile(t, randomlua.Program(seed, true))
		found := map[cause]inputInterval{}
		for flip := range 16 {
			// Runs that differ in one early input often converge.
			for i, s := range runRandomProgram(vm, program, seed*0x9e3779b97f4a7c15^1<<flip, func(*Task) {}) {
				if earlier, visited := found[cause{s.before, s.input}]; visited && s.before != "" {
					require.Equal(t, earlier, s, "seed %d", seed)
					merges += boolToInt(i > flip+1)
				}
				found[cause{s.before, s.input}] = s
			}
		}
	}
	assert.Greater(t, merges, 100)
}

// corruptDeadRegisters overwrites all that a fingerprint leaves out of the running stacks.
func corruptDeadRegisters(task *Task) {
	for c, f := range task.luaFrames() {
		if c.opaqueDepth > 0 {
			continue
		}
		live, end := getPrototype(f.Fn).getLiveDuring(f.Pc-1), c.reg.top
		for callee := c.state.currentFrame; callee != f; callee = callee.Parent {
			end = callee.Base
		}
		for u := c.state.uvcache; u != nil; u = u.next {
			if u.index >= f.LocalBase && u.index < end {
				live.add(int32(u.index-f.LocalBase), 1)
			}
		}
		for index := f.LocalBase; index < min(end, f.LocalBase+extraArgsBit); index++ {
			if !live.has(index - f.LocalBase) {
				c.reg.array[index] = &Userdata{Name: "corrupted"}
			}
		}
		for i := range len(f.extraArgs(c.reg)) * boolToInt(!live.has(extraArgsBit)) {
			f.extraArgs(c.reg)[i] = &Userdata{Name: "corrupted"}
		}
	}
}

func TestDeadRegistersAreNeverRead(t *testing.T) {
	vm := newSuspendingVM()
	for seed := range randomlua.Seeds(100) {
		program := mustCompile(t, randomlua.Program(seed, true))
		expected := runRandomProgram(vm, program, seed, func(*Task) {})
		require.Equal(t, expected, runRandomProgram(vm, program, seed, corruptDeadRegisters), "seed %d", seed)
	}
}

func TestCopiesAreEqualAndIndependent(t *testing.T) {
	vm := NewVM()
	originals, err := vm.NewTask(Options{}).Run(mustCompile(t, `
		local key={} local t=setmetatable({[key]=0},{__index=coroutine}) t.self=t
		local step=1
		return function() t[key]=t[key]+step step=step*2 end, function() return t.self[key],step,t.wrap==coroutine.wrap end`))
	require.NoError(t, err)
	copies, ok := CopyValues(originals)
	require.True(t, ok)
	expected, _ := AppendValues(nil, originals...)
	actual, _ := AppendValues(nil, copies...)
	assert.Equal(t, expected, actual)

	call := func(f Value) string {
		results, err := vm.NewTask(Options{}).Run(f)
		require.NoError(t, err)
		return formatValues(results)
	}
	call(copies[0])
	assert.Equal(t, "1 2 true", call(copies[1]))
	assert.Equal(t, "0 1 true", call(originals[1]))

	pendingCount, err := vm.NewTask(Options{}).Run(mustCompile(t, `local f=coroutine.wrap(function() coroutine.yield() end) f() return f`))
	require.NoError(t, err)
	_, ok = CopyValues(pendingCount)
	assert.False(t, ok)
}
