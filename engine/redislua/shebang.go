package redislua

import (
	"slices"
	"strings"

	"txlab/engine/resp"
)

// Flags are what a script or a function declares about itself.
type Flags uint8

// The flags, in the order of flagNames.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Undeclared marks a script with no shebang, which is checked command by command instead of before it starts.
	Undeclared
)

var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// Names lists the declared flags.
func (flags Flags) Names() (names []string) {
	for bit, name := range flagNames {
		if flags&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// lookupFlag is zero for an unknown name.
func lookupFlag(name string) Flags {
	if bit := slices.Index(flagNames, name); bit >= 0 {
		return 1 << bit
	}
	return 0
}

// ReplyError is the text of an error reply, without its code.
type ReplyError string

func (r ReplyError) Error() string { return string(r) }

// cutShebang splits the first line's words from the body, which keeps the line break so that lines count as typed.
func cutShebang(source string) (words []string, body string, hasBody bool) {
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return nil, "", false
	}
	words, _ = resp.Split(source[:end]) // a bad quote leaves no words
	return words, source[end:], true
}

// SplitScript reads the `#!lua flags=...` line of an EVAL script, if it has one.
func SplitScript(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return Undeclared, source, nil
	}
	words, body, hasBody := cutShebang(source)
	switch {
	case !hasBody:
		return 0, "", ReplyError("Invalid script shebang")
	case len(words) == 0:
		return 0, "", ReplyError("Invalid engine in script shebang")
	case words[0] != "#!lua":
		return 0, "", ReplyError("Unexpected engine in script shebang: " + words[0])
	}
	for _, word := range words[1:] {
		list, isFlags := strings.CutPrefix(word, "flags=")
		if !isFlags {
			return 0, "", ReplyError("Unknown lua shebang option: " + word)
		}
		for name := range strings.SplitSeq(list, ",") {
			if list != "" && lookupFlag(name) == 0 {
				return 0, "", ReplyError("Unexpected flag in script shebang: " + name)
			}
			flags |= lookupFlag(name)
		}
	}
	return flags, body, nil
}

const errInvalidName ReplyError = "Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// SplitLibrary reads the `#!lua name=...` line of a function library.
func SplitLibrary(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return "", "", ReplyError("Missing library metadata")
	}
	words, body, _ := cutShebang(source)
	if len(words) == 0 {
		return "", "", ReplyError("Invalid library metadata")
	}
	for i, word := range words[1:] {
		key, value, isPair := strings.Cut(word, "=")
		if !isPair || !strings.EqualFold(key, "name") {
			return "", "", ReplyError("Invalid metadata value given: " + word)
		}
		if i > 0 {
			return "", "", ReplyError("Invalid metadata value, name argument was given multiple times")
		}
		name = value
	}
	switch engine := words[0][len("#!"):]; {
	case len(words) == 1:
		return "", "", ReplyError("Library name was not given")
	case !isName(name):
		return "", "", errInvalidName
	case !strings.EqualFold(engine, "lua"):
		return "", "", ReplyError("Engine '" + engine + "' not found")
	}
	return name, body, nil
}
