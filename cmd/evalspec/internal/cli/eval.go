package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/spec/value"
)

// trialJSON is described by schemas/eval.schema.json.
type trialJSON struct {
	RunID      string `json:"run_id,omitempty"`
	RecordID   string `json:"record_id,omitempty"`
	Generation int    `json:"generation"`
	Value      any    `json:"value"`
	Error      string `json:"error,omitempty"`
}

func (a *app) evalCommand() *cobra.Command {
	var name, format string
	command := &cobra.Command{
		Use:     "eval EXPR",
		Short:   "Try an expression, alone or on each output of a run",
		Long:    "Try an expression, alone or on each output of a run. It exits 3 if the expression fails anywhere.\n\n" + runHelp,
		Example: "  evalspec eval 'lastNumber(\"It is 1,250.\")'\n  evalspec eval 'size(words(output))' --run latest",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, out := command.Context(), bufio.NewWriter(a.Stdout)
			if name == "" {
				v, err := a.engine.Eval(ctx, args[0])
				if err != nil {
					return err
				}
				return cmp.Or(a.printTrial(out, format, nil, engine.Trial{Value: v}), out.Flush())
			}
			runs, err := a.engine.Find(ctx, name)
			for _, run := range runs {
				if len(runs) > 1 && format == "text" {
					fmt.Fprintln(out, report.Escape(run.Name))
				}
				if err = run.Eval(ctx, args[0], func(trial engine.Trial) error { return a.printTrial(out, format, run, trial) }); err != nil {
					break
				}
			}
			return cmp.Or(err, out.Flush())
		},
	}
	addFormat(command, &format, "text", "json")
	command.Flags().StringVar(&name, "run", "", "read input, output, scores and the rest from this `RUN`")
	return command
}

// printTrial writes one value. run is nil for an expression that stands alone.
func (a *app) printTrial(w io.Writer, format string, run *engine.Run, trial engine.Trial) error {
	line := trialJSON{RecordID: trial.RecordID, Generation: trial.Generation, Value: trial.Value}
	encoded, err := value.Encode(trial.Value)
	text := string(encoded)
	if err = cmp.Or(trial.Err, err); err != nil {
		a.raise(exitIncomplete)
		line.Value, line.Error, text = nil, err.Error(), "error: "+err.Error()
	}
	switch {
	case run == nil:
	case run.NumGenerations > 1:
		line.RunID, text = run.ID, fmt.Sprintf("%s #%d  %s", trial.RecordID, trial.Generation, text)
	default:
		line.RunID, text = run.ID, trial.RecordID+"  "+text
	}
	if format == "json" {
		return printJSON(w, line)
	}
	_, err = fmt.Fprintln(w, report.Escape(text))
	return err
}
