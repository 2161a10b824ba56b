package protocol

import "txlab/engine/lab"

// LabView is the lab file, whole and by block.
type LabView struct {
	Source      string      `json:"source"`
	Title       string      `json:"title"`
	Handout     []lab.Node  `json:"handout"`
	Blocks      []BlockView `json:"blocks"`
	Settings    Settings    `json:"settings"`
	NodeNames   []string    `json:"nodeNames"` // the servers, then the replicas
	Problems    []Problem   `json:"problems"`  // while there are any, nothing can be searched and no check runs
	Warnings    []Problem   `json:"warnings"`  // about what runs, but is unlikely to do what was meant
	HasSolution bool        `json:"hasSolution"`
	Solution    bool        `json:"solution"` // the solution blocks run
	Seed        uint32      `json:"seed"`
	// Language is that of the clients that have an alternative, and AlternativeLanguage is what they can be switched to.
	Language            Language `json:"language,omitempty"`
	AlternativeLanguage Language `json:"alternativeLanguage,omitempty"`
}

// BlockKind is the second word of a block's info line.
type BlockKind string

// The kinds of block.
const (
	SetupBlock       BlockKind = "setup"
	ClientBlock      BlockKind = "client"
	ScriptBlock      BlockKind = "script"
	CheckBlock       BlockKind = "check"
	AlwaysBlock      BlockKind = "always"
	WorldBlock       BlockKind = "world"
	SolutionBlock    BlockKind = "solution"
	HintBlock        BlockKind = "hint"
	ScheduleBlock    BlockKind = "schedule"
	RuleBlock        BlockKind = "rule"
	VariantBlock     BlockKind = "variant"
	AlternativeBlock BlockKind = "alternative"
)

// Language is the first word of a block's info line.
type Language string

// The languages.
const (
	Redis     Language = "redis"
	Lua       Language = "lua"
	Python    Language = "python"
	PlainText Language = "text"
)

// BlockInfo is the part of a block's info line that controls can change.
type BlockInfo struct {
	Language   Language `json:"language"`
	Name       string   `json:"name"`
	Copies     int      `json:"copies"` // 0 when not given
	Locked     bool     `json:"locked"`
	Reliable   bool     `json:"reliable"`
	Connection string   `json:"connection"`
	Points     float64  `json:"points"`
}

// SetBlockRequest changes only the fields that are present, so two requests in flight cannot undo each other.
type SetBlockRequest struct {
	Block      int       `json:"block"`
	Language   *Language `json:"language,omitempty"`
	Name       *string   `json:"name,omitempty"`
	Copies     *int      `json:"copies,omitempty"`
	Locked     *bool     `json:"locked,omitempty"`
	Reliable   *bool     `json:"reliable,omitempty"`
	Connection *string   `json:"connection,omitempty"`
	Points     *float64  `json:"points,omitempty"`
}

// SwitchLanguageRequest names the language that clients with an alternative are to be in.
type SwitchLanguageRequest struct {
	Language Language `json:"language"`
}

// SetSettingRequest assigns one setting of the world block.
type SetSettingRequest struct {
	Name  string `json:"name"`
	Value string `json:"value"` // an integer in decimal, a persistence mode, or empty for unlimited
}

// MergeRequest holds three versions of a lab file.
type MergeRequest struct {
	Base      string   `json:"base"`   // as published when the work began; empty if unknown
	Lesson    string   `json:"lesson"` // the name of a built-in lesson, whose first release replaces an unknown base
	Saved     string   `json:"saved"`
	Solution  bool     `json:"solution"` // the saved actions ran the solution blocks
	Published string   `json:"published"`
	Actions   []string `json:"actions"` // of the saved run
}

// MergeResponse is the published lab with the student's changes applied.
type MergeResponse struct {
	Source       string   `json:"source"`
	Conflicts    []string `json:"conflicts"`    // the student's programs that the published lab has no editable block for
	CanReplay    bool     `json:"canReplay"`    // the saved actions have the same effect in the merged lab
	NeedsRecheck bool     `json:"needsRecheck"` // it holds a student's code, whose verdict may have changed
}

// BlockView is one block as it is written.
type BlockView struct {
	IsHidden bool      `json:"isHidden,omitempty"` // it is an alternative, or a hint for one
	Kind     BlockKind `json:"kind"`
	Info     BlockInfo `json:"info"`
	Body     string    `json:"body"`
	Line     int       `json:"line"`               // of the body's first line
	SolvedBy *int      `json:"solvedBy,omitempty"` // the index of its solution block
	// Translation is displayed in place of a hint's body, or of a check's, schedule's or variant's name.
	Translation string `json:"translation,omitempty"`
}

// Persistence says when a server writes to disk.
type Persistence string

