package cli

import (
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
)

func (a *app) exportCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "export [RUN]",
		Short: "Write a run's records to stdout",
		Long: "Write a run's records to stdout: as JSON Lines, a line for each record, which other commands take as a RUN,\n" +
			"or as CSV, a row for each score.\n\n" + runHelp,
		Example: "  evalspec export latest > baseline.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			runs, err := a.engine.Find(command.Context(), runName(args))
			if err != nil {
				return err
			}
			return engine.Export(command.Context(), a.Stdout, format, runs...)
		},
	}
	addFormat(command, &format, "jsonl", "csv")
	return command
}
