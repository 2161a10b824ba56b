package lab

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"txlab/engine/lua"
	"txlab/engine/lua/syntax"
	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

const (
	// maxHintedBytes is the longest command that is examined for mistakes.
	maxHintedBytes = 4096
	// maxSuggestionBytes is how much of a corrected command a hint shows.
	maxSuggestionBytes = 200

	closingQuotes = "”’＂＇"
	curlyQuotes   = "“‘" + closingQuotes
)

var (
	// callPattern matches a line of a program, such as `ok = pipe.watch("a", b);`, and captures the method and its arguments.
	callPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:[\w ]+=\s*)?(?:[\w$\[\]]+(?:[.:]|->))*(\w+)\s*\((.*)\)\s*;?\s*(?:(?:#|//|--).*)?$`)
	})
	argumentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^,])+`) })
	// libraryCommands are the methods that client libraries do not name after their commands.
	libraryCommands = map[string]string{"delete": "DEL", "execute": "EXEC"}
)

// isSpecialSpace is true of a character that looks like a space or like nothing, but separates no arguments.
func isSpecialSpace(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

// convertToASCII replaces special spaces, curly quotes and full-width forms with the ASCII that they resemble.
func convertToASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return convertSeparator(r)
	}, text)
}

// convertSeparator converts only spaces and quotes, since full-width punctuation is ordinary in a value.
func convertSeparator(r rune) rune {
	switch {
	case r == '\u200b' || r == '\ufeff':
		return -1
	case isSpecialSpace(r):
		return ' '
	case strings.ContainsRune("“”＂", r):
		return '"'
	case strings.ContainsRune("‘’＇", r):
		return '\''
	}
	return r
}

func formatSuggestion(line string) string {
	return resp.EscapeControls(resp.Truncate(strings.TrimSpace(line), maxSuggestionBytes))
}

// FindCommandHint describes a mistake that is common in commands pasted from a web page, or returns nil.
// hasFailed says that the reply was an error.
func FindCommandHint(args []string, hasFailed bool) error {
	size := 0
	for _, arg := range args {
		if size += len(arg) + 1; size > maxHintedBytes {
			return nil
		}
	}
	if len(args) == 0 {
		return nil
	}
	isKnown := server.IsKnownCommand(args)
	if !isKnown {
		if hint := findCallHint(strings.Join(args, " ")); hint != nil {
			return hint
		}
	}
	if hint := findCharacterHint(args, isKnown, hasFailed); hint != nil {
		return hint
	}
	if i := slices.IndexFunc(args, isComment); hasFailed && i > 0 {
		return message.New("lab.trailingComment", "command", formatSuggestion(resp.Join(args[:i])))
	}
	if name := formatCommandName(args); !isKnown {
		if closest, found := FindClosest(name, server.ListCommandNames()); found {
			return message.New("lab.commandMisspelled", "name", quoteWord(name), "closest", quoteWord(closest))
		}
	}
	return nil
}

func isComment(word string) bool {
	return strings.HasPrefix(word, "#") || strings.HasPrefix(word, "//") || word == "--"
}

// formatCommandName returns the first argument, with the second if the first is a command that has subcommands.
func formatCommandName(args []string) string {
	if len(args) > 1 && server.IsKnownCommand(args[:1]) {
		return args[0] + " " + args[1]
	}
	return args[0]
}

func findCharacterHint(args []string, isKnown, hasFailed bool) error {
	if !slices.ContainsFunc(args, func(arg string) bool { return convertToASCII(arg) != arg }) {
		return nil
	}
	words := make([]string, len(args))
	var specialSpace, fullWidth rune
	hasOpeningQuote, hasCurlyQuotes := false, false
	for i, arg := range args {
		if strings.ContainsAny(arg, " \n\"'") { // it was in straight quotes, so its content is deliberate
			words[i] = resp.Quote(arg)
			continue
		}
		words[i] = strings.Map(convertSeparator, arg)
		if converted := convertToASCII(arg); i == 0 && !isKnown || hasFailed && strings.Trim(converted, "+-.0123456789") == "" {
			words[i] = converted
			fullWidth = max(fullWidth, findRune(arg, func(r rune) bool { return r >= '！' && r <= '～' }))
		}
		specialSpace = max(specialSpace, findRune(arg, isSpecialSpace))
		hasOpeningQuote = hasOpeningQuote || strings.TrimLeft(arg, curlyQuotes) != arg
		hasCurlyQuotes = hasCurlyQuotes || hasOpeningQuote && strings.TrimRight(arg, closingQuotes) != arg
	}
	corrected := formatSuggestion(strings.Join(words, " "))
	switch {
	case specialSpace != 0:
		return message.New("lab.specialSpace", "character", fmt.Sprintf("U+%04X", specialSpace), "command", corrected)
	case hasCurlyQuotes:
		return message.New("lab.curlyQuotes", "command", corrected)
	case fullWidth != 0:
		return message.New("lab.fullWidthCharacter", "character", string(fullWidth), "command", corrected)
	case hasFailed && takesScript(args[0]) && slices.ContainsFunc(args[1:min(len(args), 3)], compilesOnlyAsASCII):
		return message.New("lab.nonASCIIScript")
	}
	return nil
}

func compilesOnlyAsASCII(script string) bool {
	_, err := lua.Compile(script, chunkName, 1)
	_, convertedErr := lua.Compile(convertToASCII(script), chunkName, 1)
	return err != nil && convertedErr == nil
}

// findRune returns the first rune of text that satisfies matches, or 0.
func findRune(text string, matches func(rune) bool) rune {
	for _, r := range text {
		if matches(r) {
			return r
		}
	}
	return 0
}

// findCallHint rewrites a client library's call, such as watch("inventory:17"), as a command. It returns nil for other text.
func findCallHint(line string) error {
	match := callPattern().FindStringSubmatch(convertToASCII(line))
	if match == nil {
		return nil
	}
	args := []string{match[1]}
	if match[1] == "call" || match[1] == "pcall" {
		args = nil
	}
	for _, arg := range argumentPattern().FindAllString(match[2], -1) {
		if arg = strings.TrimSpace(arg); len(arg) >= 2 && strings.ContainsAny(arg[:1], `"'`) && arg[len(arg)-1] == arg[0] {
			args = append(args, arg[1:len(arg)-1])
		} else if arg != "" {
			args = append(args, arg)
		}
	}
	if len(args) == 0 {
		return nil
	}
	name, found := libraryCommands[args[0]]
	if !found {
		name, found = FindClosest(args[0], server.ListCommandNames())
	}
	if !found {
		return message.New("lab.programLine")
	}
	return message.New("lab.callSyntax", "command", formatSuggestion(name+" "+resp.Join(args[1:])))
}

