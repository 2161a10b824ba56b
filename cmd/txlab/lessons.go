package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"

	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/web"
	"txlab/web/lessons"
)

func init() { subcommands = append(subcommands, newLessonsCommand) }

func newLessonsCommand() *cobra.Command {
	var solutions, inPython bool
	command := &cobra.Command{
		Use:               "lessons [NAME | WORDS]",
		Short:             message.Format("site.lessonsShort"),
		Long:              message.Format("site.lessonsLong"),
		Example:           "  txlab lessons\n  txlab lessons flash-sale > sale.md\n  txlab lessons 5a --solutions > key.md\n  txlab lessons 秒杀",
		Args:              limitArguments(1),
		ValidArgsFunction: cobra.FixedCompletions(lessons.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				printLessonTable(command.OutOrStdout(), lessons.All())
				return nil
			}
			lesson, found := lessons.Find(args[0])
			if !found {
				matches := web.SearchLessons(args[0])
				switch len(matches) {
				case 0:
					return newUnknownLabError("cli.unknownLesson", "cli.unknownLessonWithSuggestion", args[0])
				case 1:
					lesson = matches[0]
					printLessonTable(command.ErrOrStderr(), matches)
				default:
					printLessonTable(command.OutOrStdout(), matches)
					printMessage(command.ErrOrStderr(), 0, message.New("cli.lessonMatches", "count", len(matches), "query", args[0]))
					return nil
				}
			}
			return printLesson(command.OutOrStdout(), lesson, solutions, inPython)
		},
	}
	command.Flags().BoolVar(&solutions, "solutions", false, message.Format("site.lessonSolutionsFlag"))
	command.Flags().BoolVar(&inPython, "python", false, message.Format("python.flag"))
	return command
}

func printLessonTable(out io.Writer, rows []lessons.Lesson) {
	nameWidth, titleWidth := 0, 0
	for _, lesson := range rows {
		nameWidth = max(nameWidth, len(lesson.Name))
		titleWidth = max(titleWidth, uniseg.StringWidth(message.TranslateTitle(lesson.Title)))
	}
	for _, lesson := range rows {
		title := padToWidth(message.TranslateTitle(lesson.Title), titleWidth)
		printLine(out, "%-3s  %-*s  %s  %s", lesson.Number, nameWidth, lesson.Name, title, message.Format(string(lesson.Track)))
	}
}

// printLesson translates the prose but not the title, by which the grader pairs a submission with its key.
func printLesson(out io.Writer, lesson lessons.Lesson, withSolutions, inPython bool) error {
	l, err := lab.Parse([]byte(lesson.Source))
	if err == nil && inPython {
		l, err = switchToPython(lesson.Name, l)
	}
	if err != nil {
		return err
	}
	l = l.TranslateProse()
	text := l.Source
	if !withSolutions {
		text = l.WithoutSolutions()
	}
	_, body, _ := strings.Cut(text, "\n")
	_, err = fmt.Fprintf(out, "# %s\n%s", lesson.Title, body)
	return err
}
