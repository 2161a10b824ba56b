package protocol

// RaceView is the run's position, clock and enabled actions.
type RaceView struct {
	Position              int              `json:"position"`
	Length                int              `json:"length"`
	HasPrograms           bool             `json:"hasPrograms"` // false when there are only consoles
	Ended                 bool             `json:"ended"`
	Playing               bool             `json:"playing"`
	Replaying             bool             `json:"replaying"` // saved work or a schedule is still being loaded
	CanStep               bool             `json:"canStep"`
	Clock                 ClockView        `json:"clock"`
	Actions               []ActionView     `json:"actions"`    // those with no client; a client's own are in its TabView
	FaultsLeft            []string         `json:"faultsLeft"` // each remaining budget, as in "2 crashes"
	FaultKinds            []string         `json:"faultKinds"` // the schedule words of all faults
	Checks                []CheckView      `json:"checks"`
	Scripts               []BlockingScript `json:"scripts"`
	Nodes                 []NodeView       `json:"nodes"`        // empty in a lab with one
	StepSummary           string           `json:"stepSummary"`  // the step at the position, in a sentence or two
	HasChoices            bool             `json:"hasChoices"`   // that step could have had another result
	MaxAdvanceMs          int64            `json:"maxAdvanceMs"` // the longest advance that is allowed, or 0
	AdvanceDisabledReason string           `json:"advanceDisabledReason"`
	TickDisabledReason    string           `json:"tickDisabledReason"`
}

// ClockView is the race's clock.
type ClockView struct {
	NowMs    int64 `json:"nowMs"`
	RealTime bool  `json:"realTime"` // there are no programs, so RunClock and AdvanceClock apply
	Paused   bool  `json:"paused"`   // by RunClock, or while there are steps to redo
	Running  bool  `json:"running"`  // neither paused nor waiting for the first console command
}

// BlockingScript is a script that blocks its server.
type BlockingScript struct {
	Server      int    `json:"server"`
	Label       string `json:"label"`
	Command     string `json:"command"`
	ElapsedMs   int64  `json:"elapsedMs"`
	KillCommand string `json:"killCommand"` // empty if the server would reject it
}

// ActionView is an enabled action. It is derived from the simulator's action table.
type ActionView struct {
	Kind    string `json:"kind"`   // its name in the table, such as "send", "tick" or "crash"
	Action  string `json:"action"` // for Act
	Fault   bool   `json:"fault"`
	Primary bool   `json:"primary"`          // it is how its client goes on
	Server  int    `json:"server,omitempty"` // from 1, if a node is its subject
	Title   string `json:"title"`
	Help    string `json:"help"`
}

// TabsView is every client: the programs, then the consoles.
type TabsView struct {
	Tabs []TabView `json:"tabs"`
}

// ClientState is what a client is doing.
type ClientState string

// The states of a client.
const (
	Ready         ClientState = "ready"
	Sleeping      ClientState = "sleeping"
	RunningScript ClientState = "running-script" // a console whose script blocks the server
	Blocked       ClientState = "blocked"        // waiting for a reply, a message or a shared connection
	Subscribed    ClientState = "subscribed"
	Stalled       ClientState = "stalled"
	Returned      ClientState = "returned"
	Crashed       ClientState = "crashed"
	Raised        ClientState = "raised"
)

// TabView is one client.
type TabView struct {
	Label    string       `json:"label"`
	Lane     int          `json:"lane"` // its colour, and its row in the timeline; a rename keeps it
	Console  bool         `json:"console"`
	Block    *int         `json:"block,omitempty"` // that a program runs: the solution's when that is in use
	State    ClientState  `json:"state"`
	Status   string       `json:"status"`         // the state in a few words, as in `done: "bought"`
	Dirty    bool         `json:"dirty"`          // its next EXEC will abort
	Next     string       `json:"next,omitempty"` // the command that a program is about to send
	InFlight []string     `json:"inFlight"`       // its commands that timed out, and have yet to arrive
	CutFrom  []string     `json:"cutFrom"`        // the nodes that a partition separates it from
	Actions  []ActionView `json:"actions"`
	Detail   *TabDetail   `json:"detail,omitempty"` // for the tabs in the Viewport
}

