// Generated from engine/playground/protocol. Do not edit.

export const FORMAT = 1;
export const MAX_WINDOW = 2000;
export const MAX_SOURCE_BYTES = 1048576;
export const MAX_TYPED_BYTES = 16777216;

/** Calls is every method that the page can call. A call that fails changes nothing. */
export interface Calls {
  /** Open replaces everything with saved work, and replays it in slices. */
  open(request: Saved): None;
  /** Export is the present state in the saved form, for a link or a file. */
  export(request: ExportRequest): Saved;
  /** SetViewport sets which parts of the views are on screen. */
  setViewport(request: Viewport): None;
  /** SetSource replaces the lab's text and restarts the race. A lab with errors is kept, and LabView lists them. */
  setSource(request: TextValue): None;
  /** AddBlock adds a block and gives its index. An empty body gets a starter, and an empty name a free one. */
  addBlock(request: AddBlockRequest): BlockRef;
  removeBlock(request: BlockRef): None;
  setBody(request: SetBodyRequest): None;
  /** SetBlock changes a block's language, name or options. References to a renamed client or script follow it. */
  setBlock(request: SetBlockRequest): None;
  setSetting(request: SetSettingRequest): None;
  setTitle(request: TextValue): None;
  /** UseSolution runs the solution blocks in place of what they solve, or goes back. The source does not change. */
  useSolution(request: Toggle): None;
  /** SwitchLanguage exchanges the bodies of clients and their alternatives, so that both are kept. */
  switchLanguage(request: SwitchLanguageRequest): None;
  /** SetSeed also writes the seed into the lab file, if there is one. */
  setSeed(request: SeedRequest): None;
  /** ConvertConsoles returns the source of a lab whose clients send what was typed in the consoles. */
  convertConsoles(request: None): TextValue;
  /** CompareLab says how the lab differs from the exercise with this text. */
  compareLab(request: TextValue): Comparison;
  /** MergeLab applies a student's changes to a republished lab. It does not open the result. */
  mergeLab(request: MergeRequest): MergeResponse;
  /** GradeWork grades the open lab as txlab grade would, with the exercise of this text as the key. Like FindWeakChecks and GradeClass, it runs for one time slice, and the page repeats it until its result is done. */
  gradeWork(request: TextValue): WorkGrade;
  /** FindWeakChecks looks for trivial programs that pass the open lab's checks. */
  findWeakChecks(request: None): WeakChecks;
  /** UploadFile adds a file, or the next part of one, to the class that GradeClass grades. */
  uploadFile(request: UploadRequest): None;
  gradeClass(request: None): ClassProgress;
  exportGrades(request: ExportGradesRequest): Base64;
  /** DiscardClass stops GradeClass, and forgets the files and the marks. */
  discardClass(request: None): None;
  /** AddConsole adds a tab and gives its label. An empty label picks a free one. */
  addConsole(request: AddConsoleRequest): TabRef;
  closeConsole(request: TabRef): None;
  renameConsole(request: RenameRequest): None;
  /** SendCommands runs text in a console, one command a line, HELP and CLEAR included. A bad quote on any line refuses it all. */
  sendCommands(request: CommandsRequest): CommandsResult;
  /** EvalScript sends the script editor's text from a console. */
  evalScript(request: EvalRequest): None;
  /** Reconnect closes a console's connection, as Ctrl-C and a new redis-cli would. Its next command opens another. */
  reconnect(request: TabRef): None;
  /** AssistInput gives the completions and the syntax hint for a console's line up to the cursor. */
  assistInput(request: TextValue): Assistance;
  /** SetTranslation takes the JSON of a language pack. It must come before any other call. */
  setTranslation(request: TextValue): None;
  /** CheckLua finds a syntax error. Its line counts from the start of the text. */
  checkLua(request: TextValue): Problems;
  /** RunClock lets the consoles' clock follow real time, or pauses it. */
  runClock(request: Toggle): None;
  advanceClock(request: Duration): None;
  /** ApplyAction applies an enabled action. Before the end it branches, which discards the later steps. */
  applyAction(request: TextValue): None;
  /** SetChoice takes a step again with another value at one of its choice points, which discards the later steps. */
  setChoice(request: SetChoiceRequest): None;
  /** Step goes forward: over the next recorded step, or else by the random scheduler. */
  step(request: None): None;
  /** Back undoes a step. Step redoes it, unless it was a long script. */
  back(request: None): None;
  seek(request: StepRef): None;
  /** Reset discards every step. The consoles stay, with empty transcripts. */
  reset(request: None): None;
  /** Play runs from the position to the end. Any other change of position pauses it. */
  play(request: PlayRequest): None;
  pause(request: None): None;
  /** LoadSchedule replaces the timeline's steps with a schedule. */
  loadSchedule(request: ScheduleRequest): None;
  /** InspectStep returns the details of one step. */
  inspectStep(request: StepRef): StepDetail;
  /** GetTimeline returns any window of the timeline, as for the SVG export. */
  getTimeline(request: ListWindow): TimelineView;
  /** ReadEntry returns the next page of a truncated transcript entry. */
  readEntry(request: EntryRequest): TextPage;
  /** ReadKey is a page of a key's value. */
  readKey(request: KeyRequest): ValuePage;
  /** GetCosts returns each client's traffic up to the position. */
  getCosts(request: CostsRequest): CostsView;
  /** StartSample runs many random races in slices, for the histogram. */
  startSample(request: SampleRequest): None;
  cancelSample(request: None): None;
  /** OpenBucket loads one run of a histogram bucket into the timeline, given its Outcome.Index. */
  openBucket(request: Index): None;
  /** StartSearch checks every schedule in slices. */
  startSearch(request: None): None;
  cancelSearch(request: None): None;
  /** OpenCounterexample loads the counterexample of SearchView.Checks[index] into the timeline, and gives the first step that its explanation names. */
  openCounterexample(request: Index): StepRef;
  /** OpenOutcome loads a schedule that ends in the outcome with this index. */
  openOutcome(request: Index): None;
  /** ListOutcomes returns any window of the search's outcomes. */
  listOutcomes(request: ListWindow): OutcomePage;
}

