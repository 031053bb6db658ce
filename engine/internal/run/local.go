package run

import (
	"context"
	"sync"
)

// Local runs records in this process.
type Local struct{}

type localRunner struct {
	job      *Job
	executor *Executor
	close    func()
}

// Prepare implements Backend.
func (Local) Prepare(ctx context.Context, session *Session, job *Job) (Runner, error) {
	unlock, err := Lock(ctx, job.Store, job.Run.ID)
	if err != nil {
		return nil, err
	}
	executor, err := NewExecutor(ctx, job.Plan, session.Machine, session.Caller(job.Plan))
	if err == nil {
		err = job.ResolveUpload(ctx, session.Machine.Getenv)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return &localRunner{job, executor, sync.OnceFunc(func() {
		executor.Close()
		unlock()
	})}, nil
}

func (r *localRunner) Execute(ctx context.Context) error { return r.job.Execute(ctx, r.executor) }

func (r *localRunner) Close() { r.close() }
