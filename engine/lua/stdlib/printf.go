package stdlib

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
)

const conversionFlags = "-+ #0"

// conversion is one of C's printf directives, as far as Lua allows them.
type conversion struct {
	flags     string
	width     int
	precision int // negative when not given
	verb      byte
}

// parseConversion reads what follows a percent sign. The verb is zero if the format ends first.
func parseConversion(format string) (spec conversion, rest string, err error) {
	rest = strings.TrimLeft(format, conversionFlags)
	spec.flags, spec.precision = format[:len(format)-len(rest)], -1
	if len(spec.flags) > len(conversionFlags) {
		return spec, "", errors.New("invalid format (repeated flags)")
	}
	spec.width, rest = cutTwoDigits(rest)
	if strings.HasPrefix(rest, ".") {
		spec.precision, rest = cutTwoDigits(rest[1:])
	}
	if rest == "" {
		return spec, "", nil
	}
	if isDigit(rest[0]) {
		return spec, "", errors.New("invalid format (width or precision too long)")
	}
	spec.verb = rest[0]
	return spec, rest[1:], nil
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func cutTwoDigits(text string) (n int, rest string) {
	for i := 0; i < 2 && text != "" && isDigit(text[0]); i++ {
		n, text = n*10+int(text[0]-'0'), text[1:]
	}
	return n, text
}

func (spec conversion) has(flag byte) bool { return strings.IndexByte(spec.flags, flag) >= 0 }

func (spec conversion) formatSign(negative bool) string {
	switch {
	case negative:
		return "-"
	case spec.has('+'):
		return "+"
	case spec.has(' '):
		return " "
	}
	return ""
}

func appendRepeated(b []byte, fill byte, count int) []byte {
	for range count {
		b = append(b, fill)
	}
	return b
}

// appendPadded fills the width with spaces, or with zeros after the prefix where the body allows them.
func (spec conversion) appendPadded(b []byte, prefix string, body []byte, zerosAllowed bool) []byte {
	padding := spec.width - len(prefix) - len(body)
	switch {
	case spec.has('-'):
		return appendRepeated(append(append(b, prefix...), body...), ' ', padding)
	case zerosAllowed && spec.has('0'):
		return append(appendRepeated(append(b, prefix...), '0', padding), body...)
	}
	return append(append(appendRepeated(b, ' ', padding), prefix...), body...)
}

func (spec conversion) appendInteger(b []byte, f float64) []byte {
	magnitude, prefix, base := libm.Uint64(f), "", 10
	switch spec.verb {
	case 'd', 'i':
		n := libm.Int64(f)
		if magnitude, prefix = uint64(n), spec.formatSign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; spec.has('#') && magnitude != 0 {
			prefix = "0" + string(spec.verb)
		}
	}
	var digitScratch, bodyScratch [32]byte
	digits, minDigits := digitScratch[:0], spec.precision
	if magnitude != 0 {
		digits = strconv.AppendUint(digits, magnitude, base)
	}
	if minDigits < 0 {
		minDigits = 1
	}
	if spec.verb == 'o' && spec.has('#') {
		minDigits = max(minDigits, len(digits)+1)
	}
	body := append(appendRepeated(bodyScratch[:0], '0', minDigits-len(digits)), digits...)
	if spec.verb == 'X' {
		body = bytes.ToUpper(body)
	}
	return spec.appendPadded(b, prefix, body, spec.precision < 0)
}

func (spec conversion) appendFloat(b []byte, f float64) []byte {
	var scratch [48]byte
	body, finite := scratch[:0], false
	switch {
	case math.IsNaN(f):
		body = append(body, "nan"...)
	case math.IsInf(f, 0):
		body = append(body, "inf"...)
	default:
		body, finite = spec.appendMagnitude(body, math.Abs(f)), true
	}
	if spec.verb == 'E' || spec.verb == 'G' {
		body = bytes.ToUpper(body)
	}
	return spec.appendPadded(b, spec.formatSign(libm.IsNegative(f)), body, finite)
}

func (spec conversion) appendMagnitude(b []byte, f float64) []byte {
	style, precision := spec.verb|' ', spec.precision
	if precision < 0 {
		precision = 6
	}
	dropZeros := style == 'g' && !spec.has('#')
	if style == 'g' {
		style, precision = 'e', max(precision, 1)-1
		scientific := strconv.AppendFloat(b, f, 'e', precision, 64)
		if exponent, _ := strconv.Atoi(string(scientific[bytes.IndexByte(scientific, 'e')+1:])); exponent >= -4 && exponent <= precision {
			style, precision = 'f', precision-exponent
		}
	}
	b = strconv.AppendFloat(b, f, style, precision, 64)
	exponent := ""
	if style == 'e' {
		at := bytes.IndexByte(b, 'e')
		b, exponent = b[:at], string(b[at:])
	}
	switch {
	case precision == 0 && spec.has('#'):
		b = append(b, '.')
	case precision > 0 && dropZeros:
		b = bytes.TrimSuffix(bytes.TrimRight(b, "0"), []byte("."))
	}
	return append(b, exponent...)
}

func (spec conversion) appendString(b []byte, text string) []byte {
	if spec.precision >= 0 {
		text = text[:min(len(text), spec.precision)]
	}
	return spec.appendPadded(b, "", []byte(libm.CString(text)), false)
}

func (spec conversion) appendChar(b []byte, f float64) []byte {
	var char byte // x86 makes every number past a C int the least one, whose low byte is zero
	if math.Abs(f) < math.MaxInt32+1 {
		char = byte(int32(f))
	}
	return append(b, libm.CString(string(spec.appendPadded(nil, "", []byte{char}, false)))...)
}

func appendLuaEscaped(b []byte, text string) []byte {
	for i := range len(text) {
		switch text[i] {
		case '"', '\\', '\n':
			b = append(b, '\\', text[i])
		case '\r':
			b = append(b, `\r`...)
		case 0:
			b = append(b, `\000`...)
		default:
			b = append(b, text[i])
		}
	}
	return b
}
