package commands

import (
	"slices"

	"txlab/engine/resp"
)

// DeclareFamilies returns the table of data commands, by the group that COMMAND DOCS reports them.
func DeclareFamilies() map[string][]Spec {
	return map[string][]Spec{
		"string":      slices.Concat(declareStringCommands(), declareStringSetCommands(), declareStringIncrCommands(), declareLCSCommands()),
		"bitmap":      slices.Concat(declareBitmapCommands(), declareBitfieldCommands()),
		"hash":        slices.Concat(declareHashCommands(), declareHashExpiryCommands()),
		"list":        slices.Concat(declareListCommands(), declareListPopCommands()),
		"set":         slices.Concat(declareSetCommands(), declareSetAlgebraCommands()),
		"sorted-set":  slices.Concat(declareSortedSetCommands(), declareSortedSetRangeCommands(), declareSortedSetAlgebraCommands()),
		"geo":         slices.Concat(declareGeoCommands(), declareGeoSearchCommands()),
		"hyperloglog": declareHyperLogLogCommands(),
		"stream":      slices.Concat(declareStreamCommands(), declareStreamReadCommands(), declareStreamGroupCommands(), declareStreamPendingCommands(), declareStreamInfoCommands()),
		"generic":     slices.Concat(declareKeyCommands(), declareExpireCommands(), declareObjectCommands(), declareSortCommands()),
	}
}

// Spec is one row of the command table. A subcommand is named as in "client|list" and follows
// the row of its container, which needs no handler and gets a HELP subcommand.
type Spec struct {
	Name    string // in lower case
	Arity   int    // the argument count with the name, or its negative for "at least"
	Flags   Flags
	Keys    KeySpec
	Run     func(*Call) resp.Value
	Syntax  string // the arguments alone, as in "key value [NX | XX]"
	Summary string
}

// Flags are a command's properties, as COMMAND INFO names them.
type Flags uint32

// The flags, in the order that COMMAND INFO lists them.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM // may take more memory
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	AllowBusy
	// The rest are not listed by COMMAND INFO.
	MayReplicate    // not a write, but refused in read-only scripts
	Unqueued        // runs at once inside MULTI
	WhileSubscribed // allowed on a subscribed RESP2 connection
	Unimplemented   // Redis has it, txlab does not
)

// KeySpec specifies which arguments are keys.
type KeySpec struct {
	First, Last, Step int                          // a range of positions; a negative Last counts from the end
	Find              func(args []string) []string // further keys, whose positions depend on the arguments
}

// Key positions that many commands share.
var (
	OneKey  = KeyRange(1, 1, 1)
	twoKeys = KeyRange(1, 2, 1)
	AllKeys = KeyRange(1, -1, 1)
)

// KeyRange is for keys at fixed positions.
func KeyRange(first, last, step int) KeySpec { return KeySpec{First: first, Last: last, Step: step} }

// CountedKeys is for keys that follow their count, which is at the given position.
func CountedKeys(position int) KeySpec { return KeySpec{}.withCountedKeys(position) }

func (spec KeySpec) withCountedKeys(position int) KeySpec {
	spec.Find = func(args []string) []string {
		count, ok := resp.ParseInt(args[position])
		if !ok || count < 0 || count > int64(len(args)-position-1) {
			return nil
		}
		return args[position+1:][:count]
	}
	return spec
}

// Extract needs arguments of the right arity.
func (spec KeySpec) Extract(args []string) []string {
	var keys []string
	if spec.First > 0 {
		last := spec.Last
		if last < 0 {
			last += len(args)
		}
		for i := spec.First; i <= last && i < len(args); i += spec.Step {
			keys = append(keys, args[i])
		}
	}
	if spec.Find != nil {
		keys = append(keys, spec.Find(args)...)
	}
	return keys
}
