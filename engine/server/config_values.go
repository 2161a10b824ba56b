package server

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// validator returns a parameter's new value as CONFIG GET will show it, or an error text.
type validator func(value, current string) (stored, errorText string)

const readOnlyErrorPrefix = "can't set "

func rejectImmutable(_, _ string) (string, string) {
	return "", readOnlyErrorPrefix + "immutable config"
}

func rejectProtected(_, _ string) (string, string) {
	return "", readOnlyErrorPrefix + "protected config"
}

func acceptString(value, _ string) (string, string) { return value, "" }

func validateBool(value, _ string) (string, string) {
	if !commands.IsKeyword(value, "yes") && !commands.IsKeyword(value, "no") {
		return "", "argument must be 'yes' or 'no'"
	}
	return commands.ToLower(value), ""
}

func makeEnumValidator(choices string) validator {
	return func(value, _ string) (string, string) {
		for choice := range strings.SplitSeq(choices, ", ") {
			if commands.IsKeyword(value, choice) {
				return choice, ""
			}
		}
		return "", "argument(s) must be one of the following: " + choices
	}
}

func validateRange(n, low, high int64) (string, string) {
	if n < low || n > high {
		return "", fmt.Sprintf("argument must be between %d and %d inclusive", low, high)
	}
	return strconv.FormatInt(n, 10), ""
}

func makeIntValidator(low, high int64) validator {
	return func(value, _ string) (string, string) {
		n, ok := resp.ParseInt(value)
		if !ok {
			return "", "argument couldn't be parsed into an integer"
		}
		return validateRange(n, low, high)
	}
}

// validateFrequency is for hz, which Redis clamps.
func validateFrequency(value, current string) (string, string) {
	stored, errorText := makeIntValidator(0, math.MaxInt32)(value, current)
	n, _ := resp.ParseInt(stored)
	return strconv.FormatInt(min(max(n, 1), 500), 10), errorText
}

// splitSize reads digits, then b, k, kb, m, mb, g or gb. A number that is too large becomes the largest.
func splitSize(text string) (n, factor uint64, ok bool) {
	const maxDigits = 127
	unit := strings.TrimLeft(text, "0123456789")
	digits := strings.TrimSuffix(text, unit)
	factor = map[string]uint64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}[commands.ToLower(unit)]
	n, _ = strconv.ParseUint("0"+digits, 10, 64)
	return n, factor, factor != 0 && len(digits) <= maxDigits
}

// ParseMemory reads a size as Redis's parameters give one, but refuses one that overflows.
func ParseMemory(text string) (int64, bool) {
	n, factor, ok := splitSize(text)
	if !ok || n > math.MaxInt64/factor {
		return 0, false
	}
	return int64(n * factor), true
}

// validateMemory lets a size wrap around, as Redis does.
func validateMemory(value, _ string) (string, string) {
	n, factor, ok := splitSize(value)
	if !ok {
		return "", "argument must be a memory value"
	}
	return strconv.FormatUint(n*factor, 10), ""
}

func makeMemoryValidator(low int64) validator {
	return func(value, current string) (string, string) {
		stored, errorText := validateMemory(value, current)
		if n, isInRange := resp.ParseInt(stored); isInRange {
			return validateRange(n, low, math.MaxInt64)
		}
		_, rangeError := validateRange(-1, low, math.MaxInt64)
		return "", cmp.Or(errorText, rangeError)
	}
}

// validateMemoryOrPercent takes a size that wraps around to a negative number for a percentage, since Redis stores one so.
func validateMemoryOrPercent(value, _ string) (string, string) {
	n, factor, isSize := splitSize(value)
	percent := -(n * factor)
	if isSize && int64(n*factor) >= 0 {
		return strconv.FormatUint(n*factor, 10), ""
	} else if !isSize {
		digits, isPercent := strings.CutSuffix(value, "%")
		n, ok := resp.ParseInt(digits)
		if percent = uint64(n); !isPercent || !ok || n < 0 {
			return "", "argument must be a memory or percent value"
		}
	}
	switch {
	case percent > 100:
		return "", "percentage argument must be less or equal to 100"
	case percent == 0:
		return "0", ""
	}
	return strconv.FormatUint(percent, 10) + "%", ""
}

func validateSavePoints(value, _ string) (string, string) {
	const errorText = "Invalid save parameters"
	tokens := strings.Fields(value)
	if len(tokens)%2 != 0 {
		return "", errorText
	}
	for i, word := range tokens {
		if n, ok := resp.ParseInt(word); !ok || n < 0 || n == 0 && i%2 == 0 {
			return "", errorText
		}
	}
	return strings.Join(tokens, " "), ""
}

// validateOutputLimits replaces the limits of the classes of client that the value names.
func validateOutputLimits(value, current string) (string, string) {
	tokens, limits := strings.Fields(value), strings.Fields(current)
	if len(tokens) == 0 || len(tokens)%4 != 0 {
		return "", "Wrong number of arguments in buffer limit configuration."
	}
	for class := range slices.Chunk(tokens, 4) {
		index := slices.Index(limits, strings.Replace(commands.ToLower(class[0]), "replica", "slave", 1))
		if index%4 != 0 {
			return "", "Invalid client class specified in buffer limit configuration."
		}
		for i, word := range class[1:] {
			stored, errorText := validateMemory(word, "")
			if errorText != "" {
				return "", "Error in hard, soft or soft_seconds setting in buffer limit configuration."
			}
			limits[index+1+i] = stored
		}
	}
	return strings.Join(limits, " "), ""
}
