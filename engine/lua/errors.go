package lua

import (
	"fmt"
	"strconv"
)

// ErrorKind records why a run failed. Lua code can catch only Raised.
type ErrorKind uint8

// The kinds of Error.
const (
	Raised ErrorKind = iota
	OutOfSteps
	OutOfMemory
	Killed
)

// Error is the failure of a run.
type Error struct {
	Kind    ErrorKind
	Value   Value  // what was raised; for the other kinds, Message
	Message string // Value as text, with the position that Lua put in it
	Source  string // the chunk of the innermost Lua function: "@" and its name
	Line    int    // the line in that function, or 0 if there is none
	// Indirect records that a Go function raised it which Lua code had not called itself.
	Indirect bool
}

func (e *Error) Error() string { return e.Message }

// formatErrorValue returns a raised value, or an error reply {err=text}, as text.
func formatErrorValue(v Value) string {
	if t, ok := v.(*Table); ok && isStringOrNumber(t.GetString("err")) {
		v = t.GetString("err")
	}
	if text, ok := ToString(v); ok {
		return text
	}
	return "(error object is a " + TypeName(v) + " value)"
}

func (c *Call) newError(kind ErrorKind, v Value) *Error {
	e := &Error{Kind: kind, Value: v, Message: formatErrorValue(v)}
	if f := c.findLuaFrame(); f != nil {
		e.Source, e.Line = getPrototype(f.Fn).chunk.source, f.line()
		running := skipHiddenFrame(c.state.currentFrame)
		e.Indirect = running != f && skipHiddenFrame(running.Parent) != f
	}
	return e
}

// Raise raises a value as it is. Like the other ways to raise, it never returns.
func (c *Call) Raise(v Value) {
	c.ChargeSteps(raiseSteps)
	panic(c.newError(Raised, v))
}

func (c *Call) raiseText(position, message string) {
	c.ChargeBytes(stringBytes + len(position) + len(message))
	c.Raise(String(position + message))
}

// Errorf raises a message, after the position of the running function's caller.
func (c *Call) Errorf(format string, args ...any) {
	c.raiseText(c.Where(1), fmt.Sprintf(format, args...))
}

// ArgError rejects an argument of the running function.
func (c *Call) ArgError(i int, reason string) {
	name := c.getCalleeName()
	if name.kind == "method" {
		if i--; i == 0 {
			c.Errorf("calling '%s' on bad self (%s)", name.name, reason)
		}
	}
	c.Errorf("bad argument #%d to '%s' (%s)", i, name.name, reason)
}

// TypeError rejects an argument that is not of the expected type.
func (c *Call) TypeError(i int, expectedType string) {
	actualType := "no value"
	if i <= c.ArgCount() {
		actualType = TypeName(c.Arg(i))
	}
	c.ArgError(i, expectedType+" expected, got "+actualType)
}

// abortTask ends the task, past any pcall.
func (c *Call) abortTask(kind ErrorKind, message string) {
	c.task.stopping = true
	panic(c.newError(kind, String(message)))
}

// raiseRuntimeError raises an error of the language, with a position if Lua code caused it directly.
func (c *Call) raiseRuntimeError(message string) { c.raiseText(c.Where(0), message) }

// raiseTypeError reports an action that a value does not support. The value is an
// operand of the current instruction, unless that has no such operand.
func (c *Call) raiseTypeError(action string, v Value, operand int) {
	if name := getOperandName(skipHiddenFrame(c.state.currentFrame), operand); name.kind != "" {
		c.raiseRuntimeError(fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, name.kind, name.name, TypeName(v)))
	}
	c.raiseRuntimeError(fmt.Sprintf("attempt to %s a %s value", action, TypeName(v)))
}

// noOperand tells raiseTypeError that a value has no name.
const noOperand = -1

func (c *Call) raiseComparisonError(a, b Value) {
	if a.Type() == b.Type() {
		c.raiseRuntimeError("attempt to compare two " + TypeName(a) + " values")
	}
	c.raiseRuntimeError("attempt to compare " + TypeName(a) + " with " + TypeName(b))
}

func getOperandName(f *frame, operand int) origin {
	if f == nil || f.Fn.IsG {
		return origin{}
	}
	if names := getPrototype(f.Fn).names[f.Pc-1]; operand >= 0 && operand < len(names) {
		return names[operand]
	}
	return origin{}
}

// getCalleeName returns the name by which the running function was called.
func (c *Call) getCalleeName() origin {
	if caller := c.state.currentFrame.Parent; caller != nil && !caller.Fn.IsG {
		switch caller.instruction().op {
		case opIterate:
			return origin{"local", "(for generator)"}
		case opCall:
			if name := getOperandName(caller, 0); name.kind != "" {
				return name
			}
		}
	}
	return origin{name: "?"}
}

// skipHiddenFrame skips a frame that only implements an operator for its caller.
func skipHiddenFrame(f *frame) *frame {
	if f != nil && f.Fn.IsG && asBuiltin(f.Fn).hidden {
		return f.Parent
	}
	return f
}

// Where returns "chunk:line: " for a level of the stack, where 0 is the running
// function and 1 its caller. It returns "" unless that is a Lua function.
func (c *Call) Where(level int) string {
	f := skipHiddenFrame(c.state.currentFrame)
	for ; f != nil && level > 0; f = skipHiddenFrame(f.Parent) {
		// Any run of tail calls counts as one lost level. Their number would
		// otherwise be state, and a loop of tail calls would never repeat itself.
		level -= 1 + min(f.TailCall, 1)
	}
	if f == nil || level < 0 || f.Fn.IsG {
		return ""
	}
	return f.Fn.Proto.SourceName + ":" + strconv.Itoa(f.line()) + ": "
}

// writeLuaFrame returns the innermost frame of a Lua function, or nil.
func (c *Call) findLuaFrame() *frame {
	f := c.state.currentFrame
	for f != nil && f.Fn.IsG {
		f = f.Parent
	}
	return f
}
