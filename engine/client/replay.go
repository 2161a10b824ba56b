package client

import (
	"slices"

	"txlab/engine/message"
	"txlab/engine/resp"
)

const (
	// searchPoolCapacity is how many idle executions a search keeps, counting one more for each bytesPerPoolSlot that they hold.
	searchPoolCapacity = 512
	bytesPerPoolSlot   = 128 << 10
)

// liveExecution is an execution that is suspended at a state.
type liveExecution struct {
	Execution
	state          *State
	lastUse, slots int
}

// restoreExecution replays a program up to a state, from the nearest ancestor that has an execution or from its start.
func (c *Cache) restoreExecution(state *State) *liveExecution {
	var path []*State
	ancestor := state
	for ; ancestor.execution == nil && ancestor.parent != nil; ancestor = ancestor.parent {
		path = append(path, ancestor)
	}
	execution := ancestor.execution
	if execution == nil {
		execution = c.pool.add(state.tree.program.Start(state.tree.environment))
	}
	// An endless counting loop shows as long replays. Overcharging them brings its verdict in seconds.
	c.meter.Cost += int64(len(path) * len(path) / 8)
	for _, recorded := range slices.Backward(path) {
		var replayed Output
		c.resumeExecution(execution, recorded, &replayed)
		if !replayed.equal(&recorded.Op) && c.Divergence == nil {
			c.Divergence = message.New("client.replayDiverged", "client", state.tree.environment.Label,
				"recorded", resp.Join(recorded.Args), "replayed", resp.Join(replayed.Args))
		}
	}
	return execution
}

func (c *Cache) resumeExecution(execution *liveExecution, to *State, out *Output) {
	execution.Resume(&to.input, out)
	c.pool.move(execution, to)
	if !c.options.Interactive {
		c.pool.resize(execution, 1+int(execution.Size()/bytesPerPoolSlot))
	}
}

// executionPool closes the least recently used executions, since each holds a goroutine.
type executionPool struct {
	live                          []*liveExecution
	capacity, usedSlots, useCount int
}

func (pool *executionPool) add(execution Execution) *liveExecution {
	for pool.usedSlots >= pool.capacity {
		pool.close(slices.MinFunc(pool.live, func(a, b *liveExecution) int { return a.lastUse - b.lastUse }))
	}
	added := &liveExecution{Execution: execution}
	pool.live = append(pool.live, added)
	pool.resize(added, 1)
	return added
}

func (pool *executionPool) resize(execution *liveExecution, slots int) {
	pool.usedSlots += slots - execution.slots
	execution.slots = slots
}

func (pool *executionPool) move(execution *liveExecution, to *State) {
	if execution.state != nil {
		execution.state.execution = nil
	}
	pool.useCount++
	execution.state, execution.lastUse, to.execution = to, pool.useCount, execution
}

// transfer gives a state's execution to an equivalent state, unless that has one.
func (pool *executionPool) transfer(from, to *State) {
	if execution := from.execution; execution != nil && to.execution == nil {
		pool.move(execution, to)
	} else if execution != nil {
		pool.close(execution)
	}
}

func (pool *executionPool) close(execution *liveExecution) {
	execution.Close()
	execution.state.execution = nil
	pool.resize(execution, 0)
	index := slices.Index(pool.live, execution)
	pool.live = slices.Delete(pool.live, index, index+1)
}

func (pool *executionPool) closeAll() {
	for len(pool.live) > 0 {
		pool.close(pool.live[len(pool.live)-1])
	}
}
