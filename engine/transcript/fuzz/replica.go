//go:build redis

package fuzz

import (
	"fmt"
	"slices"

	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/transcript"
)

// replicaPrefix starts the names of the replica's clients in a transcript.
const replicaPrefix = "R"

const replicaNotifications = "Eg$lshzxenS"

// replicaLink is the replica of a session, and its link, in the engine and in Redis.
type replicaLink struct {
	*session
	engineLinks *transcript.EngineReplicaSet
	redisLinks  *transcript.ReplicaSet
}

// attachReplica gives a new session an empty replica.
func (s *session) attachReplica(redis *oracle, links *transcript.ReplicaSet) {
	redis.recordError(links.Promote(1)) // a replica cannot be emptied
	replica := newSession(redis, server.Options{})
	replica.transcript, replica.clientPrefix = s.transcript, replicaPrefix
	redis.recordError(links.Follow(1, 0))
	s.replica = &replicaLink{replica, transcript.NewEngineReplicaSet(s.engine, replica.engine), links}
	s.links, replica.links = s.replica.engineLinks, s.replica.engineLinks
}

// runLinkStep runs a command of transcript.LinkClient, and compares its reply and what it sends to the clients of both nodes.
func (s *session) runLinkStep(st step) (difference string) {
	s.executedSteps = append(s.executedSteps, st)
	s.transcript.Steps = append(s.transcript.Steps, append([]string{transcript.LinkClient}, st.args...))
	expected, actual := transcript.RunLinkCommand(s.replica.redisLinks, st.args), transcript.RunLinkCommand(s.replica.engineLinks, st.args)
	if expected.Int != actual.Int || expected.Str != actual.Str {
		held, _ := s.replica.redisLinks.ListHeldUnits(1)
		return fmt.Sprintf("the link\n  Redis %s, holding %.700s\n  txlab %s", resp.FormatBrief(expected, 100), resp.FormatBrief(resp.Array(slices.Concat(held...)...), 700), resp.FormatBrief(actual, 100))
	}
	for _, node := range []*session{s.replica.session, s} {
		if difference = node.compare(step{}, collectOutput(node.engine), matches); difference != "" {
			break
		}
	}
	return difference
}

func makeLinkStep(line string) step {
	return step{client: transcript.LinkClient, args: splitValues(line)}
}

// generateReplicatedSteps mixes the primary's steps with replication, failover, and the same kinds of step on the replica.
func (g *generator) generateReplicatedSteps() []step {
	switch isReplica := g.session.replica.server().IsReplica(); {
	case !isReplica && g.drawOneIn(15), g.drawOneIn(300):
		return []step{makeLinkStep("follow 1 0")}
	case g.drawOneIn(150):
		return []step{{client: "A", args: splitValues("REPLICAOF NO ONE"), isOnReplica: true}, makeLinkStep("lag 1")}
	case g.drawOneIn(100):
		return []step{{client: "A", args: splitValues("CONFIG SET min-replicas-to-write", pick(g.Rand, splitValues("0 0 0 2")))}}
	case g.drawOneIn(20):
		return []step{{client: pick(g.Rand, activeClients), args: splitValues("WAIT", pick(g.Rand, splitValues("0 1 1 2")), pick(g.Rand, splitValues("0 100")))}}
	case g.drawOneIn(8):
		return g.generateOnReplica(func(g *generator) []step { return makeWatchSteps(g.pickKey(g.focus[0]), makeLinkStep("replicate 1")) })
	case g.drawOneIn(4):
		return []step{makeLinkStep("replicate 1"), makeLinkStep("lag 1")}
	case g.drawOneIn(8):
		return g.generateOnReplica(func(g *generator) []step { return g.generateInspection(g.pickKey(g.focus[0])) })
	case g.drawOneIn(3):
		return g.generateOnReplica((*generator).generateSteps)
	}
	return append(g.generateSteps(), makeLinkStep("lag 1"))
}

func (g *generator) generateOnReplica(generate func(*generator) []step) []step {
	onReplica := *g
	onReplica.session = g.session.replica.session
	return moveToReplica(generate(&onReplica))
}

func moveToReplica(steps []step) []step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].isOnReplica = steps[i].client != "" && steps[i].client != transcript.LinkClient
		// A real replica runs commands, and so also reports the keys that they miss, and the commands that stand in for others.
		if index := slices.Index(steps[i].args, notifications); index > 0 && index+1 < len(steps[i].args) {
			steps[i].args = slices.Clone(steps[i].args)
			steps[i].args[index+1] = replicaNotifications
		}
	}
	return steps
}
