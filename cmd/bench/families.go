package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"txlab/engine/resp"
	"txlab/engine/server"
)

func init() { benchmarks["families"] = benchmarkFamilies }

//go:embed families.txt
var familiesText string

var familySizes = [...]int{1000, 10_000, 100_000}

const (
	// elementsPerClient is the size for each client of a many-client fixture.
	elementsPerClient = 20
	// A time is the best of familyTrials runs of at least trialDuration each.
	familyTrials, trialDuration = 3, time.Millisecond
	// uncollectedBytes is how large the heap may grow before it is collected. Timings during a collection are unreliable.
	uncollectedBytes = 1 << 30
)

// fixture is a block of families.txt.
type fixture struct {
	family                     string
	setupOnce, setupPerElement []string
	workloads                  []*timedRound
}

type timedRound struct {
	fixture  *fixture
	commands string
	linear   bool
	// The nanoseconds that a round takes at each size. A many-client fixture has no snapshots, since only a race takes them.
	plain, afterSnapshot [len(familySizes)]float64
}

func (f *fixture) hasManyClients() bool {
	return strings.Contains(strings.Join(f.setupPerElement, ""), "~")
}

// runsOnRedis is false of many watches too: Redis takes a minute to set them up, since each WATCH iterates over the others.
func (f *fixture) runsOnRedis() bool {
	return !f.hasManyClients() && !slices.Contains(f.setupPerElement, "WATCH k@")
}

func parseFixtures() (fixtures []*fixture) {
	var f *fixture
	for line := range strings.Lines(familiesText) {
		line = strings.TrimSpace(line)
		switch label, commands, _ := strings.Cut(line, ": "); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			f = &fixture{family: strings.Trim(line, "[]")}
			fixtures = append(fixtures, f)
		case label == "once":
			f.setupOnce = append(f.setupOnce, commands)
		case label == "each":
			f.setupPerElement = append(f.setupPerElement, commands)
		case label == "linear":
			f.workloads = append(f.workloads, &timedRound{fixture: f, commands: commands, linear: true})
		default:
			f.workloads = append(f.workloads, &timedRound{fixture: f, commands: line})
		}
	}
	return fixtures
}

// request is a command with its connection. Those of a many-client fixture are numbered from 1.
type request struct {
	conn server.ConnID
	args []string
}

// expandTemplates returns the commands of some lines once for each number.
func expandTemplates(lines []string, count int, number func(round int) int) (rounds [][]request) {
	var templates [][]string
	for _, line := range lines {
		for command := range strings.SplitSeq(line, ", ") {
			args, _ := resp.Split(command) // a mistake leaves no command, whose reply is refused
			templates = append(templates, args)
		}
	}
	for round := range count {
		n, commands := number(round), make([]request, len(templates))
		for i, template := range templates {
			for _, word := range template {
				if name, isPerClient := strings.CutPrefix(word, "~"); isPerClient && name != "" {
					word, commands[i].conn = name, server.ConnID(1+n)
				}
				commands[i].args = append(commands[i].args, strings.ReplaceAll(word, "@", strconv.Itoa(n)))
			}
		}
		rounds = append(rounds, commands)
	}
	return rounds
}

func flattenRounds(round int) int { return round }

func (f *fixture) setUp(size int) []request {
	return slices.Concat(slices.Concat(expandTemplates(f.setupOnce, 1, flattenRounds), expandTemplates(f.setupPerElement, size, flattenRounds))...)
}

// buildRounds jump about, except in a many-client fixture, whose clients are served in turn.
func (w *timedRound) buildRounds(size int) [][]request {
	if w.fixture.hasManyClients() {
		return expandTemplates([]string{w.commands}, size, flattenRounds)
	}
	return expandTemplates([]string{w.commands}, 1000, func(round int) int { return round * 7919 % size })
}

// runRequests runs commands, and then lets a millisecond pass.
func runRequests(s *server.Server, commands []request) error {
	for _, command := range commands {
		if reply, status := s.Do(command.conn, command.args); reply.IsError() || status == server.NoReply {
			return fmt.Errorf("%q answered %q", command.args, reply.Str)
		}
	}
	s.Advance(s.Now() + 1)
	s.DrainDeliveries()
	return nil
}

func (f *fixture) measure(column int) error {
	s, size := server.New(server.Options{Now: time.Now().UnixMilli()}), familySizes[column]
	clients := 0
	if f.hasManyClients() {
		size /= elementsPerClient
		clients = size
	}
	for id := range server.ConnID(1 + clients) {
		if err := s.Open(id); err != nil {
			return err
		}
	}
	err := runRequests(s, f.setUp(size))
	runtime.GC()
	for _, w := range f.workloads {
		rounds := w.buildRounds(size)
		if err == nil {
			w.plain[column], err = timeRounds(cloneAndWarm(s), rounds, false)
		}
		if err == nil && !f.hasManyClients() && !w.linear {
			w.afterSnapshot[column], err = timeRounds(s.Clone(), rounds, true)
		}
	}
	return err
}

