//go:build redis

package fuzz

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/server"
)

func splitValues(text string, extra ...string) []string {
	return append(strings.Fields(text), extra...)
}

// keysByGroup are the few keys that each group's commands mostly use. Now and then they use any.
var keysByGroup = map[string][]string{
	"string": splitValues("s1 s2"), "bitmap": splitValues("s1 s2"), "hash": splitValues("h1 h2"), "list": splitValues("l1 l2"),
	"set": splitValues("t1 t2 t3"), "sorted-set": splitValues("z1 z2 z3"), "stream": splitValues("x1 x1 x1 x2"),
	"geo": splitValues("z1 z1 z1 z2"), "hyperloglog": splitValues("p1 p2 s1"),
}

var allKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(keysByGroup))...))))

// futureID is ahead of the clock, so the * after it counts on from it.
const futureID = "9999999999999"

// edgeCaseValues may replace any argument.
var edgeCaseValues = splitValues(`0 1 -1 2 -2 -0 +1 01 1.0 1.5 .5 5. 1e2 0x10 1e400 1e-400 inf -inf +inf nan ( [ (1 - + * $ > ~ = x
	2147483647 2147483648 -2147483649 4294967296 4611686018427387904 9223372036854775807 9223372036854775808
	-9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616 1-1 0-0 1-* 1-2-3`,
	"", " ", " 1", "1 ", "a\r\nb", "\xff\xfe", "中文", strings.Repeat("w", 70))

const notifications = "notify-keyspace-events"

// settings are the parameters that sequences change, each with its default first.
var settings = map[string][]string{
	notifications:               {"", "KEA", "Eg$", "KAmnoc", replicaNotifications, "AKSTIV"},
	"hash-max-listpack-entries": splitValues("512 0 3"),
	"hash-max-listpack-value":   splitValues("64 2"),
	"set-max-intset-entries":    splitValues("512 0 3"),
	"set-max-listpack-entries":  splitValues("128 0 4"),
	"set-max-listpack-value":    splitValues("64 2"),
	"zset-max-listpack-entries": splitValues("128 0 4"),
	"zset-max-listpack-value":   splitValues("64 2"),
	"hll-sparse-max-bytes":      splitValues("3000 0 24 60"),
	"stream-node-max-entries":   splitValues("100 1 2 3 0"),
	"stream-node-max-bytes":     splitValues("4096 60 0"),
	"stream-idmp-maxsize":       splitValues("100 2"),
}

var settingNames = slices.Sorted(maps.Keys(settings))

// scripts run the command in their arguments.
var scripts = []string{
	"return redis.call(unpack(ARGV))",
	"return redis.pcall(unpack(ARGV))",
	// A map or a set becomes a table with no order, so it is listed by sorted key.
	"local function list(v) if type(v) ~= 'table' then return v end local t, r = v.map or v.set, {} " +
		"if not t then for i, item in ipairs(v) do v[i] = list(item) end return v end " +
		"for k in pairs(t) do r[#r+1] = k end table.sort(r) for i, k in ipairs(r) do r[i] = {k, list(t[k])} end return r end " +
		"redis.setresp(3) return list(redis.call(unpack(ARGV)))",
	"local a = redis.pcall(unpack(ARGV)) return {type(a), a, redis.pcall(unpack(ARGV))}",
	"#!lua flags=no-writes\nreturn redis.call(unpack(ARGV))",
}

var libraries = []string{
	"#!lua name=one\nredis.register_function('relay', function(keys, args) return redis.call(unpack(args)) end)",
	"#!lua name=two\nredis.register_function{function_name='peek', callback=function(keys, args) return redis.pcall(unpack(args)) end, flags={'no-writes'}}",
}

func computeDigests(texts []string) (digests []string) {
	for _, text := range texts {
		digests = append(digests, fmt.Sprintf("%x", sha1.Sum([]byte(text))))
	}
	return digests
}

var (
	smallNumbers = splitValues("0 0 1 1 2 2 3 5 10 -1 -1 -2 -5")
	values       = splitValues("a b 1 10 -5 1.5 3.0e3 9223372036854775807 ohmytext mynewtext", "", "\x00\xff", strings.Repeat("v", 50))
	members      = splitValues("a b c d aa 1 2 3 -7 300", "")
	scores       = splitValues("0 0 1 1 2 3 -1 1.5 0.1 0.2 -0 1e17 1e300 inf -inf")
	scoreBounds  = splitValues("-inf -inf +inf +inf 0 1 2 3 (0 (1 (2 1.5 (inf")
	nameBounds   = splitValues("- - + + [a (a [b (c [1 (3 [ (")
	entryIDs     = splitValues("1 2 3 4 5 6 7 1-1 2-1 0", futureID, futureID+"-1", futureID+"-2")
	idBounds     = slices.Concat(splitValues("- - - - + + + + (1 (3-0 (2-1"), entryIDs)
	// A sequence lasts some seconds, so the short times run out in it.
	ticks          = []int64{1, 10, 100, 499, 500, 1000, 2500}
	relativeMillis = splitValues("1 5 100 499 500 1000 1500 4000 900000000 0 -1")
)

// makeNearDeadlines lists times that a sequence is likely to pass, in units of unit milliseconds.
func makeNearDeadlines(unit int64) (times []string) {
	for _, delay := range []int64{0, 1000, 2000, 4000, 7000, 12_000} {
		times = append(times, fmt.Sprint((startTime+delay)/unit))
	}
	return times
}

