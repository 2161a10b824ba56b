//go:build unix

package process

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"txlab/engine/client"
	"txlab/engine/message"
)

//go:embed preload/*.py preload/*.cjs
var preloads embed.FS

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

type program struct {
	Options
	// variables are the NAME=VALUE words before the command.
	variables []string
	directory string
	// guard removes the directory, however txlab ends.
	guard *guard
	// templates are Python processes that have started up, and fork a run when they are asked to.
	templates map[templateKey]*run
	// spares are processes that were started before a run needs them, by label.
	spares map[string]*run
	// canStartAhead says that the program uses txlab through a preload, so that no real timeout ends while a spare waits.
	canStartAhead        bool
	hasConnected, isLive bool
}

// New finds the program and writes the preloads to a temporary directory. The result needs Close.
func New(options Options) (Program, error) {
	p := &program{Options: options, templates: map[templateKey]*run{}, spares: map[string]*run{}}
	for len(p.Command) > 1 && assignment.MatchString(p.Command[0]) {
		p.variables, p.Command = append(p.variables, p.Command[0]), p.Command[1:]
	}
	_, err := exec.LookPath(p.Command[0])
	if err != nil {
		return nil, message.New("process.cannotStart", "client", p.Name, "cause", err)
	}
	if p.directory, err = os.MkdirTemp("", "txlab-"); err != nil {
		return nil, err
	}
	p.guard, err = startGuard(`rm -rf -- "$0"`, p.directory)
	if err != nil {
		return nil, errors.Join(err, os.Remove(p.directory))
	}
	if err := os.CopyFS(p.directory, preloads); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *program) Start(environment client.Environment, fresh bool) client.Run {
	return &runPair{primary: newRun(p, environment, fresh)}
}

func (p *program) SetLive() {
	p.isLive = true
	p.closeSpares()
}

func (p *program) closeSpares() {
	for _, spare := range p.spares {
		spare.Close()
	}
	clear(p.spares)
}

func (p *program) Close() {
	p.closeSpares()
	for _, template := range p.templates {
		template.Close()
	}
	p.guard.trigger()
}

// lookupVariable is the user's value of an environment variable.
func (p *program) lookupVariable(name string) string {
	for _, variable := range slices.Backward(p.variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return os.Getenv(name)
}

// buildVariables is the environment of a run. Of two entries with one name, the later counts.
func (p *program) buildVariables(environment client.Environment, controlDirectory string, ports []int) []string {
	preload := filepath.Join(p.directory, "preload")
	defaults := []string{"PYTHONHASHSEED=0", "NODE_COMPILE_CACHE=" + filepath.Join(p.directory, "compile-cache")}
	variables := slices.Concat(defaults, os.Environ(), p.variables, []string{
		"TXLAB_CLIENT=" + p.Name,
		"TXLAB_COPY=" + strconv.Itoa(environment.CopyNumber),
		"TXLAB_CONTROL=" + controlDirectory,
		"PYTHONPATH=" + strings.TrimSuffix(preload+":"+p.lookupVariable("PYTHONPATH"), ":"),
		"NODE_OPTIONS=" + strings.TrimSpace(fmt.Sprintf("--require %q %s", filepath.Join(preload, "preload.cjs"), p.lookupVariable("NODE_OPTIONS"))),
	})
	for i, port := range ports {
		name, number := "REDIS_URL", i+1
		if i >= p.ServerCount {
			name, number = "REDIS_REPLICA_URL", number-p.ServerCount
		}
		if number > 1 {
			name += "_" + strconv.Itoa(number)
		}
		variables = append(variables, fmt.Sprintf("%s=redis://127.0.0.1:%d", name, port))
	}
	return variables
}
