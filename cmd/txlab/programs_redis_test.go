//go:build redis

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pythonPrelude speaks RESP itself, so that a test does not pay for importing a library.
const pythonPrelude = `import os, random, select, socket, sys, threading, time, uuid
sock = socket.create_connection(("127.0.0.1", int(os.environ.get("PORT") or os.environ["REDIS_URL"].rpartition(":")[2])))
def call(line):
    sock.sendall(line.encode() + b"\r\n")
    return sock.recv(9999).decode().split()[-1].lstrip(":+")
`

const lostUpdate = `call(f"SET n {int(call('GET n')) + 1}")`

func writeProgram(t *testing.T, name, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	writeFile(t, path, source)
	return path
}

func TestProgramBehaviours(t *testing.T) {
	for name, test := range map[string]struct {
		python, shell string
		status        exitStatus
		output        string
	}{
		"lost update":   {python: lostUpdate, status: exitBroken, output: "program:4)"},
		"JSON result":   {python: `call("INCR n"); print('{"a": [1]}')`, output: "{a = {1}} ×2"},
		"copy number":   {python: `call("INCR n"); print(os.environ["TXLAB_COPY"])`, output: "p: 1, 2;"},
		"unique tokens": {python: `call(f"SADD s {uuid.uuid4()}"); call("SETNX x 1"); sys.exit(int(call("SCARD s")) > 2)`, output: "holds"},
		"random choice": {python: `call("INCR n"); sys.exit(random.randrange(5) == 3)`, status: exitBroken, output: "exit status 1"},
		"long sleep":    {python: `k = uuid.uuid4(); call(f"SET {k} 1 EX 60"); time.sleep(3600); print(call(f"EXISTS {k}"))`, output: "p: 0 ×2"},
		"exception":     {python: `call("INCR n"); {}["key"]`, status: exitBroken, output: "│ KeyError: 'key'"},
		"endless loop":  {python: "while call('EXISTS x') == '0': time.sleep(1)", status: exitBroken, output: "can never end"},
		"bounded loop":  {python: "for _ in range(30):\n  if call('EXISTS x') == '0': time.sleep(1)", output: "holds    finishes"},
		"exit status":   {python: `call("INCR n"); raise SystemExit(3)`, status: exitBroken, output: "exit status 3"},
		"exit handler":  {python: `import atexit; atexit.register(print, "last"); call("INCR n"); print("first")`, output: `p: "last" ×2`},
		"signal":        {python: `call("INCR n"); os.kill(os.getpid(), 9)`, status: exitBroken, output: `the signal "killed"`},
		"thread":        {python: `call("INCR n"); threading.Thread().start()`, status: exitUnknown, output: "starts a thread"},
		"flood":         {python: "call('INCR n')\nwhile True: print('x' * 9999)", status: exitUnknown, output: "printed over 16 MB"},
		"state in a file": {
			python: `f = open(__file__ + ".n", "a"); f.write("x"); call(f"SET n {f.tell()}"); f.close()`,
			status: exitUnknown, output: "sent SET n 1 (",
		},
		"token in a shell": {
			shell:  `t=$(od -An -N8 -tx1 /dev/urandom | tr -d ' '); redis-cli -u $REDIS_URL SETNX k $t; [ "$(redis-cli -u $REDIS_URL GET k)" = $t ] && echo mine || echo other`,
			output: `p: "mine", "other"`,
		},
		"no connection": {shell: "echo hello", status: exitBadInput, output: "REDIS_URL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := "p=sh " + writeProgram(t, "program", test.shell)
			if test.python != "" {
				command = "p=python " + writeProgram(t, "program", pythonPrelude+test.python)
			}
			out, status := runWithPrograms(t, "check", "--setup", "SET n 0", "--client", command)
			assert.Equal(t, test.status, status, out)
			assert.Contains(t, out, test.output)
		})
	}
}

func TestProgramThatNeverConnectsRunsOnce(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	_, _ = runWithPrograms(t, "check", "--copies=3", "--client", "p=sh -c 'echo run >> "+log+"'")
	assert.Equal(t, "run\n", readFile(t, log))
}

func TestHangingProgramIsReportedAndKilled(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	out, _ := runWithPrograms(t, "check", "--client-timeout=3", "--client", "p=sh -c 'echo $$ > "+pidFile+"; exec sleep 600'")
	assert.Contains(t, out, "--client-timeout")
	pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, pidFile)))
	require.NoError(t, err)
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}

// Every process inherits the write end of a pipe, which is at its end only when all of them are gone.
func TestNoChildOutlivesSIGKILL(t *testing.T) {
	const clientVariable = "TXLAB_TEST_CLIENT"
	if client := os.Getenv(clientVariable); client != "" {
		os.Args = []string{"txlab", "check", "--client-timeout=600", "--client", client}
		main()
	}
	pipePath := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipePath, 0o600))
	for _, command := range []string{
		os.Getenv("PYTHON") + " " + writeProgram(t, "fork.py", pythonPrelude+`call("INCR n"); os.write(9, b"x")`+"\nwhile True: select.select([], [], [])"),
		"sh -c 'trap \"\" HUP TERM; sleep 600 & printf x >&9; wait'",
	} {
		script := writeProgram(t, "start.sh", "exec 9> "+pipePath+"; exec \"$@\"")
		txlab := exec.CommandContext(t.Context(), "sh", script, os.Args[0], "-test.run=^"+t.Name()+"$")
		txlab.Env = append(os.Environ(), clientVariable+"=p="+command)
		require.NoError(t, txlab.Start())
		pipe, err := os.Open(pipePath)
		require.NoError(t, err)
		_, err = pipe.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, txlab.Process.Kill())
		require.Error(t, txlab.Wait())
		require.NoError(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err = io.ReadAll(pipe)
		assert.NoError(t, errors.Join(err, pipe.Close()), command)
	}
}

func TestDefaultPortIsRedirected(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	defer func(port int) { redirectedPort = port }(redirectedPort)
	redirectedPort = listener.Addr().(*net.TCPAddr).Port
	t.Setenv("PORT", strconv.Itoa(redirectedPort))
	node := `const s = require("net").connect(process.env.PORT); s.write("INCR n\r\n"); s.on("data", () => s.end());`
	for _, command := range []string{"python " + writeProgram(t, "p.py", pythonPrelude+`call("INCR n")`), "node " + writeProgram(t, "p.cjs", node)} {
		out, _ := runWithPrograms(t, "check", "--client", "p="+command)
		assert.Contains(t, out, "n = 2")
	}
}

func TestSavedCounterexampleReplaysWithAndWithoutTheProgram(t *testing.T) {
	saved, junit := filepath.Join(t.TempDir(), "saved.md"), filepath.Join(t.TempDir(), "junit.xml")
	unsafe, fixed := "p=python "+writeProgram(t, "a.py", pythonPrelude+lostUpdate), "p=python "+writeProgram(t, "b.py", pythonPrelude+`call("INCR n")`)
	_, _ = runWithPrograms(t, "check", "--setup", "SET n 0", "--client", unsafe, "--save", saved, "--junit", junit)
	assert.Contains(t, readFile(t, junit), `<failure message="no serial order gives`)
	for _, test := range []struct {
		args   []string
		status exitStatus
	}{{nil, exitBroken}, {[]string{"--client", unsafe}, exitBroken}, {[]string{"--client", fixed}, 0}} {
		out, status := runWithPrograms(t, append([]string{"run", saved, "--schedule", saved}, test.args...)...)
		assert.Equal(t, test.status, status, fmt.Sprint(out, readFile(t, saved)))
		assert.Contains(t, out, "n = 2")
	}
}
