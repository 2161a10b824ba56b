package lessons_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

// maxSearchCost keeps every exercise small enough for the page to search in a moment.
const maxSearchCost = explore.MaxCost / 50

func parseLab(t *testing.T, source string) *lab.Lab {
	t.Helper()
	l, err := lab.Parse([]byte(source))
	require.NoError(t, err)
	return l
}

func searchLab(t *testing.T, l *lab.Lab) explore.Report {
	t.Helper()
	report, err := explore.Check(l, explore.Options{Seed: sim.DefaultSeed, MaxCost: maxSearchCost})
	require.NoError(t, err)
	return report
}

func startRun(t *testing.T, l *lab.Lab) *history.Run {
	t.Helper()
	plan, err := sim.Compile(l, sim.Options{Seed: sim.DefaultSeed})
	require.NoError(t, err)
	run := history.NewRun(plan)
	t.Cleanup(plan.Close)
	t.Cleanup(run.Close)
	return run
}

// finishRun ends a race at random, with no further faults.
func finishRun(run *history.Run, trial uint64) *history.Run {
	run.RunRandom(history.NewScheduler(sim.DefaultSeed, trial, false), sim.MaxActions)
	return run
}

func isBroken(run *history.Run) bool {
	return slices.ContainsFunc(run.Results(), func(v history.CheckResult) bool { return v.Verdict == property.Broken })
}

// replaceBodies is the lab with new Lua in each block that is picked.
func replaceBodies(l *lab.Lab, isSelected func(lab.Block) bool, body func(lab.Block) string) *lab.Lab {
	changed := *l
	changed.Blocks = slices.Clone(l.Blocks)
	for i, b := range l.Blocks {
		if isSelected(b) {
			changed.Blocks[i] = b.WithBodyOf(lab.Block{Language: lab.Lua, Body: body(b), Line: b.Line})
		}
	}
	return &changed
}

func isEditable(b lab.Block) bool       { return b.IsProgram() && !b.Locked }
func isEditableClient(b lab.Block) bool { return b.Kind == lab.Client && !b.Locked }
func isClient(b lab.Block) bool         { return b.Kind == lab.Client }

func forEachExercise(t *testing.T, test func(*testing.T, *lab.Lab)) {
	for _, lesson := range lessons.All() {
		if l := parseLab(t, lesson.Source); len(l.BlocksOfKind(lab.Solution)) > 0 {
			t.Run(lesson.Name, func(t *testing.T) { test(t, l) })
		}
	}
}

func TestEveryTopicHasAnExerciseWithHints(t *testing.T) {
	var topics []int
	for _, lesson := range lessons.All() {
		l := parseLab(t, lesson.Source)
		assert.Equal(t, l.Title, lesson.Title)
		for _, name := range []string{lesson.Name, lesson.Number} {
			found, _ := lessons.Find(name)
			assert.Equal(t, lesson, found, "names and numbers are unique")
		}
		if len(l.BlocksOfKind(lab.Solution)) > 0 {
			topics = append(topics, lesson.Topic)
			assert.NotEmpty(t, l.BlocksOfKind(lab.Hint), lesson.Name)
		} else {
			assert.Contains(t, demonstrations, lesson.Name, "a demonstration needs a test of its claims")
		}
	}
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}, slices.Compact(topics))
}

func TestExercisesAreBrokenAsGiven(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		report := searchLab(t, l)
		assert.Equal(t, property.Broken, report.Verdict)
		assert.Empty(t, report.Limit, "the search should be complete")
	})
}

func TestExercisesHoldWithTheirSolutions(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		for _, c := range searchLab(t, l.WithSolutions()).Checks {
			assert.Equal(t, property.Holds, c.Verdict, "%s: %s %v", c.Name, c.Message, c.Schedule)
		}
	})
}

func TestEveryPartOfASolutionIsNeeded(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		for _, b := range l.Blocks {
			if b.Kind == lab.Solution && b.Language != lab.Python {
				reduced := *l
				reduced.Blocks = slices.DeleteFunc(slices.Clone(l.Blocks), func(other lab.Block) bool { return other.Kind == lab.Solution && other.Name == b.Name })
				assert.Equal(t, property.Broken, searchLab(t, reduced.WithSolutions()).Verdict, "without %s", b.Name)
			}
		}
	})
}

