package commands

import (
	"encoding/binary"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareHyperLogLogCommands() []Spec {
	return []Spec{
		{Name: "pfadd", Arity: -2, Flags: Write | DenyOOM | Fast, Keys: OneKey, Run: handlePfadd,
			Syntax: "key [element [element ...]]", Summary: "Adds elements to a HyperLogLog, and returns 1 if it has changed."},
		{Name: "pfcount", Arity: -2, Flags: ReadOnly | MayReplicate, Keys: AllKeys, Run: handlePfcount,
			Syntax: "key [key ...]", Summary: "Estimates the distinct elements. With one key it caches the count there, which dirties a watch."},
		{Name: "pfmerge", Arity: -2, Flags: Write | DenyOOM, Keys: AllKeys, Run: handlePfmerge,
			Syntax: "destination [source [source ...]]", Summary: "Adds the elements of some HyperLogLogs to another."},
	}
}

var errCorruptHyperLogLog = resp.Error("INVALIDOBJ Corrupted HLL object detected")

// readHeader returns nil for a missing key, and also fails the call for a string that is no HyperLogLog.
func (c *Call) readHeader(value *keyspace.String) hyperLogLog {
	if value == nil {
		return nil
	}
	header := make(hyperLogLog, hllHeaderSize)
	value.ReadAt(header, 0)
	if value.Len() < hllHeaderSize || string(header[:len(hllMagic)]) != hllMagic || header[hllEncodingOffset] > 1 || header.isDense() && value.Len() != hllDenseSize {
		c.Fail(resp.Error("WRONGTYPE Key is not a valid HyperLogLog string value."))
		return nil
	}
	return header
}

// mergeHyperLogLog raises the registers to those of a value, which may be nil, and reports whether it is dense.
func (c *Call) mergeHyperLogLog(registers *hllRegisters, value *keyspace.String) (isDense bool) {
	header := c.readHeader(value)
	if header == nil {
		return false
	}
	if c.ChargeLookups((hllRegisterCount + value.Len()) / bitmapBytesPerLookup); !hyperLogLog(value.Text()).mergeInto(registers) {
		c.Fail(errCorruptHyperLogLog)
	}
	return header.isDense()
}

// editHyperLogLog returns the call's value, which is created if it is missing. It is nil if the call fails.
func (c *Call) editHyperLogLog() (value *keyspace.String, isCreated bool) {
	if c.readHeader(readValue[*keyspace.String](c, c.Args[1])); c.Failed() || !c.ReserveBytes(hllDenseSize) {
		return nil, false
	}
	if isCreated = !c.DB.Has(c.Args[1]); isCreated {
		c.DB.Put(c.Args[1], keyspace.NewRawString(emptyHyperLogLog), 0)
	}
	value = c.DB.Edit(c.Args[1]).(*keyspace.String)
	value.WriteAt("", 0) // it takes the encoding of an edited string
	return value, isCreated
}

func handlePfadd(c *Call) resp.Value {
	value, isCreated := c.editHyperLogLog()
	if value == nil {
		return c.Failure()
	}
	changeCount := int(BoolToInt(isCreated).Int)
	// A few elements change a dense value in place, at the cost of what changes.
	const maxInPlaceElements = 16
	h := c.readHeader(value)
	isInPlace := h.isDense() && len(c.Args) <= maxInPlaceElements
	if !isInPlace {
		h = hyperLogLog(value.Text())
	}
	for _, element := range c.Args[2:] {
		index, rank := hashElement(element)
		var isChanged bool
		isValid := true
		if isInPlace {
			isChanged = raiseStoredRegister(value, index, rank)
		} else {
			c.ChargeLookups(h.estimateScanCost())
			isChanged, isValid = h.raise(index, rank, c.Config.HLLSparseMaxBytes)
		}
		if !isValid {
			c.Fail(errCorruptHyperLogLog)
			break
		}
		changeCount += int(BoolToInt(isChanged).Int)
	}
	if changeCount == 0 {
		return resp.Int(0)
	}
	if h.invalidateCache(); isInPlace {
		value.WriteAt(string(h), 0)
	} else {
		*value = *keyspace.NewRawString(string(h))
	}
	if !c.Failed() {
		c.DB.NotifyChange(c.Args[1], "pfadd")
		c.CountChanges(changeCount)
	}
	return resp.Int(1)
}

// estimateScanCost returns the lookups that finding one register is worth.
func (h hyperLogLog) estimateScanCost() int {
	if h.isDense() {
		return 0
	}
	return len(h) / bitmapBytesPerLookup
}

func raiseStoredRegister(value *keyspace.String, index int, rank uint8) (isChanged bool) {
	var pair [2]byte
	offset, shift := locateRegister(index)
	value.ReadAt(pair[:], offset)
	if isChanged = raiseRegister(pair[:], shift, rank); isChanged {
		value.WriteAt(string(pair[:]), offset)
	}
	return isChanged
}

func handlePfcount(c *Call) resp.Value {
	var registers hllRegisters
	if len(c.Args) > 2 {
		for _, key := range c.Args[1:] {
			c.mergeHyperLogLog(&registers, readValue[*keyspace.String](c, key))
		}
		return resp.Int(registers.estimateCardinality())
	}
	key := c.Args[1]
	value := readValue[*keyspace.String](c, key)
	header := c.readHeader(value)
	if header == nil {
		return resp.Int(0)
	}
	if value.Encoding() != "raw" && !c.IsQuery() {
		c.DB.Edit(key).(*keyspace.String).WriteAt("", 0)
	}
	if cached := int64(binary.LittleEndian.Uint64(header[hllCacheOffset:])); cached >= 0 {
		return resp.Int(cached)
	}
	c.mergeHyperLogLog(&registers, value)
	count := registers.estimateCardinality()
	if !c.Failed() && !c.IsQuery() {
		c.DB.Edit(key).(*keyspace.String).WriteAt(string(binary.LittleEndian.AppendUint64(nil, uint64(count))), hllCacheOffset)
		c.DB.NotifyWatchers(key, "pfcount")
	}
	return resp.Int(count)
}

func handlePfmerge(c *Call) resp.Value {
	var registers hllRegisters
	hasDenseSource := false
	for _, key := range c.Args[1:] {
		hasDenseSource = c.mergeHyperLogLog(&registers, readSource[*keyspace.String](c, key)) || hasDenseSource
	}
	value, _ := c.editHyperLogLog()
	if value == nil {
		return c.Failure()
	}
	h := hyperLogLog(value.Text())
	if hasDenseSource {
		h.convertToDense()
	}
	for index, rank := range registers {
		if rank > 0 {
			c.ChargeLookups(h.estimateScanCost())
			h.raise(index, rank, c.Config.HLLSparseMaxBytes)
		}
	}
	h.invalidateCache()
	*value = *keyspace.NewRawString(string(h))
	c.DB.NotifyChange(c.Args[1], "pfadd")
	return resp.OK
}