/** None is no request, or no result. */
export type None = void;

/** Text is a request or a result that is one string. */
export interface TextValue {
  text: string;
}

/** Toggle turns something on or off. */
export interface Toggle {
  on: boolean;
}

/** Index picks an item of a list, from 0. */
export interface Index {
  index: number;
}

/** Duration is a length of time. */
export interface Duration {
  ms: number;
}

/** Window is a part of a long list. Count is cut to MaxWindow. */
export interface ListWindow {
  /** how many items come before it */
  offset: number;
  count: number;
}

/** BlockRef names a block by its index in LabView.Blocks. */
export interface BlockRef {
  block: number;
}

/** TabRef names a client. */
export interface TabRef {
  label: string;
}

/** StepRef names a step, or the position just after it. 0 is the start. */
export interface StepRef {
  step: number;
}

/** SetChoiceRequest selects a value for a ChoiceView. */
export interface SetChoiceRequest {
  step: number;
  index: number;
  value: number;
}

/** Saved is a whole document: a lab and a list of actions. Autosave and links hold it as JSON. */
export interface Saved {
  format: number;
  source: string;
  seed: number;
  /** the solution blocks run */
  solution: boolean;
  consoles: Console[];
  actions: string[];
  /** counted in actions, of which some are not steps */
  position: number;
}

/** Console is a console's tab in the saved form. */
export interface Console {
  label: string;
  /** from 1 */
  server: number;
  /** by which the actions know it; 0 until they open it */
  number: number;
}

/** ExportRequest says what a link or a file may hold. */
export interface ExportRequest {
  /** keep the solution blocks */
  solutions: boolean;
  /** with Solutions, keep the hidden variants too, as a link never does */
  variants?: boolean;
}

/** Viewport is what is on screen. The views hold no more than this, so their size does not grow with the state. */
export interface Viewport {
  /** the labels that get a TabView.Detail; when empty, the first few */
  tabs: string[];
  /** how many of a tab's latest entries and output lines */
  entries: number;
  /** from 1; 0 shows the keys of all */
  server: number;
  /** only keys that start with this */
  filter: string;
  keys: ListWindow;
  timeline: ListWindow;
  /** move the timeline's window as needed to keep the position in it */
  follow: boolean;
}

