package stdlib

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/lua"
)

const (
	testSteps  = 2_000_000
	testMemory = 8 << 20
)

func compile(t testing.TB, source string) *lua.Function {
	chunk, err := lua.Compile(source, "test", 1)
	require.NoError(t, err)
	return chunk.Function()
}

// run returns the results, or the error.
func run(vm *lua.VM, function *lua.Function, args ...lua.Value) ([]lua.Value, *lua.Error) {
	values, err := vm.NewTask(lua.Options{MaxSteps: testSteps, MaxBytes: testMemory}).Run(function, args...)
	failure, _ := errors.AsType[*lua.Error](err)
	return values, failure
}
