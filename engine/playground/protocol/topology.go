package protocol

// NodeRole is what a node is at the position. A node is a server or a replica, and nodes count from 1, the servers first.
type NodeRole string

// The roles of a node.
const (
	StandaloneRole NodeRole = "standalone" // it is neither server 1 nor a replica, or the lab has no replicas
	PrimaryRole    NodeRole = "primary"
	// ExtraPrimaryRole accepts writes, though new connections of r go to another node: split brain.
	ExtraPrimaryRole NodeRole = "extra-primary"
	ReplicaRole      NodeRole = "replica"
)

// NodeView is a node in the picture of the topology.
type NodeView struct {
	Role       NodeRole  `json:"role"`
	IsOutdated bool      `json:"isOutdated"` // it has not been told of a failover
	Link       *LinkView `json:"link,omitempty"`
	Clients    []Lane    `json:"clients"`    // the first few that have a connection to it
	CutClients []Lane    `json:"cutClients"` // those that a partition separates from it
}

// LinkView is the replication stream into a replica.
type LinkView struct {
	Upstream  int      `json:"upstream"`
	IsCut     bool     `json:"isCut"`
	NeedsSync bool     `json:"needsSync"` // it starts again with all of the upstream node's data
	Lag       int      `json:"lag"`       // in units
	Pending   []string `json:"pending"`   // the steps behind the oldest few of them
}

// ReplicationArrow goes from a write to the step in which a replica applied it. For a full sync, From equals To.
type ReplicationArrow struct {
	From       int `json:"from"`
	FromLane   int `json:"fromLane"` // -1 unless a client wrote it
	FromServer int `json:"fromServer"`
	To         int `json:"to"`
	ToServer   int `json:"toServer"`
}

// NodeLane is the timeline's row for server 1 or one of its replicas.
type NodeLane struct {
	Server int    `json:"server"`
	Label  string `json:"label"`
}
