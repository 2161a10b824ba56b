package lessons_test

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/property"
	"txlab/engine/resp"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

// demonstrations has a test of what each lesson with no solution claims.
var demonstrations = map[string]func(*testing.T, *lab.Lab){
	"eighty-thousand": func(t *testing.T, l *lab.Lab) {
		assert.Equal(t, 80_000, getViewCount(finishRun(startRun(t, l), 0)))
		racyLab := replaceBodies(l, isClient, func(lab.Block) string { return listCodeSamples(l)[0] })
		assert.Less(t, getViewCount(finishRun(startRun(t, racyLab), 0)), 40_000)
	},
	"optimistic": func(t *testing.T, l *lab.Lab) {
		assert.Equal(t, property.Holds, searchLab(t, l).Verdict)
		claim := regexp.MustCompile(`(?s)4 buyers have about\s+(\d+)\s+aborts.*?about\s+(\d+).*?about\s+(\d+)`).FindStringSubmatch(l.Source)
		require.NotNil(t, claim)
		for i, buyers := range []int64{4, 8, 16} {
			total := sumTraffic(t, l, int(buyers))
			claimedAborts, _ := strconv.Atoi(claim[i+1])
			assert.InEpsilon(t, claimedAborts, float64(total.Aborts)/trialCount, 0.15)
			assert.LessOrEqual(t, total.Aborts, trialCount*buyers*(buyers-1)/2)
			assert.Equal(t, 6*(trialCount*buyers+total.Aborts), total.RoundTrips)
		}
	},
	"script": func(t *testing.T, l *lab.Lab) {
		assert.Equal(t, property.Holds, searchLab(t, l).Verdict)
		total := sumTraffic(t, l, 16)
		assert.Equal(t, []int64{16 * trialCount, 0}, []int64{total.RoundTrips, total.Aborts})

		locking := parseLesson(t, "pessimistic").WithSolutions()
		assert.EqualValues(t, 7*trialCount, sumTraffic(t, locking, 1).RoundTrips)
		assert.Zero(t, sumTraffic(t, locking, 16).Aborts)
	},
	"evalsha": func(t *testing.T, l *lab.Lab) {
		assert.Equal(t, property.Holds, searchLab(t, l).Verdict)
		w := finishRun(startRun(t, l), 0).State()
		byText, byDigest := w.DescribeClient(0).Traffic, w.DescribeClient(1).Traffic
		assert.Equal(t, byText.RoundTrips+1, byDigest.RoundTrips)
		assert.Less(t, 3*byDigest.Bytes, byText.Bytes)
	},
	"pipelines": func(t *testing.T, l *lab.Lab) {
		assert.Equal(t, property.Holds, searchLab(t, l).Verdict)
		run := startRun(t, l)
		interleaving, err := run.Model().ParseSchedule("pipelined one_by_one pipelined")
		require.NoError(t, err)
		require.NoError(t, run.Play(interleaving))
		for i, expected := range [][2]int64{{3, 3}, {3, 1}, {5, 1}, {1, 1}} {
			costs := finishRun(run, 0).State().DescribeClient(i).Traffic
			assert.Equal(t, expected, [2]int64{costs.Commands, costs.RoundTrips})
		}
	},
	"connections": func(t *testing.T, l *lab.Lab) {
		report := searchLab(t, l)
		assert.Equal(t, property.Holds, report.Verdict)
		assert.Len(t, report.Outcomes, 3)
	},
	"busy": testBusy,
}

func TestDemonstrationsShowWhatTheyClaim(t *testing.T) {
	for name, test := range demonstrations {
		t.Run(name, func(t *testing.T) { test(t, parseLesson(t, name)) })
	}
}

func parseLesson(t *testing.T, name string) *lab.Lab {
	t.Helper()
	found, ok := lessons.Find(name)
	require.True(t, ok, name)
	return parseLab(t, found.Source)
}

// listCodeSamples returns the snippets that a handout asks its reader to type.
func listCodeSamples(l *lab.Lab) (code []string) {
	for _, node := range l.Handout() {
		if node.Tag == "pre" {
			code = append(code, node.Text)
		}
	}
	return code
}

func getViewCount(run *history.Run) int {
	n, _ := strconv.Atoi(run.State().Server(0).Query([]string{"GET", "views"}).Str)
	return n
}

const trialCount = 20

// sumTraffic adds up the costs of all the buyers over trialCount races.
func sumTraffic(t *testing.T, l *lab.Lab, buyers int) (total sim.Traffic) {
	l.Blocks[l.FindBlock(lab.Client, "buyer")].Copies = buyers
	for trial := range uint64(trialCount) {
		run := finishRun(startRun(t, l), trial)
		require.False(t, isBroken(run))
		for i := range buyers {
			total.Aborts += run.State().DescribeClient(i).Traffic.Aborts
			total.RoundTrips += run.State().DescribeClient(i).Traffic.RoundTrips
		}
	}
	return total
}

func testBusy(t *testing.T, l *lab.Lab) {
	const first, second = 0, 1
	code := listCodeSamples(l)
	endlessScript, get, kill, endlessWritingScript := code[0], code[1], code[2], code[3]
	run := startRun(t, l)
	require.NoError(t, run.Play([]sim.Action{{Kind: sim.OpenConsole, Args: []string{"A"}}, {Kind: sim.OpenConsole, Args: []string{"B"}}}))
	send := func(console int, line string) *sim.Step {
		args, err := resp.Split(line)
		require.NoError(t, err)
		require.NoError(t, run.Do(sim.Action{Kind: sim.ConsoleCommand, Client: console, Args: args}))
		return run.Step(run.Len() - 1)
	}
	waitForReply := func(console int) string {
		for range 100_000 {
			for _, event := range run.Step(run.Len() - 1).Events {
				if event.Client == console && event.Kind == sim.Served {
					return event.Value.Str
				}
			}
			require.NoError(t, run.Do(sim.Action{Kind: sim.RunScriptSlice, Count: 1}))
		}
		return "no reply came"
	}

	require.False(t, send(first, endlessScript).Replied)
	require.False(t, send(second, get).Replied)
	assert.Contains(t, waitForReply(second), "BUSY")
	assert.Equal(t, resp.OK, send(second, kill).Reply)
	assert.Contains(t, waitForReply(first), "Script killed")
	assert.Equal(t, "hello", send(second, get).Reply.Str)

	require.False(t, send(first, endlessWritingScript).Replied)
	require.False(t, send(second, kill).Replied)
	assert.Contains(t, waitForReply(second), "UNKILLABLE")
}
