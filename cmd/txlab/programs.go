package main

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"txlab/cmd/txlab/process"
	"txlab/engine/client"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/meter"
	"txlab/engine/sim"
)

const defaultCopies, defaultClientTimeoutSeconds = 2, 10

// redirectedPort is a variable so that a test can use a port of its own.
var redirectedPort = process.DefaultRedisPort

// programFlags name real programs, and stand in for a lab where there is none.
type programFlags struct {
	clients, setup  []string
	copies, timeout *uint64
}

// listSettingFlags has the flags that override the lab's setting of the same name, with hyphens for its underscores.
func listSettingFlags() []string {
	names := []string{"servers", "replicas", "cluster", "persistence", "eviction-policy", "start-window", "max-stall"}
	for budget := range lab.BudgetCount {
		names = append(names, budget.String())
	}
	return names
}

func toSettingName(flagName string) string { return strings.ReplaceAll(flagName, "-", "_") }

func (f *programFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.clients, "client", nil, message.Format("race.clientFlag"))
	command.Flags().StringArrayVar(&f.setup, "setup", nil, message.Format("race.setupFlag"))
	f.copies = addIntegerFlag(command, "copies", defaultCopies, 1, lab.MaxClients, message.Format("race.copiesFlag"))
	f.timeout = addIntegerFlag(command, "client-timeout", defaultClientTimeoutSeconds, 1, math.MaxUint16, message.Format("race.clientTimeoutFlag"))
	for _, name := range listSettingFlags() {
		command.Flags().String(name, "", message.Format("race.settingFlag", "name", toSettingName(name)))
	}
	command.Flags().Lookup("cluster").NoOptDefVal = "true"
}

// parseClients gives each client's name and command, in the order of the flags.
func (f *programFlags) parseClients() (clients []process.Options, _ error) {
	for _, flag := range f.clients {
		name, line, found := strings.Cut(flag, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return nil, message.New("race.clientFlagForm", "flag", flag)
		}
		words, err := process.SplitCommand(line)
		if err != nil {
			return nil, message.New("race.invalidClientFlag", "name", name, "cause", err)
		}
		if slices.ContainsFunc(clients, func(c process.Options) bool { return c.Name == name }) {
			return nil, message.New("race.duplicateClientFlag", "name", name)
		}
		clients = append(clients, process.Options{Name: name, Command: words})
	}
	return clients, nil
}

// buildLab writes the lab that the flags stand for.
func (f *programFlags) buildLab() (*lab.Lab, error) {
	clients, err := f.parseClients()
	if err != nil {
		return nil, err
	}
	blocks := []lab.Block{{Language: lab.Lua, Kind: lab.World, Body: lab.Serializable + " = true"}}
	if len(f.setup) > 0 {
		blocks = append(blocks, lab.Block{Language: lab.Redis, Kind: lab.Setup, Body: strings.Join(f.setup, "\n")})
	}
	for _, c := range clients {
		blocks = append(blocks, lab.Block{Language: lab.Lua, Kind: lab.Client, Name: c.Name, Copies: int(*f.copies)})
	}
	l, err := lab.Parse(nil)
	for i := 0; err == nil && i < len(blocks); i++ {
		l, err = reparse(l.AddBlock(blocks[i]))
	}
	return l, omitLines(err)
}

func reparse(source string, err error) (*lab.Lab, error) {
	if err != nil {
		return nil, err
	}
	return lab.Parse([]byte(source))
}

// omitLines leaves out the line numbers of a lab that nobody has seen.
func omitLines(err error) error {
	if list, ok := errors.AsType[lab.Errors](err); ok {
		return errors.New(list[0].Message)
	}
	return err
}

// overrideSettings applies the flags to a lab.
func overrideSettings(command *cobra.Command, l *lab.Lab) (_ *lab.Lab, err error) {
	for _, name := range listSettingFlags() {
		if flag := command.Flags().Lookup(name); flag.Changed && err == nil {
			l, err = reparse(l.SetSetting(toSettingName(name), flag.Value.String()))
		}
	}
	return l, omitLines(err)
}

// programSet is the real programs of one command line, by client name. It may be empty.
type programSet struct {
	learners  map[string]*client.Learner
	processes []process.Program
	// onActivity is called regularly while a program runs.
	onActivity func()
}

// start checks that each program uses txlab. The set needs close.
func (f *programFlags) start(command *cobra.Command, l *lab.Lab) (*programSet, error) {
	clients, err := f.parseClients()
	set := &programSet{learners: map[string]*client.Learner{}, onActivity: func() {}}
	for i := 0; err == nil && i < len(clients); i++ {
		options := clients[i]
		options.ServerCount, options.ReplicaCount = l.Settings.Servers, l.Settings.Replicas
		options.Timeout, options.RedirectedPort = time.Duration(*f.timeout)*time.Second, redirectedPort
		options.OnActivity = func() error {
			if set.onActivity(); command.Context().Err() != nil {
				return message.New("race.searchInterrupted")
			}
			return nil
		}
		err = set.add(l, options)
	}
	if err != nil {
		set.close()
	}
	return set, err
}

