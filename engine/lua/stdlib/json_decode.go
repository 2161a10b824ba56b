package stdlib

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"txlab/engine/lua"
	"txlab/engine/lua/libm"
)

// A token's kind is the name that cjson gives it in errors. That of a bad token is what is wrong with it.
const (
	tokenObjectBegin = "T_OBJ_BEGIN"
	tokenObjectEnd   = "T_OBJ_END"
	tokenArrayBegin  = "T_ARR_BEGIN"
	tokenArrayEnd    = "T_ARR_END"
	tokenColon       = "T_COLON"
	tokenComma       = "T_COMMA"
	tokenString      = "T_STRING"
	tokenNumber      = "T_NUMBER"
	tokenBoolean     = "T_BOOLEAN"
	tokenNull        = "T_NULL"
	tokenEnd         = "T_END"
	tokenInvalid     = "invalid token"
)

var jsonPunctuation = [256]string{
	'{': tokenObjectBegin, '}': tokenObjectEnd, '[': tokenArrayBegin, ']': tokenArrayEnd, ':': tokenColon, ',': tokenComma,
}

type jsonDecoder struct {
	Builder
	*jsonLibrary
	settings jsonSettings
	text     string
	offset   int

	kind   string // of the current token
	start  int
	scalar lua.Value // its value, if it has one
}

func (j *jsonLibrary) decode(c *lua.Call) int {
	checkOneArgument(c)
	text := c.CheckString(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		c.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	c.ChargeSteps(len(text) / BytesPerStep)
	d := jsonDecoder{Call: c, jsonLibrary: j, settings: loadJSONSettings(c), text: libm.CString(text)}
	d.advance()
	value := d.decodeValue(0)
	d.advance()
	d.expect(tokenEnd, "the end")
	return c.Return(value)
}

func (d *jsonDecoder) expect(kind, description string) {
	if d.kind != kind {
		d.Call.Errorf("Expected %s but found %s at character %d", description, d.kind, d.start+1)
	}
}

// decodeValue reads the value that starts at the current token, and stops at its last token.
func (d *jsonDecoder) decodeValue(depth int) lua.Value {
	d.ChargeValue(0)
	if d.scalar != nil {
		return d.scalar
	}
	isObject := d.kind == tokenObjectBegin
	if !isObject {
		d.expect(tokenArrayBegin, "value")
	}
	if depth++; depth > d.settings[decodeDepth] || d.Call.Task().ExceedsLimit(depth, MaxNesting) {
		d.Call.Errorf("Found too many nested data structures (%d) at character %d", depth, d.offset)
	}
	t, closing, separators := d.NewTable(0, 0), tokenArrayEnd, "comma or array end"
	if isObject {
		closing, separators = tokenObjectEnd, "comma or object end"
	} else if d.settings[markArrays] == on {
		t.SetMetatable(d.arrayMetatable)
	}
	d.advance()
	for index := 1; d.kind != closing; index++ {
		if index > 1 {
			d.expect(tokenComma, separators)
			d.advance()
		}
		if isObject {
			key := d.decodeKey()
			d.Call.RawSet(t, key, d.decodeValue(depth))
		} else {
			d.Call.RawSetInt(t, index, d.decodeValue(depth))
		}
		d.advance()
	}
	return t
}

func (d *jsonDecoder) decodeKey() lua.Value {
	d.ChargeValue(0)
	d.expect(tokenString, "object key string")
	key := d.scalar
	d.advance()
	d.expect(tokenColon, "colon")
	d.advance()
	return key
}

func (d *jsonDecoder) advance() {
	rest := d.text[d.offset:]
	for rest != "" && (rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r') {
		rest = rest[1:]
	}
	d.start = len(d.text) - len(rest)
	d.offset, d.scalar = d.start, nil
	switch {
	case rest == "":
		d.kind = tokenEnd
	case jsonPunctuation[rest[0]] != "":
		d.consume(jsonPunctuation[rest[0]], 1, nil)
	case rest[0] == '"':
		d.readString()
	case strings.HasPrefix(rest, "true"):
		d.consume(tokenBoolean, len("true"), lua.True)
	case strings.HasPrefix(rest, "false"):
		d.consume(tokenBoolean, len("false"), lua.False)
	case strings.HasPrefix(rest, "null"):
		d.consume(tokenNull, len("null"), d.null)
	default:
		d.readNumber(rest)
	}
}

func (d *jsonDecoder) consume(kind string, length int, scalar lua.Value) {
	d.kind, d.offset, d.scalar = kind, d.offset+length, scalar
}

func startsWithNonFinite(text string) bool {
	return len(text) >= 3 && (strings.EqualFold(text[:3], "inf") || strings.EqualFold(text[:3], "nan"))
}

// isNonStandardNumber detects the numbers that C reads and JSON forbids.
func isNonStandardNumber(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text[0] == '+' || startsWithNonFinite(digits) || len(digits) > 1 && digits[0] == '0' && (isDigit(digits[1]) || digits[1]|' ' == 'x')
}

// measureNumber is how much of text C would read as a number, if it starts with one.
func measureNumber(text string) int {
	const decimal = "0123456789"
	rest, digits, exponentMark := trimSign(text), decimal, byte('e')
	switch {
	case len(rest) >= len("infinity") && strings.EqualFold(rest[:len("infinity")], "infinity"):
		return len(text) - len(rest) + len("infinity")
	case startsWithNonFinite(rest):
		return len(text) - len(rest) + len("inf")
	case len(rest) > 2 && rest[0] == '0' && rest[1]|' ' == 'x':
		const hexadecimal = decimal + "abcdefABCDEF"
		if first := strings.TrimPrefix(rest[2:], "."); first != "" && strings.IndexByte(hexadecimal, first[0]) >= 0 {
			rest, digits, exponentMark = rest[2:], hexadecimal, 'p'
		}
	}
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(rest, digits), "."), digits)
	if rest != "" && rest[0]|' ' == exponentMark {
		if exponent := trimSign(rest[1:]); exponent != "" && isDigit(exponent[0]) {
			rest = strings.TrimLeft(exponent, decimal)
		}
	}
	return len(text) - len(rest)
}

