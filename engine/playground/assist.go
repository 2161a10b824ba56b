package playground

import (
	"slices"
	"strings"

	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// maxAssistedBytes is the longest line that gets a hint.
const maxAssistedBytes = 1 << 16

func listLocalCommands() []protocol.Completion {
	return []protocol.Completion{{Text: "CLEAR", Summary: message.Format("playground.clearSummary")}, {Text: "HELP", Summary: message.Format("playground.helpSummary")}}
}

// AssistInput implements protocol.Calls.
func (p *Playground) AssistInput(line protocol.Text) (protocol.Assistance, error) {
	if len(line.Text) > maxAssistedBytes {
		return protocol.Assistance{}, nil
	}
	words, err := resp.Split(line.Text)
	if err != nil || len(words) == 0 {
		return protocol.Assistance{}, nil // the line is empty, or a quote is unterminated
	}
	if len(words) > 1 && strings.Trim(words[0], "0123456789") == "" {
		words = words[1:] // a count
	}
	var a protocol.Assistance
	if name := server.ResolveCommandName(words); name != "" {
		if c, rest, found := findCommand(words); found {
			a.Summary, a.Hint = translateSummary(c), strings.Join(parseSyntax(c.Syntax).consumeWords(rest), " ")
		} else if len(words) == 1 {
			a.Hint = message.Format("playground.subcommandHint")
		}
		if a.Hint != "" && !strings.HasSuffix(line.Text, " ") {
			a.Hint = " " + a.Hint
		}
	}
	if !strings.HasSuffix(line.Text, " ") {
		if a.Word, words = words[len(words)-1], words[:len(words)-1]; !strings.HasSuffix(line.Text, a.Word) {
			a.Word = ""
			return a, nil // it was quoted
		}
	}
	a.Completions = truncateList(p.listCompletions(words, a.Word))
	return a, nil
}

func findCommand(words []string) (command server.CommandInfo, arguments []string, found bool) {
	name := server.ResolveCommandName(words)
	i := slices.IndexFunc(listCommands(), func(c server.CommandInfo) bool { return c.Name == name })
	if i < 0 {
		return command, nil, false
	}
	return listCommands()[i], words[strings.Count(name, " ")+1:], true
}

// listCompletions lists the words that may follow words and that start with the typed prefix.
func (p *Playground) listCompletions(words []string, typed string) (found []protocol.Completion) {
	addCandidate := func(text, summary string) {
		hasPrefix := len(text) >= len(typed) && strings.EqualFold(text[:len(typed)], typed)
		if hasPrefix && !slices.ContainsFunc(found, func(c protocol.Completion) bool { return c.Text == text }) {
			found = append(found, protocol.Completion{Text: text, Summary: summary})
		}
	}
	if len(words) > 0 && strings.EqualFold(words[0], "help") {
		if words = words[1:]; len(words) == 0 {
			for _, group := range listGroups() {
				addCandidate(group, "")
			}
		}
	} else if len(words) == 0 {
		for _, local := range listLocalCommands() {
			addCandidate(local.Text, local.Summary)
		}
	}
	if c, arguments, isCommand := findCommand(words); isCommand {
		keywords, takesKey := parseSyntax(c.Syntax).consumeWords(arguments).listNextTokens()
		for _, keyword := range keywords {
			addCandidate(keyword, "")
		}
		if takesKey {
			found = append(found, p.completeKeys(typed)...)
		}
		return found
	}
	for _, c := range listCommands() {
		switch top, sub, _ := strings.Cut(c.Name, " "); {
		case len(words) == 0 && sub == "":
			addCandidate(top, translateSummary(c))
		case len(words) == 0:
			addCandidate(top, "")
		case len(words) == 1 && sub != "" && strings.EqualFold(top, words[0]):
			addCandidate(sub, translateSummary(c))
		}
	}
	slices.SortFunc(found, func(a, b protocol.Completion) int { return strings.Compare(a.Text, b.Text) })
	return found
}

func (p *Playground) completeKeys(prefix string) (found []protocol.Completion) {
	for _, db := range p.listDatabases() {
		scannedCount := 0
		for entry := range scanPrefix(db, prefix) {
			if scannedCount++; scannedCount > maxListedItems {
				break
			}
			completion := protocol.Completion{Text: formatKeyName(entry.Key), Summary: entry.Value.Type().String()}
			if len(entry.Key) < maxLineLength && !slices.Contains(found, completion) {
				found = append(found, completion)
			}
		}
	}
	return found
}
