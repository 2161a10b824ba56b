//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestServerStopsCleanlyOnASignal runs this test binary again as the program itself.
func TestServerStopsCleanlyOnASignal(t *testing.T) {
	const subprocessVariable = "TXLAB_TEST_AS_SERVER"
	if os.Getenv(subprocessVariable) != "" {
		os.Args = []string{"txlab", "server", "--port", "0", "--config", "hz=20"}
		main()
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		program.Env = append(os.Environ(), subprocessVariable+"=1")
		output, err := program.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, program.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		address := strings.Fields(strings.TrimPrefix(line, "txlab server: a Redis-compatible server is listening on"))[0]
		require.True(t, strings.HasPrefix(address, "127.0.0.1:"), line)

		socket, err := net.Dial("tcp", address)
		require.NoError(t, err)
		_, err = io.WriteString(socket, "CONFIG GET hz\r\nBLPOP jobs 0\r\n")
		require.NoError(t, err)
		replies := bufio.NewReader(socket)
		_, err = replies.Peek(1)
		require.NoError(t, err)

		require.NoError(t, program.Process.Signal(signal))
		all, err := io.ReadAll(replies)
		require.NoError(t, err)
		assert.Equal(t, "*2\r\n$2\r\nhz\r\n$2\r\n20\r\n", string(all))
		assert.NoError(t, program.Wait())
		socket.Close()
	}
}

func TestServerReportsInvalidFlags(t *testing.T) {
	occupiedListener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer occupiedListener.Close()
	_, port, _ := net.SplitHostPort(occupiedListener.Addr().String())
	for flags, expected := range map[string]string{
		"--port " + port:                     "address already in use (choose another with --port",
		"--port 0 --data-limit lots":         `--data-limit "lots" is not a size`,
		"--port 0 --request-limit 0":         `--request-limit "0" is not a size`,
		"--port 0 --maxmemory-policy newest": "allkeys-lru",
		"--port 0 --config hz":               "NAME=VALUE",
		"--port 0 --config hz=quickly":       "couldn't be parsed into an integer",
	} {
		root, errors := newRootCommand(), new(bytes.Buffer)
		root.SetArgs(strings.Fields("server " + flags))
		root.SetErr(errors)
		assert.Equal(t, exitBadInput, executeCommand(t.Context(), root))
		assert.Contains(t, errors.String(), expected)
	}
}
