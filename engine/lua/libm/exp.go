package libm

import "math"

var (
	ln2  = doubleDouble{0.6931471805599453, 2.3190468138462996e-17}
	ln10 = doubleDouble{2.302585092994046, -2.1707562233822494e-16}
)

const (
	// expRange is past the point where e^x overflows and e^-x underflows.
	expRange = 800
	// negligibleMagnitude is where sin, tan, sinh and similar functions round to their argument.
	negligibleMagnitude = 0x1p-28
)

// exp returns e^x as mantissa * 2^exponent.
func exp(x doubleDouble) (mantissa doubleDouble, exponent int) {
	powerOfTwo := math.Round(x.hi / ln2.hi)
	return sumSeries(x.sub(ln2.mul(doubleDouble{hi: powerOfTwo})), inverseFactorials[:20], 1), int(powerOfTwo)
}

// log needs a finite x > 0.
func log(x float64) doubleDouble {
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = mantissa+mantissa, exponent-1
	}
	ratio := doubleDouble{hi: mantissa - 1}.div(addExactly(mantissa, 1))
	half := ratio.mul(sumSeries(ratio.mul(ratio), inverseOddIntegers[:], 1))
	return half.add(half).add(ln2.mul(doubleDouble{hi: float64(exponent)}))
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Exp is e^x.
func Exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	mantissa, exponent := exp(doubleDouble{hi: max(-expRange, min(x, expRange))})
	return math.Ldexp(mantissa.hi, exponent)
}

// Log is the natural logarithm.
func Log(x float64) float64 {
	switch {
	case x < 0:
		return NaN(1)
	case x == 0 || !isFinite(x):
		return math.Log(x)
	}
	return log(x).hi
}

// Log10 is the decimal logarithm.
func Log10(x float64) float64 {
	if x <= 0 || !isFinite(x) {
		return Log(x)
	}
	return log(x).div(ln10).hi
}

// Pow is x^y.
func Pow(x, y float64) float64 {
	isInteger := y == math.Trunc(y)
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(x) && math.Abs(math.Mod(y, 2)) == 1: // glibc negates a negative base, even a NaN
		return NaN(1)
	case math.IsNaN(x) && y != 0:
		return x
	case math.IsNaN(y) && x != 1:
		return y
	case x == 0 || y == 0 || !isFinite(x) || !isFinite(y) || (x < 0 && !isInteger):
		return math.Pow(x, y)
	case x < 0 && math.Mod(y, 2) != 0:
		return -Pow(-x, y)
	case x < 0:
		return Pow(-x, y)
	case x == 1:
		return 1
	case y == 0.5:
		return math.Sqrt(x)
	}
	if _, exponent := math.Frexp(x); isInteger && (math.Abs(float64(exponent))+1)*math.Abs(y) < 900 {
		return computeIntegerPower(x, int(y))
	}
	logarithm := log(x)
	if estimate := logarithm.hi * y; math.Abs(estimate) > expRange {
		return Exp(estimate)
	}
	mantissa, exponent := exp(logarithm.mul(doubleDouble{hi: y}))
	return math.Ldexp(mantissa.hi, exponent)
}

func computeIntegerPower(x float64, n int) float64 {
	result, square := one, doubleDouble{hi: x}
	for bits := max(n, -n); ; square = square.mul(square) {
		if bits&1 != 0 {
			result = result.mul(square)
		}
		if bits >>= 1; bits == 0 {
			break
		}
	}
	if n < 0 {
		result = one.div(result)
	}
	return result.hi
}

// computeHyperbolic returns sinh|x| and cosh|x|, both divided by 2^exponent.
func computeHyperbolic(x float64) (sinh, cosh doubleDouble, exponent int) {
	expPositive, exponent := exp(doubleDouble{hi: min(math.Abs(x), expRange)})
	expNegative := one.div(expPositive).scale(-2 * exponent)
	return expPositive.sub(expNegative), expPositive.add(expNegative), exponent - 1
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.IsNaN(x) || math.Abs(x) < negligibleMagnitude {
		return x
	}
	sinh, _, exponent := computeHyperbolic(x)
	return math.Copysign(math.Ldexp(sinh.hi, exponent), x)
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	_, cosh, exponent := computeHyperbolic(x)
	return math.Ldexp(cosh.hi, exponent)
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	if math.IsNaN(x) || math.Abs(x) < negligibleMagnitude {
		return x
	}
	sinh, cosh, _ := computeHyperbolic(x)
	return math.Copysign(sinh.div(cosh).hi, x)
}
