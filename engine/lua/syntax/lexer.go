package syntax

import (
	"strconv"
	"strings"

	"txlab/engine/lua/libm"
)

// A token's kind is its own text for keywords and symbols, or one of these.
const (
	nameToken   = "<name>"
	numberToken = "<number>"
	stringToken = "<string>"
	endToken    = "<eof>"
)

type token struct {
	kind      string
	text      string // a name, a numeral, or a string's value
	delimiter string // a string's opening delimiter
	number    float64
}

// formatNear is the token as a message shows it.
func (t token) formatNear() string {
	switch {
	case t.kind == stringToken:
		return t.delimiter + t.text + strings.ReplaceAll(t.delimiter, "[", "]")
	case t.kind == nameToken || t.kind == numberToken:
		return t.text
	case t.kind == "\x00":
		return ""
	case t.kind[0] < ' ' || t.kind[0] == 0x7f:
		return "char(" + strconv.Itoa(int(t.kind[0])) + ")"
	}
	return t.kind
}

type lexer struct {
	source string
	at     int
	line   int
}

// fail stops the parse. Parse recovers the error.
func (l *lexer) fail(message, near string) {
	if near != "" {
		near = libm.CString(near)
		message += " near '" + near + "'"
	}
	panic(&Error{Line: l.line, Message: message})
}

func isDigit(c byte) bool   { return c >= '0' && c <= '9' }
func isLetter(c byte) bool  { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }
func isNewline(c byte) bool { return c == '\n' || c == '\r' }

func skipWord(text string, at int) int {
	for at < len(text) && (isLetter(text[at]) || isDigit(text[at])) {
		at++
	}
	return at
}

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}

func (l *lexer) isAtEnd() bool { return l.at >= len(l.source) }

// peek returns the byte at an offset from here, or 0 past the end.
func (l *lexer) peek(offset int) byte {
	if l.at+offset >= len(l.source) {
		return 0
	}
	return l.source[l.at+offset]
}

// skipNewline passes one line break: \n, \r, \r\n or \n\r.
func (l *lexer) skipNewline() {
	if next := l.peek(1); isNewline(next) && next != l.peek(0) {
		l.at++
	}
	l.at++
	l.line++
}

func (l *lexer) scan() token {
	for !l.isAtEnd() {
		switch c := l.peek(0); {
		case isNewline(c):
			l.skipNewline()
		case c == ' ' || c >= '\t' && c <= '\r':
			l.at++
		case c == '-' && l.peek(1) == '-':
			l.skipComment()
		case isLetter(c):
			word := l.consume(skipWord(l.source, l.at) - l.at)
			if isKeyword(word) {
				return token{kind: word}
			}
			return token{kind: nameToken, text: word}
		case isDigit(c) || c == '.' && isDigit(l.peek(1)):
			return l.scanNumeral()
		case c == '"' || c == '\'':
			return l.scanQuotedString()
		case c == '[' && (l.peek(1) == '[' || l.peek(1) == '='):
			open := l.scanLongBracket()
			if !strings.HasSuffix(open, "[") {
				l.fail("invalid long string delimiter", open)
			}
			return token{kind: stringToken, delimiter: open, text: l.scanLongString(open, "string")}
		default:
			return token{kind: l.consume(l.measureSymbol())}
		}
	}
	return token{kind: endToken}
}

func (l *lexer) consume(n int) string {
	l.at += n
	return l.source[l.at-n : l.at]
}

func (l *lexer) measureSymbol() int {
	switch c := l.peek(0); {
	case c == '.' && l.peek(1) == '.' && l.peek(2) == '.':
		return 3
	case c == '.' && l.peek(1) == '.', l.peek(1) == '=' && strings.IndexByte("=~<>", c) >= 0:
		return 2
	}
	return 1
}

func (l *lexer) skipComment() {
	l.at += 2
	if l.peek(0) == '[' {
		if open := l.scanLongBracket(); len(open) > 1 && strings.HasSuffix(open, "[") {
			l.scanLongString(open, "comment")
			return
		}
	}
	for !l.isAtEnd() && !isNewline(l.peek(0)) {
		l.at++
	}
}

// scanLongBracket takes a "[", any "=" after it, and a second "[" if there is one.
func (l *lexer) scanLongBracket() string {
	n := 1
	for l.peek(n) == '=' {
		n++
	}
	if l.peek(n) == '[' {
		n++
	}
	return l.consume(n)
}

// scanLongString reads the rest of a long string or comment.
func (l *lexer) scanLongString(open, description string) string {
	closing := strings.ReplaceAll(open, "[", "]")
	if isNewline(l.peek(0)) {
		l.skipNewline()
	}
	var text strings.Builder
	for !strings.HasPrefix(l.source[l.at:], closing) {
		switch {
		case l.isAtEnd():
			l.fail("unfinished long "+description, endToken)
		case isNewline(l.peek(0)):
			l.skipNewline()
			text.WriteByte('\n')
		default:
			text.WriteString(l.consume(1))
		}
	}
	l.at += len(closing)
	return text.String()
}

// scanNumeral takes everything that looks like part of a number before validating it,
// so that "1..2" and "3rd" are malformed numbers.
func (l *lexer) scanNumeral() token {
	n := 0
	for isDigit(l.peek(n)) || l.peek(n) == '.' {
		n++
	}
	if l.peek(n)|0x20 == 'e' && (l.peek(n+1) == '+' || l.peek(n+1) == '-') {
		n += 2
	}
	text := l.consume(skipWord(l.source, l.at+n) - l.at)
	number, ok := ParseNumber(text)
	if !ok {
		l.fail("malformed number", text)
	}
	return token{kind: numberToken, text: text, number: number}
}

func (l *lexer) scanQuotedString() token {
	quote := l.consume(1)
	var text strings.Builder
	for {
		switch c := l.peek(0); {
		case l.isAtEnd():
			l.fail("unfinished string", endToken)
		case isNewline(c):
			l.fail("unfinished string", quote+text.String())
		case c == quote[0]:
			l.at++
			return token{kind: stringToken, delimiter: quote, text: text.String()}
		case c == '\\' && l.at+1 < len(l.source):
			l.at++
			code := l.scanEscape()
			if code > 0xff {
				l.fail("escape sequence too large", quote+text.String())
			}
			text.WriteByte(byte(code))
		default:
			text.WriteByte(c)
			l.at++
		}
	}
}

// scanEscape reads what follows a backslash. An unknown escape stands for itself.
func (l *lexer) scanEscape() int {
	c := l.peek(0)
	if isNewline(c) {
		l.skipNewline()
		return '\n'
	}
	if isDigit(c) {
		code := 0
		for n := 0; n < 3 && isDigit(l.peek(0)); n++ {
			code = code*10 + int(l.consume(1)[0]-'0')
		}
		return code
	}
	l.at++
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		return int("\a\b\f\n\r\t\v"[i])
	}
	return int(c)
}

// FindInStrings returns the line, from 1, of the first string literal that contains text, or 0. It stops at a lexical error.
func FindInStrings(source, text string) (line int) {
	var err *Error
	defer RecoverError(&err)
	l := lexer{source: source, line: 1}
	for t := l.scan(); t.kind != endToken; t = l.scan() {
		if _, after, found := strings.Cut(t.text, text); found && t.kind == stringToken {
			if t.delimiter[0] == '[' {
				return l.line - strings.Count(after, "\n")
			}
			return l.line
		}
	}
	return 0
}
