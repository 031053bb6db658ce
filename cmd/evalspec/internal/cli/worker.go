package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/temporal"
)

func (a *app) workerCommand() *cobra.Command {
	var (
		address, queue string
		permits        temporal.Permits
	)
	command := &cobra.Command{
		Use:   "worker",
		Short: "Do the work of runs that were sent to Temporal",
		Long: "Do the work of runs that were sent to Temporal, until interrupted.\n" +
			"Specs come from the store, so commands and variables are refused unless a flag allows them; '*' allows all of a kind.",
		Example: "  evalspec worker --temporal temporal:7233 --store http://evalspec:8750 --allow-command 'python3 agent.py'",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if info, err := os.Stat(cmp.Or(permits.Dir, ".")); err != nil || !info.IsDir() {
				return usagef("--dir: %s is not a folder", permits.Dir)
			}
			store := cmp.Or(a.store, a.Getenv("EVALSPEC_STORE"))
			if store == "" {
				return usagef("a worker needs the store of its runs; give --store the URL of an `evalspec serve`")
			}
			if strings.Contains(store, "://") {
				permits.Uploads = append(permits.Uploads, store)
			}
			c, err := temporal.Dial(ctx, address, slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
			if err != nil {
				return &engine.UsageError{Err: err}
			}
			defer c.Close()
			started := false
			err = temporal.Work(ctx, c, queue, a.engine, permits, func() {
				started = true
				fmt.Fprintln(a.Stderr, "evalspec: working on the task queue", report.Escape(queue))
			})
			if err != nil && !started {
				return &engine.UsageError{Err: err}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&address, "temporal", "", "the Temporal server's `ADDRESS` (default $TEMPORAL_ADDRESS, else localhost:7233)")
	flags.StringVar(&queue, "task-queue", temporal.DefaultTaskQueue, "the `QUEUE` to take work from")
	flags.StringArrayVar(&permits.Commands, "allow-command", nil, "run the commands that start with these `WORDS`; may be repeated")
	flags.StringSliceVar(&permits.Env, "allow-env", nil, "let specs and commands read this `VARIABLE`, and send it anywhere; may be repeated")
	flags.StringArrayVar(&permits.Uploads, "allow-upload", nil, "send the upload key to this `URL`, besides Mistral's and the store's; may be repeated")
	flags.StringVar(&permits.Dir, "dir", "", "the `FOLDER` that stands for the one in which a run was started (default the working folder)")
	return command
}
