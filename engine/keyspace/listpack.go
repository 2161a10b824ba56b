package keyspace

import "txlab/engine/resp"

// Nothing here is stored in Redis's compact "listpack" form, but its size decides what OBJECT ENCODING reports
// of a list, and how much an approximate trim takes from a stream.

// emptyListpackSize is the bytes of a listpack's header and end mark.
const emptyListpackSize = 7

// computeListpackStringSize returns the bytes that a string takes in a listpack.
func computeListpackStringSize(text string) int {
	if n, isInteger := resp.ParseInt(text); isInteger {
		return computeListpackIntSize(n)
	}
	size := len(text) + 5
	if len(text) < 1<<6 {
		size = len(text) + 1
	} else if len(text) < 1<<12 {
		size = len(text) + 2
	}
	// The size is repeated after the element, seven bits to a byte.
	total := size + 1
	for rest := size >> 7; rest > 0; rest >>= 7 {
		total++
	}
	return total
}

// computeListpackIntSize returns the bytes that a number takes in a listpack.
func computeListpackIntSize(n int64) int {
	if 0 <= n && n < 1<<7 {
		return 2
	}
	for i, bits := range [...]int{12, 15, 23, 31} {
		if -1<<bits <= n && n < 1<<bits {
			return 3 + i
		}
	}
	return 10
}
