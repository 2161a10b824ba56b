package server

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
)

// ConnID is a handle on a connection, which the caller picks. CLIENT ID is a separate counter.
type ConnID int

// NoConn is the handle of a connection that the server makes for its own use, and stands for the server itself.
const NoConn ConnID = -1 << 31

// ErrMaxClients refuses a connection. Its text is the reply that Redis sends.
var ErrMaxClients = errors.New("ERR max number of clients reached")

// conn is one connection. Snapshots share it, so take it from Server.edit to change it.
type conn struct {
	id    ConnID
	owner *keyspace.Owner

	db            int
	protocol      int
	name          string
	authenticated bool
	monitoring    bool
	noTouch       bool
	replyMode     replyMode
	closing       bool // it closes after the current reply
	slot          int  // in a cluster, that of the keys of the command being run, or noSlot

	inMulti      bool
	queueFailed  bool
	dirty        bool
	queue        keyspace.Vector[queuedCommand]
	queueSize    int64
	ignoredCount int                         // of the last queued commands, which came after the transaction was bound to fail
	queueSlot    int                         // in a cluster, that of the keys of the other queued commands
	watches      keyspace.Vector[watchEntry] // by database and key
	watchesSize  int64

	blocked       *blockedCall
	waitSequence  int64     // its sequence number in the wait queue while it is blocked or deferred; otherwise 0
	backlog       []request // sent, but not yet run
	subscriptions [subscriptionKindCount]nameSet
	tracking      *tracking
	scans         []openScan // never changed in place

	connStats
}

// connStats is what only CLIENT LIST and related commands can show.
type connStats struct {
	clientID             int64
	openTime, lastActive int64
	commandCount         int64
	lastCommand          *Command
	metadata             *connMetadata
	noEvict              bool
}

type connMetadata struct{ address, localAddress, libName, libVersion string }

var emptyMetadata connMetadata

func newInternalConn() *conn {
	return &conn{id: NoConn, protocol: 2, connStats: connStats{metadata: &emptyMetadata}}
}

// request is a command that was received but has not run.
type request struct {
	args     []string
	isSliced bool
}

func (s *Server) findConnIndex(id ConnID) (int, bool) {
	return slices.BinarySearchFunc(s.conns, id, func(c *conn, id ConnID) int { return cmp.Compare(c.id, id) })
}

// getConn returns a connection that must not be changed, or nil.
func (s *Server) getConn(id ConnID) *conn {
	if i, ok := s.findConnIndex(id); ok {
		return s.conns[i]
	}
	return nil
}

// editConn returns a connection that may be changed, or nil.
func (s *Server) editConn(id ConnID) *conn {
	i, ok := s.findConnIndex(id)
	if !ok {
		return nil
	}
	// A running script holds on to its connection. Only a query's short-lived copy can share it meanwhile.
	if c := s.conns[i]; (s.owner == nil || c.owner != s.owner) && (s.suspended == nil || s.suspended.conn != c) {
		s.ownConns()
		s.conns[i] = s.conns[i].cloneFor(s.owner)
	}
	return s.conns[i]
}

func (s *Server) ownConns() {
	if s.owner == nil {
		s.owner = new(keyspace.Owner)
	}
	if !s.ownsConns {
		s.conns, s.ownsConns = slices.Clone(s.conns), true
	}
}

func (c *conn) cloneFor(owner *keyspace.Owner) *conn {
	clone := *c
	clone.owner = owner
	clone.queue, clone.watches, clone.backlog = c.queue.Clone(), c.watches.Clone(), slices.Clip(c.backlog)
	clone.tracking = c.tracking.clone()
	for kind, names := range c.subscriptions {
		clone.subscriptions[kind] = names.clone()
	}
	return &clone
}

// Open adds a connection. It fails if the handle is in use, or with ErrMaxClients.
func (s *Server) Open(id ConnID) error {
	if s.IsOpen(id) {
		return fmt.Errorf("connection %d is already open", id)
	}
	if len(s.conns) >= s.config.MaxClients {
		s.stats.rejectedConnections++
		return ErrMaxClients
	}
	s.stats.connections++
	s.stats.lastClientID++
	s.insertConn(&conn{
		id: id, protocol: 2, authenticated: s.config.password == "",
		connStats: connStats{clientID: s.stats.lastClientID, openTime: s.clock, lastActive: s.clock, metadata: &emptyMetadata},
	})
	return nil
}

