package lab

import (
	"slices"
	"strings"

	"txlab/engine/message"
)

const (
	// MaxVariants is how many variant blocks a lab may have.
	MaxVariants = 16
	// Renumbered names the variant that the grader derives itself, in which copies have other numbers.
	Renumbered = "renumbered"
)

// readVariants runs on a lab with no errors, since a variant is validated together with the blocks that it keeps.
func (r *reader) readVariants() {
	for i, b := range r.lab.BlocksOfKind(Variant) {
		if i == MaxVariants {
			r.errors.add(b.fence.line, message.New("lab.tooManyVariants", "limit", MaxVariants))
			return
		}
		if b.Name == Renumbered {
			r.errors.add(b.fence.line, message.New("lab.reservedVariantName", "name", quoteWord(b.Name)))
		}
		// The blank lines give the nested blocks their line numbers in the file.
		nested := reader{
			lab: &Lab{Source: r.lab.Source, Title: r.lab.Title, Settings: r.lab.Settings, VariantName: b.Name},
			doc: newDocument(strings.Repeat("\n", b.Line-1) + b.RawBody + "\n"), repeatCount: r.repeatCount,
		}
		if line := nested.doc.findOverlyNestedLine(); line != 0 {
			nested.errors.add(line, message.New("lab.nestedTooDeeply", "limit", MaxNesting))
		} else if nested.doc.walk(nested.readNode); len(nested.lab.Blocks) == 0 && nested.errors == nil {
			nested.errors.add(b.fence.line, message.New("lab.variantEmpty"))
		}
		if nested.checkNames(); nested.errors == nil {
			nested.applyTo(r.lab)
			nested.checkNames()
			nested.checkSettings()
			nested.validateChecks()
		}
		r.errors, r.repeatCount = append(r.errors, nested.errors...), nested.repeatCount
		r.lab.Variants = append(r.lab.Variants, nested.lab)
		for _, warning := range nested.lab.Warnings {
			if !slices.Contains(r.lab.Warnings, warning) && len(r.lab.Warnings) < MaxErrors {
				r.lab.Warnings = append(r.lab.Warnings, warning)
			}
		}
	}
}

// applyTo replaces the blocks that have been read with those of base, as they override them.
func (r *reader) applyTo(base *Lab) {
	overrides := r.lab.Blocks
	hasSetup := len(r.lab.BlocksOfKind(Setup)) > 0
	r.lab.Blocks = slices.DeleteFunc(slices.Clone(base.Blocks), func(b Block) bool {
		return b.Kind == Variant || b.Kind == Schedule || b.Kind == Setup && hasSetup
	})
	for _, b := range overrides {
		index := slices.IndexFunc(r.lab.Blocks, func(old Block) bool {
			return old.Name == b.Name && (b.IsProgram() && old.Kind == b.Kind || b.IsCheck() && old.IsCheck())
		})
		switch {
		case b.Kind != Setup && b.Kind != World && !b.IsProgram() && !b.IsCheck():
			r.errors.add(b.fence.line, message.New("lab.kindNotInVariant", "kind", b.Kind))
		case index >= 0:
			r.lab.Blocks[index] = r.overrideBlock(r.lab.Blocks[index], b)
		case b.IsAnswer():
			r.errors.add(b.fence.line, message.New("lab.variantAddsUnlocked", "kind", b.Kind, "name", quoteWord(b.Name)))
		default:
			r.lab.Blocks = append(r.lab.Blocks, b)
		}
	}
	// A body that the variant gives is not replaced by the lab's solution.
	r.lab.Blocks = slices.DeleteFunc(r.lab.Blocks, func(solution Block) bool {
		return solution.Kind == Solution && slices.ContainsFunc(overrides, func(b Block) bool {
			return b.Name == solution.Name && solution.canReplace(b) && strings.TrimSpace(b.Body) != ""
		})
	})
}

func (r *reader) overrideBlock(old, b Block) Block {
	switch {
	case b.IsCheck():
		b.Points = old.Points
	case strings.TrimSpace(b.Body) == "":
		b = b.WithBodyOf(old)
		b.Locked = old.Locked
	case old.Locked || b.Locked:
		b.Locked = true
	default:
		r.errors.add(b.fence.line, message.New("lab.variantAnswerHasBody", "kind", b.Kind, "name", quoteWord(b.Name)))
	}
	return b
}
