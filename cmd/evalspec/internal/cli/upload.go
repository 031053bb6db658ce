package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine/report"
)

func (a *app) uploadCommand() *cobra.Command {
	var url, format string
	command := &cobra.Command{
		Use:   "upload RUN",
		Short: "Send a stored run, or what is missing of it, to a server",
		Long:  "Send a stored run, or what is missing of it, to a server. The key is EVALSPEC_UPLOAD_KEY.\n\n" + runHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			runs, err := a.engine.Find(command.Context(), args[0])
			if err == nil {
				err = a.engine.Upload(command.Context(), runs, url)
			}
			if err != nil {
				return err
			}
			var sent []report.Run
			for _, run := range runs {
				sent = append(sent, report.Run{Run: run.Run})
				if run.UploadError != "" {
					a.raise(exitUploadFailed)
					fmt.Fprintf(a.Stderr, "evalspec: run %s was not uploaded: %s\n", shortID(run.ID), report.Escape(run.UploadError))
				} else if format == "text" {
					fmt.Fprintf(a.Stdout, "Uploaded run %s: %s\n", shortID(run.ID), report.Escape(cmp.Or(run.URL, run.Name)))
				}
			}
			if format == "text" {
				return nil
			}
			return report.Write(a.Stdout, format, report.Report{Runs: sent})
		},
	}
	addFormat(command, &format, "text", "json")
	command.Flags().StringVar(&url, "upload", "", "the server's `URL` (default the spec's, else Mistral's)")
	return command
}
