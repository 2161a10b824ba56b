package main

import (
	"cmp"
	"net/url"

	"github.com/spf13/cobra"

	"txlab/engine/history"
	"txlab/engine/lab"
	"txlab/engine/message"
	"txlab/engine/sim"
	"txlab/web"
)

func init() { subcommands = append(subcommands, newSiteCommand) }

func newSiteCommand() *cobra.Command {
	var outputDirectory, title string
	var solutions bool
	command := &cobra.Command{
		Use:   "site --out DIR [LAB...]",
		Short: message.Format("site.short"),
		Long:  message.Format("site.long"),
		Example: "  txlab site --out public --title \"Databases, week 6\" labs/\n" +
			"  txlab site --out public lost-update flash-sale homework.md\n  txlab site --out public --solutions",
		ValidArgsFunction: completeLab,
		RunE: func(command *cobra.Command, args []string) error {
			if outputDirectory == "" {
				return message.New("site.missingOutput")
			}
			site, err := buildSite(command, args, solutions)
			if err != nil {
				return err
			}
			site.Title = cmp.Or(title, site.Title)
			files, err := site.Files()
			if err != nil {
				return err
			}
			if err := publishSite(outputDirectory, files); err != nil {
				return err
			}
			summaryID := "site.writtenWithoutSolutions"
			if solutions {
				summaryID = "site.writtenWithSolutions"
			}
			printLine(command.OutOrStdout(), "%s", message.Format(summaryID, "directory", outputDirectory, "file", web.SingleFile))
			if !site.Course {
				for _, l := range site.Labs {
					printLine(command.OutOrStdout(), "  %s#lesson=%s  %s", web.Page, url.QueryEscape(l.Name), l.Title)
				}
			}
			return nil
		},
	}
	command.Flags().StringVar(&outputDirectory, "out", "", message.Format("site.outFlag"))
	command.Flags().StringVar(&title, "title", "", message.Format("site.titleFlag"))
	command.Flags().BoolVar(&solutions, "solutions", false, message.Format("site.solutionsFlag"))
	_ = command.MarkFlagDirname("out")
	return command
}

// buildSite returns the site with these labs, or with the course if there are none.
func buildSite(command *cobra.Command, args []string, solutions bool) (web.Site, error) {
	site := web.Course(solutions)
	if len(args) > 0 {
		site.Course, site.Labs = false, nil
	}
	labs, err := readNamedLabs(command, args)
	if err != nil {
		return site, err
	}
	for _, l := range labs {
		if err := validateLab(l.Lab); err != nil {
			return site, prefixWithPath(l.path, err)
		}
		printWeakCheckWarnings(command, l.path, l.Lab, uint64(l.Settings.Seed))
		site.Labs = append(site.Labs, web.Lab{Name: l.name, Title: cmp.Or(l.Title, l.name), Source: l.FormatForStudents(solutions)})
	}
	return site, nil
}

// validateLab runs the setup and every schedule block, so that their errors surface before the lab is published.
func validateLab(l *lab.Lab) error {
	model, err := sim.Compile(l, sim.Options{Seed: uint64(l.Settings.Seed)})
	if err != nil {
		return err
	}
	defer model.Close()
	for _, schedule := range l.BlocksOfKind(lab.Schedule) {
		actions, err := model.ParseSchedule(schedule.Body)
		if err == nil {
			run := history.NewRun(model)
			err = run.Play(actions)
			run.Close()
		}
		if err != nil {
			return message.New("site.invalidSchedule", "line", schedule.Line, "cause", err)
		}
	}
	return nil
}
