package server

import (
	"errors"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/redislua"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

func declareFunctionCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "fcall", Arity: -3, Flags: scriptFlags | commands.MayReplicate, Keys: commands.CountedKeys(2), Run: adapt(handleFcall),
			Syntax: "function" + keysAndArgsSyntax, Summary: "Runs a library's function as one step that nothing can interleave with."},
		{Name: "fcall_ro", Arity: -3, Flags: scriptFlags | commands.ReadOnly, Keys: commands.CountedKeys(2), Run: adapt(handleFcall),
			Syntax: "function" + keysAndArgsSyntax, Summary: "Runs a function that is flagged no-writes."},
		{Name: "function", Arity: -2, Summary: "Manages the libraries of Lua functions."},
		{Name: "function|delete", Arity: 3, Flags: commands.Write | commands.NoScript, Run: adapt(handleFunctionDelete),
			Syntax: "library-name", Summary: "Removes a library and its functions."},
		{Name: "function|dump", Arity: 2, Flags: commands.NoScript | commands.Unimplemented},
		{Name: "function|flush", Arity: -2, Flags: commands.Write | commands.NoScript, Run: adapt(handleFunctionFlush),
			Syntax: flushModeSyntax, Summary: "Removes every library."},
		{Name: "function|kill", Arity: 2, Flags: commands.NoScript | commands.AllowBusy, Run: adapt(func(c *callContext) resp.Value { return killScript(c, true) }),
			Summary: "Stops the running function, unless it has written."},
		{Name: "function|list", Arity: -2, Flags: commands.NoScript, Run: adapt(handleFunctionList),
			Syntax: "[LIBRARYNAME pattern] [WITHCODE]", Summary: "Describes the libraries and their functions."},
		{Name: "function|load", Arity: -3, Flags: commands.Write | commands.DenyOOM | commands.NoScript, Run: adapt(handleFunctionLoad),
			Syntax: "[REPLACE] function-code", Summary: "Adds a library, whose code starts with #!lua name=NAME."},
		{Name: "function|restore", Arity: -3, Flags: commands.Write | commands.DenyOOM | commands.NoScript | commands.Unimplemented},
		{Name: "function|stats", Arity: 2, Flags: commands.NoScript | commands.AllowBusy, Run: adapt(handleFunctionStats),
			Summary: "Shows the running function, and counts libraries and functions."},
	}
}

// MaxLibraryVariables bounds the bytes that all libraries keep in their variables between calls.
const MaxLibraryVariables = 16 << 20

func (c *callContext) failLibraryHeapLimit() resp.Value {
	return c.FailUnsupported("OOM txlab lets function libraries keep %s in their variables: delete or replace the one that holds more", formatBytes(MaxLibraryVariables))
}

// functionSet is all that FUNCTION FLUSH clears.
type functionSet struct {
	owner          *keyspace.Owner
	libraries      keyspace.Vector[loadedLibrary] // by name
	asLoaded       keyspace.Vector[loadedLibrary] // the same, never called, so that a restart can begin from them
	byName         keyspace.Vector[functionRef]
	bytes          int    // of code
	loadedHeap     int64  // the bytes in the variables of asLoaded
	heapUpperBound int64  // at least the bytes in variables: what was last measured, and all that was allocated since
	isHeapStale    bool   // a function has run since that measurement
	jsonSettings   string // cjson's
}

type loadedLibrary struct {
	*redislua.Library
	owner *keyspace.Owner // who may call it without a copy
}

type functionRef struct {
	name    string // in lower case
	library string
	index   int
}

func (s *Server) editFunctions() *functionSet {
	set := &s.scripts.functions
	if owner := s.ensureOwner(); set.owner != owner {
		set.owner, set.libraries, set.asLoaded, set.byName = owner, set.libraries.Clone(), set.asLoaded.Clone(), set.byName.Clone()
	}
	return set
}

func (set *functionSet) findLibrary(name string) (index int, found bool) {
	return set.libraries.Find(func(library *loadedLibrary) int { return strings.Compare(library.Name, name) })
}

func (set *functionSet) findFunction(name string) (index int, found bool) {
	name = commands.ToLower(name)
	return set.byName.Find(func(function *functionRef) int { return strings.Compare(function.name, name) })
}

// findDefinition returns a nil definition if no function has the name.
func (set *functionSet) findDefinition(name string) (function functionRef, definition *redislua.Function) {
	index, found := set.findFunction(name)
	if !found {
		return function, nil
	}
	function = *set.byName.At(index)
	index, _ = set.findLibrary(function.library)
	return function, &set.libraries.At(index).Functions[function.index]
}

