//go:build redis

// Package reality tests the execution model: whatever happens on real Redis within a lab's budgets, the search must list.
package reality

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/history/runtest"
	"txlab/engine/lab"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

// experiment is one lab, its real servers, and what the search says of it.
type experiment struct {
	trial
	listed    outcomeSet
	mayExpire map[string]bool
}

// startExperiment gives a reason in place of an experiment whose outcomes cannot be compared.
func startExperiment(t *testing.T, l *lab.Lab, seed uint64) (_ *experiment, exclusion string) {
	report, err := explore.Check(l, explore.Options{Seed: sim.DefaultSeed, MaxCost: explore.MaxCost / 50})
	require.NoError(t, err)
	model, err := sim.Compile(l, sim.Options{Seed: sim.DefaultSeed})
	require.NoError(t, err)
	t.Cleanup(model.Close)
	e := &experiment{trial{t: t, model: model, random: rand.New(rand.NewPCG(seed, 1))}, listReportedOutcomes(t, model, report), map[string]bool{}}
	switch {
	case report.Limit != "":
		return nil, "its search is incomplete"
	case strings.Contains(report.Scope, "sampled"):
		return nil, "its search samples"
	case slices.ContainsFunc(model.Clients, func(c sim.Client) bool { return c.Block.Connection != "" }):
		return nil, "its clients share a connection"
	case l.Settings.Replicas > 0 || l.Settings.Cluster || l.Settings.Budgets[lab.Partitions]+l.Settings.Budgets[lab.Evictions] > 0:
		return nil, "it needs replicas, partitions, eviction or a cluster, with which the explore package replays it"
	}
	e.findTTLs()
	for range l.Settings.Servers {
		e.servers = append(e.servers, startServer(t, l.Settings.Budgets[lab.Restarts] > 0))
	}
	return e, ""
}

// findTTLs looks through a few simulated runs for the keys that get a TTL, and the shortest TTL that a new key starts with.
func (e *experiment) findTTLs() {
	for trial := range uint64(20) {
		run, scheduler, isKnown := history.NewRun(e.model), history.NewScheduler(1, trial, false), map[string]bool{}
		for over := false; run.Len() < 200; over = run.RunRandom(scheduler, 1) {
			for i := range e.model.Lab.Settings.Servers {
				server := run.State().Server(i)
				for _, key := range server.Query([]string{"KEYS", "*"}).Items {
					name, ttl := formatKey(i, key.Str), time.Duration(server.Query([]string{"PTTL", key.Str}).Int)*time.Millisecond
					if ttl > 0 && !isKnown[name] {
						isKnown[name], e.mayExpire[name], e.ttl = true, true, min(cmp.Or(e.ttl, ttl), ttl)
					}
				}
			}
			if over {
				break
			}
		}
	}
}

// runTrials stops early once isEnough accepts an outcome. It returns how many trials counted.
func (e *experiment) runTrials(maxTrials int, maxDuration time.Duration, isEnough func(outcome) bool) (validCount int) {
	for started := time.Now(); maxTrials > 0 && time.Since(started) < maxDuration; maxTrials-- {
		observed, isValid := e.run()
		if !isValid {
			continue
		}
		validCount++
		require.True(e.t, e.listed.contains(observed, e.mayExpire), "Redis gave\n  %v\nwhich is not among\n  %v\nfor\n%s", observed, e.listed, e.model.Lab.Source)
		if isEnough(observed) {
			break
		}
	}
	return validCount
}

func acceptNothing(outcome) bool { return false }

var textbookBugs = map[string]string{
	"late arrival": `@ lua world
stalls = 1
@ lua client worker copies=2
if not r:set("lock", me, "NX", "PX", 40) then return "busy" end
r:set("n", (r:get("n") or 0) + 1)
return "done"`,
	"expiry between two commands": `@ lua client request copies=4
r:set("hits", "", "PX", 20, "NX")
r:append("hits", "")
return r:pttl("hits") == -1`,
	"late request": `@ lua world
drops = 1
@ lua client shop
if type(r:pcall("RPUSH", "queue", "job")) == "table" and r:llen("queue") == 0 then r:rpush("queue", "job") end`,
	"partial log": `@ lua world
restarts = 1
@ redis setup
MSET a 100 b 100
@ lua client bank
if type(r:pcall("DECRBY", "a", 30)) == "number" then r:pcall("INCRBY", "b", 30) end`,
	"crash before the reply": `@ lua world
crashes = 1
@ redis setup
RPUSH jobs a
@ lua client worker
return r:rpop("jobs")`,
	"random member": `@ redis setup
SADD pool a b c
@ lua client picker
return r:spop("pool")`,
}

