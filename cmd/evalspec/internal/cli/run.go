package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/spec"
)

// running is what run, resume and rescore share: their reports, and the baseline that they are held to.
type running struct {
	output
	baselineName string
	baselines    []*engine.Run
	warnings     spec.Diagnostics
}

func (r *running) addFlags(command *cobra.Command) {
	r.addRunFlags(command)
	command.Flags().StringVar(&r.baselineName, "baseline", "", "compare with this `RUN`, and fail on a regression")
}

// carryOut makes runs and reports them. subject names what is run, for an error that has no other place.
func (a *app) carryOut(ctx context.Context, r *running, subject string, makeRuns func() ([]*engine.Run, error)) error {
	err := r.claimFiles()
	if err != nil {
		return err
	}
	if r.baselineName != "" {
		// Before the run, which would otherwise become `latest` itself.
		if r.baselines, err = a.engine.Find(ctx, r.baselineName); err != nil {
			return a.refuse(&r.output, subject, fmt.Errorf("--baseline: %w", err))
		}
	}
	runs, err := makeRuns()
	if len(runs) == 0 || (err != nil && ctx.Err() == nil) {
		return a.refuse(&r.output, subject, err)
	}
	return errors.Join(err, a.reportRuns(context.WithoutCancel(ctx), r, runs))
}

func (a *app) reportRuns(ctx context.Context, r *running, runs []*engine.Run) error {
	explained, err := r.explain(ctx, runs)
	if err != nil {
		return err
	}
	for _, run := range runs {
		a.raiseForRun(run.Run)
	}
	var comparing error
	if r.baselines != nil {
		comparisons, unpaired, err := a.compare(ctx, r.baselines, runs)
		if r.specWarnings.Add(unpaired...); err != nil {
			comparing = errors.New(err.Error()) // no longer one of usage, as the runs have been made
		}
		for i, comparison := range comparisons {
			explained[i].Comparison = comparison
		}
	}
	return errors.Join(a.write(&r.output, report.Report{Runs: explained, Diagnostics: r.warnings}), comparing)
}

func (a *app) runCommand() *cobra.Command {
	var (
		flags engine.Flags
		r     running
	)
	command := &cobra.Command{
		Use:     "run SPEC...",
		Short:   "Run specs, store the results and upload them",
		Example: "  evalspec run eval.yaml\n  evalspec run evals/ --baseline main.jsonl --report markdown=comment.md",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.carryOut(ctx, &r, args[0], func() ([]*engine.Run, error) {
				plans, err := a.compileAll(ctx, &r, args, flags)
				if err != nil {
					return nil, err
				}
				a.warn(r.warnings)
				if slices.ContainsFunc(plans, func(p *engine.Plan) bool { return p.Calls > 0 }) {
					defer addBallast(callingBallast)()
				}
				return a.engine.Run(ctx, plans...)
			})
		},
	}
	addSelectionFlags(command, &flags)
	addCallFlags(command, &flags)
	a.addTemporalFlags(command)
	a.addDetachFlag(command)
	r.addFlags(command)
	return command
}

// compileAll finds the mistakes of all the specs before any of them runs.
func (a *app) compileAll(ctx context.Context, r *running, args []string, flags engine.Flags) ([]*engine.Plan, error) {
	paths, err := findSpecs(args)
	if err != nil {
		return nil, err
	}
	var all []*engine.Plan
	own := flagsFor(paths, flags)
	for _, path := range paths {
		plans, err := a.engine.Compile(ctx, path, own[path])
		if invalid, ok := errors.AsType[*engine.SpecError](err); ok {
			r.warnings.Add(invalid.Diagnostics...)
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, plans...)
		r.warnings.Add(plans[0].Warnings...)
	}
	if r.warnings.HasErrors() {
		return nil, &engine.SpecError{Diagnostics: r.warnings}
	}
	if r.baselines != nil {
		_, _, err = engine.Pair(r.baselines, subjects(all))
	}
	return all, err
}

// flagsFor leaves out the --set values that are meant for other specs. One that no spec has stays, and is refused.
func flagsFor(paths []string, flags engine.Flags) map[string]engine.Flags {
	declared, all := map[string][]string{}, []string(nil)
	for _, path := range paths {
		if len(paths) > 1 && len(flags.Set) > 0 {
			loaded, _ := spec.Load(spec.NewSources(nil), path) // compiling reports its mistakes
			declared[path] = loaded.ParamNames()
			all = append(all, declared[path]...)
		}
	}
	each := map[string]engine.Flags{}
	for _, path := range paths {
		own := flags
		own.Set = maps.Clone(flags.Set)
		maps.DeleteFunc(own.Set, func(name, _ string) bool { return slices.Contains(all, name) && !slices.Contains(declared[path], name) })
		each[path] = own
	}
	return each
}
