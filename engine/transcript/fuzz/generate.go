//go:build redis

package fuzz

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/server"
	"txlab/engine/server/commands"
)

// NotSent names the commands that no sequence sends, and specifies why. Recorded transcripts cover them.
var NotSent = map[string]string{
	"SHUTDOWN":     "it stops the server",
	"CLIENT KILL":  "it can close the fuzzer's own connection",
	"CLIENT PAUSE": "it holds the fuzzer's own connection",
	"MONITOR":      "its lines hold times and addresses",
	"SCRIPT DEBUG": "it leaves the protocol",
}

type command struct {
	server.CommandInfo
	syntax syntax
}

// groupCommands returns the command table, without NotSent.
func groupCommands() map[string][]command {
	groups := map[string][]command{}
	for _, info := range server.ListCommands() {
		if NotSent[info.Name] == "" {
			groups[info.Group] = append(groups[info.Group], command{info, parseSyntax(info.Syntax)})
		}
	}
	return groups
}

// step is a command from a client. With no arguments, the client disconnects and connects again.
// With no client, time passes.
type step struct {
	client       string
	args         []string
	milliseconds int64
	isOnReplica  bool
}

// The clients. One only listens to notifications, and one only looks at keys and watches them.
var (
	activeClients = []string{"A", "A", "B", "C"}
	allClients    = []string{"A", "B", "C", subscriberClient, inspectorClient}
)

const subscriberClient, inspectorClient = "N", "W"

// generator makes one sequence. It looks at the engine's state to keep most commands useful.
type generator struct {
	*rand.Rand
	commands []command
	focus    []string // the groups that the commands are from
	session  *session
}

func (g *generator) drawOneIn(n int) bool { return g.IntN(n) == 0 }

// initialData give each group's keys something to work on.
var initialData = map[string][]string{
	"string": splitValues("SET"), "bitmap": splitValues("SET SETBIT"), "hash": splitValues("HSET"), "list": splitValues("RPUSH"), "set": splitValues("SADD"),
	"sorted-set": splitValues("ZADD"), "stream": {"XADD", "XADD", "XADD", "XADD", "XGROUP CREATE", "XREADGROUP"},
	"geo": splitValues("GEOADD GEOADD GEOADD"), "hyperloglog": splitValues("PFADD PFADD GET"),
	"scripting": {"SCRIPT LOAD", "FUNCTION LOAD"}, "generic": splitValues("SET HSET RPUSH SADD ZADD XADD EXPIRE"),
}

// generateSetup sets parameters and protocols.
func (g *generator) generateSetup() (steps []step) {
	for _, name := range settingNames {
		if g.drawOneIn(3) {
			steps = append(steps, step{client: "A", args: []string{"CONFIG", "SET", name, pick(g.Rand, settings[name])}})
		}
	}
	for _, client := range allClients {
		if g.drawOneIn(2) {
			steps = append(steps, step{client: client, args: splitValues("HELLO 3")})
		}
	}
	if g.drawOneIn(2) {
		steps = append(steps, step{client: "A", args: splitValues("CONFIG SET notify-keyspace-events EAmnocS")}, step{client: subscriberClient, args: splitValues("PSUBSCRIBE *")})
	}
	return steps
}

// generateSteps returns one command, with any steps that belong around it.
func (g *generator) generateSteps() []step {
	client := pick(g.Rand, activeClients)
	info := g.session.info(client)
	switch {
	case info.Blocked && g.drawOneIn(6), g.drawOneIn(400):
		return []step{{client: client}}
	case g.drawOneIn(16):
		return g.generateTick()
	case info.InMulti && g.drawOneIn(3):
		return []step{{client: client, args: splitValues("EXEC")}}
	case info.Protocol == 2 && g.session.subscriptions(client) > 0 && g.drawOneIn(4):
		return []step{{client: client, args: splitValues("RESET")}}
	case g.drawOneIn(40):
		return []step{{client: client, args: splitValues("MULTI")}}
	case g.drawOneIn(40):
		return []step{{client: client, args: []string{"WATCH", g.pickKey(pick(g.Rand, g.focus))}}}
	}
	args := g.generateCall(pick(g.Rand, g.commands))
	keys, writes := server.ExtractKeys(args)
	if g.drawOneIn(15) {
		args = append([]string{"EVAL", pick(g.Rand, scripts), "0"}, args...)
	}
	st := step{client: client, args: args}
	if writes && len(keys) > 0 && g.drawOneIn(8) {
		return makeWatchSteps(pick(g.Rand, keys), st)
	}
	if len(keys) > 0 && g.drawOneIn(12) { // whether the command counts as a use of the key
		return []step{{milliseconds: 1000}, st, {client: inspectorClient, args: []string{"OBJECT", "IDLETIME", pick(g.Rand, keys)}}}
	}
	return []step{st}
}

// generateTick lets time pass, often with a watch on a key that may expire meanwhile.
func (g *generator) generateTick() []step {
	tick, key := step{milliseconds: pick(g.Rand, ticks)}, g.pickKey(g.focus[0])
	switch g.IntN(3) {
	case 0:
		return makeWatchSteps(key, tick)
	case 1:
		return append([]step{{client: "A", args: []string{"PEXPIRE", key, pick(g.Rand, relativeMillis)}}}, makeWatchSteps(key, tick)...)
	}
	return []step{tick}
}

