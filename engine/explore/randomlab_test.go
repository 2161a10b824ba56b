package explore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
)

// In a template, <a|b|c> is one of its choices, and a name in capitals between angle brackets is a template from
// the list of that name.
var templates = map[string][]string{
	"R":   {"r", "r", "r", "servers[#servers]"},
	"KEY": {`"a"`, `"a"`, `"b"`},
	"VAL": {"1", "2", "x", "x", "x + 1", `"v"`, "<me|copy|1|1|2|x>"},
	"READ": {
		"<R>:get(<KEY>)", "<R>:get(<KEY>)", "<R>:exists(<KEY>)", "<R>:pttl(<KEY>)", `r:llen("q")`, `r:hget("h", "f")`,
		`r:scard("s")`, `r:zscore("z", "m")`, "r:dbsize()", `r:hkeys("h")[1]`, `r:smembers("s")[1]`, `r:xlen("st")`,
		`<r:srandmember("s")|r:time()[1]|r:pexpiretime("a")|r:client("id")|r:strlen("a")|r:bitcount("a")>`,
	},
	"WRITE": {
		"<R>:set(<KEY>, <VAL>)", "<R>:set(<KEY>, <VAL>)", "<R>:incr(<KEY>)", "<R>:del(<KEY>)", "r:setnx(<KEY>, <VAL>)",
		`r:set(<KEY>, <VAL>, "PX", <100|500|1500>)`, "r:pexpire(<KEY>, <200|1000>)", `r:rpush("q", <VAL>)`, `r:lpop("q")`,
		`r:hset("h", <"f"|"g">, <VAL>)`, `r:sadd("s", <VAL>)`, `r:zincrby("z", 1, "m")`, `r:publish("news", <VAL>)`,
		`r:eval(scripts.bump, 1, <KEY>)`, `r:pcall("EVALSHA", "<SHA>", 0)`, `r:script("load", "return 1")`,
		`<r:spop("s")|r:xadd("st", "*", "f", 1)|r:flushall()|r:select(1)|r:persist("a")|r:append("a", 1)|r:swapdb(0, 1)>`,
		`<r:hpexpire("h", 300, "FIELDS", 1, "f")|r:set("a", 2, "IFEQ", 1)|r:pcall("RENAME", "a", "b")|r:getdel("a")>`,
	},
	"SHA": {"e0e1f9fabfc9d4800c877a703b823ac0578ff8db"},
	"STATEMENT": {
		"x = tonumber(<READ>) or 0", "x = tonumber(<READ>) or 0", "<WRITE>", "<WRITE>", "<WRITE>",
		"if <READ> <then|== false then|== '1' then> <WRITE> end",
		"if x <== 0|== 1|~= 0> then return <x|'early'> end",
		"sleep(<100|400|1000>)",
		"<r:watch(<KEY>)|r:watch('a', 'q')|r:unwatch()|r:multi()|r:pcall('EXEC')>",
		"r:multi() <WRITE> <|<WRITE>|sleep(100)|x = x + 1> r:<exec|exec|discard>()",
		"r:watch(<KEY>) x = tonumber(r:get(<KEY>)) or 0 r:multi() r:set(<KEY>, x + 1) if not r:exec() then x = -1 end",
		"repeat r:watch('a') local n = tonumber(r:get('a')) or 0 r:multi() r:set('a', n + 1) until r:exec()",
		"while not r:set('lock', 1, 'NX'<|, 'PX', 200>) do <sleep(100)|sleep(100)|> end <r:del('lock')|r:del('lock')|>",
		"while not r:get('b') do <sleep(500)||r:multi() r:ping() r:exec()> end",
		"do local got = r:<blpop('q', 0)|brpop('q', 0.3)|bzpopmin('z', 1)|blmove('q', 'p', 'LEFT', 'LEFT', 0.2)> x = got and 1 or 2 end",
		"r:subscribe('news') do local m = r:receive(<|300>) x = m and tonumber(m[3]) or 0 end r:unsubscribe()",
		"do local got = r:pipeline(function(p) p:<incr('a')|get('b')|multi()> p:<get('a')|set('b', x)> end) x = tonumber(got[1]) or x end",
		"if not pcall(function() x = tonumber(<READ>) or 0 <WRITE> end) then x = 9 end",
		"do local function count() x = x + 1 return x end if <READ> then count() end <WRITE> end",
		"seen = <READ> <WRITE> x = seen and 1 or 0",
		"t[#t + 1] = <READ> and 1 or 0",
		"t[<READ> and 'p' or 'q'] = 1 t.p = 1 t.q = 1 r:ping() x = next(t) == 'p' and 1 or 0",
		"for k in <pairs({a = 1, b = 1})|string.gmatch('a b', '%a')|string.gmatch(r:get('a') or 'b', '.')> do r:<del|incr>(k) end",
		"for i = 1, 2 do if r:get('a') then x = i break end end",
		"do local co = coroutine.wrap(function() local v = r:get('a') coroutine.yield() return v end) co() r:ping() x = co() and 1 or 0 end",
		"do local m = setmetatable({}, {__index = function(_, k) return r:get(k) end}) x = m.a and 1 or 0 end",
		"x = (function(...) r:ping() return select('#', ...) + (tonumber((...)) or 0) end)(r:get('a'))",
		"x = <math.random(3)|math.random(100) % 7|math.random(2e9) % 3|math.floor(math.random() * 3)>",
		"r:set('a', 1) x = r:call('WAITAOF', 1, 0, <0|500>)[1]",
		"x = <r:eval('return (next({p = 1, q = 1}))', 0) == 'p'|r:keys('*')[1] == 'a'|r:scan(0, 'COUNT', 1)[2][1] == 'a'> and 1 or 0",
		"if r:pcall(<'INCR', 'a'|'RPUSH', 'q', 1>) == 1 then x = 1 else r:pcall('INCR', 'a') end",
		"<x = math.random(2)|x = now() % 7|do local t0 = now() sleep(100) x = now() - t0 == 100 and 1 or 0 end|assert(x ~= 1)>",
	},
	// The rarer commands, by what they could hide from a reduction. Each reply goes into the program's result.
	"RARE": {"<CONNECTION>", "<STREAM>", "<TIMED>", "<HISTORY>", "<SCRIPTED>", "<NEWS>"},
	"CONNECTION": {
		`"CLIENT", "REPLY", <"OFF"|"SKIP"|"ON">`, `"CLIENT", "PAUSE", 200<|, "WRITE">`, `"CLIENT", "UNPAUSE"`, `"CLIENT", "KILL", "TYPE", "NORMAL"`,
		`"CLIENT", "UNBLOCK", <2|3>`, `"CLIENT", <"SETNAME", "n"|"GETNAME">`, `"CLIENT", "TRACKING", "ON"<|, "BCAST">`, `"HELLO", <2|3>`,
		`<"RESET"|"QUIT"|"MULTI"|"EXEC"|"DISCARD"|"MONITOR">`, `"SELECT", <0|1>`, `"WATCH", <KEY>`, `"WAIT", 1, <0|100>`,
		`"CONFIG", "SET", <"appendfsync", "always"|"appendonly", "no"|"maxclients", 1|"maxmemory", 1|"requirepass", "x">`, `"BLPOP", "q", <0|0.2>`, `"RPUSH", "q", 1`,
	},
	"STREAM": {
		`"XADD", "st", <"*"|"5-*"|"5-*">, "f", 1`, `"XADD", "st", "IDMP", "p", "m", "7-1", "f", 1`, `"XREAD", "BLOCK", <0|200>, "STREAMS", "st", <"$"|"+"|0>`,
		`"XREADGROUP", "GROUP", "g", <"c"|"d">, <|"BLOCK", 200, >"STREAMS", "st", <"\62"|"\62"|0>`, `"XAUTOCLAIM", "st", "g", "e", <0|100>, 0`,
		`"XCLAIM", "st", "g", "e", <0|100>, "1-1"`, `"XPENDING", "st", "g"<|, "-", "+", 9>`, `"XINFO", <"GROUPS", "st"|"CONSUMERS", "st", "g">`,
		`"XACK", "st", "g", "1-1"`, `"XDEL", "st", "1-1"`, `"XGROUP", "DESTROY", "st", "g"`,
	},
	"TIMED": {
		`"PEXPIREAT", <KEY>, 1800000000<150|450>`, `"GETEX", <KEY>, <"PX", 150|"PERSIST">`, `"TTL", <KEY>`, `"SET", <KEY>, 1, <"KEEPTTL"|"PX", 250>`,
		`"HPEXPIRE", "h", <150|250>, <|"GT", >"FIELDS", 1, "f"`, `<"HPTTL"|"HPEXPIRETIME">, "h", "FIELDS", 1, "f"`, `"COPY", "a", "b", "REPLACE"`,
		`"LASTSAVE"`, `"OBJECT", "IDLETIME", "a"`, `"MOVE", "a", 1`, `"PEXPIRE", <KEY>, 150, "LT"`,
	},
	"HISTORY": {
		`"OBJECT", "ENCODING", <"a"|"s"|"h"|"q">`, `"MEMORY", "USAGE", <"a"|"s">`, `<"SADD"|"SREM">, "s", <"x"|1>`, `"SMEMBERS", "s"`,
		`<"APPEND"|"SET">, "a", <""|1>`, `"HSET", "h", "f", <1|string.rep("x", 70)>`, `"SCAN", 0, "COUNT", 1`, `"KEYS", "*"`, `"RANDOMKEY"`,
		`"CONFIG", "SET", "set-max-intset-entries", <1|512>`, `"DEL", <KEY>`, `"SET", <KEY>, 1`,
	},
	"SCRIPTED": {
		`"FCALL", <"turn"|"turn"|"json">, 0`, `"FUNCTION", <"FLUSH"|"STATS">`, `"SCRIPT", <"FLUSH"|"EXISTS", "<SHA>">`, `"EVAL", "return 1", 0`,
		`"EVAL", "<return math.random(3)|math.randomseed(1)|return os.clock()|cjson.encode_number_precision(2)|return cjson.encode(1.234)>", 0`,
	},
	"NEWS": {
		`<"SUBSCRIBE"|"UNSUBSCRIBE"|"PSUBSCRIBE">, <"news"|"__keyspace@0__:a">`, `"PUBLISH", "news", 1`, `"PUBSUB", <"NUMPAT"|"CHANNELS">`,
		`"CONFIG", "SET", "notify-keyspace-events", "KA"`, `"SET", "a", 1<|, "PX", 150>`,
	},
	"LINE": {
		"INCR a", "SET b 1", "DEL a", "WATCH a", "MULTI\nINCR a\nINCR b\nEXEC", "RPUSH q 1", "BLPOP q <0|1>", "SET a 1 PX 300",
		"PUBLISH news 1", "ZADD z 1 m", "GET", "MULTI", "EXEC",
	},
	"CLAIM": {
		"r:get(<KEY>) ~= <'1'|'2'|'3'|false>", "(tonumber(r:get('a')) or 0) <== 0|~= 1|~= 2> or r:exists('b') == 1",
		"count(results.p, <0|1|2>) ~= <1|2>", "crashed.p == 0 or r:get('a')", "r:llen('q') ~= <1|2>",
		"results.p[1] == results.p[#results.p]", "r:pttl('a') ~= <-1|100|400>", "r:hkeys('h')[1] ~= 'g'",
		"servers[#servers]:get('a') == r:get('a')", "#results.p ~= 1 or r:get('b')", "r:pubsub('numsub', 'news')[2] ~= 1",
	},
	"SETUP": {"SET a 1", "SET a 0", "SET b 1 PX 300", "RPUSH q 1", "SADD s 1 2 3", "HSET h f 1", "SCRIPT LOAD \"return 1\""},
	"SETTING": {
		"", "", "", "crashes = 1", "stalls = 1", "drops = 1", "servers = 2", "crashes = 1\nstalls = 1",
		"restarts = 1\npersistence = '<always|everysec|everysec|none>'", "servers = 2\nrestarts = 1", "drops = <1|2>",
		"stalls = <1|2>\nmax_stall = <0|150|600>", "start_window = <0|150>", "drops = 1\nrestarts = 1",
	},
}

