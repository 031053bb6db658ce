package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/starter"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
)

const defaultSpecFile = "eval.yaml"

type initResult struct {
	File string `json:"file"`
	// Placeholder is set if the task gives no real output.
	Placeholder bool         `json:"placeholder"`
	Data        *starter.Fit `json:"data,omitzero"`
}

func (a *app) initCommand() *cobra.Command {
	var (
		data   engine.DataFile
		format string
	)
	command := &cobra.Command{
		Use:     "init [FILE]",
		Short:   "Write a first spec, which runs with no key",
		Long:    "Write a first spec, which runs with no key, to FILE (default " + defaultSpecFile + "). It never overwrites a file.",
		Example: "  evalspec init\n  evalspec init --from cases.csv evals/support.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			result, text := initResult{File: defaultSpecFile}, starter.Example
			if len(args) > 0 {
				result.File = args[0]
			}
			if err := checkNewSpec(result.File); err != nil {
				return err
			}
			if data.Path == "" && (data.Sheet != "" || command.Flags().Changed("from")) {
				return usagef("name a data file with --from")
			}
			if data.Path != "" {
				fit, found := starter.From(command.Context(), data, filepath.Dir(result.File))
				if fit == nil {
					return &engine.SpecError{Diagnostics: found}
				}
				a.warn(found)
				result.Data, result.Placeholder, text = fit, fit.Output == "", fit.Spec
			}
			if err := createSpec(result.File, text); err != nil {
				return err
			}
			if format == "json" {
				return printJSON(a.Stdout, result)
			}
			_, err := fmt.Fprint(a.Stdout, result.text())
			return err
		},
	}
	command.Flags().StringVar(&data.Path, "from", "", "fit the spec to the fields of this `DATA` file")
	command.Flags().StringVar(&data.Sheet, "sheet", "", "the sheet to read, if DATA is a workbook with several")
	addFormat(command, &format, "text", "json")
	return command
}

func (r initResult) text() string {
	text := "Wrote " + report.Escape(r.File) + ".\n"
	if fit := r.Data; fit != nil {
		text += "Check what it took from the fields' names:\n"
		for _, role := range [][2]string{{"question", fit.Question}, {"expected", fit.Expected}, {"output", fit.Output}} {
			if role[1] == "" {
				role[1] = "(no field)"
			}
			text += fmt.Sprintf("  %-9s %s\n", role[0], report.Escape(role[1]))
		}
	}
	if r.Placeholder {
		text += "The task is a placeholder, so the run will miss its goal. The spec shows how to ask a model instead.\n"
	}
	return text + "\nNext: " + nextCommand("run", r.File) + "\n"
}

// nextCommand spells a command so that it can be pasted into a shell.
func nextCommand(name, file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	if strings.ContainsAny(file, " \t\"'`$&|;<>()[]{}*?!#~") {
		file = "'" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	}
	return "evalspec " + name + " " + report.Escape(file)
}

func checkNewSpec(path string) error {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".yaml" && extension != ".yml" {
		return usagef("%s is not a name for the new spec: it must end in .yaml or .yml", path)
	}
	if _, err := os.Lstat(path); err == nil {
		return specExists(path)
	}
	return nil
}

func specExists(path string) error {
	return usagef("%s exists, and is left as it is; name another file", path)
}

// createSpec writes a file that is new, and leaves none behind if it fails.
func createSpec(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return usagef("%w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return specExists(path)
	} else if err != nil {
		return usagef("%w", err)
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
