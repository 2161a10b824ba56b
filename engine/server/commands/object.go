package commands

import (
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

func declareObjectCommands() []Spec {
	return []Spec{
		{Name: "object", Arity: -2, Summary: "Reports how a key is stored."},
		{Name: "object|encoding", Arity: 3, Flags: ReadOnly, Keys: KeyRange(2, 2, 1), Run: makeEntryHandler(handleObjectEncoding),
			Syntax: "key", Summary: "Returns the encoding that Redis would use for a value."},
		{Name: "object|refcount", Arity: 3, Flags: ReadOnly, Keys: KeyRange(2, 2, 1), Run: makeEntryHandler(handleObjectRefcount),
			Syntax: "key", Summary: "Returns the reference count of a value, which keys never share."},
		{Name: "object|idletime", Arity: 3, Flags: ReadOnly, Keys: KeyRange(2, 2, 1), Run: makeEntryHandler(handleObjectIdleTime),
			Syntax: "key", Summary: "Returns the seconds since a key was last used."},
		{Name: "object|freq", Arity: 3, Flags: ReadOnly, Keys: KeyRange(2, 2, 1), Run: makeEntryHandler(handleObjectFrequency),
			Syntax: "key", Summary: "Reports on a logarithmic scale how often a key is used, under an LFU maxmemory-policy."},
	}
}

func makeEntryHandler(buildReply func(*Call, *keyspace.Entry) resp.Value) func(*Call) resp.Value {
	return func(c *Call) resp.Value {
		entry := c.DB.Entry(c.Args[2])
		c.CountHit(entry != nil) // with no keymiss event
		if entry == nil {
			return resp.Null
		}
		return buildReply(c, entry)
	}
}

func handleObjectEncoding(_ *Call, e *keyspace.Entry) resp.Value {
	return resp.Bulk(e.Value.Encoding())
}

func handleObjectRefcount(*Call, *keyspace.Entry) resp.Value { return resp.Int(1) }

const policyErrorSuffix = " not tracked. Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func (c *Call) evictsByFrequency() bool { return strings.HasSuffix(c.Config.MaxMemoryPolicy, "-lfu") }

func handleObjectIdleTime(c *Call, e *keyspace.Entry) resp.Value {
	if c.evictsByFrequency() {
		return resp.Error("ERR An LFU maxmemory policy is selected, idle time" + policyErrorSuffix)
	}
	c.ObserveStatistics()
	return resp.Int(c.Now()/1000 - e.AccessTime)
}

func (c *Call) CountAccess(key string) {
	if c.evictsByFrequency() {
		c.DB.CountAccess(key)
	}
}

func handleObjectFrequency(c *Call, e *keyspace.Entry) resp.Value {
	if !c.evictsByFrequency() {
		return resp.Error("ERR An LFU maxmemory policy is not selected, access frequency" + policyErrorSuffix)
	}
	c.ObserveStatistics()
	return resp.Int(EstimateFrequency(e, c.Now()))
}

// EstimateFrequency returns the level that Redis's counter, which rises by chance, reaches on average under its
// default settings: each level takes ten more uses than the last, and each idle minute takes one off.
func EstimateFrequency(e *keyspace.Entry, now int64) int64 {
	const initialLevel, maxLevel, growth = 5, 255, 10
	level := int64(initialLevel)
	for accessCount, cost := e.AccessCount, int64(1); accessCount >= cost && level < maxLevel; accessCount, cost = accessCount-cost, cost+growth {
		level++
	}
	return max(level-(now/1000-e.AccessTime)/60, 0)
}
