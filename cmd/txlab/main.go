// Command txlab serves the playground, runs and checks labs, and grades submissions.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"txlab/cmd/txlab/pyodide"
	"txlab/engine/message"
	"txlab/engine/python"
)

// version is set by the linker in a release.
var version = "dev"

// shutdownTimeout is how long a subcommand has, after a signal, to print what it has found.
const shutdownTimeout = 700 * time.Millisecond

// exitStatus ends the program with a verdict that has been printed already.
type exitStatus int

const (
	exitBroken   exitStatus = 1
	exitBadInput exitStatus = 2
	exitUnknown  exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// subcommands gets one entry from each subcommand's file.
var subcommands []func() *cobra.Command

func init() { python.SendRequest = pyodide.SendRequest }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "txlab",
		Short:         message.Format("cli.rootShort"),
		Long:          message.Format("cli.rootLong"),
		Example:       message.Format("help.rootExamples"),
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, newCommand := range subcommands {
		root.AddCommand(newCommand())
	}
	localizeHelp(root)
	return root
}

// executeCommand runs a command line and returns its exit status.
func executeCommand(ctx context.Context, root *cobra.Command) exitStatus {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	for line := range strings.SplitSeq("txlab: "+strings.TrimSpace(err.Error()), "\n") {
		printLine(root.ErrOrStderr(), "%s", strings.ReplaceAll(line, "\t", "  "))
	}
	return exitBadInput
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C ends the program at once
		time.Sleep(shutdownTimeout)
		os.Exit(int(exitUnknown))
	})
	if err := selectLanguage(os.Args[1:]); err != nil {
		printLine(os.Stderr, "txlab: %s", err)
		os.Exit(int(exitBadInput))
	}
	status := executeCommand(ctx, newRootCommand())
	os.Exit(int(status))
}