// TabDetail is what an open tab shows.
type TabDetail struct {
	Connections  []ConnectionView `json:"connections"`  // one for each server that it is connected to
	Prompt       string           `json:"prompt"`       // as in "txlab[2](TX)>"
	Entries      []Entry          `json:"entries"`      // the latest, a program's too
	EarlierCount int              `json:"earlierCount"` // how many entries come before those
	Program      *ProgramView     `json:"program,omitempty"`
}

// ConnectionView is a connection's transaction state.
type ConnectionView struct {
	Server        int         `json:"server"`
	Watches       []WatchView `json:"watches"` // the first few, the dirty ones first
	WatchCount    int         `json:"watchCount"`
	InMulti       bool        `json:"inMulti"`
	Queue         []string    `json:"queue"` // the first few
	QueueLength   int         `json:"queueLength"`
	QueueFailed   bool        `json:"queueFailed"` // EXEC will answer EXECABORT
	Subscriptions int         `json:"subscriptions"`
}

// WatchView is a watched key.
type WatchView struct {
	Key   string `json:"key"`
	Dirty bool   `json:"dirty"`
	Cause string `json:"cause"` // as in "B changed stock at step 7"
}

// ProgramView is a program's current line, variables and output.
type ProgramView struct {
	Line   int        `json:"line"` // 0 once it has returned or crashed
	Locals []Variable `json:"locals"`
	Output []string   `json:"output"` // the latest lines
	Result string     `json:"result"`
	Error  string     `json:"error"` // what it raised
}

// Variable is a local variable.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// EntryKind is a kind of line in a console.
type EntryKind string

// The kinds of entry.
const (
	CommandEntry EntryKind = "command"
	ReplyEntry   EntryKind = "reply"
	ErrorEntry   EntryKind = "error"
	MessageEntry EntryKind = "message" // pub/sub or MONITOR
	AbortEntry   EntryKind = "abort"   // why the EXEC before it was aborted
	NoteEntry    EntryKind = "note"    // from txlab and not from the server: HELP, a lost connection
)

// Entry is one item of a client's transcript, formatted as redis-cli prints it.
type Entry struct {
	ID         int       `json:"id"` // grows within a tab
	Step       int       `json:"step"`
	Kind       EntryKind `json:"kind"`
	Prompt     string    `json:"prompt,omitempty"` // of a command
	Text       string    `json:"text"`
	NextOffset int       `json:"nextOffset,omitempty"` // if Text is truncated: the offset to give ReadEntry
	CauseStep  int       `json:"causeStep,omitempty"`  // of an abort: the step of the conflicting write
	Hint       string    `json:"hint,omitempty"`       // of a reply: a likely mistake in its command
}

// TextPage is the next page of a long text.
type TextPage struct {
	Text       string `json:"text"`
	NextOffset int    `json:"nextOffset,omitempty"` // the next offset, unless this is the end
}

// Assistance helps with a line that is being typed.
type Assistance struct {
	Hint        string       `json:"hint"`    // the syntax still to come, to show in grey after the line
	Summary     string       `json:"summary"` // of the command
	Word        string       `json:"word"`    // the end of the line, which a completion replaces
	Completions []Completion `json:"completions"`
}

// Completion is a command, an option or a key.
type Completion struct {
	Text    string `json:"text"`
	Summary string `json:"summary"`
}

