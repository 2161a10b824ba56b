package playground

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/playground/protocol"
)

func convertSettings(l *lab.Lab) protocol.Settings {
	s := l.Settings
	convertLimit := func(milliseconds int64) *int64 {
		if milliseconds == lab.Unlimited {
			return nil
		}
		return &milliseconds
	}
	return protocol.Settings{
		Servers: s.Servers, Crashes: s.Budgets[lab.Crashes], Stalls: s.Budgets[lab.Stalls], Drops: s.Budgets[lab.Drops], Restarts: s.Budgets[lab.Restarts],
		Replicas: s.Replicas, Cluster: s.Cluster, Failovers: s.Budgets[lab.Failovers], Partitions: s.Budgets[lab.Partitions],
		Evictions: s.Budgets[lab.Evictions], EvictionPolicy: s.EvictionPolicy, EvictionPolicies: lab.EvictionPolicies,
		Persistence: protocol.Persistence(s.Persistence), StartWindow: convertLimit(s.StartWindow), MaxStall: convertLimit(s.MaxStall),
	}
}

// SetTranslation implements protocol.Calls.
func (p *Playground) SetTranslation(pack protocol.Text) (protocol.None, error) {
	var translation message.Translation
	err := json.Unmarshal([]byte(pack.Text), &translation)
	message.SetTranslation(translation)
	return protocol.None{}, err
}

func (p *Playground) buildLabView() *protocol.LabView {
	translated := p.lab.TranslateProse()
	view := &protocol.LabView{
		Source: p.lab.Source, Title: p.lab.Title, Handout: translated.Handout(), Settings: convertSettings(p.lab),
		Solution: p.input.solution, Seed: p.input.seed, NodeNames: p.listNodeNames(),
	}
	language, alternativeLanguage := p.lab.GetLanguages()
	view.Language, view.AlternativeLanguage = protocol.Language(language), protocol.Language(alternativeLanguage)
	solved := p.lab.WithSolutions()
	for i, b := range p.lab.Blocks {
		block := protocol.BlockView{
			Kind: protocol.BlockKind(b.Kind), Body: b.RawBody, Line: b.Line, IsHidden: b.Kind == lab.Alternative || b.IsHintFor(alternativeLanguage),
			Info: protocol.BlockInfo{Language: protocol.Language(b.Language), Name: b.Name, Copies: b.Copies, Locked: b.Locked, Reliable: b.Reliable, Connection: b.Connection, Points: b.Points},
		}
		if line := solved.Blocks[i].Line; line != b.Line {
			block.SolvedBy, view.HasSolution = p.findBlockAtLine(line), true
		}
		if body := translated.Blocks[i].Body; body != b.Body {
			block.Translation = body
		} else if name := p.lab.TranslateName(b.Name); name != b.Name && !b.IsProgram() {
			block.Translation = name
		}
		view.Blocks = append(view.Blocks, block)
	}
	view.Problems, view.Warnings = p.buildProblemViews(p.problems), p.buildProblemViews(p.lab.Warnings)
	return view
}

func (p *Playground) buildProblemViews(problems lab.Errors) (views []protocol.Problem) {
	for _, problem := range problems {
		views = append(views, protocol.Problem{Line: problem.Line, Message: problem.Message, Block: p.findBlockAtLine(problem.Line)})
	}
	return views
}

// findBlockAtLine is the index of the block that holds a line, its fences included.
func (p *Playground) findBlockAtLine(line int) *int {
	index, found := slices.BinarySearchFunc(p.lab.Blocks, line+1, func(b lab.Block, next int) int { return cmp.Compare(b.Line, next) })
	if !found {
		index--
	}
	if index < 0 || line > p.lab.Blocks[index].Line+strings.Count(p.lab.Blocks[index].RawBody, "\n")+1 {
		return nil
	}
	return &index
}
