// Package pyodide runs the page's Python interpreter under Node, for python.SendRequest.
package pyodide

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"txlab/engine/message"
	"txlab/web"
)

// maxProcesses bounds the memory, of which each takes some 300 MB.
const maxProcesses = 4

// processes start at their first request, and end with their standard input when txlab does.
var processes = make([]process, min(runtime.GOMAXPROCS(0), maxProcesses))

type process struct {
	mutex   sync.Mutex
	command *exec.Cmd
	stdin   io.Writer
	stdout  *bufio.Reader
	stderr  strings.Builder
}

// SendRequest is for python.SendRequest. After a failure, the next request starts another process.
func SendRequest(source, request string) (response string, err error) {
	p := &processes[xxh3.HashString(source)%uint64(len(processes))]
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.command == nil {
		if err := p.start(); err != nil {
			return "", err
		}
	}
	if _, err = io.WriteString(p.stdin, request+"\n"); err == nil {
		response, err = p.stdout.ReadString('\n')
	}
	if err != nil {
		return "", p.wait()
	}
	return strings.TrimSuffix(response, "\n"), nil
}

func (p *process) start() error {
	script, interpreter, err := web.ReadPython()
	if err != nil {
		return err
	}
	// With no permission granted, Node opens no file, socket, process or addon.
	command := exec.Command("node", "--permission", "--eval", script)
	command.Env, command.Stderr = []string{"SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}, &p.stderr
	stdin, stdinErr := command.StdinPipe()
	stdout, stdoutErr := command.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, command.Start()); errors.Is(err, exec.ErrNotFound) {
		return message.New("python.needsNode")
	} else if err != nil {
		return err
	}
	p.command, p.stdin, p.stdout = command, stdin, bufio.NewReader(stdout)
	if _, err := stdin.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(interpreter))), interpreter...)); err != nil {
		return p.wait()
	}
	return nil
}

// wait returns why the process has ended.
func (p *process) wait() error {
	const maxLength = 500
	cause := p.command.Wait()
	stderr := strings.TrimSpace(p.stderr.String())
	p.command = nil
	p.stderr.Reset()
	return message.New("python.nodeFailed", "cause", cause, "stderr", stderr[max(0, len(stderr)-maxLength):])
}
