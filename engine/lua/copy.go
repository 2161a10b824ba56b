package lua

import (
	"slices"

	glua "github.com/yuin/gopher-lua"
)

// CopyValues copies values in depth, keeping what they share with each other.
// Shared values are not copied. It reports false if they reach a coroutine in
// mid-run, or a local of a function that has not returned.
func CopyValues(values []Value) ([]Value, bool) {
	c := copier{objects: map[Value]Value{}, upvalues: map[*glua.Upvalue]*glua.Upvalue{}}
	copies := c.copyValues(values)
	for len(c.pending) > 0 {
		last := len(c.pending) - 1
		object := c.pending[last]
		c.pending = c.pending[:last]
		c.copyReferences(object)
	}
	return copies, !c.failed
}

type copier struct {
	objects  map[Value]Value
	upvalues map[*glua.Upvalue]*glua.Upvalue
	pending  []Value // copies that still refer to originals
	failed   bool
}

func (c *copier) copyValues(values []Value) []Value {
	copies := slices.Clone(values)
	for i, v := range values {
		copies[i] = c.copyValue(v)
	}
	return copies
}

func (c *copier) copyValue(v Value) Value {
	if !isOwnObject(v) {
		return v
	}
	copied, done := c.objects[v]
	if done {
		return copied
	}
	switch v := v.(type) {
	case *Table:
		copied = new(*v)
	case *Coroutine:
		copied = new(*v)
	case *Function:
		if v.IsG {
			copied = &new(*asBuiltin(v)).Function
		} else {
			copied = new(*v)
		}
	}
	c.objects[v] = copied
	c.pending = append(c.pending, copied)
	return copied
}

func (c *copier) copyReferences(object Value) {
	switch v := object.(type) {
	case *Table:
		c.copyTableContents(v)
	case *Coroutine:
		c.failed = c.failed || v.stack != nil
		v.body = c.copyValue(v.body)
	case *Function:
		if v.IsG {
			asBuiltin(v).state = c.copyValues(asBuiltin(v).state)
		}
		v.Upvalues = slices.Clone(v.Upvalues)
		for i, u := range v.Upvalues {
			if c.upvalues[u] == nil {
				c.failed = c.failed || !u.IsClosed()
				c.upvalues[u] = &glua.Upvalue{}
				c.upvalues[u].SetValue(c.copyValue(u.Value()))
			}
			v.Upvalues[i] = c.upvalues[u]
		}
	}
}

func (c *copier) copyTableContents(t *Table) {
	if t.metatable != nil {
		t.metatable = c.copyValue(t.metatable).(*Table)
	}
	t.array = c.copyValues(t.array)
	entries := t.entries
	t.makeHash(cap(entries))
	for _, e := range entries {
		t.insert(c.copyValue(e.key), 0, c.copyValue(e.value))
	}
}
