package server

import (
	"cmp"
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// readOnlyCommandPrefixes start the names of the commands that a check may send besides those that read keys.
var readOnlyCommandPrefixes = []string{
	"ping", "echo", "time", "info", "role", "lastsave", "command", "config|get", "client|list", "pubsub|",
	"memory|stats", "script|exists", "function|list", "function|stats", "cluster|",
}

// Query runs a read-only command on database 0 and leaves no trace, apart from what Observed reports.
func (s *Server) Query(args []string) resp.Value {
	if len(args) == 0 {
		return commands.ErrSyntax
	}
	command := lookupCommand(args)
	if failure := s.checkSignature(command, args); failure.IsError() {
		return failure
	}
	if command.Flags&commands.ReadOnly == 0 && !slices.ContainsFunc(readOnlyCommandPrefixes, func(prefix string) bool { return strings.HasPrefix(command.Name, prefix) }) {
		return commands.Errorf("ERR a check may only read, so it cannot send %s", command.displayName())
	}
	target := s
	if command.group == "scripting" { // a script's commands are counted and its source is cached
		target = s.cloneState()
		target.chooser = s.chooser
	}
	random, microseconds, hasReadTime := s.random, s.microseconds, s.hasReadTime
	target.isQuerying = true
	var call callContext
	call.reset(target, newInternalConn(), command, args, fromQuery, 0)
	reply := command.Run(&call.Call)
	s.random, s.dependencies, s.isQuerying = random, s.dependencies|target.dependencies, false
	s.microseconds, s.hasReadTime, s.firstRefusal = microseconds, hasReadTime, cmp.Or(s.firstRefusal, target.firstRefusal)
	if call.Failed() {
		return call.Failure()
	}
	return reply
}