// These are for labs with replicas, partitions, evictions or slots.
var topologyTemplates = map[string][]string{
	"NODE": {"r", "r", "(replicas or servers)[1]", "(replicas or servers)[#(replicas or servers)]"},
	"CALL": {
		`r:set(<KEY>, <VAL>)`, `r:incr(<KEY>)`, `r:del(<KEY>)`, `x = r:set(<KEY>, 1, "NX"<|, "PX", 200>) and 1 or 2`, `r:pexpire(<KEY>, 100)`, `r:persist("b")`,
		`x = tonumber(<NODE>:get(<KEY>)) or 0`, `x = tonumber(<NODE>:get(<KEY>)) or 0`, `x = <NODE>:dbsize()`, `r:rpush("q", 1)`, `r:blpop("q", <0|0.1>)`,
		`r:set(<KEY>, 3) x = r:wait(replicas and <1|1|2> or 0, <0|100>)`, `x = r:wait(replicas and 1 or 0, 100)`, `r:incr("a") x = r:call("WAITAOF", 0, replicas and 1 or 0, 100)[2]`,
		`r:multi() r:incr("a") r:incr(<KEY>) r:exec()`, `local node = <NODE> node:watch("a") node:multi() node:get("a") x = node:exec() and 1 or 2`,
		`r:eval(scripts.bump, 1, <KEY>)`, `r:evalsha("<SHA>", 0)`, `r:publish("news", 1)`, `local node = <NODE> node:subscribe("news") x = node:receive(100) and 1 or 2`,
		`sleep(100)`, `while not <NODE>:get("a") do sleep(100) end`, `while not pcall(r.get, r, "a") do sleep(100) end`,
		`<x = #r:role()|r:config("SET", "min-replicas-to-write", 1)|r:flushall()|<NODE>:replicaof("no", "one")|x = replicas and r:replicaof("replica1", 6379) and 1 or 0>`,
	},
	"TOPOLOGY": {
		"replicas = <1|1|2>", "replicas = 1\nfailovers = 1", "replicas = 1\nfailovers = 1", "<replicas = 2\nfailovers = 1|replicas = 1\nfailovers = 2>",
		"replicas = 1\n<partitions|evictions|restarts|drops|crashes|stalls> = 1", "replicas = 1\nfailovers = 1\n<partitions|drops|restarts> = 1",
		"partitions = <1|2>\nservers = <1|2>", "evictions = <1|2>\neviction_policy = '<allkeys-lru|volatile-ttl>'", "cluster = true\nevictions = <0|1>",
	},
}

