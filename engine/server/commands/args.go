package commands

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

// ArgumentOverhead estimates the bytes that an argument or a reply item costs beyond its text.
const ArgumentOverhead = 16

// Errors that many commands give.
var (
	ErrSyntax      = resp.Error("ERR syntax error")
	ErrNotInteger  = resp.Error("ERR value is not an integer or out of range")
	errNotFloat    = resp.Error("ERR value is not a valid float")
	errNotPositive = resp.Error("ERR value is out of range, must be positive")
	errNoSuchKey   = resp.Error("ERR no such key")
	ErrDBRange     = resp.Error("ERR DB index is out of range")
	errWrongType   = resp.Error("WRONGTYPE Operation against a key holding the wrong kind of value")
)

// Errorf makes an error reply. The format starts with the code, as in "ERR no such thing".
func Errorf(format string, args ...any) resp.Value {
	return resp.Error(lineBreaksToSpaces.Replace(fmt.Sprintf(format, args...)))
}

var lineBreaksToSpaces = strings.NewReplacer("\r", " ", "\n", " ")

func ErrArity(name string) resp.Value {
	return Errorf("ERR wrong number of arguments for '%s' command", name)
}

// ErrSubcommandSyntax is for a subcommand with more arguments than it can use.
func (c *Call) ErrSubcommandSyntax() resp.Value {
	container, _, _ := strings.Cut(c.Name(), "|")
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], ToUpper(container))
}

// errWithArgument returns an error that ends with an argument.
func errWithArgument(prefix, arg string) resp.Value {
	return Errorf("%s", strings.TrimRight(prefix+libm.CString(arg), "\r\n"))
}

// TruncateCString returns as much of an argument as Redis quotes in an error: up to a zero byte, and at most limit bytes.
func TruncateCString(arg string, limit int) string {
	return libm.CString(arg[:min(len(arg), limit)])
}

// ToLower changes the case of ASCII letters alone.
func ToLower(word string) string { return shiftLetters(word, 'A', 'a') }

// ToUpper changes the case of ASCII letters alone. Use it to switch on an option.
func ToUpper(word string) string { return shiftLetters(word, 'a', 'A') }

func shiftLetters(word string, from, to byte) string {
	var shifted []byte
	for i := range len(word) {
		if letter := word[i] - from; letter < 26 {
			if shifted == nil {
				shifted = []byte(word)
			}
			shifted[i] = to + letter
		}
	}
	if shifted == nil {
		return word
	}
	return string(shifted)
}

// IsKeyword reports whether an argument is the ASCII keyword, in any case.
func IsKeyword(arg, word string) bool { return len(arg) == len(word) && strings.EqualFold(arg, word) }

