package cli

import (
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine/report"
)

// shownFailures is more than a run prints, since `show` is where a reader comes for them.
const shownFailures = 10

func (a *app) showCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use:   "show [RUN]",
		Short: "Show a run's verdict, statistics and failures",
		Long:  "Show a run's verdict, statistics and failures. It exits 0 whatever the verdict.\n\n" + runHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := out.claimFiles(); err != nil {
				return err
			}
			runs, err := a.engine.Find(command.Context(), runName(args))
			if err != nil {
				return a.refuse(&out, runName(args), err)
			}
			out.leastFailures = shownFailures
			explained, err := out.explain(command.Context(), runs)
			if err != nil {
				return err
			}
			return a.write(&out, report.Report{Runs: explained})
		},
	}
	out.addRunFlags(command)
	return command
}
