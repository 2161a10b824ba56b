package client

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/lua"
	"txlab/engine/lua/stdlib"
	"txlab/engine/message"
	"txlab/engine/redislua"
	"txlab/engine/resp"
)

const (
	// MaxInstructions bounds a script, a check, and a program between two commands.
	MaxInstructions = 10_000_000
	// MaxLuaMemory is divided evenly among a lab's clients, counting at least four.
	MaxLuaMemory = 256 << 20
	// chunkName starts the position in a Lua error's message.
	chunkName = "lab"
	// connectionLostError is part of the lab format: programs compare against it.
	connectionLostError = "connection lost"
)

// Library is what a lab's Lua can call: r, servers, replicas, scripts, sleep, now and print.
type Library struct {
	lab         *lab.Lab
	memoryLimit int64
	// vm is built at first use, since a lab of command lists needs none.
	vm *lua.VM
	// serverHandles and pipelineHandles are r and a pipeline's p, for each server.
	serverHandles, pipelineHandles []*lua.Table
	methods                        map[string]*lua.Function
}

// NewLibrary makes the library of a lab.
func NewLibrary(l *lab.Lab) *Library {
	clientCount := 0
	for _, block := range l.BlocksOfKind(lab.Client) {
		clientCount += max(1, block.Copies)
	}
	return &Library{lab: l, memoryLimit: MaxLuaMemory / int64(max(4, clientCount))}
}

func (l *Library) newTask(h *host) *lua.Task {
	if l.vm == nil {
		l.buildVM()
	}
	return l.vm.NewTask(lua.Options{MaxSteps: MaxInstructions, MaxBytes: l.memoryLimit, RandomState: h.environment.Seed, Host: h})
}

func (l *Library) buildVM() {
	l.vm, l.methods = stdlib.NewVM(), map[string]*lua.Function{}
	settings := &l.lab.Settings
	for range settings.NodeCount() {
		l.serverHandles = append(l.serverHandles, NewTableWithFallback("r", l.lookupMethod))
		l.pipelineHandles = append(l.pipelineHandles, NewTableWithFallback("p", l.lookupMethod))
		l.vm.Share(l.pipelineHandles[len(l.pipelineHandles)-1])
	}
	l.setHandleList("servers", l.serverHandles[:settings.Servers])
	if settings.Replicas > 0 {
		l.setHandleList("replicas", l.serverHandles[settings.Servers:])
	}
	scripts := NewTableWithFallback("scripts", func(c *lua.Call) int {
		return raiseMessage(c, message.New("client.unknownScript", "name", c.CheckString(2)))
	})
	for _, block := range l.lab.BlocksOfKind(lab.Script) {
		scripts.SetString(block.Name, lua.String(block.Body))
	}
	l.vm.SetGlobal("r", l.serverHandles[0])
	l.vm.SetGlobal("scripts", scripts)
	l.vm.SetGlobal("sleep", lua.NewFunction("sleep", luaSleep))
	l.vm.SetGlobal("now", lua.NewFunction("now", luaNow))
	l.vm.SetGlobal("print", lua.NewFunction("print", luaPrint))
	l.vm.SetGlobal("redis", NewTableWithFallback("redis", func(c *lua.Call) int {
		return raiseMessage(c, message.New("client.redisTableInClient", "name", c.CheckString(2)))
	}))
}

func (l *Library) setHandleList(name string, handles []*lua.Table) {
	list := lua.NewTable(len(handles), 0)
	for i, handle := range handles {
		handle.Metatable().SetString("__name", lua.String(fmt.Sprintf("%s[%d]", name, i+1)))
		list.SetInt(i+1, handle)
	}
	l.vm.SetGlobal(name, list)
}

func raiseMessage(c *lua.Call, m message.Message) int {
	c.Errorf("%s", m)
	return 0
}

// NewTableWithFallback is an empty table that calls fallback for any key that it lacks.
func NewTableWithFallback(name string, fallback lua.Func) *lua.Table {
	table, metatable := lua.NewTable(0, 0), lua.NewTable(0, 1)
	metatable.SetString("__index", lua.NewFunction(name+".__index", fallback))
	table.SetMetatable(metatable)
	return table
}

