//go:build redis

package fuzz

import (
	"regexp"
	"slices"
	"strings"

	"txlab/engine/keyspace"
	"txlab/engine/resp"
	"txlab/engine/server"
	"txlab/engine/transcript"
)

const (
	// nondeterministic marks a command that would leave data which Redis does not leave the same way twice. It is not sent.
	nondeterministic transcript.Rule = "unrepeatable"
	// storesInAnyOrder marks a command that fills a set in the order of a hash table. It is sent if that does not show.
	storesInAnyOrder transcript.Rule = "stores in any order"
)

func indexRulesByName(names map[transcript.Rule]string) map[string]transcript.Rule {
	rules := map[string]transcript.Rule{}
	for rule, list := range names {
		for name := range strings.SplitSeq(list, ", ") {
			rules[name] = rule
		}
	}
	return rules
}

// normalizationRules are for the commands whose replies Redis does not give the same way each time, or that describe the server itself.
var normalizationRules = indexRulesByName(map[transcript.Rule]string{
	transcript.Unordered: "KEYS, SPOP, SUNION, SDIFF, CONFIG GET, PUBSUB CHANNELS, PUBSUB SHARDCHANNELS, CLUSTER GETKEYSINSLOT",
	transcript.Deep:      "FUNCTION LIST",
	transcript.Digits:    "TIME, CLUSTER SHARDS", // the frozen clock makes Redis repeat a microsecond
	transcript.Shape:     "LASTSAVE, INFO, CLIENT ID, CLIENT INFO, CLIENT LIST, MEMORY USAGE, ROLE",
	transcript.Kind:      "HELLO, COMMAND, COMMAND COUNT, COMMAND LIST, COMMAND DOCS, COMMAND INFO, MEMORY STATS, SLOWLOG GET, SLOWLOG LEN",
})

// hashTableRules apply when a key is a hash or a set in the encoding that has no order.
var hashTableRules = indexRulesByName(map[transcript.Rule]string{
	transcript.Unordered: "SMEMBERS, SINTER, SRANDMEMBER, HKEYS, HVALS, HRANDFIELD",
	transcript.Pairs:     "HGETALL",
})

func hasKeyword(args []string, keyword string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, keyword) })
}

