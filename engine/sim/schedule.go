package sim

import (
	"fmt"
	"strconv"
	"strings"

	"txlab/engine/message"
	"txlab/engine/resp"
)

// MaxActions is the longest that a race may be.
const MaxActions = 1_000_000

// ErrTooManyActions refuses a race that is longer than MaxActions.
var ErrTooManyActions = message.New("sim.tooManyActions", "count", MaxActions)

// FormatAction writes an action as one word of a schedule. A console is identified by its number, so that a renamed one is
// still found, and a recording survives a change in the number of programs.
func (m *Model) FormatAction(a Action) string {
	return m.formatBareAction(&a) + formatChoices(a.Choices)
}

func (m *Model) formatBareAction(a *Action) string {
	var subject string
	switch a.Kind.Subject() {
	case NoSubject:
		return a.Kind.String()
	case ProgramSubject:
		if subject = m.Clients[a.Client].Label; a.Kind == Send {
			return subject
		}
	case ConsoleSubject:
		subject = strconv.Itoa(a.Client - len(m.Clients) + 1)
	case ServerSubject:
		subject = strconv.Itoa(a.Server + 1)
	case ReplicaSubject:
		subject = strconv.Itoa(max(0, a.Server-m.Lab.Settings.Servers+1))
	case DurationSubject:
		subject = strconv.FormatInt(a.Count, 10)
	}
	if a.Kind == RunScriptSlice {
		subject += fmt.Sprint(" ", a.Count)
	} else if a.Kind.IsConsoleAction() && len(a.Args) > 0 {
		subject += " " + resp.Join(a.Args)
	}
	return a.Kind.String() + ":" + subject
}

// FormatActions writes each action as one word.
func (m *Model) FormatActions(actions []Action) []string {
	words := make([]string, len(actions))
	for i, action := range actions {
		words[i] = m.FormatAction(action)
	}
	return words
}

// ParseAction reads what FormatAction wrote.
func (m *Model) ParseAction(word string) (Action, error) {
	action, err := m.parseBareAction(word)
	if bareWord, choices, found := cutChoices(word); err != nil && found {
		action, err = m.parseBareAction(bareWord)
		action.Choices = choices
	}
	return action, err
}

func (m *Model) parseBareAction(word string) (Action, error) {
	if index, found := m.clientByLabel[word]; found {
		return Action{Kind: Send, Client: index}, nil
	}
	name, subject, hasSubject := strings.Cut(word, ":")
	for kind := range Kinds() {
		switch {
		case kind == Send || kind.String() != name || hasSubject == (kind.Subject() == NoSubject):
		case !hasSubject:
			return Action{Kind: kind}, nil
		case kind.Subject() != ProgramSubject:
			return m.parseNumberedAction(kind, subject)
		default:
			if index, found := m.clientByLabel[subject]; found {
				return Action{Kind: kind, Client: index}, nil
			}
			return Action{}, m.newUnknownClientError(subject)
		}
	}
	if !hasSubject {
		return Action{}, m.newUnknownClientError(word)
	}
	return Action{}, message.New("sim.unknownAction", "name", strconv.Quote(name), "forms", listActionForms())
}

func listActionForms() string {
	var forms []string
	for kind := range Kinds() {
		if kind != Send && !kind.IsConsoleAction() {
			forms = append(forms, kind.String()+map[Subject]string{ProgramSubject: ":LABEL", ServerSubject: ":N", ReplicaSubject: ":I", DurationSubject: ":MS"}[kind.Subject()])
		}
	}
	return strings.Join(forms, ", ")
}

// parseNumberedAction reads an action whose subject is a server, a console or a duration.
func (m *Model) parseNumberedAction(kind Kind, subject string) (Action, error) {
	first, rest, _ := strings.Cut(subject, " ")
	number, err := strconv.ParseInt(first, 10, 48)
	if err != nil || number < 0 || number == 0 && kind.Subject() != ReplicaSubject {
		return Action{}, message.New("sim.actionNeedsNumber", "action", kind, "text", strconv.Quote(first))
	}
	action := Action{Kind: kind}
	switch kind.Subject() {
	case DurationSubject:
		action.Count = number
	case ConsoleSubject:
		action.Client = len(m.Clients) + int(number) - 1
	case ReplicaSubject:
		if number > int64(m.Lab.Settings.Replicas) {
			return Action{}, message.New("sim.unknownReplica", "number", number, "count", m.Lab.Settings.Replicas)
		}
		if number > 0 {
			action.Server = m.Lab.Settings.Servers + int(number) - 1
		}
	default:
		action.Server = int(number) - 1
	}
	switch {
	case kind == RunScriptSlice:
		if action.Count, err = strconv.ParseInt(rest, 10, 32); err != nil {
			return Action{}, message.New("sim.actionNeedsNumber", "action", kind, "text", strconv.Quote(rest))
		}
	case rest != "" && !kind.IsConsoleAction():
		return Action{}, message.New("sim.actionNeedsNumber", "action", kind, "text", strconv.Quote(subject))
	case rest != "":
		action.Args, err = resp.Split(rest)
	}
	return action, err
}

// ParseActions reads a list of words, and says which one is wrong.
func (m *Model) ParseActions(words []string) ([]Action, error) {
	if len(words) > MaxActions {
		return nil, ErrTooManyActions
	}
	actions := make([]Action, len(words))
	for i, word := range words {
		var err error
		if actions[i], err = m.ParseAction(word); err != nil {
			return nil, message.New("sim.invalidAction", "number", i+1, "word", word, "cause", err)
		}
	}
	return actions, nil
}

// ParseSchedule reads actions as people write them: over any number of lines, split as redis-cli splits,
// with blank lines and # lines skipped.
func (m *Model) ParseSchedule(text string) ([]Action, error) {
	var words []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		lineWords, err := resp.Split(line)
		if err != nil {
			return nil, message.New("sim.unreadableSchedule", "cause", err)
		}
		words = append(words, lineWords...)
	}
	words, err := m.expandRepeats(m.joinLabels(words))
	if err != nil {
		return nil, err
	}
	return m.ParseActions(words)
}

// joinLabels lets a label that has spaces be written without quotes.
func (m *Model) joinLabels(words []string) []string {
	maxWordCount := 1
	for _, c := range m.Clients {
		maxWordCount = max(maxWordCount, 1+strings.Count(c.Label, " "))
	}
	var joined []string
	for len(words) > 0 {
		wordCount := 1
		for n := 1; n <= min(maxWordCount, len(words)); n++ {
			if _, err := m.ParseAction(strings.Join(words[:n], " ")); err == nil {
				wordCount = n
				break
			}
		}
		joined, words = append(joined, strings.Join(words[:wordCount], " ")), words[wordCount:]
	}
	return joined
}

func (m *Model) newUnknownClientError(label string) error {
	if len(m.Clients) == 0 {
		return message.New("sim.noClients", "label", strconv.Quote(label))
	}
	labels := make([]string, len(m.Clients))
	for i, c := range m.Clients {
		labels[i] = c.Label
	}
	return message.New("sim.unknownClient", "label", strconv.Quote(label), "labels", strings.Join(labels, ", "))
}
