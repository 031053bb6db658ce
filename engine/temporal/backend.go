package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/spec/value"
)

// Options configure a Backend. The other settings of the connection are those of Dial.
type Options struct {
	// Address is the server's, as host:port. Without it, a run goes where it went the last time, or stays in this process.
	Address string
	// TaskQueue is that of the workers. Without it, a store that is a server has DefaultTaskQueue,
	// and one that is a folder gets a worker in this process.
	TaskQueue string
	// Detach returns as soon as the runs have been handed over. They are incomplete then, and Resume attaches to them.
	Detach bool
	// Notify is told what a user would want to know while waiting. It may be nil.
	Notify func(message string)
}

// NewBackend returns a value for engine.Options.Backend.
func NewBackend(options Options) engine.Backend {
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	return backend{options}
}

type backend struct{ Options }

const placeNote = "temporal"

// lastPlace is empty for a run that has never been on Temporal. The group of an optimization is the id of its
// first run, whose place the later ones take.
func lastPlace(ctx context.Context, job *run.Job) (last place, err error) {
	for _, owner := range []string{job.Run.ID, job.Run.Group} {
		if note, err := job.Store.Note(ctx, owner, placeNote); err != nil {
			return last, err
		} else if note != nil {
			err = value.Unmarshal(note, &last)
			return last, err
		}
	}
	return last, nil
}

func (b backend) Prepare(ctx context.Context, session *run.Session, job *run.Job) (run.Runner, error) {
	last, err := lastPlace(ctx, job)
	if err != nil {
		return nil, err
	}
	at := place{Address: cmp.Or(b.Address, last.Address)}
	if at.Address == last.Address {
		at = last
	}
	at.TaskQueue = cmp.Or(b.TaskQueue, at.TaskQueue)
	if _, isFolder := job.Store.(*store.SQLite); !isFolder {
		at.TaskQueue = cmp.Or(at.TaskQueue, DefaultTaskQueue)
	}
	switch {
	case at.Address == "" && (b.Detach || b.TaskQueue != ""):
		return nil, errors.New("--detach and --task-queue are for a run on Temporal; add --temporal ADDRESS")
	case at.Address == "":
		return run.Local{}.Prepare(ctx, session, job)
	case at.TaskQueue == "" && b.Detach:
		return nil, errors.New("--detach needs workers that outlive this command; give --store the URL of the `evalspec serve` that they use")
	}
	if err := checkLimits(job.Plan); err != nil {
		return nil, err
	}
	r := &runner{Options: b.Options, session: session, job: job, workflowID: "evalspec-" + job.Run.ID, unlock: func() {}, forget: func() bool { return true }}
	if at.TaskQueue == "" {
		r.own = &activities{session: session}
		if err := r.own.checkKeys(ctx, job, true); err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), errRefused.Error()+": "))
		}
	}
	if r.client, r.at, err = dial(ctx, at, slog.New(slog.DiscardHandler)); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.checkQueues(ctx), r.attachOrLock(ctx, last.TaskQueue != "")); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// checkQueues also finds a wrong namespace or API key, before anything is stored.
func (r *runner) checkQueues(ctx context.Context) error {
	queues := []string{cmp.Or(r.at.TaskQueue, DefaultTaskQueue)}
	if hasChildren(r.job.Plan) {
		queues = append(queues, r.job.Plan.Task.Workflow.TaskQueue)
	}
	for i, queue := range queues {
		polled, err := hasWorkers(ctx, r.client, queue)
		if err != nil {
			return fmt.Errorf("cannot use Temporal at %s: %w", r.at.Address, err)
		}
		if !polled && (i > 0 || r.own == nil) {
			r.Notify(fmt.Sprintf("no worker is on the task queue %q yet, so the run waits for one", queue))
		}
	}
	return nil
}

// attachOrLock finds the workflow that still has the run, or else keeps others from starting one.
func (r *runner) attachOrLock(ctx context.Context, wasShared bool) error {
	claim, err := run.ClaimOf(ctx, r.job.Store, r.job.Run.ID)
	if err != nil {
		return err
	}
	if claim.Lasts() || wasShared {
		id := cmp.Or(claim.Workflow, r.workflowID) // the claim ends before the upload does
		if r.started, err = isRunning(ctx, r.client, id); r.started || err != nil {
			r.workflowID, r.attempt, r.own = id, claim.Attempt, nil
			return err
		}
	}
	unlock, err := run.TakeOver(ctx, r.job.Store, r.job.Run.ID)
	if err == nil {
		r.unlock = sync.OnceFunc(unlock)
	}
	return err
}
