package lab

import (
	"slices"
)

// An alternative block holds a client's body in Python, or in another language if the client is in Python. It never runs.

// findAlternative returns the indexes of a client and of its alternative.
func (l *Lab) findAlternative(name string) (clientIndex, alternativeIndex int, found bool) {
	clientIndex, alternativeIndex = l.FindBlock(Client, name), l.FindBlock(Alternative, name)
	return clientIndex, alternativeIndex, clientIndex >= 0 && alternativeIndex >= 0 &&
		(l.Blocks[clientIndex].Language == Python) != (l.Blocks[alternativeIndex].Language == Python)
}

// HoldsAnswer is Block.IsAnswer, but also counts the answer in the language that is not in use.
func (l *Lab) HoldsAnswer(b Block) bool {
	if b.Kind != Alternative {
		return b.IsAnswer()
	}
	index := l.FindBlock(Client, b.Name)
	return index >= 0 && l.Blocks[index].IsAnswer()
}

// GetLanguages returns those of the first client that has an alternative, and of that alternative. Without one, both are empty.
func (l *Lab) GetLanguages() (current, alternative Language) {
	for _, b := range l.BlocksOfKind(Alternative) {
		if clientIndex, _, found := l.findAlternative(b.Name); found {
			return l.Blocks[clientIndex].Language, b.Language
		}
	}
	return "", ""
}

// SwitchLanguage returns the file's text with each client that has an alternative in Python, or else out of it.
func (l *Lab) SwitchLanguage(language Language) string {
	return l.rewriteBlocks(func(b Block) Block {
		if b.Kind != Client && b.Kind != Alternative {
			return b
		}
		clientIndex, alternativeIndex, found := l.findAlternative(b.Name)
		if !found || (l.Blocks[clientIndex].Language == Python) == (language == Python) {
			return b
		}
		switch b.Line {
		case l.Blocks[clientIndex].Line:
			return b.WithBodyOf(l.Blocks[alternativeIndex])
		case l.Blocks[alternativeIndex].Line:
			return b.WithBodyOf(l.Blocks[clientIndex])
		}
		return b
	})
}

// InLanguageOf returns the lab switched to the language that other is in, so that their blocks can be compared.
// Errors in the result are left for whoever opens its source.
func (l *Lab) InLanguageOf(other *Lab) *Lab {
	language, _ := other.GetLanguages()
	source := l.SwitchLanguage(language)
	if language == "" || source == l.Source {
		return l
	}
	switched, _ := Parse([]byte(source))
	return switched
}

// IsHintFor reports whether the block is a hint for that language alone. The name lua also stands for a list of commands.
func (b Block) IsHintFor(language Language) bool {
	return b.Kind == Hint && (language == Python && b.Name == string(Python) || (language == Lua || language == Redis) && b.Name == string(Lua))
}

// UsesLanguage reports whether any block, even one that does not run as the lab stands, is in the language.
func (l *Lab) UsesLanguage(language Language) bool {
	return slices.ContainsFunc(l.Blocks, func(b Block) bool { return b.Language == language }) ||
		slices.ContainsFunc(l.Variants, func(variant *Lab) bool { return variant.UsesLanguage(language) })
}
