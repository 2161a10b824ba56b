package server

import (
	"slices"
	"strings"

	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func handleCommandDocs(c *callContext) resp.Value {
	return mergeMaps(c.describeCommands((*Command).buildDocsReply))
}

func mergeMaps(list resp.Value) resp.Value {
	var items []resp.Value
	for _, part := range list.Items {
		items = append(items, part.Items...)
	}
	return resp.Map(items...)
}

// buildDocsReply returns a map with one entry.
func (c *Command) buildDocsReply() resp.Value {
	fields := commands.Properties{}.AddField("summary", resp.Bulk(c.Summary)).AddField("group", resp.Bulk(c.group))
	if c.Syntax != "" {
		parser := syntaxParser(strings.Fields(syntaxTokenSeparator.Replace(c.Syntax)))
		arguments := []argumentDoc{parser.parseGroup()}
		if topLevel := arguments[0]; topLevel.kind == "block" && !topLevel.optional && !topLevel.multiple {
			arguments = topLevel.parts
		}
		fields = fields.AddField("arguments", buildArgumentDocs(arguments))
	}
	if c.subcommands != nil {
		fields = fields.AddField("subcommands", mergeMaps(commands.CollectReplies(slices.Values(c.listSubcommands()), 0, (*Command).buildDocsReply)))
	}
	return resp.Map(resp.Bulk(c.Name), fields.ToReply())
}

// argumentDoc is a node of the tree that COMMAND DOCS reports, from which redis-cli makes its hints.
type argumentDoc struct {
	name, kind, token  string
	optional, multiple bool
	parts              []argumentDoc
}

var syntaxTokenSeparator = strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ", "(", " < ", ")", " > ", "|", " | ", "...", " ... ")

// syntaxParser is what is left to read of a command's syntax.
type syntaxParser []string

// parseSequence reads arguments up to a bar, a closing bracket or the end.
func (w *syntaxParser) parseSequence() (arguments []argumentDoc) {
	for len(*w) > 0 && !strings.Contains("]>|", (*w)[0]) {
		word := (*w)[0]
		*w = (*w)[1:]
		last := len(arguments) - 1
		switch {
		case word == "[" || word == "<":
			group := w.parseGroup()
			group.optional = group.optional || word == "["
			arguments = appendGroup(arguments, group)
		case word == "...":
			arguments = []argumentDoc{makeBlockArgument(arguments)}
			arguments[0].multiple = true
		case word == commands.ToUpper(word):
			arguments = append(arguments, argumentDoc{name: commands.ToLower(word), kind: "pure-token", token: word})
		case last >= 0 && arguments[last].kind == "pure-token" && !arguments[last].optional:
			arguments[last].name, arguments[last].kind = word, inferArgumentType(word)
		default:
			arguments = append(arguments, argumentDoc{name: word, kind: inferArgumentType(word)})
		}
	}
	return arguments
}

// parseGroup reads alternatives and the bracket that closes them.
func (w *syntaxParser) parseGroup() argumentDoc {
	var choices []argumentDoc
	for hasMore := true; hasMore; *w = (*w)[min(1, len(*w)):] {
		choices = append(choices, makeBlockArgument(w.parseSequence()))
		hasMore = len(*w) > 0 && (*w)[0] == "|"
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return argumentDoc{name: "choice", kind: "oneof", parts: choices}
}

// appendGroup folds "key [key ...]" into one argument that repeats.
func appendGroup(arguments []argumentDoc, group argumentDoc) []argumentDoc {
	isRepeated := []argumentDoc{group}
	if group.kind == "block" {
		isRepeated = group.parts
	}
	start := len(arguments) - len(isRepeated)
	if !group.multiple || start < 0 || !slices.EqualFunc(arguments[start:], isRepeated, func(a, b argumentDoc) bool { return a.name == b.name }) {
		return append(arguments, group)
	}
	folded := makeBlockArgument(slices.Clone(arguments[start:]))
	folded.multiple = true
	return append(arguments[:start], folded)
}

func makeBlockArgument(parts []argumentDoc) argumentDoc {
	if len(parts) == 1 {
		return parts[0]
	}
	return argumentDoc{name: "block", kind: "block", parts: parts}
}

func inferArgumentType(name string) string {
	if name == "key" {
		return "key"
	}
	return "string"
}

func buildArgumentDocs(arguments []argumentDoc) resp.Value {
	items := make([]resp.Value, len(arguments))
	for i, a := range arguments {
		fields := resp.Bulks([]string{"name", a.name, "type", a.kind}).Items
		if a.parts == nil {
			fields = append(fields, resp.Bulk("display_text"), resp.Bulk(a.name))
		}
		if a.token != "" {
			fields = append(fields, resp.Bulk("token"), resp.Bulk(a.token))
		}
		var flags []string
		if a.optional {
			flags = append(flags, "optional")
		}
		if a.multiple {
			flags = append(flags, "multiple")
		}
		if flags != nil {
			fields = append(fields, resp.Bulk("flags"), makeStatusSet("", flags))
		}
		if a.parts != nil {
			fields = append(fields, resp.Bulk("arguments"), buildArgumentDocs(a.parts))
		}
		items[i] = resp.Map(fields...)
	}
	return resp.Array(items...)
}
