package engine

import (
	"context"
	"iter"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Rescore scores the stored inputs and outputs of runs with a spec's evaluators, as new runs. No task is called,
// and the spec's dataset is not read. Its errors are those of Compile and Run.
func (e *Engine) Rescore(ctx context.Context, sources []*Run, path string, flags Flags) ([]*Run, error) {
	g, err := e.newGroup()
	if err != nil {
		return nil, err
	}
	defer g.close()
	var warnings spec.Diagnostics
	for _, source := range sources {
		p, found, err := e.compileOver(ctx, source, path, flags)
		if err != nil {
			return nil, err
		}
		warnings.Add(found...)
		stored := run.NewRun(p, g.id)
		stored.RescoredFrom, stored.DatasetID = source.ID, source.DatasetID
		contents := &run.Contents{Inputs: source.inputs(ctx), Records: source.outputs(ctx)}
		if err := g.add(ctx, p, stored, contents); err != nil {
			return nil, err
		}
	}
	runs, err := g.execute(ctx)
	for _, r := range runs {
		r.SpecWarnings = warnings.Sorted()
	}
	return runs, err
}

// compileOver compiles a spec against a run's own records, with the params that made its outputs.
func (e *Engine) compileOver(ctx context.Context, source *Run, path string, flags Flags) (*plan.Plan, spec.Diagnostics, error) {
	set, found := dataset.OfRecords(ctx, "run "+source.ID, source.inputs(ctx), &spec.Dataset{}, nil)
	// The records keep the ids that they have in the run, whatever a field called `id` holds.
	found = slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return d.Code == "duplicate-id" || d.Code == "record-id" })
	if found.HasErrors() {
		return nil, nil, &SpecError{found}
	}
	options := e.compileOptions(flags)
	if err := checkParams(&options.Flags); err != nil {
		return nil, nil, err
	}
	options.Combination = source.Combination
	// A record that the source lacks stays missing, so that a part of a run cannot pass for the whole.
	options.Given = &plan.Given{Data: set, Input: set.Shape(), Records: max(set.Len(), source.Records), Generations: source.NumGenerations}
	var warnings spec.Diagnostics
	if frozen, err := run.Frozen(ctx, source.store, source.ID); err == nil {
		options.Given.Input = frozen.Input
		for _, name := range frozen.TaskParams {
			if _, overridden := flags.Set[name]; !overridden && options.Flags.Params[name] == nil {
				options.Flags.Params[name] = source.System.Params[name]
			} else {
				warnings.Add(spec.Span{File: path}.Warnf("stored-outputs", "the task read `%s`, and its stored outputs stay those of the old value", name).
					Hintf("to try the new value on the task, use `run`"))
			}
		}
	}
	plans, found := plan.Compile(ctx, path, options)
	if found.HasErrors() {
		return nil, nil, &SpecError{found}
	}
	return plans[0], append(warnings, found...), nil
}

func (r *Run) inputs(ctx context.Context) iter.Seq2[result.Input, error] {
	return r.store.Inputs(ctx, r.ID, store.Range{})
}

// outputs yields the records without their scores, as ones that are half way.
func (r *Run) outputs(ctx context.Context) iter.Seq2[*result.Record, error] {
	return func(yield func(*result.Record, error) bool) {
		for record, err := range r.store.Records(ctx, r.ID, store.RecordQuery{WithPartial: true}) {
			if err == nil {
				record.Partial, record.Metadata = true, nil
				for i := range record.Generations {
					g := &record.Generations[i]
					if g.Scores = nil; g.Call != nil {
						g.Call.Cached = true // this run did not pay for it
					}
				}
			}
			if !yield(record, err) {
				return
			}
		}
	}
}
