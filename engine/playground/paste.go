package playground

import (
	"errors"
	"strings"

	"txlab/engine/lab"
	"txlab/engine/message"
)

// splitPaste parses text, which rest follows on an unterminated line. It holds back the command that ends on that line.
func splitPaste(text, rest string) (commands []lab.CommandLine, unsent string, err error) {
	if commands, err = readPaste(text + "\n" + rest); err != nil || rest == "" {
		commands, err = readPaste(text)
		return commands, rest, err
	}
	if last := len(commands) - 1; last >= 0 && commands[last].LastLine > strings.Count(text, "\n")+1 {
		return commands[:last], commands[last].Source, nil
	}
	return commands, "", nil
}

func readPaste(text string) ([]lab.CommandLine, error) {
	commands, errs := lab.ParseCommands(text)
	switch {
	case errs == nil:
		return commands, nil
	case strings.Contains(strings.TrimRight(text, "\r\n"), "\n"):
		return nil, message.New("playground.pasteSyntax", "line", errs[0].Line, "cause", errs[0].Message)
	default:
		return nil, errors.New(errs[0].Message)
	}
}
