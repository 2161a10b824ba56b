//go:build redis

package fuzz

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/transcript"
)

// dataLimit excludes commands that allocate much more than their arguments, such as SETBIT far along.
const dataLimit = 256 << 10

// session runs steps on the engine and on Redis, whose clocks it keeps equal.
type session struct {
	redis          *oracle
	engine         *transcript.Engine
	rules          map[string]transcript.Rule // for what each client is waiting for
	beforeStep     *server.Server             // the engine as the current step found it
	isUncomparable bool                       // the current step has no one right outcome, as when a command inside it has a normalization rule
	claimAwaited   bool                       // Redis runs a blocked XREADGROUP with CLAIM again now and then, which marks its consumer as seen
	noTouchClients bool                       // under CLIENT NO-TOUCH, Redis keeps the idle time of a key that is overwritten
	events         []string                   // of the current step
	executedSteps  []step
	difference     string
	transcript     *transcript.Case
	clientPrefix   string                       // of its clients' names in the transcript
	replica        *replicaLink                 // nil unless this is a primary with a replica
	links          *transcript.EngineReplicaSet // nil unless this is either of those

	skipped, normalized, expired int
}

func newSession(redis *oracle, options server.Options) *session {
	redis.reset()
	s := &session{redis: redis, rules: map[string]transcript.Rule{}, transcript: &transcript.Case{Rules: map[int]transcript.Rule{}}}
	s.engine = transcript.NewEngine()
	options.Seed, options.Now, options.RealTime, options.MaxMemory = 1, startTime, true, dataLimit
	s.engine.Server = server.New(options)
	collectOutput(s.engine)
	return s
}

func (s *session) server() *server.Server { return s.engine.Server }

func (s *session) info(client string) server.ConnInfo {
	return s.server().DescribeConn(s.engine.Handle(client))
}

func (s *session) subscriptions(client string) int { return len(s.info(client).Subscriptions) }

// collectOutput takes what each client has been sent, in the order of allClients.
func collectOutput(e *transcript.Engine) []string {
	output := make([]string, len(allClients))
	for i, client := range allClients {
		output[i] = e.Drain(client)
	}
	return output
}

// OnCommand and OnChange make the session an observer of the engine.
func (s *session) OnCommand(_ int, args []string, reply resp.Value) {
	// Redis leaves this error out of the reply to EXEC, which is then cut short.
	s.isUncomparable = s.isUncomparable || strings.HasPrefix(reply.Str, "WRONGPASS")
	for db := range 2 {
		// The command may have overwritten the very value that made it nondeterministic.
		s.isUncomparable = s.isUncomparable || selectRule(s.server(), db, args, s.links != nil) != transcript.Exact || selectRule(s.beforeStep, db, args, s.links != nil) != transcript.Exact
	}
}

func (s *session) OnChange(change keyspace.Change) {
	s.events = append(s.events, change.Event)
	// A real replica keeps the stale count in the bytes that later commands change. A unit replaces them.
	s.isUncomparable = s.isUncomparable || change.Event == "pfcount" && s.server().IsReplica()
}

// corruptsProtocol reports whether a command would lead Redis to send messages in no fixed order, or broken ones.
func (s *session) corruptsProtocol(st step, name string) bool {
	switch name {
	case "UNSUBSCRIBE", "SUNSUBSCRIBE":
		return len(st.args) == 1 && (s.subscriptions(st.client) > 1 || s.info(st.client).InMulti)
	case "PSUBSCRIBE":
		return slices.ContainsFunc(st.args[1:], func(pattern string) bool { return pattern != "*" })
	case "CLIENT REPLY":
		return s.info(st.client).InMulti // Redis then cuts the reply to EXEC short
	case "CLIENT TRACKING":
		return hasKeyword(st.args, "BCAST")
	}
	return false
}

// refersToClient reports whether a command may hold the ID of a connection, which is not the same on both servers.
func refersToClient(args []string) bool {
	return hasKeyword(args[:1], "CLIENT") && slices.ContainsFunc(args, func(arg string) bool {
		id, _ := resp.ParseInt(arg)
		return 0 < id && id < 100
	})
}

