package sim

import (
	"strings"

	"txlab/engine/client"
	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// Resource is something on one server that steps can access.
type Resource struct {
	Server int
	Kind   ResourceKind
	Name   string
}

// ResourceKind tells apart resources with the same name.
type ResourceKind uint8

// The kinds of resource. A key stands for its name in every database.
const (
	KeyResource ResourceKind = iota
	ChannelResource
	ScriptCacheResource
)

// Access is a read or a write of a resource.
type Access struct {
	Resource
	IsWrite bool
}

// Footprint is what some steps touched. Steps of two clients commute unless one writes what the other accesses.
type Footprint struct {
	Accesses []Access
	// IsGlobal says that they touched something else too, and so commute with nothing.
	IsGlobal bool
	// A script cache only grows, so accesses to it are ordered only between a step that adds a script and one that misses it.
	AddsScript, MissesScript bool
}

// AddCommand adds what a command accesses by itself, apart from any that it runs or the keys that it has watched.
func (f *Footprint) AddCommand(serverIndex int, args []string) {
	switch {
	case IsCommand(args, "multi", "exec", "discard", "unwatch", "ping", "echo", "select", "hello", "unsubscribe"):
	case IsCommand(args, "eval", "eval_ro") || IsCommand(args, "script") && len(args) > 1 && IsCommand(args[1:], "load"):
		f.Accesses = append(f.Accesses, Access{Resource{Server: serverIndex, Kind: ScriptCacheResource}, true})
	case IsCommand(args, "evalsha", "evalsha_ro"):
		f.Accesses = append(f.Accesses, Access{Resource: Resource{Server: serverIndex, Kind: ScriptCacheResource}})
	case IsCommand(args, "subscribe", "publish"):
		channels := args[1:]
		if IsCommand(args, "publish") {
			channels = channels[:min(1, len(channels))]
		}
		for _, channel := range channels {
			f.Accesses = append(f.Accesses, Access{Resource{serverIndex, ChannelResource, channel}, true})
		}
	default:
		keys, isWrite := server.ExtractKeys(args)
		// SORT reads keys by pattern, and a function can keep state in its library.
		f.IsGlobal = f.IsGlobal || len(keys) == 0 || IsCommand(args, "sort", "sort_ro", "fcall", "fcall_ro", "spublish", "ssubscribe", "sunsubscribe")
		for _, key := range keys {
			f.Accesses = append(f.Accesses, Access{Resource{Server: serverIndex, Name: key}, isWrite})
		}
	}
}

func (f *Footprint) addReply(reply *resp.Value) {
	f.MissesScript = f.MissesScript || reply.IsError() && strings.HasPrefix(reply.Str, "NOSCRIPT")
}

// RecordFootprint adds the steps that follow, in a state that Join made, to a footprint.
func (s *State) RecordFootprint(f *Footprint) { s.footprint = f }

// RecordAccesses logs the keys that steps and checks access from now on, or with nil stops.
func (s *State) RecordAccesses(log *keyspace.AccessLog) {
	s.accessLog = log
	for node, srv := range s.servers {
		srv.Keyspace().SetAccessLog(log, node)
	}
}

// beginFootprint records a client's command, and returns what to call once that has run.
func (s *State) beginFootprint(op *client.Op, id server.ConnID) (end func(reply *resp.Value)) {
	f, srv := s.footprint, s.servers[op.Server]
	if IsCommand(op.Args, "exec") {
		for _, watch := range srv.DescribeConn(id).Watches {
			f.Accesses = append(f.Accesses, Access{Resource: Resource{Server: op.Server, Name: watch.Key}})
		}
	}
	order, scriptBytes := s.order, srv.ScriptBytes()
	timeoutBefore, _ := srv.NextTimeout()
	f.IsGlobal = f.IsGlobal || srv.HasCrossKeyState()
	return func(reply *resp.Value) {
		// A deadline in the next millisecond lets the clock move past any client.
		if timeout, _ := srv.NextTimeout(); timeout != timeoutBefore && timeout == s.now+1 || s.accessLog.SetsImminentDeadline {
			f.IsGlobal = true
		}
		f.IsGlobal = f.IsGlobal || s.order != order || srv.HasCrossKeyState()
		f.AddsScript = f.AddsScript || srv.ScriptBytes() != scriptBytes
		if f.addReply(reply); !isQueuedReply(reply) || !srv.InMulti(id) {
			f.AddCommand(op.Server, op.Args)
		}
	}
}

// FindClockHolders gives, as a bit set, the ready clients that must act before any action without a client can be enabled. That
// assumes that no step sets a deadline in the next millisecond. isTimed says that the race can have deadlines at all.
func (m *Model) FindClockHolders(v *SchedulerView, isTimed bool) (clients uint64) {
	for _, kind := range m.kinds {
		if !kind.HasClient() && kind.IsFault() && v.Budgets[kind.Budget()] > 0 {
			return 0
		}
	}
	if v.nextServerDeadline() == 1 || v.MidnightDelay == 1 || v.IsChoosing() {
		return 0
	}
	for i := range v.Clients {
		if c := &v.Clients[i]; c.IsReady() && (!isTimed || !c.Idle) {
			clients |= 1 << i
		}
	}
	return clients
}

// AddPendingCommand adds the command, if any, that the client is about to send.
func (l *LocalState) AddPendingCommand(f *Footprint) {
	if op := &l.program.state.Op; op.Kind == client.OpCommand {
		f.AddCommand(op.Server, op.Args)
	}
}
