// Package protocol is the whole contract with the page. web/src/engine/protocol.ts is generated from it by
// `go test ./engine/playground -run TestTypeScript -update`.
//
// Steps count from 1, and a position is the number of steps taken. Lines are lines of the lab file. Times are
// milliseconds since the race began. All text is printable: other bytes are escaped as redis-cli escapes them.
package protocol

// Calls is every method that the page can call. A call that fails changes nothing.
type Calls interface {
	// Open replaces everything with saved work, and replays it in slices.
	Open(Saved) (None, error)
	// Export is the present state in the saved form, for a link or a file.
	Export(ExportRequest) (Saved, error)
	// SetViewport sets which parts of the views are on screen.
	SetViewport(Viewport) (None, error)

	// SetSource replaces the lab's text and restarts the race. A lab with errors is kept, and LabView lists them.
	SetSource(Text) (None, error)
	// AddBlock adds a block and gives its index. An empty body gets a starter, and an empty name a free one.
	AddBlock(AddBlockRequest) (BlockRef, error)
	RemoveBlock(BlockRef) (None, error)
	SetBody(SetBodyRequest) (None, error)
	// SetBlock changes a block's language, name or options. References to a renamed client or script follow it.
	SetBlock(SetBlockRequest) (None, error)
	SetSetting(SetSettingRequest) (None, error)
	SetTitle(Text) (None, error)
	// UseSolution runs the solution blocks in place of what they solve, or goes back. The source does not change.
	UseSolution(Toggle) (None, error)
	// SwitchLanguage exchanges the bodies of clients and their alternatives, so that both are kept.
	SwitchLanguage(SwitchLanguageRequest) (None, error)
	// SetSeed also writes the seed into the lab file, if there is one.
	SetSeed(SeedRequest) (None, error)
	// ConvertConsoles returns the source of a lab whose clients send what was typed in the consoles.
	ConvertConsoles(None) (Text, error)
	// CompareLab says how the lab differs from the exercise with this text.
	CompareLab(Text) (Comparison, error)
	// MergeLab applies a student's changes to a republished lab. It does not open the result.
	MergeLab(MergeRequest) (MergeResponse, error)

	// GradeWork grades the open lab as txlab grade would, with the exercise of this text as the key. Like
	// FindWeakChecks and GradeClass, it runs for one time slice, and the page repeats it until its result is done.
	GradeWork(Text) (WorkGrade, error)
	// FindWeakChecks looks for trivial programs that pass the open lab's checks.
	FindWeakChecks(None) (WeakChecks, error)
	// UploadFile adds a file, or the next part of one, to the class that GradeClass grades.
	UploadFile(UploadRequest) (None, error)
	GradeClass(None) (ClassProgress, error)
	ExportGrades(ExportGradesRequest) (Base64, error)
	// DiscardClass stops GradeClass, and forgets the files and the marks.
	DiscardClass(None) (None, error)

	// AddConsole adds a tab and gives its label. An empty label picks a free one.
	AddConsole(AddConsoleRequest) (TabRef, error)
	CloseConsole(TabRef) (None, error)
	RenameConsole(RenameRequest) (None, error)
	// SendCommands runs text in a console, one command a line, HELP and CLEAR included. A bad quote on any line refuses it all.
	SendCommands(CommandsRequest) (CommandsResult, error)
	// EvalScript sends the script editor's text from a console.
	EvalScript(EvalRequest) (None, error)
	// Reconnect closes a console's connection, as Ctrl-C and a new redis-cli would. Its next command opens another.
	Reconnect(TabRef) (None, error)
	// AssistInput gives the completions and the syntax hint for a console's line up to the cursor.
	AssistInput(Text) (Assistance, error)
	// SetTranslation takes the JSON of a language pack. It must come before any other call.
	SetTranslation(Text) (None, error)
	// CheckLua finds a syntax error. Its line counts from the start of the text.
	CheckLua(Text) (Problems, error)
	// RunClock lets the consoles' clock follow real time, or pauses it.
	RunClock(Toggle) (None, error)
	AdvanceClock(Duration) (None, error)

	// ApplyAction applies an enabled action. Before the end it branches, which discards the later steps.
	ApplyAction(Text) (None, error)
	// SetChoice takes a step again with another value at one of its choice points, which discards the later steps.
	SetChoice(SetChoiceRequest) (None, error)
	// Step goes forward: over the next recorded step, or else by the random scheduler.
	Step(None) (None, error)
	// Back undoes a step. Step redoes it, unless it was a long script.
	Back(None) (None, error)
	Seek(StepRef) (None, error)
	// Reset discards every step. The consoles stay, with empty transcripts.
	Reset(None) (None, error)
	// Play runs from the position to the end. Any other change of position pauses it.
	Play(PlayRequest) (None, error)
	Pause(None) (None, error)
	// LoadSchedule replaces the timeline's steps with a schedule.
	LoadSchedule(ScheduleRequest) (None, error)
	// InspectStep returns the details of one step.
	InspectStep(StepRef) (StepDetail, error)
	// GetTimeline returns any window of the timeline, as for the SVG export.
	GetTimeline(Window) (TimelineView, error)
	// ReadEntry returns the next page of a truncated transcript entry.
	ReadEntry(EntryRequest) (TextPage, error)
	// ReadKey is a page of a key's value.
	ReadKey(KeyRequest) (ValuePage, error)
	// GetCosts returns each client's traffic up to the position.
	GetCosts(CostsRequest) (CostsView, error)

	// StartSample runs many random races in slices, for the histogram.
	StartSample(SampleRequest) (None, error)
	CancelSample(None) (None, error)
	// OpenBucket loads one run of a histogram bucket into the timeline, given its Outcome.Index.
	OpenBucket(Index) (None, error)
	// StartSearch checks every schedule in slices.
	StartSearch(None) (None, error)
	CancelSearch(None) (None, error)
	// OpenCounterexample loads the counterexample of SearchView.Checks[index] into the timeline, and gives the
	// first step that its explanation names.
	OpenCounterexample(Index) (StepRef, error)
	// OpenOutcome loads a schedule that ends in the outcome with this index.
	OpenOutcome(Index) (None, error)
	// ListOutcomes returns any window of the search's outcomes.
	ListOutcomes(Window) (OutcomePage, error)
}