/** AddBlockRequest is a new block. */
export interface AddBlockRequest {
  kind: BlockKind;
  language: Language;
  name: string;
  body: string;
}

/** SetBodyRequest is a block's new text. */
export interface SetBodyRequest {
  block: number;
  body: string;
}

/** SeedRequest picks the seed of math.random, random commands and the random scheduler. */
export interface SeedRequest {
  seed: number;
}

/** AddConsoleRequest is a new console. */
export interface AddConsoleRequest {
  label: string;
  /** from 1; the first when left out */
  server?: number;
}

/** RenameRequest gives a console a new label. */
export interface RenameRequest {
  label: string;
  to: string;
}

/** CommandsRequest is what was typed or pasted into a console. */
export interface CommandsRequest {
  label: string;
  text: string;
  /** the unterminated last line of a paste */
  rest?: string;
}

/** CommandsResult is the input without the prompts and replies of a pasted transcript. */
export interface CommandsResult {
  sent: string;
  /** replaces CommandsRequest.Rest: the whole command that ends on that line, if any */
  unsent: string;
}

/** EvalRequest is a script from the editor. Keys and Args are split as a console's line is. */
export interface EvalRequest {
  label: string;
  script: string;
  keys: string;
  args: string;
  /** SCRIPT LOAD it instead. A library (#!lua name=...) always goes by FUNCTION LOAD. */
  load?: boolean;
}

/** PlayRequest sets the speed of a playback. */
export interface PlayRequest {
  /** 0 is unlimited */
  stepsPerSecond: number;
}

/** ScheduleRequest is a schedule, as in a `text schedule` block. */
export interface ScheduleRequest {
  schedule: string;
  /** set the position before its first step, not after its last */
  atStart?: boolean;
}

/** EntryRequest asks for an Entry's text from a byte offset. */
export interface EntryRequest {
  label: string;
  /** Entry.ID */
  entry: number;
  offset: number;
}

/** KeyRequest asks for a page of a key's items or, of a string, its bytes. */
export interface KeyRequest {
  server: number;
  db: number;
  /** KeyView.Name */
  key: string;
  /** KeyView.Digest */
  digest?: string;
  offset: number;
}

/** CostsRequest sets the modelled network. */
export interface CostsRequest {
  roundTripMs: number;
}

/** SampleRequest says how many random races to run. */
export interface SampleRequest {
  runs: number;
}

/** Update follows every call and every slice of work. It holds the views that may have changed. */
export interface Update {
  lab?: LabView;
  race?: RaceView;
  tabs?: TabsView;
  keys?: KeysView;
  timeline?: TimelineView;
  sample?: SampleView;
  search?: SearchView;
  journal?: Journal;
  /** how many of the actions are known not to kill the worker */
  safeActionCount: number;
  /** an error in background work */
  notice?: string;
}

/** Journal keeps the page's copy of the saved form current, so that the copy outlives the worker. */
export interface Journal {
  /** when it changed */
  source?: string;
  seed: number;
  solution: boolean;
  consoles: Console[];
  /** the length of the copy's unchanged prefix of actions */
  keptActionCount: number;
  /** those that follow them */
  actions: string[];
  position: number;
}

/** WorkGrade is the grader's verdict on the open lab. */
export interface WorkGrade {
  done: boolean;
  passed: boolean;
  /** the first one for which it did not pass */
  reason: string;
}

/** WeakChecks are the warnings about the open lab as an exercise. */
export interface WeakChecks {
  done: boolean;
  warnings: KeyWarning[];
}

/** KeyWarning says why marks under a key may not mean what they seem to. */
export interface KeyWarning {
  key: string;
  message: string;
  /** the Markdown of trivial programs that pass, or "" */
  program: string;
}

/** UploadRequest is one part of a file. */
export interface UploadRequest {
  name: string;
  isKey: boolean;
  modifiedMs: number;
  /** of the whole file */
  size: number;
  offset: number;
  base64: string;
}

