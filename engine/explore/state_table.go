package explore

import (
	"slices"

	"txlab/engine/chunked"
	"txlab/engine/sim"
)

// stateTable numbers canonical states, from 0 for the start, and has a path to each.
type stateTable struct {
	space    *space
	expander *expander
	vectors  vectorTable
	paths    chunked.Slice[pathLink]
	// These cache what buildPath has found.
	linkPermutations map[uint32]permutation
	replayedLinks    map[stateImage]replayedLink
}

// pathLink is the last transition of the path to a state.
type pathLink struct {
	parent, distance uint32
	kind             sim.Kind
	// subject is a server, or a client's index in the parent's vector.
	subject   uint8
	readClock bool
}

// stateImage is a state of the table under a permutation.
type stateImage struct {
	id          uint32
	permutation string
}

// replayedLink is a pathLink as the real clients take it, and the vector that they reach.
type replayedLink struct {
	action sim.Action
	vector []uint32
}

// witness builds the schedule that reaches some state.
type witness func() []sim.Action

func newStateTable(s *space) stateTable {
	t := stateTable{
		space: s, expander: &expander{stepper: newStepper(s, false)}, vectors: newVectorTable(s.width),
		linkPermutations: map[uint32]permutation{}, replayedLinks: map[stateImage]replayedLink{},
	}
	t.addState(s.initial, hashVector(s.initial))
	return t
}

func (t *stateTable) estimateSize() int64 { return t.vectors.estimateSize() + 12*int64(t.paths.Len()) }

func (t *stateTable) getDistance(id uint32) uint32 { return t.paths.At(id).distance }

func (t *stateTable) addState(vector []uint32, hash uint64) (id uint32, isNew bool) {
	if id, isNew = t.vectors.internHashed(vector, hash); isNew {
		t.paths.Append(pathLink{})
	}
	return id, isNew
}

func (t *stateTable) setLink(id, parent, distance uint32, transition *pendingTransition) {
	link := t.paths.At(id)
	link.parent, link.distance, link.kind, link.subject, link.readClock = parent, distance, transition.kind, transition.subject, transition.readClock
}

func (t *stateTable) makeWitness(id uint32, p permutation) witness {
	return func() []sim.Action { return t.buildPath(id, p) }
}

// buildPath is the path to the image of a state under a permutation.
func (t *stateTable) buildPath(id uint32, p permutation) (schedule []sim.Action) {
	if p == nil && t.space.verifier != nil {
		p = makeIdentity(t.space.width)
	}
	path := []stateImage{{id, string(p)}}
	for id != 0 {
		p, id = t.findParentPermutation(id, p), t.paths.At(id).parent
		path = append(path, stateImage{id, string(p)})
	}
	vector := t.space.initial
	for i := len(path) - 2; i >= 0; i-- {
		replayed, known := t.replayedLinks[path[i]]
		if !known {
			replayed = t.replayLink(vector, path[i+1], path[i])
			t.replayedLinks[path[i]] = replayed
		}
		merged := replayed.action
		merged.Choices = nil
		for range t.getDistance(path[i].id) - t.getDistance(path[i+1].id) - 1 {
			schedule = append(schedule, merged)
		}
		schedule, vector = append(schedule, replayed.action), replayed.vector
	}
	return schedule
}

// findParentPermutation gives the image of a state's parent from which its link leads to its own image under p.
func (t *stateTable) findParentPermutation(id uint32, p permutation) permutation {
	if p == nil {
		return nil
	}
	linkPermutation, known := t.linkPermutations[id]
	if link := t.paths.At(id); !known {
		t.findVariant(t.vectors.get(link.parent), link, int(link.subject), func(successor []uint32) bool {
			linkPermutation = makeIdentity(len(p))
			t.expander.canonicalize(successor, linkPermutation)
			return slices.Equal(successor, t.vectors.get(id))
		})
		t.linkPermutations[id] = linkPermutation
	}
	composed := make(permutation, len(p))
	for i, source := range p {
		composed[i] = linkPermutation[source]
	}
	return composed
}

// replayLink finds the action, with its choices, that leads from the real vector of a state's parent to that state.
func (t *stateTable) replayLink(from []uint32, parent, target stateImage) replayedLink {
	link, expected, clientIndex := t.paths.At(target.id), t.computeImage(target), 0
	sortSpans(expected, t.space.symmetricSpans)
	if link.kind.HasClient() {
		subjectIndex := firstLocal + int(link.subject)
		if parent.permutation != "" {
			subjectIndex = slices.Index(permutation(parent.permutation), byte(subjectIndex))
		}
		clientIndex = max(0, slices.Index(from[firstLocal:], t.computeImage(parent)[subjectIndex]))
	}
	replayed := t.findVariant(from, link, clientIndex, func(successor []uint32) bool {
		sortSpans(successor, t.space.symmetricSpans)
		return slices.Equal(successor, expected)
	})
	if replayed.vector == nil {
		// Only a client that is not deterministic gets here. The schedule then fails its replay, which is reported.
		return replayedLink{sim.Action{Kind: link.kind}, expected}
	}
	return replayed
}

func (t *stateTable) computeImage(image stateImage) []uint32 {
	vector := slices.Clone(t.vectors.get(image.id))
	t.expander.permute(vector, permutation(image.permutation))
	return vector
}

// findVariant tries the actions of a link's kind, and of one client if they have any. isTarget may overwrite its argument.
func (t *stateTable) findVariant(from []uint32, link *pathLink, clientIndex int, isTarget func(successor []uint32) bool) replayedLink {
	x, parentDistance := t.expander, t.getDistance(link.parent)
	x.enter(from, parentDistance)
	actions := []sim.Action{{Kind: link.kind, Client: clientIndex}}
	if !link.kind.HasClient() {
		actions = x.actions
	}
	for _, action := range actions {
		if action.Kind != link.kind {
			continue
		}
		for i, e := range x.computeSuccessors(from, &action) {
			if successor := slices.Clone(x.getSuccessor(i)); parentDistance+uint32(e.stepCount) == link.distance && isTarget(x.getSuccessor(i)) {
				action.Choices = e.choices
				return replayedLink{action, successor}
			}
		}
	}
	return replayedLink{}
}
