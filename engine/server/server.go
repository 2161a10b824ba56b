// Package server is a Redis server as a state machine: connections, the command table, and one dispatcher
// for direct, queued and scripted calls. It does no I/O, and time and randomness are its inputs.
package server

import (
	"math/rand/v2"
	"slices"

	"txlab/engine/choice"
	"txlab/engine/keyspace"
	"txlab/engine/redislua"
	"txlab/engine/resp"
)

const (
	// DefaultMaxMemory is the data limit when Options has none.
	DefaultMaxMemory = 256 << 20
	// DefaultScriptBudget is how many instructions Do lets a script run when Options has none.
	DefaultScriptBudget = 10_000_000
	// MaxUndeliveredBytes bounds the messages of one step. A connection that would get more is closed, as a slow one is in Redis.
	MaxUndeliveredBytes = 128 << 20
)

// Options are fixed for a server's life.
type Options struct {
	Seed           uint64
	Now            int64
	MaxMemory      int64       // the data limit in bytes
	ScriptBudget   int64       // instructions, for Do
	RealTime       bool        // a script's running time is measured by Advance, not by its instructions
	Persistence    Persistence // the initial appendonly and appendfsync
	Port           int         // for INFO and CONFIG
	ProcessID      int         // for INFO
	Cluster        bool        // it is a cluster's only node, and has every slot
	EvictionPolicy string      // the initial maxmemory-policy, if not noeviction
	CanRestart     bool        // the append-only file may be read back
	// RequiresReplicas makes a wait for a replica raise Unsupported while there is no Replication. Its reply stays that of Redis.
	RequiresReplicas bool
}

// Status specifies whether a command has been answered.
type Status uint8

// The statuses.
const (
	Replied Status = iota
	Pending        // the reply will come as a Delivery
	NoReply        // there is no reply
)

// DeliveryKind specifies why a connection is sent something outside a call.
type DeliveryKind uint8

// The kinds of delivery.
const (
	DeferredReply   DeliveryKind = iota // the reply to a Pending command
	Message                             // from pub/sub, MONITOR or tracking
	Disconnect                          // the server has closed the connection
	ExtraReply                          // a further confirmation from (UN)SUBSCRIBE
	DeferredNoReply                     // a Pending command has ended with no reply, under CLIENT REPLY
)

// Delivery is something for a connection that is not the direct reply to a call.
type Delivery struct {
	Conn     ConnID
	Value    resp.Value
	Kind     DeliveryKind
	Protocol int // the connection's, at that moment
}

// Observer receives the commands and changes within a step.
type Observer interface {
	// OnCommand reports a command inside EXEC or a script once it has ended. The depth is from 1.
	OnCommand(depth int, args []string, reply resp.Value)
	// OnChange reports a write. A flush or a swap is one change with no key.
	OnChange(keyspace.Change)
}

// Server is one Redis server. A server and its clones belong to one goroutine at a time.
type Server struct {
	options      *Options
	keys         *keyspace.Keyspace
	config       *Config
	savedConfig  *Config // what a restart starts with
	microseconds int64   // the least that TIME may return, in Unix microseconds
	scripts      scriptState
	random       rand.PCG
	stats        stats
	clock        int64 // ahead of the keyspace's time while a script holds that still
	stepIndex    int
	pause        pause

	// hiddenKeys names the keys of a replica that have expired, until the primary deletes them. It is nil on a primary.
	hiddenKeys        *keyspace.Keyspace
	replicationOffset int64

	conns            []*conn // in the order of their handles
	owner            *keyspace.Owner
	ownsConns        bool
	lastWaitSequence int64

	deliveries        []Delivery
	dependencies      Dependency
	firstRefusal      string
	instructions      int64
	scriptAllocations int64

	transient
}

// transient is the part of a server that a clone starts without.
type transient struct {
	index             *topicIndex
	observer          Observer
	chooser           choice.Chooser
	onScriptCall      func(args []string)
	storage           Storage
	replication       Replication
	recorder          *unitRecorder
	isExpiring        bool
	isLogDisabled     bool // by the current unit, so blocked WAITAOF calls must fail
	hasReadTime       bool // in the current unit
	changesBeforeUnit int64
	suspended         *suspension
	currentConn       *conn // whose command is being run
	isQuerying        bool
	isSliced          bool
	readyKeys         []topic
	resumed           []ConnID
	extraReplies      []resp.Value // from a subscription inside EXEC
	broadcasting      []ConnID     // trackers with invalidations to send
	detached          []int64      // the arrivals of the connections that Detach has taken
	undeliveredBytes  int          // the bytes that messages take until they are drained
	overflowed        map[ConnID]bool
	freeCalls         *callContext
	changesBefore     int64
	isShutDown        bool
}