/** ClassProgress has rows only once it is done. */
export interface ClassProgress {
  done: boolean;
  gradedCount: number;
  /** 0 while the keys are checked */
  studentCount: number;
  warnings: KeyWarning[];
  rows: GradeRow[];
  hasMoodleIds: boolean;
}

/** GradeRow is one student's mark. */
export interface GradeRow {
  student: string;
  score: string;
  status: string;
  needsReview: boolean;
  reason: string;
}

/** GradesFormat is a file that ExportGrades writes. */
export type GradesFormat =
  | "csv"
  | "canvas"
  | "moodle"
  | "feedback"
  | "report";

/** ExportGradesRequest has the options of txlab grade. */
export interface ExportGradesRequest {
  format: GradesFormat;
  assignment: string;
  outOf: number;
  pageUrl: string;
}

/** Base64 is a file's content. */
export interface Base64 {
  base64: string;
}

/** LabView is the lab file, whole and by block. */
export interface LabView {
  source: string;
  title: string;
  handout: HandoutNode[];
  blocks: BlockView[];
  settings: Settings;
  /** the servers, then the replicas */
  nodeNames: string[];
  /** while there are any, nothing can be searched and no check runs */
  problems: Problem[];
  /** about what runs, but is unlikely to do what was meant */
  warnings: Problem[];
  hasSolution: boolean;
  /** the solution blocks run */
  solution: boolean;
  seed: number;
  /** Language is that of the clients that have an alternative, and AlternativeLanguage is what they can be switched to. */
  language?: Language;
  alternativeLanguage?: Language;
}

/** BlockKind is the second word of a block's info line. */
export type BlockKind =
  | "setup"
  | "client"
  | "script"
  | "check"
  | "always"
  | "world"
  | "solution"
  | "hint"
  | "schedule"
  | "rule"
  | "variant"
  | "alternative";

/** Language is the first word of a block's info line. */
export type Language =
  | "redis"
  | "lua"
  | "python"
  | "text";

/** BlockInfo is the part of a block's info line that controls can change. */
export interface BlockInfo {
  language: Language;
  name: string;
  /** 0 when not given */
  copies: number;
  locked: boolean;
  reliable: boolean;
  connection: string;
  points: number;
}

/** SetBlockRequest changes only the fields that are present, so two requests in flight cannot undo each other. */
export interface SetBlockRequest {
  block: number;
  language?: Language;
  name?: string;
  copies?: number;
  locked?: boolean;
  reliable?: boolean;
  connection?: string;
  points?: number;
}

/** SwitchLanguageRequest names the language that clients with an alternative are to be in. */
export interface SwitchLanguageRequest {
  language: Language;
}

/** SetSettingRequest assigns one setting of the world block. */
export interface SetSettingRequest {
  name: string;
  /** an integer in decimal, a persistence mode, or empty for unlimited */
  value: string;
}

/** MergeRequest holds three versions of a lab file. */
export interface MergeRequest {
  /** as published when the work began; empty if unknown */
  base: string;
  /** the name of a built-in lesson, whose first release replaces an unknown base */
  lesson: string;
  saved: string;
  /** the saved actions ran the solution blocks */
  solution: boolean;
  published: string;
  /** of the saved run */
  actions: string[];
}

/** MergeResponse is the published lab with the student's changes applied. */
export interface MergeResponse {
  source: string;
  /** the student's programs that the published lab has no editable block for */
  conflicts: string[];
  /** the saved actions have the same effect in the merged lab */
  canReplay: boolean;
  /** it holds a student's code, whose verdict may have changed */
  needsRecheck: boolean;
}

/** BlockView is one block as it is written. */
export interface BlockView {
  /** it is an alternative, or a hint for one */
  isHidden?: boolean;
  kind: BlockKind;
  info: BlockInfo;
  body: string;
  /** of the body's first line */
  line: number;
  /** the index of its solution block */
  solvedBy?: number;
  /** Translation is displayed in place of a hint's body, or of a check's, schedule's or variant's name. */
  translation?: string;
}

/** Persistence says when a server writes to disk. */
export type Persistence =
  | "always"
  | "everysec"
  | "none";