func (s *Server) applyLibraryChange(change libraryChange) {
	if s.recordLibraryChange(change); change.name == "" {
		s.scripts.functions = functionSet{}
		return
	}
	set := s.editFunctions()
	if index, exists := set.findLibrary(change.name); exists {
		set.remove(index)
	}
	if change.library != nil {
		set.add(change.library, change.heap)
	}
}

func (set *functionSet) add(library *redislua.Library, heap int64) {
	index, _ := set.findLibrary(library.Name)
	set.libraries.Insert(index, loadedLibrary{Library: library})
	set.asLoaded.Insert(index, loadedLibrary{Library: library})
	set.bytes, set.loadedHeap, set.heapUpperBound = set.bytes+len(library.Code), set.loadedHeap+heap, set.heapUpperBound+heap
	for i, function := range library.Functions {
		if index, found := set.findFunction(function.Name); !found {
			set.byName.Insert(index, functionRef{commands.ToLower(function.Name), library.Name, i})
		}
	}
}

func (set *functionSet) remove(index int) {
	library := set.asLoaded.At(index).Library
	if !set.isHeapStale { // otherwise the bound stays an overestimate until the next measurement
		set.heapUpperBound -= set.libraries.At(index).MeasureHeap()
	}
	set.libraries.Remove(index, index+1)
	set.asLoaded.Remove(index, index+1)
	set.bytes, set.loadedHeap = set.bytes-len(library.Code), set.loadedHeap-library.MeasureHeap()
	for _, function := range library.Functions {
		if index, found := set.findFunction(function.Name); found {
			set.byName.Remove(index, index+1)
		}
	}
}

// hasHeapCapacity reports whether the libraries' variables may grow by bytes.
// It measures them only if the upper bound is too large, and a call has made that inexact.
func (set *functionSet) hasHeapCapacity(bytes int64) bool {
	if set.isHeapStale && set.heapUpperBound+bytes > MaxLibraryVariables {
		set.heapUpperBound, set.isHeapStale = 0, false
		for _, library := range set.libraries.Slice() {
			set.heapUpperBound += library.MeasureHeap()
		}
	}
	return set.heapUpperBound+bytes <= MaxLibraryVariables
}

func (set *functionSet) appendFingerprint(b []byte) []byte {
	return set.libraries.AppendFingerprint(keyspace.AppendString(b, set.jsonSettings), func(b []byte, library *loadedLibrary) []byte { return library.AppendFingerprint(b) })
}

func handleFcall(c *callContext) resp.Value {
	s, set := c.server, &c.server.scripts.functions
	function, definition := set.findDefinition(c.Args[1])
	if definition == nil {
		return resp.Error("ERR Function not found")
	}
	index, _ := set.findLibrary(function.library)
	flags := definition.Flags
	keys, args := c.parseScriptArguments(resp.Error("ERR Bad number of keys provided"))
	if !c.checkScriptFlags(flags) {
		return c.Failure()
	}
	if !set.hasHeapCapacity(0) {
		return c.failLibraryHeapLimit()
	}
	set.isHeapStale = true
	set.heapUpperBound += 4 * estimateArgsSize(c.Args) // it may keep them, and they are made free of charge
	library := s.editFunctions().libraries.Edit(index)
	// A copy that can fail is made for every call, so that the reply does not depend on when snapshots were taken.
	if library.owner != set.owner || library.MayHoldCoroutine {
		copied, ok := library.Copy()
		if !ok {
			return c.FailUnsupported("ERR txlab cannot run library '%s', which keeps a coroutine between calls: load it again", function.library)
		}
		*library = loadedLibrary{copied, set.owner}
		heap := copied.MeasureHeap()
		s.scriptAllocations, s.instructions = s.scriptAllocations+heap, s.instructions+heap
	}
	job := newScriptJob(c, flags, true)
	return job.start(s.scripts.engine.Call(library.Library, function.index, job.buildRequest(keys, args)))
}