func (s *programSet) add(l *lab.Lab, options process.Options) error {
	index := l.FindBlock(lab.Client, options.Name)
	if index < 0 {
		var names []string
		for _, block := range l.BlocksOfKind(lab.Client) {
			names = append(names, block.Name)
		}
		return message.New("race.unknownClient", "name", options.Name, "names", message.JoinAll(names))
	}
	if l.Blocks[index].Connection != "" {
		return message.New("race.sharedConnection", "name", options.Name)
	}
	program, err := process.New(options)
	if err == nil {
		s.processes, s.learners[options.Name] = append(s.processes, program), client.NewLearner(program)
	}
	return err
}

func (s *programSet) close() {
	for _, learner := range s.learners {
		learner.Close()
	}
	for _, program := range s.processes {
		program.Close()
	}
}

func (s *programSet) getPrograms() map[string]client.Program {
	programs := map[string]client.Program{}
	for name, learner := range s.learners {
		programs[name] = learner
	}
	return programs
}

// probe runs one copy of each program up to its first request, so that one that ignores REDIS_URL runs only once.
func (s *programSet) probe(model *sim.Model) {
	for _, c := range model.Clients {
		if s.learners[c.Block.Name] == nil || c.Copy > 1 {
			continue
		}
		const maxOperations = 1000
		environment, in := c.Environment, client.Input{Now: sim.Epoch}
		environment.Meter = &meter.Meter{}
		execution := c.Program.Start(environment)
		for range maxOperations {
			var out client.Output
			if execution.Resume(&in, &out); out.Kind != client.OpSleep && out.Kind != client.OpDraw {
				break
			}
			in.Now += out.Duration
		}
		execution.Close()
	}
}

// getFailure is why some program cannot be run further, or nil.
func (s *programSet) getFailure() error {
	for _, name := range slices.Sorted(maps.Keys(s.learners)) {
		if err := s.learners[name].Err; err != nil {
			return err
		}
	}
	return nil
}

// getUsageError is the failure, if that is bad input and no verdict.
func (s *programSet) getUsageError() error {
	for _, learner := range s.learners {
		if _, isUsage := errors.AsType[process.UsageError](learner.Err); isUsage {
			return learner.Err
		}
	}
	return nil
}

// verify reports whether what was concluded from the programs' runs stands.
func (s *programSet) verify() bool {
	isValid := true
	for _, learner := range s.learners {
		isValid = (s.getFailure() != nil || learner.Verify()) && isValid
	}
	return isValid
}

// switchToLive gives each trial processes of its own, if some program cannot be replayed, and reports whether it did.
func (s *programSet) switchToLive(command *cobra.Command) bool {
	failure := s.getFailure()
	if _, isNotReplayable := errors.AsType[client.NotReplayableError](failure); !isNotReplayable || s.isLive() {
		return false
	}
	printFormattedWarning(command, "%s", message.Format("race.runningLive", "cause", failure))
	for _, program := range s.processes {
		program.SetLive()
	}
	for _, learner := range s.learners {
		learner.Close()
		learner.IsLive, learner.Err = true, nil
	}
	return true
}

func (s *programSet) isLive() bool {
	return s.hasLearner(func(l *client.Learner) bool { return l.IsLive })
}

func (s *programSet) hasLearner(matches func(*client.Learner) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.learners)), matches)
}

func (s *programSet) countRuns() (count int) {
	for _, learner := range s.learners {
		count += learner.RunCount
	}
	return count
}

// extendScope adds what a verdict assumes of the programs.
func (s *programSet) extendScope(scope string) string {
	var assumptions []string
	if s.hasLearner(func(l *client.Learner) bool { return l.HasClosedLoop }) {
		assumptions = append(assumptions, message.Format("race.assumesEndlessLoop", "count", client.LoopIterations, "blackBoxCount", client.BlackBoxLoopIterations))
	}
	if s.hasLearner(func(l *client.Learner) bool { return l.IsBlackBox }) {
		assumptions = append(assumptions, message.Format("race.assumesOpaqueTokens"))
	}
	if s.hasLearner(func(l *client.Learner) bool { return l.HasPause }) {
		assumptions = append(assumptions, message.Format("race.assumesMeasuredSleeps"))
	}
	if len(assumptions) == 0 {
		return scope
	}
	return message.Format("race.scopeWithAssumptions", "scope", scope, "assumptions", message.JoinAll(assumptions))
}
