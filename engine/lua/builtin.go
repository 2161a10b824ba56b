package lua

import (
	"maps"
	"slices"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// Func is a Go function that Lua can call. It pushes its results and returns
// their number.
type Func func(c *Call) int

// builtin is a Function written in Go.
type builtin struct {
	Function // first, so that asBuiltin can cast

	run      Func
	name     string
	state    []Value
	sharedID int32 // its ID in a VM, or 0
	hidden   bool  // it implements an operator, and is no level of the stack
	yields   bool  // it exits gopher-lua's loop, so only gopher-lua can call it
}

func asBuiltin(f *Function) *builtin { return (*builtin)(unsafe.Pointer(f)) }

// NewFunction makes a Lua function of f. Fingerprints identify it by its name and
// state alone, so whatever else f captures must follow from its name.
func NewFunction(name string, f Func, state ...Value) *Function {
	b := &builtin{run: f, name: name, state: state}
	b.IsG = true
	b.GFunction = runBuiltin
	return &b.Function
}

func runBuiltin(l *glua.LState) int {
	return asBuiltin(asGopherState(l).currentFrame.Fn).run(getCall(l))
}

// NewLibrary makes a table of functions, in order of name.
func NewLibrary(prefix string, functions map[string]Func) *Table {
	library := NewTable(0, len(functions))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		library.SetString(name, NewFunction(prefix+"."+name, functions[name]))
	}
	return library
}

// Task returns the task that is running.
func (c *Call) Task() *Task { return c.task }

// State returns the running function's state, which it may change in place.
func (c *Call) State() []Value { return asBuiltin(c.state.currentFrame.Fn).state }
