package stdlib_test

import (
	_ "embed"
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/lua"
)

var (
	//go:embed testdata/nan.lua
	nanScript string
	// The output of `redis-cli --eval nan.lua` with Redis 8.8 on x86-64.
	//go:embed testdata/nan.txt
	nanScriptOutput string
)

func TestMathFunctionsReturnNaNWithRedisSign(t *testing.T) {
	actual, _ := runWithOptions(t, nanScript, lua.Options{})
	assert.Equal(t, nanScriptOutput, actual+"\n")
}

// The expected text is from Redis 8.8 on x86-64.
func TestNaNKeepsItsSign(t *testing.T) {
	actual, _ := runWithOptions(t, `local n, m, z = tonumber("nan"), tonumber("-nan"), 0
		return table.concat({n, m, -n, -m, z/z, -(z/z), n + 1, m + 1, math.abs(m), math.floor(n), math.exp(n), math.sqrt(-1),
			cjson.decode("nan"), string.format("%f %g", n, m), struct.pack(">d", n):byte(), (struct.pack(">f", m):byte())}, " ")`, lua.Options{})
	assert.Equal(t, "nan -nan -nan nan -nan nan nan -nan nan nan nan -nan nan nan -nan 127 255", actual)
}
