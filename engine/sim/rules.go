package sim

import (
	"slices"

	"txlab/engine/lab"
	"txlab/engine/server"
)

// Clause is a rule's clause with its bit in a ruleState.
type Clause struct {
	lab.Clause
	flag uint64
}

// ruleState is all that the rules need to know of what a program has sent.
type ruleState struct {
	// flags has the bit of each clause whose command it has used, or whose bound it has passed.
	flags uint64
	// roundTrips stops counting once it has passed every bound, so that a retry loop still closes into a cycle.
	roundTrips int32
}

func (m *Model) bindRules() {
	flag := uint64(1)
	for i := range m.Checks {
		check := &m.Checks[i]
		if check.Kind != Rule {
			continue
		}
		var forbiddenFlags uint64
		for _, clause := range check.Block.Clauses {
			if check.Clauses = append(check.Clauses, Clause{clause, flag}); clause.Kind != lab.Require {
				forbiddenFlags |= flag
			}
			flag <<= 1
		}
		names := m.Lab.ListRuleClients(*check.Block)
		for index := range m.Clients {
			if c := &m.Clients[index]; slices.Contains(names, c.Block.Name) {
				check.Clients, c.clauses = append(check.Clients, index), append(c.clauses, check.Clauses...)
				c.forbiddenFlags |= forbiddenFlags
			}
		}
	}
}

func (r ruleState) addCommand(clauses []Clause, args []string, startsRoundTrip bool) ruleState {
	roundTrips := r.roundTrips + 1
	for i := range clauses {
		switch clause := &clauses[i]; {
		case r.flags&clause.flag != 0:
		case clause.Kind == lab.RoundTrips && startsRoundTrip:
			if r.roundTrips = roundTrips; roundTrips > clause.MaxRoundTrips {
				r.flags |= clause.flag
			}
		case clause.Matches(args):
			r.flags |= clause.flag
		}
	}
	return r
}

// watchScriptCalls attributes the commands that scripts call on srv to a client, until stop is called.
func (s *State) watchScriptCalls(index int, srv *server.Server) (stop func()) {
	clauses, p := s.model.Clients[index].clauses, &s.programs[index]
	if clauses == nil {
		return func() {}
	}
	srv.SetScriptCallHook(func(args []string) { p.rules = p.rules.addCommand(clauses, args, false) })
	return func() { srv.SetScriptCallHook(nil) }
}

func (s *State) isAboutToBreakRule(index int) bool {
	c, p := &s.model.Clients[index], &s.programs[index]
	return (p.rules.addCommand(c.clauses, p.state.Args, !p.state.Pipelined).flags^p.rules.flags)&c.forbiddenFlags != 0
}

// HasTriggered reports whether a client has used one of the clause's commands, or has passed its bound.
func (s *State) HasTriggered(index int, clause Clause) bool {
	return s.programs[index].rules.flags&clause.flag != 0
}
