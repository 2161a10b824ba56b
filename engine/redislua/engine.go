// Package redislua runs Lua as Redis does: the redis table, replies to and from Lua values, scripts and function
// libraries. It knows the server only as a Host.
package redislua

import (
	"strconv"

	"txlab/engine/lua"
	"txlab/engine/lua/stdlib"
)

// The engine evicts the scripts that it has compiled when they pass either bound.
const (
	maxCompiledScripts = 1024
	maxCompiledBytes   = 4 << 20
)

// Engine is the VMs and a cache of compiled scripts. Nothing in it shows in a result, so a server's clones share one.
// The zero value is ready, and is for one goroutine at a time.
type Engine struct {
	scriptVM, functionVM *lua.VM
	registerTable        *lua.Table
	compiled             map[string]*Script
	compiledBytes        int
}

func (e *Engine) getScriptVM() *lua.VM {
	if e.scriptVM == nil {
		e.scriptVM = stdlib.NewVM()
		e.scriptVM.SetGlobal("redis", newRedisTable(listScriptAPI(), runConstants))
	}
	return e.scriptVM
}

func (e *Engine) getFunctionVM() *lua.VM {
	if e.functionVM == nil {
		e.functionVM, e.registerTable = stdlib.NewVM(), newRegisterTable()
		e.functionVM.SetGlobal("redis", newRedisTable(listFunctionAPI(), runConstants))
		e.functionVM.Share(e.registerTable)
	}
	return e.functionVM
}

// Script is a compiled EVAL script. It never changes.
type Script struct {
	SHA   string
	Size  int // of its source
	Flags Flags
	main  *lua.Function
}

// Compile compiles a script, or finds it compiled.
func (e *Engine) Compile(source string) (*Script, error) {
	if script := e.compiled[source]; script != nil {
		return script, nil
	}
	flags, body, err := SplitScript(source)
	if err != nil {
		return nil, err
	}
	chunk, err := lua.Compile(body, "user_script", 1)
	if err != nil {
		return nil, ReplyError("Error compiling script (new function): " + err.Error())
	}
	if e.compiled == nil || len(e.compiled) == maxCompiledScripts || e.compiledBytes > maxCompiledBytes {
		e.compiled, e.compiledBytes = map[string]*Script{}, 0
	}
	script := &Script{SHA: computeSHA1(source), Size: len(source), Flags: flags, main: chunk.Function()}
	e.compiled[source], e.compiledBytes = script, e.compiledBytes+len(source)
	return script, nil
}

func formatMegabytes(bytes int) string { return strconv.Itoa(bytes>>20) + " MB" }
