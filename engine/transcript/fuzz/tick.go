//go:build redis

package fuzz

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/transcript"
)

func nextDeadline(s *server.Server) (next int64, due bool) {
	next, due = s.NextExpiry()
	if timeout, ok := s.NextTimeout(); ok && (!due || timeout < next) {
		return timeout, true
	}
	return next, due
}

// nextStop is where a tick ends: just after the first deadline that it reaches, so that few things happen at once.
// It is never at a deadline, since Redis lets a key live through that millisecond.
func nextStop(s *server.Server, milliseconds int64) int64 {
	stop := s.Now() + milliseconds
	if next, due := nextDeadline(s); due && next <= stop {
		for s = s.Clone(); due && next <= stop; next, due = nextDeadline(s) {
			s.Advance(next)
			stop = s.Now() + 1
		}
	}
	return stop
}

// expiresWithItsFields reports whether both a hash and one of its fields are due by a time. Redis may see either first.
func expiresWithItsFields(s *server.Server, time int64) bool {
	isDue := func(deadline int64) bool { return deadline != 0 && deadline <= time }
	for db := range keyspace.Databases {
		for entry := range s.Keyspace().DB(db).EntriesFrom("") {
			if hash, ok := entry.Value.(*keyspace.Hash); ok && isDue(entry.Deadline) && isDue(hash.NextDeadline()) {
				return true
			}
		}
	}
	return false
}

var expiryCounters = regexp.MustCompile(`\nexpired_(sub)?keys:(\d+)`)

// expiries counts keys and fields.
type expiries [2]int

// parseExpiries reads a reply to INFO.
func parseExpiries(info string) (counts expiries) {
	for _, match := range expiryCounters.FindAllStringSubmatch(info, -1) {
		counts[min(len(match[1]), 1)], _ = strconv.Atoi(match[2])
	}
	return counts
}

func (e expiries) subtract(before expiries) expiries {
	return expiries{e[0] - before[0], e[1] - before[1]}
}

// tick moves both clocks, and waits until Redis has expired as much as the engine did.
func (s *session) tick(st step) (difference string) {
	count := func() expiries { return parseExpiries(s.server().Query(splitValues("INFO stats")).Str) }
	stop := nextStop(s.server(), st.milliseconds)
	if expiresWithItsFields(s.server(), stop) || s.replica != nil && !s.replica.canFollowTick(stop) {
		s.skipped++
		return ""
	}
	before, elapsed := count(), stop-s.server().Now()
	s.engine.Sleep(time.Duration(elapsed) * time.Millisecond)
	expired, output := count().subtract(before), collectOutput(s.engine)
	s.executedSteps, s.expired = append(s.executedSteps, st), s.expired+expired[0]+expired[1]
	s.transcript.Steps = append(s.transcript.Steps, []string{transcript.Sleep, strconv.FormatInt(elapsed, 10)})
	if !s.redis.setTime(s.server().Now(), expired) {
		return fmt.Sprintf("Redis did not expire %d keys and %d fields, as txlab did", expired[0], expired[1])
	}
	if s.replica != nil {
		s.replica.engine.Sleep(time.Duration(elapsed) * time.Millisecond)
		s.replica.redis.setTime(stop, expiries{})
		difference = s.replica.compare(st, collectOutput(s.replica.engine), matchesInAnyOrder)
	}
	return cmp.Or(difference, s.compare(st, output, matchesInAnyOrder))
}

func matchesInAnyOrder(_ transcript.Rule, redis, engine string) bool {
	return slices.Equal(normalizeOrder(redis), normalizeOrder(engine))
}

// canFollowTick reports whether the replica is still one, and has no deadline at the time where the primary's tick ends.
func (r *replicaLink) canFollowTick(stop int64) bool {
	replica := r.server().Clone()
	replica.Advance(stop - 1)
	next, isDue := nextDeadline(replica)
	return replica.IsReplica() && (!isDue || next != stop)
}

var fieldLists = regexp.MustCompile(`\d+:[^|\r]*,[^|\r]*\r`)

// normalizeOrder sorts replies, and the fields that each lists, since Redis comes upon what is due together in no fixed order.
func normalizeOrder(raw string) (replies []string) {
	values, ok := transcript.Parse(raw)
	if !ok {
		return []string{raw}
	}
	for _, value := range values {
		replies = append(replies, fieldLists.ReplaceAllStringFunc(string(resp.Append(nil, value, 3)), func(list string) string {
			return strings.Join(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(list, "\r"), ",")), ",")
		}))
	}
	slices.Sort(replies)
	return replies
}