func TestEmptyProgramsFail(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		for _, isSelected := range []func(lab.Block) bool{isEditable, isClient} {
			assert.Equal(t, property.Broken, searchLab(t, replaceBodies(l, isSelected, func(lab.Block) string { return "" })).Verdict)
		}
	})
}

// hardcodeResults is a body that sends nothing, and returns what each of a block's copies returned in a good race.
func hardcodeResults(passingRun *history.Run) func(lab.Block) string {
	return func(b lab.Block) string {
		var results []string
		for i, client := range passingRun.Model().Clients {
			if client.Block.Name == b.Name {
				results = append(results, passingRun.State().DescribeClient(i).Result)
			}
		}
		return "return ({" + strings.Join(results, ", ") + "})[copy]"
	}
}

var returnStatement = regexp.MustCompile(`return ("[^"]*"|\d+|redis\.\w+_reply\("[^"]*"\))`)

func TestHardcodedResultsFail(t *testing.T) {
	const passingRunCount = 5
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		isSelected := isEditableClient
		if !slices.ContainsFunc(l.Blocks, isEditableClient) {
			// The work is in a script, so try each of its answers, and then let the clients make theirs up.
			for _, answer := range returnStatement.FindAllString(l.BlocksOfKind(lab.Solution)[0].Body, -1) {
				assert.Equal(t, property.Broken, searchLab(t, replaceBodies(l, isEditable, func(lab.Block) string { return answer })).Verdict, answer)
			}
			isSelected = isClient
		}
		for trial := range uint64(passingRunCount) {
			passingRun := finishRun(startRun(t, l.WithSolutions()), trial)
			require.False(t, isBroken(passingRun))
			assert.Equal(t, property.Broken, searchLab(t, replaceBodies(l, isSelected, hardcodeResults(passingRun))).Verdict)
		}
	})
}

func convertToLua(b lab.Block) string {
	if b.Language == lab.Lua {
		return b.Body
	}
	var lines []string
	for _, command := range b.Commands {
		lines = append(lines, `r:pcall("`+strings.Join(command.Args, `", "`)+`")`)
	}
	return strings.Join(lines, "\n")
}

var commandLine = regexp.MustCompile(`(?m)^\s*(local \w+ = .*)?\b(r|books):`)

func TestSleepsDoNotFixTheBug(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		isSelected := isEditableClient
		if !slices.ContainsFunc(l.Blocks, isEditableClient) {
			isSelected = isClient
		}
		for name, body := range map[string]func(lab.Block) string{
			"staggered starts":    func(b lab.Block) string { return fmt.Sprintf("sleep(copy * 1000 + %d)\n%s", b.Line, convertToLua(b)) },
			"before each command": func(b lab.Block) string { return commandLine.ReplaceAllString(convertToLua(b), "sleep(1000) $0") },
		} {
			report := searchLab(t, replaceBodies(l, isSelected, body))
			assert.Equal(t, property.Broken, report.Verdict, name)
		}
	})
}

func TestOfferedSchedulesBreakTheirLessons(t *testing.T) {
	forEachExercise(t, func(t *testing.T, l *lab.Lab) {
		for _, schedule := range l.BlocksOfKind(lab.Schedule) {
			run := startRun(t, l)
			actions, err := run.Model().ParseSchedule(schedule.Body)
			require.NoError(t, err)
			require.NoError(t, run.Play(actions))
			assert.True(t, isBroken(run), schedule.Name)
		}
	})
}

