package explain

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// maxSentences bounds an explanation, the last sentence aside.
const maxSentences = 10

// Explanation is what led to a violation.
type Explanation struct {
	Sentences []string
	// FirstStep is the number of the earliest step that the sentences name, or 0.
	FirstStep int
}

// keyRef is a key on one server. Databases are not told apart, since a step does not record which one it read.
type keyRef struct {
	server int
	key    string
}

// explainer walks a trace and describes the steps that a violation depends on.
type explainer struct {
	Explanation
	run *history.Run
	// lastIndex is that of the step that broke the check.
	lastIndex int
	// relevant marks those steps, by index.
	relevant        []bool
	relevantClients map[int]bool
	// pendingReads has, for each client, the keys that it has read and not yet acted on.
	pendingReads map[int][]keyRead
	// writes lists the steps that changed each key.
	writes map[keyRef][]keyWrite
	// lastWriteIndex has the index of each client's last step that changed anything.
	lastWriteIndex map[int]int
	queryCount     int
}

// ExplainViolation tells in sentences what led to a check's failure. It is empty unless the check is broken.
func ExplainViolation(run *history.Run, checkIndex int) Explanation {
	result := run.Results()[checkIndex]
	if result.Verdict != property.Broken {
		return Explanation{}
	}
	e := explainer{
		run: run, lastIndex: result.StepIndex,
		pendingReads: map[int][]keyRead{}, writes: map[keyRef][]keyWrite{}, lastWriteIndex: map[int]int{},
	}
	e.relevant, e.relevantClients = findRelevantSteps(run, checkIndex, e.lastIndex)
	for index := 0; index <= e.lastIndex && len(e.Sentences) < maxSentences; index++ {
		e.explainStep(index)
	}
	if e.FirstStep == 0 {
		e.FirstStep = run.StepNumber(e.lastIndex)
	}
	e.Sentences = append(e.Sentences, describeFailure(run, result))
	return e.Explanation
}

func describeFailure(run *history.Run, result history.CheckResult) string {
	id, action := "explain.checkFails", ""
	switch {
	case result.Block == nil && result.StepIndex < 0:
		id = "explain.builtInFailsAtStart"
	case result.Block == nil:
		id = "explain.builtInFails"
	case result.StepIndex < 0:
		id = "explain.checkFailsAtStart"
	case result.Kind == sim.Invariant || result.Kind == sim.Rule:
		id, action = "explain.invariantFails", DescribeStep(run, result.StepIndex)
	}
	return message.Format(id, "step", run.StepNumber(result.StepIndex), "action", action, "check", run.Model().Lab.TranslateName(result.Name), "reason", strings.TrimSuffix(result.Message, "."))
}

// addSentence takes the index of the earliest step that the sentence names.
func (e *explainer) addSentence(index int, sentence string) {
	if len(e.Sentences) == maxSentences {
		return
	}
	e.Sentences = append(e.Sentences, sentence)
	if number := e.run.StepNumber(index); e.FirstStep == 0 || number < e.FirstStep {
		e.FirstStep = number
	}
}

func (e *explainer) formatKey(ref keyRef) string {
	return e.run.Model().FormatKeyRef(ref.server, 0, ref.key)
}

// formatFirstChange names the first key that a step changed.
func (e *explainer) formatFirstChange(index int) string {
	change := e.run.Step(index).Changes[0]
	return e.formatKey(keyRef{change.Server, change.Key})
}

func (e *explainer) explainStep(index int) {
	step := e.run.Step(index)
	e.explainTiming(index)
	e.explainChoices(index)
	if e.relevant[index] {
		e.explainAction(index)
		if step.Conflict != nil {
			e.addSentence(step.Conflict.StepIndex, message.Format("explain.abortSentence",
				"step", step.Number, "client", e.run.Label(step.Client), "change", describeConflict(e.run, step.Conflict)))
		}
		e.explainExpiries(index)
		e.explainReplication(index)
	}
	if hasExecuted(step) {
		e.trackReads(index)
	}
	for _, change := range step.Changes {
		ref := keyRef{change.Server, change.Key}
		e.writes[ref] = append(e.writes[ref], keyWrite{index, change.Change})
	}
}

// explainAction gives the sentence of the action's row, if it has one.
func (e *explainer) explainAction(index int) {
	step := e.run.Step(index)
	messages := step.Kind.Messages()
	if messages.Explanation == "" {
		return
	}
	args := append(listStepArgs(e.run.Model(), step), "client", e.run.Label(step.Client))
	if writeIndex, hasWritten := e.lastWriteIndex[step.Client]; hasWritten && messages.ExplanationAfterWrite != "" {
		args = append(args, "key", e.formatFirstChange(writeIndex), "writeStep", e.run.Step(writeIndex).Number)
		e.addSentence(writeIndex, message.Format(messages.ExplanationAfterWrite, args...))
	} else {
		e.addSentence(index, message.Format(messages.Explanation, args...))
	}
	if step.Kind.Has(sim.ResetsServer) {
		e.explainLostWrites(index)
	}
	if step.Kind == sim.Stall {
		e.explainStallLength(index)
	}
}

