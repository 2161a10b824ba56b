//go:build unix

package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// guard is a shell that leads a process group, and runs a command once its input is closed: by txlab, or by txlab's death.
type guard struct {
	command *exec.Cmd
	input   io.Closer
}

func startGuard(script string, args ...string) (*guard, error) {
	command := exec.Command("/bin/sh", slices.Concat([]string{"-c", "trap '' HUP INT TERM; read _; " + script}, args)...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &guard{command, input}, command.Start()
}

func (g *guard) trigger() {
	_ = g.input.Close()
	_ = g.command.Wait() // it may kill itself
}

// stream is a non-blocking descriptor with its buffers. One goroutine polls them all, so that what happened first is seen first.
type stream struct {
	fd            int
	input, output []byte
	// totalBytes counts all that was read.
	totalBytes int
	isAtEnd    bool
}

// read takes what has arrived, up to a limit that keeps a flood from starving the rest.
func (s *stream) read() {
	const chunkBytes, maxChunks = 16 << 10, 64
	for range maxChunks {
		s.input = slices.Grow(s.input, chunkBytes)
		count, err := unix.Read(s.fd, s.input[len(s.input):][:chunkBytes])
		if count <= 0 {
			s.isAtEnd = !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
			return
		}
		s.input, s.totalBytes = s.input[:len(s.input)+count], s.totalBytes+count
	}
}

func (s *stream) write(data []byte) {
	if s.output = append(s.output, data...); len(s.output) == 0 {
		return
	}
	if count, err := unix.Write(s.fd, s.output); err == nil {
		s.output = s.output[count:]
	} else if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
		s.output = nil
	}
}

func (s *stream) takeLine() (line []byte, found bool) {
	if line, rest, found := bytes.Cut(s.input, []byte("\n")); found {
		s.input = rest
		return line, true
	}
	return nil, false
}

// child is a process with its named pipes and its listening sockets.
type child struct {
	directory                                   string
	requests, responses, stdout, stderr, status stream
	listeners, ports                            []int
	// guard and exited are nil for a process that a template forked. It uses the template's process group and listeners.
	guard   *guard
	exited  chan struct{}
	process *os.Process
	pid     int
	ownFDs  []int
}

func (c *child) createPipes(parentDirectory string) (err error) {
	if c.directory, err = os.MkdirTemp(parentDirectory, "run-"); err != nil {
		return err
	}
	for name, s := range map[string]*stream{"requests": &c.requests, "responses": &c.responses, "stdout": &c.stdout, "stderr": &c.stderr, "status": &c.status} {
		path := filepath.Join(c.directory, name)
		if err := unix.Mkfifo(path, 0o600); err != nil {
			return err
		}
		if s.fd, err = unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
			return err
		}
		c.ownFDs = append(c.ownFDs, s.fd)
	}
	return nil
}

// openSocket makes a socket non-blocking, and keeps it from any process that is started meanwhile.
func openSocket(create func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := create()
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(fd)
	return fd, errors.Join(unix.SetNonblock(fd, true), unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1))
}

func (c *child) listen() error {
	fd, err := openSocket(func() (int, error) { return unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0) })
	if err != nil {
		return err
	}
	c.ownFDs = append(c.ownFDs, fd)
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		return err
	}
	address, err := unix.Getsockname(fd)
	if err == nil {
		c.listeners, c.ports = append(c.listeners, fd), append(c.ports, address.(*unix.SockaddrInet4).Port)
	}
	return err
}

func (c *child) start(words, variables []string) (err error) {
	if c.guard, err = startGuard("kill -KILL 0"); err != nil {
		c.guard = nil
		return err
	}
	var files []*os.File
	for _, name := range []string{"stdout", "stderr"} {
		file, err := os.OpenFile(filepath.Join(c.directory, name), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, file)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Env, command.Stdout, command.Stderr = variables, files[0], files[1]
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.guard.command.Process.Pid}
	if err := command.Start(); err != nil {
		return err
	}
	c.pid, c.exited, c.process = command.Process.Pid, make(chan struct{}), command.Process
	go func() {
		defer close(c.exited)
		_ = command.Wait() // the status says how it ended
		code := command.ProcessState.ExitCode()
		if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			code = -int(status.Signal())
		}
		_, _ = unix.Write(c.status.fd, fmt.Appendln(nil, code))
	}()
	return nil
}

// kill ends the process group. A forked process ends when it finds its pipes closed, or with its template.
func (c *child) kill() {
	if c.guard != nil {
		c.guard.trigger()
	}
	if c.exited != nil {
		_ = c.process.Kill() // in case it has left its group
		<-c.exited
	}
	_ = os.RemoveAll(c.directory) // the program's guard removes what is left
	for _, fd := range c.ownFDs {
		_ = unix.Close(fd)
	}
	*c = child{}
}

// isRunning reports whether any thread of a process or of its descendants is not asleep. Without /proc it is false.
func isRunning(pid string) bool {
	tasks, _ := os.ReadDir("/proc/" + pid + "/task")
	return slices.ContainsFunc(tasks, func(task os.DirEntry) bool {
		directory := "/proc/" + pid + "/task/" + task.Name()
		stat, _ := os.ReadFile(directory + "/stat")
		children, _ := os.ReadFile(directory + "/children")
		_, fields, _ := strings.CutLast(string(stat), ") ")
		return !strings.HasPrefix(fields, "S") || slices.ContainsFunc(strings.Fields(string(children)), isRunning)
	})
}

func (c *child) isRunning() bool { return isRunning(strconv.Itoa(c.pid)) }
