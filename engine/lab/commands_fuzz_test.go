package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseCommands(f *testing.F) {
	f.Add("SET k 'v w'\r\n# a comment\n3 INCR n\nEVAL \"local a = 1\nreturn a\" 0\nGET \"k")
	f.Add("$ redis-cli\n127.0.0.1:6379> MULTI\nOK\nredis 127.0.0.1:6379(TX)>\u3000watch(\"k\")\nredis> SET k “v”")
	f.Fuzz(func(t *testing.T, text string) {
		commands, errs := ParseCommands(text)
		lineCount, lastLine := 1+strings.Count(text, "\n"), 0
		for _, command := range commands {
			require.True(t, lastLine < command.Line && command.Line <= command.LastLine && command.LastLine <= lineCount, command)
			lastLine = command.LastLine
			args, count, err := ParseCommandLine(command.Source)
			require.NoError(t, err)
			require.Equal(t, command.Args, args)
			require.True(t, count == command.Count && 1 <= count && count <= MaxRepeats, count)
		}
		for _, e := range errs {
			require.True(t, 1 <= e.Line && e.Line <= lineCount, e)
		}
	})
}
