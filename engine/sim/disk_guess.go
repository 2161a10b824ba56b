package sim

import (
	"slices"

	"txlab/engine/lab"
)

// The set of prefixes that may be on disk differs for every order of the writes, so a search that kept it would merge almost no
// states. A restart uses only one of them. Under Model.GuessesDiskVersion a search therefore guesses, as each version is
// superseded, whether it is that one, and discards the rest. Its schedules name a version by its hash, until
// ResolveDiskVersions replaces that with the index that a run would see.

// versionHashTag marks a recorded choice that is a hash.
const versionHashTag = 1 << 62

// guessVersionSurvives decides on the version that a write has just superseded, which is the last of d.
func (s *State) guessVersionSurvives(d disk) bool {
	guessCount, restartCount := 0, s.budgets[lab.Restarts]
	if s.chooser.action.Kind.Has(ResetsServer) {
		restartCount++ // it has been paid for, and comes after this write
	}
	for _, other := range s.disks {
		guessCount += max(0, len(other.versions)-1)
	}
	return len(d.versions) == 1 && guessCount < restartCount && s.chooser.choose(guessChoice, -1, 2) == 1
}

func (s *State) tagVersion(version diskVersion) int64 {
	return versionHashTag | int64(s.hashDisk(version.diskContent, 0).Lo>>2)
}

// chooseVersion returns an index into versions, or defaultChoice.
func (s *State) chooseVersion(versions []diskVersion) int64 {
	c := &s.chooser
	if s.model.GuessesDiskVersion {
		recordedCount := len(c.enumeration.choices)
		index := c.choose(DiskChoice, -1, int64(len(versions)))
		if index == defaultChoice {
			index = int64(len(versions) - 1)
		}
		c.enumeration.choices = append(c.enumeration.choices[:recordedCount], s.tagVersion(versions[index]))
		return index
	}
	if choices := c.action.Choices; c.pointCount < len(choices) && choices[c.pointCount] >= versionHashTag {
		tag := choices[c.pointCount]
		choices[c.pointCount] = int64(slices.IndexFunc(versions, func(v diskVersion) bool { return s.tagVersion(v) == tag }))
		if len(versions) == 1 {
			c.action.Choices = trimDefaults(slices.Delete(choices, c.pointCount, c.pointCount+1))
		}
	}
	return c.choose(DiskChoice, -1, int64(len(versions)))
}

// ResolveDiskVersions turns a search's schedule into one for a run, in place.
func (m *Model) ResolveDiskVersions(schedule []Action) []Action {
	lastIndex := -1
	for i := range schedule {
		if slices.ContainsFunc(schedule[i].Choices, func(value int64) bool { return value >= versionHashTag }) {
			schedule[i].Choices, lastIndex = slices.Clone(schedule[i].Choices), i
		}
	}
	if lastIndex < 0 {
		return schedule
	}
	state := m.InitialState()
	for i := range lastIndex + 1 {
		state.Apply(&schedule[i])
	}
	return schedule
}
