package redislua

import (
	"errors"
	"strconv"

	"txlab/engine/choice"
	"txlab/engine/lua"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

// SliceSteps is how many instructions a long script runs before the server can answer others.
const SliceSteps = 100_000

// PersistentState is the library state that one run leaves for the next, as in Redis.
type PersistentState struct {
	Random       uint64 // math.random's generator
	JSONSettings string // cjson's
}

// Request is what a run is given.
type Request struct {
	Host       Host
	Chooser    choice.Chooser // decides math.random and the order of pairs; may be nil
	Keys, Args []string
	State      PersistentState
	MaxSteps   int64 // instructions for a run to the end, or 0 for a run in slices with no limit
}

// Result is how a run ended.
type Result struct {
	Reply          resp.Value
	State          PersistentState
	UsedRandom     bool
	LimitExceeded  bool  // it was stopped by a limit that Redis does not have
	AllocatedBytes int64 // bytes, garbage included
	ErrorCounted   bool  // the reply is the error of an inner command, which the statistics have seen
}

// Run is one run of a script or a function.
type Run struct {
	name      string
	task      *lua.Task
	host      Host
	entry     *lua.Function
	arguments []lua.Value
	state     PersistentState
	maxSteps  int64
	started   bool
	protocol  int
	argBuffer [6]string // most commands fit
}

// Eval prepares a run of a script.
func (e *Engine) Eval(script *Script, request Request) *Run {
	run := newRun(e.getScriptVM(), script.SHA, script.main, request)
	run.task.SetGlobal("KEYS", newStringList(request.Keys))
	run.task.SetGlobal("ARGV", newStringList(request.Args))
	return run
}

// Call prepares a run of one of a library's functions, which may change the library.
func (e *Engine) Call(library *Library, function int, request Request) *Run {
	library.fingerprint = nil
	run := newRun(e.getFunctionVM(), library.Functions[function].Name, library.callbacks[function].(*lua.Function), request)
	run.arguments = []lua.Value{newStringList(request.Keys), newStringList(request.Args)}
	return run
}

func newRun(vm *lua.VM, name string, entry *lua.Function, request Request) *Run {
	run := &Run{name: name, host: request.Host, entry: entry, state: request.State, maxSteps: request.MaxSteps, protocol: 2}
	options := lua.Options{Strict: true, MaxSteps: request.MaxSteps, RandomState: request.State.Random, Host: run, Chooser: request.Chooser}
	if request.MaxSteps == 0 {
		options.SliceSteps = SliceSteps
	}
	run.task = vm.NewTask(options)
	run.task.LibrarySettings = request.State.JSONSettings
	return run
}

func newStringList(texts []string) *lua.Table {
	values := make([]lua.Value, len(texts))
	for i, text := range texts {
		values[i] = lua.String(text)
	}
	return lua.NewList(values...)
}

// Name is the script's SHA1 or the function's name.
func (r *Run) Name() string { return r.name }

// StepsUsed is how many instructions it has run.
func (r *Run) StepsUsed() int64 { return r.task.StepsUsed() }

// Clock is for os.clock.
func (r *Run) Clock() float64 { return r.host.Clock() }

// Advance runs to the end if there is a budget, and otherwise for one slice.
func (r *Run) Advance() (result Result, done bool) {
	if r.maxSteps > 0 {
		return r.buildResult(r.task.Run(r.entry, r.arguments...)), true
	}
	var status lua.Status
	if r.started {
		status = r.task.Resume()
	} else {
		r.started, status = true, r.task.Start(r.entry, r.arguments...)
	}
	if status != lua.Finished {
		return result, false
	}
	return r.buildResult(r.task.Result()), true
}

// Kill ends a run between two slices, past any pcall.
func (r *Run) Kill() Result {
	r.task.Close()
	return r.buildResult(r.task.Result())
}

func (r *Run) buildResult(values []lua.Value, err error) Result {
	result := Result{State: PersistentState{r.state.Random, r.task.LibrarySettings}, UsedRandom: r.task.UsedRandom(), AllocatedBytes: r.task.ChargedBytes()}
	if result.UsedRandom {
		result.State.Random = *r.task.RandomState()
	}
	var value lua.Value
	if failure, failed := errors.AsType[*lua.Error](err); failed {
		failure = applyErrorHandler(failure)
		value, result.LimitExceeded = failure.Value, failure.Kind == lua.OutOfSteps || failure.Kind == lua.OutOfMemory
		result.Reply = newErrorReply(r.describeError(failure) + " script: " + r.name + ", on " + formatLocation(failure) + ".")
	} else if len(values) > 0 {
		var isWithinLimit bool
		value = values[0]
		result.Reply, isWithinLimit = toReply(r.task, value, r.protocol)
		result.LimitExceeded = !isWithinLimit
	}
	result.LimitExceeded = result.LimitExceeded || r.task.HasExceededLimit()
	if t, ok := value.(*lua.Table); ok && result.Reply.IsError() {
		result.ErrorCounted = t.GetString(countedField) == lua.True
	}
	return result
}

// applyErrorHandler is an error after Redis's handler has tried to record its location in it, which fails for a library's table.
func applyErrorHandler(failure *lua.Error) *lua.Error {
	if t, ok := failure.Value.(*lua.Table); !ok || !t.IsReadOnly() {
		return failure
	}
	return &lua.Error{Value: lua.String("err_handler_def:10: Attempt to modify a readonly table"), Source: "@err_handler_def", Line: 10}
}

// formatLocation follows Redis, which looks only one call up for a line of Lua.
func formatLocation(failure *lua.Error) string {
	if failure.Indirect && failure.Kind == lua.Raised {
		return "=[C]:-1"
	}
	return failure.Source + ":" + strconv.Itoa(failure.Line)
}

func (r *Run) describeError(failure *lua.Error) string {
	switch failure.Kind {
	case lua.Killed:
		return "ERR Script killed by user with SCRIPT KILL..."
	case lua.OutOfSteps:
		return "ERR Script stopped: it ran for more than " + strconv.FormatInt(r.maxSteps, 10) + " instructions, txlab's limit for one step."
	}
	return formatRaisedError(r.task, failure)
}

// formatRaisedError is an error's text with its code, which is ERR unless a table gives another.
func formatRaisedError(task *lua.Task, failure *lua.Error) string {
	t, isTable := failure.Value.(*lua.Table)
	if !isTable {
		return libm.CString("ERR " + task.FormatValue(failure.Value))
	}
	if text, ok := lua.ToString(lookupInherited(t, "err")); ok {
		return libm.CString(text)
	}
	return "ERR unknown error"
}

// lookupInherited is a field of an error object or of its class: it follows __index tables, but calls no function.
func lookupInherited(t *lua.Table, name string) lua.Value {
	for range lua.MaxIndexChain {
		if v := t.GetString(name); !lua.IsNil(v) || t.Metatable() == nil {
			return v
		}
		var isTable bool
		if t, isTable = t.Metatable().GetString("__index").(*lua.Table); !isTable {
			break
		}
	}
	return lua.Nil
}
