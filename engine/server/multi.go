package server

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// transactionFlags is the flags of the commands that control a transaction.
const transactionFlags = commands.NoScript | commands.Loading | commands.Stale | commands.Fast | commands.AllowBusy

func declareTransactionCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "multi", Arity: 1, Flags: transactionFlags | commands.Unqueued, Run: adapt(handleMulti),
			Summary: "Starts a transaction: later commands are queued until EXEC."},
		{Name: "exec", Arity: 1, Flags: commands.NoScript | commands.Loading | commands.Stale | commands.SkipSlowlog | commands.Unqueued, Run: adapt(handleExec),
			Summary: "Runs the queued commands as one step, unless a watched key has changed."},
		{Name: "discard", Arity: 1, Flags: transactionFlags | commands.Unqueued, Run: adapt(handleDiscard),
			Summary: "Drops the queued commands and every watch."},
	}
}

var replyQueued = resp.Status("QUEUED")

type queuedCommand struct {
	command *Command
	args    []string
}

// execution is an EXEC in progress. It outlives the handler only when a script inside it is suspended.
type execution struct {
	queue   []queuedCommand
	replies []resp.Value
	length  int
	size    int64 // of the replies
}

// listRetainedCommands returns the queued commands whose keys and flags can refuse EXEC. Redis does not store the others.
func (c *conn) listRetainedCommands() []queuedCommand {
	return c.queue.Slice()[:c.queue.Len()-c.ignoredCount]
}

func (s *Server) enqueue(c *conn, command *Command, args []string) {
	slot := c.queueSlot
	if s.options.Cluster {
		slot = mergeSlot(slot, command, args)
	}
	if slot == mixedSlots && (c.dirty || c.watches.Len() > 0) {
		s.dependencies |= OtherConnections // whether EXEC is refused depends on when the watch is dirtied
	}
	// Where nothing can refuse EXEC, a search need not know that.
	if c.ignoredCount > 0 || c.queueFailed || c.dirty && (slot == mixedSlots || s.options.RealTime || s.CanRejectQueued()) {
		c.ignoredCount++
	} else {
		c.queueSlot = slot
	}
	c.queue.Insert(c.queue.Len(), queuedCommand{command, slices.Clone(args)})
	c.queueSize += estimateArgsSize(args)
}

func handleMulti(c *callContext) resp.Value {
	if c.conn.inMulti {
		return resp.Error("ERR MULTI calls can not be nested")
	}
	c.conn.inMulti, c.conn.queueSlot = true, noSlot
	return resp.OK
}

func handleDiscard(c *callContext) resp.Value {
	if !c.conn.inMulti {
		return resp.Error("ERR DISCARD without MULTI")
	}
	c.server.discardTransaction(c.conn)
	return resp.OK
}

func (s *Server) discardTransaction(c *conn) {
	c.inMulti, c.queueFailed, c.queue, c.queueSize, c.ignoredCount = false, false, keyspace.Vector[queuedCommand]{}, 0, 0
	s.handleUnwatch(c)
}

func handleExec(c *callContext) resp.Value {
	if !c.conn.inMulti {
		return resp.Error("ERR EXEC without MULTI")
	}
	queue, failed, dirty := c.conn.queue.Slice(), c.conn.queueFailed, c.conn.dirty
	c.server.discardTransaction(c.conn)
	if failed {
		return resp.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if dirty {
		return resp.NullArray
	}
	var reply resp.Value
	reply, c.status = c.server.runTransaction(c.conn, &execution{queue, make([]resp.Value, 0, len(queue)), len(queue), 0})
	return reply
}

// runTransaction runs what is left of a transaction. An error does not stop it, and nothing is rolled back.
func (s *Server) runTransaction(c *conn, e *execution) (resp.Value, Status) {
	firstDelivery := len(s.deliveries)
	for len(e.queue) > 0 {
		next := e.queue[0]
		e.queue = e.queue[1:]
		reply, status := s.runCommand(c, next.command, next.args, fromExec, 1, false)
		if status == Pending {
			s.suspended.handleExec = new(*e)
			return resp.Null, Pending
		}
		s.addReply(e, reply)
	}
	// Redis declares one reply per command, so further confirmations of a subscription push the last ones out.
	for i, extra := range e.replies[e.length:] {
		s.deliveries = slices.Insert(s.deliveries, firstDelivery+i, Delivery{c.id, extra, ExtraReply, c.protocol})
	}
	return resp.Array(e.replies[:e.length]...), Replied
}

// addReply omits a reply that would take the whole past the limit, unless the error would be no shorter.
func (s *Server) addReply(e *execution, reply resp.Value) {
	const minReplacedSize = 128
	if size := commands.EstimateReplySize(&reply); size > minReplacedSize && e.size+size > s.options.MaxMemory {
		reply = resp.Error(s.errReplyLimit().Str + ". The command has been run")
	} else {
		e.size += size
	}
	e.replies = append(append(e.replies, reply), s.extraReplies...)
	s.extraReplies = nil
}
