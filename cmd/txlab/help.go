package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"txlab/engine/lab"
	"txlab/engine/message"
)

// localizeHelp replaces cobra's own English with catalog messages.
func localizeHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(
		"Usage:", message.Format("help.usageHeading"), "Examples:", message.Format("help.examplesHeading"),
		"Available Commands:", message.Format("help.commandsHeading"), "Global Flags:", message.Format("help.globalFlagsHeading"),
		"\nFlags:", "\n"+message.Format("help.flagsHeading"),
		`Use "{{.CommandPath}} [command] --help" for more information about a command.`, message.Format("help.moreInformation", "command", "{{.CommandPath}}"),
		"FlagUsages |", "FlagUsages | localizeDefaults |",
	).Replace(root.UsageTemplate()))
	cobra.AddTemplateFunc("localizeDefaults", strings.NewReplacer("(default ", "("+message.Format("help.defaultLabel")+" ").Replace)
	root.PersistentFlags().BoolP("help", "h", false, message.Format("help.helpFlag"))
	root.PersistentFlags().String(languageFlag, "", message.Format("help.languageFlag"))
	root.Flags().BoolP("version", "v", false, message.Format("help.versionFlag"))
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for name, id := range map[string]string{"help": "help.helpSummary", "completion": "help.completionSummary"} {
		if command, _, err := root.Find([]string{name}); err == nil {
			command.Short = message.Format(id)
		}
	}
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Long = ""
	}
	root.SetFlagErrorFunc(describeFlagError)
	root.Args, root.RunE = rejectUnknownCommand, func(command *cobra.Command, _ []string) error { return command.Help() }
}

func rejectUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	if closest, found := lab.FindClosest(args[0], names); found {
		return message.New("help.misspelledCommand", "name", args[0], "closest", closest)
	}
	return message.New("help.unknownCommand", "name", args[0])
}

// limitArguments is cobra.MaximumNArgs with a catalog message.
func limitArguments(maxCount int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > maxCount {
			return message.New("help.unexpectedArgument", "argument", args[maxCount], "command", command.CommandPath())
		}
		return nil
	}
}

// markFlagsExclusive is cobra's MarkFlagsMutuallyExclusive with a catalog message.
func markFlagsExclusive(command *cobra.Command, names ...string) {
	validatePrevious := command.PreRunE
	command.PreRunE = func(command *cobra.Command, args []string) error {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !command.Flags().Changed(name) })
		if len(given) > 1 {
			return message.New("help.exclusiveFlags", "first", given[0], "second", given[1])
		}
		if validatePrevious != nil {
			return validatePrevious(command, args)
		}
		return nil
	}
}

func describeFlagError(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if closest, found := lab.FindClosest(unknown.GetSpecifiedName(), names); found {
			return message.New("help.misspelledFlag", "name", unknown.GetSpecifiedName(), "closest", closest)
		}
		return message.New("help.unknownFlag", "name", unknown.GetSpecifiedName(), "command", command.CommandPath())
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return message.New("help.missingValue", "name", missing.GetFlag().Name)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return message.New("help.invalidValue", "name", invalid.GetFlag().Name, "value", invalid.GetValue(), "cause", invalid.Unwrap())
	}
	return err
}
