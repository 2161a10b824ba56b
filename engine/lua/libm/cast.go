package libm

import (
	"math"
	"strings"
)

// Int64 is C's cast to long on x86-64: NaN and numbers out of range become the least integer.
func Int64(f float64) int64 {
	if f >= -0x1p63 && f < 0x1p63 {
		return int64(f)
	}
	return math.MinInt64
}

// Uint64 is C's cast to unsigned long on x86-64.
func Uint64(f float64) uint64 {
	if f >= 0x1p63 {
		return uint64(Int64(f-0x1p63)) ^ 1<<63
	}
	return uint64(Int64(f))
}

// Int32 is how Lua reads a C int: a cast to long, then its low 32 bits.
func Int32(f float64) int32 { return int32(Int64(f)) }

// CString is as much of text as C reads: up to its first zero byte.
func CString(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
