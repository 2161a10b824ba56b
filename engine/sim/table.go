package sim

import "txlab/engine/lab"

// Kind is what an action does: an index into the action table.
type Kind uint8

// The kinds: a race's own, with the manual ones and then the faults last, and then those that only consoles add.
const (
	Send Kind = iota
	Resume
	Wake
	Deliver
	Fsync
	Replicate
	Demote
	Repoint
	Heal
	HealReplica
	Tick
	Advance
	Choose
	Stall
	Crash
	CrashAfter
	DropRequest
	DropReply
	Timeout
	Disconnect
	Restart
	RestartAfter
	Failover
	Cut
	CutReplica
	Evict

	OpenConsole    // named Args[0], on Server
	CloseConsole   // with its connection
	Reconnect      // a console drops its connection, as Ctrl-C does
	RenameConsole  // to Args[0]
	ConsoleCommand // sends Args
	ConsoleWait    // Count milliseconds pass, when no program is running
	RunScriptSlice // the script that blocks Server runs for Count more slices

	kindCount
)

// actionRow defines a kind. Schedules, fingerprints, menus, explanations and the search all derive from the rows.
type actionRow struct {
	name    string
	subject Subject
	// budget is nil unless the action is a fault.
	budget *lab.Budget
	// follows is the budget, if any, of the faults that alone can enable the action.
	follows *lab.Budget
	effects Effect
	// afterEnd allows the action once every client has ended.
	afterEnd bool
	manual   bool
	// An action on a program is enabled by requires. Any other may have check, which returns the id of the reason that it is
	// disabled, or "". A console's action has validate instead.
	requires condition
	// offered, if set, is the narrower condition under which the action can show something new.
	offered      condition
	requiresNode nodeCondition
	check        func(*SchedulerView, *Action) (reasonID string)
	validate     func(*State, *Action) error
	apply        func(*State, *Action)
	messages     Messages
}

var actionTable [kindCount]actionRow

// budgetMessages name an amount of each budget, for a verdict's scope.
var budgetMessages = map[lab.Budget]string{
	lab.Crashes: "action.crashCount", lab.Stalls: "action.stallCount", lab.Drops: "action.dropCount", lab.Restarts: "action.restartCount",
	lab.Failovers: "action.failoverCount", lab.Partitions: "action.partitionCount", lab.Evictions: "action.evictionCount",
}

// BudgetMessage is the id of the message that names a count of the budget's faults.
func BudgetMessage(budget lab.Budget) string { return budgetMessages[budget] }

