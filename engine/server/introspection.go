package server

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareIntrospectionCommands() []commands.Spec {
	const flags = commands.Loading | commands.Stale
	return []commands.Spec{
		{Name: "command", Arity: -1, Flags: flags, Run: adapt(handleCommandInfo), Summary: "Describes every command."},
		{Name: "command|count", Arity: 2, Flags: flags, Run: adapt(handleCommandCount), Summary: "Counts the commands."},
		{Name: "command|info", Arity: -2, Flags: flags, Run: adapt(handleCommandInfo),
			Syntax: "[command [command ...]]", Summary: "Returns each command's arity, flags and key positions."},
		{Name: "command|docs", Arity: -2, Flags: flags, Run: adapt(handleCommandDocs),
			Syntax: "[command [command ...]]", Summary: "Returns each command's summary and arguments."},
		{Name: "command|list", Arity: -2, Flags: flags, Run: adapt(handleCommandList),
			Syntax: "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]", Summary: "Lists the names of commands."},
		{Name: "command|getkeys", Arity: -3, Flags: flags, Run: adapt(handleCommandGetKeys),
			Syntax: "command [arg [arg ...]]", Summary: "Extracts the keys of a command."},
		{Name: "command|getkeysandflags", Arity: -3, Flags: flags, Run: adapt(handleCommandGetKeysAndFlags),
			Syntax: "command [arg [arg ...]]", Summary: "Extracts the keys of a command, with how it uses each."},
	}
}

//go:embed command_routing.txt
var routingText string

// routing is a command's line in command_routing.txt.
type routing struct {
	categories, tips []string
	keySpecs         []string
}

var loadRoutings = sync.OnceValue(func() map[string]routing {
	byName := map[string]routing{}
	for line := range strings.Lines(routingText) {
		if fields := strings.Fields(line); fields[0] != "#" {
			byName[fields[0]] = routing{splitCommaList(fields[1]), splitCommaList(fields[2]), fields[3:]}
		}
	}
	return byName
})

func splitCommaList(text string) []string {
	if text == "-" {
		return nil
	}
	return strings.Split(text, ",")
}

func makeStatusSet(prefix string, names []string) resp.Value {
	items := make([]resp.Value, len(names))
	for i, name := range names {
		items[i] = resp.Status(prefix + name)
	}
	return resp.Set(items...)
}