// arguments has the likely values of each kind of argument. A kind may be narrowed by a command's name or by its group.
// Any other kind is a small number.
var arguments = indexByName(map[string][]string{
	"value, message, arg, hash value":     values,
	"member, element, pivot, field":       members,
	"score, weight, sorted-set increment": scores,
	"increment, decrement, low, high":     splitValues("1 2 -1 -3 0 10 0.1 2.5 200 9223372036854775807 -9223372036854775808"),
	"longitude":                           splitValues("13.361389 13.361389 13.3614 13.583333 15.087269 12.758489 -122.27652 0 179.999 -179.99 180 -180"),
	"latitude":                            splitValues("38.115556 38.115556 38.1156 37.316667 37.502669 38.788135 0 -33.86 70 82 85.05112878 -85.05112878"),
	"radius, width, height":               splitValues("0 1 10 100 200 400 5000 20000 300000 1e9"),
	"member1, member2":                    members,
	"hyperloglog element":                 slices.Concat(members, values, findAdjacentElements()),
	"min, max":                            scoreBounds,
	"name-bound":                          nameBounds,
	"seconds":                             splitValues("1 1 2 3 10 900000000 0 -1"),
	"milliseconds":                        relativeMillis,
	"unix-time-seconds":                   append(splitValues("1 0 33000000000"), makeNearDeadlines(1000)...),
	"unix-time-milliseconds":              append(splitValues("1 0 34000000000500"), makeNearDeadlines(1)...),
	"timeout":                             splitValues("0 0 1 2 0.1 0.0001 900000000"),
	"WAIT timeout, WAITAOF timeout, XREAD milliseconds, XREADGROUP milliseconds": splitValues("0 0 1 100 1500 900000000"),
	"XCFGSET seconds": splitValues("86400 80000"),
	"min-idle-time":   splitValues("0 0 1 500 2000 500000000"),
	"stream id, last-id, max-deleted-id, threshold": entryIDs,
	"XADD id":                  splitValues("1-* 1-* 2-* 2 3 4 5 6 7", futureID+"-*"),
	"XREAD id":                 splitValues("0 1 3 $ $ +"),
	"XREADGROUP id":            splitValues("> > > > 0 2"),
	"stream start, stream end": idBounds,
	"group":                    splitValues("g g g g h"),
	"consumer, producer":       splitValues("p q", ""),
	"id":                       splitValues("0 999999999"),
	"cursor":                   splitValues("0 0 0 7"),
	"pattern":                  splitValues(`* * *1 ?2 [a-c]* [^s]* \a a*`),
	"PSUBSCRIBE pattern, PUNSUBSCRIBE pattern": splitValues("*"),
	"SORT pattern, SORT_RO pattern":            splitValues("# s* s* h*->a h*->1 t* s*-> nosort"),
	"channel, shardchannel":                    splitValues("c d"),
	"type":                                     splitValues("string list set zset hash stream"),
	"db, destination-db, connection index, index1, index2": splitValues("0 0 0 1 16"),
	"encoding":      splitValues("u1 u8 i8 i5 u63 i64 u64"),
	"bitmap offset": splitValues("0 1 7 8 13 63 100 2044 9000 #1"),
	"bitmap start, bitmap end, string start, string end, string offset": splitValues("0 0 1 2 3 7 8 9 63 64 255 257 2050 -1 -1 -2 -9 -300"),
	"bitmap value, bitmap increment":                                    splitValues("0 1 -1 15 -16 127 128 -129 255 256 4611686018427387904 9223372036854775807 -9223372036854775808"),
	"string value":                                                      slices.Concat(values, splitValues("-9223372036854775808 007", strings.Repeat("e", 39), strings.Repeat("long\xf0", 60))),
	"INCRBYFLOAT increment, HINCRBYFLOAT increment":                     splitValues("1 -2 0.1 -0.7 1e3 1e-17 1e19 123456789.123456789 0x1p-3 1e4932 inf"),
	"bit, SETBIT value":                                                 splitValues("0 1"),
	"digest":                                                            splitValues("e6c632b61e964e1f 0000000000000000"),
	"node-id":                                                           splitValues("nobody", server.ClusterNodeID),
	"protover":                                                          splitValues("2 3"),
	"username":                                                          splitValues("default nobody"),
	"name, clientname, version, password, prefix, event": splitValues("s n2", "two words"),
	"command":                       splitValues("get lpop zadd xadd nothing"),
	"section":                       splitValues("keyspace clients nothing"),
	"CONFIG GET pattern, parameter": settingNames,
	"CONFIG SET value":              splitValues("0 1 3 64 1kb KEA"),
	"script":                        scripts,
	"sha1":                          computeDigests(scripts),
	"function-code":                 libraries,
	"function":                      splitValues("relay peek"),
	"library-name":                  splitValues("one two"),
})

func indexByName(lists map[string][]string) map[string][]string {
	byName := map[string][]string{}
	for names, list := range lists {
		for name := range strings.SplitSeq(names, ", ") {
			byName[name] = list
		}
	}
	return byName
}

// findAdjacentElements returns elements whose HyperLogLog registers are neighbours, so that sparse runs are split and joined.
func findAdjacentElements() (elements []string) {
	const registerCount, headerSize, shortZeroRunLimit = 12, 16, 0x40
	engine := server.New(server.Options{})
	_ = engine.Open(0)
	for i := 0; len(elements) < 4*registerCount; i++ {
		element := strconv.Itoa(i)
		engine.Do(0, splitValues("DEL k"))
		engine.Do(0, splitValues("PFADD k", element))
		if opcode := engine.Query(splitValues("GET k")).Str[headerSize]; opcode < registerCount || opcode >= 2*shortZeroRunLimit {
			elements = append(elements, element)
		}
	}
	return elements
}
