package server

import (
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

var errClosed = resp.Error("ERR the connection is closed")

// Do runs a command. A script runs to its end, or fails at the script budget.
// The server keeps the strings, but not the slice.
func (s *Server) Do(id ConnID, args []string) (reply resp.Value, status Status) {
	return s.acceptCommand(id, args, false)
}

// Submit is like Do, but a long script is left Pending, and continues with each RunSlice until it ends or is killed.
func (s *Server) Submit(id ConnID, args []string) (reply resp.Value, status Status) {
	return s.acceptCommand(id, args, true)
}

func (s *Server) acceptCommand(id ConnID, args []string, isSliced bool) (resp.Value, Status) {
	c := s.editConn(id)
	if c == nil {
		return errClosed, Replied
	}
	if len(args) == 0 {
		return resp.Null, NoReply
	}
	command := lookupCommand(args)
	if isExecuting := s.hasCommandInProgress(c) || len(c.backlog) > 0; isExecuting || s.mustDefer(c, command, args) {
		c.backlog = append(c.backlog, request{slices.Clone(args), isSliced})
		if !isExecuting {
			s.enqueueWaiter(c)
		}
		return resp.Null, Pending
	}
	reply, status := s.processCommand(c, command, args, isSliced)
	if status != Pending {
		status = c.applyReplyMode(reply, status)
		s.closeIfRequested(c)
	}
	s.processPending()
	return reply, status
}

// hasCommandInProgress reports whether the connection's last command has yet to end.
func (s *Server) hasCommandInProgress(c *conn) bool {
	return c.blocked != nil || s.suspended != nil && s.suspended.conn == c
}

// mustDefer reports whether a command has to wait for a script or a pause to end.
func (s *Server) mustDefer(c *conn, command *Command, args []string) bool {
	if s.suspended != nil {
		return !s.isBusy()
	}
	return s.pause.deadline != 0 && s.isPaused(c, command, args)
}

// processCommand refuses, queues or runs a command that a client sent.
func (s *Server) processCommand(c *conn, command *Command, args []string, isSliced bool) (resp.Value, Status) {
	c.lastActive, c.lastCommand = s.clock, command
	if rejection := s.checkPreconditions(c, command, args); rejection != "" {
		return s.rejectCommand(c, command, resp.Error(rejection)), Replied
	}
	if c.inMulti && command.Flags&commands.Unqueued == 0 {
		s.enqueue(c, command, args)
		return replyQueued, Replied
	}
	s.beginUnit(c)
	s.isSliced = isSliced
	reply, status := s.runCommand(c, command, args, fromClient, 0, false)
	s.endUnit(c.id)
	if c.tracking != nil && !c.inMulti && !strings.HasPrefix(command.Name, "client|") {
		c.tracking.hasCachingOverride = false
	}
	return reply, status
}

// runCommand calls a handler. Direct, queued, scripted and retried commands all pass through here.
func (s *Server) runCommand(c *conn, command *Command, args []string, origin origin, depth int, isRetry bool) (reply resp.Value, status Status) {
	call := s.freeCalls
	if call == nil {
		call = new(callContext)
	}
	s.freeCalls = call.nextFree
	call.reset(s, c, command, args, origin, depth)
	if s.changesBefore = s.stats.changes; s.replication != nil {
		s.markRecorder()
	}

	isMonitored := !isRetry && s.hasTopics(monitorTopic)
	if isMonitored && command.Flags&commands.SkipMonitor != 0 {
		s.feedMonitors(call) // a script is shown before the commands that it runs
	}
	if command.Flags&commands.DenyOOM == 0 || s.hasCapacity(estimateArgsSize(args)) {
		reply = command.Run(&call.Call)
	} else {
		call.Fail(s.errDataLimit())
	}
	s.keys.FlushAccounting()
	s.stats.peakSize = max(s.stats.peakSize, s.keys.Size())
	if call.Failed() {
		reply = call.Failure()
	}
	if isMonitored && command.Flags&commands.SkipMonitor == 0 {
		s.feedMonitors(call)
	}
	if s.currentConn != nil && s.currentConn.tracking != nil {
		s.trackReads(call)
	}
	status = call.status
	if !isRetry {
		c.commandCount++
		s.stats.countCall(command)
	}
	if status != Pending && (reply.Kind == resp.KindError || depth > 0 && s.observer != nil) {
		s.recordCompletion(call, reply)
	}
	if s.suspended == nil || status != Pending { // a suspended script still holds its call
		call.nextFree, s.freeCalls = s.freeCalls, call
	}
	return reply, status
}

func (s *Server) recordCompletion(call *callContext, reply resp.Value) {
	if reply.IsError() {
		s.stats.getCommandCounts(call.command).failed++
		if !call.errorCounted {
			s.stats.countError(reply)
		}
	}
	if call.depth > 0 && s.observer != nil {
		s.observer.OnCommand(call.depth, slices.Clone(call.Args), reply)
	}
}

// sendDeferredReply ends a Pending command.
func (s *Server) sendDeferredReply(c *conn, reply resp.Value, status Status) {
	if c.id == NoConn {
		return
	}
	if c.applyReplyMode(reply, status) == NoReply {
		s.deliver(c, DeferredNoReply, resp.Null)
	} else {
		s.deliver(c, DeferredReply, reply)
	}
	if len(c.backlog) > 0 {
		s.resumed = append(s.resumed, c.id)
	}
	s.closeIfRequested(c)
}

func (s *Server) closeIfRequested(c *conn) {
	if c.closing && c.id != NoConn {
		s.disconnect(c)
	}
}

// processPending serves blocked clients, and then runs deferred commands.
func (s *Server) processPending() {
	for {
		if s.suspended == nil {
			if s.isLogDisabled {
				s.serveDurabilityWaits()
			}
			s.serveReady()
			s.broadcastInvalidations()
			s.closeOverflowed()
		}
		if len(s.resumed) == 0 {
			return
		}
		id := s.resumed[0]
		s.resumed = s.resumed[1:]
		s.runBacklog(id)
	}
}

// runBacklog runs the first command that a connection has waiting.
func (s *Server) runBacklog(id ConnID) {
	c := s.editConn(id)
	if c == nil || len(c.backlog) == 0 || s.hasCommandInProgress(c) {
		return
	}
	next := c.backlog[0]
	command := lookupCommand(next.args)
	if s.mustDefer(c, command, next.args) {
		s.enqueueWaiter(c)
		return
	}
	c.backlog = c.backlog[1:]
	first := len(s.deliveries)
	if reply, status := s.processCommand(c, command, next.args, next.isSliced); status != Pending {
		s.insertDeferredReply(first, c, reply, status)
	}
}

// insertDeferredReply is sendDeferredReply with the reply put ahead of the deliveries that its own command made.
func (s *Server) insertDeferredReply(position int, c *conn, reply resp.Value, status Status) {
	laterDeliveries := slices.Clone(s.deliveries[position:])
	s.deliveries = s.deliveries[:position]
	s.sendDeferredReply(c, reply, status)
	s.deliveries = append(s.deliveries, laterDeliveries...)
}

// resumeDeferred lets the commands behind a script or a pause try again at the next processPending.
func (s *Server) resumeDeferred() {
	for _, c := range s.listWaitQueue(false) {
		s.editConn(c.id).waitSequence = 0
		s.resumed = append(s.resumed, c.id)
	}
}
