package cli

import (
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
)

func (a *app) rescoreCommand() *cobra.Command {
	var (
		flags engine.Flags
		r     running
	)
	command := &cobra.Command{
		Use:   "rescore RUN SPEC",
		Short: "Score a run's stored outputs again, as a new run",
		Long: "Score a run's stored inputs and outputs with a spec's evaluators, as a new run.\n" +
			"No task is called, and the spec's dataset is not read.\n\n" + runHelp,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.carryOut(ctx, &r, args[1], func() ([]*engine.Run, error) {
				sources, err := a.engine.Find(ctx, args[0])
				if err != nil {
					return nil, err
				}
				return a.engine.Rescore(ctx, sources, args[1], flags)
			})
		},
	}
	addSetFlag(command, &flags)
	addCallFlags(command, &flags)
	a.addTemporalFlags(command)
	a.addDetachFlag(command)
	r.addFlags(command)
	return command
}
