package server

import (
	"math"
	"strconv"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareAdminCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "dbsize", Arity: 1, Flags: commands.ReadOnly | commands.Fast, Run: adapt(handleDBSize),
			Summary: "Counts this database's keys."},
		{Name: "flushdb", Arity: -1, Flags: commands.Write, Run: adapt(handleFlushDB),
			Syntax: "[ASYNC | SYNC]", Summary: "Deletes this database's keys."},
		{Name: "flushall", Arity: -1, Flags: commands.Write, Run: adapt(handleFlushAll),
			Syntax: "[ASYNC | SYNC]", Summary: "Deletes the keys of every database."},
		{Name: "swapdb", Arity: 3, Flags: commands.Write | commands.Fast, Run: adapt(handleSwapDB),
			Syntax: "index1 index2", Summary: "Exchanges the contents of two databases."},
		{Name: "time", Arity: 1, Flags: commands.Loading | commands.Stale | commands.Fast, Run: adapt(handleTime),
			Summary: "Returns the server's time in seconds and microseconds."},
		{Name: "lastsave", Arity: 1, Flags: commands.Loading | commands.Stale | commands.Fast, Run: adapt(handleLastSave),
			Summary: "Returns the time when the server started, since it never saves."},
		{Name: "shutdown", Arity: -1, Flags: commands.Admin | commands.NoScript | commands.Loading | commands.Stale | commands.NoMulti | commands.AllowBusy, Run: adapt(handleShutdown),
			Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops txlab server. The page and races refuse it."},
	}
}

func handleDBSize(c *callContext) resp.Value {
	return resp.Int(c.DB.Len() + c.server.countHiddenKeys(c.conn.db))
}

func handleFlushDB(c *callContext) resp.Value { return handleFlush(c, c.conn.db, c.conn.db) }

func handleFlushAll(c *callContext) resp.Value { return handleFlush(c, 0, keyspace.Databases-1) }

func handleFlush(c *callContext, firstDB, lastDB int) resp.Value {
	if !isFlushMode(c.Args[1:]) {
		return commands.ErrSyntax
	}
	c.CountChanges(c.server.flushDatabases(firstDB, lastDB))
	return resp.OK
}

func (s *Server) flushDatabases(firstDB, lastDB int) (removedCount int) {
	s.recordDatabaseEvent(keyspace.EventFlush, firstDB, lastDB)
	for index := firstDB; index <= lastDB; index++ {
		removedCount += s.keys.DB(index).Len()
		if s.keys.DB(index).Flush(); s.IsReplica() {
			s.hiddenKeys.DB(index).Flush()
		}
	}
	s.invalidateAll()
	return removedCount
}

func handleSwapDB(c *callContext) resp.Value {
	if c.Config.IsCluster {
		return resp.Error("ERR SWAPDB is not allowed in cluster mode")
	}
	a := c.ParseIntOr(c.Args[1], math.MinInt32, math.MaxInt32, resp.Error("ERR invalid first DB index"))
	b := c.ParseIntOr(c.Args[2], math.MinInt32, math.MaxInt32, resp.Error("ERR invalid second DB index"))
	if c.Failed() || min(a, b) < 0 || max(a, b) >= keyspace.Databases {
		return c.Fail(commands.ErrDBRange)
	}
	c.server.recordDatabaseEvent(keyspace.EventSwap, int(a), int(b))
	c.Keyspace().Swap(int(a), int(b))
	c.CountChanges(1)
	return resp.OK
}

// handleTime returns the same microsecond throughout a transaction or a script, as Redis does, and a later one after it.
func handleTime(c *callContext) resp.Value {
	c.Observe(Clock)
	s := c.server
	s.microseconds, s.hasReadTime = max(s.microseconds, s.clock*1000), true // the clock moves on while a script runs
	return resp.Bulks([]string{strconv.FormatInt(s.microseconds/1e6, 10), strconv.FormatInt(s.microseconds%1e6, 10)})
}

func handleLastSave(c *callContext) resp.Value {
	c.Observe(Clock | Statistics)
	return resp.Int(c.server.stats.startTime / 1000)
}

func handleShutdown(c *callContext) resp.Value {
	options := map[string]bool{}
	for _, option := range c.Args[1:] {
		switch option = commands.ToUpper(option); option {
		case "NOSAVE", "SAVE", "NOW", "FORCE", "ABORT":
			options[option] = true
		default:
			return commands.ErrSyntax
		}
	}
	switch s := c.server; {
	case options["ABORT"] && len(options) > 1, options["SAVE"] && options["NOSAVE"]:
		return commands.ErrSyntax
	case options["ABORT"]:
		return resp.Error("ERR No shutdown in progress.")
	case s.suspended != nil && !options["NOSAVE"]:
		return s.suspended.job.BusyError()
	case !s.options.RealTime:
		return c.FailUnsupported("ERR txlab does not have SHUTDOWN here: undo the step, or restart the server as a fault")
	case options["SAVE"] && !options["FORCE"]:
		return c.FailUnsupported("ERR txlab does not have SHUTDOWN SAVE: it does not implement files on disk")
	}
	c.server.isShutDown, c.status = true, NoReply
	return resp.Null
}
