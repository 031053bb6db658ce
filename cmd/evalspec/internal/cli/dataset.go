package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

func (a *app) datasetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dataset",
		Short: "Push, pull and list the datasets that a server stores",
		Long:  "Push, pull and list the datasets that a server stores. A spec reads one with `dataset: {studio: {slug: ...}}`.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say which: `evalspec dataset push`, `pull` or `list`")
		},
	}
	url := command.PersistentFlags().String("upload", "", "the server's `URL` (default that of --store, else Mistral's)")
	command.AddCommand(a.datasetPushCommand(url), a.datasetPullCommand(url), a.datasetListCommand(url))
	return command
}

func (a *app) datasetPushCommand(url *string) *cobra.Command {
	var name, format string
	command := &cobra.Command{
		Use:   "push FILE",
		Short: "Check a data file, and store its records as a new dataset",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name = cmp.Or(name, strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])))
			pushed, records, err := a.engine.PushDataset(command.Context(), *url, args[0], name)
			if err != nil {
				return err
			}
			if format == "json" {
				return printJSON(a.Stdout, pushed)
			}
			_, err = fmt.Fprintf(a.Stdout, "Pushed %s. A spec reads them with:\n\n  dataset: {studio: {slug: %s}}\n", counted(records, "record"), report.Escape(pushed.Slug))
			return err
		},
	}
	addFormat(command, &format, "text", "json")
	command.Flags().StringVar(&name, "name", "", "the dataset's name (default the file's)")
	return command
}

func (a *app) datasetPullCommand(url *string) *cobra.Command {
	return &cobra.Command{
		Use:   "pull SLUG",
		Short: "Write a dataset's records to stdout as JSON Lines",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			out := bufio.NewWriter(a.Stdout)
			err := a.engine.PullDataset(command.Context(), *url, args[0], func(input result.Input) error { return printJSON(out, input.JSON) })
			return cmp.Or(err, out.Flush())
		},
	}
}

func (a *app) datasetListCommand(url *string) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "list",
		Short: "List the datasets",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			datasets, err := a.engine.Datasets(command.Context(), *url)
			if err != nil {
				return err
			}
			t := &table{}
			t.add("SLUG", "NAME", "ID")
			for _, d := range datasets {
				if t.add(d.Slug, d.Name, d.ID); format == "json" {
					err = cmp.Or(err, printJSON(a.Stdout, d))
				}
			}
			if format == "json" {
				return err
			}
			return t.print(a.Stdout)
		},
	}
	addFormat(command, &format, "text", "json")
	return command
}
