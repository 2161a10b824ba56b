package lab

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"txlab/engine/message"
	"txlab/engine/resp"
	"txlab/engine/server"
)

// maxScriptLines is how many lines a quoted script may span.
const maxScriptLines = 1000

// CommandLine is one command of a redis block or of a console's input.
type CommandLine struct {
	Args           []string
	Count          int    // how many times to send it
	Source         string // without the prompt
	Line, LastLine int    // counting from 1
}

// ParseCommands reads a command from each line. It also accepts a quoted script that spans several lines, and a
// redis-cli transcript, of which it reads the lines with prompts.
func ParseCommands(text string) (commands []CommandLine, errs Errors) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	hasPrompts := isTranscript(lines)
	for i := 0; i < len(lines) && len(errs) < MaxErrors; i++ {
		source, hasPrompt := cutPrompt(lines[i])
		if hasPrompts && !hasPrompt {
			continue
		}
		start := i
		args, count, err := ParseCommandLine(source)
		if err != nil && takesScript(source) {
			for end := i + 1; err != nil && end < min(len(lines), i+maxScriptLines); end++ {
				if source += "\n" + lines[end]; strings.ContainsAny(lines[end], `"'`) {
					if args, count, _ = ParseCommandLine(source); args != nil {
						i, err = end, nil
					}
				}
			}
		}
		if err != nil {
			firstLine, _ := cutPrompt(lines[start])
			errs.add(start+1, explainQuotingError(firstLine, err))
		} else if len(args) > 0 {
			commands = append(commands, CommandLine{args, count, source, start + 1, i + 1})
		}
	}
	return commands, errs
}

// isTranscript reports whether a prompt comes first, apart from comments and the shell line that starts redis-cli.
func isTranscript(lines []string) bool {
	for _, line := range lines {
		if _, hasPrompt := cutPrompt(line); hasPrompt {
			return true
		}
		words := strings.Fields(line)
		if len(words) > 0 && words[0][0] != '#' && !slices.Contains(words[:min(len(words), 2)], "redis-cli") {
			break
		}
	}
	return false
}

// cutPrompt removes a first word such as "127.0.0.1:6379(TX)>" or "redis>". No command ends in ">".
func cutPrompt(line string) (rest string, found bool) {
	word, rest := cutWord(strings.TrimLeftFunc(line, unicode.IsSpace))
	if next, afterNext := cutWord(rest); word == "redis" && strings.HasSuffix(next, ">") {
		return afterNext, true // "redis 127.0.0.1:6379>" of early versions, and the prompt for a Unix socket
	}
	if !strings.HasSuffix(word, ">") || strings.ContainsAny(word, `<#"'`) {
		return line, false
	}
	return rest, true
}

// cutWord also cuts at a no-break or full-width space, which a web page often has after a prompt.
func cutWord(line string) (word, rest string) {
	end := strings.IndexFunc(line, unicode.IsSpace)
	if end < 0 {
		return line, ""
	}
	_, width := utf8.DecodeRuneInString(line[end:])
	return line[:end], line[end+width:]
}

func takesScript(line string) bool {
	word, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(line)), " ")
	return word == "EVAL" || word == "EVAL_RO" || word == "SCRIPT" || word == "FUNCTION"
}

// ParseCommandLine reads a line of a redis block or a console: a command, and how many times to send it. As in redis-cli,
// a number in front is that count. It is 0 for a blank line, a # line, and an error.
func ParseCommandLine(text string) (args []string, count int, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "#") {
		return nil, 0, nil
	}
	if args, err = resp.Split(text); len(args) == 0 {
		return nil, 0, err
	}
	count, err = strconv.Atoi(args[0])
	switch {
	case errors.Is(err, strconv.ErrSyntax) || len(args) == 1:
		return args, 1, nil
	case count < 1 || count > MaxRepeats:
		return nil, 0, message.New("lab.invalidRepeatCount", "limit", MaxRepeats)
	default:
		return args[1:], count, nil
	}
}

func (r *reader) readRedis(b *Block) {
	commands, errs := ParseCommands(b.Body)
	inTransaction := false
	for _, command := range commands {
		if command.Count > 1 {
			if r.repeatCount += command.Count; r.repeatCount > MaxRepeats {
				errs.add(command.Line, message.New("lab.tooManyRepeats", "limit", MaxRepeats))
				break
			}
		}
		b.Commands = append(b.Commands, slices.Repeat([]Command{{b.Line + command.Line - 1, command.Args}}, command.Count)...)
		switch name := strings.ToUpper(command.Args[0]); {
		case name == "MULTI" || name == "EXEC" || name == "DISCARD" || name == "RESET":
			inTransaction = name == "MULTI"
		case server.IsKnownCommand(command.Args):
			r.warn(b.Line+command.Line-1, findCharacterHint(command.Args, true, false))
		case !inTransaction && r.canReport(errs): // a lab may show that an unknown command aborts a transaction
			if err := validateCommandName(command.Args); err != nil {
				errs.add(command.Line, err)
				r.typoCount++
			}
		}
	}
	if lines := strings.Split(b.Body, "\n"); isTranscript(lines) {
		for _, command := range commands {
			clear(lines[command.Line-1 : command.LastLine])
		}
		// A command that was added below a transcript would be skipped as a reply.
		for i, line := range lines {
			if args, _, _ := ParseCommandLine(line); server.IsKnownCommand(args) && r.canReport(errs) {
				errs.add(i+1, message.New("lab.promptMissing", "command", quoteWord(line)))
			}
		}
	}
	for _, e := range errs {
		b.Errors = append(b.Errors, Error{b.Line + e.Line - 1, e.Message})
	}
}

// validateCommandName returns an error unless Redis has the command, whether or not txlab implements it.
func validateCommandName(args []string) error {
	if server.IsKnownCommand(args) {
		return nil
	}
	if hint := FindCommandHint(args, true); hint != nil {
		return hint
	}
	return message.New("lab.unknownCommand", "name", quoteWord(formatCommandName(args)))
}