// KeysView is the same window of each node's keys at the position, by database and then name.
type KeysView struct {
	Total       int          `json:"total"`    // that pass the filter
	RowCount    int          `json:"rowCount"` // the most of them that one node has
	Offset      int          `json:"offset"`
	Keys        []KeyView    `json:"keys"`
	Changes     []ChangeView `json:"changes"`     // the first few of the last step that changed anything, deletions too
	ChangedStep int          `json:"changedStep"` // that step, or 0
}

// KeyView is one key.
type KeyView struct {
	Server   int       `json:"server"`
	DB       int       `json:"db"`
	Name     string    `json:"name"`             // quoted as for a console when it has to be
	Digest   string    `json:"digest,omitempty"` // identifies a key whose Name is truncated
	Type     string    `json:"type"`
	Size     int       `json:"size"`  // bytes of a string, items of anything else
	Value    string    `json:"value"` // on one line
	TTLMs    *int64    `json:"ttlMs,omitempty"`
	Watchers []Watcher `json:"watchers"`
	Changed  bool      `json:"changed"` // by the step KeysView.Changed
}

// Watcher is a client that watches a key.
type Watcher struct {
	Label string `json:"label"`
	Lane  int    `json:"lane"`
	Dirty bool   `json:"dirty"`
}

// ChangeView is what a step did to a key.
type ChangeView struct {
	Server int    `json:"server"`
	DB     int    `json:"db"`
	Key    string `json:"key"`
	Event  string `json:"event"`  // as in a keyspace notification: set, del, expired, lpush...
	Before string `json:"before"` // from Inspect only; empty when there was no key
	After  string `json:"after"`
}

// ValuePage is a page of a key's value. A string is counted in bytes, and its page is one item.
type ValuePage struct {
	Type     string      `json:"type"` // "none" if there is no such key
	TTLMs    *int64      `json:"ttlMs,omitempty"`
	Offset   int         `json:"offset"` // that of the last page, if the requested offset is past the end
	PageSize int         `json:"pageSize"`
	Total    int         `json:"total"`
	Items    []ValueItem `json:"items"`
}

// ValueItem is a field and its value, a member and its score, an index and its element, or an ID and its fields.
type ValueItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	TTLMs *int64 `json:"ttlMs,omitempty"` // of a hash field
}

// TimelineView is a window of the steps, one column each, including those after the position.
type TimelineView struct {
	Offset       int                `json:"offset"` // the steps before the window
	Length       int                `json:"length"`
	Lanes        []Lane             `json:"lanes"`
	Steps        []StepView         `json:"steps"`
	Spans        []Span             `json:"spans"`     // those that touch the window
	Arrows       []Arrow            `json:"arrows"`    // those that end in the window, or start in it
	NodeLanes    []NodeLane         `json:"nodeLanes"` // they follow the clients' lanes
	Replications []ReplicationArrow `json:"replications"`
}

// Lane is a client's row, a closed console's too.
type Lane struct {
	Lane  int    `json:"lane"`
	Label string `json:"label"`
}

// StepStatus classifies a step's result.
type StepStatus string

// The statuses of a step.
const (
	NormalStep  StepStatus = "plain"
	WriteStep   StepStatus = "write" // it changed a key
	QueuedStep  StepStatus = "queued"
	WaitingStep StepStatus = "waiting" // no reply yet
	FailedStep  StepStatus = "error"
	AbortedStep StepStatus = "aborted"
	FaultStep   StepStatus = "fault"
)

// StepView is one column of the timeline.
type StepView struct {
	Step         int           `json:"step"`
	SendsCommand bool          `json:"sendsCommand"`
	Tag          string        `json:"tag,omitempty"` // its kind, if it is a fault or its reply reaches nobody
	ResetsServer bool          `json:"resetsServer,omitempty"`
	HasChoices   bool          `json:"hasChoices,omitempty"`
	Lane         int           `json:"lane"`                 // -1 for time and restarts, which cross all lanes
	Server       int           `json:"server"`               // 0 when none is involved
	ServerTag    string        `json:"serverTag,omitempty"`  // as in "2" or "r1"
	InNodeLane   bool          `json:"inNodeLane,omitempty"` // it has no client, and is drawn in the lane of its Server
	Name         string        `json:"name"`                 // "GET", "crash", "+500 ms"
	Text         string        `json:"text"`                 // the whole command, truncated
	Reply        string        `json:"reply"`                // truncated
	Status       StepStatus    `json:"status"`
	InnerCount   int           `json:"innerCount"` // how many commands ran inside it: Inspect lists them
	Markers      []EventMarker `json:"markers"`
}

