package explore

import (
	"fmt"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/server"
	"txlab/engine/sim"
)

// describeScope names the clients, the budgets, and whatever was sampled instead of covered.
func (s *Search) describeScope() string {
	settings := s.model.Lab.Settings
	var blocks, budgets []string
	for _, block := range s.model.Lab.BlocksOfKind(lab.Client) {
		blocks = append(blocks, fmt.Sprint(max(block.Copies, 1), " ", block.Name))
	}
	for budget, count := range settings.Budgets {
		if count > 0 {
			budgets = append(budgets, message.Format(sim.BudgetMessage(lab.Budget(budget)), "count", count, "persistence", settings.Persistence))
		}
	}
	id := "explore.scopeWithFaults"
	if len(budgets) == 0 {
		id = "explore.scopeWithoutFaults"
	}
	servers := message.Format("explore.serverCount", "count", settings.Servers)
	if settings.Cluster {
		servers = message.Format("explore.inClusterMode", "servers", servers)
	}
	if settings.Replicas > 0 {
		servers = message.Format("explore.withReplicas", "servers", servers, "count", settings.Replicas)
	}
	scope := message.Format(id, "count", len(s.model.Clients), "blocks", strings.Join(blocks, ", "),
		"servers", servers, "budgets", message.JoinAll(budgets))
	var limits []string
	if settings.StartWindow != lab.Unlimited {
		limits = append(limits, message.Format("explore.limitStartWindow", "count", settings.StartWindow))
	}
	if settings.MaxStall != lab.Unlimited && settings.Budgets[lab.Stalls] > 0 {
		limits = append(limits, message.Format("explore.limitMaxStall", "count", settings.MaxStall))
	}
	if len(limits) > 0 {
		scope = message.Format("explore.scopeWithLimits", "scope", scope, "limits", message.JoinAll(limits))
	}
	if samples := s.listSamples(); len(samples) > 0 {
		scope = message.Format("explore.scopeWithSamples", "scope", scope, "samples", strings.Join(samples, "; "))
	}
	return scope
}

// listSamples names what the search tried only some cases of.
func (s *Search) listSamples() (samples []string) {
	searched, recurrences := s.graph.space.model, &s.graph.recurrences
	for _, sample := range []struct {
		applies bool
		id      string
	}{
		{searched.Sampled&sim.SampledRange != 0, "explore.sampledRange"},
		{searched.Sampled&sim.SampledUniqueRange != 0, "explore.sampledUniqueRange"},
		{searched.Sampled&sim.SampledCombinations != 0, "explore.sampledCombinations"},
		{searched.Sampled&(sim.SampledRange|sim.SampledCombinations) == 0 && searched.Dependencies&(server.Random|server.ScriptRandom) != 0, "explore.sampledSeed"},
		{searched.Sampled&sim.SampledOrder != 0, "explore.sampledOrder"},
		{searched.Sampled&sim.SampledScan != 0, "explore.sampledScan"},
		{searched.Sampled&sim.SampledLog != 0, "explore.sampledLog"},
		{s.graph.space.tracked&server.Clock != 0, "explore.sampledClock"},
	} {
		if sample.applies {
			samples = append(samples, message.Format(sample.id, "seed", s.options.Seed, "covered", sim.MaxCoveredRange))
		}
	}
	bound := recurrenceBounds[s.graph.space.recurrenceLevel]
	if recurrences.hasCutLoop {
		samples = append(samples, message.Format("explore.sampledRecurrences", "count", bound.otherLoop))
	}
	if recurrences.hasCutClockLoop {
		samples = append(samples, message.Format("explore.sampledClockRecurrences", "count", bound.clockLoop))
	}
	return samples
}
