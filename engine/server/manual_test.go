package server

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/server/commands"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md from the command table")

var manualGroups = [][2]string{
	{"transactions", "Transactions"}, {"scripting", "Scripts and functions"}, {"string", "Strings"}, {"bitmap", "Bitmaps"},
	{"hash", "Hashes"}, {"list", "Lists"}, {"set", "Sets"}, {"sorted-set", "Sorted sets"}, {"stream", "Streams"},
	{"geo", "Geospatial indexes"}, {"hyperloglog", "HyperLogLog"},
	{"generic", "Keys"}, {"pubsub", "Pub/sub"}, {"connection", "Connections"}, {"server", "The server"},
	{"cluster", "Cluster mode"},
}

func renderCommandManual() string {
	var page strings.Builder
	page.WriteString(`# Commands

The commands of Redis 8.8 that txlab implements. [Differences from Redis](differences.md) lists where a reply is not the same.
Square brackets mark what is optional, and a bar separates choices.

This page is generated from the command table: ` + "`go test ./engine/server -run TestTheManual -update`.\n")
	for _, group := range manualGroups {
		fmt.Fprintf(&page, "\n## %s\n\n| Command | What it does |\n| --- | --- |\n", group[1])
		for _, command := range ListCommands() {
			if command.Group == group[0] {
				usage := strings.ReplaceAll(strings.TrimSpace(command.Name+" "+command.Syntax), "|", `\|`)
				fmt.Fprintf(&page, "| `%s` | %s |\n", usage, command.Summary)
			}
		}
	}
	page.WriteString(`
## Unsupported commands

These fail with an error that names the feature, as do the commands of modules, such as JSON.GET.

| Feature | Commands |
| --- | --- |
`)
	for _, group := range unimplementedFeatures {
		fmt.Fprintf(&page, "| %s | %s |\n", group.feature, strings.ReplaceAll(commands.ToUpper(group.names), " ", ", "))
	}
	var subcommands []string
	for _, command := range listTopLevelCommands() {
		for _, sub := range command.subcommands {
			if sub.Flags&commands.Unimplemented != 0 {
				subcommands = append(subcommands, sub.displayName())
			}
		}
	}
	fmt.Fprintf(&page, "| subcommands | %s |\n", strings.Join(subcommands, ", "))
	return page.String()
}

func TestTheManualListsEveryCommand(t *testing.T) {
	const path = "../../docs/commands.md"
	expected := renderCommandManual()
	for _, command := range ListCommands() {
		assert.Contains(t, expected, "| `"+command.Name, "its group has no heading")
		assert.NotEmpty(t, command.Summary, command.Name)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(expected), 0o644))
	}
	actual, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, expected, string(actual), "run this test with -update")
}
