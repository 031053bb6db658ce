package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/optimize"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

func (a *app) optimizeCommand() *cobra.Command {
	var (
		flags  engine.Flags
		format string
		write  bool
	)
	command := &cobra.Command{
		Use:   "optimize SPEC",
		Short: "Search for better params, and test the winner on records that the search never saw",
		Long: "Search for better values of the params under `optimize.tune`, and test the winner on records that the search never saw.\n" +
			"The exit code is 1 if there is no success and the spec's own params miss a goal. `evalspec resume` goes on with a search that stopped.",
		Example: "  evalspec plan eval.yaml      # the most calls that it can make\n  evalspec optimize eval.yaml --write",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			plans, err := a.engine.Compile(ctx, args[0], flags)
			if err == nil && len(plans) > 1 {
				err = usagef("%s has a matrix of %d combinations, and a search needs one; pick it with --set", args[0], len(plans))
			}
			var found *result.Optimization
			if err == nil {
				err = optimize.Check(plans[0])
			}
			if err == nil {
				a.warn(plans[0].Warnings)
				found, err = optimize.Run(ctx, a.engine, plans[0], optimize.Options{Write: write, OnCandidate: a.logCandidate})
			}
			if found == nil {
				return a.refuse(&output{format: format}, args[0], err)
			}
			return errors.Join(err, a.reportOptimization(found, format))
		},
	}
	addSelectionFlags(command, &flags)
	addCallFlags(command, &flags)
	addFormat(command, &format, "text", "json")
	command.Flags().BoolVar(&write, "write", false, "on success, put the winner into the spec or its prompt file")
	a.addTemporalFlags(command)
	return command
}

// resumeOptimization goes on with the optimization that a name leads to. If there is none, it does nothing.
func (a *app) resumeOptimization(ctx context.Context, name string, r *running, local bool) (handled bool, _ error) {
	runs, err := a.engine.Find(ctx, name)
	if err != nil || !optimize.Owns(runs[0].Run) {
		return false, nil // resuming runs meets the same error, and reports it
	}
	if r.format != "text" && r.format != "json" || len(r.files) > 0 || r.baselineName != "" || a.temporal.Detach {
		return true, usagef("%s is an optimization, which has the formats text and json, and no --report, --baseline or --detach", name)
	}
	found, err := optimize.Resume(ctx, a.engine, runs[0].Group, optimize.Options{Local: local, OnCandidate: a.logCandidate})
	if found == nil {
		return true, a.refuse(&r.output, name, err)
	}
	return true, errors.Join(err, a.reportOptimization(found, r.format))
}

func (a *app) logCandidate(c *result.Candidate) {
	a.progress.end()
	line := fmt.Sprintf("#%d %s", c.Number, fateOf(c))
	if c.Score != nil {
		line += ", with " + objectiveText(c.Score)
	}
	fmt.Fprintln(a.Stderr, report.Escape(line))
}

func (a *app) reportOptimization(o *result.Optimization, format string) error {
	a.progress.end()
	switch o.Verdict {
	case result.OutcomeIncomplete:
		a.raise(exitIncomplete)
	case result.OutcomeBestAttempt, result.OutcomeNoChange:
		if baselineMissesGoal(o) {
			a.raise(exitMissed)
		}
	}
	if o.UploadError != "" {
		a.raise(exitUploadFailed)
	}
	if format == "json" {
		return printJSON(a.Stdout, o)
	}
	return printOptimization(a.Stdout, o)
}

// baselineMissesGoal leaves out minibatches, which are too small to tell.
func baselineMissesGoal(o *result.Optimization) bool {
	for _, run := range o.Candidates[0].Runs {
		if run.On != result.OnFeedback && run.Verdict == result.VerdictFailed {
			return true
		}
	}
	return false
}
