package server

import (
	"cmp"
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// unimplementedFeatures names the commands of Redis 8.8 that txlab does not have, by what they are for.
var unimplementedFeatures = []struct{ feature, names string }{
	{"arrays", "arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop arring arscan arseek arset"},
	{"vector sets", "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim"},
	{"modules", "module"},
	{"ACL users", "acl"},
	{"serialized values", "dump restore restore-asking migrate"},
	{"the replication protocol", "failover psync replconf sync"},
	{"slot migration", "sflush trimslots"},
	{"files on disk", "save bgsave bgrewriteaof"},
	{"Redis's own diagnostics", "debug hotkeys lolwut pfdebug pfselftest"},
}

var noScriptCommands = strings.Fields("acl bgrewriteaof bgsave debug failover hotkeys module psync replconf save sync")

// modulePrefixes start the commands of the modules that are shipped with Redis.
var modulePrefixes = []string{"json", "ft", "ts", "bf", "cf", "cms", "topk", "tdigest"}

func declareUnimplementedFamilies() map[string][]commands.Spec {
	families := map[string][]commands.Spec{}
	for _, group := range unimplementedFeatures {
		for name := range strings.FieldsSeq(group.names) {
			flags := commands.Unimplemented
			if slices.Contains(noScriptCommands, name) {
				flags |= commands.NoScript
			}
			families[group.feature] = append(families[group.feature], commands.Spec{Name: name, Arity: -1, Flags: flags})
		}
	}
	return families
}

func (s *Server) errUnimplemented(command *Command) resp.Value {
	if command.group == "cluster" && !s.options.Cluster {
		return errClusterDisabled
	}
	if strings.Contains(command.Name, "|") {
		return s.raiseUnsupported("ERR txlab does not have %s", command.displayName())
	}
	return s.raiseUnsupported("ERR txlab does not have %s: it does not implement %s", command.displayName(), command.group)
}

// findModuleCommand stands for a command such as JSON.GET, or is nil.
func findModuleCommand(name string) *Command {
	for _, prefix := range modulePrefixes {
		if strings.HasPrefix(name, prefix+".") {
			return &Command{Name: commands.TruncateCString(name, 128), Arity: -1, Flags: commands.Unimplemented, group: "modules"}
		}
	}
	return nil
}

// raiseUnsupported makes the error for something that Redis would run, and raises Unsupported.
func (s *Server) raiseUnsupported(format string, args ...any) resp.Value {
	failure := commands.Errorf(format, args...)
	s.dependencies |= Unsupported
	s.firstRefusal = cmp.Or(s.firstRefusal, failure.Str)
	return failure
}

func (c *callContext) FailUnsupported(format string, args ...any) resp.Value {
	if c.Failed() {
		return c.Failure()
	}
	return c.Fail(c.server.raiseUnsupported(format, args...))
}

// DrainRefusal returns the first error since the last call that raised Unsupported, or "".
func (s *Server) DrainRefusal() string {
	text := s.firstRefusal
	s.firstRefusal = ""
	return text
}

// IsKnownCommand reports whether args name a command or subcommand of Redis 8.8, implemented or not.
func IsKnownCommand(args []string) bool { return len(args) > 0 && lookupCommand(args) != nil }

// ListCommandNames lists the commands and subcommands of Redis 8.8, implemented or not, as in "CLIENT LIST".
func ListCommandNames() (names []string) {
	for _, command := range commandTable {
		names = append(names, command.displayName())
		for _, sub := range command.subcommands {
			names = append(names, sub.displayName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
