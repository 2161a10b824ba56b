package lab

import (
	"slices"
	"strconv"
	"strings"

	"txlab/engine/message"
	"txlab/engine/resp"
)

var (
	languages = []Language{Redis, Lua, Text}
	kinds     = []Kind{Setup, Client, Script, Check, Always, World, Solution, Hint, Schedule, Rule, Variant, Alternative}
	options   = []string{"copies", "locked", "reliable", "connection", "points", "stride"}
)

// kindRules say what may follow each kind's fence.
var kindRules = map[Kind]struct {
	languages []Language
	needsName bool
	options   []string
}{
	Setup:       {[]Language{Redis, Lua}, false, nil},
	Client:      {[]Language{Redis, Lua, Python}, true, []string{"copies", "locked", "reliable", "connection", "stride"}},
	Script:      {[]Language{Lua}, true, []string{"locked"}},
	Check:       {[]Language{Lua}, true, []string{"points"}},
	Always:      {[]Language{Lua}, true, []string{"points"}},
	World:       {[]Language{Lua}, false, nil},
	Solution:    {[]Language{Redis, Lua, Python}, true, nil},
	Alternative: {[]Language{Redis, Lua, Python}, true, nil},
	Hint:        {[]Language{Text}, false, nil},
	Schedule:    {[]Language{Text}, false, nil},
	Rule:        {[]Language{Text}, true, []string{"points"}},
	Variant:     {[]Language{Text}, true, nil},
}

// isLabInfo tells the info string of a block that is meant to run, even a misspelt one, from that of prose.
func isLabInfo(info string) bool {
	words := strings.Fields(strings.ToLower(info))
	switch {
	case len(words) == 0:
		return false
	case slices.Contains(kinds, Kind(words[0])):
		return true
	case len(words) == 1:
		return false
	case slices.Contains(languages, Language(words[0])):
		// Other Markdown tools put attributes here, such as title="a.lua" or {1,3}.
		key, _, isAttribute := strings.Cut(words[1], "=")
		return slices.Contains(options, key) || !isAttribute && key[0] != '{'
	case Language(words[0]) == Python:
		// Prose has Python with any words after it.
		closest, isClose := FindClosest(words[1], kinds)
		return slices.Contains(kinds, Kind(words[1])) || isClose && len(words) > 2 && slices.Contains(kindRules[closest].languages, Python)
	default:
		return slices.Contains(kinds, Kind(words[1]))
	}
}

// parseInfo reads LANGUAGE KIND [NAME] [OPTION...]. The block has a kind unless the error is in the first two words.
func parseInfo(info string) (Block, error) {
	if strings.Contains(info, replacementCharacter) {
		return Block{}, newInvalidByteError(info)
	}
	words, err := resp.Split(strings.ReplaceAll(info, "\u00a0", " "))
	if err != nil {
		return Block{}, err
	}
	b, err := parseKind(words)
	if err != nil {
		return Block{}, err
	}
	words = words[2:]
	if b.IsCheck() {
		b.Points = 1
	}
	if len(words) > 0 && !hasOptionValue(words[0]) {
		b.Name, words = words[0], words[1:]
	}
	switch {
	case b.Name == "" && kindRules[b.Kind].needsName:
		return b, message.New("lab.nameMissing", "language", b.Language, "kind", b.Kind)
	case strings.HasPrefix(b.Name, "“") || strings.HasPrefix(b.Name, "‘"):
		return b, message.New("lab.nameInCurlyQuotes")
	case len(b.Name) > MaxNameBytes:
		return b, message.New("lab.nameTooLong", "size", len(b.Name), "limit", MaxNameBytes)
	case resp.EscapeControls(b.Name) != b.Name:
		return b, message.New("lab.nameUnprintable", "name", quoteWord(b.Name))
	}
	var given []string
	for _, word := range words {
		key, value, hasValue := strings.Cut(word, "=")
		key = strings.ToLower(key)
		if slices.Contains(given, key) {
			return b, message.New("lab.optionRepeated", "option", key)
		}
		given = append(given, key)
		if err := b.setOption(key, value, hasValue); err != nil {
			return b, err
		}
	}
	if b.Language == Python && b.Connection != "" {
		return b, message.New("lab.pythonSharesConnection")
	}
	return b, nil
}

