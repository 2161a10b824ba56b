// Command bench measures txlab beside its peers and prints Markdown tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// benchmarks gets one entry from each benchmark's file.
var benchmarks = map[string]func(ctx context.Context) error{}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := runBenchmarks(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// runBenchmarks takes the names of benchmarks, or none for all of them.
func runBenchmarks(ctx context.Context, names []string) error {
	known := slices.Sorted(maps.Keys(benchmarks))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if benchmarks[name] == nil {
			return fmt.Errorf("no benchmark is called %q; there are: %s", name, strings.Join(known, ", "))
		}
		if err := benchmarks[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// buildProgram compiles one of the module's programs into a directory, and returns its path.
func buildProgram(ctx context.Context, dir, pkg string) (string, error) {
	program := filepath.Join(dir, filepath.Base(pkg))
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return program, nil
}

// withTxlab builds the command into a directory that lasts as long as the call.
func withTxlab(ctx context.Context, callback func(dir, txlab string) error) error {
	dir, err := os.MkdirTemp("", "txlab-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	txlab, err := buildProgram(ctx, dir, "txlab/cmd/txlab")
	if err != nil {
		return err
	}
	return callback(dir, txlab)
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func getCPUTime(finished *exec.Cmd) time.Duration {
	return finished.ProcessState.UserTime() + finished.ProcessState.SystemTime()
}

func computeMedian(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// computeMedianRatio pairs the measurements of each round, so that a slow moment affects both sides.
func computeMedianRatio(txlabValues, peerValues []float64) float64 {
	ratios := make([]float64, len(txlabValues))
	for i := range txlabValues {
		ratios[i] = txlabValues[i] / peerValues[i]
	}
	return computeMedian(ratios)
}

func printHeader(titles ...string) {
	printRow(titles...)
	printRow(slices.Repeat([]string{"---"}, len(titles))...)
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }
