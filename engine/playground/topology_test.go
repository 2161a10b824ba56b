package playground

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/playground/protocol"
)

func formatWorld(settings string) string { return "```lua world\n" + settings + "\n```\n" }

func (pg *testPage) listActionTitles(server int) (titles []string) {
	for _, action := range pg.views.Race.Actions {
		if action.Server == server {
			titles = append(titles, action.Title)
		}
	}
	return titles
}

func (pg *testPage) listRoles() (roles []protocol.NodeRole) {
	for _, node := range pg.views.Race.Nodes {
		roles = append(roles, node.Role)
	}
	return roles
}

func TestTopologyFollowsAFailover(t *testing.T) {
	pg := newTestPage(t, formatWorld("servers = 2\nreplicas = 1\nfailovers = 1\npartitions = 1")+"```redis client a\nSET x 1\nSET y 2\nGET x\n```\n")
	assert.Equal(t, []string{"server 1", "server 2", "replica 1"}, pg.views.Lab.NodeNames)
	assert.Equal(t, []protocol.NodeRole{protocol.PrimaryRole, protocol.StandaloneRole, protocol.ReplicaRole}, pg.listRoles())
	assert.Equal(t, []protocol.NodeLane{{Server: 1, Label: "server 1"}, {Server: 3, Label: "replica 1"}}, pg.views.Timeline.NodeLanes)

	pg.applyActions("a", "a")
	assert.Equal(t, []protocol.Lane{{Label: "a"}}, pg.views.Race.Nodes[0].Clients)
	assert.Equal(t, &protocol.LinkView{Upstream: 1, Lag: 2, Pending: []string{"step 1: SET x 1", "step 2: SET y 2"}}, pg.views.Race.Nodes[2].Link)
	assert.Equal(t, []string{"Replicate to replica 1", "Fail over to replica 1", "Cut the link to replica 1"}, pg.listActionTitles(3))

	pg.applyActions("replicate:1", "cut-replica:1")
	assert.True(t, pg.views.Race.Nodes[2].Link.IsCut)
	assert.Equal(t, []string{"Heal the link to replica 1", "Fail over to replica 1"}, pg.listActionTitles(3))
	step := pg.views.Timeline.Steps[2]
	assert.Equal(t, []any{"SET", "r1", true}, []any{step.Name, step.ServerTag, step.InNodeLane})

	pg.applyActions("heal-replica:1", "failover:1")
	assert.Equal(t, []protocol.NodeRole{protocol.ExtraPrimaryRole, protocol.StandaloneRole, protocol.PrimaryRole}, pg.listRoles())
	assert.Equal(t, []string{"step 2: SET y 2"}, pg.inspectStep(6).MissedWrites)

	pg.applyActions("demote:0")
	assert.Equal(t, 3, pg.views.Race.Nodes[0].Link.Upstream)
	expectedArrows := []protocol.ReplicationArrow{
		{From: 1, FromLane: 0, FromServer: 1, To: 3, ToServer: 3}, {From: 7, FromLane: -1, FromServer: 3, To: 7, ToServer: 1},
	}
	assert.Equal(t, expectedArrows, pg.views.Timeline.Replications)

	nodes := pg.views.Race.Nodes
	pg.openSaved(pg.saved)
	assert.Equal(t, nodes, pg.views.Race.Nodes)
	assert.Equal(t, expectedArrows, pg.views.Timeline.Replications)

	pg.call("seek", protocol.StepRef{Step: 2})
	pg.applyActions("a")
	assert.Empty(t, pg.views.Timeline.Replications)
}

func TestEachNodeHasItsOwnWindowOfKeys(t *testing.T) {
	pg := newTestPage(t, formatWorld("replicas = 1")+"```lua setup\nfor i = 100, 159 do r:set(i, 1) end\n```\n")
	pg.call("setViewport", protocol.Viewport{Keys: protocol.Window{Offset: 58, Count: 2}})
	var rows []string
	for _, key := range pg.views.Keys.Keys {
		rows = append(rows, fmt.Sprint(key.Server, ":", key.Name))
	}
	assert.Equal(t, []string{"1:158", "1:159", "2:158", "2:159"}, rows)
	assert.Equal(t, []int{120, 60}, []int{pg.views.Keys.Total, pg.views.Keys.RowCount})
}