/** Settings are what a lab's world block assigns. */
export interface Settings {
  servers: number;
  replicas: number;
  cluster: boolean;
  crashes: number;
  stalls: number;
  drops: number;
  restarts: number;
  failovers: number;
  partitions: number;
  evictions: number;
  evictionPolicy: string;
  /** the values that it may have */
  evictionPolicies: string[];
  persistence: Persistence;
  /** left out if unlimited */
  startWindow?: number;
  maxStall?: number;
}

/** Problem is an error at a line. */
export interface Problem {
  line: number;
  message: string;
  /** the block that holds the line */
  block?: number;
}

/** Problems is the result of a syntax check. */
export interface Problems {
  problems: Problem[];
}

/** Comparison is how a lab differs from the exercise that it was created from. */
export interface Comparison {
  /** code that is for the student to write has been changed */
  codeChanged: boolean;
  /** what else has, as in "the setup": with any, "holds" is not about the exercise */
  changes: string[];
  /** when there are changes: the exercise with only the student's code in it */
  restoredSource: string;
}

/** Verdict is what is known of a check. */
export type Verdict =
  /** in one race: it held in that race */
  | "holds"
  | "broken"
  | "unknown"
  /** the race or the search has not ended */
  | "pending";

/** CheckKind says what a check asserts. */
export type CheckKind =
  | "invariant"
  | "postcondition"
  | "no-errors"
  | "finishes";

/** CheckView is a check's verdict in one race or over every schedule. */
export interface CheckView {
  name: string;
  kind: CheckKind;
  verdict: Verdict;
  message: string;
  /** when broken: the step that broke it, which is the length of the schedule */
  steps: number;
  /** from a search: the sentences that explain the counterexample */
  explanation: string[];
}

/** JobState is the state of a background job. */
export type JobState =
  | "idle"
  | "running"
  | "done"
  | "cancelled";

/** SearchView is the result of checking every schedule, so far. */
export interface SearchView {
  state: JobState;
  /** the lab was edited since, so its schedules cannot be opened */
  stale: boolean;
  /** it was the solution that was checked */
  solution: boolean;
  verdict: Verdict;
  checks: CheckView[];
  states: number;
  elapsedMs: number;
  /** what "holds" covers, in words */
  scope: string;
  /** for "unknown": which limit stopped it, and what to shrink */
  limitMessage: string;
  outcomeCount: number;
}

/** OutcomeView is a distinct terminal state. */
export interface OutcomeView {
  index: number;
  /** its results and keys on one line */
  summary: string;
  /** the checks that it breaks */
  broken: string[];
}

/** OutcomePage is a window of a search's outcomes. */
export interface OutcomePage {
  outcomes: OutcomeView[];
}

/** SampleView is the histogram of outcomes under the random scheduler, so far. */
export interface SampleView {
  state: JobState;
  stale: boolean;
  runs: number;
  requestedRuns: number;
  /** runs that broke a check */
  broken: number;
  /** the most frequent first */
  buckets: Bucket[];
  /** runs whose outcomes are too rare to get a bar */
  otherRuns: number;
}

/** Bucket is an outcome and its frequency. */
export interface Bucket {
  outcome: OutcomeView;
  runs: number;
}

/** RaceView is the run's position, clock and enabled actions. */
export interface RaceView {
  position: number;
  length: number;
  /** false when there are only consoles */
  hasPrograms: boolean;
  ended: boolean;
  playing: boolean;
  /** saved work or a schedule is still being loaded */
  replaying: boolean;
  canStep: boolean;
  clock: ClockView;
  /** those with no client; a client's own are in its TabView */
  actions: ActionView[];
  /** each remaining budget, as in "2 crashes" */
  faultsLeft: string[];
  /** the schedule words of all faults */
  faultKinds: string[];
  checks: CheckView[];
  scripts: BlockingScript[];
  /** empty in a lab with one */
  nodes: NodeView[];
  /** the step at the position, in a sentence or two */
  stepSummary: string;
  /** that step could have had another result */
  hasChoices: boolean;
  /** the longest advance that is allowed, or 0 */
  maxAdvanceMs: number;
  advanceDisabledReason: string;
  tickDisabledReason: string;
}

