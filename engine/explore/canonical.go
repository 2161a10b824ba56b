package explore

import (
	"cmp"
	"slices"

	"txlab/engine/sim"
)

// permutation gives, for each index of a state vector, the index that its component came from. It is nil or empty for the identity.
type permutation = []byte

func makeIdentity(width int) permutation {
	p := make(permutation, width)
	for i := range p {
		p[i] = byte(i)
	}
	return p
}

// applySwap replaces a vector, all of whose components have been verified, with its image.
func (x *stepper) applySwap(w *swap, vector []uint32) {
	vector[globalIndex], vector[keysIndex] = w.globals[vector[globalIndex]]-1, x.swapKeys(w, vector[keysIndex])
	for i := firstLocal; i < len(vector); i++ {
		vector[i] = w.locals[vector[i]] - 1
	}
	exchange(&w.swapCandidate, vector)
}

func (x *stepper) swapKeys(w *swap, keysID uint32) uint32 {
	image, known := w.tries.get(keysID)
	e := &x.editor
	if known || !e.allowsInsert() {
		return image
	}
	e.pending = e.pending[:0]
	e.compare(0, keysID, 0, 1, func(a assignment) {
		c := e.cells[a.cellID]
		e.pending = append(e.pending, assignment{w.slots[a.slotID] - 1, e.internCell(cell{w.values[c.valueID] - 1, c.ttl})})
	})
	e.cost += int64(len(e.pending))
	image = e.assignPending(0, 0)
	w.tries.add(keysID, image)
	return image
}

func (x *stepper) getOrbitID(localID uint32) uint32 {
	m := x.verifier
	if int(localID) < len(m.orbitIDs) && m.orbitIDs[localID] != 0 {
		return m.orbitIDs[localID]
	}
	if !x.editor.allowsInsert() {
		return 0
	}
	m.orbitIDs = append(m.orbitIDs, make([]uint32, len(x.locals)-len(m.orbitIDs))...)
	orbit := []uint32{localID}
	m.orbitIDs[localID] = 1
	for i := 0; i < len(orbit); i++ {
		for j := range m.swaps {
			if image := m.swaps[j].locals[orbit[i]] - 1; m.orbitIDs[image] == 0 {
				orbit, m.orbitIDs[image] = append(orbit, image), 1
			}
		}
	}
	leastID := slices.Min(orbit)
	for _, id := range orbit {
		m.orbitIDs[id] = leastID + 1
	}
	return leastID + 1
}

// canonicalize replaces a vector with the one that stands for its images, and follows that in p unless it is nil. Copies that are
// at the same point are ordered by descent to a local minimum, so an orbit may have more than one representative.
func (x *stepper) canonicalize(vector []uint32, p permutation) {
	var buffer [maxWidth]uint32
	for hasChanged := x.verifier != nil; hasChanged && !x.editor.hasMissed; {
		hasChanged = false
		for i := range x.verifier.swaps {
			w, image := &x.verifier.swaps[i], buffer[:len(vector)]
			order := 0
			for j := 0; j < len(w.pairs) && order == 0; j++ {
				order = cmp.Compare(x.getOrbitID(vector[w.pairs[j][0]]), x.getOrbitID(vector[w.pairs[j][1]]))
			}
			if order < 0 {
				continue
			}
			copy(image, vector)
			x.applySwap(w, image)
			if x.editor.cost += int64(1 + len(vector)/16); order == 0 && slices.Compare(image, vector) >= 0 {
				continue
			}
			copy(vector, image)
			if hasChanged = true; p != nil {
				exchange(&w.swapCandidate, p)
			}
		}
	}
	sortSpans(vector, x.symmetricSpans)
}

// permute replaces a vector with its image under a permutation that swaps have made.
func (x *stepper) permute(vector []uint32, p permutation) {
	// The swaps that sort p, taken backwards, make it.
	var sortingSwaps []*swap
	for p = slices.Clone(p); !slices.IsSorted(p); {
		for i := range x.verifier.swaps {
			if w := &x.verifier.swaps[i]; p[w.pairs[0][0]] > p[w.pairs[0][1]] {
				exchange(&w.swapCandidate, p)
				sortingSwaps = append(sortingSwaps, w)
			}
		}
	}
	for _, w := range slices.Backward(sortingSwaps) {
		x.applySwap(w, vector)
	}
}

// span is the indexes, in a state vector, of one block's copies.
type span struct{ start, end int }

// findBlockSpans lists the blocks that have several copies, and whose first copy is included.
func findBlockSpans(model *sim.Model, isIncluded func(clientIndex int) bool) (spans []span) {
	for i, c := range model.Clients {
		if c.Copy == 1 && c.Block.Copies > 1 && isIncluded(i) {
			spans = append(spans, span{firstLocal + i, firstLocal + i + c.Block.Copies})
		}
	}
	return spans
}

// sortSpans is an insertion sort, since a step leaves the copies nearly in order.
func sortSpans(vector []uint32, spans []span) {
	for _, s := range spans {
		copies := vector[s.start:s.end]
		for i := 1; i < len(copies); i++ {
			for j := i; j > 0 && copies[j] < copies[j-1]; j-- {
				copies[j], copies[j-1] = copies[j-1], copies[j]
			}
		}
	}
}
