package lab

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// MaxClauses is how many clauses all of a lab's rules may have. The simulator keeps one bit for each.
const MaxClauses = 64

const maxRoundTrips = 100_000

// ClauseKind is the first word of a line in a rule block.
type ClauseKind string

// The kinds of clause.
const (
	Forbid     ClauseKind = "forbid"
	Require    ClauseKind = "require"
	RoundTrips ClauseKind = "round-trips"

	clientsWord ClauseKind = "clients"
)

var ruleWords = []ClauseKind{Forbid, Require, RoundTrips, clientsWord}

// Clause is one condition on what clients send.
type Clause struct {
	Kind ClauseKind
	// Commands has one forbidden command, or the alternatives for a required one, in upper case.
	Commands      []string
	MaxRoundTrips int32
}

// Matches reports whether args call one of the clause's commands or subcommands.
func (c Clause) Matches(args []string) bool {
	return slices.ContainsFunc(c.Commands, func(command string) bool {
		name, subcommand, hasSubcommand := strings.Cut(command, " ")
		return strings.EqualFold(name, args[0]) && (!hasSubcommand || len(args) > 1 && strings.EqualFold(subcommand, args[1]))
	})
}

// ListRuleClients returns the names of the clients to which a rule applies: those that it lists, or else the unlocked
// ones, or else all.
func (l *Lab) ListRuleClients(rule Block) (names []string) {
	if rule.ruleClients != nil {
		return rule.ruleClients
	}
	clients := l.BlocksOfKind(Client)
	hasUnlocked := slices.ContainsFunc(clients, Block.IsAnswer)
	for _, client := range clients {
		if client.IsAnswer() || !hasUnlocked {
			names = append(names, client.Name)
		}
	}
	return names
}

func (r *reader) readRule(b *Block) {
	for i, line := range strings.Split(b.Body, "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && r.canReport(b.Errors) {
			b.Errors.add(b.Line+i, b.addClauses(line))
		}
	}
	if b.Errors == nil && b.Clauses == nil {
		b.Errors.add(b.fence.line, message.New("lab.ruleEmpty"))
	}
}

func (b *Block) addClauses(line string) error {
	words, err := resp.Split(line)
	if err != nil || len(words) == 0 {
		return err
	}
	kind, operands := ClauseKind(strings.ToLower(words[0])), words[1:]
	switch {
	case !slices.Contains(ruleWords, kind):
		return message.New("lab.unknownClause", "word", quoteWord(words[0]), "suggestion", suggestWord(words[0], ruleWords))
	case kind == RoundTrips:
		limit, err := strconv.ParseInt(strings.Join(operands, " "), 10, 32)
		if err != nil || limit < 1 || limit > maxRoundTrips {
			return message.New("lab.invalidInteger", "name", kind, "minimum", 1, "maximum", maxRoundTrips)
		}
		b.Clauses = append(b.Clauses, Clause{Kind: kind, MaxRoundTrips: int32(limit)})
		return nil
	case len(operands) == 0:
		return message.New("lab.clauseOperandMissing", "word", kind)
	case kind == clientsWord:
		b.ruleClients = append(b.ruleClients, operands...)
		return nil
	}
	for i, operand := range operands {
		args := strings.Fields(strings.ToUpper(operand))
		if operands[i] = strings.Join(args, " "); len(args) != 1 && server.ResolveCommandName(args) != operands[i] || len(args) == 0 {
			return message.New("lab.unknownCommand", "name", quoteWord(operand))
		}
		if err := validateCommandName(args); err != nil {
			return err
		}
		if kind == Forbid {
			b.Clauses = append(b.Clauses, Clause{Kind: kind, Commands: operands[i : i+1]})
		}
	}
	if kind == Require {
		b.Clauses = append(b.Clauses, Clause{Kind: kind, Commands: operands})
	}
	return nil
}

// validateRules runs when all blocks are known, because a rule may precede the clients that it names.
func (r *reader) validateRules(clientNames []string) {
	clauseCount := 0
	for _, rule := range r.lab.BlocksOfKind(Rule) {
		if clauseCount += len(rule.Clauses); clauseCount > MaxClauses {
			r.errors.add(rule.fence.line, message.New("lab.tooManyClauses", "limit", MaxClauses))
			return
		}
		for _, name := range rule.ruleClients {
			if !slices.Contains(clientNames, name) && len(r.errors) < MaxErrors {
				r.errors.add(rule.fence.line, message.New("lab.ruleClientUnknown", "name", quoteWord(name)))
			}
		}
	}
}
