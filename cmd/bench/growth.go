package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"time"

	"txlab/engine/lab"
)

func init() { benchmarks["growth"] = benchmarkGrowth }

// A size is timed this many times, or until it has taken growthTimeout.
const (
	growthRounds  = 3
	growthTimeout = time.Second
)

// workload is one job at any size.
type workload struct {
	name    string
	minSize int
	// command follows txlab, and is run in a directory that has the files. With none, lab.md is edited as the page does it.
	command string
	files   func(n int) map[string]string
	// expected is some of what the command must print.
	expected func(n int) string
}

func benchmarkGrowth(ctx context.Context) error {
	return withTxlab(ctx, func(dir, txlab string) error {
		fmt.Printf("\nProcessor time at three sizes, each ten times the last: the best of up to %d runs, with the program's start.\n\n", growthRounds)
		printHeader("Work", "N", "N, ms", "10 N, ms", "100 N, ms", "The last step")
		for _, w := range workloads {
			var times []float64
			for n := w.minSize; len(times) < 3; n *= 10 {
				fastest, err := w.measureFastest(ctx, dir, txlab, n)
				if err != nil {
					return fmt.Errorf("%s, at %d: %w", w.name, n, err)
				}
				times = append(times, fastest.Seconds()*1000)
			}
			formatMilliseconds := func(i int) string { return fmt.Sprintf("%.1f", times[i]) }
			printRow(w.name, fmt.Sprint(w.minSize), formatMilliseconds(0), formatMilliseconds(1), formatMilliseconds(2), fmt.Sprintf("%.1fx", times[2]/times[1]))
		}
		return nil
	})
}

func (w workload) measureFastest(ctx context.Context, parent, txlab string, n int) (time.Duration, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return 0, err
	}
	files := w.files(n)
	if err := writeFiles(dir, files); err != nil {
		return 0, err
	}
	fastest, total := time.Duration(math.MaxInt64), time.Duration(0)
	for round := 0; round < growthRounds && total < growthTimeout; round++ {
		var elapsed time.Duration
		var output string
		if w.command == "" {
			elapsed, output, err = timeEdit(files["lab.md"])
		} else {
			elapsed, output, err = timeCommand(ctx, dir, txlab, strings.Fields(w.command))
		}
		if err != nil {
			return 0, err
		}
		if !strings.Contains(output, w.expected(n)) {
			return 0, fmt.Errorf("expected %q in:\n%s", w.expected(n), output)
		}
		fastest, total = min(fastest, elapsed), total+elapsed
	}
	return fastest, nil
}

func timeCommand(ctx context.Context, dir, txlab string, args []string) (time.Duration, string, error) {
	var output bytes.Buffer
	command := exec.CommandContext(ctx, txlab, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &output, &output
	const exitBroken = 1
	if err := command.Run(); err != nil && command.ProcessState.ExitCode() != exitBroken {
		return 0, "", fmt.Errorf("%w\n%s", err, &output)
	}
	return getCPUTime(command), output.String(), nil
}

// timeEdit changes the first client, and reads the file and its handout again. It is timed by the clock.
func timeEdit(source string) (time.Duration, string, error) {
	l, err := lab.Parse([]byte(source))
	if err != nil {
		return 0, "", err
	}
	start := time.Now()
	if source, err = l.SetBody(l.FindBlock(lab.Client, "c"), "r:ping()"); err != nil {
		return 0, "", err
	}
	l, err = lab.Parse([]byte(source))
	nodes := len(l.Handout())
	return time.Since(start), fmt.Sprintf("%d nodes", nodes), err
}
