package run

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/evalspec/evalspec/engine/internal/store"
)

// local runs records in this process.
type local struct{}

type localRunner struct {
	job      *Job
	executor *Executor
	close    func()
}

func (local) Prepare(ctx context.Context, session *Session, job *Job) (Runner, error) {
	executor, err := NewExecutor(ctx, job.Plan, session.Machine, session.Caller(job.Plan))
	if err != nil {
		return nil, err
	}
	if job.Plan.Upload.Wanted {
		if job.Upload, err = UploadConfig(ctx, job.Plan, session.Machine.Getenv, job.Secrets); err != nil {
			return nil, err
		}
	}
	unlock, err := Lock(ctx, job.Store, job.Run.ID)
	if err != nil {
		return nil, err
	}
	return &localRunner{job, executor, sync.OnceFunc(func() {
		executor.Close()
		unlock()
	})}, nil
}

func (r *localRunner) Execute(ctx context.Context) error { return r.job.Execute(ctx, r.executor) }

func (r *localRunner) Close() { r.close() }

// Lock keeps other processes from running or uploading a run at the same time.
func Lock(ctx context.Context, s store.Store, runID string) (unlock func(), err error) {
	if unlock, err = s.Lock(ctx, runID); errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("run %s is still going on in another process; wait for it, or stop it", runID)
	}
	return unlock, err
}
