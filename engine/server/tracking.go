package server

import (
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server/commands"
)

// MaxTrackingPrefixes bounds one connection's prefixes in CLIENT TRACKING, each of which every write is tried against.
const MaxTrackingPrefixes = 1000

// tracking is a connection's part in client-side caching.
type tracking struct {
	redirect                         int64 // a CLIENT ID, or 0
	broadcast, optIn, optOut, noLoop bool
	hasCachingOverride               bool // CLIENT CACHING has made an exception of the next command
	isRedirectBroken                 bool // the connection that it redirects to has gone
	prefixes                         []string
	prefixesSize                     int64
	keys                             nameSet // read since they last changed; when broadcasting, changed and not yet sent
}

func (t *tracking) clone() *tracking {
	if t == nil {
		return nil
	}
	clone := *t
	clone.keys = t.keys.clone()
	return &clone
}

func (t *tracking) getRedirectID() int64 {
	if t == nil {
		return -1
	}
	return t.redirect
}

func (t *tracking) getPrefixes() []string {
	if t == nil {
		return nil
	}
	return t.prefixes
}

// visitTopics names what a tracking connection is in the index under.
func (t *tracking) visitTopics(c *conn, visit func(topicKind, topic, *conn)) {
	if t == nil {
		return
	}
	if visit(trackerTopic, topic{}, c); t.broadcast {
		visit(broadcasterTopic, topic{}, c)
		return
	}
	for key := range t.keys.all {
		visit(trackedTopic, topic{name: key}, c)
	}
}

func (t *tracking) listFlags() []string {
	if t == nil {
		return []string{"off"}
	}
	flags := []string{"on"}
	names := [...]string{"bcast", "optin", "caching-yes", "optout", "caching-no", "noloop", "broken_redirect"}
	for i, set := range [...]bool{t.broadcast, t.optIn, t.optIn && t.hasCachingOverride, t.optOut, t.optOut && t.hasCachingOverride, t.noLoop, t.isRedirectBroken} {
		if set {
			flags = append(flags, names[i])
		}
	}
	return flags
}

func (t *tracking) appendFingerprint(b []byte) []byte {
	if b = keyspace.AppendInt(b, t.getRedirectID()); t == nil {
		return b
	}
	b = keyspace.AppendStrings(keyspace.AppendStrings(b, t.listFlags()), t.prefixes)
	return t.keys.appendFingerprint(b)
}

func handleClientTracking(c *callContext) resp.Value {
	c.Observe(Statistics)
	next := &tracking{}
	for o := c.ReadOptions(3); o.HasMore(); {
		switch {
		case o.Accept("REDIRECT", 1):
			if next.redirect != 0 {
				return resp.Error("ERR A client can only redirect to a single other client")
			}
			if next.redirect = c.ParseInt(o.Next()); c.server.findByClientID(next.redirect) == nil {
				c.Fail(resp.Error("ERR The client ID you want redirect to does not exist"))
			}
		case o.Accept("PREFIX", 1):
			next.prefixes = append(next.prefixes, o.Next())
		case o.Accept("BCAST", 0):
			next.broadcast = true
		case o.Accept("OPTIN", 0):
			next.optIn = true
		case o.Accept("OPTOUT", 0):
			next.optOut = true
		case o.Accept("NOLOOP", 0):
			next.noLoop = true
		default:
			c.Fail(commands.ErrSyntax)
		}
	}
	isEnabled := c.ParseEither(c.Args[2], "ON", "OFF", false)
	if c.Failed() {
		return c.Failure()
	}
	if !isEnabled {
		c.server.stopTracking(c.conn)
		return resp.OK
	}
	current := c.conn.tracking
	if len(next.prefixes)+len(current.getPrefixes()) > MaxTrackingPrefixes {
		return c.FailUnsupported("ERR txlab tracks at most %d prefixes for one connection", MaxTrackingPrefixes)
	}
	if rejection := next.checkConflicts(current); rejection.IsError() || !c.reserveNames(next.prefixes) {
		return rejection
	}
	if next.broadcast && len(next.prefixes) == 0 {
		next.prefixes = []string{""}
	}
	if current == nil {
		next.visitTopics(c.conn, c.server.addMember)
	} else {
		next.keys, next.prefixes = current.keys, append(next.prefixes, current.prefixes...)
	}
	slices.Sort(next.prefixes)
	next.prefixes = slices.Compact(next.prefixes)
	next.prefixesSize, c.conn.tracking = estimateNamesSize(next.prefixes...), next
	return resp.OK
}

func (t *tracking) checkConflicts(current *tracking) resp.Value {
	const disableFirstSuffix = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !t.broadcast && len(t.prefixes) > 0:
		return resp.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case current != nil && current.broadcast != t.broadcast:
		return resp.Error("ERR You can't switch BCAST mode on/off" + disableFirstSuffix)
	case t.broadcast && (t.optIn || t.optOut):
		return resp.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case t.optIn && t.optOut:
		return resp.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case current != nil && (t.optIn && current.optOut || t.optOut && current.optIn):
		return resp.Error("ERR You can't switch OPTIN/OPTOUT mode" + disableFirstSuffix)
	}
	const overlap = "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
	for i, prefix := range t.prefixes {
		overlaps := func(other string) bool { return strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) }
		if j := slices.IndexFunc(current.getPrefixes(), overlaps); j >= 0 {
			return commands.Errorf(overlap, prefix, "an existing", current.prefixes[j])
		}
		if j := slices.IndexFunc(t.prefixes[i+1:], overlaps); j >= 0 {
			return commands.Errorf(overlap, prefix, "another provided", t.prefixes[i+1+j])
		}
	}
	return resp.Null
}

