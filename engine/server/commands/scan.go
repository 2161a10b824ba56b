package commands

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lua/libm"
	"txlab/engine/resp"
)

// DefaultScanCount is the COUNT of a scan that specifies none.
const DefaultScanCount = 10

// parseScanOptions are the options of SCAN, HSCAN, SSCAN and ZSCAN.
type scanOptions struct {
	pattern  string
	count    int
	typeName *string // for SCAN
	noValues bool    // for HSCAN
}

// parseScanCursor parses a cursor, or fails the call.
func (c *Call) parseScanCursor(arg string) uint64 {
	cursor, ok := parseUnsigned(arg)
	if !ok {
		c.Fail(resp.Error("ERR invalid cursor"))
	}
	return cursor
}

// parseUnsigned refuses a plain negative number, but reads other spellings as C's strtoull does.
func parseUnsigned(arg string) (uint64, bool) {
	if n, ok := resp.ParseInt(arg); ok {
		return uint64(n), n >= 0
	}
	digits := strings.TrimLeft(libm.CString(arg), " \t\n\v\f\r")
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// parseScanOptions parses the options from a position on. Redis does so only once it has found the key.
func (c *Call) parseScanOptions(position int) scanOptions {
	options := scanOptions{pattern: "*", count: DefaultScanCount}
	for o := c.ReadOptions(position); o.HasMore(); {
		switch {
		case o.Accept("COUNT", 1):
			if options.count = int(c.ParseInt(o.Next())); options.count < 1 {
				c.Fail(ErrSyntax)
			}
		case o.Accept("MATCH", 1):
			options.pattern = o.Next()
		case c.Name() == "scan" && o.Accept("TYPE", 1):
			options.typeName = new(o.Next())
		case o.Accept("NOVALUES", 0):
			if options.noValues = true; c.Name() != "hscan" {
				c.Fail(resp.Error("ERR NOVALUES option can only be used in HSCAN"))
			}
		default:
			c.Fail(ErrSyntax)
		}
	}
	return options
}

// scanPage returns the matching names of one page, and the next cursor. A cursor is a ScanRank, mirrored if the order is reversed.
func (c *Call) scanPage(source keyspace.Scannable, cursor uint64, options scanOptions) (names []string, next uint64) {
	isExcluded := func(name string) bool {
		return !matchesName(options.pattern, name) || options.typeName != nil && !IsKeyword(*options.typeName, c.DB.Get(name).Type().String())
	}
	if c.Failed() || cursor > keyspace.MaxScanRank && !source.IsPacked() {
		return nil, 0
	}
	if source.IsPacked() {
		return slices.DeleteFunc(slices.Collect(source.ScanNames(0, false)), isExcluded), 0
	}
	// A later page asks however few elements are left, since the meaning of its cursor depends on the order.
	isReversed := c.isOrderReversed(source.Len() + 2*int(min(cursor, 1)))
	mirrorRank := func(rank int64) int64 {
		if isReversed {
			return keyspace.MaxScanRank + 1 - rank
		}
		return rank
	}
	start := max(int64(cursor), 1)
	if cursor == 0 && source.Len() > options.count && c.chooseAlternative() {
		next = 1 // an empty first page
	} else {
		page, nextRank := keyspace.ScanPage(source.ScanNames(mirrorRank(start), isReversed), options.count)
		if names = slices.DeleteFunc(page, isExcluded); nextRank != 0 {
			next = uint64(mirrorRank(nextRank))
		}
	}
	c.TrackScan(source.Len(), cursor, next, func() bool {
		for name := range source.ScanNames(mirrorRank(1), isReversed) {
			if c.ChargeLookups(1); mirrorRank(keyspace.ScanRank(name)) >= start {
				break
			}
			if !isExcluded(name) {
				isRepeated := c.chooseAlternative()
				if isRepeated {
					names = slices.Insert(names, 0, name)
				}
				return isRepeated
			}
		}
		return false
	})
	return names, next
}

// matchesName is MatchGlob, except that a lone star also matches the empty name.
func matchesName(pattern, name string) bool { return pattern == "*" || MatchGlob(pattern, name) }

func buildScanReply(next uint64, items []resp.Value) resp.Value {
	return resp.Array(resp.Bulk(strconv.FormatUint(next, 10)), resp.Array(items...))
}
