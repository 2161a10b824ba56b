// Package python runs `python client` blocks, with the real redis-py, on an interpreter that its user connects it to.
// The directory runtime has the Python side.
package python

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/session"
)

// SendRequest reaches web/src/python/interpreter.ts, which describes the requests. Those of one source should reach one interpreter,
// which has the states that they name. A program sets it before it compiles a lab, and it may be called from several goroutines.
var SendRequest = func(source, request string) (response string, err error) {
	return "", message.New("python.unavailable")
}

// LoadInterpreter returns the error that Compile would have for want of an interpreter.
func LoadInterpreter() error {
	_, err := Compile(&lab.Lab{}, &lab.Block{Line: 1})
	return err
}

const (
	// MaxFuel bounds a program between two operations, as in web/src/python/machine.ts.
	MaxFuel = 20_000_000
	// exchangeFuel stands for suspending and resuming the interpreter.
	exchangeFuel = 2000
	// maxDrawCount is as in txlab_inputs.py.
	maxDrawCount = 1_000_000
	// maxCachedBytes bounds the reports that a program keeps.
	maxCachedBytes = 32 << 20
)

// The ways in which the interpreter stops, other than by a trap.
const (
	suspended     = "suspended"
	outOfFuel     = "outOfFuel"
	stackOverflow = "stackOverflow"
)

// report is what runtime/txlab_control.py sends. It is never changed.
type report struct {
	session.Report
	Printed []string `json:"printed"`
	// AmbiguousLine is that of a `return True` in a block that can also run to its end.
	AmbiguousLine int `json:"ambiguousLine"`
	// The last report has one of these.
	Result            *resultValue `json:"result"`
	Error             string       `json:"error"`
	InvalidResultType string       `json:"invalidResultType"`
	IsResultTooDeep   bool         `json:"isResultTooDeep"`
	IsOutOfMemory     bool         `json:"isOutOfMemory"`

	status string
	fuel   int64
}

// state is the interpreter after a sequence of inputs. Its id is a hash of them.
type state struct {
	parent    *state
	id, input string
}

func (s *state) createChild(input any) *state {
	encoded, _ := json.Marshal(input) // it has only numbers and strings
	hash := sha256.Sum256(append([]byte(s.id), encoded...))
	return &state{parent: s, id: base64.RawStdEncoding.EncodeToString(hash[:]), input: string(encoded)}
}

// getReport is what the program reports in a state.
func (p *Program) getReport(s *state) (*report, error) {
	if known := p.reports[s.id]; known != nil {
		return known, nil
	}
	response, err := p.requestState(s)
	if err != nil {
		return nil, err
	}
	status, rest, _ := strings.Cut(response, " ")
	fuel, output, _ := strings.Cut(rest, " ")
	parsed := &report{status: status}
	if json.Unmarshal([]byte(output), parsed) != nil || status != suspended {
		parsed.Report, parsed.Result = session.Report{Wait: session.WaitExit, Location: parsed.Location, ReadClock: parsed.ReadClock, ReadIdentity: parsed.ReadIdentity}, nil
	}
	parsed.Count = min(max(parsed.Count, 1), maxDrawCount) // a program can write a report of its own
	parsed.fuel, _ = strconv.ParseInt(fuel, 10, 64)
	parsed.fuel += exchangeFuel
	if p.cachedBytes += len(response); p.cachedBytes > maxCachedBytes {
		p.reports, p.cachedBytes = map[string]*report{}, 0
	}
	p.reports[s.id] = parsed
	p.unchargedFuel += parsed.fuel
	return parsed, nil
}

// requestState replays as many of the state's ancestors as the interpreter has dropped.
func (p *Program) requestState(target *state) (response string, err error) {
	for path := []*state{target}; len(path) > 0 && err == nil; {
		s := path[len(path)-1]
		if response, err = SendRequest(p.source, fmt.Sprintf("%s %s %s", s.parent.id, s.id, s.input)); response == "missing" {
			path = append(path, s.parent)
		} else {
			path = path[:len(path)-1]
		}
	}
	return response, err
}
