// Package lab reads, edits and writes back lab files: Markdown handouts whose fenced blocks also run.
package lab

import (
	"slices"
	"strconv"
)

// The limits of a lab.
const (
	MaxSourceBytes = 1 << 20
	MaxClients     = 64
	MaxServers     = 16
	MaxReplicas    = 8
	MaxFaults      = 1000    // for each budget
	MaxPoints      = 10_000  // for each check
	MaxRepeats     = 100_000 // commands that counts, as in "3 INCR n", may add to a lab
	MaxStride      = 1000
	MaxNameBytes   = 200
)

// The checks that every lab has.
const (
	NoErrors = "no errors"
	Finishes = "finishes"
)

// Serializable is the name of a setting, and of the check that it adds.
const Serializable = "serializable"

// Lab is a parsed lab file. It is never changed once made.
type Lab struct {
	Source   string // the file as UTF-8 with plain newlines and no byte-order mark
	Title    string // the first heading
	Blocks   []Block
	Settings Settings
	// Warnings are for what runs, but is unlikely to do what its author meant.
	Warnings    Errors
	PlainFences []PlainFence
	// Variants has the lab as each variant block changes it. They share its Source, so they cannot be edited.
	Variants    []*Lab
	VariantName string // of one of those

	hasOnlyTypos bool
}

// Language is the first word after a block's fence.
type Language string

// The languages.
const (
	Redis  Language = "redis"
	Lua    Language = "lua"
	Python Language = "python"
	Text   Language = "text"
)

// Kind is the second word after a block's fence.
type Kind string

// The kinds of block.
const (
	Setup       Kind = "setup"
	Client      Kind = "client"
	Script      Kind = "script"
	Check       Kind = "check"
	Always      Kind = "always"
	World       Kind = "world"
	Solution    Kind = "solution"
	Hint        Kind = "hint"
	Schedule    Kind = "schedule"
	Rule        Kind = "rule"
	Variant     Kind = "variant"
	Alternative Kind = "alternative"
)

// Block is a fenced block that has a kind.
type Block struct {
	Language   Language
	Kind       Kind
	Name       string
	Copies     int // 0 when not given
	Stride     int // the difference between the numbers of consecutive copies; 0 when not given
	Locked     bool
	Reliable   bool
	Connection string
	Points     float64 // on a check, 1 when not given

	Body     string    // what runs: no spaces at the ends of lines, and no final newline
	RawBody  string    // the body with its trailing spaces, for an editor
	Line     int       // the file line of the body's first line
	Commands []Command // of a redis block
	Clauses  []Clause  // of a rule
	Errors   Errors    // what keeps this body from running, in a lab that has errors

	fence       fence
	ruleClients []string
	// What ValidateResults needs, of a program and of a check.
	ambiguousReturnLine int
	resultsRead         []string
	// Cases is set for a check.
	Cases           Cases
	readsAllResults bool
}

// Command is one line of a redis block.
type Command struct {
	Line int
	Args []string
}

// Labels are the names that a client block's copies have in a race.
func (b Block) Labels() []string {
	if b.Copies == 0 {
		return []string{b.Name}
	}
	labels := make([]string, b.Copies)
	for i := range labels {
		labels[i] = b.Name + "." + strconv.Itoa(b.CopyNumber(i))
	}
	return labels
}

// CopyNumber is the value of copy in the client's copy with this index.
func (b Block) CopyNumber(index int) int { return (index + 1) * max(b.Stride, 1) }

// IsProgram reports whether the block is a client or a script: what a solution can replace.
func (b Block) IsProgram() bool { return b.Kind == Client || b.Kind == Script }

// IsAnswer reports whether the block is for a student to write.
func (b Block) IsAnswer() bool { return b.IsProgram() && !b.Locked }

// IsCheck reports whether the block gets a verdict.
func (b Block) IsCheck() bool { return b.Kind == Check || b.Kind == Always || b.Kind == Rule }

// WithBodyOf is b with its own name and options, running what other holds.
func (b Block) WithBodyOf(other Block) Block {
	b.Language, b.Body, b.RawBody, b.Line, b.Commands = other.Language, other.Body, other.RawBody, other.Line, other.Commands
	b.ambiguousReturnLine = other.ambiguousReturnLine
	return b
}

// FindBlock is the index of the first block with this kind and name, or -1.
func (l *Lab) FindBlock(kind Kind, name string) int {
	return slices.IndexFunc(l.Blocks, func(b Block) bool { return b.Kind == kind && b.Name == name })
}

// BlocksOfKind lists the blocks of the given kinds in the file's order.
func (l *Lab) BlocksOfKind(kinds ...Kind) []Block {
	var blocks []Block
	for _, b := range l.Blocks {
		if slices.Contains(kinds, b.Kind) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// WithoutChecks returns the lab without its checks, if its only errors are typos that leave the clients runnable.
// Otherwise it returns nil. Saved steps can be replayed on it, but it must get no verdict.
func (l *Lab) WithoutChecks() *Lab {
	if !l.hasOnlyTypos {
		return nil
	}
	runnable := *l
	runnable.Blocks = slices.DeleteFunc(slices.Clone(l.Blocks), Block.IsCheck)
	return &runnable
}

// WithSolutions is the lab with each solution running in place of its client or script. Source stays as it is,
// so that line numbers point into the solution blocks.
func (l *Lab) WithSolutions() *Lab {
	solutions := map[string][]Block{}
	for _, b := range l.BlocksOfKind(Solution) {
		solutions[b.Name] = append(solutions[b.Name], b)
	}
	solved := *l
	solved.Blocks = slices.Clone(l.Blocks)
	for i, b := range solved.Blocks {
		// A client may have one solution in Python and one in another language. It gets the one that is like its own.
		for rank, solution := range solutions[b.Name] {
			if solution.canReplace(b) && (rank == 0 || (solution.Language == Python) == (b.Language == Python)) {
				solved.Blocks[i] = b.WithBodyOf(solution)
			}
		}
	}
	return &solved
}

// canReplace reports whether b, a solution, can stand in for a block of its name.
func (b Block) canReplace(target Block) bool {
	return target.Kind == Client || target.Kind == Script && b.Language == Lua
}
