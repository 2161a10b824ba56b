package commands

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"txlab/engine/lua/libm"
)

// A HyperLogLog is a string in Redis's format: a header, and then 16,384 registers, packed (dense) or run-length encoded (sparse).
const (
	hllIndexBits     = 14
	hllRegisterCount = 1 << hllIndexBits
	hllRegisterBits  = 6
	hllMaxRank       = 64 - hllIndexBits + 1

	hllMagic          = "HYLL"
	hllEncodingOffset = 4 // the byte there is 0 for dense and 1 for sparse
	hllCacheOffset    = 8 // of the last count, in little-endian order. Its top bit marks it as stale.
	hllHeaderSize     = 16
	hllDenseSize      = hllHeaderSize + hllRegisterCount*hllRegisterBits/8

	// The limits of the sparse opcodes: 00llllll and 01llllll llllllll are runs of zeros, and 1vvvvvll is a run of a value.
	hllMaxShortZeroRun = 64
	hllMaxSparseValue  = 32
	hllMaxValueRun     = 4

	emptyHyperLogLog = hllMagic + "\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x7f\xff"
)

// hyperLogLog is the bytes of a value whose header is valid.
type hyperLogLog []byte

type hllRegisters [hllRegisterCount]uint8

func (h hyperLogLog) isDense() bool    { return h[hllEncodingOffset] == 0 }
func (h hyperLogLog) invalidateCache() { h[hllHeaderSize-1] |= 0x80 }

