package resp

import (
	"bufio"
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var wireForms = []struct {
	value        Value
	resp2, resp3 string
}{
	{Null, "$-1\r\n", "_\r\n"},
	{OK, "+OK\r\n", "+OK\r\n"},
	{Error("ERR no"), "-ERR no\r\n", "-ERR no\r\n"},
	{Int(int64(math.MinInt64)), ":-9223372036854775808\r\n", ":-9223372036854775808\r\n"},
	{Bulk("a\r\n\x00"), "$4\r\na\r\n\x00\r\n", "$4\r\na\r\n\x00\r\n"},
	{Bool(true), ":1\r\n", "#t\r\n"},
	{Text("hi"), "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n"},
	{Value{Kind: KindBigNumber, Str: "12"}, "$2\r\n12\r\n", "(12\r\n"},
	{Array(Map(Bulk("k"), Set(Bool(false)))), "*1\r\n*2\r\n$1\r\nk\r\n*1\r\n:0\r\n", "*1\r\n%1\r\n$1\r\nk\r\n~1\r\n#f\r\n"},
	{Push(Int(1)), "*1\r\n:1\r\n", ">1\r\n:1\r\n"},
}

func parseWire(wire string) (Value, error) {
	return ReadReply(bufio.NewReader(strings.NewReader(wire)))
}

func TestReplyEncodingRoundTrips(t *testing.T) {
	for _, form := range wireForms {
		assert.Equal(t, form.resp2, string(Append(nil, form.value, 2)))
		assert.Equal(t, form.resp3, string(Append(nil, form.value, 3)))
		for wire, expected := range map[string]Value{form.resp2: Downgrade(form.value), form.resp3: form.value} {
			actual, err := parseWire(wire)
			require.NoError(t, err)
			assert.Equal(t, expected, actual)
		}
	}
}

func TestALineBreakCannotForgeAReply(t *testing.T) {
	assert.Equal(t, "-ERR a  +OK\r\n", string(Append(nil, Error("ERR a\r\n+OK"), 2)))
}

func TestDoublesPrintAsRedisPrintsThem(t *testing.T) {
	for _, text := range []string{
		"0", "-0", "inf", "-inf", "3", "-1.5", "0.1", "0.30000000000000004", "0.000001", "1e-7", "1.25e-5", "5e-324", "1e+20",
		"1879220920773845.3", "545377003825868830000", "2.9802322387695313e-8", "99999999999999990000000", "9.999999999999999e+125",
	} {
		f, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		assert.Equal(t, text, FormatDouble(f))
	}
}

func TestParseIntIsStrict(t *testing.T) {
	for _, text := range []string{"", "-", "-0", "+1", "01", " 1", "1 ", "1.0", "9223372036854775808", "-9223372036854775809", "18446744073709551617"} {
		_, ok := ParseInt(text)
		assert.False(t, ok, "%q", text)
	}
	n, _ := ParseInt("9223372036854775807")
	assert.Equal(t, int64(math.MaxInt64), n)
}

// parseInChunks feeds a parser size bytes at a time.
func parseInChunks(input []byte, size int) (commands [][]string, err error) {
	parser := RequestParser{MaxBulk: 1000}
	var buffer []byte
	for chunk := range slices.Chunk(input, size) {
		buffer = append(buffer, chunk...)
		for {
			args, consumed, err := parser.Next(buffer)
			if buffer = buffer[consumed:]; err != nil {
				return commands, err
			}
			if args == nil {
				break
			}
			commands = append(commands, slices.Clone(args))
		}
	}
	return commands, nil
}

const mixedRequests = "*2\r\n$3\r\nGET\r\n$0\r\n\r\n*0\r\n*-1\r\n\r\n  \nSET k \"a b\"\r\n*1\r\n$4\r\n\r\n\r\n\r\nPING\n"

func TestRequestsParseAcrossAnyChunkBoundary(t *testing.T) {
	for size := range len(mixedRequests) {
		commands, err := parseInChunks([]byte(mixedRequests), size+1)
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"GET", ""}, {"SET", "k", "a b"}, {"\r\n\r\n"}, {"PING"}}, commands)
	}
}

func FuzzRequestParser(f *testing.F) {
	f.Add([]byte(mixedRequests), uint8(1))
	f.Add([]byte("*1\r\n$1001\r\n"), uint8(3))
	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		complete, completeErr := parseInChunks(input, len(input)+1)
		fragmented, fragmentedErr := parseInChunks(input, int(size)+1)
		require.Equal(t, complete, fragmented)
		require.Equal(t, completeErr, fragmentedErr)
		for _, args := range complete {
			if !slices.ContainsFunc(args, func(arg string) bool { return len(arg) > 1000 }) {
				reparsed, err := parseInChunks(AppendCommand(nil, args), 7)
				require.NoError(t, err)
				require.Equal(t, [][]string{args}, reparsed)
			}
		}
	})
}

func FuzzReadReply(f *testing.F) {
	for _, form := range wireForms {
		f.Add([]byte(form.resp3))
	}
	f.Add([]byte("|1\r\n+a\r\n+b\r\n,1.5e300\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		value, err := ReadReply(bufio.NewReader(bytes.NewReader(input)))
		if err != nil {
			return
		}
		for protocol := 2; protocol <= 3; protocol++ {
			wire := string(Append(nil, value, protocol))
			reparsed, err := parseWire(wire)
			require.NoError(t, err)
			require.Equal(t, wire, string(Append(nil, reparsed, protocol)))
		}
	})
}
