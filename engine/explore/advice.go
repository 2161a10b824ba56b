package explore

import (
	"slices"
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// formatAdvice says what made a search too large.
func (s *Search) formatAdvice() string {
	var sentences []string
	if growing := s.findGrowingValues(); len(growing) > 0 {
		sentences = append(sentences, message.Format("explore.adviceGrowing", "names", message.JoinAll(growing)))
	}
	if s.graph.space.tracked&server.Statistics != 0 {
		sentences = append(sentences, message.Format("explore.adviceStatistics"))
	}
	sentences = append(sentences, message.Format("explore.adviceCommands"))
	var largest sim.Client
	for _, c := range s.model.Clients {
		if c.Copy > largest.Copy {
			largest = c
		}
	}
	if largest.Copy > 1 {
		sentences = append(sentences, message.Format("explore.adviceCopies", "count", largest.Copy, "client", largest.Block.Name))
		if s.graph.space.verifier == nil && largest.Program.MayReadIdentity() && largest.Block.Connection == "" {
			sentences = append(sentences, message.Format("explore.adviceSymmetry"))
		}
	}
	if s.model.Lab.Settings.Budgets != (sim.Budgets{}) {
		sentences = append(sentences, message.Format("explore.adviceFaults"))
	}
	return strings.Join(sentences, " ")
}

// findGrowingValues names the variables and keys that look unbounded.
func (s *Search) findGrowingValues() (names []string) {
	for i, c := range s.model.Clients {
		for _, name := range s.graph.space.model.Cache.FindGrowingVariables(i, c.Block.Name) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	names = append(names, s.graph.findGrowingKeys()...)
	if len(names) == 0 && s.graph.space.tracked == server.Clock && s.graph.depth > 8*client.GrowthThreshold {
		names = append(names, message.Format("explore.growingClock"))
	}
	return names
}

// findGrowingKeys samples the states for a key that has had very many values.
func (g *graph) findGrowingKeys() (names []string) {
	const sampleCount, maxNames = 2000, 3
	values := map[string]map[string]bool{}
	for id := uint32(0); id < g.paths.Len() && len(names) < maxNames; id += g.paths.Len()/sampleCount + 1 {
		for key, value := range g.space.join(g.vectors.get(id)).PreviewKeys() {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			if !values[key][value] && len(values[key]) == 4*client.GrowthThreshold {
				names = append(names, message.Format("explore.growingKey", "key", key))
			}
			values[key][value] = true
		}
	}
	return names[:min(len(names), maxNames)]
}