// makeWatchSteps tests whether a step dirties a watch.
func makeWatchSteps(key string, st step) []step {
	return []step{{client: inspectorClient, args: []string{"WATCH", key}}, st, {client: inspectorClient, args: splitValues("MULTI")}, {client: inspectorClient, args: splitValues("EXEC")}}
}

// generateInspection reads all that can be seen of a key.
func (g *generator) generateInspection(key string) (steps []step) {
	lines := []string{"EXISTS K"}
	if value := g.session.server().Keyspace().DB(0).Get(key); value != nil {
		lines = append([]string{"OBJECT ENCODING K", "PTTL K"}, map[keyspace.Type][]string{
			keyspace.TypeString:    {"GET K"},
			keyspace.TypeList:      {"LRANGE K 0 -1"},
			keyspace.TypeSet:       {"SMEMBERS K"},
			keyspace.TypeSortedSet: {"ZRANGE K 0 -1 WITHSCORES"},
			keyspace.TypeHash:      {"HGETALL K", "HPTTL K FIELDS 4 a b c 1"},
			keyspace.TypeStream:    {"XINFO STREAM K FULL COUNT 0"},
		}[value.Type()]...)
	}
	for _, line := range lines {
		args := splitValues(line)
		args[slices.Index(args, "K")] = key
		steps = append(steps, step{client: inspectorClient, args: args})
	}
	return steps
}

func (g *generator) pickKey(group string) string {
	if keys := keysByGroup[group]; keys != nil && !g.drawOneIn(16) {
		return pick(g.Rand, keys)
	}
	return pick(g.Rand, allKeys)
}

// generateCall returns a use of a command that follows its syntax, but for an occasional mistake.
func (g *generator) generateCall(c command) []string {
	length := pick(g.Rand, []int{1, 1, 1, 2, 2, 3, 6})
	if g.drawOneIn(100) {
		length = 40 // enough to split a node
	}
	kinds := c.syntax.expand(g.Rand, length)
	args := splitValues(c.Name)
	name := len(args)
	for _, kind := range kinds {
		args = append(args, g.generateArgument(c, kind, kinds, length))
	}
	switch c.Name {
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO", "FCALL", "FCALL_RO":
		args = append([]string{args[0], args[1], "1", g.pickKey("")}, g.generateCall(pick(g.Rand, g.commands))...)
	case "SCAN", "HSCAN", "SSCAN", "ZSCAN":
		if g.drawOneIn(2) {
			args = append(args, fullScanPattern...)
		}
	case "CLUSTER COUNTKEYSINSLOT", "CLUSTER GETKEYSINSLOT":
		args[name] = strconv.Itoa(commands.ComputeSlot(g.pickKey("")))
	case "COMMAND GETKEYS", "COMMAND GETKEYSANDFLAGS":
		args = append(args[:name], g.generateCall(pick(g.Rand, g.commands))...)
	}
	for g.drawOneIn(6) {
		args = append(args[:name], g.mutateArgs(args[name:], c.syntax.listKeywords())...)
	}
	return args
}

func (g *generator) generateArgument(c command, kind string, kinds []string, length int) string {
	switch kind {
	case "key", "key1", "key2", "newkey", "source", "destination":
		return g.pickKey(c.Group)
	case "numkeys", "numfields", "numids":
		return strconv.Itoa(length)
	case "start", "stop", "min", "max":
		if strings.HasSuffix(c.Name, "LEX") || c.Name == "ZLEXCOUNT" || slices.Contains(kinds, "BYLEX") {
			kind = "name-bound"
		} else if slices.Contains(kinds, "BYSCORE") {
			kind = "min"
		}
	}
	if isKeyword(kind) {
		return kind
	}
	for _, name := range [...]string{c.Name + " " + kind, c.Group + " " + kind, kind} {
		if values := arguments[name]; values != nil {
			return pick(g.Rand, values)
		}
	}
	return pick(g.Rand, smallNumbers)
}

// mutateArgs makes one mistake in some arguments.
func (g *generator) mutateArgs(args, keywords []string) []string {
	args, word := slices.Clone(args), pick(g.Rand, edgeCaseValues)
	if len(keywords) > 0 && g.drawOneIn(3) {
		word = pick(g.Rand, keywords)
	}
	if len(args) == 0 || g.drawOneIn(4) {
		return slices.Insert(args, g.IntN(len(args)+1), word)
	}
	i, j := g.IntN(len(args)), g.IntN(len(args))
	switch g.IntN(10) {
	case 0:
		return slices.Delete(args, i, i+1)
	case 1:
		args[i], args[j] = args[j], args[i]
	case 2:
		return slices.Insert(args, j, slices.Clone(args[i:min(i+1+g.IntN(3), len(args))])...)
	case 3:
		args[i] = strings.ToLower(args[i])
	default:
		args[i] = word
	}
	return args
}