func (s *Server) stopTracking(c *conn) {
	c.tracking.visitTopics(c, s.removeMember)
	c.tracking = nil
}

func handleClientCaching(c *callContext) resp.Value {
	t := c.conn.tracking
	if t == nil {
		return resp.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	}
	switch isCaching := c.ParseEither(c.Args[2], "YES", "NO", false); {
	case c.Failed():
	case isCaching && !t.optIn:
		return resp.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !isCaching && !t.optOut:
		return resp.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	default:
		t.hasCachingOverride = true
	}
	return resp.OK
}

func handleClientGetRedir(c *callContext) resp.Value {
	return resp.Int(c.conn.tracking.getRedirectID())
}

func handleClientTrackingInfo(c *callContext) resp.Value {
	t := c.conn.tracking
	return resp.Map(
		resp.Bulk("flags"), resp.Set(resp.Bulks(t.listFlags()).Items...),
		resp.Bulk("redirect"), resp.Int(t.getRedirectID()),
		resp.Bulk("prefixes"), resp.Bulks(t.getPrefixes()),
	)
}

// trackReads records the keys that a tracking connection's command, or its script's, has read.
func (s *Server) trackReads(c *callContext) {
	t := s.currentConn.tracking
	if c.command.Flags&(commands.ReadOnly|commands.SkipMonitor) != commands.ReadOnly || t.broadcast || t.optIn && !t.hasCachingOverride || t.optOut && t.hasCachingOverride {
		return
	}
	for _, key := range c.command.Keys.Extract(c.Args) {
		switch limit := s.config.maxTrackedKeys; {
		case t.keys.has(key):
		case (limit == 0 || t.keys.len() < limit) && s.hasCapacityForNames(s.currentConn, key):
			t.keys.add(key)
			s.addMember(trackedTopic, topic{name: key}, s.currentConn)
		default:
			if limit == 0 || t.keys.len() < limit {
				s.raiseUnsupported("OOM txlab tracks at most %s of keys for one connection, and invalidates the rest at once", formatBytes(s.options.MaxMemory))
			}
			s.sendInvalidation(s.currentConn, resp.Bulks([]string{key})) // the tracking limit is reached
		}
	}
}

// invalidate notifies the connections that may have cached a key that it has changed.
func (s *Server) invalidate(key string) {
	shouldNotify := func(c *conn) bool { return !c.tracking.noLoop || s.currentConn == nil || s.currentConn.id != c.id }
	for _, id := range s.getMembers(trackedTopic, topic{name: key}) {
		c := s.editConn(id)
		if c.tracking.keys.remove(key); shouldNotify(c) {
			s.sendInvalidation(c, resp.Bulks([]string{key}))
		}
	}
	delete(s.index.members[trackedTopic], topic{name: key})
	for _, id := range s.getMembers(broadcasterTopic, topic{}) {
		c := s.getConn(id)
		if shouldNotify(c) && slices.ContainsFunc(c.tracking.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			if c.tracking.keys.len() == 0 {
				s.broadcasting = append(s.broadcasting, id)
			}
			s.editConn(id).tracking.keys.add(key)
		}
	}
}

// invalidateAll notifies every tracking connection of a flush.
func (s *Server) invalidateAll() {
	for _, id := range s.getMembers(trackerTopic, topic{}) {
		c := s.editConn(id)
		if !c.tracking.broadcast {
			c.tracking.keys = nameSet{}
		}
		s.sendInvalidation(c, resp.Null)
	}
	s.index.members[trackedTopic] = nil
}

// broadcastInvalidations sends what a whole command has changed, in one message for each prefix.
func (s *Server) broadcastInvalidations() {
	for _, id := range s.broadcasting {
		c := s.editConn(id)
		if c == nil || c.tracking == nil || !c.tracking.broadcast {
			continue
		}
		changed := c.tracking.keys.listSorted()
		c.tracking.keys = nameSet{}
		for _, prefix := range c.tracking.prefixes {
			from, _ := slices.BinarySearch(changed, prefix)
			to := from
			for to < len(changed) && strings.HasPrefix(changed[to], prefix) {
				to++
			}
			if from < to {
				s.sendInvalidation(c, resp.Bulks(changed[from:to]))
			}
		}
	}
	s.broadcasting = s.broadcasting[:0]
}

func (s *Server) sendInvalidation(c *conn, keys resp.Value) {
	s.dependencies |= OtherConnections | Statistics
	to, redirect := c, c.tracking.redirect
	if redirect != 0 {
		to = s.findByClientID(redirect)
	}
	switch {
	case to == nil:
		c.tracking.isRedirectBroken = true
		if c.protocol == 3 {
			s.deliver(c, Message, resp.Push(resp.Bulk("tracking-redir-broken"), resp.Int(redirect)))
		}
	case to.protocol == 3:
		s.deliver(to, Message, resp.Push(resp.Bulk("invalidate"), keys))
	case redirect != 0 && to.isSubscribed():
		s.deliver(to, Message, resp.Push(resp.Bulk("message"), resp.Bulk("__redis__:invalidate"), keys))
	}
}
