//go:build !js

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/explore"
	"txlab/engine/property"
)

const (
	countCheck       = "```lua check 'both count'\nassert(r:get('n') == '2', 'an update was lost')\n```\n"
	racyCounterLab   = "```lua client c copies=2\nr:set('n', (r:get('n') or 0) + 1)\n```\n" + countCheck
	atomicCounterLab = "```redis client c copies=2\nINCR n\n```\n" + countCheck
	busyLoopLab      = "```lua client c\nr:set('lock', 1, 'PX', 50) while r:get('lock') do end\n```\n"
)

func writeLabs(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFile(t, "racy.md", racyCounterLab)
	writeFile(t, "sound.md", atomicCounterLab)
	writeFile(t, "sleepless.md", busyLoopLab)
	writeFile(t, "misspelt.md", "```lua cleint c\n```\n")
}

func TestRunAndCheckExitWithTheirVerdict(t *testing.T) {
	writeLabs(t)
	for line, expected := range map[string]exitStatus{
		"check sound.md":                   0,
		"check racy.md":                    exitBroken,
		"check sleepless.md":               exitUnknown,
		"check misspelt.md":                exitBadInput,
		"check missing.md":                 exitBadInput,
		"check sound.md --effort 0":        exitBadInput,
		"run sound.md":                     0,
		"run sound.md --times 20":          0,
		"run racy.md --times 50":           exitBroken,
		"run sleepless.md":                 exitUnknown,
		"run misspelt.md":                  exitBadInput,
		"run sound.md --times 0":           exitBadInput,
		"run sound.md --schedule tick":     exitBadInput,
		"run sound.md --schedule stranger": exitBadInput,
	} {
		out, status := runCommandLine(strings.Fields(line)...)
		assert.Equal(t, expected, status, "%s\n%s", line, out)
	}
}

func TestTheScheduleThatCheckPrintsBreaksARun(t *testing.T) {
	writeLabs(t)
	out, _ := runCommandLine("check", "racy.md", "--json")
	var report struct {
		Verdict property.Verdict
		States  int
		Checks  []struct {
			Name     string
			Verdict  property.Verdict
			Schedule []string
		}
		Outcomes []struct{ Schedule []string }
	}
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	assert.Equal(t, property.Broken, report.Verdict)
	assert.Positive(t, report.States)
	assert.Len(t, report.Outcomes, 2)
	require.Len(t, report.Checks, 3)
	assert.Equal(t, "both count", report.Checks[0].Name)
	schedule := report.Checks[0].Schedule
	require.Len(t, schedule, 4)

	out, status := runCommandLine("run", "racy.md", "--json", "--schedule", strings.Join(schedule, " "))
	var run runReport
	require.NoError(t, json.Unmarshal([]byte(out), &run))
	assert.Equal(t, exitBroken, status)
	assert.Equal(t, schedule, run.Schedule)
	assert.Contains(t, run.Checks[0].Message, "an update was lost")
}

func TestRunPrintsALaneForEachClient(t *testing.T) {
	writeLabs(t)
	out, _ := runCommandLine("run", "sound.md", "--schedule", "c.2 c.1")
	var columns []int
	for line := range strings.Lines(out) {
		if column := strings.Index(line, "INCR n"); column >= 0 {
			columns = append(columns, column)
		}
	}
	require.Len(t, columns, 2, out)
	assert.Greater(t, columns[0], columns[1], out)
}

func TestRunCountsEveryRace(t *testing.T) {
	writeLabs(t)
	out, _ := runCommandLine("run", "racy.md", "--times", "50", "--json")
	var report sampleReport
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	require.Len(t, report.Outcomes, 2)
	assert.Equal(t, 50, report.Outcomes[0].Count+report.Outcomes[1].Count)
}

// The lengths are worked out by hand. The stale cache needs every step but one visitor's fill; the lost wake-up has one
// reader wait after three steps and the other finish in three; both doctors need all five of theirs.
func TestLabsFromOutsideTheCourse(t *testing.T) {
	for name, expected := range map[string]struct {
		broken  string
		actions int
	}{
		"stale-cache": {"the cache is not stale", 9}, "lost-wakeup": {"finishes", 8}, "on-call": {"somebody is on call", 10},
	} {
		path := "testdata/" + name + ".md"
		out, _ := runCommandLine("check", path, "--json")
		var report explore.Report
		require.NoError(t, json.Unmarshal([]byte(out), &report), out)
		i := slices.IndexFunc(report.Checks, func(c explore.CheckReport) bool { return c.Verdict == property.Broken })
		require.NotEqual(t, -1, i, name)
		assert.Equal(t, expected.broken, report.Checks[i].Name)
		assert.Len(t, report.Checks[i].Schedule, expected.actions, name)

		out, status := runCommandLine("check", path, "--solution")
		assert.Zero(t, status, out)
		out, _ = runCommandLine("grade", "--key", path, path)
		assert.Regexp(t, `(?m)^SCORE.*\n0/\d +failed`, out)
	}
}

func TestRunPlaysAScheduleBlockByName(t *testing.T) {
	out, status := runCommandLine("run", "testdata/lost-wakeup.md", "--schedule", "just too late")
	assert.Equal(t, exitBroken, status)
	assert.Contains(t, out, "reader.1 waits for a message")
	out, _ = runCommandLine("run", "testdata/lost-wakeup.md", "--schedule", "just to late")
	assert.Contains(t, out, `did you mean the schedule named "just too late"?`)
}

func TestLanesNameTheServerWhenThereAreSeveral(t *testing.T) {
	out, _ := runCommandLine("run", "testdata/stale-cache.md", "--schedule", "visitor.1 visitor.1")
	assert.Contains(t, out, "1  server 1: GET price → (nil)\n   2  server 2: GET price → \"10\"")
}

func TestControlCharactersInLabsAndFileNamesAreEscaped(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "a\x1b[2J.md"
	writeFile(t, name, "```lua client c\nprint('\\27[2J') r:set('\\27[2J', '\\27[2J') error('\\27[2J')\n```\n"+countCheck)
	writeFile(t, "bad"+name, "```lua \x1b[2J\n```\n")
	for _, args := range [][]string{
		{"run", name}, {"run", name, "--times", "2"}, {"run", name, "--json"}, {"run", name, "--solution"}, {"check", name},
		{"check", "bad" + name}, {"check", "no" + name}, {"grade", "--key", name, "."}, {"grade", "--key", name, "--format", "csv", "."},
	} {
		out, _ := runCommandLine(args...)
		assert.NotContains(t, out, "\x1b", args)
		assert.Contains(t, out, "[2J", args)
	}
}

func TestADirectoryDoesNotShadowALesson(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "transfer/ana.md", "")
	_, status := runCommandLine("check", "transfer")
	assert.Equal(t, exitBroken, status)
}

func TestCompletionOffersFilesBesideLessons(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "flat.md", "")
	out, _ := runCommandLine("__complete", "check", "fla")
	assert.True(t, strings.HasPrefix(out, "flat.md\nflash-sale\n:"), out)
}

func TestTheLabsSeedAppliesUnlessTheFlagIsGiven(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "seeded.md", atomicCounterLab+"```lua world\nseed = 7\n```\n")
	out, _ := runCommandLine("run", "seeded.md", "--json")
	assert.Regexp(t, `"seed": ?7`, out)
	out, _ = runCommandLine("run", "seeded.md", "--json", "--seed", "1")
	assert.Regexp(t, `"seed": ?1`, out)
}
