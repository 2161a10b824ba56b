package playground

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// maxPreviewCost bounds the trial runs that describe the options of one step's choices.
const maxPreviewCost = 20 * history.SliceCost

// maxEvictionOptions is how many evictable keys a choice lists by name. Any other is selected by its number.
const maxEvictionOptions = 200

// choiceRow has the catalog ids for one kind of choice point.
type choiceRow struct {
	label, defaultOption, option string
	// isBinary says that 0 is the default, and 1 the only alternative.
	isBinary bool
}

var choiceTable = map[sim.ChoiceKind]choiceRow{
	sim.IndexChoice:     {"playground.indexChoice", "playground.seededOption", "playground.indexOption", false},
	sim.FractionChoice:  {"playground.fractionChoice", "playground.seededOption", "playground.fractionOption", false},
	sim.ScanChoice:      {"playground.scanChoice", "playground.scanDefault", "playground.scanOption", true},
	sim.OrderChoice:     {"playground.orderChoice", "playground.orderDefault", "playground.orderOption", true},
	sim.OversleepChoice: {"playground.oversleepChoice", "playground.oversleepDefault", "playground.oversleepOption", true},
	sim.DiskChoice:      {"playground.diskChoice", "playground.diskDefault", "playground.diskOption", false},
	sim.RequestChoice:   {"playground.requestChoice", "playground.requestDefault", "playground.requestOption", false},
	sim.EvictionChoice:  {"playground.evictionChoice", "playground.evictionOption", "playground.evictionOption", false},
	sim.ResetChoice:     {"playground.resetChoice", "playground.resetDefault", "playground.resetOption", true},
}

// hasAlternatives reports whether a choice point has more than one value.
func hasAlternatives(point sim.ChoicePoint) bool { return point.Count > 1 }

// hasChoices reports whether SetChoice can give the step another result.
func hasChoices(step *sim.Step) bool {
	return !step.Kind.IsConsoleAction() && slices.ContainsFunc(step.ChoicePoints, hasAlternatives)
}

// withChoice is a step's action with another value at one choice point. The later points may no longer exist, so they get the defaults.
func withChoice(step *sim.Step, index int, value int64) sim.Action {
	action := sim.Action{Kind: step.Kind, Client: step.Client, Server: step.Server, Count: step.Count}
	for _, point := range step.ChoicePoints[:index] {
		action.Choices = append(action.Choices, point.Value)
	}
	action.Choices = append(action.Choices, value)
	for len(action.Choices) > 0 && action.Choices[len(action.Choices)-1] == protocol.DefaultChoice {
		action.Choices = action.Choices[:len(action.Choices)-1]
	}
	return action
}

// listOptionValues has every value of a small choice point, and of a large random range its ends and the current value.
func listOptionValues(point sim.ChoicePoint) (values []int64, isExhaustive bool) {
	switch {
	case choiceTable[point.Kind].isBinary:
		return []int64{protocol.DefaultChoice, 1}, true
	case point.Kind == sim.EvictionChoice:
		for value := range min(point.Count, maxEvictionOptions) {
			values = append(values, value)
		}
		if point.Value >= maxEvictionOptions {
			values = append(values, point.Value)
		}
		return values, point.Count <= maxEvictionOptions
	case point.Kind <= sim.FractionChoice && point.Count > sim.MaxCoveredRange:
		return slices.Compact(slices.Sorted(slices.Values([]int64{protocol.DefaultChoice, 0, point.Value, point.Count - 1}))), false
	}
	if point.Kind != sim.RequestChoice { // whose default is its first value
		values = append(values, protocol.DefaultChoice)
	}
	for value := range point.Count {
		values = append(values, value)
	}
	return values, true
}