// None is no request, or no result.
type None struct{}

// Text is a request or a result that is one string.
type Text struct {
	Text string `json:"text"`
}

// Toggle turns something on or off.
type Toggle struct {
	On bool `json:"on"`
}

// Index picks an item of a list, from 0.
type Index struct {
	Index int `json:"index"`
}

// Duration is a length of time.
type Duration struct {
	Ms int64 `json:"ms"`
}

// MaxWindow is the most items that one window of a list holds.
const MaxWindow = 2000

// Window is a part of a long list. Count is cut to MaxWindow.
type Window struct {
	Offset int `json:"offset"` // how many items come before it
	Count  int `json:"count"`
}

// Clamp returns the range of a list of this length that the window covers.
func (w Window) Clamp(length int) (from, to int) {
	from = max(0, min(w.Offset, length))
	return from, from + max(0, min(w.Count, MaxWindow, length-from))
}

// BlockRef names a block by its index in LabView.Blocks.
type BlockRef struct {
	Block int `json:"block"`
}

// TabRef names a client.
type TabRef struct {
	Label string `json:"label"`
}

// StepRef names a step, or the position just after it. 0 is the start.
type StepRef struct {
	Step int `json:"step"`
}

// DefaultChoice leaves a choice to the seed, or to the usual behaviour.
const DefaultChoice = -1

// SetChoiceRequest selects a value for a ChoiceView.
type SetChoiceRequest struct {
	Step  int   `json:"step"`
	Index int   `json:"index"`
	Value int64 `json:"value"`
}

// Saved is a whole document: a lab and a list of actions. Autosave and links hold it as JSON.
type Saved struct {
	Format   int       `json:"format"`
	Source   string    `json:"source"`
	Seed     uint32    `json:"seed"`
	Solution bool      `json:"solution"` // the solution blocks run
	Consoles []Console `json:"consoles"`
	Actions  []string  `json:"actions"`
	Position int       `json:"position"` // counted in actions, of which some are not steps
}

// Console is a console's tab in the saved form.
type Console struct {
	Label  string `json:"label"`
	Server int    `json:"server"` // from 1
	Number int    `json:"number"` // by which the actions know it; 0 until they open it
}

// ExportRequest says what a link or a file may hold.
type ExportRequest struct {
	Solutions bool `json:"solutions"`          // keep the solution blocks
	Variants  bool `json:"variants,omitempty"` // with Solutions, keep the hidden variants too, as a link never does
}

