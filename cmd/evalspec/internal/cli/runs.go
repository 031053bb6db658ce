package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

func (a *app) runsCommand() *cobra.Command {
	var format string
	limit := 20
	command := &cobra.Command{
		Use:   "runs",
		Short: "List the stored runs, newest first",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			runs, err := a.engine.Runs(command.Context(), limit)
			switch {
			case err != nil:
				return err
			case len(runs) == 0:
				fmt.Fprintln(a.Stderr, "There is no run yet; `evalspec run SPEC` makes one.")
				return nil
			case format == "text":
				return runsTable(runs).print(a.Stdout)
			}
			listed := make([]report.Run, len(runs))
			for i, run := range runs {
				listed[i].Run = run.Run
			}
			return report.Write(a.Stdout, format, report.Report{Runs: listed})
		},
	}
	addFormat(command, &format, "text", "json")
	command.Flags().Var((*positive)(&limit), "limit", "list at most so many")
	return command
}

func runsTable(runs []*engine.Run) *table {
	t := &table{right: []int{4}}
	t.add("RUN", "STARTED", "STATUS", "VERDICT", "RECORDS", "NAME", "FIRST EVALUATOR")
	for _, run := range runs {
		records := count(run.Summary.Records)
		if run.Summary.Records < run.Records {
			records += " of " + count(run.Records)
		}
		t.add(shortID(run.ID), run.CreatedAt.Local().Format(time.DateTime), string(run.Status), string(run.Summary.Verdict), records, run.Name, headline(run.Run))
	}
	return t
}

func headline(run *result.Run) string {
	if len(run.Evaluators) == 0 {
		return ""
	}
	first := &run.Evaluators[0]
	figures := run.Summary.Evaluators[first.Name]
	if figures == nil || figures.Mean == nil {
		return ""
	}
	var goals []result.Goal
	if first.Goal != nil {
		goals = append(goals, *first.Goal)
	}
	return first.Name + " " + report.Number(figures.Mean, first.Display, goals...)
}
