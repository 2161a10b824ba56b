package lua

import (
	"iter"
	"slices"
)

// maxInspectedFrames bounds the work of Locals in a deep recursion.
const maxInspectedFrames = 16

// luaFrames iterates over the task's Lua frames, innermost first, through
// coroutines to those that resumed them.
func (t *Task) luaFrames() iter.Seq2[*Call, *frame] {
	return func(yield func(*Call, *frame) bool) {
		for c := t.current; c != nil; c = c.resumer {
			for f := c.state.currentFrame; f != nil; f = f.Parent {
				if !f.Fn.IsG && !yield(c, f) {
					return
				}
			}
		}
	}
}

// Line returns the line that the task is running, or 0 if it is not in a run.
func (t *Task) Line() int {
	for _, f := range t.luaFrames() {
		return f.line()
	}
	return 0
}

// Locals lists the locals and upvalues of the calls in progress, outermost
// first. Of several with one name it returns the innermost.
func (t *Task) Locals() []Variable {
	var scratch [16]Variable
	variables := scratch[:0]
	add := func(name string, v Value) {
		if !slices.ContainsFunc(variables, func(other Variable) bool { return other.Name == name }) {
			variables = append(variables, Variable{name, orNil(v)})
		}
	}
	frames := 0
	for c, f := range t.luaFrames() {
		p := getPrototype(f.Fn)
		for _, local := range slices.Backward(p.locals) {
			if local.start < f.Pc && f.Pc <= local.end {
				add(local.name, c.reg.array[f.LocalBase+local.register])
			}
		}
		for i, u := range slices.Backward(f.Fn.Upvalues) {
			if u.IsClosed() {
				add(p.DbgUpvalues[i], u.Value())
			}
		}
		if frames++; frames == maxInspectedFrames {
			break
		}
	}
	outermostFirst := make([]Variable, len(variables))
	for i, v := range variables {
		outermostFirst[len(variables)-1-i] = v
	}
	return outermostFirst
}