// lookupMethod finds what r:NAME(...) calls. Any name that is not the library's own is a command.
func (l *Library) lookupMethod(c *lua.Call) int {
	const maxCachedMethods, maxCachedNameLength = 1000, 100
	name := c.CheckString(2)
	method := l.methods[name]
	if method == nil {
		command := strings.ToUpper(name)
		method = lua.NewFunction("r:"+name, func(c *lua.Call) int { return l.callMethod(c, name, command) })
		if len(l.methods) < maxCachedMethods && len(name) < maxCachedNameLength {
			l.methods[name] = method
		}
	}
	return c.Return(method)
}

func (l *Library) callMethod(c *lua.Call, method, command string) int {
	h := getHost(c)
	serverIndex, pipelined := l.resolveReceiver(c, method)
	switch {
	case pipelined && (method == "pipeline" || method == "receive"):
		return raiseMessage(c, message.New("client.methodInPipeline", "method", method))
	case method == "pipeline":
		return h.runPipeline(c, serverIndex, l.pipelineHandles[serverIndex])
	case method == "receive":
		return returnInput(c, h.await(c, Op{Kind: OpReceive, Endpoint: Endpoint{Server: serverIndex}, Duration: checkDuration(c, c.OptNumber(2, 0))}), true)
	}
	args := make([]string, 0, c.ArgCount())
	if method != "call" && method != "pcall" {
		args = append(args, command)
	}
	args, err := redislua.AppendArgs(args, c.Args()[1:])
	switch {
	case err != nil:
		return returnInput(c, Input{Reply: resp.Error("ERR " + err.Error())}, pipelined || method != "pcall")
	case pipelined:
		h.enqueueCommand(c, serverIndex, args)
		return 0
	default:
		return returnInput(c, h.sendCommand(c, Op{Endpoint: Endpoint{Server: serverIndex}, Args: args, ReplyUnused: c.AreResultsUnused()}), method != "pcall")
	}
}

func (l *Library) resolveReceiver(c *lua.Call, method string) (serverIndex int, pipelined bool) {
	self, _ := c.Arg(1).(*lua.Table)
	for i, handle := range l.serverHandles {
		if self == handle || self == l.pipelineHandles[i] {
			return i, self != handle
		}
	}
	return raiseMessage(c, message.New("client.missingColon", "method", method)), false
}

// toLua converts as redis.call does, leaving out the bookkeeping that Redis adds to an error's table.
func (in *Input) toLua(c *lua.Call) lua.Value {
	if !in.IsFailure() {
		return redislua.ToLua(c, in.Reply, in.Protocol())
	}
	failure := c.NewTable(0, 1)
	failure.SetString("err", lua.String(cmp.Or(in.Reply.Str, connectionLostError)))
	return failure
}

func returnInput(c *lua.Call, in Input, raisesOnFailure bool) int {
	if raisesOnFailure && in.IsFailure() {
		c.Raise(in.toLua(c))
	}
	return c.Return(in.toLua(c))
}

func checkDuration(c *lua.Call, milliseconds float64) int64 {
	if !(milliseconds >= 0 && milliseconds <= MaxWait) {
		raiseMessage(c, message.New("client.durationOutOfRange"))
	}
	return int64(math.Ceil(milliseconds))
}

// luaSleep lasts at least a millisecond, so that a loop around sleep(0) still lets time pass.
func luaSleep(c *lua.Call) int {
	getHost(c).await(c, Op{Kind: OpSleep, Duration: max(1, checkDuration(c, c.CheckNumber(1)))})
	return 0
}

func luaNow(c *lua.Call) int {
	h := getHost(c)
	h.readClock = true
	return c.Return(lua.Number(h.now))
}

func luaPrint(c *lua.Call) int {
	words := make([]string, c.ArgCount())
	for i := range words {
		if table, ok := c.Arg(i + 1).(*lua.Table); ok && table.Metatable() == nil {
			words[i] = formatPreview(table, 3)
		} else {
			words[i], _ = lua.ToString(c.ToString(c.Arg(i + 1)))
		}
		words[i] = resp.Truncate(words[i], maxPrintedLength)
	}
	c.ChargeSteps(10 * len(words))
	if h := getHost(c); h.environment.RecordsDetail {
		h.printed = h.printed.Append(strings.Join(words, " "))
	}
	return 0
}
