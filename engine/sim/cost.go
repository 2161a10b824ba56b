package sim

import (
	"txlab/engine/keyspace"
	"txlab/engine/meter"
	"txlab/engine/resp"
)

const changeCost = 5

// searchObserver charges a search for what a server writes, and adds the commands inside a step to its footprint.
type searchObserver struct {
	*State
	serverIndex int
}

func (o searchObserver) OnCommand(_ int, args []string, reply resp.Value) {
	if o.footprint != nil {
		o.footprint.AddCommand(o.serverIndex, args)
		o.footprint.addReply(&reply)
	}
}

func (o searchObserver) OnChange(change keyspace.Change) {
	// A write copies and hashes all of a string, but at most maxCopiedBytes of a collection.
	const hashedBytesPerUnit, maxCopiedBytes = 256, 4096
	var size int64
	if value := o.servers[o.serverIndex].Keyspace().DB(change.DB).Get(change.Key); value != nil {
		size = value.Size()
		if value.Type() != keyspace.TypeString {
			size = min(size, maxCopiedBytes)
		}
		o.model.Meter.Cost += size / hashedBytesPerUnit
	}
	o.model.WrittenBytes += size + meter.ItemBytes
	o.model.Meter.Cost += changeCost
}

// DrainScriptCost is the cost of what the servers' scripts have run since the last call.
func (s *State) DrainScriptCost() (cost int64) {
	for _, srv := range s.servers {
		cost += srv.DrainInstructions() / meter.InstructionsPerUnit
	}
	return cost
}

// EstimateCost is the cost of taking the step again, apart from its scripts' instructions.
func (s *Step) EstimateCost() int64 {
	return int64((1+len(s.Inner)+s.Omitted)*meter.CommandCost + len(s.Changes)*changeCost + len(s.Reply.Items))
}

// EstimateSize is the memory that the step's commands and replies hold.
func (s *Step) EstimateSize() int64 {
	size := meter.EstimateArgsSize(s.Args) + meter.EstimateReplySize(&s.Reply)
	for i := range s.Inner {
		size += meter.ItemBytes + meter.EstimateArgsSize(s.Inner[i].Args) + meter.EstimateReplySize(&s.Inner[i].Reply)
	}
	for i := range s.Events {
		size += meter.EstimateReplySize(&s.Events[i].Value)
	}
	return size
}
