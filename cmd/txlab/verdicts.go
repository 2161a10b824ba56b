package main

import (
	"io"
	"strings"

	"txlab/engine/explore"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
	"txlab/engine/resp"
)

// maxPrintedOutcomes is how many outcomes are printed as text. JSON has them all.
const maxPrintedOutcomes = 50

// printCheck prints a verdict, with the explanation of a failure.
func printCheck(out io.Writer, l *lab.Lab, check explore.CheckReport, withMessage bool) {
	verdict, name := padToWidth(check.Verdict.String(), 8), l.TranslateName(check.Name)
	if !withMessage || check.Message == "" {
		printLine(out, "%s %s", verdict, name)
	} else {
		printLine(out, "%s %s", verdict, message.Format("grade.findingLine", "check", name, "summary", check.Message))
	}
	for _, sentence := range check.Explanation {
		printLine(out, "%-8s %s", "", sentence)
	}
	for _, line := range check.ErrorOutput {
		printLine(out, "%-8s │ %s", "", strings.ReplaceAll(line, "\t", "  "))
	}
}

// toExitError is the error that gives a verdict's exit status.
func toExitError(verdict property.Verdict) error {
	switch verdict {
	case property.Broken:
		return exitBroken
	case property.Unknown:
		return exitUnknown
	default:
		return nil
	}
}

// formatCheckList ends an outcome's line with some of its checks, if there are any.
func formatCheckList(l *lab.Lab, messageID string, checks []string) string {
	if len(checks) == 0 {
		return ""
	}
	return "  " + message.Format(messageID, "checks", resp.Join(l.TranslateNames(checks)))
}

func printOmittedOutcomes(out io.Writer, outcomeCount int) {
	if outcomeCount > maxPrintedOutcomes {
		printMessage(out, 6, message.New("cli.omittedOutcomes", "count", outcomeCount-maxPrintedOutcomes))
	}
}
