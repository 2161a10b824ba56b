package playground

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

// FuzzOpen opens what a link or saved work holds. Whatever opens can be exported, and then opens with the same actions.
func FuzzOpen(f *testing.F) {
	const source = "```lua world\nreplicas = 1\nfailovers = 1\npartitions = 1\nevictions = 1\ndrops = 1\nrestarts = 1\n```\n" +
		"```lua client a copies=2\nr:pcall('SET', 'k', me, 'PX', 5)\nreturn r:pcall('WAIT', 1, 9)\n```\n"
	f.Add("a.1\nreplicate:1\ncut-replica:1\nfailover:1\na.2\ndemote:0\nevict:1\ntick", "A", 1, 0, 3)
	f.Add("open:1 A\ntype:1 BLPOP q 1\nwait:5\ntimeout:a.1\ndeliver:a.1\nrestart:1\nreconnect:1\nclose:1", "A", 1, 1, 99)
	f.Add("open:2 B\ntype:1 REPLICAOF NO ONE\ncut:a.2\nadvance:1\nheal:a.2\nrepoint:1", "B", 2, 1, -1)
	f.Fuzz(func(t *testing.T, actions, label string, server, number, position int) {
		pg := newTestPage(t, "")
		saved := protocol.Saved{
			Format: Format, Seed: 1, Source: source, Actions: strings.Split(actions, "\n"), Position: position,
			Consoles: []protocol.Console{{Label: label, Server: server, Number: number}},
		}
		if pg.saved = saved; strings.Contains(actions, "slice:") || pg.tryCall("open", saved) != "" {
			return // a script may take any number of slices
		}
		var exported, exportedAgain protocol.Saved
		pg.call("export", protocol.ExportRequest{}, &exported)
		pg.openSaved(exported)
		pg.call("export", protocol.ExportRequest{}, &exportedAgain)
		require.Equal(t, exported.Actions, exportedAgain.Actions)
	})
}
