// Package meter accounts for what a simulation costs. It counts and never times, so that a limit falls at the same
// point on every machine.
package meter

import (
	"txlab/engine/resp"
	"txlab/engine/server"
)

// Costs are in units of about a tenth of a microsecond.
const (
	// StateCost is the cost of cloning a state, applying an action and taking its fingerprint.
	StateCost   = 100
	CommandCost = 20
	// InstructionsPerUnit and BytesPerUnit are how much Lua, and how much hashing, one unit pays for.
	InstructionsPerUnit, BytesPerUnit = 4, 16
	// ItemBytes estimates the overhead of one argument or reply element.
	ItemBytes = 56
)

// Meter holds the running totals of one model.
type Meter struct {
	Cost int64
	// Bytes is what the cached client states hold.
	Bytes int64
	// Dependencies is what clients and checks have depended on since it was last drained.
	Dependencies server.Dependency
}

// ChargeBytes charges for hashing byteCount bytes.
func (m *Meter) ChargeBytes(byteCount int) { m.Cost += int64(byteCount / BytesPerUnit) }

// EstimateReplySize estimates the memory that a reply holds.
func EstimateReplySize(reply *resp.Value) int64 { return reply.Size(ItemBytes) }

// EstimateArgsSize estimates the memory that a command holds.
func EstimateArgsSize(args []string) (size int64) {
	for _, arg := range args {
		size += int64(len(arg)) + ItemBytes
	}
	return size
}
