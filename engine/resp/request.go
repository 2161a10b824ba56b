package resp

import (
	"bytes"
	"fmt"
)

const (
	// MaxArguments is the maximum argument count of a request.
	MaxArguments = 1<<31 - 1
	// MaxInlineSize is the longest line that may arrive without its end.
	MaxInlineSize = 64 << 10
)

// ProtocolError is a malformed request. Nothing after it can be understood.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// RequestParser reads commands, framed or inline, from bytes that arrive in arbitrary chunks.
type RequestParser struct {
	// MaxBulk is the longest argument allowed.
	MaxBulk int

	args          []string
	remainingArgs int64 // arguments still to come in the current command
	awaitedSize   int   // of the argument that Next last stopped at, with its framing
}

// Next reads from the start of the input, and returns the bytes consumed. If the command is not complete
// there are no args yet: call again with what was left, and more. The slice is reused by the next call.
func (p *RequestParser) Next(input []byte) (args []string, consumed int, err error) {
	for p.remainingArgs == 0 {
		if consumed == len(input) {
			return nil, consumed, nil
		}
		if input[consumed] != '*' {
			args, size, err := parseInline(input[consumed:])
			if consumed += size; len(args) > 0 || size == 0 || err != nil {
				return args, consumed, err
			}
			continue
		}
		text, size, err := parseHeader(input[consumed:], "too big mbulk count string")
		if size == 0 {
			return nil, consumed, err
		}
		count, ok := ParseInt(text[1:])
		if !ok || count > MaxArguments {
			return nil, consumed, ProtocolError("invalid multibulk length")
		}
		consumed, p.remainingArgs, p.args = consumed+size, max(count, 0), p.args[:0]
	}
	for ; p.remainingArgs > 0; p.remainingArgs-- {
		size, err := p.parseBulk(input[consumed:])
		if size == 0 {
			return nil, consumed, err
		}
		consumed += size
	}
	return p.args, consumed, nil
}

// PendingArgCount counts the arguments that have been read of a command that is not complete.
func (p *RequestParser) PendingArgCount() int {
	if p.remainingArgs == 0 {
		return 0
	}
	return len(p.args)
}

// AwaitedSize returns how much input the incomplete argument at which Next stopped takes, or 0 if that is not known.
func (p *RequestParser) AwaitedSize() int { return p.awaitedSize }

// parseHeader finds a line that ends in a carriage return and one more byte. Its size is 0 until all of it is there.
func parseHeader(input []byte, overflowError ProtocolError) (text []byte, size int, err error) {
	end := bytes.IndexByte(input, '\r')
	if end > MaxInlineSize || end < 0 && len(input) > MaxInlineSize {
		return nil, 0, overflowError
	}
	if end < 0 || end+2 > len(input) {
		return nil, 0, nil
	}
	return input[:end], end + 2, nil
}

func (p *RequestParser) parseBulk(input []byte) (size int, err error) {
	p.awaitedSize = 0
	text, start, err := parseHeader(input, "too big bulk count string")
	if start == 0 {
		return 0, err
	}
	if input[0] != '$' {
		return 0, ProtocolError(fmt.Sprintf("expected '$', got '%s'", input[:1]))
	}
	length, ok := ParseInt(text[1:])
	if !ok || length < 0 || length > int64(p.MaxBulk) {
		return 0, ProtocolError("invalid bulk length")
	}
	if length > int64(len(input)-start-2) {
		p.awaitedSize = start + int(length) + 2
		return 0, nil
	}
	// Clients repeat themselves, so the previous command's argument at this index often saves an allocation.
	word, n := input[start:][:length], len(p.args)
	if n < cap(p.args) && p.args[:n+1][n] == string(word) {
		p.args = p.args[:n+1]
	} else {
		p.args = append(p.args, string(word))
	}
	return start + len(word) + 2, nil
}

func parseInline(input []byte) (args []string, size int, err error) {
	end := bytes.IndexByte(input, '\n')
	if end > MaxInlineSize || end < 0 && len(input) > MaxInlineSize {
		return nil, 0, ProtocolError("too big inline request")
	}
	if end < 0 {
		return nil, 0, nil
	}
	if args, err = Split(string(bytes.TrimSuffix(input[:end], []byte("\r")))); err != nil {
		return nil, 0, ProtocolError("unbalanced quotes in request")
	}
	return args, end + 1, nil
}
