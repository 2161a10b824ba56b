package main

import (
	"fmt"
	"strings"
)

// None of these labs is in the course, or among those that the search was tuned on.
var workloads = []workload{
	{"`run`: N commands from each of two programs", 500, "run lab.md", makeSingleLab(makeQueueLab), expectOutput("holds    drained")},
	{"`run`: a program of N lines", 300, "run lab.md", makeSingleLab(makeLongProgramLab), expectOutput("holds    counted")},
	{"`run`: N keys in the setup", 1000, "run lab.md", makeSingleLab(makeLargeSetupLab), expectOutput("holds    counted")},
	{"`run`: a schedule of N actions", 2000, "run lab.md --schedule long", makeSingleLab(makeScheduleLab), expectOutput("holds    counted")},
	{"`run`: N `always` checks", 50, "run lab.md", makeSingleLab(makeInvariantsLab), expectOutput("holds    no errors")},
	{"`run --json`: N commands from each of two programs", 500, "run lab.md --json", makeSingleLab(makeQueueLab), expectOutput(`"verdict": "holds",` + "\n" + `  "seed"`)},
	{"`run --times 100`: N commands from each of two programs", 10, "run lab.md --times 100", makeSingleLab(makeQueueLab), expectOutput("holds in 100 of 100")},
	{"`run --times 100`: N keys in the setup", 1000, "run lab.md --times 100", makeSingleLab(makeLargeSetupLab), expectOutput("holds in 100 of 100")},
	{"`check`: a program of N lines, and a concurrent client", 100, "check lab.md", makeSingleLab(makeLongProgramLab), expectOutput("holds: searched")},
	{"`check`: a loop of N iterations, and a concurrent client", 100, "check lab.md", makeSingleLab(makeLoopLab), expectOutput("holds: searched")},
	{"`check`: N keys in the setup", 1000, "check lab.md", makeSingleLab(makeLargeSetupLab), expectOutput("holds: searched")},
	{"`check`: N `always` checks", 50, "check lab.md", makeSingleLab(makeInvariantsLab), expectOutput("holds: searched")},
	{"`check`: a bug N commands deep", 100, "check lab.md", makeSingleLab(makeLateViolationLab), func(n int) string { return fmt.Sprintf("Schedule of %d:", n+3) }},
	{"`grade`: N submissions", 10, "grade --key key.md class", makeSubmissions, func(n int) string { return fmt.Sprintf("passed  class/%d.md", n-2) }},
	{"`site`: N labs", 5, "site --out public labs", makeCourse, func(n int) string { return fmt.Sprintf("#lesson=%d ", n-1) }},
	{"`site`: N paragraphs", 100, "site --out public lab.md", makeSingleLab(makeLongProseLab), expectOutput("#lesson=lab ")},
	{"An edit: N paragraphs", 100, "", makeSingleLab(makeLongProseLab), func(n int) string { return fmt.Sprintf("%d nodes", n+3) }},
	{"An edit: N checks", 100, "", makeSingleLab(makeInvariantsLab), func(n int) string { return fmt.Sprintf("%d nodes", n+1) }},
}

func expectOutput(text string) func(int) string { return func(int) string { return text } }

func makeSingleLab(source func(n int) string) func(int) map[string]string {
	return func(n int) map[string]string { return map[string]string{"lab.md": source(n)} }
}

func formatBlock(info, body string, details ...any) string {
	return "```" + info + "\n" + fmt.Sprintf(body, details...) + "\n```\n\n"
}

const concurrentClient = "```redis client other\nINCR n\n```\n\n"

func formatCounterCheck(total int) string {
	return formatBlock("lua check counted", `assert(r:get("n") == "%d")`, total)
}

func makeQueueLab(n int) string {
	return formatBlock("lua client producer", `for i = 1, %d do r:rpush("jobs", i) end`, n) +
		formatBlock("lua client consumer", `for i = 1, %d do r:blpop("jobs", 0) end`, n) +
		formatBlock("lua check drained", `assert(r:llen("jobs") == 0)`)
}

func makeLongProgramLab(n int) string {
	return formatBlock("lua client c", "%s", strings.Repeat("r:incr('n')\n", n)) + concurrentClient + formatCounterCheck(n+1)
}

func makeLoopLab(n int) string {
	return formatBlock("lua client c", `for i = 1, %d do r:incr("n") end`, n) + concurrentClient + formatCounterCheck(n+1)
}

func makeLargeSetupLab(n int) string {
	return formatBlock("lua setup", `for i = 1, %d do r:set("user:" .. i, i) end`, n) + makeLoopLab(3)
}

func makeScheduleLab(n int) string {
	return makeLoopLab(n) + formatBlock("text schedule long", "%s", strings.Repeat("c\n", n))
}

func makeInvariantsLab(n int) string {
	var source strings.Builder
	source.WriteString(formatBlock("lua client c copies=2", `r:incr("n") r:incr("n")`))
	for i := range n {
		source.WriteString(formatBlock(fmt.Sprint("lua always c", i), `assert(r:get("n") ~= "-%d")`, i))
	}
	return source.String()
}

func makeLateViolationLab(n int) string {
	return formatBlock("lua client c", `for i = 1, %d do r:incr("warm") end r:set("n", (r:get("n") or 0) + 1)`, n) + concurrentClient + formatCounterCheck(2)
}

func makeLongProseLab(n int) string {
	return strings.Repeat("A paragraph with *emphasis*, `code` and [a link](https://example.com).\n\n", n) + makeLoopLab(3)
}

// makeSubmissions has right and racy answers in turn, all different.
func makeSubmissions(n int) map[string]string {
	files := map[string]string{"key.md": formatBlock("lua client c copies=3", "") + formatCounterCheck(3)}
	for i := range n {
		answer := []string{`r:incr("n") return %d`, `r:set("n", (r:get("n") or 0) + 1) return %d`}[i%2]
		files[fmt.Sprintf("class/%d.md", i)] = formatBlock("lua client c", answer, i)
	}
	return files
}

func makeCourse(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("labs/%d.md", i)] = makeLongProseLab(20)
	}
	return files
}
