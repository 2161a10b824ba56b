package redislua

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
	"txlab/engine/lua/stdlib"
	"txlab/engine/resp"
)

// The cost of a command in instructions: a fixed part, and one for the size of its arguments.
const (
	callSteps          = 10
	copiedBytesPerStep = 256
)

const (
	logWarning   = 3
	replicateAll = 3
)

// The fields of the redis table: those that a library sees while it loads, and those that running code also has.
var (
	loadConstants = []lua.Variable{
		{Name: "REDIS_VERSION", Value: lua.String("8.8.0")}, {Name: "REDIS_VERSION_NUM", Value: lua.Number(0x080800)},
		{Name: "LOG_DEBUG", Value: lua.Number(0)}, {Name: "LOG_VERBOSE", Value: lua.Number(1)},
		{Name: "LOG_NOTICE", Value: lua.Number(2)}, {Name: "LOG_WARNING", Value: lua.Number(logWarning)},
	}
	runConstants = append([]lua.Variable{
		{Name: "REPL_NONE", Value: lua.Number(0)}, {Name: "REPL_AOF", Value: lua.Number(1)}, {Name: "REPL_SLAVE", Value: lua.Number(2)},
		{Name: "REPL_REPLICA", Value: lua.Number(2)}, {Name: "REPL_ALL", Value: lua.Number(replicateAll)},
	}, loadConstants...)
)

func newRedisTable(functions map[string]lua.Func, constants []lua.Variable) *lua.Table {
	t := lua.NewLibrary("redis", functions)
	for _, constant := range constants {
		t.SetString(constant.Name, constant.Value)
	}
	return t
}

func listFunctionAPI() map[string]lua.Func {
	return map[string]lua.Func{
		"call":          func(c *lua.Call) int { return callCommand(c, true) },
		"pcall":         func(c *lua.Call) int { return callCommand(c, false) },
		"acl_check_cmd": checkCommand, "error_reply": wrapReplyConstructor(makeError), "status_reply": wrapReplyConstructor(makeStatus),
		"log": checkLogArguments, "set_repl": setReplication, "setresp": setProtocol, "sha1hex": sha1Hex,
	}
}

// listScriptAPI adds those for old replication and for the debugger, which Redis keeps from functions.
func listScriptAPI() map[string]lua.Func {
	calls := listFunctionAPI()
	calls["replicate_commands"] = func(c *lua.Call) int { return c.Return(lua.True) }
	calls["breakpoint"] = func(c *lua.Call) int { return c.Return(lua.False) }
	calls["debug"] = func(*lua.Call) int { return 0 }
	return calls
}

func newErrorTable(c *lua.Call, text string) *lua.Table {
	return newTaggedTable(&stdlib.Builder{Call: c}, "err", lua.String(text))
}

// raiseError raises an error as the redis table's functions do: a table, with no position in its text.
func raiseError(c *lua.Call, cause ReplyError) { c.Raise(newErrorTable(c, "ERR "+string(cause))) }

func getRun(c *lua.Call) *Run { return c.Task().Host.(*Run) }

func callCommand(c *lua.Call, raise bool) int {
	run := getRun(c)
	var result lua.Value
	args, err := AppendArgs(run.argBuffer[:0], c.Args())
	failed := err != nil
	if failed {
		result = newErrorTable(c, "ERR "+err.Error())
	} else {
		size := 0
		for _, arg := range args {
			size += len(arg)
		}
		c.ChargeSteps(callSteps + len(args) + size/copiedBytesPerStep + run.host.EstimateCost(args))
		reply := run.host.Call(args, run.protocol)
		result, failed = ToLua(c, reply, run.protocol), reply.IsError()
	}
	if failed && raise {
		c.Raise(result)
	}
	return c.Return(result)
}

