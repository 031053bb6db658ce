package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/lsp"
)

func (a *app) lspCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor with diagnostics, completion and hover",
		Long:  "Serve an editor with diagnostics, completion and hover, by the Language Server Protocol on stdin and stdout.\nIt starts no process, opens no connection and needs no key.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			err := lsp.Serve(command.Context(), a.engine, a.Stdin, a.Stdout)
			if errors.Is(err, lsp.ErrNoShutdown) {
				a.raise(exitMissed) // the protocol asks for 1
				return nil
			}
			return err
		},
	}
	command.Flags().Bool("stdio", true, "use stdin and stdout, as it always does; editors pass this")
	return command
}
