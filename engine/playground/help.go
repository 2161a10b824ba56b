package playground

import (
	"slices"
	"strings"
	"sync"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/server"
)

var listCommands = sync.OnceValue(server.ListCommands)

func translateSummary(c server.CommandInfo) string {
	return message.Translate("commands."+c.Name, c.Summary)
}

func listGroups() (names []string) {
	for _, c := range listCommands() {
		names = append(names, "@"+c.Group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// formatHelp is the output of HELP, alone or with a command or a group.
func formatHelp(words []string) string {
	if len(words) == 0 {
		return message.Format("playground.helpOverview", "groups", strings.Join(listGroups(), " "))
	}
	topic := strings.ToUpper(strings.Join(words, " "))
	var found, names []string
	for _, c := range listCommands() {
		names = append(names, c.Name)
		if c.Name == topic || strings.HasPrefix(c.Name, topic+" ") || strings.EqualFold("@"+c.Group, topic) {
			found = append(found, strings.TrimSpace(c.Name+" "+c.Syntax)+"\n  "+translateSummary(c))
		}
	}
	if len(found) > 0 {
		return strings.Join(found, "\n")
	}
	quotedTopic := formatWord(strings.Join(words, " "))
	if suggestion, ok := lab.FindClosest(topic, append(names, listGroups()...)); ok {
		return message.Format("playground.helpSuggestion", "topic", quotedTopic, "suggestion", suggestion)
	}
	return message.Format("playground.helpUnknownTopic", "topic", quotedTopic)
}