/** ClockView is the race's clock. */
export interface ClockView {
  nowMs: number;
  /** there are no programs, so RunClock and AdvanceClock apply */
  realTime: boolean;
  /** by RunClock, or while there are steps to redo */
  paused: boolean;
  /** neither paused nor waiting for the first console command */
  running: boolean;
}

/** BlockingScript is a script that blocks its server. */
export interface BlockingScript {
  server: number;
  label: string;
  command: string;
  elapsedMs: number;
  /** empty if the server would reject it */
  killCommand: string;
}

/** ActionView is an enabled action. It is derived from the simulator's action table. */
export interface ActionView {
  /** its name in the table, such as "send", "tick" or "crash" */
  kind: string;
  /** for Act */
  action: string;
  fault: boolean;
  /** it is how its client goes on */
  primary: boolean;
  /** from 1, if a node is its subject */
  server?: number;
  title: string;
  help: string;
}

/** TabsView is every client: the programs, then the consoles. */
export interface TabsView {
  tabs: TabView[];
}

/** ClientState is what a client is doing. */
export type ClientState =
  | "ready"
  | "sleeping"
  /** a console whose script blocks the server */
  | "running-script"
  /** waiting for a reply, a message or a shared connection */
  | "blocked"
  | "subscribed"
  | "stalled"
  | "returned"
  | "crashed"
  | "raised";

/** TabView is one client. */
export interface TabView {
  label: string;
  /** its colour, and its row in the timeline; a rename keeps it */
  lane: number;
  console: boolean;
  /** that a program runs: the solution's when that is in use */
  block?: number;
  state: ClientState;
  /** the state in a few words, as in `done: "bought"` */
  status: string;
  /** its next EXEC will abort */
  dirty: boolean;
  /** the command that a program is about to send */
  next?: string;
  /** its commands that timed out, and have yet to arrive */
  inFlight: string[];
  /** the nodes that a partition separates it from */
  cutFrom: string[];
  actions: ActionView[];
  /** for the tabs in the Viewport */
  detail?: TabDetail;
}

/** TabDetail is what an open tab shows. */
export interface TabDetail {
  /** one for each server that it is connected to */
  connections: ConnectionView[];
  /** as in "txlab[2](TX)>" */
  prompt: string;
  /** the latest, a program's too */
  entries: Entry[];
  /** how many entries come before those */
  earlierCount: number;
  program?: ProgramView;
}

/** ConnectionView is a connection's transaction state. */
export interface ConnectionView {
  server: number;
  /** the first few, the dirty ones first */
  watches: WatchView[];
  watchCount: number;
  inMulti: boolean;
  /** the first few */
  queue: string[];
  queueLength: number;
  /** EXEC will answer EXECABORT */
  queueFailed: boolean;
  subscriptions: number;
}

/** WatchView is a watched key. */
export interface WatchView {
  key: string;
  dirty: boolean;
  /** as in "B changed stock at step 7" */
  cause: string;
}

/** ProgramView is a program's current line, variables and output. */
export interface ProgramView {
  /** 0 once it has returned or crashed */
  line: number;
  locals: Variable[];
  /** the latest lines */
  output: string[];
  result: string;
  /** what it raised */
  error: string;
}

/** Variable is a local variable. */
export interface Variable {
  name: string;
  value: string;
}

/** EntryKind is a kind of line in a console. */
export type EntryKind =
  | "command"
  | "reply"
  | "error"
  /** pub/sub or MONITOR */
  | "message"
  /** why the EXEC before it was aborted */
  | "abort"
  /** from txlab and not from the server: HELP, a lost connection */
  | "note";

/** Entry is one item of a client's transcript, formatted as redis-cli prints it. */
export interface Entry {
  /** grows within a tab */
  id: number;
  step: number;
  kind: EntryKind;
  /** of a command */
  prompt?: string;
  text: string;
  /** if Text is truncated: the offset to give ReadEntry */
  nextOffset?: number;
  /** of an abort: the step of the conflicting write */
  causeStep?: number;
  /** of a reply: a likely mistake in its command */
  hint?: string;
}

