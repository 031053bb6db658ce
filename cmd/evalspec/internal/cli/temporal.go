package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/temporal"
)

type temporalFlags struct {
	temporal.Options
	// resuming is set if a run without --temporal goes where it went before.
	resuming bool
}

func (a *app) addTemporalFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.temporal.Address, "temporal", "", "run on the Temporal server at this `ADDRESS`, such as localhost:7233")
	command.Flags().StringVar(&a.temporal.TaskQueue, "task-queue", "",
		"the `QUEUE` of the workers (default "+temporal.DefaultTaskQueue+" if the store is a URL, else a worker in this process)")
}

// addDetachFlag is for the commands that need nothing of this process once their runs are stored.
func (a *app) addDetachFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.temporal.Detach, "detach", false, "leave the run to the Temporal workers, and exit with 3; resume attaches again")
}

func (a *app) backend() engine.Backend {
	options := a.temporal.Options
	if options.Address == "" && options.TaskQueue == "" && !options.Detach && !a.temporal.resuming {
		return nil
	}
	options.Notify = func(message string) { fmt.Fprintln(a.Stderr, "evalspec:", report.Escape(message)) }
	return temporal.NewBackend(options)
}