func (c *Command) listFlagNames() (names []string) {
	for bit, name := range [...]string{
		"write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading", "stale", "skip_monitor",
		"skip_slowlog", "fast", "no_auth", "no_mandatory_keys", "no_async_loading", "no_multi", "allow_busy",
	} {
		if c.Flags&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	if c.Keys.Find != nil {
		names = append(names, "movablekeys")
	}
	return names
}

func (c *Command) buildInfoReply() resp.Value {
	route := loadRoutings()[c.Name]
	var specs, subcommands []resp.Value
	for _, spec := range route.keySpecs {
		parts := strings.Split(spec, "/")
		specs = append(specs, resp.Map(
			resp.Bulk("flags"), makeStatusSet("", splitCommaList(parts[0])),
			resp.Bulk("begin_search"), buildKeySearchReply(splitCommaList(parts[1])),
			resp.Bulk("find_keys"), buildKeySearchReply(splitCommaList(parts[2])),
		))
	}
	for _, sub := range c.listSubcommands() {
		subcommands = append(subcommands, sub.buildInfoReply())
	}
	children := resp.Array(subcommands...)
	if subcommands == nil {
		children = resp.Set()
	}
	return resp.Array(
		resp.Bulk(c.Name), resp.Int(c.Arity), makeStatusSet("", c.listFlagNames()),
		resp.Int(c.Keys.First), resp.Int(c.Keys.Last), resp.Int(c.Keys.Step),
		makeStatusSet("@", route.categories), resp.Set(resp.Bulks(route.tips).Items...), resp.Set(specs...), children,
	)
}

var keySearchFields = map[string][]string{
	"index":   {"index"},
	"keyword": {"keyword", "startfrom"},
	"range":   {"lastkey", "keystep", "limit"},
	"keynum":  {"keynumidx", "firstkey", "keystep"},
}

func buildKeySearchReply(tokens []string) resp.Value {
	var fields []resp.Value
	for i, name := range keySearchFields[tokens[0]] {
		value := resp.Bulk(tokens[i+1])
		if n, ok := resp.ParseInt(value.Str); ok {
			value = resp.Int(n)
		}
		fields = append(fields, resp.Bulk(name), value)
	}
	return resp.Map(resp.Bulk("type"), resp.Bulk(tokens[0]), resp.Bulk("spec"), resp.Map(fields...))
}

// findCommandByName is nil if txlab does not have it.
func findCommandByName(name string) *Command {
	if command := lookupCommand(strings.SplitN(name, "|", 2)); command != nil && command.Flags&commands.Unimplemented == 0 && commands.IsKeyword(name, command.Name) {
		return command
	}
	return nil
}

// describeCommands has a null for a name that txlab does not have, and every command if there are no names.
func (c *callContext) describeCommands(describe func(*Command) resp.Value) resp.Value {
	if len(c.Args) <= 2 {
		return commands.CollectReplies(slices.Values(listTopLevelCommands()), 0, describe)
	}
	return c.ReplyForEach(c.Args[2:], func(name string) resp.Value {
		if command := findCommandByName(name); command != nil {
			return describe(command)
		}
		return resp.Null
	})
}

func handleCommandCount(*callContext) resp.Value { return resp.Int(len(listTopLevelCommands())) }

func handleCommandInfo(c *callContext) resp.Value {
	return c.describeCommands((*Command).buildInfoReply)
}

func handleCommandList(c *callContext) resp.Value {
	isSelected := func(*Command) bool { return true }
	for o := c.ReadOptions(2); o.HasMore(); {
		if !o.Accept("FILTERBY", 2) || len(o.Rest) != 2 {
			return commands.ErrSyntax
		}
		switch kind, value := commands.ToUpper(o.Next()), commands.ToLower(o.Next()); kind {
		case "MODULE":
			isSelected = func(*Command) bool { return false }
		case "ACLCAT":
			isSelected = func(command *Command) bool { return slices.Contains(loadRoutings()[command.Name].categories, value) }
		case "PATTERN":
			isSelected = func(command *Command) bool { return commands.MatchGlob(value, command.Name) }
		default:
			return commands.ErrSyntax
		}
	}
	var names []string
	for _, command := range listAllCommands() {
		if isSelected(command) {
			names = append(names, command.Name)
		}
	}
	return resp.Bulks(names)
}

func extractQueriedKeys(c *callContext) (*Command, []string) {
	args := c.Args[2:]
	command := lookupCommand(args)
	switch {
	case command == nil:
		c.Fail(resp.Error("ERR Invalid command specified"))
	case command.Flags&commands.Unimplemented != 0:
		c.Fail(c.server.errUnimplemented(command))
	case command.Keys.First == 0 && command.Keys.Find == nil, command.Flags&commands.PubSub != 0:
		c.Fail(resp.Error("ERR The command has no key arguments"))
	case !command.matchesArity(len(args)):
		c.Fail(resp.Error("ERR Invalid number of arguments specified for command"))
	default:
		keys := command.Keys.Extract(args)
		// ZUNIONSTORE and related commands need sources besides their destination.
		lacksSources := command.group == "sorted-set" && command.Keys.Find != nil && len(keys) == command.Keys.First
		if lacksSources || len(keys) == 0 && command.Flags&commands.NoMandatoryKeys == 0 {
			c.Fail(resp.Error("ERR Invalid arguments specified for command"))
		}
		return command, keys
	}
	return nil, nil
}

func handleCommandGetKeys(c *callContext) resp.Value {
	_, keys := extractQueriedKeys(c)
	return resp.Bulks(keys)
}

func handleCommandGetKeysAndFlags(c *callContext) resp.Value {
	command, keys := extractQueriedKeys(c)
	items := make([]resp.Value, len(keys))
	for i, key := range keys {
		items[i] = resp.Array(resp.Bulk(key), makeStatusSet("", computeKeyFlags(command, c.Args[2:], i)))
	}
	return resp.Array(items...)
}

// computeKeyFlags specifies how a command uses its nth key.
func computeKeyFlags(command *Command, args []string, n int) []string {
	hasKeyword := func(from int, keywords ...string) bool {
		return slices.ContainsFunc(args[from:], func(arg string) bool { return slices.Contains(keywords, commands.ToUpper(arg)) })
	}
	specs := loadRoutings()[command.Name].keySpecs
	switch {
	case len(specs) == 0:
		return nil
	case command.Name == "set" && !hasKeyword(3, "GET") && hasKeyword(3, "IFEQ", "IFNE", "IFDEQ", "IFDNE"):
		return []string{"RW", "update"}
	case command.Name == "set" && !hasKeyword(3, "GET"):
		return []string{"OW", "update"}
	case command.Name == "bitfield" && !hasKeyword(2, "SET", "INCRBY"):
		return []string{"RO", "access"}
	case command.Name == "delex" && !hasKeyword(2, "IFEQ", "IFNE", "IFDEQ", "IFDNE"):
		return []string{"RM", "delete"}
	}
	// The first specification is for the first key, and the last one for all the others.
	flags, _, _ := strings.Cut(specs[min(n, 1)*(len(specs)-1)], "/")
	return splitCommaList(strings.TrimSuffix(flags, ",variable_flags"))
}
