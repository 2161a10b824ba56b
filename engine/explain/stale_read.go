package explain

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// maxQueries bounds how many earlier states one explanation rebuilds.
const maxQueries = 200

type keyRead struct {
	keyRef
	index int
	args  []string
	// failedWrite says that the command was a write that changed nothing, such as a SET NX on an existing key.
	failedWrite bool
}

type keyWrite struct {
	index int
	keyspace.Change
}

func hasExecuted(step *sim.Step) bool { return len(step.Args) > 0 && step.Replied && !step.WasQueued() }

// listCalls has the commands that ran in a step: its own, or those inside its EXEC or script.
func listCalls(step *sim.Step) []sim.Call {
	if len(step.Inner) > 0 {
		return step.Inner
	}
	return []sim.Call{{Args: step.Args}}
}

// listReads has the keys that a step's commands read, or failed to write.
func (e *explainer) listReads(index int) (reads []keyRead) {
	step := e.run.Step(index)
	for _, call := range listCalls(step) {
		if keys, writes := server.ExtractKeys(call.Args); (!writes || len(step.Changes) == 0) && !sim.IsCommand(call.Args, "watch") {
			for _, key := range keys {
				reads = append(reads, keyRead{keyRef{step.Server, key}, index, call.Args, writes})
			}
		}
	}
	return reads
}

// trackReads looks for a write that depends on a stale read.
func (e *explainer) trackReads(index int) {
	step := e.run.Step(index)
	reads := e.pendingReads[step.Client]
	for _, read := range e.listReads(index) {
		reads = slices.DeleteFunc(reads, func(r keyRead) bool { return r.keyRef == read.keyRef && slices.Equal(r.args, read.args) })
		reads = append(reads, read)
	}
	if len(step.Changes) > 0 {
		e.lastWriteIndex[step.Client] = index
		var explained []keyRef
		reads = slices.DeleteFunc(reads, func(r keyRead) bool {
			isResolved := slices.Contains(explained, r.keyRef) || e.relevant[index] && e.explainIfStale(r, index)
			if isResolved {
				explained = append(explained, r.keyRef)
			}
			return isResolved
		})
	}
	e.pendingReads[step.Client] = reads[max(0, len(reads)-sim.MaxStepDetails):]
}

// explainIfStale reports whether the read needs no further tracking.
func (e *explainer) explainIfStale(read keyRead, index int) bool {
	step := e.run.Step(index)
	// A retried write, such as SET NX, looks afresh and owes nothing to the attempt that failed.
	if len(step.Inner) == 0 && slices.Equal(e.run.Step(read.index).Args, step.Args) {
		return true
	}
	write, isStale := e.findInvalidatingWrite(read)
	if !isStale {
		return false
	}
	author, hasAuthor := findAuthor(e.run, write.index)
	if hasAuthor && author == step.Client || !hasAuthor && read.failedWrite {
		return true
	}
	writtenKey := e.formatFirstChange(index)
	if changesKey(step, read.keyRef) {
		writtenKey = e.formatKey(read.keyRef)
	} else if e.writesLater(read.keyRef, index) {
		return false // that write is the one to explain
	}
	change := DescribeChange(e.run, write.index, read.key, write.Event)
	if hasAuthor {
		change = message.Format("explain.keyWritten", "client", e.run.Label(author), "key", e.formatKey(read.keyRef), "step", e.run.StepNumber(write.index))
	}
	e.addSentence(read.index, message.Format("explain.staleRead", "change", change, "client", e.run.Label(step.Client),
		"readStep", e.run.Step(read.index).Number, "key", writtenKey, "step", step.Number))
	return true
}

// findInvalidatingWrite finds the last write so far that changed what a read would return. A write to another field or
// member of the same key does not.
func (e *explainer) findInvalidatingWrite(read keyRead) (_ keyWrite, found bool) {
	for _, write := range slices.Backward(e.writes[read.keyRef]) {
		if write.index <= read.index {
			break
		}
		if read.failedWrite || write.DB != 0 || e.queryCount >= maxQueries {
			return write, true
		}
		if before, after := e.repeatRead(read, write.index), e.repeatRead(read, write.index+1); !before.Equal(&after) {
			return write, true
		}
	}
	return keyWrite{}, false
}

func (e *explainer) repeatRead(read keyRead, position int) resp.Value {
	e.queryCount++
	return e.run.StateAt(position).Server(read.server).Query(read.args)
}

func changesKey(step *sim.Step, ref keyRef) bool {
	return slices.ContainsFunc(step.Changes, func(c sim.Change) bool { return keyRef{c.Server, c.Key} == ref })
}

// writesLater reports whether a step's client soon goes on to change a key, without reading it again first.
func (e *explainer) writesLater(ref keyRef, index int) bool {
	const maxLookahead = 100
	for later := index + 1; later <= min(index+maxLookahead, e.lastIndex); later++ {
		step := e.run.Step(later)
		if step.Client != e.run.Step(index).Client || !hasExecuted(step) {
			continue
		}
		if slices.ContainsFunc(e.listReads(later), func(r keyRead) bool { return r.keyRef == ref }) {
			return false
		}
		if changesKey(step, ref) {
			return true
		}
	}
	return false
}
