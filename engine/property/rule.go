package property

import (
	"slices"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// evaluateRule demands a required command only of a race in which all of the rule's clients have returned.
func evaluateRule(s *sim.State, rule *sim.Check) Result {
	allReturned := s.HasEnded() && !slices.ContainsFunc(rule.Clients, func(index int) bool { return s.Status(index) != sim.Done })
	for _, clause := range rule.Clauses {
		i := slices.IndexFunc(rule.Clients, func(index int) bool { return s.HasTriggered(index, clause) })
		switch {
		case clause.Kind == lab.Require && i < 0 && allReturned:
			commands := strings.Join(clause.Commands, message.Format("property.alternativeSeparator"))
			return Result{Broken, message.Format("property.requiredCommand", "commands", commands)}
		case clause.Kind == lab.Forbid && i >= 0:
			return Result{Broken, message.Format("property.forbiddenCommand", "client", s.Label(rule.Clients[i]), "command", clause.Commands[0])}
		case clause.Kind == lab.RoundTrips && i >= 0:
			return Result{Broken, message.Format("property.tooManyRoundTrips", "client", s.Label(rule.Clients[i]), "count", int(clause.MaxRoundTrips))}
		}
	}
	return Result{Verdict: Holds}
}
