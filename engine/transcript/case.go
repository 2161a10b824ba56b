// Package transcript plays conversations recorded from real Redis, against the engine or against Redis again.
// Only tests and the recorder import it.
package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// The first word of a step is a client's name, which sends the rest and waits for one reply, or one of these.
const (
	Sleep = "sleep" // milliseconds
	Send  = "send"  // client, command: does not wait
	Read  = "read"  // client: waits for one reply or message
	Drain = "drain" // client: takes all that has arrived, which may be nothing
	Close = "close" // client: disconnects; the name may then be used for a new connection
)

// Replies that are not bytes from the server.
const (
	Disconnected = "<closed>"
	NoReply      = "<no reply>"
)

// Case is one conversation with a fresh server. It has a reply, as raw RESP, for each step.
type Case struct {
	Name    string       `json:"name"`
	Steps   [][]string   `json:"steps"`
	Source  string       `json:"source,omitempty"`
	Rules   map[int]Rule `json:"rules,omitempty"` // by the index of the step; the others must match exactly
	Replies []string     `json:"replies"`
}

// Commands lists the commands that the case sends.
func (c Case) Commands() [][]string {
	var commands [][]string
	for _, step := range c.Steps {
		switch step[0] {
		case Sleep, Read, Drain, Close:
		case Send:
			commands = append(commands, step[2:])
		default:
			commands = append(commands, step[1:])
		}
	}
	return commands
}

// FindDifferences describes each reply that breaks its step's rule.
func (c Case) FindDifferences(replies []string) []string {
	var found []string
	for i, actual := range replies {
		if expected := c.Replies[i]; !c.Rules[i].Matches(expected, actual) {
			found = append(found, fmt.Sprintf("step %d: %.200s\n  want %.400q\n  got  %.400q", i, c.Line(i), expected, actual))
		}
	}
	return found
}

// Load reads a file that has one case on each line.
func Load(path string) ([]Case, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for line := range bytes.Lines(data) {
		var c Case
		if err := json.Unmarshal(line, &c); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(cases)+1, err)
		}
		if len(c.Steps) == 0 || len(c.Steps) != len(c.Replies) {
			return nil, fmt.Errorf("%s:%d: %d steps and %d replies", path, len(cases)+1, len(c.Steps), len(c.Replies))
		}
		cases = append(cases, c.convertEncoding(charactersToBytes))
	}
	return cases, nil
}

// Save writes a file that Load reads.
func Save(path string, cases []Case) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, c := range cases {
		if err := encoder.Encode(c.convertEncoding(bytesToCharacters)); err != nil {
			return err
		}
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

// convertEncoding converts the words and replies. JSON holds only text, so in a file each character stands for one byte.
func (c Case) convertEncoding(convert func(string) string) Case {
	convertAll := func(list []string) []string {
		converted := make([]string, len(list))
		for i, text := range list {
			converted[i] = convert(text)
		}
		return converted
	}
	steps := make([][]string, len(c.Steps))
	for i, step := range c.Steps {
		steps[i] = convertAll(step)
	}
	c.Steps, c.Replies = steps, convertAll(c.Replies)
	return c
}

func charactersToBytes(text string) string {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		raw = append(raw, byte(r))
	}
	return string(raw)
}

func bytesToCharacters(raw string) string {
	text := make([]rune, len(raw))
	for i := range text {
		text[i] = rune(raw[i])
	}
	return string(text)
}
