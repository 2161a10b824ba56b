package lua

import glua "github.com/yuin/gopher-lua"

// VM holds the read-only libraries that its tasks share. A VM and its tasks are
// for one goroutine at a time.
type VM struct {
	root            *glua.LState
	operators       *glua.LTable // gopher-lua's metatable for values of every type
	globals         *Table
	stringMetatable *Table
	strictMetatable *Table // of _G in a strict task
	next, nextItem  *Function
	sharedCount     int32
	numbers         numberBlock
	threadPool      []*Call
}

// NewVM makes a VM with the base and coroutine libraries.
func NewVM() *VM {
	vm := &VM{root: newRootState(), globals: NewTable(0, 0)}
	vm.installOperators()
	vm.installBase()
	vm.SetGlobal("coroutine", newCoroutineLibrary())
	vm.strictMetatable = NewLibrary("_G", map[string]Func{"__index": RaiseMissingGlobal})
	vm.Share(vm.strictMetatable)
	return vm
}

// SetGlobal shares a value, and makes it a global of every task. Call it before
// making tasks.
func (vm *VM) SetGlobal(name string, v Value) {
	vm.Share(v)
	vm.globals.SetString(name, v)
}

// Global returns a shared global.
func (vm *VM) Global(name string) Value { return vm.globals.GetString(name) }

// GlobalNames lists the shared globals.
func (vm *VM) GlobalNames() (names []string) {
	for name := range vm.globals.All() {
		names = append(names, name.String())
	}
	return names
}

// SetStringMethods makes a table's functions the methods of every string.
func (vm *VM) SetStringMethods(methods *Table) {
	vm.stringMetatable = NewTable(0, 1)
	vm.stringMetatable.Set(onIndex.key, methods)
	vm.Share(vm.stringMetatable)
}

// Share makes a value read-only in depth, for any task to use. It is not
// charged there, and fingerprints identify it by the order of sharing. It must hold
// no Lua function with upvalues, and no Go function that changes its state.
func (vm *VM) Share(v Value) {
	switch v := v.(type) {
	case *Function:
		if v.IsG && asBuiltin(v).sharedID == 0 {
			vm.sharedCount++
			asBuiltin(v).sharedID = vm.sharedCount
		}
	case *Table:
		if v == nil || v.sharedID != 0 {
			return
		}
		vm.sharedCount++
		v.sharedID, v.readOnly = vm.sharedCount, true
		vm.Share(v.metatable)
		for key, member := range v.All() {
			vm.Share(key)
			vm.Share(member)
		}
	}
}

// getSharedID returns a shared value's number, and 0 for any other.
func getSharedID(v Value) int32 {
	switch v := v.(type) {
	case *Table:
		return v.sharedID
	case *Function:
		if v.IsG {
			return asBuiltin(v).sharedID
		}
	}
	return 0
}

// isOwnObject reports whether v has an identity and is not shared.
func isOwnObject(v Value) bool {
	switch v.(type) {
	case *Table, *Function, *Coroutine:
		return getSharedID(v) == 0
	}
	return false
}

// installOperators makes gopher-lua delegate every comparison that is not of
// numbers or strings, for Lua's metamethods and messages.
func (vm *VM) installOperators() {
	vm.operators = vm.root.NewTable()
	install := func(e event, compare func(c *Call, a, b Value) bool) {
		f := NewFunction(e.key.String(), func(c *Call) int { return c.Return(Bool(compare(c, c.Arg(1), c.Arg(2)))) })
		asBuiltin(f).hidden = true
		vm.operators.RawSet(e.key, f)
	}
	install(onEqual, (*Call).equal)
	install(onLess, (*Call).less)
	install(onLessEqual, (*Call).lessEqual)
	for _, sample := range listTypeSamples() {
		vm.root.SetMetatable(sample, vm.operators)
	}
}

// listTypeSamples returns one value of each type.
func listTypeSamples() []Value {
	return []Value{Nil, True, Number(0), String(""), &Table{}, &Function{}, &Userdata{}, &Coroutine{}}
}