/** TextPage is the next page of a long text. */
export interface TextPage {
  text: string;
  /** the next offset, unless this is the end */
  nextOffset?: number;
}

/** Assistance helps with a line that is being typed. */
export interface Assistance {
  /** the syntax still to come, to show in grey after the line */
  hint: string;
  /** of the command */
  summary: string;
  /** the end of the line, which a completion replaces */
  word: string;
  completions: Completion[];
}

/** Completion is a command, an option or a key. */
export interface Completion {
  text: string;
  summary: string;
}

/** KeysView is the same window of each node's keys at the position, by database and then name. */
export interface KeysView {
  /** that pass the filter */
  total: number;
  /** the most of them that one node has */
  rowCount: number;
  offset: number;
  keys: KeyView[];
  /** the first few of the last step that changed anything, deletions too */
  changes: ChangeView[];
  /** that step, or 0 */
  changedStep: number;
}

/** KeyView is one key. */
export interface KeyView {
  server: number;
  db: number;
  /** quoted as for a console when it has to be */
  name: string;
  /** identifies a key whose Name is truncated */
  digest?: string;
  type: string;
  /** bytes of a string, items of anything else */
  size: number;
  /** on one line */
  value: string;
  ttlMs?: number;
  watchers: Watcher[];
  /** by the step KeysView.Changed */
  changed: boolean;
}

/** Watcher is a client that watches a key. */
export interface Watcher {
  label: string;
  lane: number;
  dirty: boolean;
}

/** ChangeView is what a step did to a key. */
export interface ChangeView {
  server: number;
  db: number;
  key: string;
  /** as in a keyspace notification: set, del, expired, lpush... */
  event: string;
  /** from Inspect only; empty when there was no key */
  before: string;
  after: string;
}

/** ValuePage is a page of a key's value. A string is counted in bytes, and its page is one item. */
export interface ValuePage {
  /** "none" if there is no such key */
  type: string;
  ttlMs?: number;
  /** that of the last page, if the requested offset is past the end */
  offset: number;
  pageSize: number;
  total: number;
  items: ValueItem[];
}

/** ValueItem is a field and its value, a member and its score, an index and its element, or an ID and its fields. */
export interface ValueItem {
  name: string;
  value: string;
  /** of a hash field */
  ttlMs?: number;
}

/** TimelineView is a window of the steps, one column each, including those after the position. */
export interface TimelineView {
  /** the steps before the window */
  offset: number;
  length: number;
  lanes: Lane[];
  steps: StepView[];
  /** those that touch the window */
  spans: Span[];
  /** those that end in the window, or start in it */
  arrows: Arrow[];
  /** they follow the clients' lanes */
  nodeLanes: NodeLane[];
  replications: ReplicationArrow[];
}

/** Lane is a client's row, a closed console's too. */
export interface Lane {
  lane: number;
  label: string;
}

/** StepStatus classifies a step's result. */
export type StepStatus =
  | "plain"
  /** it changed a key */
  | "write"
  | "queued"
  /** no reply yet */
  | "waiting"
  | "error"
  | "aborted"
  | "fault";

/** StepView is one column of the timeline. */
export interface StepView {
  step: number;
  sendsCommand: boolean;
  /** its kind, if it is a fault or its reply reaches nobody */
  tag?: string;
  resetsServer?: boolean;
  hasChoices?: boolean;
  /** -1 for time and restarts, which cross all lanes */
  lane: number;
  /** 0 when none is involved */
  server: number;
  /** as in "2" or "r1" */
  serverTag?: string;
  /** it has no client, and is drawn in the lane of its Server */
  inNodeLane?: boolean;
  /** "GET", "crash", "+500 ms" */
  name: string;
  /** the whole command, truncated */
  text: string;
  /** truncated */
  reply: string;
  status: StepStatus;
  /** how many commands ran inside it: Inspect lists them */
  innerCount: number;
  markers: EventMarker[];
}

/** EventMarker is an event that a step caused for a client: a deferred reply, a message, or its termination. */
export interface EventMarker {
  lane: number;
  text: string;
  status: StepStatus;
}