// Each of these is a near miss that a lesson's story or hints speak of, made by editing its solution.
func TestMutatedSolutionsFail(t *testing.T) {
	for _, mutation := range []struct{ lesson, original, replacement string }{
		{"redis-py", "values[2]", "false"},
		{"noscript", `reply.err:find("^NOSCRIPT")`, "false"},
		{"redlock", " and now() < deadline", ""},
		{"redlock", "to = deadline", "to = now() + 10000"},
		{"redlock", "grants > #servers / 2", "grants >= 1"},
		{"redlock", `server:eval(scripts.release, 1, "leader", me)`, ""},
		{"redlock-restart", ` or server:get("leader") == me`, ""},
		{"rate-limiter", `60, "NX"`, `1, "NX"`},
		{"rate-limiter", `60, "NX"`, `600, "NX"`},
		{"late-request", `-1) == ARGV[1]`, `-1) ~= ARGV[2]`},
		{"scan", `until cursor == "0"`, `until cursor == "0" or #reply[2] == 0`},
		{"scan", "seen[user] = true", ""},
		{"overdraft", `if r:exec() then return "paid" end`, `r:exec() do return "paid" end`},
		{"payroll", `if r:exec() then return "paid" end`, `return r:exec() and "paid" or "no funds"`},
		{"payroll", "r:watch(\"firm\")", ""},
		{"flash-sale", `if r:exec() then return "bought" end`, `return r:exec() and "bought" or "sold out"`},
		{"market-list", "sleep(100)", `return "not mine"`},
		{"market-buy", `r:watch("market", "user:" .. who)`, `r:watch("market")`},
		{"market-buy", `r:watch("market", "user:" .. who)`, `r:watch("user:" .. who)`},
		{"pessimistic", "  r:del(\"lock\")\n", ""},
		{"dead-holder", `while not r:set("lock", me, "NX", "PX", 1000) do sleep(500) end`, `while r:setnx("lock", me) == 0 do sleep(500) end r:pexpire("lock", 1000)`},
		{"dead-holder", `while not r:set("lock", me, "NX", "PX", 1000) do sleep(500) end`, ""},
		{"wrong-release", `r:eval(scripts.release, 1, "lock", me)`, `if r:get("lock") == me then r:del("lock") end`},
		{"wrong-release", `r:eval(scripts.release, 1, "lock", me)`, ""},
		{"redlock", "grants > #servers / 2", "grants == #servers"},
		{"redlock-restart", "2 * grants - #servers >= 2", "false"},
		{"rate-limiter", "r:expire(\"rate:ana\", 60, \"NX\")\nlocal used = r:exec()[1]", `local used = r:exec()[1] r:expire("rate:ana", 60, "NX")`},
		{"lost-job", "r:hincrby(\"paid\", job, 1)\nr:lrem(\"working\", 1, job)", `r:lrem("working", 1, job) r:hincrby("paid", job, 1)`},
		{"doubled-job", `r:eval(scripts.finish, 2, "working", "paid", job)`, `r:multi() r:hincrby("paid", job, 1) r:lrem("working", 1, job) r:exec()`},
		{"lost-reply", `redis.call("SADD", KEYS[2], ARGV[1]) == 1`, `not redis.call("LPOS", KEYS[1], ARGV[1])`},
		{"configuration", `config[1] == "no"`, "true"},
		{"durability", `.ok and`, `and`},
		{"failover", `r:pcall("WAIT", 1, 0) == 1`, `r:pcall("WAIT", 1, 1000)`},
		{"two-owners", `r:pcall("WAIT", 1, 0) == 1`, `r:pcall("WAIT", 1, 0)`},
		{"stale-read", "r:wait(#replicas, 0)", "r:wait(#replicas, 1000)"},
		{"wait", `r:pcall("WAIT", #replicas, 0) == #replicas`, `type(r:pcall("WAIT", 1, 0)) == "number"`},
		{"wait", "HSET", "HINCRBY"},
		{"split-brain", `r:pcall("WAIT", 1, 0) == 1`, `r:pcall("ROLE")[1] == "master"`},
		{"redlock-partition", "grants > #servers / 2", "grants == #servers"},
		{"evicted-lock", `servers[2]:set("lock", me, "NX", "PX", 30000)`, `r:set("lock", me, "NX")`},
		{"cross-slot", "r:multi()\nr:decrby(\"wallet:{ana}\", 30)\nr:set(receipt, 30)\nr:exec()", `r:decrby("wallet:{ana}", 30) r:set(receipt, 30)`},
	} {
		l := replaceBodies(parseLesson(t, mutation.lesson).WithSolutions(), isEditable, func(b lab.Block) string { return strings.Replace(b.Body, mutation.original, mutation.replacement, 1) })
		assert.Equal(t, property.Broken, searchLab(t, l).Verdict, mutation)
	}
}