// IsOpen reports whether the handle is in use.
func (s *Server) IsOpen(id ConnID) bool { return s.getConn(id) != nil }

// SetAddresses records the two ends of a connection's socket, for CLIENT LIST and MONITOR.
func (s *Server) SetAddresses(id ConnID, remote, local string) {
	s.editConn(id).metadata = &connMetadata{address: remote, localAddress: local}
}

func (s *Server) insertConn(c *conn) {
	s.ownConns()
	c.owner = s.owner
	i, _ := s.findConnIndex(c.id)
	s.conns = slices.Insert(s.conns, i, c)
}

func (s *Server) removeConn(id ConnID) {
	s.ownConns()
	i, _ := s.findConnIndex(id)
	s.conns = slices.Delete(s.conns, i, i+1)
}

// Close removes a connection with its watches, queue, wait and subscriptions. A script that it started runs on.
func (s *Server) Close(id ConnID) {
	c := s.editConn(id)
	if c == nil {
		return
	}
	s.endWait(c) // first, while it is still in its database
	s.resetConn(c)
	s.removeConn(id)
	c.id = NoConn
}

// disconnect closes a connection from the server's side.
func (s *Server) disconnect(c *conn) {
	s.deliver(c, Disconnect, resp.Null)
	s.Close(c.id)
}

// markOverflowed marks connections that have lost a message. They are closed once the step is over.
func (s *Server) markOverflowed(ids ...ConnID) {
	s.dependencies |= OtherConnections
	s.raiseUnsupported("ERR txlab delivers at most %s of messages in one step, and closes a connection that would get more", formatBytes(MaxUndeliveredBytes))
	if s.overflowed == nil {
		s.overflowed = map[ConnID]bool{}
	}
	for _, id := range ids {
		s.overflowed[id] = true
	}
}

func (s *Server) closeOverflowed() {
	if s.overflowed == nil {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.overflowed)) {
		if c := s.getConn(id); c != nil {
			s.disconnect(c)
		}
	}
	s.overflowed = nil
}

// ConnInfo is what a connection's tab shows.
type ConnInfo struct {
	Open          bool
	DB            int
	Name          string
	Protocol      int
	InMulti       bool
	Queue         [][]string
	QueueFailed   bool
	Watches       []Watch
	Blocked       bool
	BlockedOn     []string // keys
	Deadline      int64    // of the blocked call, or 0
	Subscriptions []string // channels, patterns and shard channels
	Monitoring    bool
}

// DescribeConn describes a connection. It is the zero value for one that is not open.
func (s *Server) DescribeConn(id ConnID) ConnInfo {
	c := s.getConn(id)
	if c == nil {
		return ConnInfo{}
	}
	info := ConnInfo{
		Open: true, DB: c.db, Name: c.name, Protocol: c.protocol, InMulti: c.inMulti, QueueFailed: c.queueFailed,
		Watches: c.listWatches(), Monitoring: c.monitoring,
	}
	for _, names := range c.subscriptions {
		info.Subscriptions = append(info.Subscriptions, names.listSorted()...)
	}
	for _, q := range c.queue.Slice() {
		info.Queue = append(info.Queue, q.args)
	}
	if c.blocked != nil {
		info.Blocked, info.BlockedOn, info.Deadline = true, c.blocked.Keys, c.blocked.deadline
	}
	return info
}

// Protocol returns a connection's RESP version, cheaply. It is 2 for one that is not open.
func (s *Server) Protocol(id ConnID) int {
	if c := s.getConn(id); c != nil {
		return c.protocol
	}
	return 2
}

// InMulti reports, cheaply, whether a connection is queueing commands.
func (s *Server) InMulti(id ConnID) bool {
	c := s.getConn(id)
	return c != nil && c.inMulti
}

// EstimateConnSize estimates the bytes of a connection's queue, watches, subscriptions and tracked keys.
func (s *Server) EstimateConnSize(id ConnID) int64 {
	const queuedCommandOverhead = 64
	c := s.getConn(id)
	if c == nil {
		return 0
	}
	return c.queueSize + queuedCommandOverhead*int64(c.queue.Len()) + c.estimateNamesSize()
}

// openScan is a connection's unfinished iteration. It is recorded only under a chooser.
type openScan struct {
	db  int
	key string // with the command's name first
	// peakLength is the most elements that any page has seen, or 0 once an element has been repeated.
	peakLength int
}

// maxOpenScans bounds the iterations that a connection tracks.
const maxOpenScans = 8
