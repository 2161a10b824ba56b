package lua

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTasksAreIsolated(t *testing.T) {
	vm := NewVM()
	vm.SetStringMethods(NewTable(0, 0))
	program := mustCompile(t, `
		local before=g
		g,_G.h=1,2
		local address,shared=tostring({}),tostring(next)
		local refused=not pcall(function() coroutine.wrap=nil end) and not pcall(rawset,getmetatable(''),'x',1)
		next=nil
		return before,address,shared,refused,next`)
	first, err := vm.NewTask(Options{}).Run(program)
	require.NoError(t, err)
	second, err := vm.NewTask(Options{}).Run(program)
	require.NoError(t, err)
	assert.Regexp(t, `^nil table: 0x\w+ function: 0x\w+ true nil$`, formatValues(first))
	assert.Equal(t, formatValues(first), formatValues(second))
}

func TestSuspendsFromAnywhere(t *testing.T) {
	for _, source := range []string{
		`return wait()`,
		`return select(2,pcall(wait))`,
		`return select(2,xpcall(error,wait))`,
		`return setmetatable({},{__index=wait}).x`,
		`return coroutine.wrap(function() coroutine.yield(wait()) end)()`,
		`for v in wait do return v end`,
		`return opaquely(wait)`,
	} {
		task := newSuspendingVM().NewTask(Options{})
		require.Equal(t, Suspended, task.Start(mustCompile(t, "\n\n"+source)), source)
		assert.Equal(t, 3, task.Line())
		task.Host = String("reply")
		require.Equal(t, Finished, task.Resume())
		results, err := task.Result()
		require.NoError(t, err)
		assert.Equal(t, "reply", formatValues(results), source)
	}
	_, err := newSuspendingVM().NewTask(Options{}).Run(mustCompile(t, `wait()`))
	assert.EqualError(t, err, "user_script:1: attempt to wait in code that must run to its end")
}

func TestCloseKillsPastPcallAndFreesTheGoroutine(t *testing.T) {
	vm, before := newSuspendingVM(), runtime.NumGoroutine()
	program := mustCompile(t, "while true do pcall(coroutine.wrap(function()\npcall(wait) survived=true end)) end")
	var tasks []*Task
	for range 100 {
		tasks = append(tasks, vm.NewTask(Options{}))
		tasks[len(tasks)-1].Start(program)
	}
	for _, task := range tasks {
		task.Close()
		task.Close()
		_, err := task.Result()
		assert.Equal(t, &Error{Kind: Killed, Value: String("killed"), Message: "killed", Source: "@user_script", Line: 2, Indirect: true}, err)
		assert.Empty(t, task.Globals())
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before+cap(workerPool))
}

func TestSlicingDoesNotChangeResults(t *testing.T) {
	vm := NewVM()
	program := mustCompile(t, `local s,t=0,setmetatable({},{__call=function(_,n) return n end})
		for i=1,5000 do s=s+i%7 end
		for i=1,500 do s=s+select(2,pcall(t,i)) end return s`)
	unsliced := vm.NewTask(Options{})
	expected, err := unsliced.Run(program)
	require.NoError(t, err)

	sliced, pauses := vm.NewTask(Options{SliceSteps: 100}), int64(0)
	for status := sliced.Start(program); status == Paused; status = sliced.Resume() {
		pauses++
		_, ok := sliced.AppendFingerprint(nil)
		require.False(t, ok)
		_, err := vm.NewTask(Options{}).Run(mustCompile(t, `setmetatable({},{__call=type})()`))
		require.NoError(t, err)
	}
	actual, _ := sliced.Result()
	assert.Equal(t, formatValues(expected), formatValues(actual))
	assert.Equal(t, unsliced.StepsUsed(), sliced.StepsUsed())
	assert.InEpsilon(t, unsliced.StepsUsed()/100, pauses, 0.05)
}

func TestStepBudgetCanBeResetAtEachResume(t *testing.T) {
	task := newSuspendingVM().NewTask(Options{MaxSteps: 1000})
	status := task.Start(mustCompile(t, `for n=1,20 do for i=1,n*100 do end wait() end`))
	intervals := 0
	for ; status == Suspended; status = task.Resume() {
		intervals++
		task.SetStepBudget(1000)
	}
	_, err := task.Result()
	assert.EqualError(t, err, "still running after 1000 instructions")
	assert.Equal(t, 9, intervals)
}

func TestLocalsAndGlobalsOfASuspendedTask(t *testing.T) {
	task := newSuspendingVM().NewTask(Options{})
	defer task.Close()
	task.SetGlobal("me", String("a"))
	task.Start(mustCompile(t, `
		local outer,shadowed=1,2
		do local ended=3 end
		local f
		do local kept=4 f=function(n,...) for i=5,9 do local shadowed=6 local later=wait(kept) end end end
		tries=_G and 7
		pcall(f,8)`))
	formatVariables := func(variables []Variable) (text string) {
		for _, v := range variables {
			text += v.Name + "=" + formatValues([]Value{v.Value}) + " "
		}
		return text
	}
	assert.Equal(t, "outer=1 f=function kept=4 n=8 i=5 shadowed=6 ", formatVariables(task.Locals()))
	assert.Equal(t, "me=a tries=7 ", formatVariables(task.Globals()))
	assert.Equal(t, 5, task.Line())
}

func TestChunksCountLinesFromTheirFirst(t *testing.T) {
	_, err := Compile("x=1\nx=", "lab", 10)
	assert.Equal(t, &SyntaxError{Chunk: "lab", Line: 11, Message: "unexpected symbol near '<eof>'"}, err)

	chunk, err := Compile("b=a\nreturn (function() error(c or 'no') end)()", "lab", 10)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c", "error"}, chunk.Globals())
	_, err = NewVM().NewTask(Options{}).Run(chunk.Function())
	assert.Equal(t, &Error{Value: String("lab:11: no"), Message: "lab:11: no", Source: "@lab", Line: 11}, err)
}

func TestOnlyScriptsCanObserveGarbage(t *testing.T) {
	const source = `local kept={}
		local values,keys=setmetatable({{},kept,'s'},{__mode='v'}),setmetatable({[{}]=1,[kept]=2},{__mode='k'})
		local before=collectgarbage('count')
		collectgarbage()
		return values[1],values[2],values[3],select(2,next(keys)),collectgarbage('count')~=before`
	assert.Equal(t, "nil table s 2 true", runForResult(t, Options{Strict: true}, source))
	assert.Equal(t, "table table s 1 false", runForResult(t, Options{}, source))
}

func TestMeasureHeapTracksReachableBytes(t *testing.T) {
	task := newSuspendingVM().NewTask(Options{})
	defer task.Close()
	task.Start(mustCompile(t, `local s='x' for i=1,20 do s=s..s end opaquely(wait) s=nil for i=1,1e4 do s={i} end wait()`))
	steps := task.StepsUsed()
	assert.InEpsilon(t, 1<<20, task.MeasureHeap(), 0.1)
	assert.Equal(t, steps, task.StepsUsed())
	task.Resume()
	assert.Less(t, task.MeasureHeap(), int64(10<<10))
}
