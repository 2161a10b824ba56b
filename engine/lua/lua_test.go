package lua

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	glua "github.com/yuin/gopher-lua"
)

func mustCompile(t testing.TB, source string) *Function {
	t.Helper()
	chunk, err := Compile(source, "user_script", 1)
	require.NoError(t, err)
	return chunk.Function()
}

// formatValues returns values as one line, with objects by their type.
func formatValues(values []Value) string {
	words := make([]string, len(values))
	for i, v := range values {
		switch text, ok := ToString(v); {
		case ok:
			words[i] = text
		case v == True || v == False:
			words[i] = v.String()
		default:
			words[i] = TypeName(v)
		}
	}
	return strings.Join(words, " ")
}

func TestMirrorsMatchGopherLua(t *testing.T) {
	getField := func(of reflect.Type, name string) reflect.Type {
		field, ok := of.FieldByName(name)
		require.True(t, ok, name)
		return field.Type.Elem()
	}
	state := reflect.TypeFor[glua.LState]()
	stack := reflect.ValueOf(glua.NewState(threadOptions)).Elem().FieldByName("stack").Elem().Type().Elem()
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[gopherState]():  state,
		reflect.TypeFor[registers]():    getField(state, "reg"),
		reflect.TypeFor[gopherGlobal](): getField(state, "G"),
		reflect.TypeFor[frame]():        getField(state, "currentFrame"),
		reflect.TypeFor[upvalue]():      getField(state, "uvcache"),
		reflect.TypeFor[frameStack]():   stack,
	} {
		for i := range mirror.NumField() {
			mirrorField, originalField := mirror.Field(i), original.Field(i)
			assert.Equal(t, originalField.Name, mirrorField.Name)
			assert.Equal(t, originalField.Offset, mirrorField.Offset, mirrorField.Name)
			assert.Equal(t, originalField.Type.Size(), mirrorField.Type.Size(), mirrorField.Name)
		}
	}
}

// newSuspendingVM has wait, which suspends its task and returns the task's Host, and
// opaquely, which calls a function as table.sort would.
func newSuspendingVM() *VM {
	vm := NewVM()
	vm.SetGlobal("wait", NewFunction("wait", func(c *Call) int {
		c.Suspend()
		input, _ := c.Task().Host.(Value)
		return c.Return(orNil(input))
	}))
	vm.SetGlobal("opaquely", NewFunction("opaquely", func(c *Call) int { return c.Return(c.Call(c.Arg(1))...) }))
	return vm
}