func trimSign(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

func (d *jsonDecoder) readNumber(text string) {
	strict := d.settings[decodeInvalidNumbers] == off
	if numeric := text[0] == '-' || isDigit(text[0]); !numeric && (strict || !isNonStandardNumber(text)) {
		d.kind = tokenInvalid
		return
	}
	length := measureNumber(text)
	x, ok := lua.ParseNumber(text[:length])
	if !ok || strict && isNonStandardNumber(text) {
		d.kind = "invalid number"
		return
	}
	d.consume(tokenNumber, length, lua.Number(x))
}

func (d *jsonDecoder) readString() {
	var decoded []byte
	for d.offset++; ; {
		rest := d.text[d.offset:]
		plain := 0
		for plain < len(rest) && rest[plain] != '"' && rest[plain] != '\\' {
			plain++
		}
		d.reserveBytes(plain)
		d.offset += plain
		if plain == len(rest) {
			d.kind, d.start = "unexpected end of string", d.offset
			return
		}
		if rest[plain] == '"' && decoded == nil {
			d.consume(tokenString, 1, sliceString(d.Call, d.text, d.offset-plain, d.offset))
			return
		}
		decoded = append(decoded, rest[:plain]...)
		if rest[plain] == '"' {
			d.Call.ChargeBytes(len(decoded))
			d.consume(tokenString, 1, lua.String(decoded))
			return
		}
		r, length, errorText := unescapeJSON(rest[plain:])
		if errorText != "" {
			d.kind, d.start = errorText, d.offset
			return
		}
		decoded, d.offset = utf8.AppendRune(decoded, r), d.offset+length
	}
}

const unitEscapeLength = len(`\u0000`)

func unescapeJSON(text string) (r rune, length int, errorText string) {
	if !strings.HasPrefix(text, `\u`) {
		if len(text) < 2 || strings.IndexByte(jsonEscapeLetters, text[1]) < 0 {
			return 0, 0, "invalid escape code"
		}
		return rune(jsonEscapedBytes[strings.IndexByte(jsonEscapeLetters, text[1])]), 2, ""
	}
	first := unescapeUnit(text)
	if utf16.IsSurrogate(first) {
		if r = utf16.DecodeRune(first, unescapeUnit(text[unitEscapeLength:])); r != utf8.RuneError {
			return r, 2 * unitEscapeLength, ""
		}
	} else if first >= 0 {
		return first, unitEscapeLength, ""
	}
	return 0, 0, "invalid unicode escape code"
}

// unescapeUnit reads one UTF-16 unit, or returns -1.
func unescapeUnit(text string) rune {
	if len(text) >= unitEscapeLength && strings.HasPrefix(text, `\u`) {
		if unit, err := strconv.ParseUint(text[2:unitEscapeLength], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}
