package libm

import "math"

// The sign of a NaN that arithmetic produces depends on the processor, so such a NaN counts as negative, as on x86-64.
// Where the sign is defined (after parsing, negation, abs, or a domain error of log, asin or acos)
// the NaN carries this payload, which arithmetic preserves.
const signedNaNBits = 0x7ff8_0000_0000_0002

// NaN returns a NaN with the sign of sign.
func NaN(sign float64) float64 { return math.Copysign(math.Float64frombits(signedNaNBits), sign) }

// FixNaNSign returns x with a sign bit that is the same on every processor.
func FixNaNSign(x float64) float64 {
	if math.IsNaN(x) && math.Float64bits(math.Abs(x)) != signedNaNBits {
		return NaN(-1)
	}
	return x
}

// IsNegative is C's signbit.
func IsNegative(x float64) bool { return math.Signbit(FixNaNSign(x)) }

// Fmod is C's fmod, which returns a NaN argument unchanged: of two, the positive one.
func Fmod(x, y float64) float64 {
	switch {
	case math.IsNaN(x) && !(math.IsNaN(y) && IsNegative(x)):
		return x
	case math.IsNaN(y):
		return y
	}
	return math.Mod(x, y)
}