// explainLostWrites names the last write that a restart undid, if any, and the last recent one that it kept.
func (e *explainer) explainLostWrites(restartIndex int) {
	restart := e.run.Step(restartIndex)
	lostIndex := e.findLastWrite(restart.Server, restart.PersistedSteps, restartIndex+1)
	if lostIndex < 0 {
		return
	}
	if keptIndex := e.findLastWrite(restart.Server, 0, restart.PersistedSteps); keptIndex >= 0 && e.relevant[keptIndex] {
		e.explainWrite("explain.writeKept", keptIndex)
	}
	e.explainWrite("explain.writeLost", lostIndex)
}

// findLastWrite finds the last client's write to a server among the steps with indexes from start to before end, or gives -1.
func (e *explainer) findLastWrite(serverIndex, start, end int) int {
	for index := end - 1; index >= start; index-- {
		if step := e.run.Step(index); step.Kind.HasClient() && step.Server == serverIndex && len(step.Changes) > 0 {
			return index
		}
	}
	return -1
}

func (e *explainer) explainWrite(id string, index int) {
	step := e.run.Step(index)
	e.addSentence(index, message.Format(id, "client", e.run.Label(step.Client), "key", sim.FormatKey(step.Changes[0].Key), "step", step.Number))
}

func (e *explainer) explainStallLength(index int) {
	stall, endIndex := e.run.Step(index), index
	for endIndex < e.lastIndex && (e.run.Step(endIndex).Kind != sim.Resume || e.run.Step(endIndex).Client != stall.Client) {
		endIndex++
	}
	if duration := e.run.Step(endIndex).Time - stall.Time; duration > 0 {
		e.addSentence(index, message.Format("explain.stallLength", "client", e.run.Label(stall.Client), "duration", sim.FormatSeconds(duration)))
	}
}

// explainTiming says who came late, and where a millisecond passed between two commands.
func (e *explainer) explainTiming(index int) {
	step := e.run.Step(index)
	for _, event := range step.Events {
		if id := timingMessages[event.Kind]; id != "" && e.relevantClients[event.Client] {
			e.addSentence(index, message.Format(id, "client", e.run.Label(event.Client), "step", step.Number, "time", sim.FormatSeconds(step.Time)))
		}
	}
}

var timingMessages = map[sim.EventKind]string{sim.ArrivedLate: "explain.lateArrival", sim.Delayed: "explain.delayBetweenCommands"}

// explainChoices leaves out those that the sentence of an action covers.
func (e *explainer) explainChoices(index int) {
	const maxChoices = 2
	count := 0
	for _, point := range e.run.Step(index).ChoicePoints {
		// A page or an order can matter by what it leaves out, which the step's reads do not show.
		if !e.relevant[index] && point.Kind < sim.ScanChoice {
			continue
		}
		if clause := DescribeChoice(point); clause != "" && point.Kind <= sim.OrderChoice && point.Client >= 0 && count < maxChoices {
			count++
			e.addSentence(index, message.Format("explain.choiceSentence", "step", e.run.Step(index).Number, "client", e.run.Label(point.Client), "choice", clause))
		}
	}
}

// explainExpiries has one sentence for each key that was evicted or expired in a step, on however many servers.
func (e *explainer) explainExpiries(index int) {
	var keys []string
	serversByKey := map[string][]string{}
	step := e.run.Step(index)
	for _, change := range step.Changes {
		if change.Event == "evicted" && step.Kind.Subject() != sim.ReplicaSubject {
			e.addSentence(index, message.Format("explain.evictionSentence", "key", e.formatKey(keyRef{change.Server, change.Key}), "step", step.Number))
		}
		// A replica has the deadlines of its primary.
		if change.Event != "expired" || step.Kind.Subject() == sim.ReplicaSubject || e.run.StateAt(index).Server(change.Server).IsReplica() {
			continue
		}
		if !slices.Contains(keys, change.Key) {
			keys = append(keys, change.Key)
		}
		// A replica's copy expires with its primary's.
		if change.Server < e.run.Model().Lab.Settings.Servers {
			serversByKey[change.Key] = append(serversByKey[change.Key], strconv.Itoa(change.Server+1))
		}
	}
	for _, key := range keys {
		expiry, servers := DescribeChange(e.run, index, key, "expired"), slices.Compact(serversByKey[key])
		if e.run.Model().Lab.Settings.Servers == 1 || len(servers) == 0 {
			e.addSentence(index, message.Format("explain.expirySentence", "expiry", expiry))
		} else {
			e.addSentence(index, message.Format("explain.expiryOnServers", "count", len(servers), "servers", message.JoinAll(servers), "expiry", expiry))
		}
	}
}