func init() { maps.Copy(templates, topologyTemplates) }

// randomTopologyLab is smaller than randomLab, since lag multiplies the states.
func randomTopologyLab(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 2))
	writeProgram := func(most int) string {
		return "local x = 0\n" + strings.Repeat("if not pcall(function() <CALL> end) then x = 9 end\n", 1+random.IntN(most)) + "return x"
	}
	blocks := []string{
		"lua world\n<TOPOLOGY>\nstart_window = <0|0|150>", "redis setup\n<SETUP>\n<||||CONFIG SET min-replicas-to-write 1>",
		"lua script bump\nreturn redis.call('INCR', KEYS[1])",
		"lua always first\nassert(<CLAIM>)", "lua check second\nassert(<<CLAIM>|<NODE>:get('a') == r:get('a')>)",
	}
	switch random.IntN(3) {
	case 0:
		blocks = append(blocks, "lua client p\n"+writeProgram(3))
	case 1:
		blocks = append(blocks, "lua client p copies=2<|||| connection=pool>\n"+writeProgram(1))
	default:
		blocks = append(blocks, "lua client p\n"+writeProgram(2), "lua client other<||| reliable>\n"+writeProgram(1))
	}
	return expand(random, "```"+strings.Join(blocks, "\n```\n```")+"\n```\n")
}

