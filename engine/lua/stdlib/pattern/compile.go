// Package pattern matches Lua 5.1 patterns without recursion, and reports the work that it does.
package pattern

import (
	"strings"

	"txlab/engine/lua/libm"
)

// MaxCaptures is the most captures that a pattern may have, as in Lua.
const MaxCaptures = 32

// Error is a syntax error in a pattern, with Lua's text.
type Error string

func (e Error) Error() string { return string(e) }

// ErrCaptureIndex reports a reference to a capture that is absent or still open.
const ErrCaptureIndex Error = "invalid capture index"

type opcode uint8

const (
	opByte     opcode = iota // one byte of the set
	opOptional               // ?
	opStar                   // *
	opPlus                   // +
	opLazy                   // -
	opOpen
	opClose
	opPosition
	opBackReference
	opBalanced
	opFrontier
	opEnd
	opError // Lua reports a malformed pattern only when matching gets that far
)

type item struct {
	set         byteSet
	opcode      opcode
	capture     uint8
	open, close byte
}

// Compile makes m match pattern. A leading ^ is an anchor only if anchorable.
func (m *Matcher) Compile(pattern string, anchorable bool) {
	pattern = libm.CString(pattern) // Lua 5.1 reads a pattern as a C string
	m.anchored = anchorable && strings.HasPrefix(pattern, "^")
	if m.anchored {
		pattern = pattern[1:]
	}
	m.items, m.captureCount, m.unclosedCaptures, m.positionCaptures, m.syntaxError = m.items[:0], 0, 0, 0, ""
	for pattern != "" {
		var next item
		if next, pattern, m.syntaxError = m.parseItem(pattern); m.syntaxError != "" {
			m.items = append(m.items, item{opcode: opError})
			return
		}
		m.items = append(m.items, next)
	}
}

func (m *Matcher) parseItem(pattern string) (next item, rest string, syntaxError Error) {
	switch {
	case pattern[0] == '(':
		if m.captureCount == MaxCaptures {
			return next, "", "too many captures"
		}
		capture := uint8(m.captureCount)
		m.captureCount++
		if strings.HasPrefix(pattern, "()") {
			m.positionCaptures |= 1 << capture
			return item{opcode: opPosition, capture: capture}, pattern[2:], ""
		}
		m.unclosedCaptures |= 1 << capture
		return item{opcode: opOpen, capture: capture}, pattern[1:], ""
	case pattern[0] == ')':
		for capture := m.captureCount - 1; capture >= 0; capture-- {
			if m.unclosedCaptures&(1<<capture) != 0 {
				m.unclosedCaptures &^= 1 << capture
				return item{opcode: opClose, capture: uint8(capture)}, pattern[1:], ""
			}
		}
		return next, "", "invalid pattern capture"
	case pattern == "$":
		return item{opcode: opEnd}, "", ""
	case strings.HasPrefix(pattern, "%b"):
		if len(pattern) < len("%b()") {
			return next, "", "unbalanced pattern"
		}
		return item{opcode: opBalanced, open: pattern[2], close: pattern[3]}, pattern[4:], ""
	case strings.HasPrefix(pattern, "%f"):
		if !strings.HasPrefix(pattern, "%f[") {
			return next, "", "missing '[' after '%f' in pattern"
		}
		next.opcode = opFrontier
		next.set, rest, syntaxError = parseSet(pattern[2:])
		return next, rest, syntaxError
	case len(pattern) > 1 && pattern[0] == '%' && pattern[1] >= '0' && pattern[1] <= '9':
		capture := int(pattern[1]) - '1'
		if capture < 0 || capture >= m.captureCount || m.unclosedCaptures&(1<<capture) != 0 {
			return next, "", ErrCaptureIndex
		}
		return item{opcode: opBackReference, capture: uint8(capture)}, pattern[2:], ""
	}
	next.set, rest, syntaxError = parseSet(pattern)
	if rest != "" {
		if suffix := strings.IndexByte("?*+-", rest[0]); suffix >= 0 {
			next.opcode, rest = opOptional+opcode(suffix), rest[1:]
		}
	}
	return next, rest, syntaxError
}