func parseKind(words []string) (Block, error) {
	padded := append(slices.Clip(words), "", "")
	language, kind := Language(strings.ToLower(padded[0])), Kind(strings.ToLower(padded[1]))
	if rules, ok := kindRules[Kind(language)]; ok {
		return Block{}, message.New("lab.languageMissing", "languages", joinAlternatives(rules.languages), "kind", language)
	}
	rules, ok := kindRules[kind]
	if !ok {
		return Block{}, message.New("lab.unknownKind", "kind", quoteWord(padded[1]), "suggestion", suggestWord(string(kind), kinds))
	}
	if !slices.Contains(rules.languages, language) {
		return Block{}, message.New("lab.wrongLanguage", "kind", kind, "language", quoteWord(padded[0]), "suggestion", suggestWord(string(language), rules.languages))
	}
	return Block{Language: language, Kind: kind}, nil
}

func hasOptionValue(word string) bool {
	key, _, hasValue := strings.Cut(word, "=")
	return hasValue && slices.Contains(options, strings.ToLower(key))
}

func (b *Block) setOption(key, value string, hasValue bool) error {
	if !slices.Contains(kindRules[b.Kind].options, key) {
		return b.newOptionError(key)
	}
	var err error
	switch key {
	case "copies":
		if b.Copies, err = strconv.Atoi(value); err != nil || b.Copies < 1 || b.Copies > MaxClients {
			b.Copies = 0
			return message.New("lab.invalidCopies", "limit", MaxClients)
		}
	case "stride":
		if b.Stride, err = strconv.Atoi(value); err != nil || b.Stride < 1 || b.Stride > MaxStride {
			b.Stride = 0
			return message.New("lab.invalidInteger", "name", key, "minimum", 1, "maximum", MaxStride)
		}
	case "points":
		if b.Points, err = strconv.ParseFloat(value, 64); err != nil || !(b.Points >= 0 && b.Points <= MaxPoints) {
			b.Points = 1
			return message.New("lab.invalidPoints", "limit", MaxPoints)
		}
	case "connection":
		if b.Connection = value; value == "" {
			return message.New("lab.connectionIDMissing")
		}
	default:
		if hasValue {
			return message.New("lab.optionTakesNoValue", "option", key)
		}
		b.Locked = b.Locked || key == "locked"
		b.Reliable = b.Reliable || key == "reliable"
	}
	return nil
}

func (b *Block) newOptionError(key string) error {
	allowed := kindRules[b.Kind].options
	if slices.Contains(options, key) {
		owners := slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return !slices.Contains(kindRules[k].options, key) })
		return message.New("lab.optionMisplaced", "option", key, "allowedKinds", joinAlternatives(owners), "kind", b.Kind)
	}
	if closest, ok := FindClosest(key, allowed); ok {
		return message.New("lab.optionMisspelled", "option", quoteWord(key), "closest", quoteWord(closest))
	}
	if len(allowed) == 0 {
		return message.New("lab.unknownOptionNoneAllowed", "option", quoteWord(key), "kind", b.Kind)
	}
	return message.New("lab.unknownOption", "option", quoteWord(key), "kind", b.Kind, "allowed", joinAlternatives(allowed))
}

// InfoString is what follows the block's opening fence.
func (b Block) InfoString() string {
	words := []string{string(b.Language), string(b.Kind)}
	if b.Name != "" {
		words = append(words, b.Name)
	}
	if b.Copies != 0 {
		words = append(words, "copies="+strconv.Itoa(b.Copies))
	}
	if b.Stride != 0 {
		words = append(words, "stride="+strconv.Itoa(b.Stride))
	}
	if b.Locked {
		words = append(words, "locked")
	}
	if b.Reliable {
		words = append(words, "reliable")
	}
	if b.Connection != "" {
		words = append(words, "connection="+b.Connection)
	}
	if b.IsCheck() && b.Points != 1 {
		words = append(words, "points="+strconv.FormatFloat(b.Points, 'f', -1, 64))
	}
	return resp.Join(words)
}