// dryRun runs a command on the engine. If Redis could answer it in more ways than a rule covers, it is rolled back.
func (s *session) dryRun(st step) (output []string, ok bool) {
	info, name := s.info(st.client), server.ResolveCommandName(st.args)
	rule := selectRule(s.server(), info.DB, st.args, s.links != nil)
	if s.claimAwaited && (name == "XINFO CONSUMERS" || name == "XINFO STREAM" && hasKeyword(st.args, "FULL")) ||
		s.noTouchClients && name == "OBJECT IDLETIME" || s.clientPrefix == replicaPrefix && (strings.HasPrefix(name, "OBJECT") || name == "XINFO STREAM" && hasKeyword(st.args, "FULL") || name == "XINFO CONSUMERS") && rule == transcript.Exact {
		rule = transcript.Shape
	}
	if rule == nondeterministic || info.InMulti && rule != transcript.Exact || s.corruptsProtocol(st, name) || refersToClient(st.args) {
		return nil, false
	}
	s.beforeStep, s.isUncomparable, s.events = s.server().Clone(), false, nil
	restoreLinks := func() {}
	if s.links != nil {
		restoreLinks = s.links.SaveLinks()
	}
	s.server().SetObserver(s)
	s.server().DrainDependencies()
	s.engine.Send(st.client, st.args)
	output = collectOutput(s.engine)
	dependencies := s.server().DrainDependencies()
	if dependencies&server.Random != 0 {
		_, writes := server.ExtractKeys(st.args)
		rule, s.isUncomparable = transcript.Shape, s.isUncomparable || writes || name == "EXEC" || strings.Contains(name, "EVAL") || strings.Contains(name, "FCALL")
	}
	if rule == storesInAnyOrder {
		rule, s.isUncomparable = transcript.Exact, !hasUnspecifiedOrder(s.server(), s.server().Keyspace().DB(info.DB).Get(st.args[1]))
	}
	if slices.Contains(s.events, "xgroup-createconsumer") && s.links != nil && name != "XGROUP CREATECONSUMER" && name != "XREADGROUP" {
		s.isUncomparable = true // Redis does not replicate a consumer that XCLAIM or XAUTOCLAIM creates and gives nothing
	}
	if slices.Contains(s.events, "hdel") && s.links != nil && name != "HDEL" && name != "HGETDEL" {
		s.isUncomparable = true // Redis replicates a deadline in the past as one HDEL for each field
	}
	s.rules[st.client] = rule
	s.noTouchClients = s.noTouchClients || name == "CLIENT NO-TOUCH"
	s.claimAwaited = s.claimAwaited || hasKeyword(st.args, "CLAIM") && s.info(st.client).Blocked
	all := strings.Join(output, "")
	refused := dependencies&(server.Unsupported|server.OutOfBudget) != 0
	// With replies off, Redis keeps a connection after QUIT, since it closes one only once it has written to it.
	disconnectsWithoutReply := slices.Contains(output, transcript.Disconnected)
	// It also confirms a queued subscription then, with no reply to EXEC around it.
	isQueuedWithoutReply := info.InMulti && strings.HasSuffix(name, "SUBSCRIBE") && all == ""
	if !s.isUncomparable && !refused && !disconnectsWithoutReply && !isQueuedWithoutReply {
		return output, true
	}
	s.engine.Server = s.beforeStep
	restoreLinks()
	collectOutput(s.engine)
	return nil, false
}

// runStep runs a step on both, unless it cannot be compared. It describes any difference.
func (s *session) runStep(st step) (difference string) {
	switch {
	case st.client == "":
		return s.tick(st)
	case st.args == nil:
		s.executedSteps = append(s.executedSteps, st)
		s.reconnect(st.client)
		return ""
	case s.info(st.client).Blocked:
		return ""
	}
	output, ok := s.dryRun(st)
	if !ok {
		s.skipped++
		if server.ResolveCommandName(st.args) == "EXEC" && s.info(st.client).InMulti {
			return s.runStep(step{client: st.client, args: splitValues("DISCARD")})
		}
		return ""
	}
	if s.executedSteps = append(s.executedSteps, st); s.rules[st.client] != transcript.Exact {
		s.normalized++
	}
	s.redis.send(st.client, st.args)
	return s.compare(st, output, matches)
}

type formatComparison func(rule transcript.Rule, redis, engine string) bool

// compare describes any difference between what each client gets from Redis and got from the engine.
func (s *session) compare(st step, output []string, isEqual formatComparison) (difference string) {
	received, differs := s.pollReplies(output, isEqual)
	s.record(st, received, differs)
	if differs >= 0 {
		return fmt.Sprintf("client %s\n  Redis %.700q\n  txlab %.700q", allClients[differs], received[differs], output[differs])
	}
	for i, client := range allClients {
		if strings.HasSuffix(received[i], transcript.Disconnected) {
			s.reconnect(client)
		} else if !s.info(client).Blocked {
			delete(s.rules, client)
		}
	}
	return ""
}

// pollReplies takes what Redis sends each client, until all of it matches or no more is likely to come.
// It returns the position in allClients of one whose replies differ, or -1.
func (s *session) pollReplies(output []string, isEqual formatComparison) (received []string, differs int) {
	// Redis writes a long reply in parts, serves waiters an iteration of its event loop later, and flushes in another thread.
	const attempts, slowAttempts, pause = 4, 200, 10 * time.Millisecond
	received = make([]string, len(allClients))
	for iteration := 0; ; iteration++ {
		s.redis.synchronize()
		differs = -1
		for i, client := range allClients {
			received[i] += s.redis.readAvailable(client)
			if !isEqual(s.rules[client], received[i], output[i]) {
				differs = i
			}
		}
		if differs < 0 || iteration == slowAttempts || iteration >= attempts && !strings.HasPrefix(output[differs], received[differs]) {
			return received, differs
		}
		if iteration >= attempts {
			time.Sleep(pause)
		}
	}
}

func (s *session) reconnect(client string) {
	s.engine.Close(client)
	collectOutput(s.engine)
	s.redis.connect(client)
	delete(s.rules, client)
	s.transcript.Steps = append(s.transcript.Steps, []string{transcript.Close, s.clientPrefix + client})
}

// record adds a command to the transcript, with a read for each client that was sent something.
func (s *session) record(st step, received []string, differs int) {
	add := func(client string, words ...string) {
		if rule := s.rules[client]; rule != transcript.Exact {
			s.transcript.Rules[len(s.transcript.Steps)] = rule
		}
		s.transcript.Steps = append(s.transcript.Steps, words)
	}
	sender := slices.Index(allClients, st.client)
	if sender >= 0 {
		if replies, _ := transcript.Parse(received[sender]); len(replies) == 1 {
			add(st.client, append([]string{s.clientPrefix + st.client}, st.args...)...)
		} else {
			add("", append([]string{transcript.Send, s.clientPrefix + st.client}, st.args...)...)
			sender = -1
		}
	}
	for i, client := range allClients {
		if i != sender && (received[i] != "" || i == differs) {
			add(client, transcript.Drain, s.clientPrefix+client)
		}
	}
}
