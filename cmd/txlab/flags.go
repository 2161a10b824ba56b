package main

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"txlab/engine/grade"
	"txlab/engine/message"
	"txlab/engine/sim"
	"txlab/web/lessons"
)

// boundedInteger is a flag value that rejects integers outside its range.
type boundedInteger struct {
	value            *uint64
	minimum, maximum uint64
}

func (n boundedInteger) Type() string   { return "N" }
func (n boundedInteger) String() string { return strconv.FormatUint(*n.value, 10) }

func (n boundedInteger) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil || value < n.minimum || value > n.maximum {
		return message.New("cli.integerOutOfRange", "min", n.minimum, "max", n.maximum)
	}
	*n.value = value
	return nil
}

func addIntegerFlag(command *cobra.Command, name string, value, minimum, maximum uint64, usage string) *uint64 {
	command.Flags().Var(boundedInteger{&value, minimum, maximum}, name, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	return &value
}

func addSeedFlag(command *cobra.Command, usage string) *uint64 {
	return addIntegerFlag(command, "seed", sim.DefaultSeed, 0, math.MaxUint64, usage)
}

func addEffortFlag(command *cobra.Command) *uint64 {
	return addIntegerFlag(command, "effort", 1, 1, math.MaxUint16, message.Format("cli.effortFlag"))
}

// completeLab offers lessons and files. A shell adds files only when it is offered nothing else.
func completeLab(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names := slices.DeleteFunc(lessons.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if len(names) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	files, _ := filepath.Glob(prefix + "*")
	return append(slices.DeleteFunc(files, grade.IsHiddenName), names...), cobra.ShellCompDirectiveNoFileComp
}
