package playground

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"txlab/engine/keyspace"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// valuePageItems is the page size of a collection.
	valuePageItems = 50
	// valuePageBytes is the page size of a string, and the length at which a collection's item is truncated.
	valuePageBytes = 16 << 10
)

// digestKey distinguishes long keys, whose displayed names may be equal.
func digestKey(key string) string {
	if len(key) < maxLineLength {
		return ""
	}
	return strconv.FormatUint(xxh3.HashString(key), 36)
}

// ReadKey implements protocol.Calls.
func (p *Playground) ReadKey(request protocol.KeyRequest) (protocol.ValuePage, error) {
	entry := p.findKey(request)
	if entry == nil {
		return protocol.ValuePage{Type: "none"}, nil
	}
	now := sim.Epoch + p.getDisplayTime()
	page := protocol.ValuePage{Type: entry.Value.Type().String(), Total: entry.Value.Len(), PageSize: valuePageItems}
	if entry.Deadline != 0 {
		page.TTLMs = new(entry.Deadline - now)
	}
	text, isString := entry.Value.(*keyspace.String)
	if isString {
		page.PageSize = valuePageBytes
	}
	page.Offset = max(0, min(request.Offset, page.Total-1)) / page.PageSize * page.PageSize
	end := min(page.Offset+page.PageSize, page.Total)
	if isString {
		page.Items = []protocol.ValueItem{{Value: resp.Format(resp.Bulk(text.Range(alignToRune(text, page.Offset), alignToRune(text, end))))}}
		return page, nil
	}
	for i, element := range entry.Value.Preview(end)[page.Offset:] {
		page.Items = append(page.Items, formatItem(entry.Value.Type(), page.Offset+i, element, now))
	}
	return page, nil
}

func formatItem(valueType keyspace.Type, index int, element keyspace.Element, now int64) protocol.ValueItem {
	quote := func(text string) string { return resp.FormatBrief(resp.Bulk(text), valuePageBytes) }
	switch valueType {
	case keyspace.TypeSet:
		return protocol.ValueItem{Name: quote(element.Value)}
	case keyspace.TypeSortedSet:
		return protocol.ValueItem{Name: quote(element.Name), Value: element.Value}
	case keyspace.TypeHash:
		item := protocol.ValueItem{Name: quote(element.Name), Value: quote(element.Value)}
		if element.Deadline != 0 {
			item.TTLMs = new(element.Deadline - now)
		}
		return item
	case keyspace.TypeStream:
		return protocol.ValueItem{Name: element.Name, Value: resp.Truncate(joinArguments(element.Fields, utf8.UTFMax*valuePageBytes), valuePageBytes)}
	default:
		return protocol.ValueItem{Name: strconv.Itoa(index), Value: quote(element.Value)}
	}
}

// findKey looks a key up by its displayed name, which for a long key is only a prefix.
func (p *Playground) findKey(request protocol.KeyRequest) *keyspace.Entry {
	words, _ := resp.Split(request.Key)
	if len(words) != 1 || request.Server < 1 || request.Server > p.run.Model().Lab.Settings.NodeCount() ||
		request.DB < 0 || request.DB >= keyspace.Databases {
		return nil
	}
	db := p.run.State().Server(request.Server - 1).Keyspace().DB(request.DB)
	for entry := range scanPrefix(db, strings.TrimSuffix(words[0], "…")) {
		if formatKeyName(entry.Key) == request.Key && digestKey(entry.Key) == request.Digest {
			return entry
		}
	}
	return nil
}

// alignToRune moves a byte offset back to the start of the character that contains it.
func alignToRune(text *keyspace.String, offset int) int {
	start := max(offset-utf8.UTFMax, 0)
	return start + findRuneStart(text.Range(start, min(offset+1, text.Len())), offset-start)
}
