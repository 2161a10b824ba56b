package resp

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// MaxReplyDepth bounds the nesting that ReadReply follows.
const MaxReplyDepth = 20_000

// ReadReply reads one RESP2 or RESP3 reply. Attributes are skipped.
func ReadReply(r *bufio.Reader) (Value, error) { return readReply(r, 0) }

func readReply(r *bufio.Reader, depth int) (Value, error) {
	if depth > MaxReplyDepth {
		return Null, fmt.Errorf("reply nested more than %d deep", MaxReplyDepth)
	}
	line, err := r.ReadString('\n')
	if err != nil {
		return Null, err
	}
	if len(line) < 3 || !strings.HasSuffix(line, "\r\n") {
		return Null, errMalformedReply(line)
	}
	marker, text := line[0], line[1:len(line)-2]
	n, isNumber := ParseInt(text)
	switch {
	case marker == '+':
		return Status(text), nil
	case marker == '-':
		return Error(text), nil
	case marker == '(':
		return Value{Kind: KindBigNumber, Str: text}, nil
	case marker == ':' && isNumber:
		return Int(n), nil
	case marker == '#' && (text == "t" || text == "f"):
		return Bool(text == "t"), nil
	case marker == '_' && text == "", marker == '$' && n == -1:
		return Null, nil
	case marker == '*' && n == -1:
		return NullArray, nil
	case marker == ',':
		f, err := strconv.ParseFloat(strings.Replace(text, "-nan", "nan", 1), 64)
		return Double(f), err
	case !isNumber || n < 0 || n > MaxArguments:
		return Null, errMalformedReply(line)
	case marker == '$':
		return readSized(r, KindBulk, n)
	case marker == '=' && n >= int64(len("txt:")):
		return readSized(r, KindVerbatim, n)
	case marker == '*':
		return readItems(r, KindArray, n, depth)
	case marker == '~':
		return readItems(r, KindSet, n, depth)
	case marker == '>':
		return readItems(r, KindPush, n, depth)
	case marker == '%':
		return readItems(r, KindMap, 2*n, depth)
	case marker == '|':
		if _, err := readItems(r, KindMap, 2*n, depth); err != nil {
			return Null, err
		}
		return readReply(r, depth+1)
	}
	return Null, errMalformedReply(line)
}

func errMalformedReply(line string) error { return fmt.Errorf("malformed reply %.60q", line) }

// readSized grows with what arrives, so a false length allocates nothing.
func readSized(r *bufio.Reader, kind Kind, size int64) (Value, error) {
	var bytes strings.Builder
	if _, err := io.CopyN(&bytes, r, size+2); err != nil {
		return Null, err
	}
	text, ok := strings.CutSuffix(bytes.String(), "\r\n")
	if !ok {
		return Null, errMalformedReply(text)
	}
	return Value{Kind: kind, Str: text}, nil
}

func readItems(r *bufio.Reader, kind Kind, count int64, depth int) (Value, error) {
	v := Value{Kind: kind}
	for range count {
		item, err := readReply(r, depth+1)
		if err != nil {
			return Null, err
		}
		v.Items = append(v.Items, item)
	}
	return v, nil
}