// Each of these is an answer that a lesson's text accepts or rejects. brokenCheck is empty for one that it accepts.
func TestAlternativeAnswersGetTheStatedVerdicts(t *testing.T) {
	const limit = ` if used > 2 then return "slow down" end return "served"`
	for _, answer := range []struct{ lesson, brokenCheck, body string }{
		{"rate-limiter", "the counter expires with its minute", `r:set("rate:ana", 0, "EX", 60, "NX") local used = r:incr("rate:ana")` + limit},
		{"rate-limiter", "a later request does not prolong the minute", `r:multi() r:incr("rate:ana") r:expire("rate:ana", 60) local used = r:exec()[1]` + limit},
		{"rate-limiter", "", `r:multi() r:set("rate:ana", 0, "EX", 60, "NX") r:incr("rate:ana") local used = r:exec()[2]` + limit},
		{"rate-limiter", "", `local used = r:eval([[local n = redis.call("INCR", KEYS[1]) if n == 1 then redis.call("EXPIRE", KEYS[1], 60) end return n]], 1, "rate:ana")` + limit},
		{"durability", "a confirmed booking exists", `repeat r:pcall("SET", "seat:1", "ana") sleep(1000) until r:pcall("GET", "seat:1") == "ana" return "confirmed"`},
		{"durability", "a confirmed booking exists", `repeat until r:pcall("SET", "seat:1", "ana").ok repeat until r:pcall("WAITAOF", 1, 0, 0)[1] == 1 return "confirmed"`},
		{"late-request", "each step is recorded once, in order", `for _, step in ipairs({"packed", "shipped"}) do
			if type(r:pcall("RPUSH", "history", step)) == "table" then sleep(60000) if r:lindex("history", -1) ~= step then r:rpush("history", step) end end end`},
		{"expiry-race", "a session has a user and a TTL", `if r:exists("session") == 0 then return "logged out" end
			r:multi() r:hset("session", "page", "/cart") r:expire("session", 60, "NX") r:exec() return "recorded"`},
		{"expiry-race", "a live session records the page", `r:del("session") return "logged out"`},
		{"expiry-race", "", `repeat r:watch("session") if r:exists("session") == 0 then return "logged out" end
			r:multi() r:hset("session", "page", "/cart") until r:exec() return "recorded"`},
		{"redlock", "there is one leader at a time", `return "follower"`},
	} {
		report := searchLab(t, replaceBodies(parseLesson(t, answer.lesson), isEditableClient, func(lab.Block) string { return answer.body }))
		if answer.brokenCheck == "" {
			assert.Equal(t, property.Holds, report.Verdict, answer)
			continue
		}
		index := slices.IndexFunc(report.Checks, func(c explore.CheckReport) bool { return c.Name == answer.brokenCheck })
		assert.Equal(t, property.Broken, report.Checks[index].Verdict, answer)
	}
}

func TestRedlockHoldsHoweverLateACandidateStarts(t *testing.T) {
	l := parseLesson(t, "redlock").WithSolutions()
	l.Settings.StartWindow = lab.Unlimited
	report, err := explore.Check(l, explore.Options{Seed: sim.DefaultSeed})
	require.NoError(t, err)
	assert.Equal(t, property.Holds, report.Verdict)
}

func TestAlwaysPersistingFixesTheRestartLessons(t *testing.T) {
	for _, name := range []string{"redlock-restart", "durability"} {
		l := parseLesson(t, name)
		l.Settings.Persistence = lab.PersistAlways
		assert.Equal(t, property.Holds, searchLab(t, l).Verdict, name)
	}
}

func TestServerSettingsDoNotFixTheFailoverLessons(t *testing.T) {
	durable := parseLesson(t, "failover")
	durable.Settings.Persistence = lab.PersistAlways
	guarded := parseLab(t, parseLesson(t, "split-brain").Source+"\n```redis setup\nCONFIG SET min-replicas-to-write 1\n```\n")
	for _, l := range []*lab.Lab{durable, guarded} {
		assert.Equal(t, property.Broken, searchLab(t, l).Checks[0].Verdict, l.Title)
	}
}
