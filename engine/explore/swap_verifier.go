package explore

import (
	"reflect"
	"slices"

	"txlab/engine/sim"
)

// Copies that use their identity only as a token are symmetric, up to a renaming of what holds the tokens. That renaming is
// learned, and never assumed. For each swap of copies, every transition that is executed is also looked up for the
// other copy, in the swapped state. What the two read and produce must pair off in the same way every time. Every state is made of
// such transitions, so the swap is then an automorphism of the whole graph.

// pairing is an involution on ids, as far as it is known. It holds each partner plus one.
type pairing []uint32

func (p pairing) get(id uint32) (partner uint32, known bool) {
	if int(id) < len(p) && p[id] != 0 {
		return p[id] - 1, true
	}
	return 0, false
}

// add reports whether the pair is consistent with the others, and whether it is new.
func (p *pairing) add(a, b uint32) (isConsistent, isNew bool) {
	if partner, known := p.get(a); known {
		return partner == b, false
	}
	if _, known := p.get(b); known {
		return false, false
	}
	if missing := int(max(a, b)) + 1 - len(*p); missing > 0 {
		*p = append(*p, make(pairing, missing)...)
	}
	(*p)[a], (*p)[b] = b+1, a+1
	return true, true
}

// swap is a candidate, with the renaming that goes with it.
type swap struct {
	swapCandidate
	globals, locals, results, slots, values pairing
	// tries follows from slots and values.
	tries pairing
}

type executedTransition struct {
	from   []uint32
	action sim.Action
}

// swapVerifier learns and verifies the swaps.
type swapVerifier struct {
	*stepper
	swaps []swap
	// unverified are transitions whose images have yet to be compared. Until then, their successors cannot be swapped.
	unverified []executedTransition
	// refuted has the families of the swaps that are no automorphisms, or that cannot be verified.
	refuted []int
	// orbitIDs has, for each local component, one more than the least id among its images.
	orbitIDs      []uint32
	slotPairCount int
}

func newSwapVerifier(s *space) *swapVerifier {
	m := &swapVerifier{stepper: newStepper(s, false)}
	for _, candidate := range s.swapCandidates {
		w := swap{swapCandidate: candidate}
		for slotID := range uint32(len(s.keys.slots)) {
			m.pairSlots(&w, slotID, slotID)
		}
		for valueID := range uint32(len(s.keys.values)) {
			w.values.add(valueID, valueID)
		}
		if m.swaps = append(m.swaps, w); !m.pairVectors(&m.swaps[len(m.swaps)-1], s.initial, s.initial) {
			m.refuted = append(m.refuted, w.family)
		}
	}
	return m
}

func (m *swapVerifier) estimateSize() (size int64) {
	for i := range m.swaps {
		w := &m.swaps[i]
		size += 4 * int64(cap(w.globals)+cap(w.locals)+cap(w.values)+cap(w.tries))
	}
	return size + int64(len(m.unverified)*(100+4*m.width))
}

func (m *swapVerifier) addTransition(from []uint32, a *sim.Action, isMemoized bool) {
	if isMemoized {
		m.unverified = append(m.unverified, executedTransition{slices.Clone(from), *a})
	} else {
		m.refuteAll() // verifying each state's own transitions would cost as much as visiting all of its images
	}
}

func (m *swapVerifier) refuteAll() {
	for i := range m.swaps {
		m.refuted = append(m.refuted, m.swaps[i].family)
	}
}

// verifyNext compares the oldest unverified transition with its images.
func (m *swapVerifier) verifyNext() {
	t := m.unverified[0]
	m.unverified = m.unverified[1:]
	m.enter(t.from, 0)
	effects := slices.Clone(m.computeSuccessors(t.from, &t.action))
	successors := slices.Clone(m.successors)
	for i := range m.swaps {
		w, image, action := &m.swaps[i], slices.Clone(t.from), t.action
		if m.applySwap(w, image); action.Kind.HasClient() {
			action.Client = w.mapIndex(firstLocal+action.Client) - firstLocal
		}
		m.enter(image, 0)
		if !m.pairEffects(w, effects, m.computeSuccessors(image, &action), successors) {
			m.refuted = append(m.refuted, w.family)
		}
	}
	m.model.Meter.Cost += int64(len(m.swaps)*len(effects)*(4+m.width/4)) + m.drainCost()
}

func (m *swapVerifier) pairEffects(w *swap, effects, images []effect, successors []uint32) bool {
	if len(effects) != len(images) || !m.pairTests(w, effects[0].tests, images[0].tests) {
		return false
	}
	for i := range effects {
		e, image := &effects[i], &images[i]
		if e.stepCount != image.stepCount || e.readClock != image.readClock || e.reach != image.reach || !m.pairWrites(w, e.writes, image.writes) ||
			!m.pairVectors(w, successors[i*m.width:][:m.width], m.getSuccessor(i)) {
			return false
		}
	}
	return true
}

// pairTests matches the slots that have no partner yet in the order of their access.
func (m *swapVerifier) pairTests(w *swap, tests, images []uint32) bool {
	if len(tests) != len(images) || slices.Contains(tests, allKeysTest) != slices.Contains(images, allKeysTest) {
		return false
	}
	isFree := func(test uint32) bool {
		_, known := w.slots.get(test)
		return !known && test != allKeysTest
	}
	for _, test := range tests {
		if isFree(test) {
			if index := slices.IndexFunc(images, isFree); index < 0 || !m.pairSlots(w, test, images[index]) {
				return false
			}
		} else if partner, known := w.slots.get(test); known && !slices.Contains(images, partner) {
			return false
		}
	}
	return true
}

func (m *swapVerifier) pairSlots(w *swap, a, b uint32) bool {
	w.slots.add(a, b)
	m.slotPairCount++
	isConsistent, _ := w.values.add(m.keys.slots[a].initialValueID, m.keys.slots[b].initialValueID)
	return isConsistent
}

func (m *swapVerifier) pairWrites(w *swap, writes, images []assignment) bool {
	for _, write := range writes {
		slotID, known := w.slots.get(write.slotID)
		index := slices.IndexFunc(images, func(image assignment) bool { return image.slotID == slotID })
		if !known || index < 0 {
			return false
		}
		c, image := m.keys.getCell(write), m.keys.getCell(images[index])
		if isConsistent, _ := w.values.add(c.valueID, image.valueID); !isConsistent || c.ttl != image.ttl {
			return false
		}
	}
	return len(writes) == len(images)
}

// pairVectors pairs everything but the keys. Partners must enable the same actions.
func (m *swapVerifier) pairVectors(w *swap, vector, image []uint32) bool {
	a, b := m.globals[vector[globalIndex]], m.globals[image[globalIndex]]
	isConsistent, isNew := w.globals.add(vector[globalIndex], image[globalIndex])
	if !isConsistent || isNew && (a.Independent != b.Independent || a.PauseDelay != b.PauseDelay || !reflect.DeepEqual(a.GlobalStatus, b.GlobalStatus)) {
		return false
	}
	for i := firstLocal; i < len(vector); i++ {
		a, b := &m.locals[vector[i]], &m.locals[image[w.mapIndex(i)]]
		if isConsistent, isNew = w.locals.add(vector[i], image[w.mapIndex(i)]); isNew {
			isConsistent, _ = w.results.add(a.resultID, b.resultID)
			isConsistent = isConsistent && a.ClientStatus == b.ClientStatus && a.TimeoutDelay == b.TimeoutDelay && a.AffectedBy == b.AffectedBy
		}
		if !isConsistent {
			return false
		}
	}
	return true
}