func TestACutLinkCanBeHealedAtAnyTime(t *testing.T) {
	pg := newTestPage(t, formatWorld("servers = 2\npartitions = 1")+"```lua client a\nr:pcall('PING')\nservers[2]:ping()\n```\n")
	pg.applyActions("cut:a", "a")
	tab := pg.getTab("a")
	assert.Equal(t, []string{"server 1"}, tab.CutFrom)
	assert.Equal(t, []protocol.Lane{{Label: "a"}}, pg.views.Race.Nodes[0].CutClients)
	index := slices.IndexFunc(tab.Actions, func(action protocol.ActionView) bool { return action.Kind == "heal" && !action.Primary })
	require.GreaterOrEqual(t, index, 0)
	pg.applyActions(tab.Actions[index].Action)
	assert.Empty(t, pg.getTab("a").CutFrom)
}

func TestEvictionOffersEachKey(t *testing.T) {
	pg := newTestPage(t, formatWorld("evictions = 2")+"```redis setup\nMSET a 1 b 2\n```\n")
	assert.Equal(t, []string{"Evict a from server 1", "Evict b from server 1"}, pg.listActionTitles(1))
	pg.applyActions(pg.views.Race.Actions[1].Action)
	assert.Equal(t, map[string]string{"a": `"1"`}, pg.getKeys())
	pg.applyActions(pg.views.Race.Actions[0].Action)
	assert.Empty(t, pg.getKeys())

	pg = newTestPage(t, formatWorld("evictions = 1")+"```lua setup\nfor i = 1000, 1299 do r:set(i, 1) end\n```\n")
	assert.Equal(t, []string{"Evict a key from server 1"}, pg.listActionTitles(1))
	pg.applyActions("evict:1")
	assert.True(t, pg.views.Race.HasChoices)
	pg.call("setChoice", protocol.SetChoiceRequest{Step: 1, Value: 250})
	choice := pg.inspectStep(1).Choices[0]
	assert.Equal(t, []int64{250, 300}, []int64{choice.Value, choice.Count})
	assert.Equal(t, protocol.ChoiceOption{Value: 250, Title: "key 251 of 300", Result: "1250"}, choice.Options[maxEvictionOptions])
	assert.Equal(t, "server 1 evicts 1250", pg.views.Race.StepSummary)
}

func TestAPrimaryMayNoticeACut(t *testing.T) {
	pg := newTestPage(t, formatWorld("replicas = 1\npartitions = 1")+"```redis setup\nCONFIG SET min-replicas-to-write 1\n```\n")
	pg.applyActions("cut-replica:1")
	assert.Equal(t, "How the primary learns that replica 1 is cut off", pg.inspectStep(1).Choices[0].Label)
	pg.call("setChoice", protocol.SetChoiceRequest{Step: 1, Value: 1})
	assert.Contains(t, pg.sendCommands("A", "SET x 1"), "NOREPLICAS")
}

func TestConsolesOnAReplicaBecomeALab(t *testing.T) {
	pg := newTestPage(t, formatWorld("replicas = 1\nfailovers = 1"))
	pg.call("addConsole", protocol.AddConsoleRequest{Label: "R", Server: 2})
	assert.Contains(t, pg.getTab("R").Detail.Prompt, "replica1")
	pg.sendCommands("A", "SET x 1")
	assert.Equal(t, "(nil)", pg.sendCommands("R", "GET x"))
	pg.applyActions("replicate:1")
	pg.advanceTime(2 * time.Second)
	assert.GreaterOrEqual(t, pg.views.Race.Clock.NowMs, int64(1000), "the clock runs on")
	assert.Equal(t, `"1"`, pg.sendCommands("R", "GET x"))
	assert.Contains(t, pg.sendCommands("R", "SET x 2"), "READONLY")
	pg.applyActions("failover:1")
	assert.Equal(t, "OK", pg.sendCommands("R", "SET x 2"))
	pg.applyActions("demote:0")
	assert.Equal(t, `"2"`, pg.sendCommands("A", "GET x"))

	var converted protocol.Text
	pg.call("convertConsoles", protocol.None{}, &converted)
	assert.Contains(t, converted.Text, `replicas[1]:pcall("GET", "x")`)
	assert.Contains(t, converted.Text, "A R replicate:1 R R failover:1 R demote:0 A A")
	assert.NotContains(t, converted.Text, "differ")
}