// buildChoiceViews lists the choice points of the action at actionIndex.
func (p *Playground) buildChoiceViews(actionIndex int) (views []protocol.ChoiceView) {
	step := p.index.actions[actionIndex]
	if !hasChoices(step) {
		return nil
	}
	before, meter := p.run.StateAt(actionIndex), p.run.Model().Meter
	costLimit := meter.Cost + maxPreviewCost
	for i, point := range truncateList(step.ChoicePoints) {
		if !hasAlternatives(point) {
			continue
		}
		row, label := choiceTable[point.Kind], ""
		if point.Client >= 0 {
			label = p.getLabel(point.Client)
		}
		values, isExhaustive := listOptionValues(point)
		view := protocol.ChoiceView{Index: i, Label: message.Format(row.label, "client", label, "node", p.run.Model().FormatNode(step.Server)), Value: point.Value}
		if !slices.Contains(values, view.Value) {
			view.Value = values[0]
		}
		if !isExhaustive {
			view.Count, view.IsFraction = point.Count, point.Kind == sim.FractionChoice
		}
		var evictable []server.KeyRef
		if point.Kind == sim.EvictionChoice {
			evictable = before.Server(step.Server).ListEvictable()
		}
		for _, value := range values {
			id := row.option
			if value == values[0] {
				id = row.defaultOption
			}
			fraction := strconv.FormatFloat(client.ToFraction(value), 'f', 7, 64)
			option := protocol.ChoiceOption{Value: value, Title: message.Format(id, "number", value+1, "count", point.Count, "fraction", fraction)}
			if evictable != nil {
				option.Result = formatKeyInDatabase(evictable[value].DB, evictable[value].Key)
			} else if meter.Cost < costLimit {
				option.Result = p.previewChoice(before, actionIndex, withChoice(step, i, value), point)
			}
			view.Options = append(view.Options, option)
		}
		views = append(views, view)
	}
	return views
}

// previewChoice tries an action on a clone, and describes the part of its result that the choice point decides.
func (p *Playground) previewChoice(before *sim.State, actionIndex int, action sim.Action, point sim.ChoicePoint) string {
	state, trial, model := before.Clone(), &sim.Step{Action: action}, p.run.Model()
	state.ApplyTraced(&action, trial, actionIndex)
	model.Meter.Cost += trial.EstimateCost() + state.DrainScriptCost()
	switch point.Kind {
	case sim.OversleepChoice, sim.ResetChoice:
		return ""
	case sim.RequestChoice:
		return sim.FormatCommand(model.SourceCommand(trial))
	case sim.DiskChoice:
		return p.describePersistedWrites(trial, actionIndex)
	}
	var results []string
	if trial.Replied {
		results = append(results, resp.FormatBrief(convertReply(trial.Reply, trial.Protocol), maxWordLength))
	}
	// A random number may be the program's own, which shows only in what the program does next.
	if point.Kind <= sim.FractionChoice && point.Client >= 0 {
		if view := state.DescribeClient(point.Client); view.Status == sim.Ready {
			results = append(results, message.Format("playground.nextCommand", "command", sim.FormatCommand(model.ReplaceScriptBodies(view.Next))))
		} else {
			results = append(results, formatStatus(view))
		}
	}
	return strings.Join(results, "; ")
}

// describePersistedWrites names the last step whose write survived a restart.
func (p *Playground) describePersistedWrites(restart *sim.Step, actionIndex int) string {
	if restart.PersistedSteps > actionIndex && len(restart.Changes) > 0 {
		return message.Format("playground.writesKept", "step", p.index.getStepNumber(actionIndex))
	}
	for _, index := range slices.Backward(sliceBefore(p.index.writes, min(restart.PersistedSteps, actionIndex))) {
		if step := p.index.actions[index]; (step.Kind.HasClient() || actsOnNode(step.Kind)) && step.Server == restart.Server {
			return message.Format("playground.writesKept", "step", p.index.getStepNumber(int(index)))
		}
	}
	return message.Format("playground.noWritesKept")
}

// SetChoice implements protocol.Calls.
func (p *Playground) SetChoice(request protocol.SetChoiceRequest) (protocol.None, error) {
	if err := p.prepareNavigation(); err != nil {
		return protocol.None{}, err
	}
	if request.Step < 1 || request.Step > len(p.index.steps) {
		return protocol.None{}, message.New("playground.unknownStep", "number", request.Step)
	}
	if p.isScriptRunning() {
		return protocol.None{}, p.newScriptRunningError()
	}
	actionIndex, _ := p.index.getActionRange(request.Step)
	step := p.index.actions[actionIndex]
	if step.Kind.IsConsoleAction() || request.Index < 0 || request.Index >= len(step.ChoicePoints) ||
		request.Value < protocol.DefaultChoice || request.Value >= step.ChoicePoints[request.Index].Count {
		return protocol.None{}, message.New("playground.unknownChoice", "number", request.Step)
	}
	p.run.Seek(actionIndex)
	return protocol.None{}, p.applyAction(withChoice(step, request.Index, request.Value))
}
