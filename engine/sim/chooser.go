package sim

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
)

// defaultChoice leaves a choice to the seeded generator, or to the behaviour that a schedule without choices has.
const defaultChoice = -1

// ChoiceKind is what a choice point decides.
type ChoiceKind uint8

// The kinds of choice point.
const (
	// IndexChoice is a random one of Count values, and FractionChoice a random fraction in client.FractionSteps.
	IndexChoice ChoiceKind = iota
	FractionChoice
	// ScanChoice is 1 for an empty page or a repeated element.
	ScanChoice
	// OrderChoice is 1 for the reverse of every order that Redis leaves unspecified.
	OrderChoice
	// OversleepChoice is 1 for a client that does not wake yet.
	OversleepChoice
	// DiskChoice is which of the prefixes of the log that may be on disk comes back, from the shortest.
	DiskChoice
	// RequestChoice is which of a client's requests in flight arrives, from the oldest.
	RequestChoice
	// EvictionChoice is which of the keys that the policy allows is evicted, in key order.
	EvictionChoice
	// ResetChoice is 1 for a cut that the primary notices at once.
	ResetChoice
	// guessChoice is only in a search under Model.GuessesDiskVersion, and in no schedule.
	guessChoice
)

// ChoicePoint is a moment in an action at which one of several things can happen.
type ChoicePoint struct {
	Kind ChoiceKind
	// Client is the program that it is made for, or -1.
	Client int
	Count  int64
	// Value is below Count, or negative for the default.
	Value int64
}

// elementOrder is a run's one choice for every order that Redis leaves unspecified.
type elementOrder uint8

const (
	undecidedOrder elementOrder = iota
	forwardOrder
	reverseOrder
)

// chooser resolves the choice points of the current action: from its recorded values, or from an enumeration.
type chooser struct {
	state *State
	// action is nil between actions, when checks may run. They get the defaults.
	action     *Action
	pointCount int
	// err is the first recorded value that was out of range.
	err         error
	enumeration *Variants
}

func (c *chooser) begin(a *Action) { c.action, c.pointCount, c.err = a, 0, nil }

// choose returns a value below count, or defaultChoice. One value is no choice, unless the default would advance a generator.
func (c *chooser) choose(kind ChoiceKind, clientIndex int, count int64) int64 {
	if c.action == nil || count == 1 && kind != IndexChoice {
		return defaultChoice
	}
	point := ChoicePoint{kind, clientIndex, count, defaultChoice}
	if c.enumeration != nil {
		point.Value = c.enumeration.pickValue(c.state, c.action, &point)
	} else if c.pointCount < len(c.action.Choices) {
		point.Value = c.action.Choices[c.pointCount]
	}
	if c.pointCount++; point.Value >= count {
		c.err, point.Value = message.New("sim.choiceOutOfRange", "number", c.pointCount, "max", count-1, "value", point.Value), defaultChoice
	}
	if step := c.state.trace; step != nil && len(step.ChoicePoints) < MaxStepDetails {
		step.ChoicePoints = append(step.ChoicePoints, point)
	}
	return point.Value
}

// draw resolves a random number, where a count of 0 stands for a fraction.
func (c *chooser) draw(clientIndex int, count int64) int64 {
	kind := IndexChoice
	if count == 0 {
		kind, count = FractionChoice, client.FractionSteps
	}
	value := c.choose(kind, clientIndex, count)
	if value != defaultChoice && clientIndex >= 0 && needsUniqueValue(kind, count) {
		c.state.programs[clientIndex].uniqueDrawCount++
	}
	return value
}

// getSubject is the program whose command the server is running, or -1.
func (c *chooser) getSubject() int {
	if c.action == nil || c.action.Kind.Subject() != ProgramSubject {
		return -1
	}
	return c.action.Client
}

// ChooseIndex implements choice.Chooser.
func (c *chooser) ChooseIndex(count int64) (index int64, chosen bool) {
	index = c.draw(c.getSubject(), count)
	return index, index != defaultChoice
}

// ChooseFraction implements choice.Chooser.
func (c *chooser) ChooseFraction() (fraction float64, chosen bool) {
	value, chosen := c.ChooseIndex(0)
	return client.ToFraction(value), chosen
}

// ChooseVariant implements choice.Chooser.
func (c *chooser) ChooseVariant(count int) int {
	return int(max(0, c.choose(ScanChoice, c.getSubject(), int64(count))))
}

// IsOrderReversed implements choice.Chooser.
func (c *chooser) IsOrderReversed() bool {
	if s := c.state; s.order == undecidedOrder && c.action != nil {
		s.order = forwardOrder + elementOrder(max(0, c.choose(OrderChoice, c.getSubject(), 2)))
	}
	return c.state.order == reverseOrder
}

// validateChoices tries an action on a clone, since only running it shows its choice points.
func (s *State) validateChoices(a *Action) error {
	if len(a.Choices) == 0 {
		return nil
	}
	trial := s.Clone()
	if trial.Apply(a); trial.chooser.pointCount < len(a.Choices) {
		return message.New("sim.tooManyChoices", "count", trial.chooser.pointCount)
	}
	return trial.chooser.err
}

// formatChoices is the suffix of an action's word, as in "@2,_,0".
func formatChoices(choices []int64) string {
	if len(choices) == 0 {
		return ""
	}
	words := slices.Repeat([]string{"_"}, len(choices))
	for i, value := range choices {
		if value != defaultChoice {
			words[i] = strconv.FormatInt(value, 10)
		}
	}
	return "@" + strings.Join(words, ",")
}

// cutChoices reads what formatChoices wrote.
func cutChoices(word string) (bareWord string, choices []int64, found bool) {
	bareWord, suffix, found := strings.CutLast(word, "@")
	for text := range strings.SplitSeq(suffix, ",") {
		if value, err := strconv.ParseUint(text, 10, 62); err == nil {
			choices = append(choices, int64(value))
		} else {
			choices, found = append(choices, defaultChoice), found && text == "_"
		}
	}
	return bareWord, choices, found
}
