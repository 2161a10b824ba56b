package libm

import "math"

// halfPiParts sum to π/2 within 2^-160.
var halfPiParts = [...]float64{1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33}

var halfPi = doubleDouble{halfPiParts[0], halfPiParts[1]}

// maxReducible is the largest angle that halfPiParts can bring into one quadrant.
const maxReducible = 0x1p50

func sinCos(x float64) (sin, cos doubleDouble) {
	if math.IsNaN(x) || math.Abs(x) > maxReducible {
		sin.hi, cos.hi = math.Sincos(x)
		return sin, cos
	}
	quadrant := math.Round(x / halfPi.hi)
	angle := doubleDouble{hi: x}
	for _, part := range halfPiParts {
		angle = angle.sub(multiplyExactly(quadrant, part))
	}
	square := angle.mul(angle).neg()
	sin, cos = angle.mul(sumSeries(square, inverseFactorials[1:], 2)), sumSeries(square, inverseFactorials[:], 2)
	for range int64(quadrant) & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// Sin is the sine.
func Sin(x float64) float64 {
	if math.Abs(x) < negligibleMagnitude {
		return x
	}
	sin, _ := sinCos(x)
	return sin.hi
}

// Cos is the cosine.
func Cos(x float64) float64 {
	_, cos := sinCos(x)
	return cos.hi
}

// Tan is the tangent.
func Tan(x float64) float64 {
	if math.Abs(x) < negligibleMagnitude {
		return x
	}
	sin, cos := sinCos(x)
	return sin.div(cos).hi
}

// computeAngle is the angle of the point (x, y), for y >= 0 and a distance from the origin near 1.
func computeAngle(y, x doubleDouble) doubleDouble {
	if x.hi < 0 {
		return halfPi.add(halfPi).sub(computeAngle(y, x.neg()))
	}
	const bisectionCount = 4
	for range bisectionCount {
		x = x.add(x.mul(x).add(y.mul(y)).sqrt())
	}
	slope := y.div(x)
	return slope.mul(sumSeries(slope.mul(slope).neg(), inverseOddIntegers[:], 1)).scale(bisectionCount)
}

// Atan2 is the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	case x == 0 || y == 0 || !isFinite(x) || !isFinite(y):
		return math.Atan2(y, x)
	}
	if slope := y / x; x > 0 && math.Abs(slope) < negligibleMagnitude*negligibleMagnitude {
		return slope
	}
	_, exponent := math.Frexp(max(math.Abs(x), math.Abs(y)))
	return math.Copysign(computeAngle(doubleDouble{hi: math.Abs(y)}.scale(-exponent), doubleDouble{hi: x}.scale(-exponent)).hi, y)
}

// Atan is the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// computeComplement is sqrt(1-x²).
func computeComplement(x float64) doubleDouble { return addExactly(1, x).mul(addExactly(1, -x)).sqrt() }

// Asin is the inverse sine.
func Asin(x float64) float64 {
	if math.Abs(x) > 1 {
		return NaN(1)
	}
	if math.Abs(x) < negligibleMagnitude {
		return x
	}
	return math.Copysign(computeAngle(doubleDouble{hi: math.Abs(x)}, computeComplement(x)).hi, x)
}

// Acos is the inverse cosine.
func Acos(x float64) float64 {
	if math.Abs(x) > 1 {
		return NaN(1)
	}
	return computeAngle(computeComplement(x), doubleDouble{hi: x}).hi
}
