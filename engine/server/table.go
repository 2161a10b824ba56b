package server

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// Command is a row of the command table with its family and subcommands.
type Command struct {
	commands.Spec
	group       string
	subcommands []*Command
}

// commandTable holds the top-level commands by name, in lower and in upper case, so that most lookups convert nothing.
var commandTable = map[string]*Command{}

// The table cannot be a variable's initializer, since COMMAND and EXEC read it.
func init() {
	addFamilies(commands.DeclareFamilies())
	addFamilies(declareUnimplementedFamilies())
	addFamilies(map[string][]commands.Spec{
		"server":       slices.Concat(declareAdminCommands(), declareReplicationCommands(), declareIntrospectionCommands(), declareConfigCommands(), declareDiagnosticCommands(), declareInfoCommands(), declareMonitorCommands()),
		"cluster":      declareClusterCommands(),
		"generic":      declareWaitCommands(),
		"connection":   slices.Concat(declareClientCommands(), declareConnectionCommands()),
		"scripting":    slices.Concat(declareFunctionCommands(), declareScriptCommands()),
		"transactions": slices.Concat(declareTransactionCommands(), declareWatchCommands()),
		"pubsub":       declarePubSubCommands(),
	})
}

func addFamilies(families map[string][]commands.Spec) {
	for group, specs := range families {
		for _, spec := range specs {
			command := &Command{Spec: spec, group: group}
			containerName, _, isSubcommand := strings.Cut(spec.Name, "|")
			if container := commandTable[containerName]; !isSubcommand {
				commandTable[spec.Name], commandTable[commands.ToUpper(spec.Name)] = command, command
			} else if container.subcommands == nil {
				container.subcommands = []*Command{makeHelpCommand(container), command}
			} else {
				container.subcommands = append(container.subcommands, command)
			}
		}
	}
}

func makeHelpCommand(container *Command) *Command {
	return &Command{
		Name: container.Name + "|help", Arity: 2, Flags: commands.Loading | commands.Stale, group: container.group,
		Summary: "Lists the subcommands.",
		Run: func(c *commands.Call) resp.Value {
			if container.group == "cluster" && !c.Config.IsCluster {
				return errClusterDisabled
			}
			lines := []resp.Value{resp.Status(container.displayName() + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")}
			for _, sub := range container.listSubcommands() {
				usage := strings.TrimSpace(sub.displayName()[len(container.Name):] + " " + sub.Syntax)
				lines = append(lines, resp.Status(usage), resp.Status("    "+sub.Summary))
			}
			return resp.Array(lines...)
		},
	}
}

func (c *Command) displayName() string { return strings.ToUpper(strings.Replace(c.Name, "|", " ", 1)) }

func (c *Command) listSubcommands() []*Command { return sortImplemented(slices.Values(c.subcommands)) }

func sortImplemented(all iter.Seq[*Command]) []*Command {
	return slices.DeleteFunc(slices.Compact(slices.SortedFunc(all, compareNames)), func(c *Command) bool { return c.Flags&commands.Unimplemented != 0 })
}

func compareNames(a, b *Command) int { return cmp.Compare(a.Name, b.Name) }

func (c *Command) findSubcommand(name string) *Command {
	for _, sub := range c.subcommands {
		if commands.IsKeyword(name, sub.Name[len(c.Name)+1:]) {
			return sub
		}
	}
	return nil
}

func (c *Command) matchesArity(argCount int) bool {
	return argCount == c.Arity || c.Arity < 0 && argCount >= -c.Arity
}

// isRunnable reports whether this is a command that txlab has, and accepts argCount arguments.
func (c *Command) isRunnable(argCount int) bool {
	return c != nil && c.Flags&commands.Unimplemented == 0 && c.matchesArity(argCount)
}

func findTopLevelCommand(name string) *Command {
	if command := commandTable[name]; command != nil {
		return command
	}
	return cmp.Or(commandTable[commands.ToLower(name)], findModuleCommand(commands.ToLower(name)))
}

// lookupCommand returns the command or subcommand that the arguments name, or nil.
func lookupCommand(args []string) *Command {
	command := findTopLevelCommand(args[0])
	if command != nil && command.subcommands != nil && len(args) > 1 {
		return command.findSubcommand(args[1])
	}
	return command
}

// listTopLevelCommands lists the implemented commands, by name.
func listTopLevelCommands() []*Command { return sortImplemented(maps.Values(commandTable)) }

// listAllCommands lists the implemented commands, each followed by its subcommands.
func listAllCommands() (all []*Command) {
	for _, command := range listTopLevelCommands() {
		all = append(append(all, command), command.listSubcommands()...)
	}
	return all
}

// CommandInfo describes a command to people and tools.
type CommandInfo struct {
	Name    string // in upper case, as in "CLIENT LIST"
	Group   string
	Syntax  string // the arguments alone
	Summary string
	Arity   int
	Flags   commands.Flags
}

// ListCommands lists every command and subcommand that can be run, by name.
func ListCommands() []CommandInfo {
	var list []CommandInfo
	for _, c := range listAllCommands() {
		if c.Run != nil {
			list = append(list, CommandInfo{c.displayName(), c.group, c.Syntax, c.Summary, c.Arity, c.Flags})
		}
	}
	return list
}

// ResolveCommandName returns the name in ListCommands of what the arguments call, or "".
func ResolveCommandName(args []string) string {
	if len(args) > 0 {
		if command := lookupCommand(args); command != nil {
			return command.displayName()
		}
	}
	return ""
}

// ExtractKeys lists the keys that a command names, and whether it may write.
func ExtractKeys(args []string) (keys []string, mayWrite bool) {
	if len(args) == 0 {
		return nil, false
	}
	command := lookupCommand(args)
	if command == nil || !command.matchesArity(len(args)) {
		return nil, false
	}
	if command.Flags&commands.PubSub != 0 {
		return nil, false // a shard channel is routed like a key, but is none
	}
	keys = command.Keys.Extract(args)
	return keys, command.Flags&commands.Write != 0 || command.Flags&commands.MayReplicate != 0 && len(keys) > 0
}
