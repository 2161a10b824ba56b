package commands

import (
	"math"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

type streamID = keyspace.StreamID

var errStreamID = resp.Error("ERR Invalid stream ID specified as stream command argument")

// maxStreamIDText is the longest ID that Redis will try to read.
const maxStreamIDText = 127

// parseStreamID reads "time-number", or "time" with the given number.
func parseStreamID(arg string, sequence uint64) (streamID, bool) {
	timeText, sequenceText, hasSequence := strings.Cut(libm.CString(arg), "-")
	time, ok := parseUnsigned(timeText)
	if ok && hasSequence {
		sequence, ok = parseUnsigned(sequenceText)
	}
	return streamID{Time: time, Sequence: sequence}, ok && len(arg) <= maxStreamIDText
}

// parseEntryID parses the ID of one entry, or fails the call.
func (c *Call) parseEntryID(arg string) streamID { return c.parseEntryIDOr(arg, 0) }

func (c *Call) parseEntryIDOr(arg string, sequence uint64) streamID {
	id, ok := parseStreamID(arg, sequence)
	if !ok {
		c.Fail(errStreamID)
	}
	return id
}

func (c *Call) parseEntryIDs(args []string) []streamID {
	ids := make([]streamID, len(args))
	for i, arg := range args {
		ids[i] = c.parseEntryID(arg)
	}
	return ids
}

// parseBoundID also takes "-" and "+" for the least and the greatest ID.
func (c *Call) parseBoundID(arg string, sequence uint64) streamID {
	switch TruncateCString(arg, 2) {
	case "-":
		return streamID{}
	case "+":
		return keyspace.LastStreamID
	}
	return c.parseEntryIDOr(arg, sequence)
}

// parseRangeStart parses the lower end of a range, which a leading "(" omits.
func (c *Call) parseRangeStart(arg string) streamID {
	text, exclusive := strings.CutPrefix(arg, "(")
	if !exclusive {
		return c.parseBoundID(arg, 0)
	}
	id := c.parseEntryID(text).Next()
	if id.IsZero() {
		c.Fail(resp.Error("ERR invalid start ID for the interval"))
	}
	return id
}

// parseRangeEnd parses the upper end of a range.
func (c *Call) parseRangeEnd(arg string) streamID {
	text, exclusive := strings.CutPrefix(arg, "(")
	if !exclusive {
		return c.parseBoundID(arg, math.MaxUint64)
	}
	id := c.parseEntryIDOr(text, math.MaxUint64)
	if id.IsZero() {
		c.Fail(resp.Error("ERR invalid end ID for the interval"))
	}
	return id.Previous()
}

func makeIDReply(id streamID) resp.Value { return resp.Bulk(id.String()) }

// makeEntryReply returns an entry's ID and fields, and whatever follows them.
func makeEntryReply(entry *keyspace.StreamEntry, extraFields ...resp.Value) resp.Value {
	return resp.Array(append([]resp.Value{makeIDReply(entry.ID), resp.Bulks(entry.Fields)}, extraFields...)...)
}

// buildEntriesReply lists the first count entries of a range, or all if count is 0. Its parts share a few allocations.
func buildEntriesReply(stream *keyspace.Stream, first, last streamID, isReversed bool, count int64) resp.Value {
	const typicalIDLength = len("1800000000000-10")
	entries, n, fields := stream.Range(first, last, isReversed), 0, 0
	for entry := range entries {
		if n, fields = n+1, fields+len(entry.Fields); int64(n) == count {
			break
		}
	}
	items := make([]resp.Value, n, 3*n+fields)
	parts, filled := items[n:], 0
	var ids strings.Builder
	var id [keyspace.MaxStreamIDLength]byte
	ids.Grow(n * typicalIDLength)
	for entry := range entries {
		start := ids.Len()
		ids.Write(entry.ID.AppendDigits(id[:0]))
		parts = append(parts, resp.Bulk(ids.String()[start:]))[:2]
		for _, text := range entry.Fields {
			parts = append(parts, resp.Bulk(text))
		}
		parts[1].Kind, parts[1].Items = resp.KindArray, slices.Clip(parts[2:])
		items[filled].Kind, items[filled].Items = resp.KindArray, parts[:2:2]
		if parts, filled = parts[len(parts):], filled+1; filled == n {
			break
		}
	}
	return resp.Array(slices.Clip(items)...)
}