// selectRule returns how to compare the reply to a command, given the server on which it runs.
func selectRule(s *server.Server, db int, args []string, hasReplica bool) transcript.Rule {
	name := server.ResolveCommandName(args)
	keys, _ := server.ExtractKeys(args)
	anyValue := func(predicate func(keyspace.Value) bool) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			value := s.Keyspace().DB(db).Get(key)
			return value != nil && predicate(value)
		})
	}
	hasEncoding := func(encoding string) bool {
		return anyValue(func(value keyspace.Value) bool { return value.Encoding() == encoding })
	}
	isPast := func(unit int64) func(string) bool {
		return func(arg string) bool {
			time, ok := resp.ParseInt(arg)
			return ok && time <= s.Now()/unit
		}
	}
	switch {
	case strings.HasSuffix(name, " HELP"):
		return transcript.Kind
	case (strings.Contains(name, "LEX") || hasKeyword(args, "BYLEX")) && anyValue(lacksLexicalOrder):
		return nondeterministic
	case name == "MSETEX" && (matchesAnyAfter(args, "EXAT", isPast(1000)) || matchesAnyAfter(args, "PXAT", isPast(1))):
		return nondeterministic // Redis stores the keys, and finds out later that they have expired
	case name == "SET" && hasKeyword(args, "GET") && (matchesAnyAfter(args, "IFDEQ", isMalformedDigest) || matchesAnyAfter(args, "IFDNE", isMalformedDigest)):
		return nondeterministic // Redis sends two replies
	case strings.HasPrefix(name, "FUNCTION") && hasKeyword(args, "a\r\nb"):
		return nondeterministic // Redis quotes the line break in its error, which breaks the protocol
	case strings.HasPrefix(name, "COMMAND GETKEYS") && slices.ContainsFunc(args[:min(len(args), 5)], isMalformedCount):
		return nondeterministic // Redis reads what it can of a number of keys, though the command itself would be refused
	case s.Config().IsCluster && slices.ContainsFunc(args[:min(len(args), 4)], isMalformedCount):
		return nondeterministic // and routes the command by it
	case s.Config().IsCluster && strings.HasPrefix(name, "XREAD") && len(keys) > 1:
		return nondeterministic // Redis finds no keys in a malformed one, and so gives another error first
	case name == "INCREX" && hasReplica:
		return nondeterministic // a real replica reports it as a SET
	case name == "HSETEX" && hasReplica && (matchesAnyAfter(args, "EXAT", isPast(1000)) || matchesAnyAfter(args, "PXAT", isPast(1)) || hasKeyword(args, "0")):
		return nondeterministic // Redis replicates only the deletion, which may dirty no watch
	case name == "CONFIG GET" && slices.ContainsFunc(args, isPattern):
		return transcript.Shape // the port and the directory are Redis's own
	case name == "CONFIG SET" && matchesAnyAfter(args, notifications, func(flags string) bool { return !slices.Contains(settings[notifications], flags) }):
		return nondeterministic // Redis loses some flags when it puts back the old value
	case strings.HasPrefix(name, "SORT") && matchesAnyAfter(args, "BY", isPattern) && anyValue(hasType(keyspace.TypeSortedSet)):
		return nondeterministic // Redis looks up a sorted set's members in the order of a hash table
	case name == "XIDMPRECORD" && len(keys) > 0 && len(args[4]) < len(futureID) && anyValue(hasType(keyspace.TypeStream)):
		return nondeterministic // Redis deletes the idempotency record of an old entry at some time in the next second
	case strings.HasPrefix(name, "SORT") && hasKeyword(args, "BY") && hasKeyword(args, "ALPHA") && hasKeyword(args, "LIMIT"):
		return nondeterministic // ties are left as a partial sort happens to leave them
	case strings.HasPrefix(name, "SORT") && hasKeyword(args, "BY") && hasEncoding("hashtable"):
		return nondeterministic // or as a hash table has them
	case name == "HRANDFIELD" && hasKeyword(args, "WITHVALUES") && hasEncoding("hashtable"):
		return transcript.Pairs
	case strings.HasPrefix(name, "S") && strings.HasSuffix(name, "STORE") && hasEncoding("hashtable"):
		return storesInAnyOrder
	case name == "SCAN", strings.HasSuffix(name, "SCAN") && (hasEncoding("hashtable") || hasEncoding("skiplist")):
		if slices.Equal(args[max(len(args)-2, 0):], fullScanPattern) && args[len(keys)+1] == "0" {
			return transcript.Scan
		}
		return transcript.Kind // the cursors differ
	case hashTableRules[name] != "" && hasEncoding("hashtable"):
		return hashTableRules[name]
	}
	return normalizationRules[name]
}

// hasUnspecifiedOrder reports whether a set shows nothing of the order in which it was filled.
func hasUnspecifiedOrder(s *server.Server, value keyspace.Value) bool {
	set, ok := value.(*keyspace.Set)
	return !ok || set.Len() == 1 || set.IsIntset() || set.Len() > s.Config().SetMaxListpackEntries && !set.IsPacked()
}

// lacksLexicalOrder is true of a large sorted set whose scores differ. What a range of names finds there depends on chance.
func lacksLexicalOrder(value keyspace.Value) bool {
	set, ok := value.(*keyspace.SortedSet)
	return ok && !set.IsPacked() && set.At(0).Score != set.At(set.Len()-1).Score
}

func hasType(t keyspace.Type) func(keyspace.Value) bool {
	return func(value keyspace.Value) bool { return value.Type() == t }
}

func isPattern(arg string) bool { return strings.Contains(arg, "*") }

var countPrefixPattern = regexp.MustCompile(`^\s*[+-]?0*[1-9]`)

func isMalformedCount(arg string) bool {
	n, ok := resp.ParseInt(arg)
	return countPrefixPattern.MatchString(arg) && (!ok || n != int64(int32(n)))
}

func isMalformedDigest(arg string) bool { return len(arg) != 16 }

// matchesAnyAfter reports whether a keyword is followed by an argument that passes a test.
func matchesAnyAfter(args []string, keyword string, predicate func(string) bool) bool {
	for i, arg := range args[1:] {
		if strings.EqualFold(args[i], keyword) && predicate(arg) {
			return true
		}
	}
	return false
}

// fullScanPattern ends a scan that gives everything at once.
var fullScanPattern = splitValues("COUNT 1000")

// matches compares what Redis sent with what the engine did. Errors must always match exactly.
func matches(rule transcript.Rule, redis, engine string) bool {
	return redis == engine || !strings.HasPrefix(redis, "-") && rule.Matches(redis, engine)
}
