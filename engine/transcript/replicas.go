package transcript

import (
	"strconv"
	"strings"
	"time"

	"txlab/engine/resp"
)

// LinkClient is the client whose commands control replication, in a case with replicas. A node is an index, and node 0 starts as the primary.
//
//	link: replicate 1   node 1 applies its next unit; the reply is 0 if there is none
//	link: lag 1         the reply is how many units are held back from node 1
//	link: cut 1         node 1's link goes silent, until "heal 1"
//	link: follow 1 0    node 1 becomes a replica of node 0, with a full resync
const LinkClient = "link"

// replicaInitials are the first letters of the names of the clients of nodes 1 and 2. Any other client is node 0's.
const replicaInitials = "RS"

// Links is the replication between some nodes, in which a unit reaches a replica only on request.
type Links interface {
	// Replicate applies a replica's next unit and acknowledges it. It reports whether there was one.
	Replicate(node int) (bool, error)
	// CountHeldUnits counts the units that a replica has yet to apply.
	CountHeldUnits(node int) (int, error)
	// SetCut makes a replica's link silent, or heals it. Neither end is told.
	SetCut(node int, isCut bool) error
	// Follow makes a node a replica, and returns once a full resync has replaced its data.
	Follow(node, primary int) error
}

// Router is a Target that sends each client to its node, and LinkClient to the links.
type Router struct {
	nodes     []Target
	links     Links
	sleep     func(time.Duration)
	stop      func()
	linkReply string
}

func (r *Router) findNode(client string) Target {
	return r.nodes[1+strings.IndexByte(replicaInitials, client[0])]
}

// RunLinkCommand runs a command of LinkClient.
func RunLinkCommand(links Links, args []string) resp.Value {
	node, _ := strconv.Atoi(args[1])
	var err error
	reply := resp.OK
	switch args[0] {
	case "replicate":
		var isApplied bool
		if isApplied, err = links.Replicate(node); isApplied {
			reply = resp.Int(1)
		} else {
			reply = resp.Int(0)
		}
	case "lag":
		var count int
		count, err = links.CountHeldUnits(node)
		reply = resp.Int(count)
	case "cut", "heal":
		err = links.SetCut(node, args[0] == "cut")
	case "follow":
		primary, _ := strconv.Atoi(args[2])
		err = links.Follow(node, primary)
	default:
		panic("transcript: unknown link command " + args[0])
	}
	if err != nil {
		return resp.Error(err.Error())
	}
	return reply
}

// Send implements Target.
func (r *Router) Send(client string, args []string) {
	if client == LinkClient {
		r.linkReply = string(resp.Append(nil, RunLinkCommand(r.links, args), 2))
	} else {
		r.findNode(client).Send(client, args)
	}
}

// Read implements Target.
func (r *Router) Read(client string) string {
	if client == LinkClient {
		return r.linkReply
	}
	return r.findNode(client).Read(client)
}

// Drain implements Target.
func (r *Router) Drain(client string) string { return r.findNode(client).Drain(client) }

// Close implements Target.
func (r *Router) Close(client string) { r.findNode(client).Close(client) }

// Sleep implements Target.
func (r *Router) Sleep(d time.Duration) { r.sleep(d) }

// Synchronize implements Target.
func (r *Router) Synchronize() { r.nodes[0].Synchronize() }

// Stop implements Target.
func (r *Router) Stop() { r.stop() }
