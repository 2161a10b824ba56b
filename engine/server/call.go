package server

import (
	"math"
	"math/bits"
	"slices"

	"txlab/engine/choice"
	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// callContext is one run of a handler as the core sees it. It is the commands.Host of its own Call.
type callContext struct {
	commands.Call
	server  *Server
	conn    *conn
	command *Command
	origin  origin
	depth   int
	status  Status
	// errorCounted is set if the reply is the error of a command in a script, which INFO has counted already.
	errorCounted bool
	nextFree     *callContext
}

func (c *callContext) reset(s *Server, conn *conn, command *Command, args []string, origin origin, depth int) {
	*c = callContext{server: s, conn: conn, command: command, origin: origin, depth: depth}
	c.Call = commands.Call{Host: c, Args: args, DB: s.keys.DB(conn.db), Config: &s.config.Config, Spec: &command.Spec}
}

// adapt wraps a handler that needs the server or the connection.
func adapt(handle func(*callContext) resp.Value) func(*commands.Call) resp.Value {
	return func(c *commands.Call) resp.Value { return handle(c.Host.(*callContext)) }
}

// origin is how a call came to be run.
type origin uint8

const (
	fromClient origin = iota
	fromExec
	fromScript
	fromQuery
)

// Observe records that the command depends on something that fingerprints omit by default.
func (c *callContext) Observe(dependency Dependency) { c.server.dependencies |= dependency }

// The rest of this file implements commands.Host.

func (c *callContext) Protocol() int                { return c.conn.protocol }
func (c *callContext) IsQuery() bool                { return c.server.isQuerying }
func (c *callContext) IsScripted() bool             { return c.origin == fromScript }
func (c *callContext) Keyspace() *keyspace.Keyspace { return c.server.keys }
func (c *callContext) Chooser() choice.Chooser      { return c.server.chooser }
func (c *callContext) ObserveClock()                { c.Observe(Clock) }
func (c *callContext) ObserveStreamIdleTimes()      { c.Observe(StreamIdleTimes | Clock) }
func (c *callContext) ObserveStatistics()           { c.Observe(Statistics) }
func (c *callContext) MarkForRecheck(key string)    { c.server.markForRecheck(topic{c.DB.Index(), key}) }
func (c *callContext) CountChanges(count int) {
	if c.server.stats.changes = c.server.changesBefore + int64(count); count > 0 && c.server.replication != nil {
		c.server.recordKeys(c.DB.Index(), c.command.Keys.Extract(c.Args))
	} else if count == 0 {
		c.server.discardRecordedCommand()
	}
}
func (c *callContext) CountExpiredKey()   { c.server.stats.expiredKeys++ }
func (c *callContext) CountExpiredField() { c.server.stats.expiredFields++ }

func (c *callContext) ReserveBytes(bytes int64) bool {
	if !c.Failed() && !c.server.hasCapacity(bytes) {
		c.Fail(c.server.errDataLimit())
	}
	return !c.Failed()
}

func (c *callContext) Lookup(key string) keyspace.Value {
	entry := c.DB.Entry(key)
	isRead := c.command.Flags&commands.Write == 0
	if entry == nil {
		if isRead {
			c.CountRead(key, false)
		}
		return nil
	}
	if isRead {
		c.CountHit(true)
	}
	if !c.server.isQuerying && !c.server.config.evictsByModification && (!c.conn.noTouch || c.command.Name == "touch") {
		c.DB.Touch(entry)
		c.CountAccess(key)
	}
	return entry.Value
}

func (c *callContext) CheckReplySize(bytes int64) bool {
	if !c.Failed() && bytes > c.server.options.MaxMemory {
		c.Fail(c.server.errReplyLimit())
	}
	return !c.Failed()
}

func (c *callContext) DrawRandom(count int) int {
	if count == 1 {
		return 0
	}
	c.Observe(Random)
	high, _ := bits.Mul64(c.server.random.Uint64(), uint64(count))
	return int(high)
}

func (c *callContext) CountHit(isHit bool) {
	switch s := c.server; {
	case s.isQuerying:
	case isHit:
		s.stats.hits++
	default:
		s.stats.misses++
	}
}

func (c *callContext) CountRead(key string, isHit bool) {
	c.CountHit(isHit)
	if s := c.server; !isHit && !s.isQuerying && s.config.notify.classes&keyspace.ClassKeyMiss != 0 {
		s.notify(keyspace.Change{DB: c.DB.Index(), Key: key, Event: "keymiss"})
	}
}

func (c *callContext) TrackScan(length int, cursor, next uint64, offerRepeat func() bool) {
	caller := c.server.currentConn
	if c.server.chooser == nil || caller == nil {
		return
	}
	scan := openScan{db: c.DB.Index(), key: c.Name(), peakLength: length}
	if c.Name() != "scan" {
		scan.key += c.Args[1]
	}
	scans := slices.Clone(caller.scans)
	index := slices.IndexFunc(scans, func(other openScan) bool { return other.db == scan.db && other.key == scan.key })
	if cursor != 0 {
		scan.peakLength = math.MaxInt
	}
	if index >= 0 {
		if cursor != 0 {
			scan.peakLength = scans[index].peakLength
		}
		scans = slices.Delete(scans, index, index+1)
	}
	if length < scan.peakLength && offerRepeat() {
		scan.peakLength = 0
	} else if scan.peakLength != 0 {
		scan.peakLength = max(scan.peakLength, length)
	}
	if next != 0 {
		scans = append(scans[max(len(scans)+1-maxOpenScans, 0):], scan)
	}
	caller.scans = scans
}
