package transcript

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"txlab/engine/resp"
)

const (
	defaultClient = "A"
	bothProtocols = " +resp3"
)

// ruleMarkers follow a client's name at the start of a line.
var ruleMarkers = map[string]string{Send: "&", Read: "<", Drain: "<<", Close: "!"}

var (
	clientPrefix = regexp.MustCompile(`^(\w+)(:|&|<<|<|!)$`)
	wordRange    = regexp.MustCompile(`^([\w:]*)\{(\d+)\.\.(\d+)\}$`)
	wordRepeat   = regexp.MustCompile(`^\{(\w+)\*(\d+)\}$`)
)

// ParseLines reads cases, without replies, from lines quoted as for redis-cli:
//
//	# name +resp3          starts a case; with +resp3 there is also a copy whose clients begin with HELLO 3
//	SET k v                client A sends a command and waits for the reply
//	B: GET k               so does client B
//	B& BLPOP q 0           B sends, and does not wait
//	B<                     B waits for one reply or message
//	B<<                    B takes all that has arrived, which may be nothing
//	B!                     B hangs up
//	sleep 100              milliseconds pass
//	SMEMBERS s ~unordered  the reply is compared by a looser Rule
//	SADD s m{1..9} {x*65}  the words m1 to m9, and a word of 65 letters
func ParseLines(text string) ([]Case, error) {
	var cases []Case
	for number, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if name, isHeading := strings.CutPrefix(line, "# "); isHeading {
			cases = append(cases, Case{Name: name, Rules: map[int]Rule{}})
		} else if line != "" && len(cases) == 0 {
			return nil, fmt.Errorf("line %d: a case starts with \"# name\"", number+1)
		} else if line != "" {
			if err := cases[len(cases)-1].addLine(line); err != nil {
				return nil, fmt.Errorf("line %d: %w", number+1, err)
			}
		}
	}
	var all []Case
	for _, c := range cases {
		if len(c.Steps) == 0 {
			return nil, fmt.Errorf("case %s has no steps", c.Name)
		}
		var isDuplicated bool
		c.Name, isDuplicated = strings.CutSuffix(c.Name, bothProtocols)
		if all = append(all, c); isDuplicated {
			all = append(all, c.convertToRESP3())
		}
	}
	return all, nil
}

func (c *Case) addLine(line string) error {
	words, err := resp.Split(line)
	if err != nil {
		return err
	}
	if name, ok := strings.CutPrefix(words[len(words)-1], "~"); ok && len(words) > 1 && normalizers[Rule(name)] != nil {
		c.Rules[len(c.Steps)], words = Rule(name), words[:len(words)-1]
	}
	step, expectsCommand := []string{defaultClient}, true
	if words[0] == Sleep {
		step, words = []string{Sleep}, words[1:]
	} else if prefix := clientPrefix.FindStringSubmatch(words[0]); prefix != nil {
		step, words = []string{prefix[1]}, words[1:]
		for action, marker := range ruleMarkers {
			if marker == prefix[2] {
				step, expectsCommand = []string{action, prefix[1]}, action == Send
			}
		}
	}
	if expectsCommand != (len(words) > 0) {
		return errors.New("a command goes after \":\" or \"&\", and nothing after \"<\", \"<<\" or \"!\"")
	}
	for _, word := range words {
		step = append(step, expandWord(word)...)
	}
	c.Steps = append(c.Steps, step)
	return nil
}

func expandWord(word string) (words []string) {
	if parts := wordRepeat.FindStringSubmatch(word); parts != nil {
		repeatCount, _ := strconv.Atoi(parts[2])
		return []string{strings.Repeat(parts[1], repeatCount)}
	}
	parts := wordRange.FindStringSubmatch(word)
	if parts == nil {
		return []string{word}
	}
	first, _ := strconv.Atoi(parts[2])
	last, _ := strconv.Atoi(parts[3])
	for n := first; n <= last; n++ {
		words = append(words, parts[1]+strconv.Itoa(n))
	}
	return words
}

func (c Case) convertToRESP3() Case {
	copied := Case{Name: c.Name + "-resp3", Rules: map[int]Rule{}}
	hasSentHello := map[string]bool{Sleep: true}
	for i, step := range c.Steps {
		client := step[0]
		if ruleMarkers[client] != "" {
			client = step[1]
		}
		if !hasSentHello[client] {
			copied.Rules[len(copied.Steps)] = Kind
			copied.Steps = append(copied.Steps, []string{client, "HELLO", "3"})
		}
		hasSentHello[client] = step[0] != Close
		if rule := c.Rules[i]; rule != Exact {
			copied.Rules[len(copied.Steps)] = rule
		}
		copied.Steps = append(copied.Steps, step)
	}
	return copied
}

// Line returns a step as ParseLines reads it.
func (c Case) Line(index int) string {
	step := c.Steps[index]
	line := resp.Join(step[1:])
	switch marker := ruleMarkers[step[0]]; {
	case marker != "":
		line = strings.TrimSpace(step[1] + marker + " " + resp.Join(step[2:]))
	case step[0] == Sleep:
		line = Sleep + " " + line
	case step[0] != defaultClient:
		line = step[0] + ": " + line
	}
	if rule := c.Rules[index]; rule != Exact {
		line += " ~" + string(rule)
	}
	return line
}
