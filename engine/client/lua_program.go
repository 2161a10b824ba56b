package client

import (
	"cmp"
	"errors"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/lab"
	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/server"
)

// LuaProgram is a compiled Lua block: a client, a setup or a check.
type LuaProgram struct {
	library   *Library
	chunk     *lua.Chunk
	firstLine int
}

// Compile compiles a block against the library. Its error is of type lab.Errors.
func (l *Library) Compile(block *lab.Block) (*LuaProgram, error) {
	chunk, err := lua.Compile(block.Body, chunkName, block.Line)
	if err != nil {
		return nil, lab.Errors{{Line: block.Line, Message: err.Error()}}
	}
	return &LuaProgram{library: l, chunk: chunk, firstLine: block.Line}, nil
}

// MayReadGlobal reports whether the program names one of the globals, or can reach them by reflection.
func (p *LuaProgram) MayReadGlobal(names ...string) bool {
	names = append(names, "_G", "load", "loadstring", "getfenv")
	return slices.ContainsFunc(p.chunk.Globals(), func(name string) bool { return slices.Contains(names, name) })
}

// MayReadIdentity implements Program.
func (p *LuaProgram) MayReadIdentity() bool { return p.MayReadGlobal("me", "copy") }

// MayDrawRandom implements Program.
func (p *LuaProgram) MayDrawRandom() bool { return p.MayReadGlobal("math") }

// RunInline runs a setup or a check to its end at the time now. execute answers its commands at once.
func (p *LuaProgram) RunInline(environment Environment, now int64, globals map[string]lua.Value,
	execute func(server int, args []string) Input,
) ([]lua.Value, *lua.Error) {
	h := &host{environment: environment, now: now, execute: execute}
	task := p.library.newTask(h)
	for name, value := range globals {
		task.SetGlobal(name, value)
	}
	values, err := task.Run(p.chunk.Function())
	if h.chargeTask(task); h.readClock {
		environment.Meter.Dependencies |= server.Clock
	}
	raised, _ := errors.AsType[*lua.Error](err)
	return values, raised
}

// Start implements Program.
func (p *LuaProgram) Start(environment Environment) Execution {
	e := &luaExecution{program: p, host: host{environment: environment}}
	e.suspend = func(c *lua.Call, op Op) Input {
		e.pendingOp, e.drawCount = op, 0
		c.Suspend()
		return *e.input
	}
	e.task = p.library.newTask(&e.host)
	e.task.Chooser = e
	e.task.SetGlobal("me", lua.String(environment.Label))
	e.task.SetGlobal("copy", lua.Number(environment.CopyNumber))
	return e
}

type luaExecution struct {
	host
	program   *LuaProgram
	task      *lua.Task
	pendingOp Op
	// drawCount counts the draws since the last other operation.
	drawCount int
	// input is nil before the first Resume.
	input *Input
}

func (e *luaExecution) Resume(in *Input, out *Output) {
	started := e.input != nil
	e.input, e.now, e.readClock = in, in.Now, false
	e.task.SetStepBudget(MaxInstructions)
	var status lua.Status
	if started {
		status = e.task.Resume()
	} else {
		status = e.task.Start(e.program.chunk.Function())
	}
	e.chargeTask(e.task)
	out.ReadClock, out.UsedGenerator, out.Printed = e.readClock, e.task.UsedRandom(), e.printed
	if status == lua.Finished {
		e.finish(out)
		return
	}
	out.Op, out.Line = e.pendingOp, e.task.Line()
	if out.UsedGenerator {
		out.Generator = *e.task.RandomState()
	}
	if e.environment.RecordsDetail && out.Kind != OpDraw {
		out.Variables = snapshotLocals(e.task.Locals())
	}
}

func (e *luaExecution) finish(out *Output) {
	values, err := e.task.Result()
	if err == nil {
		if len(values) == 0 || lua.IsNil(values[0]) {
			values = []lua.Value{lua.True}
		}
		var result *Result
		if result, err = NewResult(values[0]); err == nil {
			out.SetResult(result)
			return
		}
	}
	line, text := e.program.firstLine, err.Error()
	if raised, ok := errors.AsType[*lua.Error](err); ok {
		line, text = cmp.Or(raised.Line, line), DescribeError(raised)
		if raised.Kind == lua.OutOfSteps {
			text = message.Format("client.noCommandSent", "count", MaxInstructions)
		}
	}
	out.Kind, out.Line, out.Text = OpRaise, line, message.Format("client.errorAtLine", "line", line, "error", text)
}

// AppendFingerprint cannot see a pipeline that is still being filled.
func (e *luaExecution) AppendFingerprint(b []byte) (_ []byte, visible bool) {
	if len(e.openPipelines) > 0 {
		return b, false
	}
	if e.task.UsedRandom() {
		generator := e.task.RandomState()
		defer func(saved uint64) { *generator = saved }(*generator)
		*generator = 0
	}
	b, visible = e.task.AppendFingerprint(b)
	if e.sentPipeline != nil {
		for _, args := range e.sentPipeline.commands {
			b = keyspace.AppendStrings(b, args)
		}
	}
	return b, visible
}

// ChooseIndex implements choice.Chooser, by making math.random an operation.
func (e *luaExecution) ChooseIndex(count int64) (index int64, chosen bool) {
	if e.drawCount++; e.drawCount > MaxDraws {
		return 0, false
	}
	e.pendingOp = Op{Kind: OpDraw, DrawCount: count}
	e.task.Suspend()
	return e.input.Draw - 1, e.input.Draw > 0
}

// ChooseFraction implements choice.Chooser.
func (e *luaExecution) ChooseFraction() (fraction float64, chosen bool) {
	value, chosen := e.ChooseIndex(0)
	return ToFraction(value), chosen
}

// ChooseVariant implements choice.Chooser. Only a server asks.
func (*luaExecution) ChooseVariant(int) int { return 0 }

// IsOrderReversed implements choice.Chooser. A client's tables keep their order, as those of most languages do.
func (*luaExecution) IsOrderReversed() bool { return false }

func (e *luaExecution) Size() int64 { return e.task.MeasureHeap() + e.pipelineBytes }

func (e *luaExecution) Close() { e.task.Close() }
