package resp

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

// FormatDouble prints a number as Redis prints scores.
func FormatDouble(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case f == 0 && !math.Signbit(f), f != 0 && f == math.Trunc(f) && math.Abs(f) <= 1<<62:
		return strconv.FormatInt(int64(f), 10)
	case math.Signbit(f):
		return "-" + FormatDouble(-f)
	}
	var buffer [24]byte
	digits, scale := grisu2(buffer[:0], f)
	point := len(digits) + scale
	switch {
	case scale >= 0 && scale < 8:
		return string(digits) + strings.Repeat("0", scale)
	case scale >= 0 || scale <= -7 && (point < -2 || point > 4):
		sign := "e+"
		if point < 1 {
			sign = "e"
		}
		return strings.TrimSuffix(string(digits[:1])+"."+string(digits[1:]), ".") + sign + strconv.Itoa(point-1)
	case point <= 0:
		return "0." + strings.Repeat("0", -point) + string(digits)
	}
	return string(digits[:point]) + "." + string(digits[point:])
}

// extendedFloat is mantissa × 2^exponent, with the mantissa's top bit set.
type extendedFloat struct {
	mantissa uint64
	exponent int
}

const firstPower, powerStep = -348, 8

// powersOfTen holds every eighth power of ten, rounded to 64 bits.
var powersOfTen = sync.OnceValue(func() []extendedFloat {
	powers := make([]extendedFloat, 87)
	for i := range powers {
		power, _, _ := big.ParseFloat("1e"+strconv.Itoa(firstPower+i*powerStep), 10, 64, big.ToNearestEven)
		powers[i].exponent = power.MantExp(power) - 64
		powers[i].mantissa, _ = power.SetMantExp(power, 64).Uint64()
	}
	return powers
})

// grisu2 appends digits such that digits × 10^scale reads back as the positive number f. It is Loitsch's Grisu2,
// which Redis uses. For about one number in 500 its last digits are not those of strconv's shortest form.
func grisu2(digits []byte, f float64) (_ []byte, scale int) {
	const hiddenBit = 1 << 52
	mantissa, exponent := math.Float64bits(f)%hiddenBit, int(math.Float64bits(f)/hiddenBit)-1075
	if exponent == -1075 {
		exponent++
	} else {
		mantissa += hiddenBit
	}
	// The halfway points to f's neighbours, in quarters of its last place.
	low, middle, high := 4*mantissa-2, 4*mantissa, 4*mantissa+2
	if mantissa == hiddenBit {
		low++
	}
	shift := bits.LeadingZeros64(high)
	exponent -= shift + 2

	// Scale by a power of ten that leaves from 32 to 60 bits after the binary point.
	powers := powersOfTen()
	i := (int(float64(-exponent-len(powers))*(math.Ln2/math.Ln10)) - firstPower) / powerStep
	getFractionBits := func() int { return -(exponent + powers[i].exponent + 64) }
	for getFractionBits() > 60 {
		i++
	}
	for getFractionBits() < 32 {
		i--
	}
	scaleValue := func(n uint64) uint64 {
		product, lowerBound := bits.Mul64(n<<shift, powers[i].mantissa)
		return product + lowerBound>>63
	}
	upperBound := scaleValue(high) - 1
	digits, scale = generateShortestDigits(digits, upperBound, upperBound-scaleValue(low)-1, upperBound-scaleValue(middle), getFractionBits())
	return digits, scale - firstPower - i*powerStep
}

// generateShortestDigits writes the fixed-point number top until the remainder is within tolerance,
// and then lowers the last digit towards the true value, which is distance below top.
func generateShortestDigits(digits []byte, upperBound, tolerance, distance uint64, fractionBits int) (_ []byte, scale int) {
	unit := uint64(1) << fractionBits
	divisor := unit // what the next digit is worth
	for upperBound/10 >= divisor {
		divisor, scale = divisor*10, scale+1
	}
	for rest := upperBound; ; scale-- {
		digits, rest = append(digits, '0'+byte(rest/divisor)), rest%divisor
		if rest < tolerance || rest == tolerance && scale >= 0 {
			for rest < distance && tolerance-rest >= divisor && (rest+divisor < distance || distance-rest > rest+divisor-distance) {
				digits[len(digits)-1]--
				rest += divisor
			}
			return digits, scale
		}
		if divisor > unit {
			divisor /= 10
		} else {
			rest, tolerance, distance = rest*10, tolerance*10, distance*10
		}
	}
}
