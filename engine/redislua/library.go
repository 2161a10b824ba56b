package redislua

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"txlab/engine/lua"
	"txlab/engine/lua/stdlib"
)

// MaxLoadSteps is how many instructions a library may run while it loads: about Redis's half second, in a browser.
const MaxLoadSteps = 5_000_000

// LimitError is the error of a library that reached a limit of txlab's while it loaded. Redis might have loaded it.
type LimitError struct{ ReplyError }

// Function describes one function of a library.
type Function struct {
	Name           string
	Description    string
	HasDescription bool
	Flags          Flags
}

// Library is a loaded function library. Calls can change its local variables, so each snapshot needs its own Copy.
type Library struct {
	Name, Code string
	Functions  []Function
	// MayHoldCoroutine is whether Copy can ever fail.
	MayHoldCoroutine bool

	sha         string
	callbacks   []lua.Value // in the order of Functions
	fingerprint []byte      // of the callbacks, kept until the next call
}

// registry is the host of a library that is loading.
type registry struct {
	library *Library
	names   map[string]bool
}

// Load runs a library's code, which sees no global but a redis table that can register functions.
func (e *Engine) Load(code string) (*Library, error) {
	name, body, err := SplitLibrary(code)
	if err != nil {
		return nil, err
	}
	chunk, err := lua.Compile(body, "user_function", 1)
	if err != nil {
		return nil, ReplyError("Error compiling function: " + err.Error())
	}
	library := &Library{Name: name, Code: code, sha: computeSHA1(code)}
	library.MayHoldCoroutine = slices.ContainsFunc(chunk.Globals(), func(global string) bool {
		return global == "coroutine" || global == "_G" || strings.HasPrefix(global, "load")
	})
	task := e.getFunctionVM().NewTask(lua.Options{Strict: true, HideSharedGlobals: true, MaxSteps: MaxLoadSteps, Host: registry{library, map[string]bool{}}})
	task.SetGlobal("redis", e.registerTable)
	_, err = task.Run(chunk.Function())
	failure, failed := errors.AsType[*lua.Error](err)
	switch {
	case failed && failure.Kind == lua.OutOfSteps:
		return nil, LimitError{"Error registering functions: ERR FUNCTION LOAD timeout"}
	case failed && failure.Kind == lua.OutOfMemory:
		return nil, LimitError{ReplyError("Error registering functions: " + formatRaisedError(task, failure))}
	case failed:
		return nil, ReplyError("Error registering functions: " + formatRaisedError(task, failure))
	case len(library.Functions) == 0:
		return nil, ReplyError("No functions registered")
	}
	return library, nil
}

// Copy makes a library with the same state, whose calls leave this one as it is.
func (l *Library) Copy() (copied *Library, ok bool) {
	clone := *l
	clone.callbacks, ok = lua.CopyValues(l.callbacks)
	return &clone, ok
}

// MeasureHeap measures the bytes that its variables keep alive.
func (l *Library) MeasureHeap() int64 { return lua.SizeOf(l.callbacks...) }

// opaqueStateCounter numbers the states that are too large for a fingerprint, so that each equals only itself.
var opaqueStateCounter atomic.Uint64

// AppendFingerprint adds the code and the state of its variables.
func (l *Library) AppendFingerprint(b []byte) []byte {
	if l.fingerprint == nil {
		var isComplete bool
		if l.fingerprint, isComplete = lua.AppendValues([]byte(l.sha), l.callbacks...); !isComplete {
			l.fingerprint = binary.BigEndian.AppendUint64([]byte("?"), opaqueStateCounter.Add(1))
		}
		if l.MayHoldCoroutine {
			_, isCopyable := l.Copy()
			l.fingerprint = strconv.AppendBool(l.fingerprint, isCopyable)
		}
	}
	return append(b, l.fingerprint...)
}

func newRegisterTable() *lua.Table {
	t := newRedisTable(map[string]lua.Func{"register_function": registerFunction, "log": checkLogArguments}, loadConstants)
	t.SetMetatable(lua.NewLibrary("redis.missing", map[string]lua.Func{"__index": lua.RaiseMissingGlobal}))
	return t
}

func registerFunction(c *lua.Call) int {
	loading, ok := c.Task().Host.(registry)
	if !ok {
		raiseError(c, "redis.register_function can only be called on FUNCTION LOAD command")
	}
	var function Function
	var callback lua.Value
	switch c.ArgCount() {
	case 1:
		function, callback = parseNamedArguments(c)
	case 2:
		function.Name = requireString(c, c.Arg(1), "first argument to redis.register_function must be a string")
		callback = requireType[*lua.Function](c, c.Arg(2), "second argument to redis.register_function must be a function")
	default:
		raiseError(c, "wrong number of arguments to redis.register_function")
	}
	c.ChargeSteps(callSteps * callSteps)
	if !isName(function.Name) {
		raiseError(c, errInvalidName)
	}
	if loading.names[function.Name] {
		raiseError(c, "Function already exists in the library")
	}
	library := loading.library
	loading.names[function.Name] = true
	library.Functions, library.callbacks = append(library.Functions, function), append(library.callbacks, callback)
	return 0
}

func requireString(c *lua.Call, value lua.Value, errorText ReplyError) string {
	text, ok := lua.ToString(value)
	if !ok {
		raiseError(c, errorText)
	}
	c.ChargeSteps(len(text))
	return text
}

func requireType[T lua.Value](c *lua.Call, value lua.Value, errorText ReplyError) T {
	typed, ok := value.(T)
	if !ok {
		raiseError(c, errorText)
	}
	return typed
}

func parseNamedArguments(c *lua.Call) (function Function, callback lua.Value) {
	const messageSuffix = " given to redis.register_function"
	fields := requireType[*lua.Table](c, c.Arg(1),
		"calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	hasName := false
	for key, value := range stdlib.Pairs(c, fields) {
		switch strings.ToLower(requireString(c, key, "named argument key"+messageSuffix+" is not a string")) {
		case "function_name":
			function.Name, hasName = requireString(c, value, "function_name argument"+messageSuffix+" must be a string"), true
		case "description":
			function.Description, function.HasDescription = requireString(c, value, "description argument"+messageSuffix+" must be a string"), true
		case "callback":
			callback = requireType[*lua.Function](c, value, "callback argument"+messageSuffix+" must be a function")
		case "flags":
			function.Flags = readFlags(c, value)
		default:
			raiseError(c, "unknown argument"+messageSuffix)
		}
	}
	if !hasName {
		raiseError(c, "redis.register_function must get a function name argument")
	}
	if callback == nil {
		raiseError(c, "redis.register_function must get a callback argument")
	}
	return function, callback
}

func readFlags(c *lua.Call, value lua.Value) (flags Flags) {
	const unknown = "unknown flag given"
	list := requireType[*lua.Table](c, value, "flags argument to redis.register_function must be a table representing function flags")
	for i := 1; !lua.IsNil(list.GetInt(i)); i++ {
		flag := lookupFlag(strings.ToLower(requireString(c, list.GetInt(i), unknown)))
		if flag == 0 {
			raiseError(c, unknown)
		}
		flags |= flag
	}
	return flags
}
