package libm

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each line is a function, two arguments, and glibc's result.
//
//go:embed testdata/glibc.txt
var glibcResults string

var unary = map[string][2]func(float64) float64{
	"exp": {Exp, math.Exp}, "log": {Log, math.Log}, "log10": {Log10, math.Log10},
	"sin": {Sin, math.Sin}, "cos": {Cos, math.Cos}, "tan": {Tan, math.Tan},
	"asin": {Asin, math.Asin}, "acos": {Acos, math.Acos}, "atan": {Atan, math.Atan},
	"sinh": {Sinh, math.Sinh}, "cosh": {Cosh, math.Cosh}, "tanh": {Tanh, math.Tanh},
}

var binary = map[string][2]func(x, y float64) float64{"pow": {Pow, math.Pow}, "atan2": {Atan2, math.Atan2}}

func TestAgreesWithGlibc(t *testing.T) {
	for line := range strings.Lines(glibcResults) {
		var name string
		var x, y, expected, actual float64
		_, err := fmt.Sscan(line, &name, &x, &y, &expected)
		require.NoError(t, err)
		if pair, ok := unary[name]; ok {
			actual = pair[0](x)
		} else {
			actual = binary[name][0](x, y)
		}
		if name == "log10" || strings.HasSuffix(name, "h") { // glibc does not round these correctly
			assert.InEpsilon(t, expected, actual, 0x1p-51, line)
		} else {
			assert.Equal(t, expected, actual, line)
		}
	}
}

func TestEdgesAgreeWithGo(t *testing.T) {
	edges := []float64{0, 1e-300, 1e-9, 0.5, 1, 2, 3, 700, 1000, 1e15, 1e300, math.Inf(1), math.NaN()}
	for _, edge := range edges {
		edges = append(edges, -edge)
	}
	assertNear := func(expected, actual float64, call ...any) {
		if expected == 0 || !isFinite(expected) {
			assert.Equal(t, fmt.Sprint(expected), fmt.Sprint(actual), "%v", call)
		} else {
			assert.InEpsilon(t, expected, actual, 1e-12, "%v", call)
		}
	}
	for _, x := range edges {
		for name, pair := range unary {
			assertNear(pair[1](x), pair[0](x), name, x)
		}
		for _, y := range edges {
			assertNear(math.Pow(x, y), Pow(x, y), "pow", x, y)
			assertNear(math.Copysign(math.Atan2(x, y), x), Atan2(x, y), "atan2", x, y)
		}
	}
}

func TestExactResultsAreExact(t *testing.T) {
	for n := -300; n <= 300; n++ {
		var power float64
		_, err := fmt.Sscan(fmt.Sprint("1e", n), &power)
		require.NoError(t, err)
		assert.Equal(t, float64(n), Log10(power))
		assert.Equal(t, power, Pow(10, float64(n)), n)
		assert.Equal(t, math.Ldexp(1, 3*n), Pow(2, float64(3*n)))
	}
	assert.Equal(t, 2.0, Pow(8, 1.0/3))
}

func TestCastsOutOfRange(t *testing.T) {
	assert.Equal(t, int64(math.MinInt64), Int64(math.NaN()))
	assert.Equal(t, int64(math.MinInt64), Int64(1e19))
	assert.Equal(t, uint64(1e19), Uint64(1e19))
	assert.Equal(t, uint64(math.MaxUint64), Uint64(-1))
	assert.Equal(t, int32(2), Int32(1<<32+2))
}
