//go:build !js

package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"txlab/engine/resp"
	"txlab/web/lessons"
)

// runCommandLine runs txlab in this process, and returns both of its outputs as one.
func runCommandLine(args ...string) (string, exitStatus) {
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	status := executeCommand(context.Background(), root)
	return out.String(), status
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// TestManualExamples runs each page in an empty directory. A block marked title="NAME" is saved as that file.
// In a console block each "$ txlab" line is run, and must print what follows it, where "..." stands for any lines.
// In an sh block, which may need a network or never end, the command and its options must exist.
func TestManualExamples(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	topLevelPages, err := filepath.Glob("../../*.md")
	require.NoError(t, err)
	for _, page := range append(pages, topLevelPages...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			source := []byte(readFile(t, page))
			t.Chdir(t.TempDir())
			for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
				if block, ok := node.(*ast.FencedCodeBlock); ok && block.Info != nil {
					runExample(t, string(block.Info.Value(source)), string(block.Lines().Value(source)))
				}
			}
		})
	}
}

var shellCommand = regexp.MustCompile(`(?m)^(?:\S*/)?txlab ([^#|&\n]*)`)

func runExample(t *testing.T, info, body string) {
	switch _, title, isFile := strings.Cut(info, " title="); {
	case isFile:
		writeFile(t, strings.Trim(title, `"`), body)
	case info == "console":
		for _, exchange := range strings.Split("\n"+body, "\n$ ")[1:] {
			line, expected, _ := strings.Cut(exchange, "\n")
			runExchange(t, line, strings.TrimSpace(expected))
		}
	case info == "sh":
		for _, match := range shellCommand.FindAllStringSubmatch(body, -1) {
			args, _ := splitCommand(t, match[1])
			root := newRootCommand()
			root.InitDefaultCompletionCmd()
			command, rest, err := root.Find(args)
			require.NoError(t, err, match[0])
			command.InitDefaultHelpFlag()
			command.InitDefaultVersionFlag()
			assert.NoError(t, command.ParseFlags(rest), match[0])
		}
	}
}

func splitCommand(t *testing.T, line string) (args []string, redirect string) {
	line, redirect, _ = strings.Cut(line, " > ")
	args, err := resp.Split(line)
	require.NoError(t, err, line)
	return args, redirect
}

func runExchange(t *testing.T, line, expected string) {
	args, redirect := splitCommand(t, line)
	require.Equal(t, "txlab", filepath.Base(args[0]), "only txlab can be run from a console block")
	actual, status := runCommandLine(args[1:]...)
	require.Equal(t, strings.HasPrefix(expected, "txlab:") && !strings.HasPrefix(expected, "txlab: warning:"), status == exitBadInput, "%s\n%s", line, actual)
	if redirect != "" {
		writeFile(t, redirect, actual)
		actual = ""
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta("\n"+expected), "\n"+`\.\.\.`, `(\n.*)*`)
	assert.Regexp(t, "^"+pattern+"$", "\n"+strings.TrimSpace(actual), line)
}

func TestManualCoversEveryCommandOptionAndLesson(t *testing.T) {
	sections := strings.Split(readFile(t, "../../docs/cli.md"), "\n## ")
	for _, command := range newRootCommand().Commands() {
		if command.Name() == "help" {
			continue
		}
		i := slices.IndexFunc(sections, func(section string) bool { return strings.HasPrefix(section, command.Name()+"\n") })
		require.NotEqual(t, -1, i, command.Name())
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			assert.True(t, strings.Contains(sections[i], "`--"+flag.Name), "%s --%s", command.Name(), flag.Name)
		})
	}
	guide := readFile(t, "../../docs/teaching.md")
	for _, name := range lessons.Names() {
		assert.True(t, strings.Contains(guide, "`"+name+"`"), name)
	}
}