// The values of the persistence setting.
const (
	PersistAlways   Persistence = "always"
	PersistEverySec Persistence = "everysec"
	PersistNone     Persistence = "none"
)

// Settings are what a lab's world block assigns.
type Settings struct {
	Servers          int         `json:"servers"`
	Replicas         int         `json:"replicas"`
	Cluster          bool        `json:"cluster"`
	Crashes          int         `json:"crashes"`
	Stalls           int         `json:"stalls"`
	Drops            int         `json:"drops"`
	Restarts         int         `json:"restarts"`
	Failovers        int         `json:"failovers"`
	Partitions       int         `json:"partitions"`
	Evictions        int         `json:"evictions"`
	EvictionPolicy   string      `json:"evictionPolicy"`
	EvictionPolicies []string    `json:"evictionPolicies"` // the values that it may have
	Persistence      Persistence `json:"persistence"`
	StartWindow      *int64      `json:"startWindow,omitempty"` // left out if unlimited
	MaxStall         *int64      `json:"maxStall,omitempty"`
}

// Problem is an error at a line.
type Problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Block   *int   `json:"block,omitempty"` // the block that holds the line
}

// Problems is the result of a syntax check.
type Problems struct {
	Problems []Problem `json:"problems"`
}

// Comparison is how a lab differs from the exercise that it was created from.
type Comparison struct {
	CodeChanged    bool     `json:"codeChanged"`    // code that is for the student to write has been changed
	Changes        []string `json:"changes"`        // what else has, as in "the setup": with any, "holds" is not about the exercise
	RestoredSource string   `json:"restoredSource"` // when there are changes: the exercise with only the student's code in it
}

// Verdict is what is known of a check.
type Verdict string

// The verdicts.
const (
	Holds   Verdict = "holds" // in one race: it held in that race
	Broken  Verdict = "broken"
	Unknown Verdict = "unknown"
	Pending Verdict = "pending" // the race or the search has not ended
)

// CheckKind says what a check asserts.
type CheckKind string

// The kinds of check. Every lab has the last two.
const (
	InvariantCheck     CheckKind = "invariant"
	PostconditionCheck CheckKind = "postcondition"
	NoErrorsCheck      CheckKind = "no-errors"
	FinishesCheck      CheckKind = "finishes"
)

// CheckView is a check's verdict in one race or over every schedule.
type CheckView struct {
	Name        string    `json:"name"`
	Kind        CheckKind `json:"kind"`
	Verdict     Verdict   `json:"verdict"`
	Message     string    `json:"message"`
	Steps       int       `json:"steps"`       // when broken: the step that broke it, which is the length of the schedule
	Explanation []string  `json:"explanation"` // from a search: the sentences that explain the counterexample
}

// JobState is the state of a background job.
type JobState string

// The states of a job.
const (
	NotStarted JobState = "idle"
	Running    JobState = "running"
	Finished   JobState = "done"
	Cancelled  JobState = "cancelled"
)

// SearchView is the result of checking every schedule, so far.
type SearchView struct {
	State        JobState    `json:"state"`
	Stale        bool        `json:"stale"`    // the lab was edited since, so its schedules cannot be opened
	Solution     bool        `json:"solution"` // it was the solution that was checked
	Verdict      Verdict     `json:"verdict"`
	Checks       []CheckView `json:"checks"`
	States       int         `json:"states"`
	ElapsedMs    float64     `json:"elapsedMs"`
	Scope        string      `json:"scope"`        // what "holds" covers, in words
	LimitMessage string      `json:"limitMessage"` // for "unknown": which limit stopped it, and what to shrink
	OutcomeCount int         `json:"outcomeCount"`
}

// OutcomeView is a distinct terminal state.
type OutcomeView struct {
	Index   int      `json:"index"`
	Summary string   `json:"summary"` // its results and keys on one line
	Broken  []string `json:"broken"`  // the checks that it breaks
}

// OutcomePage is a window of a search's outcomes.
type OutcomePage struct {
	Outcomes []OutcomeView `json:"outcomes"`
}

// SampleView is the histogram of outcomes under the random scheduler, so far.
type SampleView struct {
	State         JobState `json:"state"`
	Stale         bool     `json:"stale"`
	Runs          int      `json:"runs"`
	RequestedRuns int      `json:"requestedRuns"`
	Broken        int      `json:"broken"`    // runs that broke a check
	Buckets       []Bucket `json:"buckets"`   // the most frequent first
	OtherRuns     int      `json:"otherRuns"` // runs whose outcomes are too rare to get a bar
}

// Bucket is an outcome and its frequency.
type Bucket struct {
	Outcome OutcomeView `json:"outcome"`
	Runs    int         `json:"runs"`
}
