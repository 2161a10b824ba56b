package explain

import (
	"slices"
	"strings"

	"txlab/engine/client"
	"txlab/engine/history"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// maxReplayedActions bounds the counterfactual replays of one explanation. Past it, a fault counts as necessary.
const maxReplayedActions = 20_000

// dependencySet is the keys and clients that a violation depends on, from some step onwards.
type dependencySet struct {
	keys        map[keyRef]bool
	allKeys     bool
	clients     map[int]bool
	serverCount int
}

// makeRef takes a key on a replica for the same key on server 1.
func (d *dependencySet) makeRef(node int, key string) keyRef {
	if node >= d.serverCount {
		node = 0
	}
	return keyRef{node, key}
}

func (d *dependencySet) addCommand(serverIndex int, args []string) {
	keys, _ := server.ExtractKeys(args)
	for _, key := range keys {
		d.keys[d.makeRef(serverIndex, key)] = true
	}
	d.allKeys = d.allKeys || sim.IsCommand(args, "keys", "scan", "dbsize", "randomkey")
}

// findRelevantSteps marks what the violation at lastIndex depends on: a backward slice over keys and clients, and the faults
// without which it would not happen.
func findRelevantSteps(run *history.Run, checkIndex, lastIndex int) (relevant []bool, clients map[int]bool) {
	relevant = make([]bool, lastIndex+1)
	d := findCheckDependencies(run.StateAt(lastIndex+1), &run.Model().Checks[checkIndex])
	for index := lastIndex; index >= 0; index-- {
		step := run.Step(index)
		author, hasAuthor := findAuthor(run, index)
		relevant[index] = hasAuthor && d.clients[author] ||
			slices.ContainsFunc(step.Changes, func(c sim.Change) bool { return d.allKeys || c.Key == "" || d.keys[d.makeRef(c.Server, c.Key)] }) ||
			slices.ContainsFunc(step.Events, func(e sim.Event) bool { return d.clients[e.Client] })
		if relevant[index] && hasAuthor && len(step.Args) > 0 {
			d.clients[author] = true
			for _, call := range listCalls(step) {
				d.addCommand(step.Server, call.Args)
			}
		}
	}
	markNecessaryFaults(run, checkIndex, relevant)
	return relevant, d.clients
}

func findCheckDependencies(state *sim.State, check *sim.Check) *dependencySet {
	d := &dependencySet{keys: map[keyRef]bool{}, clients: map[int]bool{}, serverCount: state.Model().Lab.Settings.Servers}
	property.EvaluateTraced(state, check, &property.Trace{OnQuery: d.addCommand})
	clients := state.Model().Clients
	isNamed := func(c sim.Client) bool { return strings.Contains(check.Block.Body, c.Block.Name) }
	for i, c := range clients {
		switch check.Kind {
		case sim.NoErrors:
			d.clients[i] = state.Status(i) == sim.Failed
		case sim.Rule:
			d.clients[i] = slices.Contains(check.Clients, i)
		case sim.Finishes:
			d.clients[i] = !state.Status(i).HasEnded()
			// Its loop may read keys that it has not reached yet.
			d.allKeys = true
		case sim.Serializable:
			d.clients[i], d.allKeys = true, true
		default:
			d.clients[i] = check.ReadsResults && (isNamed(c) || !slices.ContainsFunc(clients, isNamed))
		}
	}
	return d
}

// markNecessaryFaults removes each fault in turn, and keeps it out if the check still fails. A shortest counterexample can have
// a needless one, since a crash is the quickest way for a client to end.
func markNecessaryFaults(run *history.Run, checkIndex int, relevant []bool) {
	actions := run.Actions()[:len(relevant)]
	canReplay := !slices.ContainsFunc(actions, func(a sim.Action) bool { return a.Kind.IsConsoleAction() })
	model := run.Model().CloneForSearch(client.CacheOptions{})
	defer model.Close()
	remainingActions := maxReplayedActions
	for index, fault := range actions {
		if !fault.Kind.IsFault() {
			continue
		}
		// A fault that sends a command gives way to the plain step, and any other to an action that is never enabled.
		if actions[index] = (sim.Action{Client: fault.Client}); !fault.Kind.Has(sim.SendsCommand) {
			actions[index].Client = -1
		}
		remainingActions -= len(actions)
		if relevant[index] = !canReplay || remainingActions < 0 || !violatesCheck(model, actions, checkIndex); relevant[index] {
			actions[index] = fault
		}
	}
}

// violatesCheck takes those of the actions that are enabled, and then runs the clients one at a time, which adds no new race.
func violatesCheck(model *sim.Model, actions []sim.Action, checkIndex int) bool {
	const maxSerialActions, maxRandomActions = 200, 1000
	run := history.NewRun(model)
	for _, action := range actions {
		_ = run.Do(action)
	}
	for range maxSerialActions {
		enabled := run.State().AppendEnabledActions(nil)
		if len(enabled) == 0 || enabled[0].Kind.IsFault() || enabled[0].Kind.IsManual() || run.Do(enabled[0]) != nil {
			break
		}
	}
	run.RunRandom(history.NewScheduler(sim.DefaultSeed, 0, false), maxRandomActions)
	return run.Results()[checkIndex].Verdict == property.Broken
}
