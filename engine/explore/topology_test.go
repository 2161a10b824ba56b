package explore

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"txlab/engine/property"
)

func TestReplicaLabs(t *testing.T) { checkSampleLabs(t, "replica") }

func listSummaries(report Report) (summaries []string) {
	for _, outcome := range report.Outcomes {
		summaries = append(summaries, outcome.Summary)
	}
	slices.Sort(summaries)
	return summaries
}

func TestTopologyOutcomes(t *testing.T) {
	const failover = "@ lua world\nreplicas = 1\nfailovers = 1\n"
	const tryWrite = "@ lua client a\nlocal reply = r:pcall('SET', 'k', 1) return reply.ok or reply.err:sub(1, 10)"
	for name, c := range map[string]struct {
		source   string
		expected []string
	}{
		"a transaction is one unit": {
			"@ lua world\nreplicas = 1\n@ redis client a\nMULTI\nSET x 1\nSET y 1\nEXEC\n@ lua client b\nreturn #replicas[1]:keys('*')",
			[]string{"a: true; b: 0; x = 1, y = 1", "a: true; b: 2; x = 1, y = 1"},
		},
		"an open connection stays with the old primary, and then closes": {
			failover + "@ lua client a\nr:ping() local reply = r:pcall('INCR', 'n') return reply == 1 or reply.err",
			[]string{`a: "connection lost"; no keys`, "a: true; n = 1", "a: true; no keys"},
		},
		"r and replicas[1] are two connections to a promoted replica": {
			failover + "@ lua client a\nreturn pcall(function() r:multi() assert(replicas[1]:ping().ok == 'PONG') end)",
			[]string{"a: true; no keys"},
		},
		"a promoted replica has no scripts": {
			failover + "@ redis setup\nSCRIPT LOAD \"return 1\"\n@ lua client a\nreturn r:pcall('EVALSHA', 'e0e1f9fabfc9d4800c877a703b823ac0578ff8db', 0) == 1",
			[]string{"a: false; no keys", "a: true; no keys"},
		},
		"WAIT on a new connection proves nothing": {
			"@ lua world\nreplicas = 1\ndrops = 1\n@ lua client a\nif pcall(r.set, r, 'k', 1) then return true end\nreturn r:wait(1, 0) .. ' ' .. r:exists('k') - replicas[1]:exists('k')" +
				"\n@ lua check c\nreturn true",
			[]string{`a: "1 -1"; k = 1`, `a: "1 0"; k = 1`, `a: "1 0"; no keys`, `a: "1 1"; k = 1`, "a: true; k = 1"},
		},
		"min-replicas-to-write stops writes only once the primary notices a cut": {
			"@ lua world\nreplicas = 1\npartitions = 1\n@ redis setup\nCONFIG SET min-replicas-to-write 1\n" + strings.Replace(tryWrite, " a\n", " a reliable\n", 1),
			[]string{`a: "NOREPLICAS"; no keys`, `a: "OK"; k = 1`},
		},
		"a primary that restarts empty empties its replicas": {
			"@ lua world\nreplicas = 1\nrestarts = 1\npersistence = 'none'\n@ lua client a\npcall(r.set, r, 'k', 1)\n@ lua check same\nassert(r:get('k') == replicas[1]:get('k'))",
			[]string{"a: true; k = 1", "a: true; no keys"},
		},
		"REPLICAOF swaps two roles": {
			"@ lua world\nreplicas = 1\n@ lua client a\nreplicas[1]:replicaof('no', 'one') replicas[1]:set('k', 1) r:replicaof('replica1', 6379)\n" +
				"return r:pcall('SET', 'k', 2).err:sub(1, 8)",
			[]string{`a: "READONLY"; k = 1, k on replica 1 = 1`},
		},
		"a cut link may heal": {
			"@ lua world\npartitions = 1\n@ lua client a\nlocal n = 0 while not pcall(r.incr, r, 'n') do n = 1 sleep(10) end return n",
			[]string{"a: 0; n = 1", "a: 1; n = 1"},
		},
		"any key that the policy allows is evicted, even after the end": {
			"@ lua world\nevictions = 1\neviction_policy = 'volatile-ttl'\nstart_window = 0\n@ redis setup\nSET a 1 EX 9\nSET b 1 EX 9\nSET c 1\n@ redis client a\nPING",
			[]string{"a: true; a = 1, b = 1, c = 1", "a: true; a = 1, c = 1", "a: true; b = 1, c = 1"},
		},
	} {
		report := searchLab(t, Options{}, c.source)
		assert.Equal(t, c.expected, listSummaries(report), name)
		assert.Equal(t, property.Holds, report.Verdict, name)
	}
}

func TestALoopThatWritesWhileAReplicaLagsGetsAVerdict(t *testing.T) {
	report := searchLab(t, Options{}, "@ lua world\nreplicas = 1\n@ lua client a\nrepeat r:set('alive', 1) until replicas[1]:get('go')\n@ redis client b\nSET go 1")
	assert.Equal(t, property.Holds, report.Verdict)
	assert.Contains(t, report.Scope, "a replica's lag")
}

func TestAStaleReadIsNotSerializable(t *testing.T) {
	report := searchLab(t, Options{}, "@ lua world\nreplicas = 1\nserializable = true\n@ lua client a\nr:set('k', 1) return replicas[1]:exists('k')")
	assert.Equal(t, property.Broken, report.Checks[0].Verdict)
}

func TestAMissingSettingIsNamed(t *testing.T) {
	for setting, source := range map[string]string{
		"replicas":    "@ redis client a\nSET k 1\nWAIT 1 100",
		"evictions =": "@ redis setup\nCONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru\n@ redis client a\nSET k 1",
		"evictions":   "@ redis client a\nCONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru",
	} {
		report := searchLab(t, Options{}, source)
		assert.Equal(t, property.Unknown, report.Verdict, source)
		assert.Contains(t, report.Limit, setting)
	}
}

func TestACaseThatNoOutcomeMeetsIsReported(t *testing.T) {
	for check, expected := range map[string]string{
		`assert(count(results.a, "owner") <= 1)`:                        `no outcome has the value "owner" that it counts`,
		`return count(results.a, true) == 0 or r:exists("k") == 1`:      "no outcome has the value true that it counts",
		"assert(true)\nif r:get('k') then\nassert(\nfalse) end":         "no outcome reaches the assert on line 7",
		`assert(count(results.a, "busy") <= 1)`:                         "",
		"assert(\ncount(results.a, 'oversold') == 0 and\ntrue,\n'why')": "",
	} {
		result := searchLab(t, Options{}, "@ lua client a\nreturn 'busy'\n@ lua check c\n"+check).Checks[0]
		assert.Equal(t, property.Holds, result.Verdict, check)
		assert.Equal(t, expected, strings.TrimPrefix(result.Message, "it may hold vacuously: "), check)
	}
}

func TestReplicationIsExplained(t *testing.T) {
	for name, expected := range map[string]string{
		"failover-loses-write.md": "shop's SET order 1 at step 1 was acknowledged, but had not reached replica 1 when it was promoted.",
		"stale-read.md":           "user's SET name new at step 1 had not reached replica 1 when it was read at step 2.",
		"evicted-lock.md":         "At step 2, lock was evicted.",
	} {
		report, err := Check(loadSample(t, "replica/"+name), Options{})
		assert.NoError(t, err)
		assert.Contains(t, report.Checks[0].Explanation, expected)
	}
}
