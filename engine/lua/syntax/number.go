package syntax

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
)

// Spaces are the bytes that C's isspace accepts.
const Spaces = " \t\n\v\f\r"

// ParseNumber reads a numeral as Lua does, by the rules of C's strtod: decimal
// or hexadecimal, inf or nan, with spaces around it, up to the first NUL.
func ParseNumber(text string) (float64, bool) {
	if n, ok := parseSmallInteger(text); ok {
		return n, true
	}
	text = libm.CString(text)
	text = strings.Trim(text, Spaces)
	digits := text
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	switch {
	case isNaN(digits) && text[0] == '-':
		return libm.NaN(-1), true
	case isNaN(digits):
		return libm.NaN(+1), true
	case strings.Contains(digits, "_"):
		return 0, false
	case len(digits) > 2 && strings.EqualFold(digits[:2], "0x") && !strings.ContainsAny(digits, "pP"):
		text += "p0"
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseSmallInteger takes the common case: digits that a float holds exactly.
func parseSmallInteger(text string) (float64, bool) {
	if text == "" || len(text) > 15 {
		return 0, false
	}
	n := int64(0)
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = n*10 + int64(text[i]-'0')
	}
	return float64(n), true
}

// isNaN accepts "nan" and "nan(letters)".
func isNaN(text string) bool {
	if len(text) < 3 || !strings.EqualFold(text[:3], "nan") {
		return false
	}
	rest := text[3:]
	return rest == "" || rest[0] == '(' && rest[skipWord(rest, 1):] == ")"
}

// Apply computes an arithmetic operator. Negate ignores b.
func (op Operator) Apply(a, b float64) float64 {
	switch op {
	case Power:
		return libm.Pow(a, b)
	case Negate:
		return -libm.FixNaNSign(a)
	}
	return op.ApplySimple(a, b)
}

// ApplySimple computes one of Add to Modulo, and is small enough to be inlined.
func (op Operator) ApplySimple(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Divide:
		return a / b
	}
	// The conversion prevents a fused multiply-subtract, which would change the result on some processors.
	return a - float64(math.Floor(a/b)*b)
}

// foldConstants computes arithmetic on numerals where Lua's own compiler does. It shows,
// because a function keeps one constant for both 0 and -0.
func foldConstants(op Operator, left, right Expr) (Expr, bool) {
	a, leftOK := left.(Number)
	b, rightOK := right.(Number)
	if !leftOK || !rightOK || b == 0 && (op == Divide || op == Modulo) {
		return nil, false
	}
	n := op.Apply(float64(a), float64(b))
	return Number(n), !math.IsNaN(n)
}
