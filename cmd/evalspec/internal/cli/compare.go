package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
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
			comparisons, err := a.compareGroups(command.Context(), args[0], args[1])
			if err != nil {
				return a.refuse(&out, args[1], err)
			}
			return a.write(&out, report.Report{Comparisons: comparisons})
		},
	}
	out.addFlags(command)
	return command
}

func (a *app) compareGroups(ctx context.Context, baselineName, candidateName string) ([]*result.Comparison, error) {
	baselines, err := a.engine.Find(ctx, baselineName)
	if err != nil {
		return nil, err
	}
	candidates, err := a.engine.Find(ctx, candidateName)
	if err != nil {
		return nil, err
	}
	comparisons := make([]*result.Comparison, len(candidates))
	for i, candidate := range candidates {
		if comparisons[i], err = a.compare(ctx, baselines, candidate, len(candidates) == 1); err != nil {
			return nil, err
		}
	}
	return comparisons, nil
}

// compare sets a run against its baseline, and lets the verdict count in the exit code.
func (a *app) compare(ctx context.Context, baselines []*engine.Run, candidate *engine.Run, only bool) (*result.Comparison, error) {
	baseline, err := engine.Baseline(baselines, candidate.Spec, candidate.Combination, only)
	if err != nil {
		return nil, err
	}
	comparison, err := engine.Compare(ctx, baseline, candidate)
	if err == nil {
		a.raiseForComparison(comparison)
	}
	return comparison, err
}
