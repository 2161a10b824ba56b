package sim

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// MaxStepDetails bounds the inner commands, and the changes, that one step records.
const MaxStepDetails = 1000

// Step is an action and what it did. A program's step has the command that it sent in Args and Server.
type Step struct {
	Action
	// Number counts from 1, as people are shown it. It is 0 for housekeeping, such as opening a console.
	Number int
	// Time is the clock after the step, in milliseconds since Epoch.
	Time int64
	// Line is where the program sent the command: in the lab file, unless File is set.
	File string
	Line int
	// Reply is in its RESP3 form, whatever the connection's Protocol.
	Reply    resp.Value
	Protocol int
	// Replied is false while the command is blocked or its script runs; a later step's Served event has the reply.
	Replied bool
	// ConnectionLost says that the client got "connection lost" in place of any reply.
	ConnectionLost bool
	// Pipelined says that the command shares the round trip of its client's previous step.
	Pipelined bool
	// Watching and InMulti describe the connection after the step.
	Watching, InMulti bool
	// ScriptRunning says that a console's script blocks a server after the step.
	ScriptRunning bool
	// Omitted counts the inner commands that did not fit in Inner.
	Omitted  int
	Inner    []Call
	Changes  []Change
	Conflict *WatchConflict
	Events   []Event
	// ChoicePoints are those that the step met, with the values that they took.
	ChoicePoints []ChoicePoint
	// PersistedSteps is, for a restart, how many of the run's first steps had their writes on the disk.
	PersistedSteps int
	// SourceServer is the node that a replica's new data came from. SourceStep is, for a unit, the index of the step that made it,
	// and -1 for a full sync.
	SourceServer, SourceStep int
	// MissedSteps has the indexes of the steps whose writes had yet to reach the replica that ran the command, or was promoted.
	MissedSteps []int
	// InFlightClients has a bit for each program that has a request in flight after the step.
	InFlightClients uint64

	// firstChange saves most writes an allocation.
	firstChange [1]Change
}

// WasQueued reports whether the command was only added to a MULTI.
func (s *Step) WasQueued() bool { return isQueuedReply(&s.Reply) }

func isQueuedReply(reply *resp.Value) bool {
	return reply.Kind == resp.KindStatus && reply.Str == "QUEUED"
}

// Call is a command that ran inside an EXEC or a script.
type Call struct {
	Depth int
	Args  []string
	Reply resp.Value
}

// Change is something that happened to a key.
type Change struct {
	Server int
	keyspace.Change
}

// WatchConflict is the change that made an EXEC abort.
type WatchConflict struct {
	DB    int
	Key   string
	Event string
	// StepIndex is that of the step that made the change.
	StepIndex int
}

// EventKind is something that a step caused to happen to a client.
type EventKind uint8

// The kinds of event.
const (
	Served  EventKind = iota // its blocked command or long script has the reply Value
	Message                  // it was pushed Value
	Sleeps                   // it sleeps until the time Until
	Woke
	Listens // it waits in r:receive
	Returned
	Raised
	Disconnected
	Oversleeps  // its sleep is over, and it does not wake yet
	ArrivedLate // it takes its first step at the time Until, which start_window would rule out
	Delayed     // the clock moved on between two of its commands
)

// Event is one occurrence of an EventKind. Text is a result or an error message.
type Event struct {
	Client   int
	Kind     EventKind
	Value    resp.Value
	Protocol int
	Text     string
	Until    int64
}

// ApplyTraced does an action, and adds what it did to the step with this index.
func (s *State) ApplyTraced(a *Action, step *Step, stepIndex int) {
	s.trace, s.stepCount = step, stepIndex+1
	if s.recorders == nil {
		s.recorders = make([]stepRecorder, len(s.servers))
	}
	for i, srv := range s.servers {
		s.recorders[i] = stepRecorder{step: step, server: i}
		srv.SetObserver(&s.recorders[i])
		srv.SetStepIndex(stepIndex)
	}
	s.Apply(a)
	for _, srv := range s.servers {
		srv.SetObserver(nil)
	}
	step.Time = s.Now()
	for i := range s.programs {
		if len(s.programs[i].inFlight) > 0 {
			step.InFlightClients |= 1 << i
		}
	}
	_, _, step.ScriptRunning = s.RunningScript()
	s.trace = nil
}

func (s *State) recordEvent(event Event) {
	if s.trace != nil {
		s.trace.Events = append(s.trace.Events, event)
	}
}

// stepRecorder copies what one server reports into the current step.
type stepRecorder struct {
	step   *Step
	server int
}

func (r *stepRecorder) OnCommand(depth int, args []string, reply resp.Value) {
	if len(r.step.Inner) == MaxStepDetails {
		r.step.Omitted++
		return
	}
	r.step.Inner = append(r.step.Inner, Call{Depth: depth, Args: slices.Clone(args), Reply: resp.Downgrade(reply)})
}

func (r *stepRecorder) OnChange(change keyspace.Change) {
	if r.step.Changes == nil {
		r.step.Changes = r.step.firstChange[:0]
	}
	if len(r.step.Changes) < MaxStepDetails {
		r.step.Changes = append(r.step.Changes, Change{Server: r.server, Change: change})
	}
}
