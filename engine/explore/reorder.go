package explore

import (
	"iter"
	"slices"

	"txlab/engine/client"
	"txlab/engine/property"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// maxReorderActions bounds the actions that are replayed to reorder one schedule.
const maxReorderActions = 5000

// segment is a run of one client's actions, or one action that belongs to no client.
type segment []sim.Action

func (s segment) hasSameClient(other segment) bool {
	return s[0].Kind.HasClient() && other[0].Kind.HasClient() && s[0].Client == other[0].Client
}

func splitSegments(schedule []sim.Action) (segments []segment) {
	for i := range schedule {
		if last := len(segments) - 1; last >= 0 && segments[last].hasSameClient(schedule[i:]) {
			segments[last] = schedule[i-len(segments[last]) : i+1]
		} else {
			segments = append(segments, schedule[i:i+1])
		}
	}
	return segments
}

// minimizeSwitches reorders a counterexample so that it has fewer context switches, and still breaks the check.
// It keeps joining two segments of one client, by moving either next to the other, for as long as that works.
func minimizeSwitches(model *sim.Model, schedule []sim.Action, check *sim.Check) []sim.Action {
	model = model.CloneForSearch(client.CacheOptions{})
	defer model.Close()
	original, remainingActions := schedule, maxReorderActions
	for improved := true; improved; {
		improved = false
		for candidate := range listReorderings(splitSegments(schedule)) {
			if remainingActions -= len(schedule); remainingActions < 0 {
				break
			}
			if violatesCheck(model, candidate, original, check) {
				schedule, improved = candidate, true
				break
			}
		}
	}
	return schedule
}

func listReorderings(segments []segment) iter.Seq[[]sim.Action] {
	return func(yield func([]sim.Action) bool) {
		for second := len(segments) - 1; second > 0; second-- {
			first := second - 1
			for first >= 0 && !segments[first].hasSameClient(segments[second]) {
				first--
			}
			if first < 0 {
				continue
			}
			pair := []segment{segments[first], segments[second]}
			for index := first + 1; index <= second; index++ {
				order := slices.Concat(segments[:first], segments[first+1:index], pair, segments[index:second], segments[second+1:])
				if !yield(slices.Concat(order...)) {
					return
				}
			}
		}
	}
}

// violatesCheck tells whether a reordered schedule is a counterexample too. For Finishes it must reach the very same state.
func violatesCheck(model *sim.Model, candidate, original []sim.Action, check *sim.Check) bool {
	state := applySchedule(model, candidate)
	if state == nil {
		return false
	}
	if check.Kind != sim.Finishes {
		return property.Evaluate(state, check).Verdict == property.Broken
	}
	reference := applySchedule(model, original)
	state.DrainDependencies()
	tracked := model.Dependencies&sim.TrackableDependencies | server.Clock
	return reference != nil && state.Fingerprint(tracked) == reference.Fingerprint(tracked)
}

// applySchedule is the state after a schedule, or nil if that is not allowed.
func applySchedule(model *sim.Model, schedule []sim.Action) *sim.State {
	state := model.InitialState()
	for _, action := range schedule {
		if state.ValidateAction(action) != nil {
			return nil
		}
		state.Apply(&action)
	}
	return state
}
