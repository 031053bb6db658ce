package run

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Record makes and scores a record's generations. It keeps what prior, an earlier attempt, got right.
// With an error, which is one that stops the run, the record is Partial.
func (x *Executor) Record(ctx context.Context, in result.Input, prior *result.Record) (*result.Record, error) {
	record := &result.Record{Index: in.Index, ID: in.ID, Generations: make([]result.Generation, x.plan.Run.NumGenerations)}
	var err error
	if prior != nil {
		record.Input = prior.Input
	} else if record.Input, err = value.Decode(in.JSON); err != nil {
		return nil, fmt.Errorf("the stored input of record %s is damaged: %w", in.ID, err)
	}
	if len(record.Generations) > 1 && x.callsAtOnce() > 0 {
		err = x.completeTogether(ctx, record, prior)
	} else {
		for i := range record.Generations {
			err = cmp.Or(err, x.complete(ctx, record, i, prior))
		}
	}
	if record.Partial = err != nil; record.Partial {
		return record, err
	}
	x.describeRecord(ctx, record)
	studio.Fit(&x.plan.Run, record, x.plan.Limits)
	return record, nil
}

func (x *Executor) completeTogether(ctx context.Context, record, prior *result.Record) error {
	var group errgroup.Group
	for i := range record.Generations {
		group.Go(func() error { return x.complete(ctx, record, i, prior) })
	}
	return group.Wait()
}

// complete fills in one generation.
func (x *Executor) complete(ctx context.Context, record *result.Record, index int, prior *result.Record) (err error) {
	generation, frame := &record.Generations[index], x.plan.NewFrame(ctx, record.Input, index)
	var paid []result.Score
	switch {
	case prior != nil && index < len(prior.Generations) && (prior.Generations[index].Error == "" || x.plan.Rescores()):
		*generation = prior.Generations[index]
		paid, generation.Scores = generation.Scores, nil
	case x.plan.Rescores():
		generation.Error = "the run that is rescored has no output for this generation"
	default:
		*generation, err = x.generate(ctx, frame, index)
	}
	if generation.Error != "" {
		return err
	}
	frame.Generation = generation
	return x.score(ctx, frame, index, paid)
}

func (x *Executor) describeRecord(ctx context.Context, record *result.Record) {
	if len(x.plan.RecordMetadata) == 0 {
		return
	}
	frame := x.plan.NewFrame(ctx, record.Input, 0)
	frame.Generation = &record.Generations[0]
	record.Metadata = computeMetadata(ctx, x.plan.RecordMetadata, x.plan.RecordVars(frame, record))
}

// failedKey is the one key of the value that stands for metadata that could not be computed.
const failedKey = "evalspec_error"

// computeMetadata gives each key its value, or its error: metadata judges nothing, so it fails nothing.
func computeMetadata(ctx context.Context, entries []plan.Named, vars dsl.Vars) map[string]any {
	metadata := make(map[string]any, len(entries))
	for _, entry := range entries {
		v, err := finite(ctx, entry.Expr, vars)
		if err != nil {
			v = map[string]any{failedKey: err.Error()}
		}
		metadata[entry.Name] = v
	}
	return metadata
}

// metadataFailure describes the first of the entries that could not be computed, if any.
func metadataFailure(entries []plan.Named, metadata map[string]any) string {
	for _, entry := range entries {
		if v, _ := metadata[entry.Name].(map[string]any); v[failedKey] != nil {
			return fmt.Sprintf("%s: %v", entry.Name, v[failedKey])
		}
	}
	return ""
}
