//go:build unix

package main

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The program reads its lab from a pipe that never ends, which stands for any phase that does not watch its context.
func TestOneSignalEndsAPhaseThatCannotBeCancelled(t *testing.T) {
	const subcommandVariable = "TXLAB_TEST_SUBCOMMAND"
	if subcommand := os.Getenv(subcommandVariable); subcommand != "" {
		os.Args = []string{"txlab", subcommand, "/dev/stdin"}
		main()
	}
	for subcommand, signal := range map[string]os.Signal{"check": syscall.SIGTERM, "run": os.Interrupt} {
		program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		program.Env = append(os.Environ(), subcommandVariable+"="+subcommand)
		input, err := program.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, program.Start())
		_, err = input.Write(make([]byte, 512<<10)) // more than a pipe holds, so the program has started to read
		require.NoError(t, err)
		require.NoError(t, program.Process.Signal(signal))
		require.Error(t, program.Wait())
		assert.Equal(t, int(exitUnknown), program.ProcessState.ExitCode(), subcommand)
	}
}
