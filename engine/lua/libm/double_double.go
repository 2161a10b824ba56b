// Package libm gives the C library's mathematics with the same bits on every platform.
//
// Go's math package uses assembly or fused multiply-adds on some processors and not in wasm. The functions
// here work in double-double arithmetic and round once, so they also agree with glibc on nearly every input.
package libm

import "math"

// doubleDouble is the unevaluated sum hi+lo: about 106 bits.
// Every product below is wrapped in float64(), which stops the compiler from fusing it with an addition.
type doubleDouble struct{ hi, lo float64 }

var one = doubleDouble{hi: 1}

func addExactly(a, b float64) doubleDouble {
	sum := a + b
	roundedB := sum - a
	return doubleDouble{sum, (a - (sum - roundedB)) + (b - roundedB)}
}

// normalize needs |hi| >= |lo|.
func normalize(hi, lo float64) doubleDouble {
	sum := hi + lo
	return doubleDouble{sum, lo - (sum - hi)}
}

func splitMantissa(a float64) (high, low float64) {
	scaled := float64(a * (1<<27 + 1))
	high = scaled - (scaled - a)
	return high, a - high
}

func multiplyExactly(a, b float64) doubleDouble {
	product := float64(a * b)
	aHigh, aLow := splitMantissa(a)
	bHigh, bLow := splitMantissa(b)
	return doubleDouble{product, float64(aHigh*bHigh) - product + float64(aHigh*bLow) + float64(aLow*bHigh) + float64(aLow*bLow)}
}

func (a doubleDouble) neg() doubleDouble { return doubleDouble{-a.hi, -a.lo} }

func (a doubleDouble) add(b doubleDouble) doubleDouble {
	high, low := addExactly(a.hi, b.hi), addExactly(a.lo, b.lo)
	high = normalize(high.hi, high.lo+low.hi)
	return normalize(high.hi, high.lo+low.lo)
}

func (a doubleDouble) sub(b doubleDouble) doubleDouble { return a.add(b.neg()) }

func (a doubleDouble) mul(b doubleDouble) doubleDouble {
	product := multiplyExactly(a.hi, b.hi)
	return normalize(product.hi, product.lo+(float64(a.hi*b.lo)+float64(a.lo*b.hi)))
}

func (a doubleDouble) div(b doubleDouble) doubleDouble {
	quotient := a.hi / b.hi
	return normalize(quotient, a.sub(b.mul(doubleDouble{hi: quotient})).hi/b.hi)
}

func (a doubleDouble) sqrt() doubleDouble {
	if a.hi == 0 {
		return a
	}
	root := math.Sqrt(a.hi)
	return normalize(root, a.sub(multiplyExactly(root, root)).hi/(root+root))
}

// scale multiplies by 2^exponent.
func (a doubleDouble) scale(exponent int) doubleDouble {
	return doubleDouble{math.Ldexp(a.hi, exponent), math.Ldexp(a.lo, exponent)}
}

// sumSeries sums coefficients[i*stride] * x^i.
func sumSeries(x doubleDouble, coefficients []doubleDouble, stride int) (sum doubleDouble) {
	for i := (len(coefficients) - 1) / stride * stride; i >= 0; i -= stride {
		sum = sum.mul(x).add(coefficients[i])
	}
	return sum
}

var inverseFactorials, inverseOddIntegers = func() (factorials [24]doubleDouble, oddReciprocals [16]doubleDouble) {
	factorials[0] = one
	for i := 1; i < len(factorials); i++ {
		factorials[i] = factorials[i-1].div(doubleDouble{hi: float64(i)})
	}
	for i := range oddReciprocals {
		oddReciprocals[i] = one.div(doubleDouble{hi: float64(2*i + 1)})
	}
	return factorials, oddReciprocals
}()
