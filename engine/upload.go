package engine

import (
	"cmp"
	"context"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
)

// Upload sends runs, or what is missing of them, to url. An empty url is the server of each run's spec,
// else Mistral's. A failure is in each run's UploadError.
func (e *Engine) Upload(ctx context.Context, runs []*Run, url string) error {
	for _, r := range runs {
		if err := e.upload(ctx, r, url); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) upload(ctx context.Context, r *Run, url string) error {
	if r.Trial != nil {
		return usagef("run %s is a step of an optimization, and goes up only with it: use `evalspec optimize --upload URL`, or upload a `rescore` of it", r.ID)
	}
	p := &plan.Plan{Limits: limits.Defaults()}
	if own := r.plan(ctx); own != nil {
		p = new(*own)
	}
	if p.Limits[limits.RecordsPerRun] == limits.Unlimited {
		p.Limits = limits.Defaults() // so that batches have a size, and the server has the last word
	}
	p.Upload.FlagURL = cmp.Or(url, p.Upload.FlagURL)
	job := run.Job{Store: r.store, Run: r.Run, Secrets: new(call.Secrets)}
	var err error
	if job.Upload, err = run.UploadConfig(ctx, p, e.options.Getenv, job.Secrets); err != nil {
		return usagef("%s", job.Secrets.Message(err.Error()))
	}
	unlock, err := run.Lock(ctx, r.store, r.ID)
	if err != nil {
		return &UsageError{err}
	}
	defer unlock()
	return job.Send(ctx)
}
