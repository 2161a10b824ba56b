package sim

import (
	"iter"
	"slices"

	"txlab/engine/lab"
)

// Action is one thing that happens in a race. A lab and a list of actions decide everything else.
type Action struct {
	Kind Kind
	// Client counts from 0: the lab's programs, then consoles in the order that they were opened.
	Client int
	// Server is a node, and counts from 0: the servers, then the replicas.
	Server int
	// Count is the milliseconds of a duration, or the slices of a RunScriptSlice.
	Count int64
	Args  []string
	// Choices has a value for each choice point that the action meets, in order. Where it has none, the default applies.
	Choices []int64
}

// Equal ignores the fields that the kind does not use, which a Step fills in.
func (a *Action) Equal(other *Action) bool {
	switch subject := a.Kind.Subject(); {
	case a.Kind != other.Kind || a.Count != other.Count || !slices.Equal(a.Choices, other.Choices):
		return false
	case a.Kind.IsConsoleAction() && !slices.Equal(a.Args, other.Args):
		return false
	case subject == ServerSubject || subject == ReplicaSubject:
		return a.Server == other.Server
	default:
		return !a.Kind.HasClient() || a.Client == other.Client
	}
}

// Subject is what an action happens to, and so what follows the colon in its schedule word.
type Subject uint8

// The subjects.
const (
	NoSubject Subject = iota
	ProgramSubject
	ConsoleSubject
	ServerSubject
	// ReplicaSubject is a node too, numbered as in replicas[i], with 0 for server 1.
	ReplicaSubject
	DurationSubject
)

// Effect is a set of things that an action does, which decides the clients that it can change besides its subject.
type Effect uint16

// The effects.
const (
	// SendsCommand gives the step a command, whether or not that arrives.
	SendsCommand Effect = 1 << iota
	// ChangesKeys can invalidate a WATCH.
	ChangesKeys
	MovesClock
	// ResetsServer closes connections.
	ResetsServer
	// ChangesRoles changes which node is a primary, and can close connections.
	ChangesRoles
	// Replicates brings a replica closer to its primary.
	Replicates
	EndsStall
	EndsClient
	// RestartsClient runs a client from its start again, so that no verdict before it counts.
	RestartsClient
	// AnyAction is in the effects of every kind.
	AnyAction
)

// Messages are the catalog ids of an action's text.
type Messages struct {
	// Title and Help are for a menu. Brief describes a step without its subject.
	Title, Help, Brief string
	// Explanation is the sentence for a counterexample that depends on the action. ExplanationAfterWrite, if any, replaces it
	// when the subject has written a key.
	Explanation, ExplanationAfterWrite string
}

// Name is the kind's word in a schedule.
func (k Kind) String() string { return actionTable[k].name }

// Subject is what actions of this kind happen to.
func (k Kind) Subject() Subject { return actionTable[k].subject }

// HasClient reports whether an action's Client is its subject.
func (k Kind) HasClient() bool { return k.Subject() == ProgramSubject || k.Subject() == ConsoleSubject }

// Effects are all that an action of the kind can do.
func (k Kind) Effects() Effect { return actionTable[k].effects | AnyAction }

// Has reports whether the kind has any of the effects.
func (k Kind) Has(effects Effect) bool { return actionTable[k].effects&effects != 0 }

// IsFault reports whether the action is paid for from a budget.
func (k Kind) IsFault() bool { return actionTable[k].budget != nil }

// Budget is the budget of a fault.
func (k Kind) Budget() lab.Budget { return *actionTable[k].budget }

// IsConsoleAction reports whether only a person takes the action, and no scheduler or search does.
func (k Kind) IsConsoleAction() bool { return actionTable[k].validate != nil }

// IsManual reports whether only a person or a search takes the action, and a random run never does.
func (k Kind) IsManual() bool { return actionTable[k].manual }

// Messages are the ids of the kind's text.
func (k Kind) Messages() *Messages { return &actionTable[k].messages }

// Kinds yields every kind of action.
func Kinds() iter.Seq[Kind] {
	return func(yield func(Kind) bool) {
		for kind := Kind(0); kind < kindCount && yield(kind); kind++ {
		}
	}
}
