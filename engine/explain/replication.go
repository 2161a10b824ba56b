package explain

import (
	"slices"

	"txlab/engine/message"
	"txlab/engine/sim"
)

// explainReplication names the write that a read from a replica missed, or that a failover lost.
func (e *explainer) explainReplication(index int) {
	step := e.run.Step(index)
	switch {
	case step.Kind == sim.Failover:
		e.explainWriteAt("explain.writeNotReplicated", step, step.MissedSteps, func(*sim.Step) bool { return true })
	case step.Kind == sim.Demote:
		var sinceFailover []int
		for earlier := index - 1; earlier >= 0 && e.run.Step(earlier).Kind != sim.Failover; earlier-- {
			sinceFailover = append(sinceFailover, earlier)
		}
		e.explainWriteAt("explain.writeDiscarded", step, sinceFailover, func(write *sim.Step) bool { return write.Server == step.Server })
	case hasExecuted(step) && len(step.MissedSteps) > 0:
		reads := e.listReads(index)
		e.explainWriteAt("explain.replicaReadMissed", step, step.MissedSteps, func(write *sim.Step) bool {
			return len(reads) == 0 || slices.ContainsFunc(reads, func(r keyRead) bool { return changesKey(write, keyRef{write.Server, r.key}) })
		})
	}
}

// explainWriteAt adds a sentence on the first client's write, among some steps, that matters to a later step.
func (e *explainer) explainWriteAt(id string, later *sim.Step, indexes []int, matters func(write *sim.Step) bool) {
	for _, index := range indexes {
		write := e.run.Step(index)
		if !e.relevant[index] || len(write.Args) == 0 || len(write.Changes) == 0 || !matters(write) {
			continue
		}
		if write.ConnectionLost && id == "explain.writeNotReplicated" {
			id = "explain.unacknowledgedWriteNotReplicated"
		}
		e.addSentence(index, message.Format(id, "client", e.run.Label(write.Client), "command", sim.FormatCommand(e.run.Model().SourceCommand(write)),
			"step", write.Number, "node", e.run.Model().FormatNode(later.Server), "laterStep", later.Number))
		return
	}
}
