// Package stdlib holds the libraries that Redis gives to Lua: string, table, math, os, cjson, cmsgpack, struct and bit.
// Each function charges its task for steps and bytes before it works, and none keeps state outside the task.
package stdlib

import "txlab/engine/lua"

// MaxNesting bounds the depth of JSON and MessagePack, whatever a script sets: a deep Go stack is fatal in wasm.
const MaxNesting = 2000

// NewVM makes a VM with every library.
func NewVM() *lua.VM {
	vm := lua.NewVM()
	stringLibrary := newStringLibrary()
	vm.SetGlobal("string", stringLibrary)
	vm.SetStringMethods(stringLibrary)
	vm.SetGlobal("table", newTableLibrary())
	vm.SetGlobal("math", newMathLibrary())
	vm.SetGlobal("os", lua.NewLibrary("os", map[string]lua.Func{"clock": osClock}))
	vm.SetGlobal("cjson", newJSONLibrary(vm))
	vm.SetGlobal("cmsgpack", newMessagePackLibrary())
	vm.SetGlobal("struct", newStructLibrary())
	vm.SetGlobal("bit", newBitLibrary())
	return vm
}

// Clock is what a task's host implements to give os.clock a value other than 0.
type Clock interface {
	// Clock is the time in seconds since some fixed moment.
	Clock() float64
}

func osClock(c *lua.Call) int {
	if host, ok := c.Task().Host.(Clock); ok {
		return c.Return(lua.Number(host.Clock()))
	}
	return c.Return(lua.Number(0))
}

// ensureStack fails as Lua does when a function would return too many values.
func ensureStack(c *lua.Call, values int, cause string) {
	if !c.CheckStack(values) {
		c.Errorf("stack overflow (%s)", cause)
	}
}
