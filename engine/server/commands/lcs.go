package commands

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// MaxLCSCells bounds the product of the two lengths in LCS. Redis's default proto-max-bulk-len allows as many.
const MaxLCSCells = 128 << 20

func declareLCSCommands() []Spec {
	return []Spec{
		{Name: "lcs", Arity: -3, Flags: ReadOnly, Keys: twoKeys, Run: handleLCS,
			Syntax:  "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
			Summary: "Finds the longest subsequence that two strings share."},
	}
}

// commonRange is a part of a common subsequence that is contiguous in both strings.
type commonRange struct{ startA, startB, length int }

func handleLCS(c *Call) resp.Value {
	var texts [2]string
	for i, found := range [...]keyspace.Value{c.Lookup(c.Args[1]), c.Lookup(c.Args[2])} {
		if value, ok := found.(*keyspace.String); ok {
			texts[i] = value.Text()
		} else if found != nil {
			return resp.Error("ERR The specified keys must contain string values")
		}
	}
	var hasLenOption, hasIdxOption, withLengths bool
	var minMatchLength int64
	for o := c.ReadOptions(3); o.HasMore(); {
		switch {
		case o.Accept("LEN", 0):
			hasLenOption = true
		case o.Accept("IDX", 0):
			hasIdxOption = true
		case o.Accept("WITHMATCHLEN", 0):
			withLengths = true
		case o.Accept("MINMATCHLEN", 1):
			minMatchLength = c.ParseInt(o.Next())
		default:
			c.Fail(ErrSyntax)
		}
	}
	switch cells := (len(texts[0]) + 1) * (len(texts[1]) + 1); {
	case c.Failed() || hasLenOption && hasIdxOption:
		return resp.Error("ERR If you want both the length and indexes, please just use IDX.")
	case cells > c.Config.ProtoMaxBulkLen/4:
		return resp.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	case cells > MaxLCSCells:
		return c.FailUnsupported("ERR txlab compares strings whose lengths multiply to at most %d", MaxLCSCells)
	}
	c.ChargeLookups(len(texts[0]) * len(texts[1]) / comparisonsPerLookup)
	ranges := findCommonRanges(texts[0], texts[1])
	var common []byte
	for _, match := range slices.Backward(ranges) {
		common = append(common, texts[0][match.startA:][:match.length]...)
	}
	switch {
	case hasLenOption:
		return resp.Int(len(common))
	case hasIdxOption:
		ranges = slices.DeleteFunc(ranges, func(match commonRange) bool { return int64(match.length) < minMatchLength })
		return resp.Map(resp.Bulk("matches"), buildMatchesReply(ranges, withLengths), resp.Bulk("len"), resp.Int(len(common)))
	}
	return resp.Bulk(string(common))
}

func buildMatchesReply(ranges []commonRange, withLengths bool) resp.Value {
	items := make([]resp.Value, len(ranges))
	for i, match := range ranges {
		makeSpanReply := func(start int) resp.Value { return resp.Array(resp.Int(start), resp.Int(start+match.length-1)) }
		if items[i] = resp.Array(makeSpanReply(match.startA), makeSpanReply(match.startB)); withLengths {
			items[i].Items = append(items[i].Items, resp.Int(match.length))
		}
	}
	return resp.Array(items...)
}

// findCommonRanges lists a longest common subsequence from its end. Of the usual table it keeps one row,
// and for each cell one bit that specifies which way to go back.
func findCommonRanges(a, b string) (ranges []commonRange) {
	if a == "" {
		return nil
	}
	row, stepsAlongA := make([]int32, len(b)), make([]byte, len(a)*len(b)/8+1)
	cell := uint(0)
	for i := range len(a) {
		var left, diagonal int32
		for j, above := range row {
			if a[i] == b[j] {
				left = diagonal + 1
			} else if above > left {
				left = above
				stepsAlongA[cell/8] |= 1 << (cell % 8)
			}
			row[j], diagonal, cell = left, above, cell+1
		}
	}
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		length := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			length++
		}
		if cell := i*len(b) + j; length > 0 {
			ranges = append(ranges, commonRange{i + 1, j + 1, length})
		} else if stepsAlongA[cell/8]&(1<<(cell%8)) != 0 {
			i--
		} else {
			j--
		}
	}
	return ranges
}
