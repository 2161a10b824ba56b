package sim

import (
	"cmp"

	"txlab/engine/lab"
	"txlab/engine/message"
)

// Status is what a client is doing.
type Status uint8

// The statuses. A client has ended from Done on.
const (
	Ready Status = iota
	Stalled
	Sleeping
	Blocked
	Listening
	// Overdue has slept long enough, and has yet to wake.
	Overdue
	// Choosing has yet to be given the random numbers that it draws at its start. Only a search has it.
	Choosing
	Done
	Failed
	Crashed
	Closed
)

// statusTable has each status's name in JSON reports, and the reason that it gives for a disabled action.
var statusTable = [...]struct{ name, reasonID string }{
	Ready: {"ready", "sim.clientQueued"}, Stalled: {"stalled", "sim.clientStalled"}, Sleeping: {"sleeping", "sim.clientSleeping"},
	Blocked: {"blocked", "sim.clientBlocked"}, Listening: {"listening", "sim.clientListening"}, Done: {"done", "sim.clientReturned"},
	Overdue: {"overdue", "sim.clientOverdue"}, Choosing: {"choosing", "sim.clientChoosing"},
	Failed: {"failed", "sim.clientRaised"}, Crashed: {"crashed", "sim.clientCrashed"}, Closed: {name: "closed"},
}

func (s Status) String() string { return statusTable[s].name }

// HasEnded reports whether the client will do nothing more.
func (s Status) HasEnded() bool { return s >= Done }

// Budgets is how many faults of each budget may still happen.
type Budgets = [lab.BudgetCount]int

// ClientStatus is all that the enabling conditions need to know of one program.
type ClientStatus struct {
	Status Status
	// Idle says that it has taken no step since its start, a sleep or a timeout, and so may be late.
	Idle bool
	// Unstarted says that it has taken no step at all.
	Unstarted bool
	// CanRedraw says that it drew random numbers at its start, and that nothing has happened since.
	CanRedraw bool
	// InFlight says that a request of its own timed out, and has yet to arrive.
	InFlight bool
	// StalledOverMidnight says that the clock has been advanced to a midnight during its current stall.
	StalledOverMidnight bool
	// Queued says that it waits for a shared connection, on which another client is blocked.
	Queued bool
	// HasCutLink says that some link of its own is cut, and CutOff that its pending operation needs one of those.
	HasCutLink, CutOff bool
	// WakeDelay is the time to the end of its sleep or its r:receive, or 0.
	WakeDelay int64
	// TimerDelay is how much longer its current stall must last to make a timer of its event loop due, or 0.
	TimerDelay int64
	// StallAllowance is how much longer its current stall may last under max_stall.
	StallAllowance int64
}

// IsReady reports whether the client has a command that it can send.
func (c *ClientStatus) IsReady() bool { return c.Status == Ready && !c.Queued }

// isRunnable reports whether only the scheduler keeps the client from going on.
func (c *ClientStatus) isRunnable() bool { return c.IsReady() || c.Status == Overdue }

// SchedulerView is all that decides which actions are enabled.
type SchedulerView struct {
	Clients []ClientStatus
	GlobalStatus
	// TimeoutDelay is the time to the first timeout of a blocked command, or 0.
	TimeoutDelay int64
	// AwaitedSyncs has a bit for each server on which a WAITAOF is blocked.
	AwaitedSyncs uint32
}

// GlobalStatus is the part of a SchedulerView that belongs to no client.
type GlobalStatus struct {
	Budgets Budgets
	// ExpiryDelay is the time to the first expiry, or 0.
	ExpiryDelay int64
	// MidnightDelay is the time to the next UTC midnight, or 0 while nothing reads the clock.
	MidnightDelay int64
	// StartAllowance is what is left of start_window.
	StartAllowance int64
	// ReachedMidnight says that the clock has been advanced to a midnight before.
	ReachedMidnight bool
	// nodes is nil where no action depends on it.
	nodes []nodeCondition
}

// HasEnded is as for State.
func (v *SchedulerView) HasEnded() bool {
	for i := range v.Clients {
		if c := &v.Clients[i]; !c.Status.HasEnded() || c.InFlight {
			return false
		}
	}
	return isSettled(v.nodes)
}

