package playground

import (
	"time"

	"txlab/engine/explain"
	"txlab/engine/explore"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
	"txlab/engine/property"
	"txlab/engine/sim"
)

// searchBatchCost is the cost that a search may spend between two reads of the clock.
const searchBatchCost = 10_000

var errStale = message.New("playground.staleResult")

var checkKinds = map[sim.CheckKind]protocol.CheckKind{
	sim.Invariant: protocol.InvariantCheck, sim.Postcondition: protocol.PostconditionCheck, sim.NoErrors: protocol.NoErrorsCheck, sim.Finishes: protocol.FinishesCheck,
	sim.Rule:         protocol.InvariantCheck,
	sim.Serializable: protocol.PostconditionCheck,
}

// searchJob is the latest search of all interleavings.
type searchJob struct {
	state     protocol.JobState
	input     labInput
	explorer  *explore.Search
	progress  explore.Progress
	report    explore.Report
	startedAt time.Time
	elapsed   time.Duration
}

// StartSearch implements protocol.Calls.
func (p *Playground) StartSearch(protocol.None) (protocol.None, error) {
	if err := p.requirePrograms(); err != nil {
		return protocol.None{}, err
	}
	startedAt := p.now()
	explorer, err := explore.New(p.run.Model().Lab, explore.Options{Seed: uint64(p.input.seed), MaxMemory: p.MemoryCap / 2})
	if err != nil {
		return protocol.None{}, err
	}
	p.stopSearch()
	p.search = searchJob{state: protocol.Running, input: p.input, explorer: explorer, report: explorer.Report(), startedAt: startedAt}
	return protocol.None{}, nil
}

func (p *Playground) advanceSearch() (hasNewViolation bool) {
	s := &p.search
	if s.explorer == nil {
		return false
	}
	done := s.explorer.Advance(searchBatchCost)
	broken := s.progress.Broken
	s.progress, s.elapsed = s.explorer.Progress(), p.now().Sub(s.startedAt)
	if done {
		p.stopSearch()
		s.state = protocol.Finished
	} else if hasNewViolation = s.progress.Broken != broken; hasNewViolation {
		s.report = s.explorer.Report()
	}
	return done || hasNewViolation
}

func (p *Playground) stopSearch() {
	if s := &p.search; s.explorer != nil {
		s.state, s.report = protocol.Cancelled, s.explorer.Report()
		s.explorer.Close()
		s.explorer = nil
	}
}

// discardJobs discards the search and the histogram of the previous document.
func (p *Playground) discardJobs() {
	p.stopSearch()
	p.stopSample()
	p.search, p.sample = searchJob{state: protocol.NotStarted}, sampleJob{state: protocol.NotStarted}
}

// CancelSearch implements protocol.Calls.
func (p *Playground) CancelSearch(protocol.None) (protocol.None, error) {
	p.stopSearch()
	return protocol.None{}, nil
}

func (p *Playground) buildSearchView() *protocol.SearchView {
	s := &p.search
	if s.state == protocol.NotStarted {
		return &protocol.SearchView{State: protocol.NotStarted, Verdict: protocol.Pending}
	}
	convertVerdict := func(word property.Verdict) protocol.Verdict {
		if word == property.Unknown && s.state == protocol.Running {
			return protocol.Pending
		}
		return protocol.Verdict(word)
	}
	view := &protocol.SearchView{
		State: s.state, Stale: s.input != p.input, Solution: s.input.solution, Verdict: convertVerdict(s.report.Verdict),
		States: s.progress.States, ElapsedMs: float64(s.elapsed.Microseconds()) / 1000,
		Scope: s.report.Scope, OutcomeCount: len(s.report.Outcomes),
	}
	if s.state != protocol.Running {
		view.States, view.LimitMessage = s.report.States, s.report.Limit
	}
	for _, c := range s.report.Checks {
		check := protocol.CheckView{Name: p.lab.TranslateName(c.Name), Kind: checkKinds[c.Kind], Verdict: convertVerdict(c.Verdict), Steps: len(c.Schedule), Explanation: c.Explanation}
		if check.Verdict != protocol.Pending {
			check.Message = formatParagraph(c.Message)
		}
		view.Checks = append(view.Checks, check)
	}
	return view
}

// ListOutcomes implements protocol.Calls.
func (p *Playground) ListOutcomes(window protocol.Window) (page protocol.OutcomePage, _ error) {
	outcomes := p.search.report.Outcomes
	from, to := window.Clamp(len(outcomes))
	for i, outcome := range outcomes[from:to] {
		page.Outcomes = append(page.Outcomes, protocol.OutcomeView{Index: from + i, Summary: formatParagraph(outcome.Summary), Broken: p.lab.TranslateNames(outcome.Broken)})
	}
	return page, nil
}

// OpenCounterexample implements protocol.Calls.
func (p *Playground) OpenCounterexample(request protocol.Index) (protocol.StepRef, error) {
	checks := p.search.report.Checks
	if request.Index < 0 || request.Index >= len(checks) || checks[request.Index].Verdict != property.Broken {
		return protocol.StepRef{}, message.New("playground.noCounterexample")
	}
	if err := p.loadSearchSchedule(checks[request.Index].Schedule); err != nil {
		return protocol.StepRef{}, err
	}
	if checks[request.Index].Kind == sim.Finishes {
		p.run.DeclareLivelock()
	}
	return protocol.StepRef{Step: max(1, explain.ExplainViolation(p.run, request.Index).FirstStep)}, nil
}

// OpenOutcome implements protocol.Calls.
func (p *Playground) OpenOutcome(request protocol.Index) (protocol.None, error) {
	if request.Index < 0 || request.Index >= len(p.search.report.Outcomes) {
		return protocol.None{}, message.New("playground.unknownOutcome")
	}
	return protocol.None{}, p.loadSearchSchedule(p.search.report.Outcomes[request.Index].Schedule)
}

func (p *Playground) loadSearchSchedule(schedule []string) error {
	if p.search.input != p.input {
		return errStale
	}
	actions, err := p.run.Model().ParseActions(schedule)
	if err != nil {
		return err
	}
	return p.loadActions(actions)
}
