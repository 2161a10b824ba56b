package playground

import (
	"slices"
	"strconv"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/sim"
)

const (
	// maxEvictionActions is the most evictable keys that each get a menu item. With more, the key is a choice of the step.
	maxEvictionActions = 8
	// maxPendingViews is how many of a replica's pending units are described.
	maxPendingViews = 5
)

// actsOnNode reports whether an action's Server is its subject.
func actsOnNode(kind sim.Kind) bool {
	return kind.Subject() == sim.ServerSubject || kind.Subject() == sim.ReplicaSubject
}

// hasSourceServer reports whether a step gives a replica data from another node.
func hasSourceServer(kind sim.Kind) bool {
	return kind == sim.Replicate || kind == sim.Demote || kind == sim.Repoint
}

// formatNodeTag is the short name of a node, as in "2" or "r1".
func formatNodeTag(settings *lab.Settings, node int) string {
	if node >= settings.Servers {
		return "r" + strconv.Itoa(node-settings.Servers+1)
	}
	return strconv.Itoa(node + 1)
}

func (p *Playground) listNodeNames() (names []string) {
	for node := range p.run.Model().Lab.Settings.NodeCount() {
		names = append(names, p.run.Model().FormatNode(node))
	}
	return names
}

// buildNodeViews is empty in a lab with one node, which needs no picture.
func (p *Playground) buildNodeViews(clients []sim.ClientView) []protocol.NodeView {
	model := p.run.Model()
	if model.Lab.Settings.NodeCount() == 1 {
		return nil
	}
	views := make([]protocol.NodeView, model.Lab.Settings.NodeCount())
	for node := range views {
		description, view := p.run.State().DescribeNode(node), &views[node]
		switch view.IsOutdated = description.IsOutdated; {
		case description.IsReplica:
			view.Role, view.Link = protocol.ReplicaRole, p.buildLinkView(description)
		case !model.IsReplicated(node):
			view.Role = protocol.StandaloneRole
		case description.IsPrimary:
			view.Role = protocol.PrimaryRole
		default:
			view.Role = protocol.ExtraPrimaryRole
		}
		for lane, client := range clients {
			if client.CutLinks>>node&1 != 0 {
				view.CutClients = append(view.CutClients, protocol.Lane{Lane: lane, Label: p.getLabel(lane)})
			} else if slices.ContainsFunc(client.Connections, func(c sim.Connection) bool { return c.Server == node }) {
				view.Clients = append(view.Clients, protocol.Lane{Lane: lane, Label: p.getLabel(lane)})
			}
		}
		view.Clients = truncateList(view.Clients)
	}
	return views
}

func (p *Playground) buildLinkView(replica sim.NodeView) *protocol.LinkView {
	link := &protocol.LinkView{Upstream: replica.Upstream + 1, IsCut: replica.IsCut, NeedsSync: replica.NeedsSync, Lag: len(replica.PendingSteps)}
	for _, index := range replica.PendingSteps[:min(link.Lag, maxPendingViews)] {
		link.Pending = append(link.Pending, p.describeWrite(index))
	}
	return link
}

// describeWrite names the step that made a replication unit.
func (p *Playground) describeWrite(actionIndex int) string {
	step := p.index.getStepNumber(actionIndex)
	return message.Format("playground.numberedStep", "step", step, "text", p.buildStepView(step).Text)
}

// listEvictionViews has an action for each key that a node may evict, if there are few.
func (p *Playground) listEvictionViews(action sim.Action) (views []protocol.ActionView) {
	server := p.run.State().Server(action.Server)
	if server.CountEvictable() > maxEvictionActions {
		return []protocol.ActionView{p.buildActionView(action)}
	}
	for i, ref := range server.ListEvictable() {
		if i > 0 { // the first key is the default, and a single key is no choice
			action.Choices = []int64{int64(i)}
		}
		view := p.buildActionView(action)
		view.Title = message.Format("playground.evictKeyTitle", "key", formatKeyInDatabase(ref.DB, ref.Key), "node", p.run.Model().FormatNode(action.Server))
		views = append(views, view)
	}
	return views
}

func formatKeyInDatabase(db int, key string) string {
	if db > 0 {
		return message.Format("sim.keyInDatabase", "key", sim.FormatKey(key), "db", db)
	}
	return sim.FormatKey(key)
}

func (p *Playground) listNodeLanes() (lanes []protocol.NodeLane) {
	for node, name := range p.listNodeNames() {
		if p.run.Model().IsReplicated(node) {
			lanes = append(lanes, protocol.NodeLane{Server: node + 1, Label: name})
		}
	}
	return lanes
}

// listReplicationArrows has those that end among the actions from first up to end, or start there and end soon after.
func (h *runIndex) listReplicationArrows(first, end int) (arrows []protocol.ReplicationArrow) {
	for _, index := range sliceWithLookahead(h.replications, first, end) {
		step := h.actions[index]
		arrow := protocol.ReplicationArrow{From: step.Number, FromLane: -1, FromServer: step.SourceServer + 1, To: step.Number, ToServer: step.Server + 1}
		sourceIndex := int(index)
		if step.Kind == sim.Replicate && step.SourceStep >= 0 {
			sourceIndex = step.SourceStep
			arrow.From, arrow.FromLane = h.getStepNumber(sourceIndex), h.findAuthorLane(sourceIndex)
		}
		if sourceIndex < end {
			arrows = append(arrows, arrow)
		}
	}
	return arrows
}