// IsChoosing reports whether some client has yet to be given its first random numbers. The race has then not begun.
func (v *SchedulerView) IsChoosing() bool {
	for i := range v.Clients {
		if v.Clients[i].Status == Choosing {
			return true
		}
	}
	return false
}

// condition is a set of facts about a client. An action on a program requires one of them.
type condition uint16

const (
	isReady condition = 1 << iota
	isRunnable
	isRunning
	isStalled
	isOverdue
	isWaiting
	hasInFlight
	canRedraw
	usesLink
	hasCutLink
	isCutOff
)

// conditionReasons says why a condition is not met, where the client's status does not.
var conditionReasons = map[condition]string{
	isStalled: "sim.clientNotStalled", isOverdue: "sim.clientNotOverdue", isWaiting: "sim.clientNotWaiting",
	hasInFlight: "sim.noRequestInFlight", canRedraw: "sim.cannotRedraw", usesLink: "sim.noLinkInUse", hasCutLink: "sim.noCutLink",
}

func (c *ClientStatus) listConditions() (met condition) {
	switch {
	case c.IsReady():
		met = isRunning | isRunnable | isReady
	case c.Status == Overdue:
		met = isRunning | isRunnable | isOverdue
	case c.Status == Stalled:
		met = isRunning | isStalled
	case c.Status == Blocked || c.Status == Listening:
		met = isRunning | isWaiting
	case !c.Status.HasEnded():
		met = isRunning
	}
	if met&(isReady|isWaiting) != 0 && !c.CutOff {
		met |= usesLink
	}
	if c.HasCutLink {
		if met |= hasCutLink; c.CutOff && met&isReady != 0 {
			met |= isCutOff
		}
	}
	if c.InFlight {
		met |= hasInFlight
	}
	if c.CanRedraw {
		met |= canRedraw
	}
	return met
}

func checkSyncAwaited(v *SchedulerView, a *Action) string {
	if v.AwaitedSyncs>>a.Server&1 == 0 {
		return "sim.noSyncAwaited"
	}
	return ""
}

// checkEnabled returns the id of the reason that an action of the race is disabled, or "". A check that blames a client
// other than the subject puts it in a.Client.
func (m *Model) checkEnabled(v *SchedulerView, a *Action) (reasonID string) {
	row := &actionTable[a.Kind]
	switch {
	case row.budget == nil:
	case m.Lab.Settings.Budgets[*row.budget] == 0:
		return "sim.noBudget"
	case v.Budgets[*row.budget] == 0:
		return "sim.budgetUsedUp"
	case row.sparesReliable() && m.Clients[a.Client].Block.Reliable:
		return "sim.clientReliable"
	}
	if row.subject == ProgramSubject && v.Clients[a.Client].listConditions()&row.requires == 0 {
		return cmp.Or(conditionReasons[row.requires], statusTable[v.Clients[a.Client].Status].reasonID)
	}
	if row.requiresNode != 0 && (v.nodes == nil || v.nodes[a.Server]&row.requiresNode == 0) {
		return nodeConditionReasons[row.requiresNode]
	}
	if row.check == nil {
		return ""
	}
	return row.check(v, a)
}

// sparesReliable reports whether a fault leaves a reliable client alone, as a server's restart does not.
func (row *actionRow) sparesReliable() bool {
	return row.subject == ProgramSubject && row.effects&ResetsServer == 0
}

func (row *actionRow) getOffered() condition { return cmp.Or(row.offered, row.requires) }

func (m *Model) selectKinds() {
	settings := &m.Lab.Settings
	for kind := range OpenConsole {
		row := &actionTable[kind]
		if (row.budget == nil || settings.Budgets[*row.budget] > 0) && (row.follows == nil || settings.Budgets[*row.follows] > 0) &&
			(row.subject != ReplicaSubject || settings.Replicas > 0) {
			m.kinds = append(m.kinds, kind)
		}
	}
}

// Kinds are the kinds of action, apart from the consoles', that the lab's settings allow.
func (m *Model) Kinds() []Kind { return m.kinds }

