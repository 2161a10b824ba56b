package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"txlab/engine/client"
	"txlab/engine/explain"
	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/sim"
)

const (
	// shownStepCount is how many steps are printed from each end of a long race. JSON has them all.
	shownStepCount = 150
	shownCallCount = 12
	// Lanes are this wide while they fit in maxTotalWidth, and narrower after that. A long entry runs on to the right.
	maxLaneWidth, maxTotalWidth = 28, 100
	maxReplyLength              = 48
)

// lanes prints a race downwards, with a column for each client.
type lanes struct {
	out         io.Writer
	run         *history.Run
	clientCount int
	width       int
}

func printLanes(out io.Writer, run *history.Run) {
	l := lanes{out: out, run: run, clientCount: run.State().ClientCount()}
	l.width = max(2, min(maxLaneWidth, maxTotalWidth/l.clientCount))
	header := padToWidth(message.Format("cli.stepColumn"), 6)
	for index := range l.clientCount {
		label := resp.EscapeControls(run.Label(index))
		if uniseg.StringWidth(label) >= l.width {
			label = fmt.Sprint(index + 1)
		}
		header += label + strings.Repeat(" ", max(0, l.width-uniseg.StringWidth(label)))
	}
	printLine(out, "%s", header)
	for i := 0; i < run.Len(); i++ {
		if hiddenCount := run.Len() - 2*shownStepCount; i == shownStepCount && hiddenCount > 0 {
			printMessage(out, 6, message.New("race.moreSteps", "count", hiddenCount))
			i += hiddenCount
		}
		l.printStep(i)
	}
}

// appendLocation adds where a real program sent a step's command.
func appendLocation(text string, step *sim.Step) string {
	if step.File == "" {
		return text
	}
	return fmt.Sprintf("%s  (%s:%d)", text, step.File, step.Line)
}

func describeSteps(run *history.Run) []string {
	lines := make([]string, run.Len())
	for i := range lines {
		lines[i] = appendLocation(explain.DescribeStep(run, i), run.Step(i))
	}
	return lines
}

// listErrorOutput is the end of the standard error of the process that broke the NoErrors check.
func listErrorOutput(run *history.Run, kind sim.CheckKind) []string {
	for i, c := range run.Model().Clients {
		if _, isProcess := c.Program.(*client.Learner); isProcess && kind == sim.NoErrors && run.State().Status(i) == sim.Failed {
			return run.State().DescribeClient(i).Output
		}
	}
	return nil
}

func (l lanes) printStep(index int) {
	step := l.run.Step(index)
	number := fmt.Sprint(step.Number)
	if step.Kind.HasClient() {
		l.printEntry(number, step.Client, appendLocation(explain.FormatStep(l.run, index), step))
	} else {
		printLine(l.out, "%4s  ── %s", number, explain.FormatStep(l.run, index))
	}
	for _, call := range step.Inner[:min(len(step.Inner), shownCallCount)] {
		l.printEntry("", step.Client, fmt.Sprintf("%s%s → %s", strings.Repeat("  ", call.Depth),
			sim.FormatCommand(call.Args), resp.FormatBrief(call.Reply, maxReplyLength)))
	}
	if more := len(step.Inner) + step.Omitted - shownCallCount; more > 0 {
		l.printEntry("", step.Client, "  "+message.Format("cli.omittedCalls", "count", more))
	}
	if step.Conflict != nil {
		l.printEntry("", step.Client, "  "+message.Format("cli.abortCause",
			"change", explain.DescribeChange(l.run, step.Conflict.StepIndex, step.Conflict.Key, step.Conflict.Event)))
	}
	for _, change := range step.Changes[:min(len(step.Changes), shownCallCount)] {
		if change.Event == "expired" {
			printLine(l.out, "      ── %s", message.Format("cli.keyExpires", "key", l.run.Model().PrefixServer(change.Server, resp.Quote(change.Key))))
		}
	}
	for _, event := range step.Events {
		l.printEntry("", event.Client, explain.FormatEvent(event))
	}
}

func (l lanes) printEntry(number string, index int, text string) {
	if label := l.run.Label(index); uniseg.StringWidth(label) >= l.width {
		text = label + ": " + text
	}
	rail := "│" + strings.Repeat(" ", l.width-1)
	printLine(l.out, "%4s  %s%s", number, strings.Repeat(rail, index), text)
}
