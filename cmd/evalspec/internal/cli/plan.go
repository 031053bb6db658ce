package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// planJSON is described by schemas/plan.schema.json. The counts are totals over the runs, and the limits
// are the most that any one run needs.
type planJSON struct {
	result.Outline
	// Runs has each combination of a matrix.
	Runs        []result.Outline `json:"runs,omitempty"`
	Against     *planJSON        `json:"against,omitzero"`
	Diagnostics spec.Diagnostics `json:"diagnostics,omitempty"`
}

func (a *app) planCommand() *cobra.Command {
	var (
		flags   engine.Flags
		out     output
		against string
	)
	command := &cobra.Command{
		Use:   "plan SPEC",
		Short: "Show a spec's calls, its cost and the room under each limit",
		Long:  "Show a spec's calls, its cost and the room under each limit.\nIt starts no process, opens no connection and needs no key.",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			planned, err := a.plan(command.Context(), args[0], flags)
			if err == nil && against != "" {
				planned.Against, err = a.plan(command.Context(), against, flags)
			}
			if err != nil {
				return a.refuse(&out, args[0], err)
			}
			if planned.Diagnostics.HasErrors() {
				a.raise(exitInvalid)
			}
			if out.format == "json" {
				return printJSON(a.Stdout, planned)
			}
			a.warn(planned.Diagnostics)
			_, err = fmt.Fprint(a.Stdout, planText(planned))
			return err
		},
	}
	addSelectionFlags(command, &flags)
	addFormat(command, &out.format, "text", "json")
	command.Flags().StringVar(&against, "against", "", "show what has changed since this version of the spec, a `FILE`")
	return command
}

func (a *app) plan(ctx context.Context, path string, flags engine.Flags) (*planJSON, error) {
	outlines, found := a.engine.Check(ctx, path, flags)
	if len(outlines) == 0 {
		return nil, &engine.SpecError{Diagnostics: found}
	}
	planned := &planJSON{Outline: outlines[0], Diagnostics: found}
	if len(outlines) > 1 {
		planned.Runs, planned.Outline = outlines, total(outlines)
	}
	return planned, nil
}

func total(outlines []result.Outline) result.Outline {
	sum := outlines[0]
	sum.Combination, sum.Models, sum.Limits = nil, slices.Clone(sum.Models), slices.Clone(sum.Limits)
	for _, o := range outlines[1:] {
		sum.Generations, sum.Scores = sum.Generations+o.Generations, sum.Scores+o.Scores
		sum.Calls, sum.OtherCalls, sum.Cost = sum.Calls+o.Calls, sum.OtherCalls+o.OtherCalls, addCosts(sum.Cost, o.Cost)
		for _, use := range o.Models {
			at := slices.IndexFunc(sum.Models, func(m result.ModelOutline) bool { return m.Evaluator == use.Evaluator && m.Model == use.Model })
			if at < 0 {
				sum.Models = append(sum.Models, use)
				continue
			}
			m := &sum.Models[at]
			m.Calls, m.Cost = m.Calls+use.Calls, addCosts(m.Cost, use.Cost)
			m.InputTokens, m.OutputTokens = m.InputTokens+use.InputTokens, m.OutputTokens+use.OutputTokens
		}
		for i, use := range o.Limits {
			if use.Used > sum.Limits[i].Used {
				sum.Limits[i] = use
			}
		}
	}
	return sum
}

// addCosts is unknown if either is.
func addCosts(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