// parseFloat reads a number as Redis reads a score: infinities pass; NaN, overflow and underflow do not.
func parseFloat(text string) (float64, bool) {
	digits := text
	for len(digits) > 1 && digits[0] == '0' && digits[1] != '-' {
		digits = digits[1:]
	}
	if n, isInteger := resp.ParseInt(digits); isInteger {
		return float64(n), true
	}
	if strings.Contains(text, "_") {
		return 0, false
	}
	mantissaEnd := "eE"
	if strings.ContainsAny(text, "xX") {
		mantissaEnd = "pP"
		if !strings.ContainsAny(text, mantissaEnd) {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) {
		return 0, false
	}
	if end := strings.IndexAny(text, mantissaEnd); f == 0 && end >= 0 {
		return f, strings.Trim(text[:end], "+-0.xX") == ""
	}
	return f, true
}

// ParseInt parses an integer, or fails the call.
func (c *Call) ParseInt(arg string) int64 {
	return c.ParseIntOr(arg, math.MinInt64, math.MaxInt64, ErrNotInteger)
}

// ParseIntOr parses an integer from low to high, or fails the call with the given error.
func (c *Call) ParseIntOr(arg string, low, high int64, failure resp.Value) int64 {
	n, ok := resp.ParseInt(arg)
	if !ok || n < low || n > high {
		c.Fail(failure)
		return 0
	}
	return n
}

// ParseIntInRange parses an integer from low to high, or fails the call with an error that gives the range.
func (c *Call) ParseIntInRange(arg string, low, high int64) int64 {
	n := c.ParseInt(arg)
	if n < low || n > high {
		c.Fail(Errorf("ERR value is out of range, value must between %d and %d", low, high))
		return 0
	}
	return n
}

// ParseCount parses an integer that is not negative, or fails the call.
func (c *Call) ParseCount(arg string) int64 {
	return c.ParseIntOr(arg, 0, math.MaxInt64, errNotPositive)
}

// parseFloat parses a number, or fails the call.
func (c *Call) parseFloat(arg string) float64 { return c.parseFloatOr(arg, errNotFloat) }

// parseFloatOr parses a number, or fails the call with the given error.
func (c *Call) parseFloatOr(arg string, failure resp.Value) float64 {
	f, ok := parseFloat(arg)
	if !ok {
		c.Fail(failure)
	}
	return f
}

// ParseEither reads a choice of two keywords. Anything else fails the call, and returns the current setting.
func (c *Call) ParseEither(arg, trueKeyword, falseKeyword string, current bool) bool {
	if !IsKeyword(arg, trueKeyword) && !IsKeyword(arg, falseKeyword) {
		c.Fail(ErrSyntax)
		return current
	}
	return IsKeyword(arg, trueKeyword)
}

// OptionReader walks a command's options:
//
//	for o := c.Options(3); o.More(); {
//		switch {
//		case o.Take("NX", 0):
//		case o.Take("COUNT", 1):
//			count = c.Int(o.Next())
//		default:
//			c.Fail(ErrSyntax)
//		}
//	}
type OptionReader struct {
	call *Call
	Rest []string
}

// ReadOptions reads the arguments from a position on.
func (c *Call) ReadOptions(position int) OptionReader { return OptionReader{c, c.Args[position:]} }

// HasMore reports whether arguments are left and the call has not failed.
func (o *OptionReader) HasMore() bool { return len(o.Rest) > 0 && !o.call.Failed() }

// Accept consumes the next argument if it is the keyword and has at least valueCount values after it.
func (o *OptionReader) Accept(word string, valueCount int) bool {
	if len(o.Rest) <= valueCount || !IsKeyword(o.Rest[0], word) {
		return false
	}
	o.Rest = o.Rest[1:]
	return true
}

// Next consumes one argument. If none is left, it fails the call with a syntax error.
func (o *OptionReader) Next() string {
	if len(o.Rest) == 0 {
		o.call.Fail(ErrSyntax)
		return ""
	}
	arg := o.Rest[0]
	o.Rest = o.Rest[1:]
	return arg
}

var (
	errTimeoutNegative = resp.Error("ERR timeout is negative")
	errTimeoutRange    = resp.Error("ERR timeout is out of range")
)

// parseTimeoutSeconds parses a blocking command's timeout into milliseconds, or fails the call.
func (c *Call) parseTimeoutSeconds(arg string) int64 {
	if wholeSeconds, ok := resp.ParseInt(arg); ok && wholeSeconds == int64(int32(wholeSeconds)) {
		return c.checkTimeout(wholeSeconds * 1000)
	}
	exact := parseLongDouble(arg)
	if exact == nil {
		c.Fail(resp.Error("ERR timeout is not a float or out of range"))
		return 0
	}
	ms, accuracy := newLongDouble().Mul(exact, big.NewFloat(1000)).Int64()
	if accuracy == big.Below && ms < math.MaxInt64 {
		ms++
	}
	return c.checkTimeout(ms)
}

// ParseTimeoutMillis parses a timeout in milliseconds, or fails the call.
func (c *Call) ParseTimeoutMillis(arg string) int64 {
	return c.checkTimeout(c.ParseIntOr(arg, math.MinInt64, math.MaxInt64, resp.Error("ERR timeout is not an integer or out of range")))
}

func (c *Call) checkTimeout(ms int64) int64 {
	if ms < 0 {
		c.Fail(errTimeoutNegative)
	} else if ms > math.MaxInt64/2 && ms > math.MaxInt64-c.Clock() {
		c.Fail(errTimeoutRange)
	}
	return ms
}