func checkCommand(c *lua.Call) int {
	args, err := AppendArgs(nil, c.Args())
	if err != nil {
		raiseError(c, ReplyError(err.Error()))
	}
	switch known, hasValidArity := getRun(c).host.LookupCommand(args); {
	case !known:
		raiseError(c, "Invalid command passed to redis.acl_check_cmd()")
	case !hasValidArity:
		raiseError(c, "Wrong number of args for redis.acl_check_cmd()")
	}
	return c.Return(lua.True) // the only user may do everything
}

// wrapReplyConstructor makes error_reply or status_reply, which return an error table for invalid arguments.
func wrapReplyConstructor(reply func(c *lua.Call, text string) *lua.Table) lua.Func {
	return func(c *lua.Call) int {
		text, ok := c.Arg(1).(lua.String)
		if !ok || c.ArgCount() != 1 {
			return c.Return(newErrorTable(c, "ERR wrong number or type of arguments"))
		}
		return c.Return(reply(c, string(text)))
	}
}

func makeError(c *lua.Call, text string) *lua.Table {
	c.ChargeBytes(len(text))
	c.ChargeSteps(len(text) / stdlib.BytesPerStep)
	code, message, hasCode := strings.Cut(strings.TrimPrefix(libm.CString(text), "-"), " ")
	if !hasCode {
		code, message = "ERR", code
	}
	return newErrorTable(c, code+" "+strings.Trim(message, "\r\n"))
}

func makeStatus(c *lua.Call, text string) *lua.Table {
	return newTaggedTable(&stdlib.Builder{Call: c}, "ok", lua.String(text))
}

// readLastInteger is the last argument as a C int, or 0 if it is no number.
func readLastInteger(c *lua.Call) int {
	number, _ := c.ToNumber(c.Arg(c.ArgCount()))
	return int(libm.Int32(number))
}

// checkLogArguments checks its arguments and no more: the server keeps no log.
func checkLogArguments(c *lua.Call) int {
	if c.ArgCount() < 2 {
		raiseError(c, "redis.log() requires two arguments or more.")
	}
	level, ok := c.ToNumber(c.Arg(1))
	if !ok {
		raiseError(c, "First argument must be a number (log level).")
	}
	if level := libm.Int64(level); level < 0 || level > logWarning {
		raiseError(c, "Invalid log level.")
	}
	return 0
}

func setReplication(c *lua.Call) int {
	if c.ArgCount() != 1 {
		raiseError(c, "redis.set_repl() requires one argument.")
	}
	if readLastInteger(c)&^replicateAll != 0 {
		raiseError(c, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	flags := readLastInteger(c)
	getRun(c).host.SetPropagation(flags&1 != 0, flags&2 != 0)
	return 0
}

func setProtocol(c *lua.Call) int {
	if c.ArgCount() != 1 {
		raiseError(c, "redis.setresp() requires one argument.")
	}
	protocol := readLastInteger(c)
	if protocol != 2 && protocol != 3 {
		raiseError(c, "RESP version must be 2 or 3.")
	}
	getRun(c).protocol = protocol
	return 0
}

func sha1Hex(c *lua.Call) int {
	if c.ArgCount() != 1 {
		raiseError(c, "wrong number of arguments")
	}
	text, _ := lua.ToString(c.Arg(1))
	c.ChargeSteps(callSteps + len(text)/stdlib.BytesPerStep)
	c.ChargeBytes(2 * sha1.Size)
	return c.Return(lua.String(computeSHA1(text)))
}

func computeSHA1(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Host is the server, as one run of a script sees it.
type Host interface {
	// Call runs a command, or refuses it. The slice is reused afterwards.
	Call(args []string, protocol int) resp.Value
	// EstimateCost is the cost in instructions of the data that a command would go through.
	EstimateCost(args []string) int
	// LookupCommand reports whether the command exists, and whether the number of arguments suits it.
	LookupCommand(args []string) (known, isWithinLimit bool)
	// SetPropagation is told where redis.set_repl sends the writes that follow.
	SetPropagation(toLog, toReplicas bool)
	stdlib.Clock
}
