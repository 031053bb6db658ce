package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

func (a *app) compareCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Tell whether a run is worse than another, or only differs by noise",
		Long:  "Pair two runs' records by id, and test each evaluator for a change.\n\n" + runHelp,
		Args:  cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if err := out.claimFiles(); err != nil {
				return err
			}
			compared, err := a.compareGroups(command.Context(), args[0], args[1])
			if err != nil {
				return a.refuse(&out, args[1], err)
			}
			return a.write(&out, compared)
		},
	}
	out.addFlags(command)
	return command
}

func (a *app) compareGroups(ctx context.Context, baselineName, candidateName string) (compared report.Report, err error) {
	baselines, err := a.engine.Find(ctx, baselineName)
	if err != nil {
		return compared, err
	}
	candidates, err := a.engine.Find(ctx, candidateName)
	if err != nil {
		return compared, err
	}
	compared.Comparisons, compared.Diagnostics, err = a.compare(ctx, baselines, candidates)
	compared.Comparisons = slices.DeleteFunc(compared.Comparisons, func(c *result.Comparison) bool { return c == nil })
	return compared, err
}

// compare sets each candidate against its baseline, or gives it nil, and lets the verdicts count in the exit code.
func (a *app) compare(ctx context.Context, baselines, candidates []*engine.Run) ([]*result.Comparison, spec.Diagnostics, error) {
	paired, unpaired, err := engine.Pair(baselines, subjects(candidates))
	if err != nil {
		return nil, nil, err
	}
	comparisons := make([]*result.Comparison, len(candidates))
	for i, baseline := range paired {
		if baseline == nil {
			continue
		}
		if comparisons[i], err = engine.Compare(ctx, baseline, candidates[i]); err != nil {
			return nil, nil, err
		}
		a.raiseForComparison(comparisons[i])
	}
	return comparisons, unpaired, nil
}

func subjects[T interface{ Subject() engine.Subject }](runs []T) []engine.Subject {
	all := make([]engine.Subject, len(runs))
	for i, run := range runs {
		all[i] = run.Subject()
	}
	return all
}
