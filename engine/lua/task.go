package lua

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/zeebo/xxh3"

	"txlab/engine/choice"
)

// Options configure a task.
type Options struct {
	// Strict makes the globals read-only and a missing one an error, as in Redis.
	Strict bool
	// HideSharedGlobals hides the VM's globals, and leaves only those that the task is given.
	HideSharedGlobals bool
	// MaxSteps is the budget of instructions, or 0 for none.
	MaxSteps int64
	// SliceSteps makes a task begun with Start pause each time it has run this many instructions.
	SliceSteps int64
	// MaxBytes is the budget of reachable bytes, or 0 for DefaultMaxBytes.
	MaxBytes int64
	// RandomState is the first state of the task's random number generator.
	RandomState uint64
	// Host is for the Go functions that the task calls.
	Host any
	// Chooser is the initial value of Task.Chooser.
	Chooser choice.Chooser
}

// Status records why Start or Resume returned.
type Status uint8

// The statuses of a task.
const (
	Finished  Status = iota // Result has its outcome
	Suspended               // a Go function called Suspend
	Paused                  // its slice is used up
)

// Task runs Lua code with globals and budgets of its own. No task can see what
// another does.
type Task struct {
	Host any
	// Chooser, unless it is nil, decides math.random and, in a strict task, the order of pairs. It may be replaced
	// while the task is not running, and is not part of the fingerprint.
	Chooser choice.Chooser
	// LibrarySettings is for libraries to keep what a script has configured. It is part
	// of the fingerprint.
	LibrarySettings string

	vm *VM
	budget
	globals              Table
	hasSharedGlobalsCopy bool
	strict               bool
	random               uint64
	usedRandom           bool
	seeded               bool // a strict task has called math.randomseed
	exceededLimit        bool
	addresses            map[Value]int // what tostring has shown
	lastAddress          int
	digests              map[stringIdentity][16]byte // of the long strings in its last fingerprint

	current  *Call // the running stack, or nil between runs
	nesting  int
	stopping bool // an uncatchable error is propagating

	status  Status
	worker  *worker // from Start until it has finished
	closed  bool
	results []Value
	err     error
}

// NewTask makes a task.
func (vm *VM) NewTask(options Options) *Task {
	t := &Task{vm: vm, Host: options.Host, Chooser: options.Chooser, strict: options.Strict, random: options.RandomState}
	t.hasSharedGlobalsCopy = options.HideSharedGlobals
	t.sliceSteps = options.SliceSteps
	t.maxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	t.scanThreshold = t.maxBytes
	t.SetStepBudget(options.MaxSteps)
	t.globals.makeHash(2)
	if t.strict {
		t.globals.readOnly, t.globals.metatable = true, vm.strictMetatable
	}
	return t
}

// Run calls a function and waits for its end. The error is an *Error. A task
// may run one function after another.
func (t *Task) Run(f Value, args ...Value) (results []Value, err error) {
	c := t.acquireThread()
	t.current = c
	defer func() {
		for c := t.current; c != nil; {
			resumer := c.resumer
			c.finish()
			c = resumer
		}
		t.current, t.nesting, t.stopping = nil, 0, false
		if failure := recover(); failure != nil {
			results, err = nil, asError(failure)
		}
	}()
	return c.CallTransparent(f, args...), nil
}

// RandomState returns the state of the task's generator, to read and to change.
func (t *Task) RandomState() *uint64 {
	t.usedRandom = true
	return &t.random
}

// Seed sets the state of the task's generator. For the rest of a script, Redis's random numbers are then determined.
// A client program's are not, because real clients seed from a clock or an id.
func (t *Task) Seed(state uint64) { *t.RandomState(), t.seeded = state, t.strict }

// RandomChooser returns the chooser for math.random, or nil if the generator decides.
func (t *Task) RandomChooser() choice.Chooser {
	if t.seeded {
		return nil
	}
	return t.Chooser
}

// Pairs iterates over a table in the order of this task's pairs.
func (t *Task) Pairs(table *Table) iter.Seq2[Value, Value] { return table.iterate(t.isReversed(table)) }

// isReversed reports whether the task traverses the table's hash part backwards. Removed keys count as entries, so
// that the direction cannot change when a traversal removes them.
func (t *Task) isReversed(table *Table) bool {
	return t.Chooser != nil && t.strict && len(table.entries) >= 2 && t.Chooser.IsOrderReversed()
}

// ExceedsLimit reports whether n is past a limit that Redis does not have. The task remembers that it was, since pcall
// may hide the error that follows.
func (t *Task) ExceedsLimit(n, limit int) bool {
	t.exceededLimit = t.exceededLimit || n > limit
	return n > limit
}

// HasExceededLimit reports whether ExceedsLimit has been true.
func (t *Task) HasExceededLimit() bool { return t.exceededLimit }

// UsedRandom reports whether RandomState has been called.
func (t *Task) UsedRandom() bool { return t.usedRandom }

// FormatValue is tostring without metamethods.
func (t *Task) FormatValue(v Value) string {
	switch v := v.(type) {
	case *Table, *Function, *Coroutine:
		return t.formatAddress(v)
	case Number:
		return FormatNumber(float64(v))
	}
	return v.String()
}

// formatAddress names an object for tostring, by the order in which they were asked for.
func (t *Task) formatAddress(v Value) string {
	const sharedBase, namedBase, ownBase, spacing = 0x550000000000, 0x560000000000, 0x7f0000000000, 0x40
	if number := getSharedID(v); number != 0 {
		return fmt.Sprintf("%s: %#x", TypeName(v), sharedBase+spacing*int64(number))
	}
	// A host may hand out such a function again while no fingerprint reaches it, so its address must need no state.
	if f, ok := v.(*Function); ok && f.IsG && len(asBuiltin(f).state) == 0 {
		return fmt.Sprintf("function: %#x", namedBase+spacing*(xxh3.HashString(asBuiltin(f).name)>>32))
	}
	if t.addresses[v] == 0 {
		if t.addresses == nil {
			t.addresses = map[Value]int{}
		}
		t.lastAddress++
		t.addresses[v] = t.lastAddress
	}
	return fmt.Sprintf("%s: %#x", TypeName(v), ownBase+spacing*int64(t.addresses[v]))
}
