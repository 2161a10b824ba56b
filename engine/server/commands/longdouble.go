package commands

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"txlab/engine/resp"
)

// Redis adds decimals in C's long double, which on x86-64 has these bounds. A big.Float stands for one here.
const (
	longDoubleBits        = 64
	longDoubleMaxExponent = 16384
	longDoubleMinExponent = -16444
	// longDoubleMaxText is the length at which Redis stops trying to read a number.
	longDoubleMaxText = 5 << 10
	// longDoubleDecimals is how many decimal places Redis prints, before it drops trailing zeros.
	longDoubleDecimals = 17
)

func newLongDouble() *big.Float { return new(big.Float).SetPrec(longDoubleBits) }

func getMaxLongDouble() *big.Float {
	f := newLongDouble().SetUint64(math.MaxUint64)
	return f.SetMantExp(f, longDoubleMaxExponent-longDoubleBits)
}

// parseLongDouble is nil for anything but a number. Infinities pass; NaN, overflow and underflow do not.
func parseLongDouble(text string) *big.Float {
	if n, ok := resp.ParseInt(text); ok {
		return newLongDouble().SetInt64(n)
	}
	if len(text) >= longDoubleMaxText || strings.ContainsAny(text, "_/") {
		return nil
	}
	exponentMarks := "eE"
	if strings.ContainsAny(text, "xX") {
		if exponentMarks = "pP"; !strings.ContainsAny(text, exponentMarks) {
			text += "p0"
		}
	}
	// The syntax is that of a double, whose range is narrower.
	approximation, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(approximation) || err != nil && !math.IsInf(approximation, 0) {
		return nil
	}
	if err == nil && math.IsInf(approximation, 0) {
		return newLongDouble().SetInf(approximation < 0)
	}
	if exponentIndex := strings.IndexAny(text, exponentMarks); exponentIndex >= 0 {
		if strings.Trim(text[:exponentIndex], "+-0.xX") == "" {
			return newLongDouble()
		}
		// No digits can make up for a larger exponent, and working one out would take long.
		const maxDecimalExponent = 2 * (longDoubleMaxExponent + 4*longDoubleMaxText)
		if exponent, _ := strconv.Atoi(text[exponentIndex+1:]); exponent > maxDecimalExponent || exponent < -maxDecimalExponent {
			return nil
		}
	}
	exact, _ := new(big.Rat).SetString(text)
	f := newLongDouble().SetRat(exact)
	if exponent := f.MantExp(nil); exponent > longDoubleMaxExponent || exponent < longDoubleMinExponent {
		return nil
	}
	return f
}

// parseLongDoubleOr parses a number, or fails the call with the given error and returns zero.
func (c *Call) parseLongDoubleOr(text string, failure resp.Value) *big.Float {
	f := parseLongDouble(text)
	if f == nil {
		c.Fail(failure)
		return newLongDouble()
	}
	return f
}

// addLongDoubles is infinite if either number is, or if the sum overflows.
func addLongDoubles(a, b *big.Float) *big.Float {
	if a.IsInf() {
		return a
	}
	sum := newLongDouble().Add(a, b)
	if sum.MantExp(nil) > longDoubleMaxExponent {
		sum.SetInf(sum.Signbit())
	}
	return sum
}

func formatLongDouble(f *big.Float) string {
	if n, accuracy := f.Int64(); accuracy == big.Exact && f.IsInt() {
		return strconv.FormatInt(n, 10)
	}
	if f.MantExp(nil) < -longDoubleBits { // it prints as zero, and has thousands of digits to work out
		return "0"
	}
	text := strings.TrimSuffix(strings.TrimRight(f.Text('f', longDoubleDecimals), "0"), ".")
	if text == "-0" {
		return "0"
	}
	return text
}
