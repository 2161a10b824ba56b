// Package explain says in words what the steps of a run did, and why a check failed in it.
package explain

import (
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

// DescribeStep is one line on a step, with its client.
func DescribeStep(run *history.Run, index int) string {
	step := run.Step(index)
	if step.Kind.HasClient() || step.Kind == sim.OpenConsole {
		return message.Format("explain.clientStep", "client", run.Label(step.Client), "step", FormatStep(run, index))
	}
	return FormatStep(run, index)
}

// FormatStep is what happened in a step, without its client. In a lab with several servers it says where a command went.
func FormatStep(run *history.Run, index int) string {
	step := run.Step(index)
	if step.Kind.Has(sim.SendsCommand) {
		return run.Model().PrefixServer(step.Server, FormatBrief(run.Model(), step))
	}
	return FormatBrief(run.Model(), step)
}

// FormatBrief is what happened in a step, without its client or its command's server.
func FormatBrief(model *sim.Model, step *sim.Step) string {
	id := step.Kind.Messages().Brief
	switch {
	// A row's own text assumes that its command ran to a reply, if it is one that can.
	case step.Kind.Has(sim.Replicates) && step.SourceStep < 0:
		id = "explain.fullSync"
	case !step.Kind.Has(sim.SendsCommand), id != "" && (step.Replied || !step.Kind.Has(sim.ChangesKeys)):
	case step.ConnectionLost:
		id = "explain.commandLost"
	case !step.Replied:
		id = "explain.commandWaits"
	default:
		id = "explain.commandReplied"
	}
	return message.Format(id, append(listStepArgs(model, step), "reply", formatReply(step.Reply, step.Protocol))...)
}

// listStepArgs has the arguments that any message about a step may use.
func listStepArgs(model *sim.Model, step *sim.Step) []any {
	args := []any{"step", step.Number, "node", model.FormatNode(step.Server), "time", sim.FormatSeconds(step.Time)}
	if len(step.Changes) > 0 {
		args = append(args, "changedKey", sim.FormatKey(step.Changes[0].Key))
	}
	if len(step.Args) > 0 {
		args = append(args, "command", sim.FormatCommand(model.SourceCommand(step)))
	}
	return args
}

func formatReply(reply resp.Value, protocol int) string {
	return resp.FormatBrief(client.NewReplyInput(reply, protocol).Reply, sim.BriefLength)
}

// FormatActionTitle is the menu entry for an action that is enabled in a state.
func FormatActionTitle(state *sim.State, action sim.Action) string {
	time := state.Now() + state.SchedulerView().ClockMove(&action)
	return message.Format(action.Kind.Messages().Title, "node", state.Model().FormatNode(action.Server), "time", sim.FormatSeconds(time))
}

// FormatEvent is what happened in an event, without its client.
func FormatEvent(e sim.Event) string {
	switch e.Kind {
	case sim.Served, sim.Message:
		return message.Format("explain.eventReply", "reply", formatReply(e.Value, e.Protocol))
	case sim.Sleeps:
		return message.Format("explain.eventSleeps", "time", sim.FormatSeconds(e.Until))
	case sim.Woke:
		return message.Format("explain.eventWakes")
	case sim.Listens:
		return message.Format("explain.eventListens")
	case sim.Returned:
		return message.Format("explain.eventReturns", "result", resp.Truncate(e.Text, sim.BriefLength))
	case sim.Raised:
		return message.Format("explain.eventRaises", "error", e.Text)
	case sim.Oversleeps:
		return message.Format("explain.eventOversleeps")
	case sim.ArrivedLate:
		return message.Format("explain.eventArrivedLate", "time", sim.FormatSeconds(e.Until))
	case sim.Delayed:
		return message.Format("explain.eventDelayed")
	default:
		return message.Format("explain.eventDisconnected")
	}
}

// DescribeChoice is a clause on the value that a choice point took. It is empty for the default.
func DescribeChoice(point sim.ChoicePoint) string {
	id := choiceMessages[point.Kind]
	if point.Value < 0 || point.Value == 0 && point.Kind >= sim.ScanChoice && point.Kind != sim.DiskChoice {
		return ""
	}
	return message.Format(id, "number", point.Value+1, "count", point.Count, "fraction", strconv.FormatFloat(client.ToFraction(point.Value), 'f', 6, 64))
}

var choiceMessages = map[sim.ChoiceKind]string{
	sim.IndexChoice: "explain.choiceIndex", sim.FractionChoice: "explain.choiceFraction", sim.ScanChoice: "explain.choiceScan",
	sim.OrderChoice: "explain.choiceOrder", sim.OversleepChoice: "explain.choiceOversleep", sim.DiskChoice: "explain.choiceDisk",
	sim.RequestChoice: "explain.choiceRequest", sim.EvictionChoice: "explain.choiceEviction", sim.ResetChoice: "explain.choiceReset",
}

// DescribeAbort says who changed which key to abort a step's EXEC. It is empty for any other step.
func DescribeAbort(run *history.Run, index int) string {
	step := run.Step(index)
	if step.Conflict == nil {
		return ""
	}
	return message.Format("explain.execAborted", "client", run.Label(step.Client), "change", describeConflict(run, step.Conflict))
}

func describeConflict(run *history.Run, conflict *sim.WatchConflict) string {
	return DescribeChange(run, conflict.StepIndex, conflict.Key, conflict.Event)
}

// DescribeChange says who did what to a key in the step with this index. event is the keyspace notification's name.
func DescribeChange(run *history.Run, index int, key, event string) string {
	name, number := sim.FormatKey(key), run.StepNumber(index)
	author, found := findAuthor(run, index)
	switch {
	case event == "evicted":
		return message.Format("explain.keyEvicted", "key", name, "step", number)
	case !found && run.Step(index).Kind.Subject() == sim.ReplicaSubject && !strings.HasSuffix(event, "expired"):
		return message.Format("explain.keyReplicated", "key", name, "step", number)
	case !found || strings.HasSuffix(event, "expired"):
		return message.Format("explain.keyExpired", "key", name, "step", number, "time", sim.FormatSeconds(run.Step(index).Time))
	case event == "del":
		return message.Format("explain.keyDeleted", "client", run.Label(author), "key", name, "step", number)
	default:
		return message.Format("explain.keyChanged", "client", run.Label(author), "key", name, "step", number)
	}
}

// findAuthor is the client whose command ran in a step.
func findAuthor(run *history.Run, index int) (clientIndex int, found bool) {
	if run.Step(index).Kind == sim.RunScriptSlice {
		index = run.FindScriptStart(index)
	}
	return run.Step(index).Client, run.Step(index).Kind.HasClient()
}
