package syntax

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNumerals(t *testing.T) {
	for text, expected := range map[string]float64{
		"010": 10, "1e3": 1000, " \t0x10\n": 16, "-0x.8": -0.5, "0X1P4": 16, "+.5": 0.5, "5.": 5, "1\x00x": 1,
		"1e999": math.Inf(1), "-Infinity": math.Inf(-1), "1e-999": 0, "9007199254740993": 1 << 53,
	} {
		n, ok := ParseNumber(text)
		assert.True(t, ok, text)
		assert.Equal(t, expected, n, text)
	}
	for _, text := range []string{"", " ", ".", "0x", "1e", "1 2", "--1", "0b11", "1_000", "0x1_0", "1f", "nan(", "infin", "\x001"} {
		_, ok := ParseNumber(text)
		assert.False(t, ok, text)
	}
	for _, text := range []string{"nan", "-NaN", "nan(a_1)"} {
		n, ok := ParseNumber(text)
		assert.True(t, ok && math.IsNaN(n), text)
	}
}

func TestLimits(t *testing.T) {
	var names []string
	for i := range MaxUpvalues + 1 {
		names = append(names, fmt.Sprint("v", i))
	}
	list := strings.Join(names, ",")
	for source, expected := range map[string]string{
		"return " + strings.Repeat("(", 100_000):         "chunk has too many syntax levels",
		"return " + strings.Repeat("- ", 100_000):        "chunk has too many syntax levels",
		"return " + strings.Repeat("a..", 100_000):       "chunk has too many syntax levels",
		strings.Repeat("do ", 100_000):                   "chunk has too many syntax levels",
		"local a" + strings.Repeat(",a", MaxLocals):      "main function has more than 200 local variables",
		"f(a" + strings.Repeat(",a", MaxRegisters):       "function or expression too complex near 'a'",
		"a" + strings.Repeat(",a", MaxDepth):             "main function has more than 199 variables in assignment",
		"local " + list + " function f() return " + list: "function at line 1 has more than 60 upvalues",
		"f" + strings.Repeat("()", MaxTokens/2):          "chunk has more than 2000000 tokens",
	} {
		_, err := Parse(source, 1)
		assert.Equal(t, &Error{Line: 1, Message: expected}, err)
	}
}
