package server

import (
	"math"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// Monitoring tools ask for these in passing. Commands take no time on the engine's clock, so none is ever slow.
func declareDiagnosticCommands() []commands.Spec {
	const (
		slowlog = commands.Admin | commands.Loading | commands.Stale
		latency = slowlog | commands.NoScript
	)
	makeConstantHandler := func(reply resp.Value) func(*callContext) resp.Value {
		return func(*callContext) resp.Value { return reply }
	}
	return []commands.Spec{
		{Name: "slowlog", Arity: -2, Summary: "Shows the log of slow commands, which is always empty."},
		{Name: "slowlog|get", Arity: -2, Flags: slowlog, Run: adapt(handleSlowlogGet),
			Syntax: "[count]", Summary: "Lists slow commands: none, since txlab does not time them."},
		{Name: "slowlog|len", Arity: 2, Flags: slowlog, Run: adapt(makeConstantHandler(resp.Int(0))), Summary: "Counts slow commands: none."},
		{Name: "slowlog|reset", Arity: 2, Flags: slowlog, Run: adapt(makeConstantHandler(resp.OK)), Summary: "Leaves the log of slow commands empty."},
		{Name: "latency", Arity: -2, Summary: "Shows latency spikes, of which none are recorded."},
		{Name: "latency|latest", Arity: 2, Flags: latency, Run: adapt(makeConstantHandler(resp.Array())),
			Summary: "Lists latency spikes: none, since txlab does not time commands."},
		{Name: "latency|history", Arity: 3, Flags: latency, Run: adapt(makeConstantHandler(resp.Array())),
			Syntax: "event", Summary: "Lists one event's latency spikes: none."},
		{Name: "latency|reset", Arity: -2, Flags: latency, Run: adapt(makeConstantHandler(resp.Int(0))),
			Syntax: "[event [event ...]]", Summary: "Clears latency spikes, and counts them: none."},
		{Name: "memory", Arity: -2, Summary: "Shows the memory that data takes."},
		{Name: "memory|usage", Arity: -3, Flags: commands.ReadOnly, Keys: commands.KeyRange(2, 2, 1), Run: adapt(handleMemoryUsage),
			Syntax: "key [SAMPLES count]", Summary: "Estimates the bytes that a key takes in txlab."},
		{Name: "memory|stats", Arity: 2, Run: adapt(handleMemoryStats), Summary: "Estimates the bytes that all keys take in txlab."},
		{Name: "memory|purge", Arity: 2, Run: adapt(makeConstantHandler(resp.OK)), Summary: "Does nothing: txlab frees memory by itself."},
		{Name: "latency|doctor", Arity: -2, Flags: commands.Unimplemented},
		{Name: "latency|graph", Arity: -2, Flags: commands.Unimplemented},
		{Name: "latency|histogram", Arity: -2, Flags: commands.Unimplemented},
		{Name: "memory|doctor", Arity: -2, Flags: commands.Unimplemented},
		{Name: "memory|malloc-stats", Arity: -2, Flags: commands.Unimplemented},
	}
}

func handleSlowlogGet(c *callContext) resp.Value {
	if len(c.Args) > 3 {
		return c.ErrSubcommandSyntax()
	}
	if len(c.Args) == 3 {
		c.ParseIntOr(c.Args[2], -1, math.MaxInt64, resp.Error("ERR count should be greater than or equal to -1"))
	}
	return resp.Array()
}

func handleMemoryUsage(c *callContext) resp.Value {
	for o := c.ReadOptions(3); o.HasMore(); {
		if !o.Accept("SAMPLES", 1) || c.ParseInt(o.Next()) < 0 {
			c.Fail(commands.ErrSyntax)
		}
	}
	if entry := c.DB.Entry(c.Args[2]); entry != nil {
		return resp.Int(entry.Size())
	}
	return resp.Null
}

func handleMemoryStats(c *callContext) resp.Value {
	keys := 0
	for index := range keyspace.Databases {
		keys += c.Keyspace().DB(index).Len()
	}
	return resp.Map(
		resp.Bulk("total.allocated"), resp.Int(c.server.usedMemory()),
		resp.Bulk("startup.allocated"), resp.Int(baseMemory),
		resp.Bulk("keys.count"), resp.Int(keys),
		resp.Bulk("keys.bytes-per-key"), resp.Int(c.Keyspace().Size()/int64(max(keys, 1))),
		resp.Bulk("dataset.bytes"), resp.Int(c.Keyspace().Size()),
	)
}
