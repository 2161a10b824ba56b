package commands

import "strings"

// SlotCount is how many hash slots a cluster has.
const SlotCount = 16384

// ComputeSlot returns a key's hash slot: that of its hash tag if it has one, as in "{user:1}:cart".
func ComputeSlot(key string) int {
	if _, rest, found := strings.Cut(key, "{"); found {
		if tag, _, isClosed := strings.Cut(rest, "}"); isClosed && tag != "" {
			key = tag
		}
	}
	var crc uint16 // CRC-16/XMODEM
	for i := range len(key) {
		x := crc>>8 ^ uint16(key[i])
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return int(crc % SlotCount)
}

// matchesOnlySlot reports whether every key that a pattern can give is in one slot.
func matchesOnlySlot(pattern string, slot int) bool {
	special := strings.IndexAny(pattern, `*?[\`)
	if special < 0 {
		return ComputeSlot(pattern) == slot
	}
	_, rest, _ := strings.Cut(pattern[:special], "{")
	tag, _, isClosed := strings.Cut(rest, "}")
	return isClosed && tag != "" && ComputeSlot(pattern) == slot
}
