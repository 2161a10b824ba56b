package client

import (
	"slices"

	"txlab/engine/lua"
	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/server"
)

const maxPipelineCommands = 1_000_000

// host is one Lua task's connection to the simulator. A client suspends on its operations; a setup or a check executes them inline.
type host struct {
	environment Environment
	now         int64
	// Exactly one of execute and suspend is set.
	execute func(server int, args []string) Input
	suspend func(c *lua.Call, op Op) Input

	// openPipelines are being filled, the innermost last. sentPipeline is the one whose command is pending.
	openPipelines []*pipeline
	sentPipeline  *pipeline
	pipelineBytes int64

	chargedInstructions int64
	readClock           bool
	printed             *PrintedLine
}

type pipeline struct {
	server   int
	commands [][]string
	bytes    int64
}

func getHost(c *lua.Call) *host { return c.Task().Host.(*host) }

// chargeTask adds what the task has cost, and depended on, to the meter.
func (h *host) chargeTask(task *lua.Task) {
	const resumeCost = 10
	m := h.environment.Meter
	m.Cost += resumeCost + (task.StepsUsed()-h.chargedInstructions)/meter.InstructionsPerUnit
	h.chargedInstructions = task.StepsUsed()
	if task.UsedRandom() {
		m.Dependencies |= server.Random
	}
	if task.HasExceededLimit() {
		m.Dependencies |= server.OutOfBudget
	}
}

func (h *host) sendCommand(c *lua.Call, op Op) Input {
	if h.suspend == nil {
		c.ChargeSteps(len(op.Args))
		return h.execute(op.Server, op.Args)
	}
	return h.suspend(c, op)
}

func (h *host) await(c *lua.Call, op Op) Input {
	if h.suspend == nil {
		raiseMessage(c, message.New("client.waitOutsideClient"))
	}
	return h.suspend(c, op)
}

func (h *host) enqueueCommand(c *lua.Call, serverIndex int, args []string) {
	for _, p := range slices.Backward(h.openPipelines) {
		if p.server != serverIndex {
			continue
		}
		if len(p.commands) == maxPipelineCommands {
			raiseMessage(c, message.New("client.pipelineTooLong", "count", maxPipelineCommands))
		}
		for _, arg := range args {
			c.ChargeSteps(len(arg) / 16)
		}
		size := meter.EstimateArgsSize(args)
		p.commands, p.bytes, h.pipelineBytes = append(p.commands, args), p.bytes+size, h.pipelineBytes+size
		return
	}
	raiseMessage(c, message.New("client.pipelineAlreadySent"))
}

func (h *host) runPipeline(c *lua.Call, serverIndex int, handle *lua.Table) int {
	p := &pipeline{server: serverIndex}
	defer func() { h.pipelineBytes -= p.bytes }()
	h.fillPipeline(c, p, c.CheckFunction(2), handle)
	replies := c.NewTable(len(p.commands), 0)
	c.Push(replies)
	for i, args := range p.commands {
		h.sentPipeline = p
		in := h.sendCommand(c, Op{Endpoint: Endpoint{Server: serverIndex}, Args: args, Pipelined: i > 0})
		h.sentPipeline = nil
		if in.ConnectionLost {
			c.Raise(in.toLua(c))
		}
		c.RawSetInt(replies, i+1, in.toLua(c))
	}
	return 1
}

func (h *host) fillPipeline(c *lua.Call, p *pipeline, callback *lua.Function, handle *lua.Table) {
	outer := h.openPipelines
	h.openPipelines = append(outer, p)
	defer func() { h.openPipelines = outer }()
	c.Call(callback, handle)
}
