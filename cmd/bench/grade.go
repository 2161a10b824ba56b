package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/web/lessons"
)

func init() { benchmarks["grade"] = benchmarkGrading }

const (
	gradeRoundCount = 3
	classSize       = 300
	// costlyInterval makes every tenth submission one of costlyAttempts.
	costlyInterval = 10
)

// attempt is a program for the buyer, and the status that it deserves.
type attempt struct {
	program string
	status  grade.Status
}

// attempts are ways to answer the flash sale. Each has a placeholder for one of the writeStyles.
var attempts = []attempt{
	{`while true do r:watch("stock") READ r:multi() WRITE if r:exec() then return "bought" end end`, grade.Passed},
	{`repeat r:watch("stock", "orders") READ r:multi() WRITE until r:exec() return "bought"`, grade.Passed},
	{`for try = 1, 10 do r:watch("stock") READ r:multi() WRITE if r:exec() then return "bought" end sleep(10 * try) end`, grade.Passed},
	{`local function buy() READ WRITE return "bought" end
	  while not r:set("lock", me, "NX") do sleep(10) end local result = buy() r:del("lock") return result`, grade.Passed},
	{`local function buy() r:watch("stock") READ r:multi() WRITE return r:exec() and "bought" or buy() end return buy()`, grade.Passed},
	{`READ r:multi() WRITE r:exec() return "bought"`, grade.Failed},
	{`sleep(copy * 100) READ WRITE return "bought"`, grade.Failed},
	{`r:watch("stock") READ r:multi() WRITE return r:exec() and "bought" or "sold out"`, grade.Failed},
	{`while true do READ r:watch("stock") r:multi() WRITE if r:exec() then return "bought" end end`, grade.Failed},
	{`while r:setnx("lock", 1) == 0 do sleep(5) end READ WRITE r:del("lock") return "bought"`, grade.Failed},
	{`if copy > 2 then return "sold out" end READ WRITE return "bought"`, grade.Failed},
	{`r:multi() READ WRITE r:exec() return "bought"`, grade.Failed},
	{`READ WRITE return bought"`, grade.Unreadable},
	{``, grade.Failed},
	{`READ WRITE r:blpop("confirmation", 0)`, grade.Failed},
}

var writeStyles = []string{
	`r:set("stock", left - 1) r:incr("orders")`,
	`r:decr("stock") r:incr("orders")`,
	`r:incrby("orders", 1) r:decrby("stock", 1)`,
	`r:pipeline(function(p) p:set("stock", left - 1) p:incr("orders") end)`,
}

// costlyAttempts are endless, or take all the memory that they can get.
var costlyAttempts = []attempt{
	{`while true do end`, grade.Failed},
	{`local tries = 0 while r:get("stock") do tries = tries + 1 end`, grade.Unknown},
	{`while true do r:rpush("log", me) end`, grade.Unknown},
	{`local text = "x" while true do text = text .. text end`, grade.Failed},
	{`local rows = {} for i = 1, 1e9 do rows[i] = {i} end`, grade.Failed},
	{`while true do r:append("log", string.rep("x", 1e6)) end`, grade.Unknown},
}

func benchmarkGrading(ctx context.Context) error {
	return withTxlab(ctx, func(dir, txlab string) error { return timeGrading(ctx, dir, txlab) })
}

func timeGrading(ctx context.Context, dir, txlab string) error {
	statuses, err := writeClass(dir)
	if err != nil {
		return err
	}
	var seconds, cpuSeconds, megabytes []float64
	for range gradeRoundCount {
		command := exec.CommandContext(ctx, txlab, "grade", "--key", "flash-sale", "--format", "csv",
			"--feedback", "feedback", "--site", "https://example.org/", "--report", "report.html", "submissions.zip")
		var progress strings.Builder
		command.Dir, command.Stderr = dir, &progress
		start := time.Now()
		output, err := command.Output()
		if seconds = append(seconds, time.Since(start).Seconds()); err != nil {
			return fmt.Errorf("%w: %s", err, &progress)
		}
		cpuSeconds, megabytes = append(cpuSeconds, getCPUTime(command).Seconds()), append(megabytes, measurePeakMegabytes(command.ProcessState))
		if err := checkMarks(output, statuses); err != nil {
			return err
		}
	}
	fmt.Printf("\nGrading a Canvas zip file under the flash sale, with feedback files and a report: the median of %d rounds.\n\n", gradeRoundCount)
	printHeader("Submissions", "Seconds", "Processor seconds", "Peak memory, MB", "Target")
	printRow(fmt.Sprintf("%d, all different, %d of them endless or memory-hungry", classSize, classSize/costlyInterval),
		fmt.Sprintf("%.1f", computeMedian(seconds)), fmt.Sprintf("%.1f", computeMedian(cpuSeconds)), fmt.Sprintf("%.0f", slices.Max(megabytes)), "under 20 s and 1 GB")
	return nil
}

// writeClass writes the zip file, and returns the status that each student should get.
func writeClass(dir string) (statuses []grade.Status, err error) {
	lesson, _ := lessons.Find("flash-sale")
	key, keyErr := lab.Parse([]byte(lesson.Source))
	handout, err := lab.Parse([]byte(key.WithoutSolutions()))
	if err := errors.Join(keyErr, err); err != nil {
		return nil, err
	}
	const read = `local left = tonumber(r:get("stock")) if left == 0 then return "sold out" end`
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for i := range classSize {
		answer := attempts[(i-i/costlyInterval)%len(attempts)]
		if i%costlyInterval == costlyInterval-1 {
			answer = costlyAttempts[i/costlyInterval%len(costlyAttempts)]
		}
		// The comment keeps any two submissions from sharing a search.
		program := strings.NewReplacer("READ", read, "WRITE", writeStyles[i/len(attempts)%len(writeStyles)]).Replace(answer.program)
		source, err := handout.SetBody(handout.FindBlock(lab.Client, "buyer"), fmt.Sprintf("-- student %d\n%s", i, program))
		entry, entryErr := writer.Create(fmt.Sprintf("student_%d_%d_flash-sale.md", 1000+i, 5000+i))
		if err := errors.Join(err, entryErr); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(entry, source); err != nil {
			return nil, err
		}
		statuses = append(statuses, answer.status)
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return statuses, writeFiles(dir, map[string]string{"submissions.zip": archive.String()})
}

func checkMarks(output []byte, statuses []grade.Status) error {
	rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil {
		return err
	}
	if len(rows) != 1+len(statuses) {
		return fmt.Errorf("%d submissions gave %d rows", len(statuses), len(rows))
	}
	for i, expected := range statuses {
		if row := rows[i+1]; row[3] != string(expected) {
			return fmt.Errorf("expected %s, but got %q", expected, row)
		}
	}
	return nil
}
