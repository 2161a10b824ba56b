package explore

import (
	"math"

	"txlab/engine/chunked"
)

// Once the absolute time or a random generator is part of the state, a polling loop never returns to an earlier state.
// Nor does a loop that writes, while a replica lags. A state recurs when it equals an ancestor apart from those and from more lag,
// and a search follows only so many recurrences.
type recurrenceBound struct {
	// clockLoop is for a loop that itself reads the clock, and so may be counting down to a timeout. otherLoop is for the rest.
	clockLoop, otherLoop uint32
}

// recurrenceBounds are tried in turn, for as long as the last one cut a loop and the next one is affordable.
var recurrenceBounds = [...]recurrenceBound{{1, 1}, {16, 4}, {math.MaxUint32, 4}}

// recurrenceCounter groups the states that differ only in the time and the generators into classes.
type recurrenceCounter struct {
	classes vectorTable
	// classIDs is by state, and sizes by class.
	classIDs, sizes chunked.Slice[uint32]
	buffer          []uint32

	hasCutLoop, hasCutClockLoop bool
}

func newRecurrenceCounter(width int) recurrenceCounter {
	return recurrenceCounter{classes: newVectorTable(width), buffer: make([]uint32, width)}
}

func (r *recurrenceCounter) estimateSize() int64 {
	return r.classes.estimateSize() + 4*int64(r.classIDs.Len()+r.sizes.Len())
}

// add classifies the next state.
func (r *recurrenceCounter) add(s *space, vector []uint32) {
	r.buffer[globalIndex], r.buffer[keysIndex] = s.globals[vector[globalIndex]].recurrenceID, vector[keysIndex]
	for i := firstLocal; i < len(vector); i++ {
		r.buffer[i] = s.locals[vector[i]].recurrenceID
	}
	sortSpans(r.buffer, s.symmetricSpans)
	classID, isNew := r.classes.intern(r.buffer)
	if r.classIDs.Append(classID); isNew {
		r.sizes.Append(0)
	}
	*r.sizes.At(classID)++
}

// canDeepen reports whether the next bound would follow some loop further.
func (g *graph) canDeepen() bool {
	level := g.space.recurrenceLevel
	if level+1 == len(recurrenceBounds) {
		return false
	}
	return g.recurrences.hasCutClockLoop || g.recurrences.hasCutLoop && recurrenceBounds[level+1].otherLoop > recurrenceBounds[level].otherLoop
}

// recurrence is the earliest occurrence of a state. isExact says that only the absolute time sets the two apart.
type recurrence struct {
	id      uint32
	isExact bool
}

// findRecurrence reports whether a state has recurred too often.
func (g *graph) findRecurrence(id uint32) (earliest recurrence, found bool) {
	r, bound := &g.recurrences, recurrenceBounds[g.space.recurrenceLevel]
	classID := *r.classIDs.At(id)
	if *r.sizes.At(classID) <= bound.otherLoop {
		return earliest, false
	}
	count, readClock := uint32(0), false
	for ancestor := id; ancestor != 0; {
		link := g.paths.At(ancestor)
		ancestor, readClock = link.parent, readClock || link.readClock
		if g.space.model.Meter.Cost++; *r.classIDs.At(ancestor) != classID || g.countPendingUnits(ancestor) > g.countPendingUnits(id) {
			continue
		}
		if count++; count == bound.otherLoop && !readClock || count == bound.clockLoop {
			r.hasCutLoop, r.hasCutClockLoop = r.hasCutLoop || !readClock, r.hasCutClockLoop || readClock
			return recurrence{ancestor, !readClock && g.sumGeneratorPositions(id) == g.sumGeneratorPositions(ancestor) &&
				g.countPendingUnits(id) == g.countPendingUnits(ancestor)}, true
		}
		if readClock && *r.sizes.At(classID) <= bound.clockLoop {
			break
		}
	}
	return earliest, false
}

func (g *graph) countPendingUnits(id uint32) int {
	return g.space.globals[g.vectors.get(id)[globalIndex]].CountPendingUnits()
}

func (g *graph) sumGeneratorPositions(id uint32) (sum uint64) {
	for _, localID := range g.vectors.get(id)[firstLocal:] {
		sum += g.space.locals[localID].GeneratorPosition()
	}
	return sum
}
