package resp

import (
	"strconv"
)

// Append adds the wire form of v under RESP2 or RESP3.
func Append(b []byte, v Value, protocol int) []byte {
	if protocol == 2 && v.Kind > KindArray {
		v = downgradeRoot(v)
	}
	switch v.Kind {
	case KindNull, KindNullArray:
		if protocol != 2 {
			return append(b, "_\r\n"...)
		}
		if v.Kind == KindNull {
			return append(b, "$-1\r\n"...)
		}
		return append(b, "*-1\r\n"...)
	case KindStatus:
		return appendLine(b, '+', v.Str)
	case KindError:
		return appendLine(b, '-', v.Str)
	case KindInt:
		return appendNumber(b, ':', v.Int)
	case KindBulk:
		return appendSized(b, '$', v.Str)
	case KindVerbatim:
		return appendSized(b, '=', v.Str)
	case KindDouble:
		return appendLine(b, ',', v.formatDouble())
	case KindBigNumber:
		return appendLine(b, '(', v.Str)
	case KindBool:
		return append(b, '#', "ft"[v.Int], '\r', '\n')
	case KindArray:
		b = appendNumber(b, '*', int64(len(v.Items)))
	case KindMap:
		b = appendNumber(b, '%', int64(len(v.Items)/2))
	case KindSet:
		b = appendNumber(b, '~', int64(len(v.Items)))
	case KindPush:
		b = appendNumber(b, '>', int64(len(v.Items)))
	}
	for i := range v.Items {
		b = Append(b, v.Items[i], protocol)
	}
	return b
}

// AppendCommand adds a command as clients send it.
func AppendCommand(b []byte, args []string) []byte {
	b = appendNumber(b, '*', int64(len(args)))
	for _, arg := range args {
		b = appendSized(b, '$', arg)
	}
	return b
}

func appendNumber(b []byte, marker byte, n int64) []byte {
	return append(strconv.AppendInt(append(b, marker), n, 10), '\r', '\n')
}

func appendSized(b []byte, marker byte, bytes string) []byte {
	return append(append(appendNumber(b, marker, int64(len(bytes))), bytes...), '\r', '\n')
}

// appendLine converts line breaks to spaces, since they would end the reply early.
func appendLine(b []byte, marker byte, text string) []byte {
	b = append(append(b, marker), text...)
	for i := len(b) - len(text); i < len(b); i++ {
		if b[i] == '\r' || b[i] == '\n' {
			b[i] = ' '
		}
	}
	return append(b, '\r', '\n')
}

// Downgrade returns the value as a RESP2 client sees it.
func Downgrade(v Value) Value {
	v = downgradeRoot(v)
	if hasRESP3Kinds(v.Items) {
		items := make([]Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = Downgrade(item)
		}
		v.Items = items
	}
	return v
}

func hasRESP3Kinds(items []Value) bool {
	for i := range items {
		if items[i].Kind > KindArray || hasRESP3Kinds(items[i].Items) {
			return true
		}
	}
	return false
}

func downgradeRoot(v Value) Value {
	switch v.Kind {
	case KindMap, KindSet, KindPush:
		return Array(v.Items...)
	case KindDouble:
		return Bulk(v.formatDouble())
	case KindBool:
		return Int(v.Int)
	case KindBigNumber:
		return Bulk(v.Str)
	case KindVerbatim:
		return Bulk(v.Str[len("txt:"):])
	}
	return v
}

func (v Value) formatDouble() string {
	if v.Str != "" {
		return v.Str
	}
	return FormatDouble(v.Float())
}

// ParseInt reads an integer as strictly as Redis does: no plus sign, spaces or leading zeros.
func ParseInt[T string | []byte](text T) (int64, bool) {
	if len(text) == 1 && text[0] == '0' {
		return 0, true
	}
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 19 || text[0] == '0' {
		return 0, false
	}
	var n uint64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	switch {
	case negative && n <= 1<<63:
		return -int64(n), true
	case !negative && n < 1<<63:
		return int64(n), true
	}
	return 0, false
}
