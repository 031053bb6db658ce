package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/promptfoo"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/spec"
)

type importResult struct {
	File        string           `json:"file,omitempty"`
	Spec        string           `json:"spec"`
	Records     int              `json:"records"`
	Complete    bool             `json:"complete"`
	Diagnostics spec.Diagnostics `json:"diagnostics"`
}

func (a *app) importCommand() *cobra.Command {
	var file, format string
	command := &cobra.Command{
		Use:   "import promptfoo FILE",
		Short: "Turn a promptfoo config into a spec",
		Long: "Turn a promptfoo config into a spec, on stdout or in a new file.\n" +
			"Whatever is not converted is listed with its line and marked in the spec, and makes the exit code 3.",
		Example:   "  evalspec import promptfoo promptfooconfig.yaml --output eval.yaml",
		ValidArgs: []string{"promptfoo"},
		Args: cobra.MatchAll(cobra.ExactArgs(2), func(command *cobra.Command, args []string) error {
			return cobra.OnlyValidArgs(command, args[:1])
		}),
		RunE: func(command *cobra.Command, args []string) error {
			if file != "" {
				if err := checkNewSpec(file); err != nil {
					return err
				}
			}
			converted := promptfoo.Convert(spec.NewSources(nil), args[1], filepath.Dir(file))
			if converted.Spec == "" {
				return &engine.SpecError{Diagnostics: converted.Findings}
			}
			if file != "" {
				if err := createSpec(file, converted.Spec); err != nil {
					return err
				}
			}
			converted.Findings.Add(a.mistakesIn(command.Context(), cmp.Or(file, "stdout"), converted.Spec)...)
			result := importResult{file, converted.Spec, converted.Records, !converted.Findings.HasErrors(), converted.Findings}
			if !result.Complete {
				a.raise(exitIncomplete)
			}
			if format == "json" {
				return printJSON(a.Stdout, result)
			}
			return a.printImport(result)
		},
	}
	command.Flags().StringVarP(&file, "output", "o", "", "write the spec to this new `FILE`")
	addFormat(command, &format, "text", "json")
	return command
}

// mistakesIn finds what only the compiler knows, such as a prompt that is too long for an expression.
func (a *app) mistakesIn(ctx context.Context, path, text string) spec.Diagnostics {
	found := a.engine.Draft(path).Check(ctx, spec.SourcesOver(map[string]string{filepath.Clean(path): text}))
	return slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return d.Severity != spec.Error })
}

func (a *app) printImport(result importResult) (err error) {
	if result.File == "" {
		_, err = io.WriteString(a.Stdout, result.Spec)
	}
	gaps := 0
	for _, d := range result.Diagnostics {
		if d.Code == promptfoo.GapCode {
			gaps++
		}
		fmt.Fprintln(a.Stderr, report.Escape(d.String()))
	}
	fmt.Fprintf(a.Stderr, "Imported %s.\n", english.Plural(result.Records, "test", ""))
	if gaps > 0 {
		fmt.Fprintf(a.Stderr, "%s not converted. The spec lists each above its last evaluator, which fails every run until you delete it.\n",
			english.Plural(gaps, "thing was", "things were"))
	}
	if result.File != "" {
		fmt.Fprintf(a.Stderr, "\nNext: %s\n", nextCommand("plan", result.File))
	}
	return err
}
