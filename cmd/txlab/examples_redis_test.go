//go:build redis

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/property"
)

// runWithPrograms runs a command line in which "python" is the one that has the libraries. A loaded machine gets a long timeout.
func runWithPrograms(t *testing.T, args ...string) (string, exitStatus) {
	t.Helper()
	require.NotEmpty(t, os.Getenv("PYTHON"), "PYTHON must name a Python that has requirements-dev.txt")
	args = slices.Insert(slices.Clone(args), 1, "--client-timeout=120")
	for i, arg := range args {
		args[i] = strings.Replace(arg, "=python ", "='"+os.Getenv("PYTHON")+"' ", 1)
	}
	return runCommandLine(args...)
}

func checkAsJSON(t *testing.T, args ...string) (report explore.Report) {
	t.Helper()
	out, _ := runWithPrograms(t, append([]string{"check", "--json"}, args...)...)
	_, text, found := strings.Cut(out, "{\n")
	require.True(t, found, out)
	require.NoError(t, json.NewDecoder(strings.NewReader("{"+text)).Decode(&report), out)
	return report
}

// Each verdict is that of the lab's own check: with no fault, with a stall, and with a drop, as far as its list goes.
// A Python lock that a stall has outlasted raises at its release, which breaks "no errors" instead.
func TestExampleVerdicts(t *testing.T) {
	t.Parallel()
	const holds, broken = property.Holds, property.Broken
	for _, example := range []struct {
		lab, client string
		expected    []property.Verdict
	}{
		{"sale-3.md", "buyer=python $E/python/buyer_unsafe.py", []property.Verdict{broken, broken, broken}},
		{"sale-3.md", "buyer=python $E/python/buyer_watch.py", []property.Verdict{holds}},
		{"sale-2.md", "buyer=python $E/python/buyer_watch.py", []property.Verdict{holds, holds, broken}},
		{"counter.md", "worker=python $E/python/asyncio_watch.py", []property.Verdict{holds, broken, broken}},
		{"counter.md", "worker=python $E/python/lock.py", []property.Verdict{holds, holds, holds}},
		{"counter.md", "worker=python $E/python/python_redis_lock.py", []property.Verdict{holds, holds, holds}},
		{"counter.md", "worker=node $E/node/ioredis.js", []property.Verdict{holds, holds, broken}},
		{"counter.md", "worker=node $E/node/node-redis.js", []property.Verdict{holds, holds, holds}},
		{"counter.md", "worker=node $E/node/redlock.js", []property.Verdict{holds}},
		{"limiter.md", "request=node $E/node/rate-limiter.js", []property.Verdict{holds, holds, broken}},
		{"counter.md", "worker=sh $E/shell/lock.sh", []property.Verdict{holds, broken, holds}},
		{"counter.md", "worker=$E/../.tools/examples/go/goredis", []property.Verdict{holds, holds, holds}},
		{"counter.md", "worker=$E/../.tools/examples/go/redsync", []property.Verdict{holds, broken, broken}},
	} {
		for i, fault := range []string{"--stalls=0", "--stalls=1", "--drops=1"}[:len(example.expected)] {
			t.Run(example.lab+"/"+filepath.Base(example.client)+fault, func(t *testing.T) {
				t.Parallel()
				report := checkAsJSON(t, "../../examples/"+example.lab, fault, "--client", strings.ReplaceAll(example.client, "$E", "../../examples"))
				t.Log(report.Checks[0].Verdict, report.Checks[0].Message, report.Checks[1].Message, report.Checks[2].Message)
				assert.Equal(t, example.expected[i], report.Checks[0].Verdict, report.Checks[0].Trace)
				assert.Empty(t, report.Limit)
			})
		}
	}
}

// redlock reads the clock, so each start time multiplies its runs. The window of one lease is enough to lose an update.
func TestRedlockWithFaults(t *testing.T) {
	t.Parallel()
	args := []string{"../../examples/counter.md", "--client", "worker=node ../../examples/node/redlock.js"}
	t.Run("stall", func(t *testing.T) {
		t.Parallel()
		report := checkAsJSON(t, append([]string{"--stalls=1", "--start-window=1000"}, args...)...)
		assert.Equal(t, "an update was lost", report.Checks[0].Message)
		assert.Empty(t, report.Limit)
	})
	t.Run("drop", func(t *testing.T) {
		t.Parallel()
		out, status := runWithPrograms(t, append([]string{"run", "--drops=1", "--times=10"}, args...)...)
		assert.Zero(t, status, out)
		assert.Contains(t, out, "holds in 10 of 10")
	})
}

func TestRedissonIsSampled(t *testing.T) {
	t.Parallel()
	const jars = "../../.tools/examples/java"
	out, status := runWithPrograms(t, "run", "../../examples/counter.md", "--times=2", "--client",
		fmt.Sprintf("worker=java -XX:TieredStopAtLevel=1 -cp %s:%[1]s/* RedissonLock", jars))
	assert.Zero(t, status, out)
	assert.Contains(t, out, "holds in 2 of 2")
}

func TestLessonsWithRedisPyEqualTheirLua(t *testing.T) {
	summarize := func(report explore.Report) (lines []string) {
		for _, check := range report.Checks {
			lines = append(lines, fmt.Sprint(check.Name, ": ", check.Verdict))
		}
		for _, outcome := range report.Outcomes {
			lines = append(lines, fmt.Sprint(outcome.Summary, outcome.Broken))
		}
		return lines
	}
	for lesson, client := range map[string]string{
		"lost-update": "customer", "one-step": "reporter", "transfer": "transfer", "overdraft": "card", "flash-sale": "buyer",
		"optimistic": "buyer", "market-list": "seller", "not-atomic": "login", "rate-limiter": "request", "lost-job": "worker",
	} {
		t.Run(lesson, func(t *testing.T) {
			t.Parallel()
			report := checkAsJSON(t, lesson, "--client", client+"=python ../../examples/python/lessons.py "+lesson)
			assert.ElementsMatch(t, summarize(checkAsJSON(t, lesson)), summarize(report))
		})
	}
}