// AppendEnabledActions appends the actions that may come next, with the faults last, and each with its default choices.
// Of the durations that are allowed, it has those that can show something new.
func (m *Model) AppendEnabledActions(actions []Action, v *SchedulerView) []Action {
	var conditions [lab.MaxClients]condition
	var anyClient condition
	for i := range v.Clients {
		if v.Clients[i].Status == Choosing {
			return append(actions, Action{Kind: Choose, Client: i})
		}
		conditions[i] = v.Clients[i].listConditions()
		anyClient |= conditions[i]
	}
	hasEnded := anyClient&(isRunning|hasInFlight) == 0
	for _, kind := range m.kinds {
		switch row := &actionTable[kind]; {
		case row.budget != nil && v.Budgets[*row.budget] == 0 || hasEnded && !row.afterEnd:
		case row.subject != ProgramSubject:
			actions = m.appendGlobalActions(actions, v, kind)
		case anyClient&row.getOffered() != 0:
			for i, met := range conditions[:len(v.Clients)] {
				if met&row.getOffered() != 0 && (row.budget == nil || !row.sparesReliable() || !m.Clients[i].Block.Reliable) {
					actions = append(actions, Action{Kind: kind, Client: i})
				}
			}
		}
	}
	return actions
}

// appendGlobalActions appends the enabled actions of a kind whose subject is not a client.
func (m *Model) appendGlobalActions(actions []Action, v *SchedulerView, kind Kind) []Action {
	addIfEnabled := func(serverIndex int, count int64) {
		// The candidate is built in place, so that it does not escape to the heap.
		actions = append(actions, Action{Kind: kind, Server: serverIndex, Count: count})
		if check := actionTable[kind].check; check != nil && check(v, &actions[len(actions)-1]) != "" {
			actions = actions[:len(actions)-1]
		}
	}
	switch kind.Subject() {
	case ServerSubject, ReplicaSubject:
		for node := range m.Lab.Settings.NodeCount() {
			if required := actionTable[kind].requiresNode; required == 0 || v.nodes[node]&required != 0 {
				addIfEnabled(node, 0)
			}
		}
	case DurationSubject:
		for _, milliseconds := range v.appendAdvances(make([]int64, 0, 4)) {
			addIfEnabled(0, milliseconds)
		}
	default:
		addIfEnabled(0, 0)
	}
	return actions
}

// AppendEnabledActions appends the race's own actions that may come next, with the faults last.
func (s *State) AppendEnabledActions(actions []Action) []Action {
	if _, _, running := s.RunningScript(); running {
		return actions
	}
	return s.model.AppendEnabledActions(actions, s.SchedulerView())
}

// ValidateAction says why an action is not allowed now, or is nil.
func (s *State) ValidateAction(a Action) error {
	row := &actionTable[a.Kind]
	_, scriptClient, scriptRunning := s.RunningScript()
	switch {
	case a.Server < 0 || a.Server >= len(s.servers):
		return message.New("sim.unknownServer", "server", a.Server+1, "count", len(s.servers))
	case row.validate != nil:
		return row.validate(s, &a)
	case row.subject == ProgramSubject && (a.Client < 0 || a.Client >= len(s.programs)):
		return message.New("sim.notProgram")
	case scriptRunning && scriptClient < 0:
		return message.New("sim.orphanScriptBlocksServer")
	case scriptRunning:
		return message.New("sim.scriptBlocksServer", "client", s.Label(scriptClient))
	case s.HaveClientsEnded() && !row.afterEnd:
		return message.New("sim.raceEnded")
	}
	view := s.SchedulerView()
	view.MidnightDelay = s.getMidnightDelay() // a schedule is valid or not, whatever has been seen to read the clock
	reasonID := s.model.checkEnabled(view, &a)
	if reasonID == "" {
		return s.validateChoices(&a)
	}
	settings := &s.model.Lab.Settings
	args := []any{"startWindow", settings.StartWindow, "maxStall", settings.MaxStall, "node", s.model.FormatNode(a.Server)}
	if a.Client < len(s.programs) {
		args = append(args, "client", s.Label(a.Client))
	}
	if row.budget != nil {
		args = append(args, "setting", *row.budget, "count", settings.Budgets[*row.budget])
	}
	return message.New(reasonID, args...)
}