// cloneAndWarm has the indexes that a clone builds only once it has been in use for a while.
func cloneAndWarm(s *server.Server) *server.Server {
	s = s.Clone()
	s.Advance(s.Now())
	for db, i := s.Keyspace().DB(0), 0; i < db.Len(); i++ {
		db.Has("")
	}
	return s
}

// timeRounds first plays the rounds for a moment, so that what a clone has yet to copy is not counted.
func timeRounds(s *server.Server, rounds [][]request, snapshots bool) (fastest float64, err error) {
	next := 0
	runNext := func() {
		if snapshots {
			s.Clone()
		}
		err, next = cmp.Or(err, runRequests(s, rounds[next%len(rounds)])), next+1
	}
	for start := time.Now(); next < len(rounds) && time.Since(start) < 10*trialDuration; {
		runNext()
	}
	fastest = math.Inf(1)
	for range familyTrials {
		start, first := time.Now(), next
		for batch := 1; time.Since(start) < trialDuration; batch *= 2 {
			for range batch {
				runNext()
			}
		}
		fastest = min(fastest, float64(time.Since(start))/float64(next-first))
	}
	return fastest, err
}

func formatGrowth(times [len(familySizes)]float64) float64 {
	return times[len(times)-1] / max(times[0], 1)
}

// benchmarkFamilies lists every workload, and not only each family's worst, if BENCH_ALL is set.
func benchmarkFamilies(ctx context.Context) error {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(uncollectedBytes))
	var families []string
	workloads := map[string][]*timedRound{}
	for _, f := range parseFixtures() {
		for column := range familySizes {
			if err := cmp.Or(ctx.Err(), f.measure(column)); err != nil {
				return err
			}
		}
		families, workloads[f.family] = append(families, f.family), append(workloads[f.family], f.workloads...)
	}
	redis, err := startRedisTimer(ctx)
	if err != nil {
		return err
	}
	defer redis.stop()
	fmt.Printf("\nMicroseconds in the engine on %d to %d elements, or a twentieth as many clients. Each row is the workload of a family\n"+
		"that grows most: among those that should stay flat, the same with a snapshot before each round, and the linear ones.\n\n",
		familySizes[0], familySizes[len(familySizes)-1])
	printHeader("Family", "Worst of", "Workload", "1x", "10x", "100x", "Growth", "Redis at 100x", "Redis's growth")
	for _, family := range slices.Compact(families) {
		for _, kind := range workloadKinds {
			if err := kind.printResult(family, workloads[family], redis); err != nil {
				return err
			}
		}
	}
	return nil
}

// workloadKind is a row of a family.
type workloadKind struct {
	name              string
	linear, snapshots bool
}

var workloadKinds = []workloadKind{{"flat", false, false}, {"after a snapshot", false, true}, {"linear", true, false}}

func (k workloadKind) getTimes(w *timedRound) [len(familySizes)]float64 {
	if k.snapshots {
		return w.afterSnapshot
	}
	return w.plain
}

func (k workloadKind) printResult(family string, workloads []*timedRound, redis *redisTimer) error {
	workloads = slices.DeleteFunc(slices.Clone(workloads), func(w *timedRound) bool { return w.linear != k.linear || k.getTimes(w)[0] == 0 })
	slices.SortFunc(workloads, func(a, b *timedRound) int {
		return cmp.Compare(formatGrowth(k.getTimes(b)), formatGrowth(k.getTimes(a)))
	})
	for index, w := range workloads {
		row := []string{family, fmt.Sprint(len(workloads), " ", k.name), "`" + w.commands + "`"}
		for _, nanoseconds := range k.getTimes(w) {
			row = append(row, fmt.Sprintf("%.2f", nanoseconds/1000))
		}
		row = append(row, fmt.Sprintf("%.1fx", formatGrowth(k.getTimes(w))), "", "")
		if index == 0 && !k.snapshots && w.fixture.runsOnRedis() {
			times, err := redis.measure(w)
			if err != nil {
				return fmt.Errorf("%s on Redis: %w", w.commands, err)
			}
			copy(row[len(row)-2:], []string{fmt.Sprintf("%.2f", times[len(times)-1]/1000), fmt.Sprintf("%.1fx", formatGrowth(times))})
		}
		if index == 0 || os.Getenv("BENCH_ALL") != "" {
			printRow(row...)
		}
	}
	return nil
}
