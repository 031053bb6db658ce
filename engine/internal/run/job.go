package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
)

// Job is a stored run with its plan, to be brought to an end.
type Job struct {
	Store store.Store
	Plan  *plan.Plan
	Run   *result.Run
	// Upload is nil if the run stays on this machine.
	Upload *upload.Config
	// Secrets are kept out of what the run says of itself.
	Secrets *call.Secrets
	// OnStored gets finished records after each commit. It may be nil.
	OnStored func([]*result.Record)
}

// UploadConfig says where and how a plan's results are sent. It opens no connection.
func UploadConfig(ctx context.Context, p *plan.Plan, getenv func(string) string, secrets *call.Secrets) (*upload.Config, error) {
	server, err := UploadURL(ctx, p, getenv, secrets)
	if err != nil {
		return nil, err
	}
	config, err := upload.Resolve(server, getenv)
	if err != nil {
		return nil, err
	}
	secrets.AddKey("EVALSPEC_UPLOAD_KEY", config.Key)
	config.Limits, config.BatchSize, config.Timeout = p.Limits, p.Upload.BatchSize, p.Upload.Timeout
	return &config, nil
}

// ResolveUpload sets j.Upload, if the plan wants one.
func (j *Job) ResolveUpload(ctx context.Context, getenv func(string) string) (err error) {
	if j.Plan.Upload.Wanted {
		j.Upload, err = UploadConfig(ctx, j.Plan, getenv, j.Secrets)
	}
	return err
}

// Why an upload stops its run.
var (
	ErrUploadNotStarted = errors.New("the upload could not start, so nothing more was run")
	ErrUploadRejected   = errors.New("the server refused the upload, so no more was spent")
)

// Execute does what the run is missing, on this machine, with the upload trailing it. How the run ended is in
// j.Run. The error is the cause of ctx, or a failure of the store.
func (j *Job) Execute(ctx context.Context, x *Executor) error {
	started := time.Now()
	if err := j.Begin(ctx); err != nil {
		return err
	}
	var (
		sending *upload.Upload
		stopped error
	)
	if j.Upload != nil {
		// The remote run comes before the first task, so that a bad key costs nothing.
		if sending, stopped = upload.Start(ctx, j.Store, j.Run, *j.Upload); stopped != nil {
			j.NoteUpload(ctx, nil, stopped)
			stopped = ErrUploadNotStarted
		} else {
			defer sending.Stop()
		}
	}
	if stopped == nil {
		stopped = j.runRecords(ctx, x, sending)
	}
	j.Run.Elapsed += time.Since(started).Milliseconds()
	if err := j.End(ctx, stopped); err != nil {
		return err
	}
	if sending != nil {
		j.NoteUpload(ctx, sending, sending.Finish(ctx, j.Run))
		if err := j.Store.PutRun(context.WithoutCancel(ctx), j.Run); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (j *Job) runRecords(ctx context.Context, x *Executor, sending *upload.Upload) error {
	batch := Batch{Store: j.Store, RunID: j.Run.ID, RetryErrors: true, OnStored: func(records []*result.Record) {
		if sending != nil {
			sending.Wake()
		}
		if j.OnStored != nil {
			j.OnStored(records)
		}
	}}
	if sending == nil {
		return x.Run(ctx, batch)
	}
	batch.Halt = sending.Rejected()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go func() {
		select {
		case <-sending.Rejected():
			x.caller.Halt(&call.Stop{Reason: ErrUploadRejected.Error()}) // also for the calls that wait for their turn
		case <-watching.Done():
		}
	}()
	if err := x.Run(ctx, batch); !errors.Is(err, ErrHalted) {
		return err
	}
	return ErrUploadRejected
}

// Begin marks the run as running, and forgets how an earlier attempt ended.
func (j *Job) Begin(ctx context.Context) error {
	j.Run.Status, j.Run.Stopped, j.Run.UploadError, j.Run.Summary = result.Running, "", "", nil
	return j.Store.PutRun(context.WithoutCancel(ctx), j.Run)
}

// End concludes and saves the run. stopped is why its records did not all run, or nil. A run whose ctx has ended is cancelled.
func (j *Job) End(ctx context.Context, stopped error) error {
	j.Run.Status = result.Completed
	if stopped != nil {
		j.Run.Status, j.Run.Stopped = result.Failed, j.Secrets.Message(stopped.Error())
	}
	lasting := context.WithoutCancel(ctx)
	var err error
	if ctx.Err() == nil {
		err = Conclude(ctx, j.Store, j.Plan, j.Run)
	}
	if ctx.Err() != nil {
		j.Run.Status, j.Run.Stopped, j.Run.RunScores = result.Cancelled, "it was interrupted", nil
		err = Summarize(lasting, j.Store, j.Run)
	}
	if err = cmp.Or(err, j.Store.PutRun(lasting, j.Run)); err != nil {
		return fmt.Errorf("run %s: %w", j.Run.ID, cmp.Or(stopped, err))
	}
	return nil
}

// NoteUpload writes how an upload ended into the run. sending is nil if it could not start.
func (j *Job) NoteUpload(ctx context.Context, sending *upload.Upload, err error) {
	if sending != nil {
		j.Run.URL = sending.URL()
	}
	if j.Run.UploadError = ""; err != nil && ctx.Err() == nil {
		j.Run.UploadError = j.Secrets.Message(err.Error())
	}
}

// Send uploads the run as it stands.
func (j *Job) Send(ctx context.Context) error {
	sending, err := upload.Start(ctx, j.Store, j.Run, *j.Upload)
	if err == nil {
		defer sending.Stop()
		err = sending.Finish(ctx, j.Run)
	}
	j.NoteUpload(ctx, sending, err)
	return cmp.Or(context.Cause(ctx), j.Store.PutRun(context.WithoutCancel(ctx), j.Run))
}
