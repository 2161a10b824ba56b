package client

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/resp"
)

// Limits on a program's result.
const (
	maxResultDepth = 100
	maxResultBytes = 4 << 20
)

// Result is a value that has been copied out of its program: no functions, no aliasing, and keys in order.
type Result struct {
	// scalar is nil for a table.
	scalar       lua.Value
	keys, values []*Result
	key          string
}

// NewResult copies a Lua value, which must be plain data.
func NewResult(value lua.Value) (*Result, error) {
	remainingBytes := maxResultBytes
	return copyValue(value, maxResultDepth, &remainingBytes)
}

func copyValue(value lua.Value, depth int, remainingBytes *int) (*Result, error) {
	table, isTable := value.(*lua.Table)
	if !isTable {
		if value == lua.Number(0) {
			value = lua.Number(0) // -0 equals 0, so it must not be another outcome
		}
		text, plain := formatScalar(value)
		if !plain {
			return nil, message.New("client.resultNotData", "type", lua.TypeName(value))
		}
		return &Result{scalar: value, key: text}, chargeBytes(remainingBytes, len(text))
	}
	if depth == 0 {
		return nil, message.New("client.resultTooDeep", "count", maxResultDepth)
	}
	var pairs [][2]*Result
	for k, v := range table.All() {
		key, err := copyValue(k, depth-1, remainingBytes)
		if err != nil {
			return nil, err
		}
		item, err := copyValue(v, depth-1, remainingBytes)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, [2]*Result{key, item})
	}
	slices.SortFunc(pairs, func(a, b [2]*Result) int { return cmp.Or(CompareResults(a[0], b[0]), CompareResults(a[1], b[1])) })
	copied, fields := &Result{}, make([]string, len(pairs))
	for i, pair := range pairs {
		copied.keys, copied.values = append(copied.keys, pair[0]), append(copied.values, pair[1])
		fields[i] = formatField(i, pair[0].scalar, pair[0].key, pair[1].key)
	}
	copied.key = "{" + strings.Join(fields, ", ") + "}"
	return copied, chargeBytes(remainingBytes, len(copied.key))
}

func chargeBytes(remainingBytes *int, bytes int) error {
	if *remainingBytes -= bytes; *remainingBytes < 0 {
		return message.New("client.resultTooLarge", "megabytes", maxResultBytes>>20)
	}
	return nil
}

// formatField writes a table's item, which is at the given index among them.
func formatField(index int, key lua.Value, keyText, valueText string) string {
	if key == lua.Number(index+1) {
		return valueText
	}
	if name, ok := key.(lua.String); ok && isIdentifier(string(name)) {
		return string(name) + " = " + valueText
	}
	return "[" + keyText + "] = " + valueText
}

func isIdentifier(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return text != "" && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789") == ""
}

func formatScalar(value lua.Value) (text string, plain bool) {
	switch value := value.(type) {
	case lua.String:
		return strconv.Quote(string(value)), true
	case lua.Number:
		if f := float64(value); f == math.Trunc(f) && math.Abs(f) < 1e15 {
			return strconv.FormatFloat(f, 'f', 0, 64), true
		}
		return strings.ToLower(strconv.FormatFloat(float64(value), 'g', -1, 64)), true
	case lua.Bool:
		return strconv.FormatBool(bool(value)), true
	case *lua.Userdata:
		return "userdata: " + value.Name, true
	}
	return lua.TypeName(value), lua.IsNil(value)
}

// String is the value as Lua would write it, and is equal just for equal values.
func (r *Result) String() string { return r.key }

// SetResult makes the output a return.
func (out *Output) SetResult(result *Result) {
	out.Kind, out.Result, out.Text = OpReturn, result, resp.Truncate(result.key, maxPrintedLength)
}

// CompareResults puts booleans first, then numbers, strings and tables.
func CompareResults(a, b *Result) int {
	getSortKey := func(r *Result) (int, float64, string) {
		switch value := r.scalar.(type) {
		case lua.Bool:
			return 0, 0, r.key
		case lua.Number:
			return 1, float64(value), r.key
		case lua.String:
			return 2, 0, string(value)
		}
		return 3, 0, r.key
	}
	rankA, numberA, textA := getSortKey(a)
	rankB, numberB, textB := getSortKey(b)
	return cmp.Or(cmp.Compare(rankA, rankB), cmp.Compare(numberA, numberB), strings.Compare(textA, textB))
}

// ToLua makes a new Lua value.
func (r *Result) ToLua() lua.Value {
	if r.scalar != nil {
		return r.scalar
	}
	table := lua.NewTable(0, 0)
	for i, key := range r.keys {
		table.Set(key.ToLua(), r.values[i].ToLua())
	}
	return table
}
