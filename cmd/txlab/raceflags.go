package main

import (
	"slices"

	"github.com/spf13/cobra"

	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/sim"
)

// raceFlags are those that run and check share.
type raceFlags struct {
	python bool
	programFlags
	solution, json                 bool
	submission, variant, junitPath string
	// key is the lab as read has parsed it.
	key  *lab.Lab
	seed *uint64
}

// race is a lab with the real programs that run in it.
type race struct {
	// name is the lab's, or empty if the flags stand in for one.
	name     string
	model    *sim.Model
	programs *programSet
}

func (f *raceFlags) addTo(command *cobra.Command, seedUsage string) {
	f.programFlags.addTo(command)
	command.Flags().BoolVar(&f.solution, "solution", false, message.Format("cli.solutionFlag"))
	command.Flags().BoolVar(&f.python, "python", false, message.Format("python.flag"))
	command.Flags().StringVar(&f.submission, "submission", "", message.Format("cli.submissionFlag"))
	command.Flags().StringVar(&f.variant, "variant", "", message.Format("grade.variantFlag"))
	command.Flags().BoolVar(&f.json, "json", false, message.Format("cli.jsonFlag"))
	command.Flags().StringVar(&f.junitPath, "junit", "", message.Format("race.junitFlag"))
	f.seed = addSeedFlag(command, seedUsage)
	markFlagsExclusive(command, "solution", "submission")
	command.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 1 && len(f.clients) > 0:
			return message.New("race.unquotedCommand", "command", command.Name())
		case len(args) > 1 || len(args)+len(f.clients) == 0:
			return message.New("race.needsOneLab", "command", command.Name())
		case len(args) == 1 && (len(f.setup) > 0 || command.Flags().Changed("copies")):
			return message.New("race.flagsNeedNoLab")
		}
		return nil
	}
	command.ValidArgsFunction = completeLab
}

// open compiles the race that the command line asks for. It needs close.
func (f *raceFlags) open(command *cobra.Command, args []string) (*race, error) {
	r := &race{}
	if len(args) > 0 {
		r.name = args[0]
	}
	l, err := f.read(command, r.name)
	if err != nil {
		return nil, err
	}
	if r.programs, err = f.start(command, l); err != nil {
		return nil, err
	}
	if r.model, err = sim.Compile(l, sim.Options{Seed: *f.seed, Programs: r.programs.getPrograms()}); err != nil {
		r.programs.close()
		if r.name == "" {
			return nil, omitLines(err)
		}
		return nil, prefixWithPath(r.name, err)
	}
	r.programs.probe(r.model)
	if err := r.programs.getUsageError(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *race) close() {
	r.model.Close()
	r.programs.close()
}

func (r *race) hasProcesses() bool { return len(r.programs.learners) > 0 }

// read gives a lab that has something to race, with the settings and the Lua programs that the flags ask for.
func (f *raceFlags) read(command *cobra.Command, name string) (l *lab.Lab, err error) {
	if name == "" && len(f.clients) > 0 {
		l, err = f.buildLab()
	} else {
		l, err = readLab(command, name)
	}
	if err == nil && f.python {
		l, err = switchToPython(name, l)
	}
	if err == nil {
		f.key, err = overrideSettings(command, l)
	}
	if err != nil {
		return nil, err
	}
	if l, err = grade.FindVariant(f.key, f.variant); err != nil {
		return nil, prefixWithPath(name, err)
	}
	*f.seed = resolveSeed(command, *f.seed, l)
	switch {
	case len(l.BlocksOfKind(lab.Client)) == 0:
		return nil, message.New("race.noClients", "lab", name)
	case f.solution && len(l.BlocksOfKind(lab.Solution)) == 0:
		return nil, message.New("race.noSolution", "lab", name)
	case f.solution:
		return l.WithSolutions(), nil
	case f.submission == "":
		return l, nil
	}
	merged, notes, err := grade.Merge(f.key, l, newDiskFile(f.submission))
	if err != nil {
		return nil, prefixWithPath(f.submission, err)
	}
	for _, note := range notes {
		printFormattedWarning(command, "%s: %s", f.submission, note)
	}
	return merged, nil
}

func switchToPython(name string, l *lab.Lab) (*lab.Lab, error) {
	switched, err := lab.Parse([]byte(l.SwitchLanguage(lab.Python)))
	if err == nil && !slices.ContainsFunc(switched.BlocksOfKind(lab.Client), func(b lab.Block) bool { return b.Language == lab.Python }) {
		return nil, message.New("python.noAlternative", "lab", name)
	}
	return switched, err
}

// resolveSeed returns flagSeed if --seed was given, and otherwise the lab's seed setting.
func resolveSeed(command *cobra.Command, flagSeed uint64, l *lab.Lab) uint64 {
	if command.Flags().Changed("seed") {
		return flagSeed
	}
	return uint64(l.Settings.Seed)
}
