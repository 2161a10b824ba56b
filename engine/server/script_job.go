package server

import (
	"slices"
	"strings"

	"txlab/engine/redislua"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// ScriptStepsPerMillisecond converts instructions to running time where there is no real clock.
const ScriptStepsPerMillisecond = 10_000

// scriptJob is one run of a script or a function: its redislua.Host, and its state between slices.
type scriptJob struct {
	call       *callContext
	run        *redislua.Run
	conn       *conn
	isFunction bool
	readOnly   bool
	denyOOM    bool // maxmemory was exceeded when it started, and it has not declared allow-oom
	hasWritten bool
	isKilled   bool
	readsClock bool

	allowsCrossSlotKeys bool
	limitsPropagation   bool // redis.set_repl keeps its writes from a replica or a file that the simulator has
}

// findScriptFlags returns what the script or function that a command would run declares.
func (s *Server) findScriptFlags(command *Command, args []string) redislua.Flags {
	switch strings.TrimSuffix(command.Name, "_ro") {
	case "eval":
		if flags, _, err := redislua.SplitScript(args[1]); err == nil {
			return flags
		}
	case "evalsha":
		if script := s.scripts.cache.find(commands.ToLower(args[1])); script != nil {
			return script.Flags
		}
	case "fcall":
		if _, function := s.scripts.functions.findDefinition(args[1]); function != nil {
			return function.Flags
		}
	}
	return redislua.Undeclared
}

// getEffectiveFlags returns a command's flags, changed by those that its script declares.
func (s *Server) getEffectiveFlags(command *Command, args []string) commands.Flags {
	if command.group != "scripting" {
		return command.Flags
	}
	declared := s.findScriptFlags(command, args)
	if declared&redislua.Undeclared != 0 {
		return command.Flags
	}
	flags := command.Flags &^ (commands.Stale | commands.MayReplicate)
	if declared&redislua.NoWrites == 0 {
		flags |= commands.Write
	}
	if declared&(redislua.NoWrites|redislua.AllowOOM) == 0 {
		flags |= commands.DenyOOM
	}
	if declared&redislua.AllowStale != 0 {
		flags |= commands.Stale
	}
	return flags
}

// checkScriptFlags fails the call unless a script that declares these flags may start.
func (c *callContext) checkScriptFlags(flags redislua.Flags) bool {
	s, mayWrite := c.server, flags&(redislua.Undeclared|redislua.NoWrites) == 0
	switch {
	case flags&redislua.NoCluster != 0 && s.options.Cluster:
		c.Fail(resp.Error("ERR Can not run script on cluster, 'no-cluster' flag is set."))
	case flags&redislua.AllowStale == 0 && s.refusesStaleReads():
		c.Fail(resp.Error(masterDownError))
	case mayWrite && s.IsReplica():
		c.Fail(resp.Error("READONLY Can not run script with write flag on readonly replica"))
	case mayWrite && c.command.Flags&commands.ReadOnly != 0:
		c.Fail(resp.Error("ERR Can not execute a script with write flag using *_ro command."))
	case mayWrite && s.checkWritable() != "":
		c.Fail(resp.Error(noReplicasError))
	}
	return !c.Failed()
}

func newScriptJob(c *callContext, flags redislua.Flags, isFunction bool) *scriptJob {
	conn := newInternalConn() // so that the script's SELECT and protocol do not affect the caller
	conn.db, conn.noTouch = c.conn.db, c.conn.noTouch
	return &scriptJob{
		call: c, conn: conn, isFunction: isFunction,
		readOnly:            flags&redislua.NoWrites != 0 || c.command.Flags&commands.ReadOnly != 0,
		denyOOM:             flags&redislua.Undeclared != 0 && c.server.exceedsMaxMemory(),
		allowsCrossSlotKeys: flags&(redislua.Undeclared|redislua.AllowCrossSlotKeys) != 0,
	}
}

// jsonSettings is where cjson's settings are kept: scripts and functions each have their own.
func (j *scriptJob) jsonSettings() *string {
	if j.isFunction {
		return &j.call.server.scripts.functions.jsonSettings
	}
	return &j.call.server.scripts.cache.jsonSettings
}

func (j *scriptJob) buildRequest(keys, args []string) redislua.Request {
	s := j.call.server
	request := redislua.Request{Host: j, Chooser: s.chooser, Keys: keys, Args: args, State: redislua.PersistentState{Random: s.scripts.random, JSONSettings: *j.jsonSettings()}}
	if !s.isSliced {
		request.MaxSteps = s.options.ScriptBudget
	}
	return request
}

func (j *scriptJob) start(run *redislua.Run) resp.Value {
	j.run = run
	if reply, done := j.RunSlice(); done {
		return reply
	}
	c := j.call // it stays valid until the job ends, but the slice that held its arguments does not
	c.Args, c.status = slices.Clone(c.Args), Pending
	c.server.suspended = &suspension{job: j, conn: c.conn, startTime: c.server.clock}
	return resp.Null
}

func (j *scriptJob) RunSlice() (resp.Value, bool) {
	if j.isKilled {
		return j.finish(j.run.Kill()), true
	}
	if result, done := j.run.Advance(); done {
		return j.finish(result), true
	}
	return resp.Null, false
}

func (j *scriptJob) finish(result redislua.Result) resp.Value {
	j.call.server.scripts.random, *j.jsonSettings() = result.State.Random, result.State.JSONSettings
	if j.isFunction {
		j.call.server.scripts.functions.heapUpperBound += result.AllocatedBytes
	}
	if result.UsedRandom {
		j.call.Observe(ScriptRandom)
	}
	if result.LimitExceeded {
		j.call.Observe(OutOfBudget)
	}
	j.call.server.instructions += j.run.StepsUsed()
	j.call.errorCounted = result.ErrorCounted
	return result.Reply
}

func (j *scriptJob) BusyError() resp.Value {
	container := "SCRIPT"
	if j.isFunction {
		container = "FUNCTION"
	}
	return resp.Error("BUSY Redis is busy running a script. You can only call " + container + " KILL or SHUTDOWN NOSAVE.")
}

func (j *scriptJob) LookupCommand(args []string) (isKnown, hasValidArity bool) {
	command := lookupCommand(args)
	return command != nil, command != nil && command.matchesArity(len(args))
}

func (j *scriptJob) SetPropagation(toLog, toReplicas bool) {
	s := j.call.server
	j.limitsPropagation = !toReplicas && s.replication != nil || !toLog && s.options.CanRestart && s.config.persistence != PersistNone
}

// Clock returns the server's uptime, moved on by the script's own instructions, so that a loop that waits on it ends.
func (j *scriptJob) Clock() float64 {
	s := j.call.server
	j.call.Observe(Clock)
	j.readsClock = true
	milliseconds := float64(s.clock - s.options.Now)
	if !s.options.RealTime {
		milliseconds += float64(j.run.StepsUsed()) / ScriptStepsPerMillisecond
	}
	return milliseconds / 1000
}

func (j *scriptJob) Call(args []string, protocol int) resp.Value {
	command := lookupCommand(args)
	if rejection := j.checkPreconditions(command, args); rejection.IsError() {
		j.call.server.stats.countRejection(command, rejection)
		if observer := j.call.server.observer; observer != nil {
			observer.OnCommand(j.call.depth+1, slices.Clone(args), rejection)
		}
		return rejection
	}
	if hook := j.call.server.onScriptCall; hook != nil {
		hook(args)
	}
	if j.limitsPropagation && command.Flags&commands.Write != 0 {
		j.call.server.raiseUnsupported("ERR txlab replicates and persists every write, whatever redis.set_repl says")
	}
	j.conn.protocol, j.hasWritten = protocol, j.hasWritten || command.Flags&commands.Write != 0
	reply, _ := j.call.server.runCommand(j.conn, command, args, fromScript, j.call.depth+1, false)
	return reply
}

func (j *scriptJob) checkPreconditions(command *Command, args []string) resp.Value {
	switch {
	case command == nil:
		return resp.Error("ERR Unknown Redis command called from script")
	case command.Flags&(commands.Unimplemented|commands.NoScript) == commands.Unimplemented:
		return j.call.server.errUnimplemented(command)
	case command.Flags&commands.Unimplemented == 0 && !command.matchesArity(len(args)):
		return resp.Error("ERR Wrong number of args calling Redis command from script")
	case command.Flags&commands.NoScript != 0:
		return resp.Error("ERR This Redis command is not allowed from script")
	case j.readOnly && command.Flags&(commands.Write|commands.MayReplicate) != 0:
		return resp.Error("ERR Write commands are not allowed from read-only scripts.")
	case command.Flags&commands.Stale == 0 && j.call.server.refusesStaleReads():
		return resp.Error("ERR Can not execute the command on a stale replica")
	}
	if command.Flags&commands.Write != 0 {
		if failure := j.call.server.checkWritable(); failure != "" {
			return resp.Error(failure)
		}
	}
	if j.denyOOM && !j.hasWritten && command.Flags&commands.DenyOOM != 0 { // once it has written, stopping it would break atomicity
		return resp.Error(oomError)
	}
	if j.call.AppliesSlotRules() {
		return j.checkSlot(command, args)
	}
	return resp.Null
}

// runningScript is nil unless a script blocks the server.
func (s *Server) runningScript() *scriptJob {
	if s.suspended == nil {
		return nil
	}
	return s.suspended.job
}

// killScript marks the running script, which ends at its next slice.
func killScript(c *callContext, function bool) resp.Value {
	switch job := c.server.runningScript(); {
	case job == nil:
		return resp.Error("NOTBUSY No scripts in execution right now.")
	case job.hasWritten:
		return resp.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case job.isFunction != function:
		return job.BusyError()
	default:
		job.isKilled = true
		return resp.OK
	}
}
