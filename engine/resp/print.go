package resp

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Format prints a reply as redis-cli does on a terminal, with no final newline. Unlike redis-cli it leaves
// readable UTF-8 as text, and never lets a control character through.
func Format(v Value) string {
	return string(appendFormatted(nil, v, 0, math.MaxInt/4))
}

// FormatUpTo returns the start of Format's text: limit bytes and the rest of a character, or all of it if that is less.
// Its cost does not grow with the reply.
func FormatUpTo(v Value, limit int) string {
	b := appendFormatted(nil, v, 0, limit)
	end := min(limit, len(b))
	for end < len(b) && !utf8.RuneStart(b[end]) {
		end++
	}
	return string(b[:end])
}

// appendFormatted may go wrong or stop anywhere past the character in which b reaches limit bytes.
func appendFormatted(b []byte, v Value, indent, limit int) []byte {
	style, isAggregate := aggregateStyles[v.Kind]
	if !isAggregate {
		v.Str = v.Str[:min(len(v.Str), 2*(limit+2*utf8.UTFMax))] // a CRLF prints as one byte
		return appendScalar(append(b, scalarLabels[v.Kind]...), v)
	}
	if len(v.Items) == 0 {
		return append(b, style.empty...)
	}
	count := len(v.Items) / style.stride
	width := len(strconv.Itoa(count))
	inner := indent + width + len(style.marker)
	for i := 0; i < count && len(b) < limit; i++ {
		if i > 0 {
			b = appendNewLine(b, indent)
		}
		number := strconv.Itoa(i + 1)
		b = append(b, strings.Repeat(" ", width-len(number))...)
		b = append(append(b, number...), style.marker...)
		b = appendFormatted(b, v.Items[i*style.stride], inner, limit)
		if v.Kind == KindMap {
			b = append(b, " => "...)
			if isMultiLine(v.Items[2*i+1]) {
				b = appendNewLine(b, inner)
			}
			b = appendFormatted(b, v.Items[2*i+1], inner, limit)
		}
	}
	return b
}

type aggregateStyle struct {
	marker, empty string // for Format
	open, close   string // for Brief
	stride        int
}

var aggregateStyles = map[Kind]aggregateStyle{
	KindArray: {") ", "(empty array)", "[", "]", 1},
	KindPush:  {") ", "(empty push)", "[", "]", 1},
	KindSet:   {"~ ", "(empty set)", "{", "}", 1},
	KindMap:   {"# ", "(empty hash)", "{", "}", 2},
}

var scalarLabels = map[Kind]string{
	KindError:     "(error) ",
	KindInt:       "(integer) ",
	KindDouble:    "(double) ",
	KindBigNumber: "(big number) ",
}

func appendNewLine(b []byte, indent int) []byte {
	return append(append(b, '\n'), strings.Repeat(" ", indent)...)
}

func isMultiLine(v Value) bool {
	if len(v.Items) == 0 {
		return false
	}
	return len(v.Items) > aggregateStyles[v.Kind].stride || isMultiLine(v.Items[len(v.Items)-1])
}

func appendScalar(b []byte, v Value) []byte {
	switch v.Kind {
	case KindNull, KindNullArray:
		return append(b, "(nil)"...)
	case KindInt:
		return strconv.AppendInt(b, v.Int, 10)
	case KindBulk:
		return appendQuoted(b, v.Str)
	case KindDouble:
		return append(b, Downgrade(v).Str...)
	case KindBool:
		return append(b, "("+strconv.FormatBool(v.Int != 0)+")"...)
	case KindVerbatim:
		return appendEscaped(b, strings.ReplaceAll(Downgrade(v).Str, "\r\n", "\n"), "", "\n\t")
	default:
		return appendEscaped(b, v.Str, "", "")
	}
}

// FormatBrief prints a reply on one line of at most maxLen characters. Its cost does not grow with the reply.
func FormatBrief(v Value, maxLen int) string {
	return Truncate(string(appendBrief(nil, v, (max(maxLen, 0)+1)*utf8.UTFMax)), maxLen)
}

// appendBrief may stop anywhere once b holds limit bytes.
func appendBrief(b []byte, v Value, limit int) []byte {
	if v.Kind == KindVerbatim {
		v = Downgrade(v)
	}
	style, isAggregate := aggregateStyles[v.Kind]
	if !isAggregate {
		if v.IsError() {
			b = append(b, scalarLabels[KindError]...)
		}
		v.Str = v.Str[:min(len(v.Str), limit)]
		return appendScalar(b, v)
	}
	b = append(b, style.open...)
	for i, item := range v.Items {
		switch {
		case len(b) >= limit:
			return b
		case i%style.stride != 0:
			b = append(b, ": "...)
		case i > 0:
			b = append(b, ", "...)
		}
		b = appendBrief(b, item, limit)
	}
	return append(b, style.close...)
}

// Truncate cuts text to at most maxLen characters, of which the last is an ellipsis if any were lost.
func Truncate(text string, maxLen int) string {
	if maxLen <= 0 {
		return ""
	}
	count, cut := 0, 0
	for i := range text {
		if count == maxLen {
			return text[:cut] + "…"
		}
		count, cut = count+1, i
	}
	return text
}
