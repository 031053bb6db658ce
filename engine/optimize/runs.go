package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// infoKey marks a candidate's run, in its Info.
const infoKey = "optimization"

// idWithin gives a part of an optimization the same id in every process.
func idWithin(optimization, format string, args ...any) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, fmt.Appendf([]byte(optimization+"/"), format, args...)).String()
}

func (l *lab) evaluate(ctx context.Context, step step) (*observation, error) {
	trialID, err := l.listing.update(ctx, step.candidate)
	if err != nil {
		return nil, err
	}
	p, err := l.compile(ctx, step.candidate.Params, len(step.records))
	if err != nil {
		return nil, err
	}
	stored, contents, err := l.findOrDescribe(ctx, p, step)
	if err != nil {
		return nil, err
	}
	moved := contents == nil && stored.Trial.ID != trialID
	if stored.Trial.ID = trialID; moved {
		err = l.session.Store.PutRun(ctx, stored) // a worker uploads what the store has
	}
	if err := cmp.Or(err, l.listing.adopt(ctx, stored)); err != nil {
		return nil, err
	}
	// The errors of a run that the search has acted on stay, or playing it again would take another path.
	actedOn := stored.Status == result.Completed && stored.Trial.Score != nil
	if !actedOn || step.decisive && stored.Summary.Verdict == result.VerdictIncomplete {
		if err := l.execute(ctx, p, stored, contents); err != nil {
			return nil, err
		}
	}
	o := &observation{run: stored}
	for record, err := range l.session.Store.Records(ctx, stored.ID, store.RecordQuery{ScoresOnly: true}) {
		if err != nil {
			return nil, err
		}
		o.add(l.objective, record)
	}
	if len(o.rows) != len(step.records) {
		return nil, fmt.Errorf("run %s has %d of its %d records", stored.ID, len(o.rows), len(step.records))
	}
	return o, nil
}

// findOrDescribe returns a step's run, with its contents if it is not in the store yet.
func (l *lab) findOrDescribe(ctx context.Context, p *plan.Plan, step step) (*result.Run, *run.Contents, error) {
	id := idWithin(l.id, "run/%d/%s/%d", step.candidate.Number, step.on, step.iteration)
	if step.iteration == 0 && step.on != result.OnHoldout {
		id = l.id // so that the optimization's id names a run, as `resume` expects
	}
	switch _, err := run.Frozen(ctx, l.session.Store, id); {
	case err == nil:
		stored, err := l.session.Store.Run(ctx, id)
		return stored, nil, err
	case !errors.Is(err, run.ErrNoPlan):
		return nil, nil, err
	}
	c, r := step.candidate, run.NewRun(p, l.id)
	suffix := fmt.Sprintf(" #%d %s", c.Number, step.on)
	r.ID, r.Name = id, limits.Cut(r.Name, max(1, p.Limits[limits.NameChars]-len(suffix)))+suffix
	r.Tags = append(slices.Clone(r.Tags), p.Optimize.Algorithm, "optimization:"+l.id[:8], fmt.Sprintf("gen:%d", c.Number))
	if c.Parent != nil {
		r.Tags = append(r.Tags, fmt.Sprintf("parent:%d", *c.Parent))
	}
	r.Info = map[string]any{infoKey: map[string]any{"algorithm": p.Optimize.Algorithm}}
	maps.Copy(r.Info, p.Run.Info)
	r.DatasetID, r.Trial = l.DatasetID, &result.Trial{Observation: step.on}
	return r, &run.Contents{Inputs: l.inputs(ctx, step.records)}, nil
}

// inputs yields some of the dataset's records, as a dataset of their own. The indexes are in order.
func (l *lab) inputs(ctx context.Context, indexes []int) iter.Seq2[result.Input, error] {
	return func(yield func(result.Input, error) bool) {
		position := 0
		for input, err := range l.session.Store.Inputs(ctx, idWithin(l.id, "dataset"), store.Range{From: indexes[0], To: indexes[len(indexes)-1] + 1}) {
			if err == nil && input.Index != indexes[position] {
				continue
			}
			input.Index, position = position, position+1
			if !yield(input, err) {
				return
			}
		}
	}
}

func (l *lab) execute(ctx context.Context, p *plan.Plan, stored *result.Run, contents *run.Contents) error {
	if err := l.listing.halted(ctx); err != nil {
		return err
	}
	prepared, err := l.session.Prepare(ctx, p, stored, contents)
	if err != nil {
		return err
	}
	defer prepared.Close()
	if err := l.session.Execute(ctx, prepared); err != nil {
		return err
	}
	*stored = *prepared.Run
	l.listing.noteUpload(stored.UploadError)
	if stored.Status != result.Completed {
		return errors.New(stored.Stopped)
	}
	return nil
}

func (l *lab) record(ctx context.Context, o *observation, score float64) error {
	o.run.Trial.Score = &score
	if err := l.session.Store.PutRun(ctx, o.run); err != nil {
		return err
	}
	return l.listing.send(ctx, o.run)
}
