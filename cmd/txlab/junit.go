package main

import (
	"cmp"
	"encoding/xml"
	"os"
	"slices"
	"strings"

	"txlab/engine/explore"
	"txlab/engine/property"
	"txlab/engine/sim"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// writeJUnit writes a test case for each check, unless path is empty. A broken one is a failure, and an unknown one an error.
func writeJUnit(path, labName string, checks []explore.CheckReport) error {
	if path == "" {
		return nil
	}
	suite := junitSuite{Name: cmp.Or(labName, "txlab"), Tests: len(checks)}
	for _, check := range checks {
		lines := slices.Concat(check.Explanation, check.Trace, check.ErrorOutput, []string{sim.FormatSchedule(check.Schedule)})
		test, problem := junitCase{Name: check.Name, Class: suite.Name}, &junitProblem{check.Message, strings.TrimSpace(strings.Join(lines, "\n"))}
		switch check.Verdict {
		case property.Broken:
			test.Failure, suite.Failures = problem, suite.Failures+1
		case property.Unknown:
			test.Error, suite.Errors = problem, suite.Errors+1
		}
		suite.Cases = append(suite.Cases, test)
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o666)
}