// New makes an empty server.
func New(options Options) *Server {
	if options.MaxMemory == 0 {
		options.MaxMemory = DefaultMaxMemory
	}
	if options.ScriptBudget == 0 {
		options.ScriptBudget = DefaultScriptBudget
	}
	return bootServer(options, options.makeConfig(), keyspace.New(options.Now), newScriptState(new(redislua.Engine)))
}

func bootServer(options Options, config *Config, keys *keyspace.Keyspace, scripts scriptState) *Server {
	options.Now = keys.Now()
	s := &Server{options: &options, config: config, savedConfig: config, clock: options.Now, scripts: scripts}
	s.random.Seed(options.Seed, 0x74786c6162)
	s.stats.startTime = options.Now
	s.attachKeyspace(keys)
	return s
}

func (s *Server) attachKeyspace(keys *keyspace.Keyspace) {
	s.keys = keys
	keys.SetListener((*listener)(s))
}

// Clone takes a snapshot in constant time. Both stay usable. No script may be running. The clone has no observer, chooser, storage or replication.
func (s *Server) Clone() *Server {
	if s.suspended != nil {
		panic("server: Clone while a script is running")
	}
	return s.cloneState()
}

func (s *Server) cloneState() *Server {
	s.owner, s.ownsConns, s.stats.ownsLists = nil, false, false
	clone := *s
	clone.transient = transient{}
	clone.deliveries = slices.Clone(s.deliveries)
	if clone.attachKeyspace(s.keys.Clone()); s.hiddenKeys != nil {
		clone.hiddenKeys = s.hiddenKeys.Clone()
	}
	return &clone
}

// Keyspace is for looking at the data. It must not be written.
func (s *Server) Keyspace() *keyspace.Keyspace { return s.keys }

// Now returns the server's time.
func (s *Server) Now() int64 { return s.clock }

// SetStepIndex sets the number that is remembered as the Cause of whatever is dirtied from now on.
func (s *Server) SetStepIndex(n int) { s.stepIndex = n }

// SetObserver sets who sees inside each step, or nil for no one.
func (s *Server) SetObserver(observer Observer) { s.observer = observer }

// SetScriptCallHook sets what is told of each command that a script calls, or nil for nothing.
func (s *Server) SetScriptCallHook(hook func(args []string)) { s.onScriptCall = hook }

// SetChooser sets what decides random picks, unspecified orders and the variants of SCAN. With none, the seed decides.
func (s *Server) SetChooser(chooser choice.Chooser) { s.chooser = chooser }

// IsShutDown reports whether a client has asked for SHUTDOWN, which only a RealTime server grants.
func (s *Server) IsShutDown() bool { return s.isShutDown }

// DrainDeliveries drains what is to be sent, in order.
func (s *Server) DrainDeliveries() []Delivery {
	deliveries := s.deliveries
	s.deliveries, s.undeliveredBytes = nil, 0
	return deliveries
}

func (s *Server) deliver(recipient *conn, kind DeliveryKind, value resp.Value) {
	if kind == Message {
		const overhead = 256 // a message's strings are shared with the command that published it
		if s.undeliveredBytes += overhead + len(value.Str); s.undeliveredBytes > MaxUndeliveredBytes {
			s.markOverflowed(recipient.id)
			return
		}
	}
	s.deliveries = append(s.deliveries, Delivery{Conn: recipient.id, Value: value, Kind: kind, Protocol: recipient.protocol})
}

// Advance moves time on. Keys and hash fields that are due expire, and then blocked calls time out.
// While a script runs, all that waits for its end.
func (s *Server) Advance(now int64) {
	s.clock = max(s.clock, now)
	if s.suspended != nil {
		s.releaseIfBusy()
		return
	}
	s.isExpiring = true
	expired := s.keys.Advance(s.clock)
	if s.isExpiring = false; !s.IsReplica() {
		s.stats.expiredKeys += int64(expired.Keys)
		s.stats.expiredFields += int64(expired.Fields)
	}
	s.serveReady()
	s.timeOutWaits()
	if s.pause.deadline != 0 && s.pause.deadline <= s.clock {
		s.endPause()
	}
	s.processPending()
}

// AdvanceMicroseconds is Advance for a real clock, whose microseconds TIME then returns.
func (s *Server) AdvanceMicroseconds(now int64) {
	s.microseconds = max(s.microseconds, now)
	s.Advance(now / 1000)
}

// NextExpiry returns the earliest deadline of a key or a hash field.
func (s *Server) NextExpiry() (int64, bool) { return s.keys.NextExpiry() }