// EventMarker is an event that a step caused for a client: a deferred reply, a message, or its termination.
type EventMarker struct {
	Lane   int        `json:"lane"`
	Text   string     `json:"text"`
	Status StepStatus `json:"status"`
}

// SpanKind is a state that lasts over steps.
type SpanKind string

// The kinds of span.
const (
	WatchSpan    SpanKind = "watch"
	MultiSpan    SpanKind = "multi"
	BlockedSpan  SpanKind = "blocked"
	SleepSpan    SpanKind = "sleep"
	StallSpan    SpanKind = "stall"
	InFlightSpan SpanKind = "in-flight"
)

// Span is an interval of a lane.
type Span struct {
	Kind SpanKind `json:"kind"`
	Lane int      `json:"lane"`
	From int      `json:"from"` // the step that began it; 0 from the start
	To   int      `json:"to"`   // the step that ended it, or the last step if it is open
	Open bool     `json:"open"`
}

// Arrow goes from a conflicting write to the EXEC that it aborted.
type Arrow struct {
	From     int    `json:"from"`
	FromLane int    `json:"fromLane"` // -1 when the key expired
	To       int    `json:"to"`
	ToLane   int    `json:"toLane"`
	Key      string `json:"key"`
}

// StepDetail is one step's command, reply, nested commands and changes.
type StepDetail struct {
	Step         StepView       `json:"step"`
	Command      string         `json:"command"`
	Reply        string         `json:"reply"` // as redis-cli prints it
	Inner        []InnerCommand `json:"inner"` // the first MaxWindow
	Changes      []ChangeView   `json:"changes"`
	ChangeCount  int            `json:"changeCount"`
	ReplyUnread  bool           `json:"replyUnread"`  // the server replied, and no client got that
	MissedWrites []string       `json:"missedWrites"` // the first few that had yet to reach the replica that ran it, or was promoted
	Choices      []ChoiceView   `json:"choices"`      // the first few
}

// ChoiceView is a point in a step at which one of several things could happen.
type ChoiceView struct {
	Index      int            `json:"index"`
	Label      string         `json:"label"`
	Value      int64          `json:"value"`
	Options    []ChoiceOption `json:"options"`
	Count      int64          `json:"count,omitempty"`      // of the values, if they are too many to list as Options
	IsFraction bool           `json:"isFraction,omitempty"` // value v stands for (v + 0.5) / Count
}

// ChoiceOption is one value of a choice point.
type ChoiceOption struct {
	Value  int64  `json:"value"`
	Title  string `json:"title"`
	Result string `json:"result"` // what follows from it; empty if that is too costly to try
}

// InnerCommand ran inside an EXEC or a script.
type InnerCommand struct {
	Depth   int    `json:"depth"` // from 1
	Command string `json:"command"`
	Reply   string `json:"reply"`
	Failed  bool   `json:"failed"`
}

// CostsView is every client's traffic.
type CostsView struct {
	Clients []Cost `json:"clients"`
}

// Cost is one client's traffic.
type Cost struct {
	Label      string  `json:"label"`
	Lane       int     `json:"lane"`
	RoundTrips int     `json:"roundTrips"`
	BytesSent  int     `json:"bytesSent"`
	Aborts     int     `json:"aborts"`
	ModelledMs float64 `json:"modelledMs"` // its round trips at the chosen delay: a model, not a measurement
}
