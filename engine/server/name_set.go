package server

import (
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/server/commands"
)

// nameOverhead is roughly what a connection's watch, subscription or tracked key costs beyond its bytes.
const nameOverhead = 256

// nameSet holds a connection's channels or keys, and is cloned in constant time. The zero value is empty.
type nameSet struct {
	handleSet *keyspace.Set // nil while empty
}

var namePackLimits = keyspace.PackLimits{Entries: 16, Value: 64}

func (n nameSet) len() int {
	if n.handleSet == nil {
		return 0
	}
	return n.handleSet.Len()
}

func (n nameSet) has(name string) bool { return n.handleSet.Has(name) }

// all is in no useful order.
func (n nameSet) all(yield func(string) bool) {
	if n.handleSet != nil {
		n.handleSet.All(yield)
	}
}

func (n nameSet) listSorted() []string {
	if n.handleSet == nil {
		return nil // without allocating
	}
	return slices.Sorted(n.all)
}

func (n nameSet) appendFingerprint(b []byte) []byte {
	if n.handleSet == nil {
		return append(b, 0)
	}
	return n.handleSet.AppendOutcome(b)
}

func (n nameSet) clone() nameSet {
	if n.handleSet != nil {
		n.handleSet = n.handleSet.Clone().(*keyspace.Set)
	}
	return n
}

// add reports whether the name is new.
func (n *nameSet) add(name string) bool {
	if n.handleSet == nil {
		n.handleSet = keyspace.NewSet(false)
	}
	return n.handleSet.Add(name, namePackLimits)
}

// remove reports whether the name was there.
func (n *nameSet) remove(name string) bool {
	removed := n.handleSet != nil && n.handleSet.Remove(name)
	if n.len() == 0 {
		n.handleSet = nil
	}
	return removed
}

func (n nameSet) size() int64 {
	if n.handleSet == nil {
		return 0
	}
	return n.handleSet.TextBytes() + int64(n.len())*nameOverhead
}

func estimateNamesSize(names ...string) int64 {
	return estimateArgsSize(names) + int64(len(names))*(nameOverhead-commands.ArgumentOverhead)
}

// hasCapacityForNames bounds each connection on its own, so that the answer never depends on the data or on others.
func (s *Server) hasCapacityForNames(c *conn, names ...string) bool {
	return c.estimateNamesSize()+estimateNamesSize(names...) <= s.options.MaxMemory
}

func (c *conn) estimateNamesSize() int64 {
	size := c.watchesSize
	for _, subscribed := range c.subscriptions {
		size += subscribed.size()
	}
	if c.tracking != nil {
		size += c.tracking.keys.size() + c.tracking.prefixesSize
	}
	return size
}

// reserveNames reports whether the connection may hold these names as well, and fails the call if not.
func (c *callContext) reserveNames(names []string) bool {
	if !c.server.hasCapacityForNames(c.conn, names...) {
		c.FailUnsupported("OOM txlab holds at most %s of watches, subscriptions and tracked keys for one connection", formatBytes(c.server.options.MaxMemory))
	}
	return !c.Failed()
}