func handleFunctionLoad(c *callContext) resp.Value {
	options, code := c.Args[2:len(c.Args)-1], c.Args[len(c.Args)-1]
	for _, option := range options {
		if !commands.IsKeyword(option, "REPLACE") {
			return commands.Errorf("ERR Unknown option given: %s", option)
		}
	}
	name, _, err := redislua.SplitLibrary(code)
	if err != nil {
		return toErrorReply(err)
	}
	set := &c.server.scripts.functions
	oldIndex, exists := set.findLibrary(name)
	if exists && len(options) == 0 {
		return commands.Errorf("ERR Library '%s' already exists", name)
	}
	if !c.reserveSource(set.bytes, len(code)) {
		return c.Failure()
	}
	library, err := c.server.scripts.engine.Load(code)
	if _, isLimit := errors.AsType[redislua.LimitError](err); isLimit {
		c.Observe(OutOfBudget)
	}
	if err != nil {
		return toErrorReply(err)
	}
	for _, function := range library.Functions {
		if index, isDuplicate := set.findFunction(function.Name); isDuplicate && set.byName.At(index).library != name {
			return commands.Errorf("ERR Function %s already exists", function.Name)
		}
	}
	heap := library.MeasureHeap()
	growth := heap
	if exists {
		growth -= set.libraries.At(oldIndex).MeasureHeap()
	}
	if !set.hasHeapCapacity(growth) {
		return c.failLibraryHeapLimit()
	}
	c.server.applyLibraryChange(libraryChange{name, library, heap})
	c.server.scriptAllocations += heap
	c.CountChanges(1)
	return resp.Bulk(name)
}

func handleFunctionDelete(c *callContext) resp.Value {
	if _, exists := c.server.scripts.functions.findLibrary(c.Args[2]); !exists {
		return resp.Error("ERR Library not found")
	}
	c.server.applyLibraryChange(libraryChange{name: c.Args[2]})
	c.CountChanges(1)
	return resp.OK
}

func handleFunctionFlush(c *callContext) resp.Value {
	if len(c.Args) > 3 {
		return c.ErrSubcommandSyntax()
	}
	if !isFlushMode(c.Args[2:]) {
		return resp.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.server.applyLibraryChange(libraryChange{})
	c.CountChanges(1)
	return resp.OK
}

func handleFunctionList(c *callContext) resp.Value {
	pattern, hasPattern, withCode := "*", false, false
	for o := c.ReadOptions(2); o.HasMore(); {
		switch {
		case !withCode && o.Accept("WITHCODE", 0):
			withCode = true
		case !hasPattern && o.Accept("LIBRARYNAME", 0):
			if !o.HasMore() {
				return resp.Error("ERR library name argument was not given")
			}
			pattern, hasPattern = o.Next(), true
		default:
			return commands.Errorf("ERR Unknown argument %s", o.Next())
		}
	}
	var libraries []resp.Value
	for _, library := range c.server.scripts.functions.libraries.Slice() {
		if commands.MatchGlob(commands.ToLower(pattern), commands.ToLower(library.Name)) {
			libraries = append(libraries, describeLibrary(library.Library, withCode))
		}
	}
	return resp.Array(commands.ApplyOrder(&c.Call, libraries, true)...)
}

func describeLibrary(library *redislua.Library, withCode bool) resp.Value {
	var functions []resp.Value
	for _, function := range library.Functions {
		description, flags := resp.Null, resp.Set()
		if function.HasDescription {
			description = resp.Bulk(function.Description)
		}
		for _, name := range function.Flags.Names() {
			flags.Items = append(flags.Items, resp.Status(name))
		}
		functions = append(functions, resp.Map(
			resp.Bulk("name"), resp.Bulk(function.Name), resp.Bulk("description"), description, resp.Bulk("flags"), flags))
	}
	fields := []resp.Value{
		resp.Bulk("library_name"), resp.Bulk(library.Name), resp.Bulk("engine"), resp.Bulk("LUA"),
		resp.Bulk("functions"), resp.Array(functions...),
	}
	if withCode {
		fields = append(fields, resp.Bulk("library_code"), resp.Bulk(library.Code))
	}
	return resp.Map(fields...)
}

func handleFunctionStats(c *callContext) resp.Value {
	running := resp.Null
	if job := c.server.runningScript(); job != nil {
		if !job.isFunction {
			return job.BusyError()
		}
		running = resp.Map(
			resp.Bulk("name"), resp.Bulk(job.run.Name()), resp.Bulk("command"), resp.Bulks(job.call.Args),
			resp.Bulk("duration_ms"), resp.Int(c.server.ScriptElapsed()))
	}
	_, libraries, functions := c.server.scripts.countEntries()
	counts := resp.Map(resp.Bulk("libraries_count"), resp.Int(libraries), resp.Bulk("functions_count"), resp.Int(functions))
	return resp.Map(resp.Bulk("running_script"), running, resp.Bulk("engines"), resp.Map(resp.Bulk("LUA"), counts))
}
