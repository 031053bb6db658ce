package run

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Summarize sets a run's Summary from the records that the store has.
func Summarize(ctx context.Context, s store.Store, run *result.Run) error {
	accumulator, err := accumulate(ctx, s, run, func(*result.Record) {})
	if err == nil {
		run.Summary = accumulator.Summary()
	}
	return err
}

func accumulate(ctx context.Context, s store.Store, run *result.Run, seen func(*result.Record)) (*stats.Accumulator, error) {
	accumulator := stats.New(run)
	for record, err := range s.Records(ctx, run.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true}) {
		if err != nil {
			return nil, fmt.Errorf("reading results: %w", err)
		}
		accumulator.Add(record)
		seen(record)
	}
	return accumulator, nil
}

// Conclude sets a run's Summary and, if every record is there, its run scores and run metadata.
// It reads the store, and leaves saving the run to the caller.
func Conclude(ctx context.Context, s store.Store, p *plan.Plan, run *result.Run) error {
	run.RunScores, run.Metadata, run.Warnings = nil, p.Run.Metadata, nil
	accumulator, err := accumulate(ctx, s, run, func(record *result.Record) {
		if len(run.Warnings) == 0 && len(p.RecordMetadata) > 0 && !record.HasErrors() {
			if failure := metadataFailure(p.RecordMetadata, record.Metadata); failure != "" {
				run.Warnings = []string{fmt.Sprintf("record_metadata failed, first for record %s: %s", record.ID, failure)}
			}
		}
	})
	if err != nil {
		return err
	}
	if run.Summary = accumulator.Summary(); run.Summary.Records < run.Records {
		return nil
	}
	if run.Status == result.Failed { // what stopped it, such as an upload that could not start, has cost it no record
		run.Status, run.Stopped = result.Completed, ""
		run.Summary = accumulator.Summary()
	}
	if len(p.RunEvaluators)+len(p.RunMetadata) == 0 {
		return nil
	}
	records := &recordList{ctx: ctx, store: s, plan: p, run: run}
	defer records.close()
	scoreRun(ctx, p, run, records)
	describeRun(ctx, p, run, records)
	run.Summary = accumulator.Summary()
	return records.err
}

func scoreRun(ctx context.Context, p *plan.Plan, run *result.Run, records *recordList) {
	vars, scores := p.RunVars(run, records), map[string]result.Score{}
	for i, e := range p.RunEvaluators {
		score := result.Score{Evaluator: i}
		v, err := e.Expr.Eval(ctx, vars)
		if err == nil {
			err = settle(&score, v, &run.RunEvaluators[i])
		}
		if err == nil {
			err = checkFieldSize(p, score.Value, score.Metadata)
		}
		if err != nil {
			score.Metadata = nil
			fail(&score, err)
		}
		scores[e.Name] = score
	}
	run.RunScores = scores
}

func checkFieldSize(p *plan.Plan, fields ...any) error {
	for _, field := range fields {
		if encoded, _ := value.Encode(field); len(encoded) > p.Limits[limits.FieldBytes] {
			return fmt.Errorf("the score has %d bytes, more than the limit field_bytes of %d", len(encoded), p.Limits[limits.FieldBytes])
		}
	}
	return nil
}

func describeRun(ctx context.Context, p *plan.Plan, run *result.Run, records *recordList) {
	if len(p.RunMetadata) == 0 {
		return
	}
	computed := computeMetadata(ctx, p.RunMetadata, p.RunVars(run, records))
	if failure := metadataFailure(p.RunMetadata, computed); failure != "" {
		run.Warnings = append(run.Warnings, "run_metadata failed: "+failure)
	}
	run.Metadata = maps.Clone(p.Run.Metadata)
	maps.Copy(run.Metadata, computed)
	if size, most := studio.RunMetadataSize(run), p.Limits[limits.FieldBytes]; size > most {
		run.Metadata = p.Run.Metadata
		run.Warnings = append(run.Warnings, fmt.Sprintf("run_metadata is left out: it has %d bytes, more than the limit field_bytes of %d", size, most))
	}
}

// recordList is `records`, read from the store as an expression walks it.
type recordList struct {
	ctx   context.Context
	store store.Store
	plan  *plan.Plan
	run   *result.Run

	next func() (*result.Record, error, bool)
	stop func()
	last *result.Record
	// err is a failure of the store, which is not the expression's fault.
	err error
}

func (l *recordList) Len() int { return l.run.Records }

func (l *recordList) At(index int) any {
	if l.last == nil || (index != l.last.Index && index != l.last.Index+1) {
		l.close()
		l.last = nil
		l.next, l.stop = iter.Pull2(l.store.Records(l.ctx, l.run.ID, store.RecordQuery{Range: store.Range{From: index}}))
	}
	if l.last == nil || index != l.last.Index {
		var err error
		if l.last, err, _ = l.next(); l.last == nil || l.last.Index != index {
			l.last, l.err = nil, fmt.Errorf("reading record %d: %w", index, cmp.Or(err, store.ErrNotFound))
			return l.err
		}
	}
	return l.plan.RecordValue(l.last)
}

func (l *recordList) close() {
	if l.stop != nil {
		l.stop()
	}
}