// hashElement returns an element's register, and the rank that it may raise the register to. The hash is MurmurHash64A.
func hashElement(element string) (index int, rank uint8) {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	hash := seed ^ uint64(len(element))*multiplier
	for ; len(element) >= 8; element = element[8:] {
		word := readWord(element) * multiplier
		hash = (hash ^ (word^word>>shift)*multiplier) * multiplier
	}
	if element != "" {
		var tail [8]byte
		copy(tail[:], element)
		hash = (hash ^ binary.LittleEndian.Uint64(tail[:])) * multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	hash ^= hash >> shift
	return int(hash % hllRegisterCount), uint8(1 + bits.TrailingZeros64(hash>>hllIndexBits|1<<(hllMaxRank-1)))
}

// locateRegister returns the offset of the two bytes that hold a dense register, and its shift within them.
func locateRegister(index int) (offset, shift int) {
	offset = min(hllHeaderSize+index*hllRegisterBits/8, hllDenseSize-2)
	return offset, index*hllRegisterBits - (offset-hllHeaderSize)*8
}

func readRegister(pair []byte, shift int) uint8 {
	return uint8(binary.LittleEndian.Uint16(pair)>>shift) % (1 << hllRegisterBits)
}

// raiseRegister reports whether the register was lower than rank.
func raiseRegister(pair []byte, shift int, rank uint8) bool {
	old := readRegister(pair, shift)
	if old < rank {
		binary.LittleEndian.PutUint16(pair, binary.LittleEndian.Uint16(pair)^uint16(old^rank)<<shift)
	}
	return old < rank
}

// hllRun is one sparse opcode: length registers of one value, in size bytes.
type hllRun struct {
	value        uint8
	length, size int
}

func (h hyperLogLog) readRun(offset int) hllRun {
	switch opcode := h[offset]; {
	case opcode >= 0x80:
		return hllRun{opcode>>2&0x1f + 1, int(opcode&3) + 1, 1}
	case opcode < 0x40:
		return hllRun{0, int(opcode) + 1, 1}
	case offset+1 == len(h): // Redis reads the zero byte after the string
		return hllRun{0, int(opcode&0x3f)<<8 + 1, 2}
	}
	return hllRun{0, int(binary.BigEndian.Uint16(h[offset:])&0x3fff) + 1, 2}
}

func appendRun(b []byte, value uint8, length int) []byte {
	switch {
	case length == 0:
		return b
	case value > 0:
		return append(b, 0x80|(value-1)<<2|byte(length-1))
	case length <= hllMaxShortZeroRun:
		return append(b, byte(length-1))
	}
	return binary.BigEndian.AppendUint16(b, 0x4000|uint16(length-1))
}

// mergeInto raises each register to this value's. It fails if the runs do not cover the registers exactly.
func (h hyperLogLog) mergeInto(registers *hllRegisters) (isValid bool) {
	if h.isDense() {
		for index := range registers {
			offset, shift := locateRegister(index)
			registers[index] = max(registers[index], readRegister(h[offset:], shift))
		}
		return true
	}
	index := 0
	for offset := hllHeaderSize; offset < len(h); {
		run := h.readRun(offset)
		if index+run.length > hllRegisterCount {
			return false
		}
		for i := index; run.value > 0 && i < index+run.length; i++ {
			registers[i] = max(registers[i], run.value)
		}
		index, offset = index+run.length, offset+run.size
	}
	return index == hllRegisterCount
}

func (h *hyperLogLog) convertToDense() (isValid bool) {
	if h.isDense() {
		return true
	}
	var registers hllRegisters
	if !h.mergeInto(&registers) {
		return false
	}
	dense := make(hyperLogLog, hllDenseSize)
	copy(dense, (*h)[:hllHeaderSize])
	dense[hllEncodingOffset] = 0
	for index, rank := range registers {
		offset, shift := locateRegister(index)
		raiseRegister(dense[offset:], shift, rank)
	}
	*h = dense
	return true
}

// raise sets a register to rank unless it is higher. A sparse value that would grow past maxSparseSize becomes dense.
func (h *hyperLogLog) raise(index int, rank uint8, maxSparseSize int) (isChanged, isValid bool) {
	if !h.isDense() && rank <= hllMaxSparseValue {
		previous, offset, first := hllHeaderSize, hllHeaderSize, 0
		var run hllRun
		for ; ; previous, offset, first = offset, offset+run.size, first+run.length {
			if offset >= len(*h) {
				return false, false
			}
			if run = h.readRun(offset); index < first+run.length {
				break
			}
		}
		if run.value >= rank {
			return false, true
		}
		split := appendRun(appendRun(appendRun(nil, run.value, index-first), rank, 1), run.value, first+run.length-index-1)
		if growth := len(split) - run.size; growth <= 0 || len(*h)+growth <= maxSparseSize {
			*h = slices.Replace(*h, offset, min(offset+run.size, len(*h)), split...)
			h.joinRuns(previous)
			h.invalidateCache()
			return true, true
		}
	}
	if !h.convertToDense() {
		return false, false
	}
	offset, shift := locateRegister(index)
	return raiseRegister((*h)[offset:], shift, rank), true
}

// joinRuns joins neighbouring runs of one value. It looks exactly as far as Redis does, so that the bytes are the same.
func (h *hyperLogLog) joinRuns(offset int) {
	const maxSteps = 5
	for step := 0; step < maxSteps && offset+1 < len(*h); step++ {
		run, next := h.readRun(offset), h.readRun(offset+1)
		if run.value > 0 && run.value == next.value && run.length+next.length <= hllMaxValueRun {
			*h = slices.Replace(*h, offset, offset+2, appendRun(nil, run.value, run.length+next.length)...)
		} else {
			offset += run.size
		}
	}
}

// estimateCardinality is the estimator of Otmar Ertl's "New cardinality estimation algorithms for HyperLogLog sketches".
// Each product is converted, so that no processor fuses it with a sum.
func (r *hllRegisters) estimateCardinality() int64 {
	const m, alpha = float64(hllRegisterCount), 0.721347520444481703680
	var histogram [1 << hllRegisterBits]float64
	for _, rank := range r {
		histogram[rank]++
	}
	z := float64(m * computeTau((m-histogram[hllMaxRank])/m))
	for rank := hllMaxRank - 1; rank >= 1; rank-- {
		z = float64((z + histogram[rank]) * 0.5)
	}
	z += float64(m * computeSigma(histogram[0]/m))
	return libm.Int64(math.Round(alpha * m * m / z))
}

func computeSigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, weight := x, 1.0; ; weight += weight {
		x = float64(x * x)
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

func computeTau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	for sum, weight := 1-x, 0.5; ; weight *= 0.5 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