/** SpanKind is a state that lasts over steps. */
export type SpanKind =
  | "watch"
  | "multi"
  | "blocked"
  | "sleep"
  | "stall"
  | "in-flight";

/** Span is an interval of a lane. */
export interface Span {
  kind: SpanKind;
  lane: number;
  /** the step that began it; 0 from the start */
  from: number;
  /** the step that ended it, or the last step if it is open */
  to: number;
  open: boolean;
}

/** Arrow goes from a conflicting write to the EXEC that it aborted. */
export interface Arrow {
  from: number;
  /** -1 when the key expired */
  fromLane: number;
  to: number;
  toLane: number;
  key: string;
}

/** StepDetail is one step's command, reply, nested commands and changes. */
export interface StepDetail {
  step: StepView;
  command: string;
  /** as redis-cli prints it */
  reply: string;
  /** the first MaxWindow */
  inner: InnerCommand[];
  changes: ChangeView[];
  changeCount: number;
  /** the server replied, and no client got that */
  replyUnread: boolean;
  /** the first few that had yet to reach the replica that ran it, or was promoted */
  missedWrites: string[];
  /** the first few */
  choices: ChoiceView[];
}

/** ChoiceView is a point in a step at which one of several things could happen. */
export interface ChoiceView {
  index: number;
  label: string;
  value: number;
  options: ChoiceOption[];
  /** of the values, if they are too many to list as Options */
  count?: number;
  /** value v stands for (v + 0.5) / Count */
  isFraction?: boolean;
}

/** ChoiceOption is one value of a choice point. */
export interface ChoiceOption {
  value: number;
  title: string;
  /** what follows from it; empty if that is too costly to try */
  result: string;
}

/** InnerCommand ran inside an EXEC or a script. */
export interface InnerCommand {
  /** from 1 */
  depth: number;
  command: string;
  reply: string;
  failed: boolean;
}

/** CostsView is every client's traffic. */
export interface CostsView {
  clients: Cost[];
}

/** Cost is one client's traffic. */
export interface Cost {
  label: string;
  lane: number;
  roundTrips: number;
  bytesSent: number;
  aborts: number;
  /** its round trips at the chosen delay: a model, not a measurement */
  modelledMs: number;
}

/** NodeRole is what a node is at the position. A node is a server or a replica, and nodes count from 1, the servers first. */
export type NodeRole =
  /** it is neither server 1 nor a replica, or the lab has no replicas */
  | "standalone"
  | "primary"
  | "extra-primary"
  | "replica";

/** NodeView is a node in the picture of the topology. */
export interface NodeView {
  role: NodeRole;
  /** it has not been told of a failover */
  isOutdated: boolean;
  link?: LinkView;
  /** the first few that have a connection to it */
  clients: Lane[];
  /** those that a partition separates from it */
  cutClients: Lane[];
}

/** LinkView is the replication stream into a replica. */
export interface LinkView {
  upstream: number;
  isCut: boolean;
  /** it starts again with all of the upstream node's data */
  needsSync: boolean;
  /** in units */
  lag: number;
  /** the steps behind the oldest few of them */
  pending: string[];
}

/** ReplicationArrow goes from a write to the step in which a replica applied it. For a full sync, From equals To. */
export interface ReplicationArrow {
  from: number;
  /** -1 unless a client wrote it */
  fromLane: number;
  fromServer: number;
  to: number;
  toServer: number;
}

/** NodeLane is the timeline's row for server 1 or one of its replicas. */
export interface NodeLane {
  server: number;
  label: string;
}

/** Node is an element of the handout. It is data, never HTML: a page makes one element for each Tag and shows Text as text. */
export interface HandoutNode {
  /** Tag is "" for text; "block" for the position of a lab's block; or one of h1 to h6, p, blockquote, ul, ol, li, pre, hr, br, code, em, strong, a, table, thead, tbody, tr, th and td. */
  tag?: string;
  /** of text, code and pre */
  text?: string;
  /** of a: always http, https or mailto */
  href?: string;
  /** of pre */
  language?: string;
  /** of block: its index in Blocks; of ol: its first number */
  number?: number;
  children?: HandoutNode[];
}
