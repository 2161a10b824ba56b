//go:build redis

package reality

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"txlab/engine/client"
	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const crashedResult, failedResult = "crashed", "failed"

var readCommands = map[string][]string{
	"string": {"GET"}, "list": {"LRANGE", "0", "-1"}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "zset": {"ZRANGE", "0", "-1", "WITHSCORES"}, "stream": {"XLEN"},
}

// outcome is the clients' results, and each key's value.
type outcome struct {
	results string
	keys    map[string]string
}

type outcomeSet []outcome

// contains lets a key for which mayExpire is true be missing, since real Redis can be read only a moment after the end.
func (set outcomeSet) contains(observed outcome, mayExpire map[string]bool) bool {
	return slices.ContainsFunc(set, func(listed outcome) bool {
		keys := maps.Clone(listed.keys)
		maps.DeleteFunc(keys, func(key, _ string) bool { return mayExpire[key] && observed.keys[key] == "" })
		return listed.results == observed.results && maps.Equal(keys, observed.keys)
	})
}

func formatKey(serverIndex int, key string) string { return fmt.Sprint(serverIndex, " ", key) }

func readOutcome(model *sim.Model, results []string, query func(serverIndex int, args ...string) resp.Value) outcome {
	var lines []string
	for i, result := range results {
		lines = append(lines, model.Clients[i].Block.Name+": "+result)
	}
	keys := map[string]string{}
	for serverIndex := range model.Lab.Settings.Servers {
		for _, key := range query(serverIndex, "KEYS", "*").Items {
			keyType := query(serverIndex, "TYPE", key.Str).Str
			if keyType == "none" {
				continue
			}
			value := resp.Downgrade(query(serverIndex, slices.Insert(slices.Clone(readCommands[keyType]), 1, key.Str)...))
			elements := []string{value.Str}
			for _, item := range value.Items {
				elements = append(elements, item.Str)
			}
			if keyType == "hash" || keyType == "set" {
				slices.Sort(elements)
			}
			if query(serverIndex, "EXISTS", key.Str).Int == 1 {
				keys[formatKey(serverIndex, key.Str)] = fmt.Sprint(value.Int, elements)
			}
		}
	}
	slices.Sort(lines)
	return outcome{strings.Join(lines, "; "), keys}
}

func readSimulatedOutcome(state *sim.State) outcome {
	results := make([]string, len(state.Model().Clients))
	for i := range results {
		if results[i] = state.Status(i).String(); state.Status(i) == sim.Done {
			results[i] = state.ClientState(i).Result.String()
		}
	}
	return readOutcome(state.Model(), results, func(serverIndex int, args ...string) resp.Value { return state.Server(serverIndex).Query(args) })
}

// listReportedOutcomes replays each outcome of a report, so that the comparison is with what a user is shown.
func listReportedOutcomes(t *testing.T, model *sim.Model, report explore.Report) (outcomes outcomeSet) {
	for _, reported := range report.Outcomes {
		actions, err := model.ParseActions(reported.Schedule)
		require.NoError(t, err)
		state := model.InitialState()
		for _, action := range actions {
			require.NoError(t, state.ValidateAction(action))
			state.Apply(&action)
		}
		outcomes = append(outcomes, readSimulatedOutcome(state))
	}
	return outcomes
}

// listNaiveOutcomes searches without late arrivals, late requests, faults between a command and its reply, restarts after
// the end, or choices.
func listNaiveOutcomes(t *testing.T, l lab.Lab) (outcomes outcomeSet) {
	l.Settings.StartWindow = 0
	compiled, err := sim.Compile(&l, sim.Options{Seed: sim.DefaultSeed})
	require.NoError(t, err)
	model := compiled.CloneForSearch(client.CacheOptions{})
	defer model.Close()
	naiveKinds := []sim.Kind{sim.Send, sim.Resume, sim.Tick, sim.Stall, sim.Crash, sim.DropRequest, sim.DropReply, sim.Restart}
	seen := map[xxh3.Uint128]bool{}
	for queue := []*sim.State{model.InitialState()}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		if state.HasEnded() {
			outcomes = append(outcomes, readSimulatedOutcome(state))
			continue
		}
		for _, action := range state.AppendEnabledActions(nil) {
			if !slices.Contains(naiveKinds, action.Kind) {
				continue
			}
			next := state.Clone()
			next.Apply(&action)
			if key := next.Fingerprint(0); !seen[key] {
				seen[key], queue = true, append(queue, next)
			}
		}
	}
	return outcomes
}
