package lua

import (
	"fmt"
	"math"
)

// DefaultMaxBytes is how many bytes a task may keep reachable.
const DefaultMaxBytes = 128 << 20

// What work costs in steps, so that a step takes about as long as an instruction.
const (
	bytesPerStep  = 512 // copied, compared or hashed
	valuesPerStep = 16  // moved or skipped
	powerSteps    = 8
	threadSteps   = 64
	raiseSteps    = 32
)

// checkpointInterval is the most steps between two checkpoints.
const checkpointInterval = 4096

type budget struct {
	stepsUntilCheckpoint int64 // steps until the next checkpoint
	nextCheckpoint       int64 // the step count at the next checkpoint
	maxSteps             int64 // the budget that SetStepBudget set
	stopStep             int64
	sliceSteps           int64
	pauseStep            int64

	maxBytes                            int64
	allocatedBytes                      int64 // reachable at the last heap scan, plus all charged since
	scanThreshold                       int64
	chargedBytes                        int64
	measuredBytes, chargedAtMeasurement int64 // the last result of MeasureHeap, and chargedBytes at that time
}

// StepsUsed returns the number of steps that the task has taken.
func (t *Task) StepsUsed() int64 { return t.nextCheckpoint - t.stepsUntilCheckpoint }

// ChargedBytes returns the number of bytes ever charged to the task, garbage included.
func (t *Task) ChargedBytes() int64 { return t.chargedBytes }

// SetStepBudget returns the task a fresh budget, or with 0 removes it.
func (t *Task) SetStepBudget(steps int64) {
	t.maxSteps, t.stopStep = steps, math.MaxInt64
	if steps > 0 {
		t.stopStep = t.StepsUsed() + steps
	}
	t.startSlice()
	t.scheduleCheckpoint()
}

func (t *Task) startSlice() {
	t.pauseStep = math.MaxInt64
	if t.sliceSteps > 0 {
		t.pauseStep = t.StepsUsed() + t.sliceSteps
	}
}

func (t *Task) scheduleCheckpoint() {
	used := t.StepsUsed()
	t.stepsUntilCheckpoint = min(checkpointInterval, t.stopStep-used, t.pauseStep-used)
	t.nextCheckpoint = used + t.stepsUntilCheckpoint
}

// ChargeSteps charges n instructions' worth of work. The task may pause or end here.
func (c *Call) ChargeSteps(n int) {
	if c.task.stepsUntilCheckpoint -= int64(n); c.task.stepsUntilCheckpoint < 0 {
		c.checkpoint()
	}
}

// countReadSteps is the cost of hashing or comparing a value.
func countReadSteps(v Value) int {
	s, _ := v.(String)
	return len(s) / bytesPerStep
}

func (c *Call) chargeRead(v Value) {
	if s, ok := v.(String); ok && len(s) >= bytesPerStep {
		c.chargeString(s)
	}
}

//go:noinline
func (c *Call) chargeString(s String) { c.ChargeSteps(len(s) / bytesPerStep) }

func (c *Call) checkpoint() {
	t := c.task
	t.stepsUntilCheckpoint -= c.countUpvalueSteps()
	if t.StepsUsed() > t.stopStep {
		c.abortTask(OutOfSteps, fmt.Sprintf("still running after %d instructions", t.maxSteps))
	}
	if t.StepsUsed() > t.pauseStep {
		if t.worker != nil {
			c.wait(Paused)
		}
		t.startSlice()
	}
	t.scheduleCheckpoint()
}

// countUpvalueSteps charges for gopher-lua's walk over all open upvalues at every
// return, which in a deep recursion can cost far more than the instructions themselves.
func (c *Call) countUpvalueSteps() int64 {
	const freeCount, stepsPerUpvalue = 256, 8
	openCount := int64(0)
	for u := c.state.uvcache; u != nil; u = u.next {
		openCount++
	}
	return max(openCount-freeCount, 0) * stepsPerUpvalue
}

// ChargeBytes charges for bytes that are about to be allocated. Garbage is not counted:
// only what Lua can still reach counts against the budget.
func (c *Call) ChargeBytes(bytes int) {
	t := c.task
	if int64(bytes) > t.scanThreshold-t.allocatedBytes {
		c.ReserveBytes(bytes)
	}
	t.allocatedBytes += int64(bytes)
	t.chargedBytes += int64(bytes)
	c.ChargeSteps(bytes / bytesPerStep)
}

// ReserveBytes ends the task unless the given number of bytes would still fit. It is for a result
// that grows out of Lua's reach, and is charged with ChargeBytes when it is done.
func (c *Call) ReserveBytes(bytes int) {
	t := c.task
	if int64(bytes) <= t.scanThreshold-t.allocatedBytes {
		return
	}
	if int64(bytes) <= t.maxBytes {
		c.rescanHeap(false)
	}
	if int64(bytes) > t.maxBytes-t.allocatedBytes {
		c.abortTask(OutOfMemory, fmt.Sprintf("not enough memory: Lua may use %s here", formatBytes(t.maxBytes)))
	}
	// Near the limit, a margin keeps heap scans from taking all the time.
	t.scanThreshold = max(t.maxBytes, t.allocatedBytes+int64(bytes)+t.maxBytes/4)
}

func formatBytes(n int64) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
