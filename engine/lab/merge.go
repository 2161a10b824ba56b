package lab

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// MergeResult is a republished lab with a student's changes applied to it.
type MergeResult struct {
	Source string
	// Conflicts names the student's clients and scripts for which the published lab has no editable block.
	Conflicts []string
}

// blockKey identifies a block across versions of a lab. The ordinal distinguishes blocks of one kind and name.
type blockKey struct {
	kind    Kind
	name    string
	ordinal int
}

func indexBlocks(blocks []Block) (keys []blockKey, blocksByKey map[blockKey]Block) {
	blocksByKey = map[blockKey]Block{}
	counts := map[blockKey]int{}
	for _, block := range blocks {
		key := blockKey{kind: block.Kind, name: block.Name}
		counts[key]++
		key.ordinal = counts[key]
		keys, blocksByKey[key] = append(keys, key), block
	}
	return keys, blocksByKey
}

// Equal reports whether two blocks have the same info string and body.
func (b Block) Equal(other Block) bool {
	return b.InfoString() == other.InfoString() && b.Body == other.Body
}

// Merge is a three-way merge by block of the saved and the published lab, which both derive from base. Where both
// changed a block, the student's version of an editable program wins, and the published version of anything else.
// With a nil base, only editable programs are taken from saved. Prose, hints and solutions are always the published ones.
// The result is in the language that saved was switched to.
func Merge(base, saved, published *Lab) (result MergeResult) {
	if base != nil {
		base = base.InLanguageOf(saved)
	}
	published = published.InLanguageOf(saved)
	var baseBlocks map[blockKey]Block
	ancestor := saved
	if base != nil {
		ancestor = base
		_, baseBlocks = indexBlocks(base.Blocks)
	}
	renames := matchRenamedPrograms(ancestor, published)
	savedKeys, savedBlocks := indexBlocks(saved.Blocks)
	_, publishedBlocks := indexBlocks(published.Blocks)
	replacements := map[int]Block{}
	var additions strings.Builder
	for _, key := range savedKeys {
		savedBlock := savedBlocks[key]
		baseBlock, inBase := baseBlocks[key]
		if key.kind == Hint || key.kind == Solution || key.kind == Variant || inBase && savedBlock.Equal(baseBlock) {
			continue
		}
		if name, renamed := renames[key]; renamed {
			key.name = name
		}
		target, inPublished := publishedBlocks[key]
		hasNewCode := saved.HoldsAnswer(savedBlock) && (!inBase || savedBlock.Body != baseBlock.Body)
		switch {
		case inPublished && inBase && target.Equal(baseBlock):
			replacements[target.Line] = savedBlock
		case inPublished && hasNewCode && published.HoldsAnswer(target):
			replacements[target.Line] = target.WithBodyOf(savedBlock)
		case !inPublished && !inBase && (base != nil || key.kind == Script && hasNewCode):
			additions.WriteString("\n" + savedBlock.Markdown())
		case hasNewCode && savedBlock.Body != target.Body:
			result.Conflicts = append(result.Conflicts, savedBlock.Name)
		}
	}
	result.Source = published.rewriteBlocks(func(block Block) Block {
		if replacement, found := replacements[block.Line]; found {
			return replacement
		}
		return block
	})
	if additions.Len() > 0 {
		result.Source = strings.TrimSuffix(result.Source, "\n") + "\n" + additions.String()
	}
	return result
}

// matchRenamedPrograms pairs, in file order, the editable programs that only previous has with those that only current has.
func matchRenamedPrograms(previous, current *Lab) map[blockKey]string {
	renames := map[blockKey]string{}
	for _, kind := range []Kind{Client, Script} {
		listUnmatched := func(own, other *Lab) []Block {
			return slices.DeleteFunc(own.BlocksOfKind(kind), func(b Block) bool { return b.Locked || other.FindBlock(kind, b.Name) >= 0 })
		}
		if removed, added := listUnmatched(previous, current), listUnmatched(current, previous); len(removed) == len(added) {
			for i, block := range removed {
				renames[blockKey{kind, block.Name, 1}] = added[i].Name
				if kind == Client {
					renames[blockKey{Alternative, block.Name, 1}] = added[i].Name
				}
			}
		}
	}
	return renames
}

// rewriteBlocks returns the file's text with each block replaced by the result of transform.
func (l *Lab) rewriteBlocks(transform func(Block) Block) string {
	var source strings.Builder
	offset := 0
	for _, block := range l.Blocks {
		updated, info := transform(block), block.fence.info
		if updated.Equal(block) {
			continue
		}
		if updated.InfoString() != block.InfoString() {
			info = updated.InfoString()
		}
		source.WriteString(l.Source[offset:block.fence.start] + block.fence.formatBlock(info, updated.RawBody))
		offset = block.fence.end
	}
	return source.String() + l.Source[offset:]
}

// ComputeExerciseHash covers all that decides whether a student's code is correct, and neither that code nor the prose.
func (l *Lab) ComputeExerciseHash() string {
	hash := sha256.New()
	for _, block := range l.BlocksOfKind(World, Setup, Client, Script, Check, Always) {
		if block.IsAnswer() {
			block.Language, block.Body = "", ""
		}
		fmt.Fprintf(hash, "%q%q", block.InfoString(), block.Body)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}