// Viewport is what is on screen. The views hold no more than this, so their size does not grow with the state.
type Viewport struct {
	Tabs     []string `json:"tabs"`    // the labels that get a TabView.Detail; when empty, the first few
	Entries  int      `json:"entries"` // how many of a tab's latest entries and output lines
	Server   int      `json:"server"`  // from 1; 0 shows the keys of all
	Filter   string   `json:"filter"`  // only keys that start with this
	Keys     Window   `json:"keys"`
	Timeline Window   `json:"timeline"`
	Follow   bool     `json:"follow"` // move the timeline's window as needed to keep the position in it
}

// AddBlockRequest is a new block.
type AddBlockRequest struct {
	Kind     BlockKind `json:"kind"`
	Language Language  `json:"language"`
	Name     string    `json:"name"`
	Body     string    `json:"body"`
}

// SetBodyRequest is a block's new text.
type SetBodyRequest struct {
	Block int    `json:"block"`
	Body  string `json:"body"`
}

// SeedRequest picks the seed of math.random, random commands and the random scheduler.
type SeedRequest struct {
	Seed uint32 `json:"seed"`
}

// AddConsoleRequest is a new console.
type AddConsoleRequest struct {
	Label  string `json:"label"`
	Server int    `json:"server,omitempty"` // from 1; the first when left out
}

// RenameRequest gives a console a new label.
type RenameRequest struct {
	Label string `json:"label"`
	To    string `json:"to"`
}

// CommandsRequest is what was typed or pasted into a console.
type CommandsRequest struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Rest  string `json:"rest,omitempty"` // the unterminated last line of a paste
}

// CommandsResult is the input without the prompts and replies of a pasted transcript.
type CommandsResult struct {
	Sent   string `json:"sent"`
	Unsent string `json:"unsent"` // replaces CommandsRequest.Rest: the whole command that ends on that line, if any
}

// EvalRequest is a script from the editor. Keys and Args are split as a console's line is.
type EvalRequest struct {
	Label  string `json:"label"`
	Script string `json:"script"`
	Keys   string `json:"keys"`
	Args   string `json:"args"`
	Load   bool   `json:"load,omitempty"` // SCRIPT LOAD it instead. A library (#!lua name=...) always goes by FUNCTION LOAD.
}

// PlayRequest sets the speed of a playback.
type PlayRequest struct {
	StepsPerSecond float64 `json:"stepsPerSecond"` // 0 is unlimited
}

// ScheduleRequest is a schedule, as in a `text schedule` block.
type ScheduleRequest struct {
	Schedule string `json:"schedule"`
	AtStart  bool   `json:"atStart,omitempty"` // set the position before its first step, not after its last
}

// EntryRequest asks for an Entry's text from a byte offset.
type EntryRequest struct {
	Label  string `json:"label"`
	Entry  int    `json:"entry"` // Entry.ID
	Offset int    `json:"offset"`
}

// KeyRequest asks for a page of a key's items or, of a string, its bytes.
type KeyRequest struct {
	Server int    `json:"server"`
	DB     int    `json:"db"`
	Key    string `json:"key"`              // KeyView.Name
	Digest string `json:"digest,omitempty"` // KeyView.Digest
	Offset int    `json:"offset"`
}

// CostsRequest sets the modelled network.
type CostsRequest struct {
	RoundTripMs float64 `json:"roundTripMs"`
}

// SampleRequest says how many random races to run.
type SampleRequest struct {
	Runs int `json:"runs"`
}

// Update follows every call and every slice of work. It holds the views that may have changed.
type Update struct {
	Lab             *LabView      `json:"lab,omitempty"`
	Race            *RaceView     `json:"race,omitempty"`
	Tabs            *TabsView     `json:"tabs,omitempty"`
	Keys            *KeysView     `json:"keys,omitempty"`
	Timeline        *TimelineView `json:"timeline,omitempty"`
	Sample          *SampleView   `json:"sample,omitempty"`
	Search          *SearchView   `json:"search,omitempty"`
	Journal         *Journal      `json:"journal,omitempty"`
	SafeActionCount int           `json:"safeActionCount"`  // how many of the actions are known not to kill the worker
	Notice          string        `json:"notice,omitempty"` // an error in background work
}

// Journal keeps the page's copy of the saved form current, so that the copy outlives the worker.
type Journal struct {
	Source          *string   `json:"source,omitempty"` // when it changed
	Seed            uint32    `json:"seed"`
	Solution        bool      `json:"solution"`
	Consoles        []Console `json:"consoles"`
	KeptActionCount int       `json:"keptActionCount"` // the length of the copy's unchanged prefix of actions
	Actions         []string  `json:"actions"`         // those that follow them
	Position        int       `json:"position"`
}
