package stdlib

import (
	"math"
	"strings"

	"txlab/engine/lua"
)

// A letter of jsonEscapeLetters after a backslash stands for the byte at its index in jsonEscapedBytes.
const (
	jsonEscapeLetters = `"\/bfnrt`
	jsonEscapedBytes  = "\"\\/\b\f\n\r\t"
)

type jsonEncoder struct {
	buffer
	settings jsonSettings
	null     lua.Value
}

func (j *jsonLibrary) encode(c *lua.Call) int {
	checkOneArgument(c)
	e := jsonEncoder{buffer{call: c}, loadJSONSettings(c), j.null}
	e.encodeValue(c.Arg(1), 0)
	return c.Return(e.buildString())
}

func (e *jsonEncoder) raiseUnserializable(value lua.Value, reason string) {
	e.call.Errorf("Cannot serialise %s: %s", lua.TypeName(value), reason)
}

func (e *jsonEncoder) encodeValue(value lua.Value, depth int) {
	e.call.ChargeSteps(1)
	switch value := value.(type) {
	case lua.String:
		e.encodeString(string(value))
		return
	case lua.Number:
		e.encodeNumber(value)
		return
	case *lua.Table:
		e.encodeTable(value, depth+1)
		return
	}
	switch value {
	case lua.True:
		e.write("true")
	case lua.False:
		e.write("false")
	case lua.Nil, e.null:
		e.write("null")
	default:
		e.raiseUnserializable(value, "type not supported")
	}
}

func (e *jsonEncoder) encodeString(text string) {
	e.write(`"`)
	e.writeEscaped(text, appendJSONEscaped)
	e.write(`"`)
}

func appendJSONEscaped(b []byte, text string) []byte {
	const hexDigits, del = "0123456789abcdef", 0x7f
	for i := range len(text) {
		if c := text[i]; c >= ' ' && c != '"' && c != '\\' && c != '/' && c != del {
			b = append(b, c)
		} else if at := strings.IndexByte(jsonEscapedBytes, c); at >= 0 {
			b = append(b, '\\', jsonEscapeLetters[at])
		} else {
			b = append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return b
}

func (e *jsonEncoder) encodeNumber(n lua.Number) {
	x, precision := float64(n), e.settings[numberPrecision]
	switch invalid := math.IsNaN(x) || math.IsInf(x, 0); {
	case invalid && e.settings[encodeInvalidNumbers] == off:
		e.raiseUnserializable(n, "must not be NaN or Inf")
	case invalid && e.settings[encodeInvalidNumbers] == asNull:
		e.write("null")
	case invalid || precision == defaultJSONSettings[numberPrecision]:
		e.write(lua.FormatNumber(x))
	default:
		e.tail = conversion{verb: 'g', precision: precision}.appendFloat(e.tail, x)
	}
}

func (e *jsonEncoder) encodeTable(t *lua.Table, depth int) {
	if depth > e.settings[encodeDepth] || e.call.Task().ExceedsLimit(depth, MaxNesting) {
		e.call.Errorf("Cannot serialise, excessive nesting (%d)", depth)
	}
	length, isArray := e.measureArray(t)
	if !isArray {
		e.encodeObject(t, depth)
		return
	}
	e.write("[")
	for i := range length {
		if i > 0 {
			e.write(",")
		}
		e.encodeValue(t.GetInt(i+1), depth)
	}
	e.write("]")
}

func (e *jsonEncoder) measureArray(t *lua.Table) (length int, isArray bool) {
	if metatable := t.Metatable(); metatable != nil && lua.IsTruthy(metatable.GetString(arrayMarkerField)) {
		return t.Len(), true
	}
	count, maxIndex, onlyIndexes := analyzeKeys(e.call, t)
	if !onlyIndexes || count == 0 || maxIndex > math.MaxInt32 {
		return 0, false
	}
	length, ratio := int(maxIndex), e.settings[sparseRatio]
	sparse := ratio > 0 && length > count*ratio && length > e.settings[sparseSafe]
	if sparse && e.settings[sparseConvert] == off {
		e.raiseUnserializable(t, "excessively sparse array")
	}
	return length, !sparse
}

func (e *jsonEncoder) encodeObject(t *lua.Table, depth int) {
	e.write("{")
	separator := ""
	for key, value := range e.call.Task().Pairs(t) {
		e.write(separator)
		switch key := key.(type) {
		case lua.String:
			e.encodeString(string(key))
		case lua.Number:
			e.write(`"`)
			e.encodeNumber(key)
			e.write(`"`)
		default:
			e.raiseUnserializable(key, "table key must be a number or string")
		}
		e.write(":")
		e.encodeValue(value, depth)
		separator = ","
	}
	e.write("}")
}
