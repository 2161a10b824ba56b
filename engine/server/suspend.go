package server

// suspension is the command that blocks the server.
type suspension struct {
	job        *scriptJob
	conn       *conn
	startTime  int64
	handleExec *execution // the transaction that it is part of, if any
}

// RunningScriptConn names the connection whose script blocks the server.
func (s *Server) RunningScriptConn() (id ConnID, running bool) {
	if s.suspended == nil {
		return 0, false
	}
	return s.suspended.conn.id, true
}

// isBusy reports whether the running script has passed busy-reply-threshold. A threshold of 0 is never passed.
func (s *Server) isBusy() bool {
	return s.config.busyThreshold > 0 && s.ScriptElapsed() >= s.config.busyThreshold
}

// ScriptElapsed returns how many milliseconds the running script has taken, or 0.
func (s *Server) ScriptElapsed() int64 {
	switch {
	case s.suspended == nil:
		return 0
	case s.options.RealTime:
		return s.clock - s.suspended.startTime
	}
	return s.suspended.job.run.StepsUsed() / ScriptStepsPerMillisecond
}

// releaseIfBusy answers those who wait behind the script, once it has run too long.
func (s *Server) releaseIfBusy() {
	if s.isBusy() {
		s.resumeDeferred()
	}
	s.processPending()
}

// RunSlice runs one more slice of the script. When it ends, its reply is delivered and deferred commands run.
func (s *Server) RunSlice() {
	r := s.suspended
	if r == nil {
		return
	}
	s.currentConn, s.isSliced = r.conn, true
	reply, done := r.job.RunSlice()
	status := Pending
	if done {
		s.suspended, status = nil, Replied
		s.recordCompletion(r.job.call, reply)
		if r.handleExec != nil {
			s.addReply(r.handleExec, reply)
			reply, status = s.runTransaction(r.conn, r.handleExec)
		}
	}
	s.endUnit(r.conn.id)
	if status == Pending {
		s.releaseIfBusy()
		return
	}
	s.sendDeferredReply(r.conn, reply, status)
	s.resumeDeferred()
	s.Advance(s.clock)
}

// AbortScript frees the running script of a server that is being thrown away.
func (s *Server) AbortScript() {
	if s.suspended != nil {
		s.suspended.job.run.Kill()
		s.suspended = nil
	}
}

// ScriptStatus describes the script that blocks the server.
type ScriptStatus struct {
	ElapsedMs       int64
	BusyThresholdMs int64
	// ReadsClock reports whether the script has called os.clock.
	ReadsClock bool
	// KillCommand is the command that stops the script. It is empty if the script has written, or if the server never
	// answers during a script because BusyThresholdMs is 0.
	KillCommand string
}

// ScriptStatus returns the zero value unless a script blocks the server.
func (s *Server) ScriptStatus() ScriptStatus {
	job := s.runningScript()
	if job == nil {
		return ScriptStatus{}
	}
	status := ScriptStatus{ElapsedMs: s.ScriptElapsed(), BusyThresholdMs: s.config.busyThreshold, ReadsClock: job.readsClock}
	switch {
	case job.hasWritten || status.BusyThresholdMs == 0:
	case job.isFunction:
		status.KillCommand = "FUNCTION KILL"
	default:
		status.KillCommand = "SCRIPT KILL"
	}
	return status
}