var innermostChoice = regexp.MustCompile(`<[^<>]*>`)

func expand(random *rand.Rand, text string) string {
	for innermostChoice.MatchString(text) {
		text = innermostChoice.ReplaceAllStringFunc(text, func(choice string) string {
			choice = choice[1 : len(choice)-1]
			options, named := templates[choice]
			if !named {
				options = strings.Split(choice, "|")
			}
			return options[random.IntN(len(options))]
		})
	}
	return text
}

const rareSetup = `r:set("a", 1) r:sadd("s", 1, 2) r:hset("h", "f", 1)
r:xadd("st", "1-1", "f", 1) r:xgroup("create", "st", "g", 0)
r:call("FUNCTION", "LOAD", [[#!lua name=l
local turns = {}
redis.register_function("turn", function() turns[1] = not turns[1] return turns[1] end)
redis.register_function("json", function() local was = cjson.encode(1.234) cjson.encode_number_precision(2) return was end)]])`

// randomLab is a small lab that mixes kinds of command, fault, check and Lua state. Every third keeps to two families of rare commands.
func randomLab(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var source strings.Builder
	block := func(info string, lines ...string) {
		fmt.Fprintf(&source, "```%s\n%s\n```\n", expand(random, info), expand(random, strings.Join(lines, "\n")))
	}
	some := func(line string, most int) string { return strings.Repeat(line+"\n", 1+random.IntN(most)) }
	program := func(most int) string {
		return "local x, t = 0, {}\n" + some("<STATEMENT>", most) + "return <x|x|t|x + #t|true>"
	}

	if seed%3 == 0 {
		pool := templates["RARE"]
		command := "<" + pool[random.IntN(len(pool))] + "|" + pool[random.IntN(len(pool))] + ">"
		statement := "<t[#t + 1] = r:pcall(COMMAND)|t[#t + 1] = r:pcall(COMMAND)|r:pcall(COMMAND)|r:pcall(COMMAND)|sleep(<100|200>)|" +
			"<t[#t + 1] = r:receive(100)|r:multi() r:pcall(COMMAND) t[#t + 1] = r:exec()>>"
		program = func(most int) string {
			return "local t = {}\n" + strings.ReplaceAll(some(statement, most+1), "COMMAND", command) + "return t"
		}
		block("lua setup", rareSetup)
	} else {
		block("redis setup", some("<SETUP>", 2))
	}
	block("lua world", "<SETTING>")
	block("lua script bump", "return redis.call('SET', KEYS[1], (tonumber(redis.call('GET', KEYS[1])) or 0) + <1|1|1|math.random(2)>)")
	const options = "<|||||| reliable| connection=pool>"
	switch random.IntN(4) {
	case 0:
		block("lua client p copies=<2|2|3>"+options, program(3))
	case 1:
		block("lua client p <copies=2|>"+options, program(2))
		block("redis client other"+options, some("<LINE>", 3))
	default:
		block("lua client p <copies=2||>"+options, program(2))
		block("lua client other"+options, program(3))
	}
	block("lua always first", "assert(<CLAIM>)")
	block("lua <check|check|always> second", "assert(<CLAIM>)")
	block("lua check third", "assert(<CLAIM>)")
	return source.String()
}