// explainQuotingError replaces an error of resp.Split with a hint, if the line is a call or mixes kinds of quotes.
func explainQuotingError(line string, cause error) error {
	if len(line) > maxHintedBytes || !errors.Is(cause, resp.ErrUnclosedQuote) && !errors.Is(cause, resp.ErrTextAfterQuote) {
		return cause
	}
	if hint := findCallHint(line); hint != nil {
		return hint
	}
	corrected := strings.Map(convertSeparator, line)
	if _, err := resp.Split(corrected); err != nil {
		return cause
	}
	if space := findRune(line, isSpecialSpace); space != 0 {
		return message.New("lab.specialSpace", "character", fmt.Sprintf("U+%04X", space), "command", formatSuggestion(corrected))
	}
	return message.New("lab.curlyQuotes", "command", formatSuggestion(corrected))
}

// warnOfMistypedCalls warns of a misspelt command in a client or script, and of one that is called as a global function.
func (r *reader) warnOfMistypedCalls(b *Block, main *syntax.Function) {
	var globalCallees []*syntax.Global
	useCounts := map[string]int{} // of each global, other than as a callee
	for node := range syntax.Walk(main, nil) {
		if len(r.lab.Warnings) >= MaxErrors {
			return
		}
		switch node := node.(type) {
		case *syntax.Global:
			useCounts[node.Name]++
		case *syntax.Call:
			if global, isGlobal := node.Callee.(*syntax.Global); isGlobal && node.Method == "" {
				globalCallees = append(globalCallees, global)
				useCounts[global.Name]--
			} else if name := getCalledCommand(node); name != "" && !server.IsKnownCommand([]string{name}) && r.hintCount < MaxErrors {
				r.hintCount++
				r.warn(node.Line, FindCommandHint([]string{name}, true))
			}
		}
	}
	for _, global := range globalCallees {
		if useCounts[global.Name] == 0 && !slices.Contains([]string{"select", "type"}, global.Name) && server.IsKnownCommand([]string{global.Name}) {
			id := "lab.commandCalledInClient"
			if b.Kind == Script {
				id = "lab.commandCalledInScript"
			}
			r.warn(global.Line, message.New(id, "name", global.Name))
		}
	}
}

// getCalledCommand returns the name in r:NAME(...), r:call("NAME", ...) or redis.call("NAME", ...), or "".
func getCalledCommand(call *syntax.Call) string {
	receiver, method := call.Callee, call.Method
	if index, isIndex := receiver.(*syntax.Index); isIndex && method == "" {
		key, _ := index.Key.(syntax.String)
		receiver, method = index.Object, string(key)
	}
	global, isGlobal := receiver.(*syntax.Global)
	switch {
	case !isGlobal || global.Name != "r" && global.Name != "redis":
		return ""
	case (method == "call" || method == "pcall") && len(call.Args) > 0:
		name, _ := call.Args[0].(syntax.String)
		return string(name)
	case global.Name == "r" && method != "pipeline" && method != "receive":
		return call.Method
	}
	return ""
}
