package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Backend decides where the records of a run are run.
type Backend interface {
	// Prepare checks that a job can be carried out. Its run may not be in the store yet.
	Prepare(ctx context.Context, session *Session, job *Job) (Runner, error)
}

// Runner carries out one job.
type Runner interface {
	// Execute does what the stored run is missing. How the run ended is in the job's Run.
	// The error is the cause of ctx, or a failure of the store or the backend.
	Execute(ctx context.Context) error
	// Close may be called more than once.
	Close()
}

// Starter is a Runner whose job can be handed over ahead of Execute, and then goes on without this process.
type Starter interface {
	// Start queues the job behind that of another Runner of the same Backend, if after is not nil.
	Start(ctx context.Context, after Runner) error
}

// Session is the runs of one command.
type Session struct {
	Store   store.Store
	Machine Machine
	// Compile has the program's functions and tasks.
	Compile plan.Options
	// Backend is nil for this process.
	Backend Backend
	// The hooks are those of engine.Options, and may be nil.
	OnRecord   func(*result.Run, *result.Record)
	OnProgress func(run *result.Run, finished int)

	callers  map[string]*call.Caller
	accounts map[string]string
}

// Account names the counters in the store under which a Backend keeps the budget and the rates of a plan's spec.
func (s *Session) Account(p *plan.Plan) string {
	if s.accounts == nil {
		s.accounts = map[string]string{}
	}
	if s.accounts[p.Run.Spec] == "" {
		s.accounts[p.Run.Spec] = uuid.NewString()
	}
	return s.accounts[p.Run.Spec]
}

// Caller returns the one that all runs of a plan's spec share, and with it their budget and rate limits.
func (s *Session) Caller(p *plan.Plan) *call.Caller {
	if s.callers == nil {
		s.callers = map[string]*call.Caller{}
	}
	if s.callers[p.Run.Spec] == nil {
		budget := call.NewBudget(p.Budget)
		if s.Backend != nil {
			budget = call.Share{Board: s.Store, Account: s.Account(p), Parts: 1}.Budget(p.Budget)
		}
		s.callers[p.Run.Spec] = call.New(call.Options{Cache: s.Store, Refresh: p.Frozen.Flags.NoCache, Budget: budget})
	}
	return s.callers[p.Run.Spec]
}

// Prepared is a job that has passed every check that costs nothing. Close it when done.
type Prepared struct {
	*Job
	Runner
	// Contents is nil for a run that is in the store already.
	Contents *Contents
}

// Prepare checks a run's keys, variables and backend. Its error is the user's to mend, and nothing has been stored.
func (s *Session) Prepare(ctx context.Context, p *plan.Plan, run *result.Run, contents *Contents) (*Prepared, error) {
	job := &Job{Store: s.Store, Plan: p, Run: run, Secrets: s.Caller(p).Secrets()}
	backend := s.Backend
	if backend == nil {
		backend = Local{}
	}
	runner, err := backend.Prepare(ctx, s, job)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", run.Spec, job.Secrets.Message(err.Error()))
	}
	return &Prepared{job, runner, contents}, nil
}

// Execute stores all the runs, so that resume finds each, and then carries them out in order.
// If ctx ends, they are marked as cancelled and the error is its cause.
func (s *Session) Execute(ctx context.Context, runs ...*Prepared) error {
	for _, r := range runs {
		if r.Contents == nil {
			continue
		}
		if err := Create(ctx, s.Store, r.Run, *r.Contents, r.Plan.Frozen); err != nil {
			return fmt.Errorf("storing the records of %s: %w", r.Run.Spec, err)
		}
	}
	var previous Runner
	for _, r := range runs {
		if starter, ok := r.Runner.(Starter); ok {
			if err := starter.Start(ctx, previous); err != nil {
				return err
			}
			previous = r.Runner
		}
	}
	for _, r := range runs {
		if err := s.watch(context.WithoutCancel(ctx), r); err != nil {
			return err
		}
		if err := r.Runner.Execute(ctx); err != nil && !errors.Is(err, context.Cause(ctx)) {
			return err
		}
		r.Close()
	}
	return context.Cause(ctx)
}

// watch passes a run's records and progress on to the hooks.
func (s *Session) watch(ctx context.Context, r *Prepared) error {
	finished := 0
	if r.Contents == nil {
		for record, err := range s.Store.Records(ctx, r.Run.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true}) {
			if err != nil {
				return err
			}
			if !record.HasErrors() {
				finished++
			}
		}
	}
	r.OnStored = func(records []*result.Record) {
		if s.OnRecord != nil {
			for _, record := range records {
				s.OnRecord(r.Run, record)
			}
		}
		if finished += len(records); s.OnProgress != nil {
			s.OnProgress(r.Run, finished)
		}
	}
	r.OnStored(nil)
	return nil
}
