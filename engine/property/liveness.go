package property

import (
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// Witness is a state that shows something, if one was found.
type Witness struct {
	State uint32
	Found bool
}

// Liveness has the nearest state of each kind of terminal SCC.
type Liveness struct {
	// Livelock is a deadlock, or a cycle that real time would not break.
	Livelock Witness
	// ZenoCycle is a loop that never sleeps, and so keeps the clock from a deadline: for ever, or while another client is stalled.
	ZenoCycle Witness
	// UndecidedLoop is one that only the clock or a random number could end, and that did not within the search's bound.
	UndecidedLoop Witness
	// HasCycle says that some livelock is not a deadlock.
	HasCycle bool
	// HasLoop says that some terminal SCC has a transition, if only while a stall lasts.
	HasLoop bool
}

// AnalyzeLiveness assumes that an unvisited state can end, so what it finds in a partial graph is real.
// getDistance orders the states, of which the nearest is reported.
func (g *Graph) AnalyzeLiveness(getDistance func(id uint32) uint32) Liveness {
	liveness := g.findTerminalSCCs(0, getDistance)
	if !liveness.ZenoCycle.Found && g.hasStalls {
		// A stall can last any time, so a lease should be able to expire during one.
		inStall := g.findTerminalSCCs(endsStallEdge, getDistance)
		liveness.ZenoCycle, liveness.HasLoop = inStall.ZenoCycle, liveness.HasLoop || inStall.HasLoop
	}
	return liveness
}

// DescribeDeadlock is the result of Finishes at a state with no transition.
func DescribeDeadlock(s *sim.State) Result {
	return describeStuckState(s, Broken, "property.deadlockFound")
}

// DescribeLivelock is the result of Finishes at a state from which no end is reachable.
func DescribeLivelock(s *sim.State) Result {
	return describeStuckState(s, Broken, "property.livelockFound")
}

// DescribeZenoCycle is the result of Finishes at a state that leads into a Zeno cycle.
func DescribeZenoCycle(s *sim.State) Result {
	return describeStuckState(s, Unknown, "property.zenoCycle")
}

// DescribeUndecidedLoop is the result of Finishes at a state in such a loop.
func DescribeUndecidedLoop(s *sim.State) Result {
	return describeStuckState(s, Unknown, "property.undecidedLoop")
}

func describeStuckState(s *sim.State, verdict Verdict, id string) Result {
	if s.Refusal() != "" {
		return DescribeRefusal(s.Refusal())
	}
	return Result{verdict, message.Format(id, "waits", describeWaits(s))}
}

// describeWaits says which client waits for what.
func describeWaits(s *sim.State) string {
	var waits []string
	for i, status := range s.SchedulerView().Clients {
		state := s.ClientState(i)
		id, command := "property.waitSleepLoop", state.Args
		switch {
		case status.Status.HasEnded():
			continue
		case status.Status == sim.Blocked:
			id = "property.waitBlocked"
		case status.Status == sim.Listening:
			id = "property.waitListening"
		case status.Queued:
			id = "property.waitQueued"
		case status.Status == sim.Stalled:
			id = "property.waitStalled"
		default:
			if command = findRecentCommand(state); command != nil {
				id = "property.waitCommandLoop"
			}
		}
		waits = append(waits, message.Format(id, "client", s.Label(i), "command", sim.FormatCommand(command), "line", state.Line))
	}
	return strings.Join(waits, "; ")
}

// findRecentCommand is what a client sends in its loop, or nil.
func findRecentCommand(state *client.State) []string {
	const maxAncestors = 8
	for i := 0; i < maxAncestors && state != nil; i, state = i+1, state.Parent() {
		if state.Kind == client.OpCommand {
			return state.Args
		}
	}
	return nil
}
