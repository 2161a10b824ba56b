package sim

import (
	"slices"

	"txlab/engine/client"
)

const (
	// MaxCoveredRange is the largest random range of which every value is tried. Up to MaxCollidingRange, the lowest, the highest
	// and the seeded value are tried. A larger range is taken to give unique tokens.
	MaxCoveredRange, MaxCollidingRange = 8, 1_000_000
	// maxVariedDraws is how many of one action's random numbers are varied. An action with more is building a token or a
	// shuffle, and only its first is varied.
	maxVariedDraws = client.MaxDraws - 1
	// maxVariants bounds the variants of one action.
	maxVariants = 512
)

// Sampling is a set of choices of which an enumeration has tried only some values.
type Sampling uint8

// The kinds of sampling.
const (
	SampledRange Sampling = 1 << iota
	SampledUniqueRange
	SampledOrder
	SampledScan
	SampledLog
	SampledCombinations
)

func needsUniqueValue(kind ChoiceKind, count int64) bool {
	return kind == FractionChoice || kind == IndexChoice && count > MaxCollidingRange
}

// Variants enumerates the outcomes of one action's choice points, depth first. Its zero value is at the first variant.
type Variants struct {
	// HasOtherClient says that some variant had a choice for another client than the action's subject.
	HasOtherClient bool

	// stack has the choice points of the current variant.
	stack []variantPoint
	// depth, drawCount and product describe the part of the stack that the current run has passed.
	depth, drawCount, product int
	variesFirstDrawOnly       bool
	// choices are the values that the current run has taken, as a schedule records them.
	choices     []int64
	isPastFirst bool
}

type variantPoint struct {
	options []int64
	index   int
}

// Apply does the current variant of an action. Where it is not usable, the state must be discarded, and the variant tried again.
func (v *Variants) Apply(s *State, a *Action) (usable bool) {
	v.depth, v.drawCount, v.product, v.choices = 0, 0, 1, nil
	s.chooser.enumeration = v
	s.Apply(a)
	s.chooser.enumeration = nil
	if v.drawCount > maxVariedDraws && !v.isPastFirst && !v.variesFirstDrawOnly {
		v.stack, v.variesFirstDrawOnly = nil, true
		return false
	}
	return true
}

// Choices are the values of the variant that was applied last, for Action.Choices.
func (v *Variants) Choices() []int64 { return trimDefaults(v.choices) }

func trimDefaults(choices []int64) []int64 {
	for len(choices) > 0 && choices[len(choices)-1] == defaultChoice {
		choices = choices[:len(choices)-1]
	}
	return choices
}

// MetChoice reports whether the last Apply met a choice point.
func (v *Variants) MetChoice() bool { return v.depth > 0 }

// Next moves to the next variant, if there is one.
func (v *Variants) Next() bool {
	for v.isPastFirst = true; len(v.stack) > 0; v.stack = v.stack[:len(v.stack)-1] {
		last := &v.stack[len(v.stack)-1]
		if last.index++; last.index < len(last.options) {
			return true
		}
	}
	return false
}

func (v *Variants) pickValue(s *State, a *Action, point *ChoicePoint) int64 {
	isDraw := point.Kind == IndexChoice || point.Kind == FractionChoice
	if isDraw {
		v.drawCount++
	}
	if point.Client >= 0 && (!a.Kind.HasClient() || point.Client != a.Client) {
		v.HasOtherClient = true
	}
	if v.depth == len(v.stack) {
		options := s.listOptions(point)
		if isDraw && (v.drawCount > maxVariedDraws || v.drawCount > 1 && v.variesFirstDrawOnly) || point.Kind != EvictionChoice && v.product*len(options) > maxVariants {
			options = []int64{defaultChoice}
			s.model.Sampled |= SampledCombinations
		}
		v.stack = append(v.stack, variantPoint{options: options})
	}
	current := &v.stack[v.depth]
	v.depth, v.product = v.depth+1, v.product*len(current.options)
	if point.Kind != guessChoice {
		v.choices = append(v.choices, current.options[current.index])
	}
	return current.options[current.index]
}

// listOptions has the values that a search tries at a choice point.
func (s *State) listOptions(point *ChoicePoint) (options []int64) {
	m, last := s.model, point.Count-1
	switch {
	case needsUniqueValue(point.Kind, point.Count) && point.Client >= 0:
		m.Sampled |= SampledUniqueRange
		m.Cache.MarkAsymmetric(point.Client)
		offset := (int64(s.programs[point.Client].uniqueDrawCount)*int64(len(s.programs)) + int64(point.Client)) % (point.Count / 2)
		return []int64{offset, last - offset}
	case point.Kind <= FractionChoice && point.Count > MaxCoveredRange:
		m.Sampled |= SampledRange
		return []int64{0, last, defaultChoice}
	case point.Kind == OrderChoice:
		m.Sampled |= SampledOrder
	case point.Kind == ScanChoice:
		m.Sampled |= SampledScan
	}
	for value := range point.Count {
		options = append(options, value)
	}
	// Where 0 is what happens by default, a schedule need not say so.
	if point.Kind != IndexChoice && point.Kind != DiskChoice {
		options[0] = defaultChoice
	}
	return options
}

// Successor is a variant of an action, and the state after it.
type Successor struct {
	Action Action
	State  *State
}

// ListSuccessors applies each variant of an enabled action to a clone.
func (s *State) ListSuccessors(a Action) (successors []Successor) {
	var variants Variants
	for {
		next := s.Clone()
		if !variants.Apply(next, &a) {
			continue
		}
		a.Choices = slices.Clip(variants.Choices())
		if successors = append(successors, Successor{a, next}); !variants.Next() {
			return successors
		}
	}
}
