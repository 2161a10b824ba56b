package server

import (
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

var errNoAuth = resp.Error("NOAUTH Authentication required.")

// checkSignature returns the error for a command that no one could run, or a null.
func (s *Server) checkSignature(command *Command, args []string) resp.Value {
	switch {
	case command.isRunnable(len(args)):
		return resp.Null
	case command == nil:
		return errUnknownCommand(args)
	case command.Flags&commands.Unimplemented != 0:
		return s.errUnimplemented(command)
	default:
		return commands.ErrArity(command.Name)
	}
}

// checkPreconditions returns the text of the error for a command that may not run now, or "". The checks are in Redis's order.
func (s *Server) checkPreconditions(c *conn, command *Command, args []string) string {
	if !command.isRunnable(len(args)) {
		return s.checkSignature(command, args).Str
	}
	flags := command.Flags
	if !c.authenticated && flags&commands.NoAuth == 0 && s.config.password != "" {
		return errNoAuth.Str
	}
	if c.inMulti && flags&commands.NoMulti != 0 {
		return "ERR Command not allowed inside a transaction"
	}
	if s.options.Cluster {
		if c.slot = c.findSlot(command, args); c.slot == mixedSlots {
			return crossSlotError
		}
	}
	if c.inMulti || s.CanRejectQueued() {
		if failure := s.checkServerState(c, command, args); failure != "" {
			return failure
		}
	}
	if c.protocol == 2 && flags&commands.WhileSubscribed == 0 && c.isSubscribed() {
		return commands.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", command.Name).Str
	}
	if s.refusesStaleReads() && !s.allowsStaleData(c, command, args) {
		return masterDownError
	}
	if s.suspended != nil && flags&commands.AllowBusy == 0 {
		return s.suspended.job.BusyError().Str
	}
	if c.monitoring && flags&(commands.Write|commands.ReadOnly|commands.MayReplicate) != 0 {
		return "ERR Replica can't interact with the keyspace"
	}
	return ""
}

// checkServerState evicts what maxmemory requires, and returns the text of the error for a command that the server has
// no memory for or may not write, or "".
func (s *Server) checkServerState(c *conn, command *Command, args []string) string {
	if s.CanRejectQueued() {
		s.evictToMaxMemory()
		flags := s.collectFlags(c, command, args)
		if flags&commands.DenyOOM != 0 && s.exceedsMaxMemory() {
			return oomError
		}
		if flags&commands.Write != 0 {
			if failure := s.checkWritable(); failure != "" {
				return failure
			}
		}
	}
	// A queue is bounded on its own, so that whether a command is queued never depends on the data.
	if c.inMulti && command.Flags&commands.Unqueued == 0 && c.queueSize+estimateArgsSize(args) > s.options.MaxMemory {
		return s.errDataLimit().Str
	}
	return ""
}

// collectFlags returns a command's effective flags, and for EXEC also those of the queued commands.
func (s *Server) collectFlags(c *conn, command *Command, args []string) commands.Flags {
	flags := s.getEffectiveFlags(command, args)
	if command.Name == "exec" {
		for _, queued := range c.listRetainedCommands() {
			flags |= s.getEffectiveFlags(queued.command, queued.args)
		}
	}
	return flags
}

func (s *Server) allowsStaleData(c *conn, command *Command, args []string) bool {
	isRefused := func(q queuedCommand) bool { return s.getEffectiveFlags(q.command, q.args)&commands.Stale == 0 }
	return !isRefused(queuedCommand{command, args}) && (command.Name != "exec" || !slices.ContainsFunc(c.listRetainedCommands(), isRefused))
}

// rejectCommand answers a command that was not run. That makes EXEC abort the transaction, if there is one.
func (s *Server) rejectCommand(c *conn, command *Command, rejection resp.Value) resp.Value {
	if command != nil && command.Name == "exec" {
		if s.discardTransaction(c); rejection.Str != crossSlotError {
			rejection = resp.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(rejection.Str, "ERR "))
		}
	} else if c.inMulti {
		c.queueFailed = true
	}
	s.stats.countRejection(command, rejection)
	return rejection
}

func errUnknownCommand(args []string) resp.Value {
	const maxQuotedBytes = 128
	if container := findTopLevelCommand(args[0]); container != nil {
		return commands.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", commands.TruncateCString(args[1], maxQuotedBytes), container.displayName())
	}
	if len(args) == 1 {
		return commands.Errorf("ERR unknown command '%s'", commands.TruncateCString(args[0], maxQuotedBytes))
	}
	var list string
	for _, arg := range args[1:] {
		if len(list) >= maxQuotedBytes {
			break
		}
		list += "'" + commands.TruncateCString(arg, maxQuotedBytes-len(list)) + "' "
	}
	return commands.Errorf("ERR unknown command '%s', with args beginning with: %s", commands.TruncateCString(args[0], maxQuotedBytes), list)
}