// This also shows that the comparison can fail: it does under the naive rules.
func TestRedisShowsWhatNaiveRulesLeaveOut(t *testing.T) {
	for name, source := range textbookBugs {
		t.Run(name, func(t *testing.T) {
			l := runtest.ParseLab(t, source)
			e, exclusion := startExperiment(t, l, 1)
			require.Empty(t, exclusion)
			naiveOutcomes := listNaiveOutcomes(t, *l)
			var last outcome
			count := e.runTrials(20_000, 3*time.Minute, func(observed outcome) bool {
				last = observed
				return !naiveOutcomes.contains(observed, e.mayExpire)
			})
			require.True(t, count > 0 && !naiveOutcomes.contains(last, e.mayExpire), "after %d trials", count)
			t.Logf("after %d trials: %v", count, last)
		})
	}
}

func TestLessonsHaveNoOutcomeThatTheSearchOmits(t *testing.T) {
	labCount, trialCount := 0, 0
	for _, lesson := range lessons.All() {
		l, err := lab.Parse([]byte(lesson.Source))
		require.NoError(t, err)
		if len(l.BlocksOfKind(lab.Solution)) == 0 {
			continue // a demonstration, which has consoles or is too large to search
		}
		for _, version := range []*lab.Lab{l, l.WithSolutions()} {
			t.Run(lesson.Name, func(t *testing.T) {
				if e, exclusion := startExperiment(t, version, 1); exclusion != "" {
					t.Logf("not compared: %s", exclusion)
				} else {
					labCount, trialCount = labCount+1, trialCount+e.runTrials(30, time.Second/4, acceptNothing)
				}
			})
		}
	}
	t.Logf("compared %d trials of %d labs", trialCount, labCount)
	require.Greater(t, labCount, 30)
	require.Greater(t, trialCount, 5*labCount)
}

var randomStatements = []string{
	`x = r:pcall("GET", "a")`, `x = r:pcall("INCR", "a")`, `r:pcall("SET", "b", tonumber(x) or 0)`, `r:pcall("DEL", "a")`,
	`x = r:pcall("RPUSH", "q", 1)`, `x = r:pcall("RPOP", "q")`, `x = r:pcall("SPOP", "s")`, `x = math.random(2)`,
	`if type(x) == "table" then r:pcall("INCR", "retries") end`,
	`pcall(function() r:watch("a") local n = r:get("a") or 0 r:multi() r:set("a", n + 1) x = r:exec() and 1 end)`,
	`x = r:pcall("EVAL", "redis.call('INCR', 'a') return redis.call('INCR', 'b')", 0)`,
}

var timedStatements = []string{`if not r:pcall("SET", "lock", 1, "NX", "PX", 40) then return "busy" end`, `x = r:pcall("GET", "lock")`}

func generateLab(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	setting := []string{"", "stalls = 1", "crashes = 1", "drops = 1", "drops = 2", "restarts = 1", "restarts = 1\npersistence = 'always'"}[seed%7]
	statements := randomStatements
	if !strings.Contains(setting, "restarts") { // a real restart outlasts a short TTL
		statements = slices.Concat(statements, timedStatements, timedStatements)
	}
	source := "@ lua world\n" + setting + "\n@ redis setup\nSADD s p q r\n"
	for _, name := range []string{"first", "second"} {
		source += "@ lua client " + name + "\nlocal x = 0\n"
		for range 2 + random.IntN(2) {
			source += statements[random.IntN(len(statements))] + "\n"
		}
		source += "return x\n"
	}
	return source
}

// TXLAB_REAL_LABS is how many labs to run.
func TestRandomLabsHaveNoOutcomeThatTheSearchOmits(t *testing.T) {
	labCount, err := strconv.ParseUint(cmp.Or(os.Getenv("TXLAB_REAL_LABS"), "42"), 10, 64)
	require.NoError(t, err)
	trialCount := 0
	for seed := range labCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e, exclusion := startExperiment(t, runtest.ParseLab(t, generateLab(seed)), seed)
			require.Empty(t, exclusion)
			trialCount += e.runTrials(50, time.Second/2, acceptNothing)
		})
	}
	t.Logf("compared %d trials of %d labs", trialCount, labCount)
	require.Greater(t, trialCount, 5*int(labCount))
}
