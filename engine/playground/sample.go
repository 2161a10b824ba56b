package playground

import (
	"txlab/engine/history"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
)

const (
	// MaxRuns is the most races in one histogram.
	MaxRuns = 1_000_000
	// sampleBatchSize is how many actions the sampler takes between two reads of the clock.
	sampleBatchSize = 256
)

// sampleJob is the latest histogram.
type sampleJob struct {
	state         protocol.JobState
	input         labInput
	sampler       *history.Sampler
	requestedRuns int
	buckets       []history.Bucket
}

// StartSample implements protocol.Calls.
func (p *Playground) StartSample(request protocol.SampleRequest) (protocol.None, error) {
	if request.Runs < 1 || request.Runs > MaxRuns {
		return protocol.None{}, message.New("playground.invalidRunCount", "limit", MaxRuns)
	}
	if err := p.requirePrograms(); err != nil {
		return protocol.None{}, err
	}
	p.stopSample()
	sampler := history.NewSampler(p.run.Model(), uint64(p.input.seed), request.Runs)
	p.sample = sampleJob{state: protocol.Running, input: p.input, sampler: sampler, requestedRuns: request.Runs}
	return protocol.None{}, nil
}

func (p *Playground) advanceSample() (done bool) {
	if p.sample.sampler == nil || !p.sample.sampler.Advance(sampleBatchSize) {
		return false
	}
	p.stopSample()
	p.sample.state = protocol.Finished
	return true
}

func (p *Playground) stopSample() {
	if s := &p.sample; s.sampler != nil {
		s.state, s.buckets = protocol.Cancelled, s.sampler.Buckets()
		s.sampler.Close()
		s.sampler = nil
	}
}

// CancelSample implements protocol.Calls.
func (p *Playground) CancelSample(protocol.None) (protocol.None, error) {
	p.stopSample()
	return protocol.None{}, nil
}

// buildSampleView identifies a bucket by its first trial, which is stable while the buckets are reordered.
func (p *Playground) buildSampleView() *protocol.SampleView {
	s := &p.sample
	if s.sampler != nil {
		s.buckets = s.sampler.Buckets()
	}
	view := &protocol.SampleView{State: s.state, Stale: s.state != protocol.NotStarted && s.input != p.input, RequestedRuns: s.requestedRuns}
	for i, bucket := range s.buckets {
		view.Runs += bucket.Count
		if len(bucket.Broken) > 0 {
			view.Broken += bucket.Count
		}
		if i < maxListedItems {
			view.Buckets = append(view.Buckets, protocol.Bucket{Outcome: protocol.OutcomeView{Index: int(bucket.Trial), Summary: formatParagraph(bucket.Summary), Broken: p.lab.TranslateNames(bucket.Broken)}, Runs: bucket.Count})
		} else {
			view.OtherRuns += bucket.Count
		}
	}
	return view
}

// OpenBucket implements protocol.Calls.
func (p *Playground) OpenBucket(request protocol.Index) (protocol.None, error) {
	if request.Index < 0 || request.Index >= p.sample.requestedRuns {
		return protocol.None{}, message.New("playground.unknownBucket")
	}
	if p.sample.input != p.input {
		return protocol.None{}, errStale
	}
	p.trialNumber = uint64(request.Index)
	p.replaceRun(history.NewRun(p.run.Model()))
	p.playback = &playback{}
	p.runDueJobs()
	return protocol.None{}, nil
}
