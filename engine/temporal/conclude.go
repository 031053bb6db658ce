package temporal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

type ending struct {
	attempt
	Cancelled bool  `json:"cancelled,omitempty"`
	Failed    bool  `json:"failed,omitempty"`
	Elapsed   int64 `json:"elapsed_ms"`
}

func (a *activities) conclude(ctx context.Context, order ending) (Outcome, error) {
	stored, err := a.session.Store.Run(ctx, order.RunID)
	if err != nil {
		return Outcome{}, err
	}
	held, err := a.take(ctx, order.attempt, "run")
	if err == nil {
		err = held.check(ctx)
	}
	if err == nil {
		err = a.end(ctx, order, &run.Job{Store: held, Run: stored, Secrets: new(call.Secrets)})
	}
	// With the claim gone, an earlier try has done the work, or the run is no longer this attempt's to end.
	if err != nil && !errors.Is(err, errSuperseded) {
		return Outcome{}, err
	}
	return outcomeOf(stored), nil
}

func (a *activities) end(ctx context.Context, order ending, job *run.Job) (err error) {
	if job.Plan, err = a.plan(ctx, order.RunID); errors.Is(err, errRefused) {
		job.Plan = &plan.Plan{Run: *job.Run}
		err = a.stop(ctx, order.attempt, err.Error())
	}
	if err != nil {
		return err
	}
	reason, err := job.Store.Note(ctx, order.ID, stopNote)
	if err == nil && reason == nil && order.Failed {
		reason, err = job.Store.Note(ctx, order.ID, failureNote)
		reason = []byte(cmp.Or(string(reason), "its workflow failed, and the history says where"))
	}
	if err != nil {
		return err
	}
	var stopped error
	if reason != nil {
		stopped = errors.New(string(reason))
	}
	// Losing touch with the server must not read as an interruption.
	concluding, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	defer context.AfterFunc(ctx, func() {
		if wasCancelled(ctx) {
			interrupt()
		}
	})()
	if order.Cancelled {
		interrupt()
	}
	job.Run.Elapsed = max(job.Run.Elapsed, order.Elapsed)
	if err := job.End(concluding, stopped); err != nil {
		return err
	}
	return run.PutClaim(context.WithoutCancel(ctx), job.Store, order.RunID, run.Claim{})
}

func outcomeOf(stored *result.Run) Outcome {
	outcome := Outcome{
		RunID: stored.ID, Status: stored.Status, Verdict: result.VerdictIncomplete, UploadFailed: stored.UploadError != "",
		Statistics: map[string]map[string]*float64{}, RunScores: map[string]float64{},
	}
	if summary := stored.Summary; summary != nil {
		outcome.Verdict, outcome.Records = summary.Verdict, summary.Records
		for name, evaluator := range summary.Evaluators {
			outcome.Statistics[name] = evaluator.Statistics
		}
	}
	for name, score := range stored.RunScores {
		if number, ok := value.Number(score.Value); ok {
			outcome.RunScores[name] = number
		}
	}
	return outcome
}

type sending struct {
	attempt
	Uploads bool `json:"uploads,omitempty"`
}

// endInterval is how soon the upload learns that its run has ended.
const endInterval = 50 * time.Millisecond

// upload lasts as long as its run even with nothing to send, and holds the run's lock meanwhile, as a local run does.
func (a *activities) upload(ctx context.Context, order sending) (failed bool, err error) {
	ctx, stop := untilWorkerStops(ctx)
	defer stop()
	held, err := a.take(ctx, order.attempt, "upload")
	if err != nil {
		return false, err
	}
	held.outlivesClaim = true
	defer a.keepLocked(ctx, order.RunID)()
	job := &run.Job{Store: held, Secrets: new(call.Secrets)}
	var (
		trailing *upload.Upload
		failure  error
	)
	if order.Uploads {
		if job.Run, err = held.Run(ctx, order.RunID); err != nil {
			return false, err
		}
		if trailing, failure = a.startUpload(ctx, job); trailing != nil {
			defer trailing.Stop()
		}
	}
	if err := a.awaitEnd(ctx, held, trailing, errors.Is(failure, studio.ErrRejected)); err != nil {
		return false, err
	}
	if job.Run, err = held.Run(ctx, order.RunID); err != nil {
		return false, err
	}
	if order.Uploads {
		if trailing != nil {
			failure = trailing.Finish(ctx, job.Run)
		}
		job.NoteUpload(ctx, trailing, failure)
		if err = context.Cause(ctx); err == nil {
			err = held.PutRun(ctx, job.Run)
		}
	}
	return job.Run.UploadError != "", err
}

func (a *activities) startUpload(ctx context.Context, job *run.Job) (_ *upload.Upload, err error) {
	if job.Plan, err = a.plan(ctx, job.Run.ID); err == nil {
		err = a.resolveUpload(ctx, job)
	}
	if err != nil {
		return nil, err
	}
	return upload.Start(ctx, job.Store, job.Run, *job.Upload)
}

// awaitEnd returns when the run's claim is gone. It stops the run if the server rejects its records.
func (a *activities) awaitEnd(ctx context.Context, held *hold, trailing *upload.Upload, wasRejected bool) error {
	var rejected <-chan struct{}
	if trailing != nil {
		rejected = trailing.Rejected()
	}
	for ticks := time.Tick(endInterval); ; {
		if wasRejected {
			if err := a.stop(ctx, held.at, run.ErrUploadRejected.Error()); err != nil {
				return err
			}
			wasRejected, rejected = false, nil
		}
		if claim, err := run.ClaimOf(ctx, held, held.at.RunID); err != nil || claim.Attempt != held.at.ID {
			return cmp.Or(context.Cause(ctx), err, held.check(ctx))
		}
		if trailing != nil {
			trailing.Wake()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-rejected:
			wasRejected = true
		case <-ticks:
		}
	}
}

// keepLocked takes a run's lock once its last holder lets go. The work does not wait for that, as the holder may hang.
func (a *activities) keepLocked(ctx context.Context, runID string) (release func()) {
	var unlock func()
	stop := atEachPulse(ctx, func(ctx context.Context) {
		if unlock == nil {
			unlock, _ = a.session.Store.Lock(ctx, runID)
		}
	})
	return func() {
		if stop(); unlock != nil {
			unlock()
		}
	}
}
