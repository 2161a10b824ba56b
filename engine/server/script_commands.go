package server

import (
	"txlab/engine/redislua"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

const (
	scriptFlags       = commands.NoScript | commands.Stale | commands.SkipMonitor | commands.NoMandatoryKeys
	keysAndArgsSyntax = " numkeys [key [key ...]] [arg [arg ...]]"
	shaHexLength      = 40
	flushModeSyntax   = "[ASYNC | SYNC]"
)

var errNoScript = resp.Error("NOSCRIPT No matching script. Please use EVAL.")

func declareScriptCommands() []commands.Spec {
	return []commands.Spec{
		{Name: "eval", Arity: -3, Flags: scriptFlags | commands.MayReplicate, Keys: commands.CountedKeys(2), Run: adapt(handleEval),
			Syntax: "script" + keysAndArgsSyntax, Summary: "Runs a Lua script as one step that nothing can interleave with."},
		{Name: "eval_ro", Arity: -3, Flags: scriptFlags | commands.ReadOnly, Keys: commands.CountedKeys(2), Run: adapt(handleEval),
			Syntax: "script" + keysAndArgsSyntax, Summary: "Runs a Lua script that may not write."},
		{Name: "evalsha", Arity: -3, Flags: scriptFlags | commands.MayReplicate, Keys: commands.CountedKeys(2), Run: adapt(handleEvalSHA),
			Syntax: "sha1" + keysAndArgsSyntax, Summary: "Runs a cached script, named by its SHA1."},
		{Name: "evalsha_ro", Arity: -3, Flags: scriptFlags | commands.ReadOnly, Keys: commands.CountedKeys(2), Run: adapt(handleEvalSHA),
			Syntax: "sha1" + keysAndArgsSyntax, Summary: "Runs a cached script that may not write."},
		{Name: "script", Arity: -2, Summary: "Manages the script cache."},
		{Name: "script|debug", Arity: 3, Flags: commands.NoScript, Run: adapt(handleScriptDebug),
			Syntax: "NO", Summary: "Leaves the Lua debugger off; txlab has none."},
		{Name: "script|exists", Arity: -3, Flags: commands.NoScript, Run: adapt(handleScriptExists),
			Syntax: "sha1 [sha1 ...]", Summary: "Returns which of the scripts are cached."},
		{Name: "script|flush", Arity: -2, Flags: commands.NoScript | commands.MayReplicate, Run: adapt(handleScriptFlush),
			Syntax: flushModeSyntax, Summary: "Empties the script cache."},
		{Name: "script|kill", Arity: 2, Flags: commands.NoScript | commands.AllowBusy, Run: adapt(func(c *callContext) resp.Value { return killScript(c, false) }),
			Summary: "Stops the running script, unless it has written."},
		{Name: "script|load", Arity: 3, Flags: commands.NoScript | commands.Stale | commands.MayReplicate, Run: adapt(handleScriptLoad),
			Syntax: "script", Summary: "Caches a script without running it, and returns its SHA1."},
	}
}

// parseScriptArguments parts what follows numkeys.
func (c *callContext) parseScriptArguments(notInteger resp.Value) (keys, args []string) {
	rest := c.Args[3:]
	switch count, ok := resp.ParseInt(c.Args[2]); {
	case !ok:
		c.Fail(notInteger)
	case count > int64(len(rest)):
		c.Fail(resp.Error("ERR Number of keys can't be greater than number of args"))
	case count < 0:
		c.Fail(resp.Error("ERR Number of keys can't be negative"))
	default:
		return rest[:count], rest[count:]
	}
	return nil, nil
}

// loadScript compiles and caches a script if need be. It is nil if the call has failed.
func (c *callContext) loadScript(source string, evictable bool) *redislua.Script {
	if c.Failed() {
		return nil
	}
	script, err := c.server.scripts.engine.Compile(source)
	if err != nil {
		c.Fail(toErrorReply(err))
		return nil
	}
	if cached := c.server.scripts.cache.find(script.SHA); cached != nil {
		return cached
	}
	c.cacheScript(script, evictable)
	return script
}

func handleEval(c *callContext) resp.Value {
	keys, args := c.parseScriptArguments(commands.ErrNotInteger)
	return evalScript(c, c.loadScript(c.Args[1], true), keys, args)
}

func handleEvalSHA(c *callContext) resp.Value {
	if len(c.Args[1]) != shaHexLength {
		return errNoScript
	}
	keys, args := c.parseScriptArguments(commands.ErrNotInteger)
	script := c.server.scripts.cache.find(commands.ToLower(c.Args[1]))
	if script == nil {
		c.Fail(errNoScript)
	}
	return evalScript(c, script, keys, args)
}

func evalScript(c *callContext, script *redislua.Script, keys, args []string) resp.Value {
	if c.Failed() || !c.checkScriptFlags(script.Flags) {
		return c.Failure()
	}
	c.server.markUsed(script)
	job := newScriptJob(c, script.Flags, false)
	return job.start(c.server.scripts.engine.Eval(script, job.buildRequest(keys, args)))
}

func handleScriptLoad(c *callContext) resp.Value {
	script := c.loadScript(c.Args[2], false)
	if c.Failed() {
		return c.Failure()
	}
	return resp.Bulk(script.SHA)
}

func handleScriptExists(c *callContext) resp.Value {
	return c.ReplyForEach(c.Args[2:], func(sha string) resp.Value {
		return commands.BoolToInt(c.server.scripts.cache.find(commands.ToLower(sha)) != nil)
	})
}

func isFlushMode(options []string) bool {
	return len(options) == 0 || len(options) == 1 && (commands.IsKeyword(options[0], "SYNC") || commands.IsKeyword(options[0], "ASYNC"))
}

func handleScriptFlush(c *callContext) resp.Value {
	if !isFlushMode(c.Args[2:]) {
		return resp.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.server.scripts.cache = scriptCache{evicted: c.server.scripts.cache.evicted}
	return resp.OK
}

func handleScriptDebug(c *callContext) resp.Value {
	switch commands.ToUpper(c.Args[2]) {
	case "NO":
		return resp.OK
	case "YES", "SYNC":
		return c.FailUnsupported("ERR txlab has no Lua debugger")
	}
	return resp.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
}
