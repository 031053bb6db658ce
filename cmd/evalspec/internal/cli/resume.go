package cli

import (
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
)

func (a *app) resumeCommand() *cobra.Command {
	var (
		local bool
		r     running
	)
	command := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Do what a run is missing: unfinished records, errors, the upload",
		Long: "Do what a run is missing: unfinished records, errors, the upload.\n" +
			"It uses the run's own stored spec, data and flags, and takes all the runs of the command that made it.\n" +
			"A run that was on Temporal goes there again, or is attached to if it is still going on; --temporal= brings it here.",
		Args: cobra.MaximumNArgs(1),
		PersistentPreRunE: func(command *cobra.Command, args []string) error {
			a.temporal.resuming = !command.Flags().Changed("temporal")
			return command.Root().PersistentPreRunE(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if handled, err := a.resumeOptimization(ctx, runName(args), &r, local); handled {
				return err
			}
			return a.carryOut(ctx, &r, runName(args), func() ([]*engine.Run, error) {
				runs, err := a.engine.Find(ctx, runName(args))
				if err == nil {
					runs, err = runs[0].WithSiblings(ctx)
				}
				if err != nil {
					return nil, err
				}
				return a.engine.Resume(ctx, runs, local)
			})
		},
	}
	command.Flags().BoolVar(&local, "local", false, "leave the upload for later")
	a.addTemporalFlags(command)
	a.addDetachFlag(command)
	r.addFlags(command)
	return command
}
