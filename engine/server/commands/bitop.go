package commands

import (
	"crypto/subtle"
	"encoding/binary"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// bitChunk is the same part of each of BITOP's sources in turn.
type bitChunk struct {
	result, source []byte // result starts as the first source
	auxiliary      []byte // starts as zeros
}

// bitOperation folds each further source into a chunk, and then finishes it. Either function may be nil.
type bitOperation struct {
	needsTwoSources bool
	fold, finish    func(bitChunk)
}

var bitOperations = map[string]bitOperation{
	"AND":   {fold: func(c bitChunk) { combineWords(c.result, c.source, func(a, b uint64) uint64 { return a & b }) }},
	"OR":    {fold: func(c bitChunk) { combineWords(c.result, c.source, func(a, b uint64) uint64 { return a | b }) }},
	"XOR":   {fold: func(c bitChunk) { subtle.XORBytes(c.result, c.result, c.source) }},
	"NOT":   {finish: func(c bitChunk) { combineWords(c.result, c.result, func(a, _ uint64) uint64 { return ^a }) }},
	"DIFF":  {true, collectOthers, removeAuxiliary},
	"DIFF1": {true, collectOthers, func(c bitChunk) { combineWords(c.result, c.auxiliary, func(a, b uint64) uint64 { return b &^ a }) }},
	"ANDOR": {true, collectOthers, func(c bitChunk) { combineWords(c.result, c.auxiliary, func(a, b uint64) uint64 { return a & b }) }},
	"ONE":   {false, collectRepeated, removeAuxiliary},
}

func collectOthers(c bitChunk) {
	combineWords(c.auxiliary, c.source, func(a, b uint64) uint64 { return a | b })
}

// collectRepeated keeps in auxiliary the bits that more than one source has.
func collectRepeated(c bitChunk) {
	subtle.XORBytes(c.result, c.result, c.source)
	combineWords(c.source, c.result, func(a, b uint64) uint64 { return a &^ b })
	collectOthers(c)
}

func removeAuxiliary(c bitChunk) {
	combineWords(c.result, c.auxiliary, func(a, b uint64) uint64 { return a &^ b })
}

// combineWords is small enough to be inlined together with combine.
func combineWords(target, source []byte, combine func(a, b uint64) uint64) {
	for i := 0; i < len(target); i += 8 {
		binary.LittleEndian.PutUint64(target[i:], combine(binary.LittleEndian.Uint64(target[i:]), binary.LittleEndian.Uint64(source[i:])))
	}
}

func handleBitop(c *Call) resp.Value {
	name, keys := ToUpper(c.Args[1]), c.Args[3:]
	operation, isKnown := bitOperations[name]
	switch {
	case !isKnown:
		return ErrSyntax
	case name == "NOT" && len(keys) > 1:
		return resp.Error("ERR BITOP NOT must be called with a single source key.")
	case operation.needsTwoSources && len(keys) < 2:
		return Errorf("ERR BITOP %s must be called with at least two source keys.", name)
	}
	sources, length := make([]*keyspace.String, len(keys)), 0
	for i, key := range keys {
		if sources[i] = readSource[*keyspace.String](c, key); sources[i] == nil {
			sources[i] = keyspace.NewRawString("")
		}
		length = max(length, sources[i].Len())
	}
	if !c.ReserveBytes(int64(length)) {
		return c.Failure()
	}
	c.ChargeLookups(length * len(sources) / bitmapBytesPerLookup)
	return c.storeResult(c.Args[2], keyspace.NewRawString(combineBits(sources, length, operation)), "set")
}

func combineBits(sources []*keyspace.String, length int, operation bitOperation) string {
	const maxChunkSize = 8 << 10
	size := min(maxChunkSize, (length+7)&^7)
	chunk := bitChunk{make([]byte, size), make([]byte, size), make([]byte, size)}
	var combined strings.Builder
	combined.Grow(length)
	for combined.Len() < length {
		sources[0].ReadAt(chunk.result, combined.Len())
		clear(chunk.auxiliary)
		for _, source := range sources[1:] {
			source.ReadAt(chunk.source, combined.Len())
			operation.fold(chunk)
		}
		if operation.finish != nil {
			operation.finish(chunk)
		}
		combined.Write(chunk.result[:min(size, length-combined.Len())])
	}
	return combined.String()
}