// The rows' functions refer to the table, so Go cannot initialize it statically.
func init() {
	actionTable = [kindCount]actionRow{
		Send: {
			name: "send", subject: ProgramSubject, effects: SendsCommand | ChangesKeys, requires: isReady, apply: (*State).send,
			messages: Messages{Title: "action.sendTitle", Help: "action.sendHelp"},
		},
		Resume: {
			name: "resume", subject: ProgramSubject, effects: EndsStall, requires: isStalled, apply: (*State).resume,
			messages: Messages{Title: "action.resumeTitle", Help: "action.resumeHelp", Brief: "action.resumeBrief"},
		},
		Wake: {
			name: "wake", subject: ProgramSubject, requires: isOverdue, apply: (*State).wake,
			messages: Messages{"action.wakeTitle", "action.wakeHelp", "action.wakeBrief", "action.wakeExplanation", ""},
		},
		Deliver: {
			name: "deliver", subject: ProgramSubject, effects: SendsCommand | ChangesKeys, requires: hasInFlight, apply: (*State).deliver,
			messages: Messages{"action.deliverTitle", "action.deliverHelp", "action.deliverBrief", "action.deliverExplanation", ""},
		},
		Fsync: {
			name: "fsync", subject: ServerSubject, check: checkSyncAwaited, apply: (*State).fsync,
			messages: Messages{Title: "action.fsyncTitle", Help: "action.fsyncHelp", Brief: "action.fsyncBrief"},
		},
		Replicate: {
			name: "replicate", subject: ReplicaSubject, effects: Replicates | ChangesKeys, afterEnd: true,
			requiresNode: isLagging, apply: (*State).replicate,
			messages: Messages{Title: "action.replicateTitle", Help: "action.replicateHelp", Brief: "action.replicateBrief"},
		},
		Demote: {
			name: "demote", subject: ReplicaSubject, follows: new(lab.Failovers), effects: ChangesRoles | ChangesKeys, afterEnd: true,
			requiresNode: isDeposed, apply: (*State).demote,
			messages: Messages{"action.demoteTitle", "action.demoteHelp", "action.demoteBrief", "action.demoteExplanation", ""},
		},
		Repoint: {
			name: "repoint", subject: ReplicaSubject, follows: new(lab.Failovers), effects: ChangesKeys, afterEnd: true,
			requiresNode: isMisdirected, apply: (*State).repoint,
			messages: Messages{Title: "action.repointTitle", Help: "action.repointHelp", Brief: "action.repointBrief"},
		},
		Heal: {
			name: "heal", subject: ProgramSubject, follows: new(lab.Partitions), requires: hasCutLink, offered: isCutOff, apply: (*State).heal,
			messages: Messages{Title: "action.healTitle", Help: "action.healHelp", Brief: "action.healBrief"},
		},
		HealReplica: {
			name: "heal-replica", subject: ReplicaSubject, follows: new(lab.Partitions), effects: ChangesKeys, afterEnd: true,
			requiresNode: isCut, apply: (*State).healReplica,
			messages: Messages{Title: "action.healReplicaTitle", Help: "action.healReplicaHelp", Brief: "action.healReplicaBrief"},
		},
		Tick: {
			name: "tick", effects: MovesClock | ChangesKeys, check: checkTick, apply: (*State).tick,
			messages: Messages{Title: "action.tickTitle", Help: "action.tickHelp", Brief: "action.clockBrief"},
		},
		Advance: {
			name: "advance", subject: DurationSubject, effects: MovesClock, manual: true, check: checkAdvance, apply: (*State).advance,
			messages: Messages{Title: "action.advanceTitle", Help: "action.advanceHelp", Brief: "action.clockBrief"},
		},
		Choose: {
			name: "choose", subject: ProgramSubject, effects: RestartsClient, afterEnd: true, manual: true,
			requires: canRedraw, apply: (*State).redraw,
			messages: Messages{Title: "action.chooseTitle", Help: "action.chooseHelp", Brief: "action.chooseBrief"},
		},
		Stall: {
			name: "stall", subject: ProgramSubject, budget: new(lab.Stalls), requires: isRunnable, apply: (*State).stall,
			messages: Messages{"action.stallTitle", "action.stallHelp", "action.stallBrief", "action.stallExplanation", "action.stallAfterWrite"},
		},
		Crash: {
			name: "crash", subject: ProgramSubject, budget: new(lab.Crashes), effects: EndsClient, requires: isRunning, apply: (*State).crash,
			messages: Messages{"action.crashTitle", "action.crashHelp", "action.crashBrief", "action.crashExplanation", "action.crashAfterWrite"},
		},
		CrashAfter: {
			name: "crash-after", subject: ProgramSubject, budget: new(lab.Crashes), effects: SendsCommand | ChangesKeys | EndsClient,
			requires: isReady, apply: (*State).crashAfter,
			messages: Messages{"action.crashAfterTitle", "action.crashAfterHelp", "action.crashAfterBrief", "action.crashAfterExplanation", ""},
		},
		DropRequest: {
			name: "drop-request", subject: ProgramSubject, budget: new(lab.Drops), effects: SendsCommand,
			requires: isReady, apply: (*State).dropRequest,
			messages: Messages{"action.dropRequestTitle", "action.dropRequestHelp", "action.dropRequestBrief", "action.dropRequestExplanation", ""},
		},
		DropReply: {
			name: "drop-reply", subject: ProgramSubject, budget: new(lab.Drops), effects: SendsCommand | ChangesKeys,
			requires: isReady, apply: (*State).dropReply,
			messages: Messages{"action.dropReplyTitle", "action.dropReplyHelp", "action.dropReplyBrief", "action.dropReplyExplanation", ""},
		},
		Timeout: {
			name: "timeout", subject: ProgramSubject, budget: new(lab.Drops), effects: SendsCommand,
			requires: isReady, apply: (*State).timeOut,
			messages: Messages{"action.timeoutTitle", "action.timeoutHelp", "action.timeoutBrief", "action.timeoutExplanation", ""},
		},
		Disconnect: {
			name: "disconnect", subject: ProgramSubject, budget: new(lab.Drops), requires: isWaiting, apply: (*State).disconnect,
			messages: Messages{"action.disconnectTitle", "action.disconnectHelp", "action.disconnectBrief", "action.disconnectExplanation", ""},
		},
		Restart: {
			name: "restart", subject: ServerSubject, budget: new(lab.Restarts), effects: ResetsServer | ChangesKeys, afterEnd: true,
			apply:    (*State).restart,
			messages: Messages{"action.restartTitle", "action.restartHelp", "action.restartBrief", "action.restartExplanation", ""},
		},
		RestartAfter: {
			name: "restart-after", subject: ProgramSubject, budget: new(lab.Restarts), effects: SendsCommand | ResetsServer | ChangesKeys,
			requires: isReady, apply: (*State).restartAfter,
			messages: Messages{"action.restartAfterTitle", "action.restartAfterHelp", "action.restartAfterBrief", "action.restartAfterExplanation", ""},
		},
		Failover: {
			name: "failover", subject: ReplicaSubject, budget: new(lab.Failovers), effects: ChangesRoles, afterEnd: true,
			requiresNode: isReplica, apply: (*State).failOver,
			messages: Messages{"action.failoverTitle", "action.failoverHelp", "action.failoverBrief", "action.failoverExplanation", ""},
		},
		Cut: {
			name: "cut", subject: ProgramSubject, budget: new(lab.Partitions), requires: usesLink, apply: (*State).cut,
			messages: Messages{"action.cutTitle", "action.cutHelp", "action.cutBrief", "action.cutExplanation", ""},
		},
		CutReplica: {
			name: "cut-replica", subject: ReplicaSubject, budget: new(lab.Partitions), afterEnd: true,
			requiresNode: isLinked, apply: (*State).cutReplica,
			messages: Messages{"action.cutReplicaTitle", "action.cutReplicaHelp", "action.cutReplicaBrief", "action.cutReplicaExplanation", ""},
		},
		Evict: {
			name: "evict", subject: ServerSubject, budget: new(lab.Evictions), effects: ChangesKeys, afterEnd: true,
			requiresNode: hasEvictableKey, apply: (*State).evict,
			messages: Messages{Title: "action.evictTitle", Help: "action.evictHelp", Brief: "action.evictBrief"},
		},

		OpenConsole: {
			name: "open", subject: ServerSubject, validate: (*State).validateConsoleName, apply: (*State).openConsole,
			messages: Messages{Brief: "action.openBrief"},
		},
		CloseConsole: {
			name: "close", subject: ConsoleSubject, validate: (*State).validateConsole, apply: (*State).closeConsole,
			messages: Messages{Brief: "action.closeBrief"},
		},
		Reconnect: {
			name: "reconnect", subject: ConsoleSubject, validate: (*State).validateConsole, apply: (*State).reconnectConsole,
			messages: Messages{Brief: "action.reconnectBrief"},
		},
		RenameConsole: {
			name: "rename", subject: ConsoleSubject, validate: (*State).validateConsoleName, apply: (*State).renameConsole,
			messages: Messages{Brief: "action.renameBrief"},
		},
		ConsoleCommand: {
			name: "type", subject: ConsoleSubject, effects: SendsCommand | ChangesKeys,
			validate: (*State).validateConsoleCommand, apply: (*State).sendConsoleCommand,
		},
		ConsoleWait: {
			name: "wait", subject: DurationSubject, effects: MovesClock | ChangesKeys,
			validate: (*State).validateConsoleWait, apply: (*State).advance,
			messages: Messages{Brief: "action.clockBrief"},
		},
		RunScriptSlice: {
			name: "slice", subject: ServerSubject, effects: ChangesKeys, validate: (*State).validateScriptSlice, apply: (*State).runScriptSlices,
			messages: Messages{Brief: "action.sliceBrief"},
		},
	}
}
