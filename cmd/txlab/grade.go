package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"txlab/engine/grade"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/web"
)

// gradingMemory is what the garbage collector keeps the grader within.
const gradingMemory = 768 << 20

var gradeFormats = []string{"table", "csv", "canvas", "moodle", "gradescope"}

func init() { subcommands = append(subcommands, newGradeCommand) }

type gradeFlags struct {
	keyNames                                                   []string
	format, assignment, feedbackDirectory, reportPath, siteURL string
	seed, effort                                               *uint64
	outOf                                                      float64
}

func newGradeCommand() *cobra.Command {
	var flags gradeFlags
	command := &cobra.Command{
		Use:   "grade --key LAB [--key LAB]... SUBMISSION...",
		Short: message.Format("grade.shortHelp"),
		Long:  message.Format("grade.longHelp"),
		Example: "  txlab grade --key flash-sale submissions/\n" +
			"  txlab grade --key week6.md --format canvas --feedback feedback --report report.html submissions.zip > marks.csv\n" +
			"  txlab grade --key keys/*.md -- ana.md ben.md\n" +
			"  txlab grade --key week6.md --format gradescope /autograder/submission > results.json",
		RunE: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash > 0 {
				flags.keyNames, args = append(flags.keyNames, args[:dash]...), args[dash:]
			} else if dash < 0 && isLikelyKey(flags.keyNames, args) {
				printFormattedWarning(command, "%s", message.Format("grade.keyAmongSubmissions", "path", args[0]))
			}
			switch {
			case len(flags.keyNames) == 0 || len(args) == 0:
				return message.New("grade.argumentsMissing")
			case !slices.Contains(gradeFormats, flags.format):
				return message.New("grade.unknownFormat", "format", flags.format, "formats", message.JoinAll(gradeFormats))
			case !(flags.outOf >= 0 && flags.outOf <= lab.MaxPoints):
				return message.New("grade.invalidOutOf", "limit", lab.MaxPoints)
			}
			defer setHeapLimit(gradingMemory)()
			return flags.run(command, args)
		},
	}
	command.Flags().StringArrayVar(&flags.keyNames, "key", nil, message.Format("grade.keyFlag"))
	command.Flags().StringVar(&flags.format, "format", "table", message.Format("grade.formatFlag", "formats", strings.Join(gradeFormats, ", ")))
	command.Flags().StringVar(&flags.assignment, "assignment", "", message.Format("grade.assignmentFlag"))
	command.Flags().Float64Var(&flags.outOf, "out-of", 0, message.Format("grade.outOfFlag"))
	command.Flags().StringVar(&flags.feedbackDirectory, "feedback", "", message.Format("grade.feedbackFlag"))
	command.Flags().StringVar(&flags.reportPath, "report", "", message.Format("grade.reportFlag"))
	command.Flags().StringVar(&flags.siteURL, "site", "", message.Format("grade.siteFlag"))
	flags.seed, flags.effort = addSeedFlag(command, message.Format("cli.seedFlag")), addEffortFlag(command)
	_ = command.MarkFlagDirname("feedback")
	_ = command.RegisterFlagCompletionFunc("key", completeLab)
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(gradeFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// isLikelyKey spots "--key keys/*.md class", where the shell has made submissions of all the keys but the first.
func isLikelyKey(keyNames, args []string) bool {
	isBesideKey := func(path string) bool {
		return !isDirectory(path) && !grade.IsArchive(path) && filepath.Dir(path) == filepath.Dir(keyNames[0])
	}
	return len(keyNames) == 1 && len(args) > 1 && filepath.Ext(keyNames[0]) != "" && isBesideKey(args[0]) && !isBesideKey(args[len(args)-1])
}

func (f *gradeFlags) run(command *cobra.Command, paths []string) error {
	grader, warnings, err := f.createGrader(command)
	if err != nil {
		return err
	}
	var finder submissionFinder
	defer finder.close()
	if err := finder.addPaths(paths); err != nil {
		return err
	}
	students, err := f.listStudents(command, finder.files)
	if err != nil {
		return err
	}
	progress := newProgressLine(command)
	results, err := grader.GradeClass(command.Context(), students, func(gradedCount int) {
		progress.update(func() string {
			return message.Format("grade.progressLine", "graded", gradedCount, "total", len(students))
		})
	})
	if progress.clear(); err != nil {
		return message.New("grade.gradingInterrupted")
	}
	gradebook := grade.Gradebook{
		Exercises: grader.Exercises, Results: results, Warnings: warnings, Assignment: f.assignment, OutOf: f.outOf, GradedAt: time.Now(),
	}
	return errors.Join(f.printMarks(command, gradebook), f.writeFeedback(gradebook), f.writeReport(gradebook))
}

func (f *gradeFlags) createGrader(command *cobra.Command) (*grade.Grader, []grade.Warning, error) {
	labs, err := readNamedLabs(command, f.keyNames)
	if err != nil {
		return nil, nil, err
	}
	keys, pathsByName := make([]grade.Key, len(labs)), map[string]string{}
	for i, l := range labs {
		keys[i] = grade.Key{Name: l.name, Lab: l.Lab, Seed: resolveSeed(command, *f.seed, l.Lab), IsUnordered: !slices.Contains(f.keyNames, l.path)}
		pathsByName[l.name] = l.path
	}
	var warnings []grade.Warning
	grader, err := grade.New(keys, grade.Options{Effort: int64(*f.effort)})
	if err == nil {
		warnings, err = grader.ValidateKeys(command.Context())
	}
	if keyError, ok := errors.AsType[grade.KeyError](err); ok {
		err = prefixWithPath(pathsByName[keyError.KeyName], keyError.Cause)
	}
	for _, warning := range warnings {
		printWarning(command, pathsByName[warning.KeyName], warning)
	}
	return grader, warnings, err
}

func printWarning(command *cobra.Command, path string, warning grade.Warning) {
	printFormattedWarning(command, "%s: %s", path, warning.Message)
	for line := range strings.Lines(warning.Program) {
		printLine(command.ErrOrStderr(), "  %s", strings.TrimSuffix(line, "\n"))
	}
}

// printWeakCheckWarnings prints what short searches find wrong with a lab as an exercise. An error in its setup is left to the caller.
func printWeakCheckWarnings(command *cobra.Command, path string, l *lab.Lab, seed uint64) {
	warnings, _ := grade.FindWeakChecks(command.Context(), grade.Key{Name: path, Lab: l, Seed: seed}, grade.Options{})
	for _, warning := range warnings {
		printWarning(command, path, warning)
	}
}

func (f *gradeFlags) listStudents(command *cobra.Command, files []grade.File) ([]grade.Student, error) {
	if f.format == "gradescope" {
		return []grade.Student{{Name: files[0].Path, Files: files, AllowsOneAnswer: true}}, nil
	}
	students, err := grade.GroupByStudent(files)
	system, needsIDs := map[string]grade.System{"canvas": grade.Canvas, "moodle": grade.Moodle}[f.format]
	if err != nil || !needsIDs {
		return students, err
	}
	unidentified := slices.DeleteFunc(slices.Clone(students), func(s grade.Student) bool { return s.System == system })
	if system == grade.Moodle && len(unidentified) == len(students) {
		return nil, message.New("grade.noMoodleNames")
	}
	for _, student := range unidentified {
		printFormattedWarning(command, "%s", message.Format("grade.studentUnidentified", "student", student.DisplayName(), "format", f.format))
	}
	return students, nil
}

func (f *gradeFlags) printMarks(command *cobra.Command, gradebook grade.Gradebook) error {
	for _, result := range gradebook.Results {
		if result.Status == grade.Unknown {
			printLine(command.ErrOrStderr(), "txlab: %s", message.Format("grade.reviewUnknown", "student", result.Student.DisplayName()))
		} else if result.Status == grade.Ungraded && f.format != "table" {
			printLine(command.ErrOrStderr(), "txlab: %s", message.Format("grade.reviewUngraded", "student", result.Student.DisplayName()))
		}
	}
	if f.format == "gradescope" {
		// The results are printed even with an error, since they are all that a student gets to see.
		result := gradebook.Results[0]
		err := printJSON(command.OutOrStdout(), result.ToGradescope())
		if slices.ContainsFunc(result.Marks, func(m grade.Mark) bool { return m.IsAmbiguous }) {
			err = errors.Join(err, message.New("grade.gradescopeAmbiguous"))
		}
		return err
	}
	formatMarks := map[string]func() string{
		"table": gradebook.FormatTable, "csv": gradebook.FormatCSV, "canvas": gradebook.FormatCanvas, "moodle": gradebook.FormatMoodle,
	}[f.format]
	_, err := io.WriteString(command.OutOrStdout(), formatMarks())
	return err
}

// writeFeedback adds the page in one file, for the links to open, unless --site says where it is.
func (f *gradeFlags) writeFeedback(gradebook grade.Gradebook) error {
	if f.feedbackDirectory == "" {
		return nil
	}
	gradebook.PageURL = cmp.Or(f.siteURL, web.SingleFile)
	files := web.Files(gradebook.RenderFeedbackFiles())
	if f.siteURL == "" {
		siteFiles, err := web.Site{Title: "txlab", Labs: []web.Lab{}}.Files()
		if err != nil {
			return err
		}
		files[web.SingleFile] = siteFiles[web.SingleFile]
	}
	return publishSite(f.feedbackDirectory, files)
}

// writeReport links to the page in the feedback directory, or else to that of txlab serve.
func (f *gradeFlags) writeReport(gradebook grade.Gradebook) error {
	if f.reportPath == "" {
		return nil
	}
	if old, err := readSource(f.reportPath); err == nil && len(old) > 0 && !grade.IsReport(old) {
		return message.New("grade.reportWouldOverwrite", "path", f.reportPath)
	}
	gradebook.PageURL = cmp.Or(f.siteURL, fmt.Sprintf("http://127.0.0.1:%d/", defaultPagePort))
	if relative, err := filepath.Rel(filepath.Dir(f.reportPath), filepath.Join(f.feedbackDirectory, web.SingleFile)); err == nil && f.siteURL == "" && f.feedbackDirectory != "" {
		gradebook.PageURL = filepath.ToSlash(relative)
	}
	return os.WriteFile(f.reportPath, []byte(gradebook.RenderReport()), 0o644)
}
