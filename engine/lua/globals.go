package lua

import "txlab/engine/lua/libm"

// A task's table of globals starts with only its own, and reads fall back on
// the VM's. The shared ones are copied in only if the difference could show:
// when code takes _G as a value, or assigns to a shared name.

const globalsName = String("_G")

// SetGlobal sets a global of this task, even a strict one.
func (t *Task) SetGlobal(name string, v Value) {
	key, hash := Value(String(name)), hashString(name)
	t.prepareToSet(key, hash)
	t.globals.set(key, hash, v)
}

// Global returns a global as the task sees it, without metamethods.
func (t *Task) Global(name string) Value {
	return orNil(t.getRawGlobal(String(name), hashString(name)))
}

// Globals lists the globals that are the task's own, in order of creation.
func (t *Task) Globals() []Variable {
	var variables []Variable
	for key, v := range t.globals.All() {
		if name, ok := key.(String); ok && name != globalsName && v != t.vm.globals.Get(key) {
			variables = append(variables, Variable{string(name), v})
		}
	}
	return variables
}

// getRawGlobal returns a global, or Go's nil.
func (t *Task) getRawGlobal(key Value, hash uint32) Value {
	slot := t.globals.findFieldSlot(key, hash)
	if (slot == nil || *slot == nil) && !t.hasSharedGlobalsCopy {
		slot = t.vm.globals.findFieldSlot(key, hash)
	}
	if slot != nil && *slot != nil {
		return *slot
	}
	if t.hasSharedGlobalsCopy || key.(String) != globalsName {
		return nil
	}
	t.copySharedGlobals()
	return &t.globals
}

func (t *Task) prepareToSet(key Value, hash uint32) {
	if !t.hasSharedGlobalsCopy && (key.(String) == globalsName || t.vm.globals.lookup(key, hash) != nil) {
		t.copySharedGlobals()
	}
}

func (t *Task) copySharedGlobals() {
	t.hasSharedGlobalsCopy = true
	t.globals.Set(globalsName, &t.globals)
	for key, v := range t.vm.globals.All() {
		t.globals.Set(key, v)
	}
}

func (c *Call) getGlobal(key Value, hash uint32) Value {
	if v := c.task.getRawGlobal(key, hash); v != nil {
		return v
	}
	return c.index(&c.task.globals, key, hash)
}

func (c *Call) setGlobal(key Value, hash uint32, v Value) {
	c.task.prepareToSet(key, hash)
	c.setIndex(&c.task.globals, key, hash, v)
}

// RaiseMissingGlobal is the __index of a strict task's globals.
func RaiseMissingGlobal(c *Call) int {
	name, ok := ToString(c.Arg(2))
	switch {
	case c.ArgCount() != 2:
		c.Errorf("Wrong number of arguments to luaProtectedTableError")
	case !ok:
		c.Errorf("Second argument to luaProtectedTableError must be a string or number")
	}
	c.Errorf("Script attempted to access nonexistent global variable '%s'", libm.CString(name))
	return 0
}
