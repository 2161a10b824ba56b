// Package message renders text for users from a message id and named arguments. The page reads the same catalog.
package message

import (
	"fmt"
	"strings"
)

// Message is a catalog id with its arguments. It is also an error, so a caller can test the ID and never the text.
type Message struct {
	// ID is "AREA.NAME", where AREA names a file of the catalog.
	ID string
	// Args alternates parameter names and values. The value of "count" selects the plural form.
	Args []any
}

// New makes a message: New("sim.unknownServer", "number", 3, "count", 1).
func New(id string, args ...any) Message { return Message{ID: id, Args: args} }

// Format renders a message at once.
func Format(id string, args ...any) string { return New(id, args...).String() }

func (m Message) Error() string { return m.String() }

// String renders the message. Arguments are inserted literally, so braces in a user's text stay text.
func (m Message) String() string {
	count, _ := m.lookupArg("count")
	template := lookupTemplate(m.ID, count)
	var text strings.Builder
	for {
		end := strings.IndexByte(template, '}')
		if end < 0 {
			return text.String() + template
		}
		start := strings.LastIndexByte(template[:end], '{')
		if value, found := m.lookupArg(template[start+1 : end]); found && start >= 0 {
			fmt.Fprintf(&text, "%s%v", template[:start], value)
		} else {
			text.WriteString(template[:end+1])
		}
		template = template[end+1:]
	}
}

func (m Message) lookupArg(name string) (value any, found bool) {
	for i := 0; i+1 < len(m.Args); i += 2 {
		if m.Args[i] == name {
			return m.Args[i+1], true
		}
	}
	return nil, false
}

// Unwrap returns the argument named "cause", if that is an error.
func (m Message) Unwrap() error {
	value, _ := m.lookupArg("cause")
	cause, _ := value.(error)
	return cause
}

// JoinAll renders a list as "a, b and c".
func JoinAll(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return Format("common.conjunction", "items", strings.Join(items[:last], Format("common.listSeparator")), "last", items[last])
}
