package playground

import "time"

const (
	// sliceDuration is the longest that background jobs may delay the next call.
	sliceDuration = 10 * time.Millisecond
	// progressInterval is how often an unthrottled job reports its progress.
	progressInterval = 80 * time.Millisecond
	// redrawInterval replaces it during playback and replay, where each response redraws the whole page.
	redrawInterval = 300 * time.Millisecond
	noDeadline     = time.Duration(-1)
)

// RunSlice runs the due jobs for one time slice. It returns a JSON response, or nil if the views are recent enough.
func (p *Playground) RunSlice() []byte {
	urgent := p.runDueJobs()
	if !urgent && p.GetSliceDelay() == 0 && p.now().Sub(p.viewCache.sentAt) < p.getUpdateInterval() {
		return nil
	}
	return encodeResponse(response{Update: p.buildUpdate()})
}

func (p *Playground) getUpdateInterval() time.Duration {
	if p.playback != nil || p.replay != nil {
		return redrawInterval
	}
	return progressInterval
}

// runDueJobs reports whether the views must be updated at once.
func (p *Playground) runDueJobs() (urgent bool) {
	deadline := p.now().Add(sliceDuration)
	p.processDeadlines()
	for hasMore := true; hasMore && !urgent; hasMore = p.hasRunnableJob() && p.now().Before(deadline) {
		switch {
		case p.replay != nil:
			urgent = p.replayBatch()
		case p.findReadyConsole() != nil:
			p.sendPendingCommand()
		case p.isScriptRunning():
			urgent = p.runScript()
		case p.playback != nil:
			urgent = p.advancePlayback()
		}
		urgent = p.advanceSample() || urgent
		urgent = p.advanceSearch() || urgent
	}
	return urgent
}

// hasRunnableJob reports whether a job can run without waiting for a timer.
func (p *Playground) hasRunnableJob() bool {
	return p.replay != nil || p.isScriptDue() || p.findReadyConsole() != nil || p.playback != nil && p.playback.interval == 0 ||
		p.sample.sampler != nil || p.search.explorer != nil
}

// GetSliceDelay is the number of milliseconds until RunSlice has something to do, or -1.
func (p *Playground) GetSliceDelay() int {
	delay := p.getClockDelay()
	switch {
	case p.hasRunnableJob():
		return 0
	case p.playback != nil:
		delay = max(p.playback.nextStepAt.Sub(p.now()), 0)
	case delay == noDeadline:
		return -1
	}
	return int((delay + time.Millisecond - 1) / time.Millisecond)
}
