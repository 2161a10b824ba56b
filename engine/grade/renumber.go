package grade

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/property"
)

// FindVariant returns a key's variant, which may be the renumbered one, or the key itself if name is empty.
func FindVariant(key *lab.Lab, name string) (*lab.Lab, error) {
	variants := append([]*lab.Lab{key}, key.Variants...)
	if renumbered := renumber(key, variants[:1]); renumbered != nil {
		variants = append(variants, renumbered)
	}
	index := slices.IndexFunc(variants, func(l *lab.Lab) bool { return l.VariantName == name })
	if index < 0 {
		return nil, message.New("grade.unknownVariant", "name", strconv.Quote(name))
	}
	return variants[index], nil
}

// renumber returns the variant in which copies have other numbers, or nil. It leaves a client as it is if any of the
// exercise's keys depends on its numbers.
func renumber(l *lab.Lab, keys []*lab.Lab) *lab.Lab {
	renumbered, isChanged := *l, false
	renumbered.Blocks, renumbered.VariantName = slices.Clone(l.Blocks), lab.Renumbered
	for i, b := range l.Blocks {
		if b.Copies > 1 && !slices.ContainsFunc(keys, func(key *lab.Lab) bool { return dependsOnNumbers(key, b.Name) }) {
			renumbered.Blocks[i].Stride, isChanged = chooseStride(b.Copies), true
		}
	}
	if !isChanged {
		return nil
	}
	return &renumbered
}

// chooseStride gives all copies the same last digit and the same remainder for each small divisor.
func chooseStride(copyCount int) int {
	if copyCount <= 3 {
		return 30
	}
	return 60
}

// dependsOnNumbers reports whether a key gives the copies of a client different roles. Using me as an opaque token does not.
func dependsOnNumbers(key *lab.Lab, clientName string) bool {
	if !hasSolution(key) && strings.Contains(key.Source, "`copy`") {
		return true // with no solution to try, the handout decides
	}
	label := regexp.MustCompile(`(^|[^.\w])` + regexp.QuoteMeta(clientName) + `\.[\d"'%]`)
	return slices.ContainsFunc(key.BlocksOfKind(lab.Setup, lab.Client, lab.Script, lab.Solution, lab.Check, lab.Always), func(b lab.Block) bool {
		return label.MatchString(b.Body) || b.Name == clientName && !b.IsCheck() && (b.Stride != 0 || mayReadGlobal(key, b, "copy"))
	})
}

// pythonIdentity skips comments, imports and attributes. A search finds the reads that it misses.
var pythonIdentity = regexp.MustCompile(`(?m)(?:^|\s)# .*|\b(?:import|from) \w+|\.\w+|\bcopy[.(]|\b(me|copy)\b`)

func mayReadGlobal(l *lab.Lab, b lab.Block, names ...string) bool {
	if b.Language == lab.Python {
		return slices.ContainsFunc(pythonIdentity.FindAllStringSubmatch(b.Body, -1), func(match []string) bool { return slices.Contains(names, match[1]) })
	}
	if b.Language != lab.Lua {
		return false
	}
	program, err := client.NewLibrary(l).Compile(&b)
	return err == nil && program.MayReadGlobal(names...)
}

// breaksSymmetry reports whether some client's copies can tell themselves apart.
func breaksSymmetry(l *lab.Lab) bool {
	return slices.ContainsFunc(l.Blocks, func(b lab.Block) bool { return b.Copies > 1 && mayReadGlobal(l, b, "me", "copy") })
}

// isRenumberingFair reports whether each check that the key's own programs pass still holds with the other numbers.
func (e *Exercise) isRenumberingFair(ctx context.Context, key *answerKey) bool {
	if !breaksSymmetry(key.Lab.WithSolutions()) {
		return true
	}
	given, renumbered := e.searcher.searchReference(ctx, key.base), e.searcher.searchReference(ctx, key.renumbered)
	for i, check := range renumbered.checks {
		if i < len(given.checks) && given.checks[i].Verdict == property.Holds && check.Verdict != property.Holds {
			return false
		}
	}
	return true
}
