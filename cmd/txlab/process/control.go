//go:build unix

package process

import (
	"encoding/json"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/session"
)

// The kinds of wait that only a process has.
const (
	// waitFork offers the process as a template.
	waitFork session.WaitKind = "fork"
	// waitForeign and waitOtherIO cannot be modelled, and get no response.
	waitForeign session.WaitKind = "foreign"
	waitOtherIO session.WaitKind = "io"
)

type report struct {
	session.Report
	PID     int    `json:"pid"`
	Address string `json:"address"`
	// These are in the first report.
	Language string   `json:"language"`
	Argv     []string `json:"argv"`
}

type response struct {
	session.Response
	// Fork is the directory with the pipes of a run to fork.
	Fork     string    `json:"fork,omitempty"`
	Settings *settings `json:"settings,omitempty"`
}

// settings answer session.WaitStart.
type settings struct {
	Seed string `json:"seed"`
	// PID stands in for the process id. No real process has it.
	PID            int   `json:"pid"`
	Ports          []int `json:"ports"`
	RedirectedPort int   `json:"redirectedPort"`
	IsLive         bool  `json:"live"`
}

func (r *run) respond() {
	r.response.Response = r.session.TakeResponse()
	r.response.Now = r.now
	line, _ := json.Marshal(r.response) // it has only numbers and strings
	r.responses.write(append(line, '\n'))
	r.response = response{}
}

func (r *run) handleReport(line []byte) error {
	report, label := &report{}, r.environment.Label
	err := json.Unmarshal(line, report)
	if err != nil || r.session.Waiting != nil || report.PID != r.reportingPID && r.session.HasReportedConn() {
		return client.NewNotReplayableError(message.New("process.concurrentProcesses", "client", label))
	}
	err = r.session.HandleReport(report.Report)
	if r.reportingPID, r.program.hasConnected = report.PID, r.program.hasConnected || r.session.ConnCount > 0; err != nil {
		return err
	}
	switch report.Wait {
	case session.WaitStart:
		r.handleStart(report)
	case session.WaitExit:
		r.respond()
	case waitFork:
		return r.handleFork()
	case session.WaitThread:
		return client.NewNotReplayableError(message.New("process.startsThread", "client", label, "location", report.Location))
	case waitOtherIO:
		return client.NewNotReplayableError(message.New("process.waitsForOtherIO", "client", label))
	case waitForeign:
		if !r.program.hasConnected {
			return UsageError{message.New("process.connectsElsewhere", "client", label, "address", report.Address)}
		}
		return message.New("process.externalState", "client", label, "address", report.Address, "location", report.Location)
	}
	return nil
}
