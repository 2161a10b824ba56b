//go:build unix

package process

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"txlab/engine/message"
)

const (
	// MaxOutputBytes bounds what a run may print.
	MaxOutputBytes = 16 << 20
	// pollInterval is how often a silent program is looked at.
	pollInterval = 5 * time.Millisecond
	// minPause is the shortest idle time that counts as a sleep of a program that has no preload.
	minPause = 40 * time.Millisecond
	// maxSettleTime is how long a program that has sent a request may keep running before no more requests are expected.
	maxSettleTime = 500 * time.Millisecond
)

// waitForOperation runs the program until it has reported a wait, sent a request on a socket or exited. Silence proves nothing.
func (r *run) waitForOperation() error {
	start := time.Now()
	var idleTime time.Duration
	var requestTime time.Time
	for isSettled := false; ; {
		if r.session.PrepareResponse() {
			r.respond()
		}
		hasRequest := r.session.HasSocketRequest()
		if r.session.Waiting != nil || r.exitCode != nil || hasRequest && isSettled {
			r.session.Observation.Pause = roundPause(idleTime)
			return nil
		}
		if time.Since(start) > r.program.Timeout {
			return r.describeTimeout()
		}
		if err := r.program.OnActivity(); err != nil {
			return err
		}
		timeout, wasIdle := pollInterval, r.usesSockets && !r.isRunning()
		if hasRequest {
			if requestTime.IsZero() {
				requestTime = time.Now()
			}
			// Other threads may have requests of their own, which arrive before the last of them goes idle.
			if timeout, isSettled = time.Millisecond, wasIdle || time.Since(requestTime) > maxSettleTime; isSettled {
				timeout = 0
			}
		}
		pollStart := time.Now()
		isActive, err := r.poll(timeout)
		if err != nil {
			return err
		}
		if isSettled = isSettled && !isActive; wasIdle && !hasRequest {
			idleTime += min(time.Since(pollStart), 4*pollInterval)
		}
	}
}

// roundPause keeps one significant digit, so that most runs agree.
func roundPause(idleTime time.Duration) int64 {
	if idleTime < minPause {
		return 0
	}
	milliseconds := float64(idleTime.Milliseconds())
	unit := math.Pow(10, math.Floor(math.Log10(milliseconds)))
	return int64(math.Round(milliseconds/unit) * unit)
}

func (r *run) describeTimeout() error {
	label, seconds := r.environment.Label, r.program.Timeout.Seconds()
	switch {
	case !r.program.hasConnected:
		return UsageError{message.New("process.noConnectionInTime", "client", label, "seconds", seconds)}
	case r.usesSockets && r.session.ExpectsInput():
		return message.New("process.silentSubscriber", "client", label, "seconds", seconds)
	default:
		return message.New("process.timedOut", "client", label, "seconds", seconds)
	}
}

// poll handles all that has arrived, or waits for the first thing that does.
func (r *run) poll(timeout time.Duration) (isActive bool, _ error) {
	streams := []*stream{&r.responses, &r.requests, &r.stdout, &r.stderr, &r.status}
	for _, s := range r.sockets {
		if !s.isAtEnd {
			streams = append(streams, &s.stream)
		}
	}
	var fds []unix.PollFd
	for _, s := range streams {
		fd := unix.PollFd{Fd: int32(s.fd)}
		if s != &r.responses {
			fd.Events = unix.POLLIN
		}
		if len(s.output) > 0 {
			fd.Events |= unix.POLLOUT
		}
		fds = append(fds, fd)
	}
	for _, fd := range r.listeners {
		fds = append(fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	if count, err := unix.Poll(fds, int(timeout.Milliseconds())); count <= 0 {
		if errors.Is(err, unix.EINTR) {
			return true, nil
		}
		return false, err
	}
	for i, s := range streams {
		if s.write(nil); fds[i].Revents&^unix.POLLOUT != 0 {
			s.read()
		}
	}
	if line, found := r.status.takeLine(); found {
		code, _ := strconv.Atoi(string(line))
		r.exitCode = &code
		r.stdout.read()
		r.stderr.read()
	}
	return true, r.handleInput(r.exitCode != nil || slices.ContainsFunc(fds[len(streams):], func(fd unix.PollFd) bool { return fd.Revents != 0 }))
}

func (r *run) handleInput(mayHaveNewConns bool) error {
	if r.stdout.totalBytes+r.stderr.totalBytes > MaxOutputBytes {
		return message.New("process.outputFlood", "client", r.environment.Label, "megabytes", MaxOutputBytes>>20)
	}
	if mayHaveNewConns {
		r.acceptConns()
	}
	for _, s := range r.sockets {
		if mayHaveNewConns && !s.isAtEnd {
			s.read() // whatever was closed before a connection opened must be seen as closed
		}
	}
	if err := r.session.ReadSockets(); err != nil {
		return err
	}
	for {
		line, found := r.requests.takeLine()
		if !found {
			return nil
		}
		if err := r.handleReport(line); err != nil {
			return err
		}
	}
}
