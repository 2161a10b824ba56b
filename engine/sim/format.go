package sim

import (
	"fmt"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// BriefLength is the most of one command, key or reply that a sentence quotes.
const BriefLength = 48

// FormatCommand is the start of a command, as it would be typed.
func FormatCommand(args []string) string {
	words := make([]string, min(len(args), BriefLength))
	for i := range words {
		words[i] = resp.Truncate(args[i], BriefLength)
	}
	return resp.Truncate(resp.Join(words), BriefLength)
}

// FormatKey is the start of a key, quoted if need be.
func FormatKey(key string) string { return resp.Quote(resp.Truncate(key, BriefLength)) }

// FormatSeconds writes a time on the race's clock, or a duration.
func FormatSeconds(milliseconds int64) string {
	return message.Format("sim.timeInSeconds", "seconds", fmt.Sprintf("%d.%03d", milliseconds/1000, milliseconds%1000))
}

// FormatNode names a server or a replica. The name is that of its first role.
func (m *Model) FormatNode(node int) string {
	if serverCount := m.Lab.Settings.Servers; node >= serverCount {
		return message.Format("sim.replicaName", "number", node-serverCount+1)
	}
	return message.Format("sim.serverName", "number", node+1)
}

// FormatKeyRef names a key with its database and server, where those can differ.
func (m *Model) FormatKeyRef(serverIndex, db int, key string) string {
	name := FormatKey(key)
	if db > 0 {
		name = message.Format("sim.keyInDatabase", "key", name, "db", db)
	}
	if m.Lab.Settings.Servers > 1 || serverIndex > 0 {
		name = message.Format("sim.keyOnServer", "key", name, "node", m.FormatNode(serverIndex))
	}
	return name
}

// PrefixServer says which server a line is about, in a lab that has several.
func (m *Model) PrefixServer(serverIndex int, text string) string {
	if m.Lab.Settings.NodeCount() == 1 {
		return text
	}
	return message.Format("sim.onServer", "node", m.FormatNode(serverIndex), "text", text)
}

// ReplaceScriptBodies is a command with scripts.NAME in place of the text of one of the lab's scripts.
func (m *Model) ReplaceScriptBodies(args []string) []string {
	var index int
	switch server.ResolveCommandName(args) {
	case "EVAL", "EVAL_RO":
		index = min(1, len(args)-1)
	case "SCRIPT LOAD", "FUNCTION LOAD":
		index = len(args) - 1
	default:
		return args
	}
	for i := range m.Lab.Blocks {
		if block := &m.Lab.Blocks[i]; block.Kind == lab.Script && block.Body == args[index] {
			return slices.Concat(args[:index], []string{"scripts." + block.Name}, args[index+1:])
		}
	}
	return args
}

// SourceCommand is a step's command as its author wrote it: a program refers to a script by name.
func (m *Model) SourceCommand(step *Step) []string {
	if step.Kind.IsConsoleAction() {
		return step.Args
	}
	return m.ReplaceScriptBodies(step.Args)
}

// formatValue is the start of a key's value.
func formatValue(value keyspace.Value) string {
	const maxElements = 6
	var words []string
	for _, element := range value.Preview(maxElements) {
		word := FormatKey(element.Value)
		if element.Fields != nil {
			word = resp.Truncate(resp.Join(element.Fields), BriefLength)
		}
		if element.Name != "" {
			word = FormatKey(element.Name) + ": " + word
		}
		words = append(words, word)
	}
	switch {
	case value.Type() == keyspace.TypeString && value.Len() > BriefLength:
		return message.Format("sim.longString", "text", strings.Join(words, ""), "count", value.Len())
	case value.Type() == keyspace.TypeString:
		return strings.Join(words, "")
	case value.Len() > len(words):
		words = append(words, message.Format("client.totalCount", "count", value.Len()))
	}
	return "[" + strings.Join(words, ", ") + "]"
}
