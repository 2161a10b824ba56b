package explore

import "txlab/engine/sim"

// expansion is what one state leads to.
type expansion struct {
	// Its transitions are those of its expander from first to end.
	first, end int32
	// clients are those whose actions were followed.
	clients                       uint64
	cost                          int64
	hasEnded, isTimed, isChoosing bool
	// isComplete is false if a read-only expander lacked something, or if a swap has yet to be verified.
	isComplete bool
}

// pendingTransition is small, because wasm copies a larger struct by a call to its host.
type pendingTransition struct {
	hash uint64
	// target is one more than the id of the state that it leads to, if that has been looked up.
	target uint32
	// subjectID is the local component that it gives its subject.
	subjectID uint32
	stepCount uint8
	kind      sim.Kind
	subject   uint8
	readClock bool
}

// expander collects transitions, and the canonical vectors of their targets.
type expander struct {
	*stepper
	transitions []pendingTransition
	vectors     []uint32
	prefetchSum uint64
}

func (x *expander) reset() { x.transitions, x.vectors = x.transitions[:0], x.vectors[:0] }

func (x *expander) getVector(index int32) []uint32 { return x.vectors[int(index)*x.width:][:x.width] }

// drainCost is that of the look-ups since the last call. Executions go to the model's meter.
func (x *stepper) drainCost() (cost int64) {
	cost, x.editor.cost = x.editor.cost, 0
	return cost
}

// expand follows the actions of a set of clients. For allClients it also follows those without a client, or under partial-order
// reduction perhaps only those of a stubborn set.
func (x *expander) expand(vector []uint32, distance uint32, clients uint64) expansion {
	x.editor.hasMissed = false
	x.enter(vector, distance)
	e := expansion{first: int32(len(x.transitions)), hasEnded: x.view.HasEnded(), isTimed: x.view.NextDeadline() != 0, isChoosing: x.view.IsChoosing()}
	if clients == allClients && x.footprints != nil && !x.editor.hasMissed {
		clients = x.findStubbornSet(vector)
	}
	for i := 0; i < len(x.actions) && !x.editor.hasMissed; i++ {
		if action := &x.actions[i]; isFollowed(action, vector, clients) {
			x.follow(vector, action)
		}
	}
	e.end, e.clients = int32(len(x.transitions)), clients
	if x.verifier == nil || len(x.verifier.unverified)+len(x.verifier.refuted) == 0 {
		for i := e.first; i < e.end && !x.editor.hasMissed; i++ {
			x.canonicalize(x.getVector(i), nil)
			x.transitions[i].hash = hashVector(x.getVector(i))
		}
		e.isComplete = !x.editor.hasMissed
	}
	e.cost = x.drainCost() + int64(1+int(e.end-e.first)*(1+len(vector)/16))
	return e
}

func isFollowed(a *sim.Action, vector []uint32, clients uint64) bool {
	if !a.Kind.HasClient() {
		return clients == allClients
	}
	// Only symmetric copies can have the same component, and sorting has made them adjacent.
	isDuplicate := a.Client > 0 && clients>>(a.Client-1)&1 != 0 && vector[firstLocal+a.Client] == vector[firstLocal+a.Client-1]
	return clients>>a.Client&1 != 0 && !isDuplicate
}

func (x *expander) follow(vector []uint32, a *sim.Action) {
	subject := a.Server
	if a.Kind.HasClient() {
		subject = a.Client
	}
	effects := x.computeSuccessors(vector, a)
	x.vectors = append(x.vectors, x.successors[:len(effects)*x.width]...)
	for i := range effects {
		e := &effects[i]
		x.transitions = append(x.transitions, pendingTransition{subjectID: e.subject, stepCount: e.stepCount, kind: a.Kind, subject: uint8(subject), readClock: e.readClock})
	}
}
