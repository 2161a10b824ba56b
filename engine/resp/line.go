package resp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"txlab/engine/message"
)

// The ways in which a line's quoting can be wrong.
var (
	ErrUnclosedQuote  error = new(message.New("resp.unclosedQuote"))
	ErrTextAfterQuote error = new(message.New("resp.textAfterQuote"))
)

const (
	// A vertical tab or a form feed is skipped between words, yet does not end one.
	spaces     = " \t\n\r\v\f"
	delimiters = " \t\n\r\"'"

	escapeLetters = "nrtba"
	escapedBytes  = "\n\r\t\b\a"
	hexDigits     = "0123456789abcdef"
)

// Split cuts a line into words as redis-cli does. Double quotes support \xFF, \n, \r, \t, \b and \a, and take
// any other character after a backslash as it is. Single quotes support only \'.
func Split(line string) ([]string, error) {
	var words []string
	for {
		line = strings.TrimLeft(line, spaces)
		if line == "" {
			return words, nil
		}
		end := strings.IndexAny(line, delimiters)
		if end < 0 {
			return append(words, line), nil
		}
		word := line[:end]
		line = line[end:]
		if line[0] == '"' || line[0] == '\'' {
			quoted, rest, err := cutQuoted(line)
			if err != nil {
				return nil, err
			}
			word, line = word+quoted, rest
		}
		words = append(words, word)
	}
}

// cutQuoted reads the quoted text with which line starts.
func cutQuoted(line string) (text, rest string, err error) {
	quote := line[0]
	var out []byte
	for i := 1; i < len(line); i++ {
		c := line[i]
		switch {
		case c == quote:
			rest = line[i+1:]
			if rest != "" && strings.IndexByte(spaces, rest[0]) < 0 {
				return "", "", ErrTextAfterQuote
			}
			return string(out), rest, nil
		case c != '\\' || i+1 == len(line):
		case quote == '"':
			var width int
			c, width = unescape(line[i+1:])
			i += width
		case line[i+1] == '\'':
			c = '\''
			i++
		}
		out = append(out, c)
	}
	return "", "", ErrUnclosedQuote
}

// unescape reads what follows a backslash between double quotes.
func unescape(text string) (c byte, width int) {
	if text[0] == 'x' && len(text) >= 3 {
		if n, err := strconv.ParseUint(text[1:3], 16, 8); err == nil {
			return byte(n), 3
		}
	}
	if i := strings.IndexByte(escapeLetters, text[0]); i >= 0 {
		return escapedBytes[i], 1
	}
	return text[0], 1
}

// Quote writes a word so that Split reads it back, in quotes only if it needs them.
func Quote(word string) string {
	if word != "" && utf8.ValidString(word) && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return string(appendQuoted(nil, word))
}

func needsQuotes(r rune) bool {
	return r == '"' || r == '\'' || unicode.IsSpace(r) || !isVisible(r)
}

// Join writes a command as one line that Split reads back.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Quote(arg)
	}
	return strings.Join(words, " ")
}

// isVisible is false for control characters, and for those that hide or reorder their neighbours.
// The two joiners are part of ordinary Persian and Indic words, and of emoji.
func isVisible(r rune) bool {
	return unicode.IsGraphic(r) || r == '\u200c' || r == '\u200d'
}

func appendQuoted(b []byte, text string) []byte {
	b = append(b, '"')
	b = appendEscaped(b, text, `"\`, "")
	return append(b, '"')
}

// appendEscaped writes readable UTF-8 as it is and other bytes as escapes. It puts a backslash before
// each character in marked, and lets the control characters in kept through.
func appendEscaped(b []byte, text, forcedEscapes, keptBytes string) []byte {
	for text != "" {
		r, width := utf8.DecodeRuneInString(text)
		switch {
		case strings.IndexByte(forcedEscapes, text[0]) >= 0:
			b = append(b, '\\', text[0])
		case isVisible(r) && (r != utf8.RuneError || width > 1), strings.IndexByte(keptBytes, text[0]) >= 0:
			b = append(b, text[:width]...)
		default:
			for i := range width {
				b = appendEscape(b, text[i])
			}
		}
		text = text[width:]
	}
	return b
}

func appendEscape(b []byte, c byte) []byte {
	if i := strings.IndexByte(escapedBytes, c); i >= 0 {
		return append(b, '\\', escapeLetters[i])
	}
	return append(b, '\\', 'x', hexDigits[c>>4], hexDigits[c&15])
}

// EscapeControls makes text safe to show on one line of a terminal, by escaping control characters and stray bytes.
func EscapeControls(text string) string {
	return string(appendEscaped(nil, text, "", ""))
}
