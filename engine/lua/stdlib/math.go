package stdlib

import (
	"math"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
)

// seriesSteps is the cost of a function that sums a series.
const seriesSteps = 10

const radiansPerDegree = float64(math.Pi) / 180

func newMathLibrary() *lua.Table {
	functions := map[string]lua.Func{
		"abs": mathAbs, "ceil": wrapUnary(math.Ceil, 0), "floor": wrapUnary(math.Floor, 0), "sqrt": wrapUnary(math.Sqrt, 0),
		"deg":   wrapUnary(func(x float64) float64 { return x / radiansPerDegree }, 0),
		"rad":   wrapUnary(func(x float64) float64 { return x * radiansPerDegree }, 0),
		"atan2": wrapBinary(libm.Atan2), "fmod": wrapBinary(libm.Fmod), "pow": wrapBinary(libm.Pow),
		"max":   wrapExtremum(func(x, extremum float64) bool { return x > extremum }),
		"min":   wrapExtremum(func(x, extremum float64) bool { return x < extremum }),
		"frexp": mathFrexp, "ldexp": mathLdexp, "modf": mathModf, "random": mathRandom, "randomseed": mathRandomseed,
	}
	for name, f := range map[string]func(float64) float64{
		"exp": libm.Exp, "log": libm.Log, "log10": libm.Log10, "sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan,
		"asin": libm.Asin, "acos": libm.Acos, "atan": libm.Atan, "sinh": libm.Sinh, "cosh": libm.Cosh, "tanh": libm.Tanh,
	} {
		functions[name] = wrapUnary(f, seriesSteps)
	}
	library := lua.NewLibrary("math", functions)
	library.SetString("mod", library.GetString("fmod"))
	library.SetString("huge", lua.Number(math.Inf(1)))
	library.SetString("pi", lua.Number(math.Pi))
	return library
}

func wrapUnary(f func(float64) float64, steps int) lua.Func {
	return func(c *lua.Call) int {
		c.ChargeSteps(steps)
		x := c.CheckNumber(1)
		if math.IsNaN(x) { // C keeps its sign, and Go's functions may not
			return c.Return(lua.Number(x))
		}
		return c.Return(lua.Number(f(x)))
	}
}

func mathAbs(c *lua.Call) int {
	return c.Return(lua.Number(math.Abs(libm.FixNaNSign(c.CheckNumber(1)))))
}

func wrapBinary(f func(x, y float64) float64) lua.Func {
	return func(c *lua.Call) int {
		c.ChargeSteps(seriesSteps)
		y := c.CheckNumber(2) // Redis's compiler evaluates the last argument first, which shows in errors
		return c.Return(lua.Number(f(c.CheckNumber(1), y)))
	}
}

func wrapExtremum(isBetter func(x, extremum float64) bool) lua.Func {
	return func(c *lua.Call) int {
		c.ChargeSteps(c.ArgCount() / 4)
		extremum := c.CheckNumber(1)
		for i := 2; i <= c.ArgCount(); i++ {
			if x := c.CheckNumber(i); isBetter(x, extremum) {
				extremum = x
			}
		}
		return c.Return(lua.Number(extremum))
	}
}

func mathFrexp(c *lua.Call) int {
	fraction, exponent := math.Frexp(c.CheckNumber(1))
	return c.Return(lua.Number(fraction), lua.Number(exponent))
}

func mathLdexp(c *lua.Call) int {
	exponent := c.CheckInt(2)
	return c.Return(lua.Number(math.Ldexp(c.CheckNumber(1), exponent)))
}

func mathModf(c *lua.Call) int {
	x := c.CheckNumber(1)
	integerPart, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return c.Return(lua.Number(integerPart), lua.Number(fraction))
}

// Redis draws from POSIX's rand48, so that a seed gives the same numbers everywhere.
const (
	// FirstRandomState is the generator's state when Redis starts.
	FirstRandomState  = 0x1234ABCD<<16 | rand48SeedLowBits
	rand48Multiplier  = 0x5DEECE66D
	rand48Increment   = 0xB
	rand48SeedLowBits = 0x330E
)

// chooseRandom asks the task's chooser for the result of math.random. Invalid arguments are left to the caller.
func chooseRandom(c *lua.Call) (result float64, chosen bool) {
	chooser := c.Task().RandomChooser()
	if chooser == nil || c.ArgCount() > 2 {
		return 0, false
	}
	if c.ArgCount() == 0 {
		return chooser.ChooseFraction()
	}
	bounds := [2]int64{1}
	for i, arg := range c.Args() {
		n, isNumber := lua.ToNumber(arg)
		if !isNumber {
			return 0, false
		}
		bounds[2-c.ArgCount()+i] = int64(libm.Int32(n))
	}
	switch low, count := bounds[0], bounds[1]-bounds[0]+1; {
	case count < 1:
		return 0, false
	case count > math.MaxInt32: // the count overflows a C int
		result, chosen = chooser.ChooseFraction()
		return math.Floor(result*float64(int32(count))) + float64(low), chosen
	default:
		index, chosen := chooser.ChooseIndex(count)
		return float64(low + index), chosen
	}
}

func mathRandom(c *lua.Call) int {
	if result, chosen := chooseRandom(c); chosen {
		return c.Return(lua.Number(result))
	}
	state := c.Task().RandomState()
	*state = (*state*rand48Multiplier + rand48Increment) & (1<<48 - 1)
	fraction := float64((*state>>17)%math.MaxInt32) / math.MaxInt32
	if c.ArgCount() == 0 {
		return c.Return(lua.Number(fraction))
	}
	if c.ArgCount() > 2 {
		c.Errorf("wrong number of arguments")
	}
	low := 1
	if c.ArgCount() == 2 {
		low = c.CheckInt(1)
	}
	high := c.CheckInt(c.ArgCount())
	if low > high {
		c.ArgError(c.ArgCount(), "interval is empty")
	}
	return c.Return(lua.Number(math.Floor(fraction*float64(int32(high-low+1))) + float64(low)))
}

func mathRandomseed(c *lua.Call) int {
	c.Task().Seed(uint64(uint32(c.CheckInt(1)))<<16 | rand48SeedLowBits)
	return 0
}
