package randomlua

import (
	"iter"
	"os"
	"strconv"
)

// Seeds returns the seeds that a test should try: TXLAB_LUA_PROGRAMS of them, or its
// own quick number, starting at TXLAB_FIRST_PROGRAM.
func Seeds(defaultCount uint64) iter.Seq[uint64] {
	first, count := readEnvironment("TXLAB_FIRST_PROGRAM", 0), readEnvironment("TXLAB_LUA_PROGRAMS", defaultCount)
	return func(yield func(uint64) bool) {
		for seed := first; seed < first+count && yield(seed); seed++ {
		}
	}
}

func readEnvironment(name string, defaultValue uint64) uint64 {
	if n, err := strconv.ParseUint(os.Getenv(name), 10, 64); err == nil {
		return n
	}
	return defaultValue
}
